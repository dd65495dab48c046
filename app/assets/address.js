// The URL holds a page's state. Private values, such as an upload's id, stay in the tab.
window.sparsephase ??= {};

// In another site's frame a browser may deny storage. What is kept then lasts as long as the page.
try {
  sessionStorage.length;
} catch {
  const methods = {
    getItem(name) { return this[name] ?? null; },
    setItem(name, value) { this[name] = String(value); },
    removeItem(name) { delete this[name]; },
  };
  Object.defineProperty(window, "sessionStorage", { value: Object.create(methods) });
}

sparsephase.address = {
  privateNames: [],
  // Whether the last change is still under way, so that a whole drag is one step back.
  unfinished: false,
  // Browsers refuse more than a few changes of address a second, so a drag's wait here.
  unwritten: null,
  timer: null,

  search() {
    return this.unwritten ?? location.search;
  },

  path: () => location.pathname.split("/").pop(),

  query() {
    const query = Object.fromEntries(new URLSearchParams(this.search()));
    for (const name of this.privateNames) {
      delete query[name];
      const value = sessionStorage.getItem(name);
      if (value !== null) query[name] = value;
    }
    return query;
  },

  // A null value goes back to its default.
  write(values, { finished = true, amend = false } = {}) {
    const query = new URLSearchParams(this.search());
    for (const [name, value] of Object.entries(values)) {
      if (!this.privateNames.includes(name)) {
        value === null ? query.delete(name) : query.set(name, value);
      } else {
        value === null ? sessionStorage.removeItem(name) : sessionStorage.setItem(name, value);
      }
    }
    const search = query.size ? `?${query}` : "";
    if (search !== this.search()) {
      if (this.unfinished) {
        this.unwritten = search;
        this.timer ??= setTimeout(() => this.flush(), 400);
      } else {
        history[amend ? "replaceState" : "pushState"](null, "", location.pathname + search);
      }
      this.unfinished ||= !finished;
    }
    if (finished && !amend) this.finish();
  },

  flush() {
    if (this.unwritten !== null) history.replaceState(null, "", location.pathname + this.unwritten);
    clearTimeout(this.timer);
    this.unwritten = this.timer = null;
  },

  finish() {
    this.flush();
    this.unfinished = false;
  },

  // The page's own settings, without those that dress every page.
  settings() {
    const query = new URLSearchParams(this.search());
    for (const name of ["theme", "projector", "hide", "token"]) query.delete(name);
    return query;
  },

  // The header leads back to a page as it was left, and resets the page that is open.
  remember() {
    sessionStorage.setItem(`left:${this.path()}`, this.settings());
  },

  asLeft(link) {
    const path = link.getAttribute("href");
    const settings = link.closest("header nav") && path !== this.path() && sessionStorage.getItem(`left:${path}`);
    return settings ? `${path}?${settings}` : link.href;
  },

  follow(href) {
    this.finish();
    const target = new URL(href, location.href);
    const sameLesson = [location.pathname, location.pathname.replace(/-\d+$/, "")].includes(target.pathname.replace(/-\d+$/, ""));
    for (const name of ["theme", "projector", ...(sameLesson ? ["hide"] : [])]) {
      const value = this.query()[name];
      if (value && !target.searchParams.has(name)) target.searchParams.set(name, value);
    }
    history.pushState(null, "", target);
    sparsephase.exchange.route();
  },
};

addEventListener("popstate", () => {
  sparsephase.address.unwritten = null;
  sparsephase.exchange.route();
});

document.addEventListener("click", (event) => {
  const link = event.target.closest("a[data-route]");
  if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  sparsephase.address.follow(sparsephase.address.asLeft(link));
});
