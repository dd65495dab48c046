"""Fitting a data set along a λ path, with a notice of whatever needs care."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.fitted import Fit
from sparsephase.solvers.path import check_lams, lam_max
from sparsephase.solvers.stability import Flags
from sparsephase.solvers.standardise import Standardised, standardise
from sparsephase.solvers.trace import (
    USUAL_POINTS,
    Trace,
    cheap_cv,
    trace_at,
    trace_default,
)
from sparsephase.theory.penalties import Floats, Penalty

LEAST_ROWS = 3
LARGEST_VALUE = 1e70  # the error bar of a squared error needs fourth powers


def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike | None = None,
    *,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: Sequence[int] = (),
    cheap_loo: bool = False,
    names: Sequence[str] | None = None,
) -> Fit:
    """Fit y on the columns of X along a λ path, annealed from λ_max at the penalty's a.

    λ refers to centred columns of unit norm, unless ``intercept`` or ``standardised`` is off.
    ``unpenalised`` holds column numbers. ``cheap_loo`` is for ℓ1, and needs no Hessian.
    """
    X, y, free = check_data(X, y, unpenalised)
    rows, columns = X.shape
    names = [f"x{j + 1}" for j in range(columns)] if names is None else list(names)
    if len(names) != columns:
        raise ValueError(f"there are {len(names)} names for {columns} columns")
    penalty.check_regression()
    if cheap_loo and not penalty.is_convex():
        raise ValueError(f"the cheaper LOO form is for ℓ1 only, not {penalty.label}")
    asked = None if lams is None else check_lams(lams)

    problem = standardise(X, y, free, intercept, standardised)
    if problem.unpenalised.sum() + intercept >= rows:
        raise ValueError(
            f"{problem.unpenalised.sum()} unpenalised columns need more than {rows} rows"
        )
    top = lam_max(problem.A, problem.y, problem.unpenalised) if problem.kept.size else 0.0
    if not problem.kept.size:
        trace = _intercept_only(problem, np.ones(1) if asked is None else asked)
    elif asked is None and top > 0:
        trace = trace_default(problem, penalty, top, cheap_loo)
    else:
        trace = trace_at(
            problem, penalty, top or 1.0, np.ones(1) if asked is None else asked, cheap_loo
        )

    coef, spreads = np.zeros((trace.lams.size, columns)), np.zeros(columns)
    norms = np.sqrt(np.einsum("ij,ij->j", problem.A, problem.A)) * problem.scales
    spreads[problem.kept] = norms / math.sqrt(rows)
    intercepts, coef[:, problem.kept] = problem.own_units(trace.solutions)
    fit = Fit(
        lams=trace.lams,
        lams_glmnet=trace.lams / (math.sqrt(rows) if standardised else rows),
        intercept=intercepts,
        coef=coef,
        spreads=spreads,
        cv=trace.cv,
        cv_se=trace.cv_se,
        stable=trace.stable,
        converged=trace.converged,
        lam_max=top,
        rows_used=rows,
        names=names,
        notices=_data_notices(problem, names),
        cheap_cv=cheap_cv(problem, trace.solutions) if penalty.is_convex() else None,
    )
    if top > 0:
        fit.notices.extend(_path_notices(fit, chosen_by_user=asked is not None))
    return fit


def check_data(X: ArrayLike, y: ArrayLike, unpenalised: Sequence[int]) -> tuple[Any, Any, Flags]:
    """X and y as arrays, and a mask of the unpenalised columns; or a ValueError."""
    if np.iscomplexobj(X) or np.iscomplexobj(y):
        raise ValueError("X and y must be real, not complex")
    X, y = np.asarray(X, dtype=np.float64), np.asarray(y, dtype=np.float64)
    if X.ndim != 2 or not X.shape[1] or y.shape not in ((len(X),), (len(X), 1)):
        raise ValueError(f"X must be M × N and y of length M, not {X.shape} and {y.shape}")
    if len(X) < LEAST_ROWS:
        raise ValueError(f"a fit needs at least {LEAST_ROWS} rows, not {len(X)}")
    for name, values in (("X", X), ("y", y)):
        if not -LARGEST_VALUE <= values.min() <= values.max() <= LARGEST_VALUE:
            raise ValueError(f"{name} holds NaN, infinity or a value beyond {LARGEST_VALUE:g}")
    numbers = np.asarray(unpenalised)
    if numbers.size and (
        numbers.dtype.kind not in "iu" or not np.isin(numbers, range(X.shape[1])).all()
    ):
        raise ValueError(f"unpenalised must hold column numbers from 0 to {X.shape[1] - 1}")
    return X, y.ravel(), np.isin(np.arange(X.shape[1]), numbers)


def _intercept_only(problem: Standardised, lams: Floats) -> Trace:
    rows, ones = len(problem.y), np.ones(lams.size)
    terms = 0.5 * (problem.y / (1 - problem.centred / rows)) ** 2
    cv, cv_se = terms.mean() * ones, terms.std(ddof=1) / math.sqrt(rows) * ones
    return Trace(lams, np.zeros((lams.size, 0)), cv, cv_se, ones > 0, ones > 0)


def _data_notices(problem: Standardised, names: list[str]) -> list[str]:
    def some(texts: list[str]) -> str:
        return ", ".join(texts[:20]) + (f" and {len(texts) - 20:,} more" if texts[20:] else "")

    notices = []
    if constant := [f"“{names[j]}”" for j in problem.constant]:
        notices.append(f"Constant, so given coefficient 0: {some(constant)}.")
    if repeats := [f"“{names[j]}” repeats “{names[i]}”" for j, i in problem.repeats.items()]:
        notices.append(f"Identical up to units, so the repeat gets coefficient 0: {some(repeats)}.")
    if not problem.y.any():
        notices.append("The response is constant, so the model is the intercept alone.")
    return notices


def _path_notices(fit: Fit, chosen_by_user: bool) -> list[str]:
    notices, count, best = [], fit.lams.size, fit.best
    for flags, what in (
        (~fit.stable, "are unstable"),
        (~fit.converged, "did not converge"),
        (~np.isfinite(fit.cv), "have no LOO error (some row is fitted by itself alone)"),
    ):
        if flags.any():
            notices.append(
                f"{flags.sum()} of {count} points, the first at λ = {fit.lams[flags][0]:.4g}, "
                f"{what} and are never chosen."
            )
    if best is None:
        notices.append("No point can be trusted, so none is chosen. Try a larger λ or a.")
    elif fit.at_edge:
        notices.append("The least CV error lies at the edge of the λ range, at its smallest λ.")
    elif not fit.stable[best:][fit.lams[best:] > 0.85 * fit.lams[best]].all():
        notices.append(
            "The least CV error is at the edge of the stable range, and may be optimistic."
        )
    elif best == 0 and count > 1:
        notices.append("The least CV error lies at the edge of the λ range, at its largest λ.")
    if count < USUAL_POINTS and not chosen_by_user:
        notices.append(f"The path stops after {count} points, well past the least CV error.")
    return notices
