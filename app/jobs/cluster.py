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
    """A connection to a scheduler. TLS files come from Dask's own configuration."""

    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: install the cluster extra.") from None
        try:
            self._client = distributed.Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError, TypeError, RuntimeError) as error:
            raise InputError(f"Cannot connect to the --scheduler {address}: {error}") from None
        self._executor = self._client.get_executor(pure=False)
        self._closed = threading.Event()
        self._count()
        threading.Thread(target=self._keep_counting, daemon=True).start()

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return self._executor.submit(function, *arguments)

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _count(self) -> None:
        workers = self._client.scheduler_info(n_workers=-1)["workers"].values()
        self.threads: int = sum(worker["nthreads"] for worker in workers)
        shares = [(worker["memory_limit"] or math.inf) / worker["nthreads"] for worker in workers]
        #: What every thread can count on.
        self.memory_bytes: float = min(shares, default=math.inf)

    def _keep_counting(self) -> None:
        """Workers come and go, as a batch system grants them."""
        while not self._closed.wait(_RECOUNT_SECONDS):
            try:
                self._count()
            except Exception as error:
                log.debug("The scheduler does not answer: %s", error)
