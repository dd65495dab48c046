"""Follows the solution as λ falls, for any loss and either layout: a proximal Newton method.

Each step goes to the minimum of the local model, and is taken only if the objective falls. If not,
it is shortened; and then the model is stiffened, at most until it bounds the loss from above.
"""

import math

from sparsephase.solvers.descent import dense_model, sparse_model
from sparsephase.solvers.descent.anneal import (
    CONVERGED,
    LONGEST_STEP,
    NEAR,
    OUT_OF_ITERATIONS,
    Course,
    admit,
    goal_at,
    most_admitted,
)
from sparsephase.solvers.descent.inverse import Inverse, clear
from sparsephase.solvers.descent.layouts import add_columns, by_layout, column_dots
from sparsephase.solvers.descent.local_model import Room, Rows, Step, find_residual, reweigh
from sparsephase.solvers.descent.loops import add_rows, dot, inlined, outer
from sparsephase.solvers.descent.screen import Screen, find_suspects
from sparsephase.solvers.descent.sweeps import Coordinates, Goal, penalty_change, pull
from sparsephase.solvers.descent.working_set import WorkingSet
from sparsephase.solvers.status import Status
from sparsephase.theory.losses import loss_value
from sparsephase.theory.penalties import Floats

fill = by_layout(dense_model.fill, sparse_model.fill)
refill_cost = by_layout(dense_model.refill_cost, sparse_model.refill_cost)
minimise = by_layout(dense_model.minimise, sparse_model.minimise)

DIVERGED = Status.DIVERGED.value

# What is carried from one λ to the next.
(
    DEBT,  # the steps that a fresh model would have saved; ∞ if there is no model yet
    DAMPING,
    IS_NEW,  # whether no step has been tried at this λ
) = range(3)

#: A step counts as so many sweeps of the budget.
STEP_COST = 20
SHORTENINGS = 6
#: Where coefficients run away the gradient vanishes, yet each step moves some predictor by about
#: 1. So a solution must also have stopped moving,
SETTLED = 0.02
#: and has run away after this many such steps with no gradient to speak of.
DRIFTS = 4


@inlined
def _breach(rows: Rows, working: WorkingSet, goal: Goal) -> float:
    """The KKT residual over the working set and the free columns."""
    worst = 0.0
    for s in range(working.size[0]):
        x, gradient = working.x[s], working.gradient[s]
        worst = max(worst, abs(gradient - pull(x, goal)) if x != 0 else abs(gradient) - goal.lam)
    for free in rows.free:
        worst = max(worst, abs(dot(rows.residual, free)))
    return worst


@inlined
def _separates(rows: Rows, working: WorkingSet, goal: Goal) -> bool:
    """Whether a larger multiple of the model fits every row better, at no cost."""
    held = wrong = 0
    for s in range(working.size[0]):
        held += working.x[s] != 0 and pull(working.x[s], goal) != 0
    for m in range(0 if held else rows.y.size):
        wrong += rows.weights[m] > 0 and (rows.y[m] - 0.5) * rows.z[m] <= 0
    return held + wrong == 0


@inlined
def _find_step(rows: Rows, room: Room, working: WorkingSet, screen: Screen) -> None:
    """The predictors' step, from that of x."""
    shift = screen.gradients
    for j in range(shift.size):
        shift[j] = 0.0
    for m in range(rows.step.size):
        rows.step[m] = 0.0
    for s in range(working.size[0]):
        shift[working.column[s]] = working.x[s] - room.before[s]
    add_columns(screen.columns, shift, rows.step[: rows.y.size])
    add_rows(rows.step, rows.basis, rows.force)


@inlined
def _try_step(rows: Rows, allowance: float) -> float:
    """Take the step, unless the loss rises by more than this. Returns its longest move, or −1."""
    after, step, longest, change = rows.scratch[0], rows.step, 0.0, 0.0
    find_residual(rows, after, 1.0)
    for m in range(rows.y.size):
        longest = max(longest, abs(step[m]))
        change -= (rows.residual[m] + after[m]) * step[m] / 2
    # That is the trapezoid rule, which does not cancel, but holds only for a short step.
    if longest > 1:
        change = 0.0
        for m in range(rows.y.size):
            z, y = rows.z[m], rows.y[m]
            rise = loss_value(rows.loss, z + step[m], y) - loss_value(rows.loss, z, y)
            change += rows.weights[m] * rise
    if not change <= allowance:
        return -1.0
    for m in range(rows.y.size):
        rows.residual[m] = after[m]
    for m in range(step.size):
        rows.z[m] += step[m]
    return longest


@inlined
def _search(
    rows: Rows, room: Room, working: WorkingSet, goal: Goal, tries: int, is_sure: bool
) -> tuple[float, bool]:
    """Shorten the step until it is taken. Returns as ``_try_step``, and whether it was whole."""
    x, before = working.x[: working.size[0]], room.before
    for tried in range(1, tries + 1):
        allowance = math.inf if is_sure else 0.0
        for s in range(x.size):
            allowance -= penalty_change(before[s], x[s], goal)
        longest = _try_step(rows, allowance)
        if longest >= 0:
            return longest, tried == 1
        for s in range(x.size):
            x[s] = before[s] + (x[s] - before[s]) * (0.25 if tried < tries else 0.0)
        for m in range(rows.step.size):
            rows.step[m] *= 0.25
    return -1.0, False


