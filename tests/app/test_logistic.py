"""The logistic loss on the pages, in the commands and in simulation."""

from dataclasses import replace

import numpy as np
import pytest
from dragging import dragged_to

from sparsephase.app.figures import minima
from sparsephase.app.requests import decode
from sparsephase.app.routes import find_page
from sparsephase.app.tasks import replicas
from sparsephase.app.tasks.regression import Regression
from sparsephase.app.ui.figure import Axis
from sparsephase.app.ui.state import read_query
from sparsephase.solvers import plan_study, simulate_minima, simulate_recovery, simulate_regression
from sparsephase.solvers.planning.trials import PowerTrials
from sparsephase.theory import L1, Ensemble, Mcp, Scad, solve_replica
from sparsephase.theory.planning import Scenario, best_power

USUAL = Ensemble(2, 0.1, signal_var=100, loss="logistic")


def test_simulation_agrees_with_theory():
    (row,) = simulate_regression(Mcp(0.7, 25), USUAL, n=500, trials=12)
    (theory,) = solve_replica(Mcp(0.7, 25), USUAL).rows()
    assert row["converged"] == 12
    for key in "eps_x", "cosine", "train_loss", "test_loss", "misclassification", "tp", "fdr":
        assert abs(row[key] - theory[key]) < 3 * row[f"{key}_se"] < 0.3 * theory[key], key


def test_fits_run_away_where_theory_has_no_solution():
    assert np.isnan(solve_replica(Mcp(0.1, 25), USUAL).eps_x)
    (row,) = simulate_regression(Mcp(0.1, 25), USUAL, n=100, trials=3)
    assert row["diverged"] == 3 and row["test_loss"] is None


def test_a_start_that_runs_away_is_no_minimum():
    stable, lost = simulate_minima(Mcp(a=25), USUAL, lam=[1, 0.1], n=60, trials=2, starts=2)
    assert (stable["diverged"], stable["minima"]) == (0, 1) and stable["eps_x_worst"] < 5
    assert (lost["diverged"], lost["minima"]) == (2, 0)
    assert lost["eps_x"] is lost["eps_x_random"] is lost["eps_x_worst"] is lost["spread"] is None
    curve = replicas.curve(Mcp(a=25), USUAL).compute()
    axis = Axis("λ", (0.09, 1.1), log=True)
    assert minima.figures("mcp", curve, [stable, lost], axis, 2, 5)["starts"].y.range[1] <= 20


def test_a_plan_gives_its_power():
    (row,) = plan_study(300, 10, 6, power=0.8, loss="logistic", penalty=L1)
    assert row["m"] > 1.5 * plan_study(300, 10, 6, power=0.8, penalty=L1)[0]["m"]
    series = PowerTrials.of(L1(), Scenario(300, 10, 6, row["m"], loss="logistic"), 0, None)
    runs = [series.run(trial) for trial in range(40)]
    trials = {name: np.stack([run[name] for run in runs]) for name in runs[0]}
    (found,) = series.rows(trials | {"trial": np.arange(40)})
    assert abs(found["power"] - 0.8) < 3 * found["power_se"] < 0.1


def test_a_hopeless_plan_says_so():
    assert plan_study(1000, 20, m=30, loss="logistic", penalty=Mcp)[0]["snr"] is None


def test_message_passing_is_refused():
    with pytest.raises(ValueError, match="solver must be ccd"):
        simulate_regression(L1(), USUAL, solver="amp")
    with pytest.raises(ValueError, match="loss must be squared"):
        simulate_recovery(L1(), USUAL)


def test_the_loss_is_in_a_key_and_the_noise_is_not():
    job = Regression(Scad(a=25), USUAL, noise=3)
    assert job == Regression(Scad(a=25), USUAL) == decode(job.encode())
    assert job == Regression(**job.stated()) != Regression(Scad(a=25), USUAL, loss="squared")
    assert "logistic loss" in job.title()
    assert replicas.curve(L1(), USUAL) != replicas.curve(L1(), replace(USUAL, loss="squared"))


def test_the_switch_returns_the_sliders_to_a_good_picture():
    page = find_page("regression")
    state = read_query(page.controls(), {"loss": "logistic", "a": 3, "alpha": 0.1}, ["loss"]).state
    assert (state["a"], state["alpha"]) == (25, 2)
    view = dragged_to(page, {"loss": "logistic"})
    assert "is stable" in view.verdict and "misclassifies 24%" in view.verdict
    assert view.figures["prediction"].title == "Test loss" and not view.links
    assert all("--loss logistic" in line and "--noise" not in line for line in view.commands)


@pytest.mark.parametrize("path", ["regression", "penalties"])
def test_a_page_says_that_it_uses_a_gaussian_matrix(path):
    plain, other = (
        dragged_to(find_page(path), {"loss": "logistic", "matrix": name})
        for name in ("gaussian", "dct")
    )
    assert other.job == plain.job
    assert [any("Gaussian matrices only" in n for n in v.notes) for v in (plain, other)] == [0, 1]


def test_power_rises_with_the_samples_where_the_solution_ends_early():
    studies = (Scenario(400, 8, 5, m, loss="logistic") for m in range(260, 500, 25))
    assert np.all(np.diff([best_power(Scad(a=9), study) for study in studies]) > 0)
