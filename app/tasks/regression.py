"""Regression along λ: errors and support, and the local minima that random starts find."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sparsephase.app.fields import Choice, Number
from sparsephase.app.parameters import LAM, PENALTY, TRIALS, A, make_penalty
from sparsephase.app.requests import Arrays, Batch, Cost, Experiment, Job, Reader, Row
from sparsephase.app.tasks.problems import Listing, NoisyPoint, as_arrays, means
from sparsephase.solvers.experiments.instances import sizes
from sparsephase.solvers.status import Status
from sparsephase.solvers.experiments.trials import SOLVERS, minima_trial, regression_trial
from sparsephase.theory import Penalty, fdr

SOLVER = Choice(
    name="solver", label="Solver", help="The algorithm to run.", default="ccd", options=SOLVERS
)
STARTS = Number(
    name="starts",
    label="Random starts",
    help="How many random starting points each problem is solved from.",
    default=10,
    low=2,
    high=100,
    integer=True,
)


@dataclass(frozen=True, kw_only=True)
class _Sweep(Listing, NoisyPoint):
    """A list of λ at one a."""

    most: ClassVar[int] = 1000

    penalty: str = PENALTY.field()
    lam: tuple[float, ...] = LAM.field(default=(2.0, 1.4, 1.0, 0.7, 0.5))
    a: float = A.field(default=None)

    def __post_init__(self) -> None:
        super().__post_init__()
        object.__setattr__(self, "a", self.chosen().a)

    def chosen(self) -> Penalty:
        return make_penalty(self.penalty, a=self.a, regression=True)


@dataclass(frozen=True, kw_only=True)
class RegressionTrials(_Sweep, Experiment):
    solver: str = SOLVER.field()

    def run(self, trial: int) -> Arrays:
        return as_arrays(
            regression_trial(self.instance(trial), self.chosen(), self.lam, self.solver)
        )

    def cost(self) -> Cost:
        count = len(self.lam)
        if self.solver == "amp":
            return self.estimate(300 * count, 5, 5 * count)
        return self.estimate(2000 + 50 * count, 20, 5 * count)


@dataclass(frozen=True, kw_only=True)
class MinimaTrials(_Sweep, Experiment):
    starts: int = STARTS.field()

    def run(self, trial: int) -> Arrays:
        rng = np.random.default_rng([self.seed, trial])
        return as_arrays(
            minima_trial(self.instance(trial), self.chosen(), self.lam, rng, self.starts)
        )

    def cost(self) -> Cost:
        runs = (self.starts + 4) * len(self.lam)
        return self.estimate(500 * runs, 20, 3 * runs)


@dataclass(frozen=True, kw_only=True)
class _SweepJob(_Sweep, Job):
    trials: int = TRIALS.field()

    def _batch(self, kind: type[RegressionTrials | MinimaTrials]) -> Batch:
        """The same experiment, whatever the order of the λ."""
        return Batch(self.derive(kind, lam=sorted(set(self.lam), reverse=True)), self.trials)

    def _by_lam(self, read: Reader) -> list[tuple[Row, Arrays]]:
        """For each λ in the order asked, the start of its row and its trials."""
        stored = dict(read(self.plan(read)[0]))
        count, falling = len(stored.pop("trial")), sorted(set(self.lam), reverse=True)
        return [
            (
                {"lam": lam, "trials": count},
                {k: v[..., falling.index(lam)] for k, v in stored.items()},
            )
            for lam in (self.lam if count else ())
        ]

    def _title(self, subject: str) -> str:
        chosen = self.chosen()
        label = chosen.label + f" a = {self.a:g}" * (chosen.has_a())
        return f"{subject}: {label}, {self.where()}{self.variant()}"


def scores(trials: Arrays, point: NoisyPoint) -> Row:
    """The counts and means of a row of regression. A run that diverged has no scores to add."""
    diverged = trials["status"] == Status.DIVERGED
    rho = sizes(point.ensemble(), point.n)[1] / point.n
    trials = trials | {"fdr": fdr(rho, trials["tp"], trials["fp"])}
    return {
        "converged": int(np.count_nonzero(trials["status"] == Status.CONVERGED)),
        "diverged": int(np.count_nonzero(diverged)),
        **means(trials, ("eps_x", "eps_y", "tp", "fp", "fdr"), ~diverged),
    }


@dataclass(frozen=True, kw_only=True)
class Regression(_SweepJob):
    """ε_x, ε_y, TP, FP and FDR along λ, each λ reached by annealing."""

    solver: str = SOLVER.field()

    def title(self) -> str:
        return self._title(f"Regression by {self.solver.upper()}")

    def plan(self, read: Reader) -> list[Batch]:
        return [self._batch(RegressionTrials)]

    def rows(self, read: Reader) -> list[Row]:
        return [row | scores(trials, self) for row, trials in self._by_lam(read)]


@dataclass(frozen=True, kw_only=True)
class LocalMinima(_SweepJob):
    """Coordinate descent from random starts without annealing, beside the annealed path."""

    starts: int = STARTS.field()

    def title(self) -> str:
        return self._title("Local minima")

    def plan(self, read: Reader) -> list[Batch]:
        return [self._batch(MinimaTrials)]

    def rows(self, read: Reader) -> list[Row]:
        return [row | _minima(trials) for row, trials in self._by_lam(read)]


def _minima(trials: Arrays) -> Row:
    random = trials["random"]
    errors = {"eps_x": trials["annealed"], "eps_x_random": random.mean(axis=1)}
    return {
        "converged": int(np.count_nonzero(trials["converged"])),
        **means(trials | errors, ("spread", "minima", *errors)),
        "eps_x_best": float(random.min(axis=1).mean()),
        "eps_x_worst": float(random.max(axis=1).mean()),
    }


WARM_UP = (RegressionTrials(n=20), MinimaTrials(n=20, starts=2))
