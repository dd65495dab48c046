"""Your own data: the paths, the CV error and the phase diagram of one table."""

from dataclasses import replace
from functools import partial
from typing import Any

from dash import html

from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import words
from sparsephase.app.pages.data.card import opened, with_card
from sparsephase.app.pages.data.controls import SECTIONS, Unstated, a_range, check_settings, problem
from sparsephase.app.pages.data.fit_view import fit_view
from sparsephase.app.pages.data.fitting import Patience, gather
from sparsephase.app.pages.data.uploads import register
from sparsephase.app.parameters import penalty_from
from sparsephase.app.tables.table import quoted
from sparsephase.app.tasks.fits import Model
from sparsephase.app.tasks.tables import Outline, read_report
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.app.ui.state import link
from sparsephase.theory.losses import SQUARED


def _table_view(state: State, results: Results, card: dict[str, Any]) -> View:
    chosen, patience = card["chosen"], Patience(results)
    ask = patience.get if state["upload"] else results.now
    if not opened(state, ask, results, card):
        return View("Reading the table…")
    if not chosen["target"]:
        return View(words.choose_response(card["name"], card["preview"]))
    if (outline := ask(problem(state, chosen).derive(Outline))) is None:
        return _waiting("Preparing the columns…")
    report = read_report(outline)
    previewed = {column["name"] for column in card["preview"]["columns"]}
    card |= {"used": report["shape"], "left_out": sorted(previewed & set(report["left_out"]))}
    card |= {"classes": report["classes"], "loss": report["loss"]}
    slider = a_range(state, report["loss"])
    if isinstance(state["a"], Unstated):
        state = {**state, "a": float(slider["default"])}
    shown = _model_view(state, results, patience, card, report)
    return replace(shown, adapted={**shown.adapted, "a": slider})


def _model_view(
    state: State, results: Results, patience: Patience, card: dict[str, Any], report: dict[str, Any]
) -> View:
    chosen = card["chosen"]
    settings = {name: state[name] for name in ("intercept", "standardise")}
    settings |= {name: report[name] for name in ("shape", "non_zeros")}
    settings |= {"loss": report["loss"]} if report["loss"] != SQUARED.name else {}
    settings["penalty"] = penalty_from({**state, "lam": None})
    model = problem(state, chosen).derive(Model, **settings)
    fits = gather(model, results, patience, check_settings(state, report["units"]))
    card["notices"], of_path = words.notices(report["notices"], fits.shown)
    if fits.shown is not None:
        fit = replace(fits.shown, notices=of_path)
        shown = fit_view(state, results, model.at(fits.a), fits, fit, card)
        about = [card["name"], f"The response is {quoted(chosen['target'])}.", *card["notices"]]
        tables = {**shown.tables, "Data": [{"": line} for line in about]}
        return replace(shown, tables=tables, links={**shown.links, **_pilot_link(state)})
    if fits.job is None:
        return _waiting("Fitting…")
    status = results.client.status(fits.job.key)
    text = "Fitting…" if status and status.active else "This table is large: press Run to fit it."
    return replace(_waiting(text), job=fits.job)


def _pilot_link(state: State) -> dict[str, str]:
    example = {} if state["upload"] else {name: state[name] for name in ("example", "seed")}
    return {"What could this table detect?": link("pilot", **example)}


def _waiting(text: str) -> View:
    empty = {panel: figures.placeholder(panel, text) for panel in figures.TITLES}
    return View(text, empty, content={"coefficients": ""})


PAGE = Page(
    path="data",
    title="Your data",
    sections=SECTIONS,
    panels=["diagram", "cv", "paths", "coefficients"],
    view=partial(with_card, _table_view),
    action="Run",
    above=[html.Div(id="table")],
    register=register,
)
