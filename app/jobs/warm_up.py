"""Compile every kernel once, ahead of its first use, by running each task module's WARM_UP."""

import hashlib
import importlib.util
import logging
import pkgutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from sparsephase.app import plugins, tasks
from sparsephase.app.jobs.workers import Worker
from sparsephase.app.requests import KINDS, Calculation, Experiment

if TYPE_CHECKING:
    from sparsephase.app.jobs.crew import Crew

log = logging.getLogger(__name__)

StageName = Literal["theory", "solvers"]


def _own_penalty() -> str:
    """Any one of the plugins' penalties, since they all share a second copy of the kernels."""
    return next((name for choice, name in plugins.ENTRIES if choice == "penalty"), "")


def _requests(module: str) -> list[Any]:
    requests = list(getattr(importlib.import_module(module), "WARM_UP", ()))
    if own := _own_penalty():
        usual = [(r.kind, r.settings()) for r in requests if hasattr(r, "kind")]
        changes = {"penalty": own, "a": 1000.0}
        requests += [KINDS[kind].read(old | changes) for kind, old in usual if "penalty" in old]
    return requests


def warm_up(stage: StageName | None, loaded: tuple[plugins.Plugin, ...]) -> None:
    """Compile a stage's kernels, or load them if they are compiled. None only imports."""
    plugins.use(loaded)
    for module in pkgutil.iter_modules(tasks.__path__, f"{tasks.__name__}."):
        try:
            for request in _requests(module.name):
                if stage == "theory" and isinstance(request, Calculation):
                    request.compute()
                elif stage == "solvers" and isinstance(request, Experiment):
                    request.run(0)
        except Exception:
            # The other pages still work, and this one will show its own error.
            log.exception("Could not warm up %s.", module.name)


def _stamp(stage: StageName) -> Path:
    """A file among the compiled kernels that says a stage was compiled from today's sources."""
    from sparsephase.theory.jit_cache import kernel_folder

    specs = [importlib.util.find_spec(f"sparsephase.{name}") for name in ("theory", "solvers")]
    folders = [f for spec in specs if spec for f in spec.submodule_search_locations or ()]
    sources = sorted(path for f in [*folders, *tasks.__path__] for path in Path(f).rglob("*.py"))
    changes = repr(
        [(str(path), path.stat().st_mtime_ns) for path in sources] + [bool(_own_penalty())]
    )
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
                worker.submit(warm_up, self._name, plugins.active()).result()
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
            warm_up(None, plugins.active())  # or planning the first job would wait for imports

        # With a cluster, local workers only fit uploaded tables, and the rest start on demand.
        workers = crew.local[:1] if crew.cluster else [*crew.local, *filter(None, [crew.spare])]
        crew.warming.update(workers)
        threading.Thread(target=warm_all, daemon=True).start()
