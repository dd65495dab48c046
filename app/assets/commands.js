// What the buttons and the presenter's keys do.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-command]");
  if (!button) return;
  const { exchange, framing, set } = sparsephase;
  const { command } = button.dataset;
  const on = button.getAttribute("aria-pressed") === "true";
  if (command === "theme") return set({ theme: on ? null : "dark" });
  if (command === "projector") return set({ projector: on ? null : 1 });
  if (command === "share") return sparsephase.share();
  if (command === "pin") return framing.pin();
  if (command === "unpin") return framing.unpin(+button.value);
  const panel = button.closest("[data-panel]")?.dataset.panel;
  if (command === "enlarge") return set({ enlarge: on ? null : panel });
  if (command === "unzoom") return framing.zoom(panel);
  exchange.ask({ action: { command, kind: button.value, panel, key: exchange.watched } });
});

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (event.altKey || event.metaKey || event.ctrlKey || target.closest("dialog")) return;
  if (key === "Escape" && target.closest("[data-control]")) return target.blur();
  if (key === "Escape" && sparsephase.address.query().enlarge) return sparsephase.set({ enlarge: null });
  if (sparsephase.address.query().projector !== "1") return;
  const sliders = [...document.querySelectorAll("input[type=range]")].filter((slider) => slider.checkVisibility());
  const current = sliders.indexOf(target);
  const paging = { PageUp: -1, PageDown: 1 }[key];
  // A remote's keys work wherever the focus is. The arrows are left to a field that uses them.
  const typing = target.matches("input:not([type=range], [type=radio], [type=checkbox]), select, textarea");
  const vertical = !typing && { ArrowUp: -1, ArrowDown: 1 }[key];
  const sideways = !target.matches("input, select, textarea") && { ArrowLeft: -1, ArrowRight: 1 }[key];
  const neighbour = document.querySelector(`a[rel=${(paging || sideways) > 0 ? "next" : "prev"}]`);
  if (vertical) {
    sliders.at((Math.max(current, -(vertical > 0)) + vertical) % sliders.length)?.focus();
  } else if ((paging || sideways) && neighbour) {
    target.blur();
    neighbour.click();
  } else if (paging) {
    for (const box of document.querySelectorAll("main, .panels")) box.scrollBy(0, 0.8 * paging * box.clientHeight);
  } else if (sideways) {
    sliders[0]?.focus();
  } else {
    return;
  }
  event.preventDefault();
});
