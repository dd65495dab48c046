"""Rows that nearly repeat each other. Left out one at a time, each is given away by its twins."""

import numpy as np

from sparsephase.solvers.design import Indices, Matrix, dense
from sparsephase.theory.penalties import Floats

#: A row's twins are its nearest few rows, if the next one is this many times as far.
GAP = 3.0
MOST_TWINS = 20
#: In fewer columns such gaps come by chance. With more rows a column, a twin gives little away.
LEAST_COLUMNS = 5
MOST_ROWS_PER_COLUMN = 20
_SKETCH = 128
#: A large table is searched only if so many of its rows show some twins.
_SAMPLE = 400


def twin_groups(A: Matrix) -> Indices | None:
    """A group for each set of twins and each other row; None if only a few rows are twins."""
    rows, columns = A.shape
    if columns < LEAST_COLUMNS or not 6 <= rows <= MOST_ROWS_PER_COLUMN * columns:
        return None
    points, first_twin = _sketch(A), np.arange(rows)
    enough = max(0.1, 2 / columns)  # the fewer the columns, the more twins come by chance
    if rows > 2 * _SAMPLE:
        sample = np.random.default_rng(0).choice(rows, _SAMPLE, replace=False)
        if np.mean(_first_twins(points, sample) >= 0) < enough / 4:
            return None
    found = _first_twins(points, first_twin)
    first_twin = np.where(found >= 0, found, first_twin)
    while (first_twin != first_twin[first_twin]).any():
        first_twin = first_twin[first_twin]
    _, groups, sizes = np.unique(first_twin, return_inverse=True, return_counts=True)
    return groups if sizes[sizes > 1].sum() >= enough * rows and sizes.size >= 3 else None


def _first_twins(points: Floats, rows: Indices) -> Indices:
    """For each of these rows, the first of its twins and itself; −1 if it has none."""
    squares, most = np.vecdot(points, points), min(MOST_TWINS, len(points) // 3 - 1)
    floor = 1e-12 * squares.mean() + 1e-300  # rounding must not make gaps among equal rows
    firsts = []
    for block in np.array_split(rows, 1 + rows.size * len(points) // 2**20):
        distances = squares[block, None] + squares - 2 * points[block] @ points.T
        # The nearest is the row itself.
        nearest = np.sort(np.partition(distances, most + 1)[:, : most + 2])[:, 1:].clip(floor)
        gaps = nearest[:, 1:] > GAP**2 * nearest[:, :-1]
        reach = np.where(gaps, nearest[:, :-1], -np.inf).max(axis=1)
        firsts.append(np.where(reach > 0, (distances <= reach[:, None]).argmax(axis=1), -1))
    return np.concatenate(firsts)


def _sketch(A: Matrix) -> Floats:
    """Signed sums of runs of columns, which keep distances to about a tenth in one pass."""
    if A.shape[1] <= _SKETCH:
        return dense(A)
    signs = np.random.default_rng(0).choice([-1.0, 1.0], A.shape[1])
    edges = np.linspace(0, A.shape[1], _SKETCH + 1).astype(int)
    runs = map(slice, edges, edges[1:])
    return np.array([A[:, run] @ signs[run] for run in runs]).T
