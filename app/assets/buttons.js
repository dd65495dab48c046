// Buttons in the rail that move sliders: to given values, or by one whole step.
document.addEventListener("click", ({ target }) => {
  const { set, step } = target.dataset ?? {};
  if (set) sparsephase.set(JSON.parse(set));
  const spec = sparsephase.controls.specs[step];
  if (!spec) return;
  sparsephase.controls.stop();
  const value = (+sparsephase.address.query()[step] || +spec.default) + +target.value;
  sparsephase.set({ [step]: Math.min(Math.max(value, spec.least), spec.most) });
});
