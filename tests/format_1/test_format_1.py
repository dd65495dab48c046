"""A released format-1 store opens whole. Only what users have is used: commands, api and pages."""

import csv
import json
import tarfile
from pathlib import Path

import pytest
from browsing import Tab
from click.testing import CliRunner
from serving import eventually, serving

from sparsephase.app import api
from sparsephase.app.cli import main

ARCHIVE = Path(__file__).with_name("store.tar.xz")
with tarfile.open(ARCHIVE) as archive:
    EXPECTED = json.load(archive.extractfile("expected.json"))
JOBS = {job["key"]: job for job in EXPECTED["jobs"]}


@pytest.fixture
def data(tmp_path):
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "data"


def run(data, *arguments):
    result = CliRunner().invoke(main, [*map(str, arguments), "--data-dir", str(data)])
    assert result.exit_code == 0, result.output
    return json.loads(result.stdout) if "--json" in arguments else result.output


def listed(data):
    return {job["key"]: job for job in run(data, "store", "list", "--json")}


def assert_holds(rows, recorded):
    """Every recorded value is there. A later version may add columns."""
    pairs = zip(rows, recorded, strict=True)
    assert [{name: row[name] for name in old} for row, old in pairs] == recorded


def assert_csv_holds(content, recorded):
    def cell(value):
        if isinstance(value, list):
            return " ".join(map(str, value))
        return "" if value is None else str(value)

    rows = csv.DictReader(content.decode("utf-8-sig").splitlines())
    assert_holds(rows, [{name: cell(value) for name, value in row.items()} for row in recorded])


@pytest.mark.parametrize("copied", [False, True], ids=["as it is", "its backup"])
def test_every_job_table_trial_and_upload_is_there(data, tmp_path, copied):
    if copied:
        run(data, "store", "backup", tmp_path / "copy")
        data = tmp_path / "copy"
    jobs = listed(data)
    assert list(jobs) == list(JOBS)
    for status, (key, old) in zip(api.stored_jobs(data), JOBS.items(), strict=True):
        for name in ("state", "done", "total", "bytes", "title", "error"):
            assert jobs[key][name] == old[name]
        assert jobs[key]["method"].removesuffix(" (earlier)") == old["method"]
        assert (status.key, status.submitted) == (key, old["submitted"])
        assert_holds(api.stored_rows(key, data), old["rows"])
        assert_holds(run(data, "store", "show", key, "--trials", "--json"), old["trials"])
        if old["rows"]:
            shown = run(data, "store", "show", key[:12], "--json", "--out", tmp_path / "job.csv")
            assert_holds(shown, old["rows"])
            assert_csv_holds((tmp_path / "job.csv").read_bytes(), old["rows"])
    assert_holds(run(data, "store", "uploads", "--json"), EXPECTED["uploads"])
    (table,) = data.rglob("table.csv")
    assert table.read_text("utf-8") == EXPECTED["table"]


@pytest.mark.parametrize("line", EXPECTED["commands"])
def test_a_repeated_command_reuses_its_trials_unless_its_method_has_a_new_version(data, line):
    recorded = EXPECTED["commands"][line]
    old, before = JOBS[recorded["key"]], listed(data)
    rows = run(data, *line.split(), "--json")
    after = listed(data)
    newest = next(iter(after.values()))
    if "earlier" in before[old["key"]]["method"]:
        assert newest["method"] != old["method"] and len(after) == len(before) + 1
        (kept,) = [j for j in after.values() if j["title"] == old["title"] and j is not newest]
        assert_holds(run(data, "store", "show", kept["key"], "--trials", "--json"), old["trials"])
    else:
        assert_holds(rows, recorded["rows"])
        assert len(after) == len(before) and newest["bytes"] == old["bytes"]


def test_a_server_resumes_the_jobs_and_its_visitor_finds_them_and_the_upload(data, browser):
    paused = {key: job for key, job in listed(data).items() if job["state"] == "paused"}
    upload, (column,) = EXPECTED["upload"], EXPECTED["table"].split(",")[1:2]
    assert len(paused) == 2
    with serving(data.parent, "--workers", "1") as url, browser.new_context() as context:
        context.add_cookies(
            [{"name": n, "value": v, "url": url} for n, v in EXPECTED["cookies"].items()]
        )
        for key, job in paused.items():
            end = "cancelled" if "earlier" in job["method"] else "done"
            eventually(lambda key=key, end=end: listed(data)[key]["state"] == end)
        tab = Tab(context.new_page(), url).open("jobs")
        lines = tab.page.locator(".jobs tbody tr").all_inner_texts()
        assert len(lines) == len(JOBS)
        for key, old in JOBS.items():
            if key not in paused:
                counts = f"{old['done']:,} of {old['total']:,}"
                parts = (old["title"], old["state"].capitalize(), counts)
                assert any(all(part in line for part in parts) for line in lines), old["title"]
                assert_csv_holds(context.request.get(f"{url}jobs/{key}.csv").body(), old["rows"])

        tab.open("data").page.click(f".uploads >> text={upload['name']}")
        tab.page.wait_for_selector(f".table-card th:has-text('{column}')")
        assert "least CV error" in tab.settle().text("#verdict")
        assert tab.console == []
        context.clear_cookies()
        assert context.request.get(url + "upload").json()["tables"] == []
