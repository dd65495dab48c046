"""Cyclic coordinate descent: each coefficient in turn moves to its own global minimum."""

import math
from typing import NamedTuple

from sparsephase.solvers.descent.loops import inlined, inner, outer
from sparsephase.solvers.descent.working_set import WorkingSet
from sparsephase.theory.penalties import Floats, Form
from sparsephase.theory.score import continuity_limit, curvature, score, slope, value


class Coordinates(NamedTuple):
    """What descent needs to know of each column."""

    stiffness: Floats  # its squared norm, 1/θ
    entry: Floats  # the |gradient|/λ at which its coefficient leaves 0
    #: Whether a coefficient may cross a barrier. A model that holds only nearby cannot judge that.
    jumps: bool = True


class Goal(NamedTuple):
    """The penalty at one λ, and the KKT residual to reach."""

    form: Form
    lam: float
    a: float
    tol: float


@outer
def find_entries(coordinates: Coordinates, form: Form, a: float) -> None:
    """Fill in ``entry``: 1, or less where the score function jumps, or ∞ for a zero column."""
    for j in range(coordinates.entry.size):
        theta = 1 / coordinates.stiffness[j]
        low, high = 0.0, 1.0
        if theta == math.inf:
            high = math.inf
        elif theta >= continuity_limit(form, a):
            while high - low > 1e-10 * high:
                middle = (low + high) / 2
                if score(form, middle * theta, theta, 1.0, a) == 0:
                    low = middle
                else:
                    high = middle
        coordinates.entry[j] = high


@inlined
def pull(x: float, goal: Goal) -> float:
    """The penalty's derivative at x ≠ 0."""
    return math.copysign(slope(goal.form, abs(x), goal.lam, goal.a), x)


@inlined
def penalty_change(old: float, new: float, goal: Goal) -> float:
    """J(new) − J(old). A very short move takes the trapezoid rule, which does not cancel."""
    form, lam, a, _ = goal
    if abs(new - old) < 1e-5 * abs(old):
        return (pull(old, goal) + pull(new, goal)) * (new - old) / 2
    return value(form, abs(new), lam, a) - value(form, abs(old), lam, a) if new != old else 0.0


@inlined
def updated(x: float, gradient: float, coordinates: Coordinates, j: int, goal: Goal) -> float:
    """The coordinate's minimiser, or x itself if that is within the tolerance."""
    form, lam, a, tol = goal
    stiffness, entry = coordinates.stiffness[j], coordinates.entry[j]
    if x == 0 and abs(gradient) <= lam * entry + tol:
        return x
    stationary = x != 0 and abs(gradient - pull(x, goal)) <= tol
    is_convex = stiffness * continuity_limit(form, a) > 1
    if stationary and (is_convex or not coordinates.jumps):
        return x
    if not (is_convex or coordinates.jumps):  # downhill, with J's concave part as its tangent
        stiffness += max(curvature(form, abs(x), lam, a), form.ridge)
        new = x + (gradient - pull(x if x != 0 else math.copysign(0.0, gradient), goal)) / stiffness
        return new if new * x >= 0 else 0.0
    best = score(form, x + gradient / stiffness, 1 / stiffness, lam, a)
    return x if stationary and best != 0 and abs(best - x) * stiffness <= tol else best


@inner
def sweep(working: WorkingSet, coordinates: Coordinates, goal: Goal, zeros_only: bool) -> bool:
    """One pass over the working set, by its Gram matrix. Returns whether anything moved."""
    x, gradient = working.x, working.gradient[: working.size[0]]
    moved = False
    for s in range(gradient.size):
        if zeros_only and x[s] != 0:
            continue
        j = working.column[s]
        new = updated(x[s], gradient[s], coordinates, j, goal)
        if new != x[s]:
            step, overlaps = new - x[s], working.gram[s]
            for i in range(gradient.size):
                gradient[i] -= step * overlaps[i]
            x[s], moved = new, True
    return moved


@outer
def plain_descent(
    columns: Floats,
    residual: Floats,
    x: Floats,
    coordinates: Coordinates,
    goal: Goal,
    max_sweeps: int,
) -> bool:
    """Sweep over every column, by the residual, until nothing moves. Returns whether it did end."""
    for _ in range(max_sweeps):
        moved = False
        for j in range(x.size):
            column, gradient = columns[j], 0.0
            for m in range(column.size):
                gradient += column[m] * residual[m]
            new = updated(x[j], gradient, coordinates, j, goal)
            if new != x[j]:
                step = new - x[j]
                for m in range(column.size):
                    residual[m] -= step * column[m]
                x[j], moved = new, True
        if not moved:
            return True
    return False
