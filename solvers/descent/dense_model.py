"""The local model of a dense matrix: by the working set's Gram matrix, as for the squared loss.

That Gram matrix costs as much as many steps, so it is kept over several λ.
"""

from sparsephase.solvers.descent.anneal import descend
from sparsephase.solvers.descent.inverse import Inverse
from sparsephase.solvers.descent.local_model import Room, Rows, Step, stiffness_left
from sparsephase.solvers.descent.loops import Indices, dot, dot_tile, four, inlined, inner
from sparsephase.solvers.descent.sweeps import Coordinates, Goal
from sparsephase.solvers.descent.working_set import WorkingSet
from sparsephase.theory.penalties import Floats


@inner
def fill(
    columns: Floats,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    coordinates: Coordinates,
    slots: Indices,
) -> None:
    """Bring these slots into the model."""
    size, column, gram, cross = working.size[0], working.column, working.gram, room.cross
    for first in range(0, slots.size, 4):
        new = four(slots, first)
        for i in range(4):
            source, weighted = columns[column[new[i]]], rows.scratch[i][: rows.h.size]
            for m in range(source.size):
                weighted[m] = rows.h[m] * source[m]
            for e in range(len(rows.basis)):
                cross[new[i], e] = dot(weighted, rows.basis[e])
        for old in range(0, size if slots.size < size else new[3] + 1, 4):
            tile = dot_tile(columns, four(column[:size], old), rows.scratch, (0, 1, 2, 3))
            for i in range(min(4, size - old)):
                for j in range(4):
                    s, t = old + i, new[j]
                    gram[s, t] = gram[t, s] = tile[i][j] - dot(cross[s], cross[t])
                    if s == t:
                        gram[s, s] = stiffness_left(tile[i][j], cross[s])
                        coordinates.stiffness[column[s]] = gram[s, s]


@inlined
def refill_cost(columns: Floats, rows: Rows, size: int) -> float:
    """Of filling every slot and inverting afresh, in steps."""
    per_slot = rows.y.size + 1.5 * size
    return size * size * per_slot / (12 * size * per_slot + 180 * rows.y.size + 1e4)


@inlined
def minimise(
    columns: Floats,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    inverse: Inverse,
    coordinates: Coordinates,
    goal: Goal,
    step: Step,
) -> int:
    """Move ``working.x`` and ``rows.force`` to the model's minimum. Returns the budget, or −1.

    A stale model misses the gradient by about as much as at the last λ. ``trend`` sums its misses.
    """
    size, gradient, force = working.size[0], working.gradient, rows.force
    for s in range(size):
        miss = gradient[s] - room.foreseen[s]
        room.trend[s] = 0.0 if step.is_fresh or miss != miss else room.trend[s] + miss
        gradient[s] += room.trend[s] * step.is_first
    budget = descend(working, inverse, room.table, coordinates, goal, step.budget)
    for s in range(size):
        room.foreseen[s] = gradient[s]
    for e in range(force.size):
        rows.trend[e] = 0.0 if step.is_fresh else rows.trend[e] + force[e]
        force[e] += rows.trend[e] * step.is_first
        for s in range(size):
            force[e] -= (working.x[s] - room.before[s]) * room.cross[s, e]
    return budget
