"""Newton steps on the support, which never raise the objective.

A step is a walk. It heads for the minimum of the present quadratic piece, and stops wherever a
coefficient reaches 0 or a knot, to revise the inverse Hessian and turn. Where that inverse is
only close (a smooth penalty, or a saddle), the walk is conjugate gradients preconditioned by it.
"""

import math

from sparsephase.solvers.descent.inverse import Inverse, add_solution, clear, diagonal, drop, revise
from sparsephase.solvers.descent.loops import add_rows, dot, exceeds, inlined, inner
from sparsephase.solvers.descent.sweeps import Goal, pull
from sparsephase.solvers.descent.working_set import WorkingSet
from sparsephase.theory.penalties import Floats
from sparsephase.theory.score import curvature, next_knot, slope

# The rows of a walk's table, which has a column for each member of the inverse.
ROWS = 13
(
    X,
    FORCE,  # minus the objective's gradient
    PULL,  # the penalty's derivative, kept up if it is smooth
    BEND,  # J″ at x
    NEXT_PULL,  # those two at the end of the leg
    NEXT_BEND,
    LOW,  # the ends of the piece that holds x
    HIGH,
    NEWTON,  # H⁻¹·force
    HEADING,
    PUSH,  # H·heading
    EXCESS,  # the change of force that H did not foresee
    SHIFT,  # by slot: how far back the walk began
) = range(ROWS)

#: A smooth penalty's curvature is revised once it would change a pivot by this fraction.
STALE = 0.2
#: Legs in a row that may end short of a boundary before the walk does.
PATIENCE = 8


@inlined
def _match(inverse: Inverse, working: WorkingSet, goal: Goal, wanted: Floats) -> None:
    """Bring the inverse to the present support and curvatures, stiffening before softening."""
    form, lam, a, _ = goal
    slack = 0.0 if form.piecewise_quadratic else STALE
    for s in range(working.size[0]):
        x = working.x[s]
        wanted[s] = curvature(form, abs(x), lam, a) if x != 0 else math.inf
    for softening in (False, True):
        for s in range(working.size[0]):
            i = inverse.member[s]
            held = inverse.curvature[i] if i >= 0 else math.inf
            if wanted[s] == held or (wanted[s] < held) != softening:
                continue
            if i < 0 or abs((wanted[s] - held) * diagonal(inverse, i)) > slack:
                revise(inverse, working.gram, s, wanted[s])
                if wanted[s] == math.inf:
                    drop(inverse, s)


@inlined
def _locate(table: Floats, i: int, goal: Goal) -> None:
    """Note the curvature at member i, and the ends of its piece."""
    form, lam, a, _ = goal
    x = table[X, i]
    near, far = 0.0, next_knot(form, 0.0, lam, a)
    while far <= abs(x) < math.inf:
        near, far = far, next_knot(form, far, lam, a)
    table[LOW, i], table[HIGH, i] = (near, far) if x > 0 else (-far, -near)
    table[BEND, i] = curvature(form, abs(x), lam, a)


@inner
def _look_ahead(table: Floats, size: int, goal: Goal, stride: float) -> float:
    """Evaluate a smooth penalty at the end of a leg. Returns how much it can stiffen on the way.

    J″ is monotone on a piece, so its larger value at the leg's two ends bounds the objective.
    """
    form, lam, a, _ = goal
    stiffening = 0.0
    for i in range(size):
        x, heading = table[X, i], table[HEADING, i]
        there = abs(x + stride * heading)
        table[NEXT_PULL, i] = math.copysign(slope(form, there, lam, a), x)
        table[NEXT_BEND, i] = bend = curvature(form, there, lam, a)
        stiffening += max(bend - table[BEND, i], 0.0) * heading * heading
    return stiffening


@inlined
def _stride(table: Floats, inverse: Inverse, goal: Goal) -> tuple[float, int]:
    """How far to go along the heading, and the member that blocks the way there, or −1."""
    size = inverse.size[0]
    x, heading, bend = table[X], table[HEADING][:size], table[BEND]
    fall, rise = dot(heading, table[FORCE]), dot(heading, table[PUSH])
    if not fall > 0:
        return 0.0, -1
    for i in range(size):
        rise += (bend[i] - inverse.curvature[i]) * heading[i] * heading[i]
    stride, blocker = fall / max(rise, 1e-3 * fall), -1
    for i in range(size):
        reached = x[i] + stride * heading[i]
        if reached <= table[LOW, i] or reached >= table[HIGH, i]:
            end = table[HIGH, i] if heading[i] > 0 else table[LOW, i]
            stride, blocker = (end - x[i]) / heading[i], i
    if not goal.form.piecewise_quadratic:
        rise += _look_ahead(table, size, goal, stride)
        if stride * rise > 1.5 * fall:
            stride, blocker = fall / rise, -1
            _look_ahead(table, size, goal, stride)
    return stride, blocker


