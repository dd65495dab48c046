"""Run calculations and jobs from Python, through the store that the pages and commands use."""

import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from sparsephase.app import plugins
from sparsephase.app.jobs import wire
from sparsephase.app.jobs.client import Client
from sparsephase.app.jobs.machine import default_workers
from sparsephase.app.jobs.presence import find_server
from sparsephase.app.jobs.settings import Settings
from sparsephase.app.requests import Arrays, Calculation, Job, Reader, Row
from sparsephase.app.store.codec import pack, unpack
from sparsephase.app.store.location import store_folder
from sparsephase.app.store.records import JobStatus, new_command
from sparsephase.app.store.store import Store
from sparsephase.app.store.uploads import uploads_in
from sparsephase.theory import jit
from sparsephase.theory.jit_cache import someone_is_compiling

DataDir = Path | str | None

_BAR = "{desc}{percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} trials [{elapsed}{postfix}]"


class JobFailed(RuntimeError):
    """A job ended without its result. The trials that it finished are kept."""


def calculate(calculation: Calculation, data_dir: DataDir = None) -> Arrays:
    """The stored result, computed in this process if there is none."""
    store = Store(data_dir)
    packed = store.curves.get(calculation.key)
    if packed is None:
        with uploads_in(store.uploads.root):
            packed = pack(calculation.compute())
        store.keep_curve(calculation.key, packed, calculation.upload)
    return unpack(packed)


def run(
    job: Job,
    data_dir: DataDir = None,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: bool = False,
) -> Reader:
    """Run the trials that are not stored yet. ``job.rows(run(job))`` is the job's table."""
    try:
        status = _follow(job, data_dir, workers, scheduler, progress)
    except wire.Unreachable:  # The server has stopped: carry on with workers of our own.
        status = _follow(job, data_dir, workers or default_workers(), scheduler, progress)
    if status is None or status.state != "done":
        raise JobFailed((status and status.error) or "The job was stopped by the operator.")
    return Store(data_dir).trials.read


def stored_jobs(data_dir: DataDir = None) -> list[JobStatus]:
    """Every job, newest first, those of earlier methods included."""
    with connect(store_folder(data_dir, make=False).parent) as client:
        return client.jobs()


def stored_rows(key: str, data_dir: DataDir = None) -> list[Row]:
    """A job's table, as the version that ran it made it."""
    return Store(data_dir, make=False).records.rows(key)


def stored_trials(key: str, data_dir: DataDir = None) -> list[tuple[Row, Arrays]]:
    """The settings and all stored trials of each of a job's experiments, whatever its version."""
    store = Store(data_dir, make=False)
    experiments = store.records.experiments(key)
    return [(settings, store.trials.stored(name)) for name, settings in experiments.items()]


@contextmanager
def connect(
    data_dir: DataDir = None, workers: int | None = None, scheduler: str | None = None
) -> Iterator[Client]:
    """A client of the server on this folder, or else of workers that last as long as the block.

    With ``workers``, ``scheduler`` or plugins, it always has workers of its own.
    """
    folder = store_folder(data_dir)
    if not (workers or scheduler or plugins.active()) and (address := find_server(folder)):
        yield Client(data_dir, address)
        return
    from sparsephase.app.jobs.coordinator import coordinating

    settings = Settings(
        data_dir=folder.parent, workers=workers or default_workers(), scheduler=scheduler
    )
    listener, address = wire.listen()
    with listener, coordinating(settings, listener, address.secret, serving=False):
        try:
            yield Client(data_dir, address)
        finally:
            with suppress(OSError):  # Closing alone would leave accept() waiting, on Linux.
                listener.shutdown(socket.SHUT_RDWR)


def _follow(
    job: Job, data_dir: DataDir, workers: int | None, scheduler: str | None, progress: bool
) -> JobStatus | None:
    command = new_command()
    with connect(data_dir, workers, scheduler) as client:
        try:
            status: JobStatus | None = client.submit(job, command)
            assert status is not None
            hidden = not (progress and status.active)
            with tqdm(
                total=status.total, initial=status.done, bar_format=_BAR, disable=hidden
            ) as bar:
                while status and status.active:
                    time.sleep(0.05)
                    if status := client.status(job.key):
                        _show(status, bar)
        except KeyboardInterrupt:
            client.cancel(job.key, command)
            raise
        return status


def _show(status: JobStatus, bar: tqdm) -> None:
    if not (bar.disable or status.done > bar.initial) and someone_is_compiling():
        jit.log.info("A worker is compiling")
    left = status.seconds_left
    note = f"{tqdm.format_interval(left)} left" if left and status.done else ""
    bar.set_postfix_str(note, refresh=False)
    bar.total = status.total
    bar.update(status.done - bar.n)
