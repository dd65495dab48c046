"""The way in for every kind of file."""

import pkgutil
from contextlib import suppress
from pathlib import Path

import numpy as np

from sparsephase.app.fields import InputError
from sparsephase.app.tables.table import Reading, Table, check_bytes, quoted

# Each reader is imported on demand: their libraries are slow to load.
_READERS = {
    ".xlsx": "workbook:read_workbook",
    ".xlsm": "workbook:read_workbook",
    ".npz": "arrays:read_npz",
    ".mat": "arrays:read_mat",
}
_NOT_READ = {".xls", ".ods", ".npy", ".pkl", ".pickle", ".parquet", ".json", ".rds", ".gz", ".zip"}


def read_table(path: Path, reading: Reading = Reading()) -> Table:  # noqa: B008 (frozen)
    """Read xlsx, npz or mat by the file's suffix, and anything else as delimited text."""
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise InputError(f"{suffix} files are not read. Use CSV, TSV, xlsx, npz or mat.")
    if not path.is_file():
        raise InputError(f"{quoted(path.name)} is not a regular file.")
    check_bytes(path.stat().st_size)
    reader = _READERS.get(suffix, "delimited:read_delimited")
    table = pkgutil.resolve_name(f"{__package__}.{reader}")(path, reading)
    _blank_codes(table, reading.missing)
    return table


def _blank_codes(table: Table, missing: tuple[str, ...]) -> None:
    """A spelling such as -999 is a number by now."""
    numeric = np.array([not column.level_count for column in table.columns])
    for text in missing:
        with suppress(ValueError):
            table.values[(table.values == float(text)) & numeric] = np.nan
