"""What a fit chooses and reports, against what happens on fresh rows."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import known_table
from numpy.testing import assert_allclose, assert_array_equal
from threadpoolctl import threadpool_limits

from sparsephase.solvers import SparseRegressor, cross_validate, fit_path
from sparsephase.theory import L1, Horseshoe, Mcp, Scad

every_penalty = pytest.mark.parametrize("penalty", [L1(), Scad(), Mcp(), Horseshoe(a=3)], ids=repr)


@every_penalty
@pytest.mark.parametrize("shape", [(70, 400), (45, 12), (300, 10)])
def test_pure_noise_gives_nothing(penalty, shape):
    empty, excess = [], []
    for seed in range(50):
        table = known_table(seed, *shape, correlation=0.8 * (seed % 2))
        fit = fit_path(table.X, table.y, penalty)
        empty.append(fit.sizes[fit.one_se] == 0)
        excess.append(table.fresh_error(fit, fit.best) / table.fresh_error(fit, 0))
    assert np.mean(empty) >= 0.88 and np.mean(excess) <= 1.05


def test_wide_noise_that_fools_the_formula():
    rng = np.random.default_rng(2)
    fit = fit_path(rng.normal(size=(100, 2000)), rng.normal(size=100), Mcp())
    assert fit.approx_loo.min() < 0.01 and fit.cv.min() > 0.5
    assert fit.best == fit.one_se == 0 and fit.chosen_by == "10-fold CV"
    assert "than the empty one" in fit.notices[-1]


@every_penalty
@pytest.mark.parametrize(("shape", "snr"), [((70, 400), 1), ((70, 400), 10), ((300, 10), 0.3)])
def test_the_reported_error_is_that_on_fresh_rows(penalty, shape, snr):
    ratios = []
    for seed in range(20):
        table = known_table(seed, *shape, 0.8 * (seed % 2), effects=4, snr=snr)
        fit = fit_path(table.X, table.y, penalty)
        ratios.append(fit.cv[fit.best] / table.fresh_error(fit, fit.best))
    assert 0.85 <= np.mean(ratios) <= 1.2


def test_near_a_transition_more_folds_are_taken():
    table = known_table(0, 200, 400, effects=40, snr=20)
    fits = [fit_path(table.X, table.y, penalty) for penalty in (L1(), Mcp())]
    assert "50-fold CV" in [fit.chosen_by for fit in fits]
    for fit in fits:
        assert fit.cv[fit.best] == pytest.approx(table.fresh_error(fit, fit.best), rel=0.3)


@every_penalty
def test_the_formula_chooses_on_a_tall_even_table_and_is_right_there(penalty):
    table = known_table(0, 300, 8, effects=3, snr=1)
    fit = fit_path(table.X, table.y, penalty)
    assert fit.to_dict()["chosen_by"] == "approximate LOO"
    assert_array_equal(fit.cv, fit.approx_loo)
    assert_allclose(fit.cv, cross_validate(table.X, table.y, penalty, fit.lams).cv, rtol=0.02)


def test_the_folds_depend_on_the_seed_alone():
    X, y, *_ = known_table(0, 60, 200, effects=3, snr=5)
    with threadpool_limits(1):
        fit = fit_path(X, y, L1())
    with threadpool_limits(2):
        assert_allclose(fit_path(X, y, L1()).cv, fit.cv, rtol=1e-6)
    assert_allclose(cross_validate(X, y, L1(), fit.lams, fit.folds).cv, fit.cv, rtol=1e-3)
    assert abs(fit_path(X, y, L1(), seed=1).cv[50] / fit.cv[50] - 1) > 1e-3


@pytest.mark.parametrize("loss", ["squared", "logistic"])
def test_folds_on_threads_give_the_same_errors(loss, monkeypatch):
    X, y, *_ = known_table(0, 60, 200, effects=3, snr=5)
    serial = fit_path(X, y > 0, "mcp", loss=loss)
    monkeypatch.setattr("sparsephase.solvers.fitting.folds.LEAST_CELLS_FOR_THREADS", 0)
    monkeypatch.setattr("numba.config.NUMBA_NUM_THREADS", 4)
    assert_array_equal(fit_path(X, y > 0, "mcp", loss=loss).cv, serial.cv)


@every_penalty
def test_the_path_reaches_the_difference_of_two_timestamps(penalty):
    rng = np.random.default_rng(0)
    start, hours = 1.7e9 + rng.uniform(0, 3e7, 500), rng.normal(5, 1, 500)
    X = np.column_stack([start, start + 3600 * hours, rng.normal(size=(500, 3))])
    fit = fit_path(X, hours + 0.1 * rng.normal(size=500), penalty)
    assert fit.cv[fit.best] == pytest.approx(0.005, rel=0.2) and not fit.at_edge


def test_the_path_reaches_many_weak_effects_behind_a_few_strong_ones():
    rng = np.random.default_rng(0)
    X, truth = rng.normal(size=(1200, 600)), np.repeat([3, 0.03, 0], [5, 395, 200])
    fit = fit_path(X, X @ truth + 0.05 * rng.normal(size=1200), Scad())
    assert fit.cv[fit.best] < 0.0025


def test_a_wide_path_goes_on_over_a_plateau():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 200))
    fit = fit_path(X, X[:, :2] @ [1e5, 1] + 0.1 * rng.normal(size=60), Scad())
    assert list(fit.point(fit.one_se)["coef"]) == ["x1", "x2"]


@every_penalty
@pytest.mark.parametrize("fault", ["mistyped", "on the line", "alone"])
def test_a_single_row_does_not_break_the_error(penalty, fault):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 3))
    y = X @ [1, 1, -1] + 0.5 * rng.normal(size=60)
    y[7] += 99 * (fault == "on the line")
    if fault == "alone":
        X[:, 0], y[7] = 0, y[7] + 5
    X[7, 0] = 100
    fit = fit_path(X, y, penalty)
    literal = cross_validate(X, y, penalty, fit.lams).cv
    assert fit.cv[fit.best] == pytest.approx(literal[fit.best], rel=0.15)
    assert (abs(fit.cv - literal) < fit.cv_se).all()
    if fault == "alone":
        assert_allclose(fit.approx_loo, literal, rtol=0.15)
    for points in ([40], [40, 99]):
        some = fit_path(X, y, penalty, fit.lams[points])
        assert_allclose(some.cv, fit.cv[points], rtol=1e-4)
        assert_allclose(some.approx_loo, fit.approx_loo[points], rtol=1e-4)


def test_an_unpenalised_factor_may_have_one_row_at_its_reference_level():
    X, y, *_ = known_table(0, 60, 5, effects=2, snr=20)
    level = np.append(0, 1 + np.arange(59) % 2)
    fit = fit_path(np.column_stack([level == 1, level == 2, X]), y, Scad(), unpenalised=[0, 1])
    assert fit.cv[fit.best] == pytest.approx(0.5, rel=0.4)


def repeated(subjects, columns, jitter):
    rng = np.random.default_rng(0)
    who = rng.permutation(np.arange(3 * subjects) % subjects)
    X = rng.normal(size=(subjects, columns))[who] + jitter * rng.normal(size=(who.size, columns))
    return X, rng.normal(size=subjects)[who] + 0.1 * rng.normal(size=who.size), who


@every_penalty
def test_groups_are_left_out_together(penalty):
    X, y, who = repeated(40, 300, jitter=0.6)
    fit = fit_path(X, y, penalty, groups=[f"subject {k}" for k in who])
    assert fit.cv[fit.best] > 0.8 * y.var() / 2 and fit.units == 40
    # Three equal rows say no more than one.
    assert fit.cv_se[0] == pytest.approx(np.sqrt(3) * fit.approx_loo_se[0], rel=0.2)


def test_near_duplicates_are_found_and_grouped_where_they_could_be_learnt_by_heart():
    X, y, who = repeated(40, 300, jitter=0.05)
    fit = fit_path(X, y, Mcp())
    assert "120 rows are near-duplicates, in 40 sets. Each" in fit.notices[0]
    assert_array_equal(fit.cv, fit_path(X, y, Mcp(), groups=who).cv)
    tall = fit_path(*repeated(40, 10, jitter=0.01)[:2], Mcp())
    assert "name a group column" in tall.notices[0] and tall.units == 120


@pytest.mark.parametrize("shape", [(30, 5), (100, 6), (50, 2000)])
def test_independent_rows_are_no_near_duplicates(shape):
    for seed in range(10):
        X, y, *_ = known_table(seed, *shape, correlation=0.8)
        assert "duplicates" not in str(fit_path(X, y, L1()).notices)


def test_missing_cells_are_filled_within_each_fold():
    from sklearn.impute import SimpleImputer
    from sklearn.linear_model import Lasso
    from sklearn.model_selection import PredefinedSplit, cross_val_predict
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, y, *_ = known_table(0, 50, 6, effects=3, snr=9)
    X[np.random.default_rng(0).random(X.shape) < 0.2] = np.nan
    fit = fit_path(X, y, L1(), [1.0], fill_missing=True)
    peer = make_pipeline(SimpleImputer(), StandardScaler(), Lasso(fit.lams_glmnet[0], tol=1e-10))
    folds = PredefinedSplit(np.random.default_rng(0).permutation(50) % fit.folds)
    assert_allclose(fit.cv, np.mean((cross_val_predict(peer, X, y, cv=folds) - y) ** 2) / 2, 1e-5)
    assert_allclose(fit.predict(X), peer.fit(X, y).predict(X), atol=1e-5)


def test_a_masked_value_is_never_fitted():
    X, y, *_ = known_table(0, 50, 6, effects=3, snr=9)
    X[3, 2] = -999
    masked = np.ma.masked_equal(X, -999)
    with pytest.raises(ValueError, match=r"X\[3, 2\] is NaN or masked"):
        fit_path(masked, y, L1())
    with pytest.raises(ValueError, match="NaN"):
        SparseRegressor().fit(masked, y)
    filled = (
        fit_path(gaps, y, L1(), fill_missing=True) for gaps in (masked, masked.filled(np.nan))
    )
    assert_array_equal(*(fit.coef for fit in filled))


def test_a_data_frame_keeps_its_names():
    X, y, *_ = known_table(0, 50, 3, effects=3, snr=30)
    frame = pd.DataFrame(X, columns=["dose", "age", "site"])
    fit = fit_path(frame, pd.Series(y), Scad(), unpenalised=["age"])
    assert list(fit.point(0)["coef"]) == ["age"]
    assert_allclose(fit.predict(frame[["site", "dose", "age"]].assign(id="a")), fit.predict(X))
    assert_allclose(fit.predict(X, 0), fit.intercept[0] + fit.coef[0, 1] * X[:, 1])
    with pytest.raises(ValueError, match="no column “site”"):
        fit.predict(frame[["dose", "age"]])
    assert list(fit.to_frame()["cv"]) == list(fit.cv) and len(repr(fit)) < 150


def test_rows_that_repeat_each_other_are_no_more_evidence_than_one():
    groups = np.repeat(np.arange(20), 10)
    for seed in range(12):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(20, 100)), rng.normal(size=20)
        fit = fit_path(X[groups], y[groups], L1(), groups=groups)
        assert (fit.best > 0) == (fit.cv.min() * 20 ** (2 / 20) < fit.cv[0])


def test_an_effect_within_a_few_large_groups_is_still_found():
    rng, sites = np.random.default_rng(0), np.repeat(np.arange(6), 40)
    X = rng.normal(size=(240, 20))
    y = X[:, 0] + 2 * rng.normal(size=6)[sites] + rng.normal(size=240)
    fit = fit_path(X, y, Mcp(), groups=sites)
    assert fit.coef[fit.best, 0] > 0.5
