"""The penalties side by side along λ."""

from collections.abc import Mapping, Sequence

import numpy as np

from sparsephase.app.figures.axes import ceiling, from_zero
from sparsephase.app.figures.regression import (
    QUANTITIES,
    TITLES,
    if_absent,
    log_axis,
    row_points,
    score_axis,
    theory_lines,
)
from sparsephase.app.figures.settings import of_penalty
from sparsephase.app.parameters import label_of
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.replicas import of_logistic_loss
from sparsephase.app.ui.colors import INK, color_of
from sparsephase.app.ui.figure import Axis, Figure, Mark, Trace, label, rule
from sparsephase.theory import L1, PENALTIES
from sparsephase.theory.penalties import Floats

#: Replica solutions along falling λ, and simulated rows, by penalty.
Curves = Mapping[str, Arrays]
Simulated = Mapping[str, Sequence[Row]]

_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "cross")


def simulated(name: str, rows: Sequence[Row], x: str, y: str) -> Trace:
    text, color = f"{label_of(name)}, simulated", color_of(name)
    symbol = _SYMBOLS[[*PENALTIES, name].index(name) % len(_SYMBOLS)]
    trace = row_points(rows, x, y, text, color, symbol=symbol, size=6, legend=False)
    trace["marker"]["line"]["width"] = 0  # outlines this close together would cut the lines
    return of_penalty(trace, name)


def _traces(curves: Curves, rows: Simulated, x: str, y: str) -> list[Trace]:
    lines = [trace for name, curve in curves.items() for trace in theory_lines(name, curve, x, y)]
    return lines + [simulated(name, own, x, y) for name, own in rows.items() if own]


def reached_values(curves: Curves, quantity: str, lam: Axis) -> Floats:
    low, high = lam.range or (0, np.inf)
    return np.concatenate(
        [
            c[quantity][c["reachable"] & (c["lam"] >= low) & (c["lam"] <= high)]
            for c in curves.values()
        ]
    )


def error_axis(quantity: str, values: Floats, most_decades: int = 5) -> Axis:
    """Whole decades would leave most of the plot empty."""
    top = ceiling(1.05 * np.nanmax(values))
    bottom = 1 / ceiling(1.05 / max(np.nanmin(values), top / 10**most_decades))
    return log_axis(quantity, bottom, top)


def compared(curves: Curves, rows: Simulated, axis: Axis) -> dict[str, Figure]:
    """ε_x, ε_y, TP, FP, FDR and the AT number along λ, and the ROC curve.

    The logistic loss has the test loss and misclassification in place of ε_y, TP and FP.
    """
    widest = min(ceiling(reached_values(curves, "fp", axis).max()), 1)
    axes = {
        **{key: error_axis(key, reached_values(curves, key, axis)) for key in ("eps_x", "eps_y")},
        "tp": from_zero("TP", 1.0),
        "fp": from_zero("FP", widest),
        "fdr": from_zero("FDR", 1.0),
    }
    roc = Figure("ROC curve", axes["fp"], axes["tp"], _traces(curves, rows, "fp", "tp"))
    if of_logistic_loss(curves[L1.name]):
        del axes["eps_y"], axes["tp"], axes["fp"]
        for key in "test_loss", "misclassification":
            axes[key] = score_axis(key, reached_values(curves, key, axis))
    marks = [mark for name, one in curves.items() for mark in if_absent(name, one, "lam", axis)][:1]
    figures = {
        key: Figure(TITLES[key], axis, y, _traces(curves, rows, "lam", key), marks)
        for key, y in axes.items()
    }
    return figures | {"roc": roc, "at": stability(curves, axis, marks)}


def stability(curves: Curves, axis: Axis, marks: Sequence[Mark] = ()) -> Figure:
    return Figure(
        "Stability",
        axis,
        from_zero(QUANTITIES["at"], 1.5),
        _traces(curves, {}, "lam", "at"),
        [
            *marks,
            rule(y=1, color=INK, dash="dash"),
            label(1, 1, "Unstable above", xref="paper", xanchor="right", yanchor="bottom"),
        ],
    )
