import math

import numpy as np
import pytest
from quadrature import table
from scipy import integrate, special, stats

from sparsephase.theory import (
    L1,
    PENALTIES,
    SIGNALS,
    ConditionError,
    Ensemble,
    Horseshoe,
    Scad,
    alpha_bayes,
    alpha_c,
    bayes_error,
    best_point,
    fpr,
    kappa,
    prior_kappa,
)
from sparsephase.theory.scale_priors import PRIOR_FAMILIES


def test_boundary_and_fpr_match_the_reference():
    for row in table("boundary"):
        bias = kappa(PENALTIES[row["penalty"]](row["lam"], row["a"]), row["signal_var"])
        found = bias, alpha_c(row["rho"], bias), fpr(row["alpha"], row["rho"], bias)
        assert found == pytest.approx((row["kappa"], row["alpha_c"], row["fpr"]), rel=1e-6, abs=0)


def test_horseshoe_kappa_is_the_constant_in_the_papers_eq_22():
    printed = 5 / 2 - math.exp(4) * special.erfc(2) / 2 - 2 / math.sqrt(math.pi)
    assert 2 * kappa(Horseshoe()) == pytest.approx(printed, rel=1e-9)


def test_boundary_holds_over_the_whole_range_of_rho_and_tau():
    rho = np.linspace(0.001, 0.99, 300)
    lines = np.array(
        [alpha_c(rho, kappa(Horseshoe.from_tau(t))) for t in np.geomspace(0.01, 100, 30)]
    )
    assert np.all(np.diff(lines, axis=0) > 0) and np.all(np.diff(lines, axis=1) > 0)
    assert np.all((rho < lines) & (lines < alpha_c(rho)))


def test_fpr_starts_at_the_boundary_and_falls():
    edge = float(alpha_c(0.1))
    assert np.isnan(fpr(edge - 1e-9, 0.1))
    # At the boundary the estimate has as many non-zeros as there are measurements (Eq. 23).
    assert 0.1 + 0.9 * fpr(edge + 1e-12, 0.1) == pytest.approx(edge, abs=1e-5)
    assert np.all(np.diff(fpr(np.linspace(edge + 1e-6, 3, 100), 0.1)) < 0)


@pytest.mark.parametrize("penalty", [Scad(), Horseshoe()])
def test_other_signals_move_every_boundary_but_l1s(penalty):
    def force(w):
        return (penalty.slope(w, penalty.lam, penalty.a) / penalty.lam) ** 2

    density = stats.expon(scale=math.sqrt(3 / 2)).pdf
    laplace = integrate.quad(lambda w: force(w) * density(w), 0, 60, points=[1, 3.7])[0]
    assert kappa(penalty, 3, "laplace") == pytest.approx(laplace, rel=1e-6)
    assert kappa(penalty, 3, "binary") == pytest.approx(force(math.sqrt(3)))
    assert [kappa(L1(), 3, signal) for signal in SIGNALS] == pytest.approx([1] * len(SIGNALS))


def test_bayes_boundary_matches_the_reference():
    rows = table("bayes_amp_boundary")
    assert alpha_bayes([r["rho"] for r in rows]) == pytest.approx(
        [r["alpha"] for r in rows], abs=1e-5
    )


def test_bayes_boundary_of_a_dense_binary_signal_matches_its_closed_form_mmse():
    z, weights = special.roots_hermitenorm(150)
    snr = np.linspace(0.5, 4, 2000)[:, None]
    mmse = 1 - np.tanh(snr + np.sqrt(snr) * z) @ weights / weights.sum()
    assert alpha_bayes(1 - 1e-9, "binary") == pytest.approx((mmse * snr[:, 0]).max(), abs=1e-5)


def test_bayes_error_is_ridge_regressions_for_a_dense_gaussian_signal():
    alpha, noise = 2.0, 0.3
    # s² = noise + s²/(1 + s²)/α is a quadratic.
    variance = max(np.roots([1, 1 - noise - 1 / alpha, -noise]))
    assert bayes_error(Ensemble(alpha, 1 - 1e-12, noise)) == pytest.approx(
        variance / (1 + variance) / 2
    )


@pytest.mark.parametrize("signal", SIGNALS)
def test_bayes_amp_beats_the_penalties_and_recovers_above_its_boundary(signal):
    ensemble = Ensemble(0.5, 0.2, 0.1, 5, signal)
    assert 0 < bayes_error(ensemble) < best_point(Scad, ensemble).eps_x
    edge = float(alpha_bayes(0.2, signal))
    below, above = (bayes_error(Ensemble(edge * f, 0.2, signal=signal)) for f in (0.99, 1.01))
    assert below > 1e-3 and above < 1e-12


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("tau", [0.01, 1, 100])
def test_half_cauchy_is_the_horseshoe_and_half_normal_is_l1(signal, tau):
    horseshoe = kappa(Horseshoe.from_tau(tau), 2, signal)
    assert PRIOR_FAMILIES["student"].kappa(1, tau, 2, signal) == pytest.approx(horseshoe, abs=1e-6)
    assert PRIOR_FAMILIES["stretched"].kappa(2, tau, 2, signal) == pytest.approx(1, abs=1e-6)


def test_a_scipy_log_density_works_as_it_is():
    assert prior_kappa(stats.halfcauchy.logpdf) == pytest.approx(kappa(Horseshoe()), abs=1e-6)


@pytest.mark.parametrize("family", PRIOR_FAMILIES.values())
def test_lighter_tails_leave_more_bias_over_the_sliders_range(family):
    for tau in (0.01, 1, 100):
        kappas = [family.kappa(shape, tau, 1, "gaussian") for shape in np.geomspace(0.05, 50, 8)]
        assert np.all(np.diff(kappas) > 0)


@pytest.mark.parametrize(
    ("log_density", "condition"),
    [
        (lambda scale: -scale, 1),
        (lambda scale: np.log(scale) - scale**2, 1),
        (lambda scale: -(scale**4), 1),
        (lambda scale: 0.0, 1),
        (lambda scale: np.log(np.exp(-(scale**2)) + 1e-3 / (1 + scale**2 / 100)), 2),
    ],
)
def test_a_prior_outside_the_theory_is_told_which_condition_it_breaks(log_density, condition):
    with pytest.raises(ConditionError, match=f"condition {condition}") as raised:
        prior_kappa(log_density)
    assert raised.value.condition == condition
