import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Lasso
from sklearn.preprocessing import StandardScaler

from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.examples import correlated_sample
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.walk import Walk
from sparsephase.solvers.status import Status
from sparsephase.theory import L1, PENALTIES, Mcp, Scad

every_penalty = pytest.mark.parametrize("penalty", [p(a=4) for p in PENALTIES.values()], ids=repr)


def sample(rows=60, columns=8, noise=0.5, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(3, 1, (rows, columns)) * np.geomspace(1, 50, columns)
    y = 7 + X[:, :3] / X[:, :3].std(axis=0) @ [3, -2, 1.5][:columns]
    return X, y + noise * rng.standard_normal(rows)


def predictions(fit, X):
    return fit.intercept[:, None] + fit.coef @ X.T


def test_l1_is_scikit_learns_lasso_at_the_glmnet_lambda():
    X, y = sample()
    fit, scaler = fit_path(X, y, L1(), [8.0, 0.5]), StandardScaler().fit(X)
    for k, alpha in enumerate(fit.lams_glmnet):
        lasso = Lasso(alpha, tol=1e-12).fit(scaler.transform(X), y)
        assert_allclose(fit.coef[k], lasso.coef_ / scaler.scale_, atol=1e-6)
        assert_allclose(predictions(fit, X)[k], lasso.predict(scaler.transform(X)), atol=1e-5)


@pytest.mark.parametrize("intercept", [True, False])
def test_without_standardising_it_is_the_lasso_on_the_columns_as_given(intercept):
    X, y = sample()
    fit = fit_path(X, y, L1(), [40.0], intercept=intercept, standardised=False)
    lasso = Lasso(fit.lams_glmnet[0], fit_intercept=intercept, tol=1e-14, max_iter=10**5).fit(X, y)
    assert_allclose(fit.coef[0], lasso.coef_, atol=1e-4)
    assert fit.intercept[0] == pytest.approx(lasso.intercept_, abs=1e-3)


def test_loo_of_an_unshrunk_model_is_that_of_refitted_least_squares():
    X, y = sample()
    fit, ones = fit_path(X, y, Scad(), [1e-4]), np.column_stack([np.ones(len(y)), X])
    errors = [
        y[i] - ones[i] @ np.linalg.lstsq(np.delete(ones, i, 0), np.delete(y, i))[0]
        for i in range(len(y))
    ]
    terms = 0.5 * np.square(errors)
    assert fit.approx_loo[0] == pytest.approx(terms.mean(), rel=1e-5)
    assert fit.approx_loo_se[0] == pytest.approx(terms.std(ddof=1) / np.sqrt(len(y)), rel=1e-5)


def test_the_cheaper_form_uses_the_mean_leverage():
    X, y = sample(200, 40)
    cheap, full = (fit_path(X, y, L1(), [5.0, 0.5], cheap_loo=flag) for flag in (True, False))
    training = 0.5 * ((y - predictions(cheap, X)) ** 2).mean(axis=1)
    assert_allclose(cheap.approx_loo, training / (1 - (cheap.sizes + 1) / 200) ** 2)
    assert (abs(cheap.approx_loo - full.approx_loo) < full.approx_loo_se).all()


@every_penalty
def test_unpenalised_columns_are_least_squares_at_lam_max(penalty):
    X, y = sample()
    fit = fit_path(X, y, penalty, unpenalised=[5, 6])
    exact = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X[:, 5:7]]), y)[0]
    assert_allclose([fit.intercept[0], *fit.coef[0, 5:7]], exact, rtol=1e-6)
    assert fit.sizes[0] == 2 and fit.sizes[1] > 2 and fit.coef[:, 5:7].all()


def test_with_every_column_unpenalised_it_is_least_squares():
    X, y = sample(columns=3)
    fit = fit_path(X, y, Scad(), unpenalised=[0, 1, 2])
    exact = np.linalg.lstsq(np.column_stack([np.ones(len(y)), X]), y)[0]
    assert_allclose(fit.coef[fit.best], exact[1:])


@every_penalty
def test_a_constant_column_changes_nothing(penalty):
    X, y = sample()
    plain = fit_path(X, y, penalty)
    fit = fit_path(np.insert(X, 2, 0.1, axis=1), y, penalty)
    assert not fit.coef[:, 2].any()
    assert_allclose(np.delete(fit.coef, 2, axis=1), plain.coef)
    assert "Constant" in fit.notices[0] and "“x3”" in fit.notices[0]


