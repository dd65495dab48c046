"""Approximate message passing (AMP), for noiseless recovery and for regression.

    r = x + Aᵀz    x⁺ = η(r; θ)    b = Σ η′(r_i; θ)/M    z⁺ = y − Ax⁺ + bz    θ⁺ = c + bθ

This is Nagano–Hukushima Eq. 26 with its 1/M averages; c is 1 in regression and 0 in recovery.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.amp_steps import BLOWN_UP, Progress, Vectors, advance
from sparsephase.solvers.columns import Columns, padded_zeros
from sparsephase.solvers.status import Status
from sparsephase.theory.annealing import Schedule
from sparsephase.theory.penalties import Floats, Penalty

MAX_ITERATIONS = 5000
#: A run that diverges starts again with the next of these.
DAMPINGS = (0.3, 0.7, 0.9)
#: Steps between looks at whether a run still makes progress.
STRIDE = 50
#: Each time the gap has shrunk by this factor, y − Ax is computed afresh in double precision.
REFRESH = 1e-3


class AmpResult(NamedTuple):
    x: Floats
    status: Status
    iterations: int

    @property
    def converged(self) -> bool:
        return self.status == Status.CONVERGED


def amp(
    A: ArrayLike | Columns,
    y: ArrayLike,
    penalty: Penalty,
    *,
    regression: bool = False,
    damping: float | None = None,
    anneal: bool = True,
    onsager: bool = True,
    max_iterations: int = MAX_ITERATIONS,
    patience: int | None = None,
    tol: float | None = None,
    trace: Callable[[Floats, Floats], object] | None = None,
) -> AmpResult:
    """Minimise ΣJ(x_i) subject to y = Ax or, in regression, ½‖y − Ax‖² + ΣJ(x_i).

    A may have any overall scale, but AMP needs its entries to look independent, with mean zero.
    ``x`` is always finite; it is the last iterate where ``status`` is not converged.

    damping: the share of the old iterate that each step keeps. By default 0.3, and a run that
        diverges starts again with more.
    anneal: approach the penalty as ``theory.annealing`` describes.
    onsager: False drops the term bz, without which r − x0 is no longer Gaussian.
    patience: give up, as out of iterations, after this many steps without progress.
    tol: in recovery, the error to reach as a share of rms(y) (1e-12); in regression, the
        relative move of the last step (1e-6).
    trace: called after each step with its input r and its estimate η(r).
    """
    columns, y = _checked(A, y)
    tol = (1e-6 if regression else 1e-12) if tol is None else float(tol)
    if damping is not None and not 0 <= damping < 1:
        raise ValueError(f"damping must be from 0 to below 1, not {damping}")
    if not 0 <= tol < 1:
        raise ValueError(f"tol must be from 0 to below 1, not {tol}")
    if max_iterations < 1:
        raise ValueError(f"max_iterations must be at least 1, not {max_iterations}")
    if regression:
        penalty.check_regression()
    m, n = columns.A.shape
    peak = float(np.abs(y).max())
    if peak == 0:
        return AmpResult(np.zeros(n), Status.CONVERGED, 0)

    # The steps see unit columns and rms(y) = 1. J is homogeneous in (x, λ), so λ scales as x.
    y_unit = peak * math.sqrt(np.mean((y / peak) ** 2))
    x_unit = y_unit / columns.scale
    weight = columns.scale**-2 if regression else 0.0
    schedule = Schedule.start(replace(penalty, lam=penalty.lam / x_unit), weight, m / n, 1, anneal)

    for kept in DAMPINGS if damping is None else (float(damping),):
        run = _Run(columns, y / y_unit, schedule, kept, bool(onsager), tol)
        for r in run.steps(int(max_iterations), patience or max_iterations, inputs=bool(trace)):
            if trace:
                trace(r * x_unit, run.vectors.estimate * x_unit)
        if run.status != Status.DIVERGED:
            break
    return AmpResult(run.vectors.estimate * x_unit, run.status, run.progress.step)


class _Run:
    """One attempt from x = 0, on the scaled problem."""

    def __init__(
        self,
        columns: Columns,
        y: Floats,
        schedule: Schedule,
        kept: float,
        onsager: bool,
        tol: float,
    ) -> None:
        self.columns, self.y, self.tol = columns, y, tol
        longest = math.sqrt(np.vecdot(columns.packed, columns.packed).max())
        self.settings = schedule, longest, kept, onsager
        estimate, x, wake_at = np.zeros((3, len(columns.packed)))
        direction, change = padded_zeros(2, y.size)
        self.vectors = Vectors(estimate, x, y.copy(), y.copy(), direction, change, wake_at)
        self.progress = Progress(0, schedule.first_theta, 1.0, 0.0, 0.0)

    @property
    def status(self) -> Status:
        if self.progress.gap <= self.tol:
            return Status.CONVERGED
        return Status.OUT_OF_ITERATIONS if self.progress.gap < BLOWN_UP else Status.DIVERGED

    def steps(self, limit: int, patience: int, inputs: bool) -> Iterator[Floats]:
        """Run to the end. With ``inputs``, pause after each step to give its r."""
        packed, vectors = self.columns.packed, self.vectors
        now = best = self.progress
        refresh_at = REFRESH
        while now.step < min(limit, best.step + patience) and self.tol < now.gap < BLOWN_UP:
            if now.gap <= refresh_at:
                vectors.residual[:] = self.y - self.columns.times(vectors.estimate)
                refresh_at = REFRESH * now.gap
            if inputs:
                r = vectors.x + packed[:, : self.y.size] @ vectors.z.astype(np.float32)
            stop = min(now.step + (1 if inputs else STRIDE), limit), max(self.tol, refresh_at)
            now = self.progress = advance(packed, vectors, now, *self.settings, *stop)
            if now.gap < 0.9 * best.gap:
                best = now
            if inputs:
                yield r


def _checked(A: ArrayLike | Columns, y: ArrayLike) -> tuple[Columns, Floats]:
    matrix = A.A if isinstance(A, Columns) else np.asarray(A)
    if np.iscomplexobj(matrix) or np.iscomplexobj(y):
        raise ValueError("A and y must be real")
    y = np.asarray(y, dtype=np.float64)
    if matrix.ndim != 2 or matrix.size == 0 or y.shape != matrix.shape[:1]:
        raise ValueError(f"A must be M × N and y of length M, not {matrix.shape} and {y.shape}")
    if not np.isfinite(y).all():
        raise ValueError("y must be finite")
    return A if isinstance(A, Columns) else Columns.of(matrix.astype(np.float64, copy=False)), y
