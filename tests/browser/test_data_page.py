import csv
import json
import shlex

import numpy as np
import pandas as pd
import pytest
from browsing import Tab
from click.testing import CliRunner
from numpy.testing import assert_allclose
from playwright.sync_api import expect
from scipy import sparse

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
    """ℓ1 has no diagram to wait for."""
    if "/data" not in tab.page.url:
        tab.open("data?penalty=l1")
    tab.page.set_input_files(".uploads input[type=file]", path)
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


def recipe(tab):
    """Each command's arguments, and the Python."""
    tab.page.click("[data-command=reproduce]")
    tab.page.wait_for_selector("#recipe[open]")
    lines, python = tab.text("#recipe-commands").splitlines(), tab.text("#recipe-python")
    tab.page.keyboard.press("Escape")
    return [shlex.split(line)[1:] for line in lines], python


def run(command):
    return json.loads(CliRunner().invoke(main, [*command, "--json"]).stdout)


def select(tab, name):
    tab.page.locator(".uploads").get_by_role("button", name=name, exact=True).click()
    tab.page.wait_for_selector(f".table-card summary:has-text('{name}')")
    return tab.settle()


def test_a_first_visit_shows_a_generated_example_with_its_theory(tab):
    tab.open("data").type("seed", 3)
    X, y, _ = slides_sample(3)
    fit, drawn = fit_path(X, y, Scad(a=5)), tab.traces("cv")
    assert "Generated" in tab.text(".table-card summary")
    assert_allclose(drawn[APPROXIMATE]["y"], fit.approx_loo)
    assert_allclose(drawn[f"{fit.chosen_by} ± s.e."]["y"], fit.cv)
    assert np.isfinite(drawn["ε<sub>LOO</sub> (theory)"]["y"][0])
    diagram = tab.traces("diagram")
    assert np.isfinite(diagram["best λ at each a"]["x"]).all()
    assert diagram["AT line (theory, N → ∞)"]["x"].size

    tab.simulate()
    assert_allclose(
        tab.traces("cv")["literal LOO"]["y"], cross_validate(X, y, Scad(a=5), fit.lams).cv
    )


def test_discoveries_follow_the_rate_and_frequencies_are_plotted(tab):
    tab.open("data?along=frequency&check=none")
    X, y, _ = slides_sample(6)
    for rate in 0.01, 0.3:
        fit = fit_path(X, y, Scad(a=5), fdr=rate, resamples=50)
        claims = tab.type("fdr", rate).page.locator(".claims li").all_text_contents()
        assert claims == fit.discoveries != []
    first = fit.findings[0].column
    assert_allclose(tab.traces("paths")[fit.names[first]]["y"], fit.frequency[:, first])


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

    fit = fit_file(file, "crop", "l1", drop=["âge"], encoding="cp1252")
    best = fit.point(fit.best)
    assert "Dropped 1 row" in tab.text(".notices") and tab.query() == {"penalty": "l1"}
    assert coefficients(tab)["'" + FORMULA] == pytest.approx(best["coef"][FORMULA])
    assert MARKUP in tab.text(".coefficients") and MARKUP in tab.text(".preview")
    assert tab.page.locator("main img").count() == 0

    monkeypatch.chdir(file.parent)
    assert run(recipe(tab)[0][0])["best"] == best
    saved = tab.download("#view-tools >> text=Save").read_text("utf-8")
    assert f"<td>{best['coef'][FORMULA]:.6g}</td>" in saved and "Dropped 1 row" in saved
    assert MARKUP not in saved


def test_a_group_and_a_policy_for_missing_values_reach_the_command(tab, tmp_path):
    rows = [
        f"{i % 7 + i / 9},{i % 7 if i else 'not measured'},{i % 3},s{i // 2}" for i in range(40)
    ]
    (path := tmp_path / "visits.csv").write_text("\n".join(["y,dose,age,subject", *rows]))
    pick(upload(tab, path), "Role of subject", "group")
    enter(pick(tab, "Incomplete rows", "drop"), "Missing values", "-999, not measured")
    assert "of 2 predictors" in tab.text("#verdict") and "Dropped 1 row" in tab.text(".notices")
    words = set(recipe(tab)[0][0])
    assert {"--group=subject", "--incomplete=drop", "--missing=not measured"} < words


@pytest.fixture
def book(tmp_path):
    """The table is on the smaller sheet, and its best model lies at the axis's left end."""
    rng = np.random.default_rng(0)
    names = [f"A concentration with a long name, number {j}" for j in range(3)]
    table = pd.DataFrame(rng.standard_normal((60, 3)), columns=names)
    table["crop"] = table.to_numpy() @ [3, -2, 1] + 0.1 * rng.standard_normal(60)
    table["plot"], table["remark"] = np.arange(60) // 3, [f"note {i}" for i in range(60)]
    with pd.ExcelWriter(path := tmp_path / "field.xlsx") as sheets:
        pd.DataFrame(np.ones((200, 3))).to_excel(sheets, sheet_name="Log", header=False)
        table.to_excel(sheets, sheet_name="Data ", index=False)
    return path


