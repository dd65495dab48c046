// What the buttons and the presenter's keys do.
document.addEventListener("click", ({ target }) => {
  const button = target.closest("[data-command]");
  if (!button) return;
  const { address, exchange, set } = sparsephase;
  const { command } = button.dataset;
  const on = button.getAttribute("aria-pressed") === "true";
  if (command === "theme") return set({ theme: on ? null : "dark" });
  if (command === "projector") return set({ projector: on ? null : 1 });
  if (command === "pin") return set({ pin: on ? null : location.search.slice(1) });
  const panel = button.closest("[data-panel]")?.dataset.panel;
  exchange.ask({ action: { command, kind: button.value, panel, key: exchange.watched } });
});

document.addEventListener("keydown", (event) => {
  if (sparsephase.address.query().projector !== "1" || event.altKey || event.metaKey) return;
  if (event.target.matches("input:not([type=range]), select, textarea, dialog *")) return;
  const sliders = [...document.querySelectorAll("input[type=range]")].filter((slider) => slider.checkVisibility());
  const current = sliders.indexOf(event.target);
  const vertical = { ArrowUp: -1, ArrowDown: 1 }[event.key];
  const turn = { PageUp: "prev", PageDown: "next", ...(current < 0 && { ArrowLeft: "prev", ArrowRight: "next" }) }[event.key];
  const neighbour = turn && document.querySelector(`a[rel=${turn}]`);
  if (vertical) sliders.at((current + vertical) % sliders.length)?.focus();
  else if (neighbour) neighbour.click();
  else if (turn && current < 0) sliders[0]?.focus();
  else return;
  event.preventDefault();
});
