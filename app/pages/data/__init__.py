"""Your own data: the paths, the CV error and the phase diagram of one table."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np
from dash import html

from sparsephase.app.fields import InputError
from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import words
from sparsephase.app.pages.data.controls import SECTIONS, Widget, choices, problem
from sparsephase.app.pages.data.fitting import Fits, Patience, gather
from sparsephase.app.pages.data.uploads import own_table_name, register
from sparsephase.app.tables.sources import EXAMPLES
from sparsephase.app.tasks.fits import LiteralCv, Model, SlidesAtLine
from sparsephase.app.tasks.tables import Outline, Preview, unpack
from sparsephase.app.ui.colors import PENALTY_COLORS
from sparsephase.app.ui.exchange import COMPILING
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.solvers.examples import SLIDES_ENSEMBLE
from sparsephase.solvers.fit import Fit
from sparsephase.theory import at_crossings, solve_replica

_GENERATED = {
    "slides": "Generated data: α = 0.5, ρ = 0.2, noise 0.1, signal variance 5, N = 100",
    "correlated": "Generated data: neighbouring columns correlate at 0.8, and three of them matter",
}


def view(state: State, results: Results) -> View:
    chosen = choices(state)
    # Filled in step by step, so that the preview and its controls outlive a refusal.
    name = "Your table" if state["upload"] else _GENERATED[state["example"]]
    card = {"chosen": chosen, "upload": state["upload"], "name": name}
    try:
        shown = _table_view(state, results, card)
    except InputError as error:
        card["error"] = words.for_page(str(error))
        shown = View("This table cannot be fitted as it stands.")
    return replace(shown, content={**shown.content, "table": Widget("TableCard", **card)})


def _table_view(state: State, results: Results, card: dict[str, Any]) -> View:
    chosen, patience = card["chosen"], Patience(results)
    ask = patience.get if state["upload"] else results.now
    if state["upload"]:
        card["name"] = own_table_name(results.client, state["upload"])
    preview = ask(problem(state, chosen).derive(Preview, search=chosen["search"]))
    if preview is None:
        return View("Reading the table…")
    card["preview"] = unpack(preview)
    chosen["target"] = chosen["target"] or card["preview"]["target"]
    if not chosen["target"]:
        return View("Choose the response: the column to predict from the others.")
    if not results.client.compiled().solvers:
        results.pending = True
        return View(COMPILING)
    if (outline := ask(problem(state, chosen).derive(Outline))) is None:
        return _waiting("Preparing the columns…")
    settings = {name: state[name] for name in ("penalty", "a", "intercept", "standardise")}
    model = problem(state, chosen).derive(Model, shape=unpack(outline)["shape"], **settings)
    fits = gather(model, results, patience)
    if fits.shown is not None:
        return _fit_view(state, results, replace(model, a=fits.a), fits, fits.shown, card["name"])
    if fits.job is None:
        return _waiting("Fitting…")
    notes = [words.for_page(notice) for notice in unpack(outline)["notices"]]
    status = results.client.status(fits.job.key)
    text = "Fitting…" if status and status.active else "This table is large: press Run to fit it."
    return replace(_waiting(text), job=fits.job, notes=notes)


def _waiting(text: str) -> View:
    empty = {panel: figures.placeholder(panel, text) for panel in figures.TITLES}
    return View(text, empty, content={"coefficients": ""})


@lru_cache(maxsize=16)
def _truth(example: str, seed: int) -> dict[str, float]:
    return {f"x{j + 1}": value for j, value in enumerate(EXAMPLES[example](seed).truth.tolist())}


def _fit_view(
    state: State, results: Results, model: Model, fits: Fits, fit: Fit, name: str
) -> View:
    index = fit.best or 0
    if state["lam"]:
        index = int(np.abs(np.log(fit.lams) - np.log(state["lam"])).argmin())
    lam, color, penalty = (
        float(fit.lams[index]),
        PENALTY_COLORS[model.penalty],
        model.make_penalty(),
    )
    family = [row for row in fits.rows.values() if row] or [fit]
    x = figures.lam_axis([*family, fit])
    notes = [words.for_page(notice) for notice in fit.notices]

    literal, curves = None, {}
    if state["check"] != "none":
        folds = state["folds"] if state["check"] == "folds" else None
        literal = model.derive(
            LiteralCv, lams=tuple(fit.lams), folds=folds, random_starts=state["random_starts"]
        )
        curves = literal.curves(results.client.read)
        if failures := sum(np.count_nonzero(curve.unconverged) for curve in curves.values()):
            notes.append(f"{failures} points of literal CV are not drawn: a fold did not converge.")
        if folds and literal.folds != folds:
            notes.append(f"There are only {literal.folds} rows, and so {literal.folds} folds.")

    has_theory = not model.upload and model.example == "slides"
    plots = {
        "cv": figures.errors(
            fit,
            x,
            figures.cv_axis(family),
            lam,
            color,
            literal=curves,
            literal_name=literal.scheme() if literal else "",
            theory=solve_replica(penalty, SLIDES_ENSEMBLE, fit.lams).eps_loo
            if has_theory
            else None,
            at_lams=at_crossings(penalty, SLIDES_ENSEMBLE).tolist() if has_theory else [],
        ),
        "paths": figures.paths(fit, x, lam, color),
    }
    if any(fits.rows.values()) and fit.lams.size > 1:
        a_range = (min(fits.rows), max(fits.rows))
        at_line = (
            results.now(SlidesAtLine(penalty=model.penalty, a_range=a_range))["line"]
            if has_theory
            else None
        )
        plots["diagram"] = figures.diagram(fits.rows, fit, x, (lam, model.a), color, at_line)
    elif fits.rows and fit.lams.size > 1:
        plots["diagram"] = figures.placeholder("diagram", "Its rows appear as they are fitted.")
    if fits.job and model.a != fits.job.a:
        notes.insert(0, f"This is the nearest a fitted so far: Run fits a = {fits.job.a:g}.")

    truth = None if model.upload else _truth(model.example, model.seed)
    commands, python = words.recipe(model, name)
    return View(
        words.verdict(fit, index, model),
        plots,
        content={
            "coefficients": Widget("Coefficients", **words.coefficients(fit, index, model, truth))
        },
        notes=notes if model.upload else ["These data are generated.", *notes],
        job=literal if literal and (fits.job is None or model.a == fits.job.a) else fits.job,
        commands=commands,
        python=python,
        adapted={
            "lam": {
                "slider": x.range,
                "low": 1e-100,
                "default": float(f"{fit.lams[fit.best or 0]:.3g}"),
            }
        },
    )


PAGE = Page(
    path="data",
    title="Your data",
    sections=SECTIONS,
    panels=["diagram", "cv", "paths", "coefficients"],
    view=view,
    action="Run",
    above=[html.Div(id="table")],
    register=register,
)
