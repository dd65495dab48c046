"""A least-squares problem with nothing free in it, for whatever reasons about a fit."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sparsephase.solvers.design import Indices
from sparsephase.theory.penalties import Floats


class Deflated:
    """A sparse matrix less its part in the span of a few orthonormal columns, never formed.

    It acts as that dense array in products.
    """

    __array_ufunc__ = None  # so that NumPy leaves ``vector @ self`` to this class

    def __init__(self, sparse: Any, basis: Floats, within: Floats | None = None) -> None:
        self.sparse, self._basis, self.shape = sparse, basis, sparse.shape
        self._within = basis.T @ sparse if within is None else within

    def __matmul__(self, x: Floats) -> Floats:
        return self.sparse @ x - self._basis @ (self._within @ x)

    def __rmatmul__(self, y: Floats) -> Floats:
        return y @ self.sparse - (y @ self._basis) @ self._within

    def __getitem__(self, rows: slice) -> "Deflated":
        return Deflated(self._by_rows[rows], self._basis[rows], self._within)

    def toarray(self) -> Floats:
        return self.sparse.toarray() - self._basis @ self._within

    @cached_property
    def _by_rows(self) -> Any:
        return self.sparse.tocsr()

    def on(self, columns: Indices) -> "Deflated":
        return Deflated(self.sparse[:, columns], self._basis, self._within[:, columns])

    def gram(self, other: "Deflated") -> Floats:
        return (self.sparse.T @ other._by_rows).toarray() - self._within.T @ other._within

    def squares(self) -> Floats:
        whole = self.sparse.power(2).sum(axis=0)
        left = whole - np.sum(self._within**2, axis=0)
        return np.where(left > 1e-13 * whole, left, 0.0)


class Linear(NamedTuple):
    """Rows are scaled by the roots of their weights, and the free columns are projected out."""

    A: Any  # an array, or ``Deflated``
    y: Floats
    #: Those weights, which for a loss that is not squared include its curvature.
    weights: Floats
    #: Each row's leverage through the intercept and the unpenalised columns.
    leverage: Floats
    #: AᵀA, if it is at hand.
    whole_gram: Floats | None = None

    def on(self, columns: Indices) -> Any:
        """Some columns, as A is."""
        return self.A.on(columns) if isinstance(self.A, Deflated) else self.A[:, columns]

    def among(self, columns: Indices) -> "Linear":
        """The same problem with these columns alone, which rise."""
        whole = columns.size == self.A.shape[1]
        return self if whole else self._replace(A=self.on(columns), whole_gram=None)

    def gram(self, columns: Indices) -> Floats:
        if self.whole_gram is not None:
            return self.whole_gram[np.ix_(columns, columns)]
        part = self.A if columns.size == self.A.shape[1] else self.on(columns)
        return part.gram(part) if isinstance(part, Deflated) else part.T @ part

    def overlaps(self, columns: Indices) -> Floats:
        """These rows of AᵀA."""
        part = self.on(columns)
        return part.gram(self.A) if isinstance(part, Deflated) else part.T @ self.A

    def squares(self) -> Floats:
        """Of each column's norm."""
        return self.A.squares() if isinstance(self.A, Deflated) else np.vecdot(self.A.T, self.A.T)
