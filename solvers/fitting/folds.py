"""Dealing a table's rows into folds, and following a path without each."""

import math
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

import numba
import numpy as np

from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.descent.reweighted import Separated
from sparsephase.solvers.design import Flags
from sparsephase.solvers.fitting.fold_errors import CrossValidation, FoldErrors
from sparsephase.solvers.fitting.scores import ClassScores
from sparsephase.solvers.fitting.standardise import Dataset, Standardised
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats, Penalty

T = TypeVar("T")

#: Each thread holds a copy of the table, so there are at most so many.
MOST_THREADS = 4
#: With fewer cells, a fold's time is Python's own, which threads cannot share.
LEAST_CELLS_FOR_THREADS = 100_000
#: Folds are kept from one stretch to the next if together they have no more cells than this.
MOST_KEPT_CELLS = 2**22
STEPS_AHEAD = 24


def fold_count(units: int, folds: int | None) -> int:
    """None leaves out one row, or one group, at a time; there are no more folds than those."""
    if folds is not None and folds < 2:
        raise ValueError(f"folds must be at least 2, not {folds}")
    return min(folds or units, units)


def scheme(folds: int, rows: int) -> str:
    return "literal LOO" if folds == rows else f"{folds}-fold CV"


def _descent_of(trained: Standardised) -> Descent:
    """An unpenalised column may tell a class for certain once some rows are left out, as a level
    with one event does. That fold does without it."""
    while True:
        try:
            return Descent(trained.design)
        except Separated as error:
            trained.drop(error.column)


class Fold:
    """Some rows left out, and the others filled and standardised afresh."""

    def __init__(self, table: Dataset, held: Flags, seed: tuple[int, int]) -> None:
        self._table, self._held, self._seed = table, np.flatnonzero(held), seed
        self._trained = table.standardise(np.flatnonzero(~held))
        self._descent = _descent_of(self._trained)
        self._share = table.lam_unit(self._trained.design) / table.lam_unit(table.design)

    def path(
        self, penalty: Penalty, lams: Floats, after: Path | None = None, random_start: int = 0
    ) -> Path:
        """At the same glmnet λ as these of the whole table, which fall."""
        table, descent, own = self._table, self._descent, lams * self._share
        if not table.unit_norm:  # as λ does, the ridge keeps its weight against each row
            penalty = replace(penalty, ridge=penalty.ridge * self._share)
        if table.design.loss != SQUARED:  # a fold that ran away must not stand for the empty model
            own[lams >= table.descent.lam_max] = max(own[0], descent.lam_max)
        start = self._start(random_start) if random_start else None
        return descent.solve(penalty, own, after=after, start=start, anneal=start is None)

    def _start(self, number: int) -> Floats:
        trained, (split, fold) = self._trained, self._seed
        sizes = np.linalg.norm(trained.design.y) * trained.scales / (trained.norms + ~trained.used)
        draws = np.random.default_rng([split, number, fold]).normal(size=sizes.size)
        return draws * sizes / math.sqrt(sizes.size)

    def errors(self, path: Path) -> FoldErrors:
        """Of one of its own paths, on the rows left out."""
        table, design, held = self._table, self._table.design, self._held
        z, y = table.predictors(held, self._trained, path), design.y[held] - self._trained.y_shift
        weights, groups = table.weights[held], None if table.groups is None else table.groups[held]
        tally = Tally.of(weights * design.loss.values(z, y), groups, weights)
        if design.loss == SQUARED:
            return FoldErrors(tally, path.converged)
        return FoldErrors(tally, path.converged, path.ran_away, ClassScores.of(z, y, weights))


class Split:
    """A table's rows dealt into folds by a seed. The rows of a group stay together.

    Two classes are dealt in turn, whichever is the event, so that each fold has its share of both.
    One that is all in one row or group is never left out.
    """

    def __init__(self, table: Dataset, folds: int | None, seed: int) -> None:
        self.table, self.seed = table, seed
        if table.units < 2:
            raise ValueError("cross-validation needs at least 2 groups, and all rows are in one")
        self.count = fold_count(table.units, folds)
        turn = np.random.default_rng(seed).permutation(table.units)
        unit = np.arange(table.units) if table.groups is None else table.groups
        if table.design.loss != SQUARED:
            shares = np.bincount(unit, table.design.y != table.design.y[0]) / np.bincount(unit)
            turn = np.lexsort((turn, shares)).argsort()
        self._fold_of_row = np.where(table.lone, -1, turn[unit] % self.count)

    def fold(self, number: int) -> Fold:
        return Fold(self.table, self._fold_of_row == number, (self.seed, number))

    def errors(self, number: int, penalty: Penalty, lams: Floats, random_start: int) -> FoldErrors:
        fold = self.fold(number)
        return fold.errors(fold.path(penalty, lams, random_start=random_start))

    def each(self, work: Callable[[int], T]) -> list[T]:
        """Of every fold's number, on as many threads as NUMBA_NUM_THREADS and the cores allow."""
        threads = min(vars(numba.config)["NUMBA_NUM_THREADS"], MOST_THREADS, self.count)
        if threads == 1 or self.table.design.X.size < LEAST_CELLS_FOR_THREADS:
            return list(map(work, range(self.count)))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, range(self.count)))


class Follower:
    """All of a split's folds, which go down a path a stretch at a time."""

    def __init__(self, split: Split, penalty: Penalty) -> None:
        self._split, self._penalty = split, penalty
        self._keeps = split.count * split.table.design.X.size <= MOST_KEPT_CELLS
        self._folds: dict[int, Fold] = {}
        self._ends: dict[int, Path] = {}
        self._known: CrossValidation | None = None

    def errors(self, lams: Floats, count: int) -> CrossValidation:
        """At the first so many of these λ, which begin with those of earlier calls."""
        known, count = self._known, min(count, lams.size)
        if known is None or known.lams.size < count:
            # For small folds that must go on, a stretch costs more than its points do.
            ahead = count + STEPS_AHEAD if known is not None and self._keeps else count
            new = lams[0 if known is None else known.lams.size : ahead]
            found = CrossValidation.of(new, self._split.each(lambda k: self._go_on(k, new)))
            self._known = known = found if known is None else known.followed_by(found)
        return known.take(np.arange(count))

    def _go_on(self, number: int, lams: Floats) -> FoldErrors:
        fold = self._folds.get(number) or self._split.fold(number)
        if self._keeps:
            self._folds[number] = fold
        path = fold.path(self._penalty, lams, self._ends.get(number))
        self._ends[number] = path.take(np.array([-1]))
        return fold.errors(path)
