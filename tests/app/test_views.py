"""Views without a browser, the Reproduce dialog's lines, and precomputing."""

import csv
import json
import re
import shlex
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from click.testing import CliRunner
from dragging import dragged_to
from serving import Server

from sparsephase.app.cli import main
from sparsephase.app.fields import InputError
from sparsephase.app.pages import PAGES
from sparsephase.app.publishing import course
from sparsephase.app.ui.exchange import recipe
from sparsephase.app.ui.page import Results
from sparsephase.app.ui.rendering import markup
from sparsephase.app.views import open_view, read_link

SMALL = [
    "recovery?n=20&trials=1&tau=0.7",
    "recovery?n=20&trials=1&noise=0.1&penalty=mcp",
    "regression?n=40&trials=2&lam=0.7",
    "transition?n=20&trials=2&max_iterations=200",
    "penalties?n=20&trials=1",
    "penalties?n=20&trials=2&experiment=minima&starts=2",
    "penalties?n=20&trials=1&experiment=noise",
    "close-up?n=100&steps=12",
    "data?check=folds&folds=3",
    "image?size=64&alpha=0.5",
    "plan?n=100&k=4&trials=4",
    "lesson-bias-4?n=30&trials=2",
]
LESSON = """
title = "Tiny"
[[step]]
title = "One"
page = "regression"
settings = { n = 30, trials = 3, seed = 7, noise = 0.2 }
simulate = true
text = "Look."
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Commands borrow its workers, which saves starting new ones for each."""
    with Server(tmp_path_factory.mktemp("views"), "--workers", "1") as running:
        running.wait_until_compiled(stages=2)
        yield running


@pytest.fixture(autouse=True)
def _as_its_user(server, monkeypatch, tmp_path):
    monkeypatch.setenv("SPARSEPHASE_DATA_DIR", str(server.data_dir))
    monkeypatch.delenv("SPARSEPHASE_LESSONS", raising=False)
    monkeypatch.chdir(tmp_path)


