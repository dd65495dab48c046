import numpy as np
import pytest

from sparsephase.theory import L1, PENALTIES, Horseshoe, Scad

every_penalty = pytest.mark.parametrize("family", PENALTIES.values())


@every_penalty
def test_slope_and_curvature_are_the_derivatives(family):
    rng = np.random.default_rng(0)
    for w, lam, a in rng.uniform([0.01, 0.2, 1.2], [6, 2, 6], (200, 3)):
        for function, derivative in (family.value, family.slope), (family.slope, family.curvature):
            difference = (function(w + 1e-6, lam, a) - function(w - 1e-6, lam, a)) / 2e-6
            assert difference == pytest.approx(derivative(w, lam, a), abs=1e-7)
    assert family.slope(0.0, 0.7, 3.0) == pytest.approx(0.7)


@every_penalty
def test_score_is_the_global_minimiser_on_both_sides_of_the_continuity_limit(family):
    rng = np.random.default_rng(1)
    grid = np.linspace(0, 8, 2001)
    for lam, a, theta in rng.uniform([0.2, 1.1, 0.1], [1.5, 4, 6], (30, 3)):
        penalty_on_grid = np.array([family.value(w, lam, a) for w in grid])
        inputs = rng.uniform(-8, 8, 40)
        for r, x in zip(inputs, family(lam, a).score(inputs, theta), strict=True):
            best_on_grid = ((grid - abs(r)) ** 2 / (2 * theta) + penalty_on_grid).min()
            assert (x - r) ** 2 / (2 * theta) + family.value(abs(x), lam, a) <= best_on_grid + 1e-12


@every_penalty
def test_large_a_is_l1(family):
    r = np.linspace(-5, 5, 41)
    assert family(0.8, 1e9).score(r, 1.5) == pytest.approx(L1(0.8).score(r, 1.5), abs=1e-7)


def test_horseshoe_score_is_the_papers_eqs_27_and_28():
    theta, r = 0.7, np.linspace(1.1, 9, 20)
    field, stiffness = r / theta, 1 / theta
    gap = field**2 - 4 * stiffness
    local_variance = (gap + np.sqrt(gap**2 + 8 * stiffness**2 * (field**2 - 2))) / (
        4 * stiffness**2
    )
    assert Horseshoe().score(r, theta) == pytest.approx(field / (stiffness + 1 / local_variance))


@pytest.mark.parametrize(
    ("make", "named"),
    [
        (lambda: Scad(a=1.0), "a must"),
        (lambda: L1(lam=float("nan")), "lam must"),
        (lambda: Horseshoe.from_tau(0), "tau must"),
        (lambda: Scad(a=2.0).check_regression(), "above 2"),
    ],
)
def test_illegal_values_are_named(make, named):
    with pytest.raises(ValueError, match=named):
        make()
