"""AMP's inner loop: one pass over the packed matrix a step, in single precision.

Three things make it fast. Each block of columns serves both Aᵀz and Ax while it is in the cache.
Ax is updated by the change in x, which is sparse and has a small rounding error. And a
column whose input is under the threshold sleeps until z has moved far enough to lift it over.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.message_passing.columns import Packed, Singles
from sparsephase.solvers.message_passing.products import GROUP, add_group, dot_group
from sparsephase.theory.annealing import Schedule, next_theta, penalty_at
from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats, Form
from sparsephase.theory.score import continuity_limit, score, score_slope, shrink

BLOCK = 128
#: A zero estimate's damped value is dropped below this share of the threshold.
FORGET = 1e-3
#: A gap this large means that the run has diverged.
BLOWN_UP = 1e4


class Vectors(NamedTuple):
    """What the steps update in place."""

    estimate: Floats  # η(r), with exact zeros
    x: Floats  # its damped average
    residual: Floats  # y − A·estimate
    z: Floats
    direction: Singles  # z over the threshold plus the noise, padded
    change: Singles  # A times the change in the estimate, padded
    rounding: Floats  # what the packed columns miss of Aᵀz
    wake_at: Floats  # the distance up to which each column sleeps


class Progress(NamedTuple):
    step: int
    theta: float
    #: What must reach zero: the threshold plus the noise in recovery, the move in regression.
    gap: float
    #: The threshold over the threshold plus the noise.
    level: float
    #: Bounds how far any column's input has moved towards the threshold, over all steps.
    distance: float


@kernel
def _find_slopes(form: Form, theta: float, lam: float, a: float, x: Floats, slopes: Floats) -> None:
    """By itself, this loop gets a vectorised copy for each penalty."""
    for k in range(x.size):
        slopes[k] = score_slope(form, x[k], theta, lam, a)


@kernel
def denoise(
    form: Form, theta: float, lam: float, a: float, count: int, r: Floats, slopes: Floats
) -> None:
    """Replace the first inputs by η, and give η′."""
    if theta < continuity_limit(form, a):  # this loop vectorises; the general one does not
        for k in range(count):
            r[k] = math.copysign(shrink(form, abs(r[k]), theta, lam, a), r[k]) + 0.0
    else:
        for k in range(count):
            r[k] = score(form, r[k], theta, lam, a)
    _find_slopes(form, theta, lam, a, r[:count], slopes)


@kernel(fastmath={"reassoc"})
def _rms(values: Floats) -> float:
    total = 0.0
    for j in range(values.size):
        total += values[j] * values[j]
    return math.sqrt(total / values.size)


@kernel(fastmath={"reassoc"})
def _turn(direction: Singles, z: Floats, factor: float) -> float:
    """Set the direction to factor·z, and return how far it moved."""
    total = np.float32(0)
    for j in range(z.size):
        new = np.float32(factor * z[j])
        total += (new - direction[j]) * (new - direction[j])
        direction[j] = new
    return math.sqrt(total)


@kernel(fastmath={"reassoc"})
def _update_z(vectors: Vectors, onsager: float, fresh: float) -> float:
    """z⁺ = y − Ax + bz, damped. Returns the root mean square of the undamped move."""
    residual, z, change = vectors.residual, vectors.z, vectors.change
    total = 0.0
    for j in range(z.size):
        residual[j] -= change[j]
        change[j] = 0
        move = residual[j] + (onsager - 1) * z[j]
        z[j] += fresh * move
        total += move * move
    return math.sqrt(total / z.size)


@kernel
def advance(
    packed: Packed,
    vectors: Vectors,
    progress: Progress,
    schedule: Schedule,
    quantum: float,
    longest: float,
    damping: float,
    onsager: bool,
    last_step: int,
    least_gap: float,
) -> Progress:
    """Step until ``last_step``, or until the gap is down to ``least_gap`` or has blown up.

    The columns are ``quantum * packed``, and ``longest`` is their largest norm. x, z and θ are
    all damped alike, which keeps the Onsager term exact.
    """
    estimate, x, rounding, wake_at = vectors.estimate, vectors.x, vectors.rounding, vectors.wake_at
    step, theta, gap, level, distance = progress
    n, alpha, fresh = x.size, vectors.z.size / x.size, 1 - damping
    blocks = (n + BLOCK - 1) // BLOCK
    # A last group is filled up with earlier entries, which do no harm.
    chosen: NDArray[np.uint64] = np.zeros(BLOCK + GROUP, np.uint64)
    numbers = np.zeros(BLOCK + GROUP, np.float32)
    dots, r, slopes = np.zeros(BLOCK), np.zeros(BLOCK), np.zeros(BLOCK)
    while step < last_step and least_gap < gap < BLOWN_UP:
        s = _rms(vectors.z)
        lam, a = penalty_at(schedule, step, theta, s)
        unit = theta * lam + s
        per_unit = 1 / unit
        distance += longest * _turn(vectors.direction, vectors.z, per_unit)
        distance += abs(theta * lam / unit - level)
        level = theta * lam / unit
        if theta >= continuity_limit(schedule.form, a):
            distance += 1  # η can now jump from under θλ, so wake every column
        total_slope = moved = 0.0
        for turn in range(blocks):
            # Back and forth, so that a pass starts with the columns that are still in the cache.
            first = BLOCK * (blocks - 1 - turn if step % 2 else turn)
            awake = 0
            for i in range(np.uint64(first), np.uint64(min(first + BLOCK, n))):
                chosen[np.uint64(awake)] = i
                awake += wake_at[i] <= distance
            for k in range(0, awake, GROUP):
                dot_group(packed, chosen, numbers, vectors.direction, k)
            for k in range(awake):
                dots[k] = unit * quantum * numbers[k] + rounding[chosen[k]]
                r[k] = x[chosen[k]] + dots[k]
            denoise(schedule.form, theta, lam, a, awake, r, slopes)
            changed = 0
            for k in range(awake):
                i, new = chosen[k], r[k]
                total_slope += slopes[k]
                moved += (new - x[i]) * (new - x[i])
                damped = x[i] + fresh * (new - x[i])
                sleeps = (new == 0) & (abs(damped) < FORGET * theta * lam)
                x[i] = 0.0 if sleeps else damped
                wake_at[i] = distance + level - abs(dots[k]) * per_unit if sleeps else 0.0
                chosen[np.uint64(changed)] = i
                numbers[np.uint64(changed)] = quantum * (new - estimate[i])
                changed += new != estimate[i]
                estimate[i] = new
            for k in range(GROUP):
                numbers[changed + k] = 0
            for k in range(0, changed, GROUP):
                add_group(packed, chosen, numbers, vectors.change, k)
        moved = math.sqrt(moved / n)
        moved += _update_z(vectors, total_slope / (n * alpha) if onsager else 0.0, fresh)
        if schedule.weight == 0:
            total_slope = max(total_slope, 1.0)  # or an empty estimate would set θ to 0
        rise = next_theta(schedule, theta, a, total_slope / n, alpha) - theta
        moved += abs(rise) * lam + theta * (lam - schedule.lam)
        gap = moved / unit if schedule.weight > 0 and s < BLOWN_UP else unit
        theta = max(theta + fresh * rise, 1e-30 * s / lam)
        step += 1
    return Progress(step, theta, gap, level, distance)
