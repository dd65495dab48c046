"""Fitting a file, as ``sparsephase fit`` does."""

from os import PathLike
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from sparsephase.app.fields import InputError
from sparsephase.app.parameters import PENALTY, make_penalty
from sparsephase.app.tables.design import Design, Selection, make_design
from sparsephase.app.tables.files import read_table
from sparsephase.solvers.fit import Fit, fit_path
from sparsephase.theory import Penalty


def read_design(file: str | PathLike[str], target: str, **settings: Any) -> Design:
    """A file as ``X``, ``y``, ``names`` and ``notices``. ``Selection`` lists the settings."""
    selection = Selection(target=target, **settings)
    return make_design(read_table(Path(file), selection), selection)


def fit_design(design: Design, penalty: Penalty, lams: ArrayLike | None = None, **how: bool) -> Fit:
    """``fit_path`` with the design's names and notices."""
    try:
        fit = fit_path(
            design.X,
            design.y,
            penalty,
            lams,
            unpenalised=design.unpenalised,
            names=design.names,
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
    lams: ArrayLike | None = None,
    intercept: bool = True,
    standardised: bool = True,
    cheap_loo: bool = False,
    **columns_and_reading: Any,
) -> Fit:
    """What ``sparsephase fit`` computes; ``.to_dict()`` is its JSON.

    Further options are those of ``read_design``.
    """
    return fit_design(
        read_design(file, target, **columns_and_reading),
        make_penalty(PENALTY.parse(penalty), a=a, regression=True),
        lams,
        intercept=intercept,
        standardised=standardised,
        cheap_loo=cheap_loo,
    )
