"""Worker processes on a Dask cluster."""

import logging
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from sparsephase.app.fields import InputError

log = logging.getLogger(__name__)

_RECOUNT_SECONDS = 2


class Cluster:
    """A connection to a scheduler, made again if it is lost. Dask's configuration sets up TLS."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._closed = threading.Event()
        self._connect()
        self._count()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def connected(self) -> bool:
        return self._client.status == "running"

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._client.get_executor(pure=False).submit(function, *arguments)

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _connect(self) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: install the cluster extra.") from None
        try:
            self._client = distributed.Client(self._address, timeout=10, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"Cannot connect to --scheduler {self._address}: {error}") from None

    def _count(self) -> None:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        self.threads: int = sum(worker["nthreads"] for worker in workers)
        shares = [(worker["memory_limit"] or math.inf) / worker["nthreads"] for worker in workers]
        #: What every thread can count on.
        self.memory_bytes: float = min(shares, default=math.inf)

    def _watch(self) -> None:
        """Workers come and go as a batch system grants them, and so may the scheduler."""
        while not self._closed.wait(_RECOUNT_SECONDS):
            try:
                if self._client.status == "closed":
                    self._connect()
                self._count()
            except Exception as error:
                if not self._closed.is_set():
                    log.warning("Jobs are waiting for the cluster. %s", error)
