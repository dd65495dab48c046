"""The local minima that random starts find, on either side of the AT line."""

from collections.abc import Sequence

import numpy as np

from sparsephase.app.figures.axes import ceiling, from_zero, shade
from sparsephase.app.figures.penalties import error_axis, reached_values, stability
from sparsephase.app.figures.regression import TITLES, column, theory_lines
from sparsephase.app.figures.settings import of_rows
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.ui.colors import INK, color_of, tint
from sparsephase.app.ui.figure import Axis, Figure, Mark, Trace, band, label, line, points, rule
from sparsephase.theory import Phase


def at_lams(curve: Arrays) -> list[float]:
    """The λ where a curve loses or regains stability, largest first."""
    logs, excess = np.log(curve["lam"]), curve["at"] - 1
    before = np.flatnonzero(np.diff(curve["phase"] == Phase.STABLE))
    # Where the solution ends while still stable, there is no AT number to interpolate.
    part = np.nan_to_num(excess[before] / (excess[before] - excess[before + 1]), nan=0.5)
    return np.exp(logs[before] + part * np.diff(logs)[before]).tolist()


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


def figures(
    name: str, curve: Arrays, rows: Sequence[Row], axis: Axis, starts: int, empty: float
) -> dict[str, Figure]:
    """Random starts beside the annealed path, their spread, and how many minima they find.

    ``empty`` is the ε_x of an estimate of 0. Far past the AT line, starts end at a few times it.
    """
    color, marks, lams = color_of(name), _at_marks(curve, axis), column(rows, "lam")
    spread = np.nansum([column(rows, "spread"), column(rows, "spread_se")], axis=0)
    one_minimum = np.where(curve["reachable"], 1, np.nan)

    def measured(key: str, text: str, ink: str = color, symbol: str = "circle") -> list[Trace]:
        value, error = column(rows, key), column(rows, f"{key}_se")
        return [of_rows(points(lams, value, text, ink, error=error, symbol=symbol), rows)] * bool(
            rows
        )

    best, worst = column(rows, "eps_x_best"), column(rows, "eps_x_worst")
    starts_band = band(lams, best, worst, "Best to worst start", tint(INK, 0.16), legend=True)
    ran = [row for row, known in zip(rows, np.isfinite(best + worst), strict=True) if known]
    errors = [
        *[of_rows(starts_band, [*ran, *ran[::-1]])] * bool(rows),
        *theory_lines(name, curve, "lam", "eps_x"),
        *measured("eps_x_random", "Random starts", INK, "square-open"),
        *measured("eps_x", "Annealed"),
    ]
    shown = np.r_[reached_values({name: curve}, "eps_x", axis), 2.8 * empty, worst, best]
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
        "starts": Figure(TITLES["eps_x"], axis, error_axis("eps_x", shown, 12), errors, marks),
        "at": stability({name: curve}, axis, marks),
    }
