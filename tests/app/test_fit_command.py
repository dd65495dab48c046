import csv
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy import sparse, special

from sparsephase.app.cli import main
from sparsephase.app.tables.fitting import fit_file, read_design
from sparsephase.app.tasks.fits import LiteralCv
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.theory import L1, Scad

NAMES = ["=2+3", "<b>dose</b>", "noise", "flat"]


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((30, 4)) * [1, 100, 1, 0]
    y = 5 + X @ [2, -0.03, 0, 0] + 0.1 * rng.standard_normal(30)
    np.savetxt(
        path := tmp_path / "trial.csv",
        np.c_[y, X],
        delimiter=",",
        header=",".join(["Yield", *NAMES]),
        comments="",
    )
    return path


@pytest.fixture
def run(file, tmp_path):
    def run(*options):
        command = ["fit", str(file), "--target", "yield", "--data-dir", str(tmp_path / "store")]
        return CliRunner().invoke(main, [*command, *options], catch_exceptions=False)

    return run


def strict(result):
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout, parse_constant=pytest.fail)


def test_json_is_what_python_returns(run, file):
    result = run("--json", "--penalty", "mcp", "--a", "4", "--drop", "noise")
    document = strict(result)
    expected = fit_file(file, "Yield", "mcp", a=4, drop=["noise"]).to_dict()
    assert document == {"target": "Yield", "penalty": "mcp", "a": 4} | expected
    assert document["rows_used"] == 30 and result.stderr.splitlines() == document["notices"]
    assert document["best"]["coef"] == pytest.approx({"=2+3": 2, "<b>dose</b>": -0.03}, rel=0.05)
    assert {"lam", "cv", "cv_se", "stable", "converged", "intercept"} < document["one_se"].keys()


def test_the_path_holds_the_lams_asked_for_largest_first(run):
    path = strict(run("--json", "--lam", "1e-4,5000,2"))["path"]
    assert [point["lam"] for point in path] == [5000, 2, 1e-4]
    assert path[0]["coef"] == {} and path[1]["lam_glmnet"] == pytest.approx(2 / 30**0.5)


def test_the_table_ends_with_the_chosen_models(run):
    lines = run().stdout.splitlines()
    assert lines[0].split()[:4] == ["lam", "lam_glmnet", "non_zeros", "cv"]
    assert {line.split()[0] for line in lines[-2:]} == set(NAMES[:2])


def test_names_stay_text_in_the_csv(run, tmp_path):
    run("--lam", "1,2", "--out", str(out := tmp_path / "path.csv"))
    rows = list(csv.DictReader(out.read_text().splitlines()))
    assert len(rows) == 2 and float(rows[1]["coef:=2+3"]) == pytest.approx(2, rel=0.05)


def test_predictions_follow_the_coefficients_row_for_row(tmp_path):
    rng = np.random.default_rng(1)
    dose, site = rng.normal(5, 1, 40), np.array(["a", "b", "c", "c"] * 10)
    y = 3 * dose + 4 * (site == "b") + 0.1 * rng.standard_normal(40)
    lines = [f"{y[i]},{dose[i] if i > 5 else ''},{site[i]},{i // 2}" for i in range(40)]
    (old := tmp_path / "old.csv").write_text("\n".join(["y,dose,site,id", *lines]))
    (new := tmp_path / "new.csv").write_text("site,dose\nb,2\nb,\na,7\n")
    command = ["fit", str(old), "--target=y", "--group=id", f"--predict={new}", "--json", "--out"]
    document = strict(CliRunner().invoke(main, [*command, str(out := tmp_path / "out.csv")]))

    coef, intercept = document["best"]["coef"], document["best"]["intercept"]
    expected = intercept + np.dot(
        [[2, 1], [dose[6:].mean(), 1], [7, 0]], [coef["dose"], coef["siteb"]]
    )
    assert document["rows_used"] == 40 and document["predictions"] == pytest.approx(expected)
    assert np.loadtxt(out, delimiter=",", skiprows=1)[:, 1] == pytest.approx(expected)
    assert CliRunner().invoke(main, [*command, str(new)]).exit_code == 2


def fitted(*words):
    return strict(CliRunner().invoke(main, ["fit", *map(str, words), "--json"]))


