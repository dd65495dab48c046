"""The model of both papers: y = A x0 + noise, with A of M × N entries of variance 1/M.

With the logistic loss, A x0 holds the log-odds that y is 1 and not 0.
"""

import math
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss, as_loss
from sparsephase.theory.matrices import CONDITION, CORRELATION, MATRICES, Matrix, as_matrix
from sparsephase.theory.penalties import Floats
from sparsephase.theory.signals import SIGNALS, Signal, as_signal, mean_square, non_zeros
from sparsephase.theory.spectrum import Spectrum, response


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


@dataclass(frozen=True, repr=False, eq=False)
class Ensemble:
    """α = M/N, the fraction ρ of non-zeros, the noise variance, the non-zeros' law and A's."""

    alpha: float
    rho: float
    noise: float = 0.0
    #: The non-zeros' mean square. By default the law's own, which is 1 for the built-in laws.
    signal_var: float = cast(float, None)
    signal: Signal | str = "gaussian"
    matrix: Matrix | str = "gaussian"
    #: Each belongs to the matrices of its name, and is ignored with others.
    condition: float = CONDITION.default
    correlation: float = CORRELATION.default
    #: What is minimised, and how y arises. The logistic loss has its own noise, and ignores σ².
    loss: Loss | str = SQUARED.name

    def __post_init__(self) -> None:
        for name, legal, rule in (
            ("alpha", 0 < self.alpha < math.inf, "above 0"),
            ("condition", 1 <= self.condition <= 1e8, "from 1 to 1e8"),
            ("correlation", 0 <= self.correlation <= 0.99, "from 0 to 0.99"),
            ("noise", 0 <= self.noise < math.inf, "0 or above"),
        ):
            if not legal:
                raise ValueError(f"{name} must be {rule}, not {getattr(self, name)}")
        checked_rho(self.rho)
        object.__setattr__(self, "loss", as_loss(self.loss).name)
        if self.is_logistic:
            object.__setattr__(self, "noise", 0.0)
        object.__setattr__(self, "signal_var", mean_square(law := self.law, self.signal_var))
        if SIGNALS.get(law.name) == law:  # one spelling, so that equal ensembles compare equal
            object.__setattr__(self, "signal", law.name)
        if MATRICES.get(self.family.name) == self.family:
            object.__setattr__(self, "matrix", self.family.name)

    @property
    def is_logistic(self) -> bool:
        return self.loss == LOGISTIC.name

    @property
    def has_theory(self) -> bool:
        """The logistic loss has one only for a matrix of independent entries."""
        if not self.is_logistic:
            return True
        return (spectrum := self.spectrum()).independent_rows and not len(spectrum.shape)

    def check_theory(self) -> None:
        if not self.has_theory:
            raise ValueError(
                "matrix must be gaussian or binary for the theory of the logistic loss, "
                f"not {self.family.name}"
            )

    def check_squared(self, what: str) -> None:
        if self.is_logistic:
            raise ValueError(f"loss must be {SQUARED.name} for {what}, not {self.loss}")

    @property
    def family(self) -> Matrix:
        return as_matrix(self.matrix)

    @property
    def matrix_setting(self) -> float:
        """The value of the matrix family's own parameter, if it has one."""
        return float(getattr(self, own.name)) if (own := self.family.parameter) else math.nan

    def settings(self) -> dict[str, Any]:
        """Its fields, but for the usual loss and for what has no effect."""
        others = {one.name for one in {CONDITION, CORRELATION} - {self.family.parameter}}
        others.add("noise" if self.is_logistic else "loss")
        return {name: value for name, value in vars(self).items() if name not in others}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ensemble) and self.settings() == other.settings()

    def __hash__(self) -> int:
        return hash(frozenset(self.settings().items()))

    def __repr__(self) -> str:
        return f"Ensemble({', '.join(f'{k}={v!r}' for k, v in self.settings().items())})"

    def spectrum(self) -> Spectrum:
        return self.family.spectrum(self.matrix_setting)

    @property
    def law(self) -> Signal:
        return as_signal(self.signal)

    def non_zeros(self) -> Floats:
        """The non-zeros' Gaussian mixture, at this signal variance."""
        return non_zeros(self.signal, self.signal_var)

    def rms_y(self) -> float:
        """The root mean square of y, less what the empty estimate predicts."""
        if self.is_logistic:
            return 0.5
        return math.sqrt(self.noise + self.rho * self.signal_var / self.alpha)

    def first_s(self) -> float:
        """s while the estimate is 0, or rms(y) if that is more. For a Gaussian A they are equal."""
        spread = response(self.spectrum(), float(self.alpha), 0.0).K
        return max(math.sqrt(self.noise + self.rho * self.signal_var * spread), self.rms_y())
