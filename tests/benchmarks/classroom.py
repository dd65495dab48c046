"""Thirty browsers move sliders at random while a simulation runs, and two pause."""

import gzip
import http.client
import random
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median, quantiles
from urllib.parse import urlsplit

import orjson
from benchmarks.harness import Row, duration
from benchmarks.server import JOBS, altered, settle
from serving import Server

from sparsephase.app.fields import Number
from sparsephase.app.pages import recovery, regression
from sparsephase.app.store.records import OPERATOR
from sparsephase.app.ui.state import read_query

STUDENTS, INTERVAL, SECONDS = 30, 0.5, 30
PAUSING, PATIENCE = 2, 10.0
PAGES = (recovery.PAGE, regression.PAGE)


class Student:
    """Sends what ``assets/exchange.js`` sends, polls for the finer map included."""

    def __init__(self, url, seed):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.random, self.page = random.Random(seed), PAGES[seed % len(PAGES)]
        self.query, self.digests = {}, {}
        self.times, self.waits, self.errors, self.awaited = [], [], [], []
        self.answered, self.coarse, self.pause = 0.0, False, 0.0
        self.polls = self.settled = 0
        self.sliders = [
            control.parameter.name
            for control in self.page.controls()
            if isinstance(control.parameter, Number) and not control.compact
        ]

    def move_slider(self):
        shown = read_query(self.page.controls(), self.query).shown
        parameter = shown[self.random.choice([name for name in self.sliders if name in shown])]
        low, high = parameter.slider or (parameter.low, parameter.high)
        place = self.random.uniform(0.001, 0.999)
        value = (
            low * (high / low) ** place if parameter.scale == "log" else low + (high - low) * place
        )
        self.query[parameter.name] = f"{value:.6g}"
        return parameter.name

    def exchange(self, changed):
        """True if the view is still waiting for something."""
        body = {"path": self.page.path, "query": self.query, "digests": self.digests}
        body["tab"] = id(self)
        if changed:
            body["changed"] = changed
        elif time.perf_counter() < self.answered + (0.5 if self.coarse else 1):
            body |= {"awaited": self.awaited, "every": self.coarse}
        headers = {
            "Content-Type": "application/json",
            "Accept-Encoding": "gzip",
            "Cookie": f"sparsephase-visitor={id(self)}",
        }
        try:
            self.connection.request("POST", "/exchange", orjson.dumps(body), headers)
            response = self.connection.getresponse()
            unpack = gzip.decompress if response.getheader("Content-Encoding") else bytes
            reply = orjson.loads(unpack(response.read()))
            if reply.get("unchanged"):
                return True
            if problem := reply.get("failure") or reply["errors"]:
                raise ValueError(problem)
        except (OSError, http.client.HTTPException, ValueError) as error:
            self.errors.append((dict(self.query), error))
            self.connection.close()
            return False
        self.digests, self.awaited = reply["digests"], reply["awaited"]
        self.answered, self.coarse = time.perf_counter(), bool(changed)
        self.pause = reply["pause"] / 1e3
        self.query |= reply["moved"]
        return reply["pending"]

    def attend(self, changes):
        due = time.perf_counter() + self.random.uniform(0, INTERVAL)
        for _ in range(changes):
            changed = self.move_slider()
            time.sleep(max(due - time.perf_counter(), 0))
            pending = self.exchange([changed])
            # From when it was due, so that a slow reply cannot hide the ones that it delays.
            self.times.append(time.perf_counter() - due)
            if self.times[-1] > PATIENCE:
                self.errors.append((dict(self.query), "gave up: the machine cannot keep up"))
                break
            due += INTERVAL
            self.settled += not (pending and self.poll(due))

    def poll(self, until):
        """True if the view is still not complete by then."""
        pending, pause = True, 0.06
        while pending and time.perf_counter() + pause + max(pause, self.pause) < until:
            time.sleep(max(pause, self.pause))
            pending, pause = self.exchange([]), min(1.5 * pause + 0.01, 0.15)
            self.polls += 1
        return pending

    def ponder(self, seconds):
        """Wait for the fine map after each change."""
        end = time.perf_counter() + seconds
        while (began := time.perf_counter()) < end:
            if self.exchange([self.move_slider()]):
                self.poll(began + PATIENCE)
                self.waits.append(time.perf_counter() - began)
            time.sleep(INTERVAL)


def megabytes(server):
    return sum(process.memory_full_info().pss for process in server.family()) / 1e6


def web_seconds(server):
    """The processor time of all but the workers, which are nice."""
    return sum(sum(p.cpu_times()[:2]) for p in server.family() if p.nice() == server.process.nice())


def slowest(times):
    return quantiles(times, n=20, method="inclusive")[-1]


def run(data):
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        server.wait_until_compiled()
        settle(server)
        alone = [Student(server.url, seed) for seed in range(100, 106)]
        for student in alone:
            student.attend(8)
            student.ponder(0.5)
        idle = [seconds for student in alone for seconds in student.times[2:]]

        client, job = server.client(), altered(JOBS["recovery"], trials=100_000)
        client.submit(job, OPERATOR)
        students = [Student(server.url, seed) for seed in range(STUDENTS)]
        pausing = [Student(server.url, 200 + seed) for seed in range(PAUSING)]
        before = web_seconds(server)
        with ThreadPoolExecutor(STUDENTS + PAUSING) as room:
            lessons = [room.submit(s.attend, round(SECONDS / INTERVAL)) for s in students]
            lessons += [room.submit(s.ponder, SECONDS) for s in pausing]
            memory = []
            for _ in range(4):
                time.sleep(SECONDS / 4)
                memory.append(megabytes(server))
        for lesson in lessons:
            lesson.result()
        spent = web_seconds(server) - before
        status = client.status(job.key)
        assert status.active, status

    times = [seconds for student in students for seconds in student.times]
    errors = [error for student in students + pausing for error in student.errors]
    note = (
        f"{len(times)} changes and {sum(s.polls for s in students)} polls, {len(errors)} errors; "
        f"median {duration(median(times))}; {duration(spent / len(times))} of processor each; "
        f"{sum(s.settled for s in students) / len(times):.0%} complete before the next change; "
        f"{status.done} trials; memory by quarter {', '.join(f'{m:.0f}' for m in memory)} MB"
    )
    yield Row(
        "Classroom, 95th percentile", slowest(times), "idle median", median(idle), 1 / 3, note
    )
    yield Row("Classroom, 95th percentile", slowest(times), "the same, idle", slowest(idle))
    busy, quiet = ([wait for s in group for wait in s.waits] for group in (pausing, alone))
    note = f"{len(busy)} pauses, the longest {duration(max(busy))}"
    yield Row("From a pause to the fine map", median(busy), "idle", median(quiet), None, note)
    assert not errors, errors[:5]
