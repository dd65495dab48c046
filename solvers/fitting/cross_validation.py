"""Literal cross-validation: fit without some rows, and predict them."""

import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, TypeVar

import numba
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.descent.path import Descent, Path, sort_lams
from sparsephase.solvers.design import ColumnChoice, Design, Flags, Indices
from sparsephase.solvers.fitting.outcome import Outcome, usual_penalty
from sparsephase.solvers.fitting.scores import ClassScores
from sparsephase.solvers.fitting.standardise import Dataset, Standardised
from sparsephase.theory.losses import SQUARED, Loss
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.tabular import Tabular

T = TypeVar("T")

#: Each thread holds a copy of the table, so there are at most so many.
MOST_THREADS = 4
#: With fewer cells, a fold's time is Python's own, which threads cannot share.
LEAST_CELLS_FOR_THREADS = 20_000


class FoldErrors(NamedTuple):
    """One fold's errors at each λ, and how its fit ended there."""

    tally: Tally
    converged: Flags
    #: These two are for the logistic loss.
    ran_away: Flags | None = None
    scores: ClassScores | None = None

    def arrays(self) -> dict[str, NDArray[Any]]:
        named = self.tally._asdict() | {"converged": self.converged}
        if self.scores:
            named |= self.scores._asdict() | {"ran_away": self.ran_away}
        return {name: np.asarray(values) for name, values in named.items()}

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> Self:
        tally, ran_away = Tally(*(arrays[name] for name in Tally._fields)), arrays.get("ran_away")
        scores = (
            None if ran_away is None else ClassScores(*map(arrays.__getitem__, ClassScores._fields))
        )
        return cls(tally, arrays["converged"], ran_away, scores)


@dataclass(frozen=True, repr=False)
class CrossValidation(Tabular):
    """The mean loss at each λ, and how many of the folds' fits did not converge."""

    lams: Floats
    cv: Floats
    cv_se: Floats
    unconverged: Indices
    folds: int
    #: For the logistic loss: how many of those ran away, and two more errors.
    ran_away: Indices | None = None
    misclassification: Floats | None = None
    auc: Floats | None = None

    @classmethod
    def of(cls, lams: Floats, folds: Sequence[FoldErrors]) -> Self:
        tally = Tally.combined(fold.tally for fold in folds)
        unconverged = np.sum([~fold.converged for fold in folds], axis=0)
        found = cls(lams, tally.mean, tally.standard_error, unconverged, len(folds))
        if folds[0].scores is None:
            return found
        scores = ClassScores(*np.sum(np.array([fold.scores for fold in folds]), axis=0))
        ran_away = np.sum(np.array([fold.ran_away for fold in folds]), axis=0)
        missed = scores.missed / tally.rows
        return replace(found, ran_away=ran_away, misclassification=missed, auc=scores.auc)

    def _by_point(self) -> dict[str, Any]:
        return {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}

    def take(self, points: Indices) -> Self:
        return replace(self, **{name: one[points] for name, one in self._by_point().items()})

    def followed_by(self, later: Self) -> Self:
        joined: Any = {k: np.append(one, getattr(later, k)) for k, one in self._by_point().items()}
        return replace(self, **joined)

    def columns(self) -> dict[str, ArrayLike]:
        errors = self._by_point()
        return {"folds": np.full(self.lams.size, self.folds), "lam": errors.pop("lams"), **errors}


def fold_count(units: int, folds: int | None) -> int:
    """None leaves out one row, or one group, at a time; there are no more folds than those."""
    if folds is not None and folds < 2:
        raise ValueError(f"folds must be at least 2, not {folds}")
    return min(folds or units, units)


def scheme(folds: int, rows: int) -> str:
    return "literal LOO" if folds == rows else f"{folds}-fold CV"


