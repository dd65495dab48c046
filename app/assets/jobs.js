// The Jobs page's Cancel, Resume and Delete buttons; see pages/jobs.py.
document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-job]");
  if (!button) return;
  if (button.dataset.job === "delete" && !confirm(`${button.ariaLabel}?`)) return;
  const response = await fetch(button.value, { method: "POST" });
  sparsephase.display.refusal = response.ok ? (await response.json()).refusal : null;
  sparsephase.exchange.ask();
});
