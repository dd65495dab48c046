"""Each experiment's trials, as a log of chunks that only grows.

A trial is a function of its number, so two processes may store the same one without harm, and a
damaged chunk is simply a gap to fill again.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import orjson

from sparsephase.app.requests import Arrays, Batch
from sparsephase.app.store.codec import unpack
from sparsephase.app.store.shelf import Shelf

MEMO_BYTES = 128 * 2**20
#: Counted for each remembered experiment, so that many small ones are bounded too.
_OVERHEAD_BYTES = 4096


class Head(NamedTuple):
    #: Random, so that a log that was deleted and begun again is not taken for the old one.
    log: str = ""
    chunks: int = 0
    bytes: int = 0


class _Memo(NamedTuple):
    head: Head = Head()
    arrays: Arrays = {"trial": np.empty(0, np.int64)}  # noqa: RUF012


class Trials:
    def __init__(self, shelf: Shelf) -> None:
        self.shelf = shelf
        #: Told the experiment's key when one of its chunks turns out to be damaged.
        self.on_damage: Callable[[str], object] = lambda key: None
        self._memos: OrderedDict[str, _Memo] = OrderedDict()
        self._memo_bytes = 0
        self._lock = threading.Lock()

    def head(self, key: str) -> Head:
        stored = self.shelf.get(key)
        return Head(*orjson.loads(stored)) if stored else Head()

    def append(self, chunks: list[tuple[str, bytes]], tag: str = "") -> None:
        """Add packed trials to the experiments with these keys: all of them, or none."""
        with self.shelf.transaction():
            for key, packed in chunks:
                log, count, size = self.head(key)
                self.shelf.put(f"{key}/{count}", packed, tag)
                head = (log or secrets.token_hex(8), count + 1, size + len(packed))
                self.shelf.put(key, orjson.dumps(head), tag)

    def delete(self, key: str) -> None:
        """Chunk by chunk, since one large transaction would need as much room as it frees."""
        for index in range(self.head(key).chunks):
            self.shelf.delete(f"{key}/{index}")
        self.shelf.delete(key)

    def read(self, batch: Batch) -> Arrays:
        """A ``Reader``."""
        arrays = self.stored(batch.experiment.key)
        count = arrays["trial"].searchsorted(batch.trials)
        names = arrays if count else ["trial"]
        return {name: arrays[name][:count].copy() for name in names}

    def stored(self, key: str) -> Arrays:
        """All of an experiment's trials. Only chunks that are new since the last call are read."""
        head = self.head(key)
        memo = self._memos.get(key, _Memo())
        if memo.head == head:
            return memo.arrays
        if memo.head.log != head.log:
            memo = _Memo()
        new = [self.shelf.get(f"{key}/{index}") for index in range(memo.head.chunks, head.chunks)]
        arrays = _merge([memo.arrays, *(unpack(packed) for packed in new if packed)])
        self._remember(key, _Memo(head, arrays))
        if None in new:
            self.on_damage(key)
        return arrays

    def forget(self, key: str) -> None:
        """Make the next read check every chunk again."""
        self._remember(key, _Memo())

    def _remember(self, key: str, memo: _Memo) -> None:
        with self._lock:
            if old := self._memos.pop(key, None):
                self._memo_bytes -= old.head.bytes + _OVERHEAD_BYTES
            self._memos[key] = memo
            self._memo_bytes += memo.head.bytes + _OVERHEAD_BYTES
            while self._memo_bytes > MEMO_BYTES and len(self._memos) > 1:
                _, old = self._memos.popitem(last=False)
                self._memo_bytes -= old.head.bytes + _OVERHEAD_BYTES


def _merge(parts: list[Arrays]) -> Arrays:
    """The parts' trials in order, each once."""
    parts = [part for part in parts if len(part["trial"])] or parts[:1]
    _, order = np.unique(np.concatenate([part["trial"] for part in parts]), return_index=True)
    return {name: np.concatenate([part[name] for part in parts])[order] for name in parts[0]}
