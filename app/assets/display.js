// Puts a reply on the page. Text from the server has been escaped by ui/rendering.py's markup().
window.sparsephase ??= {};

(() => {
  const byId = (id) => document.getElementById(id);

  function element(tag, properties) {
    return Object.assign(document.createElement(tag), properties);
  }

  // Rebuild an element's children only when the value behind them has changed.
  function fill(parent, value, build) {
    const signature = JSON.stringify(value);
    if (parent.signature === signature) return;
    parent.signature = signature;
    typeof value === "string" ? (parent.innerHTML = value) : parent.replaceChildren(...value.map(build));
  }

  const listItem = (text) => element("li", { innerHTML: text });

  function legendItem({ name, color, swatch }) {
    const item = listItem(`<span>${name}</span>`);
    const mark = element("i", { className: `swatch ${swatch}` });
    mark.style.color = color;
    item.prepend(mark);
    return item;
  }

  function relatedLink([text, href]) {
    const link = element("a", { textContent: text, href });
    link.dataset.route = "";
    return link;
  }

  function pinButton(about, index) {
    const button = element("button", { innerHTML: `<b>Pin ${index + 1}</b> ${about}`, value: index, title: "Remove this pin." });
    button.dataset.command = "unpin";
    return button;
  }

  const axisTitles = ({ xaxis, yaxis }) => String([xaxis.title.text, yaxis.title.text]);

  sparsephase.save = async ({ name, text, figure, format }) => {
    if (figure) await sparsephase.plots.loaded;
    if (figure) return Plotly.downloadImage(figure, { format, filename: name, width: 720, height: 560, scale: format === "png" ? 3 : 1 });
    const href = URL.createObjectURL(new Blob([text]));
    element("a", { href, download: name }).click();
    URL.revokeObjectURL(href);
  };

  sparsephase.display = {
    zooms: {}, // by panel, with the titles of the axes that each was shown on
    refusal: null, // stays until the user's next change
    dimTimer: null,

    mounted(page) {
      this.zooms = {};
      sparsephase.plots.mounted(page.plotly);
      sparsephase.controls.specs = {};
      document.title = `${page.title} · sparsephase`;
      sparsephase.menu.show(page);
    },

    // The parts of the state that need no reply.
    dress() {
      const { theme, projector, hide } = sparsephase.address.query();
      const switches = { theme: theme === "dark", projector: projector === "1" };
      Object.assign(document.documentElement.dataset, { dark: switches.theme, projector: switches.projector, bare: hide === "all" });
      for (const [command, on] of Object.entries(switches)) {
        document.querySelector(`[data-command=${command}]`)?.setAttribute("aria-pressed", on);
      }
    },

    // Plots that lag behind the controls are dimmed, never passed off as current.
    waiting(changed) {
      byId("page").dataset.settled = false;
      if (!changed) return;
      this.refusal = null;
      this.dimTimer ??= setTimeout(() => byId("page").classList.add("stale"), 300);
    },

    fail(message) {
      byId("page").classList.add("stale");
      fill(byId("complaints"), [message], listItem);
    },

    update(reply, query) {
      this.dimTimer = clearTimeout(this.dimTimer);
      byId("page").classList.remove("stale");
      byId("page").dataset.settled = !reply.pending && !sparsephase.exchange.next;
      if (reply.refusal || reply.submitted) this.refusal = reply.refusal;
      fill(byId("verdict"), reply.verdict);
      fill(byId("complaints"), [...reply.errors, ...(this.refusal ? [this.refusal] : [])], listItem);
      fill(byId("notes"), reply.notes, listItem);
      fill(byId("links"), Object.entries(reply.links), relatedLink);
      fill(byId("pins"), reply.pins, pinButton);
      document.querySelector("[data-command=pin]").disabled = !reply.pinnable;
      byId("view-tools").hidden = !Object.keys(reply.panels).length;
      this.dress();
      this.showPanels(reply, query);
      this.showJob(reply.job, reply.invalid.length > 0);
      if (reply.download) sparsephase.save(reply.download);
      if (reply.recipe) {
        byId("recipe-commands").textContent = reply.recipe.commands;
        byId("recipe-python").textContent = reply.recipe.python;
        byId("recipe").showModal();
      }
    },

    showPanels({ panels, behind, content, digests }, query) {
      const boxes = [...document.querySelectorAll("[data-panel]")];
      const { enlarge } = sparsephase.address.query();
      for (const box of boxes) {
        const name = box.dataset.panel;
        const panel = panels[name];
        const caption = () => {
          fill(box.querySelector("h2"), panel?.title ?? "");
          fill(box.querySelector(".legend"), panel?.legend ?? [], legendItem);
        };
        const kept = box.classList.toggle("behind", behind.includes(name) && box.classList.contains("plotted"));
        box.hidden = panels[enlarge] ? name !== enlarge : !panel && !kept && !(name in digests);
        if (kept) continue;
        box.classList.toggle("plotted", !!panel);
        if (!panel) {
          caption();
          continue;
        }
        box.querySelector("[data-command=enlarge]").setAttribute("aria-pressed", name === enlarge);
        sparsephase.plots.update(name, panel, query, caption);
        this.showZoom(box, name);
      }
      document.querySelector(".panels").dataset.count = boxes.filter((box) => !box.hidden).length;
      sparsephase.plots.placeCursors();
      for (const [id, children] of Object.entries(content)) dash_clientside.set_props(id, { children });
    },

    showZoom(box, name) {
      const before = this.zooms[name];
      const [zoom, axes] = [sparsephase.framing.zoomOf(name), axisTitles(sparsephase.plots.all[name].layout)];
      this.zooms[name] = { zoom, axes };
      box.querySelector("[data-command=unzoom]").hidden = !zoom;
      // A zoom means nothing on other axes.
      if (zoom && zoom === before?.zoom && axes !== before.axes) {
        setTimeout(() => sparsephase.framing.zoom(name, [], { amend: true }));
      }
    },

    showJob(job, blocked) {
      byId("job").hidden = !job.offered && !job.active;
      byId("submit").disabled = blocked || !job.offered || !!job.busy;
      byId("cancel").hidden = byId("progress").hidden = !job.active;
      byId("progress").value = job.fraction ?? 0;
      byId("job-status").textContent = job.text;
    },
  };
})();
