// The browser's half of ui/exchange.py. One request is in flight at a time, and changes made
// meanwhile merge into the next, so a drag never queues stale work.
window.sparsephase ??= {};

sparsephase.exchange = {
  path: null, // the route that is mounted
  page: null,
  id: 0,
  tab: Math.random(), // by which the server counts a crowd
  inFlight: false,
  next: null, // what the next request will carry
  digests: {},
  last: null, // the last full reply, and when it came
  watched: null, // the key of the job last seen running
  unsettled: false, // whether a poll is to come
  pause: 0, // ms until the next poll
  timer: null,
  sent: -Infinity,
  gap: 0, // the least ms between two requests

  route() {
    const { address, controls, display } = sparsephase;
    controls.stop();
    display.dress();
    if (address.path() === this.path) return this.ask();
    clearTimeout(this.timer);
    display.waiting(true);
    Object.assign(this, { path: address.path(), page: null, id: this.id + 1, inFlight: false, next: null });
    dash_clientside.set_props("route", { data: this.path });
  },

  mounted(page) {
    Object.assign(this, { page, digests: {}, watched: null });
    sparsephase.address.privateNames = page.private;
    sparsephase.display.mounted(page);
    this.ask();
  },

  ask({ changed = [], action = null, poll = false, awaited = [], every = false } = {}) {
    this.next = { changed: [...(this.next?.changed ?? []), ...changed], action: action ?? this.next?.action, awaited, every };
    if (!poll) this.pause = action ? 10 : 60;
    if (!poll) sparsephase.display.waiting(changed.length > 0);
    if (!this.inFlight) this.send();
  },

  async send() {
    if (!this.page) return;
    const [moving, early] = [this.next?.changed.length > 0, this.sent + this.gap - performance.now()];
    if (moving && early > 0) return this.later(early, () => this.send());
    const { id, tab, path, digests, watched } = Object.assign(this, { id: this.id + 1, inFlight: true, sent: performance.now() });
    const query = sparsephase.address.query();
    const asked = this.next;
    const body = JSON.stringify({ tab, path, query, digests, watched, ...asked });
    sparsephase.address.remember();
    this.next = null;
    const again = () => {
      sparsephase.display.fail("The server does not answer. Trying again…");
      const { changed = [], action } = this.next ?? {};
      // A command may itself be what gets no answer, so it is sent again only once.
      const repeated = asked.isRepeat ? undefined : asked.action;
      this.next = { changed: [...asked.changed, ...changed], action: action ?? repeated, isRepeat: !action };
      this.send();
    };
    this.later(10000, again);
    const { requests_pathname_prefix: prefix } = JSON.parse(document.getElementById("_dash-config").textContent);
    const reply = await fetch(`${prefix}exchange`, { method: "POST", headers: { "Content-Type": "application/json" }, body })
      .then((response) => (response.ok ? response.json() : null))
      .catch(() => null);
    if (id === this.id) reply ? this.receive(reply, query, moving) : this.later(2000, again);
  },

  later(delay, task) {
    clearTimeout(this.timer);
    this.timer = setTimeout(task, delay);
  },

  receive(reply, query, moving) {
    clearTimeout(this.timer);
    this.inFlight = false;
    if (reply.failure) {
      sparsephase.display.fail(reply.failure);
      return this.next && this.send();
    }
    if (reply.unchanged) return this.next ? this.send() : this.poll();
    this.digests = reply.digests;
    this.last = { reply, moving, time: performance.now() };
    // One more request after a job ends, since its last trials may have come after the drawing.
    this.unsettled = reply.pending || reply.job.active || reply.submitted || this.watched;
    this.watched = reply.job.active ? reply.job.key : null;
    sparsephase.address.write(reply.moved, { amend: true });
    sparsephase.controls.update(reply);
    sparsephase.display.update(reply, query);
    // Words and small plots need fewer replies than the main plot does.
    this.gap = sparsephase.plots.foremost().length ? 35 : 70;
    if (this.next) {
      this.next.action ??= reply.again;
      this.send();
    } else if (this.unsettled || reply.live) {
      this.poll();
    }
  },

  // Naming the awaited results spares the server the view until one is ready, or after a change,
  // which was answered coarsely, all of them. Now and then the view is drawn anyway.
  poll() {
    const { reply, moving, time } = this.last;
    const since = performance.now() - time;
    const awaited = since < (moving ? 500 : 1000) && !reply.again && !reply.pause ? reply.awaited : [];
    this.later(Math.max(this.pause, reply.pause - since), () => this.ask({ action: reply.again, poll: true, awaited, every: moving }));
    this.pause = Math.min(1.5 * this.pause + 10, reply.pending ? 150 : reply.job.active ? 400 : 1000);
  },
};

// After the token has changed, this same address is a page that asks for the new one.
const plainFetch = window.fetch;
window.fetch = async (...request) => {
  const response = await plainFetch(...request);
  if (response.headers.get("WWW-Authenticate") === "Token") location.reload();
  return response;
};

// Set parameters, as a control does.
sparsephase.set = (values, options) => {
  sparsephase.address.write(values, options);
  sparsephase.display.dress();
  sparsephase.controls.show();
  sparsephase.exchange.ask({ changed: Object.keys(values) });
  dispatchEvent(new Event("sparsephase:set"));
};

window.dash_clientside ??= {};
dash_clientside.sparsephase = {
  start: () => void sparsephase.exchange.route(),
  mounted(page) {
    sparsephase.exchange.mounted(page);
    return dash_clientside.no_update;
  },
};
