"""From a Figure to the JSON that Plotly draws, in a given theme and size."""

import base64
import html
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from sparsephase.app.ui.colors import DARK, GRID, INK, MUTED, PAPER
from sparsephase.app.ui.figure import Axis, Figure, Mark, Trace, is_cursor
from sparsephase.app.ui.grids import bled

CONFIG = {
    "displayModeBar": False,
    "showSendToCloud": False,
    "showTips": False,
    "typesetMath": False,
    "doubleClick": "autosize",
    "doubleClickDelay": 400,
}
_FONT = "Inter, 'Segoe UI', 'Helvetica Neue', 'Liberation Sans', Arial, sans-serif"
_SUBSCRIPTED = re.compile(r"(?<!\w)(ε(?=_(?:x|y|LOO)\b)|α(?=_c\b)|λ(?=_max\b))_(\w+)")
_PLAIN = {str, int, float, bool}
_SIZES = {"size", "width", "thickness", "l", "r", "t", "b"}


@dataclass(frozen=True)
class Look:
    dark: bool = False
    projector: bool = False
    #: A map's logarithmic axes are Plotly's own, which is slower to paint.
    log_axes: bool = False


def markup(text: str) -> str:
    """Plain text made safe for Plotly and HTML, with the model's symbols subscripted."""
    escaped = (
        html.escape(text, quote=False).replace("\n", "<br>").replace("^(1/β)", "<sup>1/β</sup>")
    )
    return _SUBSCRIPTED.sub(r"\1<sub>\2</sub>", escaped)


def _styled(node: Any, look: Look, key: str = "") -> Any:
    """A copy in this look, with arrays packed as Plotly's typed arrays."""
    same = () if look.dark or look.projector else _PLAIN  # most are, and need no call
    if isinstance(node, dict):
        return {k: one if type(one) in same else _styled(one, look, k) for k, one in node.items()}
    if isinstance(node, (list, tuple)):
        return [one if type(one) in same else _styled(one, look) for one in node]
    if isinstance(node, str):
        return DARK.get(node, node) if look.dark and key != "name" else node
    if type(node) in _PLAIN:
        return node * 1.45 if look.projector and key in _SIZES else node
    if isinstance(node, np.ndarray):
        if node.dtype.kind not in "fiub" or node.size == 0 or node.ndim == 0:
            return node.tolist()
        dtype = "f4" if key == "z" or node.dtype == np.float32 else "f8"
        packed = base64.b64encode(node.astype("<" + dtype).tobytes()).decode()
        return {"dtype": dtype, "bdata": packed, "shape": ",".join(map(str, node.shape))}
    return _styled(node.item(), look, key) if isinstance(node, np.generic) else node


def _log10(values: Any) -> Any:
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.log10(values)


def _log_ticks(low: float, high: float, every: tuple[int, ...]) -> dict[str, Any]:
    """Ticks for an axis whose coordinates are logarithms."""
    powers = range(math.floor(low), math.ceil(high) + 1)
    ticks = [(digit, power) for power in powers for digit in (every if high - low < 3.5 else (1,))]
    return {
        "tickvals": [power + math.log10(digit) for digit, power in ticks],
        "ticktext": [
            f"{digit * 10.0**power:g}"
            if abs(power) < 4
            else f"{f'{digit}×' * (digit > 1)}10<sup>{power}</sup>".replace("-", "−")
            for digit, power in ticks
        ],
    }


def _map_ticks(ends: tuple[float, float], zoom: tuple[float, float] | None) -> dict[str, Any]:
    """A zoom gets ticks of its own, and the rest keep theirs for when it ends."""

    def usual(low: float, high: float) -> dict[float, str]:
        ticks = _log_ticks(low, high, (1, 2, 5) if high - low > 2 else (1, 2, 3, 5, 7))
        return dict(zip(ticks["tickvals"], ticks["ticktext"], strict=True))

    ticks = usual(*_log10(ends))
    if zoom:
        low, high = _log10(zoom)
        ticks = {place: text for place, text in ticks.items() if not low <= place <= high}
        inside = {place: text for place, text in usual(low, high).items() if low <= place <= high}
        if len(inside) < 3:
            step = 10.0 ** math.floor(math.log10((zoom[1] - zoom[0]) / 2.5))
            step *= next(digit for digit in (1, 2, 5) if zoom[1] - zoom[0] <= 7 * digit * step)
            evenly = step * np.arange(math.ceil(zoom[0] / step), zoom[1] / step)
            inside = {math.log10(value): f"{value:.10g}" for value in evenly}
        ticks |= inside
    return {"tickvals": list(ticks), "ticktext": list(ticks.values())}


