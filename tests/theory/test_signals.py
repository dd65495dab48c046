import numpy as np
import pytest
from numpy.testing import assert_allclose
from own_penalties import TWO_SIZES
from scipy import stats

from sparsephase import theory
from sparsephase.solvers import make_instance, solve_path
from sparsephase.theory import Ensemble, Horseshoe, Mcp, Scad, Signal
from sparsephase.theory.bayes import _relative_mmse

QUANTILES = (np.arange(20_000) + 0.5) / 20_000


@pytest.mark.parametrize(
    ("own", "name", "tolerance"),
    [
        (Signal.from_mixture([1], [0], [4]), "gaussian", 1e-9),
        (Signal.from_values([2, 0, -2, 2, 0]), "binary", 1e-9),
        (Signal.from_values(2 * stats.norm.ppf(QUANTILES)), "gaussian", 3e-3),
        (Signal.from_values(2**0.5 * stats.laplace.ppf(QUANTILES)), "laplace", 3e-3),
    ],
)
def test_a_law_made_by_hand_gives_its_built_in_twins_theory(own, name, tolerance):
    assert Ensemble(0.5, 0.2, signal=own).signal_var == pytest.approx(4, rel=tolerance)
    for result in (
        lambda law: theory.alpha_c([0.1, 0.5], Horseshoe.from_tau(0.3), 4, law),
        lambda law: theory.alpha_amp(0.1, Mcp(0.1), 4, law),
        lambda law: theory.alpha_bayes([0.1, 0.5], law),
        lambda law: theory.prior_kappa(stats.halfcauchy.logpdf, 4, law),
        lambda law: theory.bayes_error(Ensemble(0.5, 0.2, 0.1, 4, law)),
        lambda law: theory.solve_replica(Scad(a=6), Ensemble(0.5, 0.2, 0.1, 4, law), [2, 1]).eps_x,
    ):
        assert_allclose(result(own), result(name), rtol=tolerance)


@pytest.mark.parametrize(
    "law", [TWO_SIZES, Signal.from_values(np.random.default_rng(0).lognormal(0, 1, 500))], ids=repr
)
def test_simulation_bears_out_the_theory_of_an_uneven_law(law):
    ensemble, penalty = Ensemble(0.6, 0.1, 0.05, signal=law), Scad(0.5, 6)
    problems = [make_instance(ensemble, 1000, trial=trial) for trial in range(16)]
    errors = [
        np.mean((solve_path(p.A, p.y, penalty, [0.5]).coef - p.x0) ** 2) / 2 for p in problems
    ]
    predicted = theory.solve_replica(penalty, ensemble).eps_x
    assert abs(np.mean(errors) - predicted) < 3 * np.std(errors) / 15**0.5


@pytest.mark.parametrize("s", [0.03, 0.3])
def test_the_bayes_error_of_a_mixture_is_that_of_the_posterior_mean(s):
    r = np.linspace(-8, 8, 200_001)[:, None]
    weight, mean, variance = np.vstack(
        [[4, 0, 0], TWO_SIZES.mixture, TWO_SIZES.mixture * [1, -1, 1]]
    ).T
    joint = weight / 6 * stats.norm.pdf(r, mean, np.sqrt(variance + s * s))
    explained = (joint * (mean + variance * (r - mean) / (variance + s * s))).sum(axis=1) ** 2
    mmse = 1 / 3 - np.trapezoid(explained / (joint.sum(axis=1) + 1e-300), r[:, 0])
    assert _relative_mmse(s, 1 / 3, TWO_SIZES.mixture) * s * s == pytest.approx(mmse, rel=1e-6)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Signal.from_values([0, 0]), "not all 0"),
        (lambda: Signal.from_values([1, np.nan]), "finite"),
        (lambda: Signal.from_mixture([1, 1], [1, 2, 3]), "one length"),
        (lambda: Signal.from_mixture([1, -1], [1, 2]), "negative"),
        (lambda: Signal.from_mixture([1, 1], [0, 2]), "exactly 0"),
        (lambda: Ensemble(0.5, 0.2, signal="cauchy"), "one of gaussian"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("size", [1e-200, 1e200])
def test_a_signal_whose_square_is_out_of_range_is_refused(size):
    for make in Signal.from_values, lambda sizes: Signal.from_mixture(1, sizes):
        with pytest.raises(ValueError, match="rescale it"):
            make([size, 2 * size])
