"""Finds the columns that should join the working set, without reading most of the matrix.

Three tests, each rigorous, and each run only where the one before leaves doubt: a bound on
|aᵀr| carried over from earlier residuals, a 16-bit dot product, and the exact one.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.descent.layouts import Columns, SparseColumns, column_dot
from sparsephase.solvers.descent.loops import (
    Indices,
    add_rows,
    dot,
    four,
    inlined,
    inner,
    outer,
    read_only,
)
from sparsephase.theory.penalties import Floats

Shorts = NDArray[np.int16]

#: The norm of a sketch. The dot product of two then fits in 32 bits.
UNIT = 32_000.0


class Screen(NamedTuple):
    """The matrix, and what is known of each column's gradient at the last residual."""

    columns: Any  # of either layout. Sparse ones have no sketches
    y: Floats
    sketches: Shorts  # each column scaled to norm UNIT and rounded; then the residual, likewise
    norms: Floats
    bound: Floats  # at least |aᵀr|/‖a‖
    bar: Floats  # the bound/λ at which a column would enter; ∞ in the working set
    residuals: Floats  # the last, and room for the next
    suspects: Indices
    gradients: Floats  # of the suspects


def surveyed(columns: Columns, y: Floats) -> Screen:
    """A screen at the residual y, with Aᵀy in ``gradients``."""
    screen = empty_screen(columns, y)
    (_survey_sparse if isinstance(columns, SparseColumns) else _survey)(screen)
    return screen


def empty_screen(columns: Columns, y: Floats) -> Screen:
    if isinstance(columns, SparseColumns):
        count, width = columns.starts.size - 1, 0
    else:
        count, width, columns = len(columns), y.size + -y.size % 64, read_only(columns)
    return Screen(
        columns=columns,
        y=read_only(y),
        sketches=np.empty((count + 1, width), np.int16),
        norms=np.empty(count),
        bound=np.empty(count),
        bar=np.empty(count),
        residuals=np.array([y, y]),
        suspects=np.empty(count, np.intp),
        gradients=np.empty(count),
    )


@inner
def _sketch(out: Shorts, vector: Floats, norm: float) -> None:
    scale = UNIT / norm if 0 < norm < math.inf else 0.0
    for m in range(vector.size):
        out[m] = np.int32(np.rint(vector[m] * scale))
    for m in range(vector.size, out.size):
        out[m] = 0


@outer
def _survey_sparse(screen: Screen) -> None:
    starts, _, values = screen.columns
    for j in range(screen.norms.size):
        entries = values[starts[j] : starts[j + 1]]
        screen.norms[j] = math.sqrt(dot(entries, entries))
        screen.gradients[j] = column_dot(screen.columns, j, screen.y)
        screen.bound[j] = abs(screen.gradients[j]) / screen.norms[j]


@outer
def _survey(screen: Screen) -> None:
    """The one pass over the whole matrix."""
    for j in range(screen.norms.size):
        column = screen.columns[j]
        square = gradient = 0.0
        for m in range(column.size):
            square += column[m] * column[m]
            gradient += column[m] * screen.y[m]
        norm = math.sqrt(square)
        screen.norms[j], screen.gradients[j] = norm, gradient
        screen.bound[j] = abs(gradient) / norm
        _sketch(screen.sketches[j], column, norm)


@inlined
def _sketch_dots(sketches: Shorts, chosen: tuple[int, ...], v: Shorts) -> tuple[np.int32, ...]:
    """Four dot products at once, so that their waits for memory overlap."""
    u0, u1 = sketches[chosen[0]], sketches[chosen[1]]
    u2, u3 = sketches[chosen[2]], sketches[chosen[3]]
    s0 = s1 = s2 = s3 = np.int32(0)
    for m in range(v.size):
        s0, s1 = np.int32(s0 + u0[m] * v[m]), np.int32(s1 + u1[m] * v[m])
        s2, s3 = np.int32(s2 + u2[m] * v[m]), np.int32(s3 + u3[m] * v[m])
    return s0, s1, s2, s3


@inlined
def residual_into(residual: Floats, screen: Screen, x: Floats) -> None:
    """y − Ax."""
    for m in range(residual.size):
        residual[m] = -screen.y[m]
    add_rows(residual, screen.columns, x)
    for m in range(residual.size):
        residual[m] = -residual[m]


@inlined
def _move_to(screen: Screen, residual: Floats) -> tuple[float, float]:
    """Returns |c| and ‖e‖, where this residual is c·(the last one) + e."""
    last = screen.residuals[0]
    square = dot(last, last)
    along, across = dot(residual, last) / square if square > 0 else 0.0, 0.0
    for m in range(residual.size):
        gap = along * last[m] - residual[m]
        across += gap * gap
        last[m] = residual[m]
    return abs(along), math.sqrt(across)


@inlined
def _sharpen(screen: Screen, residual: Floats, doubtful: Indices) -> None:
    norm, sketch = math.sqrt(dot(residual, residual)), screen.sketches[screen.bound.size]
    _sketch(sketch, residual, norm)
    rounding = UNIT * math.sqrt(residual.size) + residual.size / 4
    for k in range(0, doubtful.size, 4):
        chosen = four(doubtful, k)
        dots = _sketch_dots(screen.sketches, chosen, sketch)
        for i in range(4):
            screen.bound[chosen[i]] = (abs(dots[i]) + rounding) * (norm / UNIT**2)


@inner
def find_suspects(screen: Screen, residual: Floats, level: float) -> int:
    """List the outside columns that would enter at λ = level, with their gradients; count them."""
    bound, bar, suspects = screen.bound, screen.bar, screen.suspects
    along, across = _move_to(screen, residual)
    for j in range(bound.size):
        bound[j] = along * bound[j] + across
    doubtful = 0
    for j in range(bound.size):
        suspects[doubtful] = j
        doubtful += bound[j] > level * bar[j]
    if screen.sketches.size:
        _sharpen(screen, residual, suspects[:doubtful])

    count = 0
    for k in range(doubtful):
        j = suspects[k]
        if bound[j] > level * bar[j]:
            gradient = column_dot(screen.columns, j, residual)
            bound[j] = abs(gradient) / screen.norms[j]
            suspects[count], screen.gradients[count] = j, gradient
            count += bound[j] > level * bar[j]
    return count