def _log_spacing(low: float, high: float) -> dict[str, Any]:
    """Left to itself, Plotly labels every digit of a short log axis, one on top of the next."""
    span = math.log10(high) - math.log10(low)
    if span > 2.5:
        return {"nticks": min(math.floor(span / 0.71), 6), "tickformat": "~g" if low > 5e-4 else ""}
    return {"nticks": max(math.floor(span / 0.31), 3)}


def _axis(axis: Axis, is_map: bool) -> dict[str, Any]:
    layout: dict[str, Any] = {
        "type": "log" if axis.log and not is_map else "linear",
        "title": {"text": markup(axis.title), "standoff": 6, "font": {"size": 13.5}},
        "uirevision": f"{axis.title} {axis.zoom}",
        "showline": True,
        "mirror": True,
        "linecolor": MUTED,
        "ticks": "outside",
        "ticklen": 4,
        "tickcolor": MUTED,
        "tickfont": {"size": 11.5, "color": MUTED},
        "showgrid": not is_map,
        "gridcolor": GRID,
        "zeroline": False,
        "exponentformat": "power",
    }
    if is_map:  # its margins have room, so Plotly need not measure every label at each drawing
        layout["ticklabeloverflow"] = "allow"
    elif axis.log:
        layout |= {"tickformat": "~g", "minorloglabels": "complete"}
    if axis.range is not None:
        low, high = sorted(float(end) for end in axis.range)
        if axis.log and is_map:
            layout |= _map_ticks((low, high), axis.zoom)
            low, high = math.log10(low), math.log10(high)
        elif axis.log:
            layout |= _log_spacing(*axis.zoom or (low, high))
        # An autorange clipped to the corners below, since a new range would undo the user's zoom.
        layout["autorangeoptions"] = {"clipmin": low, "clipmax": high}
        layout["autorange"] = True if axis.range[0] < axis.range[1] else "reversed"
    if not axis.zoom:
        return layout | axis.plotly
    ends = (_log10(axis.zoom) if axis.log else np.array(axis.zoom)).tolist()
    zoomed = {"range": ends[:: -1 if layout.get("autorange") == "reversed" else 1]}
    # A tick step that suits the whole axis may leave a zoom with none.
    own = {key: value for key, value in axis.plotly.items() if key != "dtick"}
    return layout | own | zoomed | {"autorange": False}


def _three_digits(values: Any) -> Any:
    """All that a hover shows, and far smaller in a compressed file."""
    with np.errstate(all="ignore"):
        unit = 10.0 ** np.clip(np.floor(np.log10(values)) - 2, -30, 30)
        return (np.round(values / unit) * unit).astype(np.float32)


def _heatmap(trace: Trace) -> Trace:
    name = markup(trace["name"])
    bar = {
        "title": {"text": name, "side": "right"},
        "thickness": 10,
        "outlinewidth": 0,
        "xpad": 8,
        "ypad": 0,
        "ticklabeloverflow": "allow",
        "tickfont": {"size": 11.5, "color": MUTED},
    }
    shown = "%{z:.3~g}"
    if trace["meta"]["bleed"]:
        trace = trace | {"z": bled(trace["z"])}
    if trace["meta"]["log"]:
        low, high = (float(_log10(trace[end])) for end in ("zmin", "zmax"))
        trace = trace | {"customdata": _three_digits(trace["z"])}
        trace = trace | {"z": np.maximum(_log10(trace["z"]), -99), "zmin": low, "zmax": high}
        bar |= _log_ticks(low, high, (1, 2, 5) if high - low < 3 else (1,))
        shown = "%{customdata:.3~g}"
    hover = {"hovertemplate": f"%{{fullData.name}} = {shown}<extra></extra>", "hoverongaps": False}
    return {"colorbar": bar} | hover | trace | {"name": name}


def _trace(trace: Trace, logged: list[str]) -> Trace:
    """``logged`` names the coordinates that are drawn as their logarithms on a linear axis."""
    trace = {key: value for key, value in trace.items() if key != "settings"}
    moved = {name: _log10(trace[name]) for name in logged}
    if trace["type"] == "heatmap":
        return _heatmap(trace | moved)
    x, y = ("customdata[0]", "customdata[1]") if logged else ("x", "y")
    if logged and "hovertemplate" not in trace:
        moved["customdata"] = np.column_stack([trace["x"], trace["y"]])
    hover = f"%{{fullData.name}}<br>%{{{x}:.4g}}, %{{{y}:.4g}}<extra></extra>"
    hovering = {} if "hoverinfo" in trace else {"hovertemplate": hover}
    return hovering | trace | moved | {"name": markup(trace.get("name", ""))}


