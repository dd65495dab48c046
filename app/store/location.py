"""Where the store lives, and how full it is."""

import os
import re
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from sparsephase.app.store.faults import StoreError, cannot_read

#: Raise this when the layout or an encoding changes. Each format has a folder of its own.
FORMAT = 1
_NAME = "store-v"


def default_data_dir() -> Path:
    return Path(os.environ.get("SPARSEPHASE_DATA_DIR") or user_data_path("sparsephase"))


def store_folder(data_dir: Path | str | None, *, make: bool = True) -> Path:
    """The store inside a data folder. Other accounts cannot read it."""
    folder = Path(data_dir or default_data_dir()).expanduser().absolute() / f"{_NAME}{FORMAT}"
    if make:
        with suppress(OSError):  # Theory needs no disk; whatever does will say what is wrong.
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder
    try:
        os.listdir(folder)  # noqa: PTH208
    except FileNotFoundError:
        raise StoreError(f"There is no store in {folder.parent}. Check --data-dir.") from None
    except OSError as fault:
        raise cannot_read(fault, folder) from fault
    return folder


def inside_a_store(path: Path) -> bool:
    real = Path(os.path.realpath(path))
    return any(re.fullmatch(rf"{_NAME}\d+", part, re.IGNORECASE) for part in real.parts)


def size_text(size: float) -> str:
    unit, name = (1e9, "GB") if size >= 1e9 else (1e6, "MB") if size >= 1e6 else (1e3, "kB")
    return f"{size / unit:,.{1 if 0 < size < 10 * unit else 0}f} {name}"


def folder_bytes(folder: Path) -> int:
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(FileNotFoundError):
                total += Path(parent, name).stat().st_size
    return total
