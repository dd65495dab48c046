"""The way in for every kind of file."""

import importlib
from contextlib import suppress
from pathlib import Path
from types import ModuleType

import numpy as np

from sparsephase.app.tables.messages import TableError, say
from sparsephase.app.tables.table import Reading, Table, check_bytes, counted, quoted
from sparsephase.theory.penalties import Floats

# Each reader is imported on demand: their libraries are slow to load.
_READERS = {".xlsx": "workbook", ".xlsm": "workbook", ".npz": "arrays", ".mat": "arrays"}
_NOT_READ = {".xls", ".ods", ".npy", ".pkl", ".pickle", ".parquet", ".json", ".rds", ".gz", ".zip"}
#: How far a total may lie from the sum of its parts, as a share of it.
_ROUNDING = 1e-4
_LONGEST_GROUP = 50_000


def read_table(path: Path, reading: Reading, every_row: bool = False) -> Table:
    """Read xlsx, npz or mat by the file's suffix, and anything else as delimited text.

    Empty rows and a row of totals are skipped, unless ``every_row`` is asked for.
    """
    table = _reader(path).read(path, reading)
    _blank_codes(table, reading.missing)
    if not every_row:
        _skip_filler(table)
    return table


def sheet_names(path: Path) -> list[str]:
    """A workbook's sheets, or the matrices in a file of arrays."""
    return _reader(path).sheet_names(path) if path.suffix.lower() in _READERS else []


def _reader(path: Path) -> ModuleType:
    suffix = path.suffix.lower()
    if suffix in _NOT_READ:
        raise TableError(f"{suffix} files are not read. Use CSV, TSV, xlsx, npz or mat.")
    if not path.is_file():
        raise TableError(f"{quoted(path.name)} is not a regular file.")
    check_bytes(path.stat().st_size)
    return importlib.import_module(f".{_READERS.get(suffix, 'delimited')}", __package__)


def _blank_codes(table: Table, missing: tuple[str, ...]) -> None:
    """A spelling such as -999 is a number by now, or a factor's level for -999.0."""
    numeric = np.array([not column.level_count for column in table.columns])
    for j in np.flatnonzero(~numeric):
        codes = [i for i, level in enumerate(table.columns[j].levels) if level in missing]
        table.values[np.isin(table.values[:, j], codes), j] = np.nan
    for text in missing:
        with suppress(ValueError):
            table.values[(table.values == float(text)) & numeric] = np.nan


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
