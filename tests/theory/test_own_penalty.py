import math
import pickle
from dataclasses import dataclass, replace

import cloudpickle
import numpy as np
import pytest
from numba import njit
from numpy.testing import assert_allclose
from own_penalties import Arctan, BareScad, Log, WideMcp
from plain_descent import kkt_residuals, sample
from scipy import integrate, stats

from sparsephase import theory
from sparsephase.solvers import SparseRegressor, amp, fit_path, make_instance, solve_path
from sparsephase.theory import L1, Ensemble, Horseshoe, Mcp, Penalty, Scad
from sparsephase.theory.channel import averages
from sparsephase.theory.contract import examine
from sparsephase.theory.penalties import BUILT_IN, as_penalty

USUAL = Ensemble(0.5, 0.2, 0.1, 5)


@pytest.mark.parametrize("family", BUILT_IN)
def test_the_built_in_penalties_keep_the_contract_and_state_their_shape_truly(family):
    shape = examine(family.value, family.slope, family.curvature, [3.1, 6.7, 17.3])
    assert shape[:4] == (*family().form[1:4], family.has_a())


@pytest.mark.parametrize("ridge", [0, 0.3])
@pytest.mark.parametrize(
    ("own", "known"), [(WideMcp(0.7, 2), Mcp(0.7, 4)), (BareScad(0.7, 5), Scad(0.7, 5))]
)
def test_three_formulas_give_all_that_the_built_in_twin_does(own, known, ridge):
    A, y = sample(0, 60, 120)
    exact = make_instance(Ensemble(0.35, 0.1), 300)
    for result in (
        lambda p: theory.solve_replica(p, USUAL, [2, 0.7]).eps_x,
        lambda p: theory.at_crossings(p, USUAL),
        lambda p: theory.best_lam(p, USUAL).eps_x,
        lambda p: theory.alpha_c(0.1, p),
        lambda p: theory.alpha_amp(0.1, replace(p, lam=0.05)),
        lambda p: theory.state_evolution(p, USUAL, 20, regression=True).mse,
        lambda p: p.score(np.linspace(-9, 9, 50), 7.0),
        lambda p: amp(exact.A, exact.y, p, max_iterations=20).x,
        lambda p: solve_path(A, y, p, [1, 0.3], loo=True).cv,
        lambda p: fit_path(A, y, p, [1, 0.3]).cv,
    ):
        ours, theirs = (result(replace(p, ridge=ridge)) for p in (own, known))
        assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("family", [Log, Arctan, Scad, Horseshoe])
def test_the_score_is_the_global_minimiser_with_or_without_a_ridge(family):
    rng, grid = np.random.default_rng(0), np.linspace(0, 8, 2001)
    for lam, a, theta, ridge in rng.uniform([0.2, 1.1, 0.1, -0.3], [1.5, 3, 8, 0.3], (30, 4)):
        penalty, r = family(lam, a, max(ridge, 0)), rng.uniform(0, 8, (40, 1))
        least = ((grid - r) ** 2 / (2 * theta) + penalty.cost(grid)).min(axis=1, keepdims=True)
        x = penalty.score(r, theta)
        assert ((x - r) ** 2 / (2 * theta) + penalty.cost(x) <= least + 1e-12).all()


@pytest.mark.parametrize("penalty", [Log(0.5, 3), Arctan(0.5, 3), Log(0.5, 3, ridge=2)], ids=repr)
def test_averages_match_adaptive_quadrature(penalty):
    theta, s = 2.0, 0.8

    def mean(function):
        return 2 * integrate.quad(lambda r: function(r) * stats.norm.pdf(r, 0, s), 1, 9)[0]

    def gain(r):
        w = float(penalty.score(r, theta))
        return 1 / (1 + theta * (penalty.curvature(w, 0.5, 3.0) + penalty.ridge))

    expected = (
        mean(lambda r: penalty.score(r, theta) ** 2),
        mean(gain),
        mean(lambda r: gain(r) ** 2),
    )
    found = averages(penalty.form, 0.5, 3.0, theta, s, 0.0, USUAL.non_zeros())[:3]
    assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("penalty", [Log(), Arctan()], ids=repr)
def test_simulation_bears_out_a_new_penaltys_theory(penalty):
    problems = [make_instance(USUAL, 1000, trial=trial) for trial in range(12)]
    errors = [np.mean((solve_path(p.A, p.y, penalty, [1]).coef - p.x0) ** 2) / 2 for p in problems]
    predicted = theory.solve_replica(penalty, USUAL).eps_x
    assert abs(np.mean(errors) - predicted) < 3 * np.std(errors) / 11**0.5
    sharp, exact = replace(penalty, lam=0.3), make_instance(Ensemble(0.3, 0.1), 2000)
    assert theory.alpha_amp(0.1, sharp) < 0.27 < 0.32 < theory.alpha_c(0.1)
    assert_allclose(amp(exact.A, exact.y, sharp).x, exact.x0, atol=1e-7)


