"""The curves that simulations are drawn over."""

from dataclasses import dataclass

import numpy as np

from sparsephase.app.parameters import ALPHA, LAM, NOISE, RHO, SIGNAL, SIGNAL_VAR, TRIALS, A, N
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tasks.close_up import REGRESSION
from sparsephase.app.tasks.problems import Listing, Penalised, as_arrays
from sparsephase.app.tasks.replicas import Curve
from sparsephase.solvers.experiments.scaling import fit_scaling
from sparsephase.theory import (
    PENALTIES,
    Ensemble,
    bayes_error,
    best_point,
    solve_replica,
    state_evolution,
)


def round_lams(per_decade: int) -> tuple[float, ...]:
    """Falling geometric steps over λ's whole range, to three digits."""
    lattice = np.logspace(2, -3, 5 * per_decade + 1)
    return tuple(lam for x in lattice if LAM.low <= (lam := float(f"{x:.3g}")) <= LAM.high)


@dataclass(frozen=True, kw_only=True)
class _Model(Calculation):
    version = 2

    rho: float = RHO.field()
    signal_var: float = SIGNAL_VAR.field()
    signal: str = SIGNAL.field()

    def ensemble(self, alpha: float, noise: float) -> Ensemble:
        return Ensemble(alpha, self.rho, noise, self.signal_var, self.signal)


@dataclass(frozen=True, kw_only=True)
class Evolutions(Listing, Penalised, _Model):
    """State evolution's mean squared error, with a row for each α and a column for each step."""

    alpha: tuple[float, ...] = ALPHA.field(default=(ALPHA.default,))
    noise: float = NOISE.field()
    regression: bool = REGRESSION.field()
    steps: int = 100

    def compute(self) -> Arrays:
        ensembles = (self.ensemble(alpha, self.noise) for alpha in self.alpha)
        errors = [
            state_evolution(self.chosen(), ensemble, self.steps, regression=self.regression).mse
            for ensemble in ensembles
        ]
        return {"alpha": np.array(self.alpha), "mse": np.array(errors)}


@dataclass(frozen=True, kw_only=True)
class FinalErrors(Evolutions):
    """The last step only."""

    def compute(self) -> Arrays:
        whole = super().compute()
        return whole | {"mse": whole["mse"][:, -1]}


@dataclass(frozen=True, kw_only=True)
class Sketch(Curve):
    """The solution at a few round λ: quick enough to follow a slider."""

    def compute(self) -> Arrays:
        return solve_replica(self.at(self.a), self.ensemble(), round_lams(10)).arrays()


@dataclass(frozen=True, kw_only=True)
class BestPoints(Listing, _Model):
    """The best reachable point of the (λ, a) plane, with a row for each noise and a column for
    each penalty, and the Bayes-optimal error at each noise."""

    alpha: float = ALPHA.field()
    noise: tuple[float, ...] = NOISE.field(default=(0.1,))
    penalty: tuple[str, ...] = tuple(PENALTIES)

    def compute(self) -> Arrays:
        ensembles = [self.ensemble(self.alpha, noise) for noise in self.noise]
        best = [[best_point(PENALTIES[p], e, A.high) for p in self.penalty] for e in ensembles]
        return {
            key: np.array([[getattr(point, key) for point in row] for row in best])
            for key in ("eps_x", "lam", "a")
        } | {"noise": np.array(self.noise), "bayes": np.array(list(map(bayes_error, ensembles)))}


@dataclass(frozen=True, kw_only=True)
class ScalingFit(Calculation):
    """The fields of ``solvers.experiments.scaling.Scaling`` for these counts, if they allow a fit."""

    n: tuple[int, ...] = N.field(default=())
    alpha: tuple[float, ...] = ALPHA.field(default=())
    recovered: tuple[int, ...] = ()
    trials: tuple[int, ...] = TRIALS.field(default=())
    resamples: int = 400

    def compute(self) -> Arrays:
        fit = fit_scaling(self.n, self.alpha, self.recovered, self.trials, self.resamples)
        return {"found": np.array(fit is not None)} | (as_arrays(fit) if fit else {})


WARM_UP = (Evolutions(steps=10), Sketch(), BestPoints(penalty=("l1",)))
