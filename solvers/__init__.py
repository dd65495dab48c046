"""Algorithms that run on one problem: AMP, coordinate descent and cross-validation."""

from typing import Any

from sparsephase.solvers.amp import amp
from sparsephase.solvers.descent.path import Path, default_lams, lam_max, solve_path
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.solvers.instances import MATRICES, make_instance
from sparsephase.solvers.status import Status

__all__ = [
    "MATRICES",
    "Fit",
    "Path",
    "Status",
    "amp",
    "cross_validate",
    "default_lams",
    "fit_path",
    "lam_max",
    "make_instance",
    "solve_path",
]


def __getattr__(name: str) -> Any:
    """``SparseRegressor`` needs scikit-learn, which is optional and slow to import."""
    if name != "SparseRegressor":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from sparsephase.solvers.fitting.estimator import SparseRegressor

    return SparseRegressor
