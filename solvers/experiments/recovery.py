"""Noiseless recovery by AMP or VAMP, and its false-positive rate."""

from dataclasses import dataclass

import numpy as np

from sparsephase.solvers import descent, message_passing
from sparsephase.solvers.experiments import instances
from sparsephase.solvers.experiments.scaling import binomial, interval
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
    AUTOMATIC,
    RECOVERED_MSE,
    fpr_trial,
    passer,
    recovery_trial,
)
from sparsephase.solvers.message_passing.amp import MAX_ITERATIONS
from sparsephase.solvers.status import Status
from sparsephase.theory import annealing
from sparsephase.theory.model import Ensemble, fdr
from sparsephase.theory.tabular import Row

#: Of how ``trials.recover`` runs AMP, and of what it calls recovered.
VERSION = 2


def check_noiseless(ensemble: Ensemble) -> None:
    if ensemble.noise:
        raise ValueError("noise must be 0 in recovery; choose regression for noisy problems")


@dataclass(frozen=True, kw_only=True)
class _Noiseless(Series):
    regression = False

    solver: str = AUTOMATIC

    def __post_init__(self) -> None:
        super().__post_init__()
        check_noiseless(self.ensemble)
        # One spelling for each algorithm, so that equal series share their trials.
        is_usual = self.passer == "amp" and self.ensemble.family.suits_amp
        object.__setattr__(self, "solver", AUTOMATIC if is_usual else self.passer)

    @property
    def passer(self) -> str:
        return passer(self.solver, self.ensemble)

    def estimate(self, passes: float, bytes_per_entry: int, results: int) -> Cost:
        if self.passer == "vamp":  # it factorises the matrix, and reads all of it in doubles
            passes, bytes_per_entry = 10_000 + 20 * passes, 48
        return super().estimate(passes, bytes_per_entry, results)


@dataclass(frozen=True, kw_only=True)
class RecoveryTrials(_Noiseless):
    version = joint_version(VERSION, instances.VERSION, message_passing.VERSION, annealing.VERSION)

    max_iterations: int = MAX_ITERATIONS

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("max_iterations", self.max_iterations, 1)

    def run(self, trial: int) -> Arrays:
        limit = self.max_iterations
        return as_arrays(recovery_trial(self.instance(trial), self.penalty, limit, self.passer))

    def cost(self) -> Cost:
        return self.estimate(self.max_iterations / 2, 5, 3)

    def rows(self, trials: Arrays) -> list[Row]:
        count, mse = len(trials["mse"]), trials["mse"]
        fraction = binomial(int(np.count_nonzero(mse < RECOVERED_MSE)), count)
        places = [(count - 1) * share for share in (0.5, 0.25, 0.75)]
        # What np.quantile gives, but quicker: a page summarises every point at every frame.
        quartiles = np.interp(places, np.arange(count), np.sort(mse)).tolist()
        row = {
            "trials": count,
            **interval("recovered", fraction),
            "diverged": int(np.count_nonzero(trials["status"] == Status.DIVERGED)),
            "out_of_iterations": int(np.sum(trials["status"] == Status.OUT_OF_ITERATIONS)),
            **dict(zip(("mse_median", "mse_q25", "mse_q75"), quartiles, strict=True)),
        }
        return [self.place() | row]


@dataclass(frozen=True, kw_only=True)
class FprTrials(_Noiseless):
    version = joint_version(RecoveryTrials.version, descent.VERSION)

    def run(self, trial: int) -> Arrays:
        return as_arrays(fpr_trial(self.instance(trial), self.penalty, self.passer))

    def cost(self) -> Cost:
        return self.estimate(2000, 16, 3)

    def rows(self, trials: Arrays) -> list[Row]:
        recovered = trials["recovered"]
        rho = instances.sizes(self.ensemble, self.n)[1] / self.n
        rates = {"fpr": trials["fpr"], "fdr": fdr(rho, np.ones(len(recovered)), trials["fpr"])}
        row = {
            "trials": len(recovered),
            "recovered": float(recovered.mean()),
            "converged": int(np.count_nonzero(trials["status"] == Status.CONVERGED)),
            **means(rates, rates, recovered),
        }
        return [self.place() | row]
