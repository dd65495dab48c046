from collections import Counter
from itertools import combinations

import numpy as np
import pytest
from generated_tables import Known, best_power, known_table, score_claims
from scipy import special, stats

from sparsephase.solvers import fit_path
from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.design import Design
from sparsephase.solvers.fitting import posterior
from sparsephase.theory import L1, Horseshoe, Mcp, Scad

every_penalty = pytest.mark.parametrize("penalty", [L1(), Scad(), Mcp(), Horseshoe(a=3)], ids=repr)


@every_penalty
@pytest.mark.parametrize("case", [(90, 300, 0, 8, 3), (300, 30, 0, 8, 0.3)])
def test_the_rate_holds_and_the_power_is_near_the_best_lams(penalty, case):
    tables = [known_table(seed, *case) for seed in range(50)]
    fits = [fit_path(t.X, t.y, penalty, fdr=0.1) for t in tables]
    rate, power = np.mean([score_claims(*pair) for pair in zip(fits, tables, strict=True)], axis=0)
    assert rate <= 0.125 and power >= 0.8 * best_power(fits, tables, 0.1) > 0.2


@pytest.mark.parametrize("case", [(60, 300, 0), (200, 12, 0), (60, 100, 0.8)])
def test_pure_noise_gives_no_discovery(case):
    tables = (known_table(seed, *case) for seed in range(40))
    assert np.mean([not fit_path(t.X, t.y, Mcp(), fdr=0.1).discoveries for t in tables]) >= 0.85


def test_with_no_shrinkage_left_it_is_the_t_test_with_benjamini_and_hochbergs_rule():
    X, y, *_ = known_table(0, 80, 4, effects=4, snr=3)
    fit, ones = fit_path(X, y, Mcp(), fdr=0.1), np.column_stack([X, np.ones(80)])
    beta, (rss,) = np.linalg.lstsq(ones, y)[:2]
    t = (beta / np.sqrt(np.linalg.inv(ones.T @ ones).diagonal() * rss / 75))[:4]
    expected = stats.false_discovery_control(2 * stats.t.sf(abs(t), 75))
    expected = np.maximum(expected, 2 * expected.min())
    assert [f.fdr for f in sorted(fit.findings)] == pytest.approx(expected, rel=1e-3)


def test_the_sampler_visits_each_model_as_often_as_its_posterior_says(monkeypatch):
    monkeypatch.setattr(posterior, "SWEEPS", 300)
    X, y, *_ = known_table(1, 20, 4, 0.8, effects=1, snr=0.5)
    g, exact = posterior._G, {}
    for size in range(5):
        for model in combinations(range(4), size):
            left = np.sum((y - X[:, model] @ np.linalg.lstsq(X[:, model], y)[0]) ** 2) / (y @ y)
            evidence = (1 + g) ** ((20 - size) / 2) / (1 + g * left) ** 10
            exact[model] = evidence.sum() / special.comb(4, size)
    linear, among = Descent(Design.of(X, y)).linear, np.arange(X.shape[1])
    rng = np.random.default_rng(0)
    samples = list(
        posterior.sample_supports(linear, posterior.Search(among, among.size, 20, among[:1], rng))
    )
    seen = Counter(tuple(sorted(sample)) for sample in samples)
    for model, weight in exact.items():
        assert seen[model] / len(samples) == pytest.approx(weight / sum(exact.values()), abs=0.03)


def test_correlated_columns_keep_the_rate_and_are_reported_together():
    tables = [known_table(seed, 80, 100, 0.9, 3, 2) for seed in range(15)]
    fits = [fit_path(t.X, t.y, Mcp(), fdr=0.1) for t in tables]
    rate, power = np.mean([score_claims(*pair) for pair in zip(fits, tables, strict=True)], axis=0)
    assert rate <= 0.125 and power > 0.7
    claims = [found for fit in fits for found in fit.findings]
    assert any(found.alike for found in claims)
    assert all(j // 10 == found.column // 10 for found in claims for j in found.alike)


def test_a_column_that_mimics_two_true_ones_is_no_discovery():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((70, 200))
    X[:, 2] = X[:, 0] + X[:, 1] + 0.6 * X[:, 2]
    table = Known(X, X[:, :2].sum(axis=1) + 0.5 * rng.standard_normal(70), np.arange(200) < 2, 0)
    fit = fit_path(X, table.y, Mcp(), fdr=0.1)
    assert list(fit.point(1)["coef"]) == ["x3"] and score_claims(fit, table) == (0, 1)


def test_repeats_of_a_subject_are_no_further_evidence():
    found = []
    for seed in range(20):
        X, y, *_ = known_table(seed, 40, 20, effects=2, snr=4)
        fit = fit_path(X.repeat(4, 0), y.repeat(4), Scad(), groups=np.arange(160) // 4, fdr=0.1)
        found.append(fit.discoveries == fit_path(X, y, Scad(), fdr=0.1).discoveries != [])
    assert all(found) and "40 groups" in str(fit.notices)


def test_frequencies_tell_true_columns_from_lucky_ones():
    X, y, truth, _ = known_table(0, 120, 200, effects=3, snr=5)
    fit = fit_path(np.column_stack([X, X[:, truth != 0][:, 0]]), y, L1(), fdr=0.1, resamples=20)
    shares = fit.frequency[fit.best, :200]
    assert (shares[truth != 0] == 1).all() and shares[truth == 0].mean() < 0.2
    rows = fit.variables()
    assert rows["name"][:3].tolist() == fit.discoveries[:3] and ["x201"] in [
        r["alike"] for r in rows
    ]
    assert fit.without_unused().variables() == rows == fit.to_dict()["variables"]
    assert fit_path(X, y, L1(), [50.0], fdr=0.1).discoveries == fit.discoveries
