"""How well predictors tell two classes apart, as sums that add up over folds."""

from typing import NamedTuple

import numpy as np

from sparsephase.theory.penalties import Floats


class ClassScores(NamedTuple):
    """One number a λ. Rows count by their weights."""

    #: Rows on the wrong side of probability ½.
    missed: Floats
    #: Pairs of an event and another row: those in the right order, a tie being half; and all.
    ordered: Floats
    pairs: Floats

    @classmethod
    def of(cls, z: Floats, y: Floats, weights: Floats) -> "ClassScores":
        coarse = z.astype(np.float32)  # equal rows must tie, however their sums were rounded
        order = coarse.argsort(axis=1)
        events, others = (weights * y)[order], (weights * (1 - y))[order]
        rises = np.diff(np.take_along_axis(coarse, order, axis=1), axis=1) > 0
        up_to = others.cumsum(axis=1)
        # The other rows before each run of ties, and up to its end.
        below, not_above = up_to - others, up_to.copy()
        below[:, 1:][~rises], not_above[:, :-1][~rises] = 0.0, np.inf
        below = np.maximum.accumulate(below, axis=1)
        not_above = np.minimum.accumulate(not_above[:, ::-1], axis=1)[:, ::-1]
        ordered = np.vecdot(events, below + not_above) / 2
        return cls(((z > 0) != y) @ weights, ordered, others.sum(axis=1) * (weights @ y))

    @property
    def auc(self) -> Floats:
        """NaN if there is no pair."""
        return self.ordered / np.where(self.pairs > 0, self.pairs, np.nan)
