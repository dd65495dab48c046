"""The way in for every kind of file."""

import importlib
from dataclasses import replace
from pathlib import Path
from types import ModuleType

import numpy as np

from sparsephase.app.tables.messages import TableError, say
from sparsephase.app.tables.table import (
    Reading,
    Table,
    check_bytes,
    counted,
    distinct,
    listed,
    quoted,
)
from sparsephase.theory.penalties import Floats

ARRAYS = (".npz", ".npy", ".mat")
# Each reader is imported on demand: their libraries are slow to load.
_READERS = {".xlsx": "workbook", ".xlsm": "workbook"} | dict.fromkeys(ARRAYS, "arrays")
_NOT_READ = {".xls", ".ods", ".pkl", ".pickle", ".parquet", ".json", ".rds", ".gz", ".zip"}
#: How far a total may lie from the sum of its parts, as a share of it.
_ROUNDING = 1e-4
_LONGEST_GROUP = 50_000


def read_table(path: Path, reading: Reading, every_row: bool = False) -> Table:
    """Read xlsx, npz, npy or mat by the file's suffix, and anything else as delimited text.

    Empty rows and a row of totals are skipped, unless ``every_row`` is asked for.
    """
    if reading.target_file and path.suffix.lower() not in ARRAYS:
        raise TableError(
            "A second file goes only with a matrix in an npz, npy or mat file.",
            file="put the response in the table itself",
        )
    table = _reader(path).read(path, reading)
    _blank_codes(table, reading.missing)
    if reading.target_file:
        return _joined(table, Path(reading.target_file), reading)
    if not (every_row or table.is_sparse):
        _skip_filler(table)
    return table


def _joined(table: Table, path: Path, reading: Reading) -> Table:
    """With a second file's columns, row for row. Like a vector, each is used only if named."""
    try:
        second = read_table(path, replace(reading, target_file=None, sheet=None), every_row=True)
    except TableError as error:
        message = error.message
        raise TableError(f"In the response's file: {message.cause}", **message.remedies) from None
    if second.is_sparse:
        raise TableError(
            "The response's file holds a sparse matrix. Save the response as a vector."
        )
    if second.rows < table.rows or not np.isnan(second.values[table.rows :]).all():
        raise TableError(
            f"The response's file has {counted(second.rows, 'row')}, and the matrix "
            f"{table.rows:,}. They must match, row for row.",
            **{"header_row": "state 0 if it has no column names"}
            if second.rows == table.rows - 1 and path.suffix.lower() not in ARRAYS
            else {},
        )
    names = [column.name for column in second.columns]
    if second.numbered == len(names):  # x1, x2, … are the matrix's
        names = [name.replace("x", "y") for name in names] if names[1:] else ["y"]
    names = distinct([*(column.name for column in table.columns), *names])[-len(names) :]
    columns = [replace(c, name=k, kind="extra") for c, k in zip(second.columns, names, strict=True)]
    taken = say(f"Took {listed(names, 8)} from the response's file, row for row.")
    return replace(
        table.widened(columns, second.values[: table.rows]),
        notices=[*table.notices, *second.notices, taken],
        extra_row_numbers=second.row_numbers[: table.rows],
    )


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets, or the matrices in a file of arrays."""
    return _reader(path).sheet_names(path) if path.suffix.lower() in _READERS else []


def _reader(path: Path) -> ModuleType:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise TableError(f"{suffix} files are not read. Use CSV, TSV, xlsx, npz, npy or mat.")
    if not path.is_file():
        raise TableError(f"{quoted(path.name)} is not a regular file.")
    check_bytes(path.stat().st_size)
    return importlib.import_module(f".{_READERS.get(suffix, 'delimited')}", __package__)


def _blank_codes(table: Table, missing: tuple[str, ...]) -> None:
    """A spelling such as -999 is a number by now, or a factor's level for -999.0."""
    if not missing:
        return
    numeric = np.array([not column.level_count for column in table.columns])
    cells = table.values.data if table.is_sparse else table.values
    if not table.is_sparse:
        for j in np.flatnonzero(~numeric):
            codes = [i for i, level in enumerate(table.columns[j].levels) if level in missing]
            cells[np.isin(cells[:, j], codes), j] = np.nan
    else:
        numeric = numeric.repeat(np.diff(table.values.indptr))
    for text in missing:
        try:
            code = float(text)
        except ValueError:
            continue
        if table.is_sparse and code == 0:
            raise TableError("In a sparse matrix, 0 cannot stand for a missing value.")
        cells[(cells == code) & numeric] = np.nan


def _skip_filler(table: Table) -> None:
    rows = np.flatnonzero(~np.isnan(table.values).all(axis=1))
    if not rows.size:
        raise TableError("The table has column names but no rows.")
    first, last = table.row_numbers[rows[[0, -1]]]
    if gaps := int(last - first + 1 - rows.size):
        table.notices.append(say(f"Skipped {counted(gaps, 'empty row')}."))
    numeric = [j for j, column in enumerate(table.columns) if column.kind == "number"][:9]
    cells = table.values[:, numeric][rows]
    if (one := _subtotal(cells, 0)) and (other := _subtotal(cells, one + 1)):
        first, second = table.row_numbers[rows[[one, other]]]
        raise TableError(
            f"Rows {first} and {second} are subtotals of the rows above them. Remove all subtotals."
        )
    if (total := _row_of_totals(cells)) is not None:
        rows, skipped = (rows[:total], rows[total:]) if total else (rows[1:], rows[:1])
        below = f", and {counted(skipped.size - 1, 'row')} below it" * (skipped.size > 1)
        row = table.row_numbers[skipped[0]]
        table.notices.append(say(f"Skipped row {row}, which is the total of the others{below}."))
    if rows.size < len(table.values):
        table.values = np.take(table.values.T, rows, axis=1).T  # keeps each column contiguous
        table.row_numbers = table.row_numbers[rows]


def _subtotal(cells: Floats, start: int) -> int | None:
    """The first row that is the total of three or more: of all from ``start`` up to it."""
    group = cells[start:][: _LONGEST_GROUP + 1]
    with np.errstate(all="ignore"):
        sums, totals = np.nancumsum(group[:-1], axis=0)[2:], group[3:]
        equal = np.abs(sums - totals) < _ROUNDING * np.abs(totals)
        # Counts of one digit add up by chance.
        telling = equal & ((totals % 1 > 0) | (np.abs(totals) >= 10))
    likely = start + 3 + np.flatnonzero((equal.sum(axis=1) > 1) & telling.any(axis=1))[:3]
    return next((int(i) for i in likely if _add_up(cells[start:i], cells[i])), None)


def _row_of_totals(cells: Floats) -> int | None:
    """Its place among the rows: the first, or the last but for means and footnotes."""
    for i in (*np.flatnonzero(np.isfinite(cells).any(axis=1))[-3:].tolist(), 0):
        parts = cells[:i] if i else cells[1:]
        if len(parts) > 4 and _add_up(parts, cells[i]):
            return i
    return None


def _add_up(parts: Floats, totals: Floats) -> bool:
    """Whether at least two columns do, and more than do not."""
    with np.errstate(all="ignore"):
        equal = np.abs(np.nansum(parts, axis=0) - totals) <= _ROUNDING * np.abs(totals)
        # A lone value, or small whole numbers of either sign, add up to many an ordinary row.
        telling = (totals % 1 > 0) | (np.abs(totals) > np.fmax.reduce(np.abs(parts)))
    telling &= np.count_nonzero(np.abs(parts) > 0, axis=0) > 1
    return bool(np.sum(equal & telling) > max(np.sum(~equal & np.isfinite(totals)), 1))
