from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from plain_descent import sample

from sparsephase.solvers.descent.leverages import loo_terms
from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.descent.path import Descent, default_lams, lam_max, solve_path
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import Design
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


@every_penalty
@pytest.mark.parametrize(("shape", "frees"), [((60, 25), 0), ((50, 90), 3), ((700, 160), 0)])
def test_matches_the_formula(cls, shape, frees):
    A, y = sample(1, *shape)
    A, y, free = A - A.mean(axis=0), y - y.mean(), np.arange(shape[1]) < frees
    path = solve_path(A, y, cls(), unpenalised=free, loo=True, centred=True)
    design = replace(Design.of(A, y, unpenalised=free), intercept=True, centred=True)
    terms = Descent(design).approximate_loo(cls(), path)
    np.testing.assert_allclose(path.cv, terms.mean(axis=1))
    for k in range(0, 100, 11):
        expected = by_the_formula(A, y, cls(), path.lams[k], path.coef[k], free, centred=True)
        np.testing.assert_allclose(terms[k], expected, rtol=1e-6, atol=1e-12)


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
    A[:, 0] = A[:, 1] + (np.arange(30) == 7)
    path = solve_path(A, y, cls(), unpenalised=[0, 1], loo=True)
    assert np.isposinf(path.cv).all() and np.isposinf(path.cv_se).all()


def test_a_coefficient_split_between_twin_columns_counts_once():
    A, y = sample(4, 30, 4)
    path = solve_path(A, y, L1(), loo=True)
    twins, halves = np.hstack([A, A]), np.hstack([path.coef, path.coef]) / 2
    terms = loo_terms(twins.T, y, None, L1(), path.lams, Solutions.of(halves), np.zeros(30))
    np.testing.assert_allclose(terms.mean(axis=1), path.cv, rtol=1e-8)


def test_the_formula_holds_at_a_saddle():
    A, y = sample(5, 30, 2)
    A[:, 1] = A[:, 0] + 0.1 * A[:, 1]
    lams, coef = np.ones(2), np.array([[0.5, 0.0], [0.5, 0.5]])
    terms = loo_terms(A.T, y, None, Mcp(), lams, Solutions.of(coef), np.zeros(30))
    for x, found in zip(coef, terms, strict=True):
        np.testing.assert_allclose(found, by_the_formula(A, y, Mcp(), 1.0, x, np.zeros(2, bool)))


def test_the_error_bar_is_that_of_the_groups_means_however_they_are_split():
    terms, groups = np.random.default_rng(0).random((2, 12)), np.arange(12) % 4
    means = terms.reshape(2, 3, 4).mean(axis=1)
    tally = Tally.combined(
        Tally.of(terms[:, rows], groups[rows]) for rows in (groups < 1, groups > 0)
    )
    np.testing.assert_allclose(tally.mean, terms.mean(axis=1))
    np.testing.assert_allclose(tally.standard_error, means.std(axis=1, ddof=1) / 2)
