"""Figures as plain values, and the traces and marks that they are made of.

Traces are Plotly dictionaries that hold arrays. Titles, names and labels are plain text, and
coordinates are in the data's units, on log axes too: ``rendering`` does the rest.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.app.ui.colors import INK, MAP_SCALE, MUTED, PAPER, tint

Trace = dict[str, Any]
Mark = dict[str, Any]


@dataclass(frozen=True)
class Axis:
    title: str
    #: Give one where you can: an axis that follows the data jumps while a slider moves.
    range: tuple[float, float] | None = None
    log: bool = False
    #: The parameter that a click on the plot sets from this coordinate.
    sets: str | None = None
    #: If there are any, a click sets the nearest of these.
    stops: Sequence[float] = ()
    plotly: dict[str, Any] = field(default_factory=dict)
    #: The parameter that this coordinate is, whether or not a click sets it.
    setting: str | None = None
    #: The part that the link has zoomed to, rising.
    zoom: tuple[float, float] | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "setting", self.sets or self.setting)

    def fractions(self, values: ArrayLike) -> NDArray[np.float64]:
        """How far along the axis each value is drawn: from 0 to 1 where it can be seen."""
        with np.errstate(all="ignore"):
            scale: Any = np.log if self.log else np.asarray
            drawn = scale(np.asarray(values, float))
            ends = self.zoom or self.range
            known = drawn[np.isfinite(drawn)]
            low, high = scale(ends) if ends else (known.min(initial=0), known.max(initial=1))
            return np.where(np.isfinite(drawn), (drawn - low) / (high - low), np.nan)


@dataclass(frozen=True)
class Figure:
    title: str
    x: Axis
    y: Axis
    traces: Sequence[Trace]
    #: Labels, rules and the cursor.
    marks: Sequence[Mark] = ()
    plotly: dict[str, Any] = field(default_factory=dict)

    def shows(self, trace: Trace) -> NDArray[np.bool_]:
        """Which of a trace's points lie within the axes."""
        x, y = self.x.fractions(trace["x"]), self.y.fractions(trace["y"])
        return np.maximum(abs(x - 0.5), abs(y - 0.5)) <= 0.5 + 1e-9


def decades(*values: ArrayLike, most: int = 6) -> tuple[float, float]:
    """A log axis's range in whole decades, which rarely changes as the values do."""
    flat = np.concatenate([np.ravel(part) for part in values]).astype(float)
    logs = np.log10(flat[np.isfinite(flat) & (flat > 0)])
    if logs.size == 0:
        return 0.01, 1.0
    top = math.ceil(logs.max())
    return 10.0 ** min(max(math.floor(logs.min()), top - most), top - 1), 10.0**top


def with_settings(trace: Trace, **settings: Any) -> Trace:
    """The trace with settings that are not the page's: each one value, or one for every point.

    None says that a setting does not apply. A map's values broadcast against its ``z``.
    """
    return trace | {"settings": trace.get("settings", {}) | settings}


def decoration(trace: Trace) -> Trace:
    """A trace that holds no numbers, for hovering or for a CSV."""
    return trace | {"hoverinfo": "skip", "meta": {"decoration": True}}


def is_data(trace: Trace) -> bool:
    return "decoration" not in trace.get("meta", {})


def _scatter(x: ArrayLike, y: ArrayLike, name: str, legend: bool, **rest: Any) -> Trace:
    arrays = {"x": np.atleast_1d(np.asarray(x, float)), "y": np.atleast_1d(np.asarray(y, float))}
    return {"type": "scatter", "name": name, "showlegend": legend} | arrays | rest


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str,
    color: str = INK,
    *,
    dash: str = "solid",
    width: float = 2.2,
    legend: bool = True,
) -> Trace:
    """Theory. NaN leaves a gap."""
    style = {"color": color, "dash": dash, "width": width}
    return _scatter(x, y, name, legend, mode="lines", line=style)


def points(
    x: ArrayLike,
    y: ArrayLike,
    name: str,
    color: str = INK,
    *,
    error: ArrayLike | None = None,
    interval: tuple[ArrayLike, ArrayLike] | None = None,
    symbol: str = "circle",
    size: float = 7,
    legend: bool = True,
) -> Trace:
    """Simulation, with a symmetric ``error`` or a (low, high) ``interval``."""
    outline = {"width": 1.4} if symbol.endswith("open") else {"color": PAPER, "width": 0.8}
    marker = {"color": color, "symbol": symbol, "size": size, "line": outline}
    trace = _scatter(x, y, name, legend, mode="markers", marker=marker)
    bars = {"color": color, "thickness": 1.2, "width": 2}
    if error is not None:
        trace["error_y"] = bars | {"array": np.asarray(error, float)}
    elif interval is not None:
        low, high = (np.asarray(end, float) for end in interval)
        trace["error_y"] = bars | {"array": high - trace["y"], "arrayminus": trace["y"] - low}
    return trace


