"""From counts of recovered trials to the transition: intervals, 50% points, finite-size scaling."""

import math
from itertools import groupby
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.penalties import Floats
from sparsephase.theory.tabular import Row, Rows

#: Intervals hold 95%, which is this many standard deviations.
_Z = 1.959964
_ENDS = (0.025, 0.975)
#: The chance of an outcome that has nothing to do with the transition, so that one stray trial
#: far from it cannot drag a fit.
_STRAY = 1e-3
_EXPONENTS = (0.25, 20.0)


class Estimate(NamedTuple):
    """A value and its 95% interval; NaN where the data do not give one."""

    value: float
    low: float
    high: float


UNKNOWN = Estimate(math.nan, math.nan, math.nan)


def binomial(successes: int, trials: int) -> Estimate:
    """A fraction with its Wilson interval."""
    centre = (successes + _Z**2 / 2) / (trials + _Z**2)
    half = _Z * math.sqrt(successes * (trials - successes) / trials + _Z**2 / 4) / (trials + _Z**2)
    fraction = successes / trials
    low, high = (centre - half) * (successes > 0), min(centre + half, 1.0)
    return Estimate(fraction, low, max(high, fraction))


def _chance(z: Floats) -> Floats:
    """Φ(z), kept off 0 and 1."""
    from scipy.special import ndtr  # slow to import, and pages start without it

    return _STRAY + (1 - 2 * _STRAY) * ndtr(z)


def _log_likelihood(z: Floats, recovered: Floats, trials: Floats) -> Floats:
    p = _chance(z)
    return np.sum(recovered * np.log(p) + (trials - recovered) * np.log1p(-p), axis=-1)


def half_point(alpha: ArrayLike, recovered: ArrayLike, trials: ArrayLike) -> Estimate:
    """The α where half the trials recover, from the counts at each α.

    This is the posterior of a probit curve's centre, which unlike a best fit is also right when
    the counts jump from none to all. Unknown unless there are counts on both sides of one half.
    """
    alpha, recovered, trials = (np.asarray(x, dtype=np.float64) for x in (alpha, recovered, trials))
    if not (np.any(recovered < trials / 2) and np.any(recovered > trials / 2) and np.ptp(alpha)):
        return UNKNOWN
    widths = np.geomspace(0.002, 0.2, 16)[:, None, None]
    low, high = alpha.min() - 0.1 * np.ptp(alpha), alpha.max() + 0.1 * np.ptp(alpha)
    for _ in range(3):  # each grid covers where the last one had its mass
        centres, step = np.linspace(low, high, 40, retstep=True)
        fit = _log_likelihood((alpha - centres[:, None]) / widths, recovered, trials)
        mass = np.exp(fit - fit.max()).sum(axis=0)
        likely = centres[mass > 1e-4 * mass.max()]
        low, high = likely[0] - step, likely[-1] + step
    below = (np.cumsum(mass) - mass / 2) / mass.sum()
    return Estimate(*np.interp([0.5, *_ENDS], below, centres).tolist())


class Scaling(NamedTuple):
    """The fit of fraction = f(N^(1/exponent)·(α − α_c)), Nagano–Hukushima Eq. 29."""

    alpha_c: Estimate
    exponent: Estimate
    #: The recovered fraction at α_c, f(0).
    fraction: Estimate
    #: f(u) = Φ(Φ⁻¹(fraction) + slope·u).
    slope: float
    #: The deviance per degree of freedom: near 1 if the curves do collapse onto f.
    misfit: float

    def curve(self, u: ArrayLike) -> Floats:
        """The fitted f."""
        from scipy.special import ndtr, ndtri

        return ndtr(ndtri(self.fraction.value) + self.slope * np.asarray(u))


def collapse(n: ArrayLike, alpha: ArrayLike, alpha_c: float, exponent: float) -> Floats:
    """The scaling variable u = N^(1/exponent)·(α − α_c)."""
    return np.asarray(n) ** (1 / exponent) * (np.asarray(alpha) - alpha_c)


def _probit(fits: Floats, log_size: Floats, alpha: Floats) -> tuple[Floats, Floats]:
    """z and its gradient, for rows of (α_c, 1/exponent, z at α_c, log slope)."""
    alpha_c, power, offset, log_slope = fits.T[:, :, None]
    slope = np.exp(log_slope + power * log_size)
    rise = slope * (alpha - alpha_c)
    return offset + rise, np.stack([-slope, rise * log_size, np.ones_like(rise), rise], axis=1)


