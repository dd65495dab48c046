"""Regression: along λ, from random starts, and where theory puts the least reachable error."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sparsephase.solvers import descent, message_passing
from sparsephase.solvers.experiments import instances
from sparsephase.solvers.experiments.series import (
    Arrays,
    Cost,
    Series,
    as_arrays,
    check_count,
    joint_version,
    means,
)
from sparsephase.solvers.experiments.trials import (
    SOLVERS,
    Scores,
    logistic_trial,
    minima_trial,
    regression_trial,
)
from sparsephase.solvers.status import Status
from sparsephase.theory import annealing, channel, replica
from sparsephase.theory.lines import best_point, least_error
from sparsephase.theory.model import fdr
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.tabular import Row

_BY_DESCENT = joint_version(instances.VERSION, descent.VERSION)
_OF_LOGISTIC = ("cosine", "train_loss", "test_loss", "misclassification")


def _solved(
    series: Series, trial: int, penalty: Penalty, lams: Sequence[float], solver: str = "ccd"
) -> Arrays:
    if series.ensemble.is_logistic:
        tests = instances.new_rows(series.ensemble, series.n, series.seed, trial)
        return logistic_trial(series.instance(trial), tests, penalty, lams)
    return as_arrays(regression_trial(series.instance(trial), penalty, lams, solver))


def _scores(trials: Arrays, series: Series) -> Row:
    """The counts and means of a row of regression. A run that diverged has no scores to add."""
    diverged = trials["status"] == Status.DIVERGED
    rho = instances.sizes(series.ensemble, series.n)[1] / series.n
    trials = trials | {"fdr": fdr(rho, trials["tp"], trials["fp"])}
    return {
        "converged": int(np.count_nonzero(trials["status"] == Status.CONVERGED)),
        "diverged": int(np.count_nonzero(diverged)),
        **means(trials, ("eps_x", "eps_y", "tp", "fp", "fdr"), ~diverged),
        **means(trials, _OF_LOGISTIC * series.ensemble.is_logistic, ~diverged),
    }


@dataclass(frozen=True, kw_only=True)
class Sweep(Series):
    """Each trial solves one problem at every λ."""

    #: Falling, so that the order in which they were asked for makes no other series.
    lam: tuple[float, ...]

    def __post_init__(self) -> None:
        super().__post_init__()
        lams = sorted({replace(self.penalty, lam=lam).lam for lam in self.lam}, reverse=True)
        object.__setattr__(self, "lam", tuple(lams))
        object.__setattr__(self, "penalty", replace(self.penalty, lam=1.0))
        self.penalty.check_regression()

    @abstractmethod
    def summary(self, trials: Arrays) -> Row:
        """Of the trials at one λ."""

    def rows(self, trials: Arrays) -> list[Row]:
        count = len(trials["trial"])
        found = {name: values for name, values in trials.items() if name != "trial"}
        return [
            {"lam": lam, "trials": count} | self.summary({k: v[..., i] for k, v in found.items()})
            for i, lam in enumerate(self.lam)
        ]


@dataclass(frozen=True, kw_only=True)
class RegressionTrials(Sweep):
    version = joint_version(_BY_DESCENT, message_passing.VERSION, annealing.VERSION)

    solver: str = "ccd"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.solver not in SOLVERS:
            raise ValueError(f"solver must be one of {', '.join(SOLVERS)}, not {self.solver}")
        if self.ensemble.is_logistic and self.solver != "ccd":
            raise ValueError(f"solver must be ccd with the logistic loss, not {self.solver}")

    def run(self, trial: int) -> Arrays:
        return _solved(self, trial, self.penalty, self.lam, self.solver)

    def cost(self) -> Cost:
        solver, count = SOLVERS[self.solver], len(self.lam)
        at_first, for_each = solver.passes
        return self.estimate(at_first + for_each * count, solver.bytes_per_entry, 5 * count)

    def summary(self, trials: Arrays) -> Row:
        return _scores(trials, self)


@dataclass(frozen=True, kw_only=True)
class MinimaTrials(Sweep):
    version = joint_version(_BY_DESCENT, 2)

    #: How many random starting points each problem is solved from.
    starts: int = 10

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("starts", self.starts, 2)

    def run(self, trial: int) -> Arrays:
        rng = np.random.default_rng([self.seed, trial])
        how = rng, self.starts, self.ensemble.loss
        return as_arrays(minima_trial(self.instance(trial), self.penalty, self.lam, *how))

    def cost(self) -> Cost:
        runs = (self.starts + 4) * len(self.lam)
        return self.estimate(500 * runs, 20, 3 * runs)

    def summary(self, trials: Arrays) -> Row:
        random, annealed = np.ma.masked_invalid(trials["random"]), trials["annealed"]
        each = trials | {"eps_x": annealed, "eps_x_random": random.mean(axis=1).filled(np.nan)}
        diverged = np.isnan(annealed) | np.isnan(trials["random"]).any(axis=1)
        row: Row = {"converged": int(trials["converged"].sum()), "diverged": int(diverged.sum())}
        for name in "spread", "minima", "eps_x", "eps_x_random":
            row |= means(each, [name], ~np.isnan(each[name]))
        for name, ends in ("eps_x_best", random.min(axis=1)), ("eps_x_worst", random.max(axis=1)):
            row[name] = float(ends.mean()) if ends.count() else None
        return row


@dataclass(frozen=True, kw_only=True)
class LeastErrorTrials(Series):
    """At the best reachable λ with the penalty's aλ fixed, as in noiseless recovery."""

    version = joint_version(_BY_DESCENT, channel.VERSION, replica.VERSION)
    regression = False

    @cached_property
    def point(self) -> replica.Replica:
        """Where to run; NaN if no point is reachable."""
        return least_error(self.penalty, self.ensemble)

    def run(self, trial: int) -> Arrays:
        lam, a = float(self.point.lam), float(self.point.a)
        result = {"lam": lam, "a": a, "eps_x_theory": float(self.point.eps_x)}
        if math.isnan(lam):
            result |= dict.fromkeys(Scores._fields, math.nan)
        else:
            tuned = replace(self.penalty, lam=lam, a=a)
            result |= {k: values[0] for k, values in _solved(self, trial, tuned, [lam]).items()}
        return {name: np.array(value, dtype=np.float64) for name, value in result.items()}

    def cost(self) -> Cost:
        return self.estimate(3000, 20, 8)

    def rows(self, trials: Arrays) -> list[Row]:
        ran = ~np.isnan(trials["lam"])
        row = {
            "penalty": self.penalty.name,
            "noise": self.ensemble.noise,
            **{k: float(trials[k][0]) if ran[0] else None for k in ("lam", "a", "eps_x_theory")},
            "trials": len(ran),
            **_scores({name: values[ran] for name, values in trials.items()}, self),
        }
        return [self.place() | row]


@dataclass(frozen=True, kw_only=True)
class BestPointTrials(LeastErrorTrials):
    """At the best reachable point of the whole (λ, a) plane."""

    regression = True

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(
            self, "penalty", self.penalty.of(regression=True, ridge=self.penalty.ridge)
        )

    @cached_property
    def point(self) -> replica.Replica:
        return best_point(self.penalty, self.ensemble)