def area(
    x: ArrayLike, y: ArrayLike, name: str, color: str, *, hatch: bool = False, legend: bool = False
) -> Trace:
    """The inside of closed outlines, filled or hatched."""
    trace = _scatter(x, y, name, legend, mode="none", fill="toself", hoverinfo="skip")
    if hatch:
        pattern = {"shape": "/", "fgcolor": color, "size": 7, "solidity": 0.16, "fgopacity": 1}
        return trace | {"fillcolor": "#00000000", "fillpattern": pattern}
    return trace | {"fillcolor": color}


def band(
    x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str, color: str, **style: bool
) -> Trace:
    """The area between two curves, where both are known."""
    x, low, high = (np.asarray(part, float) for part in np.broadcast_arrays(x, low, high))
    known = np.isfinite(low + high)
    outline_y = np.concatenate([low[known], high[known][::-1]])
    return area(np.concatenate([x[known], x[known][::-1]]), outline_y, name, color, **style)


def heatmap(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    name: str,
    z_range: tuple[float, float],
    *,
    log: bool = False,
    smooth: bool = True,
    bleed: bool = False,
    colors: Sequence[str] = MAP_SCALE,
) -> Trace:
    """``z[y, x]`` as colour. ``smooth`` needs even steps along both axes as they are drawn.

    ``bleed`` paints one cell into the gaps, for a map whose gaps lie under an ``area``.
    """
    return {
        "type": "heatmap",
        "name": name,
        "x": np.asarray(x, float),
        "y": np.asarray(y, float),
        "z": np.asarray(z, float),
        "zmin": z_range[0],
        "zmax": z_range[1],
        "zsmooth": "fast" if smooth else False,
        "colorscale": [[i / (len(colors) - 1), color] for i, color in enumerate(colors)],
        "meta": {"log": log, "bleed": bleed},
    }


def tiles(x: ArrayLike, y: ArrayLike, z: ArrayLike, name: str, like: Trace) -> Trace:
    """Simulated values as small squares, in the colours of a heatmap."""
    scale = np.log10 if like["meta"]["log"] else np.asarray
    low, high = (float(scale(like[end])) for end in ("zmin", "zmax"))
    marker = {
        "color": scale(np.asarray(z, float)),
        "cmin": low,
        "cmax": high,
        "colorscale": like["colorscale"],
    }
    marker |= {"symbol": "square", "size": 13, "line": {"color": MUTED, "width": 0.6}}
    hover = "%{fullData.name}: %{customdata:.3g}<extra></extra>"
    return _scatter(
        x,
        y,
        name,
        False,
        mode="markers",
        marker=marker,
        customdata=np.asarray(z, float),
        hovertemplate=hover,
    )


def label(x: float, y: float, text: str, color: str = MUTED, **plotly: Any) -> Mark:
    """Words on the plot."""
    return {"x": x, "y": y, "text": text, "showarrow": False, "font": {"color": color}} | plotly


def notice(text: str) -> Mark:
    """Words in the middle of a plot, which say why something is not on it."""
    return label(
        0.5, 0.5, text, xref="paper", yref="paper", name="notice", bgcolor=tint(PAPER, 0.75)
    )


def is_notice(mark: Mark) -> bool:
    return mark.get("name") == "notice"


def explained(figure: Figure, traces: Sequence[Trace], reason: str) -> Figure:
    """The figure, with the reason on it if it shows no point of these traces."""
    if any(figure.shows(trace).any() for trace in traces):
        return figure
    return replace(figure, marks=[*figure.marks, notice(reason)])


def rule(
    *, x: float | None = None, y: float | None = None, color: str = MUTED, dash: str = "dot"
) -> Mark:
    """A vertical line at x, or a horizontal one at y."""
    ends = (
        {"x0": x, "x1": x, "yref": "paper", "y0": 0, "y1": 1}
        if y is None
        else {"y0": y, "y1": y, "xref": "paper", "x0": 0, "x1": 1}
    )
    return {"type": "line", "line": {"color": color, "width": 1, "dash": dash}} | ends


def cursor(x: float, y: float) -> Mark:
    """A ring at the sliders' point. It is a path because Plotly flattens circles on log axes."""
    ring = "M7,0 C7,4 4,7 0,7 C-4,7 -7,4 -7,0 C-7,-4 -4,-7 0,-7 C4,-7 7,-4 7,0 Z"
    place = {"xanchor": x, "yanchor": y, "xsizemode": "pixel", "ysizemode": "pixel"}
    style = {"color": INK, "width": 2.5}
    return {"type": "path", "name": "cursor", "path": ring, "line": style} | place


def at_sliders(mark: Mark) -> Mark:
    """A ring or a rule at the values of the sliders that its axes set, which the browser moves."""
    return mark | {"name": "sliders"}


def is_cursor(mark: Mark) -> bool:
    """Whether a page draws it over the plot, with ``assets/cursors.js``."""
    return mark.get("name") in ("cursor", "sliders")


def pointer(x: float, y: float, text: str, color: str, dx: int, dy: int) -> Mark:
    """Words set off by (dx, dy) pixels, with a line to the point."""
    arrow = {"showarrow": True, "arrowhead": 6, "arrowwidth": 1, "arrowcolor": color}
    return label(x, y, text, color, ax=dx, ay=dy, bgcolor=tint(PAPER, 0.75), borderpad=2, **arrow)
