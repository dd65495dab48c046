"""A matrix and a response, checked in one place for every solver."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss, as_loss
from sparsephase.theory.penalties import Floats

if TYPE_CHECKING:
    from scipy.sparse import csc_array

Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]
#: Some of a matrix's columns: by number, by name, or as a mask.
ColumnChoice = Iterable[int] | Iterable[str] | Flags
Matrix: TypeAlias = "Floats | csc_array"


@dataclass(frozen=True)
class Design:
    """Arrays of doubles, of matching shapes. NaN stands for whatever was missing or masked."""

    X: Matrix
    y: Floats
    unpenalised: Flags
    #: The columns' names, if they were given any.
    names: list[str] | None = None
    #: Numbers from 0 up. Rows of one group are left out together.
    groups: Indices | None = None
    #: What messages call the matrix.
    symbol: str = "X"
    #: What each row's loss is multiplied by.
    weights: Floats | None = None
    loss: Loss = SQUARED
    #: Whether the model has one, and whether X and y have been centred for it already.
    intercept: bool = False
    centred: bool = False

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
        weights: ArrayLike | None = None,
        loss: Loss | str = SQUARED,
    ) -> Self:
        """Check all but the matrix's values, for which a solver may have a cheaper test."""
        matrix = as_matrix(symbol, X)
        if matrix.ndim != 2 or 0 in matrix.shape:
            raise ValueError(
                f"{symbol} must be a matrix with rows and columns, not of shape {matrix.shape}"
            )
        rows, count = matrix.shape
        labels = column_names(X) if names is None else [str(name) for name in names]
        if labels is not None and len(labels) != count:
            raise ValueError(f"there are {len(labels)} names for {count} columns")
        of_rows = rows, f"{symbol}'s {rows} rows"
        response = as_vector("y", y, *of_rows)
        return cls(
            matrix if is_sparse(matrix) or matrix.flags.forc else np.asfortranarray(matrix),
            _as_events(response) if as_loss(loss) == LOGISTIC else response,
            _chosen(unpenalised, labels, count),
            labels,
            None if groups is None else _numbered(groups, rows),
            symbol,
            None if weights is None else as_weights(weights, *of_rows),
            as_loss(loss),
        )

    def on(self, rows: Indices) -> Self:
        """These rows alone."""
        groups = None if self.groups is None else _numbered(self.groups[rows], rows.size)
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, X=self.X[rows], y=self.y[rows], groups=groups, weights=weights)

    @property
    def row_weights(self) -> Floats:
        return np.ones(self.y.size) if self.weights is None else self.weights

    @property
    def is_least_squares(self) -> bool:
        """Whether it is dense and has the squared loss, which have a solver of their own."""
        return self.loss == SQUARED and not is_sparse(self.X)

    def labels(self) -> list[str]:
        return self.names or default_names(self.X.shape[1])

    def check_finite(self) -> None:
        check_finite(self.symbol, self.X)


def default_names(count: int) -> list[str]:
    return [f"x{j + 1}" for j in range(count)]


def column_names(table: Any) -> list[str] | None:
    """A data frame's."""
    return [str(name) for name in table.columns] if hasattr(table, "columns") else None


def is_sparse(matrix: Any) -> bool:
    """Without importing SciPy, which is slow."""
    return hasattr(matrix, "tocsc")


def as_matrix(name: str, values: Any) -> Matrix:
    """Doubles. A sparse matrix stays so, with each column's entries once and in order."""
    if not is_sparse(values):
        return as_floats(name, values)
    from scipy.sparse import csc_array

    if values.ndim != 2:
        raise ValueError(f"a sparse {name} must be a matrix, not of shape {values.shape}")
    matrix = csc_array(values)
    matrix.check_format()  # kernels would follow a damaged file's indices out of bounds
    matrix.data = as_floats(name, matrix.data)
    if not matrix.has_canonical_format:
        (matrix := matrix.copy()).sum_duplicates()
    return matrix


def dense(matrix: Matrix) -> Floats:
    """For a small part of a matrix."""
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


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


def as_weights(values: ArrayLike, length: int, of_what: str) -> Floats:
    weights = as_vector("weights", values, length, of_what)
    if weights.min() < 0:
        row = weights.argmin()
        raise ValueError(f"weights must not be negative, but weights[{row}] is {weights[row]:g}")
    if not 1e-70 < weights.max() < 1e70:
        raise ValueError("weights are all zero, or too large or too small to square")
    return weights


def _as_events(y: Floats) -> Floats:
    if np.all((y == 0) | (y == 1)):
        return y
    if np.all(np.abs(y) == 1):
        return (y + 1) / 2
    raise ValueError("the logistic loss needs a y of 0 and 1, or of −1 and 1")


def check_finite(name: str, array: Matrix) -> None:
    cells = array if isinstance(array, np.ndarray) else array.data
    if np.count_nonzero(np.isfinite(cells)) < cells.size:
        place = np.argwhere(~np.isfinite(cells))[0].tolist()
        if not isinstance(array, np.ndarray):
            column = array.indptr.searchsorted(place[0], "right") - 1
            place = [int(array.indices[place[0]]), int(column)]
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
