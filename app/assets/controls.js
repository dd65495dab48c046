// The rail's sliders, boxes and switches, made by ui/controls.py.
window.sparsephase ??= {};

sparsephase.Native = ({ attributes }) => React.createElement("input", attributes);

(() => {
  const STEPS = 300;
  const SWEEP_MS = 8000;
  const clamp = (x, low, high) => Math.min(Math.max(x, low), high);

  function rounded(spec, x) {
    const value = spec.integer ? Math.round(x) : +x.toPrecision(3);
    return clamp(value, spec.least, spec.most);
  }

  function valueAt(spec, position) {
    const { low, high } = spec;
    const part = position / STEPS;
    if (spec.zero && position === 0) return 0;
    return rounded(spec, spec.log ? low * (high / low) ** part : low + (high - low) * part);
  }

  function positionOf(spec, value) {
    const { low, high } = spec;
    const part = spec.log ? Math.log(value / low) / Math.log(high / low) : (value - low) / (high - low);
    return clamp(Math.round(part * STEPS) || 0, 0, STEPS);
  }

  const controls = (sparsephase.controls = {
    specs: {}, // of the controls that apply, from the last reply
    invalid: [],
    typing: null, // a box that holds text not yet entered
    sweep: null,
    held: false, // whether a key repeats on a slider, which is a drag too

    update(reply) {
      Object.assign(this, { specs: reply.controls, invalid: reply.invalid });
      this.show();
    },

    show() {
      const query = sparsephase.address.query();
      const hidden = (query.hide ?? "").split(",");
      for (const control of document.querySelectorAll("[data-control]")) {
        const name = control.dataset.control;
        const spec = this.specs[name];
        control.hidden = !spec || hidden.includes(name);
        if (spec) for (const input of control.querySelectorAll("input")) this.fill(input, name, spec, query[name] ?? spec.default);
      }
    },

    fill(input, name, spec, value) {
      if (input.type === "radio") {
        input.checked = input.value === value;
        input.parentElement.hidden = !spec.options.includes(input.value);
      } else if (input.type === "checkbox") {
        input.checked = value === "1";
      } else if (input.type === "range") {
        input.max = STEPS;
        // Several positions can round to one value; moving the thumb would trap the arrow keys.
        if (valueAt(spec, +input.value) !== +value) input.value = positionOf(spec, +value);
        input.setAttribute("aria-valuetext", value);
        input.style.setProperty("--filled", `${(100 * input.value) / STEPS}%`);
      } else if (input !== this.typing) {
        input.value = value;
        input.setAttribute("aria-invalid", this.invalid.includes(name));
      }
    },

    // A click on a plot sets the parameters of its axes.
    moveTo(axes, point) {
      const values = {};
      point.forEach((value, i) => {
        const { sets, stops } = axes[i];
        const [nearest] = [...stops].sort((a, b) => Math.abs(a - value) - Math.abs(b - value));
        if (this.specs[sets]) values[sets] = nearest ?? rounded(this.specs[sets], value);
      });
      sparsephase.set(values);
    },

    play(button) {
      const again = this.sweep?.button === button;
      this.stop();
      if (again) return;
      const name = button.dataset.play;
      const position = +document.getElementById(`slider-${name}`).value;
      const start = performance.now() - (position < STEPS ? position / STEPS : 0) * SWEEP_MS;
      const timer = setInterval(() => {
        const part = Math.min((performance.now() - start) / SWEEP_MS, 1);
        const value = this.specs[name] && valueAt(this.specs[name], part * STEPS);
        if (this.specs[name] && value !== +sparsephase.address.query()[name]) sparsephase.set({ [name]: value }, { finished: false });
        if (part === 1 || !this.specs[name]) this.stop();
      }, 30);
      this.sweep = { button, timer };
      button.setAttribute("aria-pressed", true);
    },

    stop() {
      clearInterval(this.sweep?.timer);
      this.sweep?.button.setAttribute("aria-pressed", false);
      this.sweep = null;
      sparsephase.address.finish();
    },
  });

  const nameOf = (input) => input.closest("[data-control]")?.dataset.control;

  document.addEventListener("input", ({ target }) => {
    const name = nameOf(target);
    if (!controls.specs[name]) return;
    if (target.type === "text") controls.typing = target;
    if (target.type !== "range") return;
    if (controls.sweep?.button.dataset.play === name) controls.stop();
    sparsephase.set({ [name]: valueAt(controls.specs[name], +target.value) }, { finished: false });
  });

  document.addEventListener("change", ({ target }) => {
    const name = nameOf(target);
    if (!name) return;
    if (target.type === "range") return void (controls.held || sparsephase.address.finish());
    controls.typing = null;
    sparsephase.set({ [name]: target.type === "checkbox" ? +target.checked : target.value.trim() || null });
  });

  document.addEventListener("focusout", () => (controls.typing = null));

  // A whole-number slider has many positions to a value, so a key steps to the next value.
  document.addEventListener("keydown", (event) => {
    const name = event.target.type === "range" && nameOf(event.target);
    controls.held = !!name && event.repeat;
    const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    const spec = controls.specs[name];
    if (!step || !spec?.integer || spec.log) return;
    event.preventDefault();
    sparsephase.set({ [name]: rounded(spec, +event.target.getAttribute("aria-valuetext") + step) }, { finished: !controls.held });
  });

  document.addEventListener("keyup", () => {
    if (controls.held) sparsephase.address.finish();
    controls.held = false;
  });

  document.addEventListener("click", ({ target }) => {
    if (target.dataset?.play) controls.play(target);
  });
})();
