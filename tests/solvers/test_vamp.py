import numpy as np
import pytest
from awkward_matrices import AWKWARD, awkward_problem, basis_pursuit
from numpy.testing import assert_allclose
from own_penalties import Log
from scipy import sparse
from scipy.linalg import block_diag
from scipy.sparse.linalg import LinearOperator, aslinearoperator

from sparsephase.solvers import (
    Status,
    amp,
    make_instance,
    simulate_recovery,
    simulate_regression,
    solve_path,
    vamp,
)
from sparsephase.solvers.message_passing import linear
from sparsephase.theory import (
    L1,
    Ensemble,
    Horseshoe,
    Mcp,
    Scad,
    alpha_amp,
    solve_replica,
    vamp_evolution,
)


def recovers(result, x0):
    return result.converged and np.abs(result.x - x0).max() < 1e-8 * np.abs(x0).max()


@pytest.mark.parametrize("kind", sorted(AWKWARD.keys() - {"columns 1:100"}))
def test_awkward_matrices_need_no_more_than_a_linear_program(kind):
    A, x0, y = awkward_problem(kind, 0.6 if "columns" in kind else 0.42, seed=7)
    assert_allclose(basis_pursuit(A, y), x0, atol=1e-6)
    for penalty in L1(), Scad(), Mcp(), Horseshoe(), L1(ridge=0.01):
        assert recovers(vamp(A, y, penalty), x0), penalty


@pytest.mark.parametrize("kind", AWKWARD)
def test_regression_finds_the_minimum_of_the_problem_as_stated(kind):
    A, x0, _ = awkward_problem(kind, 0.5, seed=7)
    A = np.vstack([A.real, A.imag]) if np.iscomplexobj(A) else A
    A = A / (A.std() * len(A) ** 0.5)
    y = A @ x0 + 0.05 * np.random.default_rng(0).standard_normal(len(A))
    for penalty in L1(0.1), L1(0.02, ridge=0.1):
        result = vamp(A, y, penalty, regression=True)
        assert result.converged
        assert_allclose(
            result.x, solve_path(A, y, penalty, [penalty.lam], tol=1e-10).coef[0], atol=1e-5
        )


def test_a_users_penalty():
    A, x0, y = awkward_problem("0/1 mask", 0.42, seed=7)
    assert recovers(vamp(A, y, Log()), x0)


def test_amp_sends_the_user_to_vamp():
    A, _, y = awkward_problem("mean 10", 0.5, seed=7)
    assert "use vamp" in repr(amp(A, y, L1()))
    with pytest.raises(ValueError, match="vamp takes"):
        amp(sparse.csr_array(A), y, L1())


@pytest.mark.parametrize("regression", [False, True])
@pytest.mark.parametrize("kind", ["sparse 0/1", "uneven Fourier"])
def test_every_form_of_a_matrix_gives_one_answer(kind, regression, monkeypatch):
    A, _, y = awkward_problem(kind, 0.5, seed=7, n=100)
    forms = sparse.csr_array(A), sparse.coo_matrix(A), aslinearoperator(A + 0.0), A.tolist()
    expected = vamp(A, y, L1(), regression=regression).x
    runs = [vamp(form, y, L1(), regression=regression) for form in forms]
    monkeypatch.setattr(linear, "MOST_FACTORED", 0)
    for run in *runs, vamp(forms[0], y, L1(), regression=regression):
        assert run.converged
        assert_allclose(run.x, expected, atol=1e-6)


def test_orthogonal_rows_are_not_factorised(monkeypatch):
    monkeypatch.setattr(linear, "Factored", None)
    rng, n = np.random.default_rng(0), 2048
    rows, x0 = rng.choice(n, 500, replace=False), rng.standard_normal(n) * (rng.random(n) < 0.1)

    def back(z):
        spectrum = np.zeros(n, complex)
        spectrum[rows] = z
        return n * np.fft.ifft(spectrum)

    fourier = LinearOperator((rows.size, n), lambda x: np.fft.fft(x)[rows], back, dtype=complex)
    assert recovers(vamp(fourier, fourier @ x0, L1()), x0)
    dense = np.linalg.qr(rng.standard_normal((200, 100)))[0].T
    assert recovers(vamp(dense, dense @ x0[:200], L1()), x0[:200])


@pytest.mark.parametrize(("of_A", "of_x"), [(1e-170, 1), (1e170, 1e-30), (1, 1e150), (1, 1e-150)])
def test_any_overall_scale(of_A, of_x):
    A, x0, y = awkward_problem("0/1 mask", 0.5, seed=7)
    assert recovers(vamp(of_A * A, of_A * of_x * y, Horseshoe()), of_x * x0)


def test_measurements_that_contradict_each_other_are_not_converged():
    A, x0, y = awkward_problem("repeated rows", 0.5, seed=7)
    y[0], y[150] = y[0] + 0.1, y[150] - 0.1
    result = vamp(A, y, L1())
    assert result.status == Status.INCONSISTENT and "regression=True" in result.advice
    assert_allclose(result.x, x0, atol=1e-8)
    tall = A.T[:, :100]
    assert recovers(vamp(tall, tall @ x0[:100], L1()), x0[:100])
    assert vamp(tall, x0, L1()).status == Status.INCONSISTENT
    assert vamp([[1, 2], [0, 0]], [0, 1], L1()).status == Status.INCONSISTENT
    assert not vamp(A, 0 * y, L1()).x.any()


