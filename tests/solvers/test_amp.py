from dataclasses import replace

import numpy as np
import pytest
from plain_amp import recovers
from scipy.optimize import linprog

from sparsephase.solvers.descent.path import solve_path
from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.experiments.trials import RECOVERED_MSE, recovery_trial
from sparsephase.solvers.message_passing.amp import amp
from sparsephase.solvers.status import Status
from sparsephase.theory import (
    L1,
    MATRICES,
    PENALTIES,
    SIGNALS,
    Ensemble,
    Horseshoe,
    Mcp,
    Scad,
    alpha_amp,
)
from sparsephase.theory.annealing import Schedule, next_theta, penalty_at
from sparsephase.theory.score import score_slope

every_penalty = pytest.mark.parametrize("family", PENALTIES.values())


def problem(m=120, n=240, k=20, noise=0.0, seed=0):
    """In double precision, so that packing does round."""
    rng = np.random.default_rng(seed)
    A, x0 = rng.normal(0, m**-0.5, (m, n)), np.zeros(n)
    x0[:k] = rng.normal(size=k)
    return A, A @ x0 + noise * rng.normal(size=m), x0


def recovered(penalty, ensemble, n, trials, matrix="gaussian"):
    instances = (
        make_instance(replace(ensemble, matrix=matrix), n, 0, trial) for trial in range(trials)
    )
    return np.array([recovery_trial(each, penalty).mse < RECOVERED_MSE for each in instances])


@every_penalty
@pytest.mark.parametrize("matrix_scale", [1e-200, 1e-3, 1, 1e4, 1e200])
@pytest.mark.parametrize("signal_scale", [1e-30, 1, 1e3, 1e30])
def test_recovers_at_any_scale(family, matrix_scale, signal_scale):
    A, y, x0 = problem()
    result = amp(matrix_scale * A, matrix_scale * signal_scale * y, family())
    assert result.converged
    assert result.x / signal_scale == pytest.approx(x0, abs=1e-10)


def test_takes_any_array_and_leaves_it_alone():
    A, y, x0 = problem()
    frozen = A.copy()
    frozen.flags.writeable = False
    for form in (A.tolist(), np.asfortranarray(A), frozen, np.repeat(A, 2, axis=1)[:, ::2]):
        assert amp(form, y, Horseshoe()).x == pytest.approx(x0, abs=1e-10)
        assert np.array_equal(form, A)
    signs = np.sign(A).astype(np.int8)
    assert amp(signs, signs @ x0, Horseshoe()).x == pytest.approx(x0, abs=1e-10)


@pytest.mark.parametrize("penalty", [L1(), Scad(0.3), Mcp(0.3), Horseshoe(0.3)], ids=repr)
@pytest.mark.parametrize("regression", [False, True])
def test_steps_are_those_of_the_plain_recursion(penalty, regression):
    """Sleeping columns, blocks and packing must not change what a step computes."""
    instance = make_instance(Ensemble(0.4, 0.08, 0.01 * regression), 301)
    scale = np.sqrt(np.sum(instance.A**2) / 301)
    A, y, (m, n) = instance.A / scale, instance.y / scale, instance.A.shape
    schedule = Schedule.start(penalty, regression / scale**2, m / n, np.mean(y**2) ** 0.5, True)
    seen = []
    options = {"regression": regression, "damping": 0.3, "max_iterations": 40}
    amp(instance.columns, instance.y, penalty, trace=lambda r, x: seen.append(x), **options)

    x, z, theta = np.zeros(n), y, schedule.first_theta
    for step, estimate in enumerate(seen):
        s = np.mean(z**2) ** 0.5
        lam, a = penalty_at(schedule, step, theta, s)
        new = type(penalty)(lam, a).score(x + A.T @ z, theta)
        assert estimate == pytest.approx(new, abs=0.02 * s)
        slopes = sum(score_slope(penalty.form, value, theta, lam, a) for value in estimate)
        x = 0.3 * x + 0.7 * estimate
        z = 0.3 * z + 0.7 * (y - A @ estimate + slopes / m * z)
        theta = 0.3 * theta + 0.7 * next_theta(schedule, theta, a, slopes / n, m / n)
    assert len(seen) > 15


