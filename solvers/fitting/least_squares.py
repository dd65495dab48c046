"""What least squares on every column tells about a tall table's whole path."""

import math
from functools import cached_property

import numpy as np

from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.design import Flags
from sparsephase.theory.penalties import Floats


class LeastSquares:
    """The end of the path, as λ → 0, for a table with more rows than columns. The ridge stays."""

    def __init__(self, descent: Descent, used: Flags, centred: bool, ridge: float) -> None:
        self._ridge = ridge
        self._descent, self._centred = descent, centred
        self._penalised = used & ~descent.design.unpenalised
        self._A, self._y = descent.engine.A, descent.engine.y
        #: The mean leverage of a row.
        self.load = (used.sum() + centred) / self._y.size

    @cached_property
    def _gram(self) -> Floats:
        gram = self._descent.engine.gram
        if gram is None:
            A = self._A if self._penalised.all() else self._A[:, self._penalised]
            gram = A.T @ A
        else:
            gram = gram[np.ix_(self._penalised, self._penalised)]
        # So little more that it matters only where columns are collinear to within rounding.
        return gram + np.diag(1e-13 * self._descent.engine.stiffness[self._penalised])

    @cached_property
    def training_error(self) -> float:
        """Half the mean squared residual, to which the path's own tends."""
        if self.load >= 1:
            return 0.0
        x = np.zeros(self._penalised.size)
        gradient = self._descent.engine.gradient[self._penalised]
        x[self._penalised] = np.linalg.solve(
            self._gram + self._ridge * np.eye(gradient.size), gradient
        )
        return float(np.mean((self._y - self._A @ x) ** 2) / 2)

    @property
    def fresh_error(self) -> float:
        """About what it does on new rows (generalised cross-validation)."""
        return self.training_error / (1 - self.load) ** 2 if self.load < 1 else math.inf

    def largest_leverage(self, least_curvature: float) -> float:
        """A bound on every row's leverage at every λ; ∞ unless the objective is convex.

        Dropping a column, or raising a curvature, can only lower a leverage.
        """
        try:
            root = np.linalg.cholesky(self._gram + least_curvature * np.eye(len(self._gram)))
        except np.linalg.LinAlgError:
            return math.inf
        whiten = np.zeros((self._penalised.size, len(root)))
        whiten[self._penalised] = np.linalg.inv(root).T
        leverages = self._descent.base_leverage(self._centred)
        for top in range(0, leverages.size, 4096):
            white = self._A[top : top + 4096] @ whiten
            leverages[top : top + 4096] += np.vecdot(white, white)
        return float(leverages.max())