@pytest.mark.parametrize("seed", range(3))
def test_a_feasible_point_does_not_pass_for_the_minimum(seed):
    """One block is easy, and drives θ to 0 before the other is solved."""
    easy, hard = (
        awkward_problem("0/1 mask", *at) for at in ((0.8, seed, 200), (0.3, seed, 40, 0.4))
    )
    A, y = block_diag(easy[0], hard[0]), np.r_[easy[2], hard[2]]
    result = vamp(A, y, L1())
    excess = np.abs(result.x).sum() - np.abs(basis_pursuit(A, y)).sum()
    assert np.isfinite(result.x).all() and (abs(excess) < 1e-5 or not result.converged)


@pytest.mark.parametrize(
    ("A", "y", "message"),
    [
        ([[1, np.nan]], [1], r"A\[0, 1\] is NaN"),
        (sparse.csr_array([[1, np.inf]]), [1], "finite"),
        (np.zeros((2, 3)), [1, 1], "not all zero"),
        ([1, 2], [1], "matrix"),
        (np.eye(2, 3), [1, 2, 3], "each of A's 2 rows"),
        (np.eye(2, 3), [1, 1j], "real"),
        (LinearOperator((1, 2), np.sum, dtype=float), [1], "rmatvec"),
        (LinearOperator((2, 2), lambda x: x, lambda z: 2 * z), [1, 1], "adjoint"),
    ],
)
def test_bad_input_is_named(A, y, message):
    with pytest.raises(ValueError, match=message):
        vamp(A, y, L1())


@pytest.mark.parametrize("matrix", ["gaussian", "dct", "conditioned", "correlated"])
@pytest.mark.parametrize("alpha", [0.5, 2])
def test_state_evolution_ends_at_the_replica_solution(matrix, alpha):
    ensemble = Ensemble(alpha, 0.2, 0.1, 5, matrix=matrix)
    for penalty in L1(0.3), Scad(1, 10), Horseshoe(1, 10, ridge=0.1):
        final = vamp_evolution(penalty, ensemble, 400, regression=True).mse[-1]
        assert final / 2 == pytest.approx(solve_replica(penalty, ensemble).eps_x, rel=1e-6)


@pytest.mark.parametrize(("regression", "noise"), [(False, 0), (False, 1e-3), (True, 0.1)])
def test_the_steps_follow_state_evolution(regression, noise):
    ensemble, penalty = Ensemble(0.5, 0.2, noise, 5, matrix="conditioned", condition=10), Mcp(1, 10)
    seen = []
    for trial in range(10):
        problem = make_instance(ensemble, 600, trial=trial)

        def trace(r, x, x0=problem.x0):
            seen.append(np.mean((x - x0) ** 2))

        options = {"regression": regression, "damping": 0, "max_iterations": 8, "trace": trace}
        vamp(problem.A, problem.y, penalty, **options)
    errors = np.reshape(seen, (10, 8))
    predicted = vamp_evolution(penalty, ensemble, 8, regression=regression).mse
    assert (abs(errors.mean(axis=0) - predicted) < 3 * errors.std(axis=0, ddof=1) / 10**0.5).all()


@pytest.mark.parametrize("penalty", [L1(), Horseshoe.from_tau(0.05), Scad(0.05)])
def test_the_reachable_line_is_where_state_evolution_starts_to_succeed(penalty):
    line = float(alpha_amp(0.1, penalty, vamp=True))
    below, above = (
        vamp_evolution(penalty, Ensemble(line + by, 0.1), 3000) for by in (-0.002, 0.003)
    )
    assert below.mse[-1] > 1e-7 and above.mse[-1] < 1e-12


def test_simulations_choose_a_solver_that_suits_the_matrix():
    ill = Ensemble(0.5, 0.1, matrix="conditioned", condition=1000)
    rows = simulate_recovery(Horseshoe(), ill, n=200, trials=3, solver=["auto", "amp"])
    assert rows["recovered"].tolist() == [1, 0]
    noisy = Ensemble(0.5, 0.2, 0.1, 5, matrix="conditioned")
    by = simulate_regression(L1(), noisy, lam=[1, 0.3], n=200, trials=2, solver=["ccd", "vamp"])
    assert by["converged"].tolist() == [2] * 4
    assert_allclose(by["eps_x"][:2], by["eps_x"][2:], rtol=1e-3)


def test_single_precision_and_sampled_entries_converge():
    A, x0, y = awkward_problem("repeated rows", 0.5, seed=7)
    result = vamp(A.astype(np.float32), y.astype(np.float32), L1())
    assert result.converged and np.abs(result.x - x0).max() < 1e-5
    x0[150:] = 0
    assert recovers(vamp(np.eye(150, 300), x0[:150], L1()), x0)
