"""The columns that are in the support or close to it, with their Gram matrix."""

from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.loops import Indices, aligned, dot_tile, four, inner
from sparsephase.theory.penalties import Floats


class WorkingSet(NamedTuple):
    """Arrays with one entry a slot, of which the first ``size[0]`` are in use."""

    gram: Floats
    column: Indices
    x: Floats
    gradient: Floats  # aᵀ(y − Ax)
    size: Indices


def empty_working_set(capacity: int, with_gram: bool = True) -> WorkingSet:
    return WorkingSet(
        gram=aligned(capacity * with_gram, capacity * with_gram),
        column=np.empty(capacity, np.intp),
        x=np.empty(capacity),
        gradient=np.empty(capacity),
        size=np.zeros(1, np.intp),
    )


@inner
def fill_gram(working: WorkingSet, columns: Floats, slots: Indices) -> None:
    """Compute the Gram matrix's rows and columns for these slots."""
    size, column, gram = working.size[0], working.column, working.gram
    for old in range(0, size, 4):
        left = four(column[:size], old)
        for first in range(0, slots.size, 4):
            new = four(slots, first)
            right = column[new[0]], column[new[1]], column[new[2]], column[new[3]]
            tile = dot_tile(columns, left, columns, right)
            for i in range(min(4, size - old)):
                for j in range(4):
                    gram[old + i, new[j]] = gram[new[j], old + i] = tile[i][j]
