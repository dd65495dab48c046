"""The one owner of the queues. Its public methods are what a client can call."""

import logging
import socket
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

from sparsephase.app.fields import InputError
from sparsephase.app.jobs import wire
from sparsephase.app.jobs.crew import Crew
from sparsephase.app.jobs.lane import Lane
from sparsephase.app.jobs.limits import check_disk, check_memory, check_queue, check_size
from sparsephase.app.jobs.machine import curve_workers
from sparsephase.app.jobs.progress import Progress
from sparsephase.app.jobs.queue import Queue
from sparsephase.app.jobs.settings import Limits, Settings
from sparsephase.app.jobs.warm_up import WarmUp
from sparsephase.app.jobs.work import Failure, decode_current
from sparsephase.app.store.faults import StoreError
from sparsephase.app.store.records import OPERATOR, JobStatus, has_ended, person
from sparsephase.app.store.store import Store

log = logging.getLogger(__name__)

_LONGEST_LINK = 4000


class Coordinator:
    """One that is ``serving`` compiles ahead, and resumes the jobs of the server before it."""

    def __init__(self, settings: Settings, *, serving: bool) -> None:
        self._limits = settings.limits
        self._store = Store(settings.data_dir)
        self._crew = Crew(settings, self._store.uploads.root, serving=serving)
        self._queue = Queue(self._store, self._crew, serving=serving)
        self._warm_up = WarmUp() if serving else None
        # Reading a large upload takes seconds, which nobody else's sliders should feel.
        self._public, self._private = Lane(self._store), Lane(self._store)
        self._private.add_worker()
        for _ in range(curve_workers(settings.workers)):
            self._public.add_worker(self._warm_up.theory if self._warm_up else None)
        if self._warm_up:
            self._warm_up.solvers(self._crew, self._queue.wake)
            with suppress(StoreError):  # Theory needs no store, and the Jobs page gives the cause.
                self._resume(lambda status: status.active)

    def calculate(self, key: str, encoded: str, upload: str, wait: float) -> bytes | None:
        return (self._private if upload else self._public).ask(key, encoded.encode(), upload, wait)

    def compiled(self) -> tuple[bool, ...]:
        return tuple(self._warm_up.compiled()) if self._warm_up else (True, True, True)

    def limits(self) -> Limits:
        return self._limits

    def submit(self, encoded: str, visitor: str, link: str) -> JobStatus:
        job = decode_current(encoded.encode())
        with self._queue.lock:
            progress = self._queue.active.get(job.key)
            if progress is None:
                progress = Progress(job, self._new_status(job, encoded))
                self._queue.plan(progress)
                if not progress.complete():
                    self._check(progress, person(visitor))
            status = progress.status
            status.link = status.link or link[:_LONGEST_LINK]
            status.askers = list(dict.fromkeys([*status.askers, person(visitor)]))
            status.waiting = list(dict.fromkeys([*status.waiting, visitor]))
            self._queue.add(progress)
            return progress.status

    def status(self, key: str) -> JobStatus | None:
        """The job as today's methods know it."""
        status = self._find(key)
        return self._as_seen(status) if status and status.current else None

    def jobs(self) -> list[JobStatus]:
        active = {key: progress.status for key, progress in self._queue.active.copy().items()}
        stored = {status.key: status for status in self._store.records.all()}
        merged = stored | self._queue.unsaved | active
        return sorted(map(self._as_seen, merged.values()), key=lambda status: -status.submitted)

    def cancel(self, key: str, visitor: str | None) -> bool:
        """Withdraw a visitor's request, or with None everyone's. False if the job goes on."""
        if visitor is None:
            self._store.claims.stop_others([key])
        with self._queue.lock:
            if progress := self._queue.active.get(key):
                status = progress.status
                staying = [other for other in status.waiting if visitor not in (None, other)]
                status.waiting = [other for other in staying if not has_ended(other)]
                if status.waiting:
                    self._queue.save(status)
                    return False
                self._queue.end(progress, "cancelled")
            elif visitor is None and (stored := self._find(key)) and stored.active:
                self._queue.save(replace(stored, state="cancelled", seconds_left=None))
            return not self._store.claims.of_others([key])

    def delete(self, keys: list[str], visitor: str | None) -> None:
        """Delete jobs that only this visitor asked for, or with None any jobs."""
        if visitor is None:
            self._store.claims.stop_others(keys)
        with self._queue.lock:
            for status in filter(None, map(self._find, keys)):
                shared = status.askers != [visitor] or self._store.claims.of_others([status.key])
                if visitor is not None and shared:
                    raise InputError("Someone else asked for this job, so you cannot delete it.")
            self._queue.discard(keys)
            self._store.delete_jobs(keys)

    def delete_upload(self, upload: str) -> None:
        def made_from_it() -> list[str]:
            return [status.key for status in self.jobs() if status.upload == upload]

        self._store.claims.stop_others(made_from_it())
        with self._queue.lock:
            self._queue.discard(made_from_it())
            self._store.delete_upload(upload)
        self._private.forget(upload)

    def check_room(self, size: int, visitor: str) -> None:
        promised = sum(p.left.result_bytes for p in self._queue.active.copy().values())
        allowed = None if visitor == OPERATOR else self._limits
        check_disk(self._store, size + promised, allowed)

    def repair(self, experiment: str) -> None:
        """Compute again what a finished job has lost of this experiment."""
        with self._queue.lock:
            self._store.trials.forget(experiment)
            uses = self._store.records.experiments
            self._resume(lambda status: status.state == "done" and experiment in uses(status.key))

    def _find(self, key: str) -> JobStatus | None:
        if progress := self._queue.active.get(key):
            return progress.status
        return self._queue.unsaved.get(key) or self._store.records.get(key)

    def _as_seen(self, status: JobStatus) -> JobStatus:
        """A command records its job as cancelled, which it is unless the command still runs."""
        if status.state == "cancelled" and self._store.claims.of_others([status.key]):
            return replace(status, state="running")
        return status

    def _new_status(self, job: Any, encoded: str) -> JobStatus:
        status = JobStatus(key=job.key, title=job.title(), request=encoded, upload=job.upload)
        status.versions[job.kind] = job.version
        if earlier := self._find(job.key):
            if earlier.current:
                return replace(status, askers=earlier.askers, link=earlier.link)
            self._store.records.archive(earlier)
        return status

    def _check(self, progress: Progress, visitor: str) -> None:
        if visitor != OPERATOR:
            check_size(progress.left, self._limits)
            active = [other.status for other in self._queue.active.values()]
            check_queue(active, visitor, self._limits)
        check_memory(progress.left, self._crew.memory_for(progress))
        self.check_room(progress.left.result_bytes, visitor)

    def _resume(self, chosen: Callable[[JobStatus], bool]) -> None:
        for status in filter(chosen, self._store.records.all()):
            with self._queue.lock:
                try:
                    if status.current:
                        job = decode_current(status.request.encode())
                        progress = Progress(job, replace(status, state="queued"))
                        self._queue.plan(progress)
                        self._queue.add(progress)
                    elif status.active:
                        self._queue.save(replace(status, state="cancelled", seconds_left=None))
                except Exception as error:
                    message = Failure.of(error, "Resuming").message
                    self._queue.unsaved[status.key] = replace(status, state="failed", error=message)

    def _call(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self, method)(*arguments)
        except InputError:
            raise
        except Exception as error:
            failure = Failure.of(error, "The request")
            log.error("%s\n%s", *failure)
            raise InputError(failure.message) from None

    def _close(self) -> None:
        for part in (self._queue, self._public, self._private):
            part.close()


@contextmanager
def coordinating(
    settings: Settings, listener: socket.socket, secret: str, *, serving: bool
) -> Iterator[None]:
    """Run a coordinator in this process's threads."""
    coordinator = Coordinator(settings, serving=serving)
    arguments = (listener, secret, coordinator._call)
    threading.Thread(target=wire.answer, args=arguments, daemon=True).start()
    try:
        yield
    finally:
        coordinator._close()
