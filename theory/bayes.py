"""Bayes-optimal AMP, which knows the signal's law: the limit to compare algorithms with."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.channel import density
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import Ensemble, checked_rho
from sparsephase.theory.outcomes import chance_table, information
from sparsephase.theory.penalties import Floats
from sparsephase.theory.roots import root_finder
from sparsephase.theory.signals import Signal, non_zeros
from sparsephase.theory.spectrum import Spectrum, response

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(6)


@kernel(fastmath={"contract", "arcp"})
def _information(r: float, s: float, rho: float, mixture: Floats) -> float:
    """p′²/p, for the density p of r."""
    mass = (1 - rho) * density(r / s) / s
    gradient = -mass * r / (s * s)
    for row in range(mixture.shape[0]):
        sd, sides = math.sqrt(mixture[row, 2] + s * s), 2 if mixture[row, 1] > 0 else 1
        for side in range(sides):
            z = (r - (1 - 2 * side) * mixture[row, 1]) / sd
            part = rho * mixture[row, 0] * density(z) / (sides * sd) if abs(z) < 38 else 0.0
            mass, gradient = mass + part, gradient - part * z / sd
    return gradient * gradient / mass if mass > 0 else 0.0


@kernel
def _relative_mmse(s: float, rho: float, mixture: Floats) -> float:
    """mmse/s² = 1 − s²·(Fisher information of r).

    A centred law takes the trapezoid rule in r = s·sinh t. One with peaks takes Gauss–Legendre
    panels, none wider than the standard deviation of any component that it lies in.
    """
    sds, total = np.sqrt(mixture[:, 2] + s * s), 0.0
    if not mixture[:, 1].any():
        for node in range(1, math.ceil(math.asinh(8 * sds.max() / s) / 0.05)):
            r = s * math.sinh(node * 0.05)
            total += 0.1 * math.hypot(r, s) * _information(r, s, rho, mixture)
        return max(1 - s * s * total, 0.0)
    r, end = 0.0, (mixture[:, 1] + 8.5 * sds).max()
    while r < end:
        width = s if r < 8.5 * s else end - r
        for row in range(sds.size):
            ahead = mixture[row, 1] - r
            if ahead > -8.5 * sds[row]:
                width = min(width, max(sds[row], ahead - 8.5 * sds[row]))
        for node in range(_NODES.size):
            at = r + width * (1 + _NODES[node]) / 2
            total += width * _WEIGHTS[node] * _information(at, s, rho, mixture)
        r += width
    left = 1 - s * s * total
    return left if left > 1e-9 else 0.0  # separate peaks are told apart without error


@kernel
def _boundary(rho: float, mixture: Floats) -> float:
    """The maximum of mmse/s² over s, on ever finer grids."""
    centre, spacing = math.log(0.05), 0.5
    highest = rho * (mixture[:, 0] * (mixture[:, 2] > 0)).sum()  # the limit as s → 0
    for half_width in (7, 1, 1, 1, 1, 1, 1, 1):
        middle = centre
        for offset in range(-half_width, half_width + 1):
            if offset != 0 or half_width > 1:
                height = _relative_mmse(math.exp(middle + offset * spacing), rho, mixture)
                if height > highest:
                    centre, highest = middle + offset * spacing, height
        spacing /= 2
    return highest


def alpha_bayes(rho: ArrayLike, signal: Signal | str = "gaussian") -> Floats:
    """The least α at which Bayes-optimal AMP recovers a noiseless signal."""
    rhos, mixture = checked_rho(rho), non_zeros(signal, 1.0)
    return np.reshape([_boundary(value, mixture) for value in rhos.ravel()], rhos.shape)


@kernel
def _drift(
    u: float, spectrum: Spectrum, alpha: float, rho: float, noise: float, mixture: Floats
) -> float:
    """The log of the factor by which one step of state evolution changes s = exp(u)."""
    s = math.exp(u)
    d = _relative_mmse(s, rho, mixture)
    _, K, L, _ = response(spectrum, alpha, d)
    return math.log(max(L * noise / (s * s) + K * d, 1e-300)) / 2


_solve_drift = root_finder(_drift, 1e-10)


@kernel
def _fixed_point_mmse(
    s: float, spectrum: Spectrum, alpha: float, rho: float, noise: float, mixture: Floats
) -> float:
    u = math.log(s)
    floor = u - 18
    here = _drift(u, spectrum, alpha, rho, noise, mixture)
    while here < 0:
        ahead = u + min(here, -0.03)
        if ahead < floor:
            return 0.0
        there = _drift(ahead, spectrum, alpha, rho, noise, mixture)
        if there >= 0:
            ahead = _solve_drift(u, here, ahead, there, spectrum, alpha, rho, noise, mixture)
        u, here = ahead, there
    return math.exp(2 * u) * _relative_mmse(math.exp(u), rho, mixture)


def _logistic_mmse(ensemble: Ensemble) -> float:
    """State evolution from zero, in which 1/s² is what a row's y tells of its predictor."""
    ensemble.check_theory()
    alpha, rho, law = ensemble.alpha, float(ensemble.rho), ensemble.non_zeros()
    mmse = whole = rho * ensemble.signal_var
    for _ in range(2000):
        s = information(chance_table(), math.sqrt((whole - mmse) / alpha), mmse / alpha) ** -0.5
        mmse, before = min(s * s * _relative_mmse(s, rho, law), mmse), mmse
        if mmse >= (1 - 1e-9) * before:
            break
    return mmse


def bayes_error(ensemble: Ensemble) -> float:
    """The ε_x that Bayes-optimal AMP (or VAMP, if A is not Gaussian) reaches from zero."""
    if ensemble.is_logistic:
        return _logistic_mmse(ensemble) / 2
    alpha, rho, noise = float(ensemble.alpha), float(ensemble.rho), float(ensemble.noise)
    return (
        _fixed_point_mmse(
            ensemble.first_s(), ensemble.spectrum(), alpha, rho, noise, ensemble.non_zeros()
        )
        / 2
    )
