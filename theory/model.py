"""The model of both papers: y = A x0 + noise, with A of M × N entries N(0, 1/M)."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Signal:
    """The law of the non-zeros, at unit variance."""

    label: str
    #: Rows of (weight, mean, variance): the law as a Gaussian mixture, up to sign.
    mixture: Floats
    draw: Callable[[np.random.Generator, int], Floats]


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
            ("rho", 0 < self.rho < 1, "between 0 and 1"),
            ("noise", 0 <= self.noise < math.inf, "0 or above"),
            ("signal_var", 0 < self.signal_var < math.inf, "above 0"),
            ("signal", self.signal in SIGNALS, "one of " + ", ".join(SIGNALS)),
        ):
            if not legal:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)}")

    def non_zeros(self) -> Floats:
        """The non-zeros' Gaussian mixture, at this signal variance."""
        return SIGNALS[self.signal].mixture * [1, math.sqrt(self.signal_var), self.signal_var]
