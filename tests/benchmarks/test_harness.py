import numpy as np
import pytest
from benchmarks.harness import Row, best_time
from benchmarks.path_problems import generated, kkt_residual

from sparsephase.solvers.descent.path import solve_path
from sparsephase.theory.penalties import Scad


def test_a_row_says_whether_its_target_is_met():
    assert Row("work", 1.0, "peer", 4.0, target=4).verdict == "4× met"
    assert Row("work", 1.0, "peer", 3.9, target=4).verdict == "4× MISSED"
    assert Row("work", 1.0, "peer", 3.9).verdict == ""


def test_best_time_takes_the_least_within_the_budget():
    clock = iter([0, 5, 5, 7, 7, 11]).__next__
    assert best_time(lambda: "result", budget=10, clock=clock) == (2, "result")


def test_the_residual_tells_a_solution_from_a_near_miss_or_a_short_path():
    problem, penalty = generated(30, 10, 3, span=10), Scad()
    coef = solve_path(problem.A, problem.y, penalty, problem.lams).coef
    assert kkt_residual(problem, penalty, coef) <= 1e-6
    assert kkt_residual(problem, penalty, coef[:-1]) == np.inf
    coef[-1, np.abs(coef[-1]).argmax()] += 1e-3
    assert kkt_residual(problem, penalty, coef) * problem.lams[0] == pytest.approx(1e-3, rel=0.4)