def run(line, exit_code=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == exit_code, result.output
    return result


def test_every_page_with_plots_has_its_recipe_run():
    assert {link.partition("?")[0] for link in SMALL} >= {p.path for p in PAGES if p.panels}


@pytest.mark.parametrize("link", SMALL)
def test_the_recipe_reproduces_the_view(link, server):
    address, client = read_link(link), server.client()
    lines = recipe(address.page, address.reading, address.settle(client))
    for command in lines["commands"].splitlines():
        run(command.removeprefix("sparsephase "))
    names = {}
    exec(lines["python"], names)

    shown = address.settle(client)
    assert names["view"].verdict == shown.verdict
    assert names["view"].figures.keys() == shown.figures.keys()
    assert all(plot.to_plotly().data for plot in names["view"].figures.values())
    assert markup(shown.verdict) in Path("view.html").read_text("utf-8")
    if shown.job:
        assert client.status(shown.job.key).state == "done"
        assert names["view"].rows == shown.job.rows(client.read) != []


def test_no_link_is_offered_for_an_upload(server):
    address = read_link("data")
    view = replace(address.settle(server.client()), private=True)
    assert "data?" not in str(recipe(address.page, address.reading, view))


def test_a_plans_simulated_rows_count_their_trials(tmp_path):
    open_view("plan?n=100&k=4&trials=4", simulate=True).save(tmp_path / "power.csv")
    rows = csv.DictReader((tmp_path / "power.csv").read_text("utf-8-sig").splitlines())
    counts = {(row["series"].endswith("simulated"), row["trials"]) for row in rows}
    assert counts == {(True, "4"), (False, "")}


def test_a_view_simulates_only_when_asked():
    link = "regression?n=30&trials=2&seed=11"
    assert open_view(link).rows == []
    simulated = open_view(link, simulate=True)
    assert {row["trials"] for row in simulated.rows} == {2}
    assert open_view(link).rows == simulated.rows


def test_a_step_without_a_simulation_draws_no_stored_trials():
    small = "?n=30&trials=2&seed=12"
    simulated = open_view(f"figure-scad-7{small}", simulate=True)
    assert "Simulation" in [trace["name"] for trace in simulated.figures["eps_x"].traces]
    theory = open_view(f"figure-scad-6{small}")
    assert "Simulation" not in [trace["name"] for trace in theory.figures["roc"].traces]


def test_a_url_from_the_browser_gives_the_known_error(server):
    dressing = "theme=dark&projector=1&hide=all&pin=a%3D3"
    view = open_view(f"{server.url}lab/regression?lam=0.7&{dressing}#top")
    assert "ε_x = 0.109" in view.verdict
    assert view.view.pins == ["λ = 0.5, a = 3"]
    for home in server.url, f"{server.url}lab/":
        assert read_link(home).page.path == "recovery"
    for link in f"{server.url}regression/", "regression/":
        assert read_link(link).page.path == "regression"


def test_a_panel_saves_as_csv_with_the_hidden_settings_too():
    run("view lesson-bias-1?lam=2 --out score.csv")
    with Path("score.csv").open(encoding="utf-8-sig") as file:
        rows = [row for row in csv.DictReader(file) if row["series"] == "ℓ1"]
    assert rows[0]["penalty"] == "l1"
    assert [abs(float(row["y"])) for row in rows] == pytest.approx(
        [max(abs(float(row["x"])) - 2, 0) for row in rows]
    )
    run("view shapes --out penalty.csv --panel penalty")
    assert "J(x)" in Path("penalty.csv").read_text("utf-8")


def test_a_view_is_brief_in_a_notebook_and_converts():
    view = open_view("regression?n=30&trials=2", simulate=True)
    assert len(repr(view)) < 250 and len(repr(view.figures)) < 250
    assert list(view.rows.to_frame()["lam"]) == [row["lam"] for row in view.rows]
    assert view.to_plotly("roc").layout.title.text.startswith("ROC curve")
    plane = view.figures["plane"].to_plotly()
    assert (plane.layout.xaxis.type, plane.layout.yaxis.type) == ("log", "log")
    assert "AT line" in [trace.name for trace in plane.data]


def test_a_plot_saves_as_an_image():
    run("view shapes?pin=a%3D9&zoom=penalty:2.2,2.8,,&enlarge=penalty --out plot.svg")
    picture = Path("plot.svg").read_text("utf-8")
    assert all(f">{words}<" in picture for words in ("The penalty", "Pin 1: a = 9", "2.4"))
    run("view shapes --out plot.PDF")
    assert Path("plot.PDF").read_bytes().startswith(b"%PDF")


def test_an_image_says_what_to_install(monkeypatch):
    monkeypatch.setenv("BROWSER_PATH", "absent")
    assert "Chromium" in run("view shapes --out plot.png", exit_code=2).stderr
    monkeypatch.setitem(sys.modules, "kaleido", None)
    assert ".[publish]" in run("view shapes --out plot.png", exit_code=2).stderr
    assert not list(Path().iterdir())


def test_sliders_grow_coarser_to_keep_the_file_small(monkeypatch):
    def positions():
        run("view shapes --sliders lam --positions 17 --out f.html")
        return int(
            re.search(r'type="range" name="lam" max="(\d+)"', Path("f.html").read_text("utf-8"))[1]
        )

    fine = positions()
    limit = Path("f.html").stat().st_size
    monkeypatch.setattr(course, "LARGEST_FILE_BYTES", limit)
    assert 4 <= positions() < fine and Path("f.html").stat().st_size < limit
    monkeypatch.setattr(course, "LARGEST_FILE_BYTES", 1000)
    assert "does not fit" in run("view shapes --sliders lam --out f.html", exit_code=2).stderr


def test_a_steps_notes_are_about_its_own_plots():
    assert "above the plot" in " ".join(open_view("lesson-local-minima-4?noise=3").notes)
    assert open_view("lesson-bias-4?noise=3").notes == []


def test_json_takes_a_setting_that_waits_for_the_table():
    assert json.loads(run("view data --json").stdout)["settings"]["a"] == 5


def test_json_holds_the_verdict_and_the_rows():
    document = json.loads(run("view regression?n=30&trials=2 --simulate --json").stdout)
    assert document["rows"] == open_view("regression?n=30&trials=2").rows != []
    assert document["settings"]["n"] == 30
    assert "roc" in document["panels"]


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        ("regression?alpha=many", "alpha must be a number"),
        ("regression?alpha=", "alpha must be a number"),
        ("regression?a=1.5", "a must be a number from 2.001"),
        ("regression?alhpa=0.5", "alhpa"),
        ("regression?pin=rho%3D7", "rho must be"),
        ("regression?pin=a%3D3|alhpa%3D1", "alhpa"),
        ("regression?pin=||||||", "at most 6 pins"),
        ("regression?zoom=rock:0,1,0,1", "rock"),
        ("regression?zoom=roc:1,0,,", "rising ends"),
        ("regression?zoom=roc:0,nan,,", "rising ends"),
        ("regression?enlarge=rock", "rock"),
        ("data?upload=abc", "upload"),
        ("nowhere", "nowhere"),
        ("learn", "no plots"),
        ("http://[", "not a link"),
        ("shapes --out plot.eps", "plot.eps"),
        ("shapes --out absent/plot.csv", "--out"),
        ("shapes --sliders r", "--out"),
        ("shapes --sliders r --out f.csv", "FILE.html"),
        ("shapes --sliders rr --out f.html", "“rr” is not a slider"),
        ("shapes?penalty=l1 --sliders a --out f.html", "“a” is not a slider"),
        ("shapes --sliders r,a,lam --out f.html", "at most 2 sliders"),
        ("shapes --positions 3 --out f.html", "--sliders"),
        ("lesson-bias?r=2 --out f.html", "lesson-bias-1"),
        ("regresion/", "regresion"),
        ("shapes --panel score", "--out"),
        ("shapes --out plot.csv --panel roc", "roc"),
        ("recovery --out plot.csv --panel errors", "errors"),
        ("regression?n=10&rho=0.01 --simulate", "cannot be simulated"),
    ],
)
def test_bad_input_is_named(arguments, named):
    assert named in run(f"view {arguments}", exit_code=2).stderr
    assert not list(Path().iterdir())


