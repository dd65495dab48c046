"""A matrix's columns in kernels: the rows of a dense array, or compressed sparse columns."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numpy.typing import NDArray

from sparsephase.solvers.descent.loops import (
    Indices,
    add_rows,
    columns_of,
    dot,
    four,
    inlined,
    inner,
    read_only,
)
from sparsephase.theory.jit import by_type
from sparsephase.theory.penalties import Floats


class SparseColumns(NamedTuple):
    starts: Indices
    rows: NDArray[np.uint32]  # unsigned, so that no kernel tests for a negative index
    values: Floats


Columns = Floats | SparseColumns


def laid_out(X: Any) -> Any:
    """The ``Columns`` of an array, or of a CSC matrix."""
    if isinstance(X, np.ndarray):
        return columns_of(X)
    rows = X.indices.astype(np.int32, copy=False).view(np.uint32)
    arrays = X.indptr.astype(np.intp), rows, X.data
    return SparseColumns._make(read_only(np.ascontiguousarray(array)) for array in arrays)


def by_layout(dense: Callable[..., Any], sparse: Callable[..., Any]) -> Callable[..., Any]:
    """One of two kernels, chosen when compiling by the columns that are its first argument."""

    @by_type(lambda columns, *_: dense if isinstance(columns, types.Array) else sparse)
    def chosen(columns: Any, *args: Any) -> Any:
        return (dense if isinstance(columns, np.ndarray) else sparse)(columns, *args)

    return chosen


@inlined
def entries(columns: SparseColumns, j: int) -> tuple[NDArray[np.uint32], Floats]:
    first, stop = columns.starts[j], columns.starts[j + 1]
    return columns.rows[first:stop], columns.values[first:stop]


@inlined
def _dense_dot(columns: Floats, j: int, vector: Floats) -> float:
    return dot(columns[j], vector)


@inlined
def sparse_dot(columns: SparseColumns, j: int, vector: Floats) -> float:
    rows, values = entries(columns, j)
    total = 0.0
    for p in range(rows.size):
        total += values[p] * vector[rows[p]]
    return total


@inlined
def add_column(columns: SparseColumns, j: int, weight: float, out: Floats) -> None:
    rows, values = entries(columns, j)
    for p in range(rows.size):
        out[rows[p]] += weight * values[p]


@inner
def _dense_dots(columns: Floats, chosen: Indices, vector: Floats, out: Floats) -> None:
    for first in range(0, chosen.size, 4):
        j = four(chosen, first)
        u0, u1, u2, u3 = columns[j[0]], columns[j[1]], columns[j[2]], columns[j[3]]
        s0 = s1 = s2 = s3 = 0.0
        for m in range(u0.size):
            v = vector[m]
            s0, s1, s2, s3 = s0 + u0[m] * v, s1 + u1[m] * v, s2 + u2[m] * v, s3 + u3[m] * v
        for i in range(min(4, chosen.size - first)):
            out[first + i] = (s0, s1, s2, s3)[i]


@inner
def _sparse_dots(columns: SparseColumns, chosen: Indices, vector: Floats, out: Floats) -> None:
    for i in range(chosen.size):
        out[i] = sparse_dot(columns, chosen[i], vector)


@inlined
def _add_dense(columns: Floats, weights: Floats, out: Floats) -> None:
    add_rows(out, columns, weights)


@inner
def _add_sparse(columns: SparseColumns, weights: Floats, out: Floats) -> None:
    for j in range(weights.size):
        if weights[j] != 0:
            add_column(columns, j, weights[j], out)


column_dot = by_layout(_dense_dot, sparse_dot)
#: Each chosen column's product with a vector, into ``out``.
column_dots = by_layout(_dense_dots, _sparse_dots)
#: Add A·weights to ``out``.
add_columns = by_layout(_add_dense, _add_sparse)
