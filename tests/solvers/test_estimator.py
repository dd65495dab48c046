import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

from sparsephase.solvers import SparseClassifier, SparseRegressor
from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.examples import correlated_sample
from sparsephase.theory import PENALTIES


@pytest.mark.parametrize("penalty", PENALTIES)
@pytest.mark.parametrize("estimator", [SparseRegressor, SparseClassifier])
def test_it_passes_scikit_learns_checks(estimator, penalty):
    check_estimator(estimator(penalty), on_skip=None)


def test_it_finds_an_interaction_in_a_pipeline():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((100, 5))
    y = 2 + 3 * X[:, 0] * X[:, 1] + 0.1 * rng.standard_normal(100)
    pipeline = make_pipeline(PolynomialFeatures(), SparseRegressor(select="one_se"))
    search = GridSearchCV(pipeline, {"sparseregressor__penalty": ["scad", "mcp"]}, cv=3).fit(X, y)
    features, model = search.best_estimator_
    assert list(features.get_feature_names_out()[model.coef_ != 0]) == ["x0 x1"]
    assert search.best_score_ > 0.99


def test_it_keeps_the_path_and_the_names():
    X, y, _ = correlated_sample()
    model = SparseRegressor().fit(pd.DataFrame(X).add_prefix("band "), y)
    best = model.path_.point(model.path_.best)
    assert model.lam_ == best["lam"] and model.coef_[39] == best["coef"]["band 39"]


def test_it_warns_when_no_given_lam_converged(monkeypatch):
    monkeypatch.setattr(Descent.__init__, "__defaults__", (1e-6, 1))
    X, y, _ = correlated_sample()
    with pytest.warns(ConvergenceWarning, match="converged"):
        assert SparseRegressor(lam=0.1).fit(X, y).lam_ == 0.1
