"""Regression at the point where theory puts the least reachable error."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np

from sparsephase.app.parameters import ALPHA, NOISE, PENALTY, RHO, TRIALS, N
from sparsephase.app.requests import Arrays, Batch, Cost, Job, Reader, Row
from sparsephase.app.tasks.problems import (
    Listing,
    NoisyPoint,
    Penalised,
    Point,
    Problems,
    Trials,
    summaries,
)
from sparsephase.app.tasks.regression import scores
from sparsephase.solvers.experiments.trials import Scores, regression_trial
from sparsephase.theory import PENALTIES, Replica, best_point, least_error

_FROM_THEORY = ("lam", "a", "eps_x_theory")


@dataclass(frozen=True, kw_only=True)
class _Tuned(NoisyPoint, Trials):
    version = 2

    penalty: str = PENALTY.field()

    @property
    @abstractmethod
    def point(self) -> Replica:
        """Where to run; NaN if no point is reachable."""

    def run(self, trial: int) -> Arrays:
        lam, a = float(self.point.lam), float(self.point.a)
        result = {"lam": lam, "a": a, "eps_x_theory": float(self.point.eps_x)}
        if math.isnan(lam):
            result |= dict.fromkeys(Scores._fields, math.nan)
        else:
            found = regression_trial(self.instance(trial), PENALTIES[self.penalty](lam, a), [lam])
            result |= {name: values[0] for name, values in found._asdict().items()}
        return {name: np.array(value, dtype=np.float64) for name, value in result.items()}

    def cost(self) -> Cost:
        return self.estimate(3000, 20, 8)

    def summary(self, trials: Arrays) -> Row:
        ran = ~np.isnan(trials["lam"])
        return {
            **self.place(),
            "penalty": self.penalty,
            "noise": self.noise,
            **{name: float(trials[name][0]) if ran[0] else None for name in _FROM_THEORY},
            "trials": len(trials["trial"]),
            **scores({name: values[ran] for name, values in trials.items()}, self),
        }


@dataclass(frozen=True, kw_only=True)
class LeastErrorTrials(Penalised, _Tuned):
    """At the best λ with the penalty's aλ fixed."""

    @cached_property
    def point(self) -> Replica:
        return least_error(self.chosen(), self.ensemble())


@dataclass(frozen=True, kw_only=True)
class BestPointTrials(_Tuned):
    """At the best point of the whole (λ, a) plane."""

    @cached_property
    def point(self) -> Replica:
        return best_point(PENALTIES[self.penalty], self.ensemble())


@dataclass(frozen=True, kw_only=True)
class BestError(Listing, Problems, Job):
    """The least reachable error of each penalty against noise, with its (λ, a)."""

    penalty: tuple[str, ...] = PENALTY.field(default=tuple(PENALTIES))
    noise: tuple[float, ...] = NOISE.field(default=(0.0001, 0.001, 0.01, 0.1, 1.0))
    alpha: float = ALPHA.field()
    rho: float = RHO.field()
    n: int = N.field()
    trials: int = TRIALS.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        self.derive(Point)  # refuse now what a trial would refuse

    def title(self) -> str:
        where = f"α = {self.alpha:g}, ρ = {self.rho:g}, N = {self.n}"
        return f"Best error against noise: {where}{self.variant()}"

    def plan(self, read: Reader) -> list[Batch]:
        return [
            Batch(self.derive(BestPointTrials, penalty=penalty, noise=noise), self.trials)
            for penalty, noise in dict.fromkeys(product(self.penalty, self.noise))
        ]

    def rows(self, read: Reader) -> list[Row]:
        return summaries(self.plan(read), read)


WARM_UP = (LeastErrorTrials(n=20), BestPointTrials(n=20))
