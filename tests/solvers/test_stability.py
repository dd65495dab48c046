import numpy as np
import pytest

from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.design import Design
from sparsephase.solvers.examples import correlated_sample, slides_sample
from sparsephase.solvers.experiments.instances import make_instance
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.solvers.fitting.stability import Stability
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.solvers.fitting.walk import Walk
from sparsephase.theory import L1, PENALTIES, Ensemble, Scad


def published_rule_keeps(fit):
    for i in range(fit.lams.size):
        for k in range(1, min(i, 3) + 1):
            if abs(fit.approx_loo[i] - fit.approx_loo[i - k]) >= (k + 1) * fit.approx_loo_se[i - k]:
                return i
    return fit.lams.size


def standardised_descent(X, y):
    return Descent(Dataset(Design.of(X, y), True, True, False).whole.design)


def strong_signal(rows, columns):
    rng = np.random.default_rng(1)
    X = rng.standard_normal((rows, columns))
    return X, X[:, :3] @ [3, -2, 1.5] + 0.3 * rng.standard_normal(rows)


@pytest.mark.parametrize("family", PENALTIES.values())
def test_a_convex_problem_is_stable_however_steep_its_fall(family):
    fit = fit_path(*strong_signal(2000, 20), family(a=3.7))
    assert published_rule_keeps(fit) < 20
    assert fit.stable.all()
    assert list(fit.point(fit.one_se)["coef"]) == ["x1", "x2", "x3"]
    assert fit.cv[fit.best] == pytest.approx(0.3**2 / 2, rel=0.1)


def test_a_steep_smooth_fall_is_stable_in_a_non_convex_problem_too():
    fit = fit_path(*strong_signal(300, 600), Scad())
    assert published_rule_keeps(fit) < fit.best
    assert fit.stable[: fit.best + 1].all()
    assert fit.cv[fit.best] == pytest.approx(0.3**2 / 2, rel=0.2)


@pytest.mark.parametrize("seed", range(3))
def test_l1_is_stable_up_to_saturation(seed):
    assert fit_path(*slides_sample(seed)[:2], L1()).stable.all()


@pytest.mark.parametrize(("a", "at_line"), [(3, 1.041795826), (5, 0.433368145)])
def test_the_median_onset_is_near_the_at_line(a, at_line):
    onsets = []
    for seed in range(41):
        walk = Walk(
            standardised_descent(*slides_sample(seed, n=1000)[:2]),
            Scad(a=a),
            False,
            extra=np.array([0.75 * at_line]),
        )
        walk.go_on()
        onsets.append(walk.path.lams[~walk.stable()].max(initial=0))
    assert np.median(onsets) == pytest.approx(at_line, rel=0.25)


def test_a_path_that_settles_again_is_trusted_again():
    settled = 0
    for seed in range(6):
        instance = make_instance(Ensemble(0.5, 0.15, 0.001, 5.0), 200, seed)
        fit = fit_path(instance.A, instance.y, Scad(a=3))
        settled += not fit.stable[: fit.best].all()
        assert np.abs(fit.coef[fit.best] - instance.x0).max() < 0.3
    assert settled


def test_approximate_loo_is_literal_loo_in_the_stable_range_only():
    gaps, stable = [], []
    for X, y, _ in [*map(slides_sample, range(4)), correlated_sample()]:
        fit = fit_path(X, y, Scad(a=5))
        gaps += list(
            abs(cross_validate(X, y, Scad(a=5), fit.lams).cv - fit.approx_loo) / fit.approx_loo_se
        )
        stable += list(fit.stable)
    within, stable = np.array(gaps) < 1, np.array(stable)
    assert within[stable].mean() > 0.95
    assert within[~stable].mean() < 0.6


def test_a_tall_path_settles_though_a_harmless_jump_follows_a_spike():
    design = Design.of(np.eye(40, 5), np.arange(40.0))
    stability, cv = Stability(Descent(design), Scad()), np.ones(20)
    cv[5] = 2
    stability._bent, stability._jumped = [True] * 20, [k == 7 for k in range(20)]
    assert np.flatnonzero(~stability.stable(cv, np.ones(20, int))).tolist() == [5, 6, 7]
