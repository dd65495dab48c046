"""A diskcache of checksummed bytes that never unpickles, and that outlives its own corruption."""

import errno
import logging
import shutil
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME, MODE_BINARY, MODE_RAW
from filelock import FileLock

from sparsephase.app.fields import InputError

log = logging.getLogger(__name__)

_FAULTS = (OSError, sqlite3.Error, diskcache.Timeout)
_CORRUPT = ("SQLITE_CORRUPT", "SQLITE_NOTADB")


class StoreError(InputError):
    """Something could not be saved. The message says why."""


class BytesOnly(diskcache.Disk):
    """diskcache's own Disk unpickles any key or value whose row asks for it."""

    def get(self, key: Any, raw: bool) -> str:
        return str(key)

    def fetch(self, mode: int, filename: str, value: Any, read: bool) -> Any:
        if mode not in (MODE_RAW, MODE_BINARY):
            return None
        return super().fetch(mode, filename, value, read)


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)


class Shelf:
    """What is damaged or unreadable reads as missing; a failed write raises StoreError.

    With ``evict_above``, the oldest values go once there are more bytes than that.
    """

    def __init__(self, folder: Path, evict_above: int = 0) -> None:
        self.folder = folder
        self._database = folder / DBNAME
        self._settings = {
            "size_limit": evict_above,
            "eviction_policy": "least-recently-stored" if evict_above else "none",
            "sqlite_secure_delete": 1,
            # These count per connection, and every thread has one.
            "sqlite_mmap_size": 0,
            "sqlite_cache_size": 64,
        }
        self._lock = threading.Lock()
        self._cache: diskcache.Cache | None = None
        self._inode: int | None = None

    def get(self, key: str) -> bytes | None:
        with suppress(StoreError), self._open() as cache:
            sealed = cache.get(key)
            if isinstance(sealed, bytes) and sealed[:4] == _checksum(value := sealed[4:]):
                return value
        return None

    def keys(self) -> list[str]:
        with suppress(StoreError), self._open() as cache:
            return list(cache)
        return []

    def volume(self) -> int:
        """About how many bytes it takes, without a walk through its files."""
        with suppress(StoreError), self._open() as cache:
            return cache.volume()
        return 0

    def put(self, key: str, value: bytes, tag: str = "") -> None:
        with self._open() as cache:
            cache.set(key, _checksum(value) + value, tag=tag or None)

    def delete(self, key: str) -> None:
        with self._open() as cache:
            cache.delete(key)

    def delete_tagged(self, tag: str) -> None:
        """Remove the values put with this tag, from the write-ahead log too."""
        with self._open() as cache:
            cache.evict(tag)
            cache.reset("sqlite_wal_checkpoint", "TRUNCATE", update=False)

    def clear(self) -> None:
        with self._open() as cache:
            cache.clear()

    def copy_to(self, folder: Path) -> None:
        """A snapshot of the database, and then the files of its larger values."""
        if self._current_inode() is None:
            return
        folder.mkdir()
        with closing(sqlite3.connect(self._database)) as source:
            source.execute("VACUUM INTO ?", [str(folder / DBNAME)])
        for path in self.folder.rglob("*.val"):
            copy = folder / path.relative_to(self.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            with suppress(FileNotFoundError):  # deleted meanwhile
                shutil.copyfile(path, copy)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._open() as cache, cache.transact():
            yield

    @contextmanager
    def _open(self) -> Iterator[diskcache.Cache]:
        inode = self._current_inode()
        try:
            with self._lock:
                # Another process may have set the database aside.
                if self._cache is None or inode != self._inode:
                    self._cache = diskcache.Cache(self.folder, disk=BytesOnly, **self._settings)
                    self._inode = self._current_inode()
                cache = self._cache
            yield cache
        except _FAULTS as fault:
            if getattr(fault, "sqlite_errorname", "").startswith(_CORRUPT):
                self._set_aside(inode)
            raise cannot_save(fault, self.folder) from fault

    def _current_inode(self) -> int | None:
        try:
            return self._database.stat().st_ino
        except OSError:
            return None

    def _set_aside(self, inode: int | None) -> None:
        aside = self.folder.with_suffix(f".corrupt-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
        with suppress(OSError), FileLock(self.folder.with_suffix(".lock")):
            if inode == self._current_inode():
                self.folder.rename(aside)
                log.warning("The database in %s is corrupt. It is now in %s.", self.folder, aside)


def cannot_save(fault: BaseException, folder: Path) -> StoreError:
    """The message for a failed write."""
    full = getattr(fault, "errno", None) in (errno.ENOSPC, errno.EDQUOT)
    if full or getattr(fault, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        cause = "the disk is full"
    else:
        cause = f"the disk may be full, read-only or damaged ({fault})"
    return StoreError(f"Cannot save to {folder.parent}: {cause}. Finished work is kept.")
