"""From the rows of a text file or a sheet to a table: the header and the columns."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from sparsephase.app.tables.cells import Notation, needed_mark, number, read_column, tidy
from sparsephase.app.tables.messages import TableError, say
from sparsephase.app.tables.table import (
    PREVIEW_ROWS,
    Column,
    Names,
    Reading,
    Table,
    counted,
    distinct,
    listed,
    quoted,
)

#: How many rows, from the top or from a stated header, show the table's layout.
HEAD_ROWS = 30

Rows = Sequence[Sequence[Any]]


def find_header(head: Rows, reading: Reading) -> int:
    """The header's row, from 1. Rows above it fill at most half of the table's width."""
    filled = [len(row) - row.count("") for row in head]
    if not any(filled):
        raise TableError("The file holds no table.")
    if reading.header_row is not None:
        if reading.header_row > len(head):
            raise TableError(
                f"The file has only {counted(len(head), 'row')}.", header_row="state one of them"
            )
        return reading.header_row
    enough = max(filled) / 2
    row = next(i for i, count in enumerate(filled) if count > enough)
    numbers = (number(c) is not None or number(c, ",") is not None for c in head[row] if c != "")
    if all(numbers) or _is_data(head[row], head[row + 1 :]):
        raise TableError(
            f"Row {row + 1} holds numbers where the column names should be.",
            header_row=f"state 0 if the file has no names, or {row + 1} if these are the names",
        )
    return row + 1


def _is_data(row: Sequence[Any], below: Rows) -> bool:
    """Whether most of the row's cells recur in their columns, as names do not."""
    repeats = sum(
        cell != "" and any(j < len(other) and other[j] == cell for other in below)
        for j, cell in enumerate(row[:100])
    )
    return repeats > len(row[:100]) / 2


def sample(head: Rows, header_row: int) -> list[Any]:
    return [cell for row in head[header_row:] for cell in row[:200]]


def to_table(
    head: Rows,
    header_row: int,
    body: pd.DataFrame,
    reading: Reading,
    as_written: Callable[[list[int]], pd.DataFrame] | None = None,
    usual_mark: str | None = None,
) -> Table:
    """``head`` has the first rows as they stand, and ``body`` those below the header, by number.

    ``as_written`` gives the body again, with some columns' cells not interpreted.
    """
    if body.empty:
        raise TableError("The table has column names but no rows.")
    notices = []
    if reading.header_row is None and any(any(row) for row in head[: header_row - 1]):
        notices.append(say(f"Skipped what stands above the column names in row {header_row}."))
    if header_row:
        names = [tidy(cell) for cell in head[header_row - 1]]
    else:
        names = [f"x{j + 1}" for j in range(body.shape[1])]
    if len(names) < body.shape[1]:
        names = _fit_names(names, head[header_row:], body, header_row)
    labels = distinct([name or f"column {j + 1}" for j, name in enumerate(names)])
    if repeats := [new for old, new in zip(names, labels, strict=True) if old and old != new]:
        notices.append(say(f"Numbered the columns whose names repeat: {listed(repeats)}."))

    stated = [name for name in (*reading.factors, reading.group) if name]
    factors = {j for found in map(Names(labels).matching, stated) for j in found}
    plain = np.array([d.kind in "fiub" and j not in factors for j, d in enumerate(body.dtypes)])
    values = np.empty(body.shape, order="F")
    for start in range(0, len(plain), 512):  # in blocks, so that no third copy is ever whole
        block = start + np.flatnonzero(plain[start : start + 512])
        values[:, block] = body.iloc[:, block].to_numpy(np.float64)

    others = np.flatnonzero(~plain).tolist()
    # A long file is read in chunks, of which one may take a level such as 01 for a number.
    changed = (j in factors or body[j].hasnans or "mixed" in infer_dtype(body[j]) for j in others)
    if as_written and any(changed):
        body = as_written(others)
    mark = (
        reading.decimal
        or needed_mark(sample(head, header_row))
        or needed_mark(cell for j in others for cell in body[j].unique().tolist())
    )
    if mark == "," and not reading.decimal:
        notices.append(
            say("Read commas in numbers as decimal marks, and points as marks of thousands.")
        )
    columns = [Column(k, boolean=d.kind == "b") for k, d in zip(labels, body.dtypes, strict=True)]
    notation = Notation(mark, usual_mark)
    for j in others:
        columns[j], values[:, j] = read_column(labels[j], body[j], notation, reading, j in factors)
    for column, name in zip(columns, names, strict=True):
        if name in ("", "Unnamed: 0"):
            column.kind = "label"

    kept = np.flatnonzero(~np.isnan(values).all(axis=0) | np.array([name != "" for name in names]))
    first = [row for row in head[header_row:] if row.count("") < len(row)][:PREVIEW_ROWS]
    return Table(
        [columns[j] for j in kept],
        values if len(kept) == len(columns) else values.T[kept].T,
        body.index.to_numpy(),
        notices,
        [[tidy(row[j]) if j < len(row) else "" for j in kept.tolist()] for row in first],
        numbered=0 if header_row else len(kept),
    )


def _fit_names(names: list[str], top: Rows, body: pd.DataFrame, header_row: int) -> list[str]:
    """Names for rows that are longer than the header."""
    surplus = body.iloc[:, len(names) :].notna().any(axis=1).to_numpy()
    written = [any(row[len(names) :]) for row in top if any(row)]  # NA counts too
    mostly = surplus.mean() > 0.5 or 2 * sum(written) > len(written)
    if not (mostly or surplus.any()):
        return names + [""] * (body.shape[1] - len(names))
    first = body.iloc[:, 0].dropna()
    labels = first.is_unique and (first.dtype.kind not in "fi" or first.iloc[:1].eq(1).any())
    if body.shape[1] == len(names) + 1 and mostly and labels:
        return ["", *names]  # R's write.table gives its row names no header cell
    raise TableError(
        f"Row {body.index[surplus.argmax()]} has more cells than the {len(names)} names in "
        f"row {header_row}, which start with {quoted(names[0] if names else '')}.",
        file="correct the row",
        separator="state the separator",
        header_row="state the row of the names",
    )
