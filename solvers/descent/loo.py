"""Errors on left-out rows: their mean and error bar, and the formulas that need no refit.

A row's *term* is half its squared error. Terms come as one row a λ, and one column a table row.
"""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from sparsephase.solvers.design import Indices
from sparsephase.theory.penalties import Floats


class Tally(NamedTuple):
    """Sums over independent units, which are rows or groups of rows. Folds' tallies add up."""

    units: int
    rows: int
    rows_squared: int
    total: Floats
    total_squared: Floats
    total_by_rows: Floats

    @classmethod
    def of(cls, terms: Floats, groups: Indices | None = None) -> Self:
        sizes = np.ones(terms.shape[1], np.intp)
        if groups is not None:
            order = groups.argsort(kind="stable")
            _, firsts, sizes = np.unique(groups[order], return_index=True, return_counts=True)
            terms = np.add.reduceat(terms[:, order], firsts, axis=1)
        counts = sizes.size, int(sizes.sum()), int(sizes @ sizes)
        with np.errstate(invalid="ignore"):
            return cls(*counts, terms.sum(axis=1), np.vecdot(terms, terms), terms @ (1.0 * sizes))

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


def residuals(A: Floats, y: Floats, coef: Floats) -> Floats:
    active = np.flatnonzero(coef.any(axis=0))
    return y - coef[:, active] @ A[:, active].T


def cheap_terms(A: Floats, y: Floats, coef: Floats, centred: bool) -> Floats:
    """ℓ1's cheaper form of approximate LOO: every leverage is taken as their mean, |S|/M."""
    slack = 1 - (np.count_nonzero(coef, axis=1)[:, None] + centred) / len(y)
    terms = 0.5 * (residuals(A, y, coef) / np.where(slack > 0, slack, 1.0)) ** 2
    return np.where(slack > 0, terms, math.inf)


def leave_out_lone_columns(
    terms: Floats, A: Floats, y: Floats, coef: Floats, centred: bool
) -> None:
    """A column that differs in one row only is constant without that row, where the formula takes
    it to stay in the model. That row's error is its residual without that column's help."""
    active = np.flatnonzero(coef.any(axis=0))
    if len(y) < 3 or not active.size:
        return
    top = A[:3, active]
    usual = np.median(top, axis=0) if centred else np.zeros(active.size)
    suspects = np.count_nonzero(top != usual, axis=0) <= 1
    spikes = A[:, active[suspects]] - usual[suspects]
    lone = np.count_nonzero(spikes, axis=0) == 1
    rows = np.flatnonzero(spikes[:, lone].any(axis=1))
    if rows.size:
        help_given = coef[:, active[suspects][lone]] @ spikes[rows][:, lone].T
        unaided = 0.5 * (residuals(A[rows], y[rows], coef) + help_given) ** 2
        terms[:, rows] = np.where(help_given != 0, unaided, terms[:, rows])
