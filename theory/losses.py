"""The losses ℓ(z, y) of a linear predictor z. Each is written once, for theory and solvers.

Each is a negative log-likelihood in its natural parameter, so ∂ℓ/∂z = mean(z) − y.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Loss(ABC):
    name: ClassVar[str]
    label: ClassVar[str]
    #: The largest ℓ″. A column of unit norm has θ of at least its inverse.
    most_curvature: ClassVar[float]

    @staticmethod
    @abstractmethod
    def value(z: float, y: float) -> float:
        """ℓ(z, y)."""

    @staticmethod
    @abstractmethod
    def mean(z: float) -> float:
        """The response that z predicts."""

    @staticmethod
    @abstractmethod
    def curvature(mean: float) -> float:
        """ℓ″, at the z that has this mean."""

    @abstractmethod
    def draw(self, z: Floats, noise: Floats, rng: np.random.Generator) -> Floats:
        """Responses to these true predictors. ``noise`` is for a loss that has none of its own."""

    @property
    def code(self) -> int:
        """What kernels take in its place."""
        return _ALL.index(self)

    def values(self, z: ArrayLike, y: ArrayLike) -> Floats:
        return self._each(_VALUE, z, y)

    def means(self, z: ArrayLike) -> Floats:
        return self._each(_MEAN, z, 0.0)

    def curvatures(self, z: ArrayLike) -> Floats:
        return self._each(_CURVATURE, z, 0.0)

    def _each(self, wanted: int, z: ArrayLike, y: ArrayLike) -> Floats:
        out, responses = (np.array(v, np.float64, order="C") for v in np.broadcast_arrays(z, y))
        _evaluate(self.code, wanted, out.reshape(-1), responses.reshape(-1))
        return out


@dataclass(frozen=True)
class Squared(Loss):
    """½(y − z)², for a number."""

    name = "squared"
    label = "Squared"
    most_curvature = 1.0

    @staticmethod
    def value(z: float, y: float) -> float:
        return (y - z) * (y - z) / 2

    @staticmethod
    def mean(z: float) -> float:
        return z

    @staticmethod
    def curvature(mean: float) -> float:
        return 1.0

    def draw(self, z: Floats, noise: Floats, rng: np.random.Generator) -> Floats:
        return z + noise


@dataclass(frozen=True)
class Logistic(Loss):
    """ln(1 + e^z) − yz, for a y that is 1 with probability 1/(1 + e^−z), and otherwise 0."""

    name = "logistic"
    label = "Logistic"
    most_curvature = 0.25

    @staticmethod
    def value(z: float, y: float) -> float:
        return math.log1p(math.exp(-abs(z))) + ((1 - y) * z if z > 0 else -y * z)

    @staticmethod
    def mean(z: float) -> float:
        return 1 / (1 + math.exp(-z))

    @staticmethod
    def curvature(mean: float) -> float:
        return mean * (1 - mean)

    def draw(self, z: Floats, noise: Floats, rng: np.random.Generator) -> Floats:
        return (rng.random(z.size) < self.means(z)).astype(np.float64)


SQUARED, LOGISTIC = _ALL = Squared(), Logistic()
LOSSES: dict[str, Loss] = {loss.name: loss for loss in _ALL}


def as_loss(given: Loss | str) -> Loss:
    if not isinstance(given, Loss) and given not in LOSSES:
        raise ValueError(f"loss must be one of {', '.join(LOSSES)}, not {given!r}")
    return given if isinstance(given, Loss) else LOSSES[given]


def _in_kernels(name: str) -> Callable[..., Any]:
    """Compile ``f(code, *args)``, which calls that formula of the loss with this code."""
    inline = kernel(forceinline=True)
    squared, logistic = (inline(getattr(loss, name)) for loss in _ALL)
    return inline(lambda code, *args: logistic(*args) if code else squared(*args))


loss_value, loss_mean, loss_curvature = map(_in_kernels, ("value", "mean", "curvature"))
_VALUE, _MEAN, _CURVATURE = range(3)


@kernel
def _evaluate(code: int, wanted: int, z: Floats, y: Floats) -> None:
    for m in range(z.size):
        if wanted == _VALUE:
            z[m] = loss_value(code, z[m], y[m])
        else:
            mean = loss_mean(code, z[m])
            z[m] = mean if wanted == _MEAN else loss_curvature(code, mean)
