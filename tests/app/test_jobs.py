"""The queues, through a real server with one simulation worker."""

import itertools
import json
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import pytest
from serving import eventually
from toy_server import (
    TOY,
    Diary,
    Rolls,
    Square,
    ToyServer,
    alive,
    ended,
    start_command,
    undisturbed,
)

from sparsephase.app import api
from sparsephase.app.fields import InputError
from sparsephase.app.jobs import lane, machine
from sparsephase.app.jobs.progress import Progress
from sparsephase.app.store.records import JobStatus
from sparsephase.app.store.store import Store

SEEDS = itertools.count(1)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    limits = ["--max-n", "9000", "--max-trials", "50000", "--max-hours", "2", "--max-disk-gb", "1"]
    queue = ["--max-queue", "4", "--max-queue-each", "3"]
    with ToyServer(tmp_path_factory.mktemp("jobs"), *limits, *queue) as server:
        yield server


@pytest.fixture
def client(server):
    client = server.client()
    yield client
    client.delete([status.key for status in client.jobs()], None)


@pytest.fixture
def diary(tmp_path):
    diary = Diary(tmp_path)
    yield diary
    diary.release()


def test_a_calculation_is_computed_once_for_pages_and_python(server, client, diary):
    square = Square(x=3, **diary.held)
    assert client.stored(square) is None and client.calculate(square) is None
    assert server.client().calculate(square) is None
    diary.release()
    assert client.calculate(square, wait=60)["square"] == 9
    eventually(lambda: client.stored(square))
    assert api.calculate(square, server.data_dir)["square"] == 9
    assert diary.entries() == ["3"]


def test_a_calculation_that_raises_gives_its_message_and_is_not_repeated(client, diary):
    for _ in range(3):
        with pytest.raises(InputError, match="ZeroDivisionError"):
            client.calculate(Square(x=0, **diary.watched), wait=60)
    assert diary.entries() == ["0"]


def test_the_latest_calculation_goes_first_and_forgotten_ones_are_dropped(
    tmp_path, diary, monkeypatch
):
    monkeypatch.setenv("PYTHONPATH", str(TOY))
    queue = lane.Lane(Store(tmp_path))

    def ask(x, wait=0):
        square = Square(x=x, **diary.held)
        return queue.ask(square.key, square.encode(), "", wait)

    monkeypatch.setattr(lane, "WATCHING_SECONDS", 600)
    for x, patience in [(1, 600), (2, -1), (3, 600), (4, 600), (3, 600)]:
        monkeypatch.setattr(lane, "PATIENCE_SECONDS", patience)
        ask(x)
    diary.release()
    queue.add_worker()
    try:
        eventually(lambda: "1" in diary.entries())
        assert ask(5, wait=60)
    finally:
        queue.close()
    assert diary.entries() == ["3", "4", "1", "5"]


def test_those_who_keep_asking_go_before_those_who_drag(tmp_path, diary, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(TOY))
    queue, clock = lane.Lane(Store(tmp_path)), SimpleNamespace()
    monkeypatch.setattr(lane, "time", clock)
    for now, x in (0, 1), (0.1, 2), (0.2, 3), (0.7, 1), (0.8, 2), (0.9, 4):
        clock.monotonic, square = partial(float, now), Square(x=x, **diary.watched)
        queue.ask(square.key, square.encode(), "", 0)
    queue.add_worker()
    try:
        eventually(lambda: len(diary.entries()) == 4)
    finally:
        queue.close()
    assert diary.entries() == ["1", "2", "4", "3"]


def test_theory_and_short_jobs_do_not_wait_for_a_long_trial(server, client, diary):
    long, short = Rolls(**diary.held), Rolls(seed=next(SEEDS), trials=500, seconds=1e-4)
    client.submit(long, "ann")
    assert diary.process_at("0/0").nice() == min(server.process.nice() + 15, 19)
    assert client.calculate(Square(x=7), wait=60)["square"] == 49
    client.submit(short, "bob")
    assert ended(client, short).state == "done"
    assert client.status(long.key).state == "running"


