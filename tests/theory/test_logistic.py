"""The replica theory of the logistic loss."""

from dataclasses import replace

import numpy as np
import pytest
from own_penalties import BareScad
from quadrature import table
from scipy.special import expit
from scipy.stats import norm

from sparsephase.theory import (
    L1,
    PENALTIES,
    Ensemble,
    Horseshoe,
    Mcp,
    Phase,
    Scad,
    alpha_amp,
    alpha_c,
    at_crossings,
    bayes_error,
    best_point,
    existence_limits,
    has_other_solutions,
    least_error,
    parameter_map,
    solve_replica,
    state_evolution,
)
from sparsephase.theory.logistic import evaluate, problem

USUAL = Ensemble(2, 0.1, signal_var=100, loss="logistic")


@pytest.mark.parametrize("row", table("logistic"))
def test_reference_values(row):
    ensemble = Ensemble(**{k: row[k] for k in ("alpha", "rho", "signal_var", "loss")})
    (found,) = solve_replica(PENALTIES[row["penalty"]](row["lam"], row["a"]), ensemble).rows()
    wanted = {name: value for name, value in row.items() if name in found}
    assert len(wanted) == 12
    assert {name: found[name] for name in wanted} == pytest.approx(wanted, rel=1e-6)


@pytest.mark.parametrize("signal", ["gaussian", "binary", "laplace"])
@pytest.mark.parametrize("penalty", [Scad(0.6, 40), Horseshoe(0.4, 30, 0.02), L1(0.01)])
def test_a_solution_solves_the_equations_on_a_plain_grid(penalty, signal):
    at = solve_replica(penalty, replace(USUAL, signal=signal))
    theta, b, s = float(at.theta), float(at.b), float(at.s)
    z = np.linspace(-7, 7, 600)
    dz = norm.pdf(z) * (z[1] - z[0])
    x0 = np.linspace(-160, 160, 1601)
    weights = {
        "gaussian": norm.pdf(x0, 0, 10),
        "binary": 1.0 * np.isclose(abs(x0), 10),
        "laplace": np.exp(-abs(x0) * 2**0.5 / 10),
    }[signal]
    weights = 0.1 * weights / weights.sum() + 0.9 * np.isclose(x0, 0)
    eta = penalty.score(b * x0[:, None] + s * z, theta)
    m, q = weights * x0 @ eta @ dz / 2, weights @ eta**2 @ dz / 2
    V = theta * (weights @ eta @ (z * dz)) / s / 2
    omega = p = q**0.5 * z
    for step in V / 2 ** np.arange(40):
        p = np.where(p + step - V * expit(-p - step) < omega, p + step, p)
    chance = expit(m / q * omega[:, None] + (5 - m * m / q) ** 0.5 * z)
    yes, f = 2 * dz * (chance @ dz), expit(-p)
    assert theta * yes @ (f * (1 - f) / (1 + V * f * (1 - f))) == pytest.approx(1, rel=1e-3)
    assert theta * 2 * (dz * f) @ (chance * (1 - chance)) @ dz == pytest.approx(b, rel=1e-3)
    assert theta**2 * yes @ f**2 == pytest.approx(s * s, rel=1e-3)
    assert m / (5 * q) ** 0.5 == pytest.approx(at.cosine, rel=1e-3)
    assert yes @ (omega < 0) == pytest.approx(at.misclassification, rel=1e-3)


def test_the_empty_estimate_is_a_coin():
    empty = solve_replica(Mcp(20, 30), USUAL)
    assert (empty.theta, empty.eps_x, empty.misclassification) == pytest.approx((4, 5, 0.5))
    assert (empty.train_loss, empty.test_loss) == pytest.approx([np.log(2)] * 2)


def test_the_usual_a_has_no_solution_unless_a_ridge_helps():
    assert (solve_replica(Scad(), USUAL, [10, 1, 0.1]).phase == Phase.NONE).all()
    assert solve_replica(Scad(ridge=0.5), USUAL).phase == Phase.STABLE


