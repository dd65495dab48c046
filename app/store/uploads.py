"""A folder for each uploaded table or picture, which only the visitor who made it can reach."""

import re
import secrets
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from sparsephase.app.fields import InputError
from sparsephase.app.store.faults import cannot_save

_OWNER = ".owner"
#: An upload that is no table holds an empty file named so, and then its kind.
_KIND = ".kind-"
TABLE = "table"
_GONE = "This table was deleted, or was uploaded from another browser. Upload it again."

_root: ContextVar[Path] = ContextVar("root")


@contextmanager
def uploads_in(root: Path | str) -> Iterator[None]:
    """Where requests that run inside this block find their uploads: they hold only an id."""
    outer = _root.set(Path(root))
    try:
        yield
    finally:
        _root.reset(outer)


@contextmanager
def all_or_nothing(path: Path) -> Iterator[None]:
    """If the block that writes this file or folder fails, it is removed."""
    try:
        yield
    except Exception as fault:
        with suppress(OSError):
            shutil.rmtree(path) if path.is_dir() else path.unlink()
        if isinstance(fault, OSError):
            raise cannot_save(fault, path) from fault
        raise


def upload_folder(upload: str) -> Path:
    """An upload's folder, inside ``uploads_in``. Its visitor has been checked by then."""
    return _existing(_root.get(), upload)


def _existing(root: Path, upload: str) -> Path:
    if not (_well_formed(upload) and (root / upload).is_dir()):
        raise InputError(_GONE)
    return root / upload


def _well_formed(upload: object) -> bool:
    return isinstance(upload, str) and re.fullmatch("[0-9a-f]{32}", upload) is not None


class Uploads:
    def __init__(self, root: Path) -> None:
        self.root = root
        #: Raises InputError if there is no room for so many bytes.
        self.check_room: Callable[[int, str], None] = lambda size, visitor: None

    def create(self, visitor: str, size: int = 0, kind: str = TABLE) -> str:
        """The id of a new, empty folder, in which about ``size`` bytes will be written."""
        self.check_room(size, visitor)
        upload = secrets.token_hex(16)
        try:
            (self.root / upload).mkdir(parents=True)
            if kind != TABLE:
                (self.root / upload / f"{_KIND}{kind}").touch()
            (self.root / upload / _OWNER).write_text(visitor, "utf-8")
        except OSError as fault:
            raise cannot_save(fault, self.root) from fault
        return upload

    @contextmanager
    def adding(self, visitor: str, size: int, kind: str = TABLE) -> Iterator[Path]:
        """A new upload's folder, which is named by its id. Nothing is left if the block fails."""
        folder = self.root / self.create(visitor, size, kind)
        with all_or_nothing(folder):
            yield folder

    def owner(self, upload: str) -> str | None:
        if _well_formed(upload):
            with suppress(OSError):
                return (self.root / upload / _OWNER).read_text("utf-8")
        return None

    def folder(self, visitor: str, upload: str) -> Path:
        if self.owner(upload) != visitor:
            raise InputError(_GONE)
        return self.root / upload

    def remove(self, upload: str) -> None:
        shutil.rmtree(_existing(self.root, upload))

    def list(self, visitor: str | None = None, kind: str | None = None) -> list[str]:
        """The ids of a visitor's uploads, or of everyone's, of one kind or all; newest first."""
        made = {}
        for mark in self.root.glob(f"*/{_OWNER}"):
            with suppress(FileNotFoundError):
                kinds = [file.name.removeprefix(_KIND) for file in mark.parent.glob(f"{_KIND}*")]
                if visitor in (None, mark.read_text("utf-8")) and kind in (
                    None,
                    *(kinds or [TABLE]),
                ):
                    made[mark.parent.name] = mark.stat().st_mtime_ns
        return sorted(made, key=made.__getitem__, reverse=True)
