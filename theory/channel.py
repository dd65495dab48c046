"""Averages over the scalar channel r = x0 + s·z, for θ inside the continuity limit."""

import math

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import (
    PIECEWISE_QUADRATIC,
    Floats,
    curvature,
    next_knot,
    shrink,
    slope,
)

Five = tuple[float, float, float, float, float]


def _unit_rule(order: int) -> Floats:
    """Gauss–Legendre nodes and weights on (0, 1), as two rows."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return np.array([(nodes + 1) / 2, weights / 2])


_SHORT_RULE, _PANEL_RULE = _unit_rule(4), _unit_rule(8)
_REACH = 7.0  # standard deviations; the mass beyond is 1e-12


@kernel(forceinline=True)
def density(z: float) -> float:
    """The Gaussian density φ."""
    return math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


@kernel(forceinline=True)
def tail(z: float) -> float:
    """The Gaussian upper tail Φ."""
    return math.erfc(z / math.sqrt(2)) / 2


@kernel
def _moments(start: float, width: float, mean: float, sd: float) -> tuple[float, float, float]:
    """E[uᵏ; 0 < u < width] for k = 0, 1, 2, where u = r − start and r ~ N(mean, sd²)."""
    low, span = (start - mean) / sd, width / sd
    m0 = m1 = m2 = 0.0
    if low > 38:
        return m0, m1, m2
    if span * (1 + abs(low)) < 0.1:  # the closed form would cancel
        for i in range(_SHORT_RULE.shape[1]):
            u = span * _SHORT_RULE[0, i]
            mass = span * _SHORT_RULE[1, i] * density(low + u)
            m0, m1, m2 = m0 + mass, m1 + mass * u, m2 + mass * u * u
    else:
        high = min(low + span, 40.0)
        at_high = density(high) if high < 40 else 0.0
        m0 = tail(-high) - tail(-low) if high < 0 else tail(low) - (tail(high) if at_high else 0.0)
        m1 = density(low) - at_high - low * m0
        m2 = m0 - low * m1 - (high - low) * at_high
    return m0, m1 * sd, m2 * sd * sd


@kernel
def _closed_form(kind: int, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """``active_side`` for a piecewise quadratic penalty, one linear piece of η at a time."""
    mass = gain = gain_squared = force_squared = output_squared = 0.0
    w = 0.0
    while w < math.inf:
        end = next_knot(kind, w, lam, a)
        force, bend = slope(kind, w, lam, a), curvature(kind, w, lam, a)
        steep = 1 / (1 + theta * bend)
        m0, m1, m2 = _moments(w + theta * force, (end - w) / steep, mean, sd)
        mass += m0
        gain += steep * m0
        gain_squared += steep * steep * m0
        force_squared += force**2 * m0 + 2 * force * bend * steep * m1 + (bend * steep) ** 2 * m2
        output_squared += w * w * m0 + 2 * w * steep * m1 + steep * steep * m2
        w = end
    return mass, gain, gain_squared, force_squared, output_squared


@kernel(fastmath={"contract", "arcp"})
def _quadrature(kind: int, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """``active_side`` for any penalty, integrated over the output w, with r = w + θJ′(w).

    Panels grow geometrically from w = 0, where η′ peaks, until the Gaussian limits their width.
    """
    gain = gain_squared = force_squared = output_squared = 0.0
    flatness = 1 + theta * curvature(kind, 0.0, lam, a)
    # Right at the continuity limit only E[η′] is used, and that has no peak to resolve.
    grading = 0.4 * a * lam * (flatness if flatness > 1e-8 else 1.0)
    w = shrink(kind, max(mean - _REACH * sd, 0.0), theta, lam, a)
    last = shrink(kind, max(mean + _REACH * sd, 0.0), theta, lam, a)
    while w < last:
        stride = shrink(kind, w + theta * slope(kind, w, lam, a) + 2.4 * sd, theta, lam, a)
        end = min(3 * w + 2 * grading, stride, next_knot(kind, w, lam, a), last)
        if end <= w:
            break
        for i in range(_PANEL_RULE.shape[1]):
            x = w + (end - w) * _PANEL_RULE[0, i]
            force, run = slope(kind, x, lam, a), 1 + theta * curvature(kind, x, lam, a)
            weight = (end - w) * _PANEL_RULE[1, i] * density((x + theta * force - mean) / sd) / sd
            gain += weight
            gain_squared += weight / run
            force_squared += weight * run * force * force
            output_squared += weight * run * x * x
        w = end
    return tail((theta * lam - mean) / sd), gain, gain_squared, force_squared, output_squared


@kernel
def active_side(kind: int, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """E[·; η > 0] of 1, η′, η′², J′(η)² and η², for r ~ N(mean, sd²)."""
    if PIECEWISE_QUADRATIC[kind]:
        return _closed_form(kind, lam, a, theta, mean, sd)
    return _quadrature(kind, lam, a, theta, mean, sd)


@kernel
def averages(
    kind: int, lam: float, a: float, theta: float, s: float, rho: float, non_zeros: Floats
) -> Five:
    """E[(η − x0)²], E[η′], E[η′²], TP and FP. ``non_zeros`` is ``Ensemble.non_zeros()``.

    The non-zeros' error comes from Stein's identity, which needs only the law of r.
    """
    fp, gain, gain_squared, _, mse = active_side(kind, lam, a, theta, 0.0, s)
    zeros = 2 * (1 - rho)
    mse, gain, gain_squared, tp = zeros * mse, zeros * gain, zeros * gain_squared, 0.0
    for row in range(non_zeros.shape[0]):
        mean, sd = non_zeros[row, 1], math.sqrt(non_zeros[row, 2] + s * s)
        sides = 1 if mean == 0 else 2
        weight = 2 * non_zeros[row, 0] / sides
        for _side in range(sides):
            mass, g1, g2, force_squared, _ = active_side(kind, lam, a, theta, mean, sd)
            shrinkage_squared = (
                theta * theta * force_squared + _moments(0.0, theta * lam, mean, sd)[2]
            )
            mse += rho * weight * (shrinkage_squared + s * s * (2 * g1 - 0.5))
            gain += rho * weight * g1
            gain_squared += rho * weight * g2
            tp += weight * mass
            mean = -mean
    return mse, gain, gain_squared, tp, 2 * fp
