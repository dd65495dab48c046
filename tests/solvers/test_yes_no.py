"""Fitting a response of two values: what is chosen and reported, against fresh rows."""

import numpy as np
import pandas as pd
import pytest
from generated_tables import Known, fresh_scores, known_yes_no, score_claims, yes_no
from scipy.sparse import csc_array
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score

from sparsephase.solvers import SparseClassifier, fit_path
from sparsephase.solvers.fitting.scores import ClassScores
from sparsephase.theory import PENALTIES


@pytest.mark.parametrize(
    ("other", "event"),
    [("No", "Yes"), ("control", "case"), (0, 1), (1, 2), (False, True), ("not sick", "ill")],
)
def test_any_two_values_give_the_same_fit_and_a_notice_of_the_event(other, event):
    X, y = yes_no(0, 80, 5)
    fit = fit_path(X, np.where(y, event, other), "l1")
    assert fit.loss == "logistic" and tuple(fit.classes) == (other, event)
    assert f"The event is “{event}” ({y.sum():.0f} of 80 rows)" in fit.notices[0]
    assert np.array_equal(fit.coef, fit_path(X, y, "l1").coef)


def test_the_other_event_turns_the_signs():
    X, y = yes_no(0, 80, 5)
    one, other = (fit_path(X, y, "l1", [0.5], event=event) for event in (1, 0))
    assert other.coef == pytest.approx(-one.coef, rel=1e-4)
    assert other.cv == pytest.approx(one.cv, rel=1e-5)
    assert other.predict(X) == pytest.approx(1 - one.predict(X), abs=1e-5)


def test_the_squared_loss_can_still_be_had():
    X, y = yes_no(0, 80, 5)
    fit = fit_path(X, y, "l1", [1e-7], loss="squared")
    least_squares = np.linalg.lstsq(np.column_stack([X, np.ones(80)]), y)[0]
    assert fit.classes is None and fit.coef[0] == pytest.approx(least_squares[:5], abs=1e-5)


@pytest.mark.parametrize(
    ("y", "how", "cause"),
    [
        (["a", "b", "c"] * 4, {}, "3 values"),
        ([0, 1, 2] * 4, {"loss": "logistic"}, "3 values"),
        (["a"] * 12, {}, "only one class"),
        (["a", "b"] * 6, {"event": "c"}, "“a” or “b”"),
        (["a", None, "b"] * 4, {}, "no label for row 1"),
        ([0, 1] * 6, {"weights": [0, 1] * 6}, "all of one class"),
    ],
)
def test_a_response_that_is_not_yes_or_no_is_refused_with_the_cause(y, how, cause):
    with pytest.raises(ValueError, match=cause):
        fit_path(yes_no(0, 12, 3)[0], y, "l1", **how)


def stratified_folds(y):
    turn = np.lexsort((np.random.default_rng(0).permutation(y.size), y)).argsort()
    return turn % 10 == np.arange(10)[:, None]


def test_the_reported_errors_are_those_of_refitting_each_stratified_fold():
    X, y = yes_no(1, 90, 6)
    lam = np.array([0.05])
    fit = fit_path(X, y, "l1", lam * np.sqrt(90))
    assert np.ptp(stratified_folds(y) @ y) <= 1
    chances, areas = np.empty(90), []
    for held in stratified_folds(y):
        chances[held] = fit_path(X[~held], y[~held], "l1", lam * 9).predict(X[held], 0)
        pairs = y[held].sum() * (1 - y[held]).sum()
        areas.append((roc_auc_score(y[held], chances[held]), pairs))
    assert fit.deviance[0] == pytest.approx(2 * log_loss(y, chances), rel=1e-5)
    assert fit.misclassification[0] == pytest.approx(np.mean((chances > 0.5) != y))
    area, pairs = np.transpose(areas)
    assert fit.auc[0] == pytest.approx(np.average(area, weights=pairs))