def _mark(mark: Mark, figure: Figure, is_map: bool) -> Mark:
    """Plotly wants logarithms for an annotation on a log axis, but data units for a shape."""
    placed = dict(mark)
    for name, axis in (("x", figure.x), ("y", figure.y)):
        if axis.log and (is_map or "text" in mark) and mark.get(f"{name}ref") != "paper":
            in_pixels = mark.get(f"{name}sizemode") == "pixel"
            for key in [f"{name}anchor"] if in_pixels else [name, f"{name}0", f"{name}1"]:
                if key in mark:
                    placed[key] = float(_log10(mark[key]))
    return placed | ({"text": markup(mark["text"])} if "text" in mark else {})


def _corners(figure: Figure, logged: list[str]) -> Trace:
    """An unseen trace that stretches the autorange over the whole of each axis's range."""
    ends = {}
    for name, axis in ("x", figure.x), ("y", figure.y):
        known = (np.asarray(trace[name], float) for trace in figure.traces if name in trace)
        inside = next((values[values > 0][:1] for values in known if (values > 0).any()), [1.0])
        ends[name] = np.resize(axis.range or inside, 2).astype(float)
    unseen = {"type": "scatter", "mode": "lines", "opacity": 0, "hoverinfo": "skip"}
    return unseen | ends | {name: _log10(ends[name]) for name in logged} | {"showlegend": False}


def render(figure: Figure, look: Look) -> dict[str, Any]:
    """Plotly's data and layout, without the title and legend: the page sets those in HTML."""
    # On a true log axis Plotly paints a heatmap cell by cell; on a linear one, as one image.
    is_map = not look.log_axes and any(trace["type"] == "heatmap" for trace in figure.traces)
    axes = {"x": figure.x, "y": figure.y}
    logged = [name for name, axis in axes.items() if axis.log and is_map]
    marks = [_mark(mark, figure, is_map) for mark in figure.marks]
    clicks = [
        {"sets": axis.sets, "stops": axis.stops, "log": name in logged}
        for name, axis in axes.items()
    ]
    layout = {
        "xaxis": _axis(figure.x, is_map),
        "yaxis": _axis(figure.y, is_map),
        "annotations": [mark for mark in marks if "text" in mark],
        "shapes": [mark for mark in marks if "text" not in mark],
        # Fixed margins: the frame does not move with the tick labels, and is drawn only once.
        "margin": {"l": 58, "r": 76 if is_map else 16, "t": 8, "b": 42, "autoexpand": False},
        "font": {"family": _FONT, "size": 13, "color": INK},
        "paper_bgcolor": PAPER,
        "plot_bgcolor": PAPER,
        "hoverlabel": {"bgcolor": PAPER, "bordercolor": MUTED, "font": {"color": INK}},
        "showlegend": False,
        "uirevision": "zoom",
        "clickanywhere": any(axis.sets for axis in axes.values()),
        "meta": {"clicks": clicks},
    }
    data = [_trace(trace, logged) for trace in figure.traces]
    data.append(_corners(figure, logged))
    return _styled({"data": data, "layout": layout | figure.plotly}, look)


def _legend(data: list[Trace]) -> list[dict[str, str]]:
    """The name, colour and kind of swatch of each rendered trace that belongs in the legend."""
    entries = []
    for trace in data:
        if not trace.get("showlegend"):
            continue
        if "fillpattern" in trace:
            swatch, color = "hatch", trace["fillpattern"]["fgcolor"]
        elif "fillcolor" in trace:
            swatch, color = "area", trace["fillcolor"]
        elif "marker" in trace:
            swatch, color = trace["marker"].get("symbol", "area"), trace["marker"]["color"]
        else:
            swatch, color = trace["line"].get("dash", "solid"), trace["line"]["color"]
        swatch += " faint" * (trace.get("opacity", 1) < 1)
        entries.append({"name": trace["name"], "color": color, "swatch": swatch})
    return entries


def _is_blank(trace: Trace) -> bool:
    return trace["type"] == "scatter" and bool(np.isnan(np.asarray(trace["y"], float)).all())


def render_for_page(figure: Figure, look: Look) -> tuple[dict[str, Any], dict[str, Any]]:
    """What the page sets around and over a plot, and what is left for Plotly."""
    rendered = render(figure, look)
    data, layout = rendered["data"], rendered["layout"]
    around = {
        "title": markup(figure.title),
        "legend": _legend(data),
        "cursors": list(filter(is_cursor, layout["shapes"])),
    }
    layout["shapes"] = [shape for shape in layout["shapes"] if not is_cursor(shape)]
    # A trace with no points would take Plotly as long as any other.
    for i, trace in enumerate(figure.traces):
        if _is_blank(trace):
            data[i] = {"name": data[i]["name"], "visible": False}
    return around, rendered
