"""Plans against generated studies, on random columns and on a pilot's."""

from dataclasses import replace

import numpy as np
import pytest
from own_penalties import Log

from sparsephase.solvers import pilot_diagram, plan_study, solve_path
from sparsephase.solvers.planning.pilot import pilot_matrix, shrinkage
from sparsephase.solvers.planning.trials import PowerTrials
from sparsephase.theory import L1, Mcp
from sparsephase.theory.planning import Scenario


def blocks(rows, count, correlation, seed=0):
    rng = np.random.default_rng(seed)
    shared = rng.standard_normal((rows, count // 5)).repeat(5, axis=1)
    return correlation**0.5 * shared + (1 - correlation) ** 0.5 * rng.standard_normal((rows, count))


def replay(row, n, studies=60):
    """The mean power and rate at a row's own m, λ and a, on problems made here."""
    rng, m, k, found = np.random.default_rng(1), row["m"], row["k"], []
    penalty = Mcp(a=row["a"]) if row["a"] else L1()
    for _ in range(studies):
        A = rng.standard_normal((m, n)) / m**0.5
        y = A[:, :k].sum(axis=1) * (row["snr"] * m / k) ** 0.5 + rng.standard_normal(m)
        chosen = solve_path(A, y, penalty, [row["lam"]]).coef[0] != 0
        found.append((chosen[:k].mean(), chosen[k:].sum() / max(chosen.sum(), 1)))
    return np.mean(found, axis=0)


def test_a_planned_point_delivers_and_a_fifth_fewer_samples_do_not():
    for row in plan_study(400, 12, 4, penalty=[L1, Mcp]):
        power, fdr = replay(row, 400)
        assert power > 0.86 and fdr < 0.13
        power, fdr = replay(row | {"m": round(0.8 * row["m"])}, 400)
        assert power < 0.86 or fdr > 0.13


def test_simulation_bears_out_the_plan_and_the_procedure():
    for row in plan_study(300, 10, 1.5, power=0.8, penalty=[L1, Mcp], simulate=True, trials=60):
        assert row["source"] == "theory"
        assert row["m"] == pytest.approx(row["simulated_m"], rel=0.1)
        assert row["fit_power"] == pytest.approx(row["simulated_fit_power"], abs=0.08)


def test_with_correlated_columns_simulation_gives_the_answer():
    (row,) = plan_study(200, 6, 2, correlation=0.85, penalty=Mcp, trials=20)
    assert row["source"] == "simulation" and row["power"] >= 0.9 and row["fdr"] <= 0.1
    assert row["m"] > 1.3 * row["theory_m"]


def test_an_own_penalty_is_planned_for():
    lasso, own = plan_study(1000, 20, 5, penalty=[L1, Log])
    assert own["penalty"] == "log" and 0.5 * lasso["m"] < own["m"] < 0.9 * lasso["m"]


def test_the_control_variate_cuts_the_error_and_keeps_the_mean():
    scenario = Scenario(40, 8, 1, 600, signal="gaussian")
    series = PowerTrials.of(Mcp(), scenario, 0, None)
    runs = [series.run(trial) for trial in range(150)]
    trials = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    at = np.argmin(abs(series.lams() - 2.3))
    plain, corrected = trials["true"][:, at] / 8, series.powers(trials)[:, at]
    assert corrected.std() < plain.std() / 2
    assert corrected.mean() == pytest.approx(plain.mean(), abs=3 * plain.std() / 150**0.5)


def test_a_pilots_rows_are_its_own_until_more_are_needed():
    X = blocks(200, 20, 0.7) * np.arange(1, 21) + 5
    given = np.c_[X, np.ones(200), np.full(200, np.nan)]
    series = PowerTrials.of(L1(), Scenario(20, 2, 1, 200), 0, pilot_matrix(given))

    def columns(m):
        return replace(series, ensemble=replace(series.ensemble, alpha=m / 20)).instance(0).A

    assert columns(200) == pytest.approx((X - X.mean(0)) / X.std(0) / 200**0.5)
    more = columns(20_000)
    assert np.corrcoef(more[:200, 3], X[:, 3])[0, 1] == pytest.approx(1)
    assert np.corrcoef(more[200:].T) == pytest.approx(np.corrcoef(X.T), abs=0.07)


def test_chance_correlations_of_a_wide_pilot_are_not_passed_on():
    from sklearn.covariance import ledoit_wolf_shrinkage

    for correlation, least, most in (0, 0.9, 1), (0.9, 0.3, 0.8):
        X = blocks(40, 200, correlation)
        Z = (X - X.mean(0)) / X.std(0)
        assert least < shrinkage(Z) <= most
        assert shrinkage(Z) == pytest.approx(ledoit_wolf_shrinkage(Z))


def test_a_pilot_needs_more_samples_the_more_alike_its_columns():
    plain, alike = (
        plan_study(k=4, snr=2, pilot=blocks(400, 100, c), penalty=Mcp, trials=30)[0]
        for c in (0, 0.85)
    )
    assert plain["m"] == pytest.approx(plain["theory_m"], rel=0.15)
    assert alike["m"] > 1.5 * plain["m"]


def test_columns_that_repeat_each_other_never_meet_the_goal():
    X = blocks(30, 10, 0).repeat(4, axis=1)
    (row,) = plan_study(k=2, pilot=X, penalty=Mcp, trials=12)
    assert row["theory_snr"] < 10 and row["snr"] is None and row["last_tried"] == 1e4


def test_a_diagram_is_full_at_few_strong_effects_and_empty_at_many_weak_ones():
    rows = pilot_diagram(blocks(40, 100, 0), Mcp(), trials=8)
    power = {(row["k"], row["snr"]): row["power"] for row in rows}
    assert power[1, 32] == 1 and power[8, 0.25] < 0.1


def test_what_is_too_large_to_simulate_is_refused():
    with pytest.raises(ValueError, match="may have 150,000,000 cells"):
        plan_study(10**6, 40, 5, correlation=0.5)
