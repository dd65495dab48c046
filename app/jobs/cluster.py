"""Worker processes on a Dask cluster."""

import asyncio
import logging
import math
import pickle
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, NamedTuple

from sparsephase.app.fields import InputError

log = logging.getLogger(__name__)

_RECOUNT_SECONDS = 1


class _Call(NamedTuple):
    """Unpickling it makes the call. To Dask it is then only bytes: the scheduler needs no
    sparsephase, and a worker that lacks it fails the task, where it would drop its connection.
    """

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> Any:
        return self.function, self.arguments


async def _outcome(client: Any, call: bytes) -> Any:
    from distributed import KilledWorker

    task = None
    try:
        task = client.submit(pickle.loads, call, pure=False)
        return await task
    except KilledWorker:
        raise
    except Exception as error:
        if task is None or task.status != "error":
            raise asyncio.CancelledError from None
        raise InputError(
            f"A worker of the cluster cannot run this ({type(error).__name__}: {error}). "
            "Install the same version of sparsephase on every worker."
        ) from None


class Cluster:
    """A connection to a scheduler, made again if it is lost. Dask's configuration sets up TLS."""

    def __init__(self, address: str) -> None:
        self._address = address
        self._closed = threading.Event()
        self._sent: set[Future[Any]] = set()
        self._connect()
        self._count()
        threading.Thread(target=self._watch, daemon=True).start()

    @property
    def connected(self) -> bool:
        return self._client.status == "running"

    def submit(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """The future is cancelled if the scheduler is lost, which is no fault of the work."""
        outcome = _outcome(self._client, pickle.dumps(_Call(function, arguments)))
        future = asyncio.run_coroutine_threadsafe(outcome, self._client.loop.asyncio_loop)
        self._sent.add(future)
        future.add_done_callback(self._sent.discard)
        return future

    def close(self) -> None:
        self._closed.set()
        self._client.close()

    def _connect(self) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError("--scheduler needs Dask: install the cluster extra.") from None
        try:
            self._client: Any = distributed.Client(self._address, timeout=10, set_as_default=False)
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
        told = None
        while not self._closed.wait(_RECOUNT_SECONDS):
            try:
                if self._client.status == "closed":
                    for future in self._sent.copy():
                        future.cancel()
                    self._connect()
                self._count()
                trouble = None if self.threads else "has no workers"
            except Exception:
                trouble = "does not answer"
            if trouble not in (None, told) and not self._closed.is_set():
                log.warning("The scheduler at %s %s. Jobs will wait.", self._address, trouble)
            told = trouble
