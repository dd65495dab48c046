"""CSV, TSV and other delimited text."""

import csv
import re
import warnings
from collections.abc import Iterator
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import Any, TextIO

import clevercsv
import pandas as pd

from sparsephase.app.tables.cells import needed_mark, number
from sparsephase.app.tables.grid import HEAD_ROWS, find_header, sample, to_table
from sparsephase.app.tables.messages import TableError, say
from sparsephase.app.tables.table import SEPARATORS, Reading, Table, check_shape

_LONGEST_LINE = 2**24
_ENCODING = "state its encoding, such as cp1252 or utf-16"
#: As pandas' decimal mark, it leaves every cell with a point or a comma as text.
_NO_MARK = "\x01"

Dialect = dict[str, Any]


def read(path: Path, reading: Reading) -> Table:
    try:
        with path.open(encoding=reading.encoding or "utf-8-sig") as file:
            return _read(file, reading)
    except UnicodeError:
        encoding = reading.encoding or "UTF-8"
        raise TableError(f"The file is not {encoding} text.", encoding=_ENCODING) from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise TableError(
            f"The file is not a regular table: {cause}.",
            file="correct it",
            separator="state the separator",
        ) from None


def _read(file: TextIO, reading: Reading) -> Table:
    skipped = max((reading.header_row or 0) - 1, 0)
    lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), skipped + HEAD_ROWS))
    if any(len(line) == _LONGEST_LINE for line in lines):
        raise TableError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    _refuse_binary("".join(lines))
    comments = len(list(takewhile(lambda line: line.startswith("#"), lines)))
    comments = 0 if comments == len(lines) else comments
    separator = reading.separator or _sniff("".join(lines[max(skipped, comments) :]))
    check_shape(1, max((line.count(separator) for line in lines), default=0))
    dialect: Dialect = {"delimiter": separator, "skipinitialspace": separator != "\t"}

    def layout() -> tuple[list[list[str]], int, int]:
        head = [[cell.strip() for cell in row] for row in csv.reader(lines, **dialect)]
        _uncomment(head, comments, separator, reading)
        header_row = find_header(head, reading)
        return head, header_row, max(1, *map(len, head[max(header_row - 1, 0) :]))

    head, header_row, width = layout()
    names, notices = head[max(header_row - 1, 0)], []
    blank, odd_quotes = _survey(file, separator, header_row, names, width)
    if odd_quotes:
        if stray := _stray_quote(file, dialect, header_row, len(names)):
            dialect["quoting"] = csv.QUOTE_NONE
            notices.append(say(f"Read quotation marks, as in row {stray}, as plain text."))
            head, header_row, width = layout()
        blank = [row for row, cells in _records(file, dialect) if cells in ([], [""])]

    def cells(**how: Any) -> pd.DataFrame:
        file.seek(0)
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                file,
                names=range(width),
                skiprows=header_row,
                skip_blank_lines=False,
                low_memory=width < 20_000,  # chunks of very few rows take twice the time
                keep_default_na=False,
                **dialect | how,
            )
        frame.index = pd.RangeIndex(len(frame)) + header_row + 1
        rows = frame.index.difference(blank)
        if width == 1:  # a blank line is then a missing value
            return frame.loc[: rows.max()] if len(rows) else frame[:0]
        return frame if len(rows) == len(frame) else frame.loc[rows]

    mark = reading.decimal or _first_mark(sample(head, header_row), separator)
    body = cells(decimal=mark, na_values=reading.spellings())
    table = to_table(
        head,
        header_row,
        body,
        reading,
        as_written=lambda js: cells(converters=dict.fromkeys(js, str), decimal=mark),
        usual_mark={";": ",", ",": "."}.get(separator),
    )
    table.notices += notices
    return table


def _sniff(text: str) -> str:
    if not text.strip():
        raise TableError("The file holds no table.")
    dialect = clevercsv.Sniffer().sniff(text[:20_000], delimiters=list(SEPARATORS.values()))
    if dialect is None:
        raise TableError("No separator between columns was found.", separator="state it")
    return dialect.delimiter or "\t"  # there is one column


