"""Follows the solution as λ falls: descend on the working set, screen the rest, and repeat."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.descent.inverse import Inverse, empty_inverse
from sparsephase.solvers.descent.loops import Indices, aligned, copied_into, inlined, inner, outer
from sparsephase.solvers.descent.newton import ROWS, newton_step
from sparsephase.solvers.descent.screen import Screen, find_suspects, residual_into
from sparsephase.solvers.descent.sweeps import Coordinates, Goal, sweep
from sparsephase.solvers.descent.working_set import WorkingSet, empty_working_set, fill_gram
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats, Form

#: λ falls by at most this factor at a time.
LONGEST_STEP = 0.9
#: A column joins the working set when its gradient is this fraction of what it needs to enter,
NEAR = 0.95
#: and may lose its slot below this one.
FAR = 0.82

CONVERGED, OUT_OF_ITERATIONS = Status.CONVERGED.value, Status.OUT_OF_ITERATIONS.value


class Course(NamedTuple):
    """The λ to visit, the accuracy wanted, and room for the results."""

    form: Form
    a: float
    lams: Floats
    tol: float
    least_tol: float
    max_sweeps: int
    coef: Floats
    status: NDArray[np.int8]


@inner
def goal_at(course: Course, lam: float) -> Goal:
    # A tolerance near λ would not tell the support, and none can be finer than rounding.
    return Goal(course.form, lam, course.a, max(min(course.tol, 1e-3 * lam), course.least_tol))


@inlined
def descend(
    working: WorkingSet,
    inverse: Inverse,
    table: Floats,
    coordinates: Coordinates,
    goal: Goal,
    budget: int,
) -> int:
    """Minimise over the working set. Returns what is left of the budget, or −1 if it ran out.

    A sweep costs one, and so does each leg of a Newton step.
    """
    plain_sweeps, pause = 0, 1
    while budget > 0:
        if plain_sweeps == 0:
            legs, spoilt = newton_step(working, inverse, table, goal, budget)
            budget -= legs
            if spoilt:
                plain_sweeps, pause = pause, 2 * pause
        if plain_sweeps == 0 and sweep(working, coordinates, goal, zeros_only=True):
            continue
        if not sweep(working, coordinates, goal, zeros_only=False):
            return budget
        budget, plain_sweeps = budget - 1, max(plain_sweeps - 1, 0)
    return -1


@inlined
def _nearest_first(screen: Screen, count: int, wanted: int) -> None:
    """Bring the suspects that are nearest to entering to the front."""
    suspects, gradients = screen.suspects, screen.gradients
    for k in range(wanted):
        best, most = k, 0.0
        for other in range(k, count):
            nearness = screen.bound[suspects[other]] / screen.bar[suspects[other]]
            if nearness > most:
                best, most = other, nearness
        suspects[k], suspects[best] = suspects[best], suspects[k]
        gradients[k], gradients[best] = gradients[best], gradients[k]


@inlined
def most_admitted(working: WorkingSet, found: int) -> int:
    return min(found, 16 + working.size[0] // 4)


@inlined
def admit(
    working: WorkingSet,
    inverse: Inverse,
    screen: Screen,
    coordinates: Coordinates,
    lam: float,
    found: int,
) -> tuple[Indices, bool]:
    """Give the nearest suspects slots, idle ones first. Returns those slots, rising, and whether
    any is past entering."""
    count = most_admitted(working, found)
    _nearest_first(screen, found, count)
    slots, s, entering = screen.suspects[:count], 0, False
    for k in range(count):
        while s < working.size[0]:
            j = working.column[s]
            unused = working.x[s] == 0 and inverse.member[s] < 0
            if unused and abs(working.gradient[s]) < FAR * lam * coordinates.entry[j]:
                screen.bar[j] = coordinates.entry[j] / screen.norms[j]
                break
            s += 1
        j = screen.suspects[k]
        entering |= screen.bound[j] > lam * screen.bar[j]
        working.column[s], working.x[s], working.gradient[s] = j, 0.0, screen.gradients[k]
        screen.bar[j], slots[k] = math.inf, s
        s += 1
        working.size[0] = max(working.size[0], s)
    return slots, entering


@outer
def _follow(
    working: WorkingSet,
    inverse: Inverse,
    table: Floats,
    screen: Screen,
    coordinates: Coordinates,
    course: Course,
    k: int,
    lam: float,
    stop: int,
) -> tuple[int, float, bool]:
    """Solve at λ, then go on to lams[k:stop]. Returns k and λ again, and whether slots ran out."""
    budget = course.max_sweeps
    while k < stop:
        x = course.coef[k]
        budget = descend(working, inverse, table, coordinates, goal_at(course, lam), budget)
        for s in range(working.size[0]):
            x[working.column[s]] = working.x[s]
        if working.size[0] < x.size:
            residual_into(screen.residuals[1], screen, x)
            found = find_suspects(screen, screen.residuals[1], NEAR * lam)
            if working.size[0] + most_admitted(working, found) > working.x.size:
                return k, lam, True
            slots, entering = admit(working, inverse, screen, coordinates, lam, found)
            fill_gram(working, screen.columns, slots)
            if entering and budget >= 0:
                continue
        if lam == course.lams[k]:
            course.status[k] = CONVERGED if budget >= 0 else OUT_OF_ITERATIONS
            k += 1
        if k < course.lams.size:
            lam, budget = max(course.lams[k], LONGEST_STEP * lam), course.max_sweeps
    return k, lam, False


def follow(
    working: WorkingSet, screen: Screen, coordinates: Coordinates, course: Course, lam: float
) -> None:
    """Fill in the course's results, annealing from this λ, and making room as it is needed."""
    (steps, count), k, capacity = course.coef.shape, 0, working.x.size
    inverse, table = empty_inverse(capacity), aligned(ROWS, capacity)
    while k < steps:
        # A large problem comes back after each λ, so that Ctrl-C is heard.
        stop = k + 1 if capacity > 1000 else steps
        k, lam, full = _follow(working, inverse, table, screen, coordinates, course, k, lam, stop)
        if full:
            capacity = min(capacity * 3 // 2 + 16, count)
            working = copied_into(empty_working_set(capacity), working)
            inverse, table = copied_into(empty_inverse(capacity), inverse), aligned(ROWS, capacity)