@pytest.mark.parametrize("seed", range(5))
def test_the_area_counts_ties_and_weights_as_scikit_learn_does(seed):
    rng = np.random.default_rng(seed)
    z, y, weights = rng.integers(0, 4, (3, 40)) / 3, rng.integers(0, 2, 40), rng.random(40)
    expected = [roc_auc_score(y, one, sample_weight=weights) for one in z]
    assert ClassScores.of(z, y, weights).auc == pytest.approx(expected)


def test_odds_ratios_and_probabilities_follow_from_the_coefficients():
    X, y = yes_no(0, 200, 6)
    fit = fit_path(X, y, "mcp")
    coef, best = fit.coef[fit.best], fit.point(fit.best)
    assert fit.predict(X) == pytest.approx(expit(X @ coef + best["intercept"]))
    assert best["odds_ratio"]["x2"] == pytest.approx(np.exp(coef[1])) and coef[1] < 0


@pytest.mark.parametrize("name", PENALTIES)
def test_pure_noise_gives_the_empty_model_and_no_discovery(name):
    tables = [known_yes_no(seed, 80, 200, correlation=0.7 * (seed % 2)) for seed in range(20)]
    fits = [fit_path(X, y, name, fdr=0.1) for X, y, *_ in tables]
    assert sum(fit.sizes[fit.best] > 0 for fit in fits) <= 2
    assert sum(bool(fit.discoveries) for fit in fits) <= 2


@pytest.mark.parametrize("name", PENALTIES)
def test_the_reported_error_is_what_happens_on_fresh_rows(name):
    reported, fresh = [], []
    for seed in range(12):
        table = known_yes_no(seed, 250, 100, effects=5, snr=5)
        fit = fit_path(table.X, table.y, name)
        reported.append([fit.cv[fit.best], fit.misclassification[fit.best]])
        fresh.append(fresh_scores(table, fit, fit.best))
    assert np.mean(reported, axis=0) == pytest.approx(np.mean(fresh, axis=0), rel=0.1)
    assert np.mean(fresh, axis=0)[0] < 0.75 * np.log(2)


@pytest.mark.parametrize("correlation", [0.0, 0.7])
def test_discoveries_keep_to_their_rate_and_find_most_effects(correlation):
    tables = [known_yes_no(seed, 400, 100, correlation, effects=6, snr=6) for seed in range(12)]
    scores = np.array([score_claims(fit_path(t.X, t.y, "l1", fdr=0.1), t) for t in tables])
    (rate, power), error = scores.mean(axis=0), scores[:, 0].std(ddof=1) / np.sqrt(12)
    assert rate <= 0.1 + 2 * error and power > 0.8


def test_strong_effects_are_discovered_though_they_flatten_the_loss():
    tables = [known_yes_no(seed, 200, 300, effects=6, snr=25) for seed in range(12)]
    rate, power = np.mean([score_claims(fit_path(t.X, t.y, "mcp", fdr=0.1), t) for t in tables], 0)
    assert rate <= 0.1 and power > 0.9


def test_resamples_that_separate_are_not_said_to_have_failed():
    notices = " ".join(fit_path(*yes_no(0, 80, 40), "mcp", resamples=4).notices)
    assert "Half the rows separate" in notices and "did not converge" not in notices


@pytest.mark.parametrize("name", PENALTIES)
def test_separable_classes_give_finite_models_and_none_that_ran_away_is_chosen(name):
    X, _ = yes_no(0, 80, 5)
    y = X[:, 1] > 1
    fit = fit_path(X, y, name)
    assert np.isfinite(fit.coef).all() and np.isfinite(fit.cv).all()
    assert fit.converged[[fit.best, fit.one_se]].all() and fit.coef[fit.best, 1] > 0
    assert fit.ran_away.any() == any("ran away" in notice for notice in fit.notices)
    assert fit.ran_away.any() or name in ("l1", "horseshoe")


