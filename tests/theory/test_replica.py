from dataclasses import replace

import numpy as np
import pytest
import quadrature
from scipy import integrate, stats

from sparsephase.theory import (
    L1,
    PENALTIES,
    SIGNALS,
    Ensemble,
    Horseshoe,
    Mcp,
    Phase,
    Scad,
    alpha_c,
    at_crossings,
    best_lam,
    best_point,
    existence_limits,
    fpr,
    has_other_solutions,
    kappa,
    least_error,
    least_error_map,
    phase_map,
    solve_replica,
)
from sparsephase.theory.channel import averages
from sparsephase.theory.saddle import attractors, problem

USUAL = Ensemble(0.5, 0.2, 0.1, 5)
every_penalty = pytest.mark.parametrize("family", PENALTIES.values())


def setting(row):
    penalty = PENALTIES[row["penalty"]](row.get("lam", 1), row["a"])
    return penalty, Ensemble(row["alpha"], row["rho"], row["noise"], row["signal_var"])


def test_solutions_match_the_reference():
    for row in quadrature.table("replica"):
        solved = solve_replica(*setting(row))
        assert str(Phase(solved.phase)) == row["phase"]
        for name in ("eps_x", "eps_y", "eps_loo", "tp", "fp", "at") * (row["phase"] != "none"):
            assert getattr(solved, name) == pytest.approx(row[name], rel=1e-6, abs=0)


def test_at_line_matches_the_reference_at_every_crossing():
    for row in quadrature.table("at_line"):
        assert list(at_crossings(*setting(row))) == pytest.approx(row["lam_at"], rel=1e-6)


@every_penalty
@pytest.mark.parametrize("signal", SIGNALS)
def test_averages_match_sampling(family, signal):
    rng, size, rho, theta, s = np.random.default_rng(0), 400_000, 0.3, 1.8, 0.6
    penalty, ensemble = family(0.5, 4), Ensemble(0.5, rho, 0, 2, signal)
    x0 = np.sqrt(2) * SIGNALS[signal].draw(rng, size) * (rng.random(size) < rho)
    r = x0 + s * rng.standard_normal(size)
    x = penalty.score(r, theta)
    gain = (penalty.score(r + 1e-7, theta) - x) / 1e-7
    samples = (x - x0) ** 2, gain, gain**2, x[x0 != 0] != 0, x[x0 == 0] != 0
    exact = averages(penalty.form, penalty.lam, penalty.a, theta, s, rho, ensemble.non_zeros())
    for sample, mean in zip(samples, exact, strict=True):
        assert abs(sample.mean() - mean) < 4 * sample.std() / np.sqrt(sample.size)


def random_settings(family, count, signals=("gaussian",)):
    """Over every slider's whole range."""
    rng = np.random.default_rng(family().form.code)
    for i in range(count):
        logs = rng.uniform(
            np.log([0.02, 0.001, 1e-5, 0.01, 1e-3]), np.log([3, 0.99, 10, 1000, 998])
        )
        alpha, rho, noise, variance, a = np.exp(logs)
        ensemble = Ensemble(alpha, rho, noise * (i % 4 > 0), variance, signals[i % len(signals)])
        yield family(1, family.least_a() + a), ensemble


@every_penalty
def test_no_holes_and_no_false_roots_anywhere(family):
    lams = np.geomspace(20, 0.001, 40)
    for penalty, ensemble in random_settings(family, 150, ("gaussian", "binary", "gaussian")):
        solved, p = solve_replica(penalty, ensemble, lams), problem(penalty, ensemble)
        for lam, theta, s, eps_x in zip(lams, solved.theta, solved.s, solved.eps_x, strict=True):
            if np.isnan(theta):
                assert not family.is_convex() and not attractors(lam, penalty.a, p)
                continue
            gain = averages(p.form, lam, penalty.a, theta, s, p.rho, p.non_zeros)[1]
            assert 1 - 1 / theta == pytest.approx(gain / p.alpha, abs=1e-6)
            assert s**2 == pytest.approx(
                p.noise + 2 * eps_x / p.alpha, rel=1e-6, abs=1e-18 * p.scale**2
            )


@every_penalty
def test_a_point_does_not_depend_on_the_other_lams_asked_for(family):
    lams = np.geomspace(0.001, 20, 9)
    for penalty, ensemble in random_settings(family, 30):
        alone = [solve_replica(replace(penalty, lam=lam), ensemble).s for lam in lams]
        assert solve_replica(penalty, ensemble, lams).s == pytest.approx(
            alone, rel=1e-5, nan_ok=True
        )


@every_penalty
def test_scipy_agrees_away_from_the_reference_settings(family):
    for penalty, ensemble in random_settings(family, 12):
        noisy = replace(ensemble, noise=ensemble.noise + 1e-3)
        if np.isfinite(lam := best_lam(penalty, noisy).lam):
            # The best λ can lie on the continuity limit, where quad over r fails; see below.
            best = solve_replica(penalty, noisy, 1.05 * lam)
            theta, s = float(best.theta), float(best.s)
            at_best = replace(penalty, lam=best.lam)
            mse, gain, squared = quadrature.averages(
                at_best, theta, s, ensemble.rho, ensemble.signal_var
            )
            ours = 2 * best.eps_x, ensemble.alpha * (1 - 1 / theta), ensemble.alpha * best.at
            assert ours == pytest.approx((mse, gain, squared()), rel=1e-6, abs=1e-8)


