// Pins, zooms and the enlarged panel, as ui/framing.py reads them from the link, and clicks on plots.
window.sparsephase ??= {};

(() => {
  const SEPARATOR = "|";
  const partsOf = (name) => sparsephase.address.query()[name]?.split(SEPARATOR) ?? [];
  const joined = (parts) => (parts.length ? parts.join(SEPARATOR) : null);

  // The value so far along an axis, in the data's units. A map's log axes hold logarithms.
  function valueAt({ range: [start, end], type }, logged, part) {
    const place = start + part * (end - start);
    return logged || type === "log" ? 10 ** place : place;
  }

  // To a thousandth of the axis's length.
  function endsOf(axis, logged) {
    if (axis.autorange) return ["", ""];
    const ends = [0, 1].map((part) => valueAt(axis, logged, part)).sort((a, b) => a - b);
    const digits = 4 + Math.floor(Math.log10(Math.max(...ends.map(Math.abs)) / (ends[1] - ends[0])));
    return ends.map((end) => +end.toPrecision(Math.min(Math.max(digits, 4), 16)));
  }

  const framing = (sparsephase.framing = {
    pin() {
      const settings = sparsephase.address.settings();
      for (const name of ["pin", "zoom", "enlarge"]) settings.delete(name);
      sparsephase.set({ pin: joined([...new Set([...partsOf("pin"), String(settings)])]) });
    },

    unpin: (index) => sparsephase.set({ pin: joined(partsOf("pin").filter((_, i) => i !== index)) }),

    zoomOf: (panel) => partsOf("zoom").find((part) => part.startsWith(`${panel}:`)),

    // With no ends, the panel is whole again.
    zoom(panel, ends = [], options = {}) {
      const others = partsOf("zoom").filter((part) => !part.startsWith(`${panel}:`));
      const own = ends.some((end) => end !== "") ? [`${panel}:${ends}`] : [];
      if (own[0] !== this.zoomOf(panel)) sparsephase.set({ zoom: joined([...others, ...own]) }, options);
    },
  });

  // Each watched plot's click that waits to see whether a second follows; null after a double click.
  const waiting = new WeakMap();

  function watch(plot, panel) {
    plot.on("plotly_relayout", (changes) => {
      if (!Object.keys(changes).some((key) => /^[xy]axis\.(auto)?range/.test(key))) return;
      const { xaxis, yaxis, meta } = plot.layout;
      framing.zoom(panel, [xaxis, yaxis].flatMap((axis, i) => endsOf(axis, meta.clicks[i].log)));
    });
    plot.on("plotly_doubleclick", () => waiting.set(plot, null));
    plot.on("plotly_click", ({ event }) => {
      const { xaxis, yaxis, meta, clickanywhere } = plot.layout;
      if (!clickanywhere || waiting.get(plot) === null) return;
      // Plotly's own coordinates are those of the last hover, which may lag.
      const { left, bottom, width, height } = plot.querySelector(".nsewdrag").getBoundingClientRect();
      const parts = [(event.clientX - left) / width, (bottom - event.clientY) / height];
      const point = [xaxis, yaxis].map((axis, i) => valueAt(axis, meta.clicks[i].log, parts[i]));
      const move = () => plot.isConnected && sparsephase.controls.moveTo(meta.clicks, point);
      // On a zoomed plot this may be half of the double click that zooms out.
      framing.zoomOf(panel) ? waiting.set(plot, setTimeout(move, plot._context.doubleClickDelay)) : move();
    });
  }

  document.addEventListener("mousedown", ({ target }) => {
    const plot = target.closest?.("[data-panel] .js-plotly-plot");
    if (!plot) return;
    waiting.has(plot) ? clearTimeout(waiting.get(plot)) : watch(plot, plot.closest("[data-panel]").dataset.panel);
    waiting.set(plot, 0);
  }, { capture: true });

  // Plotly would zoom on a swipe. Kept from it, a swipe scrolls, and a tap still comes as a click.
  document.addEventListener("touchstart", (event) => {
    if (event.target.closest(".js-plotly-plot")) event.stopPropagation();
  }, { capture: true, passive: true });
})();