@pytest.mark.parametrize("penalty, alpha", [(L1(), 0.33), (Horseshoe(), 0.275)], ids=repr)
def test_near_the_boundary_it_recovers_what_plain_amp_does(penalty, alpha):
    ours = recovered(penalty, Ensemble(alpha, 0.1), 200, 30)
    instances = [make_instance(Ensemble(alpha, 0.1), 200, 0, trial) for trial in range(30)]
    plain = [recovers(each.A, each.y, each.x0, penalty.name) for each in instances]
    assert 5 < ours.sum() < 25
    assert np.sum(ours != plain) <= 2


def test_l1_recovers_what_a_linear_program_does():
    ours, exact = recovered(L1(), Ensemble(0.33, 0.1), 150, 30), []
    for trial in range(30):
        instance = make_instance(Ensemble(0.33, 0.1), 150, 0, trial)
        best = linprog(np.ones(300), A_eq=np.hstack([instance.A, -instance.A]), b_eq=instance.y)
        exact.append(best.fun > np.abs(instance.x0).sum() - 1e-8)
    assert not np.any(ours & ~np.array(exact))
    assert ours.sum() >= sum(exact) - 1


@pytest.mark.parametrize(
    "penalty", [L1(), Scad(), Mcp(), Mcp(0.1, 1), *map(Horseshoe.from_tau, (1, 0.1))], ids=repr
)
@pytest.mark.parametrize("signal", SIGNALS)
def test_simulation_crosses_over_at_the_reachable_line(penalty, signal):
    line = float(alpha_amp(0.1, penalty, signal=signal))
    below, above = (
        recovered(penalty, Ensemble(line + shift, 0.1, signal=signal), 1000, 8).sum()
        for shift in (-0.04, 0.04)
    )
    assert below <= 2 and above >= 6


@pytest.mark.parametrize("matrix", [name for name in MATRICES if name != "conditioned"])
def test_other_matrices_recover_above_the_boundary_only(matrix):
    assert recovered(Horseshoe(), Ensemble(0.4, 0.1), 400, 6, matrix).all()
    assert not recovered(Horseshoe(), Ensemble(0.19, 0.1), 400, 6, matrix).any()


def test_a_very_sparse_signal_needs_few_measurements():
    assert recovered(Horseshoe(), Ensemble(0.025, 0.002), 4000, 6).all()


def test_a_small_tau_needs_annealing():
    A, y, x0 = problem(m=90)
    penalty = Horseshoe.from_tau(0.01)
    assert amp(A, y, penalty).x == pytest.approx(x0, abs=1e-10)
    assert not amp(A, y, penalty, anneal=False, damping=0.2).converged


@every_penalty
@pytest.mark.parametrize("scale", [0.8, 1, 30])
def test_regression_finds_what_coordinate_descent_does(family, scale):
    A, y, _ = problem(noise=0.2)
    penalty = family(0.5 * scale, 8.0)
    result = amp(scale * A, y, penalty, regression=True)
    exact = solve_path(scale * A, y, penalty, [penalty.lam], tol=1e-10).coef[0]
    assert result.converged
    assert np.array_equal(result.x != 0, exact != 0)
    assert result.x * scale == pytest.approx(exact * scale, abs=3e-6)


def test_says_how_it_failed_and_stays_finite():
    A, y, _ = problem()
    hard = problem(k=100)[:2]
    for result, status in (
        (amp(A + 1, y, L1()), Status.DIVERGED),
        (amp(A, y, L1(), max_iterations=3), Status.OUT_OF_ITERATIONS),
        (amp(*hard, Horseshoe()), Status.OUT_OF_ITERATIONS),
    ):
        assert result.status == status and not result.converged
        assert np.isfinite(result.x).all()
    assert amp(*hard, Horseshoe()).iterations == 5000
    assert amp(*hard, Horseshoe(), patience=200).iterations < 1000


