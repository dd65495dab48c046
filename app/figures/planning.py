"""A study's power, what its assumptions do to the answer, and a pilot table's diagram."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.parameters import label_of
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.colors import GRID, INK, MAP_SCALE, MUTED, SERIES, color_of, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    area,
    at_sliders,
    cursor,
    heatmap,
    label,
    line,
    notice,
    points,
    rule,
    with_settings,
)
from sparsephase.solvers.planning.studies import SNRS, Course
from sparsephase.theory import L1
from sparsephase.theory.planning import Scenario

_TITLES = {"m": "Samples", "k": "True effects", "snr": "Signal-to-noise ratio"}
_PERCENT = {"tickformat": ".0%"}
_RATES = [0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5]


def penalty_label(name: str) -> str:
    return "LASSO" if name == L1.name else label_of(name)


def _theory(x: np.ndarray, y: np.ndarray, name: str, is_guide: bool, legend: bool = True) -> Trace:
    """Others often lie on the LASSO's line, so that is broad and pale."""
    color, width = (tint(color_of(name), 0.5), 6) if name == L1.name else (color_of(name), 2.2)
    trace = line(x, y, penalty_label(name), color, width=width, legend=legend)
    return trace | {"opacity": 0.5 if is_guide else 1}


def _simulated(x: list[float], y: list[float], course: Course, trials: Any, **style: Any) -> Trace:
    name = course.penalty.name
    trace = points(x, y, f"{penalty_label(name)}, simulated", color_of(name), legend=False, **style)
    return with_settings(trace, trials=trials)


def _log_axis(title: str, low: float, high: float) -> Axis:
    return Axis(title, (low, high), log=True, plotly={"tickformat": ",~r"})


def power(
    scenario: Scenario,
    curves: Mapping[str, Arrays],
    lead: Row,
    fit_curve: Arrays | None,
    courses: Sequence[Course],
) -> Figure:
    key, is_guide = scenario.unknown or "m", scenario.correlation > 0
    traces = [_theory(one["x"], one["power"], name, is_guide) for name, one in curves.items()]
    if not is_guide:
        name, color = f"fit --fdr with {penalty_label(lead['penalty'])}", color_of(lead["penalty"])
        x, y = (fit_curve[k] if fit_curve else np.empty(0) for k in ("x", "power"))
        traces.append(line(x, y, name, color, dash="dot", width=1.8))
    answer, tried = lead[key], [list(course.points) for course in courses]
    for course in (course for course in courses if course.points):
        found, error = ([p[k] or 0 for p in course.points.values()] for k in ("power", "power_se"))
        trials = [point["trials"] for point in course.points.values()]
        traces.append(_simulated(list(course.points), found, course, trials, error=error))
    seen = np.concatenate([*(one["span"] for one in curves.values()), *tried])
    marks = [
        rule(y=scenario.power),
        label(0.01, scenario.power, "Goal", xref="paper", xanchor="left", yanchor="top"),
    ]
    if answer:
        marks += [rule(x=answer), cursor(answer, scenario.power)]
    return Figure(
        f"Power at a false-discovery rate of {100 * scenario.fdr:.3g}%"
        + ": lines are only a guide" * is_guide,
        _log_axis(_TITLES[key], seen.min() / 1.03, seen.max() * 1.03),
        Axis("Power: true effects found", (-0.03, 1.04), sets="power", plotly=_PERCENT),
        traces,
        marks,
    )


def tradeoff(
    scenario: Scenario, key: str, paths: Mapping[str, Arrays], courses: Sequence[Course]
) -> Figure:
    value, is_guide = getattr(scenario, key), scenario.correlation > 0
    where = {"m": "{:,} samples", "k": "{:,} effects", "snr": "a signal-to-noise of {:.3g}"}[key]
    traces = [_theory(p["fdr"], p["power"], name, is_guide, False) for name, p in paths.items()]
    for course in courses:
        if path := course.tradeoffs.get(value):
            found = [path.best(rate).power for rate in _RATES]
            traces.append(_simulated(_RATES, found, course, course.points[value]["trials"]))
    return Figure(
        f"The trade-off with {where.format(value).replace('1 effects', '1 effect', value == 1)}",
        Axis("False-discovery rate", (0, 0.51), sets="fdr", plotly=_PERCENT),
        Axis("Power", (-0.06, 1.1), sets="power", plotly=_PERCENT),
        traces,
        [at_sliders(cursor(scenario.fdr, scenario.power))],
    )


class Assumption(NamedTuple):
    label: str
    #: None if the goal cannot be met.
    value: float | None
    is_own: bool
    #: Whether the truth can be a good deal worse.
    is_bound: bool


