"""The curves of other settings, faint on a figure, each pin with its entry in the legend."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from sparsephase.app.fields import Choice, Number, Parameter
from sparsephase.app.ui.colors import MUTED, PAPER
from sparsephase.app.ui.figure import Axis, Figure, Trace, decoration, line, points, with_settings
from sparsephase.app.ui.page import State
from sparsephase.app.ui.state import Reading, of_the_run
from sparsephase.app.wording import stated
from sparsephase.theory.penalties import Floats

_FAINT = {"opacity": 0.4}


class Pin(NamedTuple):
    number: int
    #: What differs from the page's own settings.
    about: str
    settings: Mapping[str, Any]
    figures: Mapping[str, Figure]


def _worded(parameter: Parameter, value: Any) -> str:
    if isinstance(parameter, Number):
        return f"{parameter.symbol or parameter.label} = {stated(value)}"
    if isinstance(parameter, Choice):
        label = parameter.options[value]
        return label if parameter.name == "penalty" else f"{parameter.label}: {label}"
    return f"{parameter.label} {'on' if value else 'off'}"


def differences(pinned: Reading, state: State) -> str:
    changed = [(p, pinned.state[k]) for k, p in pinned.shown.items() if pinned.state[k] != state[k]]
    return ", ".join(_worded(*change) for change in changed) or "this setting"


def _curves(figure: Figure, pinned: Figure | None) -> list[Trace]:
    """Those that the figure does not show already."""
    if pinned is None or (pinned.x.title, pinned.y.title) != (figure.x.title, figure.y.title):
        return []

    def is_shown(curve: Trace) -> bool:
        namesakes = (trace for trace in figure.traces if trace["name"] == curve["name"])
        return any(
            all(np.array_equal(curve[key], trace[key], equal_nan=True) for key in "xy")
            for trace in namesakes
        )

    lines = (trace for trace in pinned.traces if trace.get("mode") == "lines")
    return [curve for curve in lines if np.isfinite(curve["y"]).any() and not is_shown(curve)]


def _ghost(curve: Trace, pin: Pin, figure: Figure) -> Trace:
    varying = (figure.x.setting, figure.y.setting, *of_the_run(pin.settings))
    held = {name: value for name, value in pin.settings.items() if name not in varying}
    named = {"name": f"{curve['name']} (pin {pin.number}: {pin.about})", "showlegend": False}
    return with_settings(curve | named | _FAINT, **held | curve.get("settings", {}))


def _places(figure: Figure, curve: Trace) -> Floats:
    """Its points as complex numbers, in parts of the plot's width and height."""
    return figure.x.fractions(curve["x"]) + 1j * figure.y.fractions(curve["y"])


def _badges(figure: Figure, number: int, own: Sequence[Trace], others: Sequence[Trace]) -> Trace:
    """A pin's number on each of its main curves, where that is farthest from the other pins'."""
    rivals = np.concatenate([[], *(_places(figure, curve) for curve in others)])
    rivals, x, y = rivals[np.isfinite(rivals)], [], []
    for curve in (c for c in own if c["showlegend"] and c["line"]["dash"] == "solid"):
        places = _places(figure, curve)
        inside = np.flatnonzero((abs(places.real - 0.5) < 0.46) & (abs(places.imag - 0.5) < 0.44))
        if inside.size:
            inside = inside[:: inside.size // 40 + 1]
            best = inside[abs(places[inside, None] - rivals).min(axis=1, initial=2).argmax()]
            x.append(curve["x"][best])
            y.append(curve["y"][best])
            rivals = np.append(rivals, places[best])
    discs = points(x, y, f"Pin {number}", PAPER, size=14, legend=False)
    discs["marker"]["line"]["color"] = MUTED
    text = {"mode": "markers+text", "text": str(number), "textfont": {"size": 10, "color": MUTED}}
    return decoration(discs | text)


def _widened(axis: Axis, others: Sequence[Axis]) -> Axis:
    if axis.range is None:
        return axis
    ends = [end for one in (axis, *others) if one.log == axis.log for end in one.range or ()]
    low, high = min(ends), max(ends)
    return replace(axis, range=(low, high) if axis.range[0] < axis.range[1] else (high, low))


def with_pins(name: str, figure: Figure, pins: Sequence[Pin]) -> Figure:
    """``name`` is the figure's panel."""
    curves = {pin.number: _curves(figure, pin.figures.get(name)) for pin in pins}
    pins = [pin for pin in pins if curves[pin.number]]
    if not any(trace["type"] == "heatmap" for trace in figure.traces):  # a map ends where it ends
        x, y = [pin.figures[name].x for pin in pins], [pin.figures[name].y for pin in pins]
        figure = replace(figure, x=_widened(figure.x, x), y=_widened(figure.y, y))
    traces, badges = list(figure.traces), []
    for pin in pins:
        own = curves[pin.number]
        entry = line([np.nan], [np.nan], f"Pin {pin.number}: {pin.about}", MUTED)
        traces += [*(_ghost(curve, pin, figure) for curve in own), decoration(entry | _FAINT)]
        if others := [c for number, each in curves.items() if number != pin.number for c in each]:
            badges.append(_badges(figure, pin.number, own, others))
    return replace(figure, traces=[*traces, *badges])
