"""Averages over the scalar channel r = x0 + s·z, for θ inside the continuity limit."""

import math

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats, Form
from sparsephase.theory.score import curvature, next_knot, shrink, slope

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

Three = tuple[float, float, float]
Five = tuple[float, float, float, float, float]


def _unit_rule(order: int) -> Floats:
    """Gauss–Legendre nodes and weights on (0, 1), as two rows."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return np.array([(nodes + 1) / 2, weights / 2])


_SHORT_RULE, _PANEL_RULE = _unit_rule(4), _unit_rule(8)
_REACH = 7.0  # standard deviations; the mass beyond is 1e-12
#: A Gaussian this narrow against its mean is a point to 1e-12, while its nodes' r − mean cancels.
_POINT = 1e-6


@kernel(forceinline=True)
def density(z: float) -> float:
    """The Gaussian density φ."""
    return math.exp(-z * z / 2) / math.sqrt(2 * math.pi)


@kernel(forceinline=True)
def tail(z: float) -> float:
    """The Gaussian upper tail Φ."""
    return math.erfc(z / math.sqrt(2)) / 2


@kernel(forceinline=True)
def _edge(z: float) -> Three:
    """z, φ(z), and the Gaussian mass beyond z on the side away from 0."""
    if abs(z) > 38:
        return z, 0.0, 0.0
    return z, density(z), 0.5 if z == 0 else tail(abs(z))


@kernel(forceinline=True)
def _moments(start: Three, end: Three, span: float, sd: float) -> Three:
    """E[uᵏ] for k = 0, 1, 2 between two edges ``span`` apart, where u = sd·(z − start)."""
    low, high = start[0], end[0]
    m0 = m1 = m2 = 0.0
    if span * (1 + abs(low)) < 0.1:  # the closed form would cancel
        for i in range(_SHORT_RULE.shape[1]):
            u = span * _SHORT_RULE[0, i]
            mass = span * _SHORT_RULE[1, i] * density(low + u)
            m0, m1, m2 = m0 + mass, m1 + mass * u, m2 + mass * u * u
    else:
        m0 = 1 - start[2] - end[2] if low < 0 <= high else abs(start[2] - end[2])
        m1 = start[1] - end[1] - low * m0
        m2 = m0 - low * m1 - (span * end[1] if end[1] else 0.0)
    return m0, m1 * sd, m2 * sd * sd


@kernel(forceinline=True)
def _closed_form(form: Form, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """``active_side`` for a piecewise quadratic penalty, one linear piece of η at a time."""
    mass = gain = gain_squared = force_squared = output_squared = 0.0
    w, low = 0.0, _edge((theta * lam - mean) / sd)
    while w < math.inf and low[0] <= 38:
        end = next_knot(form, w, lam, a)
        force, bend = slope(form, w, lam, a), curvature(form, w, lam, a)
        steep = 1 / (1 + theta * bend)
        span = (end - w) / (steep * sd)
        high = _edge(low[0] + span)
        m0, m1, m2 = _moments(low, high, span, sd)
        mass += m0
        gain += steep * m0
        gain_squared += steep * steep * m0
        force_squared += force**2 * m0 + 2 * force * bend * steep * m1 + (bend * steep) ** 2 * m2
        output_squared += w * w * m0 + 2 * w * steep * m1 + steep * steep * m2
        w, low = end, high
    return mass, gain, gain_squared, force_squared, output_squared


@kernel(fastmath={"contract", "arcp"})
def _quadrature(form: Form, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """``active_side`` for any penalty, integrated over the output w, with r = w + θJ′(w).

    Panels grow geometrically from w = 0, where η′ peaks, until the Gaussian limits their width.
    """
    if sd < _POINT * (mean - theta * lam):
        x = shrink(form, mean, theta, lam, a)
        steep = 1 / (1 + theta * curvature(form, x, lam, a))
        return 1.0, steep, steep * steep, slope(form, x, lam, a) ** 2, x * x
    gain = gain_squared = force_squared = output_squared = 0.0
    flatness = 1 + theta * curvature(form, 0.0, lam, a)
    # Right at the continuity limit only E[η′] is used, and that has no peak to resolve.
    grading = 0.4 * form.a_scale * a * lam * (flatness if 1e-8 < flatness < 1 else 1.0)
    w = shrink(form, max(mean - _REACH * sd, 0.0), theta, lam, a)
    last = shrink(form, max(mean + _REACH * sd, 0.0), theta, lam, a)
    while w < last:
        stride = shrink(form, w + theta * slope(form, w, lam, a) + 2.4 * sd, theta, lam, a)
        end = min(3 * w + 2 * grading, stride, next_knot(form, w, lam, a), last)
        if end <= w:
            break
        for i in range(_PANEL_RULE.shape[1]):
            x = w + (end - w) * _PANEL_RULE[0, i]
            force, run = slope(form, x, lam, a), 1 + theta * curvature(form, x, lam, a)
            weight = (end - w) * _PANEL_RULE[1, i] * density((x + theta * force - mean) / sd) / sd
            gain += weight
            gain_squared += weight / run
            force_squared += weight * run * force * force
            output_squared += weight * run * x * x
        w = end
    return tail((theta * lam - mean) / sd), gain, gain_squared, force_squared, output_squared


@kernel
def active_side(form: Form, lam: float, a: float, theta: float, mean: float, sd: float) -> Five:
    """E[·; η > 0] of 1, η′, η′², J′(η)² and η², for r ~ N(mean, sd²)."""
    if form.piecewise_quadratic:
        return _closed_form(form, lam, a, theta, mean, sd)
    return _quadrature(form, lam, a, theta, mean, sd)


@kernel
def averages(
    form: Form, lam: float, a: float, theta: float, s: float, rho: float, non_zeros: Floats
) -> Five:
    """E[(η − x0)²], E[η′], E[η′²], TP and FP. ``non_zeros`` is ``Ensemble.non_zeros()``.

    The non-zeros' error comes from Stein's identity, which needs only the law of r.
    """
    fp, gain, gain_squared, _, mse = active_side(form, lam, a, theta, 0.0, s)
    zeros = 2 * (1 - rho)
    mse, gain, gain_squared, tp = zeros * mse, zeros * gain, zeros * gain_squared, 0.0
    for row in range(non_zeros.shape[0]):
        mean, sd = non_zeros[row, 1], math.sqrt(non_zeros[row, 2] + s * s)
        sides = 1 if mean == 0 else 2
        weight = 2 * non_zeros[row, 0] / sides
        for _side in range(sides):
            mass, g1, g2, force_squared, _ = active_side(form, lam, a, theta, mean, sd)
            zero, threshold = _edge(-mean / sd), _edge((theta * lam - mean) / sd)
            zeroed = _moments(zero, threshold, theta * lam / sd, sd)[2]
            shrinkage_squared = theta * theta * force_squared + zeroed
            mse += rho * weight * (shrinkage_squared + s * s * (2 * g1 - 0.5))
            gain += rho * weight * g1
            gain_squared += rho * weight * g2
            tp += weight * mass
            mean = -mean
    return mse, gain, gain_squared, tp, 2 * fp