@inlined
def _settle(
    rows: Rows,
    room: Room,
    working: WorkingSet,
    inverse: Inverse,
    screen: Screen,
    coordinates: Coordinates,
    course: Course,
    carried: Floats,
    goal: Goal,
    may_run: bool,
) -> int:
    """Minimise over the working set. Returns a ``Status``."""
    size, columns, budget = working.size[0], screen.columns, course.max_sweeps
    steps, drifts, moved, worst = 0, 0, 0.0, math.inf
    while True:
        earlier, worst = worst, _breach(rows, working, goal)
        if may_run and _separates(rows, working, goal):
            return DIVERGED
        is_moving = may_run and moved > SETTLED
        if worst <= goal.tol and not is_moving:
            return CONVERGED
        is_flat = is_moving and worst <= max(goal.tol, 1e-6 * goal.lam)
        drifts = drifts + 1 if is_flat and moved > 0.5 else 0
        if drifts == DRIFTS or budget <= 0:
            return DIVERGED if drifts == DRIFTS else OUT_OF_ITERATIONS

        carried[DEBT] += steps > 1
        is_slow = is_flat or (steps > 1 and worst > 0.6 * earlier)
        is_fresh = is_slow or carried[DEBT] >= refill_cost(columns, rows, size) * (
            1 if steps == 0 else 2
        )
        if is_fresh:
            reweigh(rows, carried[DAMPING])
            fill(columns, rows, room, working, coordinates, room.slots[:size])
            clear(inverse)
            carried[DEBT] = 0.0
        for e in range(rows.force.size):
            rows.force[e] = dot(rows.residual, rows.basis[e])
        for s in range(size):
            room.before[s] = working.x[s]
            working.gradient[s] -= dot(rows.force, room.cross[s])
        tol = max(min(0.5 * goal.tol, 0.1 * worst), course.least_tol / 2)
        nearer = Goal(goal.form, goal.lam, goal.a, tol)
        # Far from the solution a model may not settle, and must leave some budget to the next.
        step = Step(budget // 4 + 1, worst, carried[IS_NEW] > 0, is_fresh)
        left = minimise(columns, rows, room, working, inverse, coordinates, nearer, step)
        steps, budget, carried[IS_NEW] = steps + 1, budget - step.budget + left - STEP_COST, 0.0

        _find_step(rows, room, working, screen)
        damping = carried[DAMPING]
        tries, is_sure = SHORTENINGS if is_fresh else 1, is_fresh and damping == 1
        longest, is_whole = _search(rows, room, working, goal, tries, is_sure)
        if longest >= 0:
            moved = longest if is_whole and not damping else max(longest, moved)
            carried[DAMPING] = damping / 16 if damping > 1e-6 else 0.0
        elif is_fresh:
            carried[DAMPING] = min(max(16 * damping, 16.0**-3), 1.0)
        if damping or not is_whole:
            carried[DEBT] = math.inf
        column_dots(columns, working.column[:size], rows.residual, working.gradient)


@outer
def follow(
    rows: Rows,
    room: Room,
    working: WorkingSet,
    inverse: Inverse,
    screen: Screen,
    coordinates: Coordinates,
    course: Course,
    free_coef: Floats,
    carried: Floats,
    may_run: bool,
    k: int,
    lam: float,
    stop: int,
) -> tuple[int, float, bool]:
    """Solve at λ, then go on to lams[k:stop]. Returns k and λ again, and whether slots ran out.

    It returns early after a point that has run away.
    """
    if carried[DEBT] == math.inf:
        find_residual(rows, rows.residual, 0.0)
        reweigh(rows, 0.0)
        chosen = working.column[: working.size[0]]
        column_dots(screen.columns, chosen, rows.residual, working.gradient)
    while k < stop:
        x, goal = course.coef[k], goal_at(course, lam)
        status = _settle(
            rows, room, working, inverse, screen, coordinates, course, carried, goal, may_run
        )
        for s in range(working.size[0]):
            x[working.column[s]] = working.x[s]
        if status != DIVERGED and working.size[0] < x.size:
            found = find_suspects(screen, rows.residual, NEAR * lam)
            if working.size[0] + most_admitted(working, found) > working.x.size:
                return k, lam, True
            slots, entering = admit(working, inverse, screen, coordinates, lam, found)
            fill(screen.columns, rows, room, working, coordinates, slots)
            for s in slots:
                room.trend[s], room.foreseen[s] = 0.0, math.nan
            if entering and status == CONVERGED:
                continue
        if lam == course.lams[k] or status == DIVERGED:
            for e in range(len(rows.free)):
                free_coef[k, e] = rows.z[rows.y.size + e]
            course.status[k], k = status, k + 1
            if status == DIVERGED:
                break
        if k < course.lams.size:
            lam, carried[IS_NEW] = max(course.lams[k], LONGEST_STEP * lam), 1.0
    return k, lam, False
