"""Where a request's table comes from: an upload, or a generated example."""

import os
from contextlib import suppress
from pathlib import Path

import numpy as np
import orjson

from sparsephase.app.store.uploads import upload_folder
from sparsephase.app.tables.arrays import ZIP_ERRORS
from sparsephase.app.tables.files import read_table, sheet_names
from sparsephase.app.tables.messages import Message
from sparsephase.app.tables.table import Column, Reading, Table, preview_of
from sparsephase.solvers.examples import correlated_sample, slides_sample

EXAMPLES = {"slides": slides_sample, "correlated": correlated_sample}
_PARSED = "parsed.npz"
#: Raise this when a file may read differently, so that nothing made from the old reading is used.
READER_VERSION = 3


def upload_file(folder: Path, name: str) -> Path:
    """Where an upload is kept. Of the user's file name only a plain suffix reaches the disk."""
    suffix = Path(name).suffix.lower()
    return folder / f"table{suffix if suffix[1:].isalnum() and len(suffix) < 10 else '.txt'}"


def _uploaded_file(upload: str) -> Path:
    return next(upload_folder(upload).glob("table.*"))


def uploaded_sheets(upload: str) -> list[str]:
    return sheet_names(_uploaded_file(upload))


def uploaded_table(upload: str, reading: Reading) -> Table:
    """Parsing is the slow part, so its last result is kept beside the file, for every worker."""
    folder, recipe = upload_folder(upload), f"{READER_VERSION} {reading}"
    with suppress(KeyError, ValueError, *ZIP_ERRORS), np.load(folder / _PARSED) as parsed:
        about = orjson.loads(parsed["about"].tobytes())
        if about.pop("recipe") == recipe:
            about["notices"] = [Message(**notice) for notice in about["notices"]]
            about["columns"] = [
                Column(**column | {"fault": column["fault"] and Message(**column["fault"])})
                for column in about["columns"]
            ]
            return Table(values=parsed["values"], row_numbers=parsed["row_numbers"], **about)
    table = read_table(_uploaded_file(upload), reading)
    _keep(table, recipe, folder)
    return table


def _keep(table: Table, recipe: str, folder: Path) -> None:
    about = {name: getattr(table, name) for name in ("columns", "notices", "preview", "numbered")}
    packed = np.frombuffer(orjson.dumps(about | {"recipe": recipe}), np.uint8)
    draft = folder / f"{os.getpid()}-{_PARSED}"
    try:
        np.savez(draft, about=packed, values=table.values, row_numbers=table.row_numbers)
        draft.replace(folder / _PARSED)
    except OSError:  # a full disk costs only time
        draft.unlink(missing_ok=True)


def example_table(example: str, seed: int) -> Table:
    X, y, _ = EXAMPLES[example](seed)
    columns = [Column("y"), *(Column(f"x{j + 1}") for j in range(X.shape[1]))]
    values = np.column_stack([y, X])
    return Table(columns, values, np.arange(1, len(y) + 1), [], preview_of(values))
