"""Averages over one row of logistic regression: its true predictor z0, its fit ω, and its y.

ω has deviation ``sd``. Given ω, z0 is Gaussian with mean ``known``·ω/sd and variance ``unknown``.
"""

import math
from functools import cache

import numpy as np

from sparsephase.theory.channel import Five, density
from sparsephase.theory.jit import kernel
from sparsephase.theory.losses import LOGISTIC, loss_curvature, loss_mean, loss_value
from sparsephase.theory.penalties import Floats

_CODE = LOGISTIC.code
#: y says whether z0 is above a standard logistic variable, whose variance this is.
LATENT_VARIANCE = math.pi**2 / 3
#: The table has so many steps in the Gaussian share, and a polynomial for each cell of the margin.
_SHARES, _CELLS, _PER_UNIT, _TERMS = 128, 56, 4, 8
_REACH = 6.4  # standard deviations
_MOST_NODES = 20_000
_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(20)


@cache
def chance_table() -> Floats:
    """The distribution function of a logistic plus a Gaussian variable, at a variance of 1.

    It gives P(y = 1 | ω), and so turns each double integral into a single one. A row, for one
    share of the Gaussian, holds half the mean of the sum's size, and then each cell's Taylor
    coefficients. They come from inverting the characteristic function.
    """
    step, orders = 0.15, np.arange(_TERMS)[:, None]
    k, share = np.arange(step / 2, 24, step), np.linspace(0, 1, _SHARES + 1)[:, None]
    logistic = np.pi * k * np.sqrt((1 - share) / LATENT_VARIANCE) + 1e-300
    weights = np.exp(-share * k * k / 2) * logistic / np.sinh(logistic) * step / np.pi
    middles = (np.arange(_CELLS)[:, None, None] + 0.5) / _PER_UNIT
    waves = np.sin(k * middles + orders * np.pi / 2) * k ** (orders - 1.0)
    waves /= np.cumprod(orders.clip(1), axis=0)
    mean_size = np.pi / (2 * step) - weights @ k**-2.0
    table = np.column_stack([mean_size, weights @ waves.reshape(-1, k.size).T])
    table[:, 1::_TERMS] += 0.5
    return table


@kernel(fastmath={"contract"})
def _row(table: Floats, unknown: float, farthest: float) -> Floats:
    """The row for a Gaussian of this variance, up to this margin, by cubic interpolation."""
    place = _SHARES * unknown / (unknown + LATENT_VARIANCE)
    i = min(max(int(place) - 1, 0), _SHARES - 3)
    t = place - i
    w0, w1 = (1 - t) * (t - 2) * (t - 3) / 6, t * (t - 2) * (t - 3) / 2
    w2, w3 = t * (1 - t) * (t - 3) / 2, t * (t - 1) * (t - 2) / 6
    r0, r1, r2, r3 = table[i], table[i + 1], table[i + 2], table[i + 3]
    row = np.empty(1 + _TERMS * min(int(farthest * _PER_UNIT) + 1, _CELLS))
    for j in range(row.size):
        row[j] = w0 * r0[j] + w1 * r1[j] + w2 * r2[j] + w3 * r3[j]
    return row


@kernel(forceinline=True, fastmath={"contract"})
def _chance(row: Floats, margin: float) -> tuple[float, float]:
    """P(y = 1) and its derivative, at this mean of z0 over the sum's deviation."""
    cell, chance, rate = int(abs(margin) * _PER_UNIT), 1.0, 0.0
    if cell * _TERMS + 1 < row.size:
        x, last = abs(margin) - (cell + 0.5) / _PER_UNIT, (cell + 1) * _TERMS
        chance = row[np.uint64(last)]
        for j in range(1, _TERMS):
            chance, rate = chance * x + row[np.uint64(last - j)], rate * x + chance
    return chance if margin >= 0 else 1 - chance, rate


