"""The columns that are no predictors: the response and the weights."""

from collections import defaultdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.tables.cells import folded, number, tidy
from sparsephase.app.tables.encoding import Rows, numbers_of
from sparsephase.app.tables.messages import Message, TableError, say
from sparsephase.app.tables.table import Column, Table, counted, listed, quoted
from sparsephase.solvers.fitting.outcome import Outcome
from sparsephase.solvers.fitting.standardise import LARGEST_VALUE
from sparsephase.theory.losses import LOGISTIC, SQUARED
from sparsephase.theory.penalties import Floats

#: A third value in at most this share of the rows may be a code for "unknown".
_STRAY = 0.1


def read_response(
    table: Table, j: int, rows: Rows, loss: str | None, event: str | None, notices: list[Message]
) -> tuple[NDArray[Any], Outcome]:
    """Those rows' numbers, booleans or labels, and how they are to be fitted."""
    column = table.columns[j]
    _refuse_fault(column, "missing")
    if column.level_count:
        blanks = np.count_nonzero(np.isnan(table.cells(j)))
        y = _labels(column, table.cells(j)[rows].astype(np.intp), int(blanks), notices)
    else:
        y = numbers_of(table, j, rows).astype(bool if column.boolean else float)
    found, counts = np.unique(y, return_counts=True)
    values = found.tolist()
    if len(values) != 2 and (event is not None or loss == LOGISTIC.name):
        raise TableError(
            f"The response {quoted(column.name)} has {counted(len(values), 'value')}, "
            f"{listed(map(tidy, values), 6)}, where a yes/no response has two.",
            **{"event": "name no event"} if event is not None else {"loss": "use the squared loss"},
        )
    if event is not None and loss == SQUARED.name and not column.level_count:
        raise TableError(
            f"The squared loss fits the numbers in {quoted(column.name)} as they are.",
            event="name no event",
        )
    if loss is None and len(values) == 3 and counts.min() <= _STRAY * len(y):
        stray = f"{quoted(tidy(values[counts.argmin()]))} in {counted(counts.min(), 'row')}"
        notices.append(
            say(
                f"The response {quoted(column.name)} is fitted as a number, not as yes or no, "
                f"since it has a third value: {stray}.",
                missing="you can name that a missing value",
            )
        )
    meant = None if event is None else _meant(column, values, event)
    if loss == SQUARED.name and column.level_count:
        coded = Outcome.of(y, LOGISTIC, meant)
        other, one = map(quoted, coded.classes or ())
        notices.append(say(f"In {quoted(column.name)}, took {one} as 1 and {other} as 0."))
        return coded.y, Outcome(SQUARED, coded.y)
    return y, Outcome.of(y, loss, meant)


def _refuse_fault(column: Column, *more: str) -> None:
    """With only the remedies that leave the column its role."""
    if fault := column.fault:
        ways = {k: way for k, way in fault.remedies.items() if k in ("file", "decimal", *more)}
        raise TableError(fault.cause, **ways)


def _labels(column: Column, codes: Rows, blanks: int, notices: list[Message]) -> NDArray[np.str_]:
    """Each row's label. Spellings such as Yes and YES are one, spelt as most rows have it."""
    counts, alike = np.bincount(codes), defaultdict(list)
    commonest = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    for i in commonest if column.levels else ():
        alike[folded(column.levels[i])].append(column.levels[i])
    labels = [same[0] for same in alike.values()]
    if len(labels) == 1:
        raise TableError(
            f"The response {quoted(column.name)} is {quoted(labels[0])} in every row that is used, "
            "so there is nothing to predict.",
            **{"file": f"write the other value where it is missing, in {counted(blanks, 'row')}"}
            if blanks
            else {},
        )
    if len(labels) != 2:
        which = f": {listed(labels, 8)}" if labels else ""
        raise TableError(
            f"The response {quoted(column.name)} has more than two text values{which}. "
            "A fit needs numbers, or two values such as Yes and No.",
            file="merge them into two",
            missing="name the others missing values",
        )
    for first, *others in alike.values():
        if others:
            notices.append(
                say(f"In {quoted(column.name)}, took {listed(others, 6)} as {quoted(first)}.")
            )
    is_second = np.array([folded(level) == folded(labels[1]) for level in column.levels], np.intp)
    return np.array(labels)[is_second[codes]]


def _meant(column: Column, values: list[Any], event: object) -> Any:
    """The value that a user's text stands for."""
    for value in values:
        if isinstance(value, str):
            if folded(value) == folded(str(event)):
                return value
        elif value in (number(event), number(event, ",")):
            return value
    raise TableError(
        f"The response {quoted(column.name)} is never {quoted(event)}.",
        event=f"choose from {listed(map(tidy, values))}",
    )


def read_weights(table: Table, j: int, rows: Rows) -> Floats:
    """Those rows' weights. Each must be a number from 0 up."""
    column, cells = table.columns[j], table.cells(j)[rows]

    def refuse(faulty: NDArray[np.bool_], what: str, **remedies: str) -> TableError:
        row, count = table.row_number(j, rows[faulty.argmax()]), np.count_nonzero(faulty)
        more = f", the first of {count:,} such rows" * int(count > 1)
        cause = f"The weight {quoted(column.name)} is {what} in row {row}{more}."
        return TableError(f"{cause} A weight is a number from 0 up.", **remedies)

    _refuse_fault(column)
    if (missing := np.isnan(cells)).any():
        raise refuse(missing, "missing", file="write 0 to leave a row out")
    if column.level_count:
        words = [i for i, level in enumerate(column.levels) if number(level) is None]
        is_text = np.isin(cells, words or cells)
        word = column.levels and is_text.any() and column.levels[int(cells[is_text][0])]
        raise refuse(is_text, quoted(word) if word else "text")
    if (wrong := (cells < 0) | (cells > LARGEST_VALUE)).any():
        raise refuse(wrong, f"{cells[wrong][0]:g}")
    return cells
