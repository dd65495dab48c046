import csv
import json
import shlex

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from sparsephase.app.cli import main
from sparsephase.app.tables.fitting import fit_file
from sparsephase.solvers.examples import slides_sample
from sparsephase.solvers.fitting.cross_validation import cross_validate
from sparsephase.solvers.fitting.fit import fit_path
from sparsephase.theory import Scad

MARKUP, FORMULA = "<img src=x onerror=alert(1)>", "=1+1"
APPROXIMATE = "approximate LOO"


@pytest.fixture
def file(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((40, 4))
    crop = X @ [3, -2, 1, 0] + 0.1 * rng.standard_normal(40)
    lines = [
        f"{MARKUP};{FORMULA};dose;âge;crop",
        *(";".join(map(str, row)) for row in np.c_[X, crop]),
    ]
    (path := tmp_path / "trial.csv").write_text("\n".join([*lines, "1;2;?;4;5"]), encoding="cp1252")
    return path


def upload(tab, path):
    tab.open("data").page.set_input_files("input[type=file]", path)
    tab.page.wait_for_selector(f".table-card summary:has-text('{path.name}')")
    return tab.settle()


def enter(tab, label, text):
    field = tab.page.locator(".table-card").get_by_label(label)
    field.fill(text)
    field.press("Enter")
    return tab.settle()


def pick(tab, label, value):
    tab.page.locator(".table-card").get_by_label(label).first.select_option(value)
    return tab.settle()


def coefficients(tab):
    saved = tab.download(".coefficients button:text('CSV')").read_text("utf-8-sig")
    return {row["term"]: float(row["coefficient"]) for row in csv.DictReader(saved.splitlines())}


def test_a_first_visit_shows_a_generated_example_with_its_theory(tab):
    tab.open("data").type("seed", 3)
    X, y, _ = slides_sample(3)
    fit, drawn = fit_path(X, y, Scad(a=5)), tab.traces("cv")
    assert "Generated" in tab.text(".table-card summary")
    assert_allclose(drawn[APPROXIMATE]["y"], fit.approx_loo)
    assert_allclose(drawn[f"{fit.chosen_by} ± s.e."]["y"], fit.cv)
    assert np.isfinite(drawn["ε<sub>LOO</sub> (theory)"]["y"][0])
    diagram = tab.traces("diagram")
    assert np.isfinite(diagram["least CV error at each a"]["x"]).all()
    assert diagram["AT line (theory, N → ∞)"]["x"].size

    tab.simulate()
    assert_allclose(
        tab.traces("cv")["literal LOO"]["y"], cross_validate(X, y, Scad(a=5), fit.lams).cv
    )


def test_a_click_on_the_diagram_shows_that_model(tab):
    tab.open("data")
    plot = tab.page.locator("[data-panel=diagram] .nsewdrag")
    box = plot.bounding_box()
    tab.page.mouse.click(box["x"] + 0.1 * box["width"], box["y"] + 0.8 * box["height"])
    tab.page.wait_for_url("**lam=*")
    lam, a = (float(tab.settle().query()[name]) for name in ("lam", "a"))
    fit = fit_path(*slides_sample(6)[:2], Scad(a=a))
    point = fit.point(np.abs(np.log(fit.lams / lam)).argmin())
    assert "Local minima compete" in tab.text("#verdict") and not point["stable"]
    assert coefficients(tab) == pytest.approx({"(intercept)": point["intercept"]} | point["coef"])


def test_an_upload_is_previewed_fitted_and_reproduced(tab, file, monkeypatch):
    upload(tab, file)
    assert "“Encoding”" in tab.text(".table-card .refusal")
    enter(tab, "Encoding", "cp1252")
    assert "Choose the response" in tab.text("#verdict")
    pick(pick(tab, "Response", "crop"), "Role of âge", "out")

    fit = fit_file(file, "crop", drop=["âge"], encoding="cp1252")
    best = fit.point(fit.best)
    assert "Dropped 1 row" in tab.text("#notes") and tab.query() == {}
    assert coefficients(tab)["'" + FORMULA] == pytest.approx(best["coef"][FORMULA])
    assert MARKUP in tab.text(".coefficients") and MARKUP in tab.text(".preview")
    assert tab.page.locator("main img").count() == 0

    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    command = shlex.split(tab.text("#recipe-commands").splitlines()[0])[1:]
    monkeypatch.chdir(file.parent)
    assert json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)["best"] == best


def test_a_group_and_a_policy_for_missing_values_reach_the_command(tab, tmp_path):
    rows = [
        f"{i % 7 + i / 9},{i % 7 if i else 'not measured'},{i % 3},s{i // 2}" for i in range(40)
    ]
    (path := tmp_path / "visits.csv").write_text("\n".join(["y,dose,age,subject", *rows]))
    pick(upload(tab, path), "Role of subject", "group")
    enter(pick(tab, "Incomplete rows", "drop"), "Missing values", "-999, not measured")
    assert "of 2 predictors" in tab.text("#verdict") and "Dropped 1 row" in tab.text("#notes")
    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    words = set(shlex.split(tab.text("#recipe-commands").splitlines()[0]))
    assert {"--group=subject", "--incomplete=drop", "--missing=not measured"} < words


def test_an_upload_is_its_browsers_alone_and_can_be_deleted(tab, file, browser, url):
    pick(enter(upload(tab, file), "Encoding", "cp1252"), "Response", "crop")
    (table,) = tab.page.request.get(url + "upload").json()["tables"]
    with browser.new_context() as stranger:
        assert stranger.request.get(url + "upload").json()["tables"] == []
        assert not stranger.request.delete(f"{url}upload?id={table['id']}").ok
        stranger.add_init_script(f"sessionStorage.upload = '{table['id']}'")
        page = stranger.new_page()
        page.goto(url + "data")
        assert "another browser" in page.inner_text(".table-card .refusal")
        assert file.name not in page.content()

    tab.page.on("dialog", lambda dialog: dialog.accept())
    with tab.page.expect_response(lambda response: response.request.method == "DELETE"):
        tab.page.get_by_label(f"Delete {file.name}").click()
    assert tab.page.request.get(url + "upload").json()["tables"] == []
    assert "Generated" in tab.settle().text(".table-card summary")


def test_a_large_table_is_fitted_by_a_job(tab, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 20_000), np.float32)
    np.savez(path := tmp_path / "large.npz", X=X, y=3 * X[:, 777] + rng.standard_normal(200))
    assert "press Run" in upload(tab, path).choose("penalty", "l1").text("#verdict")
    tab.page.click("#submit")
    tab.page.wait_for_selector(".coefficients")
    assert tab.text(".coefficients tbody tr:nth-child(2) td:first-child") == "x778"
