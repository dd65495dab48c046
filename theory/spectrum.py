"""All that theory needs of a matrix: one function w(d), which follows from AᵀA's eigenvalues μ.

With d = E[η′], find the γ that gives ⟨μ/(μ + γ)⟩ = d. Then w = dγ/(1 − d), which is one over the
spectrum's S-transform at −d, and the replica equations for any matrix are

    θ = 1/w      s² = K·E[(η − x0)²] + L·σ²      AT number = K·E[η′²]

with L = 1/(w − d·w′) and K = −w′·L. A Gaussian matrix has w = 1 − d/α, so K = 1/α and L = 1.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats
from sparsephase.theory.roots import root_finder

#: A shape is tabulated this far, since a nonconvex penalty can have d above 1.
_END, _PER_UNIT = 4, 1024
_X = np.linspace(0, _END, _END * _PER_UNIT + 1)

#: The shape of equal eigenvalues, which is 1.
FLAT = np.empty((0, 2))


class Spectrum(NamedTuple):
    """w is the product of a part that α sets, and of a *shape*: the w of a law with no zeros.

    If the rows are independent, the shape is that of their covariance, and w = (1 − d/α)·shape(d).
    If not, it is that of the eigenvalues that are not 0, and w = (1 − x)/(1 − d)·shape(x), where
    x is d over the rank's share of N.
    """

    independent_rows: bool
    #: ln shape and its derivative, at even steps.
    shape: Floats
    #: The rank, over the most that it could be.
    fullness: float = 1.0


class Response(NamedTuple):
    w: float
    K: float
    L: float
    #: w/(1 − d/rank), which stays finite where w reaches 0; ∞ if the columns have full rank.
    rest: float


@kernel(forceinline=True)
def _log_shape(table: Floats, x: float) -> tuple[float, float]:
    """ln shape and its derivative, by cubic Hermite interpolation."""
    if not (len(table) and x == x):
        return 0.0, 0.0
    i = min(int(min(x, _END) * _PER_UNIT), len(table) - 2)
    t = min(x * _PER_UNIT - i, 1.0)
    rise = table[i + 1, 0] - table[i, 0]
    left, right = table[i, 1] / _PER_UNIT, table[i + 1, 1] / _PER_UNIT
    square, cube = 3 * rise - 2 * left - right, left + right - 2 * rise
    value = table[i, 0] + t * (left + t * (square + t * cube))
    return value, min((left + t * (2 * square + 3 * t * cube)) * _PER_UNIT, 0.0)


@kernel(forceinline=True)
def rank_of(spectrum: Spectrum, alpha: float) -> float:
    """The rank over N; or α, for independent rows."""
    return alpha if spectrum.independent_rows else spectrum.fullness * min(alpha, 1.0)


@kernel(forceinline=True)
def response(spectrum: Spectrum, alpha: float, d: float) -> Response:
    """Past the rank no θ exists. There w goes on below 0, and K and L stay as they were."""
    if spectrum.independent_rows and not len(spectrum.shape):
        return Response(1 - d / alpha, 1 / alpha, 1.0, 1.0)
    rank = rank_of(spectrum, alpha)
    is_full = not spectrum.independent_rows and rank >= 1
    within = d if is_full else min(d, rank)
    unit = 1.0 if spectrum.independent_rows else rank
    log_shape, growth = _log_shape(spectrum.shape, within / unit)
    rest, growth = math.exp(log_shape), growth / unit
    if is_full:
        L = 1 / (rest * (1 - d * growth))
        return Response(rest, -growth * rest * L, L, math.inf)
    if not spectrum.independent_rows:
        rest, growth = rest / (1 - within), growth + 1 / (1 - within)
    left = 1 - within / rank
    L = 1 / (rest * (1 - within * left * growth))
    return Response((1 - d / rank) * rest, (1 / rank - left * growth) * rest * L, L, rest)


@kernel
def training_error(
    spectrum: Spectrum, alpha: float, d: float, w: float, mse: float, noise: float
) -> tuple[float, float]:
    """ε_y and ε_LOO at a solution. The second takes each row's leverage as their mean, d/α."""
    _, _, L, rest = response(spectrum, alpha, d)
    rank = rank_of(spectrum, alpha)
    spare = alpha - d if rest == math.inf else alpha - rank + rank * w / rest  # α − d would cancel
    error = max(w * w * L * mse + noise * (spare - d * w * L), 0.0) / (2 * alpha)
    return error, error * (alpha / spare) ** 2


