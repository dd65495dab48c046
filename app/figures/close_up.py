"""One problem at one iteration. ``seen`` is a ``CloseUp``'s result, and ``row`` its step."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.figures.axes import from_zero
from sparsephase.app.requests import Arrays
from sparsephase.app.ui.colors import ACCENT, INK, MUTED, tint
from sparsephase.app.ui.figure import (
    Axis,
    Figure,
    Mark,
    Trace,
    area,
    at_sliders,
    cursor,
    decades,
    explained,
    line,
    notice,
    points,
    rule,
)
from sparsephase.app.wording import rounded
from sparsephase.theory.penalties import Floats

#: The signal's plot ends after this many non-zeros, so that each can be told from the next.
_NON_ZEROS_SHOWN = 25


class Run(NamedTuple):
    #: The algorithm's.
    label: str
    seen: Arrays
    #: Its state evolution's error, for all the steps that were asked for.
    theory: Floats


def _value_range(x0: Floats) -> tuple[float, float]:
    top = 1.25 * float(np.abs(x0).max())
    return -top, top


def _outcomes(x: NDArray[np.number], x0: Floats, estimate: Floats, color: str) -> list[Trace]:
    """The estimates that are, or should be, non-zero."""
    true, found = x0 != 0, estimate != 0
    kinds = (
        ("False positive", ~true & found, MUTED, "x", 6),
        ("Found", true & found, color, "circle", 6.5),
        ("Missed", true & ~found, ACCENT, "diamond", 9),
    )
    return [
        points(x[which], estimate[which], name, shade, symbol=symbol, size=size)
        for name, which, shade, symbol, size in kinds
    ]


def _blown_up(estimate: Floats, x0: Floats) -> list[Mark]:
    """Says so if most of the non-zero estimates lie beyond the axis."""
    beyond = np.count_nonzero(~(np.abs(estimate) <= _value_range(x0)[1]))
    words = f"The run has blown up:\n{beyond:,} estimates lie beyond the axis."
    return [notice(words)] * bool(beyond > np.count_nonzero(estimate) / 2)


def signal(seen: Arrays, row: int, color: str) -> Figure:
    whole = seen["x0"]
    count = int(np.flatnonzero(whole)[:_NON_ZEROS_SHOWN][-1]) + 1
    index, x0 = np.arange(1, count + 1), whole[:count]
    places, values = index[x0 != 0], x0[x0 != 0]
    stems = line(
        np.repeat(places, 3), np.outer(values, [0, 1, np.nan]).ravel(), "Stems", tint(INK, 0.3)
    )
    return Figure(
        f"The first {count:,} of {whole.size:,} coefficients",
        Axis("Index", (-count / 50, 1.03 * count)),
        Axis("Value", _value_range(whole)),
        [
            stems
            | {"line": stems["line"] | {"width": 1}, "showlegend": False, "hoverinfo": "skip"},
            points(places, values, "True signal", INK, symbol="circle-open", size=10),
            *_outcomes(index, x0, seen["estimate"][row, :count], color),
        ],
        _blown_up(seen["estimate"][row], whole),
    )


def estimate(seen: Arrays, row: int, color: str) -> Figure:
    x0, ends = seen["x0"], _value_range(seen["x0"])
    return Figure(
        f"Estimate against truth, for all {x0.size:,}",
        Axis("True value", ends),
        Axis("Estimate", ends),
        [
            line(ends, ends, "Exact", MUTED, dash="dot", width=1.2),
            *_outcomes(x0, x0, seen["estimate"][row], color),
        ],
        _blown_up(seen["estimate"][row], x0),
    )


def error(runs: Sequence[Run], row: int, color: str) -> Figure:
    """The axes follow theory alone, so they hold still when the Onsager term goes."""
    (label, seen, theory), *others = runs
    mse, power = seen["mse"], float(np.mean(seen["x0"] ** 2))
    steps = np.arange(1, theory.size + 1)
    done, to_come = slice(row + 1), slice(row + 1, mse.size)
    traces = [
        line(steps, theory, f"{label}'s theory" if others else "State evolution", width=1.8),
        points(steps[done], mse[done], label, color, size=6),
        points(steps[to_come], mse[to_come], "To come", tint(color, 0.3), size=6, legend=False),
    ]
    for other in others:
        errors = other.seen["mse"]
        traces += [
            line(steps, other.theory, f"{other.label}'s theory", ACCENT, dash="dash", width=1.4),
            points(
                steps[: errors.size], errors, other.label, ACCENT, symbol="diamond-open", size=6
            ),
        ]
    top = power * (1000 if others else 3)  # room to see one of two diverge
    # A state evolution that diverges would take the axis along.
    ends = decades(np.minimum(0.8 * theory, 1000 * power), top, most=16)
    marks = [at_sliders(rule(x=row + 1))]
    marks += [cursor(row + 1, mse[row])] * bool(0 < mse[row] < math.inf)
    figure = Figure(
        "Error at each iteration",
        Axis("Iteration", (0, 1.02 * theory.size + 0.5), sets="step"),
        Axis("Mean squared error", ends, log=True),
        traces,
        marks,
    )
    if mse[-1] <= ends[1]:
        return figure
    later = slice(theory.size // 20, None)
    rest = points(steps[: mse.size][later], mse[later], label)
    return explained(figure, [rest], f"{label}'s error rises beyond the axis at once.")


def histogram(run: Run, row: int, color: str) -> Figure:
    """In units of the measured spread s, which falls by decades as the run converges."""
    seen = run.seen
    s, s_theory, z = seen["s"][row], seen["s_theory"][row], np.linspace(-4.5, 4.5, 181)
    centres, heights = seen["centres"][row] / s, seen["density"][row] * s
    edges = np.add.outer(centres, np.array([-0.5, 0.5]) * (centres[1] - centres[0])).ravel()
    bars = np.r_[edges[0], edges, edges[-1]], np.r_[0, np.repeat(heights, 2), 0]

    def gaussian(sd: float) -> Floats:
        return np.exp(-((z / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi))

    # A prediction narrower than the grid would fall between its points.
    predicted = gaussian(np.maximum(s_theory / s, 1e-6))
    title = f"Noise on {run.label}'s input: s = {rounded(s)}"
    figure = Figure(
        title if math.isnan(s_theory) else f"{title}, predicted {rounded(s_theory)}",
        Axis("(r − x₀)/s", (z[0], z[-1])),
        from_zero("Density", 0.7),
        [
            area(*bars, "Measured", tint(color, 0.45), legend=True),
            line(z, predicted, "State evolution", width=1.8),
            line(z, gaussian(1), "Gaussian of width s", MUTED, dash="dot", width=1.4),
        ],
    )
    return explained(figure, figure.traces[1:2], "State evolution predicts nothing here.")
