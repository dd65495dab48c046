"""From a table and a choice of columns to a regression problem, with a notice of every change."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.tables.encoding import Encoding, Rows, Term, levels_of, numbers_of
from sparsephase.app.tables.messages import Message, TableError, say
from sparsephase.app.tables.table import Column, Reading, Table, counted, distinct, listed, quoted
from sparsephase.solvers.fitting.standardise import LEAST_ROWS
from sparsephase.theory.penalties import Floats

#: Text with more different values than this is a name or a remark, unless stated a factor.
MOST_LEVELS = 50
#: Incomplete rows are dropped while they are at most this share of the rows.
MOST_DROPPED = 0.1
POLICIES = ("auto", "drop", "fill")


@dataclass(frozen=True, kw_only=True)
class Selection(Reading):
    """Every other column is a predictor, or only those in ``keep``; none in ``drop`` is."""

    target: str = "y"
    drop: tuple[str, ...] = ()
    keep: tuple[str, ...] = ()
    unpenalised: tuple[str, ...] = ()
    #: What becomes of rows with a missing predictor.
    incomplete: str = "auto"

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.incomplete not in POLICIES:
            raise TableError(
                f"{quoted(self.incomplete)} is no policy.",
                incomplete=f"choose from {listed(POLICIES)}",
            )


@dataclass
class EncodedTable:
    """Rows of numbers, ready to fit. X holds NaN where a number is missing."""

    X: Floats
    y: Floats
    names: list[str]
    #: The numbers of the columns of X that carry no penalty.
    unpenalised: list[int]
    #: Each row's group, from 0.
    groups: NDArray[np.intp] | None
    target: str
    selection: Selection
    encoding: Encoding
    #: The columns that would have been predictors, but are not fit for it.
    left_out: list[str]
    messages: list[Message]

    @property
    def notices(self) -> list[str]:
        return [message.worded() for message in self.messages]


def with_response(table: Table, selection: Selection) -> tuple[Table, Selection]:
    """For those who want only predictors: if no response is named, the row's number stands in."""
    if selection.target:
        return table, selection
    name = distinct([*(column.name for column in table.columns), "(row)"])[-1]
    values = np.column_stack([table.values, table.row_numbers])
    wider = replace(table, columns=[*table.columns, Column(name)], values=values)
    return wider, replace(selection, target=name)


def make_design(table: Table, selection: Selection) -> EncodedTable:
    def find(setting: str) -> set[int]:
        names = getattr(selection, setting)
        names = [names] if isinstance(names, str) else names or ()
        remedies = {setting: "name one of them", "header_row": "state the row of the names"}
        return {table.find(name, **remedies, separator="state the separator") for name in names}

    (response,), group = find("target"), find("group")
    dropped, kept, as_factor, free = map(find, ("drop", "keep", "factors", "unpenalised"))
    target = table.columns[response].name
    if response in dropped | as_factor | free | group:
        raise TableError(f"{quoted(target)} is the response, so it can have no other role.")
    if group & free:
        raise TableError(f"{_listed(table, group)} is the group, so it is no predictor.")
    notices = list(table.notices)
    if dropped:
        notices.append(say(f"Left out as asked: {_listed(table, dropped)}."))

    rows = _drop_incomplete(table, np.arange(len(table.values)), [response, *group], notices)
    wanted = ((kept or set(range(len(table.columns)))) | free) - dropped - group - {response}
    predictors = _usable(table, rows, sorted(wanted), kept | free, as_factor, notices)
    rows, predictors = _settle_missing(
        table, rows, predictors, kept | free | as_factor, selection.incomplete, notices
    )
    y = numbers_of(table, response, rows)
    if not predictors:
        causes = (notice.cause for notice in notices)
        raise TableError(" ".join(["No column is left to predict from.", *causes]))

    terms = [_term(table, j, rows, j in as_factor, notices) for j in predictors]
    owners = [j for j, term in zip(predictors, terms, strict=True) for _ in term.names()]
    encoding = Encoding(tuple(terms), table.numbered)
    with_units = [table.columns[j] for j in (response, *predictors) if table.columns[j].unit]
    if with_units:
        units = (f"{column.name} in {column.unit}" for column in with_units)
        notices.append(say(f"Read the numbers beside their units: {listed(units, 8)}."))
    return EncodedTable(
        X=encoding.apply(table, rows),
        y=y,
        names=distinct([name for term in terms for name in term.names()]),
        unpenalised=[i for i, j in enumerate(owners) if j in free],
        groups=_groups(table, min(group), rows, notices) if group else None,
        target=target,
        selection=selection,
        encoding=encoding,
        left_out=[table.columns[j].name for j in sorted(wanted.difference(predictors))],
        messages=notices,
    )


def _listed(table: Table, columns: Iterable[int]) -> str:
    return listed(table.columns[j].name for j in sorted(columns))


