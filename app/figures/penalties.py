"""The penalties side by side along λ, and the local minima of one of them."""

from collections.abc import Mapping, Sequence
from itertools import cycle

import numpy as np

from sparsephase.app.figures.regression import QUANTITIES, TITLES, column, theory_lines
from sparsephase.app.figures.transition import ceiling, from_zero
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.colors import INK, MUTED, PENALTY_COLORS, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    band,
    label,
    line,
    points,
    rule,
)
from sparsephase.theory import PENALTIES, Phase
from sparsephase.theory.penalties import Floats

#: Replica solutions along falling λ, and simulated rows, by penalty.
Curves = Mapping[str, Arrays]
Simulated = Mapping[str, Sequence[Row]]

SYMBOLS = dict(zip(PENALTIES, cycle(("circle", "square", "diamond", "triangle-up")), strict=False))


def simulated(name: str, rows: Sequence[Row], x: str, y: str) -> Trace:
    """A penalty's points, with a standard error either way where the rows have one."""
    trace = points(
        column(rows, x),
        column(rows, y),
        f"{PENALTIES[name].label}, simulated",
        PENALTY_COLORS[name],
        error=column(rows, f"{y}_se") if f"{y}_se" in rows[0] else None,
        symbol=SYMBOLS[name],
        size=6,
        legend=False,
    )
    trace["marker"]["line"]["width"] = 0  # outlines this close together would cut the lines
    if f"{x}_se" in rows[0]:
        trace["error_x"] = trace["error_y"] | {"array": column(rows, f"{x}_se")}
    return trace


def _traces(curves: Curves, rows: Simulated, x: str, y: str) -> list[Trace]:
    lines = [trace for name, curve in curves.items() for trace in theory_lines(name, curve, x, y)]
    return lines + [simulated(name, own, x, y) for name, own in rows.items() if own]


def _stable_values(curves: Curves, quantity: str, lam: Axis) -> Floats:
    low, high = lam.range or (0, np.inf)
    return np.concatenate(
        [
            c[quantity][(c["phase"] == Phase.STABLE) & (c["lam"] >= low) & (c["lam"] <= high)]
            for c in curves.values()
        ]
    )


def _error_axis(quantity: str, values: Floats) -> Axis:
    """Whole decades would leave most of the plot empty."""
    top = ceiling(1.05 * values.max())
    bottom = 1 / ceiling(1.05 / max(values.min(), 1e-5 * top))
    ticks = {"dtick": "D2"} if top < 30 * bottom else {}  # 1, 2 and 5
    return Axis(QUANTITIES[quantity], (bottom, top), log=True, plotly=ticks)


def compared(curves: Curves, rows: Simulated, axis: Axis) -> dict[str, Figure]:
    """ε_x, ε_y, TP, FP and the AT number along λ, and the ROC curve."""
    widest = min(ceiling(_stable_values(curves, "fp", axis).max()), 1)
    axes = {
        **{key: _error_axis(key, _stable_values(curves, key, axis)) for key in ("eps_x", "eps_y")},
        "tp": from_zero("TP", 1.0),
        "fp": from_zero("FP", widest),
    }
    figures = {
        key: Figure(TITLES[key], axis, y, _traces(curves, rows, "lam", key))
        for key, y in axes.items()
    }
    roc = Figure("ROC curve", axes["fp"], axes["tp"], _traces(curves, rows, "fp", "tp"))
    return figures | {"roc": roc, "at": stability(curves, axis)}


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


def at_lams(curve: Arrays) -> list[float]:
    """The λ where a curve loses or regains stability, largest first."""
    logs, excess = np.log(curve["lam"]), curve["at"] - 1
    before = np.flatnonzero(np.diff(curve["phase"] == Phase.STABLE))
    # Where the solution ends while still stable, there is no AT number to interpolate.
    part = np.nan_to_num(excess[before] / (excess[before] - excess[before + 1]), nan=0.5)
    return np.exp(logs[before] + part * np.diff(logs)[before]).tolist()


def shade(x0: float, x1: float) -> Mark:
    """A grey stripe behind the traces."""
    style = {"layer": "below", "fillcolor": tint(MUTED, 0.12), "line": {"width": 0}}
    return {"type": "rect", "x0": x0, "x1": x1, "yref": "paper", "y0": 0, "y1": 1} | style


def _at_marks(curve: Arrays, axis: Axis) -> list[Mark]:
    """The AT lines, with a shade on the side that is not stable."""
    low, high = axis.range or (0, np.inf)
    first = [high] if curve["phase"][0] != Phase.STABLE else []
    ends = np.clip([*first, *at_lams(curve), low], low, high).tolist()
    stripes = [(x0, x1) for x0, x1 in zip(ends[::2], ends[1::2], strict=False) if x0 > x1]
    marks = [shade(*stripe) for stripe in stripes]
    marks += [
        label(1.03 * x1, 0.06, "Not stable", yref="paper", xanchor="left")
        for x0, x1 in stripes
        if x0 > 1.5 * x1
    ]
    crossings = [x for x in ends if low < x < high]
    marks += [rule(x=x, color=INK, dash="solid") for x in crossings]
    return marks + [
        label(x, 0.95, "AT line", INK, yref="paper", xanchor="left", xshift=3)
        for x in crossings[:1]
    ]


def minima(
    name: str, curve: Arrays, rows: Sequence[Row], axis: Axis, starts: int, empty: float
) -> dict[str, Figure]:
    """Random starts beside the annealed path, their spread, and how many minima they find.

    ``empty`` is the ε_x of an estimate of 0. Far past the AT line, starts end at a few times it.
    """
    color, marks, lams = PENALTY_COLORS[name], _at_marks(curve, axis), column(rows, "lam")
    spread = np.nansum([column(rows, "spread"), column(rows, "spread_se")], axis=0)
    one_minimum = np.where(curve["phase"] == Phase.STABLE, 1, np.nan)

    def measured(key: str, text: str, ink: str = color, symbol: str = "circle") -> list[Trace]:
        value, error = column(rows, key), column(rows, f"{key}_se")
        return [points(lams, value, text, ink, error=error, symbol=symbol)] * bool(rows)

    best, worst = column(rows, "eps_x_best"), column(rows, "eps_x_worst")
    errors = [
        *[band(lams, best, worst, "Best to worst start", tint(INK, 0.16), legend=True)]
        * bool(rows),
        *theory_lines(name, curve, "lam", "eps_x"),
        *measured("eps_x_random", "Random starts", INK, "square-open"),
        *measured("eps_x", "Annealed"),
    ]
    shown = np.r_[_stable_values({name: curve}, "eps_x", axis), 2.8 * empty, worst, best]
    return {
        "spread": Figure(
            f"Spread of the solutions from {starts} random starts",
            axis,
            from_zero(
                "Half their variance per coefficient", ceiling(spread.max(initial=1.9 * empty))
            ),
            [
                line(curve["lam"], 0 * one_minimum, "Theory: one minimum", color),
                *measured("spread", "Simulation"),
            ],
            marks,
        ),
        "minima": Figure(
            "Different minima that they find",
            axis,
            Axis("Minima per problem", (0, 1.06 * starts)),
            [
                line(curve["lam"], one_minimum, "Theory: one minimum", color),
                *measured("minima", "Simulation"),
            ],
            marks,
        ),
        "starts": Figure(TITLES["eps_x"], axis, _error_axis("eps_x", shown), errors, marks),
        "at": stability({name: curve}, axis, marks),
    }
