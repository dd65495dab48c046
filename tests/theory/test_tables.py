"""Results as a notebook sees them."""

import numpy as np
import pytest

from sparsephase import theory
from sparsephase.solvers import amp, make_instance, solve_path
from sparsephase.theory import L1, Ensemble, Horseshoe, Scad

USUAL = Ensemble(0.5, 0.2, 0.1, 5)


def test_replica_takes_a_list_for_any_parameter():
    rows = theory.replica_table([Scad(a=5), L1()], USUAL, alpha=[0.5, 0.7], ridge=0.1, lam=[0.7, 2])
    assert list(rows.to_frame())[:3] == ["penalty", "alpha", "lam"] and len(rows) == 8
    alone = theory.solve_replica(Scad(2, 5, 0.1), Ensemble(0.7, 0.2, 0.1, 5))
    assert rows[3]["penalty"] == "scad" and rows["eps_x"][3] == pytest.approx(alone.eps_x)
    with pytest.raises(ValueError, match="alhpa"):
        theory.replica_table(Scad(), USUAL, alhpa=[0.5])


def test_boundary_takes_a_list_for_any_parameter():
    rows = theory.boundary_table(
        Horseshoe(), [0.1, 0.2], tau=[1, 0.3], signal=["gaussian", "binary"]
    )
    assert rows["tau"].tolist() == [1] * 4 + [0.3] * 4
    assert rows[7]["alpha_c"] == theory.alpha_c(0.2, Horseshoe.from_tau(0.3), signal="binary")


def test_results_are_short_and_tables_become_frames():
    problem, grid = make_instance(USUAL, 200), np.geomspace(3, 9, 20)
    tables = {
        400: theory.phase_map(Scad, USUAL, grid, grid),
        1: theory.best_point(Scad, USUAL),
        4: theory.least_error_map(L1(), USUAL, [0.1, 0.2], [0.5, 0.6]),
        50: theory.state_evolution(Scad(), USUAL, 50),
        2: theory.best_tau([0.1, 0.2]),
        100: solve_path(problem.A, problem.y, Scad()),
        20: theory.boundary_table(L1(), 1 / grid),
    }
    for rows, table in tables.items():
        assert len(table.to_frame()) == rows
    for result in *tables.values(), problem, amp(problem.A, problem.y, L1(), regression=True):
        assert len(repr(result)) < 600
