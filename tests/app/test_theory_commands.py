import csv
import json

import pytest
from click.testing import CliRunner

from sparsephase.app.cli import main
from sparsephase.theory import Ensemble, Scad, best_lam, replica_table

USUAL = "--alpha 0.5 --rho 0.2 --noise 0.1 --signal-var 5"


@pytest.fixture
def run(tmp_path):
    return lambda line: CliRunner().invoke(main, line, env={"SPARSEPHASE_DATA_DIR": str(tmp_path)})


@pytest.fixture
def rows(run):
    def strict(line):
        result = run(f"{line} --json")
        assert result.exit_code == 0, result.output
        return json.loads(result.stdout, parse_constant=pytest.fail)

    return strict


def test_boundary_gives_the_papers_numbers(rows):
    low, high = rows("boundary --penalty horseshoe --rho 0.1,0.5 --alpha 0.491")
    assert low == pytest.approx(
        {"rho": 0.1, "kappa": 0.6219615, "alpha_c": 0.2728118, "fpr": 0.012406034}
        | {"fdr": 0.9 * 0.012406034 / (0.9 * 0.012406034 + 0.1)}
    )
    assert high["fpr"] is None and high["fdr"] is None
    assert rows("boundary --penalty l1 --rho 0.1 --lam 2 --a 1")[0]["alpha_c"] == pytest.approx(
        0.3287935
    )


def test_boundary_takes_a_long_list(rows):
    found = rows("boundary --rho 0.01:0.6:60 --alpha 0.95")
    assert len(found) == 60 and found[-1] == rows("boundary --rho 0.6 --alpha 0.95")[0]


def test_boundary_adds_the_reachable_lines_and_other_priors(rows):
    (row,) = rows("boundary --tau 0.1 --rho 0.1 --reachable --best-tau")
    assert row["alpha_c"] < row["alpha_bayes"] < row["alpha_best"] < 0.225 > row["alpha_amp"]
    (student,) = rows("boundary --prior student --shape 1 --tau 0.1 --rho 0.1")
    assert student["alpha_c"] == pytest.approx(row["alpha_c"], abs=1e-6)


def test_replica_keeps_the_order_of_lam_and_labels_each_phase(rows):
    found = rows(f"replica --penalty scad {USUAL} --a 5 --lam 0.2,0.7,0.42")
    assert [row["phase"] for row in found] == ["none", "stable", "unstable"]
    assert found[0]["eps_x"] is None and found[1]["eps_x"] == pytest.approx(0.1094, abs=1e-4)
    assert {"eps_y", "eps_loo", "tp", "fp", "at", "theta", "s", "other_solutions"} <= set(found[1])
    assert len(rows("replica --lam 0.5:3:60")) == 60


def test_rows_say_what_is_reachable_and_how_many_discoveries_are_false(rows):
    setting = "--penalty mcp --alpha 0.18 --rho 0.1 --noise 0.00001"
    near, far = rows(f"replica {setting} --a 3.4344 --lam 2,0.00685")
    assert near["phase"] == far["phase"] == "stable"
    assert near["reachable"] is True and far["reachable"] is False
    assert far["fdr"] == pytest.approx(1 / (1 + far["tp"] / (9 * far["fp"])))
    assert min(row["eps_x"] for row in rows(f"map {setting} --size 20 --lines")) > 0.005


def test_at_line_lists_every_crossing(rows):
    found = rows(f"at-line --penalty scad {USUAL} --noise 0.01 --a 3,5")
    assert found[0]["lam_at"] == pytest.approx([0.866835751, 0.350153425, 0.213551572])
    assert len(found[1]["lam_at"]) == 1 and rows("at-line --penalty l1 --a 3")[0]["lam_at"] == []


def test_a_maps_lines_name_the_other_axis(rows):
    found = rows(f"map {USUAL} --a 8 --x-axis alpha --x-range 0.5,1 --y-axis lam --size 30 --lines")
    best = best_lam(Scad(a=8), Ensemble(0.5, 0.2, 0.1, 5))
    assert (found[0]["line"], found[0]["alpha"]) == ("least_error", 0.5)
    assert found[0]["eps_x"] == pytest.approx(best.eps_x, rel=1e-3)


