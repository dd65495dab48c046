"""From a table and a choice of columns to a regression problem, with a notice of every change."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from sparsephase.app.fields import InputError
from sparsephase.app.tables.table import (
    Column,
    Table,
    check_shape,
    counted,
    distinct,
    listed,
    quoted,
)
from sparsephase.solvers.fit import LARGEST_VALUE, LEAST_ROWS
from sparsephase.theory.penalties import Floats

#: Text with more different values than this is a name or a remark, unless stated a factor.
MOST_LEVELS = 50


@dataclass
class Design:
    """Complete rows of numbers, ready to fit."""

    X: Floats
    y: Floats
    names: list[str]
    target: str
    #: The numbers of the columns of X that carry no penalty.
    unpenalised: list[int] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)


def make_design(
    table: Table,
    target: str,
    *,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    factors: Sequence[str] = (),
    unpenalised: Sequence[str] = (),
) -> Design:
    """Every other column is a predictor, or only those in ``keep``; none in ``drop`` is."""
    response = table.find(target, "--target")
    dropped, kept, as_factor, free = (
        {table.find(name, option) for name in ([names] if isinstance(names, str) else names)}
        for option, names in (
            ("--drop", drop),
            ("--keep", keep),
            ("--factor", factors),
            ("--unpenalised", unpenalised),
        )
    )
    name = table.columns[response].name
    if response in dropped | as_factor | free:
        raise InputError(f"{quoted(name)} is the response, so it cannot be named as a predictor.")
    if table.columns[response].kind == "text":
        raise InputError(
            table.columns[response].fault or f"The response {quoted(name)} holds text, not numbers."
        )
    notices = list(table.notices)
    if dropped:
        notices.append(
            f"Left out as asked: {listed(table.columns[j].name for j in sorted(dropped))}."
        )
    wanted = (kept or set(range(len(table.columns)))) - dropped - {response}
    predictors = _usable(table, sorted(wanted | free - dropped), kept | free, as_factor, notices)
    if not predictors:
        raise InputError(" ".join(["No column is left to predict from.", *notices]))
    rows = _complete_rows(table, [response, *predictors], notices)
    y = table.values[rows, response]

    factor_levels = {
        j: np.unique(table.values[rows, j])
        for j in predictors
        if j in as_factor or table.columns[j].kind == "text"
    }
    widths = [max(len(factor_levels[j]) - 1, 1) if j in factor_levels else 1 for j in predictors]
    check_shape(len(rows), sum(widths))
    X = np.empty((len(rows), sum(widths)), order="F")
    names: list[str] = []
    free_columns: list[int] = []
    for j, width in zip(predictors, widths, strict=True):
        column, cells, start = table.columns[j], table.values[:, j][rows], len(names)
        if j in factor_levels:
            X[:, start : start + width] = cells[:, None] == factor_levels[j][-width:]
            names += _indicator_names(column, factor_levels[j], notices)
        else:
            X[:, start] = cells
            names.append(column.name)
            if abs(cells[-1] - cells[0]) == len(rows) - 1 > 9 and (np.diff(cells) == 1).all():
                notices.append(f"{quoted(column.name)} counts the rows; it may be no predictor.")
        if j in free:
            free_columns += range(start, start + width)
    return Design(X, y, distinct(names), name, free_columns, notices)


def _usable(
    table: Table, wanted: list[int], named: set[int], as_factor: set[int], notices: list[str]
) -> list[int]:
    empty = np.asarray(np.isnan(table.values).all(axis=0))
    most_levels = min(MOST_LEVELS, max(len(table.values) // 2, 2))
    usable: list[int] = []
    left_out: dict[str, list[str]] = {}
    for j in wanted:
        column, reason = table.columns[j], ""
        if empty[j]:
            reason = "no values"
        elif column.level_count and j in as_factor:
            if not column.levels:
                raise InputError(f"{quoted(column.name)} has too many values to be a factor.")
        elif column.kind == "extra" and j not in named:
            continue
        elif column.kind == "label" and (j not in named or column.level_count):
            reason = "no name in the header, as with row numbers or labels"
        elif column.fault:
            raise InputError(column.fault)
        elif column.level_count > most_levels:
            reason = f"text with over {most_levels} different values (--factor encodes it anyway)"
        if reason:
            left_out.setdefault(reason, []).append(column.name)
        else:
            usable.append(j)
    notices += [f"Left out {listed(names)}: {reason}." for reason, names in left_out.items()]
    return usable


def _complete_rows(table: Table, used: list[int], notices: list[str]) -> NDArray[np.intp]:
    absent = np.isnan(table.values)[:, used]
    complete = np.asarray(~absent.any(axis=1))
    huge = ((table.values > LARGEST_VALUE) | (table.values < -LARGEST_VALUE))[:, used]
    if huge[complete].any():
        row, j = np.argwhere(huge & complete[:, None])[0]
        raise InputError(
            f"Column {quoted(table.columns[used[j]].name)} has {table.values[row, used[j]]:g} in "
            f"row {table.row_numbers[row]}. Values must be finite and below {LARGEST_VALUE:g}."
        )
    dropped = ""
    if not complete.all():
        counts = absent.sum(axis=0)
        worst = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        where = ", ".join(
            f"{quoted(table.columns[used[j]].name)} ({counts[j]:,})" for j in worst[:8]
        )
        dropped = (
            f"Dropped {counted(int((~complete).sum()), 'row')} of {len(complete):,} for "
            f"missing values in {where}{' and other columns' if len(worst) > 8 else ''}."
        )
        notices.append(dropped)
    if complete.sum() < LEAST_ROWS:
        raise InputError(
            f"A fit needs at least {LEAST_ROWS} complete rows, and there "
            f"{'is' if complete.sum() == 1 else 'are'} {complete.sum()}. {dropped}".strip()
        )
    return np.flatnonzero(complete)


def _indicator_names(column: Column, codes: Floats, notices: list[str]) -> list[str]:
    """One name for each level but the first, as R spells them: League and N give LeagueN."""
    if len(codes) == 1:
        return [column.name]  # a constant, which the fit reports
    levels = [column.levels[int(code)] if column.levels else f"{code:g}" for code in codes]
    names = [column.name + level for level in levels[1:]]
    notices.append(
        f"Encoded the factor {quoted(column.name)} as {listed(names, 6)}, "
        f"against the level {quoted(levels[0])}."
    )
    return names
