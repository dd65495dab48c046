"""Vector approximate message passing (VAMP): AMP for any matrix. ``theory.vamp`` has its steps."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.message_passing.amp import MAX_ITERATIONS, AmpResult, check_options
from sparsephase.solvers.message_passing.amp_steps import denoise
from sparsephase.solvers.message_passing.linear import Linear, is_single, prepare
from sparsephase.solvers.status import Status
from sparsephase.theory.annealing import Schedule, penalty_at
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.score import continuity_limit
from sparsephase.theory.vamp import bounded_slope, vamp_theta

#: The least damping at the end of recovery, and of a small problem that sets its own.
DAMPING = 0.2
#: In recovery the optimality conditions must hold to this share of λ.
OPTIMALITY = 1e-3
#: y is Ax if they differ by less than this share, which leaves room for single precision.
CONSISTENT = 1e-6
_BLOWN_UP = 1e8


def vamp(
    A: Any,
    y: ArrayLike,
    penalty: Penalty,
    *,
    regression: bool = False,
    damping: float | None = None,
    anneal: bool = True,
    max_iterations: int = MAX_ITERATIONS,
    patience: int | None = None,
    tol: float | None = None,
    trace: Callable[[Floats, Floats], object] | None = None,
) -> AmpResult:
    """Minimise ΣJ(x_i) subject to y = Ax or, in regression, ½‖y − Ax‖² + ΣJ(x_i), over real x.

    A is a dense or sparse matrix or a SciPy ``LinearOperator``, real or complex, at any scale. Its
    columns are taken as they are. ``x`` is always finite. The status is converged only where the
    optimality conditions hold, and inconsistent if no x gives y in recovery.

    damping: the share of the old iterate that each step keeps. By default the run sets its own.
    tol: the last step's move, as a share of the signal's size in recovery (1e-12), and of the
        threshold in regression (1e-8). For A or y in single precision it is 3e-6.

    The other options are those of ``amp``.
    """
    usual = 3e-6 if is_single(A) or is_single(y) else 1e-8 if regression else 1e-12
    tol = usual if tol is None else float(tol)
    check_options(penalty, regression, damping, tol, max_iterations)
    linear = A if isinstance(A, Linear) else prepare(A, y)  # a sweep over λ prepares it once
    if not linear.y_unit:
        return AmpResult(np.zeros(linear.n), Status.CONVERGED, 0)
    if regression and not 1e-100 < linear.scale < 1e100:
        raise ValueError("A holds numbers too large or too small to square: rescale it")
    run = Run(linear, penalty, regression, tol, anneal, damping)
    while run.goes_on(max_iterations, patience):
        r = run.r * run.unit if trace else run.r
        run.advance()
        if trace:
            trace(r, run.estimate())
    return AmpResult(run.estimate(), run.status, run.step)


def _rms(values: Floats) -> float:
    return math.sqrt(values @ values / values.size)


class Run:
    """The iteration from x = 0, with three safeguards for matrices that are far from random.

    A move that undoes the last one raises the damping. A long slide of x means that θ fell too
    early, and raises it. And recovery ends with θ held still, which makes VAMP Douglas–Rachford
    splitting: if θ just went to 0, any x that gives y would pass for the minimum.
    """

    def __init__(
        self,
        linear: Linear,
        penalty: Penalty,
        regression: bool,
        tol: float,
        anneal: bool = True,
        damping: float | None = None,
    ) -> None:
        #: Of x, and so of λ: J is homogeneous in the two.
        self.unit = linear.y_unit / linear.scale or 1.0
        penalty = replace(penalty, lam=penalty.lam / self.unit)
        self.linear, self.tol, self.convex = linear, tol, penalty.is_convex()
        least = min(DAMPING, 4 / math.sqrt(linear.n))
        self.adaptive, self.fresh = damping is None, 1 - (least if damping is None else damping)
        self.freshest = self.fresh
        self.x, self.move, self.slopes = np.zeros((3, linear.n))
        if regression:
            self.r = linear.A.rmatvec(linear.y).astype(np.float64) / linear.scale
        else:
            self.r = linear.correction(self.x, 0.0) / linear.rank
        self.size = _rms(self.r)
        self.s = self.size * math.sqrt(1 - linear.rank)
        weight = linear.scale**-2 if regression else 0.0
        self.schedule = Schedule.start(penalty, weight, linear.rank, self.size or 1, anneal)
        self.theta, self.held = self.schedule.first_theta, False
        self.best, self.idle, self.boldness = math.inf, 0, 1.0
        self.step, self.moved, self.gap, self.status = 0, 0.0, math.inf, Status.OUT_OF_ITERATIONS

    def estimate(self) -> Floats:
        return self.x * self.unit

    def goes_on(self, limit: int, patience: int | None) -> bool:
        unfinished = self.status == Status.OUT_OF_ITERATIONS
        return unfinished and self.step < limit and self.idle < (patience or limit)

    def advance(self) -> None:
        linear, schedule, theta, r = self.linear, self.schedule, self.theta, self.r
        weight, rank = schedule.weight, linear.rank
        lam, a = penalty_at(schedule, self.step, theta, self.s)
        self.step += 1
        if not self.size or (rank == 1 and not weight):  # there is nothing to choose
            self.x = np.where(abs(r) > self.tol * self.size, r, 0.0)
            self.status = self._ending()
            return
        x = r.copy()
        denoise(schedule.form, theta, lam, a, x.size, x, self.slopes)
        d = rank if self.held else bounded_slope(float(self.slopes.mean()), rank, 1 / x.size)
        if weight and self.adaptive and rank < 1:  # or a dense start can drive θ up for ever
            d = min(d, 0.97 * rank)
        move = x - r
        u = x + d / (1 - d) * move
        gamma = weight * (1 - d) / (d * theta)
        correction = linear.correction(u, gamma)
        delta = linear.share(gamma) if weight else rank
        aim = theta if self.held else vamp_theta(schedule, theta, a, d, delta)
        if weight and self.adaptive:  # with the δ that suits it, any θ has the same fixed points
            aim = min(aim, 0.8 * self.boldness * continuity_limit(schedule.form, a))
            delta = max(delta, 1 / (1 + aim * gamma / weight))
        correction /= delta
        move /= 1 - d
        move += correction
        moved = _rms(move)
        if not moved < _BLOWN_UP * self.size:
            self.status = Status.DIVERGED
            return

        boost = self._adapt(x, move, moved) if self.adaptive and self.moved else 1.0
        self.x, self.move, self.moved = x, move, moved
        if self.held:
            self.fresh = min(self.fresh, 1 - DAMPING)
        r += self.fresh * move
        self.theta += self.fresh * (aim - theta)
        self.s += self.fresh * (_rms(correction) * math.sqrt(1 - rank) - self.s)
        if boost != 1:
            r += (boost - 1) * (r - x)
            self.theta *= boost
        self._judge(theta * lam, abs(aim - theta) * lam + theta * (lam - schedule.lam))
        self.idle += 1
        if self.gap < 0.9 * self.best or lam > schedule.lam:
            self.best, self.idle = self.gap, 0
        elif weight and self.idle % 100 == 0:
            self.boldness = max(0.5 * self.boldness, 0.03)

    def _adapt(self, x: Floats, move: Floats, moved: float) -> float:
        """Set the damping, and return a factor for θ."""
        turn = move @ self.move / (move.size * moved * self.moved) if moved else 0.0
        if turn < -0.5 and moved > 0.8 * self.moved:
            rank = self.linear.rank
            safe = min(rank, max(1 - rank, 0.1), 0.3) / 2
            self.fresh = max(0.7 * self.fresh, safe / (2 if self.schedule.weight else 1))
            if self.schedule.weight:  # or it would hover at the edge of stability
                self.freshest = max(0.95 * self.freshest, safe)
        else:
            self.fresh = min(1.02 * self.fresh, self.freshest)
        # While it is being annealed, a concave penalty would only widen again.
        may_rise = not self.schedule.weight and (self.convex or self.held)
        if not may_rise or turn < 0.95 or moved < 0.9 * self.moved:
            return 1.0
        slide = x - self.x
        return 1.2 if _rms(slide) > 3 * _rms(self.fresh * self.move - slide) else 1.0

    def _judge(self, threshold: float, threshold_to_go: float) -> None:
        if self.schedule.weight:
            self.gap = (self.moved + threshold_to_go) / (threshold + 1e-5 * self.size)
            if self.gap <= self.tol:
                self.status = Status.CONVERGED
            return
        self.gap = (self.moved if self.held else threshold + self.s) / self.size
        at_rest = self.moved <= OPTIMALITY * threshold
        if self.held and at_rest and self.gap <= self.tol:
            self.status = self._ending()
        # A convex problem whose minimum is not sparse comes to rest with θ well above 0.
        is_dense = self.convex and self.adaptive and self.moved <= 1e-6 * threshold
        if not self.held and (is_dense or self.gap < max(100 * self.tol, 1e-10)):
            # Where the measurements are the signal's own entries, θ has outrun the error.
            self.held, self.theta = True, max(self.theta, 0.1 * self.s / self.schedule.lam)

    def _ending(self) -> Status:
        missed = 0.0 if self.schedule.weight else _rms(self.linear.residual(self.x))
        fits = missed <= max(CONSISTENT, 100 * self.tol)
        return Status.CONVERGED if fits else Status.INCONSISTENT
