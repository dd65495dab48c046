"""Fitting a file, as ``sparsephase fit`` does."""

from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.app.fields import InputError
from sparsephase.app.parameters import PENALTY, penalty_from
from sparsephase.app.tables.design import EncodedTable, Selection, make_design
from sparsephase.app.tables.files import read_table
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.table import counted, quoted
from sparsephase.solvers import Fit, fit_path
from sparsephase.theory import Penalty
from sparsephase.theory.penalties import Floats


def read_design(file: str | PathLike[str], target: str, **settings: Any) -> EncodedTable:
    """A file as ``X``, ``y``, ``names`` and ``notices``. ``Selection`` lists the settings."""
    selection = Selection(target=target, **settings)
    return make_design(read_table(Path(file), selection), selection)


class Predictors(NamedTuple):
    X: Floats
    notices: list[str]


def read_predictors(file: str | PathLike[str], design: EncodedTable, **reading: Any) -> Predictors:
    """Every row of another file, encoded as the design's own, for ``Fit.predict``.

    It is read with the design's settings, but for its sheet and any given here.
    """
    path, factors = Path(file), [term.column for term in design.encoding.terms if term.levels]
    settings = replace(replace(design.selection, sheet=None, factors=tuple(factors)), **reading)
    try:
        table = read_table(path, settings, every_row=True)
        X = design.encoding.apply(table, np.arange(len(table.values)))
    except TableError as error:
        cause = f"{quoted(path.name)}: {error.message.cause}"
        own = {"sheet": "predict_sheet", "matrix": "predict_sheet"}
        remedies = {own.get(name, name): way for name, way in error.message.remedies.items()}
        raise TableError(cause, **remedies) from None
    notices = [notice.cause for notice in table.notices]
    for term in design.encoding.terms:
        if term.unit and not table.columns[table.find(term.column)].unit:
            notices.append(f"Took {quoted(term.column)} to be in {quoted(term.unit)}, as fitted.")
    if gaps := int(np.isnan(X).any(axis=1).sum()):
        notices.append(f"The fitted rows' means fill what is missing in {counted(gaps, 'row')}.")
    return Predictors(X, [f"{quoted(path.name)}: {notice}" for notice in notices])


def fit_design(
    design: EncodedTable, penalty: Penalty, lams: ArrayLike | None = None, **how: Any
) -> Fit:
    """``fit_path`` with the design's names and notices."""
    try:
        fit = fit_path(
            design.X,
            design.y,
            penalty,
            lams,
            unpenalised=design.unpenalised,
            names=design.names,
            groups=design.groups,
            fill_missing=True,
            **how,
        )
    except ValueError as error:
        raise InputError(f"Cannot fit: {error}.") from None
    fit.notices[:0] = design.notices
    return fit


def fit_file(
    file: str | PathLike[str],
    target: str,
    penalty: str = "scad",
    *,
    a: float | None = None,
    ridge: float = 0.0,
    lams: ArrayLike | None = None,
    intercept: bool = True,
    standardised: bool = True,
    cheap_loo: bool = False,
    fdr: float | None = None,
    resamples: int = 0,
    seed: int = 0,
    **columns_and_reading: Any,
) -> Fit:
    """What ``sparsephase fit`` computes; ``.to_dict()`` is its JSON.

    Further options are those of ``read_design``.
    """
    return fit_design(
        read_design(file, target, **columns_and_reading),
        penalty_from({"a": a, "ridge": ridge}, PENALTY.parse(penalty)),
        lams,
        intercept=intercept,
        standardised=standardised,
        cheap_loo=cheap_loo,
        fdr=fdr,
        resamples=resamples,
        seed=seed,
    )
