"""How to reproduce the data page's fit outside the browser."""

import shlex
from dataclasses import fields

from sparsephase.app.tables.design import Selection
from sparsephase.app.tables.messages import flag
from sparsephase.app.tasks.fits import Model
from sparsephase.theory import PENALTIES


def recipe(model: Model, file_name: str) -> tuple[list[str], str]:
    """The commands and the Python that give the model's path."""
    off = {"intercept": model.intercept, "standardised": model.standardise}
    switches = "".join(f", {name}=False" for name, on in off.items() if not on)
    if not model.upload:
        family = PENALTIES[model.penalty].__name__
        return [], (
            f"from sparsephase.solvers.examples import {model.example}_sample\n"
            "from sparsephase.solvers import fit_path\n"
            f"from sparsephase.theory import {family}\n\n"
            f"X, y, truth = {model.example}_sample(seed={model.seed})\n"
            f"fit = fit_path(X, y, {family}(a={model.a}){switches})\nprint(fit.point(fit.best))"
        )
    changed = (f.name for f in fields(Selection) if getattr(model, f.name) != f.default)
    stated = {name: getattr(model, name) for name in ("target", *changed)}
    stated |= {"penalty": model.penalty, "a": model.a}
    words = ["fit", f"./{file_name}"]
    for name, value in stated.items():
        words += [f"{flag(name)}={one}" for one in (value if isinstance(value, tuple) else [value])]
    words += [f"--no-{name}" for name in ("intercept", "standardise") if not getattr(model, name)]
    arguments = ", ".join(f"{name}={value!r}" for name, value in stated.items())
    return [shlex.join(words)], (
        "from sparsephase.app.tables.fitting import fit_file\n\n"
        f"fit = fit_file({file_name!r}, {arguments}{switches})\nprint(fit.point(fit.best))"
    )
