"""Thirty browsers move sliders at random for two minutes, while a simulation runs."""

import http.client
import random
import statistics
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import orjson
from benchmarks.harness import Row, duration
from benchmarks.server import JOBS, settle
from serving import Server

from sparsephase.app.fields import Number
from sparsephase.app.pages import recovery, regression
from sparsephase.app.store.records import OPERATOR
from sparsephase.app.ui.state import read_query

STUDENTS, INTERVAL, SECONDS = 30, 0.5, 120
PAGES = (recovery.PAGE, regression.PAGE)


class Student:
    """Sends what ``assets/exchange.js`` sends, polls for the finer map included."""

    def __init__(self, url, seed):
        self.connection = http.client.HTTPConnection(urlsplit(url).netloc)
        self.random, self.page = random.Random(seed), PAGES[seed % len(PAGES)]
        self.query, self.digests = {}, {}
        self.times, self.errors, self.awaited = [], [], []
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
        data = {"path": self.page.path, "query": self.query, "digests": self.digests}
        data["awaited"] = [] if changed else self.awaited
        body = {
            "output": "reply.data",
            "outputs": {"id": "reply", "property": "data"},
            "inputs": [{"id": "request", "property": "data", "value": data | {"changed": changed}}],
            "changedPropIds": ["request.data"],
        }
        headers = {"Content-Type": "application/json", "Cookie": f"sparsephase-visitor={id(self)}"}
        try:
            self.connection.request("POST", "/_dash-update-component", orjson.dumps(body), headers)
            reply = orjson.loads(self.connection.getresponse().read())["response"]["reply"]["data"]
            if reply.get("unchanged"):
                return True
            if problem := reply.get("failure") or reply["errors"]:
                raise ValueError(problem)
        except (OSError, http.client.HTTPException, ValueError) as error:
            self.errors.append((dict(self.query), error))
            self.connection.close()
            return False
        self.digests, self.awaited = reply["digests"], reply["awaited"]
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
            due, pause = due + INTERVAL, 0.06
            while pending and time.perf_counter() + 2 * pause < due:
                time.sleep(pause)
                pending, pause = self.exchange([]), min(1.5 * pause + 0.01, 0.15)
                self.polls += 1
            self.settled += not pending


def megabytes(server):
    return sum(process.memory_full_info().pss for process in server.family()) / 1e6


def run(data):
    with tempfile.TemporaryDirectory() as folder, Server(folder) as server:
        server.wait_until_compiled()
        settle(server)
        alone = [Student(server.url, seed) for seed in range(100, 106)]
        for student in alone:
            student.attend(12)
        idle = statistics.median(seconds for student in alone for seconds in student.times[2:])

        client, job = server.client(), JOBS["recovery"]
        job = type(job)(**job.settings() | {"trials": 100_000})
        client.submit(job, OPERATOR)
        students = [Student(server.url, seed) for seed in range(STUDENTS)]
        with ThreadPoolExecutor(STUDENTS) as room:
            lessons = [room.submit(s.attend, round(SECONDS / INTERVAL)) for s in students]
            memory = []
            for _ in range(4):
                time.sleep(SECONDS / 4)
                memory.append(megabytes(server))
        for lesson in lessons:
            lesson.result()
        status = client.status(job.key)
        assert status.active, status

    times = [seconds for student in students for seconds in student.times]
    errors = [error for student in students for error in student.errors]
    note = (
        f"{len(times)} changes and {sum(s.polls for s in students)} polls, {len(errors)} errors; "
        f"median {duration(statistics.median(times))}; "
        f"{sum(s.settled for s in students) / len(times):.0%} complete before the next change; "
        f"{status.done} trials; memory by quarter {', '.join(f'{m:.0f}' for m in memory)} MB"
    )
    slowest = statistics.quantiles(times, n=20)[-1]
    yield Row("Classroom, 95th percentile", slowest, "idle median", idle, 0.2, note)
    assert not errors, errors[:5]
