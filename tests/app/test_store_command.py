import json
import os
import shlex
import subprocess

import pytest
from click.testing import CliRunner
from serving import COMMAND, environment, eventually, on_small_disk
from toy_server import Browser, Diary, Roll, Rolls, ToyServer, ended, start_command, undisturbed

from sparsephase.app import api
from sparsephase.app.cli import main
from sparsephase.app.requests import KINDS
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

    monkeypatch.setitem(KINDS, Roll.kind, KINDS[Roll.kind]._replace(version=2))
    new, old = store(data, "list", "--json")
    assert (new["method"], old["method"]) == ("1.2", "1.1 (earlier)")
    assert store(data, "show", old["key"], "--json") == undisturbed(job)
    trials = store(data, "show", old["key"], "--trials", "--json")
    assert [trial["trial"] for trial in trials] == [0, 1, 2]
    assert sum(sum(t["draws"]) for t in trials) == pytest.approx(undisturbed(job)[0]["sum"])
    store(data, "delete", "--earlier")
    assert [status.key for status in api.stored_jobs(data)] == [job.key]


@pytest.mark.parametrize(
    "line", ["list", "uploads", "usage", "show a", "cancel a", "delete --all --yes", "backup bk"]
)
def test_a_folder_with_no_store_is_named_and_left_as_it_is(tmp_path, monkeypatch, line):
    monkeypatch.chdir(tmp_path)
    assert f"no store in {tmp_path / 'typo'}" in store("typo", *line.split(), code=2)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("action", ["cancel", "delete"])
def test_the_operator_sees_and_stops_a_command_that_has_no_server(tmp_path, action):
    diary, data = Diary(tmp_path), tmp_path / "data"
    job = Rolls(seconds=0.26, held_from=1, **diary.held)
    command = start_command(data, job, workers=1)
    diary.process_at("0/1")
    eventually(lambda: store(data, "list", "--json")[0]["done"])
    assert store(data, "list", "--json")[0]["state"] == "running"
    store(data, action, job.key)
    diary.release()
    assert "stopped by the operator" in command.communicate()[1]
    left = [(found["state"], found["done"]) for found in store(data, "list", "--json")]
    assert left == ([("cancelled", 1)] if action == "cancel" else [])
    assert job.rows(Store(data).trials.read)[0]["trials"] == len(left)


@pytest.fixture(scope="module")
def stored(tmp_path_factory):
    """A data folder as a command leaves it, its backup, and its job of 16 MB in small values."""
    folder, job = tmp_path_factory.mktemp("stored"), Rolls(points=1000, trials=1, n=2000)
    start_command(folder / "used", job, workers=1).communicate()
    subprocess.run(["cp", "-r", folder / "used", folder / "closed"], check=True)
    store(folder / "closed", "backup", folder / "backup")
    return folder, job


def on_disk(tmp_path, source, state, *lines):
    """The output of store commands, each a process, on a copy of a store that is in this state."""
    run = f"{shlex.join(COMMAND)} store"
    script = [f"cp -r {shlex.quote(str(source))}/* .", state, *(f"{run} {x}" for x in lines[:-1])]
    command = [*on_small_disk(tmp_path, "; ".join(script)), "store", *lines[-1].split()]
    env = environment(SPARSEPHASE_DATA_DIR=str(tmp_path / "data"))
    return subprocess.run(command, env=env, capture_output=True, text=True)


FULL, READ_ONLY = "cat /dev/zero >filler 2>/dev/null", 'mount -o remount,ro "$0"'


@pytest.mark.parametrize("source", ["used", "backup"])
@pytest.mark.parametrize("state", [FULL, READ_ONLY], ids=["full", "read-only"])
def test_a_store_that_cannot_be_written_is_read_and_backed_up(stored, tmp_path, source, state):
    folder, job = stored
    lines = (f"backup {tmp_path / 'copy'}", f"show {job.key} --json")
    assert json.loads(on_disk(tmp_path, folder / source, state, *lines).stdout) == undisturbed(job)
    assert job.rows(Store(tmp_path / "copy").trials.read) == undisturbed(job)


def test_deleting_frees_a_full_disk_and_names_a_read_only_one(stored, tmp_path):
    folder, job = stored
    done = on_disk(tmp_path, folder / "used", FULL, f"delete {job.key}", "usage --json")
    assert sum(part["bytes"] for part in json.loads(done.stdout)) < 10e6, done.stderr
    assert "deleted: 1" in done.stderr
    done = on_disk(tmp_path, folder / "used", READ_ONLY, f"delete {job.key}")
    assert done.returncode == 2 and "it is read-only" in done.stderr


def test_a_backup_that_does_not_fit_names_its_destination_and_leaves_nothing(stored, tmp_path):
    run = shlex.join([*COMMAND, "store", "backup", "new/bk", "--data-dir", f"{stored[0]}/backup"])
    command = on_small_disk(tmp_path, f"head -c 39m /dev/zero >filler; {run}; ls")
    done = subprocess.run([*command[: -len(COMMAND)], "true"], capture_output=True, text=True)
    assert "Cannot save to new/bk: the disk is full" in done.stderr and done.stdout == "filler\n"


def test_a_backup_of_a_damaged_store_names_the_damage_and_leaves_nothing(tmp_path):
    database = Store(tmp_path / "data").folder / "trials" / "cache.db"
    database.parent.mkdir()
    database.write_bytes(b"not a database" * 1000)
    message = store(tmp_path / "data", "backup", tmp_path / "new" / "bk", code=2)
    assert f"Cannot read {database}" in message and os.listdir(tmp_path) == ["data"]  # noqa: PTH208


def test_a_store_that_cannot_be_read_does_not_list_as_empty(tmp_path):
    (Store(tmp_path).folder / "jobs" / "cache.db").mkdir(parents=True)
    assert "Cannot read" in store(tmp_path, "list", code=2)