@inlined
def _advance(table: Floats, inverse: Inverse, goal: Goal, stride: float) -> None:
    """Move along the heading, and carry the force and the Newton direction along."""
    size = inverse.size[0]
    x, heading, bend, excess = table[X], table[HEADING], table[BEND], table[EXCESS][:size]
    if goal.form.piecewise_quadratic:
        for i in range(size):
            excess[i] = (inverse.curvature[i] - bend[i]) * stride * heading[i]
    else:
        for i in range(size):
            change = table[NEXT_PULL, i] - table[PULL, i]
            excess[i] = inverse.curvature[i] * stride * heading[i] - change
            table[PULL, i], bend[i] = table[NEXT_PULL, i], table[NEXT_BEND, i]
    force, newton, push = table[FORCE], table[NEWTON][:size], table[PUSH]
    for i in range(size):
        x[i] += stride * heading[i]
        force[i] += excess[i] - stride * push[i]
        newton[i] -= stride * heading[i]
    if exceeds(excess, 0.0):
        add_solution(newton, inverse, excess)


@inlined
def _cross(table: Floats, inverse: Inverse, gram: Floats, goal: Goal, i: int) -> None:
    """Take member i into its next piece, or out of the support."""
    heading, slot = table[HEADING, i], inverse.slot[i]
    end = table[HIGH, i] if heading > 0 else table[LOW, i]
    table[X, i] = end + math.copysign(1e-14 * end, heading)
    _locate(table, i, goal)
    scale, v = revise(inverse, gram, slot, table[BEND, i] if end != 0 else math.inf)
    scale *= dot(v, table[FORCE])
    for j in range(v.size):
        table[NEWTON, j] += scale * v[j]
    if end == 0:
        drop(inverse, slot)
        for row in range(SHIFT):
            table[row, i] = table[row, v.size - 1]


@inlined
def _walk(table: Floats, inverse: Inverse, gram: Floats, goal: Goal, max_legs: int) -> int:
    """Walk until the force is spent. Returns the number of legs."""
    force, newton, heading, push = table[FORCE], table[NEWTON], table[HEADING], table[PUSH]
    legs = unblocked = 0
    power = 0.0
    while legs < max_legs and unblocked < PATIENCE:
        size = inverse.size[0]
        earlier, power = power, dot(force[:size], newton)
        momentum = power / earlier if unblocked else 0.0
        for i in range(size):
            heading[i] = newton[i] + momentum * heading[i]
            push[i] = force[i] + momentum * push[i]
        stride, blocker = _stride(table, inverse, goal)
        legs, unblocked = legs + 1, unblocked + 1
        if stride == 0 and blocker < 0:
            break
        _advance(table, inverse, goal, stride)
        if blocker >= 0:
            _cross(table, inverse, gram, goal, blocker)
            unblocked = 0
        elif not exceeds(force[:size], 0.8 * goal.tol):
            break
    return legs


@inlined
def newton_step(
    working: WorkingSet, inverse: Inverse, table: Floats, goal: Goal, max_legs: int
) -> tuple[int, bool]:
    """Minimise over the support. Returns the legs walked, and whether rounding spoilt the step.

    A spoilt step is not taken, and the inverse starts afresh.
    """
    _match(inverse, working, goal, table[SHIFT])
    size, slots = inverse.size[0], working.size[0]
    gradient, shift = working.gradient[:slots], table[SHIFT][:slots]
    for i in range(size):
        s = inverse.slot[i]
        table[X, i], table[PULL, i] = working.x[s], pull(working.x[s], goal)
        table[FORCE, i] = gradient[s] - table[PULL, i]
        table[NEWTON, i] = table[HEADING, i] = table[PUSH, i] = 0.0
        _locate(table, i, goal)
    force = table[FORCE][:size]
    allowed_drift = 1e-2 * math.sqrt(dot(force, force)) + goal.tol / 4
    add_solution(table[NEWTON][:size], inverse, force)

    legs = _walk(table, inverse, working.gram, goal, max_legs)

    # The walk trusted the inverse. The Gram matrix now checks the force that it ended with.
    updated = table[EXCESS][:slots]
    for s in range(slots):
        i = inverse.member[s]
        shift[s], updated[s] = working.x[s] - (table[X, i] if i >= 0 else 0.0), gradient[s]
    add_rows(updated, working.gram, shift)
    for i in range(inverse.size[0]):
        drift = updated[inverse.slot[i]] - pull(table[X, i], goal) - table[FORCE, i]
        if not abs(drift) <= allowed_drift:
            clear(inverse)
            return legs, True
    for s in range(slots):
        working.x[s], gradient[s] = working.x[s] - shift[s], updated[s]
    return legs, False