@pytest.mark.parametrize("family", [Log, Arctan, WideMcp])
def test_paths_are_optimal_even_past_the_continuity_limit(family):
    A, y = sample(1, 40, 70)
    A *= np.geomspace(0.2, 2, 70)
    path = solve_path(A, y, family())
    assert path.converged.all()
    assert kkt_residuals(A, y, family(), path.lams, path.coef).max() <= 1e-6 * path.lam_max


@pytest.mark.parametrize("given", [Log(a=3), Log, "log"])
def test_the_estimator_takes_it_in_any_guise(given):
    X, y = sample(2, 50, 20)
    model, fit = SparseRegressor(given).fit(X, y), fit_path(X, y, Log())
    assert_allclose(pickle.loads(pickle.dumps(model)).predict(X), fit.predict(X))


def test_a_class_has_its_own_name_defaults_and_limits():
    assert (Arctan().a, Arctan.name, WideMcp.name, Log.label) == (4, "arctan", "widemcp", "Log")
    assert WideMcp.least_a() == 0.5 and BareScad.least_a() == 2
    assert Arctan.least_a() == pytest.approx(3 * math.sqrt(3) / 8)
    assert [p.name for p in L1.parameters(regression=True)] == ["lam", "ridge"]
    for family in *BUILT_IN, Arctan:
        for regression in True, False:
            penalty = family.of(regression=regression, ridge=0.5)
            assert (
                family.of(regression=regression, **penalty.settings(regression=regression))
                == penalty
            )


def stepped(w, lam, a):
    return lam if w < a * lam else 0.0


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"slope": lambda w, lam, a: 2 * Log.slope(w, lam, a)}, "slope must be λ at w = 0"),
        ({"value": lambda w, lam, a: 1.01 * Log.value(w, lam, a)}, "derivative of value"),
        ({"curvature": lambda w, lam, a: -1 / a}, "derivative of slope"),
        ({"slope": lambda w, lam, a: lam / (1 + w / a)}, "units do not matter"),
        ({"slope": lambda w, lam, a: lam - w / a}, "not be negative"),
        ({"value": lambda w, lam, a: math.log(w)}, "value must be finite"),
        ({"shrink": lambda r, theta, lam, a: max(r - theta * lam, 0.0)}, "shrink must give"),
        ({"value": lambda self, w, lam, a: 0.0}, r"static method of \(w, lam, a\)"),
        ({"value": lambda w, lam, a: stats.norm.cdf(w)}, "Numba can compile"),
        ({"a_offset": 1.0}, "curvature gives 0"),
        (
            {
                "value": lambda w, lam, a: lam * min(w, a * lam),
                "slope": stepped,
                "curvature": lambda w, lam, a: 0.0,
            },
            "slope must be continuous",
        ),
    ],
)
def test_a_broken_contract_is_refused_with_its_reason(changes, reason):
    with pytest.raises(ValueError, match=f"Broken is refused.*{reason}"):
        type("Broken", (Log,), changes)()


def test_a_field_that_no_formula_can_see_is_refused():
    @dataclass(frozen=True)
    class Wider(Log):
        width: float = 2.0

    with pytest.raises(ValueError, match="“width” can have no effect"):
        Wider()
    with pytest.raises(TypeError, match="curvature"):
        type("Half", (Penalty,), {"value": Log.value, "slope": Log.slope})()


@pytest.mark.parametrize("decorate", [dataclass(frozen=True), lambda same: same])
def test_a_subclass_of_a_built_in_penalty_has_its_own_defaults(decorate):
    @decorate
    class Gentle(Scad):
        a, ridge = 5, 0.5

    assert Gentle() == Gentle.of(regression=True) == Gentle(1, 5, 0.5) != Gentle(ridge=0)


def test_formulas_may_use_numpys_choices_or_be_compiled_already():
    class Chosen(Penalty):
        value = njit(Mcp.value)
        slope = njit(Mcp.slope)

        def curvature(w, lam, a):
            return np.clip(np.where(w < a * lam, -1 / a, 1.0), -1, 0)

    r = np.linspace(-5, 5, 41)
    assert_allclose(Chosen().score(r), Mcp().score(r))
    assert_allclose(Chosen().cost(r), Mcp().cost(r))


def test_a_notebooks_class_keeps_its_name_when_it_is_sent_to_workers():
    class Sent(Mcp):
        a = 7

    assert pickle.loads(cloudpickle.dumps(Sent())) == as_penalty("sent") == Sent(a=7)


def test_a_class_stands_for_its_default_penalty():
    X, y = sample(2, 50, 20)
    assert_allclose(fit_path(X, y, Scad).cv, fit_path(X, y, Scad()).cv)
    assert theory.replica_table([L1, Scad], USUAL) == theory.replica_table([L1(), Scad()], USUAL)
