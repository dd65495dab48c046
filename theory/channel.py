"""Averages over the scalar channel r = x0 + s·z, for θ inside the continuity limit.

Each is a sum over parts in which r is a Gaussian, plus a Laplace variable of scale b if b > 0.
"""

import math

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats, Form
from sparsephase.theory.score import curvature, next_knot, shrink, slope
from sparsephase.theory.signals import LAPLACE

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 2

Three = tuple[float, float, float]
Five = tuple[float, float, float, float, float]
Six = tuple[float, float, float, float, float, float]


def _unit_rule(order: int) -> Floats:
    """Gauss–Legendre nodes and weights on (0, 1), as two rows."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return np.array([(nodes + 1) / 2, weights / 2])


_SHORT_RULE, _PANEL_RULE = _unit_rule(4), _unit_rule(8)
_REACH = 7.0  # standard deviations; the mass beyond is 1e-12
_STRIDE = 2.4  # standard deviations that one panel spans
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


@kernel
def _wing(z: float, c: float) -> float:
    """exp(c²/2 + cz)·Φ(c + z)/2."""
    x = c + z
    if x < 30:
        return math.exp(c * (c / 2 + z)) * (tail(x) if x > -8.3 else 1.0) / 2
    v = 1 / (x * x)  # the first factor would overflow, so expand Mills's ratio
    return density(z) * (1 - v * (1 - 3 * v * (1 - 5 * v * (1 - 7 * v * (1 - 9 * v))))) / (2 * x)


@kernel(forceinline=True)
def _wings(z: float, c: float) -> tuple[float, float]:
    """b·p and b²·p′ for the density p of r = Laplace + N(0, sd²), at r = z·sd ≥ 0 and c = sd/b."""
    if z == math.inf:
        return 0.0, 0.0
    positive, negative = _wing(-z, c), _wing(z, c) if z < c + 8.3 else 0.0
    return positive + negative, negative - positive


@kernel
def _laplace_moments(z: float, span: float, sd: float, b: float, gaussian: Three) -> Three:
    """``_moments`` from z ≥ 0 with a Laplace variable added, given those without it.

    The density is p = p₀ + b²p″, so integration by parts leaves only terms at the two ends.
    """
    c, width = sd / b, span * sd
    if width > 0.02 * b:
        (low, low_slope), (high, high_slope) = _wings(z, c), _wings(z + span, c)
        width = width if high else 0.0
        m0 = gaussian[0] + high_slope - low_slope
        m1 = gaussian[1] + width * high_slope - b * (high - low)
        return m0, m1, gaussian[2] + width * (width * high_slope - 2 * b * high) + 2 * b * b * m0
    m0 = m1 = m2 = done = 0.0  # the closed form would cancel
    rule = _SHORT_RULE if span < 0.2 else _PANEL_RULE
    while done < span:
        end = min(done + _STRIDE, span) if z + done < _REACH else span
        for i in range(rule.shape[1]):
            u = done + (end - done) * rule[0, i]
            mass = (end - done) * rule[1, i] * c * _wings(z + u, c)[0]
            m0, m1, m2 = m0 + mass, m1 + mass * u, m2 + mass * u * u
        done = end
    return m0, m1 * sd, m2 * sd * sd


@kernel(forceinline=True)
def _closed_form(
    form: Form, lam: float, a: float, theta: float, mean: float, sd: float, b: float
) -> Six:
    """``active_side`` for a piecewise quadratic penalty, one linear piece of η at a time."""
    mass = gain = gain_squared = force_squared = output_squared = work = 0.0
    w, low = 0.0, _edge((theta * lam - mean) / sd)
    while w < math.inf and (low[0] <= 38 or b > 0):
        end = next_knot(form, w, lam, a)
        force, bend = slope(form, w, lam, a), curvature(form, w, lam, a)
        steep = 1 / (1 + theta * bend)
        span = (end - w) / (steep * sd)
        high = _edge(low[0] + span)
        m0, m1, m2 = _moments(low, high, span, sd)
        if b > 0:
            m0, m1, m2 = _laplace_moments(low[0], span, sd, b, (m0, m1, m2))
        mass += m0
        gain += steep * m0
        gain_squared += steep * steep * m0
        force_squared += force**2 * m0 + 2 * force * bend * steep * m1 + (bend * steep) ** 2 * m2
        output_squared += w * w * m0 + 2 * w * steep * m1 + steep * steep * m2
        work += w * force * m0 + (force + w * bend) * steep * m1 + bend * steep * steep * m2
        w, low = end, high
    return mass, gain, gain_squared, force_squared, output_squared, work


@kernel(fastmath={"contract", "arcp"})
def _quadrature(
    form: Form, lam: float, a: float, theta: float, mean: float, sd: float, b: float
) -> Six:
    """``active_side`` for any penalty, integrated over the output w, with r = w + θJ′(w).

    Panels grow geometrically from w = 0, where η′ peaks, until the density limits their width.
    """
    if sd < _POINT * (mean - theta * lam):
        x = shrink(form, mean, theta, lam, a)
        steep = 1 / (1 + theta * curvature(form, x, lam, a))
        force = slope(form, x, lam, a)
        return 1.0, steep, steep * steep, force * force, x * x, x * force
    gain = gain_squared = force_squared = output_squared = work = 0.0
    flatness = 1 + theta * curvature(form, 0.0, lam, a)
    # Right at the continuity limit only E[η′] is used, and that has no peak to resolve.
    grading = 0.4 * form.a_scale * a * lam * (flatness if 1e-8 < flatness < 1 else 1.0)
    w = shrink(form, max(mean - _REACH * sd, 0.0), theta, lam, a)
    last = shrink(form, max(mean + _REACH * math.sqrt(sd * sd + 16 * b * b), 0.0), theta, lam, a)
    while w < last:
        r = w + theta * slope(form, w, lam, a)
        # Past the Gaussian's reach, only the Laplace's exponential is left.
        r += 6 * b + r / 2 if b > 0 and r > _REACH * sd else _STRIDE * sd
        stride = shrink(form, r, theta, lam, a)
        end = min(3 * w + 2 * grading, stride, next_knot(form, w, lam, a), last)
        if end <= w:
            break
        for i in range(_PANEL_RULE.shape[1]):
            x = w + (end - w) * _PANEL_RULE[0, i]
            force, run = slope(form, x, lam, a), 1 + theta * curvature(form, x, lam, a)
            z = (x + theta * force - mean) / sd
            height = _wings(z, sd / b)[0] / b if b > 0 else density(z) / sd
            weight = (end - w) * _PANEL_RULE[1, i] * height
            gain += weight
            gain_squared += weight / run
            force_squared += weight * run * force * force
            output_squared += weight * run * x * x
            work += weight * run * x * force
        w = end
    z = (theta * lam - mean) / sd
    mass = tail(z) - (_wings(z, sd / b)[1] if b > 0 else 0.0)
    return mass, gain, gain_squared, force_squared, output_squared, work


@kernel(forceinline=True)
def _side(form: Form, lam: float, a: float, theta: float, mean: float, sd: float, b: float) -> Six:
    if form.piecewise_quadratic:
        return _closed_form(form, lam, a, theta, mean, sd, b)
    return _quadrature(form, lam, a, theta, mean, sd, b)


@kernel
def active_side(form: Form, lam: float, a: float, theta: float, mean: float, sd: float) -> Six:
    """E[·; η > 0] of 1, η′, η′², J′(η)², η² and η·J′(η), for r ~ N(mean, sd²)."""
    return _side(form, lam, a, theta, mean, sd, 0.0)


@kernel
def _laplace_scale(mixture: Floats) -> float:
    """b if this mixture stands for a Laplace law, and otherwise 0."""
    power = mixture[0, 2] / LAPLACE[0, 2]
    for row in range(len(LAPLACE)):
        scaled = abs(mixture[row, 2] - power * LAPLACE[row, 2]) < 1e-12 * mixture[row, 2]
        if not (scaled and mixture[row, 0] == LAPLACE[row, 0] and mixture[row, 1] == 0):
            return 0.0
    return math.sqrt(power / 2)


@kernel
def averages(
    form: Form, lam: float, a: float, theta: float, s: float, rho: float, non_zeros: Floats
) -> Five:
    """E[(η − x0)²], E[η′], E[η′²], TP and FP. ``non_zeros`` is ``Ensemble.non_zeros()``.

    The non-zeros' error comes from Stein's identity, which needs only the law of r.
    """
    fp, gain, gain_squared, _, mse, _ = _side(form, lam, a, theta, 0.0, s, 0.0)
    zeros = 2 * (1 - rho)
    mse, gain, gain_squared, tp = zeros * mse, zeros * gain, zeros * gain_squared, 0.0
    b = _laplace_scale(non_zeros) if len(non_zeros) == len(LAPLACE) else 0.0
    for row in range(1 if b > 0 else len(non_zeros)):
        share, variance = (1.0, 0.0) if b > 0 else (non_zeros[row, 0], non_zeros[row, 2])
        mean, sd = non_zeros[row, 1], math.sqrt(variance + s * s)
        sides = 1 if mean == 0 else 2
        weight = 2 * share / sides
        for _sign in range(sides):
            mass, g1, g2, force_squared, _, _ = _side(form, lam, a, theta, mean, sd, b)
            zero, threshold = _edge(-mean / sd), _edge((theta * lam - mean) / sd)
            zeroed = _moments(zero, threshold, theta * lam / sd, sd)
            if b > 0:
                zeroed = _laplace_moments(0.0, theta * lam / sd, sd, b, zeroed)
            shrinkage_squared = theta * theta * force_squared + zeroed[2]
            mse += rho * weight * (shrinkage_squared + s * s * (2 * g1 - 0.5))
            gain += rho * weight * g1
            gain_squared += rho * weight * g2
            tp += weight * mass
            mean = -mean
    return mse, gain, gain_squared, tp, 2 * fp


@kernel
def overlaps(
    form: Form, lam: float, a: float, theta: float, k: float, s: float, rho: float, law: Floats
) -> Six:
    """E[η·x0], E[η²], E[η′], E[η′²], TP and FP, for r = k·x0 + s·z.

    By Stein's identity E[η·k·x0] = E[η·r] − s²·E[η′], and r = η + θJ′(η) where η is not 0.
    """
    fp, gain, gain_squared, _, power, _ = _side(form, lam, a, theta, 0.0, s, 0.0)
    zeros, overlap, tp = 2 * (1 - rho), 0.0, 0.0
    power, gain, gain_squared = zeros * power, zeros * gain, zeros * gain_squared
    b = k * _laplace_scale(law) if len(law) == len(LAPLACE) else 0.0
    for row in range(1 if b > 0 else len(law)):
        share, variance = (1.0, 0.0) if b > 0 else (law[row, 0], k * k * law[row, 2])
        mean, sd = k * law[row, 1], math.sqrt(variance + s * s)
        weight = share if mean else 2 * share
        for sign in range(2 if mean else 1):
            mass, g1, g2, _, square, work = _side(form, lam, a, theta, mean * (-1) ** sign, sd, b)
            overlap += rho * weight * (square + theta * work - s * s * g1) / k
            power, tp = power + rho * weight * square, tp + weight * mass
            gain, gain_squared = gain + rho * weight * g1, gain_squared + rho * weight * g2
    return overlap, power, gain, gain_squared, tp, 2 * fp