def _maximise(
    start: Floats, log_size: Floats, alpha: Floats, recovered: Floats, trials: Floats
) -> Floats:
    """Maximum likelihood for every row of ``recovered`` at once, by damped Fisher scoring."""
    fits, caution = np.tile(start, (len(recovered), 1)), np.full(len(recovered), 1e-3)
    lowest = [alpha.min() - np.ptp(alpha), 1 / _EXPONENTS[1], -3, 0]
    highest = [alpha.max() + np.ptp(alpha), 1 / _EXPONENTS[0], 3, 10]
    for _ in range(60):
        z, gradient = _probit(fits, log_size, alpha)
        p, density = _chance(z), (1 - 2 * _STRAY) * np.exp(-z * z / 2) / math.sqrt(2 * math.pi)
        weighted = gradient * (density / (p * (1 - p)))[:, None]
        information = (weighted * (trials * density)[:, None]) @ gradient.mT
        information += np.eye(4) * (caution[:, None, None] * information + 1e-9)
        step = np.linalg.solve(information, weighted @ (recovered - trials * p)[:, :, None])
        tried = np.clip(fits + step[:, :, 0], lowest, highest)
        gain = _log_likelihood(_probit(tried, log_size, alpha)[0], recovered, trials)
        gain -= _log_likelihood(z, recovered, trials)
        fits[gain > 0] = tried[gain > 0]
        caution *= np.where(gain > 0, 0.2, 10)
        if np.abs(gain).max() < 1e-5:
            break
    return fits


def fit_scaling(
    n: ArrayLike, alpha: ArrayLike, recovered: ArrayLike, trials: ArrayLike, resamples: int = 400
) -> Scaling | None:
    """Fit α_c, the exponent and the fraction at α_c to counts, with bootstrap intervals.

    None unless two sizes each have two points inside the transition.
    """
    n, alpha, recovered, trials = (
        np.asarray(x, dtype=np.float64) for x in np.broadcast_arrays(n, alpha, recovered, trials)
    )
    inside = (recovered > 0) & (recovered < trials)
    if sum(len(set(alpha[inside & (n == size)])) >= 2 for size in set(n)) < 2:
        return None
    log_n = np.log(n)
    log_size = log_n - log_n.mean()
    start = np.array([alpha[inside].mean(), 0.5, 0.0, -math.log(alpha[inside].std())])
    best = _maximise(start, log_size, alpha, recovered[None], trials)
    rng = np.random.default_rng(0)
    counts = rng.binomial(trials.astype(int), recovered / trials, (resamples, n.size))
    fits = np.vstack([best, _maximise(best[0], log_size, alpha, counts.astype(float), trials)])

    def estimate(values: Floats) -> Estimate:
        return Estimate(float(values[0]), *np.quantile(values[1:], _ENDS).tolist())

    seen = np.clip(recovered / trials, 1e-12, 1 - 1e-12)
    perfect = np.sum(recovered * np.log(seen) + (trials - recovered) * np.log1p(-seen))
    fitted = _log_likelihood(_probit(best, log_size, alpha)[0][0], recovered, trials)
    return Scaling(
        estimate(fits[:, 0]),
        estimate(1 / fits[:, 1]),
        estimate(_chance(fits[:, 2])),
        math.exp(best[0, 3] - best[0, 1] * log_n.mean()),
        float(2 * (perfect - fitted) / (n.size - 4)) if n.size > 4 else math.nan,
    )


def interval(name: str, estimate: Estimate) -> Row:
    keys = (name, f"{name}_low", f"{name}_high")
    return {key: None if math.isnan(x) else float(x) for key, x in zip(keys, estimate, strict=True)}


def _counts(rows: list[Row]) -> tuple[list[float], list[int], list[int]]:
    """α as simulated, which is a whole M over N; the recovered trials; and all trials."""
    return (
        [round(row["alpha"] * row["n"]) / row["n"] for row in rows],
        [round(row["recovered"] * row["trials"]) for row in rows],
        [row["trials"] for row in rows],
    )


def half_points(rows: list[Row]) -> Rows:
    """From rows of recovery, the α where half the trials recover, for each ρ and N."""

    def series(row: Row) -> tuple[float, int]:
        return row["rho"], row["n"]

    return Rows(
        {"rho": rho, "n": n, **interval("alpha_half", half_point(*_counts(list(group))))}
        for (rho, n), group in groupby(sorted(rows, key=series), series)
    )


def scaling_fit(rows: list[Row]) -> Scaling | None:
    """The finite-size scaling fit to rows of recovery at one ρ; None while they are too few."""
    if len({row["rho"] for row in rows}) > 1:
        raise ValueError("a scaling fit takes rows of one rho")
    return fit_scaling([row["n"] for row in rows], *_counts(rows))
