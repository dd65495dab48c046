"""VAMP's rule for θ, which the algorithm and its state evolution share, and that state evolution.

    x = η(r; θ)    d = mean η′    u = (x − d·r)/(1 − d)    γ = (1 − d)/(dθ)
    δ = ⟨μ/(μ + γ)⟩    r⁺ = u + (AᵀA + γ)⁻¹Aᵀ(y − Au)/δ    θ⁺ = (1 − δ)/(δγ)

The μ are AᵀA's eigenvalues. Recovery is the limit γ → 0, where δ is the rank over N. The penalty is
approached as in ``annealing``.
"""

import math

import numpy as np

from sparsephase.theory.annealing import Schedule, next_theta, penalty_at
from sparsephase.theory.channel import averages
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.score import continuity_limit
from sparsephase.theory.spectrum import eigen_averages, rank_of, response
from sparsephase.theory.state_evolution import VANISHED, Evolution


def bounded_slope(mean_slope: float, rank: float, least: float) -> float:
    """d, kept inside (0, 1). A concave penalty's η′ can pass 1, and an empty estimate has none."""
    return min(max(mean_slope, least), 1 - max(1 - rank, 2e-3) / 2)


def vamp_theta(schedule: Schedule, theta: float, a: float, d: float, delta: float) -> float:
    """θ⁺, at the schedule's pace and with its caution."""
    if schedule.weight > 0:
        # With a wide spectrum a full step swings between an empty estimate and a dense one.
        return theta * ((1 - delta) * d / (delta * (1 - d))) ** min(schedule.pace, 0.3)
    return next_theta(schedule, theta, a, d, delta * (1 - d) / (1 - delta))


def vamp_evolution(
    penalty: Penalty,
    ensemble: Ensemble,
    steps: int = 100,
    *,
    regression: bool = False,
    anneal: bool = True,
) -> Evolution:
    """What ``vamp`` with these options and no damping does as N → ∞, for any matrix."""
    ensemble.check_squared("VAMP")
    if regression:
        penalty.check_regression()
    alpha, rho, noise = float(ensemble.alpha), float(ensemble.rho), float(ensemble.noise)
    spectrum, law = ensemble.spectrum(), ensemble.non_zeros()
    rank, power = min(rank_of(spectrum, alpha), 1.0), rho * ensemble.signal_var
    table = np.full((3, int(steps)), np.nan)
    if rank == 1 and not regression:  # least squares, whose error is σ²⟨1/μ⟩
        w = response(spectrum, alpha, 1.0).w
        table[0], table[2] = 0.0, noise and (noise / w if w > 0 else math.inf)
        return Evolution(*table)

    def linear_step(u_error: float, delta: float) -> tuple[float, float]:
        """The noise on r⁺, and the algorithm's estimate of it in recovery."""
        _, K, L, _ = response(spectrum, alpha, delta)
        of_u, of_y = K * (1 - delta) ** 2 * u_error, L * noise
        shrinkage = 1 - delta * delta * K
        variance = (of_u + of_y) / shrinkage
        return math.sqrt(variance), math.sqrt(variance - delta * of_y / shrinkage)

    s, seen = linear_step(power, 0.0 if regression else rank)
    schedule = Schedule.start(penalty, float(regression), rank, math.sqrt(power + s * s), anneal)
    theta, floor, mse = schedule.first_theta, VANISHED * s, 0.0
    for step in range(int(steps)):
        lam, a = penalty_at(schedule, step, theta, seen)
        if not theta < continuity_limit(schedule.form, a):
            break
        table[:2, step] = theta, s
        if s > floor:
            mse, slope, _, _, _ = averages(schedule.form, lam, a, theta, s, rho, law)
            d = bounded_slope(slope, rank, 1e-6)
            gamma = (1 - d) / (d * theta)
            delta = 1 - eigen_averages(spectrum, alpha, gamma)[0] if regression else rank
            u_error = max(mse + d * (d - 2 * slope) * s * s, 0.0) / (1 - d) ** 2
            theta = vamp_theta(schedule, theta, a, d, delta)
            s, seen = linear_step(u_error, delta)
        table[2, step] = mse
        change = abs(theta / table[0, step] - 1) + abs(s - table[1, step]) / max(s, floor)
        if change < 1e-13 and lam == schedule.lam:
            table[:, step:] = table[:, step, None]
            break
    return Evolution(*table)
