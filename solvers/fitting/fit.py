"""Fitting a data set along a λ path, with a notice of whatever needs care."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.descent.path import sort_lams
from sparsephase.solvers.design import ColumnChoice, Design
from sparsephase.solvers.fitting.certainty import findings, frequencies
from sparsephase.solvers.fitting.discoveries import LARGEST_FDR
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.solvers.fitting.judge import Judge, least_error
from sparsephase.solvers.fitting.outcome import Outcome, usual_penalty
from sparsephase.solvers.fitting.standardise import Dataset, Standardised
from sparsephase.solvers.fitting.walk import USUAL_POINTS, with_loo
from sparsephase.solvers.status import Status
from sparsephase.theory.losses import SQUARED, Loss
from sparsephase.theory.penalties import Floats, Penalty

RAN_AWAY = (
    "ran away, on the table or in a fold, and are never chosen: some columns tell a class for "
    "certain, and this penalty sets their coefficients no limit. ℓ1 or a ridge does"
)


def fit_path(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike | None = None,
    *,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: ColumnChoice = (),
    groups: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    loss: Loss | str | None = None,
    event: Any = None,
    fill_missing: bool = False,
    cheap_loo: bool = False,
    names: Sequence[str] | None = None,
    fdr: float | None = None,
    resamples: int = 0,
    seed: int = 0,
) -> Fit:
    """Fit y on the columns of X along a λ path, annealed from λ_max at the penalty's a.

    X may be a SciPy sparse matrix, which is never made dense.

    λ refers to centred columns of unit norm, unless ``intercept`` or ``standardised`` is off.

    Args:
        unpenalised: Columns to keep in every model, unshrunk: numbers, names or a mask.
        groups: A label for each row. Rows with one label are left out together.
        weights: What each row's loss is multiplied by. Whole numbers give repeated rows' path.
        loss: "squared" or "logistic"; by default the logistic if y has just two values.
        event: Which of the two is predicted; by default the larger, or a word such as "yes".
        fill_missing: Take NaN and masked cells of X as their column's mean, within each fold.
        cheap_loo: For ℓ1, the form of approximate LOO that needs no Hessian.
        names: Of the columns; by default a data frame's own, or x1, x2, …
        fdr: Also give the ``discoveries`` at this false-discovery rate.
        resamples: Also give each column's ``frequency`` of selection over so many half-samples.
        seed: Fixes the folds and the resamples.
    """
    outcome = Outcome.of(y, loss, event)
    roles: Any = {"unpenalised": unpenalised, "groups": groups, "weights": weights}
    design = Design.of(X, outcome.y, names=names, loss=outcome.loss, **roles)
    (penalty := usual_penalty(penalty, outcome.loss)).check_regression()
    has_cheap_form = penalty.is_lasso() and outcome.loss == SQUARED
    if repeated := [name for name, count in Counter(design.names).items() if count > 1]:
        raise ValueError(f"more than one column is named “{repeated[0]}”: rename, or pass names")
    if cheap_loo and not has_cheap_form:
        raise ValueError("the cheaper LOO form is for ℓ1 only, with the squared loss and no ridge")
    if fdr is not None and not 0 < fdr <= LARGEST_FDR:
        raise ValueError(f"fdr must be above 0 and at most {LARGEST_FDR}, not {fdr}")
    if resamples < 0:
        raise ValueError(f"resamples must not be negative, not {resamples}")
    table = Dataset(design, intercept, standardised, fill_missing)
    judge = Judge(table, penalty, cheap_loo, seed)
    judged = judge.to_the_minimum if lams is None else judge.at(sort_lams(lams)[0])

    path, errors, whole, rows = judged.path, judged.errors, table.whole, len(table.design.y)
    status = np.where(errors.unconverged, np.int8(Status.OUT_OF_ITERATIONS), path.status)
    if errors.ran_away is not None:
        status[path.ran_away | (errors.ran_away > 0)] = Status.DIVERGED
    least, labels = least_error(errors.cv, status == Status.CONVERGED), design.labels()
    cheap = has_cheap_form and with_loo(path, judge.descent, penalty, True)
    intercepts, solutions = whole.own_units(path)
    notices = outcome.notices(table.design.y, table.lone)
    notices += _column_notices(whole, labels) + _weight_notices(table.weights) + _row_notices(table)
    frequency = (
        frequencies(table, penalty, path.lams, resamples, seed, notices) if resamples else None
    )
    fit = Fit(
        path.lams,
        solutions,
        intercepts,
        status,
        errors.cv,
        errors.cv_se,
        path.lam_max,
        lams_glmnet=path.lams / table.lam_unit(table.design),
        approx_loo=path.cv,
        approx_loo_se=path.cv_se,
        stable=judged.stable,
        cheap_loo=cheap.cv if cheap else None,
        folds=errors.folds,
        at_edge=not judged.spent and least == path.lams.size - 1 > 0,
        rows_used=rows,
        units=table.units,
        names=labels,
        means=whole.means,
        spreads=whole.norms / math.sqrt(table.design.row_weights.sum()),
        notices=notices,
        best=judge.best_model(judged),
        frequency=frequency,
        fdr=fdr,
        loss=outcome.loss.name,
        classes=outcome.classes,
        misclassification=errors.misclassification,
        auc=errors.auc,
        findings=findings(table, judge, penalty, seed, notices) if fdr else (),
    )
    if path.lam_max > 0 and not table.lone.any():
        fit.notices.extend(path_notices(fit, chosen_by_user=lams is not None))
    return fit


def _column_notices(whole: Standardised, names: list[str]) -> list[str]:
    def some(texts: list[str]) -> str:
        return ", ".join(texts[:20]) + (f" and {len(texts) - 20:,} more" if texts[20:] else "")

    notices = []
    if constant := [f"“{names[j]}”" for j in np.flatnonzero(whole.norms == 0)]:
        notices.append(f"Constant, so given coefficient 0: {some(constant)}.")
    if repeats := [f"“{names[j]}” repeats “{names[i]}”" for j, i in whole.repeats.items()]:
        notices.append(f"Identical up to units, so the repeat gets coefficient 0: {some(repeats)}.")
    if not whole.design.y.any():
        notices.append("The response is constant, so the model is the intercept alone.")
    return notices


def _weight_notices(weights: Floats) -> list[str]:
    if weights.max() == weights.min() or (weights % 1).any():
        return []
    return [
        f"The evidence is that of {weights.size:,} rows, each left out whole, whatever its weight. "
        "If the weights count separate observations, repeat the rows instead."
    ]


def _row_notices(table: Dataset) -> list[str]:
    if table.twins is None:
        return []
    sizes = np.bincount(table.twins)
    found = f"{sizes[sizes > 1].sum():,} rows are near-duplicates, in {(sizes > 1).sum():,} sets"
    if table.groups is not None:
        return [f"{found}. Each set is left out together, as a group."]
    return [f"{found}. If a set is one subject, name a group column, or the CV error is too low."]


def path_notices(fit: Fit, chosen_by_user: bool = False) -> list[str]:
    """Those that depend on the penalty, and not on the table alone."""
    notices, count, best = [], fit.lams.size, fit.best
    stuck = ~fit.converged & ~fit.ran_away
    for flags, what in (
        (~fit.stable & ~fit.ran_away, "are unstable, so approximate LOO does not hold there"),
        (stuck, "did not converge, on the table or in a fold, and are never chosen"),
        (fit.ran_away, RAN_AWAY),
    ):
        if flags.any():
            first = fit.lams[flags][0]
            notices.append(
                f"{flags.sum()} of {count} points, the first at λ = {first:.4g}, {what}."
            )
    if best is None:
        notices.append("No point converged, so none is chosen. Try a larger λ or a.")
    elif best != least_error(fit.cv, fit.converged):
        notices.append("No model predicts clearly better than the empty one, so that is chosen.")
    elif fit.ran_away[best + 1 : best + 2].any():
        notices.append(
            "The CV error still falls where the coefficients run away, so the best model may lack "
            "columns that matter, and so may any discoveries. Compare it with ℓ1's."
        )
    elif fit.at_edge:
        notices.append("The least CV error lies at the edge of the λ range, at its smallest λ.")
    elif not fit.stable[best]:
        notices.append(
            "The best model is one of several local minima: others with different columns may "
            "predict as well. A larger a has fewer."
        )
    elif best == 0 and count > 1 and fit.lams[0] < fit.lam_max:
        notices.append("The least CV error lies at the edge of the λ range, at its largest λ.")
    if count < USUAL_POINTS and not chosen_by_user and not fit.ran_away[-1]:
        notices.append(f"The path stops after {count} points, well past the least CV error.")
    return notices
