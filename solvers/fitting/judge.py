"""Which error judges a table's models, and how far down the path must go to reach its minimum."""

import math
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.path import Path
from sparsephase.solvers.design import Flags, Indices
from sparsephase.solvers.fitting.fold_errors import CrossValidation
from sparsephase.solvers.fitting.folds import Follower, Split
from sparsephase.solvers.fitting.independence import independent_rows
from sparsephase.solvers.fitting.path_end import path_end
from sparsephase.solvers.fitting.stability import CALM_STEPS, least_curvature
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.solvers.fitting.walk import USUAL_POINTS, Walk
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats, Penalty

FOLDS = 10
#: Where ten are too few; or one for each row, if that makes less than twice as many.
MANY_FOLDS = 50
#: Approximate LOO chooses only if no row can have a larger leverage than this.
SOUND_LEVERAGE = 0.25
#: A smaller relative gain in an error is no reason to go on.
GAIN = 1e-3
#: Among a hundred models, one beats the empty model by luck. To count, it must make the left-out
#: rows this many times likelier. For the squared loss that is the errors' ratio to the power M/2.
EVIDENCE = 20.0
#: The log loss's error bar is too small near the empty model to be a second guard against luck.
EVIDENCE_IF_WIDE_YES_NO = 100.0
#: Shares of the empty model's log loss. Below the first, a fit is as good as dense; below the
#: second, it has told the classes apart.
NEARLY_SEPARATED, SEPARATED = 0.25, 1e-3


def least_error(cv: Floats, trusted: Flags, slack: float = 1e-9) -> int | None:
    """The trusted point of least CV error; on a plateau, the one of largest λ."""
    errors = np.where(trusted & np.isfinite(cv), cv, math.inf)
    return int(np.argmax(errors <= errors.min() * (1 + slack))) if errors.min() < math.inf else None


def _has_risen(errors: Floats, error_bars: Floats) -> bool:
    """Whether the last known error lies well after the least, and an error bar above it."""
    known = np.isfinite(errors)
    if (best := least_error(errors, known)) is None:
        return False
    last = np.flatnonzero(known)[-1]
    return bool(last - best > CALM_STEPS and errors[last] > errors[best] + error_bars[best])


class Judged(NamedTuple):
    """A path in the solver's units, whose ``cv`` is approximate LOO."""

    path: Path
    stable: Flags
    #: The errors that choose; with no folds, they are the path's own.
    errors: CrossValidation
    #: Whether no smaller λ can be expected to do better.
    spent: bool


