"""Regression's errors along one parameter, and the ROC curve."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.figures.rates import with_fdr
from sparsephase.app.figures.settings import NO_PENALTY, of_penalty, of_rows, of_solutions
from sparsephase.app.parameters import LAM, A, has_a, label_of
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.maps import NUMBERS, Span
from sparsephase.app.tasks.replicas import of_logistic_loss, part
from sparsephase.app.ui.colors import INK, MUTED, PAPER, color_of, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    at_sliders,
    cursor,
    decades,
    label,
    line,
    notice,
    pointer,
    points,
    rule,
    with_settings,
)
from sparsephase.app.wording import rounded
from sparsephase.theory import L1, Phase
from sparsephase.theory.penalties import Floats

QUANTITIES = {
    "eps_x": "ε_x",
    "eps_y": "ε_y",
    "eps_loo": "ε_LOO",
    "train_loss": "Training loss",
    "test_loss": "Test loss",
    "misclassification": "Share wrong",
    "cosine": "Cosine",
    "tp": "TP",
    "fp": "FP",
    "fdr": "FDR",
    "r": "R",
    "at": "AT number",
    "lam": "λ",
}
TITLES = {
    "eps_x": "Estimation error",
    "eps_y": "Training error",
    "eps_loo": "Leave-one-out error",
    "train_loss": "Training loss",
    "test_loss": "Test loss",
    "misclassification": "Misclassification",
    "cosine": "Cosine similarity",
    "tp": "True-positive rate",
    "fp": "False-positive rate",
    "fdr": "False discoveries",
    "r": "Distance from perfect selection",
    "at": "AT number",
    "lam": "Best λ",
}
#: The quantities that are drawn for one loss only. These are given with the empty estimate's value.
OF_LOGISTIC = {
    "train_loss": math.log(2),
    "test_loss": math.log(2),
    "misclassification": 0.5,
    "cosine": 0.0,
}
OF_SQUARED = ("eps_y", "eps_loo")
_RATES = ("tp", "fp")
HARD, HARD_LABEL = "Hard region", "Hard: stable,\nbut out of reach"


def lam_axis(lasso: Arrays, lam: float) -> Axis:
    """One of a few ranges of λ: the narrowest that holds the slider and ℓ1's ``Curve``'s action."""
    least = min(float(lasso["least_error.lam"]) / 3, lam)
    most = max(lasso["lam"][np.argmax(lasso["tp"] > 0.01)], lam)
    lows, highs = ((0.1, 0.01), (5.0, 10.0)) if of_logistic_loss(lasso) else ((0.05, 0.01), (10.0,))
    low = next((end for end in lows if end <= least), LAM.low)
    high = next((end for end in highs if most <= end), LAM.high)
    return Axis("λ", (low, high), log=True, sets="lam")


def log_axis(quantity: str, low: float, high: float) -> Axis:
    ticks = {"dtick": "D2"} if high < 30 * low else {}  # 1, 2 and 5
    return Axis(QUANTITIES[quantity], (low, high), log=True, plotly=ticks)


def score_axis(quantity: str, values: Floats) -> Axis:
    """For one of ``OF_LOGISTIC``: from a little worse than the empty estimate to these values."""
    if not (empty := OF_LOGISTIC[quantity]):
        return Axis(QUANTITIES[quantity], (-0.02, 1.02))
    low = math.floor(20 * np.nanmin(values, initial=empty) - 0.2) / 20
    return Axis(QUANTITIES[quantity], (max(low, -0.02), empty + max((empty - low) / 6, 0.03)))


def column(rows: Sequence[Row], name: str) -> Floats:
    """One key of a job's rows, with NaN for None."""
    return np.array([row[name] for row in rows], dtype=float)


def parameter_axis(name: str, low: float, high: float, log: bool) -> Axis:
    number = NUMBERS[name]
    title = number.symbol if name in (LAM.name, A.name) else f"{number.label} {number.symbol}"
    return Axis(title.strip(), (low, high), log=log, sets=name)


def is_hard(solved: Arrays) -> NDArray[np.bool_]:
    return (solved["phase"] == Phase.STABLE) & ~solved["reachable"]