@every_penalty
@pytest.mark.parametrize("factor", [1, -2.54])
def test_a_repeated_column_changes_no_prediction(penalty, factor):
    X, y = sample()
    doubled = np.column_stack([X, factor * X[:, 0]])
    plain, fit = fit_path(X, y, penalty), fit_path(doubled, y, penalty)
    assert_allclose(predictions(fit, doubled), predictions(plain, X))
    assert_allclose(fit.cv, plain.cv)
    assert "“x9” repeats “x1”" in fit.notices[0]


@every_penalty
def test_a_column_with_one_non_zero_leaves_that_row_unexplained(penalty):
    X, y = sample()
    y[1] += 30
    fit = fit_path(np.column_stack([X, np.arange(60) == 1]), y, penalty)
    assert fit.coef[-1, -1] == pytest.approx(30, abs=3)
    assert np.isfinite(fit.cv).all() and np.isfinite(fit.cv_se).all()
    assert fit.cv[-1] == pytest.approx(0.5 * 30**2 / 60, rel=0.15)


@pytest.mark.parametrize("lams", [None, [1.0, 0.1]])
def test_a_constant_response_gives_the_intercept(lams):
    fit = fit_path(sample()[0], np.full(60, 0.1), Scad(), lams)
    assert fit.point(fit.best)["coef"] == {} and fit.intercept[fit.best] == 0.1
    assert "response is constant" in fit.notices[0]


def test_only_constant_columns_give_the_mean():
    y = sample()[1]
    fit = fit_path(np.ones((60, 2)), y, Scad())
    assert fit.intercept[fit.best] == pytest.approx(y.mean())
    assert fit.cv[0] == pytest.approx(0.5 * y.var() * (60 / 59) ** 2)


@every_penalty
@pytest.mark.parametrize("rows", [3, 60])
def test_one_predictor_is_fitted(penalty, rows):
    X, y = sample(rows, columns=1, noise=0.01)
    fit = fit_path(X, y, penalty)
    assert fit.coef[fit.best, 0] == pytest.approx(np.polyfit(X[:, 0], y, 1)[0], rel=0.02)


@every_penalty
@pytest.mark.parametrize(("column", "response"), [(1e-9, 1), (1e9, 1), (1, 1e-9), (1e-9, 1e9)])
def test_units_do_not_matter(penalty, column, response):
    X, y = sample()
    scaled = X * np.where(np.arange(8) == 1, column, 1)
    plain, fit = fit_path(X, y, penalty), fit_path(scaled, y * response, penalty)
    assert_array_equal(fit.coef != 0, plain.coef != 0)
    assert_allclose(predictions(fit, scaled) / response, predictions(plain, X), atol=1e-5)
    assert fit.best == plain.best


@pytest.mark.parametrize("dtype", [np.int32, np.float32, np.float64])
def test_any_array_gives_the_float64_result_and_is_untouched(dtype):
    X, y = (np.round(part).astype(dtype) for part in sample(120, 16))
    X, y, before = X[::2, ::2], y[::2], X[::2, ::2].copy()
    X.flags.writeable = y.flags.writeable = False
    expected = fit_path(X.astype(float), y.astype(float), Mcp())
    assert_array_equal(fit_path(X, y, Mcp()).coef, expected.coef)
    assert_array_equal(X, before)


def test_the_order_of_columns_does_not_change_l1():
    X, y, _ = correlated_sample()
    forward, backward = (fit_path(part, y, L1(), [3.0, 1.0]) for part in (X, X[:, ::-1]))
    assert_allclose(backward.coef[:, ::-1], forward.coef, atol=1e-4)


@every_penalty
def test_given_lams_are_sorted_and_reached_along_the_path(penalty):
    X, y, _ = correlated_sample()
    whole = fit_path(X, y, penalty)
    for points in ([70, 30, 5], [70]):
        fit = fit_path(X, y, penalty, whole.lams[points])
        assert_array_equal(fit.lams, whole.lams[sorted(points)])
        assert_allclose(fit.coef, whole.coef[sorted(points)], atol=1e-3)
        assert_array_equal(fit.stable, whole.stable[sorted(points)])


@every_penalty
def test_every_coefficient_is_zero_at_lam_max(penalty):
    X, y = sample()
    top = fit_path(X, y, penalty).lam_max
    assert list(fit_path(X, y, penalty, [2 * top, top, 0.999 * top]).sizes) == [0, 0, 1]


def test_a_point_that_did_not_converge_is_marked_and_never_chosen(monkeypatch):
    X, y = sample()
    lams, solve = np.geomspace(20, 0.2, 30), Descent.solve
    best = fit_path(X, y, L1(), lams).best

    def stopping_short(*args, **options):
        path = solve(*args, **options)
        path.status[np.isclose(path.lams, lams[best])] = Status.OUT_OF_ITERATIONS
        return path

    monkeypatch.setattr(Descent, "solve", stopping_short)
    fit = fit_path(X, y, L1(), lams)
    assert not fit.converged[best] and best not in (fit.best, fit.one_se)
    assert "did not converge" in fit.notices[0]


