"""The replica-symmetric equations of the logistic loss at one (λ, a), for x = log(θ, b, s).

The score function's input is r = b·x0 + s·z. With ``outcomes``' f, and V = θ·E[η′]/α,

    1/θ = E[−∂f/∂ω]        b = θ·E[∂f/∂z0]        s² = θ²·E[f²]

Past the continuity limit, a is raised just enough to keep η continuous. So x goes on where there
is no solution, as a solver does, and leads to the solution beyond.
"""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.theory.channel import overlaps
from sparsephase.theory.jit import kernel
from sparsephase.theory.losses import LOGISTIC
from sparsephase.theory.model import Ensemble
from sparsephase.theory.outcomes import chance_table, fresh_row, mean_curvature, row_averages
from sparsephase.theory.penalties import Floats, Form, Penalty
from sparsephase.theory.score import a_with_limit, continuity_limit

#: A θ this many times its limit does not come back: the estimate runs away, as on separable data.
_RUNAWAY = 3.0
#: The quadrature's own error can be this large, so a smaller drift may be none.
_ROUGHNESS = 1e-7


class Problem(NamedTuple):
    """A penalty's form and an ensemble, in the form that kernels take."""

    form: Form
    alpha: float
    rho: float
    signal_var: float
    non_zeros: Floats
    chances: Floats
    #: The root mean square of the empty estimate's residual, y − ½.
    scale: float
    #: The longest step in log λ when following a solution.
    stride: float


def problem(penalty: Penalty, ensemble: Ensemble, stride: float = 0.125) -> Problem:
    ensemble.check_theory()
    alpha, rho, power = float(ensemble.alpha), float(ensemble.rho), ensemble.signal_var
    law, scale = ensemble.non_zeros(), ensemble.rms_y()
    return Problem(penalty.form, alpha, rho, power, law, chance_table(), scale, float(stride))


def true_curvature(p: Problem) -> float:
    """E[ℓ″(z0)], which is also the b/θ of the empty estimate."""
    return mean_curvature(p.chances, p.rho * p.signal_var / p.alpha)


def when_empty(p: Problem) -> Floats:
    """θ, b and s while the estimate is 0."""
    return np.array([1.0, true_curvature(p), p.scale]) / LOGISTIC.most_curvature


class Point(NamedTuple):
    """What the equations make of an x."""

    #: How far they would move each of its parts.
    drift: tuple[float, float, float]
    eps_x: float
    cosine: float
    tp: float
    fp: float
    #: These four are given only on request.
    at: float
    train_loss: float
    test_loss: float
    misclassification: float


@kernel
def evaluate(x: Floats, lam: float, a: float, p: Problem, whole: bool) -> Point:
    theta, b, s = math.exp(x[0]), math.exp(x[1]), math.exp(x[2])
    a = max(a, a_with_limit(p.form, theta * (1 + 5e-10)))
    overlap, power, gain, gain_squared, tp, fp = overlaps(
        p.form, lam, a, theta, b, s, p.rho, p.non_zeros
    )
    signal = p.rho * p.signal_var
    sd = math.sqrt(max(power / p.alpha, 1e-24))
    cosine = min(max(overlap / (sd * math.sqrt(signal * p.alpha)), 0.0), 1.0)
    if not sd * cosine < math.inf:
        sd, cosine, gain = 1.0, 0.0, math.nan
    known, unknown = cosine * math.sqrt(signal / p.alpha), (1 - cosine**2) * signal / p.alpha
    stiffness, response, force_squared, stiffness_squared, train_loss = row_averages(
        p.chances, known, unknown, sd, theta * gain / p.alpha, whole
    )
    q = -math.log(stiffness)
    drift = q - x[0], q + math.log(response) - x[1], q + math.log(force_squared) / 2 - x[2]
    test_loss, wrong = fresh_row(p.chances, known, unknown, sd) if whole else (0.0, 0.0)
    at = theta * theta * gain_squared * stiffness_squared / p.alpha
    eps_x = (power + signal) / 2 - overlap
    return Point(drift, eps_x, cosine, tp, fp, at, train_loss, test_loss, wrong)


@kernel
def exists(x: Floats, a: float, p: Problem) -> bool:
    """Whether θ is inside the continuity limit."""
    return math.exp(x[0]) * (1 + 1e-9) < continuity_limit(p.form, a)


@kernel
def _has_run_away(x: Floats, a: float, p: Problem) -> bool:
    return math.exp(x[0]) > _RUNAWAY * continuity_limit(p.form, a)


@kernel
def _invert(matrix: Floats, shift: float, inverse: Floats) -> bool:
    """Of this 3 × 3 matrix plus shift·I. It says whether the determinant is positive."""

    def entry(i: int, j: int) -> float:
        return matrix[i % 3, j % 3] + (shift if i % 3 == j % 3 else 0.0)

    def cofactor(i: int, j: int) -> float:
        return entry(i + 1, j + 1) * entry(i + 2, j + 2) - entry(i + 1, j + 2) * entry(i + 2, j + 1)

    determinant = 0.0
    for j in range(3):
        determinant += entry(0, j) * cofactor(0, j)
    for i in range(3):
        for j in range(3):
            inverse[j, i] = cofactor(i, j) / determinant
    return determinant > 0


