"""``sparsephase plan``, against the Python that it stands for."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from sparsephase.app.cli import main
from sparsephase.solvers import pilot_diagram, plan_study
from sparsephase.theory import L1, Mcp


@pytest.fixture
def run(tmp_path):
    def run(options, *more):
        where = ["--data-dir", str(tmp_path / "store"), "--workers", "1", "--json"]
        return CliRunner().invoke(
            main, ["plan", *options.split(), *more, *where], catch_exceptions=False
        )

    return run


def test_the_rows_are_the_functions(run):
    done = run("--n 5000 --k 40 --r2 0.8 --power 0.8 --fdr 0.05 --penalty l1,mcp --effects 2,1")
    wanted = plan_study(5000, 40, 4, power=0.8, fdr=0.05, signal=[2, 1], penalty=[L1, Mcp])
    for row, own in zip(json.loads(done.stdout), wanted, strict=True):
        assert list(row)[:6] == ["penalty", "m", "lam", "a", "power", "fdr"]
        assert row == pytest.approx(own)
    assert "samples with MCP; the LASSO needs" in done.stderr


def test_a_goal_that_cannot_be_met_says_so(run):
    done = run("--n 5000 --k 40 --m 60")
    assert {row["snr"] for row in json.loads(done.stdout)} == {None}
    assert "cannot be met" in done.stderr


def test_unsimulated_correlation_is_called_a_guide(run):
    assert "Only a guide" in run("--n 500 --k 5 --snr 2 --correlation 0.8 --no-simulate").stderr


def test_a_pilot_needs_no_response_and_invented_rows_are_announced(run, tmp_path):
    X = np.random.default_rng(0).standard_normal((20, 30))
    header = ",".join(f"g{j}" for j in range(30))
    np.savetxt(file := tmp_path / "pilot.csv", X, delimiter=",", header=header, comments="")
    done = run("--k 3 --snr 1 --penalty mcp --trials 6", "--pilot", str(file))
    (row,) = json.loads(done.stdout)
    assert row == pytest.approx(plan_study(k=3, snr=1, pilot=X, penalty=Mcp, trials=6)[0])
    assert row["m"] > 20 and "Rows past the pilot's 20 are invented" in done.stderr
    diagram = json.loads(run("--diagram --penalty mcp --trials 2", "--pilot", str(file)).stdout)
    assert diagram == [pytest.approx(cell) for cell in pilot_diagram(X, Mcp(), trials=2)]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--k 5 --snr 2", "--n is needed"),
        ("--n 50 --k 50 --snr 2", "--k must be"),
        ("--n 50 --k 5", "at least two"),
        ("--n 50 --k 5 --snr 2 --r2 0.5", "not both"),
        ("--n 50 --k 5 --snr 2 --power 90", "--power"),
        ("--n 50 --k 5 --snr 2 --effects 0,0", "not all 0"),
        ("--n 50 --k 5 --snr 2 --penalty scad --a 1.5", "--a must be"),
        ("--n 1000000 --k 40 --snr 5 --correlation 0.5", "--no-simulate"),
    ],
)
def test_bad_input_names_its_cause(run, options, cause):
    done = run(options)
    assert done.exit_code == 2 and cause in done.stderr
