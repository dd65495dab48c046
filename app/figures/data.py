"""The data page's plots, as pure functions of fits."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sparsephase.app.ui.colors import ACCENT, DARK, INK, MAP_SCALE, MUTED, PAPER, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    area,
    at_sliders,
    band,
    cursor,
    heatmap,
    label,
    line,
    notice,
    points,
    rule,
)
from sparsephase.app.ui.grids import middle_of
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.solvers.fitting.fold_errors import CrossValidation
from sparsephase.solvers.fitting.walk import STEP, USUAL_POINTS
from sparsephase.theory.penalties import Floats

UNSTABLE = "#3d4350"
DARK[UNSTABLE] = "#06070a"
RAN_AWAY = "#9aa1ae"
DARK[RAN_AWAY] = "#565e6c"
ON_UNSTABLE = "#f4f5f7"
MOST_NAMED_PATHS = 20
MOST_PATHS = 150
_HALF_STEP = STEP**0.5

TITLES = {
    "diagram": ("This data set's phase diagram", "a"),
    "cv": ("Cross-validation error", "CV error"),
    "paths": ("Coefficient paths", "coefficient × s.d."),
}


def lam_axis(fits: Sequence[Fit]) -> Axis:
    """The usual two decades, and more if a least error lies beyond them."""
    lowest = min(fit.lams[: max(USUAL_POINTS, (fit.best or 0) + 10)][-1] for fit in fits)
    ends = (float(lowest * _HALF_STEP), float(fits[0].lams[0] / _HALF_STEP))
    return Axis("λ", ends, log=True, sets="lam")


def reaching(axis: Axis, lam: float) -> Axis:
    """The λ axis, longer if a model beyond its end has been picked."""
    low, high = axis.range or (lam, lam)
    return replace(axis, range=(min(low, lam * _HALF_STEP), high))


def _worst(fits: Sequence[Fit]) -> float:
    """The empty model's error, or more where stable models do worse, as they do on noise."""
    empty = max(float(fits[0].cv[0]), 1e-300)
    most = 1.25 if fits[0].classes else 3  # a log loss soars as the classes come apart
    return min(max(np.nanmax(f.cv, initial=empty, where=f.stable) for f in fits), most * empty)


def cv_axis(fits: Sequence[Fit]) -> Axis:
    """One range for every a, so that it holds still. Logarithmic if the error falls fivefold."""
    top = _worst(fits)
    least = min(np.min(fit.cv, initial=top, where=fit.cv > 0) for fit in fits)
    ticks = {"exponentformat": "SI"} if 1 < top < 1e12 else {}  # 80k fits the margin
    if least < top / 5:
        return Axis("CV error", (0.4 * least, 2.2 * top), log=True, plotly=ticks)
    spread = min(float(fits[0].cv_se[0]), top)
    return Axis("CV error", (max(least - 0.3 * top, 0.0), 1.15 * top + spread), plotly=ticks)


def placeholder(panel: str, text: str) -> Figure:
    title, y_title = TITLES[panel]
    bare = {"showticklabels": False, "ticks": "", "showgrid": False}
    x, y = (Axis(name, (0, 1), plotly=bare) for name in ("λ", y_title))
    return Figure(title, x, y, [], [notice(text)])


def _outlined(x: Any, y: Any, name: str, color: str, dash: str = "solid") -> list[Trace]:
    """A line that shows on both the dark and the light parts of the diagram."""
    halo = line(x, y, f"{name} (outline)", PAPER, width=4.6, legend=False) | {"hoverinfo": "skip"}
    return [halo, line(x, y, name, color, dash=dash)]


