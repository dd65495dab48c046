"""Where the store lives, and how full it is."""

import os
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

#: Raise this when the layout or an encoding changes. Each format has a folder of its own.
FORMAT = 1


def default_data_dir() -> Path:
    return Path(os.environ.get("SPARSEPHASE_DATA_DIR") or user_data_path("sparsephase"))


def store_folder(data_dir: Path | str | None) -> Path:
    """The store inside a data folder. Other accounts cannot read it."""
    folder = Path(data_dir or default_data_dir()).expanduser().absolute() / f"store-v{FORMAT}"
    with suppress(OSError):  # Theory needs no disk; whatever does will say what is wrong.
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    return folder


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
