import numpy as np
import pytest
import quadrature
from numpy.testing import assert_allclose
from plain_descent import sample
from sklearn.linear_model import ElasticNet

from sparsephase import theory
from sparsephase.solvers import amp, cross_validate, fit_path, make_instance, solve_path
from sparsephase.theory import L1, PENALTIES, Ensemble, Mcp, Scad

USUAL = Ensemble(0.5, 0.2, 0.1, 5)


def test_solutions_match_the_reference():
    for row in quadrature.table("ridge"):
        penalty = PENALTIES[row["penalty"]](row["lam"], row["a"], row["ridge"])
        ensemble = Ensemble(row["alpha"], row["rho"], row["noise"], row["signal_var"])
        solved = theory.solve_replica(penalty, ensemble)
        for name in "eps_x", "eps_y", "tp", "fp", "at":
            assert getattr(solved, name) == pytest.approx(row[name], rel=1e-6, abs=0)


@pytest.mark.parametrize("shape", [(60, 25), (30, 200)])
def test_l1_with_a_ridge_is_scikit_learns_elastic_net(shape):
    A, y = sample(0, *shape)
    lam, ridge = 0.02, 0.5
    peer = ElasticNet(
        (lam + ridge) / len(y), l1_ratio=lam / (lam + ridge), fit_intercept=False, tol=1e-12
    )
    assert_allclose(
        solve_path(A, y, L1(ridge=ridge), [lam]).coef[0], peer.fit(A, y).coef_, atol=1e-5
    )


def test_a_ridge_moves_the_at_line_down_and_then_removes_it():
    lines = [theory.at_crossings(Scad(a=5, ridge=ridge), USUAL) for ridge in (0, 0.02, 0.3)]
    assert lines[0][0] > lines[1][0] and not lines[2].size
    plane = theory.phase_map(Scad(ridge=0.02), USUAL, np.geomspace(0.05, 5, 40), [4, 5, 6])
    lam, a = plane.not_stable.line
    assert lam[np.isclose(a, 5)].max() == pytest.approx(lines[1][0], rel=0.01)


@pytest.mark.parametrize("family", PENALTIES.values())
def test_amp_and_descent_agree_at_any_scale(family):
    problem, penalty = make_instance(USUAL, 400), family(3.0, 5.0, ridge=0.4)
    A, y = 3 * problem.A, 3 * problem.y
    found = amp(A, y, penalty, regression=True)
    assert found.converged
    assert_allclose(found.x, solve_path(A, y, penalty, [3.0]).coef[0], atol=1e-4)


def test_a_ridge_costs_measurements_in_recovery():
    penalty, exact = L1(ridge=0.5), make_instance(Ensemble(0.36, 0.1), 2000)
    assert theory.kappa(penalty) == pytest.approx(1 + (2 / np.pi) ** 0.5 + 0.25)  # E(1 + |x|/2)²
    assert theory.alpha_c(0.1) < 0.36 < theory.alpha_c(0.1, penalty) < 0.5
    assert np.mean((amp(exact.A, exact.y, penalty, max_iterations=500).x - exact.x0) ** 2) > 1e-5
    more = make_instance(Ensemble(0.5, 0.1), 2000)
    assert_allclose(amp(more.A, more.y, penalty).x, more.x0, atol=1e-7)


def test_a_tall_fit_ends_at_ridge_regression_and_its_formula_holds():
    X, y = sample(0, 300, 10)
    fit = fit_path(X, y, Mcp(ridge=0.5))
    assert fit.chosen_by == "approximate LOO" and fit.lams.size < 200 and not fit.at_edge
    assert_allclose(fit.cv, cross_validate(X, y, Mcp(ridge=0.5), fit.lams).cv, rtol=0.02)