def diagram(
    rows: Mapping[float, Fit | None],
    shown: Fit,
    x: Axis,
    point: tuple[float, float],
    color: str,
    at_line: Floats | None,
) -> Figure:
    """CV error over (λ, a). ``rows`` has every a of the grid, with None if not yet fitted."""
    a_values, fits = np.array(list(rows)), [fit for fit in rows.values() if fit]
    lams = max((fit.lams for fit in fits), key=len)
    errors, unstable, ran_away = np.full((3, len(rows), lams.size), np.nan)
    best_lams, best_errors = np.full((2, len(rows)), np.nan)
    for i, fit in enumerate(rows.values()):
        if fit:
            errors[i, : fit.cv.size] = np.where(fit.stable & fit.converged, fit.cv, np.nan)
            unstable[i, : fit.cv.size] = np.where(fit.stable, np.nan, 1.0)
            if not fit.stable[-1]:  # a path stops only where it is not expected to settle
                unstable[i, fit.cv.size :] = 1.0
            ran_away[i, np.pad(fit.ran_away, (0, lams.size - fit.cv.size), "edge")] = 1.0
            if fit.best is not None:
                best_lams[i], best_errors[i] = fit.lams[fit.best], fit.cv[fit.best]
    errors[np.isinf(errors)] = np.nan
    high = _worst(fits)
    low = float(np.clip(np.nanmin([*best_errors, high]), high * 1e-8, high * 0.9))
    rising = lams[::-1]
    separated = (ran_away == unstable).sum() > (unstable == 1).sum() / 2
    ran_away[unstable == 1] = np.nan

    def region(cells: Floats, name: str, ink: str) -> list[Trace]:
        flat = heatmap(
            rising, a_values, cells[:, ::-1], name, (0, 1), smooth=False, colors=[ink] * 2
        )
        hover = {"showscale": False, "hovertemplate": f"{name}<extra></extra>"}
        return [flat | hover, area([], [], name, ink, legend=True)]

    traces = [
        heatmap(
            rising,
            a_values,
            errors[:, ::-1],
            "CV error",
            (low, high),
            log=low < high / 5,
            smooth=False,
        ),
        *region(unstable, "unstable", UNSTABLE),
        *(region(ran_away, "ran away", RAN_AWAY) if (ran_away == 1).any() else []),
        *_outlined(best_lams, a_values, "best λ at each a", color),
    ]
    if at_line is not None:
        traces += _outlined(at_line[0], at_line[1], "AT line (theory, N → ∞)", INK, "dash")
    half_row = (a_values[1] / a_values[0]) ** 0.5
    ends = float(a_values[0] / half_row), float(a_values[-1] * half_row)
    ends = min(ends[0], point[1]), max(ends[1], point[1] * half_row)
    row = np.abs(np.log(a_values / point[1])).argmin()
    # A click in the cursor's own row keeps its a, and with that any check that has been run.
    stops = np.where(np.arange(len(rows)) == row, point[1], a_values)
    y = Axis("a", ends, log=True, sets="a", stops=stops.tolist())
    marks = _differences(shown, unstable[row] == 1, point[1])
    ring = at_sliders(cursor(*point))
    marks += [ring | {"line": {"color": PAPER, "width": 5.5}}, ring]
    visible = lams > (x.range or (0,))[0]
    if (unstable[:, visible] == 1).mean() > 0.3:
        place = middle_of(lams[visible], a_values, unstable[:, visible] == 1)
        why = "classes separate" if separated else "local minima"
        marks += [label(*place, f"unstable:\n{why}", ON_UNSTABLE)] if place else []
    return Figure(TITLES["diagram"][0], x, y, traces, marks)


def _differences(shown: Fit, row_unstable: Any, a: float) -> list[Mark]:
    """The path on show lies between the rows: strips mark where its stability is not theirs."""
    differs = (
        shown.stable == np.pad(row_unstable, (0, shown.stable.size), "edge")[: shown.stable.size]
    )
    return [
        {
            "type": "line",
            "x0": low,
            "x1": high,
            "y0": a,
            "y1": a,
            "line": {"color": color, "width": 5},
        }
        for flags, color in ((shown.stable, MAP_SCALE[2]), (~shown.stable, UNSTABLE))
        for high, low in _stretches(shown, differs & flags)
    ]


def _stretches(fit: Fit, flags: Any) -> list[tuple[float, float]]:
    """The ends in λ of each run of flagged points."""
    runs = np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
    return [(fit.lams[first] / _HALF_STEP, fit.lams[stop - 1] * _HALF_STEP) for first, stop in runs]


def _at_lam(lam: float) -> Mark:
    return at_sliders(rule(x=lam, color=INK, dash="solid"))


