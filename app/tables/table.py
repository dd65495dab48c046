"""A table as read from a file, the options for reading one, and the limits on its size."""

import io
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import scipy
from numpy.typing import NDArray

from sparsephase.app.tables.messages import Message, TableError
from sparsephase.theory.penalties import Floats

MOST_BYTES = 2**30
MOST_CELLS = 60_000_000
MOST_COLUMNS = 200_000
MOST_SPARSE_ROWS = 10_000_000
MOST_SPARSE_COLUMNS = 1_000_000
MOST_KEPT_LEVELS = 1000
PREVIEW_ROWS = 6

SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " ", "bar": "|"}
MISSING = (
    *("", "?", ".", "NA", "N/A", "n/a", "<NA>", "NaN", "nan", "NULL", "null"),
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"),
)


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
    #: Beside a matrix: a second file, with the response and any other columns for its rows.
    target_file: str | None = None
    #: Further spellings of a missing value, and usual ones that are categories here.
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    #: Columns of categories, and the one that names each row's group. They are read as written.
    factors: tuple[str, ...] = ()
    group: str | None = None

    def __post_init__(self) -> None:
        for name in (f.name for f in fields(self) if f.default == ()):
            given = getattr(self, name)
            object.__setattr__(self, name, (given,) if isinstance(given, str) else tuple(given))
        if self.separator is not None:
            separator = (SEPARATORS | {"\\t": "\t"}).get(self.separator, self.separator)
            if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
                raise TableError(
                    f"{quoted(separator)} is no separator.",
                    separator=f"state one character or one of {listed(SEPARATORS)}",
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise TableError("That is no decimal mark.", decimal="state a point or a comma")
        if self.header_row is not None and not 0 <= self.header_row <= 10_000:
            raise TableError(
                "The names cannot be in that row.",
                header_row="state a row up to 10000, or 0 if there are no names",
            )
        try:
            io.TextIOWrapper(io.BytesIO(), self.encoding or "utf-8")
        except (LookupError, ValueError):
            raise TableError(
                f"The encoding {quoted(self.encoding)} is not known.",
                encoding="state one such as cp1252 or utf-16",
            ) from None

    def spellings(self) -> set[str]:
        """Those of a missing value."""
        return {*MISSING, *(str(text).strip() for text in self.missing)}


@dataclass(slots=True)
class Column:
    """One column's name and kind. Its cells are in ``Table.values``."""

    name: str
    #: "label" has no name in the file; "extra" is a vector beside the matrix of predictors.
    kind: Literal["number", "text", "label", "extra"] = "number"
    #: For text: how many different values there are, and which, unless they are very many.
    level_count: int = 0
    levels: tuple[str, ...] = ()
    #: Why the column cannot be used as it is. Raised only if someone tries.
    fault: Message | None = None
    #: What stands beside every number, such as % or $.
    unit: str = ""
    #: Whether its 1 and 0 are written as true and false.
    boolean: bool = False


def text_column(name: str, levels: list[str]) -> Column:
    return Column(
        name, "text", len(levels), tuple(levels) if len(levels) <= MOST_KEPT_LEVELS else ()
    )


class Names:
    """Finds columns by name. Letter case and a leading # matter only where they tell two apart."""

    def __init__(self, names: Iterable[str]) -> None:
        self._exact = {name: j for j, name in enumerate(names)}

    def matching(self, name: str) -> list[int]:
        return [self._exact[name]] if name in self._exact else self._alike.get(self._key(name), [])

    @cached_property
    def _alike(self) -> dict[str, list[int]]:
        alike: dict[str, list[int]] = {}
        for name, j in self._exact.items():
            alike.setdefault(self._key(name), []).append(j)
        return alike

    @staticmethod
    def _key(name: str) -> str:
        return unicodedata.normalize("NFC", name).lstrip("# ").strip().casefold()


@dataclass
class Table:
    """Cells as numbers: NaN is missing, and text is an index into its column's levels."""

    columns: list[Column]
    #: An array, or a SciPy ``csc_array``.
    values: Any
    #: Where each row stands in the file, for messages.
    row_numbers: NDArray[np.int64]
    notices: list[Message]
    #: The first rows as the file has them, if it has them as text.
    preview: list[list[str]] = field(default_factory=list)
    #: How many columns have no name in the file, and are called x1, x2, …
    numbered: int = 0
    #: Where each row stands in the second file, if the extra columns come from one.
    extra_row_numbers: NDArray[np.int64] | None = None

    @property
    def rows(self) -> int:
        return self.values.shape[0]

    @property
    def is_sparse(self) -> bool:
        return not isinstance(self.values, np.ndarray)

    def cells(self, j: int) -> Floats:
        """One column."""
        return self.values[:, [j]].toarray().ravel() if self.is_sparse else self.values[:, j]

    def row_number(self, j: int, row: int) -> int:
        """Where that cell stands in its file."""
        own = self.extra_row_numbers if self.columns[j].kind == "extra" else None
        return int((self.row_numbers if own is None else own)[row])

    def top(self, j: int) -> list[str]:
        """A column's first cells, as text."""
        if self.preview:
            return [row[j] for row in self.preview]
        levels, cells = self.columns[j].levels, self.cells(j)[:PREVIEW_ROWS].tolist()
        return [levels[int(cell)] if levels and cell == cell else f"{cell:.6g}" for cell in cells]

    def gaps(
        self, rows: NDArray[np.intp], columns: Sequence[int]
    ) -> tuple[NDArray[np.bool_], NDArray[np.intp]]:
        """Among these: which rows have a missing value, and how many each column has."""
        incomplete, absent = self._absent
        among = np.flatnonzero(np.isin(incomplete, columns))
        absent, counts = absent[:, among][rows], np.zeros(len(self.columns), np.intp)
        counts[incomplete[among]] = absent.sum(axis=0)
        return absent.sum(axis=1) > 0, counts[np.asarray(columns, np.intp)]

    @cached_property
    def _absent(self) -> tuple[NDArray[np.intp], Any]:
        """The columns that have gaps, and where."""
        absent = self.values != self.values
        incomplete = np.flatnonzero(absent.sum(axis=0) if self.is_sparse else absent.any(axis=0))
        return incomplete, absent[:, incomplete]

    def widened(self, columns: Sequence[Column], values: Floats) -> Self:
        """With these columns after its own."""
        wider = side_by_side([self.values, values])
        return replace(self, columns=[*self.columns, *columns], values=wider, preview=[])

    @cached_property
    def _names(self) -> Names:
        return Names(column.name for column in self.columns)

    def find(self, name: str, /, **remedies: str) -> int:
        """The column of that name. ``remedies`` are for a refusal."""
        found = self._names.matching(name)
        if len(found) == 1:
            return found[0]
        if found:
            matches = listed(self.columns[j].name for j in found)
            raise TableError(f"{quoted(name)} could mean {matches}: match the case.")
        names = listed((column.name for column in self.columns), 12)
        raise TableError(f"No column is named {quoted(name)}. The columns are {names}.", **remedies)


def side_by_side(blocks: Sequence[Any]) -> Any:
    """One matrix of doubles, stored by columns. It is sparse if any block is."""
    if all(isinstance(block, np.ndarray) for block in blocks):
        shape = len(blocks[0]), sum(block.shape[1] for block in blocks)
        return np.concatenate(blocks, axis=1, out=np.empty(shape, order="F"))
    parts = [scipy.sparse.csc_array(block, dtype=np.float64) for block in blocks]
    return scipy.sparse.hstack(parts, format="csc") if parts[1:] else parts[0]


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
        raise TableError(f"{what} is larger than the limit of {MOST_BYTES / 2**20:,.0f} MiB.")


def check_sparse_shape(rows: int, columns: int, non_zeros: int) -> None:
    for count, most, what in (
        (rows, MOST_SPARSE_ROWS, "rows"),
        (columns, MOST_SPARSE_COLUMNS, "columns"),
        (non_zeros, MOST_CELLS, "non-zeros"),
    ):
        if count > most:
            raise TableError(f"The sparse matrix has {count:,} {what}; the limit is {most:,}.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MOST_COLUMNS:
        raise TableError(f"The table has {columns:,} columns; the limit is {MOST_COLUMNS:,}.")
    if rows * columns > MOST_CELLS:
        raise TableError(
            f"The table has at least {rows:,} rows of {columns:,} columns; "
            f"the limit is {MOST_CELLS:,} cells."
        )
