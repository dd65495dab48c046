"""Errors on left-out rows: their mean and error bar, and the formulas that need no refit.

A row's *term* is its loss times its weight. Terms come as one row a λ, and one column a table row.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import Design, Indices, dense
from sparsephase.theory.penalties import Floats


class Tally(NamedTuple):
    """Sums over independent units, which are rows or groups of rows. Folds' tallies add up.

    ``rows`` counts each by its weight.
    """

    units: int
    rows: float
    rows_squared: float
    total: Floats
    total_squared: Floats
    total_by_rows: Floats

    @classmethod
    def of(
        cls, terms: Floats, groups: Indices | None = None, weights: Floats | None = None
    ) -> Self:
        sizes = np.ones(terms.shape[1]) if weights is None else weights
        if groups is not None:
            order = groups.argsort(kind="stable")
            _, firsts = np.unique(groups[order], return_index=True)
            sizes = np.add.reduceat(sizes[order], firsts)
            terms = np.add.reduceat(terms[:, order], firsts, axis=1)
        counts = int(np.count_nonzero(sizes)), float(sizes.sum()), float(sizes @ sizes)
        with np.errstate(invalid="ignore"):
            return cls(*counts, terms.sum(axis=1), np.vecdot(terms, terms), terms @ sizes)

    @classmethod
    def combined(cls, parts: Iterable[Self]) -> Self:
        return cls(*map(sum, zip(*parts, strict=True)))  # type: ignore[arg-type]

    @property
    def mean(self) -> Floats:
        return self.total / self.rows

    @property
    def standard_error(self) -> Floats:
        """Of the mean; ∞ where a term is. Rows of one group may be correlated."""
        mean = self.mean
        with np.errstate(invalid="ignore"):
            scatter = self.total_squared - mean * (
                2 * self.total_by_rows - mean * self.rows_squared
            )
        variance = np.maximum(scatter, 0) * self.units / max(self.units - 1, 1) / self.rows**2
        return np.where(np.isfinite(mean), np.sqrt(variance), math.inf)


def cheap_terms(training_terms: Floats, sizes: Indices, has_intercept: bool) -> Floats:
    """ℓ1's cheaper form of approximate LOO: every leverage is taken as their mean, |S|/M."""
    slack = 1 - (sizes[:, None] + has_intercept) / training_terms.shape[1]
    return np.where(slack > 0, training_terms / np.where(slack > 0, slack, 1.0) ** 2, math.inf)


def lone_help(design: Design, used: Solutions) -> tuple[Indices, Floats]:
    """The rows that have a column to themselves, and what such columns add to their predictors.

    A column that differs in one row only is constant without that row, where the formula takes it
    to stay in the model. That row is predicted as it would be without that column's help.
    """
    X, active = design.X, used.columns
    if len(design.y) < 3 or not active.size:
        return active[:0], used.values[:, :0]
    if not isinstance(X, np.ndarray):
        suspects = np.flatnonzero((X[:, active] != 0).sum(axis=0) == 1)
        spikes = X[:, active[suspects]]
    else:
        top = X[:3, active]
        usual = np.median(top, axis=0) if design.intercept else np.zeros(active.size)
        suspects = np.flatnonzero(np.count_nonzero(top != usual, axis=0) <= 1)
        spikes = X[:, active[suspects]] - usual[suspects]
        spikes *= np.count_nonzero(spikes, axis=0) == 1
    rows = np.unique(spikes.nonzero()[0])
    return rows, dense(used.values[:, suspects] @ spikes[rows].T)