def _shading(fit: Fit, low: float, high: float, legend: bool) -> list[Trace]:
    """A box over each run of unstable points."""
    return [
        band(
            ends,
            low,
            high,
            "unstable",
            tint(MUTED, 0.2),
            legend=legend and i == 0,
        )
        for i, ends in enumerate(_stretches(fit, ~fit.stable))
    ]


def errors(
    fit: Fit,
    x: Axis,
    y: Axis,
    lam: float,
    color: str,
    *,
    literal: Mapping[int, CrossValidation],
    scheme: str,
    theory: Mapping[str, Floats] | None,
) -> Figure:
    """The error that chooses against λ, with approximate LOO, checks and theory over it."""
    cv, formula = (np.where(np.isfinite(v), v, np.nan) for v in (fit.cv, fit.approx_loo))
    low, high = y.range or (0, 1)
    if any(literal):  # random starts end far above the annealed path
        high *= 3
        y = replace(y, range=(low, high))
    spread = np.maximum(cv - fit.cv_se, low), cv + fit.cv_se
    traces = [
        *_shading(fit, low, high, legend=True),
        band(fit.lams, *spread, "± one standard error", tint(color, 0.18)),
        line(fit.lams, cv, f"{fit.chosen_by} ± s.e.", color),
    ]
    if fit.folds:
        traces.append(line(fit.lams, formula, "approximate LOO", MUTED, width=1.1))
    if fit.cheap_loo is not None:
        traces.append(
            line(fit.lams, fit.cheap_loo, "cheaper ℓ1 form", MUTED, dash="dot", width=1.3)
        )
    for i, (start, curve) in enumerate(literal.items()):
        name = f"{scheme}, random start{f' {start}' if i else 's'}" if start else scheme
        shown = np.where(curve.unconverged == 0, curve.cv, np.nan)
        traces.append(
            points(fit.lams, shown, name, ACCENT, size=3.5 if start else 4.5, legend=i == 0)
        )
    if theory is not None:
        traces.append(
            line(fit.lams, theory["eps_loo"], "ε_LOO (theory)", INK, dash="dash", width=1.5)
        )
    for flags, name, symbol in (
        (~fit.converged & ~fit.ran_away, "not converged", "x"),
        (fit.ran_away, "ran away", "triangle-up"),
    ):
        if flags.any():  # high in the frame, if their errors are beyond it
            traces.append(
                points(
                    fit.lams[flags],
                    np.fmin(cv[flags], low + 0.76 * (high - low)),
                    name,
                    INK,
                    symbol=symbol,
                )
            )
    for index, name, symbol in (
        (fit.one_se, "1 s.e.", "diamond-open"),
        (fit.best, "best", "star"),
    ):
        if index is not None:
            traces.append(points(fit.lams[index], cv[index], name, INK, symbol=symbol, size=11))
    marks = [_at_lam(lam)]
    marks += [notice("The error reaches exactly 0, below this axis.")] if 0 in cv else []
    left, right = x.range or (0, np.inf)
    for at in (at for at in (theory["at_lams"].tolist() if theory else []) if left < at < right):
        marks += [rule(x=at), label(at, 1, "AT", yref="paper", yanchor="top", xanchor="right")]
    return Figure(TITLES["cv"][0], x, y, traces, marks)


def paths(fit: Fit, x: Axis, index: int, color: str) -> Figure:
    """Coefficients per standard deviation of their columns, so that all share one axis."""
    effects = fit.coef * fit.spreads
    best = fit.best or 0
    order = np.lexsort((-np.abs(effects).max(axis=0), -np.abs(effects[best])))[:MOST_PATHS]
    named, others = np.split(order, [min(fit.sizes[best], MOST_NAMED_PATHS)])
    trusted = effects[: best + 1]
    low, high = trusted.min(initial=0.0), trusted.max(initial=0.0)
    if low == high:
        low, high = effects.min(initial=0.0), effects.max(initial=0.0)
    margin = 0.3 * (high - low) or 1.0
    low = min(low - margin, 1.1 * effects[index].min(initial=0.0))
    high = max(high + margin, 1.1 * effects[index].max(initial=0.0))
    traces = _shading(fit, low, high, legend=False)
    traces += _bundle(fit, effects, named, others, "largest in the best model", color)
    marks = [_at_lam(float(fit.lams[index]))]
    marks += _names(fit, x, effects[best], named, high - low)
    return Figure(TITLES["paths"][0], x, Axis(TITLES["paths"][1], (low, high)), traces, marks)


