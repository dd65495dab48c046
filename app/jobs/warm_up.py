"""Compile every kernel once, ahead of its first use, in the stages of ``tasks.samples``."""

import importlib
import logging
import pkgutil
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from sparsephase.app import plugins, tasks
from sparsephase.app.jobs.client import Compiled
from sparsephase.app.jobs.machine import default_workers
from sparsephase.app.jobs.workers import Worker

if TYPE_CHECKING:
    from sparsephase.app.jobs.crew import Crew

log = logging.getLogger(__name__)


def _own_penalty() -> str:
    """Any one of the plugins' penalties, since they all share a second copy of the kernels."""
    return next((name for choice, name in plugins.ENTRIES if choice == "penalty"), "")


def import_tasks() -> None:
    for module in pkgutil.iter_modules(tasks.__path__, f"{tasks.__name__}."):
        importlib.import_module(module.name)


def warm_up(stage: str, loaded: tuple[plugins.Plugin, ...]) -> bool:
    """Compile a stage's kernels, or load them if they are compiled. False if that failed."""
    from sparsephase.app.tasks.samples import STAGES
    from sparsephase.theory import PENALTIES, Scad

    plugins.use(loaded)
    try:
        STAGES[stage](Scad())
        if own := _own_penalty():
            STAGES[stage](PENALTIES[own](a=1000.0))
        import_tasks()
    except Exception:
        # The other pages still work, and this one will show its own error.
        log.exception("Could not warm up the stage “%s”.", stage)
        return False
    return True


class _Stage:
    def __init__(self, name: str) -> None:
        from sparsephase.theory import jit
        from sparsephase.theory.jit_cache import kept, kernel_folder, source_digest

        # A file among the kernels says that they were compiled from today's sources.
        sources = source_digest(Path(tasks.__path__[0], "samples.py"))
        stamp = f"{name}-{sources}" + "-own" * bool(_own_penalty())
        self._name, self._stamp = name, kernel_folder() / stamp
        self.compiled = self._is_stamped = kept(stamp) is not None
        if not self.compiled:
            jit.log.info("Compiling the stage %s", name)
        self._one_at_a_time = threading.Lock()

    def warm(self, worker: Worker) -> bool:
        """Whether the stage is now on disk. The first worker compiles, and the others load."""
        with self._one_at_a_time, suppress(RuntimeError, OSError):  # No worker, or no room.
            try:
                is_warm = worker.submit(warm_up, self._name, plugins.active()).result()
                if is_warm and not self._is_stamped:
                    self._stamp.parent.mkdir(parents=True, exist_ok=True)
                    self._stamp.touch()
                return is_warm
            finally:
                self.compiled = True
        return False


def compile_all() -> bool:
    """Whether every kernel is now on disk. Every stage runs, since a file may have been lost."""

    def compile_one(stage: _Stage) -> bool:
        with closing(Worker(0)) as worker:
            return stage.warm(worker)

    with ThreadPoolExecutor(default_workers() + 1) as pool:
        return all(list(pool.map(compile_one, map(_Stage, Compiled._fields))))


class WarmUp:
    def __init__(self) -> None:
        self._stages = self._theory, self._solvers, self._rest = [*map(_Stage, Compiled._fields)]
        self._first = threading.Lock()

    def compiled(self) -> Compiled:
        return Compiled(*(stage.compiled for stage in self._stages))

    def theory(self, worker: Worker) -> None:
        """While one curve worker compiles it all, the others compile what a page asks for."""
        if self._theory.compiled or self._first.acquire(blocking=False):
            self._theory.warm(worker)
        else:
            worker.submit(import_tasks).result()

    def solvers(self, crew: "Crew", on_ready: Callable[[], None]) -> None:
        """Warm the crew in the background. Each worker takes chunks as soon as it is ready."""

        def warm_all() -> None:
            for worker in workers:
                self._solvers.warm(worker)
                crew.warming.discard(worker)
                on_ready()
            import_tasks()  # or planning the first job would wait for them
            if crew.spare and not self._rest.compiled:
                crew.warming.add(crew.spare)
                self._rest.warm(crew.spare)
                crew.warming.discard(crew.spare)

        # With a cluster, local workers only fit uploaded tables, and the rest start on demand.
        workers = crew.local[:1] if crew.cluster else [*crew.local, *filter(None, [crew.spare])]
        crew.warming.update(workers)
        threading.Thread(target=warm_all, daemon=True).start()