class Judge:
    """Approximate LOO where it can be shown to hold, and literal cross-validation elsewhere."""

    def __init__(self, table: Dataset, penalty: Penalty, cheap: bool, seed: int) -> None:
        whole = table.whole
        rows, free = len(whole.design.y), int(whole.design.unpenalised.sum())
        if free + table.intercept >= rows:
            raise ValueError(f"{free} unpenalised columns need more than {rows} rows")
        self.descent = table.descent
        self._table, self._penalty, self._seed = table, penalty, seed
        self._is_large = min(table.design.X.shape) > 500
        self._walk = partial(Walk, self.descent, penalty, cheap)
        self._end = path_end(self.descent, whole, penalty.ridge)
        self._is_squared = whole.design.loss == SQUARED
        # It holds if there is one minimum at every λ, and no row that can pull it far.
        self._sound = (
            table.groups is None
            and not table.has_gaps
            and self._end.load <= SOUND_LEVERAGE
            and self._end.largest_leverage(least_curvature(penalty)) <= SOUND_LEVERAGE
        )

    @cached_property
    def to_the_minimum(self) -> Judged:
        """The usual points, unless the table is large, and on while anything is to gain.

        A plateau or a rise alone proves nothing: weak effects, or the difference of two nearly
        equal columns, enter only at a much smaller λ. So the formula scouts ahead until the fit is
        dense, and the folds, which cost ten times as much, follow as far as it saw any hope.
        """
        least = CALM_STEPS if self._is_large else USUAL_POINTS
        walk = self._walk(least if self.descent.lam_max else 1)
        while True:
            scouted = np.where(walk.stable(), walk.path.cv, math.inf)
            if (spent := self._is_spent(walk.path, scouted)) or not walk.go_on():
                break
        if self._sound:
            return self._judged(walk, np.arange(scouted.size), None, spent)
        hope = least_error(scouted, walk.path.converged, GAIN) or 0
        # A large table's folds pay dearly for each point past the one that can show a rise.
        beyond = CALM_STEPS + (3 if self._is_large else CALM_STEPS)
        found = self._follow(walk, FOLDS, max(least, hope + beyond))
        if not self._needs_more_folds(found):
            return found
        units = self._table.units
        return self._follow(
            walk, units if units < 2 * MANY_FOLDS else MANY_FOLDS, found.stable.size
        )

    def at(self, lams: Floats) -> Judged:
        """These falling λ, judged by the same folds as the default path, whichever they are."""
        follower = None if self._sound else self._follower(self.to_the_minimum.errors.folds)
        walk = self._walk(extra=lams)
        if not walk.stable()[-1]:
            walk.go_on()  # it may settle again
        return self._judged(walk, np.searchsorted(-walk.path.lams, -lams), follower, False)

    def best_model(self, judged: Judged) -> int | None:
        """The point of least error among those that converged, on the table and in every fold; but
        the empty model, if the path begins with it and nothing clearly beats it."""
        path, errors = judged.path, judged.errors
        least = least_error(errors.cv, path.converged & (errors.unconverged == 0))
        if least is not None and self._table.lone.any():
            return 0
        if least is None or path.lams[0] < path.lam_max:
            return least
        evidence = EVIDENCE if self._is_squared or self._end.load < 1 else EVIDENCE_IF_WIDE_YES_NO
        each_row = math.log(evidence) / independent_rows(self.descent.linear, self._table)
        error = errors.cv[least]
        needed = error * math.exp(2 * each_row) if self._is_squared else error + each_row
        return least if needed < errors.cv[0] else 0

    def _follower(self, folds: int) -> Follower:
        return Follower(Split(self._table, folds, self._seed), self._penalty)

    def _judged(self, walk: Walk, points: Indices, by: Follower | None, spent: bool) -> Judged:
        path = walk.path.take(points)
        if by is None:
            errors = CrossValidation(path.lams, path.cv, path.cv_se, np.zeros_like(points), 0)
        else:
            errors = by.errors(walk.path.lams, points[-1] + 1).take(points)
        return Judged(path, walk.stable()[points], errors, spent)

    def _follow(self, walk: Walk, folds: int, count: int) -> Judged:
        """The folds' errors at so many points, and on until they have clearly risen."""
        follower = self._follower(folds)
        while True:
            # One point that has run away shows where the path ends.
            lams = walk.path.lams[: np.count_nonzero(~walk.path.ran_away) + 1]
            errors = follower.errors(lams, count)
            cv, best = errors.cv, self._best_behind(errors.cv)
            at_end = cv.size == lams.size
            spent = best is not None and cv[-1] > cv[best] + errors.cv_se[best]
            spent = spent or (at_end and self._is_spent(walk.path, cv))
            if spent or (at_end and not walk.go_on()):
                return self._judged(walk, np.arange(cv.size), follower, bool(spent))
            count = cv.size + CALM_STEPS

    def _needs_more_folds(self, found: Judged) -> bool:
        """Whether the least error depends on the rows that each fold lacks.

        Near a phase transition a tenth fewer rows can double it, and then it lies well above the
        formula's. And if a few rows make up most of it, their companions in the fold matter.
        """
        errors, formula = found.errors, found.path
        best = least_error(errors.cv, formula.converged)
        if best is None or self._table.groups is not None or errors.folds == self._table.units:
            return False
        if not self._is_squared:  # it has no sharp transition, and small folds could give no AUC
            return False
        error = errors.cv[best]
        is_steep = error - formula.cv[best] > max(formula.cv_se[best], error / FOLDS)
        return bool(is_steep or errors.cv_se[best] > error / 3)

    def _best_behind(self, errors: Floats) -> int | None:
        """The best point, if it lies well behind the last one and least squares is no better."""
        best = least_error(errors, np.isfinite(errors), GAIN) or 0
        end = (
            math.inf
            if self._table.groups is not None or self._penalty.ridge
            else self._end.fresh_error
        )
        return best if errors.size - best > CALM_STEPS and errors[best] <= end else None

    def _is_spent(self, path: Path, errors: Floats) -> bool:
        """Whether the fit has reached its end, or is dense and has stopped getting better."""
        if path.lam_max == 0 or path.ran_away[-1]:
            return True
        terms = self.descent.training_terms(path.take(np.array([0, -1])))
        empty, training = terms.sum(axis=1) / self.descent.design.row_weights.sum()
        rounding = (2e-20 if self._is_squared else SEPARATED) * empty
        if math.isclose(training, self._end.training_error, rel_tol=GAIN, abs_tol=rounding):
            return True
        # Among local minima, a large table's last steps would cost twenty times all the others.
        share = 4 if self._is_large and _has_risen(errors, path.cv_se) else 2
        is_dense = share * path.sizes.max() >= self._table.units
        is_dense |= not self._is_squared and training < NEARLY_SEPARATED * share / 2 * empty
        return bool(is_dense and self._best_behind(errors) is not None)
