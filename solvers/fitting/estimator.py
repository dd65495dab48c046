"""scikit-learn estimators. Need the ``sklearn`` extra."""

import warnings
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from sparsephase.solvers.design import ColumnChoice, as_floats
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.outcome import usual_penalty
from sparsephase.solvers.fitting.standardise import LEAST_ROWS
from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss
from sparsephase.theory.penalties import Floats, Penalty

_FORMATS = ("csc", "csr")


class _SparseModel(BaseEstimator):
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

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _validated(self, X: ArrayLike, y: ArrayLike, **how: Any) -> tuple[Any, Any]:
        if self.select not in ("best", "one_se"):
            raise ValueError(f"select must be 'best' or 'one_se', not {self.select!r}")
        how |= {"accept_sparse": _FORMATS, "dtype": np.float64, "ensure_min_samples": LEAST_ROWS}
        return validate_data(self, _unmasked(X), _unmasked(y), **how)

    def _chosen(self, X: Any, y: Any, loss: Loss, **rows: Any) -> tuple[Floats, float]:
        """Fit the path, and return one model's coefficients and intercept."""
        self.path_ = path = fit_path(
            X,
            y,
            usual_penalty(self.penalty, loss, a=self.a, ridge=self.ridge),
            self.lam,
            loss=loss,
            intercept=self.fit_intercept,
            standardised=self.standardise,
            unpenalised=self.unpenalised,
            names=getattr(self, "feature_names_in_", None),
            **rows,
        )
        chosen = getattr(path, self.select)
        if chosen is None:
            chosen, cause = 0, "ran away at every" if path.ran_away.all() else "converged at no"
            message = f"The fit {cause} λ given: using the largest."
            warnings.warn(message, ConvergenceWarning, stacklevel=3)
        self.lam_ = float(path.lams[chosen])
        return path.solutions.row(chosen), float(path.intercept[chosen])

    def _predictors(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        X = validate_data(self, _unmasked(X), accept_sparse=_FORMATS, reset=False)
        return X @ self.coef_.ravel() + self.intercept_


class SparseRegressor(RegressorMixin, _SparseModel):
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

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Rows with one label in ``groups`` are left out together."""
        X, y = self._validated(X, y, y_numeric=True)
        self.coef_, self.intercept_ = self._chosen(
            X, y, SQUARED, groups=groups, weights=sample_weight
        )
        return self

    def predict(self, X: ArrayLike) -> Floats:
        return self._predictors(X)


class SparseClassifier(ClassifierMixin, _SparseModel):
    """Sparse logistic regression for two classes, with ``SparseRegressor``'s parameters.

    The default a is four times as large. As in scikit-learn's own classifiers, the event is
    ``classes_[1]``, ``coef_`` has one row, and ``intercept_`` has one entry.
    """

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Rows with one label in ``groups`` are left out together."""
        X, y = self._validated(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if (count := self.classes_.size) > 2:
            raise ValueError(f"Only binary classification is supported. y has {count} classes.")
        rows = {"groups": groups, "weights": sample_weight, "event": self.classes_[-1]}
        coef, intercept = self._chosen(X, y, LOGISTIC, **rows)
        self.coef_, self.intercept_ = coef[None], np.array([intercept])
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The event's log odds."""
        return self._predictors(X)

    def predict_proba(self, X: ArrayLike) -> Floats:
        return LOGISTIC.means(np.outer(self._predictors(X), [-1, 1]))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        is_event = self._predictors(X) > 0
        return self.classes_[is_event.astype(np.intp)]


def _unmasked(values: ArrayLike) -> ArrayLike:
    """scikit-learn ignores a mask, but refuses NaN."""
    return as_floats("a masked array", values) if np.ma.is_masked(values) else values
