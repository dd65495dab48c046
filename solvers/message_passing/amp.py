"""Approximate message passing (AMP), for noiseless recovery and for regression.

    r = x + Aᵀz    x⁺ = η(r; θ)    b = Σ η′(r_i; θ)/M    z⁺ = y − Ax⁺ + bz    θ⁺ = c + bθ

This is Nagano–Hukushima Eq. 26 with its 1/M averages; c is 1 in regression and 0 in recovery.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.design import Design, as_vector
from sparsephase.solvers.message_passing.amp_steps import BLOWN_UP, Progress, Vectors, advance
from sparsephase.solvers.message_passing.columns import Columns, padded_zeros
from sparsephase.solvers.status import Status
from sparsephase.theory.annealing import Schedule
from sparsephase.theory.penalties import Floats, Penalty

MAX_ITERATIONS = 5000
#: A run that diverges starts again with the next of these.
DAMPINGS = (0.2, 0.7, 0.9)
#: Steps between looks at whether a run still makes progress.
STRIDE = 50
#: Each time the gap has shrunk by this factor, the errors of rounding are undone.
REFRESH = 3e-3
_ADVICE = {
    Status.DIVERGED: "AMP needs independent entries of mean zero. For any other matrix, use vamp",
    Status.INCONSISTENT: "No real x gives this y. For noisy measurements, use regression=True",
}


class AmpResult(NamedTuple):
    x: Floats
    status: Status
    iterations: int

    @property
    def converged(self) -> bool:
        return self.status == Status.CONVERGED

    @property
    def advice(self) -> str:
        """What to try next, if the run failed in a way that has a remedy."""
        return _ADVICE.get(self.status, "")

    def __repr__(self) -> str:
        found = f"{np.count_nonzero(self.x)} of {self.x.size} non-zero"
        advice = f". {self.advice}" if self.advice else ""
        return f"<AmpResult: {self.status} after {self.iterations} iterations, {found}{advice}>"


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
    For any other matrix, and for sparse or complex ones and operators, use ``vamp``.
    ``x`` is always finite; it is the last iterate where ``status`` is not converged.

    damping: the share of the old iterate that each step keeps. By default 0.2, and a run that
        diverges starts again with more.
    anneal: approach the penalty as ``theory.annealing`` describes.
    onsager: False drops the term bz, without which r − x0 is no longer Gaussian.
    patience: give up, as out of iterations, after this many steps without progress.
    tol: in recovery, the error to reach as a share of rms(y) (1e-12); in regression, the
        relative move of the last step (2e-7).
    trace: called after each step with its input r and its estimate η(r).
    """
    columns, y = _checked(A, y)
    tol = (2e-7 if regression else 1e-12) if tol is None else float(tol)
    check_options(penalty, regression, damping, tol, max_iterations)
    m, n = columns.shape
    if not y.any():
        return AmpResult(np.zeros(n), Status.CONVERGED, 0)

    problem = _Scaled.scaled(columns, y)
    x_unit = problem.x_unit
    if regression and not 1e-100 < problem.scale < 1e100:
        raise ValueError("A holds numbers too large or too small to square: rescale it")
    weight = problem.scale**-2 if regression else 0.0
    schedule = Schedule.start(replace(penalty, lam=penalty.lam / x_unit), weight, m / n, 1, anneal)
    for kept in DAMPINGS if damping is None else (float(damping),):
        run = _Run(problem, schedule, kept, bool(onsager), tol)
        for r in run.steps(int(max_iterations), patience or max_iterations, inputs=bool(trace)):
            if trace:
                trace(r * x_unit, run.vectors.estimate * x_unit)
        if run.status != Status.DIVERGED:
            break
    return AmpResult(run.vectors.estimate * x_unit, run.status, run.progress.step)


