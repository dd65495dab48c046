"""The local model of a sparse matrix, whose Gram matrix would be far larger than itself.

A sweep of coordinate descent lets coefficients enter, and conjugate gradients then move the
support together. A coefficient that would change sign stays at 0 until the next sweep.
"""

import math

from sparsephase.solvers.descent.inverse import Inverse
from sparsephase.solvers.descent.layouts import SparseColumns, add_column, entries, sparse_dot
from sparsephase.solvers.descent.local_model import Room, Rows, Step, stiffness_left
from sparsephase.solvers.descent.loops import Indices, dot, inlined, inner
from sparsephase.solvers.descent.sweeps import Coordinates, Goal, penalty_change, pull, updated
from sparsephase.solvers.descent.working_set import WorkingSet
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.score import curvature

# The rows of the room's table.
FORCE, HEADING, TARGET = range(3)
# Those of the scratch: the model's residual, the heading's image A·d, and the step's.
RESIDUAL, IMAGE, MOVED = range(3)

#: The support's largest force falls by this factor between sweeps.
FALL = 0.1
#: A step cuts the KKT residual by this factor, unless the model is exact.
FORCING = 0.02
_SQUARED = SQUARED.code


@inner
def fill(
    columns: SparseColumns,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    coordinates: Coordinates,
    slots: Indices,
) -> None:
    """Bring these slots into the model."""
    for s in slots:
        places, values = entries(columns, working.column[s])
        square = 0.0
        for p in range(places.size):
            square += rows.h[places[p]] * values[p] * values[p]
        for e in range(len(rows.basis)):
            overlap, u = 0.0, rows.basis[e]
            for p in range(places.size):
                overlap += rows.h[places[p]] * values[p] * u[places[p]]
            room.cross[s, e] = overlap
        coordinates.stiffness[working.column[s]] = stiffness_left(square, room.cross[s])


@inlined
def refill_cost(columns: SparseColumns, rows: Rows, size: int) -> float:
    """In steps. The squared loss's model never goes stale."""
    return 1e300 if rows.loss == _SQUARED else 0.0


@inlined
def _gradient(columns: SparseColumns, rows: Rows, room: Room, j: int, s: int) -> float:
    gradient = sparse_dot(columns, j, rows.scratch[RESIDUAL])
    for e in range(rows.force.size):
        gradient -= room.cross[s, e] * rows.force[e]
    return gradient


@inner
def _sweep(
    columns: SparseColumns,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    coordinates: Coordinates,
    goal: Goal,
) -> float:
    """Returns the largest force that moved a coefficient."""
    residual, largest = rows.scratch[RESIDUAL], 0.0
    for s in range(working.size[0]):
        j, x = working.column[s], working.x[s]
        stiffness = coordinates.stiffness[j]
        new = updated(x, _gradient(columns, rows, room, j, s), coordinates, j, goal)
        if new != x:
            places, values = entries(columns, j)
            for p in range(places.size):
                residual[places[p]] -= (new - x) * values[p] * rows.h[places[p]]
            for e in range(rows.force.size):
                rows.force[e] -= (new - x) * room.cross[s, e]
            working.x[s], largest = new, max(largest, abs(new - x) * stiffness)
    return largest


@inlined
def _bend(rows: Rows, room: Room, size: int, image: int, steps: int) -> float:
    """dᵀHd for the loss alone, from these rows of the scratch and the table."""
    total, u, d = 0.0, rows.scratch[image], room.table[steps]
    for m in range(rows.h.size):
        total += rows.h[m] * u[m] * u[m]
    for e in range(rows.force.size):
        overlap = 0.0
        for s in range(size):
            overlap += room.cross[s, e] * d[s]
        total -= overlap * overlap
    return total


