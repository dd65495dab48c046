"""One picture as a sparse signal: what theory says of it, and what comes back from measuring it."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.imaging.operators import BASES, SAMPLINGS, measurement
from sparsephase.solvers.message_passing.linear import Orthogonal
from sparsephase.solvers.message_passing.vamp import Run
from sparsephase.solvers.status import Status
from sparsephase.theory import Ensemble, Penalty, Signal, alpha_amp, best_lam
from sparsephase.theory.penalties import Floats

VERSION = 2
MAX_ITERATIONS = 1000
#: A picture is recovered once its error is under this share of its norm.
RECOVERED = 1e-5
#: A run is given up after this many steps without progress.
PATIENCE = 60
#: λ for a penalty given by name. It is narrow against greys from 0 to 1, so annealing sets the
#: width.
NARROW = 0.002
_MOST_RHO = 0.999


class Outcome(NamedTuple):
    picture: Floats
    psnr: float
    recovered: bool
    status: Status
    iterations: int


@dataclass(frozen=True)
class Scene:
    """A picture's coefficients in a basis."""

    coefficients: Floats
    basis: str

    @classmethod
    def of(cls, picture: Floats, basis: str, keep: float = 1.0) -> Self:
        """With all but the largest share ``keep`` of the coefficients set to 0."""
        if basis not in BASES:
            raise ValueError(f"basis must be one of {', '.join(BASES)}, not {basis}")
        if not 0 < keep <= 1:
            raise ValueError(f"keep must be above 0 and at most 1, not {keep}")
        coefficients = BASES[basis].analyse(picture)
        sizes = np.abs(coefficients)
        if not sizes.any():
            raise ValueError("the picture is all black, so there is nothing to measure")
        dropped = min(round((1 - keep) * sizes.size), sizes.size - 1)
        coefficients.flat[np.argpartition(sizes, dropped, axis=None)[:dropped]] = 0
        coefficients[sizes < 1e-12 * sizes.max()] = 0  # rounding
        return cls(coefficients, basis)

    @property
    def rho(self) -> float:
        return float(np.count_nonzero(self.coefficients) / self.coefficients.size)

    @cached_property
    def law(self) -> Signal:
        return Signal.from_values(self.coefficients)

    def picture(self, coefficients: Floats | None = None) -> Floats:
        shown = self.coefficients if coefficients is None else coefficients
        return BASES[self.basis].synthesise(shown.reshape(self.coefficients.shape))

    def boundary(self, penalty: Penalty, rho: ArrayLike | None = None) -> Floats:
        """The least α at which VAMP recovers non-zeros like these, at its own ρ or at others."""
        rhos = np.asarray(self.rho if rho is None else rho)
        reached = alpha_amp(rhos.clip(None, _MOST_RHO), penalty, signal=self.law, vamp=True)
        return np.where(rhos > _MOST_RHO, 1.0, reached.clip(None, 1))

    def judged(self, x: Floats) -> tuple[float, bool]:
        """The PSNR in dB, against a white of 1, and whether x counts as recovered."""
        error = float(np.linalg.norm(x - self.coefficients.ravel()))
        psnr = -20 * math.log10(max(error / math.sqrt(x.size), 1e-16))
        return psnr, bool(error < RECOVERED * np.linalg.norm(self.coefficients))


class Measured:
    """So many measurements of a scene, for each estimator in turn."""

    def __init__(self, scene: Scene, alpha: float, noise: float, sampling: str, seed: int) -> None:
        if not 0 < alpha <= 1:
            raise ValueError(f"alpha must be above 0 and at most 1 for a picture, not {alpha}")
        if not 0 <= noise < math.inf:
            raise ValueError(f"noise must be 0 or above, not {noise}")
        if sampling not in SAMPLINGS:
            raise ValueError(f"sampling must be one of {', '.join(SAMPLINGS)}, not {sampling}")
        self.scene, self.noise, self.sampling = scene, noise, SAMPLINGS[sampling]
        x0, (height, width) = scene.coefficients.ravel(), scene.coefficients.shape
        m = max(round(alpha * x0.size), 1)
        A = measurement((height, width), m, scene.basis, sampling, seed)
        y = A.matvec(x0) + math.sqrt(noise) * np.random.default_rng([seed, 1]).standard_normal(m)
        self.linear = Orthogonal(A, y, math.sqrt(x0.size / m))

    def least_squares(self) -> Outcome:
        """Of all the pictures that give the measurements, the one of least norm."""
        linear = self.linear
        x = linear.correction(np.zeros(linear.n), 0.0) * (linear.y_unit / linear.scale)
        return Outcome(self.scene.picture(x), *self.scene.judged(x), Status.CONVERGED, 0)

    def _best_for_noise(self, penalty: Penalty) -> Penalty:
        rho, law = min(self.scene.rho, _MOST_RHO), self.scene.law
        ensemble = Ensemble(self.linear.rank, rho, self.noise, signal=law, matrix="dct")
        return replace(penalty, lam=float(best_lam(penalty, ensemble).lam))

    def restore(
        self,
        penalty: Penalty,
        max_iterations: int = MAX_ITERATIONS,
        trace: Callable[[int, Floats, float], object] | None = None,
    ) -> Outcome:
        """By recovery or, with noise, by regression at the λ that theory finds best.

        The true picture serves to stop the run. ``trace`` sees each step's number, x and PSNR.
        """
        scene, noisy = self.scene, self.noise > 0
        penalty = self._best_for_noise(penalty) if noisy else penalty
        run = Run(self.linear, penalty, noisy, 1e-3 if noisy else 1e-12)
        if not self.sampling.exact:  # a full step overshoots fully sampled frequencies by 1/α
            run.fresh = min(run.fresh, self.linear.rank)
        x, psnr, recovered = run.x, math.nan, False
        while not recovered and run.goes_on(max_iterations, PATIENCE):
            run.advance()
            psnr, recovered = scene.judged(x := run.estimate())
            if trace:
                trace(run.step, x, psnr)
        status = Status.CONVERGED if recovered else run.status
        return Outcome(scene.picture(x), psnr, recovered, status, run.step)