class Split:
    """A table's rows dealt into folds by a seed. The rows of a group stay together.

    Two classes are dealt in turn, so that each fold has its share of both. One that is all in
    one row or group is never left out.
    """

    def __init__(self, table: Dataset, folds: int | None, seed: int) -> None:
        self.table, self.seed = table, seed
        if table.units < 2:
            raise ValueError("cross-validation needs at least 2 groups, and all rows are in one")
        self.count = fold_count(table.units, folds)
        turn = np.random.default_rng(seed).permutation(table.units)
        unit = np.arange(table.units) if table.groups is None else table.groups
        if table.design.loss != SQUARED:
            shares = np.bincount(unit, table.design.y) / np.bincount(unit)
            turn = np.lexsort((turn, shares)).argsort()
        self._fold_of_row = np.where(table.lone, -1, turn[unit] % self.count)

    def each(self, work: Callable[[int], T]) -> list[T]:
        """Of every fold's number, on as many threads as NUMBA_NUM_THREADS and the cores allow."""
        threads = min(vars(numba.config)["NUMBA_NUM_THREADS"], MOST_THREADS, self.count)
        if threads == 1 or self.table.design.X.size < LEAST_CELLS_FOR_THREADS:
            return list(map(work, range(self.count)))
        with ThreadPoolExecutor(threads) as pool:
            return list(pool.map(work, range(self.count)))

    def _trained(
        self, number: int, penalty: Penalty, lams: Floats, after: Path | None, random_start: int
    ) -> tuple[Standardised, Path]:
        """The other rows, filled and standardised afresh, and their path at the same glmnet λ."""
        table = self.table
        trained = table.standardise(np.flatnonzero(self._fold_of_row != number))
        design, start = trained.design, None
        if random_start:
            sizes = np.linalg.norm(design.y) * trained.scales / (trained.norms + ~trained.used)
            draws = np.random.default_rng([self.seed, random_start, number]).normal(size=sizes.size)
            start = draws * sizes / math.sqrt(sizes.size)
        share = table.lam_unit(design) / table.lam_unit(table.design)
        if not table.unit_norm:  # as λ does, the ridge keeps its weight against each row
            penalty = replace(penalty, ridge=penalty.ridge * share)
        descent, own = Descent(design), lams * share
        if design.loss != SQUARED:  # a fold that ran away must not stand for the empty model
            own[lams >= table.descent.lam_max] = max(own[0], descent.lam_max)
        return trained, descent.solve(penalty, own, after=after, start=start, anneal=start is None)

    def fold(
        self,
        number: int,
        penalty: Penalty,
        lams: Floats,
        after: Path | None = None,
        random_start: int = 0,
    ) -> tuple[FoldErrors, Path]:
        """One fold's errors at falling λ, and its last point, from which it can go on."""
        table, design = self.table, self.table.design
        held = np.flatnonzero(self._fold_of_row == number)
        trained, path = self._trained(number, penalty, lams, after, random_start)
        z, y = table.predictors(held, trained, path), design.y[held] - trained.y_shift
        weights, groups = (
            design.row_weights[held],
            None if table.groups is None else table.groups[held],
        )
        errors = FoldErrors(
            Tally.of(weights * design.loss.values(z, y), groups, weights), path.converged
        )
        if design.loss != SQUARED:
            errors = errors._replace(ran_away=path.ran_away, scores=ClassScores.of(z, y, weights))
        return errors, path.take(np.array([-1]))

    def path_without(self, number: int, penalty: Penalty, lams: Floats) -> Path:
        return self._trained(number, penalty, lams, None, 0)[1]


class Follower:
    """All of a split's folds, which go down a path a stretch at a time."""

    def __init__(self, split: Split, penalty: Penalty) -> None:
        self.split, self._penalty = split, penalty
        self._ends: list[Path | None] = [None] * split.count
        self._known: CrossValidation | None = None

    def errors(self, lams: Floats) -> CrossValidation:
        """At these λ, of which those asked for earlier must be the first."""
        known = self._known
        new = lams if known is None else lams[known.lams.size :]
        if known is None or new.size:
            folds = self.split.each(lambda k: self.split.fold(k, self._penalty, new, self._ends[k]))
            self._ends = [end for _, end in folds]
            found = CrossValidation.of(new, [errors for errors, _ in folds])
            self._known = known = found if known is None else known.followed_by(found)
        return known


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike,
    folds: int | None = None,
    *,
    seed: int = 0,
    random_start: int = 0,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: ColumnChoice = (),
    groups: ArrayLike | None = None,
    fill_missing: bool = False,
    weights: ArrayLike | None = None,
    loss: Loss | str | None = None,
    event: Any = None,
) -> CrossValidation:
    """Literal k-fold CV, or leave-one-out if ``folds`` is None, at each λ in the order given.

    Each fit is annealed from λ_max, unless ``random_start`` numbers a random starting point, from
    which every λ is solved on its own. The other options are ``fit_path``'s.
    """
    outcome = Outcome.of(y, loss, event)
    (penalty := usual_penalty(penalty, outcome.loss)).check_regression()
    roles: Any = {"unpenalised": unpenalised, "groups": groups, "weights": weights}
    design = Design.of(X, outcome.y, loss=outcome.loss, **roles)
    table = Dataset(design, intercept, standardised, fill_missing)
    split, (falling, places) = Split(table, folds, seed), sort_lams(lams)
    errors = split.each(lambda k: split.fold(k, penalty, falling, None, random_start)[0])
    found = CrossValidation.of(falling, errors)
    return found if places is None else found.take(places)
