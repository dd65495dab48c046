"""Whole planes of replica solutions: (λ, a) for regression, and (ρ, α) under noise."""

from dataclasses import dataclass, replace

import contourpy
import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.lines import EXISTS, HARD, STABLE, crossings, holds, least_error, minimum
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.replica import LAM, A, Replica, anneal
from sparsephase.theory.saddle import Problem, problem
from sparsephase.theory.tabular import Tabular


@dataclass(frozen=True)
class Region:
    """A part of a plane. Both are two rows of coordinates, with NaN between pieces."""

    #: Its border inside the plane.
    line: Floats
    #: Closed outlines, for shading.
    outline: Floats

    def __repr__(self) -> str:
        return f"<Region: a line of {self.line.shape[1]} points>"


@dataclass(frozen=True, repr=False)
class PhaseMap(Tabular):
    penalty: Penalty
    ensemble: Ensemble
    #: One row per a, and one column per λ.
    solutions: Replica
    #: Where the solution is not stable; its line is the AT line.
    not_stable: Region
    #: Where there is no solution; its line is the existence limit.
    no_solution: Region
    #: Where the solution is stable, but annealing does not get to it.
    hard: Region
    #: At each a, the reachable point of least ε_x, and of least R.
    least_error: Replica
    least_r: Replica

    def columns(self) -> dict[str, ArrayLike]:
        return self.solutions.columns()


def _joined(pieces: list[Floats]) -> Floats:
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap] + [part for piece in pieces for part in (piece, gap)])[1:-1].T


def region(x: Floats, y: Floats, field: Floats) -> Region:
    """Where ``field[y, x]`` is positive."""
    contours = contourpy.contour_generator(
        x, y, field, line_type="Separate", fill_type="OuterOffset"
    )
    polygons = zip(*contours.filled(0.0, np.inf), strict=True)
    rings = [ring for points, offsets in polygons for ring in np.split(points, offsets[1:-1])]
    return Region(_joined([np.asarray(line) for line in contours.lines(0.0)]), _joined(rings))


def _where(tables: Floats, state: int, wanted: bool, p: Problem) -> Region:
    """Where the solution is in this state, or where it is not.

    The AT number itself has poles and gaps, so the contour is drawn on the signed distance to
    each row's crossings, which puts the line exactly through them.
    """
    log_lams = np.log(tables[0, LAM])
    distance = np.ones((len(tables), log_lams.size))
    for row, table in enumerate(tables):
        found = np.log(crossings(table, state, 4, p))
        if found.size:
            distance[row] = abs(log_lams - found[:, None]).min(axis=0)
        distance[row, holds(table, state) != wanted] *= -1
    in_logs = region(log_lams, np.log(tables[:, A, 0]), distance)
    return Region(np.exp(in_logs.line), np.exp(in_logs.outline))


def phase_map(
    family: Penalty | type[Penalty], ensemble: Ensemble, lams: ArrayLike, a_values: ArrayLike
) -> PhaseMap:
    """The (λ, a) plane on a grid, sorted by falling λ and rising a. A penalty gives its ridge."""
    falling, rising = np.unique(np.array(lams, float))[::-1], np.unique(np.array(a_values, float))
    if min(falling.size, rising.size) < 2:
        raise ValueError("a map needs at least two values of lam and two of a")
    penalty = as_penalty(family)
    for lam, a in (falling[-1], rising[0]), (falling[0], rising[-1]):
        replace(penalty, lam=lam, a=a).check_regression()
    # A coarse grid is for a first picture, so its own steps will do, up to a point.
    p = problem(penalty, ensemble, np.clip(1.001 * np.log(falling[0] / falling[1]), 0.125, 0.35))
    tables = np.array([anneal(falling, a, p) for a in rising])
    by_error, by_r = (
        np.array([minimum(t, by_r, 3, p) for t in tables]).T for by_r in (False, True)
    )
    return PhaseMap(
        penalty,
        ensemble,
        Replica.of(tables.swapaxes(0, 1), p.rho),
        _where(tables, STABLE, False, p),
        _where(tables, EXISTS, False, p),
        _where(tables, HARD, True, p),
        Replica.of(by_error, p.rho),
        Replica.of(by_r, p.rho),
    )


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
