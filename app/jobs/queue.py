"""Runs jobs chunk by chunk, in turns, and stores each chunk as it comes back."""

import itertools
import logging
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from weakref import WeakValueDictionary

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.crew import Chunk, Crew
from sparsephase.app.jobs.progress import Progress, Series
from sparsephase.app.jobs.work import Failure
from sparsephase.app.jobs.workers import ATTEMPTS, DIED
from sparsephase.app.store.faults import StoreError
from sparsephase.app.store.records import JobStatus, State
from sparsephase.app.store.store import Store

log = logging.getLogger(__name__)


class Queue:
    """Hold ``lock`` around its methods. One thread of its own collects and hands out chunks."""

    def __init__(self, store: Store, crew: Crew, *, serving: bool) -> None:
        self.lock = threading.RLock()
        self.active: dict[str, Progress] = {}
        #: Jobs whose ends the disk would not take.
        self.unsaved: dict[str, JobStatus] = {}
        self._store, self._crew, self._serving = store, crew, serving
        self._series: WeakValueDictionary[str, Series] = WeakValueDictionary()
        self._turns = itertools.count(1)
        self._tables = ThreadPoolExecutor(1)
        self._woken = threading.Event()
        self._closed = False
        threading.Thread(target=self._run, daemon=True).start()

    def wake(self) -> None:
        self._woken.set()

    def plan(self, progress: Progress) -> bool:
        changed = progress.plan(self._store.trials, self._series)
        progress.report(self._crew.size(progress))
        return changed

    def add(self, progress: Progress) -> None:
        """Start a planned job."""
        self._save_plan(progress)
        self.unsaved.pop(progress.status.key, None)
        if progress.complete():
            self.end(progress, "done")
        else:
            self.save(progress.status)
            if not self._serving:
                self._store.claims.take(progress.status.key)
            self.active[progress.status.key] = progress
            self.wake()

    def end(self, progress: Progress, state: State, error: str | None = None) -> None:
        size = progress.status.bytes
        with suppress(StoreError):
            size = sum(self._store.trials.head(series.key).bytes for series in progress.wanted)
        status = replace(progress.status, state=state, error=error, seconds_left=None, bytes=size)
        progress.status = status
        try:
            self.save(status)
            self._tables.submit(self._save_table, progress)
        except StoreError:
            self.unsaved[status.key] = status
        self.active.pop(status.key, None)
        self._store.claims.release(status.key)

    def discard(self, keys: Collection[str]) -> None:
        """Forget jobs that are about to be deleted, so that nothing more of them is stored."""
        for key in keys:
            self.active.pop(key, None)
            self.unsaved.pop(key, None)
            self._store.claims.release(key)
        self._abandon(keys)

    def save(self, status: JobStatus) -> None:
        # A server resumes its own jobs after a crash, but not those of a command.
        stopped = status.active and not self._serving
        self._store.records.save(replace(status, state="cancelled") if stopped else status)

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.wake()
            self._crew.close()
            for key in self.active:
                self._store.claims.release(key)
        self._tables.shutdown()

    def _run(self) -> None:
        while True:
            self._woken.wait(0.5 if self.active or self._crew.chunks else None)
            self._woken.clear()
            with self.lock:
                if self._closed:
                    return
                self._obey_stops()
                self._collect()
                self._hand_out()

    def _obey_stops(self) -> None:
        for key in list(filter(self._store.claims.asked_to_stop, self.active)):
            self._abandon([key])
            self.end(self.active[key], "cancelled")

    def _abandon(self, keys: Collection[str]) -> None:
        for chunk in list(self._crew.chunks):
            if chunk.progress.status.key in keys:
                self._crew.abandon(chunk)
        self.wake()

    def _collect(self) -> None:
        landed: set[Series] = set()
        for chunk in list(self._crew.chunks):
            series = {share.series for share in chunk.shares}
            if chunk.future.done():
                self._crew.release(chunk)
                landed |= series
                with self._failing(chunk.progress):
                    self._land(chunk)
            elif chunk.overdue and all(series.isdisjoint(p.wanted) for p in self.active.values()):
                self._crew.abandon(chunk)
        for progress in list(self.active.values()):
            if not landed.isdisjoint(progress.wanted):
                with self._failing(progress):
                    self._advance(progress)

    def _land(self, chunk: Chunk) -> None:
        progress = chunk.progress
        if chunk.future.cancelled():  # with its scheduler
            return
        if (error := chunk.future.exception()) and not isinstance(error, InputError):
            # Trials' own exceptions come back as values, so the worker itself was lost.
            progress.deaths += 1
            log.warning("A worker was lost while running “%s”.", progress.status.title)
            if progress.deaths >= ATTEMPTS * progress.most_workers:
                raise InputError(DIED)
            return
        progress.deaths = 0
        finished, failure = chunk.future.result()
        pairs = list(zip(chunk.shares, finished, strict=False))
        packed = [(share.series.key, piece.packed) for share, piece in pairs]
        self._store.check_free(sum(len(piece.packed) for piece in finished))
        self._store.trials.append(packed, progress.status.upload)
        for (series, trials), piece in pairs:
            series.stored[trials[: piece.done]] = True
            progress.learn(series, piece.done, piece.seconds)
        if failure:
            progress.report(1)
            self._fail(progress, failure)

    def _advance(self, progress: Progress) -> None:
        if progress.handed_out() and self.plan(progress):
            self._save_plan(progress)
        progress.report(self._crew.size(progress) / len(self.active))
        if progress.complete():
            self.end(progress, "done")
        else:
            self.save(progress.status)

    def _hand_out(self) -> None:
        waiting = list(self.active.values())
        while waiting:
            progress = self._next_in_turn(waiting)
            if self._crew.must_make_room(progress):
                return
            started = False
            with self._failing(progress):
                worker = self._crew.free_worker(progress)
                started = worker is not None and self._crew.start(progress, worker, self.wake)
            if started:
                progress.last_turn, progress.status.state = next(self._turns), "running"
            else:
                waiting.remove(progress)

    def _next_in_turn(self, waiting: list[Progress]) -> Progress:
        """Visitors take turns, however many jobs each has, and so do each visitor's jobs."""
        running = Counter(chunk.progress.visitor for chunk in self._crew.chunks)
        served = {p.visitor: p.last_turn for p in sorted(self.active.values(), key=_last_turn)}
        return min(waiting, key=lambda p: (running[p.visitor], served[p.visitor], p.last_turn))

    @contextmanager
    def _failing(self, progress: Progress) -> Iterator[None]:
        """Whatever goes wrong with one job ends that job, and the queue goes on."""
        try:
            yield
        except Exception as error:
            self._fail(progress, Failure.of(error, "The job"))

    def _fail(self, progress: Progress, failure: Failure) -> None:
        if self.active.get(progress.status.key) is progress:
            if self._serving:
                log.error("“%s”: %s\n%s", progress.status.title, *failure)
            self.end(progress, "failed", failure.message)

    def _save_plan(self, progress: Progress) -> None:
        settings = {series.key: series.experiment.settings() for series in progress.wanted}
        records, status = self._store.records, progress.status
        records.save_experiments(status, records.experiments(status.key) | settings)

    def _save_table(self, progress: Progress) -> None:
        # Only a copy for later versions: whoever shows the table meets any error itself.
        with suppress(Exception):
            rows = progress.job.rows(self._store.trials.read)
            self._store.records.save_rows(progress.status, rows)


def _last_turn(progress: Progress) -> int:
    return progress.last_turn
