"""κ for any Gaussian scale mixture, from the density π(λ) of its local scale.

This is Nagano–Hukushima Sec. V: with u(λ) = −(ln π)′/λ, κ = E[u(λ*)]/u₀, where λ*⁴u(λ*) = x0².
"""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sparsephase.theory.penalties import Floats
from sparsephase.theory.signals import Signal, non_zeros

_STEP = 0.01  # in log λ


class ConditionError(ValueError):
    """The prior breaks one of the paper's two conditions; ``condition`` is 1 or 2."""

    def __init__(self, condition: int, detail: str) -> None:
        rule = {
            1: "u(λ) = −(ln π)′/λ must have a finite, positive limit at λ = 0",
            2: "λ⁴u(λ) = w² must have exactly one solution for every w",
        }[condition]
        super().__init__(f"The prior breaks condition {condition}: {rule}, but {detail}.")
        self.condition = condition


def _log_slopes(log_density: Callable[[float], float]) -> tuple[Floats, Floats]:
    """A grid of λ, and −d ln π/d ln λ = λ²u on it, up to where π ends."""
    scales = np.exp(np.arange(-25, 25, _STEP))
    values = []
    with np.errstate(all="ignore"):
        for scale in scales:
            values.append(float(log_density(scale)))
            if not abs(values[-1]) < 1e100:
                break
    f = np.array(values[:-1])
    if f.size < 100:
        raise ConditionError(1, "the log-density is not finite near 0")
    return scales[2 : f.size - 2], (f[4:] - f[:-4] - 8 * (f[3:-1] - f[1:-3])) / (12 * _STEP)


def prior_kappa(
    log_density: Callable[[float], float],
    signal_var: float | None = None,
    signal: Signal | str = "gaussian",
) -> float:
    """κ for the prior with this log-density of λ > 0, which need not be normalised.

    Pass the result to ``alpha_c`` and ``fpr``. Raises ConditionError if the theory does not apply.
    """
    mixture = non_zeros(signal, signal_var)
    scales, slopes = _log_slopes(log_density)
    # Below this point the differences are mostly rounding error.
    first = int(np.argmax(abs(slopes) > 1e-6))
    scales, slopes = scales[first:], slopes[first:]
    u = slopes / scales**2
    if u.size < 100 or abs(slopes[0]) <= 1e-6 or u[0] < 0:
        raise ConditionError(1, "π does not fall from λ = 0")
    if abs(u[50] / u[0] - 1) > 0.01:
        raise ConditionError(1, "u grows without bound" if u[0] > u[50] else "u tends to 0")
    u_zero = u[0] + (u[0] - u[50]) / math.expm1(100 * _STEP)  # u is linear in λ² there

    w_squared = scales**4 * u
    turns = np.flatnonzero((np.diff(w_squared) <= 0) & (slopes[1:] < 1e50))
    if turns.size:
        raise ConditionError(2, f"λ⁴u stops rising near λ = {scales[turns[0]]:.3g}")
    if w_squared[-1] < 64 * (mixture[:, 1] ** 2 + mixture[:, 2]).max():
        raise ConditionError(2, f"λ⁴u stays below {w_squared[-1]:.3g}")

    w, relief = np.sqrt(w_squared), 1 - u / u_zero
    total = 0.0
    for weight, mean, variance in mixture:
        if variance < (_STEP * mean) ** 2:  # narrower than the grid
            near = np.argsort(abs(np.log(w / mean)))[:4]
            total += weight * np.polyfit(np.log(w[near] / mean), relief[near], 3)[-1]
        else:
            sides = sum(np.exp(-((w - m) ** 2) / (2 * variance)) for m in (mean, -mean))
            mass = w * sides / math.sqrt(2 * math.pi * variance)
            total += weight * np.trapezoid(relief * mass, np.log(w))
    return max(float(1 - total), 0.0)


@dataclass(frozen=True)
class PriorFamily:
    """Scale priors with one shape parameter."""

    label: str
    log_density: Callable[[float, float], float]

    def kappa(self, shape: float, tau: float, signal_var: float, signal: Signal | str) -> float:
        """κ at this shape and global scale τ."""
        return prior_kappa(lambda scale: self.log_density(scale / tau, shape), signal_var, signal)


PRIOR_FAMILIES = {
    # The shape is the degrees of freedom: 1 is the horseshoe, and ∞ is ℓ1.
    "student": PriorFamily(
        "Half-Student-t", lambda scale, shape: -(shape + 1) / 2 * math.log1p(scale**2 / shape)
    ),
    # The tail is exp(−λ^shape): 2 is ℓ1, and above 2 the tail is lighter than a Gaussian's.
    "stretched": PriorFamily(
        "Stretched exponential",
        lambda scale, shape: -math.expm1(shape / 2 * math.log1p(scale**2)) / shape,
    ),
}
