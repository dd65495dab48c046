import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from sparsephase.solvers.examples import slides_sample
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.theory import L1, Scad


@pytest.mark.parametrize("folds", [None, 7])
def test_it_matches_scikit_learn(folds):
    X, y, _ = slides_sample()
    split = (
        PredefinedSplit(np.random.default_rng(0).permutation(50) % 7) if folds else LeaveOneOut()
    )
    lasso = make_pipeline(StandardScaler(), Lasso(1.5 / np.sqrt(50), tol=1e-10, max_iter=10**4))
    terms = 0.5 * (y - cross_val_predict(lasso, X, y, cv=split)) ** 2
    result = cross_validate(X, y, L1(), [1.5], folds)
    assert_allclose(result.cv, terms.mean(), rtol=1e-4)
    assert_allclose(result.cv_se, terms.std(ddof=1) / np.sqrt(50), rtol=1e-4)
    assert result.folds == (folds or 50) and not result.unconverged.any()


def test_folds_are_capped_at_the_rows():
    X, y = (part[:3] for part in slides_sample()[:2])
    capped = cross_validate(X, y, Scad(), [1.0], folds=10)
    assert capped.folds == 3
    assert_array_equal(capped.cv, cross_validate(X, y, Scad(), [1.0]).cv)


def test_a_column_that_a_fold_makes_constant_is_harmless():
    y = slides_sample().y
    result = cross_validate(np.eye(50)[:, :1], y, Scad(), [1.0, 0.01])
    assert np.isfinite(result.cv).all() and np.isfinite(result.cv_se).all()


def test_random_starts_scatter_only_where_there_are_local_minima():
    X, y, _ = slides_sample()
    curves = [
        cross_validate(X, y, Scad(a=3), [2.5, 0.2], 5, random_start=s).cv for s in range(1, 11)
    ]
    scatter = np.std(curves, axis=0) / np.mean(curves, axis=0)
    assert scatter[0] < 1e-4 and scatter[1] > 0.05


def test_each_error_says_which_lam_it_belongs_to():
    X, y, _ = slides_sample()
    mixed, falling = (cross_validate(X, y, L1(), lams, 5) for lams in ([1, 3, 2], [3, 2, 1]))
    assert list(mixed.to_frame()["lam"]) == [1, 3, 2]
    assert_array_equal(mixed.cv, falling.cv[[2, 0, 1]])