def test_a_table_keeps_its_roles_its_model_and_its_check(tab, book, file, monkeypatch):
    def shown(tab):
        return tab.text("#verdict"), tab.traces("cv").get("4-fold CV", {"y": np.zeros(0)})["y"].size

    pick(pick(upload(tab, book), "Sheet", "Data "), "Response", "crop")
    pick(tab, "Role of plot", "group").choose("penalty", "scad")
    assert tab.page.get_by_label("Role of remark").input_value() == "out"
    tab.choose("check", "folds").type("folds", 4).simulate()
    ring = tab.page.locator("[data-panel=diagram] .cursors path").last.bounding_box()
    tab.page.mouse.click(ring["x"] + 60, ring["y"] + ring["height"] / 2 + 3)
    tab.page.wait_for_url("**lam=*")
    picked = shown(tab.settle())
    assert "a = 3.7," in picked[0] and "the best has" in picked[0] and picked[1]

    assert shown(enter(tab, "Find columns", "long")) == picked
    tab.page.click("nav >> text=Jobs")
    job = tab.page.locator("a", has_text="“crop” in field.xlsx")
    job_link = job.get_attribute("href")
    tab.page.click("nav >> text=Your data")
    tab.page.wait_for_selector(".coefficients")
    assert shown(tab.settle()) == picked == shown(select(tab, book.name))
    assert shown(select(upload(tab, file), book.name)) == picked
    second = Tab(tab.page.context.new_page(), tab.url).open("data")
    assert shown(select(second, book.name)) == picked

    (path, point, diagram), python = recipe(tab)
    on_screen, check = coefficients(tab), tab.traces("cv")["4-fold CV"]["y"]
    monkeypatch.chdir(book.parent)
    monkeypatch.setenv("SPARSEPHASE_DATA_DIR", str(book.parent / "store"))
    assert_allclose([row["cv"] for row in run([*path, "--workers=1"])["literal_cv"]], check)
    (model,) = run(point)["path"]
    assert {"(intercept)": model["intercept"]} | model["coef"] == pytest.approx(on_screen)
    assert len({row["a"] for row in run(diagram)["diagram"]}) == 21
    printed = []
    exec(python, {"print": printed.append})
    assert printed[0]["coef"] == pytest.approx(model["coef"])
    assert_allclose(printed[1], check)

    # The job opens its own table and roles, whatever has been chosen since.
    select(pick(tab, "Role of plot", "predictor"), file.name).page.click("nav >> text=Jobs")
    job.click()
    second.page.goto(tab.url + job_link)
    for opened in (tab, second):
        expect(opened.page.get_by_label("Role of plot")).to_have_value("group", timeout=90_000)
        assert "least CV error" in shown(opened.settle())[0] and shown(opened)[1]
    frame = tab.page.locator("[data-panel=paths] .nsewdrag").bounding_box()
    boxes = [one.bounding_box() for one in tab.page.locator("[data-panel=paths] .annotation").all()]
    assert boxes and all(0 <= b["x"] - frame["x"] <= frame["width"] - b["width"] for b in boxes)
    expect(tab.open("data?seed=3").page.locator(".table-card")).to_contain_text("Generated")


def test_a_sparse_matrix_with_weighted_answers_is_fitted_and_reproduced(tab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    X = rng.standard_normal((80, 5)) * (rng.random((80, 5)) < 0.6)
    sparse.save_npz("X.npz", sparse.csr_array(X))
    sick = np.where(3 * X[:, 0] > rng.logistic(size=80), MARKUP, "No")
    pd.DataFrame({"sick": sick, "n": 1 + np.arange(80) % 3}).to_csv("answers.csv", index=False)

    upload(tab, tmp_path / "X.npz").choose("along", "predictions")
    tab.page.set_input_files(".table-card input[type=file]", "answers.csv")
    pick(pick(pick(tab, "Role of n", "weights"), "Role of sick", "response"), "Event", "No")
    tab.page.reload()
    assert tab.settle().page.locator("main img").count() == 0

    (path, predict), python = recipe(tab)
    best, predicted = run(path)["best"], np.array(run(predict)["predictions"])
    assert {"--weights=n", "--event=No", "--target-file=answers.csv"} < set(path)
    assert coefficients(tab)["x1"] == pytest.approx(best["coef"]["x1"]) and best["coef"]["x1"] < 0
    assert f"{best['auc']:.3g}" in tab.text(".scores")
    assert f"{best['odds_ratio']['x1']:.3g}" in tab.text(".coefficients table")
    assert_allclose(tab.traces("paths")["observed No"]["y"], predicted[sick == "No"])
    printed = []
    exec(python, {"print": printed.append})
    assert_allclose(printed[-1], predicted)


def test_many_uploads_leave_the_controls_in_view(tab):
    for i in range(30):
        tab.page.request.post(f"{tab.url}upload?name=t{i}.csv", data="y,x\n1,2")
    tab.page.goto(f"{tab.url}data")
    tab.page.wait_for_selector(".uploads li")
    expect(tab.page.locator("#slider-a")).to_be_in_viewport()


def test_an_upload_is_its_browsers_alone_and_can_be_deleted(tab, file, browser, url):
    pick(enter(upload(tab, file), "Encoding", "cp1252"), "Response", "crop")
    (table,) = tab.page.request.get(url + "upload").json()["tables"]
    with browser.new_context() as stranger:
        assert stranger.request.get(url + "upload").json()["tables"] == []
        assert not stranger.request.delete(f"{url}upload?id={table['id']}").ok
        assert not stranger.request.put(f"{url}upload?id={table['id']}", data="{}").ok
        assert not stranger.request.get(f"{url}upload?id={table['id']}").ok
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


def test_one_run_fits_and_checks_a_large_table(tab, tmp_path):
    rng = np.random.default_rng(0)
    X = rng.standard_normal((200, 8000), np.float32)
    np.savez(path := tmp_path / "large.npz", X=X, y=3 * X[:, 777] + rng.standard_normal(200))
    assert "press Run" in upload(tab, path).text("#verdict")
    tab.choose("check", "folds").type("folds", 2).simulate()
    assert np.isfinite(tab.traces("cv")["2-fold CV"]["y"]).all()
    assert tab.text(".coefficients tbody tr:nth-child(2) td:first-child") == "x778"
