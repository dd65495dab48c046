"""Bayes-optimal AMP, which knows the signal's law: the limit to compare algorithms with."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.channel import density
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import Ensemble, checked_rho, non_zeros
from sparsephase.theory.penalties import Floats
from sparsephase.theory.roots import root_finder


@kernel(fastmath={"contract", "arcp"})
def _relative_mmse(s: float, rho: float, mixture: Floats) -> float:
    """mmse/s² = 1 − s²·(Fisher information of r), by the trapezoid rule in r = s·sinh t."""
    reach = 0.0
    for row in range(mixture.shape[0]):
        reach = max(reach, mixture[row, 1] + 8 * math.sqrt(mixture[row, 2] + s * s))
    peak = mixture[0, 1]
    if peak > 20 * s:  # separate peaks are told apart without error
        return 0.0
    step = min(0.05, 0.2 * s / peak) if peak > 0 else 0.05
    information = 0.0
    for node in range(1, math.ceil(math.asinh(reach / s) / step)):
        r = s * math.sinh(node * step)
        mass = (1 - rho) * density(r / s) / s
        gradient = -mass * r / (s * s)
        for row in range(mixture.shape[0]):
            sd, sides = math.sqrt(mixture[row, 2] + s * s), 2 if peak > 0 else 1
            for side in range(sides):
                z = (r - (1 - 2 * side) * mixture[row, 1]) / sd
                part = rho * mixture[row, 0] * density(z) / (sides * sd)
                mass, gradient = mass + part, gradient - part * z / sd
        if mass > 0:
            information += 2 * step * math.hypot(r, s) * gradient * gradient / mass
    return max(1 - s * s * information, 0.0)


@kernel
def _boundary(rho: float, mixture: Floats) -> float:
    """The maximum of mmse/s² over s, on ever finer grids."""
    centre, spacing, highest = math.log(0.05), 0.5, rho if mixture[0, 2] > 0 else 0.0
    for half_width in (7, 1, 1, 1, 1, 1, 1, 1):
        middle = centre
        for offset in range(-half_width, half_width + 1):
            if offset != 0 or half_width > 1:
                height = _relative_mmse(math.exp(middle + offset * spacing), rho, mixture)
                if height > highest:
                    centre, highest = middle + offset * spacing, height
        spacing /= 2
    return highest


def alpha_bayes(rho: ArrayLike, signal: str = "gaussian") -> Floats:
    """The least α at which Bayes-optimal AMP recovers a noiseless signal."""
    rhos, mixture = checked_rho(rho), non_zeros(signal, 1.0)
    return np.reshape([_boundary(value, mixture) for value in rhos.ravel()], rhos.shape)


@kernel
def _drift(u: float, alpha: float, rho: float, noise: float, mixture: Floats) -> float:
    """The log of the factor by which one step of state evolution changes s = exp(u)."""
    s = math.exp(u)
    return math.log(max(noise / (s * s) + _relative_mmse(s, rho, mixture) / alpha, 1e-300)) / 2


_solve_drift = root_finder(_drift, 1e-10)


@kernel
def _fixed_point_mmse(s: float, alpha: float, rho: float, noise: float, mixture: Floats) -> float:
    u = math.log(s)
    floor = u - 18
    here = _drift(u, alpha, rho, noise, mixture)
    while here < 0:
        ahead = u + min(here, -0.03)
        if ahead < floor:
            return 0.0
        there = _drift(ahead, alpha, rho, noise, mixture)
        if there >= 0:
            ahead = _solve_drift(u, here, ahead, there, alpha, rho, noise, mixture)
        u, here = ahead, there
    return math.exp(2 * u) * _relative_mmse(math.exp(u), rho, mixture)


def bayes_error(ensemble: Ensemble) -> float:
    """The ε_x that Bayes-optimal AMP reaches from zero."""
    alpha, rho, noise = float(ensemble.alpha), float(ensemble.rho), float(ensemble.noise)
    return _fixed_point_mmse(ensemble.rms_y(), alpha, rho, noise, ensemble.non_zeros()) / 2
