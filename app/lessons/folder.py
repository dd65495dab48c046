"""Where a teacher's lessons are. It loads no page, so that the server starts quickly."""

import os
from pathlib import Path

from sparsephase.app.store.location import default_data_dir


def lessons_folder(data_dir: Path | str | None, given: Path | str | None = None) -> Path:
    """A teacher's folder: the one named, or else ``lessons`` in the data folder."""
    named = given or os.environ.get("SPARSEPHASE_LESSONS")
    return Path(named or Path(data_dir or default_data_dir(), "lessons")).expanduser()
