"""The workers that run simulations: which are free, and what the others are doing."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sparsephase.app.jobs import machine, work
from sparsephase.app.jobs.cluster import Cluster
from sparsephase.app.jobs.progress import Progress, Share
from sparsephase.app.jobs.settings import Settings
from sparsephase.app.jobs.workers import SIMULATION_NICENESS, Worker

#: A chunk that has run this long holds one long trial, and will not make way soon.
OVERDUE_SECONDS = 2.0
#: The spare worker takes no trial that is expected to last longer.
SHORT_SECONDS = 30.0


@dataclass(eq=False)
class Chunk:
    progress: Progress
    shares: list[Share]
    worker: Worker | Cluster
    future: Future[Any]
    started: float = field(default_factory=time.monotonic)

    @property
    def overdue(self) -> bool:
        return time.monotonic() > self.started + OVERDUE_SECONDS

    @property
    def memory_bytes(self) -> int:
        return max(share.series.cost.memory_bytes for share in self.shares)


class Crew:
    """A server's crew has a spare worker, so that a short job need not wait for a long trial."""

    def __init__(self, settings: Settings, uploads: Path, *, serving: bool) -> None:
        self.cluster = Cluster(settings.scheduler) if settings.scheduler else None
        niceness = SIMULATION_NICENESS if serving else 0
        self.local = [Worker(niceness) for _ in range(settings.workers)]
        self.spare = Worker(niceness) if serving else None
        #: Local workers that are still compiling or loading their kernels.
        self.warming: set[Worker] = set()
        self.chunks: list[Chunk] = []
        self._around = work.Surroundings.here(uploads)
        self._memory = machine.trial_memory(settings.workers)

    def size(self, progress: Progress) -> int:
        """How many workers could serve this job."""
        cluster = self._cluster_for(progress)
        return max(cluster.threads, 1) if cluster else len(self.local)

    def memory_for(self, progress: Progress) -> float:
        """The most that one of this job's trials may need."""
        cluster = self._cluster_for(progress)
        return cluster.memory_bytes if cluster else self._memory

    def free_worker(self, progress: Progress) -> Worker | Cluster | None:
        if cluster := self._cluster_for(progress):
            # Two for each thread hide the network's delay.
            sent = sum(chunk.worker is cluster for chunk in self.chunks)
            return cluster if cluster.connected and sent < 2 * max(cluster.threads, 1) else None
        if not self._fits(progress):
            return None
        busy = {chunk.worker: chunk for chunk in self._local_chunks()}
        for worker in self.local:
            if worker not in busy and worker not in self.warming:
                return worker
        if self.spare in busy or self.warming or progress.longest_trial() > SHORT_SECONDS:
            return None
        unserved = all(chunk.progress is not progress for chunk in busy.values())
        stuck = all(chunk.overdue for chunk in busy.values())
        return self.spare if unserved and (progress.chunks == 0 or stuck) else None

    def must_make_room(self, progress: Progress) -> bool:
        """Whether this job waits for memory that short chunks hold, and others would take next."""
        chunks = self._local_chunks()
        brief = not any(chunk.overdue or chunk.progress is progress for chunk in chunks)
        return brief and not (self._cluster_for(progress) or self._fits(progress))

    def start(self, progress: Progress, worker: Worker | Cluster, wake: Callable[[], None]) -> bool:
        """Hand the job's next chunk to the worker. False if it has no free trials."""
        seconds = progress.next_seconds(self.size(progress))
        shares = progress.next_chunk(seconds)
        if not shares:
            return False
        pieces = [work.Piece(share.series.encoded, share.trials) for share in shares]
        future = worker.submit(work.run_chunk, pieces, 2 * seconds, self._around)
        for series, trials in shares:
            series.running.update(trials)
        progress.chunks += 1
        progress.most_workers = max(progress.most_workers, self.size(progress))
        self.chunks.append(Chunk(progress, shares, worker, future))
        future.add_done_callback(lambda _: wake())
        return True

    def release(self, chunk: Chunk) -> None:
        self.chunks.remove(chunk)
        for series, trials in chunk.shares:
            series.running.difference_update(trials)

    def abandon(self, chunk: Chunk) -> None:
        if isinstance(chunk.worker, Worker):  # Dask cannot stop a running task.
            chunk.worker.restart()
        self.release(chunk)

    def close(self) -> None:
        for worker in (*self.local, self.spare, self.cluster):
            if worker:
                worker.close()

    def _local_chunks(self) -> list[Chunk]:
        return [chunk for chunk in self.chunks if chunk.worker is not self.cluster]

    def _fits(self, progress: Progress) -> bool:
        held = sum(chunk.memory_bytes for chunk in self._local_chunks())
        return not held or held + progress.left.memory_bytes <= self._memory

    def _cluster_for(self, progress: Progress) -> Cluster | None:
        """An uploaded table stays on this machine, where deleting it deletes every copy."""
        return None if progress.status.upload else self.cluster
