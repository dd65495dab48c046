import numpy as np
import pytest
from scipy import optimize, stats

from sparsephase.solvers.experiments.scaling import binomial, collapse, fit_scaling, half_point

N, ALPHA = (grid.ravel() for grid in np.meshgrid([500, 1000, 2000], np.linspace(0.25, 0.3, 6)))


def chance(alpha_c=0.27, exponent=2.0, fraction=0.4, slope=1.8):
    return stats.norm.cdf(stats.norm.ppf(fraction) + slope * collapse(N, ALPHA, alpha_c, exponent))


@pytest.mark.parametrize("successes, trials", [(0, 1), (0, 20), (3, 10), (20, 20), (512, 1000)])
def test_binomial_interval_is_wilsons(successes, trials):
    estimate = binomial(successes, trials)
    wilson = stats.binomtest(successes, trials).proportion_ci(method="wilson")
    assert estimate[1:] == pytest.approx(wilson, abs=1e-7)
    assert 0 <= estimate.low <= estimate.value <= estimate.high <= 1


@pytest.mark.parametrize("width, trials", [(0.025, 20), (0.006, 20), (0.02, 1000)])
def test_half_point_intervals_cover_the_truth(width, trials):
    rng, alpha = np.random.default_rng(0), np.linspace(0.24, 0.32, 6)
    covered = []
    for centre in rng.uniform(0.27, 0.29, 100):
        counts = rng.binomial(trials, stats.norm.cdf(alpha, centre, width))
        found = half_point(alpha, counts, np.full(6, trials))
        covered.append(found.low < centre < found.high and found.high - found.low < 0.04)
    assert np.mean(covered) >= 0.88


def test_half_point_of_a_jump_spans_the_jump():
    found = half_point([0.1, 0.2, 0.3, 0.4], [0, 0, 20, 20], [20] * 4)
    assert found.value == pytest.approx(0.25, abs=0.005)
    assert 0.2 < found.low < 0.22 and 0.28 < found.high < 0.3


@pytest.mark.parametrize("counts", [[0, 3], [20, 20], [10, 10]])
def test_half_point_needs_both_sides(counts):
    assert np.isnan(half_point([0.2, 0.3], counts, [20, 20])).all()


@pytest.mark.parametrize("truth", [(0.27, 2.0, 0.4), (0.28, 1.5, 0.7), (0.265, 3.0, 0.3)])
def test_fit_finds_the_likelihoods_maximum(truth):
    slope = 60 / 1000 ** (1 / truth[1])
    counts = np.random.default_rng(0).binomial(5000, chance(*truth, slope))
    fit = fit_scaling(N, ALPHA, counts, 5000)
    ours = [fit.alpha_c.value, fit.exponent.value, fit.fraction.value, fit.slope]

    def cost(guess):
        return -stats.binom.logpmf(counts, 5000, 0.001 + 0.998 * chance(*guess)).sum()

    assert cost(ours) < optimize.minimize(cost, [*truth, slope], method="Nelder-Mead").fun + 0.05
    assert ours[:3] == pytest.approx(truth, rel=0.15)
    u = collapse(N, ALPHA, *ours[:2])
    assert fit.curve(u) == pytest.approx(counts / 5000, abs=0.03)


def test_bootstrap_intervals_cover_the_truth():
    rng = np.random.default_rng(0)
    fits = [fit_scaling(N, ALPHA, rng.binomial(1000, chance()), 1000) for _ in range(40)]
    for position, truth in enumerate((0.27, 2.0, 0.4)):
        assert sum(fit[position].low < truth < fit[position].high for fit in fits) >= 34
    assert max(fit.alpha_c.high - fit.alpha_c.low for fit in fits) < 0.006
    assert np.mean([fit.misfit for fit in fits]) == pytest.approx(1, abs=0.3)


def test_few_trials_give_a_finite_fit_or_none():
    rng = np.random.default_rng(0)
    for trials in (1, 2, 3, 5):
        for _ in range(5):
            fit = fit_scaling(N, ALPHA, rng.binomial(trials, chance()), trials, resamples=50)
            assert fit is None or np.isfinite(fit[:3]).all()
    assert fit_scaling([500] * 3, [0.2, 0.3, 0.4], [2, 5, 8], 10) is None
    assert fit_scaling([], [], [], []) is None