@pytest.mark.parametrize("gap", [1e-2, 1e-4, 1e-7])
def test_the_horseshoes_at_number_holds_close_to_the_continuity_limit(gap):
    penalty, s = Horseshoe(0.5, 3), 1.0
    theta = 3 * (1 - gap)

    def over_log_output(log_w):
        w = np.exp(log_w)
        r = w + theta * penalty.slope(w, 0.5, 3)
        return 2 * w * stats.norm.pdf(r, scale=s) / (1 + theta * penalty.curvature(w, 0.5, 3))

    exact = integrate.quad(over_log_output, -40, 3, limit=200)[0]
    ours = averages(penalty.form, 0.5, 3.0, theta, s, 0.0, USUAL.non_zeros())[2]
    assert ours == pytest.approx(exact, rel=1e-6)


def test_two_roots_just_past_a_fold_are_not_stepped_over():
    ensemble = Ensemble(
        0.34521717992858525, 0.013199837989239897, 2.116665694787376, 0.029931612105328832
    )
    solved = solve_replica(Scad(a=7.739536401611849), ensemble, np.geomspace(20, 1e-3, 40)[:14])
    assert Phase.NONE not in solved.phase


def test_other_solutions_count_only_if_they_are_stable():
    assert has_other_solutions(Scad(0.03, 100), Ensemble(0.3, 0.1, 0.001, signal="binary"))
    # The first has a second solution, which repels.
    assert not any(has_other_solutions(p, USUAL) for p in (Scad(0.5, 5), Scad(3, 5), L1(0.5)))


def test_the_branch_from_large_lam_is_shown():
    penalty = Scad(0.5, 5)
    followed = None
    for lam in np.geomspace(4, 0.5, 25):
        followed = quadrature.solve(Scad(lam, 5), USUAL, followed)[:2]
    solved = solve_replica(penalty, USUAL)
    assert (solved.theta, solved.s) == pytest.approx(followed, rel=1e-6)


def test_the_solution_ends_at_the_existence_limit():
    (limit,) = existence_limits(Mcp(a=3), USUAL)
    solved = solve_replica(Mcp(a=3), USUAL, [limit * 1.0001, limit / 1.0001])
    assert list(solved.phase) == [Phase.UNSTABLE, Phase.NONE]


@every_penalty
def test_minima_match_a_search_of_a_fine_grid(family):
    penalty = family(1, 6)
    grid = solve_replica(penalty, USUAL, np.geomspace(0.05, 3, 4000))
    stable = grid.phase == Phase.STABLE
    assert best_lam(penalty, USUAL).eps_x == pytest.approx(grid.eps_x[stable].min(), rel=1e-4)
    assert best_lam(penalty, USUAL, by_r=True).r == pytest.approx(grid.r[stable].min(), rel=1e-3)
    best = best_point(family, USUAL)
    at_each_a = [best_lam(family(1, a), USUAL).eps_x for a in np.geomspace(2.1, 1000, 60)]
    assert best.phase == Phase.STABLE and best.eps_x <= min(at_each_a) * (1 + 1e-6)


def test_a_maps_lines_pass_through_every_crossing():
    ensemble = replace(USUAL, noise=0.01)
    plane = phase_map(Scad, ensemble, np.geomspace(0.05, 5, 80), [2.8, 3, 3.3, 5])
    for found, exact in (plane.not_stable, at_crossings), (plane.no_solution, existence_limits):
        lam, a = found.line
        crossings = np.unique(lam[np.isclose(a, 3)].round(9))[::-1]
        assert crossings == pytest.approx(exact(Scad(a=3), ensemble), rel=2e-3)


def test_weak_noise_and_a_weak_penalty_give_the_noiseless_fpr():
    width = np.sqrt(8)
    solved = solve_replica(Horseshoe(1e-5, width / 1e-5), Ensemble(0.5, 0.1))
    assert solved.fp == pytest.approx(fpr(0.5, 0.1, kappa(Horseshoe())), rel=1e-3)


def test_noise_rounds_the_recovery_transition():
    edge = float(alpha_c(0.1, kappa(Horseshoe())))
    alphas = np.array([edge - 0.04, edge + 0.04])
    for noise, least_drop, most_drop in (1e-8, 1e4, np.inf), (0.01, 1, 3):
        below, above = least_error_map(Horseshoe(), Ensemble(1, 0.1, noise), [0.1], alphas).eps_x[
            :, 0
        ]
        assert least_drop < below / above < most_drop
    best = least_error(Horseshoe(), Ensemble(0.4, 0.1, 0.01))
    assert best.a * best.lam == pytest.approx(np.sqrt(8)) and best.phase == Phase.STABLE


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: Ensemble(0.5, 1.0), "rho"),
        (lambda: Ensemble(0.5, 0.2, -1), "noise"),
        (lambda: Ensemble(0.5, 0.2, signal="cauchy"), "signal"),
        (lambda: solve_replica(Scad(a=2), USUAL), "a must be above 2"),
        (lambda: solve_replica(Scad(), USUAL, [1, np.nan]), "lams"),
        (lambda: phase_map(Scad, USUAL, [1], [3, 4]), "two values"),
    ],
)
def test_bad_input_is_named(call, named):
    with pytest.raises(ValueError, match=named):
        call()