def theory_lines(name: str, curve: Arrays, x: str, y: str, *, legend: bool = True) -> list[Trace]:
    """A penalty's replica curve: solid, or dashed where out of reach, or dotted where unstable."""
    text, color = label_of(name), color_of(name)
    unstable = np.convolve(curve["phase"] == Phase.UNSTABLE, [1, 1, 1], "same") > 0  # to touch
    faint: dict[str, Any] = {"width": 1.8, "legend": False}
    traces = [
        line(curve[x], np.where(shown, curve[y], np.nan), text + suffix, color, **style)
        for shown, suffix, style in (
            (curve["reachable"], "", {"legend": legend}),
            (is_hard(curve), ", out of reach", faint | {"dash": "dash"}),
            (unstable, ", unstable", faint | {"dash": "dot"}),
        )
    ]
    traces = [of_solutions(trace, name, curve) for trace in traces]
    return [with_fdr(trace, curve["fdr"]) if y in _RATES else trace for trace in traces]


def _beside_lasso(name: str, curves: dict[str, Arrays], x: str, y: str) -> list[Trace]:
    traces = [
        trace
        for key in dict.fromkeys([L1.name, name])
        for trace in theory_lines(key, curves[key], x, y)
    ]
    traces[-2] |= {"name": "Out of reach", "showlegend": bool(is_hard(curves[name]).any())}
    traces[-1] |= {"name": "Unstable", "showlegend": has_a(name)}
    return traces


def row_points(rows: Sequence[Row], x: str, y: str, name: str, color: str, **style: Any) -> Trace:
    """Two keys of a job's rows, with a standard error either way where the rows have one."""
    error = column(rows, f"{y}_se") if f"{y}_se" in rows[0] else None
    trace = of_rows(
        points(column(rows, x), column(rows, y), name, color, error=error, **style), rows
    )
    if f"{x}_se" in rows[0]:
        trace["error_x"] = trace["error_y"] | {"array": column(rows, f"{x}_se")}
    return with_fdr(trace, column(rows, "fdr")) if y in _RATES else trace


def _simulated(name: str, rows: Sequence[Row], x: str, y: str) -> list[Trace]:
    return [of_penalty(row_points(rows, x, y, "Simulation", color_of(name)), name)] if rows else []


def if_absent(name: str, curve: Arrays, x: str, axis: Axis) -> list[Mark]:
    """Says so if the penalty has nothing to draw along this axis."""
    low, high = axis.range or (-np.inf, np.inf)
    if (curve["phase"][(low <= curve[x]) & (curve[x] <= high)] != Phase.NONE).any():
        return []
    return [notice(f"{label_of(name)} has no solution\nanywhere along this axis.")]


def error_against_lam(
    name: str, curves: dict[str, Arrays], quantity: str, rows: Sequence[Row], lam: float
) -> Figure:
    """``curves`` holds the ``curve`` of this penalty and of ℓ1."""
    traces, curve = _beside_lasso(name, curves, "lam", quantity), curves[name]
    own, lasso = curve[quantity][curve["reachable"]], curves[L1.name][quantity]
    if quantity == "eps_x":
        bayes = curve["bayes"]
        level = line(
            [LAM.low, LAM.high], [bayes, bayes], "Bayes AMP", MUTED, dash="dash", width=1.4
        )
        traces.append(with_settings(level, **NO_PENALTY))
        # Whole decades would leave most of the plot empty, and overfitting's errors have no bound.
        low = float(f"{0.7 * min(own.min(initial=lasso.min()), bayes or np.inf):.0e}")
        at_slider = np.argmin(abs(curve["lam"] - lam))
        here = curve[quantity][at_slider] if curve["reachable"][at_slider] else 0
        high = ceiling(max(1.2 * max(lasso[0], *own[:1], here), 4 * low))
        up = log_axis(quantity, max(low, 1e-6 * high), high)
    elif quantity in OF_LOGISTIC:
        up = score_axis(quantity, np.append(own, lasso))
    else:
        high = ceiling(1.3 * own.max(initial=lasso.max()))
        up = log_axis(quantity, decades(own / 2, [lasso[0] / 100], most=5)[0], high)
    traces += _simulated(name, rows, "lam", quantity)
    axis = lam_axis(curves[L1.name], lam)
    marks = [at_sliders(rule(x=lam)), *if_absent(name, curve, "lam", axis)]
    return Figure(TITLES[quantity], axis, up, traces, marks)


