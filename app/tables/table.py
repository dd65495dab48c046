"""A table as read from a file, the options for reading one, and the limits on its size."""

import io
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.fields import InputError
from sparsephase.theory.penalties import Floats

MOST_BYTES = 2**30
MOST_CELLS = 60_000_000
MOST_COLUMNS = 200_000
PREVIEW_ROWS = 6

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}


@dataclass(frozen=True, kw_only=True)
class Reading:
    """What a user can state about a file. None leaves it to the reader."""

    separator: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    #: The row that holds the column names, counted from 1; 0 if there is none.
    header_row: int | None = None
    #: The sheet of a workbook, or the matrix of predictors in an npz or mat file.
    sheet: str | None = None
    #: Further spellings of a missing value.
    missing: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.separator is not None:
            separator = (SEPARATORS | {"\\t": "\t"}).get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise InputError(f"--separator must be one character, or {listed(SEPARATORS)}.")
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError("--decimal must be a point or a comma.")
        if self.header_row is not None and not 0 <= self.header_row <= 10_000:
            raise InputError("--header-row must be from 0 to 10000.")
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise InputError(f"--encoding {quoted(self.encoding)} is not known.") from None


@dataclass
class Column:
    """One column's name and kind. Its cells are in ``Table.values``."""

    name: str
    #: "label" has no name in the file; "extra" is a vector beside the matrix of predictors.
    kind: Literal["number", "text", "label", "extra"] = "number"
    #: For text: how many different values there are, and which, unless they are very many.
    level_count: int = 0
    levels: list[str] = field(default_factory=list)
    #: Why the column cannot be used as it is. Raised only if someone tries.
    fault: str = ""


@dataclass
class Table:
    """Cells as numbers: NaN is missing, and text is an index into its column's levels."""

    columns: list[Column]
    values: Floats
    #: Where each row stands in the file, for messages.
    row_numbers: NDArray[np.int64]
    notices: list[str]
    #: The first rows as the file has them.
    preview: list[list[str]]

    def find(self, name: str, option: str) -> int:
        """The column of that name; letter case matters only where it tells two apart."""
        names = [column.name for column in self.columns]
        if name in names:
            return names.index(name)
        found = [j for j, other in enumerate(names) if other.casefold() == name.strip().casefold()]
        if len(found) == 1:
            return found[0]
        if found:
            matches = listed(names[j] for j in found)
            raise InputError(f"{option} {quoted(name)} could mean {matches}: match the case.")
        raise InputError(
            f"{option}: no column is named {quoted(name)}. The columns are {listed(names, 12)}. "
            "If those are not the names, state --header-row or --separator."
        )


def preview_of(values: Floats) -> list[list[str]]:
    return [[f"{cell:.6g}" for cell in row] for row in values[:PREVIEW_ROWS]]


def printable(text: str) -> str:
    """A user's text with no control characters, which a terminal would obey."""
    return "".join(c if c.isprintable() else " " if c.isspace() else "�" for c in text)


def quoted(text: object) -> str:
    """A user's text for a message: short, and with no control characters."""
    shown = printable(str(text)[:61])
    return f"“{shown[:60]}…”" if len(shown) > 60 else f"“{shown}”"


def listed(texts: Iterable[object], most: int = 20) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(quoted, texts[:most])) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def distinct(names: list[str]) -> list[str]:
    """The names, with repeats numbered: x, x (2), x (3)."""
    taken, seen, result = set(names), Counter[str](), []
    for name in names:
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            name = f"{name} ({seen[name]})"
            taken.add(name)
        result.append(name)
    return result


def check_bytes(size: int, what: str = "The file") -> None:
    if size > MOST_BYTES:
        raise InputError(f"{what} is larger than the limit of {MOST_BYTES / 2**20:,.0f} MiB.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise InputError(f"The table has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    if rows * columns > MOST_CELLS:
        raise InputError(
            f"The table has at least {rows:,} rows of {columns:,} columns; "
            f"the limit is {MOST_CELLS:,} cells."
        )