def test_one_se_is_the_sparsest_model_within_an_error_bar():
    X, y, truth = correlated_sample()
    fit = fit_path(X, y, Scad())
    assert fit.cv[fit.best] == pytest.approx(fit.cv.min())
    near = fit.cv <= fit.cv[fit.best] + fit.cv_se[fit.best]
    assert near[fit.one_se] and fit.sizes[fit.one_se] == fit.sizes[near].min()
    assert fit.coef[fit.one_se, truth != 0].all()


def test_the_default_range_goes_on_to_the_minimum():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 30))
    fit = fit_path(X, X[:, :2] @ [1000, 1] + 0.1 * rng.standard_normal(80), Scad())
    assert fit.lams[fit.best] < fit.lam_max / 1000 and not fit.at_edge
    assert fit.cv[fit.best] < 0.01


def test_a_minimum_at_the_edge_is_reported():
    fit = fit_path(*sample(), L1(), [20.0, 10.0])
    assert fit.at_edge and "edge" in fit.notices[-1]


def test_a_large_fit_stops_once_it_is_well_past_its_best():
    fit = fit_path(*sample(600, 700, noise=3), L1())
    assert fit.best + 12 < fit.lams.size < 100 and "stops after" in fit.notices[-1]


@pytest.mark.parametrize(("effects", "noise"), [(10, 1), (200, 0.01)])
def test_a_large_fit_crosses_the_local_minima_only_if_its_error_has_not_risen(
    effects, noise, monkeypatch
):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((520, 1200))
    y = X[:, :effects] @ rng.standard_normal(effects) + noise * rng.standard_normal(520)
    sizes, go_on = [], Walk.go_on
    monkeypatch.setattr(Walk, "go_on", lambda w: (go_on(w), sizes.extend(w.path.sizes))[0])
    fit = fit_path(X, y, Mcp())
    assert fit.cv[fit.best] < noise**2
    assert (max(sizes) < 200) == (effects == 10)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": np.ones((2, 3)), "y": [1, 2]}, "at least 3 rows"),
        ({"y": np.full(60, np.nan)}, r"y\[0\] is NaN"),
        ({"y": np.ones(5)}, "X's 60 rows"),
        ({"y": np.ones(60) * 1j}, "complex"),
        ({"lams": [1, 0]}, "above 0"),
        ({"unpenalised": [8]}, "from 0 to 7"),
        ({"unpenalised": [True, False]}, "column numbers"),
        ({"penalty": Scad(a=2)}, "above 2"),
        ({"unpenalised": ["dose"]}, "“dose”"),
        ({"groups": np.zeros(60)}, "at least 2 groups"),
        ({"groups": [None] + [1] * 59}, "no label for row 0"),
        ({"cheap_loo": True}, "ℓ1 only"),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    X, y = sample()
    with pytest.raises(ValueError, match=cause):
        fit_path(**{"X": X, "y": y, "penalty": Scad()} | change)


def test_named_cells_are_never_predicted_by_their_position():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(30, 3)), columns=["a", "b", "c"])
    fit = fit_path(frame, 3 * frame["a"] + rng.normal(size=30), L1())
    right = fit.predict(frame.to_numpy())
    assert_allclose(fit.predict(frame.iloc[0, ::-1]), right[0])
    assert_allclose(fit.predict(pd.DataFrame(frame.to_numpy())), right)
    with pytest.raises(ValueError, match="no column “a”"):
        fit.predict(frame.rename(columns=str.upper))
    with pytest.raises(ValueError, match="more than one column is named “a”"):
        fit_path(frame.rename(columns={"b": "a"}), right, L1())


def test_a_missing_time_and_a_vanishing_response_are_refused():
    times = np.arange(10).astype("datetime64[D]")[:, None]
    with pytest.raises(ValueError, match="rescale it"):
        fit_path(times, 1e-100 * np.arange(10), L1())
    times[3] = "NaT"
    with pytest.raises(ValueError, match=r"X\[3, 0\] is NaN"):
        fit_path(times, np.arange(10), L1())


@pytest.mark.parametrize("third", [np.int64(2), "x3", ["x3"]])
def test_an_unpenalised_column_of_an_array_has_a_number_and_a_name(third):
    rng = np.random.default_rng(0)
    fit = fit_path(rng.normal(size=(30, 4)), rng.normal(size=30), L1(), unpenalised=third)
    assert np.flatnonzero(fit.coef[0]).tolist() == [2]
