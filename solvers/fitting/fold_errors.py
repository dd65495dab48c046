"""The errors on left-out rows: of one fold, and of all together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.design import Flags, Indices
from sparsephase.solvers.fitting.scores import ClassScores
from sparsephase.theory.penalties import Floats
from sparsephase.theory.tabular import Tabular


class FoldErrors(NamedTuple):
    """One fold's errors at each λ, and how its fit ended there."""

    tally: Tally
    converged: Flags
    #: These two are for the logistic loss.
    ran_away: Flags | None = None
    scores: ClassScores | None = None

    def arrays(self) -> dict[str, NDArray[Any]]:
        named = self.tally._asdict() | {"converged": self.converged}
        if self.scores:
            named |= self.scores._asdict() | {"ran_away": self.ran_away}
        return {name: np.asarray(values) for name, values in named.items()}

    @classmethod
    def of(cls, arrays: Mapping[str, Any]) -> Self:
        tally, ran_away = Tally(*(arrays[name] for name in Tally._fields)), arrays.get("ran_away")
        scores = (
            None if ran_away is None else ClassScores(*map(arrays.__getitem__, ClassScores._fields))
        )
        return cls(tally, arrays["converged"], ran_away, scores)


@dataclass(frozen=True, repr=False)
class CrossValidation(Tabular):
    """The mean loss at each λ, and how many of the folds' fits did not converge."""

    lams: Floats
    cv: Floats
    cv_se: Floats
    unconverged: Indices
    folds: int
    #: For the logistic loss: how many of those ran away, and two more errors.
    ran_away: Indices | None = None
    misclassification: Floats | None = None
    auc: Floats | None = None

    @classmethod
    def of(cls, lams: Floats, folds: Sequence[FoldErrors]) -> Self:
        tally = Tally.combined(fold.tally for fold in folds)
        unconverged = np.sum([~fold.converged for fold in folds], axis=0)
        found = cls(lams, tally.mean, tally.standard_error, unconverged, len(folds))
        if folds[0].scores is None:
            return found
        scores = ClassScores(*np.sum(np.array([fold.scores for fold in folds]), axis=0))
        ran_away = np.sum(np.array([fold.ran_away for fold in folds]), axis=0)
        missed = scores.missed / tally.rows
        return replace(found, ran_away=ran_away, misclassification=missed, auc=scores.auc)

    def _by_point(self) -> dict[str, Any]:
        return {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}

    def take(self, points: Indices) -> Self:
        return replace(self, **{name: one[points] for name, one in self._by_point().items()})

    def followed_by(self, later: Self) -> Self:
        joined: Any = {k: np.append(one, getattr(later, k)) for k, one in self._by_point().items()}
        return replace(self, **joined)

    def columns(self) -> dict[str, ArrayLike]:
        errors = self._by_point()
        return {"folds": np.full(self.lams.size, self.folds), "lam": errors.pop("lams"), **errors}
