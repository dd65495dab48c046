"""Where a request's table comes from: an upload, or a generated example."""

import os
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import orjson

from sparsephase.app.store.uploads import upload_folder
from sparsephase.app.tables.arrays import ZIP_ERRORS
from sparsephase.app.tables.files import ARRAYS, read_table, sheet_names
from sparsephase.app.tables.messages import Message, TableError
from sparsephase.app.tables.table import Column, Reading, Table
from sparsephase.solvers.examples import correlated_sample, logistic_sample, slides_sample

EXAMPLES = {"slides": slides_sample, "correlated": correlated_sample, "logistic": logistic_sample}
TARGET_STEM = "target-"
_SUFFIX = re.compile(r"\.[a-z0-9]{1,8}")
_PARSED = "parsed.npz"
#: Raise this when a file may read differently, so that nothing made from the old reading is used.
READER_VERSION = 4


def upload_file(folder: Path, name: str, stem: str = "table") -> Path:
    """Where an upload is kept. Of the user's file name only a plain suffix reaches the disk."""
    suffix = Path(name).suffix.lower()
    return folder / f"{stem}{suffix if _SUFFIX.fullmatch(suffix) else '.txt'}"


def target_file(folder: Path, stored: str) -> Path:
    """An upload's second file. Each gets a new name, and so requests of its own."""
    if (
        re.fullmatch(f"{TARGET_STEM}[0-9a-f]+{_SUFFIX.pattern}", stored)
        and (folder / stored).exists()
    ):
        return folder / stored
    raise TableError("The response's file is gone.", target_file="add it again")


def _uploaded_file(upload: str) -> Path:
    return next(upload_folder(upload).glob("table.*"))


def uploaded_sheets(upload: str) -> list[str]:
    return sheet_names(_uploaded_file(upload))


def uploaded_table(upload: str, reading: Reading) -> Table:
    """Parsing is the slow part, so its last result is kept beside the file, for every worker."""
    folder, recipe = upload_folder(upload), f"{READER_VERSION} {reading}"
    if reading.target_file:
        reading = replace(reading, target_file=str(target_file(folder, reading.target_file)))
    if (file := _uploaded_file(upload)).suffix in ARRAYS:  # these need no parsing
        return read_table(file, reading)
    with suppress(KeyError, ValueError, *ZIP_ERRORS), np.load(folder / _PARSED) as parsed:
        about = orjson.loads(parsed["about"].tobytes())
        if about.pop("recipe") == recipe:
            about["notices"] = [Message(**notice) for notice in about["notices"]]
            about["columns"] = [
                Column(
                    **c
                    | {"levels": tuple(c["levels"]), "fault": c["fault"] and Message(**c["fault"])}
                )
                for c in about["columns"]
            ]
            return Table(values=parsed["values"], row_numbers=parsed["row_numbers"], **about)
    table = read_table(file, reading)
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
    return Table(columns, values, np.arange(1, len(y) + 1), [])
