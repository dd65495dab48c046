"""The (λ, a) plane, the errors along λ, and the ROC curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.figures.settings import NO_PENALTY, of_penalty, of_rows, of_solutions
from sparsephase.app.parameters import LAM, has_a, in_sentence, label_of
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.replicas import part
from sparsephase.app.ui import colors
from sparsephase.app.ui.colors import INK, MUTED, color_of
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    area,
    cursor,
    decades,
    heatmap,
    label,
    line,
    pointer,
    points,
    rule,
    with_settings,
)
from sparsephase.app.ui.grids import middle_of
from sparsephase.theory import L1, Phase
from sparsephase.theory.penalties import Floats

QUANTITIES = {
    "eps_x": "ε_x",
    "eps_y": "ε_y",
    "eps_loo": "ε_LOO",
    "tp": "TP",
    "fp": "FP",
    "fdr": "FDR",
    "r": "R",
    "at": "AT number",
}
TITLES = {
    "eps_x": "Estimation error",
    "eps_y": "Training error",
    "eps_loo": "Leave-one-out error",
    "tp": "True-positive rate",
    "fp": "False-positive rate",
    "fdr": "False discoveries",
    "r": "Distance from perfect selection",
    "at": "AT number",
}
_RATES = ("tp", "fp")
HARD, HARD_LABEL = "Hard region", "Hard: stable,\nbut out of reach"


def lam_axis(lasso: Arrays, lam: float) -> Axis:
    """One of a few ranges of λ: the narrowest that holds the slider and ℓ1's ``Curve``'s action."""
    least = min(float(lasso["least_error.lam"]) / 3, lam)
    most = max(lasso["lam"][np.argmax(lasso["tp"] > 0.01)], lam)
    low = next((end for end in (0.05, 0.01) if end <= least), LAM.low)
    return Axis("λ", (low, 10.0 if most <= 10 else LAM.high), log=True, sets="lam")


def column(rows: Sequence[Row], name: str) -> Floats:
    """One key of a job's rows, with NaN for None."""
    return np.array([row[name] for row in rows], dtype=float)


def _colour_range(plane: Arrays, quantity: str) -> tuple[tuple[float, float], bool]:
    """The ends of the colour bar, and whether it is logarithmic."""
    if not quantity.startswith("eps"):
        return (0.0, 1.0), False
    values = plane[quantity]
    # Overfitting can make the error huge; the empty estimate's error is the one to compare with.
    high = float(f"{np.nanmax(values[:, 0], initial=1e-300):.2g}")
    low = float(f"{max(np.nanmin(values, initial=high), 1e-5 * high):.2g}")
    return (min(low, 0.9 * high), high), high > 5 * low


def _hard(solved: Arrays) -> NDArray[np.bool_]:
    return (solved["phase"] == Phase.STABLE) & ~solved["reachable"]


def _phase_labels(plane: Arrays) -> list[Mark]:
    lam, a, phase = plane["lam"][0], plane["a"][:, 0], plane["phase"]
    marks = []
    for inside, text in (plane["reachable"], "Stable"), (phase == Phase.NONE, "No solution"):
        if np.mean(inside) > 0.02 and (place := middle_of(lam, a, inside)):
            marks.append(label(*place, text, INK))
    if place := middle_of(lam, a, _hard(plane)):
        marks.append(pointer(*place, HARD_LABEL, INK, 15, -50))
    # The unstable phase is mostly a narrow band, so its label stands beside it.
    band = (phase == Phase.UNSTABLE) & (plane["s_annealed"] == plane["s"])
    low_rows = np.arange(len(a))[:, None] < 0.6 * len(a)
    if place := middle_of(lam, a, band & low_rows) or middle_of(lam, a, band):
        leftwards = np.mean(lam < place[0]) > 0.25 and not _hard(plane).any()
        offset = (-65, 20) if leftwards else (60, 20)
        marks.append(pointer(*place, "Unstable", INK, *offset))
    return marks


def phase_diagram(
    name: str,
    plane: Arrays,
    best: Arrays | None,
    quantity: str,
    point: tuple[float, float] | None = None,
) -> Figure:
    """``point`` is the sliders' (λ, a)."""
    color = color_of(name)
    lams, a_values = plane["lam"][0], plane["a"][:, 0]
    ends, log = _colour_range(plane, quantity)
    by_error, by_r = part(plane, "least_error"), part(plane, "least_r")
    traces = [
        heatmap(
            lams[::-1],
            a_values,
            plane[quantity][:, ::-1],
            QUANTITIES[quantity],
            ends,
            log=log,
            bleed=True,
        ),
        area(
            plane["not_stable"][0],
            plane["not_stable"][1],
            "Not stable",
            colors.tint(INK, 0.55),
            hatch=True,
        ),
        area(plane["hard"][0], plane["hard"][1], f"{HARD}, veil", colors.tint(colors.PAPER, 0.55)),
        area(plane["hard"][0], plane["hard"][1], HARD, colors.tint(color, 0.8), hatch=True),
        area(plane["no_solution"][0], plane["no_solution"][1], "No solution", colors.VOID),
        line(plane["limit"][0], plane["limit"][1], "Existence limit", MUTED, width=1.2),
        line(by_error["lam"], by_error["a"], "Least ε_x", color, width=3),
        line(by_r["lam"], by_r["a"], "Least R", color, dash="dot", width=1.8),
        line(plane["at_line"][0], plane["at_line"][1], "AT line", INK, width=1.6),
    ]
    here = [rule(x=point[0], color=INK)] if point else []
    if point and has_a(name):
        place = best or {"lam": np.empty(0), "a": np.empty(0)}
        traces.append(points(place["lam"], place["a"], "Best point", color, symbol="star", size=15))
        here = [rule(y=point[1]), cursor(*point)]
    return Figure(
        f"{TITLES[quantity]} of {in_sentence(name)}",
        Axis("λ", (lams[-1], lams[0]), log=True, sets="lam"),
        Axis("a", (a_values[0], a_values[-1]), log=True, sets="a"),
        traces,
        [*_phase_labels(plane), *here],
    )


