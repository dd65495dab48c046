"""The data page once there is a fit to show."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import recipe, words
from sparsephase.app.pages.data.controls import Widget, check_settings
from sparsephase.app.pages.data.fitting import Fits
from sparsephase.app.parameters import curve_name
from sparsephase.app.tables.sources import EXAMPLES
from sparsephase.app.tasks.fits import LiteralCv, Model, slides_at_line, slides_loo
from sparsephase.app.ui.colors import color_of
from sparsephase.app.ui.page import Results, State, View
from sparsephase.solvers.fitting.fitted import Fit

_NO_PATH = "Every λ gives the same model,\nso there is no path."


def fit_view(state: State, results: Results, model: Model, fits: Fits, fit: Fit, name: str) -> View:
    """``fit`` is the path of ``model``, and ``name`` that of its table."""
    best, fit = fit.best or 0, replace(fit, fdr=fit.fdr and state["fdr"])
    index = int(np.abs(np.log(fit.lams) - np.log(state["lam"])).argmin()) if state["lam"] else best
    lam, color = float(fit.lams[index]), color_of(curve_name(model.penalty))
    rows = [row for row in fits.rows.values() if row]
    usual, y = figures.lam_axis([*rows, fit]), figures.cv_axis([*rows, fit])
    x = figures.reaching(usual, lam)

    notes = list(fit.notices)
    if not model.upload:
        notes.insert(0, "These data are generated.")
    if fits.job and fits.job.a != model.a:
        notes.insert(0, f"This is the nearest a fitted so far: Run fits a = {state['a']:g}.")
    asked = check_settings(state, fit.units)
    check = model.derive(LiteralCv, lams=tuple(fit.lams), **asked) if asked else None
    curves = check.curves(results.client.read) if check else {}
    if failures := sum(np.count_nonzero(curve.unconverged) for curve in curves.values()):
        notes.append(f"{failures} points of the check are not drawn: a fold did not converge.")
    if state["check"] == "folds" and state["folds"] > fit.units:
        notes.append(f"Only {fit.units} rows or groups can be left out, and so as many folds.")
    if check and check.label() == fit.chosen_by:
        notes.append(f"The check adds nothing: {fit.chosen_by} already chooses the model.")

    theory = at_line = None
    if not model.upload and model.example == "slides":
        theory = results.now(slides_loo(model.penalty, tuple(fit.lams.tolist())))
        if rows:
            at_line = results.now(slides_at_line(model.penalty, tuple(fits.rows)))["line"]
    scheme = check.scheme() if check else ""
    plots = {
        "cv": figures.errors(fit, x, y, lam, color, literal=curves, scheme=scheme, theory=theory),
        "paths": figures.paths(fit, x, index, color),
    }
    if state["along"] == "frequency":
        plots["paths"] = figures.frequencies(fit, x, index, color)
    if fit.lam_max == 0:
        plots = {panel: figures.placeholder(panel, _NO_PATH) for panel in plots}
    elif rows:
        plots["diagram"] = figures.diagram(fits.rows, fit, x, (lam, model.a), color, at_line)
    elif fits.rows:
        plots["diagram"] = figures.placeholder("diagram", "Its rows appear as they are fitted.")

    truth = None if model.upload else _truth(model.example, model.seed)
    table = Widget("Coefficients", **words.coefficients(fit, index, model, truth))
    picked = index != best
    commands = recipe.commands(model, name, lam if picked else None, check, fits.rows, state["fdr"])
    slider = {"slider": usual.range, "low": 1e-100, "default": float(f"{fit.lams[best]:.3g}")}
    return View(
        words.verdict(fit, index, model),
        plots,
        content={"coefficients": table},
        notes=notes,
        job=fits.job or check,
        adapted={"lam": slider},
        commands=commands if model.upload else [],
        python=recipe.python(model, name, index if picked else None, check, state["fdr"]),
        tables={f"Coefficients at λ = {lam:.4g}": words.terms(fit, index, model)}
        | words.discovery_table(fit),
    )


@lru_cache(maxsize=16)
def _truth(example: str, seed: int) -> dict[str, float]:
    return {f"x{j + 1}": value for j, value in enumerate(EXAMPLES[example](seed).truth.tolist())}