@pytest.fixture
def survey(tmp_path, monkeypatch):
    """One table as counts, as repeated rows, and as a sparse matrix with a file of answers."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SPARSEPHASE_DATA_DIR", str(tmp_path / "store"))
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 3)) * (rng.random((80, 3)) < 0.7)
    table = pd.DataFrame(X, columns=["x1", "x2", "x3"]).assign(n=rng.integers(1, 4, 80))
    table["sick"] = np.where(rng.random(80) < special.expit(X @ [3, -2, 0]), "Yes", "No")
    table.to_csv("counts.csv", index=False)
    table.loc[table.index.repeat(table.pop("n"))].to_csv("rows.csv", index=False)
    pd.read_csv("counts.csv")[["n", "sick"]].to_csv("answers.csv", index=False)
    sparse.save_npz("X.npz", sparse.csr_array(X))
    return X


def test_a_yes_no_response_gives_odds_and_probabilities(survey):
    command = ["counts.csv", "--target=sick", "--drop=n", "--predict=counts.csv"]
    yes, no = fitted(*command), fitted(*command, "--event=no")
    best = yes["best"]
    coef = [best["coef"].get(name, 0) for name in ("x1", "x2", "x3")]
    assert (yes["loss"], yes["event"], yes["a"]) == ("logistic", "Yes", 14.8)
    assert best["odds_ratio"]["x1"] == pytest.approx(np.exp(coef[0])) and coef[0] > 1
    assert yes["predictions"] == pytest.approx(special.expit(best["intercept"] + survey @ coef))
    assert np.add(yes["predictions"], no["predictions"]) == pytest.approx(1, abs=0.02)
    assert "probability that “sick” is “No”" in no["notices"][-1]
    assert fitted(*command, "--a=5")["a"] == 5 and fitted(*command, "--loss=squared")["a"] == 3.7
    fitted(*command[:3], "--out=path.csv")
    path = pd.read_csv("path.csv")
    assert list(path["odds_ratio:x2"]) == pytest.approx(np.exp(path["coef:x2"])) and "auc" in path
    printed = CliRunner().invoke(main, ["fit", *command]).stdout
    assert all(word in printed for word in ("deviance", "misclassification", "auc", "odds_ratio"))


@pytest.mark.parametrize("loss", ["logistic", "squared"])
def test_counts_repeated_rows_and_a_sparse_file_give_one_fit(survey, loss):
    common = ["--target=sick", "--penalty=l1", "--lam=1,0.3", f"--loss={loss}"]
    checked = (
        [*common, "--weights=n", "--cv=3", "--workers=1"]
        if loss == "logistic"
        else [*common, "--weights=n"]
    )
    repeated = fitted("rows.csv", *common, "--predict=counts.csv")
    counts = fitted("counts.csv", *common, "--weights=n", "--predict=counts.csv")
    thin = fitted("X.npz", *checked, "--target-file=answers.csv", "--predict=X.npz")
    for same in counts, thin:
        assert same["path"][1]["coef"] == pytest.approx(repeated["path"][1]["coef"], abs=1e-5)
    assert thin["predictions"] == pytest.approx(counts["predictions"], abs=1e-5)
    if loss == "logistic":
        design = read_design("counts.csv", "sick", weights="n")
        expected = cross_validate(design.X, design.y, L1(), [1, 0.3], folds=3, **design.options)
        assert [row["cv"] for row in thin["literal_cv"]] == pytest.approx(expected.cv, rel=1e-4)


def test_the_diagram_has_a_path_for_each_a(run, file):
    rows = strict(run("--json", "--lam", "9,1", "--diagram", "3,8"))["diagram"]
    assert rows[2:] == [{"a": 8} | row for row in fit_file(file, "Yield", a=8, lams=[9, 1]).rows()]


def test_the_diagrams_table_keeps_literal_cv(run, tmp_path):
    options = ["--lam", "9", "--a", "3", "--diagram", "3,8", "--cv", "2", "--workers", "1"]
    document = strict(run("--json", "--out", str(out := tmp_path / "both.csv"), *options))
    rows = csv.DictReader(out.read_text().splitlines())
    literal = str(document["literal_cv"][0]["cv"])
    assert [(row["a"], row["literal_cv"]) for row in rows] == [("3.0", literal), ("8.0", "")]


def test_literal_cv_is_pythons_and_a_second_run_reuses_it(run, file, tmp_path):
    options = ["--json", "--lam", "9,1", "--cv", "50", "--workers", "1"]
    document, design = strict(run(*options)), read_design(file, "Yield")
    expected = cross_validate(design.X, design.y, Scad(), [9, 1])
    assert [row["cv"] for row in document["literal_cv"]] == pytest.approx(expected.cv)
    assert "Used 30 folds" in document["notices"][-1]
    assert strict(run(*options)) == document
    assert run(*options[1:]).stdout.split("\n")[0].endswith("literal_cv")
    assert len(list((tmp_path / "store").rglob("table.csv"))) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--target", "crop"], "“crop”"),
        (["--a", "2"], "above 2"),
        (["--lam", "0"], "--lam"),
        (["--cv", "1"], "--cv"),
        (["--random-starts"], "--cv"),
        (["--fdr", "0.9"], "--fdr"),
        (["--cheap-loo"], "--cheap-loo"),
        (["--separator", "::"], "--separator"),
        (["--drop", "Yield"], "is the response"),
    ],
)
def test_bad_input_exits_2_and_names_its_cause(run, options, cause):
    result = run(*options)
    assert result.exit_code == 2 and cause in result.stderr and not result.stdout


def test_leave_one_out_has_a_fold_for_each_row_of_its_own_table():
    job = LiteralCv(example="correlated")
    assert job.folds == 78 and job.scheme() == "literal LOO"
    assert LiteralCv(example="correlated", folds=50).scheme() == "50-fold CV"


def test_a_printed_discovery_names_the_columns_that_the_data_cannot_tell_apart(tmp_path):
    u, noise, error, other = np.random.default_rng(0).standard_normal((4, 60))
    table = pd.DataFrame({"y": 2 * u + error, "u": u, "twin": u + 0.02 * noise, "other": other})
    table.to_csv(file := tmp_path / "twins.csv", index=False)
    printed = CliRunner().invoke(main, ["fit", str(file), "--target=y", "--fdr=0.1"]).stdout
    assert printed.endswith((": u or twin.\n", ": twin or u.\n"))


def test_discoveries_come_with_their_frequencies(run, file):
    document = strict(run("--json", "--fdr", "0.1"))
    assert set(document["discoveries"]) == set(NAMES[:2])
    assert document["variables"] == fit_file(file, "Yield", fdr=0.1, resamples=50).variables()
    assert document["variables"][0]["frequency"] == 1
    assert run("--fdr", "0.1").stdout.endswith(f"0.1: {', '.join(document['discoveries'])}.\n")
