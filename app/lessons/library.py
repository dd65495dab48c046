"""Which lessons there are: the gallery, the guided ones, and those in a teacher's folder."""

import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from sparsephase.app.fields import InputError
from sparsephase.app.lessons.files import Lesson, read_lesson

_HERE = Path(__file__).parent
#: Notepad and TextEdit add an ending of their own.
_ENDING = re.compile(r"\.toml(\.txt)?$", re.IGNORECASE)


@dataclass
class Library:
    """Lessons by name. A faulty file has a message in ``faults``, and costs nothing else."""

    gallery: dict[str, Lesson] = field(default_factory=dict)
    guided: dict[str, Lesson] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def lessons(self) -> dict[str, Lesson]:
        return self.gallery | self.guided

    def warnings(self) -> list[str]:
        """About lessons that are loaded all the same."""
        return [
            f"{lesson.file.name}: Step {number}: {warning}"
            for lesson in self.lessons().values()
            for number, step in enumerate(lesson.steps, start=1)
            for warning in step.warnings()
        ]


def _name(kind: str, file: Path) -> str:
    """As it stands in a URL. A leading number only orders the files."""
    stem = _ENDING.sub("", file.name)
    words = re.findall(r"[^\W_]+", re.sub(r"^\d+[-_. ]+(?=\w)", "", stem).lower())
    return quote("-".join([kind, *words]))


def _files(folder: Path) -> list[Path]:
    """Editors and archives leave hidden files beside the real ones."""
    visible = (file for file in folder.iterdir() if not file.name.startswith("."))
    return sorted((file for file in visible if _ENDING.search(file.name)), key=_order)


def _order(file: Path) -> tuple[list[str | int], str]:
    """As people count: lecture2 comes before lecture10."""
    parts = re.split(r"(\d+)", _ENDING.sub("", file.name).casefold())
    return [int(part) if i % 2 else part for i, part in enumerate(parts)], file.name


@lru_cache(maxsize=256)
def _read(file: Path, name: str, changed: int) -> Lesson:
    """``changed`` is the file's time, so that a teacher's edit shows at the next page load."""
    return read_lesson(file, name)


def _shelve(folder: Path, kind: str, shelf: dict[str, Lesson], faults: dict[str, str]) -> None:
    for file in _files(folder):
        name = _name(kind, file)
        try:
            if name in shelf:
                other = shelf[name].file
                owner = other.name if other.parent == folder else "a built-in lesson"
                raise InputError(
                    f"{file.name}: Its address, {name}, is taken by {owner}. Rename the file."
                )
            shelf[name] = _read(file, name, file.stat().st_mtime_ns)
        except InputError as error:
            faults[name] = f"{faults.get(name, '')} {error}".strip()
        except OSError as error:
            faults[name] = f"{file.name}: It cannot be read: {error.strerror}."


def read_library(folder: Path | None = None) -> Library:
    """What comes with the program, and then the lessons in a teacher's ``folder``."""
    library = Library()
    _shelve(_HERE / "gallery", "figure", library.gallery, library.faults)
    _shelve(_HERE / "guided", "lesson", library.guided, library.faults)
    try:
        if folder and folder.exists():
            _shelve(folder, "lesson", library.guided, library.faults)
    except OSError as error:
        library.faults["folder"] = f"The lessons folder cannot be read: {error.strerror}."
    return library
