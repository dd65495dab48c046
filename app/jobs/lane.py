"""A queue of calculations with workers of its own, so that it never waits for a simulation."""

import logging
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from concurrent.futures import BrokenExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from sparsephase.app.fields import InputError
from sparsephase.app.jobs import work
from sparsephase.app.jobs.work import Failure
from sparsephase.app.jobs.workers import ATTEMPTS, CURVE_NICENESS, DIED, Worker
from sparsephase.app.store.store import Store

log = logging.getLogger(__name__)

#: A queued calculation is dropped when nobody has asked for it for this long.
PATIENCE_SECONDS = 2.0
#: Whoever has kept asking for this long has let go of the slider, and is watching.
WATCHING_SECONDS = 0.45
#: The latest outcomes stay in memory, for a full disk and so that a failure is not repeated.
RECENT, RECENT_BYTES, RECENT_SECONDS = 128, 16 * 2**20, 30.0


@dataclass
class _Wish:
    key: str
    encoded: bytes
    upload: str
    first_asked: float
    asked: float = 0.0
    expires: float = 0.0
    taken: bool = False
    outcome: bytes | Failure | None = None
    ready: threading.Event = field(default_factory=threading.Event)

    def urgency(self) -> tuple[bool, float]:
        watched = self.asked - self.first_asked > WATCHING_SECONDS
        return watched, -self.first_asked if watched else self.asked


class Lane:
    """What people keep asking for goes first, in their order. Of the rest the latest goes first:
    it is where a dragged slider is now.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._changed = threading.Condition()
        self._wishes: dict[str, _Wish] = {}
        self._recent: OrderedDict[str, _Wish] = OrderedDict()
        self._workers: list[Worker] = []
        self._closed = False

    def add_worker(self, prepare: Callable[[Worker], object] | None = None) -> None:
        worker = Worker(CURVE_NICENESS)
        self._workers.append(worker)
        threading.Thread(target=self._serve, args=(worker, prepare), daemon=True).start()

    def ask(self, key: str, encoded: bytes, upload: str, wait: float) -> bytes | None:
        now = time.monotonic()
        with self._changed:
            wish = self._recent.get(key)
            if wish is None or wish.expires < now:
                wish = self._wishes.setdefault(key, _Wish(key, encoded, upload, now))
                wish.asked, wish.expires = now, max(wish.expires, now + wait + PATIENCE_SECONDS)
                self._changed.notify()
        wish.ready.wait(wait)
        if isinstance(wish.outcome, Failure):
            raise InputError(wish.outcome.message)
        return wish.outcome

    def forget(self, upload: str) -> None:
        with self._changed:
            self._recent = OrderedDict(i for i in self._recent.items() if i[1].upload != upload)

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        for worker in self._workers:
            worker.close()

    def _serve(self, worker: Worker, prepare: Callable[[Worker], object] | None) -> None:
        if prepare:
            with suppress(RuntimeError):  # The worker died, or the lane was closed.
                prepare(worker)
        while wish := self._take():
            wish.outcome = self._compute(worker, wish)
            wish.ready.set()
            if isinstance(wish.outcome, bytes):
                self._store.keep_curve(wish.key, wish.outcome, wish.upload)
            elif wish.outcome.details:
                log.error("%s\n%s", *wish.outcome)
            self._remember(wish)

    def _remember(self, wish: _Wish) -> None:
        with self._changed:
            del self._wishes[wish.key]
            wish.expires = time.monotonic() + RECENT_SECONDS
            self._recent.pop(wish.key, None)
            self._recent[wish.key] = wish
            size = sum(len(kept.outcome or b"") for kept in self._recent.values())
            while len(self._recent) > (1 if size > RECENT_BYTES else RECENT):
                size -= len(self._recent.popitem(last=False)[1].outcome or b"")

    def _take(self) -> _Wish | None:
        with self._changed:
            while not self._closed:
                now = time.monotonic()
                self._wishes = {k: w for k, w in self._wishes.items() if w.taken or w.expires > now}
                if queued := [wish for wish in self._wishes.values() if not wish.taken]:
                    wish = max(queued, key=_Wish.urgency)
                    wish.taken = True
                    return wish
                self._changed.wait()
        return None

    def _compute(self, worker: Worker, wish: _Wish) -> Any:
        around = work.Surroundings.here(self._store.uploads.root)
        for _ in range(ATTEMPTS):
            try:
                return worker.submit(work.calculate, wish.encoded, around).result()
            except BrokenExecutor:
                continue
            except (RuntimeError, OSError) as error:  # closing, or no process could be started
                return Failure(f"The calculation was stopped: {error}")
        return Failure(DIED)
