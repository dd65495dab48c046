"""Real processes are killed, and real files damaged, in the middle of real jobs."""

import json
import os
import signal
from pathlib import Path

import psutil
import pytest
import requests
from serving import eventually, on_small_disk
from toy_server import (
    Browser,
    Diary,
    Rolls,
    Square,
    ToyServer,
    alive,
    ended,
    kill,
    start_command,
    undisturbed,
)

from sparsephase.app import api


class Interrupted:
    """A job that stores three trials, one to a chunk, and then waits inside its fourth."""

    def __init__(self, folder, **settings):
        self.diary = Diary(folder)
        self.job = Rolls(trials=5, seconds=0.26, held_from=3, **self.diary.held, **settings)

    def worker(self):
        return self.diary.process_at("0/3")

    def check_finish(self, client):
        self.diary.release()
        assert ended(client, self.job).state == "done"
        self.check_rows(self.job.rows(client.read))

    def check_rows(self, rows):
        assert rows == undisturbed(self.job)
        assert [self.diary.entries().count(f"0/{trial}") for trial in range(3)] == [1, 1, 1]


def assert_all_end(processes):
    eventually(lambda: not any(map(alive, processes)), 30)


def web_worker(server):
    return psutil.Process(Browser(server)("pid"))


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with ToyServer(tmp_path_factory.mktemp("faults")) as server:
        yield server


@pytest.mark.parametrize("victim", ["compute worker", "web worker", "web master", "coordinator"])
def test_a_killed_process_is_replaced_and_no_work_is_lost(server, tmp_path, victim):
    work, client = Interrupted(tmp_path), server.client()
    client.submit(work.job, "ann")
    process = {
        "compute worker": work.worker(),
        "coordinator": work.worker().parent(),
        "web worker": web_worker(server),
        "web master": web_worker(server).parent(),
    }[victim]
    family = [process, *process.children(recursive=True)]
    kill(process)
    assert_all_end(family)
    work.check_finish(client)
    assert Browser(server)("rows", **work.job.settings()) == undisturbed(work.job)


def test_a_killed_curve_worker_is_replaced(server, tmp_path):
    diary, client = Diary(tmp_path), server.client()
    square = Square(x=5, **diary.held)
    client.calculate(square)
    kill(eventually(lambda: client.calculate(square) or diary.entries()) and diary.process_at("5"))
    diary.release()
    assert client.calculate(square, wait=100)["square"] == 25


@pytest.mark.parametrize("victims", ["everything", "supervisor", "SIGTERM", "Ctrl-C"])
def test_the_next_server_finishes_what_a_stopped_one_began(tmp_path, victims):
    work = Interrupted(tmp_path)
    with ToyServer(tmp_path) as server:
        Browser(server)("submit", **work.job.settings())
        work.worker()
        family = server.family()
        {
            "everything": lambda: kill(*family),
            "supervisor": lambda: kill(server.process),
            "SIGTERM": server.process.terminate,
            "Ctrl-C": lambda: os.killpg(server.process.pid, signal.SIGINT),
        }[victims]()
        code = server.process.wait(60)
        assert_all_end(family)
        if victims in ("SIGTERM", "Ctrl-C"):
            assert code == 0 and len(server.log().splitlines()) == 3
    with ToyServer(tmp_path) as server:
        work.check_finish(server.client())


def test_a_trial_that_kills_its_worker_fails_only_its_own_job(server):
    client, deadly, harmless = server.client(), Rolls(kills=0), Rolls(seed=1)
    client.submit(deadly, "ann")
    client.submit(harmless, "bob")
    assert "died each time" in ended(client, deadly).error
    assert ended(client, harmless).state == "done"


def test_truncated_values_are_computed_again(tmp_path):
    job = Rolls(n=10_000, trials=6)
    with ToyServer(tmp_path) as server:
        client = server.client()
        client.submit(job, "ann")
        ended(client, job)
        files = list(server.data_dir.rglob("*.val"))
        os.truncate(files[0], 1000)
        fresh = server.client()
        assert job.rows(fresh.read)[0]["trials"] < 6
        assert ended(fresh, job).state == "done"
        assert job.rows(fresh.read) == undisturbed(job)


def test_corrupt_databases_are_set_aside_and_the_server_starts(tmp_path):
    store, garbage = tmp_path / "data" / "store-v1", b"not a database" * 1000
    for part in ("curves", "trials", "jobs"):
        (store / part).mkdir(parents=True)
        (store / part / "cache.db").write_bytes(garbage)
    with ToyServer(tmp_path) as server:
        assert Browser(server)("square", x=2) == 4
        client, job = server.client(), Rolls()
        client.submit(job, "ann")
        assert ended(client, job).state == "done"
        assert "is corrupt" in server.log()
    assert [path.read_bytes() for path in store.glob("*.corrupt-*/cache.db")] == [garbage] * 3


