"""Rows that nearly repeat each other. Left out one at a time, each is given away by its twins."""

import numpy as np

from sparsephase.solvers.design import Indices
from sparsephase.theory.penalties import Floats

#: A row's twins are its nearest few rows, if the next one is this many times as far.
GAP = 3.0
MOST_TWINS = 20
#: In fewer columns such gaps come by chance. With more rows a column, a twin gives little away.
LEAST_COLUMNS = 5
MOST_ROWS_PER_COLUMN = 20
_SKETCH = 128


def twin_groups(A: Floats) -> Indices | None:
    """A group for each set of twins and each other row; None if only a few rows are twins."""
    rows, columns = A.shape
    if columns < LEAST_COLUMNS or not 6 <= rows <= MOST_ROWS_PER_COLUMN * columns:
        return None
    points = _sketch(A)
    squares, most = np.vecdot(points, points), min(MOST_TWINS, rows // 3 - 1)
    floor = 1e-12 * squares.mean() + 1e-300  # rounding must not make gaps among equal rows
    first_twin = np.arange(rows)
    for block in np.array_split(first_twin.copy(), 1 + rows * rows // 2**21):
        distances = squares[block, None] + squares - 2 * points[block] @ points.T
        # The nearest is the row itself.
        nearest = np.sort(np.partition(distances, most + 1)[:, : most + 2])[:, 1:].clip(floor)
        gaps = nearest[:, 1:] > GAP**2 * nearest[:, :-1]
        reach = np.where(gaps, nearest[:, :-1], -np.inf).max(axis=1)
        found = np.isfinite(reach)
        first_twin[block[found]] = (distances[found] <= reach[found, None]).argmax(axis=1)
    while (first_twin != first_twin[first_twin]).any():
        first_twin = first_twin[first_twin]
    _, groups, sizes = np.unique(first_twin, return_inverse=True, return_counts=True)
    enough = rows * max(0.1, 2 / columns)  # the fewer the columns, the more twins come by chance
    return groups if sizes[sizes > 1].sum() >= enough and sizes.size >= 3 else None


def _sketch(A: Floats) -> Floats:
    """Signed sums of runs of columns, which keep distances to about a tenth in one pass."""
    if A.shape[1] <= _SKETCH:
        return A
    signs = np.random.default_rng(0).choice([-1.0, 1.0], A.shape[1])
    edges = np.linspace(0, A.shape[1], _SKETCH + 1).astype(int)
    runs = map(slice, edges, edges[1:])
    return np.array([A[:, run] @ signs[run] for run in runs]).T
