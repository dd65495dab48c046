"""A diskcache of checksummed bytes that never unpickles, and that outlives its own corruption."""

import logging
import sqlite3
import threading
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import diskcache
from diskcache.core import DBNAME
from filelock import FileLock

from sparsephase.app.store.faults import StoreError, cannot_read, cannot_save, is_corruption

log = logging.getLogger(__name__)


def _checksum(value: bytes) -> bytes:
    return zlib.crc32(value).to_bytes(4)


class Shelf:
    """What is damaged reads as missing; what cannot be read or written raises StoreError.

    With ``evict_above`` it is a mere cache: the oldest values go once there are more bytes than
    that, and what cannot be read is missing too.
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
        query = "SELECT filename, value FROM Cache WHERE key = ? AND raw = 1"
        for filename, sealed in self._select(query, key):
            with suppress(OSError):
                sealed = (self.folder / filename).read_bytes() if filename else sealed
            if isinstance(sealed, bytes) and sealed[:4] == _checksum(value := sealed[4:]):
                return value
        return None

    def keys(self) -> list[str]:
        return [str(key) for (key,) in self._select("SELECT key FROM Cache ORDER BY rowid")]

    def volume(self) -> int:
        """About how many bytes it takes, without a walk through its files."""
        query = """SELECT page_count * page_size + value
            FROM pragma_page_count, pragma_page_size, Settings WHERE key = 'size'"""
        return sum(size for (size,) in self._select(query))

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
        self.shrink()

    def clear(self) -> None:
        with self._open() as cache:
            cache.clear()

    def shrink(self) -> None:
        """Give the room of the write-ahead log, and of what was deleted, back to the disk."""
        if self._current_inode() is not None:
            with self._open() as cache:
                cache.reset("sqlite_wal_checkpoint", "TRUNCATE", update=False)

    def copy_to(self, folder: Path) -> list[Path]:
        """Write a snapshot of the database, and name the files of its larger values."""
        if self._current_inode() is None:
            return []
        folder.mkdir()
        with self._read_only() as source:
            try:
                source.execute("VACUUM INTO ?", [str(folder / DBNAME)])
            except sqlite3.Error as fault:
                if is_corruption(fault):
                    raise
                raise cannot_save(fault, folder.parent) from fault
            files = source.execute("SELECT filename FROM Cache WHERE filename IS NOT NULL")
            return [self.folder / name for (name,) in files]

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
                    self._cache = diskcache.Cache(self.folder, **self._settings)
                    self._inode = self._current_inode()
                cache = self._cache
            yield cache
        except (OSError, sqlite3.Error, diskcache.Timeout) as fault:
            if is_corruption(fault):
                self._set_aside(inode)
            raise cannot_save(fault, self.folder) from fault

    def _select(self, query: str, *arguments: str) -> list[Any]:
        """Read past diskcache, which would unpickle, and which writes whenever it opens."""
        with suppress(StoreError) if self._settings["size_limit"] else nullcontext():
            if self._current_inode() is not None:
                with suppress(StoreError), self._open() as cache:
                    return cache._sql(query, arguments).fetchall()
            if self._current_inode() is not None:  # and so was not set aside just now
                with self._read_only() as connection:
                    # Its making may have been cut short by a full disk.
                    if connection.execute("PRAGMA table_info(Cache)").fetchall():
                        return connection.execute(query, arguments).fetchall()
        return []

    @contextmanager
    def _read_only(self) -> Iterator[sqlite3.Connection]:
        """A connection that works on a read-only or full disk too."""

        def connect(option: str) -> sqlite3.Connection:
            connection = sqlite3.connect(f"{self._database.as_uri()}?{option}", uri=True)
            connection.execute("PRAGMA schema_version")
            return connection

        try:
            try:
                connection = connect("mode=ro")
            except sqlite3.OperationalError:
                # SQLite could not index the log. The database alone is whole only without one.
                ahead = self.folder / f"{DBNAME}-wal"
                if ahead.exists() and ahead.stat().st_size:
                    raise
                connection = connect("immutable=1")
            with closing(connection):
                yield connection
        except sqlite3.Error as fault:
            raise cannot_read(fault, self._database) from fault

    def _current_inode(self) -> int | None:
        try:
            return self._database.stat().st_ino
        except (FileNotFoundError, NotADirectoryError):
            return None
        except OSError as fault:
            raise cannot_read(fault, self._database) from fault

    def _set_aside(self, inode: int | None) -> None:
        aside = self.folder.with_suffix(f".corrupt-{datetime.now(UTC):%Y%m%d-%H%M%S-%f}")
        with suppress(OSError), FileLock(self.folder.with_suffix(".lock")):
            if inode == self._current_inode():
                self.folder.rename(aside)
                log.warning("The database in %s is corrupt. It is now in %s.", self.folder, aside)
