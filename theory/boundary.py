"""Noiseless recovery: the boundary α_c(ρ) and the false-positive rate.

A penalty and a signal enter only through one number, κ.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.channel import active_side, density, tail
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import checked_rho
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.roots import root_finder
from sparsephase.theory.signals import Signal, non_zeros

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

_FAR = 39.0  # Φ underflows beyond this threshold


def kappa(
    penalty: Penalty | type[Penalty],
    signal_var: float | None = None,
    signal: Signal | str = "gaussian",
) -> float:
    """κ = E[J′(|x0|)² | x0 ≠ 0]/λ², the bias left on the non-zeros. ℓ1 has κ = 1."""
    if isinstance(penalty, type):
        penalty = penalty.of(regression=False)
    lam, a = penalty.lam, penalty.a
    total = 0.0
    for weight, mean, variance in non_zeros(signal, signal_var):
        if variance == 0:
            total += weight * (penalty.slope(mean, lam, a) + penalty.ridge * mean) ** 2
        else:
            for centre in (mean, -mean):
                total += weight * active_side(penalty.form, lam, a, 0.0, centre, variance**0.5)[3]
    return float(total / lam**2)


@kernel
def _excess(t: float, rho: float, kappa: float, alpha: float) -> float:
    """C(t) − α, with C from Nagano–Hukushima Eq. 22."""
    zeros = (1 + t * t) * tail(t) - t * density(t)
    return rho * (1 + kappa * t * t) + 2 * (1 - rho) * zeros - alpha


@kernel
def _half_gradient(t: float, rho: float, kappa: float) -> float:
    return rho * kappa * t - 2 * (1 - rho) * (density(t) - t * tail(t))


_solve_excess = root_finder(_excess, 1e-13)
_solve_gradient = root_finder(_half_gradient, 1e-13)


@kernel
def _recovery(rhos: Floats, kappa: float, alphas: Floats) -> Floats:
    """Rows α_c and FPR."""
    result = np.full((2, rhos.size), np.nan)
    for i in range(rhos.size):
        rho, alpha = rhos[i], alphas[i]
        ends = _half_gradient(0.0, rho, kappa), _half_gradient(_FAR, rho, kappa)
        best = _solve_gradient(0.0, ends[0], _FAR, ends[1], rho, kappa)
        result[0, i] = _excess(best, rho, kappa, 0.0)
        near, far = result[0, i] - alpha, _excess(_FAR, rho, kappa, alpha)
        if near <= 0 and far <= 0:
            result[1, i] = 0.0
        elif near <= 0:
            result[1, i] = 2 * tail(_solve_excess(_FAR, far, best, near, rho, kappa, alpha))
    return result


def _solve(rho: ArrayLike, kappa: float, alpha: ArrayLike) -> Floats:
    rhos, alphas = (
        np.array(x, dtype=np.float64) for x in np.broadcast_arrays(checked_rho(rho), alpha)
    )
    if not 0 <= kappa < math.inf:
        raise ValueError(f"kappa must be a finite number, 0 or above, not {kappa}")
    return _recovery(rhos.ravel(), float(kappa), alphas.ravel()).reshape(2, *rhos.shape)


def _kappa_of(
    penalty: Penalty | type[Penalty] | float, signal_var: float | None, signal: Signal | str
) -> float:
    return kappa(penalty, signal_var, signal) if isinstance(penalty, Penalty | type) else penalty


def alpha_c(
    rho: ArrayLike,
    penalty: Penalty | type[Penalty] | float = 1.0,
    signal_var: float | None = None,
    signal: Signal | str = "gaussian",
) -> Floats:
    """The recovery boundary (Nagano–Hukushima Eqs. 22–23), for a penalty or a value of κ.

    κ = 1 is Donoho–Tanner.
    """
    return _solve(rho, _kappa_of(penalty, signal_var, signal), 0.0)[0]


def fpr(
    alpha: ArrayLike,
    rho: ArrayLike,
    penalty: Penalty | type[Penalty] | float = 1.0,
    signal_var: float | None = None,
    signal: Signal | str = "gaussian",
) -> Floats:
    """The false-positive rate (Nagano–Hukushima Eq. 24); NaN below the boundary."""
    return _solve(rho, _kappa_of(penalty, signal_var, signal), alpha)[1]
