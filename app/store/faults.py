"""What a user is told when the disk refuses."""

import errno
import sqlite3
from pathlib import Path

from sparsephase.app.fields import InputError


class StoreError(InputError):
    """Something could not be saved or read. The message says why."""


def _code(fault: BaseException) -> str:
    return getattr(fault, "sqlite_errorname", "") or errno.errorcode.get(
        getattr(fault, "errno", 0), ""
    )


def is_corruption(fault: BaseException) -> bool:
    return _code(fault).startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def cannot_save(fault: BaseException, folder: Path) -> StoreError:
    if _code(fault) in ("ENOSPC", "EDQUOT", "SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
        cause = "the disk is full"
    elif _code(fault).startswith(("EROFS", "EACCES", "SQLITE_READONLY")):
        cause = "it is read-only"
    else:
        cause = f"the disk may be full, read-only or damaged ({fault})"
    return StoreError(f"Cannot save to {folder.parent}: {cause}. Finished work is kept.")


def cannot_read(fault: OSError | sqlite3.Error, path: Path) -> StoreError:
    return StoreError(f"Cannot read {path}: {getattr(fault, 'strerror', None) or fault}.")
