"""The least α at which recovery AMP, started from zero, gets to the signal.

State evolution stops where it has a fixed point. At each noise s one threshold is at rest, and
makes a fixed point when α = mse/s². So AMP needs α above the highest of these, whose limit as
s → 0 is α_c.
"""

import math
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.annealing import Schedule, next_theta, penalty_at
from sparsephase.theory.boundary import alpha_c
from sparsephase.theory.channel import averages
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import checked_rho
from sparsephase.theory.penalties import Floats, Horseshoe, Penalty
from sparsephase.theory.roots import root_finder
from sparsephase.theory.signals import Signal, mean_square, non_zeros
from sparsephase.theory.tabular import Tabular

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

#: Two values of τ reach equally low if their α differ by less than this share.
TIE = 1e-3

#: ρ, the non-zeros' law, the schedule, and whether the algorithm is VAMP.
_Setting = tuple[float, Floats, Schedule, bool]


@kernel
def _step(t: float, s: float, setting: _Setting) -> tuple[float, float]:
    """At the threshold t·s: the α at which s is at rest, and there the log of θ⁺/θ."""
    rho, law, schedule, vector = setting
    theta = t * s / schedule.lam
    lam, a = penalty_at(schedule, 0, theta, s)
    mse, mean_slope, _, _, _ = averages(schedule.form, lam, a, theta, s, rho, law)
    alpha = capacity = mse / (s * s)
    if vector:  # as in ``vamp``, where s² is u's error times (1 − α)/α
        spare = max(1 - mean_slope, 1e-3)
        capacity = max(alpha - mean_slope**2, 1e-300) / spare
        alpha = capacity / (capacity + spare)
    return alpha, math.log(next_theta(schedule, theta, a, mean_slope, capacity) / theta + 1e-300)


@kernel
def _drift(t: float, s: float, setting: _Setting) -> float:
    return _step(t, s, setting)[1]


_solve_drift = root_finder(_drift, 1e-6)


@kernel
def _resting(t: float, s: float, setting: _Setting) -> float:
    """The threshold at rest that θ drifts to from t·s."""
    here = _drift(t, s, setting)
    while t > 1e-4:
        ahead = t * 1.15 if here > 0 else t / 1.15
        there = _drift(ahead, s, setting)
        if (there > 0) != (here > 0):
            return _solve_drift(t, here, ahead, there, s, setting)
        t, here = ahead, there
    return t


@kernel
def _bottleneck(least_s: float, setting: _Setting) -> float:
    """The highest α with a fixed point at finite s, for a signal of unit variance."""
    highest, best_s, best_t = 0.0, 1.0, 1.0
    s, t, ratio = 0.9, 1.0, 1.5
    while s > least_s:
        t = _resting(t, s, setting)
        alpha = _step(t, s, setting)[0]
        if alpha > highest:
            highest, best_s, best_t = alpha, s, t
        s /= ratio
    for _ in range(4):
        ratio = math.sqrt(ratio)
        for s in (best_s * ratio, best_s / ratio):
            t = _resting(best_t, s, setting)
            alpha = _step(t, s, setting)[0]
            if alpha > highest:
                highest, best_s, best_t = alpha, s, t
                break
    return highest


def alpha_amp(
    rho: ArrayLike,
    penalty: Penalty | type[Penalty],
    signal_var: float | None = None,
    signal: Signal | str = "gaussian",
    *,
    vamp: bool = False,
) -> Floats:
    """The reachable line. Between α_c and it, the signal is stable but AMP does not find it.

    VAMP's line is a little lower, and the same for every matrix of full rank.
    """
    if isinstance(penalty, type):
        penalty = penalty.of(regression=False)
    rhos, stable = checked_rho(rho), alpha_c(rho, penalty, signal_var, signal)
    if penalty.is_convex():
        return stable
    unit = replace(penalty, lam=penalty.lam / math.sqrt(mean_square(signal, signal_var)))
    schedule, law = Schedule.start(unit, 0.0, 1.0, 1.0, True), non_zeros(signal, 1.0)
    # A few large values may hold most of the variance, while the small ones make the bottleneck.
    least_s = 0.01 * math.exp(law[:, 0] @ np.log(law[:, 1] ** 2 + law[:, 2]) / 2)
    bottlenecks = [_bottleneck(least_s, (x, law, schedule, bool(vamp))) for x in rhos.ravel()]
    return np.maximum(stable, np.reshape(bottlenecks, rhos.shape))


class _Pair(NamedTuple):
    tau: Floats
    alpha: Floats


class BestTau(Tabular, _Pair):
    def columns(self) -> dict[str, Floats]:
        return {"tau_best": self.tau, "alpha_best": self.alpha}


def _best_tau(rho: float, signal_var: float, signal: Signal | str) -> tuple[float, float]:
    @cache
    def reach(log_tau: float) -> float:
        penalty = Horseshoe.from_tau(math.sqrt(signal_var) * 10**log_tau)
        return float(alpha_amp(rho, penalty, signal_var, signal))

    halvings = [2.0**-k for k in range(2, 8)]
    best = min(np.linspace(2, -2, 9).tolist(), key=reach)
    for step in halvings[:3]:
        best = min(min(best + step, 2), best, max(best - step, -2), key=reach)
    # Near ρ = 1 every α is close to 1, and what counts is the room left under it.
    goal = reach(best) + TIE * min(reach(best), abs(1 - reach(best)))
    for step in (2, 1, 0.5, *halvings):
        if best + step <= 2 and reach(best + step) <= goal:
            best += step
    return math.sqrt(signal_var) * 10**best, reach(best)


def best_tau(
    rho: ArrayLike, signal_var: float | None = None, signal: Signal | str = "gaussian"
) -> BestTau:
    """The horseshoe's τ that reaches the lowest α at each ρ, and that α.

    The search covers 0.01 to 100 times the signal's size. Below some τ annealing makes all
    alike, so this is the largest τ that ties with the lowest.
    """
    rhos, signal_var = checked_rho(rho), mean_square(signal, signal_var)
    found = [_best_tau(value, signal_var, signal) for value in rhos.ravel()]
    return BestTau(*np.reshape(np.transpose(found), (2, *rhos.shape)))
