"""Paths of the logistic loss, against optimality, peers and literal refits."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from generated_tables import known_yes_no, yes_no
from plain_descent import kkt_residuals
from scipy.sparse import csc_array
from sklearn.linear_model import LogisticRegression

from sparsephase.solvers import fit_path, lam_max, make_instance, solve_path
from sparsephase.theory import L1, PENALTIES, Ensemble, Horseshoe, Mcp, Scad

#: glmnet's and skglm's fits of ``yes_no(0, 150, 6)``, at these λ of theirs.
PEERS = json.loads((Path(__file__).parents[1] / "reference/logistic_peers.json").read_text("utf-8"))
PEERS_LAMS = np.array([0.1, 0.03, 0.003])


def unit_columns(X):
    return (X - X.mean(axis=0)) / np.linalg.norm(X - X.mean(axis=0), axis=0)


@pytest.mark.parametrize("layout", [np.asarray, csc_array])
@pytest.mark.parametrize("loss", ["squared", "logistic"])
@pytest.mark.parametrize("name", PENALTIES)
@pytest.mark.parametrize("seed", range(4))
def test_every_converged_point_is_stationary(seed, name, loss, layout):
    rng = np.random.default_rng(seed)
    rows, columns = [(60, 150), (200, 30), (90, 90), (40, 8)][seed]
    X, y, *_ = known_yes_no(seed, rows, columns, correlation=0.25 * seed, effects=4, snr=3)
    A = X * (rng.random(X.shape) < 0.6) / np.sqrt(rows)
    weights, free = rng.integers(0, 4, rows), np.arange(columns) < seed % 2
    penalty = PENALTIES[name](a=20, ridge=0.05 * (seed == 2))
    path = solve_path(layout(A), y, penalty, loss=loss, weights=weights, unpenalised=free)

    assert (path.converged | path.ran_away).all() and path.converged[:15].all()
    assert path.sizes[0] == free.sum() < path.sizes[14]
    good = path.converged
    breach = kkt_residuals(A, y, penalty, path.lams[good], path.coef[good], free, loss, weights)
    assert breach.max() <= 1.01e-6 * path.lam_max


def test_the_lasso_is_glmnets_with_weights_and_an_intercept():
    X, y = yes_no(0, 150, 6)
    weights = 1 + np.arange(150) % 3 / 2
    fit = fit_path(X, y, L1(), PEERS_LAMS * np.sqrt(weights.sum()), weights=weights)
    assert fit.lams_glmnet == pytest.approx(PEERS_LAMS)
    assert np.column_stack([fit.intercept, fit.coef]) == pytest.approx(
        np.array(PEERS["glmnet"]), rel=1e-4, abs=1e-6
    )


@pytest.mark.parametrize("cls", [Mcp, Scad])
def test_mcp_and_scad_are_skglms_where_the_minimum_is_unique(cls):
    X, y = yes_no(0, 150, 6)
    fit = fit_path(X, y, cls(a=30), PEERS_LAMS * np.sqrt(150))
    assert fit.coef == pytest.approx(np.array(PEERS[cls.name]), rel=1e-4, abs=1e-4)


def test_the_lasso_is_scikit_learns():
    X, y, *_ = known_yes_no(1, 80, 120, effects=5, snr=4)
    A = unit_columns(X)
    lams = lam_max(A, y, loss="logistic") * np.array([0.7, 0.3, 0.1])
    path = solve_path(A, y, L1(), lams, loss="logistic", tol=1e-10)
    for lam, coef in zip(lams, path.coef, strict=True):
        peer = LogisticRegression(
            l1_ratio=1, C=1 / lam, solver="liblinear", fit_intercept=False, tol=1e-8
        )
        assert coef == pytest.approx(peer.fit(A, y).coef_[0], abs=1e-5)


def test_the_classes_may_be_written_as_signs():
    X, y = yes_no(0, 50, 6)
    as_signs = solve_path(X, 2 * y - 1, L1(), loss="logistic")
    assert np.array_equal(as_signs.coef, solve_path(X, y, L1(), loss="logistic").coef)


@pytest.mark.parametrize("layout", [np.asarray, csc_array])
@pytest.mark.parametrize("penalty", [Scad(a=15), Mcp(a=12)])
def test_a_bounded_penalty_runs_away_on_separable_rows_and_says_so(penalty, layout):
    X, _ = yes_no(0, 60, 5)
    A = unit_columns(X)
    y = 1.0 * (A[:, 0] > 0)
    path = solve_path(layout(A), y, penalty, loss="logistic")
    first = int(path.ran_away.argmax())
    assert first > 0 and path.ran_away[first:].all() and path.converged[:first].all()
    assert np.isfinite(path.coef).all()


@pytest.mark.parametrize("penalty", [L1(), Mcp(a=12, ridge=0.01)])
def test_a_penalty_that_keeps_growing_holds_them(penalty):
    A = unit_columns(yes_no(0, 60, 5)[0])
    assert solve_path(A, A[:, 0] > 0, penalty, loss="logistic").converged.all()


def test_a_start_far_from_the_minimum_still_reaches_it():
    X, y, *_ = known_yes_no(0, 100, 20, effects=3, snr=3)
    A, lams = unit_columns(X), [0.5, 0.1]
    start = np.random.default_rng(0).normal(0, 100, 20)
    far = solve_path(A, y, L1(), lams, loss="logistic", start=start, anneal=False)
    assert far.converged.all()
    assert far.coef == pytest.approx(solve_path(A, y, L1(), lams, loss="logistic").coef, abs=1e-3)


def test_too_few_sweeps_are_reported():
    X, y, *_ = known_yes_no(0, 100, 50, effects=3, snr=3)
    path = solve_path(X, y, L1(), [2.0], loss="logistic", max_sweeps=1)
    assert not path.converged.any() and not path.ran_away.any()


@pytest.mark.parametrize("penalty", [L1(), Mcp(a=40), Horseshoe(a=40)])
def test_approximate_loo_is_near_refitting_without_each_row(penalty):
    X, y, *_ = known_yes_no(2, 150, 15, effects=4, snr=3)
    A, lams, how = unit_columns(X), [0.6, 0.2], {"loss": "logistic", "intercept": True}
    terms = []
    for row in range(150):
        path = solve_path(np.delete(A, row, 0), np.delete(y, row), penalty, lams, **how)
        z = path.coef @ A[row] + path.intercept
        terms.append(np.logaddexp(0, z) - y[row] * z)
    formula = solve_path(A, y, penalty, lams, loo=True, **how).cv
    assert formula == pytest.approx(np.mean(terms, axis=0), rel=0.015)


def test_a_far_start_ends_at_the_only_minimum():
    ensemble = Ensemble(2, 0.1, signal_var=100, loss="logistic")
    for trial in range(3):
        problem = make_instance(ensemble, 100, trial=trial)
        solve = partial(solve_path, problem.A, problem.y, Scad(a=25), [1.58, 1], loss="logistic")
        size = np.sqrt(np.mean(problem.x0**2))
        for start in np.random.default_rng([0, trial]).normal(0, size, (3, 100)):
            path = solve(start=start, anneal=False)
            assert path.converged.all() and np.allclose(path.coef, solve().coef, atol=1e-2)
