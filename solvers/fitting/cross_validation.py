"""Literal cross-validation: fit without some rows, and predict them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.descent.path import Descent, Path, sort_lams
from sparsephase.solvers.design import ColumnChoice, Design, Flags, Indices
from sparsephase.solvers.fitting.standardise import Dataset, Standardised
from sparsephase.theory.penalties import Floats, Penalty, as_penalty
from sparsephase.theory.tabular import Tabular


class FoldErrors(NamedTuple):
    """One fold's errors at each λ, and whether its fit converged there."""

    tally: Tally
    converged: Flags

    def arrays(self) -> dict[str, NDArray[Any]]:
        named = self.tally._asdict() | {"converged": self.converged}
        return {name: np.asarray(values) for name, values in named.items()}

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> Self:
        return cls(Tally(*(arrays[name] for name in Tally._fields)), arrays["converged"])


@dataclass(frozen=True, repr=False)
class CrossValidation(Tabular):
    """The error at each λ, and how many of the folds' fits did not converge."""

    lams: Floats
    cv: Floats
    cv_se: Floats
    unconverged: Indices
    folds: int

    @classmethod
    def of(cls, lams: Floats, folds: Sequence[FoldErrors]) -> Self:
        tally = Tally.combined(fold.tally for fold in folds)
        unconverged = np.sum([~fold.converged for fold in folds], axis=0)
        return cls(lams, tally.mean, tally.standard_error, unconverged, len(folds))

    def take(self, points: Indices) -> "CrossValidation":
        errors = self.cv[points], self.cv_se[points], self.unconverged[points]
        return CrossValidation(self.lams[points], *errors, self.folds)

    def columns(self) -> dict[str, ArrayLike]:
        folds = np.full(self.lams.size, self.folds)
        errors = {"cv": self.cv, "cv_se": self.cv_se, "unconverged": self.unconverged}
        return {"folds": folds, "lam": self.lams, **errors}


def fold_count(units: int, folds: int | None) -> int:
    """None leaves out one row, or one group, at a time; there are no more folds than those."""
    if folds is not None and folds < 2:
        raise ValueError(f"folds must be at least 2, not {folds}")
    return min(folds or units, units)


def scheme(folds: int, rows: int) -> str:
    return "literal LOO" if folds == rows else f"{folds}-fold CV"


class Split:
    """A table's rows dealt into folds by a seed. The rows of a group stay together."""

    def __init__(self, table: Dataset, folds: int | None, seed: int) -> None:
        self.table, self.seed = table, seed
        if table.units < 2:
            raise ValueError("cross-validation needs at least 2 groups, and all rows are in one")
        self.count = fold_count(table.units, folds)
        of_unit = np.random.default_rng(seed).permutation(table.units) % self.count
        self._fold_of_row = of_unit if table.groups is None else of_unit[table.groups]

    def _trained(
        self, number: int, penalty: Penalty, lams: Floats, after: Path | None, random_start: int
    ) -> tuple[Standardised, Path]:
        """The other rows, filled and standardised afresh, and their path at the same glmnet λ."""
        table, rows = self.table, self._fold_of_row.size
        trained = table.standardise(np.flatnonzero(self._fold_of_row != number))
        design, start = trained.design, None
        if random_start:
            sizes = np.linalg.norm(design.y) * trained.scales / (trained.norms + ~trained.used)
            draws = np.random.default_rng([self.seed, random_start, number]).normal(size=sizes.size)
            start = draws * sizes / math.sqrt(sizes.size)
        lams = lams * (table.lam_unit(design.y.size) / table.lam_unit(rows))
        if not table.unit_norm:  # as λ does, the ridge keeps its weight against each row
            penalty = replace(penalty, ridge=penalty.ridge * design.y.size / rows)
        descent = Descent(design)
        return trained, descent.solve(penalty, lams, after=after, start=start, anneal=start is None)

    def fold(
        self,
        number: int,
        penalty: Penalty,
        lams: Floats,
        after: Path | None = None,
        random_start: int = 0,
    ) -> tuple[FoldErrors, Path]:
        """One fold's errors at falling λ, and its last point, from which it can go on."""
        table, held = self.table, self._fold_of_row == number
        trained, path = self._trained(number, penalty, lams, after, random_start)
        terms = table.errors(np.flatnonzero(held), trained, path.coef)
        tally = Tally.of(terms, None if table.groups is None else table.groups[held])
        return FoldErrors(tally, path.converged), path.take(np.array([-1]))

    def path_without(self, number: int, penalty: Penalty, lams: Floats) -> Path:
        return self._trained(number, penalty, lams, None, 0)[1]


class Follower:
    """All of a split's folds, which go down a path a stretch at a time."""

    def __init__(self, split: Split, penalty: Penalty) -> None:
        self.split, self._penalty = split, penalty
        self._ends: list[Path | None] = [None] * split.count
        self._stretches: list[CrossValidation] = []

    def errors(self, lams: Floats) -> CrossValidation:
        """At these λ, of which those asked for earlier must be the first."""
        new = lams[sum(part.lams.size for part in self._stretches) :]
        if new.size:
            folds = [self.split.fold(k, self._penalty, new, e) for k, e in enumerate(self._ends)]
            self._ends = [end for _, end in folds]
            self._stretches.append(CrossValidation.of(new, [errors for errors, _ in folds]))
        parts = ((part.lams, part.cv, part.cv_se, part.unconverged) for part in self._stretches)
        lams, cv, cv_se, unconverged = map(np.concatenate, zip(*parts, strict=True))
        return CrossValidation(lams, cv, cv_se, unconverged, self.split.count)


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
) -> CrossValidation:
    """Literal k-fold CV, or leave-one-out if ``folds`` is None, at each λ in the order given.

    Each fit is annealed from λ_max, unless ``random_start`` numbers a random starting point, from
    which every λ is solved on its own. The other options are ``fit_path``'s.
    """
    (penalty := as_penalty(penalty)).check_regression()
    design = Design.of(X, y, unpenalised=unpenalised, groups=groups)
    table = Dataset(design, intercept, standardised, fill_missing)
    split, (falling, places) = Split(table, folds, seed), sort_lams(lams)
    errors = [split.fold(k, penalty, falling, None, random_start)[0] for k in range(split.count)]
    found = CrossValidation.of(falling, errors)
    return found if places is None else found.take(places)