def test_lines_are_where_the_phase_changes():
    penalty = Horseshoe(a=15)
    (at,), (end,) = at_crossings(penalty, USUAL), existence_limits(penalty, USUAL)
    found = solve_replica(penalty, USUAL, [at, 1.001 * end, 0.999 * end])
    assert found.at[0] == pytest.approx(1, abs=1e-5)
    assert found.phase[1:].tolist() == [Phase.UNSTABLE, Phase.NONE]
    assert not at_crossings(L1(), USUAL).size and not has_other_solutions(Mcp(0.6, 25), USUAL)


def test_no_holes():
    """A convex penalty always has a solution. Where another ends, plain iteration finds none."""
    rng, lams = np.random.default_rng(0), np.geomspace(20, 0.001, 60)
    for trial in range(240):
        alpha, rho, power, a = np.exp(
            rng.uniform(*np.log([[0.02, 0.001, 0.01, 5.1], [10, 0.99, 1e4, 1000]]))
        )
        signal = ["gaussian", "binary", "laplace"][trial % 3]
        ensemble = Ensemble(alpha, rho, 0, power, signal, loss="logistic")
        penalty = [L1, Scad, Mcp, Horseshoe][trial % 4](1, a)
        found = solve_replica(penalty, ensemble, lams)
        last = np.count_nonzero(found.phase != Phase.NONE) - 1
        assert all(np.isfinite(values[: last + 1]).all() for values in vars(found).values())
        assert found.eps_x[: last + 1].min() >= bayes_error(ensemble) * (1 - 1e-6)
        if last + 1 < lams.size:
            assert not penalty.is_convex()
            x = np.log([found.theta[last], found.b[last], found.s[last]])
            p, limit = problem(penalty, ensemble), np.log(a - penalty.a_offset)
            for _ in range(5000):
                x += 0.3 * np.array(evaluate(x, lams[last + 1], a, p, True).drift)
                if x[0] > limit + 0.1:
                    break
            assert x[0] > limit


def test_maps_hold_the_same_solutions():
    penalty, alphas = Mcp(0.6, 25), [1, 2, 3]
    wanted = [solve_replica(penalty, replace(USUAL, alpha=alpha)).test_loss for alpha in alphas]
    by_lam = parameter_map(penalty, USUAL, alpha=alphas, lam=[0.6, 0.5])
    by_point = parameter_map(penalty, USUAL, alpha=alphas, rho=[0.1, 0.2])
    for plane in by_lam, by_point:
        assert plane.solutions.test_loss[0] == pytest.approx(wanted, rel=1e-6)
    best = best_point(Mcp, USUAL)
    assert best.reachable and bayes_error(USUAL) < best.eps_x < solve_replica(penalty, USUAL).eps_x


def test_noise_has_no_effect_and_the_usual_loss_is_not_spelt_out():
    assert replace(USUAL, noise=3) == USUAL != replace(USUAL, loss="squared")
    assert "noise" not in repr(USUAL) and "loss" not in repr(Ensemble(0.5, 0.2))


def test_what_has_no_theory_is_refused():
    with pytest.raises(ValueError, match="matrix must be gaussian or binary"):
        solve_replica(L1(), replace(USUAL, matrix="dct"))
    for squared_only in state_evolution, least_error:
        with pytest.raises(ValueError, match="loss must be squared"):
            squared_only(L1(), USUAL)


def test_a_class_stands_for_its_default():
    noisy = Ensemble(0.5, 0.2, 0.1)
    assert solve_replica(Scad, noisy).eps_x == solve_replica(Scad(), noisy).eps_x
    assert at_crossings(Scad, noisy).tolist() == at_crossings(Scad(), noisy).tolist()
    for line in alpha_c, alpha_amp:
        assert line(0.1, Horseshoe) == line(0.1, Horseshoe())


def test_a_penalty_of_ones_own():
    at = solve_replica(Scad(0.6, 25), USUAL)
    own = evaluate(np.log([at.theta, at.b, at.s]), 0.6, 25.0, problem(BareScad(), USUAL), True)
    assert own.drift == pytest.approx([0, 0, 0], abs=1e-6)
    assert (own.eps_x, own.at) == pytest.approx((at.eps_x, at.at), rel=1e-6)
