"""The parts of a data folder, and what concerns several of them."""

import os
import shutil
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from sparsephase.app.store.claims import Claims
from sparsephase.app.store.faults import StoreError, cannot_save
from sparsephase.app.store.location import folder_bytes, size_text, store_folder
from sparsephase.app.store.records import Records
from sparsephase.app.store.shelf import Shelf
from sparsephase.app.store.trials import Trials
from sparsephase.app.store.uploads import Uploads

CURVES_BYTES = 256 * 2**20
#: Left free, so that the databases can still record.
RESERVE_BYTES = 24 * 2**20
#: Held in a file, and let go for a deletion: even that needs room, which others may have taken.
BALLAST_BYTES = 8 * 2**20


class Store:
    """No database is opened until it is used, so a Store can be made before a fork."""

    def __init__(self, data_dir: Path | str | None = None, *, make: bool = True) -> None:
        self.folder = store_folder(data_dir, make=make)
        self.curves = Shelf(self.folder / "curves", evict_above=CURVES_BYTES)
        self.trials = Trials(Shelf(self.folder / "trials"))
        self.records = Records(Shelf(self.folder / "jobs"))
        self.uploads = Uploads(self.folder / "uploads")
        self.claims = Claims(self.folder / "running")
        self._shelves = (self.trials.shelf, self.records.shelf, self.curves)
        self._ballast = self.folder / "ballast" / "bytes"

    def check_free(self, size: int) -> None:
        """Raise StoreError unless the disk has room for so many bytes."""
        try:
            free = shutil.disk_usage(self.folder).free
        except OSError as fault:
            raise cannot_save(fault, self.folder) from fault
        if size + RESERVE_BYTES > free:
            raise StoreError(
                f"The disk is full: {size_text(size + RESERVE_BYTES)} must be free, and "
                f"{size_text(free)} is. Finished work is kept. Make room, or delete old results."
            )

    def take_ballast(self) -> None:
        with suppress(StoreError, OSError):
            if not self._ballast.exists() or self._ballast.stat().st_size < BALLAST_BYTES:
                self.check_free(BALLAST_BYTES)
                self._ballast.parent.mkdir(exist_ok=True)
                self._ballast.write_bytes(os.urandom(BALLAST_BYTES))  # A disk may compress zeros.

    def keep_curve(self, key: str, packed: bytes, upload: str) -> None:
        """Store a calculation's result if the disk allows: it can always be made again."""
        with suppress(StoreError):
            self.check_free(len(packed))
            self.curves.put(key, packed, upload)
            if upload and self.uploads.owner(upload) is None:  # deleted while it was computed
                self.curves.delete_tagged(upload)

    def delete_jobs(self, keys: Collection[str]) -> None:
        """Delete jobs, and the trials that no other job uses."""
        unused = {experiment for key in keys for experiment in self.records.experiments(key)}
        for other in self.records.all():
            if other.key not in keys:
                unused.difference_update(self.records.experiments(other.key))
        with self._deleting() as make_room:
            for experiment in unused:
                self.trials.delete(experiment)
                make_room()
            for key in keys:
                self.records.delete(key)
                make_room()

    def delete_upload(self, upload: str) -> None:
        """Delete an upload with everything made from it."""
        with self._deleting():
            self.uploads.remove(upload)
            for shelf in self._shelves:
                shelf.delete_tagged(upload)

    def clear(self, shelf: Shelf) -> None:
        with self._deleting():
            shelf.clear()

    def usage(self) -> dict[str, int]:
        """Bytes on disk, by part."""
        folders = (self.uploads.root, self._ballast.parent, *self.folder.glob("*.corrupt-*"))
        return {shelf.folder.name: shelf.volume() for shelf in self._shelves} | {
            folder.name: folder_bytes(folder) for folder in folders
        }

    @contextmanager
    def _deleting(self) -> Iterator[Callable[[], None]]:
        try:
            self._ballast.unlink(missing_ok=True)
            self._make_room()
            yield self._make_room
            self._make_room()
        except OSError as fault:
            raise cannot_save(fault, self.folder) from fault
        self.take_ballast()

    def _make_room(self) -> None:
        """Only if room is short, since it waits for readers such as a backup."""
        if shutil.disk_usage(self.folder).free < BALLAST_BYTES:
            for shelf in self._shelves:
                with suppress(StoreError):  # Another may yet make the room that this one needs.
                    shelf.shrink()
