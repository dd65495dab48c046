"""Fitting a file, as ``sparsephase fit`` does."""

from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.app.fields import InputError, refusing
from sparsephase.app.parameters import PENALTY
from sparsephase.app.tables.design import EncodedTable, Selection, make_design
from sparsephase.app.tables.files import read_table
from sparsephase.app.tables.messages import TableError
from sparsephase.app.tables.sparse import fill_gaps
from sparsephase.app.tables.table import counted, quoted
from sparsephase.solvers import Fit, fit_path
from sparsephase.solvers.fitting.outcome import usual_penalty
from sparsephase.theory import Penalty


def read_design(file: str | PathLike[str], target: str, **settings: Any) -> EncodedTable:
    """A file as ``X``, ``y``, ``names`` and ``notices``. ``Selection`` lists the settings."""
    settings |= {
        k: str(settings[k]) for k in ("target_file", "event") if settings.get(k) is not None
    }
    selection = Selection(target=target, **settings)
    return make_design(read_table(Path(file), selection), selection)


class Predictors(NamedTuple):
    X: Any
    notices: list[str]


def read_predictors(file: str | PathLike[str], design: EncodedTable, **reading: Any) -> Predictors:
    """Every row of another file, encoded as the design's own, for ``Fit.predict``.

    It is read with the design's settings, but for its sheet and any given here.
    """
    path, factors = Path(file), [term.column for term in design.encoding.terms if term.levels]
    own: dict[str, Any] = {"sheet": None, "target_file": None, "factors": tuple(factors)}
    settings = replace(design.selection, **own | reading)
    try:
        table = read_table(path, settings, every_row=True)
        X = design.encoding.apply(table, np.arange(table.rows))
    except TableError as error:
        cause = f"{quoted(path.name)}: {error.message.cause}"
        renamed = {"sheet": "predict_sheet", "matrix": "predict_sheet"}
        remedies = {renamed.get(name, name): way for name, way in error.message.remedies.items()}
        raise TableError(cause, **remedies) from None
    notices = [notice.cause for notice in table.notices]
    for term in design.encoding.terms:
        if term.unit and not table.columns[table.find(term.column)].unit:
            notices.append(f"Took {quoted(term.column)} to be in {quoted(term.unit)}, as fitted.")
    if gaps := int(np.count_nonzero((X != X).sum(axis=1))):
        notices.append(f"The fitted rows' means fill what is missing in {counted(gaps, 'row')}.")
    fill_gaps(X, design.X, design.weights)
    return Predictors(X, [f"{quoted(path.name)}: {notice}" for notice in notices])


def penalty_for(loss: str, values: Mapping[str, Any]) -> Penalty:
    """The penalty with this name, a and ridge. If a is None, it is the usual one for the loss."""
    with refusing():
        return usual_penalty(values["penalty"], loss, a=values["a"], ridge=values["ridge"])


def fit_design(
    design: EncodedTable, penalty: Penalty, lams: ArrayLike | None = None, **how: Any
) -> Fit:
    """``fit_path`` with the design's names and notices."""
    try:
        fit = fit_path(
            design.X, design.y, penalty, lams, names=design.names, **design.options | how
        )
    except ValueError as error:
        raise InputError(f"Cannot fit: {error}.") from None
    fit.notices[:0] = design.notices
    return fit


def claims(fit: Fit) -> list[str]:
    """The discoveries in words. One of the columns that the data cannot tell apart matters."""
    made = (found for found in fit.findings if found.fdr <= (fit.fdr or 0))
    return [" or ".join(fit.names[j] for j in (found.column, *found.alike)) for found in made]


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
    design = read_design(file, target, **columns_and_reading)
    return fit_design(
        design,
        penalty_for(design.loss, {"penalty": PENALTY.parse(penalty), "a": a, "ridge": ridge}),
        lams,
        intercept=intercept,
        standardised=standardised,
        cheap_loo=cheap_loo,
        fdr=fdr,
        resamples=resamples,
        seed=seed,
    )
