"""The data page once there is a fit to show."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import recipe, words
from sparsephase.app.pages.data.card import Card
from sparsephase.app.pages.data.controls import Widget, check_settings
from sparsephase.app.pages.data.fitting import Fits, Patience
from sparsephase.app.parameters import curve_name
from sparsephase.app.requests import Arrays
from sparsephase.app.tables.sources import EXAMPLES
from sparsephase.app.tasks.fits import LiteralCv, Model, example_at_line, example_loo
from sparsephase.app.tasks.tables import MOST_PREDICTED, Predictions
from sparsephase.app.ui.colors import color_of
from sparsephase.app.ui.page import Results, State, View
from sparsephase.app.wording import rounded, stated
from sparsephase.solvers.examples import ENSEMBLES
from sparsephase.solvers.fitting.fitted import Fit

_NO_PATH = "Every λ gives the same model,\nso there is no path."


def fit_view(
    state: State, results: Results, model: Model, fits: Fits, fit: Fit, card: Card
) -> View:
    """``fit`` is the path of ``model``."""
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
        notes.insert(0, f"This is the nearest a fitted so far: Run fits a = {stated(state['a'])}.")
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
    if not model.upload and (ensemble := ENSEMBLES.get(model.example)):
        theory = results.now(example_loo(model.penalty, ensemble, tuple(fit.lams.tolist())))
        if rows:
            at_line = results.now(example_at_line(model.penalty, ensemble, tuple(fits.rows)))[
                "line"
            ]
    scheme = check.scheme() if check else ""
    plots = {
        "cv": figures.errors(fit, x, y, lam, color, literal=curves, scheme=scheme, theory=theory),
        "paths": figures.paths(fit, x, index, color),
    }
    if state["along"] == "frequency":
        plots["paths"] = figures.frequencies(fit, x, index, color)
    if predicting := state["along"] == "predictions":
        plots["paths"] = figures.predictions(
            _predicted(results, model, fit, index), card["classes"], color
        )
        if fit.rows_used > MOST_PREDICTED:
            notes.append(
                f"Predictions are for the first {MOST_PREDICTED:,} rows. "
                "“Reproduce” gives the command for all."
            )
    if fit.lam_max == 0:
        plots = {panel: figures.placeholder(panel, _NO_PATH) for panel in plots}
    elif rows:
        plots["diagram"] = figures.diagram(fits.rows, fit, x, (lam, model.a), color, at_line)
    elif fits.rows:
        plots["diagram"] = figures.placeholder("diagram", "Its rows appear as they are fitted.")

    truth = None if model.upload else _truth(model.example, model.seed)
    table = Widget("Coefficients", **words.coefficients(fit, index, model, truth))
    picked = index != best
    files = recipe.Files(card["name"], card.get("target_name"))
    commands = recipe.commands(
        model, files, lam if picked else None, check, fits.rows, state["fdr"], predicting
    )
    slider = {"slider": usual.range, "low": 1e-100, "default": float(f"{fit.lams[best]:.3g}")}
    return View(
        words.verdict(fit, index, model),
        plots,
        content={"coefficients": table},
        notes=notes,
        job=fits.job or check,
        adapted={"lam": slider},
        commands=commands if model.upload else [],
        python=recipe.python(model, files, index if picked else None, check, state["fdr"]),
        tables={f"Coefficients at λ = {rounded(lam, 4)}": words.terms(fit, index, model)}
        | ({"On left-out rows": [scores]} if (scores := words.scores(fit, index)) else {})
        | words.discovery_table(fit),
    )


def _predicted(results: Results, model: Model, fit: Fit, index: int) -> Arrays | None:
    used = np.flatnonzero(coef := fit.coef[index])
    request = model.derive(
        Predictions,
        constant=float(fit.intercept[index]),
        terms=[fit.names[j] for j in used],
        coef=coef[used].tolist(),
        means=fit.means[used].tolist(),
    )
    return Patience(results).get(request) if model.upload else results.now(request)


@lru_cache(maxsize=16)
def _truth(example: str, seed: int) -> dict[str, float]:
    return {f"x{j + 1}": value for j, value in enumerate(EXAMPLES[example](seed).truth.tolist())}
