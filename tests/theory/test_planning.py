"""Theory's plan, against formulas that need no replica equations."""

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.stats import norm

from sparsephase.theory import L1, PENALTIES, Mcp, solve_replica
from sparsephase.theory.planning import (
    Scenario,
    Tradeoff,
    as_planned,
    best_power,
    effect_sizes,
    predict,
)


@pytest.mark.parametrize("signal", ["equal", "gaussian"])
@pytest.mark.parametrize("n", [2000, 10**8])
def test_with_weak_effects_the_plan_is_that_of_z_tests(signal, n):
    """The other effects add no noise worth counting, so each column is tested on its own."""
    k, snr, power, fdr = 50, 0.005, 0.5, 0.1
    cut = norm.isf(fdr / (1 - fdr) * k * power / (n - k) / 2)
    size = cut if signal == "equal" else np.sqrt((cut / norm.isf(power / 2)) ** 2 - 1)
    row = predict(Mcp, Scenario(n, k, snr, power=power, fdr=fdr, signal=signal))
    assert row["m"] == pytest.approx(size**2 * k / snr, rel=0.01)
    assert row["fit_m"] == pytest.approx(row["m"], rel=0.01)


def test_the_lasso_plan_is_close_to_the_plain_replica_one():
    def excess(m):
        ensemble = Scenario(5000, 40, 5, round(m)).ensemble()
        path = solve_replica(L1(), ensemble, np.geomspace(20, 2, 2000))
        return path.tp[path.fdr <= 0.1].max() - 0.9

    plain = brentq(excess, 500, 900, xtol=1)
    assert plain <= predict(L1, Scenario(5000, 40, 5))["m"] < 1.03 * plain


@pytest.mark.parametrize("family", PENALTIES.values())
def test_the_answer_is_the_least_and_its_point_is_reachable_with_fewer_samples(family):
    scenario = Scenario(1000, 12, 8)
    row = predict(family, scenario)
    penalty = as_planned(family, row)
    assert row["power"] >= 0.9 and row["fdr"] <= 0.1
    assert best_power(penalty, scenario.at(row["m"] - 1)) < 0.9
    for m in row["m"], round(0.95 * row["m"]):
        assert solve_replica(penalty, scenario.at(m).ensemble(), row["lam"]).reachable


def test_the_three_questions_agree():
    m = predict(L1, Scenario(2000, 30, 3))["m"]
    assert predict(L1, Scenario(2000, None, 3, m))["k"] == 30
    assert predict(L1, Scenario(2000, 30, None, m))["snr"] == pytest.approx(3, rel=0.02)
    assert predict(L1, Scenario(2000, 30, 3, m))["power"] == pytest.approx(0.9, abs=0.005)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(5000, 40, 0.01, power=0.999, signal="laplace"),
        Scenario(5000, 40, None, 60),
        Scenario(5000, None, 0.01, 60),
    ],
)
def test_a_goal_that_cannot_be_met_has_no_answer(scenario):
    row = predict(Mcp, scenario)
    assert [row[name] for name in (scenario.unknown, "lam", "a", "power")] == [None] * 4


def test_the_best_lam_keeps_to_the_rate_and_to_reliable_points():
    lams, nan = np.array([8.0, 4, 2, 1]), np.nan
    path = Tradeoff(lams, np.array([0.2, 0.4, nan, 1]), np.array([0.05, 0.2, nan, 0.3]))
    assert path.best(0.1) == pytest.approx((32**0.5, 0.3, 0.1))
    assert path.best(0.25).power == 0.4
    assert path.best(0.01).power == 0


def test_listed_sizes_are_taken_in_turn():
    drawn = effect_sizes([3, -1, 0, 1]).draw(np.random.default_rng(0), 6)
    assert np.sort(abs(drawn)) * np.sqrt(11 / 3) == pytest.approx([1, 1, 1, 1, 3, 3])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"k": 100}, "k must be a whole number from 1 to 99"),
        ({"k": 2.5}, "k must be"),
        ({"snr": np.nan}, "snr must be"),
        ({"power": 90}, "power must be"),
        ({"snr": None}, "at least two"),
        ({"signal": "cauchy"}, "signal must be"),
    ],
)
def test_a_bad_scenario_names_its_fault(given, cause):
    with pytest.raises(ValueError, match=cause):
        Scenario(**{"n": 100, "k": 5, "snr": 2} | given)
