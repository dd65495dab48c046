import json

import pytest
from click.testing import CliRunner
from toy_server import Browser, Diary, Roll, Rolls, ToyServer, ended, start_command, undisturbed

from sparsephase.app import api
from sparsephase.app.cli import main
from sparsephase.app.store.store import Store


def store(data_dir, *arguments, code=0):
    run = CliRunner().invoke(main, ["store", *map(str, arguments), "--data-dir", str(data_dir)])
    assert run.exit_code == code, run.output
    return json.loads(run.stdout) if "--json" in arguments else run.output


def test_the_operator_lists_backs_up_and_deletes_anything_under_a_running_server(tmp_path):
    diary, large = Diary(tmp_path), Rolls(n=9000)
    with ToyServer(tmp_path) as server:
        ann, client, data = Browser(server), server.client(), server.data_dir
        upload = ann("upload", table="1")
        private = Rolls(upload=upload)
        for job in (large, private):
            ann("submit", **job.settings())
            ended(client, job)
        held = ann("submit", **diary.held)
        diary.process_at("0/0")
        assert [job["state"] for job in store(data, "list", "--json")] == [
            "running",
            "done",
            "done",
        ]

        store(data, "backup", tmp_path / "copy")
        assert "holds a store already" in store(data, "backup", tmp_path / "copy", code=2)
        store(data, "cancel", held[:8])
        assert client.status(held).state == "cancelled"
        assert "“zz”" in store(data, "delete", large.key, "zz", code=2)
        store(data, "delete", large.key[:8], upload)
        assert [job.key for job in client.jobs()] == [held]
        assert client.store.trials.shelf.keys() == [] == client.uploads.list()

    copy = tmp_path / "copy"
    assert "paused" in store(copy, "list")
    assert large.rows(Store(copy).trials.read) == undisturbed(large)
    assert [table["key"] for table in store(copy, "uploads", "--json")] == [upload]
    assert store(copy, "usage", "--json")[0]["bytes"] > 8 * 9000 * 10
    store(copy, "delete", "--all", "--yes")
    assert store(copy, "list", "--json") == [] == Store(copy).trials.shelf.keys()


def test_an_earlier_methods_results_stay_listed_and_readable(tmp_path, monkeypatch):
    diary, data, newer = Diary(tmp_path), tmp_path / "data", {"TOY_VERSION": "2"}
    job = Rolls(trials=3, **diary.watched)
    start_command(data, job, workers=1).communicate()
    with ToyServer(tmp_path, env=newer) as server:
        assert server.client().status(job.key) is None
        assert "another version" in start_command(data, Rolls(), TOY_JOB="2").communicate()[1]
        start_command(data, job, **newer).communicate()
    assert len(diary.entries()) == 6

    monkeypatch.setattr(Roll, "version", 2)
    new, old = store(data, "list", "--json")
    assert (new["method"], old["method"]) == ("1.2", "1.1 (earlier)")
    assert store(data, "show", old["key"], "--json") == undisturbed(job)
    trials = store(data, "show", old["key"], "--trials", "--json")
    assert [trial["trial"] for trial in trials] == [0, 1, 2]
    assert sum(sum(t["draws"]) for t in trials) == pytest.approx(undisturbed(job)[0]["sum"])
    store(data, "delete", "--earlier")
    assert [status.key for status in api.stored_jobs(data)] == [job.key]