def frequencies(fit: Fit, x: Axis, index: int, color: str) -> Figure:
    """How often each column is selected in half-samples, with the discoveries in colour."""
    title, y = "Selection frequency", Axis("share of half-samples", (-0.02, 1.04))
    if fit.frequency is None:
        return Figure(title, x, y, [], [notice("Not resampled yet.")])
    found = [f.column for f in fit.findings if f.fdr <= (fit.fdr or 0)][:MOST_PATHS]
    order = np.argsort(-fit.frequency[index], kind="stable")[:MOST_PATHS]
    traces = _bundle(fit, fit.frequency, found, np.setdiff1d(order, found), "discoveries", color)
    return Figure(title, x, y, traces, [_at_lam(float(fit.lams[index]))])


def predictions(found: Mapping[str, Any] | None, classes: Sequence[str], color: str) -> Figure:
    """One model's prediction for each row. ``classes`` are a yes/no response's other and event."""
    title, x = "Predictions", Axis("fitted row")
    if found is None:
        return Figure(title, x, Axis("prediction"), [], [notice("Predicting…")])
    row, observed, predicted = found["row"], found["observed"], found["predicted"]

    def dots(rows: Any, y: Floats, name: str, ink: str, symbol: str = "circle") -> Trace:
        trace = points(row[rows], y[rows], name, ink, symbol=symbol, size=5.5)
        if row.size > 1000:  # outlines would hide a crowd's colour
            trace["marker"] |= {"size": 2.5, "symbol": "circle", "line": {"width": 0}}
        return trace

    if not classes:
        traces = [
            dots(..., observed, "observed", MUTED, "circle-open"),
            dots(..., predicted, "predicted", color),
        ]
        return Figure(title, x, Axis("response"), traces)
    traces = [
        dots(observed == 1, predicted, f"observed {classes[1]}", color),
        dots(observed == 0, predicted, f"observed {classes[0]}", MUTED, "circle-open"),
    ]
    return Figure(
        title, x, Axis(f"probability of {classes[1][:12]}", (-0.03, 1.03)), traces, [rule(y=0.5)]
    )


def _bundle(fit: Fit, values: Any, named: Any, others: Any, legend: str, color: str) -> list[Trace]:
    """A line along λ for each named column, over one faint trace of the others."""
    with_gaps = np.vstack([values[:, others], np.full(others.size, np.nan)]).T.ravel()
    lams = np.tile([*fit.lams, np.nan], others.size)
    faint = line(lams, with_gaps, "others", tint(MUTED, 0.45), width=0.8, legend=bool(others.size))
    return [
        faint | {"hoverinfo": "skip"},
        *(
            line(fit.lams, values[:, j], fit.names[j], color, width=1.5, legend=False)
            for j in named
        ),
        line([], [], legend, color, width=1.5, legend=bool(len(named))),
    ]


def _names(fit: Fit, x: Axis, heights: Floats, columns: Any, span: float) -> list[Mark]:
    """Labels for the largest effects, as far as they keep clear of each other."""
    taken, marks, lam = [0.0], [], fit.lams[fit.best or 0]
    roomier_left = lam**2 > np.prod(x.range or 0)
    style: dict[str, Any] = {"font": {"color": INK, "size": 11.5}, "bgcolor": tint(PAPER, 0.85)}
    style |= (
        {"xanchor": "right", "xshift": -4} if roomier_left else {"xanchor": "left", "xshift": 4}
    )
    for j in columns[:8]:
        if min(abs(heights[j] - other) for other in taken) > 0.085 * span:
            taken.append(heights[j])
            name = fit.names[j]
            short = name if len(name) <= 17 else f"{name[:8]}…{name[-8:]}"
            marks.append(label(lam, heights[j], short, borderpad=0, **style))
    return marks
