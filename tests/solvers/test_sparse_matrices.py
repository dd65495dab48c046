import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.special import expit

from sparsephase.solvers import SparseRegressor, fit_path, solve_path
from sparsephase.solvers.descent import local_loo
from sparsephase.theory import L1, Mcp, Scad


def sparse_table(rows, columns, density, loss="squared", effects=5):
    rng = np.random.default_rng(0)
    X = sparse.random_array((rows, columns), density=density, format="csc", rng=rng)
    z = X[:, :effects] @ np.resize([1.0, -1.0], effects)
    z *= 2 / z.std()
    y = z + rng.normal(size=rows) if loss == "squared" else 1.0 * (rng.random(rows) < expit(z))
    return X, y


@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("shape", [(150, 300), (400, 30)])
@pytest.mark.parametrize("penalty", [L1(), Mcp(a=60)])
def test_the_fit_is_that_of_the_dense_table(penalty, shape, loss):
    X, y = sparse_table(*shape, 0.3, loss)
    ours, dense = (fit_path(one, y, penalty, unpenalised=[7], fdr=0.1) for one in (X, X.toarray()))
    assert (ours.best, ours.chosen_by) == (dense.best, dense.chosen_by) and ours.best > 0
    assert ours.discoveries == dense.discoveries
    early = slice(ours.best + 1)
    for name in ("lams", "coef", "intercept", "cv", "approx_loo"):
        assert getattr(ours, name)[early] == pytest.approx(getattr(dense, name)[early], abs=2e-4)
    assert ours.predict(X) == pytest.approx(dense.predict(X.toarray()), abs=2e-4)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.coo_array, sparse.lil_array])
def test_any_format_and_type_of_number_will_do(form):
    X, y = sparse_table(60, 40, 0.3)
    counts = (X * 5).astype(np.int8)
    expected = SparseRegressor("l1").fit(counts.toarray(), y).coef_
    assert fit_path(form(counts), y, "l1").predict(form(counts)) == pytest.approx(
        fit_path(counts.toarray(), y, "l1").predict(counts.toarray()), abs=1e-4
    )
    assert SparseRegressor("l1").fit(form(counts), y).coef_ == pytest.approx(expected, abs=1e-4)


def test_empty_constant_and_repeated_columns_are_noticed_and_the_matrix_is_left_alone():
    X, y = sparse_table(60, 10, 0.4)
    X = sparse.hstack([X, X[:, [0]] * 3, np.zeros((60, 1)), np.full((60, 1), 0.1)], "csc")
    before = X.copy()
    fit = fit_path(X, y, "l1")
    assert not fit.coef[:, 10:].any() and (before != X).nnz == 0
    assert "“x12”, “x13”" in fit.notices[0] and "“x11” repeats “x1”" in fit.notices[1]


def test_a_stored_nan_is_located():
    X, y = sparse_table(20, 10, 0.4)
    X = X.tolil()
    X[3, 4] = np.nan
    with pytest.raises(ValueError, match=r"X\[3, 4\]"):
        fit_path(X, y, "l1")


@pytest.mark.parametrize("penalty", [L1(), L1(ridge=1), Scad(a=5)])
def test_a_large_supports_mean_leverage_gives_most_of_what_the_exact_ones_add(penalty, monkeypatch):
    X, y = sparse_table(500, 1000, 0.2, effects=60)
    X.data -= 0.5
    X /= np.sqrt(500 * 0.2 / 12)
    exact = solve_path(X, y, penalty, [2.5, 2.0], loo=True)
    monkeypatch.setattr(local_loo, "LARGEST_SPARSE_SUPPORT", 0)
    assert exact.sizes.min() > 50
    training = np.mean((exact.coef @ X.T - y) ** 2, axis=1) / 2
    rough = solve_path(X, y, penalty, exact.lams, loo=True).cv
    assert rough - training == pytest.approx(exact.cv - training, rel=0.1)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_memory_follows_the_non_zeros_and_not_the_shape(loss):
    X, y = sparse_table(10_000, 100_000, 0.002, loss)
    fit_path(X[:200, :300], y[:200], "l1")  # what compiling takes is not the fit's
    tracemalloc.start()
    path = solve_path(X, y, L1(), [3.0, 2.5], loss=loss, intercept=True, loo=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert path.converged.all() and path.sizes[-1] >= 1
    assert peak < 2 * (X.data.nbytes + X.indices.nbytes)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_a_full_column_far_from_zero_is_fitted_as_well_as_a_dense_one(loss):
    X, y = sparse_table(200, 10, 0.4, loss)
    X = X.toarray()
    X[:, 1] += 1e9  # as a time in seconds is
    ours, dense = (fit_path(one, y, "l1") for one in (sparse.csc_array(X), X))
    assert ours.converged.all() and ours.best == dense.best
    assert ours.cv == pytest.approx(dense.cv, rel=1e-4)
    assert ours.predict(X) == pytest.approx(dense.predict(X), abs=1e-4)