@kernel(fastmath={"contract", "arcp"})
def row_averages(
    table: Floats, known: float, unknown: float, sd: float, V: float, with_loss: bool
) -> Five:
    """E[−∂f/∂ω], E[∂f/∂z0], E[f²], E[(∂f/∂ω)²] and, if it is wanted, the training loss.

    Here p minimises (p − ω)²/(2V) + ℓ(p, y), and f = −ℓ′(p, y). By symmetry y = 1 counts twice.
    The trapezoid rule runs over p, since ω = p − V·f then needs no solving.
    """
    spread = math.sqrt(unknown + LATENT_VARIANCE)
    steepness, middle = known / spread, 0.0
    for _ in range(100):  # Newton's method, to a p whose ω is near 0
        f = loss_mean(_CODE, -middle)
        run = 1 + V * loss_curvature(_CODE, f)
        if abs(middle - V * f) < sd / 20:
            break
        middle -= (middle - V * f) / run
    # The step resolves the weights of ω and y where ω runs fastest, and ℓ itself.
    width = sd / math.sqrt(1 + known**2 / (unknown + 0.8))
    step = 0.9 / math.sqrt((min(1 + V / 4, run + 3.2 * width) / width) ** 2 + 1.9)
    if not sd < step * _MOST_NODES:
        return math.nan, math.nan, math.nan, math.nan, math.nan
    row, least = _row(table, unknown, _REACH * steepness), 1e-10 * f
    stiffness = response = force_squared = stiffness_squared = loss = 0.0
    for stride in (step, -step):
        # Under wide weights the upper tail is all but e⁻ᵖ, so there the steps may grow.
        t, growth = stride / 2, math.exp(stride / 2)
        stretch = math.exp(t / 2 - 2) if width > 6 * step else 0.0
        while True:
            p = middle + t + 2 * stretch
            f = loss_mean(_CODE, -p)
            z = (p - V * f) / sd
            if not (abs(z) < _REACH and f > least):
                break
            bend = loss_curvature(_CODE, f)
            chance, rate = _chance(row, steepness * z)
            weight, run = density(z) * (1 + stretch), 1 + V * bend
            response += weight * rate * run * f
            weight *= chance
            stiffness += weight * bend
            force_squared += weight * run * f * f
            if with_loss:
                stiffness_squared += weight * bend * bend / run
                loss += weight * run * loss_value(_CODE, p, 1.0)
            t, stretch = t + stride, stretch * growth
    unit = 2 * step / sd
    response *= unit / spread
    return unit * stiffness, response, unit * force_squared, unit * stiffness_squared, unit * loss


@kernel
def mean_curvature(table: Floats, variance: float) -> float:
    """E[ℓ″(z)] for a centred Gaussian z."""
    return _chance(_row(table, variance, 0.0), 0.0)[1] / math.sqrt(variance + LATENT_VARIANCE)


@kernel
def fresh_row(table: Floats, known: float, unknown: float, sd: float) -> tuple[float, float]:
    """The loss on a row that was not fitted, and the chance that the sign of ω is wrong."""
    # E[ℓ(ω, 0)] is the mean of (ω + a logistic variable)₊, and E[yω] follows from Stein's identity.
    at_zero = _row(table, sd * sd, 0.0)[0] * math.sqrt(sd * sd + LATENT_VARIANCE)
    loss = at_zero - known * sd * mean_curvature(table, known * known + unknown)
    steepness = known / math.sqrt(unknown + LATENT_VARIANCE)
    end, wrong = _REACH / math.sqrt(1 + steepness**2 / 2), 0.0
    row = _row(table, unknown, end * steepness)
    for i in range(_NODES.size):
        z = end * (1 + _NODES[i]) / 2
        wrong += end * _WEIGHTS[i] * density(z) * _chance(row, -steepness * z)[0]
    return loss, wrong


@kernel
def information(table: Floats, known: float, unknown: float) -> float:
    """The Fisher information that y holds about the mean of z0, averaged over that mean."""
    steepness = known / math.sqrt(unknown + LATENT_VARIANCE)
    step, total = 0.5 / math.sqrt(1 + steepness**2), 0.0
    row = _row(table, unknown, _REACH * steepness)
    for z in np.arange(step / 2, min(_REACH, 30 * step), step):
        chance, rate = _chance(row, steepness * z)
        total += 2 * step * density(z) * rate * rate / max(chance * (1 - chance), 1e-9)
    return total / (unknown + LATENT_VARIANCE)
