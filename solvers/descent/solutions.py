"""A path's coefficients, without the columns that are 0 all along it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce

import numpy as np

from sparsephase.solvers.design import Indices, Matrix
from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Solutions:
    #: The columns that may be non-zero, rising, and their coefficients, one row a λ.
    columns: Indices
    values: Floats
    #: Of all columns.
    count: int

    @classmethod
    def of(cls, coef: Floats) -> "Solutions":
        return cls(np.arange(coef.shape[1]), coef, coef.shape[1])

    @classmethod
    def joined(cls, parts: Sequence["Solutions"]) -> "Solutions":
        if len(parts) == 1:
            return parts[0]
        columns = reduce(np.union1d, (part.used.columns for part in parts))
        values = np.concatenate([part.used.on(columns) for part in parts])
        return cls(columns, values, parts[0].count)

    @cached_property
    def used(self) -> "Solutions":
        """With only the columns that are non-zero somewhere."""
        kept = np.flatnonzero(self.values.any(axis=0))
        return Solutions(self.columns[kept], self.values.take(kept, axis=1), self.count)

    def on(self, columns: Indices) -> Floats:
        """The coefficients of these columns, which include all of its own."""
        if columns.size == self.columns.size:
            return self.values
        values = np.zeros((len(self.values), columns.size))
        values[:, columns.searchsorted(self.columns)] = self.values
        return values

    def dense(self) -> Floats:
        return self.on(np.arange(self.count))

    def row(self, point: int) -> Floats:
        """One solution, in full."""
        x = np.zeros(self.count)
        x[self.columns] = self.values[point]
        return x

    def take(self, points: Indices | slice) -> "Solutions":
        return Solutions(self.columns, self.values[points], self.count)

    def times(self, X: Matrix) -> Floats:
        """Xx, one row a λ."""
        return np.ascontiguousarray(self.used.values @ X[:, self.used.columns].T)
