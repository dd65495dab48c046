"""Following a path down the standard λ grid, with its CV error and stability, as far as needed."""

import math
from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.path import solve_path
from sparsephase.solvers.stability import CALM_STEPS, Flags, Stability
from sparsephase.solvers.standardise import Standardised
from sparsephase.theory.penalties import Floats, Penalty

#: The standard grid: 100 points from λ_max to λ_max/100, and on at that pace if need be.
USUAL_POINTS = 100
MOST_POINTS = 250
STEP = 0.01 ** (1 / (USUAL_POINTS - 1))


@dataclass
class Trace:
    """One entry per λ, largest first, in the solver's units."""

    lams: Floats
    solutions: Floats
    cv: Floats
    cv_se: Floats
    converged: Flags
    stable: Flags

    def __getitem__(self, points: NDArray[np.intp]) -> "Trace":
        return Trace(*(getattr(self, field.name)[points] for field in fields(self)))

    def __add__(self, later: "Trace") -> "Trace":
        parts = ((getattr(self, f.name), getattr(later, f.name)) for f in fields(self))
        return Trace(*map(np.concatenate, parts))

    @property
    def sizes(self) -> NDArray[np.intp]:
        return np.count_nonzero(self.solutions, axis=1)


def least_error(cv: Floats, trusted: Flags) -> int | None:
    """The trusted point of least CV error; on a plateau, the one of largest λ."""
    errors = np.where(trusted & np.isfinite(cv), cv, math.inf)
    return int(np.argmax(errors <= errors.min() * (1 + 1e-9))) if errors.min() < math.inf else None


def trace_default(problem: Standardised, penalty: Penalty, top: float, cheap: bool) -> Trace:
    """The usual points; more while the error still falls, fewer if a large fit is past its best."""
    rows, columns = problem.A.shape
    large = min(rows, columns) > 500
    stride = 10 if large or rows > 100_000 else USUAL_POINTS
    grid = top * STEP ** np.arange(MOST_POINTS)
    stability, trace = Stability(problem, penalty), None
    while True:
        done = 0 if trace is None else trace.lams.size
        lams = grid[done : done + (stride if done < USUAL_POINTS else 25)]
        part = _solve(problem, penalty, lams, trace, cheap)
        trace = part if trace is None else trace + part
        stability.extend(part.lams, part.solutions)
        trace.stable = stability.stable(trace.cv, trace.sizes)
        if trace.lams.size == MOST_POINTS or (large and _far_past_the_best(trace, rows)):
            return trace
        if trace.lams.size >= USUAL_POINTS and not _may_improve(trace, rows, columns):
            return trace


def trace_at(
    problem: Standardised, penalty: Penalty, top: float, lams: Floats, cheap: bool
) -> Trace:
    """The given λ, largest first. Each is stable if the grid points on both sides of it are."""
    if penalty.is_convex():
        return _solve(problem, penalty, lams, None, cheap)
    grid = top * STEP ** np.arange(MOST_POINTS)
    reach = min(int(np.count_nonzero(grid > lams[-1])) + 1, MOST_POINTS)
    merged = np.unique(np.concatenate([grid[:reach], lams]))[::-1]
    trace = _solve(problem, penalty, merged, None, cheap)
    on_grid = trace[np.searchsorted(-merged, -grid[:reach])]
    stability = Stability(problem, penalty)
    stability.extend(on_grid.lams, on_grid.solutions)
    stable = stability.stable(on_grid.cv, on_grid.sizes)
    if not stable[-1] and 2 * on_grid.sizes[-1] < len(problem.y) and reach < MOST_POINTS:
        ahead = _solve(problem, penalty, grid[reach : reach + CALM_STEPS], on_grid, cheap)
        stability.extend(ahead.lams, ahead.solutions)
        on_grid += ahead
        stable = stability.stable(on_grid.cv, on_grid.sizes)
    position = np.interp(-lams, -on_grid.lams, np.arange(stable.size)).round(6)
    asked = trace[np.searchsorted(-merged, -lams)]
    asked.stable = stable[np.floor(position).astype(int)] & stable[np.ceil(position).astype(int)]
    return asked


