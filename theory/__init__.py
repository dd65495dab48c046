"""The model, its penalties, and what theory predicts for them."""

from sparsephase.theory.bayes import alpha_bayes, bayes_error
from sparsephase.theory.boundary import alpha_c, fpr, kappa
from sparsephase.theory.lines import (
    at_crossings,
    best_lam,
    best_point,
    existence_limits,
    least_error,
)
from sparsephase.theory.maps import least_error_map, parameter_map, phase_map
from sparsephase.theory.matrices import MATRICES, Matrix
from sparsephase.theory.model import Ensemble, fdr
from sparsephase.theory.penalties import L1, PENALTIES, Horseshoe, Mcp, Penalty, Scad
from sparsephase.theory.reachable import alpha_amp, best_tau
from sparsephase.theory.replica import (
    LogisticReplica,
    Phase,
    Replica,
    has_other_solutions,
    solve_replica,
)
from sparsephase.theory.scale_priors import ConditionError, prior_kappa
from sparsephase.theory.signals import SIGNALS, Signal
from sparsephase.theory.state_evolution import state_evolution
from sparsephase.theory.sweeps import boundary_table, replica_table
from sparsephase.theory.vamp import vamp_evolution

__all__ = [
    "L1",
    "MATRICES",
    "PENALTIES",
    "SIGNALS",
    "ConditionError",
    "Ensemble",
    "Horseshoe",
    "LogisticReplica",
    "Matrix",
    "Mcp",
    "Penalty",
    "Phase",
    "Replica",
    "Scad",
    "Signal",
    "alpha_amp",
    "alpha_bayes",
    "alpha_c",
    "at_crossings",
    "bayes_error",
    "best_lam",
    "best_point",
    "best_tau",
    "boundary_table",
    "existence_limits",
    "fdr",
    "fpr",
    "has_other_solutions",
    "kappa",
    "least_error",
    "least_error_map",
    "parameter_map",
    "phase_map",
    "prior_kappa",
    "replica_table",
    "solve_replica",
    "state_evolution",
    "vamp_evolution",
]
