"""Theory on the (ρ, α) plane."""

from dataclasses import dataclass

import numpy as np

from sparsephase.app.fields import Choice, Flag, Number
from sparsephase.app.parameters import ALPHA, NOISE, RHO, SIGNAL, SIGNAL_VAR, TAU
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tasks.problems import Listing, Penalised
from sparsephase.theory import (
    Ensemble,
    alpha_bayes,
    alpha_c,
    bayes_error,
    fpr,
    kappa,
    least_error_map,
)
from sparsephase.theory.reachable import alpha_amp, best_tau
from sparsephase.theory.scale_priors import PRIOR_FAMILIES

PRIOR = Choice(
    name="prior",
    label="Another scale prior",
    help="In place of the horseshoe's half-Cauchy; theory only.",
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


@dataclass(frozen=True, kw_only=True)
class _OverRho(Listing, Calculation):
    rho: tuple[float, ...] = RHO.field(default=(0.1,))
    signal_var: float = SIGNAL_VAR.field()
    signal: str = SIGNAL.field()


@dataclass(frozen=True, kw_only=True)
class _Boundary(_OverRho):
    #: Where to give the false-positive rate.
    alpha: float | None = ALPHA.field(default=None)

    def _columns(self, kappa: float) -> Arrays:
        return {
            "rho": np.array(self.rho),
            "kappa": np.full(len(self.rho), kappa),
            "alpha_c": alpha_c(self.rho, kappa),
            "fpr": fpr(self.alpha or 0.0, self.rho, kappa),
        }


@dataclass(frozen=True, kw_only=True)
class Boundary(Penalised, _Boundary):
    def compute(self) -> Arrays:
        return self._columns(kappa(self.chosen(), self.signal_var, self.signal))


@dataclass(frozen=True, kw_only=True)
class PriorBoundary(_Boundary):
    prior: str = PRIOR.field(default="student")
    shape: float = SHAPE.field()
    tau: float = TAU.field()

    def compute(self) -> Arrays:
        family = PRIOR_FAMILIES[self.prior]
        return self._columns(family.kappa(self.shape, self.tau, self.signal_var, self.signal))


@dataclass(frozen=True, kw_only=True)
class Reach(Penalised, _OverRho):
    def compute(self) -> Arrays:
        reached = alpha_amp(self.rho, self.chosen(), self.signal_var, self.signal)
        return {"rho": np.array(self.rho), "alpha_amp": reached}


@dataclass(frozen=True, kw_only=True)
class BayesBoundary(_OverRho):
    def compute(self) -> Arrays:
        return {"rho": np.array(self.rho), "alpha_bayes": alpha_bayes(self.rho, self.signal)}


@dataclass(frozen=True, kw_only=True)
class BestTau(_OverRho):
    def compute(self) -> Arrays:
        tau, alpha = best_tau(self.rho, self.signal_var, self.signal)
        return {"rho": np.array(self.rho), "tau_best": tau, "alpha_best": alpha}


@dataclass(frozen=True, kw_only=True)
class _Noisy(_OverRho):
    """Results have one row per α and one column per ρ."""

    alpha: tuple[float, ...] = ALPHA.field(default=(0.5,))
    noise: float = NOISE.field(default=0.01)

    def _ensemble(self, alpha: float, rho: float) -> Ensemble:
        return Ensemble(alpha, rho, self.noise, self.signal_var, self.signal)

    def _axes(self) -> Arrays:
        return {"rho": np.array(self.rho), "alpha": np.array(self.alpha)}


@dataclass(frozen=True, kw_only=True)
class LeastErrors(Penalised, _Noisy):
    """The least reachable ε_x over λ, with the penalty's aλ fixed."""

    version = 2

    rough: bool = False

    def compute(self) -> Arrays:
        axes, ensemble = self._axes(), self._ensemble(self.alpha[0], self.rho[0])
        best = least_error_map(
            self.chosen(), ensemble, axes["rho"], axes["alpha"], rough=self.rough
        )
        return axes | {"eps_x": best.eps_x, "lam": best.lam, "a": best.a}


@dataclass(frozen=True, kw_only=True)
class BayesErrors(_Noisy):
    def compute(self) -> Arrays:
        errors = [[bayes_error(self._ensemble(a, rho)) for rho in self.rho] for a in self.alpha]
        return self._axes() | {"eps_x": np.array(errors)}


WARM_UP = (Boundary(), Reach(), BayesBoundary(), LeastErrors(), BayesErrors())
