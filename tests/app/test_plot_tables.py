"""A plot's CSV: each row has the settings that give its numbers."""

import csv

import numpy as np
import pytest
from dragging import EmptyStore

from sparsephase.app.ui.exports import figure_csv
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.viewing import public_settings, view_of
from sparsephase.app.views import read_link
from sparsephase.theory import PENALTIES, Ensemble, solve_replica


class Cancelled(EmptyStore):
    """A store in which every job stopped after so many trials a point."""

    def __init__(self, trials):
        self.trials = trials

    def status(self, key):
        return "cancelled"

    def read(self, batch):
        done = [batch.experiment.run(trial) for trial in range(self.trials)]
        stacked = {key: np.stack([one[key] for one in done]) for key in (done or [{}])[0]}
        return stacked | {"trial": np.arange(self.trials)}


def table(link, panel, trials=0):
    address = read_link(link)
    results = Results(Cancelled(trials), moving=True)
    view = view_of(address.page, address.reading.state, address.framing, results)
    content = figure_csv(view.figures[panel], public_settings(address.page, address.reading))
    return [row for row in csv.DictReader(content.decode("utf-8-sig").splitlines()) if row["y"]]


@pytest.mark.parametrize(
    ("link", "panel", "quantity"),
    [
        ("regression?a=20&ridge=0.1&pin=a%3D5%26rho%3D0.1", "roc", "tp"),
        ("penalties?ridge=0.1&pin=noise%3D0.5", "eps_x", "eps_x"),
        ("recovery?noise=0.1&penalty=scad", "errors", "eps_x"),
    ],
)
def test_a_rows_settings_give_its_value(link, panel, quantity):
    rows = [row for row in table(link, panel) if row["penalty"]]
    assert len({row["penalty"] for row in rows}) > 1
    for row in rows[:: len(rows) // 12]:
        own = {name: float(row[name]) for name in ("lam", "a", "ridge") if row[name]}
        penalty = PENALTIES[row["penalty"]](**own)
        ensemble = Ensemble(*(float(row[k]) for k in ("alpha", "rho", "noise", "signal_var")))
        solved = solve_replica(penalty, ensemble, [penalty.lam])
        assert getattr(solved, quantity)[0] == pytest.approx(float(row["y"]), rel=1e-3), row
        assert row["n"] == row["trials"] == ""


def test_each_size_has_its_own_n_and_the_trials_that_ran():
    rows = table("transition?n=20&trials=50&max_iterations=50", "collapse", trials=2)
    simulated = {(r["series"], r["n"], r["trials"]) for r in rows if r["series"].startswith("N")}
    assert simulated == {(f"N = {n}", str(n), "2") for n in (20, 40, 80)}


def test_a_cancelled_run_along_lambda_states_its_trials():
    rows = table("penalties?n=30&trials=50", "roc", trials=1)
    simulated = [row for row in rows if row["series"] == "MCP, simulated"]
    assert {(row["penalty"], row["n"], row["trials"]) for row in simulated} == {("mcp", "30", "1")}
    assert len({row["lam"] for row in simulated}) == len(simulated) > 3
