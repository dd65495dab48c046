"""Noiseless recovery by AMP on a grid of points, and the false-positive rate."""

import math
from dataclasses import dataclass
from itertools import groupby, product

import numpy as np

from sparsephase.app.fields import Number
from sparsephase.app.parameters import ALPHA, RHO, TRIALS, N
from sparsephase.app.requests import Arrays, Batch, Cost, Job, Reader, Row
from sparsephase.app.tasks.problems import (
    Listing,
    Penalised,
    Point,
    Problems,
    Trials,
    as_arrays,
    means,
    summaries,
)
from sparsephase.solvers.message_passing.amp import MAX_ITERATIONS
from sparsephase.solvers.experiments.scaling import Estimate, Scaling, binomial, fit_scaling, half_point
from sparsephase.solvers.status import Status
from sparsephase.solvers.experiments.trials import RECOVERED_MSE, fpr_trial, recovery_trial

ITERATIONS = Number(
    name="max_iterations",
    label="Iteration limit",
    help="AMP's limit. A run that reaches it counts as not recovered.",
    default=MAX_ITERATIONS,
    low=10,
    high=1_000_000,
    scale="log",
    integer=True,
)


@dataclass(frozen=True, kw_only=True)
class RecoveryTrials(Penalised, Point, Trials):
    version = 2

    max_iterations: int = ITERATIONS.field()

    def run(self, trial: int) -> Arrays:
        return as_arrays(recovery_trial(self.instance(trial), self.chosen(), self.max_iterations))

    def cost(self) -> Cost:
        return self.estimate(self.max_iterations / 2, 5, 3)

    def summary(self, trials: Arrays) -> Row:
        count, mse = len(trials["trial"]), trials["mse"]
        fraction = binomial(int(np.count_nonzero(mse < RECOVERED_MSE)), count)
        places = [(count - 1) * share for share in (0.5, 0.25, 0.75)]
        # What np.quantile gives, but quicker: a page summarises every point at every frame.
        quartiles = np.interp(places, np.arange(count), np.sort(mse)).tolist()
        return {
            **self.place(),
            "trials": count,
            **interval("recovered", fraction),
            "diverged": int(np.count_nonzero(trials["status"] == Status.DIVERGED)),
            "out_of_iterations": int(np.sum(trials["status"] == Status.OUT_OF_ITERATIONS)),
            **dict(zip(("mse_median", "mse_q25", "mse_q75"), quartiles, strict=True)),
        }


@dataclass(frozen=True, kw_only=True)
class FprTrials(Penalised, Point, Trials):
    version = 2

    def run(self, trial: int) -> Arrays:
        return as_arrays(fpr_trial(self.instance(trial), self.chosen()))

    def cost(self) -> Cost:
        return self.estimate(2000, 16, 3)

    def summary(self, trials: Arrays) -> Row:
        recovered = trials["recovered"]
        return {
            **self.place(),
            "trials": len(recovered),
            "recovered": float(recovered.mean()),
            "converged": int(np.count_nonzero(trials["status"] == Status.CONVERGED)),
            **means(trials, ["fpr"], recovered),
        }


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


def half_points(rows: list[Row]) -> list[Row]:
    """From rows of recovery, the α where half the trials recover, for each ρ and N."""

    def series(row: Row) -> tuple[float, int]:
        return row["rho"], row["n"]

    return [
        {"rho": rho, "n": n, **interval("alpha_half", half_point(*_counts(list(group))))}
        for (rho, n), group in groupby(sorted(rows, key=series), series)
    ]


def scaling_fit(rows: list[Row]) -> Scaling | None:
    """The finite-size scaling fit to rows of recovery at one ρ; None while they are too few."""
    if len({row["rho"] for row in rows}) > 1:
        raise ValueError("a scaling fit takes rows of one rho")
    return fit_scaling([row["n"] for row in rows], *_counts(rows))


@dataclass(frozen=True, kw_only=True)
class _Grid(Listing, Penalised, Problems, Job):
    """Every combination of ρ, α and N."""

    rho: tuple[float, ...] = RHO.field(default=(0.1,))
    alpha: tuple[float, ...] = ALPHA.field(default=(0.24, 0.26, 0.28, 0.3, 0.32, 0.34, 0.36))
    n: tuple[int, ...] = N.field(default=(N.default,))
    trials: int = TRIALS.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        for alpha in (min(self.alpha), max(self.alpha)):  # refuse now what a trial would refuse
            self.derive(Point, rho=min(self.rho), alpha=alpha, n=min(self.n))

    def _batches(self, kind: type[Trials]) -> list[Batch]:
        points = dict.fromkeys(product(self.rho, self.alpha, self.n))
        return [Batch(self.derive(kind, rho=r, alpha=a, n=n), self.trials) for r, a, n in points]

    def _title(self, subject: str) -> str:
        rho, n = (
            f"{min(values):g}" + f"–{max(values):g}" * (len(set(values)) > 1)
            for values in (self.rho, self.n)
        )
        return f"{subject}: {self.label()}, ρ = {rho}, N = {n}{self.variant()}"

    def rows(self, read: Reader) -> list[Row]:
        return summaries(self.plan(read), read)


@dataclass(frozen=True, kw_only=True)
class Recovery(_Grid):
    """The recovered fraction and the error of AMP (Nagano–Hukushima Figs. 4–5)."""

    max_iterations: int = ITERATIONS.field()

    def title(self) -> str:
        return self._title("Recovery")

    def plan(self, read: Reader) -> list[Batch]:
        return self._batches(RecoveryTrials)


@dataclass(frozen=True, kw_only=True)
class FalsePositives(_Grid):
    """The false-positive rate over the recovered trials (Nagano–Hukushima Fig. 3)."""

    alpha: tuple[float, ...] = ALPHA.field(default=(0.35, 0.4, 0.5, 0.6, 0.8))

    def title(self) -> str:
        return self._title("False positives")

    def plan(self, read: Reader) -> list[Batch]:
        return self._batches(FprTrials)


WARM_UP = (RecoveryTrials(n=20, alpha=1.0), FprTrials(n=20, alpha=1.0))
