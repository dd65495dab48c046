"""A scikit-learn estimator. Needs the ``sklearn`` extra."""

import warnings
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsephase.solvers.design import ColumnChoice, as_floats
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.standardise import LEAST_ROWS
from sparsephase.theory.penalties import Floats, Penalty, as_penalty


class SparseRegressor(RegressorMixin, BaseEstimator):
    """Sparse linear regression that chooses λ by cross-validation, as ``fit_path`` does.

    Parameters
    ----------
    penalty : "l1", "scad", "mcp", "horseshoe", or a ``Penalty`` or its class
    a : the penalty's convexity; by default 3.7 for SCAD and 3 otherwise
    ridge : adds ridge·x²/2 to the penalty
    lam : one λ or several to choose from; by default, a path that reaches the least error
    select : "best" for the least error, "one_se" for the sparsest model within an error bar of it
    fit_intercept, standardise : whether to centre the data, and to scale columns to unit norm
    unpenalised : the columns that carry no penalty, by number or by name

    Attributes
    ----------
    coef_, intercept_ : the chosen model, in the columns' own units
    lam_ : its λ
    path_ : the whole ``Fit``, with CV errors, stability and notices
    """

    def __init__(
        self,
        penalty: str | Penalty | type[Penalty] = "scad",
        *,
        a: float | None = None,
        ridge: float | None = None,
        lam: ArrayLike | None = None,
        select: str = "best",
        fit_intercept: bool = True,
        standardise: bool = True,
        unpenalised: ColumnChoice = (),
    ) -> None:
        self.penalty = penalty
        self.a = a
        self.ridge = ridge
        self.lam = lam
        self.select = select
        self.fit_intercept = fit_intercept
        self.standardise = standardise
        self.unpenalised = unpenalised

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Rows with one label in ``groups`` are left out together."""
        if self.select not in ("best", "one_se"):
            raise ValueError(f"select must be 'best' or 'one_se', not {self.select!r}")
        penalty = as_penalty(self.penalty, a=self.a, ridge=self.ridge)
        X, y = validate_data(
            self,
            _unmasked(X),
            _unmasked(y),
            dtype=np.float64,
            y_numeric=True,
            ensure_min_samples=LEAST_ROWS,
        )
        self.path_ = path = fit_path(
            X,
            y,
            penalty,
            self.lam,
            intercept=self.fit_intercept,
            standardised=self.standardise,
            unpenalised=self.unpenalised,
            groups=groups,
            names=getattr(self, "feature_names_in_", None),
        )
        chosen = getattr(path, self.select)
        if chosen is None:
            chosen = 0
            message = "The fit converged at no λ given: using the largest."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        self.coef_ = path.coef[chosen].copy()
        self.intercept_ = float(path.intercept[chosen])
        self.lam_ = float(path.lams[chosen])
        return self

    def predict(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        return validate_data(self, _unmasked(X), reset=False) @ self.coef_ + self.intercept_


def _unmasked(values: ArrayLike) -> ArrayLike:
    """scikit-learn ignores a mask, but refuses NaN."""
    return as_floats("a masked array", values) if np.ma.is_masked(values) else values
