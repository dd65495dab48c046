from dataclasses import replace

import numpy as np
import pytest
import quadrature
from numpy.testing import assert_allclose

from sparsephase import theory
from sparsephase.solvers import make_instance, solve_path
from sparsephase.theory import L1, PENALTIES, Ensemble, Matrix, Phase, Scad
from sparsephase.theory.spectrum import eigen_averages

USUAL = Ensemble(0.5, 0.2, 0.1, 5)
FAMILIES = "gaussian", "dct", "conditioned", "correlated"


def test_solutions_match_the_reference():
    for row in quadrature.table("spectra"):
        model = {name: row[name] for name in ("alpha", "rho", "noise", "signal_var", "matrix")}
        ensemble = Ensemble(**model, condition=row.get("condition") or 1)
        solved = theory.solve_replica(PENALTIES[row["penalty"]](row["lam"], row["a"]), ensemble)
        for name in "theta", "s", "eps_x", "eps_y", "tp", "fp", "at":
            assert getattr(solved, name) == pytest.approx(row[name], rel=1e-6, abs=0)


@pytest.mark.parametrize("matrix", FAMILIES)
@pytest.mark.parametrize("alpha", [0.4, 1.0, 1.7])
def test_each_familys_averages_are_those_of_the_eigenvalues_drawn(matrix, alpha):
    ensemble = replace(USUAL, alpha=alpha, matrix=matrix)
    A = make_instance(ensemble, 400).A
    mu, measured = np.linalg.eigvalsh(A.T @ A).clip(0), Matrix.of(7 * A).spectrum(np.nan)
    assert mu.mean() == pytest.approx(1, abs=6 / A.size**0.5)
    mu /= mu.mean()
    for gamma in 0.03, 1.0, 20.0:
        g = gamma / (mu + gamma)
        expected = g.mean(), (g * g).mean(), (mu / (mu + gamma) ** 2).mean()
        assert_allclose(eigen_averages(ensemble.spectrum(), alpha, gamma), expected, rtol=0.04)
        assert_allclose(eigen_averages(measured, alpha, gamma), expected, rtol=1e-3)


@pytest.mark.parametrize(("matrix", "alpha"), [("dct", 0.5), ("dct", 1.5), ("conditioned", 0.5)])
def test_simulation_bears_it_out(matrix, alpha):
    ensemble, penalty = replace(USUAL, alpha=alpha, matrix=matrix), Scad(1, 12)
    found = []
    for trial in range(24):
        problem = make_instance(ensemble, 500, trial=trial)
        path = solve_path(A := problem.A, problem.y, penalty, [1.0], loo=True)
        misses = path.coef[0] - problem.x0, problem.y - A @ path.coef[0]
        found.append([*(np.mean(miss**2) / 2 for miss in misses), path.cv[0]])
    solved = theory.solve_replica(penalty, ensemble)
    gaps = np.mean(found, axis=0) - [solved.eps_x, solved.eps_y, solved.eps_loo]
    assert (abs(gaps) < 3 * np.std(found, axis=0) / 23**0.5).all()


def test_repeated_rows_are_fewer_measurements():
    A = make_instance(replace(USUAL, matrix="dct"), 200).A
    twice = replace(USUAL, alpha=1.0, matrix=Matrix.of(np.vstack([A, A])))
    once = replace(USUAL, matrix="dct")
    ours, theirs = (theory.solve_replica(L1(), e, [1, 0.1]).eps_x for e in (twice, once))
    assert_allclose(ours, theirs, rtol=1e-3)


@pytest.mark.parametrize("matrix", FAMILIES[1:])
def test_without_noise_the_boundary_is_the_gaussian_one(matrix):
    for alpha, recovered in (0.32, False), (0.34, True):
        ensemble = Ensemble(alpha, 0.1, matrix=matrix, condition=5)
        assert (theory.solve_replica(L1(1e-6), ensemble).eps_x < 1e-6) == recovered


@pytest.mark.parametrize("matrix", FAMILIES[1:])
def test_maps_have_no_holes_and_nothing_beats_bayes(matrix):
    rng = np.random.default_rng(0)
    for _ in range(40):
        alpha, rho, noise, condition = np.exp(
            rng.uniform(*np.log([[0.02, 0.001, 1e-5, 1], [3, 0.99, 10, 1000]]))
        )
        ensemble = Ensemble(
            alpha, rho, noise, 1, "gaussian", matrix, condition, rng.uniform(0, 0.95)
        )
        solved = theory.solve_replica(L1(), ensemble, np.geomspace(20, 0.001, 40))
        assert (solved.phase == Phase.STABLE).all() and (solved.eps_y > 0).all()
        best = theory.best_lam(Scad(a=8), ensemble).eps_x
        assert min(best, solved.eps_x.min()) >= theory.bayes_error(ensemble) * (1 - 1e-4)


def test_a_parameter_of_another_family_changes_nothing():
    assert replace(USUAL, condition=5, correlation=0.1) == USUAL
    with pytest.raises(ValueError, match="condition must be"):
        replace(USUAL, matrix="conditioned", condition=0.5)
    with pytest.raises(ValueError, match="real matrix"):
        Matrix.of(np.eye(3) * 1j)


def test_a_condition_number_waits_for_its_matrix():
    waiting = replace(USUAL, condition=1000)
    assert waiting == USUAL and hash(waiting) == hash(USUAL)
    assert replace(waiting, matrix="conditioned").matrix_setting == 1000