def test_map_writes_csv_and_a_readable_table(run, tmp_path):
    assert run(f"map {USUAL} --size 6 --out '{tmp_path}/map.csv'").exit_code == 0
    with (tmp_path / "map.csv").open() as file:
        cells = list(csv.DictReader(file))
    assert len(cells) == 36 and {cell["eps_x"] == "" for cell in cells} == {True, False}
    assert run(f"map {USUAL} --size 20 --lines").stdout.splitlines()[-1].split()[0] == "best"


@pytest.mark.parametrize(
    ("line", "named"),
    [
        ("boundary --rho 1.5", "--rho"),
        ("boundary --rho 0.1:0.2", "start:stop:count"),
        ("boundary --rho 0.1:0.2:1e9", "count"),
        ("boundary --penalty scad --tau 1", "--tau"),
        ("boundary --penalty scad --a 1", "a must be a finite number above 1"),
        ("boundary --penalty l1 --prior student", "--prior"),
        ("replica --noise nan", "--noise"),
        ("replica --alpha half", "--alpha"),
        ("replica --penalty ridge", "--penalty"),
        ("replica --penalty scad --a 2", "a must be above 2"),
        ("at-line --penalty mcp --a 3,1", "a must be above 1"),
        ("map --x-axis condition", "--x-axis must be one of lam, a, ridge"),
        ("map --x-axis rho --y-axis rho", "must differ"),
        ("map --best-lam --y-axis lam", "--y-axis must be one of a, ridge"),
        ("map --best-lam --lam 1", "no --lam"),
        ("map --x-axis rho --lines", "--lines needs lam"),
        ("map --x-axis rho --x-range 0.5,2", "--x-range: rho must be"),
        ("map --y-range 1.5,4", "--y-range: a must be above 2"),
        ("map --x-range 2,1", "LOW below HIGH"),
        ("map --out /no/such/folder/map.csv", "--out"),
    ],
)
def test_bad_input_exits_2_and_is_named(run, line, named):
    result = run(line)
    assert result.exit_code == 2 and named in result.stderr and result.stdout == ""


def test_any_parameter_takes_a_list_and_a_ridge_moves_the_at_line(rows):
    found = rows(f"replica {USUAL} --alpha 0.5,0.8 --a 5 --ridge 0,0.1 --lam 1,0.7")
    lists = {"ridge": [0, 0.1], "alpha": [0.5, 0.8], "lam": [1, 0.7]}
    table = replica_table(Scad(a=5), Ensemble(0.5, 0.2, 0.1, 5), **lists)
    assert sorted(row["eps_x"] for row in found) == pytest.approx(sorted(table["eps_x"]))
    assert [row["tau"] for row in rows("boundary --tau 0.5,2 --rho 0.1")] == [0.5, 2]
    bare, ridged = rows(f"at-line {USUAL} --a 5 --ridge 0,0.05")
    assert ridged["lam_at"][0] < 0.9 * bare["lam_at"][0]


def test_the_logistic_loss(run, rows):
    usual = "--loss logistic --alpha 2 --rho 0.1 --signal-var 100 --penalty mcp"
    (row,) = rows(f"replica {usual} --a 25 --lam 0.6")
    assert (row["eps_x"], row["test_loss"]) == pytest.approx((0.891, 0.4946), rel=1e-3)
    (line,) = rows(f"at-line {usual}")
    assert line["a"] == 12 and line["lam_at"][0] > line["lam_limit"][0]
    assert "cosine" in rows(f"map {usual} --size 3")[0]
    assert run(f"replica {usual} --a 2,3").stderr.count("unless --a is above 4") == 1
    for line, cause in (
        (f"replica {usual} --matrix dct", "--matrix must be gaussian"),
        (f"simulate regression {usual} --solver vamp", "solver must be ccd"),
        ("plan --loss logistic --n 100 --k 5 --r2 0.5", "not --r2"),
    ):
        assert (result := run(line)).exit_code == 2 and cause in result.stderr
