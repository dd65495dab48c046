"""State evolution: undamped AMP's recursion on (θ, s), with averages in place of sums."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.theory.annealing import Schedule, next_theta, penalty_at
from sparsephase.theory.channel import averages
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.score import continuity_limit
from sparsephase.theory.tabular import Tabular

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

#: Noise this small, against where it started, counts as none.
VANISHED = 1e-30


@dataclass(frozen=True, repr=False)
class Evolution(Tabular):
    """One entry a step. NaN from where θ passes the continuity limit."""

    theta: Floats
    #: The standard deviation of r − x0, the noise on the step's input.
    s: Floats
    #: The mean of (x − x0)² after the step.
    mse: Floats

    def columns(self) -> dict[str, ArrayLike]:
        return {"iteration": np.arange(self.s.size) + 1, **vars(self)}


@kernel
def _evolve(
    schedule: Schedule, s: float, alpha: float, rho: float, noise: float, law: Floats, steps: int
) -> Floats:
    table = np.full((3, steps), np.nan)
    theta, floor, mse = schedule.first_theta, VANISHED * s, 0.0
    for step in range(steps):
        lam, a = penalty_at(schedule, step, theta, s)
        if not theta < continuity_limit(schedule.form, a):
            break
        table[0, step], table[1, step] = theta, s
        if s > floor:
            mse, mean_slope, _, _, _ = averages(schedule.form, lam, a, theta, s, rho, law)
            theta = next_theta(schedule, theta, a, mean_slope, alpha)
            s = math.sqrt(noise + mse / alpha)
        table[2, step] = mse
    return table


def state_evolution(
    penalty: Penalty,
    ensemble: Ensemble,
    steps: int = 100,
    *,
    regression: bool = False,
    anneal: bool = True,
) -> Evolution:
    """What ``amp`` with these options and no damping does as N → ∞.

    Damping changes the steps but not their fixed points.
    """
    ensemble.check_squared("AMP")
    if regression:
        penalty.check_regression()
    alpha, rho, noise = float(ensemble.alpha), float(ensemble.rho), float(ensemble.noise)
    s = ensemble.rms_y()
    schedule = Schedule.start(penalty, float(regression), alpha, s, anneal)
    return Evolution(*_evolve(schedule, s, alpha, rho, noise, ensemble.non_zeros(), int(steps)))