def test_a_disk_that_fills_up_stops_the_job_with_a_message_and_theory_goes_on(tmp_path):
    work = Interrupted(tmp_path)
    with ToyServer(tmp_path, command=on_small_disk(tmp_path)) as server:
        ann = Browser(server)
        key = ann("submit", **work.job.settings())
        work.worker()
        filler = Path(f"/proc/{server.process.pid}/cwd/filler")
        with pytest.raises(OSError, match="No space"):
            filler.write_bytes(bytes(41 * 2**20))
        work.diary.release()
        assert "disk is full" in eventually(lambda: ann("status", key=key)["error"])
        assert "disk is full" in ann.ask("submit", seed=1)["error"]
        assert "disk is full" in ann.ask("upload", table="1")["error"]
        assert ann("square", x=3) == 9
        filler.unlink()
        ann("submit", **work.job.settings())
        eventually(lambda: ann("status", key=key)["state"] == "done")
        work.check_rows(ann("rows", **work.job.settings()))


def test_a_server_starts_on_a_full_disk(tmp_path):
    full = on_small_disk(tmp_path, then="head -c 41m /dev/zero >filler")
    with ToyServer(tmp_path, command=full) as server:
        ann = Browser(server)
        assert ann("square", x=3) == 9
        assert "disk is full" in ann.ask("submit")["error"]
        assert requests.get(server.url + "healthz").ok


def test_commands_and_the_server_use_one_folder_at_once(server, tmp_path):
    diary, client = Diary(tmp_path), server.client()
    job = Rolls(points=3, trials=40, seconds=0.002, **diary.held)
    larger = Rolls(**job.settings() | {"points": 4})
    client.submit(job, "ann")
    diary.process_at("0/0")
    joining = start_command(server.data_dir, job)
    independent = start_command(server.data_dir, larger, workers=1)
    eventually(lambda: len(client.status(job.key).askers) == 2)
    eventually(lambda: diary.entries().count("0/0") == 2)
    diary.release()
    assert json.loads(joining.communicate()[0]) == undisturbed(job)
    assert json.loads(independent.communicate()[0]) == undisturbed(larger)
    assert client.status(larger.key).state == "done"
    assert larger.rows(client.read) == undisturbed(larger)


def test_ctrl_c_stops_a_servers_job_only_in_the_last_command_that_waits(server, tmp_path):
    diary, client = Diary(tmp_path), server.client()
    job = Rolls(**diary.held)
    killed, first, last = (start_command(server.data_dir, job) for _ in range(3))
    eventually(lambda: (status := client.status(job.key)) and len(status.waiting) == 3)
    for command, stop, state in [
        (killed, signal.SIGKILL, "running"),
        (first, signal.SIGINT, "running"),
        (last, signal.SIGINT, "cancelled"),
    ]:
        diary.process_at("0/0")
        assert command.poll() is None
        command.send_signal(stop)
        command.communicate()
        assert client.status(job.key).state == state
    assert client.status(job.key).askers == ["operator"]
    diary.release()


def test_a_command_carries_on_when_its_server_stops(tmp_path):
    work = Interrupted(tmp_path)
    with ToyServer(tmp_path) as server:
        command = start_command(server.data_dir, work.job)
        assert work.worker() in server.family()
    work.diary.release()
    work.check_rows(json.loads(command.communicate()[0]))


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL], ids=["Ctrl-C", "kill -9"])
def test_a_stopped_command_keeps_its_work_and_leaves_no_process(tmp_path, stop):
    work = Interrupted(tmp_path)
    command = start_command(tmp_path / "data", work.job, workers=1)
    work.worker()
    family = command.children(recursive=True)
    if stop == signal.SIGINT:
        os.killpg(command.pid, stop)
        message = command.communicate()[1]
        assert command.returncode == 130 and "are kept" in message and "Traceback" not in message
    else:
        kill(command)
        command.communicate()
    assert_all_end(family)
    assert [status.state for status in api.stored_jobs(tmp_path / "data")] == ["cancelled"]
    work.diary.release()
    again = start_command(tmp_path / "data", work.job, workers=1)
    work.check_rows(json.loads(again.communicate()[0]))


def test_a_command_reports_a_failed_job_in_one_line(tmp_path):
    command = start_command(tmp_path / "data", Rolls(raises=2), workers=1)
    output, message = command.communicate()
    assert (command.returncode, output) == (1, "")
    assert "Error: Trial 2 failed: ArithmeticError" in message and "Traceback" not in message
