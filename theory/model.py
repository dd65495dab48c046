"""The model of both papers: y = A x0 + noise, with A of M × N entries N(0, 1/M)."""

import math
from dataclasses import dataclass
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.penalties import Floats
from sparsephase.theory.signals import SIGNALS, Signal, as_signal, mean_square, non_zeros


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
    #: The non-zeros' mean square. By default the law's own, which is 1 for the built-in laws.
    signal_var: float = cast(float, None)
    signal: Signal | str = "gaussian"

    def __post_init__(self) -> None:
        for name, legal, rule in (
            ("alpha", 0 < self.alpha < math.inf, "above 0"),
            ("noise", 0 <= self.noise < math.inf, "0 or above"),
        ):
            if not legal:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)}")
        checked_rho(self.rho)
        object.__setattr__(self, "signal_var", mean_square(law := self.law, self.signal_var))
        if SIGNALS.get(law.name) == law:  # one spelling, so that equal ensembles compare equal
            object.__setattr__(self, "signal", law.name)

    @property
    def law(self) -> Signal:
        return as_signal(self.signal)

    def non_zeros(self) -> Floats:
        """The non-zeros' Gaussian mixture, at this signal variance."""
        return non_zeros(self.signal, self.signal_var)

    def rms_y(self) -> float:
        """The root mean square of y, which is s while the estimate is 0."""
        return math.sqrt(self.noise + self.rho * self.signal_var / self.alpha)