def test_visitors_take_turns_however_many_jobs_each_has(client, diary):
    # Each of these trials is a chunk. Without turns for visitors, Ann would get 3 for each of Bob.
    slow = {"seconds": 0.26, "trials": 1, **diary.watched}
    for seed in range(3):
        client.submit(Rolls(seed=seed, points=100, **slow), "ann")
    short = Rolls(seed=9, points=4, **slow)
    client.submit(short, "bob")
    assert ended(client, short).state == "done"
    assert sum(status.done for status in client.jobs() if status.key != short.key) <= 4 + 5


def test_equal_requests_merge_and_more_trials_cost_only_the_new_ones(client, diary):
    few = Rolls(points=3, trials=20, **diary.held)
    more = replace(few, trials=30)
    for job, visitor in [(few, "ann"), (few, "bob"), (more, "bob")]:
        client.submit(job, visitor)
    assert len(client.jobs()) == 2
    diary.release()
    assert ended(client, more).done == 90 and ended(client, few).done == 60
    assert client.submit(replace(few, trials=25), "cy").state == "done"
    assert len(diary.entries()) == 90
    assert more.rows(client.read) == undisturbed(more)


def test_cancel_needs_everyone_who_asked_and_resuming_skips_stored_trials(client, diary):
    job = Rolls(trials=8, seconds=0.3, held_from=2, **diary.held)
    client.submit(job, "ann")
    worker = diary.process_at("0/2")
    client.submit(job, "bob")
    assert not client.cancel(job.key, "stranger") and not client.cancel(job.key, "ann")
    status = client.status(job.key)
    assert (status.state, status.done, status.total) == ("running", 2, 8)
    assert status.seconds_left > 6 * 0.25
    assert client.cancel(job.key, "bob") and client.status(job.key).state == "cancelled"
    eventually(lambda: not alive(worker))  # Nobody wants its long trial any more.
    diary.release()
    client.submit(job, "ann")
    assert ended(client, job).state == "done"
    assert diary.entries().count("0/0") == diary.entries().count("0/1") == 1
    assert job.rows(client.read) == undisturbed(job)


def test_a_visitor_deletes_only_what_no_one_else_asked_for(client):
    shared = Rolls(seed=next(SEEDS))
    own = replace(shared, points=2)
    for job, visitor in [(shared, "ann"), (shared, "bob"), (own, "ann")]:
        client.submit(job, visitor)
        ended(client, job)
    for job, visitor in [(shared, "ann"), (own, "bob")]:
        with pytest.raises(InputError, match="Someone else"):
            client.delete([job.key], visitor)
    client.delete([own.key], "ann")
    assert client.status(own.key) is None
    assert [row["trials"] for row in own.rows(client.read)] == [10, 0]


def test_a_trial_that_raises_fails_its_job_once_and_the_queue_goes_on(server, client, diary):
    bad, good = Rolls(raises=4, **diary.watched), Rolls(seed=next(SEEDS))
    client.submit(bad, "ann")
    client.submit(good, "ann")
    status = ended(client, bad)
    assert (status.state, status.done) == ("failed", 4)
    assert status.error == "Trial 4 failed: ArithmeticError: the die fell off the table"
    assert ended(client, good).state == "done"
    assert diary.entries().count("0/4") == server.log().count(status.error) == 1


@pytest.mark.parametrize(
    ("settings", "reason"),
    [
        ({"n": 9001}, "N = 9,001 is past this server's limit of 9,000"),
        ({"points": 2, "trials": 25_001}, "50,002 trials in all, past this server's limit"),
        ({"points": 1, "trials": 25_001, "adaptive": True}, "50,002 trials"),
        ({"seconds": 1000}, "2.8 processor hours, past this server's limit of 2"),
        ({"memory": 10**15}, "One trial needs about 1,000,000 GB of memory"),
        ({"n": 9000, "trials": 14_000}, "past this server's disk limit of 1 GB"),
    ],
)
def test_a_job_past_a_limit_is_refused_with_the_reason(client, settings, reason):
    with pytest.raises(InputError, match=reason):
        client.submit(Rolls(**settings), "ann")
    assert client.jobs() == []


