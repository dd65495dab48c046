"""Compile every kernel once, ahead of its first use, by running each task module's WARM_UP."""

import hashlib
import importlib.util
import logging
import pkgutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from sparsephase.app import tasks
from sparsephase.app.jobs.workers import Worker
from sparsephase.app.requests import Calculation, Experiment

if TYPE_CHECKING:
    from sparsephase.app.jobs.crew import Crew

log = logging.getLogger(__name__)

StageName = Literal["theory", "solvers"]


def warm_up(stage: StageName | None) -> None:
    """Compile a stage's kernels, or load them if they are compiled. None only imports."""
    for module in pkgutil.iter_modules(tasks.__path__, f"{tasks.__name__}."):
        try:
            for request in getattr(importlib.import_module(module.name), "WARM_UP", ()):
                if stage == "theory" and isinstance(request, Calculation):
                    request.compute()
                elif stage == "solvers" and isinstance(request, Experiment):
                    request.run(0)
        except Exception:
            # The other pages still work, and this one will show its own error.
            log.exception("Could not warm up %s.", module.name)


def _stamp(stage: StageName) -> Path:
    """A file among the compiled kernels that says a stage was compiled from today's sources."""
    from sparsephase.theory.jit import kernel_folder

    specs = [importlib.util.find_spec(f"sparsephase.{name}") for name in ("theory", "solvers")]
    folders = [f for spec in specs if spec for f in spec.submodule_search_locations or ()]
    sources = sorted(path for f in [*folders, *tasks.__path__] for path in Path(f).rglob("*.py"))
    changes = repr([(str(path), path.stat().st_mtime_ns) for path in sources])
    return kernel_folder() / f"{stage}-{hashlib.sha256(changes.encode()).hexdigest()[:16]}"


class _Stage:
    def __init__(self, name: StageName) -> None:
        self._name, self._stamp = name, _stamp(name)
        self.compiled = self._stamp.exists()
        self._one_at_a_time = threading.Lock()

    def warm(self, worker: Worker) -> None:
        """The first worker compiles, and the others then load what it saved."""
        with self._one_at_a_time, suppress(RuntimeError):  # The worker died, or was closed.
            try:
                worker.submit(warm_up, self._name).result()
                with suppress(OSError):
                    self._stamp.touch()
            finally:
                self.compiled = True


class WarmUp:
    def __init__(self) -> None:
        self._theory, self._solvers = _Stage("theory"), _Stage("solvers")

    def compiled(self) -> tuple[bool, bool]:
        return self._theory.compiled, self._solvers.compiled

    def theory(self, worker: Worker) -> None:
        self._theory.warm(worker)

    def solvers(self, crew: "Crew", on_ready: Callable[[], None]) -> None:
        """Warm the crew in the background. Each worker takes chunks as soon as it is ready."""

        def warm_all() -> None:
            for worker in workers:
                self._solvers.warm(worker)
                crew.warming.discard(worker)
                on_ready()
            warm_up(None)  # Planning the first job would otherwise wait for its imports.

        # With a cluster, local workers only fit uploaded tables, and the rest start on demand.
        workers = crew.local[:1] if crew.cluster else [*crew.local, *filter(None, [crew.spare])]
        crew.warming.update(workers)
        threading.Thread(target=warm_all, daemon=True).start()
