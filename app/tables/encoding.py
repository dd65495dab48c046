"""How a table's columns become predictors: learnt from one table, and applied to any."""

from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.tables.cells import number, tidy
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.table import MISSING, Table, check_shape, listed, quoted, side_by_side
from sparsephase.solvers.fitting.standardise import LARGEST_VALUE
from sparsephase.theory.penalties import Floats

MISSING_LEVEL = "(missing)"

Rows = NDArray[np.intp]


class Term(NamedTuple):
    """A column of numbers or, if it has levels, a factor."""

    column: str
    levels: tuple[str, ...] = ()
    unit: str = ""

    def names(self) -> list[str]:
        """One for each level but the first, as R spells them: League and N give LeagueN."""
        return [self.column + level for level in self.levels[1:]] or [self.column]


@dataclass(frozen=True)
class Encoding:
    terms: tuple[Term, ...]
    #: How many of the table's columns are known only by their position.
    numbered: int = 0

    def apply(self, table: Table, rows: Rows) -> Any:
        """The predictors of those rows, sparse if the table is.

        What is missing, and has no level of its own, is NaN.
        """
        if self.numbered and table.numbered not in (0, self.numbered):
            raise TableError(
                f"Columns with no names go by position, and there are {table.numbered:,} "
                f"where the fitted table has {self.numbered:,}."
            )
        find = partial(table.find, header_row="state the row of the names")
        places = [(term, find(term.column)) for term in self.terms]
        if not table.is_sparse:
            return _encoded(places, table, rows)

        def is_plain(place: Place) -> bool:
            return not place[0].levels and table.columns[place[1]].kind == "number"

        blocks = [
            (_sliced if plain else _encoded)(list(run), table, rows)
            for plain, run in groupby(places, is_plain)
        ]
        return side_by_side(blocks)


#: A term, and its column in the table at hand.
Place = tuple[Term, int]


def _encoded(places: list[Place], table: Table, rows: Rows) -> Floats:
    widths = [len(term.names()) for term, _ in places]
    check_shape(len(rows), sum(widths))
    X, start = np.empty((len(rows), sum(widths)), order="F"), 0
    for (term, j), width in zip(places, widths, strict=True):
        if term.levels:
            codes = _level_numbers(term, table, j, rows)[:, None]
            levels = np.arange(len(term.levels))[-width:]
            X[:, start : start + width] = np.where(codes < 0, np.nan, codes == levels)
        else:
            X[:, start] = numbers_of(table, j, rows)
            _check_unit(term, table.columns[j].unit)
        start += width
    return X


def _sliced(places: list[Place], table: Table, rows: Rows) -> Any:
    """Columns of a sparse table's matrix."""
    block = table.values[:, [j for _, j in places]]
    block = block if len(rows) == table.rows else block[rows]
    if (huge := (block.data > LARGEST_VALUE) | (block.data < -LARGEST_VALUE)).any():
        _, j = places[np.searchsorted(block.indptr, huge.argmax(), "right") - 1]
        numbers_of(table, j, rows)  # refuses, and names the cell
    return block


def levels_of(table: Table, j: int, rows: Rows) -> tuple[list[str], Rows]:
    """A column's different values in those rows, in order, and which of them each row has."""
    values, codes = np.unique(table.cells(j)[rows], return_inverse=True)
    column = table.columns[j]
    if column.level_count and not column.levels:
        raise TableError(f"{quoted(column.name)} has too many values to be a factor.")
    return [
        MISSING_LEVEL
        if value != value
        else column.levels[int(value)]
        if column.levels
        else tidy(value)
        for value in values.tolist()
    ], codes


def numbers_of(table: Table, j: int, rows: Rows) -> Floats:
    """Those rows of a column that must hold numbers."""
    column, cells = table.columns[j], table.cells(j)[rows]
    if column.fault:
        raise TableError(column.fault.cause, **column.fault.remedies)
    if column.level_count:
        words = listed((level for level in column.levels if number(level) is None), 3)
        cause = f"Column {quoted(column.name)} holds text where numbers are needed"
        raise TableError(f"{cause}: {words}." if words else f"{cause}.")
    if (huge := np.abs(cells) > LARGEST_VALUE).any():
        raise TableError(
            f"Column {quoted(column.name)} has {cells[huge][0]:g} in row "
            f"{table.row_number(j, rows[huge][0])}. Values must be finite and below "
            f"{LARGEST_VALUE:g}."
        )
    return cells


def _check_unit(term: Term, unit: str) -> None:
    if unit not in ("", term.unit):
        theirs = f"has {quoted(term.unit)}" if term.unit else "has none"
        raise TableError(
            f"Column {quoted(term.column)} has the unit {quoted(unit)}; the fitted table {theirs}."
        )


def _level_numbers(term: Term, table: Table, j: int, rows: Rows) -> Rows:
    """Each row's place among the term's levels, or −1 for a missing value."""
    found, codes = levels_of(table, j, rows)
    places = {level: i for i, level in enumerate(term.levels)}
    places = dict.fromkeys([*MISSING, MISSING_LEVEL], places.get(MISSING_LEVEL, -1)) | places
    # Another program may write 7 for 007.
    by_value = {number(level): i for i, level in enumerate(term.levels) if len(level) < 16}
    by_value.pop(None, None)
    known = [places.get(level, by_value.get(number(level))) for level in found]
    if None in known:
        unseen = known.index(None)
        raise TableError(
            f"Column {quoted(term.column)} has {quoted(found[unseen])} in row "
            f"{table.row_number(j, rows[codes == unseen][0])}, a level that the fitted rows lack. "
            f"They have {listed(term.levels, 12)}.",
            file="correct the row",
            missing="name the text a missing value",
        )
    return np.array(known)[codes]