def assumptions(key: str, lead: Row, each: Sequence[Assumption]) -> Figure:
    values = [one.value for one in each if one.value] or [1]
    low, high = min(values) / 2, max(values) * 2
    high *= (high / low) ** 0.35  # room for the words
    traces, marks = list[Trace](), list[Mark]()
    for y, one in enumerate(each):
        color = color_of(lead["penalty"]) if one.is_own else MUTED
        text = "cannot be met"
        if one.value:
            text = f"{float(f'{one.value:.2g}'):,.10g}"
            text += (" or fewer" if key == "k" else " or more") * one.is_bound
            symbol = "circle-open" if one.is_bound else "circle"
            traces += [
                line([low, one.value], [y, y], one.label, tint(color, 0.35), width=3, legend=False),
                points(one.value, y, one.label, color, symbol=symbol, size=10, legend=False),
            ]
        ink = INK if one.is_own else MUTED
        marks.append(label(one.value or 1.01 * low, y, text, ink, xanchor="left", xshift=8))
    if not traces:
        marks = [notice("The goal cannot be met\nunder any of these.")]
    names = {"tickvals": list(range(len(each))), "ticktext": [one.label for one in each]}
    return Figure(
        f"What the assumptions do, with {penalty_label(lead['penalty'])}",
        _log_axis(_TITLES[key], low, high),
        Axis("", (len(each) - 0.4, -0.6), plotly=names | {"showgrid": False, "ticks": ""}),
        traces,
        marks,
        plotly={"margin": {"l": 104, "r": 16, "t": 8, "b": 42, "autoexpand": False}},
    )


def _bars(bottom: np.ndarray, top: np.ndarray, name: str, color: str) -> Trace:
    x = np.arange(1, top.size + 1)[:, None] + [-0.35, 0.35, 0.35, -0.35, np.nan]
    y = np.column_stack([bottom, bottom, top, top, np.full(top.size, np.nan)])
    return area(x.ravel(), y.ravel(), name, color, legend=True)


def runs(row: Row, course: Course | None, can_simulate: bool) -> Figure:
    """The discoveries of ``fit --fdr`` in each generated study of the planned size."""
    title = "The plan, run with fit --fdr"
    if not (course and course.runs and course.answer and course.planned):
        text = "Press Simulate to run this plan\nand count its false discoveries."
        blank = {"showticklabels": False, "showgrid": False, "ticks": "", "linecolor": GRID}
        x, y = (Axis(name, (0, 1), plotly=blank) for name in ("Generated study", "Discoveries"))
        return Figure(title, x, y, [], [notice(text if can_simulate else "Nothing to run.")])
    true, false = course.runs["true"], course.runs["false"]
    answer, planned = course.answer, course.planned
    traces = [
        _bars(
            0 * true, true, f"True: {answer['fit_power']:.0%} of the effects", tint(SERIES[0], 0.6)
        ),
        _bars(true, true + false, f"False: {answer['fit_fdr']:.0%} of discoveries", SERIES[3]),
    ]
    return Figure(
        f"Run with fit --fdr: {penalty_label(row['penalty'])}, {planned.m:,} samples",
        Axis("Generated study", (0.4, true.size + 0.6), plotly={"dtick": 1 + true.size // 12}),
        from_zero("Discoveries", ceiling(1.05 * max((true + false).max(), planned.k))),
        traces,
        [rule(y=planned.k, color=INK)],
    )


def _row_outline(snr: float) -> Mark:
    ends = {"y0": snr / 2**0.5, "y1": snr * 2**0.5, "xref": "paper", "x0": 0, "x1": 1}
    return {"type": "rect", "line": {"color": INK, "width": 1, "dash": "dot"}} | ends


def pilot_diagram(
    counts: Sequence[int], cells: Sequence[Row], gaussian: Arrays | None, goal: float, snr: float
) -> Figure:
    powers = np.full((len(SNRS), len(counts)), np.nan)
    for cell in cells:
        powers[SNRS.index(cell["snr"]), counts.index(cell["k"])] = cell["power"]
    steps = np.sqrt(np.divide(counts[1:], counts[:-1])) if len(counts) > 1 else [1.4]
    ends = counts[0] / steps[0], counts[-1] * steps[-1]
    traces = [heatmap(counts, SNRS, powers, "Power", (0, 1), smooth=False, colors=MAP_SCALE[::-1])]
    if gaussian:
        name = f"Theory for independent columns: {100 * goal:.3g}% power above the line"
        # Where no strength is enough, the line leaves by the top.
        traces.append(line(gaussian["k"], np.nan_to_num(gaussian["snr"], nan=1e4), name))
    marks = [
        label(cell["k"], cell["snr"], f"{cell['power']:.0%}", INK)
        | {"font": {"color": INK, "size": 11, "weight": 700 if cell["power"] >= goal else 400}}
        for cell in cells
    ]

    waiting = notice("Press Simulate to plant effects in this table.") | {"y": 0.96}

    def ticks(values: Sequence[float]) -> dict[str, object]:
        return {"tickvals": np.log10(values).tolist(), "ticktext": [f"{x:,g}" for x in values]}

    return Figure(
        "Power in this table’s own columns",
        Axis("True effects", ends, log=True, plotly=ticks(counts)),
        Axis(
            _TITLES["snr"],
            (SNRS[0] / 2**0.5, SNRS[-1] * 2**0.5),
            log=True,
            sets="snr",
            stops=SNRS,
            plotly=ticks(SNRS),
        ),
        traces,
        [*(marks or [waiting]), _row_outline(snr)],
    )
