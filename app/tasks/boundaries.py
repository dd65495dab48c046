"""Theory on the (ρ, α) plane."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sparsephase import theory
from sparsephase.app.fields import Choice, Flag, Number
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.problems import calculation
from sparsephase.app.tasks.replicas import BAYES, REPLICA
from sparsephase.solvers.experiments.series import joint_version
from sparsephase.theory import Ensemble, Penalty, annealing, channel, reachable
from sparsephase.theory.boundary import VERSION as BOUNDARY
from sparsephase.theory.scale_priors import PRIOR_FAMILIES

PRIOR = Choice(
    name="prior",
    label="Another scale prior",
    help="In place of the half-Cauchy of scale τ; theory only.",
    default="none",
    options={"none": "None"} | {name: family.label for name, family in PRIOR_FAMILIES.items()},
)
SHAPE = Number(
    name="shape",
    symbol="ν",
    label="Prior's shape",
    help="The degrees of freedom, or the tail's exponent.",
    default=1.0,
    low=0.05,
    high=50,
    scale="log",
)
REACHABLE = Flag(
    name="reachable",
    label="What AMP reaches",
    help="The least α that AMP needs, starting from zero.",
)

_REACH = joint_version(channel.VERSION, annealing.VERSION, reachable.VERSION, BOUNDARY)
#: Of the ensemble, noiseless theory along ρ needs the signal alone.
_PLACE = ("alpha", "rho", "noise", "matrix", "condition", "correlation")


#: The version of what ``_columns`` holds.
_COLUMNS = 2


def _columns(rhos: ArrayLike, kappa: float, fpr_at: float | None) -> Arrays:
    fpr = theory.fpr(fpr_at or 0.0, rhos, kappa)
    return {
        "rho": np.array(rhos),
        "kappa": np.full(np.size(rhos), kappa),
        "alpha_c": theory.alpha_c(rhos, kappa),
        "fpr": fpr,
        "fdr": theory.fdr(np.array(rhos), np.ones_like(fpr), fpr),  # type: ignore[arg-type]
    }


@calculation("boundary", channel.VERSION, BOUNDARY, _COLUMNS, ignores=_PLACE)
def boundary(
    penalty: Penalty, ensemble: Ensemble, rhos: ArrayLike, fpr_at: float | None = None
) -> Arrays:
    return _columns(rhos, theory.kappa(penalty, ensemble.signal_var, ensemble.signal), fpr_at)


@calculation("prior boundary", BOUNDARY, _COLUMNS, ignores=_PLACE)
def prior_boundary(
    prior: str,
    shape: float,
    tau: float,
    ensemble: Ensemble,
    rhos: ArrayLike,
    fpr_at: float | None = None,
) -> Arrays:
    kappa = PRIOR_FAMILIES[prior].kappa(shape, tau, ensemble.signal_var, ensemble.signal)
    return _columns(rhos, kappa, fpr_at)


@calculation("reach", _REACH, ignores=_PLACE)
def reach(penalty: Penalty, ensemble: Ensemble, rhos: ArrayLike) -> Arrays:
    reached = theory.alpha_amp(rhos, penalty, ensemble.signal_var, ensemble.signal)
    return {"rho": np.array(rhos), "alpha_amp": reached}


@calculation("vamp reach", _REACH, ignores=_PLACE)
def vamp_reach(penalty: Penalty, ensemble: Ensemble, rhos: ArrayLike) -> Arrays:
    reached = theory.alpha_amp(rhos, penalty, ensemble.signal_var, ensemble.signal, vamp=True)
    return {"rho": np.array(rhos), "alpha_amp": reached}


@calculation("bayes boundary", BAYES, ignores=(*_PLACE, "signal_var"))
def bayes_boundary(ensemble: Ensemble, rhos: ArrayLike) -> Arrays:
    return {"rho": np.array(rhos), "alpha_bayes": theory.alpha_bayes(rhos, ensemble.signal)}


@calculation("best tau", _REACH, ignores=_PLACE)
def best_tau(ensemble: Ensemble, rhos: ArrayLike) -> Arrays:
    tau, alpha = theory.best_tau(rhos, ensemble.signal_var, ensemble.signal)
    return {"rho": np.array(rhos), "tau_best": tau, "alpha_best": alpha}


@calculation("least errors", REPLICA, ignores=("alpha", "rho"))
def least_errors(
    penalty: Penalty, ensemble: Ensemble, rhos: ArrayLike, alphas: ArrayLike, rough: bool = False
) -> Arrays:
    """The least reachable ε_x over λ with aλ fixed: one row per α, and one column per ρ."""
    axes = {"rho": np.array(rhos), "alpha": np.array(alphas)}
    best = theory.least_error_map(penalty, ensemble, axes["rho"], axes["alpha"], rough=rough)
    return axes | {"eps_x": best.eps_x, "lam": best.lam, "a": best.a}


@calculation("bayes errors", BAYES, ignores=("alpha",))
def bayes_errors(ensemble: Ensemble, alphas: Sequence[float]) -> Arrays:
    errors = [theory.bayes_error(replace(ensemble, alpha=alpha)) for alpha in alphas]
    return {"rho": np.array(ensemble.rho), "alpha": np.array(alphas), "eps_x": np.array(errors)}