def _with_fdr(trace: Trace, fdr: Floats) -> Trace:
    """A small FP is easily taken for few false discoveries, so the true share goes with it."""
    hover = "%{fullData.name}<br>%{x:.4g}, %{y:.4g}<br>FDR = %{customdata:.1%}<extra></extra>"
    return trace | {"customdata": np.atleast_1d(fdr), "hovertemplate": hover}


def theory_lines(name: str, curve: Arrays, x: str, y: str, *, legend: bool = True) -> list[Trace]:
    """A penalty's replica curve: solid, or dashed where out of reach, or dotted where unstable."""
    text, color = label_of(name), color_of(name)
    unstable = np.convolve(curve["phase"] == Phase.UNSTABLE, [1, 1, 1], "same") > 0  # to touch
    faint: dict[str, Any] = {"width": 1.8, "legend": False}
    traces = [
        line(curve[x], np.where(shown, curve[y], np.nan), text + suffix, color, **style)
        for shown, suffix, style in (
            (curve["reachable"], "", {"legend": legend}),
            (_hard(curve), ", out of reach", faint | {"dash": "dash"}),
            (unstable, ", unstable", faint | {"dash": "dot"}),
        )
    ]
    traces = [of_solutions(trace, name, curve) for trace in traces]
    return [_with_fdr(trace, curve["fdr"]) if y in _RATES else trace for trace in traces]


def _beside_lasso(name: str, curves: dict[str, Arrays], x: str, y: str) -> list[Trace]:
    traces = [
        trace
        for key in dict.fromkeys([L1.name, name])
        for trace in theory_lines(key, curves[key], x, y)
    ]
    traces[-2] |= {"name": "Out of reach", "showlegend": bool(_hard(curves[name]).any())}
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
    return _with_fdr(trace, column(rows, "fdr")) if y in _RATES else trace


def _simulated(name: str, rows: Sequence[Row], x: str, y: str) -> list[Trace]:
    return [of_penalty(row_points(rows, x, y, "Simulation", color_of(name)), name)] if rows else []


def error_against_lam(
    name: str, curves: dict[str, Arrays], quantity: str, rows: Sequence[Row], lam: float
) -> Figure:
    """``curves`` holds the ``Curve`` of this penalty and of ℓ1."""
    traces = _beside_lasso(name, curves, "lam", quantity)
    own = curves[name][quantity][curves[name]["reachable"]]
    lasso = curves[L1.name][quantity]
    if quantity == "eps_x":
        bayes = curves[name]["bayes"]
        level = line(
            [LAM.low, LAM.high], [bayes, bayes], "Bayes AMP", MUTED, dash="dash", width=1.4
        )
        traces.append(with_settings(level, **NO_PENALTY))
        # Whole decades would leave most of the plot empty.
        low, high = (
            float(f"{end:.0e}")
            for end in (0.7 * min(own.min(initial=lasso.min()), bayes or np.inf), 1.4 * lasso[0])
        )
        ends = max(low, 1e-6 * high), high
    else:
        ends = decades(own / 2, [lasso[0] / 100], most=5)[0], ceiling(1.3 * lasso.max())
    traces += _simulated(name, rows, "lam", quantity)
    return Figure(
        TITLES[quantity],
        lam_axis(curves[L1.name], lam),
        Axis(QUANTITIES[quantity], ends, log=True),
        traces,
        [rule(x=lam)],
    )


def roc(name: str, curves: dict[str, Arrays], rows: Sequence[Row], here: Arrays) -> Figure:
    traces = _beside_lasso(name, curves, "fp", "tp") + _simulated(name, rows, "fp", "tp")
    for prefix, text, symbol in (
        ("least_r", "Least R", "diamond"),
        ("least_error", "Least ε_x", "star"),
    ):
        best = part(curves[name], prefix)
        marker = points(best["fp"], best["tp"], text, INK, symbol=symbol, size=10)
        traces.append(_with_fdr(of_solutions(marker, name, best), best["fdr"]))
    marks = [cursor(here["fp"][0], here["tp"][0])] if here["phase"][0] != Phase.NONE else []
    return Figure(
        "ROC curve" + f", with FDR = {here['fdr'][0]:.0%} at the ring" * bool(marks),
        from_zero("False positives, FP", ceiling(curves[L1.name]["fp"].max())),
        Axis("True positives, TP", (-0.02, 1.02)),
        traces,
        marks,
    )
