"""Special points along λ: changes of phase, and the least error or R."""

import math

import numpy as np
from numpy.typing import NDArray

from sparsephase.theory.jit import kernel
from sparsephase.theory.logistic import Problem as LogisticProblem
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.replica import (
    AT,
    EPS_X,
    FP,
    LAM,
    S_ANNEALED,
    TP,
    A,
    Problem,
    Replica,
    S,
    anneal,
    empty_lam,
    follow,
    problem,
)

#: What a solution can be. The last is stable, but out of annealing's reach.
EXISTS, STABLE, HARD = range(3)
#: Errors that differ by less than this share are equal, but for rounding.
_TIE = 1e-7


@kernel
def holds(table: Floats, state: int) -> NDArray[np.bool_]:
    """Which columns are in this state."""
    result = np.empty(table.shape[1], np.bool_)
    for i in range(result.size):
        reached = table[S_ANNEALED, i] == table[S, i]
        limit = math.inf if state == EXISTS else 1.0
        result[i] = table[AT, i] < limit and not (state == HARD and reached)
    return result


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
def _locate(table: Floats, column: int, state: int, halvings: int, p: Problem) -> float:
    """The λ between this column and the next where the state begins or ends."""
    before, after = table[:, column].copy(), table[LAM, column + 1]
    first = holds(table, state)[column]
    for _ in range(halvings):
        middle = follow(np.full(1, math.sqrt(before[LAM] * after)), before[A : A + 1], before, p)
        if holds(middle, state)[0] == first:
            before = middle[:, 0].copy()
        else:
            after = middle[LAM, 0]
    return math.sqrt(before[LAM] * after)


def crossings(table: Floats, state: int, halvings: int, p: Problem) -> Floats:
    """Every λ where a table at one a enters or leaves a state, largest first."""
    changes = np.flatnonzero(np.diff(holds(table, state))).tolist()
    return np.array([_locate(table, column, state, halvings, p) for column in changes])


