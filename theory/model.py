"""The model of both papers: y = A x0 + noise, with A of M × N entries N(0, 1/M)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Signal:
    """The law of the non-zeros, at unit variance."""

    label: str
    #: Rows of (weight, mean, variance): the law as a Gaussian mixture, up to sign.
    mixture: Floats
    draw: Callable[[np.random.Generator, int], Floats]

    @property
    def continuous(self) -> bool:
        """Whether the non-zeros are real numbers, each of which costs any method a measurement."""
        return bool(self.mixture[:, 2].all())


def _laplace_mixture() -> Floats:
    """Laplace is a Gaussian with an exponential variance; this is a double-exponential rule."""
    u = np.arange(-2.8, 3.21, 0.25)
    variance = np.exp(u - np.exp(-u))
    weight = np.exp(-variance) * variance * (1 + np.exp(-u))
    return np.column_stack([weight / weight.sum(), np.zeros_like(u), variance])


SIGNALS = {
    "gaussian": Signal(
        "Gaussian", np.array([[1.0, 0.0, 1.0]]), lambda rng, count: rng.standard_normal(count)
    ),
    "binary": Signal(
        "±1", np.array([[1.0, 1.0, 0.0]]), lambda rng, count: rng.choice([-1.0, 1.0], count)
    ),
    "laplace": Signal(
        "Laplace", _laplace_mixture(), lambda rng, count: rng.laplace(0, math.sqrt(0.5), count)
    ),
}


def non_zeros(signal: str, signal_var: float) -> Floats:
    """The named signal's Gaussian mixture, scaled to this variance."""
    if signal not in SIGNALS:
        raise ValueError(f"signal must be one of {', '.join(SIGNALS)}, not {signal}")
    if not 0 < signal_var < math.inf:
        raise ValueError(f"signal_var must be above 0, not {signal_var}")
    return SIGNALS[signal].mixture * [1, math.sqrt(signal_var), signal_var]


def checked_rho(rho: ArrayLike) -> Floats:
    """ρ as an array of its own, or a ValueError."""
    rhos = np.array(rho, dtype=np.float64)
    if not np.all((rhos > 0) & (rhos < 1)):
        raise ValueError(f"rho must be between 0 and 1, not {rhos}")
    return rhos


def fdr(rho: float, tp: Floats, fp: Floats) -> Floats:
    """The false-discovery rate: the share of zeros among those selected, or 0 if none is."""
    false = (1 - rho) * fp
    return false / np.maximum(false + rho * tp, 1e-300)


@dataclass(frozen=True)
class Ensemble:
    """α = M/N, the fraction ρ of non-zeros, the noise variance, and the non-zeros' law."""

    alpha: float
    rho: float
    noise: float = 0.0
    signal_var: float = 1.0
    signal: str = "gaussian"

    def __post_init__(self) -> None:
        for name, legal, rule in (
            ("alpha", 0 < self.alpha < math.inf, "above 0"),
            ("noise", 0 <= self.noise < math.inf, "0 or above"),
        ):
            if not legal:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)}")
        checked_rho(self.rho)
        self.non_zeros()  # checks the signal and its variance

    def non_zeros(self) -> Floats:
        """The non-zeros' Gaussian mixture, at this signal variance."""
        return non_zeros(self.signal, self.signal_var)

    def rms_y(self) -> float:
        """The root mean square of y, which is s while the estimate is 0."""
        return math.sqrt(self.noise + self.rho * self.signal_var / self.alpha)
