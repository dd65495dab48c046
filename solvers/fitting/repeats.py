"""Columns that are equal up to sign, found by their products with two random vectors."""

import numpy as np

from sparsephase.solvers.design import Flags, Indices, Matrix
from sparsephase.theory.penalties import Floats

#: Of a column's size.
SAME = 1e-10


def find_repeats(A: Matrix, probes: Floats, among: Indices, preferred: Flags) -> dict[int, int]:
    """Each repeat, with the column kept in its place: a preferred one, or else the first."""
    first = probes[0] @ A
    sizes = np.sort(np.abs(first[among]))
    close = np.flatnonzero(np.diff(sizes) <= 100 * SAME * sizes[1:])
    if not close.size:
        return {}
    order = among[np.argsort(np.abs(first[among]))]
    second = ((probes[1] @ A) * np.sign(first))[order]
    gaps = np.hypot(sizes[close + 1] - sizes[close], second[close + 1] - second[close])
    is_new = np.ones(order.size, bool)
    is_new[close + 1] = gaps > 3 * SAME * np.hypot(sizes[close], second[close])
    sets = is_new.cumsum() - 1
    order = order[np.lexsort((order, ~preferred[order], sets))]
    kept = order[is_new][sets]
    return dict(sorted(zip(order[~is_new].tolist(), kept[~is_new].tolist(), strict=True)))
