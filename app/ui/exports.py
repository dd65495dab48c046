"""A view as files: a figure for a paper, its numbers as CSV, and a page that opens offline."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import numpy as np

from sparsephase.app.requests import Row
from sparsephase.app.sheets import to_csv
from sparsephase.app.ui.figure import Figure, Trace, is_data
from sparsephase.app.ui.rendering import Look, markup, render
from sparsephase.app.ui.state import of_the_run

SIZE = {"width": 720, "height": 560}


def standalone(figure: Figure, look: Look | None = None) -> dict[str, Any]:
    """Plotly's JSON on white, with the title and legend inside the picture."""
    rendered = render(figure, look or Look())
    rendered["layout"] |= {
        "title": {"text": markup(figure.title), "font": {"size": 15}, "x": 0, "xref": "paper"},
        "showlegend": True,
        "legend": {
            "orientation": "h",
            "x": 0,
            "y": -0.13,
            "yanchor": "top",
            "traceorder": "normal",
        },
        "margin": {"l": 64, "r": 20, "t": 44, "b": 96},
    }
    return rendered


def _trace_rows(figure: Figure, trace: Trace) -> Iterator[Row]:
    columns = {"x": trace["x"], "y": trace["y"]}
    if trace["type"] == "heatmap":
        columns = dict(zip("xy", np.meshgrid(trace["x"], trace["y"]), strict=True)) | {
            "z": trace["z"]
        }
    elif "customdata" in trace:
        columns["z"] = trace["customdata"]
    if bars := trace.get("error_y"):
        columns["y_low"] = trace["y"] - bars.get("arrayminus", bars["array"])
        columns["y_high"] = trace["y"] + bars["array"]
    axes = {"x": figure.x, "y": figure.y}
    own = {axis.setting: columns[key] for key, axis in axes.items() if axis.setting}
    for name, value in (own | trace.get("settings", {})).items():
        columns[name] = np.broadcast_to(value, np.shape(columns["x"]))
    for values in zip(*(np.ravel(column).tolist() for column in columns.values()), strict=True):
        yield {"series": trace.get("name", "")} | dict(zip(columns, values, strict=True))


def figure_csv(figure: Figure, settings: Mapping[str, Any]) -> bytes:
    """One row per point. Every row carries its settings, so the file is a plain table."""
    usual: Row = dict.fromkeys(["series", "x", "y", "z", "y_low", "y_high"])
    usual |= {"x_label": figure.x.title, "y_label": figure.y.title, **settings}
    rows = [row for trace in filter(is_data, figure.traces) for row in _trace_rows(figure, trace)]
    theory = dict.fromkeys(of_the_run(settings))
    rows = [row if "trials" in row else theory | row for row in rows]
    usual |= {k: None for row in rows for k, v in row.items() if k not in usual and v is not None}
    last = {"version": version("sparsephase")}
    return to_csv([{k: row.get(k, v) for k, v in usual.items()} | last for row in rows])
