"""Whole planes of replica solutions: over any two parameters, and (ρ, α) with aλ fixed."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.lines import (
    EXISTS,
    HARD,
    STABLE,
    best_column,
    crossings,
    holds,
    ladder,
    least_error,
    minimum,
)
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.regions import Region, bisected, region
from sparsephase.theory.replica import AT, LAM, Problem, Replica, anneal, empty_lam, problem
from sparsephase.theory.tabular import Tabular

#: Each of a map's regions is where a state holds, or where it does not.
_REGIONS = {"not_stable": (STABLE, False), "no_solution": (EXISTS, False), "hard": (HARD, True)}
#: A best λ with an AT number above this is held up by the AT line.
_MARGINAL = 0.99


@dataclass(frozen=True)
class Side:
    """An axis of a map. λ falls along it, as it is annealed, and any other parameter rises."""

    name: str
    values: Floats

    @cached_property
    def log(self) -> bool:
        """Whether its steps are more even on a logarithmic scale."""
        if self.values.min() <= 0:
            return False
        logs, plain = (np.ptp(np.diff(v)) / np.ptp(v) for v in (np.log(self.values), self.values))
        return bool(logs <= plain)

    def at(self, places: Any) -> Floats:
        """The values at these indices, which need not be whole."""
        steps = np.arange(self.values.size)
        if not self.log:
            return np.interp(places, steps, self.values)
        between = np.exp(np.interp(places, steps, np.log(self.values)))
        return between.clip(self.values.min(), self.values.max())


@dataclass(frozen=True, repr=False)
class PhaseMap(Tabular):
    penalty: Penalty
    ensemble: Ensemble
    x: Side
    y: Side
    #: One row per y, and one column per x.
    solutions: Replica
    #: Where the solution is not stable; its line is the AT line.
    not_stable: Region
    #: Where there is no solution; its line is the existence limit.
    no_solution: Region
    #: Where the solution is stable, but annealing does not get to it.
    hard: Region
    #: If λ is an axis: at each value of the other, the reachable point of least ε_x, and of R.
    least_error: Replica | None = None
    least_r: Replica | None = None
    #: Whether λ is the best reachable one at each point, and then where that is on the AT line.
    best_lam: bool = False
    marginal: Region | None = None

    def columns(self) -> dict[str, ArrayLike]:
        return map_columns({side.name: side.values for side in (self.x, self.y)}, self.solutions)


def map_columns(axes: dict[str, Floats], solutions: Replica) -> dict[str, ArrayLike]:
    """The table of solutions on a grid, after a column for each axis that it lacks."""
    solved = solutions.columns()
    places = dict(zip(axes, np.meshgrid(*axes.values()), strict=True))
    return {name: values for name, values in places.items() if name not in solved} | solved


def model_at(penalty: Penalty, ensemble: Ensemble, /, **values: Any) -> tuple[Penalty, Ensemble]:
    """The two, with these of their numbers changed."""
    if own := {name: values.pop(name) for name in vars(penalty).keys() & values.keys()}:
        penalty = replace(penalty, **own)
    return penalty, replace(ensemble, **values) if values else ensemble


def _column(penalty: Penalty, ensemble: Ensemble, best_lam: bool, rough: bool) -> Floats:
    """One point, as a column of ``follow``'s table."""
    if best_lam and not rough:
        return best_column(penalty, ensemble)
    p = problem(penalty, ensemble, 0.5) if rough else problem(penalty, ensemble)
    if not best_lam:
        return anneal(np.array([penalty.lam]), penalty.a, p)[:, 0]
    lams = ladder(top := empty_lam(p), 1e-6 * top, 5)
    return minimum(anneal(lams, penalty.a, p), False, 2, p)


def solve_each(
    models: list[tuple[Penalty, Ensemble]], *, best_lam: bool = False, rough: bool = False
) -> Replica:
    """Each model's solution, at its own λ or at its best reachable one."""
    table = np.column_stack([_column(*model, best_lam, rough) for model in models])
    return Replica.of(table, np.array([ensemble.rho for _, ensemble in models]))


def _where(tables: Floats, problems: list[Problem], state: int, wanted: bool) -> Region:
    """Where the solution is in this state, or where it is not, in log λ and rows.

    The AT number itself has poles and gaps, so the contour is drawn on the signed distance to
    each row's crossings, which puts the line exactly through them.
    """
    log_lams = np.log(tables[0, LAM])
    distance = np.ones((len(tables), log_lams.size))
    for row, (table, p) in enumerate(zip(tables, problems, strict=True)):
        found = np.log(crossings(table, state, 4, p))
        if found.size:
            distance[row] = abs(log_lams - found[:, None]).min(axis=0)
        distance[row, holds(table, state) != wanted] *= -1
    return region(log_lams, np.arange(len(tables)), distance)


