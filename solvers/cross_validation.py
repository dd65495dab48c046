"""Literal cross-validation: fit without some rows, and predict them."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.fit import check_data
from sparsephase.solvers.path import check_lams, solve_path
from sparsephase.solvers.standardise import standardise
from sparsephase.theory.penalties import Floats, Penalty


class FoldErrors(NamedTuple):
    """Half the squared errors on one fold's rows, summarised at each λ."""

    rows: int
    mean: Floats
    variance: Floats
    converged: NDArray[np.bool_]


class CrossValidation(NamedTuple):
    """The error at each λ, largest first, and how many of the folds' fits did not converge."""

    cv: Floats
    cv_se: Floats
    unconverged: NDArray[np.intp]
    folds: int


def fold_count(rows: int, folds: int | None) -> int:
    """None is leave-one-out; no more folds than rows are made."""
    if folds is not None and folds < 2:
        raise ValueError(f"folds must be at least 2, not {folds}")
    return min(folds or rows, rows)


def fold_errors(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike,
    fold: int,
    folds: int | None = None,
    *,
    seed: int = 0,
    start: int = 0,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: Sequence[int] = (),
) -> FoldErrors:
    """One fold of ``cross_validate``. The rest is standardised afresh, at the same glmnet λ."""
    X, y, free = check_data(X, y, unpenalised)
    penalty.check_regression()
    held = np.random.default_rng(seed).permutation(len(y)) % fold_count(len(y), folds) == fold
    problem = standardise(X[~held], y[~held], free, intercept, standardised)
    share = 1 - held.mean()
    lams = check_lams(lams) * (math.sqrt(share) if standardised else share)
    solutions, converged = np.zeros((lams.size, 0)), np.ones(lams.size, bool)
    if problem.kept.size:
        guess = None
        if start:
            sizes = np.linalg.norm(problem.y) / np.linalg.norm(problem.A, axis=0)
            draws = np.random.default_rng([seed, start, fold]).standard_normal(sizes.size)
            guess = draws * sizes / math.sqrt(sizes.size)
        path = solve_path(
            problem.A,
            problem.y,
            penalty,
            lams,
            unpenalised=problem.unpenalised,
            start=guess,
            anneal=not start,
        )
        solutions, converged = path.coef, path.converged
    intercepts, coef = problem.own_units(solutions)
    terms = 0.5 * (y[held, None] - intercepts - X[held][:, problem.kept] @ coef.T) ** 2
    return FoldErrors(len(terms), terms.mean(axis=0), terms.var(axis=0), converged)


def combine(folds: Iterable[FoldErrors]) -> CrossValidation:
    """The mean over all held-out rows, and its standard error."""
    rows, means, variances, converged = map(np.array, zip(*folds, strict=True))
    cv = np.average(means, axis=0, weights=rows)
    variance = np.average(variances + (means - cv) ** 2, axis=0, weights=rows)
    cv_se = np.sqrt(variance / max(rows.sum() - 1, 1))
    return CrossValidation(cv, cv_se, np.count_nonzero(~converged, axis=0), rows.size)


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike,
    folds: int | None = None,
    *,
    seed: int = 0,
    start: int = 0,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: Sequence[int] = (),
) -> CrossValidation:
    """Literal k-fold CV, or leave-one-out if ``folds`` is None. Options are ``fit_path``'s.

    ``start`` 0 anneals each fit from λ_max. Any other number names a random starting point, from
    which every λ is solved without annealing.
    """
    X, y, _ = check_data(X, y, unpenalised)
    return combine(
        fold_errors(
            X,
            y,
            penalty,
            lams,
            fold,
            folds,
            seed=seed,
            start=start,
            intercept=intercept,
            standardised=standardised,
            unpenalised=unpenalised,
        )
        for fold in range(fold_count(len(y), folds))
    )
