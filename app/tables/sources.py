"""Where a request's table comes from: an upload, or a generated example."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from sparsephase.app.store.uploads import upload_folder
from sparsephase.app.tables.files import read_table
from sparsephase.app.tables.table import Column, Reading, Table, preview_of
from sparsephase.solvers.examples import correlated_sample, slides_sample

EXAMPLES = {"slides": slides_sample, "correlated": correlated_sample}


def upload_file(folder: Path, name: str) -> Path:
    """Where an upload is kept. Of the user's file name only a plain suffix reaches the disk."""
    suffix = Path(name).suffix.lower()
    return folder / f"table{suffix if suffix[1:].isalnum() and len(suffix) < 10 else '.txt'}"


@lru_cache(maxsize=2)
def uploaded_table(upload: str, reading: Reading) -> Table:
    return read_table(next(upload_folder(upload).glob("table.*")), reading)


def example_table(example: str, seed: int) -> Table:
    X, y, _ = EXAMPLES[example](seed)
    columns = [Column("y"), *(Column(f"x{j + 1}") for j in range(X.shape[1]))]
    values = np.column_stack([y, X])
    return Table(columns, values, np.arange(1, len(y) + 1), [], preview_of(values))
