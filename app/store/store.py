"""The parts of a data folder, and what concerns several of them."""

import shutil
import sqlite3
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from sparsephase.app.store.location import folder_bytes, size_text, store_folder
from sparsephase.app.store.records import Records
from sparsephase.app.store.shelf import Shelf, StoreError, cannot_save
from sparsephase.app.store.trials import Trials
from sparsephase.app.store.uploads import Uploads

CURVES_BYTES = 256 * 2**20
#: Left free, so that the databases can still record and delete.
RESERVE_BYTES = 32 * 2**20


class Store:
    """No database is opened until it is used, so a Store can be made before a fork."""

    def __init__(self, data_dir: Path | str | None = None) -> None:
        self.folder = store_folder(data_dir)
        self.curves = Shelf(self.folder / "curves", evict_above=CURVES_BYTES)
        self.trials = Trials(Shelf(self.folder / "trials"))
        self.records = Records(Shelf(self.folder / "jobs"))
        self.uploads = Uploads(self.folder / "uploads")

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
        for experiment in unused:
            self.trials.delete(experiment)
        for key in keys:
            self.records.delete(key)

    def delete_upload(self, upload: str) -> None:
        """Delete an upload with everything made from it."""
        self.uploads.remove(upload)
        for shelf in (self.curves, self.trials.shelf, self.records.shelf):
            shelf.delete_tagged(upload)

    def back_up(self, data_dir: Path) -> None:
        """Copy everything but the curves to a new data folder. Others may write meanwhile."""
        target = data_dir / self.folder.name
        try:
            target.mkdir(mode=0o700, parents=True)
            # Jobs first, so that a job that the copy calls done has all its trials.
            for shelf in (self.records.shelf, self.trials.shelf):
                shelf.copy_to(target / shelf.folder.name)
            if self.uploads.root.exists():
                shutil.copytree(self.uploads.root, target / self.uploads.root.name)
        except FileExistsError:
            raise StoreError(f"{data_dir} holds a store already. Choose a new folder.") from None
        except (OSError, sqlite3.Error) as fault:
            raise cannot_save(fault, target) from fault

    def usage(self) -> dict[str, int]:
        """Bytes on disk, by part."""
        shelves = (self.trials.shelf, self.records.shelf, self.curves)
        folders = (self.uploads.root, *self.folder.glob("*.corrupt-*"))
        return {shelf.folder.name: shelf.volume() for shelf in shelves} | {
            folder.name: folder_bytes(folder) for folder in folders
        }