def error_along(
    name: str, cut: Arrays, span: Span, quantity: str, rows: Sequence[Row], value: float
) -> Figure:
    """Along a parameter other than λ, whose slider is at ``value``."""
    along = {span.name: cut["x"], "x": cut["x"]}
    curves = {L1.name: part(cut, "lasso") | along, name: cut | along}
    traces = _beside_lasso(name, curves, "x", quantity)
    traces += _simulated(name, rows, span.name, quantity)
    own = cut[quantity][cut["reachable"] if cut["reachable"].any() else cut["phase"] != Phase.NONE]
    lasso = curves[L1.name][quantity]
    if own.size:  # the LASSO's curve must not flatten this penalty's
        lasso = lasso.clip(own.min() / 1e4, own.max() * 1e4)
    shown = np.append(own, column(rows, quantity))
    low, high = decades(shown / 1.1, shown * 1.1, lasso, most=12)
    axis = parameter_axis(*span, span.log)
    up = log_axis(quantity, low, high)
    if quantity in OF_LOGISTIC:
        up = score_axis(quantity, np.append(shown, lasso))
    return Figure(
        TITLES[quantity],
        axis,
        up,
        traces,
        [at_sliders(rule(x=max(value, span.low))), *if_absent(name, cut, "x", axis)],
    )


def _rates(here: Arrays) -> Mark:
    """In the corner that no ROC curve enters."""
    rates = (f"{QUANTITIES[key]} = {rounded(here[key][0])}" for key in (*_RATES, "fdr"))
    text = "No solution\nat this λ" if here["phase"][0] == Phase.NONE else "\n".join(rates)
    corner = {"xref": "paper", "yref": "paper", "xanchor": "right", "yanchor": "bottom"}
    return label(1, 0, text, INK, align="left", borderpad=4, bgcolor=tint(PAPER, 0.75), **corner)


def roc(name: str, curves: dict[str, Arrays], rows: Sequence[Row], here: Arrays) -> Figure:
    traces = _beside_lasso(name, curves, "fp", "tp") + _simulated(name, rows, "fp", "tp")
    best = {
        "Least R": part(curves[name], "least_r"),
        "Least ε_x": part(curves[name], "least_error"),
    }
    marked = np.nanmax([0.0, *(float(point["fp"]) for point in best.values())])
    useful = min(max(2.5 * marked, 0.1), curves[L1.name]["fp"].max())
    top = ceiling(np.nanmax([useful, marked, *here["fp"], *column(rows, "fp")]))
    marks = [_rates(here)]
    if np.isnan(curves[name]["tp"]).all():
        marks.append(notice(f"{label_of(name)} has no solution\nat any λ up to {LAM.high:g}."))
    # The two often coincide with each other and with the ring, so their names stand apart.
    by_height = sorted(best, key=lambda text: -float(best[text]["tp"]))
    high, low = (float(best[text]["tp"]) for text in by_height)
    upper = (55, 16) if high > 0.8 else (0 if marked > 0.2 * top else 40, -40)
    lower = 55, (42 if low > 0.8 else 26 if low > 0.15 else -14)
    for text, (dx, dy) in zip(by_height, (upper, lower), strict=True):
        fp, tp = (float(best[text][key]) for key in ("fp", "tp"))
        marker = points(fp, tp, text, INK, size=4, legend=False)
        traces.append(with_fdr(of_solutions(marker, name, best[text]), best[text]["fdr"]))
        if not np.isnan(fp):
            marks.append(pointer(fp, tp, text, INK, -55 if fp > 0.6 * top else dx, dy))
    if here["phase"][0] != Phase.NONE:
        marks.append(cursor(here["fp"][0], here["tp"][0]))
    return Figure(
        "ROC curve along λ",
        from_zero("False positives, FP", top),
        Axis("True positives, TP", (-0.02, 1.02)),
        traces,
        marks,
    )
