"""A page's view for a query, with any pinned curves under it."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from urllib.parse import parse_qsl

from sparsephase.app.ui.figure import Figure
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.app.ui.state import Reading, as_text, link, read_query


def _with_pinned(figure: Figure, pinned: Figure | None, settings: State) -> Figure:
    if pinned is None or (pinned.x.title, pinned.y.title) != (figure.x.title, figure.y.title):
        return figure
    along = (figure.x.setting, figure.y.setting, "n", "trials")
    held = {name: value for name, value in settings.items() if name not in along}
    ghosts = [
        trace
        | {"name": f"{trace['name']} (pinned)", "opacity": 0.35, "showlegend": False}
        | {"settings": held | trace.get("settings", {})}
        for trace in pinned.traces
        if trace.get("mode") == "lines"
    ]
    return replace(figure, traces=[*figure.traces, *ghosts])


def view_of(page: Page, state: State, pin: str | None, results: Results) -> View:
    """``pin`` is the query of the setting whose curves stay on the plots."""
    view = page.view(state, results)
    own = [note for name in view.figures for note in view.panel_notes.get(name, ())]
    view = replace(view, notes=[*view.notes, *own])
    if pin is None:
        return view
    reading = read_query(page.controls(), _private_values(page, state) | dict(parse_qsl(pin)))
    pinned = reading.state
    settings = dict.fromkeys(pinned) | dict(public_settings(page, reading))
    curves = page.view(pinned, results).figures
    figures = {
        name: _with_pinned(figure, curves.get(name), settings)
        for name, figure in view.figures.items()
    }
    changes = [
        f"{name} = {as_text(value)}" for name, value in pinned.items() if state[name] != value
    ]
    note = f"The faint curves are pinned at {', '.join(changes) or 'this setting'}."
    return replace(view, figures=figures, notes=[*view.notes, note])


def _private_values(page: Page, state: State) -> dict[str, Any]:
    names = [control.parameter.name for control in page.controls() if control.private]
    return {name: state[name] for name in names}


def public_settings(page: Page, reading: Reading) -> Mapping[str, Any]:
    """The values that define a view and may be shared."""
    private = _private_values(page, reading.state)
    return {name: reading.state[name] for name in reading.shown if name not in private}


def full_link(page: Page, reading: Reading) -> str:
    """The view's link with every default spelled out."""
    return link(page.path, **public_settings(page, reading))
