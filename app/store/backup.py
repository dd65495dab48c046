"""Copying a store while others write to it."""

import os
import shutil
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from sparsephase.app.store.faults import StoreError, cannot_read, cannot_save
from sparsephase.app.store.store import Store


def back_up(store: Store, data_dir: Path) -> None:
    """Copy everything but the curves to a new data folder: all of it, or nothing."""
    target = data_dir / store.folder.name
    try:
        if target.exists():
            raise StoreError(f"{data_dir} holds a store already. Choose a new folder.")
        with ExitStack() as undo:
            for folder in reversed([data_dir, *data_dir.parents]):
                if not folder.exists():
                    folder.mkdir()
                    undo.callback(folder.rmdir)
            draft = Path(tempfile.mkdtemp(prefix="unfinished-backup-", dir=data_dir))
            undo.callback(shutil.rmtree, draft)
            _copy(store, draft)
            draft.rename(target)
            undo.pop_all()
    except OSError as fault:
        raise cannot_save(fault, target) from fault


def _copy(store: Store, target: Path) -> None:
    # Jobs first, so that a job that the copy calls done has all its trials.
    for shelf in (store.records.shelf, store.trials.shelf):
        for file in shelf.copy_to(target / shelf.folder.name):
            _copy_file(file, target / file.relative_to(store.folder))
    for parent, _, names in os.walk(store.uploads.root, onerror=_unreadable):
        for file in (Path(parent, name) for name in names):
            _copy_file(file, target / file.relative_to(store.folder))


def _copy_file(file: Path, copy: Path) -> None:
    try:
        file.open("rb").close()
    except OSError as fault:
        _unreadable(fault)
        return
    copy.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileNotFoundError):
        shutil.copy2(file, copy)


def _unreadable(fault: OSError) -> None:
    if not isinstance(fault, FileNotFoundError):  # deleted meanwhile
        raise cannot_read(fault, fault.filename) from fault