@inner
def _advance(
    columns: SparseColumns, rows: Rows, room: Room, working: WorkingSet, goal: Goal
) -> bool:
    """Go along the heading to the model's minimum. Returns whether the model fell."""
    size, x, column = working.size[0], working.x, working.column
    heading, steps = room.table[HEADING][:size], room.table[TARGET]
    image, moved, count = rows.scratch[IMAGE], rows.scratch[MOVED], rows.h.size
    for m in range(count):
        image[m] = 0.0
    bend = 0.0
    for s in range(size):
        if heading[s] != 0:
            add_column(columns, column[s], heading[s], image)
            bend += curvature(goal.form, abs(x[s]), goal.lam, goal.a) * heading[s] * heading[s]
    fall, rise = dot(heading, room.table[FORCE]), _bend(rows, room, size, IMAGE, HEADING)
    if not (fall > 0 and rise > 0):
        return False
    stride = fall / max(abs(rise + bend), 1e-2 * rise)
    for _ in range(4):
        for m in range(count):
            moved[m] = stride * image[m]
        change = 0.0
        for s in range(size):
            steps[s] = stride * heading[s]
            if x[s] * (x[s] + steps[s]) < 0:
                add_column(columns, column[s], -x[s] - steps[s], moved)
                steps[s] = -x[s]
            change += penalty_change(x[s], x[s] + steps[s], goal) - working.gradient[s] * steps[s]
        if change + _bend(rows, room, size, MOVED, TARGET) / 2 <= 0:
            for m in range(count):
                rows.scratch[RESIDUAL, m] -= rows.h[m] * moved[m]
            for s in range(size):
                x[s] += steps[s]
                for e in range(rows.force.size):
                    rows.force[e] -= steps[s] * room.cross[s, e]
            return True
        stride /= 3
    return False


@inlined
def _conjugate_gradients(
    columns: SparseColumns,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    coordinates: Coordinates,
    goal: Goal,
    budget: int,
) -> tuple[int, float]:
    """Polak and Ribière's, which bear a changing support. Returns the steps and the force left."""
    force, heading, power = room.table[FORCE], room.table[HEADING], 0.0
    for taken in range(budget):
        earlier, power, overlap, largest = power, 0.0, 0.0, 0.0
        for s in range(working.size[0]):
            j, x, new = working.column[s], working.x[s], 0.0
            if x != 0:
                working.gradient[s] = _gradient(columns, rows, room, j, s)
                new = working.gradient[s] - pull(x, goal)
                scaled = new / coordinates.stiffness[j]
                power, largest = power + new * scaled, max(largest, abs(new))
                overlap += force[s] * scaled if taken else 0.0
            force[s] = new
        if largest <= goal.tol:
            return taken, largest
        momentum = max((power - overlap) / earlier, 0.0) if taken else 0.0
        for s in range(working.size[0]):
            carried = momentum * heading[s] if taken and working.x[s] != 0 else 0.0
            heading[s] = force[s] / coordinates.stiffness[working.column[s]] + carried
        if not _advance(columns, rows, room, working, goal):
            return taken, largest
    return budget, math.inf


@inlined
def minimise(
    columns: SparseColumns,
    rows: Rows,
    room: Room,
    working: WorkingSet,
    inverse: Inverse,
    coordinates: Coordinates,
    goal: Goal,
    step: Step,
) -> int:
    """Move ``working.x`` and ``rows.force`` to the model's minimum. Returns the budget, or −1.

    ``trend`` holds x as it was a λ earlier, and the first move goes on from there in a line.
    """
    for m in range(rows.h.size):
        rows.scratch[RESIDUAL, m] = rows.residual[m]
    if step.is_first:
        for s in range(working.size[0]):
            x = working.x[s]
            room.table[FORCE, s] = working.gradient[s] - pull(x, goal)
            room.table[HEADING, s], room.trend[s] = x - room.trend[s] if x != 0 else 0.0, x
        _advance(columns, rows, room, working, goal)
    # A model that is not exact is not worth solving exactly.
    tol = goal.tol if rows.loss == _SQUARED else max(goal.tol, FORCING * step.breach)
    form, lam, a, budget = goal.form, goal.lam, goal.a, step.budget
    while budget > 0:
        largest = _sweep(columns, rows, room, working, coordinates, Goal(form, lam, a, tol))
        if largest == 0:
            return budget
        nearer, most = Goal(form, lam, a, max(FALL * largest, 0.7 * tol)), min(budget, 200)
        taken, left = _conjugate_gradients(columns, rows, room, working, coordinates, nearer, most)
        budget -= 1 + taken
        if left <= tol and taken < 2:  # too little has moved for another to enter
            return budget
    return -1