def test_unpenalised_columns_that_separate_the_classes_are_named_as_the_cause():
    X, _ = yes_no(0, 80, 5)
    with pytest.raises(ValueError, match=r"unpenalised columns alone.*“x2”"):
        fit_path(X, X[:, 1] > 1, "l1", unpenalised=[0, 1, 2])


@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize(("events", "notice"), [(1, "Only one row has"), (3, "Only 3 rows have")])
def test_a_rare_class_gives_its_share_and_a_notice(events, notice, name):
    X, _ = yes_no(3, 100, 8)
    fit = fit_path(X, np.arange(100) < events, name)
    assert any(notice in text for text in fit.notices)
    assert np.isfinite(fit.coef).all() and fit.predict(X) == pytest.approx(events / 100)


def test_the_classifier_predicts_labels_and_their_probabilities():
    X, y = yes_no(0, 200, 6)
    labels = np.where(y, "a", "b")
    model = SparseClassifier("l1").fit(X, labels)
    chances = fit_path(X, labels, "l1", event="b").predict(X)
    assert model.predict_proba(X) == pytest.approx(np.column_stack([1 - chances, chances]))
    assert np.array_equal(model.predict(X), np.where(chances > 0.5, "b", "a"))


@pytest.mark.parametrize("labels", [("01", "02"), ("1.0", "2.0"), ("10", "9")])
def test_the_classifier_takes_labels_that_read_as_numbers(labels):
    X, y = yes_no(0, 80, 5)
    model = SparseClassifier("l1").fit(X, np.take(labels, y.astype(int)))
    assert np.array_equal(model.coef_, SparseClassifier("l1").fit(X, y).coef_)


@pytest.mark.parametrize("kind", [bool, object, "boolean", "category"])
def test_true_and_false_keep_their_names_in_any_kind_of_series(kind):
    X, y = yes_no(0, 80, 5)
    fit = fit_path(X, pd.Series(y > 0, dtype=kind), "l1", [1], event="False")
    assert repr(fit.classes) == "(True, False)"


@pytest.mark.parametrize("layout", [np.asarray, csc_array])
@pytest.mark.parametrize("name", ["l1", "scad"])
def test_an_unpenalised_level_with_one_event_does_not_stop_the_fold_that_lacks_it(name, layout):
    X, y = yes_no(0, 200, 8)
    level = np.isin(np.arange(200), [*np.flatnonzero(y == 0)[:12], y.argmax()])
    fit = fit_path(layout(X := np.c_[X, level]), y, name, unpenalised=[0, 8], resamples=2)
    assert fit.coef[fit.best, [0, 1, 2, 8]].all()
    chances = np.empty(200)
    for held in stratified_folds(y):
        free = X[:, [0] if held[y.argmax()] else [0, 8]]
        peer = LogisticRegression(C=np.inf, tol=1e-10).fit(free[~held], y[~held])
        chances[held] = peer.predict_proba(free[held])[:, 1]
    assert fit.cv[0] == pytest.approx(log_loss(y, chances), rel=1e-5)


def test_a_path_that_runs_away_while_its_error_falls_says_what_may_be_missing():
    X, y = yes_no(0, 400, 20, effects=(0.6, -0.5, 0.5))
    X[:, -1] = y * (np.arange(400) < 150)
    for name, is_cut_short in ("scad", True), ("l1", False):
        notices = fit_path(X, y, name).notices
        assert any("may lack columns" in notice for notice in notices) == is_cut_short


def test_rare_columns_that_meet_a_rare_class_by_luck_are_not_discovered():
    truth, scores = np.pad(np.resize([1.5, -1.5], 5), (0, 95)), []
    for rng in map(np.random.default_rng, range(24)):
        X = 1.0 * (rng.random((600, 100)) < np.where(truth, 0.3, 0.005))
        table = Known(X, rng.random(600) < expit(X @ truth - 3.5), truth, 0.0)
        scores.append(score_claims(fit_path(X, table.y, "scad", fdr=0.1), table))
    rate, power = np.mean(scores, axis=0)
    assert rate <= 0.1 and power > 0.6
