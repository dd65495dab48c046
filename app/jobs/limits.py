"""A job's estimated needs, and the refusals that they may lead to."""

from collections.abc import Collection
from typing import NamedTuple

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.settings import Limits
from sparsephase.app.store.location import folder_bytes, size_text
from sparsephase.app.store.records import JobStatus
from sparsephase.app.store.store import Store


class Estimate(NamedTuple):
    """Of the work that is not stored yet."""

    trials: int
    seconds: float
    memory_bytes: int
    result_bytes: int
    n: int


def check_memory(estimate: Estimate, available: float) -> None:
    if estimate.memory_bytes > available:
        raise InputError(
            f"One trial needs about {size_text(estimate.memory_bytes)} of memory, and a worker "
            f"can have {size_text(available)}. Choose a smaller problem."
        )


def check_size(estimate: Estimate, limits: Limits) -> None:
    if estimate.n > limits.n:
        raise InputError(f"N = {estimate.n:,} is past this server's limit of {limits.n:,}.")
    if estimate.trials > limits.trials:
        raise InputError(
            f"This job needs {estimate.trials:,} trials in all, past this server's limit of "
            f"{limits.trials:,}."
        )
    if estimate.seconds > 3600 * limits.hours:
        raise InputError(
            f"This job needs about {estimate.seconds / 3600:,.1f} processor hours, past this "
            f"server's limit of {limits.hours:g}. Choose a smaller N or fewer trials."
        )


def check_queue(active: Collection[JobStatus], visitor: str, limits: Limits) -> None:
    if len(active) >= limits.queue:
        raise InputError(f"The queue is full, at {limits.queue} jobs. Try again when one ends.")
    if sum(visitor in status.waiting for status in active) >= limits.queue_each:
        raise InputError(
            f"You have {limits.queue_each} unfinished jobs, which is this server's limit. "
            "Wait for one, or cancel one on the Jobs page."
        )


def check_disk(store: Store, size: int, limits: Limits | None) -> None:
    store.take_ballast()
    store.check_free(size)
    if limits is None:
        return
    kept = store.trials.shelf.volume() + folder_bytes(store.uploads.root)
    if kept + size > limits.disk_gb * 1e9:
        raise InputError(
            f"Stored results take {size_text(kept)} and this needs {size_text(size)}, past this "
            f"server's disk limit of {limits.disk_gb:g} GB. Delete old results on the Jobs page."
        )
