"""The data page once there is a fit to show."""

from functools import lru_cache

import numpy as np

from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import words
from sparsephase.app.pages.data.controls import Widget
from sparsephase.app.pages.data.fitting import Fits
from sparsephase.app.pages.data.recipe import recipe
from sparsephase.app.tables.sources import EXAMPLES
from sparsephase.app.tasks.fits import LiteralCv, Model, SlidesAtLine, SlidesLoo
from sparsephase.app.ui.colors import PENALTY_COLORS
from sparsephase.app.ui.page import Results, State, View
from sparsephase.solvers.fitting.fitted import Fit


def fit_view(state: State, results: Results, model: Model, fits: Fits, fit: Fit, name: str) -> View:
    """``fit`` is the path of ``model``, and ``name`` that of its table."""
    best = fit.best or 0
    index = int(np.abs(np.log(fit.lams) - np.log(state["lam"])).argmin()) if state["lam"] else best
    lam, color = float(fit.lams[index]), PENALTY_COLORS[model.penalty]
    rows = [row for row in fits.rows.values() if row]
    x, y = figures.lam_axis([*rows, fit]), figures.cv_axis(rows or [fit])

    notes = list(fit.notices)
    if not model.upload:
        notes.insert(0, "These data are generated.")
    stand_in = fits.job is not None and fits.job.a != model.a
    if stand_in:
        notes.insert(0, f"This is the nearest a fitted so far: Run fits a = {state['a']:g}.")
    check = _literal_cv(state, model, fit)
    curves = check.curves(results.client.read) if check else {}
    if failures := sum(np.count_nonzero(curve.unconverged) for curve in curves.values()):
        notes.append(f"{failures} points of literal CV are not drawn: a fold did not converge.")
    if state["check"] == "folds" and state["folds"] > fit.units:
        notes.append(f"Only {fit.units} rows or groups can be left out, and so as many folds.")

    theory = at_line = None
    if not model.upload and model.example == "slides":
        theory = results.now(model.derive(SlidesLoo, lams=tuple(fit.lams.tolist())))
        if rows:
            at_line = results.now(model.derive(SlidesAtLine, a_values=tuple(fits.rows)))["line"]
    scheme = check.scheme() if check else ""
    plots = {
        "cv": figures.errors(fit, x, y, lam, color, literal=curves, scheme=scheme, theory=theory),
        "paths": figures.paths(fit, x, lam, color),
    }
    if rows and fit.lams.size > 1:
        plots["diagram"] = figures.diagram(fits.rows, fit, x, (lam, model.a), color, at_line)
    elif fits.rows and fit.lams.size > 1:
        plots["diagram"] = figures.placeholder("diagram", "Its rows appear as they are fitted.")

    truth = None if model.upload else _truth(model.example, model.seed)
    table = Widget("Coefficients", **words.coefficients(fit, index, model, truth))
    commands, python = recipe(model, name)
    slider = {"slider": x.range, "low": 1e-100, "default": float(f"{fit.lams[best]:.3g}")}
    return View(
        words.verdict(fit, index, model),
        plots,
        content={"coefficients": table},
        notes=notes,
        job=check if check and not stand_in else fits.job,
        adapted={"lam": slider},
        commands=commands,
        python=python,
    )


def _literal_cv(state: State, model: Model, fit: Fit) -> LiteralCv | None:
    if state["check"] == "none":
        return None
    return model.derive(
        LiteralCv,
        lams=tuple(fit.lams),
        units=fit.units,
        folds=state["folds"] if state["check"] == "folds" else None,
        random_starts=state["random_starts"],
    )


@lru_cache(maxsize=16)
def _truth(example: str, seed: int) -> dict[str, float]:
    return {f"x{j + 1}": value for j, value in enumerate(EXAMPLES[example](seed).truth.tolist())}
