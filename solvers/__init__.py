"""Message passing, coordinate descent and cross-validation, and experiments with them."""

from typing import Any

from sparsephase.solvers.descent.path import Path, default_lams, lam_max, solve_path
from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.experiments.scaling import half_points, scaling_fit
from sparsephase.solvers.experiments.simulate import (
    simulate_best_error,
    simulate_false_positives,
    simulate_minima,
    simulate_noisy_plane,
    simulate_recovery,
    simulate_recovery_plane,
    simulate_regression,
)
from sparsephase.solvers.experiments.trials import SOLVERS
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.solvers.imaging.experiment import recover_image
from sparsephase.solvers.message_passing.amp import amp
from sparsephase.solvers.message_passing.vamp import vamp
from sparsephase.solvers.planning.plan import pilot_diagram, plan_study
from sparsephase.solvers.status import Status

__all__ = [
    "SOLVERS",
    "Fit",
    "Path",
    "Status",
    "amp",
    "cross_validate",
    "default_lams",
    "fit_path",
    "half_points",
    "lam_max",
    "make_instance",
    "pilot_diagram",
    "plan_study",
    "recover_image",
    "scaling_fit",
    "simulate_best_error",
    "simulate_false_positives",
    "simulate_minima",
    "simulate_noisy_plane",
    "simulate_recovery",
    "simulate_recovery_plane",
    "simulate_regression",
    "solve_path",
    "vamp",
]


def __getattr__(name: str) -> Any:
    """The estimators need scikit-learn, which is optional and slow to import."""
    if name not in ("SparseRegressor", "SparseClassifier"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sparsephase.solvers.fitting import estimator

    return getattr(estimator, name)