def test_a_trial_is_not_given_up_while_it_may_still_recover():
    penalty, late = Horseshoe.from_tau(0.1), 0
    for trial in range(150):
        instance = make_instance(Ensemble(0.24, 0.1), 100, trial=trial)
        if amp(instance.columns, instance.y, penalty, patience=1000, tol=1e-8).converged:
            continue
        x = amp(instance.columns, instance.y, penalty).x
        if np.mean((x - instance.x0) ** 2) < RECOVERED_MSE:
            late += 1
            assert recovery_trial(instance, penalty).mse < RECOVERED_MSE
    assert late > 0


def test_a_diverging_run_starts_again_with_more_damping():
    instance = make_instance(Ensemble(0.5, 0.1, matrix="correlated"), 300)
    assert amp(instance.A, instance.y, L1(), damping=0.2).status == Status.DIVERGED
    assert amp(instance.A, instance.y, L1()).x == pytest.approx(instance.x0, abs=1e-9)


def test_random_small_problems_give_finite_and_truthful_results():
    rng = np.random.default_rng(1)
    for _ in range(300):
        m, n = rng.integers(1, 40, 2)
        A, y, _ = problem(m, n, rng.integers(1, n + 1), rng.choice([0, 0.1]), rng.integers(1000))
        family = rng.choice(list(PENALTIES.values()))
        penalty = family(10 ** rng.uniform(-3, 1.3), 2 + 10 ** rng.uniform(-2, 3))
        regression = rng.random() < 0.5
        result = amp(A, y, penalty, regression=regression, max_iterations=500)
        assert np.isfinite(result.x).all()
        residual, active = y - A @ result.x, result.x != 0
        if result.converged and regression:
            forces = [np.sign(w) * penalty.slope(abs(w), penalty.lam, penalty.a) for w in result.x]
            assert (A.T @ residual)[active] == pytest.approx(np.array(forces)[active], abs=1e-4)
            assert np.all(np.abs(A.T @ residual)[~active] < penalty.lam + 1e-4)
        elif result.converged:
            assert residual == pytest.approx(0, abs=1e-9)


@every_penalty
def test_recovery_from_inconsistent_data_gives_least_squares_and_says_so(family):
    A, y, _ = problem(m=90, n=30, noise=0.1)
    result = amp(A, y, family())
    assert result.status == Status.OUT_OF_ITERATIONS
    assert result.x == pytest.approx(np.linalg.lstsq(A, y)[0], abs=1e-3)


def test_no_signal_gives_zero():
    result = amp(problem()[0], np.zeros(120), Horseshoe())
    assert result.converged and not result.x.any()


@pytest.mark.parametrize(
    "A, y, options, cause",
    [
        (np.eye(2), [1.0], {}, "A's 2 rows"),
        ([1.0, 2.0], [1.0, 2.0], {}, "A must be a matrix"),
        (np.zeros((2, 2)), [1.0, 1.0], {}, "not all zero"),
        ([[1.0, np.nan]], [1.0], {}, "A must be finite"),
        ([[1.0, np.inf]], [1.0], {}, "A must be finite"),
        ([[1.0, 2.0]], [np.nan], {}, "y must hold finite"),
        ([[1j, 2.0]], [1.0], {}, "A must be real"),
        ([[1.0, 2.0]], [1.0], {"damping": 1}, "damping"),
        ([[1.0, 2.0]], [1.0], {"tol": -1}, "tol"),
        ([[1.0, 2.0]], [1.0], {"max_iterations": 0}, "max_iterations"),
        ([[1.0, 2.0]], [1.0], {"regression": True}, "a must be above 1"),
    ],
)
def test_bad_input_is_named(A, y, options, cause):
    with pytest.raises(ValueError, match=cause):
        amp(A, y, Horseshoe.from_tau(0.3), **options)