def test_the_queue_has_a_length_for_each_visitor_and_in_all(client, diary):
    jobs = [Rolls(seed=seed, seconds=60, **diary.held) for seed in range(5)]
    for job in jobs[:3]:
        client.submit(job, "ann")
    with pytest.raises(InputError, match="You have 3 unfinished jobs"):
        client.submit(jobs[3], "ann")
    client.submit(jobs[3], "bob")
    with pytest.raises(InputError, match="queue is full"):
        client.submit(jobs[4], "cy")
    assert client.submit(jobs[0], "cy").active  # Joining a job adds no work.


def test_trials_that_do_not_fit_in_memory_together_run_one_at_a_time(client, diary):
    large = int(0.6 * machine.trial_memory(1))
    first, second = Rolls(memory=large, **diary.held), Rolls(memory=large, seed=next(SEEDS))
    small = Rolls(seed=next(SEEDS))
    for job, visitor in [(first, "ann"), (second, "bob"), (small, "cy")]:
        client.submit(job, visitor)
    assert ended(client, small).state == "done"
    assert client.status(second.key).state == "queued"
    diary.release()
    assert ended(client, second).state == "done"


def test_a_job_that_needs_all_the_memory_still_gets_its_turns(tmp_path):
    endless = Rolls(memory=10**6, seconds=0.01, trials=10**5)
    large = Rolls(memory=machine.trial_memory(2), trials=2)
    with ToyServer(tmp_path, "--workers", "2") as server:
        client = server.client()
        client.submit(endless, "ann")
        eventually(lambda: client.status(endless.key).done > 200)
        client.submit(large, "bob")
        assert ended(client, large).state == "done" and client.status(endless.key).active


def test_results_do_not_depend_on_the_workers(server, tmp_path):
    job = Rolls(seed=next(SEEDS), points=5, trials=200, seconds=1e-4, adaptive=True)
    command = start_command(tmp_path / "data", job, workers=3)
    assert job.rows(api.run(job, server.data_dir)) == undisturbed(job)
    assert json.loads(command.communicate()[0]) == undisturbed(job)


def test_chunks_start_small_and_fill_the_batches_evenly(tmp_path):
    job = Rolls(points=12, trials=1000, seconds=0.002)
    progress = Progress(job, JobStatus(key="", title="", request=""))
    progress.plan(Store(tmp_path).trials, {})
    lengths = []
    while not progress.complete():
        progress.report(1)
        shares = progress.next_chunk(progress.next_seconds(1))
        progress.chunks += 1
        for series, trials in shares:
            assert not series.stored[trials].any()
            series.stored[trials] = True
        lengths.append(0.002 * sum(len(share.trials) for share in shares))
        counts = [series.stored.sum() for series in progress.wanted]
        assert max(counts) <= 1.5 * min(counts) + 1
    assert lengths[0] <= 0.01 and all(0.2 <= length <= 2 for length in lengths[3:-5])


@pytest.mark.parametrize("limited", ["", "slurm", "slurm/job_7"])
@pytest.mark.parametrize(
    ("controller", "name"), [("", "memory.max"), ("memory", "memory.limit_in_bytes")]
)
def test_the_memory_limit_of_our_cgroup_or_one_above_counts(tmp_path, controller, name, limited):
    membership, tree = tmp_path / "cgroup", tmp_path / controller
    membership.write_text(f"3:cpu,cpuacct:/other\n0:{controller}:/slurm/job_7\n")
    for group, limit in [("other", 5), ("slurm/job_7", "max"), ("slurm", 10**15), ("", "max")]:
        (tree / group).mkdir(parents=True, exist_ok=True)
        (tree / group / name).write_text(f"{limit}\n")
    assert machine.memory_bytes(tmp_path, membership) > 10**8
    (tree / limited / name).write_text("100000000\n")
    assert machine.memory_bytes(tmp_path, membership) == 10**8
    assert (machine.memory_bytes(tmp_path, tmp_path / "absent") == 10**8) == (not limited)
