"""The curves that simulations are drawn over."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.app.parameters import LAM, A
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.problems import calculation
from sparsephase.app.tasks.replicas import BAYES, REPLICA
from sparsephase.solvers.experiments.scaling import fit_scaling
from sparsephase.solvers.experiments.series import as_arrays, joint_version
from sparsephase.solvers.experiments.trials import AUTOMATIC, passer
from sparsephase.solvers.experiments.watch import EVOLUTIONS
from sparsephase.theory import (
    Ensemble,
    Penalty,
    annealing,
    bayes_error,
    best_point,
    channel,
    solve_replica,
)
from sparsephase.theory.state_evolution import VERSION

EVOLUTION = joint_version(channel.VERSION, annealing.VERSION, VERSION)


def round_lams(per_decade: int) -> tuple[float, ...]:
    """Falling geometric steps over λ's whole range, to three digits."""
    lattice = np.logspace(2, -3, 5 * per_decade + 1)
    return tuple(lam for x in lattice if LAM.low <= (lam := float(f"{x:.3g}")) <= LAM.high)


@calculation("evolution", EVOLUTION)
def evolution(
    penalty: Penalty, ensemble: Ensemble, steps: int, regression: bool, solver: str = AUTOMATIC
) -> Arrays:
    """State evolution's mean squared error at each step."""
    evolve = EVOLUTIONS[passer(solver, ensemble)]
    return {"mse": evolve(penalty, ensemble, steps, regression=regression).mse}


@calculation("final errors", EVOLUTION, ignores=("alpha",))
def final_errors(
    penalty: Penalty, ensemble: Ensemble, alphas: ArrayLike, steps: int, solver: str = AUTOMATIC
) -> Arrays:
    """Its last error in recovery, at each α."""
    ensembles = (replace(ensemble, alpha=alpha) for alpha in np.ravel(alphas).tolist())
    errors = [EVOLUTIONS[passer(solver, one)](penalty, one, steps).mse[-1] for one in ensembles]
    return {"alpha": np.array(alphas), "mse": np.array(errors)}


@calculation("sketch", REPLICA, ignores=("lam",))
def sketch(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    """The solution at a few round λ: quick enough to follow a slider."""
    return solve_replica(penalty, ensemble, round_lams(10)).arrays()


@calculation("best points", REPLICA, BAYES, ignores=("lam", "a", "noise"))
def best_points(penalty: Penalty, ensemble: Ensemble, noises: Sequence[float]) -> Arrays:
    """At each noise, the best reachable point of the (λ, a) plane, and the Bayes-optimal error."""
    ensembles = [replace(ensemble, noise=float(noise)) for noise in noises]
    best = [best_point(penalty, one, A.high) for one in ensembles]
    found = {
        key: np.array([getattr(point, key) for point in best]) for key in ("eps_x", "lam", "a")
    }
    return found | {"noise": np.array(noises), "bayes": np.array(list(map(bayes_error, ensembles)))}


@calculation("scaling fit")
def scaling(counts: ArrayLike, resamples: int = 400) -> Arrays:
    """The fields of ``Scaling`` for rows of N, α, recovered and all trials, if they allow a fit."""
    n, alpha, recovered, trials = np.transpose(counts)
    fit = fit_scaling(n, alpha, recovered, trials, resamples)
    return {"found": np.array(fit is not None)} | (as_arrays(fit) if fit else {})
