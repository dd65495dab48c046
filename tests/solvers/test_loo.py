from pathlib import Path

import numpy as np
import pytest
from plain_descent import sample

from sparsephase.solvers.loo import approximate_loo
from sparsephase.solvers.path import default_lams, lam_max, solve_path
from sparsephase.theory.penalties import L1, PENALTIES, Mcp, Scad

every_penalty = pytest.mark.parametrize("cls", PENALTIES.values(), ids=PENALTIES)


def by_the_formula(A, y, penalty, lam, x, free, centred=False):
    support = np.flatnonzero((x != 0) | free)
    bends = [0.0 if free[j] else penalty.curvature(abs(x[j]), lam, penalty.a) for j in support]
    B = A[:, support]
    leverage = np.diag(B @ np.linalg.solve(B.T @ B + np.diag(bends), B.T)) + centred / len(y)
    return ((y - A @ x) / (1 - leverage)) ** 2 / 2


def test_matches_the_authors_package_on_its_stable_range():
    """The file holds a generated sample, and what Obuchi and Sakata's package makes of it."""
    with np.load(Path(__file__).with_name("obuchi_sakata_scad.npz")) as theirs:
        path = solve_path(theirs["X"], theirs["y"], Scad(a=5.0), theirs["lam"], loo=True)
        np.testing.assert_allclose(path.coef, theirs["coef"], atol=1e-7)
        np.testing.assert_allclose(path.cv, theirs["cv"], rtol=1e-7)
        np.testing.assert_allclose(path.cv_se, theirs["cv_se"], rtol=1e-7)
    assert path.convex.all()


@every_penalty
@pytest.mark.parametrize(("shape", "frees"), [((60, 25), 0), ((50, 90), 3), ((700, 160), 0)])
def test_matches_the_formula(cls, shape, frees):
    A, y = sample(1, *shape)
    A, y, free = A - A.mean(axis=0), y - y.mean(), np.arange(shape[1]) < frees
    path = solve_path(A, y, cls(), unpenalised=free, loo=True, centred=True)
    for k in range(0, 100, 11):
        expected = by_the_formula(A, y, cls(), path.lams[k], path.coef[k], free, centred=True)
        np.testing.assert_allclose(path.loo_terms[k], expected, rtol=1e-6, atol=1e-12)


@every_penalty
def test_agrees_with_leaving_each_row_out(cls):
    A, y = sample(2, 120, 160, noise=0.2)
    lams, penalty = default_lams(lam_max(A, y), 8, 0.1)[1:], cls(a=6.0)
    path = solve_path(A, y, penalty, lams, loo=True)
    errors = [
        y[m] - solve_path(np.delete(A, m, 0), np.delete(y, m), penalty, lams).coef @ A[m]
        for m in range(len(y))
    ]
    assert (np.abs(np.mean(np.square(errors), axis=0) / 2 - path.cv) < path.cv_se).all()


@every_penalty
def test_a_leverage_of_one_gives_an_infinite_term(cls):
    A, y = sample(3, 30, 5)
    A[:, 0] = np.arange(30) == 7
    path = solve_path(A, y, cls(), unpenalised=np.arange(5) == 0, loo=True)
    assert (np.isinf(path.loo_terms) == (np.arange(30) == 7)).all()
    assert np.isposinf(path.cv).all() and np.isposinf(path.cv_se).all()


def test_a_coefficient_split_between_twin_columns_counts_once():
    A, y = sample(4, 30, 4)
    path = solve_path(A, y, L1(), loo=True)
    twins, halves = np.hstack([A, A]), np.hstack([path.coef, path.coef]) / 2
    terms, convex = approximate_loo(twins.T, y, None, L1(), path.lams, halves, np.zeros(30))
    np.testing.assert_allclose(terms, path.loo_terms, rtol=1e-8)
    assert convex.all()


def test_a_saddle_is_not_convex():
    A, y = sample(5, 30, 2)
    A[:, 1] = A[:, 0] + 0.1 * A[:, 1]
    lams, coef = np.ones(2), np.array([[0.5, 0.0], [0.5, 0.5]])
    terms, convex = approximate_loo(A.T, y, None, Mcp(), lams, coef, np.zeros(30))
    assert convex.tolist() == [True, False]
    for x, found in zip(coef, terms, strict=True):
        np.testing.assert_allclose(found, by_the_formula(A, y, Mcp(), 1.0, x, np.zeros(2, bool)))


def test_cv_needs_to_be_asked_for():
    path = solve_path(*sample(6, 10, 3), L1())
    assert path.loo_terms is None and path.convex is None
    with pytest.raises(ValueError, match="loo=True"):
        _ = path.cv
