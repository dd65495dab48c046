"""Excel workbooks."""

import re
import zipfile
from pathlib import Path

import pandas as pd
from python_calamine import CalamineError, CalamineWorkbook

from sparsephase.app.fields import InputError
from sparsephase.app.tables.arrays import ZIP_ERRORS, check_unpacked
from sparsephase.app.tables.grid import HEAD_ROWS, find_header, to_table
from sparsephase.app.tables.table import Reading, Table, check_shape, listed, quoted

_CELL_COLUMN = re.compile(rb""" r=["']([A-Za-z]{1,9})\d""")
_CELL_ROW = re.compile(rb""" r=["'][A-Za-z]*(\d{1,12})""")


def read_workbook(path: Path, reading: Reading) -> Table:
    try:
        _check_size(path)
        with CalamineWorkbook.from_path(path) as workbook:
            names = workbook.sheet_names
            if reading.sheet is not None and reading.sheet not in names:
                raise InputError(f"--sheet must be one of {listed(names)}.")
            wanted = [reading.sheet] if reading.sheet else names
            sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in wanted)
            sheet = max(sheets, key=lambda sheet: sheet.height * sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
    except (CalamineError, *ZIP_ERRORS) as error:
        raise InputError(f"The file is not a readable xlsx workbook: {error}.") from None
    head = rows[: (reading.header_row or 0) + HEAD_ROWS]
    header_row = find_header(head, reading)
    table = to_table(head, header_row, pd.DataFrame(rows[header_row:]), reading)
    if len(names) > 1 and not reading.sheet:
        table.notices.append(
            f"Read the largest sheet, {quoted(sheet.name)}; --sheet chooses from {listed(names)}."
        )
    return table


def _check_size(path: Path) -> None:
    """The reader fills the rectangle out to a sheet's farthest cell, however few cells it has."""
    with zipfile.ZipFile(path) as archive:
        check_unpacked(archive)
        for member in archive.namelist():
            rows = columns = 0
            with archive.open(member) as part:
                tail = b""
                while chunk := part.read(2**22):
                    text, tail = tail + chunk, chunk[-32:]
                    letters = set(_CELL_COLUMN.findall(text))
                    columns = max([columns, *map(_column_number, letters)])
                    rows = max([rows, *map(int, set(_CELL_ROW.findall(text)))])
                    check_shape(rows, columns)


def _column_number(letters: bytes) -> int:
    return sum((code - 64) * 26**place for place, code in enumerate(letters.upper()[::-1]))
