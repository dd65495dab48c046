"""A map of regression over two parameters: a quantity in colour, under the phases."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.figures.labels import Labeller
from sparsephase.app.figures.regression import (
    HARD,
    HARD_LABEL,
    OF_LOGISTIC,
    QUANTITIES,
    TITLES,
    column,
    is_hard,
    parameter_axis,
)
from sparsephase.app.figures.settings import of_rows
from sparsephase.app.parameters import LAM, in_sentence
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.maps import sides
from sparsephase.app.tasks.replicas import part
from sparsephase.app.ui import colors
from sparsephase.app.ui.colors import INK, MUTED, color_of
from sparsephase.app.ui.figure import (
    Figure,
    Mark,
    Trace,
    area,
    at_sliders,
    cursor,
    heatmap,
    label,
    line,
    points,
    rule,
    tiles,
    with_settings,
)
from sparsephase.app.ui.grids import middle_of
from sparsephase.app.wording import rounded
from sparsephase.theory import Phase
from sparsephase.theory.maps import Side


def _colour_range(plane: Arrays, quantity: str) -> tuple[tuple[float, float], bool]:
    """The ends of the colour bar, and whether it is logarithmic."""
    if empty := OF_LOGISTIC.get(quantity):
        least = np.nanmin(plane[quantity], initial=empty - 0.01)
        return (float(np.floor(100 * least) / 100), round(empty, 2)), False
    if not quantity.startswith("eps") and quantity != LAM.name:
        return (0.0, 1.0), False
    values = plane[quantity]
    # Overfitting can make the error huge, so the top is that of the sparsest estimates.
    sparsest = (plane["lam"] == plane["lam"].max()) | (LAM.name not in sides(plane))
    choices = (values[(values > 0) & kept] for kept in (sparsest & plane["reachable"], True))
    high = float(f"{next((kept.max() for kept in choices if kept.size), 1.0):.2g}")
    # Without λ the least values are those of a thin edge, such as ρ → 0.
    least = np.nanquantile(np.append(values, high), 0 if LAM.name in sides(plane) else 0.04)
    low = float(f"{max(least, 1e-5 * high):.2g}")
    if high < 1.2 * low:  # nothing beats the empty estimate, so show how much worse the rest is
        high = float(f"{min(values[plane['reachable']].max(initial=high), 10 * high):.2g}")
    return (min(low, 0.9 * high), high), high > 5 * low


def _label_phases(plane: Arrays, labels: Labeller) -> None:
    def middle(inside: NDArray[np.bool_]) -> tuple[float, float] | None:
        return middle_of(plane["x"], plane["y"], inside)

    phase = plane["phase"]
    for inside, text in (plane["reachable"], "Stable"), (phase == Phase.NONE, "No solution"):
        if np.mean(inside) > 0.02 and (place := middle(inside)):
            labels.put(place, label(*place, text, INK))
    if place := middle(is_hard(plane)):
        labels.point(place, HARD_LABEL)
    # The unstable phase is mostly a narrow band, so its label stands beside it.
    band = (phase == Phase.UNSTABLE) & (plane["s_annealed"] == plane["s"])
    low_rows = plane["y"][:, None] < np.quantile(plane["y"], 0.6)
    if place := middle(band & low_rows) or middle(band):
        labels.point(place, "Unstable")


def _colours(plane: Arrays, quantity: str) -> Trace:
    ends, log = _colour_range(plane, quantity)
    columns, rows = np.argsort(plane["x"]), np.argsort(plane["y"])
    z, lam = (plane[key][np.ix_(rows, columns)] for key in (quantity, "lam"))
    x, y = plane["x"][columns], plane["y"][rows]
    return with_settings(heatmap(x, y, z, QUANTITIES[quantity], ends, log=log, bleed=True), lam=lam)


def _phases(plane: Arrays, color: str) -> list[Trace]:
    def shaded(key: str, name: str, shade: str, **style: bool) -> Trace:
        return area(plane[key][0], plane[key][1], name, shade, **style)

    def border(key: str, name: str, shade: str, width: float) -> Trace:
        x, y = plane[key]
        return line(x, y, name, shade, width=width, legend=bool(x.size))

    traces = [
        shaded("not_stable", "Not stable", colors.tint(INK, 0.55), hatch=True),
        shaded("hard", f"{HARD}, veil", colors.tint(colors.PAPER, 0.55)),
        shaded("hard", HARD, colors.tint(color, 0.8), hatch=True),
        shaded("no_solution", "No solution", colors.VOID),
        border("limit", "Existence limit", MUTED, 1.2),
    ]
    if LAM.name in sides(plane):
        for key, text, dash, width in (
            ("least_error", "Least ε_x", "solid", 3),
            ("least_r", "Least R", "dot", 1.8),
        ):
            lams = part(plane, key)["lam"]
            x, y = (lams if name == LAM.name else values for name, values in sides(plane).items())
            traces.append(line(x, y, text, color, dash=dash, width=width))
    if plane.get("marginal", np.empty(0)).size:
        text = "Best λ is on the AT line"
        traces.append(shaded("marginal", text, colors.tint(INK, 0.3), hatch=True, legend=True))
    return [*traces, border("at_line", "AT line", INK, 1.6)]


def _simulated(plane: Arrays, rows: Sequence[Row], quantity: str, like: Trace) -> list[Trace]:
    """Rows that have a place on this plane, as squares in its colours."""
    if not rows or not {*sides(plane), quantity} <= rows[0].keys() or quantity == LAM.name:
        return []
    x, y, z = (column(rows, key) for key in (*sides(plane), quantity))
    with np.errstate(divide="ignore"):
        return [of_rows(tiles(x, y, z, "Simulation", like), rows)]


def _marks(
    plane: Arrays, labels: Labeller, point: Mapping[str, float] | None, lams_at: Sequence[float]
) -> list[Mark]:
    """The phases' names; the ring and the line that the other plots follow; the AT line's λ."""
    if point is None:
        _label_phases(plane, labels)
        return labels.marks
    axes = sides(plane)
    here = {name: float(np.clip(point[name], v.min(), v.max())) for name, v in axes.items()}
    x, y = here.values()
    labels.put((x, y), at_sliders(cursor(x, y)))
    _label_phases(plane, labels)
    if (lams := axes.get(LAM.name)) is not None:
        for lam in [lam for lam in lams_at if lams.min() < lam < lams.max()][:1]:
            labels.point(list((here | {LAM.name: lam}).values()), f"AT: λ = {rounded(lam)}")
    return [at_sliders(rule(x=x) if list(axes)[1] == LAM.name else rule(y=y)), *labels.marks]


def phase_diagram(
    name: str,
    plane: Arrays,
    quantity: str,
    point: Mapping[str, float] | None = None,
    *,
    best: Arrays | None = None,
    lams_at: Sequence[float] = (),
    rows: Sequence[Row] = (),
) -> Figure:
    """``point`` holds the sliders' values, and ``lams_at`` the AT line's λ at the rest of them."""
    color, axes = color_of(name), sides(plane)
    colours = _colours(plane, quantity)
    traces = [colours, *_phases(plane, color), *_simulated(plane, rows, quantity, colours)]
    if best is not None:  # it is empty until it is found
        x, y = (best.get(key, np.empty(0)) for key in axes)
        traces.append(points(x, y, "Best point", color, symbol="star", size=15))
    across, up = (
        parameter_axis(key, values.min(), values.max(), Side(key, values).log)
        for key, values in axes.items()
    )
    marks = _marks(plane, Labeller(across, up), point, lams_at)
    return Figure(f"{TITLES[quantity]} of {in_sentence(name)}", across, up, traces, marks)
