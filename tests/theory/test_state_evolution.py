"""State evolution, and the line that it lets AMP reach."""

import numpy as np
import pytest
from scipy.optimize import minimize

from sparsephase.theory import (
    L1,
    PENALTIES,
    SIGNALS,
    Ensemble,
    Horseshoe,
    Mcp,
    Scad,
    alpha_amp,
    alpha_bayes,
    alpha_c,
    best_tau,
    kappa,
    solve_replica,
    state_evolution,
)

RHOS = np.array([0.001, 0.01, 0.05, 0.1, 0.3, 0.6, 0.9, 0.99])
RECOVERY_PENALTIES = [
    L1(),
    Scad(),
    Scad(0.1, 1.1),
    Mcp(),
    Mcp(0.1, 1.0),
    *map(Horseshoe.from_tau, (100, 1, 0.3, 0.01)),
]


@pytest.mark.parametrize("family", PENALTIES.values())
@pytest.mark.parametrize("alpha, rho", [(0.5, 0.2), (0.05, 0.005), (2.0, 0.5)])
def test_regression_ends_at_the_replica_solution(family, alpha, rho):
    penalty, ensemble = family(1.2, 6.0), Ensemble(alpha, rho, 0.1, 5.0)
    evolution = state_evolution(penalty, ensemble, 500, regression=True)
    replica = solve_replica(penalty, ensemble)
    assert evolution.mse[-1] / 2 == pytest.approx(replica.eps_x, rel=1e-6)
    assert evolution.theta[-1] == pytest.approx(replica.theta, rel=1e-6)


def test_regression_without_a_solution_ends_in_nan():
    evolution = state_evolution(Scad(0.05, 2.1), Ensemble(0.5, 0.2, 0.1, 5.0), regression=True)
    assert np.isfinite(evolution.mse[0]) and np.isnan(evolution.mse[-1])


@pytest.mark.parametrize("penalty", RECOVERY_PENALTIES, ids=repr)
@pytest.mark.parametrize("signal", SIGNALS)
def test_the_reachable_line_is_where_the_steps_start_to_succeed(penalty, signal):
    for rho in (0.01, 0.1, 0.5):
        line = float(alpha_amp(rho, penalty, 2.0, signal))
        above, below = (
            state_evolution(penalty, Ensemble(line * factor, rho, 0, 2.0, signal), 1500).mse[-1]
            for factor in (1.02, 0.98)
        )
        assert above < 1e-12 and below > 1e-7


@pytest.mark.parametrize("penalty", RECOVERY_PENALTIES, ids=repr)
@pytest.mark.parametrize("signal", SIGNALS)
def test_the_reachable_line_rises_and_lies_above_both_limits(penalty, signal):
    line = alpha_amp(RHOS, penalty, signal=signal)
    assert np.all(np.diff(line) > -1e-6) and np.all(line < 1.0001)
    assert np.all(line >= alpha_c(RHOS, kappa(penalty, signal=signal)))
    assert np.all(line > alpha_bayes(RHOS, signal))


@pytest.mark.parametrize("penalty", RECOVERY_PENALTIES, ids=repr)
@pytest.mark.parametrize("signal", SIGNALS)
def test_the_error_falls_at_a_steady_rate_far_below_rounding(penalty, signal):
    mse = state_evolution(penalty, Ensemble(0.6, 0.1, signal=signal), 1000).mse
    assert np.all(mse > 0) and mse[-1] < 1e-55
    rates = np.diff(np.log(mse[(mse < 1e-24) & (mse > 1e-55)]))
    assert rates == pytest.approx(rates[0], rel=0.01)


@pytest.mark.parametrize("penalty", [L1(), Horseshoe(), Scad(), Mcp()], ids=repr)
def test_gentle_penalties_have_no_hard_region(penalty):
    assert np.array_equal(alpha_amp(RHOS, penalty), alpha_c(RHOS, kappa(penalty)))


def least_relative_error(family, s, rho):
    """mse/s² at the best threshold and a, summed on a grid."""
    r, step = np.linspace(0, 8, 8001, retstep=True)

    def relative_error(choice):
        eta = family(choice[0] * s, family.a_offset + 1 / choice[1]).score(r)
        total = rho
        for weight, variance in ((1 - rho, 0), (rho, 1)):
            spread = variance + s * s
            mass = 2 * step * np.exp(-r * r / (2 * spread)) / np.sqrt(2 * np.pi * spread)
            total += weight * mass @ (eta * (eta - 2 * r * variance / spread))
        return total / s**2

    bounds = [(0.1, 5), (0.01, 0.99)]
    return minimize(relative_error, [1.5, 0.4], bounds=bounds, method="Nelder-Mead").fun


@pytest.mark.parametrize("penalty", [Horseshoe.from_tau(0.05), Mcp(0.1, 1.0)], ids=repr)
@pytest.mark.parametrize("rho, gap", [(0.01, 0.001), (0.1, 0.0005), (0.4, 0.003), (0.8, 0.003)])
def test_no_schedule_of_threshold_and_a_could_reach_much_lower(penalty, rho, gap):
    noises = (0.12, 0.15, 0.19, 0.23, 0.26, 0.29, 0.32)
    floor = max(least_relative_error(type(penalty), s, rho) for s in noises)
    assert floor - 1e-4 < alpha_amp(rho, penalty) < floor + gap


def test_only_the_penalty_against_the_signal_counts():
    assert alpha_amp(0.1, Horseshoe.from_tau(3), signal_var=100) == pytest.approx(
        alpha_amp(0.1, Horseshoe.from_tau(0.3))
    )


@pytest.mark.parametrize("signal", ["gaussian", "binary"])
def test_best_tau_reaches_as_low_as_any(signal):
    rhos = np.array([0.05, 0.2])
    best = best_tau(rhos, signal=signal)
    scan = [alpha_amp(rhos, Horseshoe.from_tau(t), 1, signal) for t in np.geomspace(0.01, 100, 60)]
    assert best.alpha == pytest.approx(np.min(scan, axis=0), rel=3e-3)
    for rho, tau, alpha in zip(rhos, *best, strict=True):
        assert alpha_amp(rho, Horseshoe.from_tau(tau), 1, signal) == pytest.approx(alpha)
        assert alpha_amp(rho, Horseshoe.from_tau(1.5 * tau), 1, signal) > alpha
