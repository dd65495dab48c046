"""A parameter's control in the rail. ``assets/controls.js`` fills it in and listens to it."""

from typing import Any

from dash import html
from dash.development.base_component import Component

from sparsephase.app.fields import Choice, Number, Parameter
from sparsephase.app.ui.page import Control
from sparsephase.app.ui.state import as_text


class Native(Component):
    """A bare ``<input>``. Dash's own take no ARIA label, and re-render on every move."""

    _namespace = "sparsephase"
    _type = "Native"

    def __init__(self, **attributes: Any) -> None:
        self._prop_names = ["attributes"]
        self._valid_wildcard_attributes: list[str] = []
        super().__init__(attributes=attributes)


def attributes(**named: Any) -> dict[str, Any]:
    """Keyword arguments for data-* and aria-* attributes."""
    return {name.replace("_", "-"): value for name, value in named.items()}


def _number(parameter: Number, compact: bool, described: dict[str, Any]) -> list[Component]:
    name = parameter.name
    symbol = [html.I(parameter.symbol, className="symbol")] if parameter.symbol else []
    heading = html.Label([*symbol, parameter.label], htmlFor=f"box-{name}")
    box = Native(
        id=f"box-{name}", type="text", inputMode="decimal", autoComplete="off", **described
    )
    if compact:
        return [heading, box]
    sweep = f"Sweep {parameter.symbol or parameter.label}"
    play = html.Button(
        className="play", title=sweep, **attributes(aria_label=sweep, data_play=name)
    )
    named = attributes(aria_label=f"{parameter.symbol} {parameter.label}".strip())
    return [heading, box, Native(id=f"slider-{name}", type="range", **named, **described), play]


def _choice(parameter: Choice, described: dict[str, Any]) -> list[Component]:
    options = [
        html.Label([Native(type="radio", name=parameter.name, value=value), html.Span(text)])
        for value, text in parameter.options.items()
    ]
    group = attributes(aria_label=parameter.label) | described
    heading = html.Span(parameter.label, className="heading")
    return [heading, html.Div(options, role="radiogroup", className="options", **group)]


def widget(control: Control) -> Component:
    parameter = control.parameter
    described = attributes(aria_describedby=f"help-{parameter.name}")
    if isinstance(parameter, Number):
        kind = "compact" if control.compact else "number"
        parts = _number(parameter, control.compact, described)
    elif isinstance(parameter, Choice):
        kind, parts = "choice", _choice(parameter, described)
    else:
        box = Native(type="checkbox", name=parameter.name, **described)
        kind, parts = "flag", [html.Label([box, parameter.label])]
    return html.Div(
        [*parts, html.Small(parameter.help, id=f"help-{parameter.name}")],
        className=f"control {kind}",
        title=parameter.help,
        **attributes(data_control=parameter.name),
    )


def describe(parameter: Parameter) -> dict[str, Any]:
    """What the browser needs to place a control and to turn a slider's position into a value."""
    description: dict[str, Any] = {"default": as_text(parameter.default)}
    if isinstance(parameter, Choice):
        description["options"] = list(parameter.options)
    if isinstance(parameter, Number):
        low, high = parameter.slider or (parameter.low, parameter.high)
        log = parameter.scale == "log"
        description |= {"low": low, "high": high, "log": log, "integer": parameter.integer}
        description |= {
            "zero": log and parameter.low == 0,
            "least": parameter.low,
            "most": parameter.high,
        }
    return description
