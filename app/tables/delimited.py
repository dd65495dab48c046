"""CSV, TSV and other delimited text."""

import csv
import warnings
from itertools import islice
from pathlib import Path
from typing import TextIO

import clevercsv
import pandas as pd

from sparsephase.app.fields import InputError
from sparsephase.app.tables.cells import MISSING
from sparsephase.app.tables.grid import HEAD_ROWS, decimal_mark, find_header, to_table
from sparsephase.app.tables.table import SEPARATORS, Reading, Table, check_shape

_LONGEST_LINE = 2**24
_ENCODING_HINT = "State its encoding with --encoding, such as cp1252 or utf-16."


def read_delimited(path: Path, reading: Reading) -> Table:
    try:
        with path.open(encoding=reading.encoding or "utf-8-sig") as file:
            return _read(file, reading)
    except UnicodeError:
        encoding = reading.encoding or "UTF-8"
        raise InputError(f"The file is not {encoding} text. {_ENCODING_HINT}") from None
    except (csv.Error, pd.errors.ParserError) as error:
        cause = str(error).rpartition("error: ")[2].strip()
        raise InputError(
            f"The file is not a regular table: {cause}. Correct it, or state --separator."
        ) from None


def _read(file: TextIO, reading: Reading) -> Table:
    skipped = max((reading.header_row or 0) - 1, 0)
    lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), ""), skipped + HEAD_ROWS))
    if any(len(line) == _LONGEST_LINE for line in lines):
        raise InputError(f"A line is longer than the limit of {_LONGEST_LINE:,} characters.")
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
    _refuse_binary("".join(lines))
    separator = reading.separator or _sniff("".join(lines[skipped:]))
    check_shape(1, max((line.count(separator) for line in lines), default=0))
    spaced = separator != "\t"
    head = [
        [cell.strip() for cell in row]
        for row in csv.reader(lines, delimiter=separator, skipinitialspace=spaced)
    ]
    header_row = find_header(head, reading)
    width = max(map(len, head[max(header_row - 1, 0) :]))
    line_count = len(lines)
    while chunk := file.read(2**22):
        _refuse_binary(chunk)
        line_count += chunk.count("\n")
        check_shape(line_count - header_row, width)

    file.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        body = pd.read_csv(
            file,
            sep=separator,
            decimal=decimal_mark(head, header_row, reading),
            names=range(max(width, 1)),
            skiprows=header_row,
            skip_blank_lines=False,
            skipinitialspace=spaced,
            low_memory=width < 20_000,  # chunks of very few rows take twice the time
            keep_default_na=False,
            na_values=[*MISSING, *reading.missing],
        )
    return to_table(head, header_row, body, reading)


def _sniff(text: str) -> str:
    if not text.strip():
        raise InputError("The file holds no table.")
    dialect = clevercsv.Sniffer().sniff(text[:20_000], delimiters=list(SEPARATORS.values()))
    if dialect is None or not dialect.delimiter:
        raise InputError("No separator between columns was found. State it with --separator.")
    return dialect.delimiter


def _refuse_binary(text: str) -> None:
    if "\0" in text:  # pandas would end the cell there, silently
        raise InputError(f"The file holds NUL bytes, so it may not be text. {_ENCODING_HINT}")
