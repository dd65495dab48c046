"""How pages, commands and Python ask for results. Any number of threads may share a Client."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from sparsephase.app.fields import InputError
from sparsephase.app.jobs.presence import find_server
from sparsephase.app.jobs.settings import Limits
from sparsephase.app.jobs.wire import Address, Caller, Unreachable
from sparsephase.app.requests import Arrays, Batch, Calculation, Job, Request
from sparsephase.app.store.codec import unpack
from sparsephase.app.store.records import JobStatus
from sparsephase.app.store.store import Store


class Compiled(NamedTuple):
    """Which stages of compiling are over."""

    theory: bool = False
    solvers: bool = False
    rest: bool = False


class Client:
    """Reads the store itself, and calls the coordinator at ``address`` for everything else.

    The default address is that of the server on the same folder. ``viewer`` tells who is asking;
    what is made from another visitor's upload is hidden. The default, None, sees everything.
    """

    def __init__(
        self,
        data_dir: Path | str | None,
        address: Address | None = None,
        viewer: Callable[[], str | None] = lambda: None,
    ) -> None:
        self.store = Store(data_dir)
        address = address or find_server(self.store.folder)
        if address is None:
            raise Unreachable(f"No server is running on {self.store.folder.parent}.")
        self._call, self._viewer = Caller(address), viewer
        self._compiled = Compiled()
        self.store.trials.on_damage = self._repair
        self.uploads = self.store.uploads
        self.uploads.check_room = lambda size, visitor: self._call("check_room", size, visitor)

    def calculate(self, calculation: Calculation, wait: float = 0.0) -> Arrays | None:
        """The result, or None if it is not there within ``wait`` seconds: then ask again.

        Raises InputError with the message if the calculation failed.
        """
        if (arrays := self.stored(calculation)) is not None:
            return arrays
        request = (calculation.key, calculation.encode().decode(), calculation.upload)
        packed = self._call("calculate", *request, wait, wait=wait)
        return None if packed is None else unpack(packed)

    def stored(self, calculation: Calculation) -> Arrays | None:
        """The result if it is on disk. Nothing is queued."""
        self.allow(calculation)
        packed = self.store.curves.get(calculation.key)
        return None if packed is None else unpack(packed)

    def submit(self, job: Job, visitor: str, link: str = "") -> JobStatus:
        """Start, join or resume a job. Raises InputError with the reason if it is past a limit."""
        self.allow(job)
        return JobStatus(**self._call("submit", job.encode().decode(), visitor, link))

    def status(self, key: str) -> JobStatus | None:
        return next(iter(self._visible([self._call("status", key)])), None)

    def jobs(self) -> list[JobStatus]:
        """Every job that the viewer may see, newest first."""
        return self._visible(self._call("jobs"))

    def cancel(self, key: str, visitor: str | None) -> bool:
        """False if the job goes on, because someone else is waiting for it."""
        return self._call("cancel", key, visitor)

    def delete(self, keys: list[str], visitor: str | None) -> None:
        """Raises InputError if someone else asked for one of these jobs."""
        self._call("delete", keys, visitor)

    def delete_upload(self, visitor: str, upload: str) -> None:
        """Delete a table with every result and job made from it."""
        self.uploads.folder(visitor, upload)
        self._call("delete_upload", upload)

    def read(self, batch: Batch) -> Arrays:
        """A ``Reader``."""
        self.allow(batch.experiment)
        return self.store.trials.read(batch)

    def compiled(self) -> Compiled:
        if not all(self._compiled):
            self._compiled = Compiled(*self._call("compiled"))
        return self._compiled

    def limits(self) -> Limits:
        return Limits(**self._call("limits"))

    def ping(self) -> None:
        """Raises Unreachable unless the coordinator answers."""
        self._call("compiled")

    def allow(self, request: Request) -> None:
        """Raises InputError if the request is made from another visitor's upload."""
        upload = request.upload
        if upload and (viewer := self._viewer()) is not None:
            self.uploads.folder(viewer, upload)

    def _visible(self, found: list[Any]) -> list[JobStatus]:
        statuses = [JobStatus(**fields) for fields in found if fields]
        viewer, owner = self._viewer(), self.uploads.owner
        return [s for s in statuses if not s.upload or viewer in (None, owner(s.upload))]

    def _repair(self, experiment: str) -> None:
        with suppress(InputError):
            self._call("repair", experiment)
