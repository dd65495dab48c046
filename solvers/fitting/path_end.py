"""What the unpenalised fit on every column tells about a tall table's whole path."""

import math
from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np

from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.fitting.standardise import Standardised
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import L1, Floats

#: A sparse table with more columns has no Gram matrix.
LARGEST_SPARSE_GRAM = 1000


class PathEnd(ABC):
    """The end of the path, as λ → 0. The ridge stays."""

    def __init__(self, descent: Descent, whole: Standardised, ridge: float) -> None:
        self._descent, self._whole, self._ridge = descent, whole, ridge
        design = descent.design
        self._weight = float(design.row_weights.sum())
        #: The mean leverage of a row.
        self.load = (whole.used.sum() + design.intercept) / design.y.size

    @property
    @abstractmethod
    def training_error(self) -> float:
        """The mean loss, to which the path's own tends."""

    @property
    @abstractmethod
    def fresh_error(self) -> float:
        """About what it does on new rows."""

    def largest_leverage(self, least_curvature: float) -> float:
        """A bound on every row's leverage at every λ; ∞ unless the objective is convex."""
        return math.inf


def path_end(descent: Descent, whole: Standardised, ridge: float) -> PathEnd:
    design = descent.design
    is_small = design.loss == SQUARED and design.X.shape[1] <= LARGEST_SPARSE_GRAM
    return (LeastSquares if design.is_least_squares or is_small else Solved)(descent, whole, ridge)


class LeastSquares(PathEnd):
    @cached_property
    def _penalised(self) -> np.ndarray:
        return np.flatnonzero(self._whole.used & ~self._descent.design.unpenalised)

    @cached_property
    def _gram(self) -> Floats:
        squares = (self._whole.norms / self._whole.scales)[self._penalised] ** 2
        # So little more that it matters only where columns are collinear to within rounding.
        return self._descent.linear.gram(self._penalised) + np.diag(1e-13 * squares)

    @cached_property
    def training_error(self) -> float:
        if self.load >= 1:
            return 0.0
        A, y, *_ = self._descent.linear
        x, gradient = np.zeros(A.shape[1]), (y @ A)[self._penalised]
        x[self._penalised] = np.linalg.solve(
            self._gram + self._ridge * np.eye(gradient.size), gradient
        )
        return float(np.sum((y - A @ x) ** 2) / 2 / self._weight)

    @property
    def fresh_error(self) -> float:
        """Generalised cross-validation."""
        return self.training_error / (1 - self.load) ** 2 if self.load < 1 else math.inf

    def largest_leverage(self, least_curvature: float) -> float:
        """Dropping a column, or raising a curvature, can only lower a leverage."""
        try:
            root = np.linalg.cholesky(self._gram + least_curvature * np.eye(len(self._gram)))
        except np.linalg.LinAlgError:
            return math.inf
        linear = self._descent.linear
        whiten = np.zeros((linear.A.shape[1], len(root)))
        whiten[self._penalised] = np.linalg.inv(root).T
        leverages = linear.leverage.copy()
        for top in range(0, leverages.size, 1024):
            white = linear.A[top : top + 1024] @ whiten
            leverages[top : top + 1024] += np.vecdot(white, white)
        return float(leverages.max())


class Solved(PathEnd):
    """With no formula, by ℓ1 at a tiny λ."""

    @cached_property
    def _point(self) -> Path | None:
        """None where the rows can be fitted exactly: two classes can from half a column a row."""
        descent = self._descent
        if self.load >= (1 if descent.design.loss == SQUARED else 0.5) or not descent.lam_max:
            return None
        all_in = 1e-9 * self._whole.used * self._whole.scales / self._whole.norms.clip(1e-300)
        lams = np.array([1e-6 * descent.lam_max])
        return descent.solve(L1(ridge=self._ridge), lams, start=all_in)

    @cached_property
    def training_error(self) -> float:
        point = self._point
        return 0.0 if point is None else self._descent.training_terms(point).sum() / self._weight

    @cached_property
    def fresh_error(self) -> float:
        if self._point is None:
            return math.inf
        terms = self._descent.approximate_loo(L1(ridge=self._ridge), self._point)
        return float(terms.sum() / self._weight)