@kernel
def _excess(log_d: float, gamma: float, spectrum: Spectrum, alpha: float) -> float:
    d = math.exp(log_d)
    return (1 - d) * response(spectrum, alpha, d).w / d - gamma


_solve_excess = root_finder(_excess, 1e-15)


@kernel
def eigen_averages(spectrum: Spectrum, alpha: float, gamma: float) -> tuple[float, float, float]:
    """⟨g⟩, ⟨g²⟩ and ⟨μ/(μ + γ)²⟩, where g = γ/(μ + γ) and γ > 0. The μ have mean 1."""
    high = math.log(min(rank_of(spectrum, alpha), 1.0, 1 / gamma))
    low = high - 1
    while _excess(low, gamma, spectrum, alpha) < 0:
        low -= 1.0
    at_low = _excess(low, gamma, spectrum, alpha)
    d = math.exp(
        _solve_excess(
            low, at_low, high, _excess(high, gamma, spectrum, alpha), gamma, spectrum, alpha
        )
    )
    _, K, L, _ = response(spectrum, alpha, d)
    squares = (1 - d) ** 2 / (1 - d * d * K)
    return 1 - d, squares, L * d * d / (1 - d * d * K)


def _tabulated(log_shape: Callable[[Any], Any]) -> Floats:
    """A complex step gives the derivative with no cancellation."""
    values = log_shape(_X + 1e-30j)
    return np.column_stack([values.real, values.imag / 1e-30])


@lru_cache(maxsize=64)
def conditioned_shape(condition: float) -> Floats:
    """Eigenvalues in proportion to condition^(−2u), with u uniform on [0, 1]."""

    def log_mean_decay(t: Floats) -> Floats:
        """ln((1 − e⁻ᵗ)/t)."""
        small = abs(t) < 1e-3
        safe = np.where(small, 1.0, t)
        return np.where(small, t * (t / 24 - 0.5), np.log(-np.expm1(-safe) / safe))

    span = 2 * math.log(condition)
    whole = log_mean_decay(np.array(span))
    return _tabulated(lambda x: log_mean_decay(span * (1 - x)) - log_mean_decay(-span * x) - whole)


@lru_cache(maxsize=64)
def correlated_shape(correlation: float) -> Floats:
    """The covariance correlation^|i − j|."""
    b = (1 + correlation**2) / (1 - correlation**2)
    return _tabulated(lambda x: np.log((1 + x) / (b * x + np.sqrt(1 + (b * b - 1) * x * x))))


def measured_shape(eigenvalues: Floats) -> Floats:
    """Of these positive eigenvalues. Each γ above minus the least of them gives one point."""
    from scipy.interpolate import PchipInterpolator

    mu, points = eigenvalues / eigenvalues.mean(), [(0.0, 0.0)]
    above_least = np.geomspace(1e5 * mu.max(), mu.min() / (2 * _END * mu.size), 6000)
    for gamma in above_least - mu.min():
        resolvent = 1 / (mu + gamma)
        x = float(mu @ resolvent) / mu.size
        points.append((x, math.log(x / resolvent.mean())))
    curve = PchipInterpolator(*np.transpose(points))
    values = curve(_X)
    # One huge eigenvalue makes a cliff, over which a cubic with the true slopes would overshoot.
    steepest = 3 * _PER_UNIT * np.diff(values, append=2 * values[-1] - values[-2])
    return np.column_stack([values, np.maximum(curve(_X, 1), steepest)])