def _along_lam(penalty: Penalty, ensemble: Ensemble, x: Side, y: Side) -> PhaseMap:
    """One annealed path for each value of the other axis."""
    lam, other, order = (x, y, 1) if x.name == "lam" else (y, x, -1)
    # A coarse grid is for a first picture, so its own steps will do, up to a point.
    stride = np.clip(1.001 * np.log(lam.values[0] / lam.values[1]), 0.125, 0.35)
    models = [model_at(penalty, ensemble, **{other.name: v}) for v in other.values.tolist()]
    problems, rhos = [problem(*m, stride) for m in models], np.array([e.rho for _, e in models])
    tables = np.array(
        [anneal(lam.values, one.a, p) for (one, _), p in zip(models, problems, strict=True)]
    )

    def least(by_r: bool) -> Replica:
        found = [minimum(table, by_r, 3, p) for table, p in zip(tables, problems, strict=True)]
        return Replica.of(np.transpose(found), rhos)

    def in_units(points: Floats) -> list[Floats]:
        return [np.exp(points[0]), other.at(points[1])][::order]

    parts: dict[str, Any] = {"least_error": least(False), "least_r": least(True)}
    parts |= {k: _where(tables, problems, *state).moved(in_units) for k, state in _REGIONS.items()}
    by_row = tables.swapaxes(0, 1)
    solved = (
        Replica.of(by_row, rhos[:, None]) if lam is x else Replica.of(by_row.swapaxes(1, 2), rhos)
    )
    return PhaseMap(penalty, ensemble, x, y, solved, **parts)


def _point_by_point(
    penalty: Penalty, ensemble: Ensemble, x: Side, y: Side, best_lam: bool, rough: bool
) -> PhaseMap:
    """Each point is annealed by itself, as a solver would be."""

    def model(first: float, second: float) -> tuple[Penalty, Ensemble]:
        return model_at(penalty, ensemble, **{x.name: float(first), y.name: float(second)})

    @cache
    def between(column: float, row: float) -> Floats:
        point = model(float(x.at(column)), float(y.at(row)))
        return _column(*point, best_lam, rough)[:, None].copy()

    models = [model(first, second) for second in y.values for first in x.values]
    table = np.column_stack([_column(*one, best_lam, rough) for one in models])
    shape = y.values.size, x.values.size

    def where(test: Callable[[Floats], Any]) -> Region:
        inside = test(table).reshape(shape)
        found = bisected(inside, lambda *place: test(between(*place))[0], 2 if rough else 5)
        return found.moved(lambda points: [x.at(points[0]), y.at(points[1])])

    def in_state(state: int, wanted: bool) -> Region:
        return where(lambda columns: holds(columns, state) == wanted)

    regions: dict[str, Any] = {name: in_state(*state) for name, state in _REGIONS.items()}
    if best_lam and not rough:
        regions["marginal"] = where(lambda columns: columns[AT] > _MARGINAL)
    rhos = np.reshape([one.rho for _, one in models], shape)
    solved = Replica.of(table.reshape(-1, *shape), rhos)
    return PhaseMap(penalty, ensemble, x, y, solved, best_lam=best_lam, **regions)


def parameter_map(
    penalty: Penalty,
    ensemble: Ensemble,
    *,
    best_lam: bool = False,
    rough: bool = False,
    **axes: ArrayLike,
) -> PhaseMap:
    """The plane of any two numbers of the penalty or the ensemble: x first, and then y.

    For example ``parameter_map(Scad(), ensemble, rho=[0.1, 0.2], alpha=[0.5, 1])``. Where λ is
    no axis it is the penalty's, or with ``best_lam`` the reachable one of least ε_x at each point.
    ``rough`` takes long steps there, for a first picture.
    """
    penalty = as_penalty(penalty)
    numbers = vars(penalty) | ensemble.settings()
    known = [name for name, value in numbers.items() if isinstance(value, int | float | np.number)]
    if len(axes) != 2 or axes.keys() - known:
        given = ", ".join(axes) or "none"
        raise ValueError(f"a map's axes must be two of {', '.join(known)}, not {given}")
    if best_lam and "lam" in axes:
        raise ValueError("lam cannot be both an axis and the best at each point")
    x, y = (
        Side(name, np.unique(np.array(values, float))[:: -1 if name == "lam" else 1])
        for name, values in axes.items()
    )
    if min(x.values.size, y.values.size) < 2:
        raise ValueError(f"a map needs at least two values of {x.name} and two of {y.name}")
    for i, j in (0, 0), (0, -1), (-1, 0), (-1, -1):
        corner = {x.name: x.values[i], y.name: y.values[j]}
        model_at(penalty, ensemble, **corner)[0].check_regression()
    if "lam" in axes:
        return _along_lam(penalty, ensemble, x, y)
    return _point_by_point(penalty, ensemble, x, y, best_lam, rough)


def phase_map(
    family: Penalty | type[Penalty], ensemble: Ensemble, lams: ArrayLike, a_values: ArrayLike
) -> PhaseMap:
    """The (λ, a) plane on a grid, sorted by falling λ and rising a. A penalty gives its ridge."""
    return parameter_map(as_penalty(family), ensemble, lam=lams, a=a_values)


@dataclass(frozen=True, repr=False)
class LeastErrors(Replica):
    """Solutions over the (ρ, α) plane."""

    rho: Floats
    alpha: Floats

    def columns(self) -> dict[str, ArrayLike]:
        return {"rho": self.rho, "alpha": self.alpha, **super().columns()}


def least_error_map(
    penalty: Penalty, ensemble: Ensemble, rhos: Floats, alphas: Floats, *, rough: bool = False
) -> LeastErrors:
    """``least_error`` over the (ρ, α) plane, one row per α. The ensemble gives the rest."""

    def cell(alpha: float, rho: float) -> list[float]:
        best = least_error(penalty, replace(ensemble, alpha=alpha, rho=rho), rough=rough)
        return [*vars(best).values(), rho, alpha]

    cells = np.array([[cell(alpha, rho) for rho in rhos] for alpha in alphas])
    return LeastErrors(*np.moveaxis(cells, -1, 0))
