import csv
import json

import pytest
from click.testing import CliRunner

from sparsephase.app import api
from sparsephase.app.cli import main
from sparsephase.app.cli.simulate import simulate as group
from sparsephase.app.tasks.problems import penalty_fields
from sparsephase.app.tasks.recovery import Recovery
from sparsephase.theory import Horseshoe


@pytest.fixture
def simulate(tmp_path):
    def invoke(line, folder="data"):
        arguments = ["simulate", *line.split(), "--data-dir", str(tmp_path / folder)]
        return CliRunner().invoke(main, arguments, catch_exceptions=False)

    return invoke


def test_recovery_is_the_same_for_any_worker_count_and_from_python(simulate, tmp_path):
    line = (
        "recovery --tau 0.3 --rho 0.1 --alpha 0.15:0.45:3 --n 100,200 --trials 30 --seed 4 --json"
    )
    one, two = (json.loads(simulate(f"{line} --workers {k}", f"w{k}").stdout) for k in (1, 2))
    assert one == two and len(one) == 6
    assert one[1]["recovered"] < 0.2 and one[-1]["recovered"] == 1
    assert one[-1]["mse_q25"] <= one[-1]["mse_median"] <= one[-1]["mse_q75"] < 1e-14

    penalty = penalty_fields(Horseshoe.from_tau(0.3))
    job = Recovery(**penalty, alpha=(0.15, 0.3, 0.45), n=(100, 200), trials=30, seed=4)
    assert job.rows(api.run(job, tmp_path / "w1", workers=1)) == one


def test_scaling_and_the_half_point_share_their_trials(simulate):
    grid = "--alpha 0.24:0.32:3 --n 100,200 --trials 40 --workers 1 --json"
    (fit,) = json.loads(simulate(f"scaling {grid}").stdout)
    assert fit["alpha_c_low"] <= fit["alpha_c"] <= fit["alpha_c_high"]
    halves = simulate(f"recovery --half {grid}")
    assert "trials [" not in halves.stderr
    assert [round(row["alpha_half"], 1) for row in json.loads(halves.stdout)] == [0.3, 0.3]


def test_recovery_beside_state_evolution(simulate):
    line = "recovery --alpha 0.15,0.4 --n 400 --trials 9 --workers 1 --theory --json"
    below, above = json.loads(simulate(line).stdout)
    assert below["mse_median"] == pytest.approx(below["mse_theory"], rel=0.5)
    assert above["mse_theory"] < 1e-14


def test_regression_writes_csv(simulate, tmp_path):
    out = tmp_path / "rows.csv"
    simulate(f"regression --penalty mcp --lam 1,0.5 --n 100 --trials 3 --workers 1 --out {out}")
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert [(row["lam"], row["converged"]) for row in rows] == [("1.0", "3"), ("0.5", "3")]
    assert all(float(rows[1][f"{key}_se"]) > 0 for key in ("eps_x", "eps_y", "tp", "fp", "fdr"))


def test_instance_prints_a_row_for_each_iteration(simulate):
    line = "instance --regression --penalty scad --noise 0.1 --n 200 --steps 5 --no-onsager --json"
    assert [row["iteration"] for row in json.loads(simulate(line).stdout)] == [1, 2, 3, 4, 5]


@pytest.mark.parametrize("name", group.commands)
def test_every_option_has_help(name):
    assert all(option.help for option in group.commands[name].params)


@pytest.mark.parametrize(
    "line, cause",
    [
        ("recovery --alpha 0.3,x", "--alpha"),
        ("recovery --trials 0", "--trials"),
        ("recovery --penalty l1 --tau 1", "--tau"),
        ("recovery --rho 0.001 --n 100", "too small for rho"),
        ("recovery --rho 0.1:0.9:5000 --alpha 0.1:0.9:5000", "10,000 points"),
        ("scaling --n 500", "two values"),
        ("scaling --n 20,30 --alpha 2,3 --trials 2 --workers 1", "inside the transition"),
        ("regression --penalty scad --a 2", "a must be above 2"),
        ("best --penalty scad,ridge", "--penalty"),
        ("instance --noise 1", "noise must be 0"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(simulate, line, cause):
    result = simulate(line)
    assert result.exit_code == 2 and cause in result.stderr and not result.stdout