def test_python_raises_on_a_bad_value():
    with pytest.raises(InputError, match="rho must be"):
        open_view("recovery?rho=2")


def test_precompute_estimates_resumes_and_leaves_nothing_to_wait_for(server, tmp_path):
    (tmp_path / "tiny.toml").write_text(LESSON)
    command = f"precompute lesson-tiny --lessons {tmp_path}"

    def trials():
        return [row["trials"] for row in open_view("lesson-tiny-1", lessons=tmp_path).rows]

    assert "Roughly 00:0" in run(f"{command} --estimate").stdout
    address, results = read_link("lesson-tiny-1", tmp_path), Results(server.client(), moving=True)
    address.page.view(address.reading.state, results)
    assert not results.pending
    assert trials() == []

    run(f"{command} --trials 1")
    assert set(trials()) == {1}
    assert "lesson-tiny-1 2 " in " ".join(run(command).stdout.split())
    assert set(trials()) == {3}
    assert "Roughly" not in run(command).stdout


def test_precompute_names_a_faulty_lesson_and_does_the_rest(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARSEPHASE_LESSONS", str(tmp_path))
    (tmp_path / "fine.toml").write_text(LESSON.replace("seed = 7", "seed = 8"))
    (tmp_path / "broken.toml").write_text(LESSON.replace("0.2", "-1"))
    result = run("precompute lesson-broken lesson-fine", exit_code=2)
    assert "broken.toml: Step 1: noise must be" in result.stderr
    assert open_view("lesson-fine-1").rows
    assert "broken.toml" in run("view lesson-broken-1", exit_code=2).stderr
    assert "lesson-fine" in run("precompute lesson-typo", exit_code=2).stderr


@pytest.mark.parametrize(
    ("link", "said"),
    [
        ("lesson-bias-1?r=8", "a bias of 1."),
        ("lesson-bias-2?r=3.7", "no bias"),
        ("lesson-bias-4?lam=0.45", "below the LASSO's best"),
        ("lesson-bias-4?noise=1&lam=1.3", "times the LASSO's best"),
        ("lesson-donoho-tanner-1?alpha=0.45", " 0 of 100 non-zeros missed"),
        ("lesson-donoho-tanner-2", "needs α above 0.329"),
        ("lesson-horseshoe-1?r=8", "a bias of 0.25."),
        ("lesson-horseshoe-2", "ℓ1 does not: they need α above 0.273 and 0.329"),
        ("lesson-horseshoe-4?tau=0.1", "but AMP finds it only above"),
        ("lesson-local-minima-2?lam=0.9", "is unstable"),
        ("lesson-local-minima-2?lam=0.9&a=5", "is stable"),
        ("lesson-cross-validation-5?lam=2.46", "keeps 3 of 276 predictors: the sparsest"),
        ("figure-scad-14", "keeps 3 of 276 predictors: the sparsest"),
    ],
)
def test_a_lessons_task_turns_out_as_its_words_say(link, said):
    assert said in open_view(link).verdict


@pytest.mark.parametrize(
    "link",
    [
        "recovery?noise=0.01",
        "recovery?noise=0.1&penalty=scad&matrix=dct&prior=student",
        "recovery?tau=0.05&alpha=0.2",
        "recovery?penalty=l1&ridge=0.1&alpha=0.6",
    ],
)
def test_the_recipe_prints_the_verdicts_numbers(link, capsys):
    address = read_link(link)
    view = dragged_to(address.page, address.query)
    said = re.findall(r"\d\.\d+", view.verdict.partition(",")[2])
    assert len(said) >= 2
    exec(view.python, {})
    outputs = capsys.readouterr().out, "".join(run(line).stdout for line in view.commands)
    for output in outputs:
        printed = [float(text) for text in re.findall(r"\d\.\d+", output)]
        for text in said:
            assert float(text) in [round(number, len(text) - 2) for number in printed], output