def _first_mark(cells: list[str], separator: str) -> str:
    """The decimal mark for the fast reader. Where it is in doubt, whole columns must decide."""
    all_points = sum("." in cell for cell in cells) > max(600, 0.9 * len(cells))
    usual = separator == "," or (all_points and separator != ";")
    return needed_mark(cells) or ("." if usual else _NO_MARK)


def _count_numbers(cells: list[str]) -> int:
    return sum(number(cell.replace(",", ".")) is not None for cell in cells)


def _uncomment(head: list[list[str]], comments: int, separator: str, reading: Reading) -> None:
    """Of the lines that start with #, the last may hold the names, as NumPy writes them."""
    if not 0 < comments < len(head):
        return
    names, below = head[comments - 1], [row for row in head[comments:] if any(row)]
    named, *sizes = (len(row) - row.count("") * (separator == " ") for row in [names, *below])
    if names[0] == "#" and separator.isspace() and named > max(sizes, default=0):
        del names[0]
    elif not names[0].startswith("# of "):
        names[0] = names[0].removeprefix("# ")
    if reading.header_row is None:
        is_data = below and _count_numbers(below[0])
        for row in head[: comments - bool(is_data)]:
            row[:] = ["#"]


def _survey(
    file: TextIO, separator: str, header_row: int, names: list[str], width: int
) -> tuple[list[int], bool]:
    """Checks every line. Gives the blank ones, and whether some quotation mark may be stray."""
    file.seek(0)
    count, blank, odd_quotes = 0, [], False
    lone, named = f'{separator}"{separator}', len(names) - names.count("")
    while lines := file.readlines(2**22):
        _refuse_binary("".join(lines))
        check_shape(count + len(lines) - header_row, width)
        for row, line in enumerate(lines, count + 1):
            if line.isspace() and "\t" not in line:
                blank.append(row)
            elif '"' in line:
                odd_quotes |= line.count('"') % 2 == 1 or lone in separator + line
            elif separator == " " and row > header_row and len(line.split()) < named:
                raise TableError(
                    f"Row {row} has fewer than {named} cells, and spaces do not show which are "
                    "missing.",
                    file="write NA for an empty cell and quote any name with a space",
                    header_row="state the row of the names",
                )
        count += len(lines)
    return blank, odd_quotes


def _records(file: TextIO, dialect: Dialect, *more: str) -> Iterator[tuple[int, list[str]]]:
    file.seek(0)
    return enumerate(csv.reader(chain(file, more), **dialect), 1)


def _stray_quote(file: TextIO, dialect: Dialect, header_row: int, width: int) -> int | None:
    """The first row with a quotation mark that swallows other cells, if none quotes a cell."""
    separator, row = dialect["delimiter"], 0

    def swallows(cell: str, cells: list[str]) -> bool:
        if not 0 <= len(cells) - width <= 1:
            return "\n" in cell or cell[:1] == cell[-1:] == separator
        if "\n" not in cell or cell.count(separator) < width - 1:
            return False
        # An address has a few numbers at most; a swallowed row has as many as this one.
        pieces = cell.replace("\n", separator).split(separator)
        return 2 * _count_numbers(pieces) > _count_numbers(cells)

    try:  # The added row is for a mark in the last line to swallow.
        for row, cells in _records(file, dialect, "\n", separator.join("0" * width)):
            if row > header_row and any(swallows(cell, cells) for cell in cells):
                break
        else:
            return None
    except csv.Error:  # the cell has outgrown the reader's limit
        row += 1
    file.seek(0)
    edge = re.escape(separator)
    quoted_cell = re.compile(rf'(^|{edge}) *"{edge}*[^"{edge}][^"]*" *({edge}|$)')
    if any(map(quoted_cell.search, file)):
        raise TableError(
            f"A quotation mark in row {row} opens a cell that swallows others.",
            file='remove it, or write it as """"',
        )
    return row


def _refuse_binary(text: str) -> None:
    if "\0" in text:  # pandas would end the cell there, silently
        raise TableError("The file holds NUL bytes, so it may not be text.", encoding=_ENCODING)
