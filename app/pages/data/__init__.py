"""Your own data: the paths, the CV error and the phase diagram of one table."""

from dataclasses import replace
from typing import Any

from dash import html

from sparsephase.app.fields import InputError
from sparsephase.app.figures import data as figures
from sparsephase.app.pages.data import words
from sparsephase.app.pages.data.controls import SECTIONS, Widget, check_settings, choices, problem
from sparsephase.app.pages.data.fit_view import fit_view
from sparsephase.app.pages.data.fitting import Patience, gather
from sparsephase.app.pages.data.uploads import own_table_name, register
from sparsephase.app.parameters import penalty_from
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.table import quoted
from sparsephase.app.tasks.fits import Model
from sparsephase.app.tasks.tables import Outline, Preview, Sheets, read_report
from sparsephase.app.ui.exchange import COMPILING
from sparsephase.app.ui.page import Page, Results, State, View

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
        card["error"] = (
            words.for_page(error.message) if isinstance(error, TableError) else str(error)
        )
        shown = View("This table cannot be fitted as it stands.")
    content = {**shown.content, "table": Widget("TableCard", **card)}
    return replace(shown, content=content, private=bool(state["upload"]))


def _table_view(state: State, results: Results, card: dict[str, Any]) -> View:
    chosen, patience = card["chosen"], Patience(results)
    ask = patience.get if state["upload"] else results.now
    if state["upload"]:
        card["name"] = own_table_name(results.client, state["upload"])
        # Asked apart from the preview, so that a sheet that is refused can be left for another.
        if (sheets := ask(Sheets(upload=state["upload"]))) is None:
            return View("Reading the table…")
        card |= read_report(sheets)
    preview = ask(problem(state, chosen).derive(Preview, search=chosen["search"]))
    if preview is None:
        return View("Reading the table…")
    card["preview"] = read_report(preview)
    chosen["target"] = chosen["target"] or card["preview"]["target"]
    if not chosen["target"]:
        return View("Choose the response: the column to predict from the others.")
    if not results.client.compiled().solvers:
        results.pending = True
        return View(COMPILING)
    if (outline := ask(problem(state, chosen).derive(Outline))) is None:
        return _waiting("Preparing the columns…")
    report = read_report(outline)
    previewed = {column["name"] for column in card["preview"]["columns"]}
    card |= {"used": report["shape"], "left_out": sorted(previewed & set(report["left_out"]))}
    settings = {name: state[name] for name in ("intercept", "standardise")}
    settings["penalty"] = penalty_from({**state, "lam": None})
    model = problem(state, chosen).derive(Model, shape=report["shape"], **settings)
    fits = gather(model, results, patience, check_settings(state, report["units"]))
    card["notices"], of_path = words.notices(report["notices"], fits.shown)
    if fits.shown is not None:
        fit = replace(fits.shown, notices=of_path)
        shown = fit_view(state, results, model.at(fits.a), fits, fit, card["name"])
        about = [card["name"], f"The response is {quoted(chosen['target'])}.", *card["notices"]]
        return replace(shown, tables={**shown.tables, "Data": [{"": line} for line in about]})
    if fits.job is None:
        return _waiting("Fitting…")
    status = results.client.status(fits.job.key)
    text = "Fitting…" if status and status.active else "This table is large: press Run to fit it."
    return replace(_waiting(text), job=fits.job)


def _waiting(text: str) -> View:
    empty = {panel: figures.placeholder(panel, text) for panel in figures.TITLES}
    return View(text, empty, content={"coefficients": ""})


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
