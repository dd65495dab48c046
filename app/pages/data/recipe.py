"""How to reproduce the data page's numbers outside the browser."""

import shlex
from collections.abc import Collection
from dataclasses import fields
from typing import Any, NamedTuple

from sparsephase.app import plugins
from sparsephase.app.pages.recipes import theory_imports
from sparsephase.app.tables.design import Selection
from sparsephase.app.tables.messages import flag
from sparsephase.app.tasks.fits import RANDOM_STARTS, LiteralCv, Model
from sparsephase.solvers.fitting.certainty import USUAL_RESAMPLES


class Files(NamedTuple):
    """What the user called an upload, and the file of its response."""

    table: str
    target: str | None


def _stated(model: Model, files: Files) -> dict[str, Any]:
    changed = (f.name for f in fields(Selection) if getattr(model, f.name) != f.default)
    stated = {name: getattr(model, name) for name in ("target", *changed)}
    return stated | ({"target_file": files.target} if files.target else {})


def _penalty(model: Model) -> dict[str, Any]:
    ridge = {"ridge": model.penalty.ridge} if model.penalty.ridge else {}
    return {"penalty": model.penalty.name, "a": model.a} | ridge


def commands(
    model: Model,
    files: Files,
    lam: float | None,
    check: LiteralCv | None,
    rows: Collection[float],
    fdr: float,
    predicting: bool,
) -> list[str]:
    """For the path with its check, the model at a picked ``lam``, and the diagram's ``rows``."""
    words = ["fit", f"./{files.table}"]
    for name, value in (_stated(model, files) | _penalty(model)).items():
        words += [f"{flag(name)}={one}" for one in (value if isinstance(value, tuple) else [value])]
    words += [f"--no-{name}" for name in ("intercept", "standardise") if not getattr(model, name)]
    words += [f"--plugin={name}" for name in plugins.files_for(_penalty(model))]
    endings = [[f"--fdr={fdr}"]]
    if check:
        endings[0].append(f"--cv={'loo' if check.folds == check.units else check.folds}")
        endings[0] += ["--random-starts"] * check.random_starts
    if lam:
        endings.append([f"--lam={lam}"])
    if predicting:
        endings.append([*[f"--lam={lam}"] * bool(lam), f"--predict=./{files.table}"])
        endings[-1] += [f"--predict-sheet={model.sheet}"] * bool(model.sheet)
    if rows:
        endings.append([f"--diagram={','.join(map(str, rows))}"])
    return [shlex.join(words + ending) for ending in endings]


def python(
    model: Model, files: Files, point: int | None, check: LiteralCv | None, fdr: float
) -> str:
    """Prints the model at ``point`` of the path, or else the best one, and the check."""
    index = "fit.best" if point is None else point
    family = type(model.penalty).__name__
    off = {"intercept": model.intercept, "standardised": model.standardise}
    how = "".join(f", {name}=False" for name, on in off.items() if not on)
    if model.upload:
        stated = ", ".join(f"{name}={value!r}" for name, value in _stated(model, files).items())
        source = "from sparsephase.app.tables.fitting import read_design"
        data = [f"design = read_design({files.table!r}, {stated})", "X, y = design.X, design.y"]
        how, names = f"{how}, **design.options", ", names=design.names"
    else:
        source = f"from sparsephase.solvers.examples import {model.example}_sample"
        data, names = [f"X, y, truth = {model.example}_sample(seed={model.seed})"], ""
    lines = [
        source,
        f"from sparsephase.solvers import {'cross_validate, ' * bool(check)}fit_path",
        theory_imports(model.penalty).removesuffix("\n"),
        *data,
        f"penalty = {family}(a={model.a}, ridge={model.penalty.ridge})",
        f"fit = fit_path(X, y, penalty{names}{how}, fdr={fdr}, resamples={USUAL_RESAMPLES})",
        f"print(fit.point({index}))",
    ]
    if check:
        call = f"cross_validate(X, y, penalty, fit.lams, folds={check.folds}"
        if check.random_starts:
            lines.append(f"for start in range(1, {RANDOM_STARTS + 1}):")
            lines.append(f"    print({call}, random_start=start{how}).cv)")
        else:
            lines.append(f"print({call}{how}).cv)")
    return "\n".join([*lines, "print(fit.discoveries)", f"print(fit.predict(X, {index}))"])