@kernel(forceinline=True)
def _times(matrix: Floats, v: tuple[float, float, float]) -> tuple[float, float, float]:
    return (
        matrix[0, 0] * v[0] + matrix[0, 1] * v[1] + matrix[0, 2] * v[2],
        matrix[1, 0] * v[0] + matrix[1, 1] * v[1] + matrix[1, 2] * v[2],
        matrix[2, 0] * v[0] + matrix[2, 1] * v[1] + matrix[2, 2] * v[2],
    )


@kernel(forceinline=True)
def _length(v: tuple[float, float, float]) -> float:
    return math.sqrt(v[0] * v[0] + v[1] * v[1] + v[2] * v[2])


@kernel
def broyden(x: Floats, inverse: Floats, tolerance: float, lam: float, a: float, p: Problem) -> bool:
    """Move a good guess to the solution close by, and say whether that worked.

    ``inverse`` turns the drift into Newton's step. It is improved on the way, for the next λ.
    """
    move, last = _times(inverse, evaluate(x, lam, a, p, False).drift), 0.2
    for _ in range(8):
        length = _length(move)
        if not length < last:
            break
        for i in range(3):
            x[i] += move[i]
        if length < tolerance:
            return True
        ahead = _times(inverse, evaluate(x, lam, a, p, False).drift)
        scale = length**2 - (move[0] * ahead[0] + move[1] * ahead[1] + move[2] * ahead[2])
        if not scale > 0:
            break
        along = _times(inverse.T, move)
        for i in range(3):
            for j in range(3):
                inverse[i, j] += ahead[i] * along[j] / scale
        gain = length**2 / scale
        move, last = (gain * ahead[0], gain * ahead[1], gain * ahead[2]), length
    return False


@kernel
def flow(x: Floats, inverse: Floats, tolerance: float, lam: float, a: float, p: Problem) -> bool:
    """Move x with its drift until it rests, or say that it does not. This also sets ``inverse``.

    The steps are implicit, and no longer than keeps them on the drift's course. Near a solution
    that attracts, they become Newton's.
    """
    slopes, h, before, longest = np.empty((3, 3)), 1e-4, (0.0, 0.0, 0.0), 0.25
    for _ in range(300):
        drift = evaluate(x, lam, a, p, False).drift
        if not _length(drift) < math.inf or _has_run_away(x, a, p):
            break
        for j in range(3):
            x[j] += h
            beside = evaluate(x, lam, a, p, False).drift
            x[j] -= h
            for i in range(3):
                slopes[i, j] = (drift[i] - beside[i]) / h
        damping = 0.0
        while True:
            attracts = _invert(slopes, damping, inverse)
            move = _times(inverse, drift)
            if (attracts and _length(move) < longest) or damping > 1e12:
                break
            damping = max(2 * damping, _length(drift))
        for i in range(3):
            x[i] += move[i]
        if (damping == 0 and _length(move) < tolerance) or _length(drift) < _ROUGHNESS:
            return True
        # It would swing for ever across a kink, such as the continuity limit.
        turned = move[0] * before[0] + move[1] * before[1] + move[2] * before[2] < 0
        longest = max(_length(move) / 2, 2 * tolerance) if turned else min(1.2 * longest, 0.25)
        before = move
    return False


class Course(NamedTuple):
    """A solution on its way along λ. Each part changes in place."""

    #: NaN once it has run away.
    x: Floats
    inverse: Floats
    #: Newton's divided differences of x over the latest log λ, from which the next x is guessed.
    differences: Floats
    places: Floats


@kernel
def advance(course: Course, place: float, exact: bool, a: float, p: Problem) -> None:
    """One short step, to this log λ."""
    x, inverse, differences, places = course
    if math.isnan(x[0]) or _has_run_away(x, a, p):
        x[:] = np.nan
        return
    lam, known, before = math.exp(place), 0, (x[0], x[1], x[2])
    tolerance = 3e-7 if exact and exists(x, a * 1.1, p) else 1e-4
    factor = 1.0
    while known < places.size and place < places[known]:
        if known:
            for i in range(3):
                x[i] += factor * differences[known, i]
        factor, known = factor * (place - places[known]), known + 1
    if not (known and broyden(x, inverse, tolerance, lam, a, p)):
        x[0], x[1], x[2] = before
        if not flow(x, inverse, tolerance, lam, a, p):
            x[:] = np.nan
        known = min(known, 1 if _length((x[0] - before[0], 0.0, x[2] - before[2])) < 0.3 else 0)
    for i in range(3):
        difference = x[i]
        for k in range(places.size):
            older, differences[k, i] = differences[k, i], difference
            difference = (difference - older) / (place - places[k])
    for k in range(places.size - 1, 0, -1):
        places[k] = places[k - 1] if k <= known else np.nan
    places[0] = place


def from_the_truth(lam: float, a: float, p: Problem) -> list[tuple[float, float]]:
    """log s and the AT number of the solution, if any, that a solver started at x0 would find."""
    x = -math.log(true_curvature(p)) * np.array([1.0, 0.0, 0.5])
    if flow(x, np.empty((3, 3)), 1e-7, lam, a, p) and exists(x, a, p):
        return [(x[2], evaluate(x, lam, a, p, True).at)]
    return []
