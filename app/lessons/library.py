"""Which lessons there are: the gallery, the guided ones, and those in a teacher's folder."""

import os
import re
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path
from urllib.parse import quote

from sparsephase.app.fields import InputError
from sparsephase.app.lessons.files import Lesson, read_lesson
from sparsephase.app.store.location import default_data_dir

_HERE = Path(__file__).parent


def lessons_folder(data_dir: Path | str | None, given: Path | str | None = None) -> Path:
    """A teacher's folder: the one named, or else ``lessons`` in the data folder."""
    named = given or os.environ.get("SPARSEPHASE_LESSONS")
    return Path(named or Path(data_dir or default_data_dir(), "lessons")).expanduser()


@dataclass
class Library:
    """Lessons by name. A faulty file has a message in ``faults``, and costs nothing else."""

    gallery: dict[str, Lesson] = field(default_factory=dict)
    guided: dict[str, Lesson] = field(default_factory=dict)
    faults: dict[str, str] = field(default_factory=dict)

    def lessons(self) -> dict[str, Lesson]:
        return self.gallery | self.guided


def _name(kind: str, file: Path) -> str:
    """As it stands in a URL. A leading number only orders the files."""
    words = re.findall(r"[^\W_]+", re.sub(r"^\d+[-_. ]+(?=\w)", "", file.stem).lower())
    return quote("-".join([kind, *words]))


def _files(folder: Path) -> list[Path]:
    """Editors and archives leave hidden files beside the real ones."""
    visible = (file for file in folder.iterdir() if not file.name.startswith("."))
    return sorted(file for file in visible if file.suffix.lower() == ".toml")


@lru_cache(maxsize=256)
def _read(file: Path, name: str, changed: int) -> Lesson:
    """``changed`` is the file's time, so that a teacher's edit shows at the next page load."""
    return read_lesson(file, name)


def _shelve(folder: Path, kind: str, shelf: dict[str, Lesson], faults: dict[str, str]) -> None:
    for file in _files(folder):
        name = _name(kind, file)
        try:
            if name in shelf:
                raise InputError(f"{file.name}: Another lesson has this name. Rename the file.")
            shelf[name] = _read(file, name, file.stat().st_mtime_ns)
        except InputError as error:
            faults[name] = str(error)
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
