"""Special points along λ: changes of phase, and the least error or R."""

import math

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.replica import (
    AT,
    EPS_X,
    FP,
    LAM,
    TP,
    A,
    Replica,
    anneal,
    empty_lam,
    follow,
)
from sparsephase.theory.saddle import Problem, problem

#: An AT number below the first is stable, and below the second is a solution at all.
STABLE, EXISTS = 1.0, math.inf


@kernel
def _between(table: Floats, first: int, last: int, count: int, p: Problem) -> Floats:
    """A finer table from one column to a later one, both included."""
    lams, a_values = np.empty(count), np.empty(count)
    for i in range(count):
        part = i / (count - 1)
        lams[i] = table[LAM, first] * (table[LAM, last] / table[LAM, first]) ** part
        a_values[i] = table[A, first] * (table[A, last] / table[A, first]) ** part
    return follow(lams, a_values, table[:, first].copy(), p)


@kernel
def _locate(table: Floats, column: int, level: float, halvings: int, p: Problem) -> float:
    """The λ between this column and the next where the AT number passes ``level``."""
    before, after = table[:, column].copy(), table[LAM, column + 1]
    for _ in range(halvings):
        middle = follow(np.full(1, math.sqrt(before[LAM] * after)), before[A : A + 1], before, p)
        if (middle[AT, 0] < level) == (before[AT] < level):
            before = middle[:, 0].copy()
        else:
            after = middle[LAM, 0]
    return math.sqrt(before[LAM] * after)


def crossings(table: Floats, level: float, halvings: int, p: Problem) -> Floats:
    """Every λ where a table at one a passes an AT ``level``, largest first."""
    below = table[AT] < level
    changes = np.flatnonzero(below[1:] != below[:-1]).tolist()
    return np.array([_locate(table, column, level, halvings, p) for column in changes])


@kernel
def _best_column(table: Floats, by_r: bool) -> int:
    best, least = -1, math.inf
    for i in range(table.shape[1]):
        loss = (table[TP, i] - 1) ** 2 + table[FP, i] ** 2 if by_r else table[EPS_X, i]
        if table[AT, i] < 1 and loss < least:
            best, least = i, loss
    return best


@kernel
def minimum(table: Floats, by_r: bool, zooms: int, p: Problem) -> Floats:
    """The stable point of least ε_x, or of least R; NaNs if no point is stable.

    Each zoom is three times finer. Unlike a parabola, it also finds a minimum on the AT line.
    """
    found = np.full(AT + 1, np.nan)
    for zoom in range(zooms + 1):
        best = _best_column(table, by_r)
        if best < 0:
            break
        found = table[:, best].copy()
        if zoom < zooms:
            table = _between(table, max(best - 1, 0), min(best + 1, table.shape[1] - 1), 7, p)
    return found


def ladder(top: float, bottom: float, per_decade: int) -> Floats:
    """Falling geometric steps."""
    steps = max(math.ceil(per_decade * math.log10(top / bottom)), 1)
    return top * (bottom / top) ** (np.arange(steps + 1) / steps)


def _whole_range(p: Problem, per_decade: int) -> Floats:
    return ladder(empty_lam(p), 1e-5 * min(p.scale, 10.0), per_decade)


def _phase_changes(penalty: Penalty, ensemble: Ensemble, level: float) -> Floats:
    penalty.check_regression()
    p = problem(penalty, ensemble)
    table = anneal(_whole_range(p, 100), penalty.a, p)
    # Two crossings can hide within one step, at a peak or dip of the AT number.
    rise = np.diff(table[AT])
    turns = np.flatnonzero((rise[1:] * rise[:-1] < 0) & (abs(table[AT, 1:-1] - level) < 0.02)) + 1
    finer = [np.geomspace(table[LAM, i - 1], table[LAM, i + 1], 200)[1:-1] for i in turns]
    if finer:
        table = anneal(np.unique(np.concatenate([table[LAM], *finer]))[::-1], penalty.a, p)
    return crossings(table, level, 32, p)


def at_crossings(penalty: Penalty, ensemble: Ensemble) -> Floats:
    """Every λ at the penalty's a where stability is lost or regained, largest first."""
    return _phase_changes(penalty, ensemble, STABLE)


def existence_limits(penalty: Penalty, ensemble: Ensemble) -> Floats:
    """Every λ at the penalty's a where the solution ends or returns, largest first."""
    return _phase_changes(penalty, ensemble, EXISTS)


def best_lam(penalty: Penalty, ensemble: Ensemble, *, by_r: bool = False) -> Replica:
    """The stable point of least ε_x (or least R) at the penalty's a."""
    penalty.check_regression()
    p = problem(penalty, ensemble)
    return Replica(*minimum(anneal(_whole_range(p, 20), penalty.a, p), by_r, 9, p))


def least_error(penalty: Penalty, ensemble: Ensemble, *, rough: bool = False) -> Replica:
    """The stable point of least ε_x over λ, with the penalty's aλ held fixed.

    As the noise goes to 0 this becomes noiseless recovery with that penalty. ``rough`` takes
    long steps, for a first picture.
    """
    p = problem(penalty, ensemble, 0.5) if rough else problem(penalty, ensemble)
    top, width = empty_lam(p), penalty.a * penalty.lam
    if not penalty.is_convex():
        top = min(top, width / (1.001 * penalty.least_regression_a()))
    bottom = min(0.01 * max(math.sqrt(p.noise), 1e-3 * p.scale), top / 10)
    lams = ladder(top, bottom, 5 if rough else 12)
    return Replica(*minimum(anneal(lams, width / lams, p), False, 1 if rough else 7, p))


def best_point(family: type[Penalty], ensemble: Ensemble, largest_a: float = 1000.0) -> Replica:
    """The stable point of least ε_x in the whole (λ, a) plane."""
    p = problem(family, ensemble)
    lams = _whole_range(p, 12)
    ends = (1.001 * family.least_regression_a(), largest_a)
    for count in [] if family.is_convex() else [25, 7, 7, 7, 7]:
        a_values = np.geomspace(*ends, count)
        errors = [minimum(anneal(lams, a, p), False, 6, p)[EPS_X] for a in a_values]
        best = int(np.argmin(np.nan_to_num(errors, nan=np.inf)))
        largest_a = a_values[best]
        ends = a_values[max(best - 1, 0)], a_values[min(best + 1, count - 1)]
    return Replica(*minimum(anneal(lams, largest_a, p), False, 9, p))