def _usable(
    table: Table,
    rows: Rows,
    wanted: list[int],
    named: set[int],
    as_factor: set[int],
    notices: list[Message],
) -> list[int]:
    empty = np.asarray(np.isnan(table.values)[rows].all(axis=0))
    most_levels = min(MOST_LEVELS, max(len(table.values) // 2, 2))
    too_many = f"text with over {most_levels} different values"
    usable, left_out = [], defaultdict(list)
    for j in wanted:
        column = table.columns[j]
        if empty[j]:
            left_out["no values"].append(j)
        elif j in as_factor:
            usable.append(j)
        elif column.kind == "extra" and j not in named:
            continue
        elif column.kind == "label" and (j not in named or column.level_count):
            left_out["no name in the header, as with row numbers or labels"].append(j)
        elif column.fault:
            raise TableError(column.fault.cause, **column.fault.remedies)
        elif column.level_count > most_levels:
            left_out[too_many].append(j)
        else:
            usable.append(j)
    for reason, columns in left_out.items():
        remedies = {"factors": "you can encode it anyway"} if reason == too_many else {}
        notices.append(Message(f"Left out {_listed(table, columns)}: {reason}.", remedies))
    return usable


def _settle_missing(
    table: Table,
    rows: Rows,
    predictors: list[int],
    named: set[int],
    policy: str,
    notices: list[Message],
) -> tuple[Rows, list[int]]:
    """The rows and the predictors to use."""
    absent = np.isnan(table.values)[:, predictors][rows]
    cheap = np.count_nonzero(absent.any(axis=1)) <= MOST_DROPPED * len(rows)
    if policy == "drop" or (policy == "auto" and cheap):
        return _drop_incomplete(table, rows, predictors, notices), predictors
    columns, counts = np.array(predictors, int), absent.sum(axis=0)
    sparse = (counts > len(rows) / 2) & ~np.isin(columns, list(named))
    if sparse.any():
        notices.append(say(f"Left out {_listed(table, columns[sparse])}: mostly empty."))
    if incomplete := np.count_nonzero(absent[:, ~sparse].any(axis=1)):
        notices.append(
            say(
                f"Kept {counted(int(incomplete), 'row')} of {len(rows):,} with missing values in "
                f"{_gaps(table, columns[~sparse], counts[~sparse])}: a number is filled with its "
                "column's mean, and a category gets a level of its own.",
                incomplete="you can drop such rows instead",
            )
        )
    return rows, columns[~sparse].tolist()


def _drop_incomplete(table: Table, rows: Rows, used: list[int], notices: list[Message]) -> Rows:
    absent = np.isnan(table.values)[:, used][rows]
    complete, dropped = rows[~absent.any(axis=1)], ""
    if len(complete) < len(rows):
        dropped = (
            f"Dropped {counted(len(rows) - len(complete), 'row')} of {len(rows):,} for "
            f"missing values in {_gaps(table, np.array(used), absent.sum(axis=0))}."
        )
        notices.append(say(dropped))
    if len(complete) < LEAST_ROWS:
        raise TableError(
            f"A fit needs at least {LEAST_ROWS} complete rows, and there "
            f"{'is' if len(complete) == 1 else 'are'} {len(complete)}. {dropped}".strip()
        )
    return complete


def _gaps(table: Table, columns: NDArray[np.intp], counts: NDArray[np.intp]) -> str:
    worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    shown = (f"{quoted(table.columns[columns[i]].name)} ({counts[i]:,})" for i in worst[:8])
    return ", ".join(shown) + " and other columns" * (len(worst) > 8)


def _term(table: Table, j: int, rows: Rows, as_factor: bool, notices: list[Message]) -> Term:
    column = table.columns[j]
    if not (as_factor or column.level_count):
        cells = table.values[:, j]
        span = cells[rows[-1]] - cells[rows[0]] if np.isfinite(cells[rows[0]]) else 0
        if span == len(rows) - 1 > 9 and (np.diff(cells[rows]) == 1).all():
            notices.append(say(f"{quoted(column.name)} counts the rows; it may be no predictor."))
        return Term(column.name, unit=column.unit)
    term = Term(column.name, tuple(levels_of(table, j, rows)[0]))
    if len(term.levels) > 1:  # else a constant, which the fit reports
        notices.append(
            say(
                f"Encoded the factor {quoted(column.name)} as {listed(term.names(), 6)}, "
                f"against the level {quoted(term.levels[0])}."
            )
        )
    notices += _lookalikes(column.name, term.levels)
    return term


def _groups(table: Table, j: int, rows: Rows, notices: list[Message]) -> NDArray[np.intp]:
    column = table.columns[j]
    values, codes = np.unique(table.values[rows, j], return_inverse=True)
    if len(values) < 2:
        raise TableError(f"The group {quoted(column.name)} has one value; it needs at least two.")
    notices += _lookalikes(column.name, column.levels)
    return codes


def _lookalikes(name: str, levels: Iterable[str]) -> list[Message]:
    alike = defaultdict(list)
    for level in levels:
        letters = unicodedata.normalize("NFKC", level).casefold().removesuffix(".")
        alike["".join(letters.split())].append(level)
    if not (twins := [level for same in alike.values() if len(same) > 1 for level in same]):
        return []
    return [
        say(
            f"In {quoted(name)}, {listed(twins)} count as separate levels, but differ only in "
            "letter case, spacing or a full stop."
        )
    ]
