"""A page's view for a query, with its pins and zooms."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sparsephase.app.ui.framing import SEPARATOR, Framing
from sparsephase.app.ui.page import Page, Results, State, View
from sparsephase.app.ui.pins import Pin, differences, with_pins
from sparsephase.app.ui.state import Reading, link, query_text, read_query


def view_of(page: Page, state: State, framing: Framing, results: Results) -> View:
    view = page.view(state, results)
    notes = [*view.notes, *(n for name in view.figures for n in view.panel_notes.get(name, ()))]
    pins, commands = [], list(view.commands)
    for number, reading in enumerate(pinned_readings(page, state, framing), start=1):
        pinned = page.view(reading.state, results)
        settings = dict.fromkeys(state) | dict(public_settings(page, reading))
        pins.append(Pin(number, differences(reading, state), settings, pinned.figures))
        # Only a pin's theory is drawn.
        commands += [line for line in pinned.commands if not line.startswith("simulate")]
    figures = {k: with_pins(k, figure, pins) for k, figure in framing.framed(view.figures).items()}
    commands = list(dict.fromkeys(commands))
    return replace(
        view, figures=figures, notes=notes, commands=commands, pins=[pin.about for pin in pins]
    )


def pinned_readings(page: Page, state: State, framing: Framing) -> list[Reading]:
    private = _private_values(page, state)
    return [read_query(page.controls(), {**pin, **private}) for pin in framing.pins]


def _private_values(page: Page, state: State) -> dict[str, Any]:
    names = [control.parameter.name for control in page.controls() if control.private]
    return {name: state[name] for name in names}


def public_settings(page: Page, reading: Reading) -> Mapping[str, Any]:
    """The values that define a view and may be shared."""
    private = _private_values(page, reading.state)
    values = {name: reading.state[name] for name in reading.shown if name not in private}
    # A page may mark a number by its type, which JSON would refuse.
    return {name: float(x) if isinstance(x, float) else x for name, x in values.items()}


def full_link(page: Page, reading: Reading, framing: Framing | None = None) -> str:
    """The view's link with every default spelled out, in its pins too."""
    values = dict(public_settings(page, reading))
    if framing:
        pins = pinned_readings(page, reading.state, framing)
        pinned = SEPARATOR.join(query_text(public_settings(page, pin)) for pin in pins)
        parts = {"pin": pinned, "zoom": framing.zoom_text(), "enlarge": framing.enlarged}
        values |= {name: text for name, text in parts.items() if text}
    return link(page.path, **values)
