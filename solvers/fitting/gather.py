"""Some rows of a matrix, copied and scaled, with each column's weighted mean and norm.

A column that says nothing gets the norm 0, and becomes zeros.
"""

import math
from typing import Any

import numpy as np

from sparsephase.solvers.descent.layouts import SparseColumns, entries, laid_out
from sparsephase.solvers.descent.loops import Indices, inlined, outer
from sparsephase.theory.penalties import Floats

#: Differences below this fraction of a column's size are rounding, not data.
_ROUNDING = 1e-14


def gathered(
    columns: Floats, rows: Indices, weights: Floats, centre: bool, unit_norm: bool
) -> tuple[Floats, Floats, Floats]:
    """A gap becomes its column's mean."""
    out, means, norms = np.empty((len(columns), rows.size)), *np.empty((2, len(columns)))
    _gather(out, means, norms, columns, rows.astype(np.uintp), weights, centre, unit_norm)
    return out, means, norms


def gathered_sparse(
    X: Any, rows: Indices, weights: Floats, centre: bool, unit_norm: bool
) -> tuple[Any, Floats, Floats, Floats]:
    """Also what was taken off each column. All norms are those of centred columns, but only the
    full ones are centred: the others would fill up, and their zeros keep them near centred."""
    A, (means, norms, shifts) = X[rows], np.empty((3, X.shape[1]))
    _scale_sparse(A.data, means, norms, shifts, laid_out(A), weights, centre, unit_norm)
    return A, means, norms, shifts


@inlined
def _norm_and_factor(
    squares: float, size: float, weight: float, unit_norm: bool
) -> tuple[float, float]:
    """``squares`` is in units of the size, so that it neither overflows nor vanishes."""
    if not squares * weight > _ROUNDING**2:
        return 0.0, 0.0
    norm = math.sqrt(squares) * size
    return norm, 1 / norm if unit_norm else 1.0


@outer
def _gather(
    out: Floats,
    means: Floats,
    norms: Floats,
    columns: Floats,
    rows: Indices,
    weights: Floats,
    centre: bool,
    unit_norm: bool,
) -> None:
    """A column at a time, while it is in the cache."""
    for j in range(len(columns)):
        source, column = columns[j], out[j]
        # Sums start from one of the column's own values, so that a constant's mean is exact.
        first = 0.0
        for m in range(rows.size):
            if not math.isnan(source[rows[m]]):
                first = source[rows[m]]
                break
        total = size = present = 0.0
        for m in range(rows.size):
            column[m] = source[rows[m]]
        for m in range(rows.size):
            weight, known = weights[m], column[m] == column[m]
            total += weight * (column[m] - first) if known else 0.0
            size += weight * abs(column[m]) if known else 0.0
            present += weight if known else 0.0
        means[j] = mean = first + total / max(present, 1e-300)
        shift, per_size, squares = mean if centre else 0.0, 1 / max(size, 1e-300), 0.0
        for m in range(rows.size):
            column[m] = (column[m] if column[m] == column[m] else mean) - shift
        for m in range(rows.size):
            relative = column[m] * per_size
            squares += weights[m] * relative * relative
        norms[j], factor = _norm_and_factor(squares, size, present, unit_norm)
        for m in range(rows.size):
            column[m] *= factor


@outer
def _scale_sparse(
    out: Floats,
    means: Floats,
    norms: Floats,
    shifts: Floats,
    columns: SparseColumns,
    weights: Floats,
    centre: bool,
    unit_norm: bool,
) -> None:
    whole = 0.0
    for m in range(weights.size):
        whole += weights[m]
    for j in range(means.size):
        rows, values = entries(columns, j)
        is_full = rows.size == weights.size
        first, total, size, present = values[0] if is_full else 0.0, 0.0, 0.0, 0.0
        for p in range(rows.size):
            total += weights[rows[p]] * (values[p] - first)
            size += weights[rows[p]] * abs(values[p])
            present += weights[rows[p]]
        means[j] = mean = first + total / whole
        shift, per_size = mean if centre else 0.0, 1 / max(size, 1e-300)
        squares = 0.0 if is_full else max(whole - present, 0.0) * (shift * per_size) ** 2
        for p in range(rows.size):
            squares += weights[rows[p]] * ((values[p] - shift) * per_size) ** 2
        norms[j], factor = _norm_and_factor(squares, size, whole, unit_norm)
        shifts[j] = shift = shift if is_full else 0.0
        for p in range(columns.starts[j], columns.starts[j + 1]):
            out[p] = (out[p] - shift) * factor
