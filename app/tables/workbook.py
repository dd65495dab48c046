"""Excel workbooks."""

import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from sparsephase.app.tables.arrays import ZIP_ERRORS, check_unpacked
from sparsephase.app.tables.grid import HEAD_ROWS, find_header, to_table
from sparsephase.app.tables.messages import TableError, say
from sparsephase.app.tables.table import Reading, Table, check_shape, listed, quoted

_CELL_COLUMN = re.compile(rb""" r=["']([A-Za-z]{1,9})\d""")
_CELL_ROW = re.compile(rb""" r=["'][A-Za-z]*(\d{1,12})""")
# Cells and rows that are only formatted.
_EMPTY_CELL = re.compile(rb"<(\w+:)?c [^<>]*(/>|></(\w+:)?c>)")
_EMPTY_ROW = re.compile(rb"<(\w+:)?row [^<>]*(/>|>\s*</(\w+:)?row>)")


@contextmanager
def _opened(path: Path) -> Iterator[CalamineWorkbook]:
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked(archive)
        with CalamineWorkbook.from_path(path) as workbook:
            yield workbook
    except (CalamineError, *ZIP_ERRORS) as error:
        raise TableError(f"The file is not a readable xlsx workbook: {error}.") from None


def sheet_names(path: Path) -> list[str]:
    with _opened(path) as workbook:
        return workbook.sheet_names


def read(path: Path, reading: Reading) -> Table:
    with _opened(path) as workbook:
        _check_size(path)
        names = workbook.sheet_names
        if reading.sheet is not None and reading.sheet not in names:
            raise TableError(
                f"No sheet is named {quoted(reading.sheet)}.", sheet=f"choose from {listed(names)}"
            )
        shown = [s.name for s in workbook.sheets_metadata if s.visible == SheetVisibleEnum.Visible]
        wanted = [reading.sheet] if reading.sheet else shown or names
        sheets = (workbook.get_sheet_by_name(name, load_merged_cells=True) for name in wanted)
        sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
        rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:  # a merged cell stands for each row that it spans
            row[left : left + 1] = rows[top][left : left + 1]
    head = rows[: (reading.header_row or 0) + HEAD_ROWS]
    header_row = find_header(head, reading)
    body = pd.DataFrame(rows[header_row:], index=range(header_row + 1, len(rows) + 1))
    table = to_table(head, header_row, body, reading)
    if len(wanted) > 1:
        taken = f"Read the largest sheet, {quoted(sheet.name)}."
        table.notices.append(say(taken, sheet=f"you can choose from {listed(wanted)}"))
    return table


def _check_size(path: Path) -> None:
    """The reader fills the rectangle out to a sheet's farthest cell, however few cells it has."""
    with zipfile.ZipFile(path) as archive:
        for member in archive.namelist():
            rows = columns = 0
            with archive.open(member) as part:
                tail = b""
                while text := tail + (chunk := part.read(2**22)):
                    # The last row may be cut short, so it waits for the next chunk.
                    start = chunk.rfind(b"<row" if b"<row" in chunk else b"<")
                    cut = len(tail) + start if start >= 0 else len(text)
                    text, tail = text[:cut], text[cut:]
                    text = _EMPTY_ROW.sub(b"", _EMPTY_CELL.sub(b"", text))
                    letters = set(_CELL_COLUMN.findall(text))
                    columns = max([columns, *map(_column_number, letters)])
                    rows = max([rows, *map(int, set(_CELL_ROW.findall(text)))])
                    check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))
