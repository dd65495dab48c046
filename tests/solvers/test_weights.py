import numpy as np
import pytest
from generated_tables import known_table, yes_no
from scipy.sparse import csc_array
from sklearn.linear_model import Lasso

from sparsephase.solvers import SparseRegressor, fit_path, solve_path
from sparsephase.theory import L1, PENALTIES


@pytest.mark.parametrize("layout", [np.asarray, csc_array])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("name", PENALTIES)
def test_whole_numbers_give_the_path_of_repeated_rows(name, loss, layout):
    X, y = yes_no(0, 120, 8)
    weights = np.random.default_rng(0).integers(0, 4, 120)
    weighted = fit_path(layout(X), y, name, loss=loss, weights=weights)
    lams = weighted.lams[:60]
    repeated = fit_path(X.repeat(weights, axis=0), y.repeat(weights), name, lams, loss=loss)
    assert weighted.lam_max == pytest.approx(repeated.lam_max)
    assert weighted.rows_used == np.count_nonzero(weights)
    spreads = X.std(axis=0)
    assert weighted.coef[:60] * spreads == pytest.approx(repeated.coef * spreads, abs=1e-4)
    assert weighted.intercept[:60] == pytest.approx(repeated.intercept, abs=1e-4)


def test_the_weighted_lasso_is_scikit_learns():
    X, y, *_ = known_table(0, 60, 90, effects=5, snr=5)
    weights = np.random.default_rng(0).exponential(size=60)
    ours = SparseRegressor("l1", lam=0.1 * weights.sum(), standardise=False)
    ours, peer = (one.fit(X, y, sample_weight=weights) for one in (ours, Lasso(0.1, tol=1e-12)))
    assert ours.coef_ == pytest.approx(peer.coef_, abs=1e-5)
    assert ours.intercept_ == pytest.approx(peer.intercept_, abs=1e-5)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_their_unit_changes_neither_the_choice_nor_the_discoveries(loss):
    X, y = yes_no(0, 200, 30)
    weights = np.random.default_rng(0).uniform(0.5, 2, 200)
    one, other = (
        fit_path(X, y, "mcp", loss=loss, weights=weights * unit, fdr=0.1) for unit in (1, 1000)
    )
    assert one.best == other.best and one.discoveries == other.discoveries != []
    assert one.cv[one.best] == pytest.approx(other.cv[one.best], rel=1e-4)


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_uneven_weights_do_not_make_a_model_of_noise(loss):
    rng, found = np.random.default_rng(0), 0
    for seed in range(20):
        X, y = yes_no(seed, 100, 60, effects=())
        fit = fit_path(X, y, "l1", loss=loss, weights=rng.lognormal(size=100), fdr=0.1)
        found += fit.sizes[fit.best] > 0 or bool(fit.discoveries)
    assert found <= 2


@pytest.mark.parametrize(
    ("weights", "cause"),
    [([1] * 9 + [-1], "negative"), ([1] * 9 + [np.nan], "NaN"), ([0] * 10, "zero"), ([1], "rows")],
)
def test_bad_weights_are_refused_with_the_cause(weights, cause):
    with pytest.raises(ValueError, match=f"weight.*{cause}"):
        fit_path(*yes_no(0, 10, 3), L1(), weights=weights)


def test_a_rare_class_with_tiny_weights_is_not_taken_to_be_separated():
    X, y = yes_no(0, 3000, 3)[0], np.arange(3000) < 4
    path = solve_path(X, y, L1(), [1], loss="logistic", weights=[1e-9] * 3000, intercept=True)
    assert path.intercept[0] == pytest.approx(np.log(4 / 2996))


@pytest.mark.parametrize(
    ("weights", "is_said"), [([1, 30], True), ([1, 1], False), ([1, 2.5], False)]
)
def test_weights_that_may_be_counts_are_said_not_to_add_evidence(weights, is_said):
    notices = fit_path(*yes_no(0, 40, 3), "l1", weights=weights * 20).notices
    assert any("repeat the rows" in notice for notice in notices) == is_said
