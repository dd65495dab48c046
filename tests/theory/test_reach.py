"""What theory recommends, against what coordinate descent finds."""

from dataclasses import replace

import numpy as np
import pytest
from benchmarks.recommendations import RECOMMENDERS, judged, random_settings, simulated_error

from sparsephase.theory import (
    L1,
    PENALTIES,
    Ensemble,
    Horseshoe,
    Mcp,
    Phase,
    Scad,
    bayes_error,
    best_lam,
    best_point,
    least_error,
    phase_map,
    solve_replica,
)

DENSE = Ensemble(0.5, 0.35, 1e-4)


def ratio(family, point, ensemble):
    return simulated_error(family, point, ensemble, n=1000, trials=3) / point.eps_x


def test_a_stable_point_past_a_barrier_is_out_of_reach():
    ensemble = Ensemble(0.18, 0.1, 1e-5)
    point = solve_replica(Mcp(0.00685, 3.4344), ensemble)
    assert point.phase == Phase.STABLE and not point.reachable
    assert ratio(Mcp, point, ensemble) > 1000


@pytest.mark.parametrize(
    ("penalty", "ensemble", "stretch"),
    [
        (Scad(0.3, 3), Ensemble(0.5, 0.2, 0.01, 5), Phase.UNSTABLE),
        (Scad(0.1, 2.21), Ensemble(0.33, 0.057, 1e-5, signal="binary"), Phase.NONE),
        (Horseshoe(0.05, 1.7), Ensemble(0.7, 0.2, 1e-5, signal="binary"), Phase.NONE),
    ],
)
def test_annealing_can_cross_a_stretch_that_is_not_stable(penalty, ensemble, stretch):
    path = solve_replica(penalty, ensemble, np.geomspace(5, penalty.lam, 100))
    assert stretch in path.phase and path.reachable[-1]
    assert ratio(type(penalty), solve_replica(penalty, ensemble), ensemble) < 2


@pytest.mark.parametrize("family", PENALTIES.values())
def test_no_recommendation_beats_bayes_optimal_amp(family):
    for recommend in RECOMMENDERS.values():
        assert not recommend(family(0.03, 4), DENSE).eps_x < bayes_error(DENSE)  # NaN if none
    assert ratio(family, best_point(family, DENSE), DENSE) == pytest.approx(1, abs=0.2)


def test_recommended_points_simulate_as_predicted_on_random_settings():
    found = [
        judged(recommend, penalty, ensemble, n=1000, trials=2)
        for penalty, ensemble in random_settings(7, 8)
        for recommend in RECOMMENDERS.values()
    ]
    ratios = [ratio for ratio, near in filter(None, found) if not near]
    assert len(ratios) >= 16 and max(ratios) < 2


def test_the_least_error_at_one_width_is_reached_at_its_own_a():
    penalty = Mcp(0.1, 3)
    for alpha in np.linspace(0.15, 0.3, 16):
        ensemble = Ensemble(alpha, 0.1, 1e-5)
        lams = np.geomspace(0.29, 1e-4, 60)
        each = [solve_replica(Mcp(lam, 0.3 / lam), ensemble) for lam in lams]
        least = min((point.eps_x for point in each if point.reachable), default=np.nan)
        best = least_error(penalty, ensemble)
        assert best.eps_x == pytest.approx(least, rel=0.05, nan_ok=True)
        if best.reachable:
            assert solve_replica(Mcp(best.lam, best.a), ensemble).reachable


def test_of_points_that_tie_the_best_is_not_at_the_edge_of_reach():
    ensemble = Ensemble(0.33, 0.057, 1e-6, signal="binary")
    best = best_point(Scad, ensemble)
    assert solve_replica(Scad(1.5 * best.lam, best.a), replace(ensemble, alpha=0.28)).reachable


def test_the_best_a_has_measurements_to_spare():
    ensemble = Ensemble(0.118, 0.041, 5e-6)
    best = best_point(Mcp, ensemble)
    assert best_lam(Mcp(a=best.a), replace(ensemble, alpha=0.112)).eps_x < 2 * best.eps_x


def test_a_map_outlines_the_hard_region_and_keeps_its_lines_out_of_it():
    lams, a_values = np.geomspace(0.001, 5, 40), np.geomspace(2.1, 50, 12)
    plane = phase_map(Scad, DENSE, lams, a_values)
    hard = (plane.solutions.phase == Phase.STABLE) & ~plane.solutions.reachable
    assert np.nanmax(plane.hard.outline[0]) == pytest.approx(
        plane.solutions.lam[hard].max(), rel=0.25
    )
    assert plane.least_error.eps_x == pytest.approx(
        [best_lam(Scad(a=a), DENSE).eps_x for a in a_values], rel=0.02
    )
    lasso = phase_map(L1, DENSE, lams, a_values)
    assert lasso.solutions.reachable.all() and lasso.hard.outline.size == 0


def test_a_small_fp_can_be_mostly_false_discoveries():
    best = best_lam(L1(), Ensemble(0.1, 0.008, 0.1), by_r=True)
    false, true = 0.992 * best.fp, 0.008 * best.tp
    assert best.fp < 0.1 and best.fdr == pytest.approx(false / (false + true)) and best.fdr > 0.8
    assert solve_replica(L1(1000), DENSE).fdr == 0
