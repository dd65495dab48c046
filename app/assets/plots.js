// Draws the panels' plots: one a frame, the main one first, and only those that have changed.
window.sparsephase ??= {};

(() => {
  // While the controls move, a small plot is followed by a rest of so many times its drawing.
  const REST = 1.5;
  const REST_BESIDE_MAIN = 12;
  const MOVING_MS = 150;

  const loaded = new Promise((resolve) => {
    window.Plotly ? resolve() : document.getElementById("plotly").addEventListener("load", resolve);
  });

  const sizeOf = (frame) => ({ width: frame.clientWidth, height: frame.clientHeight });

  const oldest = (some) => some.sort((a, b) => a.drawn - b.drawn)[0];

  const resizing = new ResizeObserver(() => {
    for (const plot of Object.values(plots.all)) {
      if (String(Object.values(sizeOf(plot.frame))) !== String(Object.values(plot.size))) plot.due = true;
    }
    plots.schedule();
  });

  const plots = (sparsephase.plots = {
    all: {}, // by panel, in the page's order
    config: null,
    scheduled: false,
    moved: -Infinity, // when a control last moved
    led: -Infinity, // when a foremost plot was last drawn
    rested: 0, // when the next small plot may be drawn

    loaded,

    mounted(config) {
      for (const { graph } of Object.values(this.all)) window.Plotly?.purge(graph);
      resizing.disconnect();
      Object.assign(this, { all: {}, config });
      for (const box of document.querySelectorAll("[data-panel]")) {
        const [frame, graph] = [box.querySelector(".plot"), document.createElement("div")];
        frame.replaceChildren(graph);
        this.all[box.dataset.panel] = { box, frame, graph, size: {}, drawn: 0 };
        resizing.observe(frame);
      }
    },

    // The caption and the cursors describe the curves, so they wait for new ones to be drawn.
    update(name, { data, layout, cursors }, query, caption) {
      const plot = this.all[name];
      plot.data = data ?? plot.data;
      plot.layout = layout ?? plot.layout;
      plot.due ||= !!(data || layout);
      plot.describe = () => {
        caption();
        plot.cursors = { shapes: cursors, query };
      };
      if (plot.graph.data === plot.data) plot.describe();
      this.schedule();
    },

    // A plot that is out of sight is drawn when it comes back.
    due() {
      return Object.values(this.all).filter((plot) => plot.due && this.isShown(plot));
    },

    isShown: ({ box }) => !box.hidden && box.classList.contains("plotted"),

    async schedule() {
      if (this.scheduled || !this.due().length) return;
      this.scheduled = true;
      await loaded;
      await new Promise(requestAnimationFrame);
      this.scheduled = false;
      try {
        this.drawNext();
      } finally {
        this.schedule();
      }
    },

    // Those that need no rest: the main plot if its curves have changed, or all if none is main.
    foremost() {
      if (!document.querySelector(".panels.main")) return this.due();
      const main = Object.values(this.all).find(this.isShown);
      return main?.due && main.graph.data !== main.data ? [main] : [];
    },

    drawNext() {
      const began = performance.now();
      const foremost = this.foremost();
      const other = oldest(this.due().filter((plot) => !foremost.includes(plot)));
      const isRested = began > this.rested || began > this.moved + MOVING_MS;
      // A main plot that is always due must not starve the others.
      if (foremost.length && !(other && this.led > this.rested)) {
        this.draw(oldest(foremost));
        this.led = performance.now();
      } else if (other && isRested) {
        this.draw(other);
        const rest = this.led > began - 2 * MOVING_MS ? REST_BESIDE_MAIN : REST;
        this.rested = other.drawn + rest * (other.drawn - began);
      }
    },

    draw(plot) {
      const { graph, data } = plot;
      const first = !graph.data;
      plot.due = false;
      plot.describe();
      plot.size = sizeOf(plot.frame);
      // Plotly writes into the layout that it is given.
      Plotly.react(graph, data, { ...structuredClone(plot.layout), ...plot.size }, this.config);
      if (first) for (const event of ["afterplot", "relayouting"]) graph.on(`plotly_${event}`, () => sparsephase.cursors.place(plot));
      sparsephase.cursors.place(plot);
      plot.drawn = performance.now();
    },

    placeCursors() {
      for (const plot of Object.values(this.all)) if (this.isShown(plot)) sparsephase.cursors.place(plot);
    },
  });

  addEventListener("sparsephase:set", () => {
    plots.moved = performance.now();
    plots.placeCursors();
  });
})();
