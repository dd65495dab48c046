"""From a table and a choice of columns to a regression problem, with a notice of every change."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.tables.cells import folded
from sparsephase.app.tables.encoding import Encoding, Rows, Term, levels_of
from sparsephase.app.tables.messages import Message, TableError, say
from sparsephase.app.tables.roles import read_response, read_weights
from sparsephase.app.tables.sparse import fill_gaps
from sparsephase.app.tables.table import (
    MOST_CELLS,
    Column,
    Reading,
    Table,
    counted,
    distinct,
    listed,
    quoted,
)
from sparsephase.solvers.fitting.outcome import Outcome
from sparsephase.solvers.fitting.standardise import LEAST_ROWS
from sparsephase.theory.losses import LOSSES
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
    #: The column that holds each row's weight.
    weights: str | None = None
    #: None is the logistic loss for a response with two values, and otherwise the squared.
    loss: str | None = None
    #: Which of those two values is the event.
    event: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.incomplete not in POLICIES:
            raise TableError(
                f"{quoted(self.incomplete)} is no policy.",
                incomplete=f"choose from {listed(POLICIES)}",
            )
        if self.loss is not None and self.loss not in LOSSES:
            raise TableError(
                f"{quoted(self.loss)} is no loss.", loss=f"choose from {listed(LOSSES)}"
            )


@dataclass
class EncodedTable:
    """Rows of numbers, ready to fit. A dense X holds NaN where a number is missing."""

    #: An array, or a SciPy ``csc_array`` if the file's matrix is sparse.
    X: Any
    #: Numbers, or a yes/no response's booleans or text.
    y: NDArray[Any]
    names: list[str]
    #: The numbers of the columns of X that carry no penalty.
    unpenalised: list[int]
    #: Each row's group, from 0.
    groups: NDArray[np.intp] | None
    weights: Floats | None
    outcome: Outcome
    #: Where each row stands in the file.
    row_numbers: NDArray[np.int64]
    target: str
    selection: Selection
    encoding: Encoding
    #: The columns that would have been predictors, but are not fit for it.
    left_out: list[str]
    messages: list[Message]

    @property
    def notices(self) -> list[str]:
        return [message.worded() for message in self.messages]

    @property
    def loss(self) -> str:
        return self.outcome.loss.name

    @property
    def classes(self) -> tuple[Any, Any] | None:
        """With the logistic loss: the other value, and the event."""
        return self.outcome.classes

    @property
    def non_zeros(self) -> int:
        """Of a sparse X; 0 for an array."""
        return getattr(self.X, "nnz", 0)

    @property
    def roles(self) -> dict[str, Any]:
        return {"unpenalised": self.unpenalised, "groups": self.groups, "weights": self.weights}

    @property
    def options(self) -> dict[str, Any]:
        """What ``fit_path`` and ``cross_validate`` take besides X and y."""
        event = self.classes and self.classes[1]
        return self.roles | {"loss": self.loss, "event": event, "fill_missing": True}


def candidates(table: Table, selection: Selection) -> tuple[Floats, list[Message]]:
    """The penalised predictors alone, as an array. No response need be named."""
    if table.is_sparse and table.rows * len(table.columns) > MOST_CELLS:
        raise TableError(f"A pilot table may have {MOST_CELLS:,} cells, zeros included.")
    if not selection.target:  # the row's number stands in
        name = distinct([*(column.name for column in table.columns), "(row)"])[-1]
        table = table.widened([Column(name)], table.row_numbers[:, None].astype(float))
        selection = replace(selection, target=name)
    drop = (*selection.drop, *filter(None, [selection.weights]))
    design = make_design(table, replace(selection, drop=drop, weights=None, loss=None, event=None))
    X = design.X.toarray() if table.is_sparse else design.X
    return np.delete(X, design.unpenalised, axis=1), design.messages


def make_design(table: Table, selection: Selection) -> EncodedTable:
    def find(setting: str) -> set[int]:
        names = getattr(selection, setting)
        names = [names] if isinstance(names, str) else names or ()
        remedies = {setting: "name one of them", "header_row": "state the row of the names"}
        return {table.find(name, **remedies, separator="state the separator") for name in names}

    (response,), group, weight = _find_response(table, selection), find("group"), find("weights")
    dropped, kept, as_factor, free = map(find, ("drop", "keep", "factors", "unpenalised"))
    target = table.columns[response].name
    if response in dropped | as_factor | free | group | weight:
        raise TableError(f"{quoted(target)} is the response, so it can have no other role.")
    if group & free:
        raise TableError(f"{_listed(table, group)} is the group, so it is no predictor.")
    if weight & (as_factor | free | group):
        raise TableError(f"{_listed(table, weight)} is the weight, so it can have no other role.")
    notices = list(table.notices)
    if dropped:
        notices.append(say(f"Left out as asked: {_listed(table, dropped)}."))

    rows = _drop_incomplete(table, np.arange(table.rows), [response, *group], notices)
    rows = _drop_weightless(table, min(weight), rows, notices) if weight else rows
    others = dropped | group | weight | {response}
    wanted = [
        j for j in (sorted(kept | free) if kept else range(len(table.columns))) if j not in others
    ]
    predictors = _usable(table, rows, wanted, kept | free, as_factor, notices)
    rows, predictors = _settle_missing(
        table, rows, predictors, kept | free | as_factor, selection.incomplete, notices
    )
    y, outcome = read_response(table, response, rows, selection.loss, selection.event, notices)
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
    X, weights = encoding.apply(table, rows), table.cells(min(weight))[rows] if weight else None
    fill_gaps(X, X, weights)
    return EncodedTable(
        X=X,
        y=y,
        names=distinct([name for term in terms for name in term.names()]),
        unpenalised=[i for i, j in enumerate(owners) if j in free],
        groups=_groups(table, min(group), rows, notices) if group else None,
        weights=weights,
        outcome=outcome,
        row_numbers=table.row_numbers[rows],
        target=target,
        selection=selection,
        encoding=encoding,
        left_out=[table.columns[j].name for j in np.setdiff1d(wanted, predictors)],
        messages=notices,
    )


def _find_response(table: Table, selection: Selection) -> list[int]:
    remedies = {"target": "name one of them"}
    if table.preview:
        remedies |= {"header_row": "state the row of the names", "separator": "state the separator"}
    elif not selection.target_file:
        remedies |= {"target_file": "give the response in a second file"}
    return [table.find(selection.target, **remedies)]


def _drop_weightless(table: Table, j: int, rows: Rows, notices: list[Message]) -> Rows:
    kept, name = rows[read_weights(table, j, rows) > 0], quoted(table.columns[j].name)
    if len(kept) < LEAST_ROWS:
        raise TableError(
            f"A fit needs at least {LEAST_ROWS} rows, and the weight {name} is above 0 in "
            f"{len(kept)}."
        )
    zeros = f", and left out {counted(len(rows) - len(kept), 'row')} of weight 0"
    notices.append(say(f"Weighted the rows by {name}{zeros * (len(kept) < len(rows))}."))
    return kept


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
    empty = table.gaps(rows, range(len(table.columns)))[1] == len(rows)
    most_levels = min(MOST_LEVELS, max(table.rows // 2, 2))
    too_many = f"text with over {most_levels} different values"
    beside = "text beside the numbers"
    usable, left_out = [], defaultdict(list)
    for j in wanted:
        column = table.columns[j]
        if empty[j]:
            left_out["no values"].append(j)
        elif j in as_factor:
            usable.append(j)
        elif column.kind == "extra" and j not in named:
            if column.level_count and table.extra_row_numbers is None:
                left_out[beside].append(j)
        elif column.kind == "label" and (j not in named or column.level_count):
            left_out["no name in the header, as with row numbers or labels"].append(j)
        elif column.fault:
            raise TableError(column.fault.cause, **column.fault.remedies)
        elif column.level_count > most_levels:
            left_out[too_many].append(j)
        else:
            usable.append(j)
    for reason, columns in left_out.items():
        remedies = {"factors": "you can encode it anyway"} if reason in (too_many, beside) else {}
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
    has_gap, counts = table.gaps(rows, predictors)
    cheap = np.count_nonzero(has_gap) <= MOST_DROPPED * len(rows)
    if policy == "drop" or (policy == "auto" and cheap):
        return _drop_incomplete(table, rows, predictors, notices), predictors
    columns = np.array(predictors, int)
    thin = (counts > len(rows) / 2) & ~np.isin(columns, list(named))
    if thin.any():
        notices.append(say(f"Left out {_listed(table, columns[thin])}: mostly empty."))
    if incomplete := np.count_nonzero(table.gaps(rows, columns[~thin].tolist())[0]):
        notices.append(
            say(
                f"Kept {counted(int(incomplete), 'row')} of {len(rows):,} with missing values in "
                f"{_gaps(table, columns[~thin], counts[~thin])}: a number is filled with its "
                "column's mean, and a category gets a level of its own.",
                incomplete="you can drop such rows instead",
            )
        )
    return rows, columns[~thin].tolist()


def _drop_incomplete(table: Table, rows: Rows, used: list[int], notices: list[Message]) -> Rows:
    has_gap, counts = table.gaps(rows, used)
    complete, dropped = rows[~has_gap], ""
    if len(complete) < len(rows):
        dropped = (
            f"Dropped {counted(len(rows) - len(complete), 'row')} of {len(rows):,} for "
            f"missing values in {_gaps(table, np.array(used), counts)}."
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
        if not table.is_sparse and _counts_rows(table.cells(j), rows):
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


def _counts_rows(cells: Floats, rows: Rows) -> bool:
    span = cells[rows[-1]] - cells[rows[0]] if np.isfinite(cells[rows[0]]) else 0
    return span == len(rows) - 1 > 9 and bool((np.diff(cells[rows]) == 1).all())


def _groups(table: Table, j: int, rows: Rows, notices: list[Message]) -> NDArray[np.intp]:
    column = table.columns[j]
    values, codes = np.unique(table.cells(j)[rows], return_inverse=True)
    if len(values) < 2:
        raise TableError(f"The group {quoted(column.name)} has one value; it needs at least two.")
    notices += _lookalikes(column.name, column.levels)
    return codes


def _lookalikes(name: str, levels: Iterable[str]) -> list[Message]:
    alike = defaultdict(list)
    for level in levels:
        alike[folded(level)].append(level)
    if not (twins := [level for same in alike.values() if len(same) > 1 for level in same]):
        return []
    return [
        say(
            f"In {quoted(name)}, {listed(twins)} count as separate levels, but differ only in "
            "letter case, spacing or a full stop."
        )
    ]
