"""Literal cross-validation: fit without some rows, and predict them."""

from typing import Any

from numpy.typing import ArrayLike

from sparsephase.solvers.descent.path import sort_lams
from sparsephase.solvers.design import ColumnChoice, Design
from sparsephase.solvers.fitting.fold_errors import CrossValidation
from sparsephase.solvers.fitting.folds import Split
from sparsephase.solvers.fitting.outcome import Outcome, usual_penalty
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.theory.losses import Loss
from sparsephase.theory.penalties import Penalty


def cross_validate(
    X: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike,
    folds: int | None = None,
    *,
    seed: int = 0,
    random_start: int = 0,
    intercept: bool = True,
    standardised: bool = True,
    unpenalised: ColumnChoice = (),
    groups: ArrayLike | None = None,
    fill_missing: bool = False,
    weights: ArrayLike | None = None,
    loss: Loss | str | None = None,
    event: Any = None,
) -> CrossValidation:
    """Literal k-fold CV, or leave-one-out if ``folds`` is None, at each λ in the order given.

    Each fit is annealed from λ_max, unless ``random_start`` numbers a random starting point, from
    which every λ is solved on its own. The other options are ``fit_path``'s.
    """
    outcome = Outcome.of(y, loss, event)
    (penalty := usual_penalty(penalty, outcome.loss)).check_regression()
    roles: Any = {"unpenalised": unpenalised, "groups": groups, "weights": weights}
    design = Design.of(X, outcome.y, loss=outcome.loss, **roles)
    table = Dataset(design, intercept, standardised, fill_missing)
    split, (falling, places) = Split(table, folds, seed), sort_lams(lams)
    errors = split.each(lambda k: split.errors(k, penalty, falling, random_start))
    found = CrossValidation.of(falling, errors)
    return found if places is None else found.take(places)
