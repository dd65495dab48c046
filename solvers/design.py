"""A matrix and a response, checked in one place for every solver."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.theory.penalties import Floats

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
#: Some of a matrix's columns: by number, by name, or as a mask.
ColumnChoice = Iterable[int] | Iterable[str] | Flags


@dataclass(frozen=True)
class Design:
    """Arrays of doubles, of matching shapes. NaN stands for whatever was missing or masked."""

    X: Floats
    y: Floats
    unpenalised: Flags
    #: The columns' names, if they were given any.
    names: list[str] | None = None
    #: Numbers from 0 up. Rows of one group are left out together.
    groups: Indices | None = None
    #: What messages call the matrix.
    symbol: str = "X"

    @classmethod
    def of(
        cls,
        X: ArrayLike,
        y: ArrayLike,
        *,
        unpenalised: ColumnChoice | None = None,
        names: Sequence[str] | None = None,
        groups: ArrayLike | None = None,
        symbol: str = "X",
    ) -> Self:
        """Check all but the matrix's values, for which a solver may have a cheaper test."""
        matrix = as_floats(symbol, X)
        if matrix.ndim != 2 or matrix.size == 0:
            raise ValueError(
                f"{symbol} must be a matrix with rows and columns, not of shape {matrix.shape}"
            )
        rows, count = matrix.shape
        labels = column_names(X) if names is None else [str(name) for name in names]
        if labels is not None and len(labels) != count:
            raise ValueError(f"there are {len(labels)} names for {count} columns")
        return cls(
            matrix if matrix.flags.forc else np.asfortranarray(matrix),
            as_vector("y", y, rows, f"{symbol}'s {rows} rows"),
            _chosen(unpenalised, labels, count),
            labels,
            None if groups is None else _numbered(groups, rows),
            symbol,
        )

    def labels(self) -> list[str]:
        return self.names or default_names(self.X.shape[1])

    def check_finite(self) -> None:
        check_finite(self.symbol, self.X)


def default_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def column_names(table: Any) -> list[str] | None:
    """A data frame's."""
    return [str(name) for name in table.columns] if hasattr(table, "columns") else None


def as_floats(name: str, values: ArrayLike) -> Floats:
    """An array of doubles, with NaN for whatever a mask hides; or a ValueError."""
    if type(values) is np.ndarray and values.dtype == np.float64 and values.flags.aligned:
        return values
    if hasattr(values, "to_numpy") and np.asarray(values).dtype == object:
        values = values.to_numpy(na_value=np.nan)  # pandas' own missing value is no float
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} must be real, not complex")
    if array.dtype.kind in "mM":  # a missing time would be the least integer
        return np.where(np.isnat(array), np.nan, array.astype(np.float64))
    try:
        array = array.astype(np.float64, copy=not array.flags.aligned)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None
    return np.where(np.ma.getmask(values), np.nan, array) if np.ma.is_masked(values) else array


def as_vector(name: str, values: ArrayLike, length: int, of_what: str) -> Floats:
    """So many finite doubles, or a ValueError."""
    vector = as_floats(name, values)
    if vector.shape not in ((length,), (length, 1)):
        raise ValueError(
            f"{name} must have one number for each of {of_what}, not shape {vector.shape}"
        )
    check_finite(name, vector := vector.ravel())
    return vector


def check_finite(name: str, array: Floats) -> None:
    if np.count_nonzero(np.isfinite(array)) < array.size:
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        found = "NaN or masked" if np.isnan(array[*place]) else "infinite"
        raise ValueError(f"{name} must hold finite numbers, but {name}{place} is {found}")


def _chosen(selection: ColumnChoice | None, names: list[str] | None, count: int) -> Flags:
    mask = np.zeros(count, bool)
    if selection is None:
        return mask
    given = np.array([selection] if np.isscalar(selection) else list(selection))
    if given.dtype == bool and given.size == count:
        return given
    if given.dtype.kind == "U":
        names = names or default_names(count)
        if unknown := set(given.tolist()) - set(names):
            raise ValueError(f"unpenalised names “{min(unknown)}”, but no column has that name")
        return np.isin(names, given)
    if given.size and not (given.dtype.kind in "iu" and 0 <= given.min() <= given.max() < count):
        raise ValueError(
            f"unpenalised must hold column numbers from 0 to {count - 1}, column names, "
            f"or a mask of all {count} columns"
        )
    mask[given.astype(np.intp)] = True
    return mask


def _numbered(groups: ArrayLike, rows: int) -> Indices:
    """In order of appearance, so that the folds do not depend on how groups are spelt."""
    import pandas as pd

    labels: Any = np.ma.asarray(groups, dtype=object)
    if labels.shape != (rows,):
        raise ValueError(f"groups must have a label for each of {rows} rows, not {labels.shape}")
    numbers = pd.factorize(labels.filled(np.nan))[0]
    if numbers.min() < 0:
        raise ValueError(f"groups has no label for row {numbers.argmin()}")
    return numbers
