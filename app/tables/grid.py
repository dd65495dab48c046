"""From the rows of a text file or a sheet to a table: the header, the columns, the totals."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from sparsephase.app.fields import InputError
from sparsephase.app.tables.cells import number, read_column, shows_decimal_commas, tidy
from sparsephase.app.tables.table import (
    PREVIEW_ROWS,
    Column,
    Reading,
    Table,
    counted,
    distinct,
    listed,
    quoted,
)
from sparsephase.theory.penalties import Floats

#: How many rows, from the top or from a stated header, show the table's layout.
HEAD_ROWS = 30
_NO_ROWS = "The table has column names but no rows."

Rows = Sequence[Sequence[Any]]


def shown(cell: Any) -> str:
    return f"{cell:.12g}" if isinstance(cell, float) else tidy(cell)


def find_header(head: Rows, reading: Reading) -> int:
    """The header's row, from 1. Rows above it fill at most half of the table's width."""
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise InputError("The file holds no table.")
    if reading.header_row is not None:
        if reading.header_row > len(head):
            raise InputError(f"--header-row: the file has only {counted(len(head), 'row')}.")
        return reading.header_row
    enough = max(filled) / 2
    row = next(i for i, count in enumerate(filled) if count > enough)
    numbers = (number(c) is not None or number(c, ",") is not None for c in head[row] if c != "")
    if all(numbers) or _is_data(head[row], head[row + 1 :]):
        raise InputError(
            f"Row {row + 1} holds numbers where the column names should be. State --header-row 0 "
            f"if the file has no names, or --header-row {row + 1} if these are the names."
        )
    return row + 1


def _is_data(row: Sequence[Any], below: Rows) -> bool:
    """Whether most of the row's cells recur in their columns, as names do not."""
    repeats = sum(
        cell != "" and any(j < len(other) and other[j] == cell for other in below)
        for j, cell in enumerate(row[:100])
    )
    return repeats > len(row[:100]) / 2


def decimal_mark(head: Rows, header_row: int, reading: Reading) -> str:
    sample = (cell for row in head[header_row:] for cell in row[:200])
    return reading.decimal or ("," if shows_decimal_commas(sample) else ".")


def to_table(head: Rows, header_row: int, body: pd.DataFrame, reading: Reading) -> Table:
    """``head`` has the first rows as they stand, and ``body`` every row below the header."""
    if body.empty:
        raise InputError(_NO_ROWS)
    notices, decimal = [], decimal_mark(head, header_row, reading)
    if decimal == "," and not reading.decimal:
        notices.append("Read commas in numbers as decimal marks.")
    if reading.header_row is None and any(any(row) for row in head[: header_row - 1]):
        notices.append(f"Skipped what stands above the column names in row {header_row}.")
    if header_row:
        names = [shown(cell) for cell in head[header_row - 1]]
    else:
        names = [f"x{j + 1}" for j in range(body.shape[1])]
    row_numbers = np.arange(len(body)) + header_row + 1

    plain = np.array([dtype.kind in "fiub" for dtype in body.dtypes])
    values = np.empty(body.shape, order="F")
    for start in range(0, len(plain), 512):  # in blocks, so that no third copy is ever whole
        block = start + np.flatnonzero(plain[start : start + 512])
        values[:, block] = body.iloc[:, block].to_numpy(np.float64)
    if len(names) < body.shape[1]:
        names = _fit_names(names, body, header_row)
    labels = distinct([name or f"column {j + 1}" for j, name in enumerate(names)])
    if repeats := [new for old, new in zip(names, labels, strict=True) if old and old != new]:
        notices.append(f"Numbered the columns whose names repeat: {listed(repeats)}.")
    columns = [Column(label) for label in labels]
    for j in np.flatnonzero(~plain):
        columns[j], values[:, j] = read_column(
            labels[j], body.iloc[:, j], row_numbers, decimal, reading
        )
    for column, name in zip(columns, names, strict=True):
        if name in ("", "Unnamed: 0"):
            column.kind = "label"

    present = ~np.isnan(values)
    rows = np.flatnonzero(present.any(axis=1))
    if not rows.size:
        raise InputError(_NO_ROWS)
    if gaps := int(rows[-1] - rows[0] + 1 - rows.size):
        notices.append(f"Skipped {counted(gaps, 'empty row')}.")
    if _ends_with_totals(values, rows, columns):
        notices.append(f"Skipped row {row_numbers[rows[-1]]}: it is the total of the rows above.")
        rows = rows[:-1]
    kept = np.flatnonzero(present.any(axis=0) | np.array([name != "" for name in names]))
    if (rows.size, len(kept)) != values.shape:
        values = values.T[np.ix_(kept, rows)].T
    first = [head[r - 1] for r in row_numbers[rows[:PREVIEW_ROWS]] if r <= len(head)]
    preview = [[shown(row[j]) if j < len(row) else "" for j in kept.tolist()] for row in first]
    return Table([columns[j] for j in kept], values, row_numbers[rows], notices, preview)


def _fit_names(names: list[str], body: pd.DataFrame, header_row: int) -> list[str]:
    """Names for rows that are longer than the header."""
    surplus = body.iloc[:, len(names) :].notna().any(axis=1).to_numpy()
    if not surplus.any():
        return names + [""] * (body.shape[1] - len(names))
    first = body.iloc[:, 0].dropna()
    labels = first.is_unique and (first.dtype.kind not in "fi" or first.iloc[0] == 1)
    if body.shape[1] == len(names) + 1 and surplus.mean() > 0.5 and labels:
        return ["", *names]  # R's write.table gives its row names no header cell
    raise InputError(
        f"Row {header_row + 1 + surplus.argmax()} has more cells than the {len(names)} names in "
        f"row {header_row}, which start with {quoted(names[0] if names else '')}. "
        "Correct the row, or state --separator or --header-row."
    )


def _ends_with_totals(values: Floats, rows: NDArray[np.intp], columns: list[Column]) -> bool:
    numeric = [j for j, column in enumerate(columns) if column.kind == "number"][:9]
    votes = []
    for j in numeric if rows.size > 5 else []:
        above, last = values[: rows[-1], j], values[rows[-1], j]
        # A sum of zeros, or of a single 1, would equal many an ordinary row.
        if np.isfinite(last) and np.count_nonzero(np.abs(above) > 0) > 1:
            with np.errstate(all="ignore"):
                votes.append(abs(np.nansum(above) - last) < 1e-4 * abs(last))
    return len(votes) > 1 and sum(votes) > max(len(votes) / 2, 1)