@kernel
def _least_column(table: Floats, by_r: bool) -> int:
    """The reachable column of least ε_x or R, or −1.

    With a ±1 signal and little noise a whole range ties. Its middle is safest at finite N.
    """
    losses = np.full(table.shape[1], math.inf)
    for i in range(losses.size):
        if table[AT, i] < 1 and table[S_ANNEALED, i] == table[S, i]:
            r = (table[TP, i] - 1) ** 2 + table[FP, i] ** 2
            losses[i] = max(r, _TIE**2) if by_r else table[EPS_X, i]
    least = losses.min()
    tied = np.flatnonzero(losses <= (1 + _TIE) * least)
    return tied[tied.size // 2] if least < math.inf else -1


@kernel
def minimum(table: Floats, by_r: bool, zooms: int, p: Problem) -> Floats:
    """The reachable point of least ε_x, or of least R; NaNs if there is none.

    Each zoom is three times finer. Unlike a parabola, it also finds a minimum on the AT line.
    """
    found = np.full(len(table), np.nan)
    for zoom in range(zooms + 1):
        best = _least_column(table, by_r)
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


def _worth_trying(p: Problem, per_decade: int) -> Floats:
    """For a best point. As λ → 0 a logistic fit settles or overfits, and gets costly to follow."""
    lams = _whole_range(p, per_decade)
    if isinstance(p, LogisticProblem):
        return lams[lams > 1e-3 / math.sqrt(1 + p.signal_var / 1000)]
    return lams


def _phase_changes(penalty: Penalty, ensemble: Ensemble, state: int) -> Floats:
    penalty = as_penalty(penalty)
    penalty.check_regression()
    p = problem(penalty, ensemble)
    table = anneal(_whole_range(p, 100), penalty.a, p)
    # Two crossings can hide within one step, at a peak or dip of the AT number.
    rise = np.diff(table[AT])
    close = (abs(table[AT, 1:-1] - 1) < 0.02) & (state == STABLE)
    turns = np.flatnonzero((rise[1:] * rise[:-1] < 0) & close) + 1
    finer = [np.geomspace(table[LAM, i - 1], table[LAM, i + 1], 200)[1:-1] for i in turns]
    if finer:
        table = anneal(np.unique(np.concatenate([table[LAM], *finer]))[::-1], penalty.a, p)
    return crossings(table, state, 32, p)


def at_crossings(penalty: Penalty, ensemble: Ensemble) -> Floats:
    """Every λ at the penalty's a where stability is lost or regained, largest first."""
    return _phase_changes(penalty, ensemble, STABLE)


def existence_limits(penalty: Penalty, ensemble: Ensemble) -> Floats:
    """Every λ at the penalty's a where the solution ends or returns, largest first."""
    return _phase_changes(penalty, ensemble, EXISTS)


def best_lam(penalty: Penalty, ensemble: Ensemble, *, by_r: bool = False) -> Replica:
    """The reachable point of least ε_x (or least R) at the penalty's a."""
    return Replica.of(best_column(as_penalty(penalty), ensemble, by_r), ensemble.rho)


def best_column(penalty: Penalty, ensemble: Ensemble, by_r: bool = False) -> Floats:
    """``best_lam``, as a column of ``follow``'s table."""
    penalty.check_regression()
    p = problem(penalty, ensemble)
    return minimum(anneal(_worth_trying(p, 20), penalty.a, p), by_r, 9, p)


def least_error(penalty: Penalty, ensemble: Ensemble, *, rough: bool = False) -> Replica:
    """The reachable point of least ε_x over λ, with the penalty's aλ held fixed.

    As the noise goes to 0 this becomes noiseless recovery with that penalty. ``rough`` takes
    long steps, for a first picture.
    """
    ensemble.check_squared("recovery")
    penalty = as_penalty(penalty)
    p = problem(penalty, ensemble, 0.5) if rough else problem(penalty, ensemble)
    top, width = empty_lam(p), penalty.a * penalty.lam
    if penalty.least_a():
        top = min(top, width / (1.001 * penalty.least_a()))
    bottom = min(0.01 * max(math.sqrt(ensemble.noise), 1e-3 * p.scale), top / 10)
    lams = ladder(top, bottom, 5 if rough else 12)
    best = minimum(anneal(lams, width / lams, p), False, 1 if rough else 7, p)
    if not penalty.is_convex() and not math.isnan(best[LAM]):
        # Solvers come to each of these points on a path of its own, at its a.
        alone = _each_alone(best[:1], width, p)
        if not math.isclose(alone[S_ANNEALED, 0], best[S], rel_tol=1e-3):
            best = _minimum_alone(ladder(top, bottom, 4), width, 1 if rough else 4, p)
    return Replica.of(best, p.rho)


def _each_alone(lams: Floats, width: float, p: Problem) -> Floats:
    return np.hstack([anneal(lam, width / lam, p) for lam in lams[:, None]])


def _minimum_alone(lams: Floats, width: float, zooms: int, p: Problem) -> Floats:
    """``minimum`` along aλ = width, with each point annealed at its own a."""
    table = _each_alone(lams, width, p)
    for _ in range(zooms):
        if (best := _least_column(table, False)) < 0:
            break
        kept = table[:, max(best - 1, 0) : best + 2]
        halfway = _each_alone(np.sqrt(kept[LAM, 1:] * kept[LAM, :-1]), width, p)
        table = np.ascontiguousarray(np.insert(kept, range(1, kept.shape[1]), halfway, axis=1))
    return minimum(table, False, 0, p)


def best_point(
    family: Penalty | type[Penalty], ensemble: Ensemble, largest_a: float = 1000.0
) -> Replica:
    """The reachable point of least ε_x in the whole (λ, a) plane, kept off the edge of reach.

    A penalty in place of its class gives the ridge.
    """
    p = problem(as_penalty(family), ensemble)
    lams, a = _worth_trying(p, 12), largest_a
    if family.has_a():
        ends = (1.001 * (family.least_a() or 1.0), largest_a)
        for count in (25, 7, 7, 7, 7):
            a_values = np.geomspace(*ends, count)
            minima = np.column_stack([minimum(anneal(lams, a, p), False, 6, p) for a in a_values])
            best = max(_least_column(minima, False), 0)
            ends = a_values[max(best - 1, 0)], a_values[min(best + 1, count - 1)]
        a = _safer_a(lams, a_values[best], largest_a, minima[EPS_X, best], p)
    return Replica.of(minimum(anneal(lams, a, p), False, 9, p), p.rho)


def _safer_a(lams: Floats, a: float, top: float, error: float, p: Problem) -> float:
    """The first a from here up whose error would not double with a few measurements less.

    At small noise the least error lies at the least a in reach, where half of all problems fail.
    """
    for spare in (0.1, 0.05):
        fewer = p._replace(alpha=(1 - spare) * p.alpha)
        for larger in ladder(top, a, 8)[::-1]:
            if minimum(anneal(lams, larger, fewer), False, 2, fewer)[EPS_X] < 2 * error:
                return larger
    return a
