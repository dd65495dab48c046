"""The pages of theory and experiments, without a browser."""

import csv
import math
import re
import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from dragging import EmptyStore, dragged_to

from sparsephase.app import api
from sparsephase.app.cli import main, simulate
from sparsephase.app.fields import Choice, Flag
from sparsephase.app.pages import close_up, penalties, transition
from sparsephase.app.tasks.close_up import CloseUp
from sparsephase.app.ui.exports import figure_csv
from sparsephase.app.ui.page import Results
from sparsephase.app.views import read_link
from sparsephase.app.wording import rounded


def random_value(parameter, rng):
    if isinstance(parameter, Choice):
        return rng.choice(list(parameter.options))
    if isinstance(parameter, Flag):
        return rng.choice(["0", "1"])
    inside = np.exp(rng.uniform(np.log(parameter.low or 1e-5), np.log(parameter.high), 3))
    value = rng.choice([parameter.low, parameter.high, *inside])
    return round(value) if parameter.integer else value


@pytest.mark.parametrize("page", [transition.PAGE, penalties.PAGE, close_up.PAGE])
def test_any_setting_has_axes_and_words_without_the_worker(page):
    rng = np.random.default_rng(0)
    parameters = [control.parameter for control in page.controls()]
    for _ in range(60):
        query = {p.name: random_value(p, rng) for p in parameters if rng.random() < 0.6}
        view = dragged_to(page, query | {"matrix": "gaussian", "n": 1000})
        assert not re.search(r"\b(nan|inf)\b", " ".join([view.verdict, *view.notes])), query
        assert len(view.figures) >= 4
        for axis in (axis for figure in view.figures.values() for axis in (figure.x, figure.y)):
            assert (0 if axis.log else -math.inf) < axis.range[0] < axis.range[1] < math.inf, query


@pytest.mark.parametrize(
    ("page", "query"),
    [
        (transition.PAGE, {"tau": 0.3, "n": 300}),
        (transition.PAGE, {"penalty": "l1"}),
        (transition.PAGE, {"penalty": "mcp", "lam": 0.7, "signal": "binary"}),
        (penalties.PAGE, {"solver": "amp", "a": 7}),
        (transition.PAGE, {"penalty": "l1", "ridge": 0.2}),
        (penalties.PAGE, {"ridge": 0.2}),
        (penalties.PAGE, {"experiment": "noise", "ridge": 0.2}),
        (penalties.PAGE, {"experiment": "minima", "penalty": "horseshoe"}),
        (penalties.PAGE, {"experiment": "noise", "seed": 3}),
    ],
)
def test_the_commands_ask_for_the_very_trials_of_the_page(page, query, monkeypatch, tmp_path):
    view, read, asked = dragged_to(page, query), EmptyStore().read, set()
    monkeypatch.setattr(simulate, "run_job", lambda job, *_: asked.update(job.plan(read)) or read)
    for command in view.commands:
        result = CliRunner().invoke(main, [*shlex.split(command), "--data-dir", str(tmp_path)])
        assert result.exit_code == 0, result.output
    assert asked == set(view.job.plan(read))

    monkeypatch.setattr(api, "run", lambda job: read)
    exec(view.python, names := {})
    assert names["request"] == view.job


def test_the_close_up_is_reproduced_by_its_command_and_its_python(tmp_path):
    view = dragged_to(close_up.PAGE, {"n": 100, "onsager": "0", "tau": 2, "step": 3})
    exec(view.python, names := {})
    assert isinstance(names["request"], CloseUp)
    error = names["result"]["mse"][2]
    assert f"error is {rounded(error)} " in view.verdict
    arguments = [*shlex.split(view.commands[0]), "--data-dir", str(tmp_path)]
    assert f"{error:.6g}" in CliRunner().invoke(main, arguments).output


def test_the_close_up_gives_the_error_in_regressions_units_too():
    view = dragged_to(close_up.PAGE, {"regression": "1", "n": 100})
    mse = float(re.search(r"error is ([\d.]+)", view.verdict)[1])
    eps_x = float(re.search(r"ε_x is half of it: (\S+) here", " ".join(view.notes))[1])
    assert eps_x == pytest.approx(mse / 2, rel=0.01)


class ReadyStore(EmptyStore):
    def stored(self, calculation):
        return calculation.compute()


def view_at(link, store=EmptyStore):
    address = read_link(link)
    return address.page.view(address.reading.state, Results(store(), moving=True))


def words(figure):
    return " ".join(mark.get("text", "") for mark in figure.marks)


def test_a_branch_out_of_reach_does_not_beat_the_lasso():
    view = view_at("penalties?experiment=noise&alpha=0.5&rho=0.35&signal_var=1", ReadyStore)
    assert "the LASSO is enough: SCAD gains under 5% at every noise" in view.verdict


def test_a_point_out_of_reach_is_called_so_and_its_region_is_labelled():
    hard = "penalty=mcp&alpha=0.18&rho=0.1&noise=0.00001&lam=0.00685&a=3.4344&signal_var=1"
    view, usual = view_at(f"regression?{hard}"), view_at("regression")
    assert "stable but out of reach" in view.verdict and "Hard" in words(view.figures["plane"])
    assert "is stable and finds" in usual.verdict and "Hard" not in words(usual.figures["plane"])
    assert usual.notes == []


@pytest.mark.parametrize(("signal", "impossible"), [("gaussian", True), ("binary", False)])
def test_too_few_measurements_rule_out_only_a_continuous_signal(signal, impossible):
    view = view_at(f"recovery?signal={signal}&rho=0.9&alpha=0.8&bayes=1")
    assert ("impossible" in view.verdict) == impossible
    # With a ±1 signal the horseshoe is stable below ℓ1's line, but AMP does not get there.
    assert ("gain" in words(view.figures["plane"])) == impossible
    assert ("Impossible" in words(view.figures["plane"])) == impossible


def test_the_false_discovery_rate_is_in_the_verdict_and_the_download():
    view = view_at("regression?penalty=l1&rho=0.008&alpha=0.1&signal_var=1")
    table = csv.DictReader(figure_csv(view.figures["roc"], {}).decode("utf-8-sig").splitlines())
    (row,) = (row for row in table if row["series"] == "Least R")
    false, true = 0.992 * float(row["x"]), 0.008 * float(row["y"])
    assert float(row["z"]) == pytest.approx(false / (false + true))
    assert "% are false" in view.verdict