def _may_improve(trace: Trace, rows: int, columns: int) -> bool:
    best, last = least_error(trace.cv, trace.stable & trace.converged), trace.cv[-5:]
    if best is None or not trace.converged[-1] or last.min() > 1.001 * trace.cv[best]:
        return False
    if trace.stable[-1] and best < trace.cv.size - 5 and trace.sizes[-1] > trace.sizes[best] + 1:
        return False  # more columns have come in since the best point, and have not helped
    if not trace.stable[-1]:
        return bool(4 * trace.sizes[-1] < rows)  # sparse enough to settle again
    reached_least_squares = trace.sizes[-1] == columns and last.max() < 1.001 * last.min()
    return not reached_least_squares and last.min() > 1e-20 * trace.cv[0]


def _far_past_the_best(trace: Trace, rows: int) -> bool:
    best, sizes = least_error(trace.cv, trace.stable & trace.converged), trace.sizes
    if best is None or sizes.size - best <= CALM_STEPS:
        return False
    return bool(sizes[-1] > max(200, min(4 * sizes[best], rows / 2)))


def _solve(
    problem: Standardised, penalty: Penalty, lams: Floats, before: Trace | None, cheap: bool
) -> Trace:
    path = solve_path(
        problem.A,
        problem.y,
        penalty,
        lams,
        unpenalised=problem.unpenalised,
        start=None if before is None else before.solutions[-1],
        loo=not cheap,
        centred=problem.centred,
    )
    terms = path.loo_terms
    if terms is None:
        terms = _cheap_terms(problem, path.coef)
    elif not np.isfinite(terms).all():
        _repair_lone_rows(problem, path.coef, terms)
    with np.errstate(invalid="ignore"):
        cv, spread = terms.mean(axis=1), terms.std(axis=1, ddof=1)
    cv_se = np.where(np.isfinite(cv), spread / math.sqrt(terms.shape[1]), math.inf)
    return Trace(lams, path.coef, cv, cv_se, path.converged, np.ones(lams.size, bool))


def _residuals(problem: Standardised, solutions: Floats) -> Floats:
    active = solutions.any(axis=0)
    return problem.y - solutions[:, active] @ problem.A[:, active].T


def cheap_cv(problem: Standardised, solutions: Floats) -> Floats:
    blocks = np.array_split(solutions, 1 + len(solutions) * len(problem.y) // 10**7)
    return np.concatenate([_cheap_terms(problem, block).mean(axis=1) for block in blocks])


def _cheap_terms(problem: Standardised, solutions: Floats) -> Floats:
    """ℓ1's cheaper form of approximate LOO: every leverage is taken as their mean, |S|/M."""
    slack = 1 - (np.count_nonzero(solutions, axis=1)[:, None] + problem.centred) / len(problem.y)
    terms = 0.5 * (_residuals(problem, solutions) / np.where(slack > 0, slack, 1.0)) ** 2
    return np.where(slack > 0, terms, math.inf)


def _repair_lone_rows(problem: Standardised, solutions: Floats, terms: Floats) -> None:
    """A column that differs in one row only gives that row a leverage of 1. Without the row the
    column is constant, so the row's LOO residual is its residual without that column's help."""
    active = np.flatnonzero(solutions.any(axis=0))
    columns = problem.A[:, active]
    spikes = columns - (np.median(columns[:3], axis=0) if problem.centred else 0.0)
    lone = np.count_nonzero(spikes, axis=0) == 1
    if lone.any():
        help_given = solutions[:, active[lone]] @ spikes[:, lone].T
        repaired = 0.5 * (_residuals(problem, solutions) + help_given) ** 2
        np.copyto(terms, repaired, where=help_given != 0)
