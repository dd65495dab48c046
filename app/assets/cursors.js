// The rings and rules of ui/figure.py's cursor() and at_sliders(). They lie on a layer over the
// plot, so that moving one draws no plot again, and those at the sliders do not wait for a reply.
window.sparsephase ??= {};

(() => {
  const SVG = "http://www.w3.org/2000/svg";
  const DASHES = { dot: "3 3", dash: "9 9" };

  function layerOf(plot) {
    if (!plot.layer?.isConnected) {
      plot.layer = Object.assign(document.createElement("div"), { className: "cursors" });
      plot.graph.querySelector(".main-svg").after(plot.layer); // under the labels
    }
    return plot.layer;
  }

  function picture({ path, xref, line }, width, height) {
    const [svg, stroke] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
    const style = { stroke: line.color, "stroke-width": line.width, "stroke-dasharray": DASHES[line.dash] ?? "none" };
    const d = path ?? (xref === "paper" ? `M0,0 H${width}` : `M0,0 V${height}`);
    for (const [name, value] of Object.entries({ d, fill: "none", ...style })) stroke.setAttribute(name, value);
    svg.append(stroke);
    return svg;
  }

  sparsephase.cursors = {
    place(plot) {
      const { xaxis, yaxis, meta } = plot.graph._fullLayout ?? {};
      if (!xaxis?._length || !plot.cursors) return;
      const { shapes, query: answered } = plot.cursors;
      const layer = layerOf(plot);
      const frame = `left: ${xaxis._offset}px; top: ${yaxis._offset}px; width: ${xaxis._length}px; height: ${yaxis._length}px`;
      const signature = JSON.stringify([frame, shapes.map(({ path, xref, line }) => [path, xref, line])]);
      if (layer.signature !== signature) {
        layer.signature = signature;
        layer.style.cssText = frame;
        layer.replaceChildren(...shapes.map((shape) => picture(shape, xaxis._length, yaxis._length)));
      }
      const query = sparsephase.address.query();

      // Once the reply has caught up with a slider, the place is the server's.
      function pixels(shape, letter, axis, { sets, log }) {
        if (shape[`${letter}ref`] === "paper") return 0;
        const ahead = shape.name === "sliders" && sets && query[sets] !== answered[sets];
        const own = ahead ? axis.d2p(log ? Math.log10(query[sets]) : +query[sets]) : NaN;
        return Number.isFinite(own) ? own : axis.d2p(shape[`${letter}anchor`] ?? shape[`${letter}0`]);
      }

      shapes.forEach((shape, i) => {
        const [x, y] = [pixels(shape, "x", xaxis, meta.clicks[0]), pixels(shape, "y", yaxis, meta.clicks[1])];
        const { style } = layer.children[i];
        style.visibility = Number.isFinite(x + y) ? "" : "hidden";
        style.transform = `translate(${Math.round(x)}px, ${Math.round(y)}px)`;
      });
    },
  };
})();