def check_options(
    penalty: Penalty, regression: bool, damping: float | None, tol: float, max_iterations: int
) -> None:
    if damping is not None and not 0 <= damping < 1:
        raise ValueError(f"damping must be from 0 to below 1, not {damping}")
    if not 0 <= tol < 1:
        raise ValueError(f"tol must be from 0 to below 1, not {tol}")
    if max_iterations < 1:
        raise ValueError(f"max_iterations must be at least 1, not {max_iterations}")
    if regression:
        penalty.check_regression()


class _Scaled(NamedTuple):
    """The steps see A/scale, whose columns have unit norm on average, and rms(y) = 1."""

    columns: Columns
    scale: float
    longest: float
    y: Floats
    #: J is homogeneous in (x, λ), so this is the unit of λ too.
    x_unit: float

    @classmethod
    def scaled(cls, columns: Columns, y: Floats) -> Self:
        norms = columns.packed_norms()
        scale, y_unit = columns.quantum * _rms(norms), _rms(y)
        return cls(columns, scale, norms.max() / _rms(norms), y / y_unit, y_unit / scale)


def _rms(values: Floats) -> float:
    peak = float(np.abs(values).max())  # the squares themselves may be out of range
    return peak * math.sqrt(np.mean((values / peak) ** 2))


class _Run:
    """One attempt from x = 0."""

    def __init__(
        self, problem: _Scaled, schedule: Schedule, damping: float, onsager: bool, tol: float
    ) -> None:
        self.problem, self.schedule, self.tol = problem, schedule, tol
        y, columns = problem.y, problem.columns
        self.settings = columns.quantum / problem.scale, problem.longest, damping, onsager
        estimate, x, rounding, wake_at = np.zeros((4, columns.shape[1]))
        direction, change = padded_zeros(2, y.size, np.float32)
        self.vectors = Vectors(
            estimate, x, y.copy(), y.copy(), direction, change, rounding, wake_at
        )
        self.progress = Progress(0, schedule.first_theta, 1.0, 0.0, 0.0)

    @property
    def status(self) -> Status:
        if self.progress.gap <= self.tol:
            return Status.CONVERGED
        return Status.OUT_OF_ITERATIONS if self.progress.gap < BLOWN_UP else Status.DIVERGED

    def steps(self, limit: int, patience: int, inputs: bool) -> Iterator[Floats]:
        """Run to the end. With ``inputs``, pause after each step to give its r."""
        columns, vectors = self.problem.columns, self.vectors
        now = best = self.progress
        refresh_at = REFRESH
        while now.step < min(limit, best.step + patience) and self.tol < now.gap < BLOWN_UP:
            if now.gap <= refresh_at:
                self._refresh()
                refresh_at = REFRESH * now.gap
            if inputs:
                r = vectors.x + columns.packed_dots(vectors.z) / self.problem.scale
            stop = min(now.step + (1 if inputs else STRIDE), limit), max(self.tol, refresh_at)
            now = advance(columns.packed, vectors, now, self.schedule, *self.settings, *stop)
            self.progress = now
            if now.gap < 0.9 * best.gap:
                best = now
            if inputs:
                yield r

    def _refresh(self) -> None:
        """Undo the errors of rounding, in double precision."""
        columns, scale, vectors = self.problem.columns, self.problem.scale, self.vectors
        vectors.residual[:] = self.problem.y - columns.times(vectors.estimate) / scale
        # In recovery z goes to 0, and takes the error of Aᵀz with it.
        if self.schedule.weight > 0 and columns.exact is not None:
            missed = vectors.z @ columns.exact - columns.packed_dots(vectors.z)
            vectors.rounding[:], vectors.wake_at[:] = missed / scale, 0


def _checked(A: ArrayLike | Columns, y: ArrayLike) -> tuple[Columns, Floats]:
    if isinstance(A, Columns):
        return A, as_vector("y", y, A.m, f"A's {A.m} rows")
    if hasattr(A, "matvec") or hasattr(A, "nnz") or np.iscomplexobj(A):
        raise ValueError("A must be real and dense for amp: vamp takes any matrix or operator")
    design = Design.of(A, y, symbol="A")
    return Columns.of(design.X), design.y
