"""The λ-annealed solution path of Σ loss + Σ J(x_i)."""

import math
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.exact import Exact
from sparsephase.solvers.descent.linear import Linear
from sparsephase.solvers.descent.loo import Tally
from sparsephase.solvers.descent.method import Accuracy, Method, Models, Origin
from sparsephase.solvers.descent.reweighted import Reweighted
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import ColumnChoice, Design, Flags, Indices, as_floats, as_vector
from sparsephase.solvers.status import Status
from sparsephase.theory.losses import SQUARED, Loss
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.tabular import Tabular


@dataclass(frozen=True, repr=False)
class Path(Tabular):
    """The solution at each λ."""

    lams: Floats
    solutions: Solutions
    intercept: Floats
    status: NDArray[np.int8]  #: values of ``Status``
    #: The mean loss on left-out rows, and its error bar; NaN unless asked for.
    cv: Floats
    cv_se: Floats
    lam_max: float

    @cached_property
    def coef(self) -> Floats:
        """One row a λ. It is made when first asked for; ``solutions`` is far smaller."""
        return self.solutions.dense()

    @property
    def converged(self) -> Flags:
        return self.status == Status.CONVERGED

    @property
    def ran_away(self) -> Flags:
        """Where the model tells some rows' class for certain, and grows without limit."""
        return self.status == Status.DIVERGED

    @property
    def sizes(self) -> Indices:
        """The number of non-zero coefficients."""
        return np.count_nonzero(self.solutions.values, axis=1)

    def columns(self) -> dict[str, ArrayLike]:
        errors = {} if np.isnan(self.cv).all() else {"cv": self.cv, "cv_se": self.cv_se}
        return {"lam": self.lams, "non_zeros": self.sizes, **errors, "converged": self.converged}

    def with_errors(self, tally: Tally) -> Self:
        return replace(self, cv=tally.mean, cv_se=tally.standard_error)

    def take(self, points: Indices) -> "Path":
        taken = {k: getattr(self, k)[points] for k in _BY_POINT}
        return Path(**taken, solutions=self.solutions.take(points), lam_max=self.lam_max)

    def followed_by(self, later: "Path") -> "Path":
        joined = {k: np.concatenate([getattr(self, k), getattr(later, k)]) for k in _BY_POINT}
        solutions = Solutions.joined([self.solutions, later.solutions])
        return Path(**joined, solutions=solutions, lam_max=self.lam_max)


_BY_POINT = ("lams", "intercept", "status", "cv", "cv_se")


class Descent:
    """A design made ready for coordinate descent, which can then solve any stretch of a path."""

    def __init__(self, design: Design, tol: float = 1e-6, max_sweeps: int = 10_000) -> None:
        if not 0 < tol < math.inf:
            raise ValueError(f"tol must be a finite number above 0, not {tol}")
        if not max_sweeps >= 1:
            raise ValueError(f"max_sweeps must be at least 1, not {max_sweeps}")
        self.design = design
        self._method: Method = Exact(design) if design.is_least_squares else Reweighted(design)
        self.lam_max, scale = self._method.lam_max, self._method.scale
        # The first pass over the matrix has shown any NaN, at no cost.
        if not scale < math.inf:
            design.check_finite()
            raise ValueError("A or y holds numbers too large to square: rescale it")
        if self.lam_max > 0 and scale < 1e-140:
            raise ValueError("A or y holds only numbers too small to square: rescale it")
        self._accuracy = Accuracy(tol * self.lam_max, 1e-14 * scale, int(max_sweeps))

    def solve(
        self,
        penalty: Penalty,
        lams: Floats,
        *,
        after: Path | None = None,
        start: Floats | None = None,
        anneal: bool = True,
    ) -> Path:
        """The solutions at falling λ. ``after`` is the stretch before, whose annealing goes on."""
        if not anneal and lams.size > 1:
            parts = (self.solve(penalty, lam, start=start, anneal=False) for lam in lams[:, None])
            return reduce(Path.followed_by, parts)
        if start is not None or not anneal:
            origin = Origin(start)
        elif after is None:
            origin = Origin(None, lam=self.lam_max)
        elif after.ran_away[-1]:
            return replace(after.take(np.full(lams.size, -1)), lams=lams)
        else:
            last = after.solutions.row(-1), float(after.intercept[-1])
            origin = Origin(*last, min(after.lams[-1], self.lam_max))
        # At λ_max, to within rounding, 0 is the answer, even if a jump of the score would leave it.
        empty = int(np.count_nonzero(lams >= self.lam_max * (1 - 1e-13))) if start is None else 0
        models = self._method.solve(penalty, lams, self._accuracy, origin, empty)
        unknown = np.full(lams.size, np.nan)
        return Path(lams, *models, unknown, unknown, self.lam_max)

    @cached_property
    def linear(self) -> Linear:
        """The least-squares problem that the design is, or is near the empty model."""
        return self._method.linear()

    def linear_at(self, x: Floats, intercept: float) -> Linear:
        return self.linear if self.design.loss == SQUARED else self._method.linear(x, intercept)

    def predictors(self, path: Path) -> Floats:
        return path.solutions.times(self.design.X) + path.intercept[:, None]

    def training_terms(self, path: Path) -> Floats:
        """Each row's weighted loss, one row a λ."""
        design = self.design
        return design.loss.values(self.predictors(path), design.y) * design.row_weights

    def approximate_loo(self, penalty: Penalty, path: Path) -> Floats:
        """The same with that row left out, by Obuchi and Sakata's formula; ∞ where it fails."""
        models = Models(path.solutions, path.intercept, path.status)
        return self._method.loo_terms(penalty, path.lams, models)


def lam_max(
    A: ArrayLike,
    y: ArrayLike,
    unpenalised: ColumnChoice | None = None,
    *,
    loss: Loss | str = SQUARED,
    weights: ArrayLike | None = None,
    intercept: bool = False,
) -> float:
    """The least λ at which every penalised coefficient is 0."""
    design = Design.of(A, y, unpenalised=unpenalised, symbol="A", weights=weights, loss=loss)
    if design.is_least_squares and not (intercept or design.unpenalised.any()):
        design.check_finite()
        return float(np.abs((design.y * design.row_weights) @ design.X).max())
    return Descent(replace(design, intercept=intercept)).lam_max


def default_lams(lam_max: float, count: int = 100, ratio: float = 0.01) -> Floats:
    """Geometric steps from λ_max down to ratio·λ_max; from 1 if λ_max is 0."""
    return (lam_max or 1.0) * ratio ** (np.arange(count) / max(count - 1, 1))


def solve_path(
    A: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike | None = None,
    *,
    loss: Loss | str = SQUARED,
    weights: ArrayLike | None = None,
    intercept: bool = False,
    unpenalised: ColumnChoice | None = None,
    start: ArrayLike | None = None,
    anneal: bool = True,
    loo: bool = False,
    centred: bool = False,
    tol: float = 1e-6,
    max_sweeps: int = 10_000,
) -> Path:
    """Minimise Σ loss(Ax, y) + Σ J(x_i) at each λ, on A and y as given. A may be sparse.

    Args:
        penalty: Its a is held fixed, and its λ is not used.
        lams: Solved from the largest down, and returned in the order given. By default, 100 steps
            from λ_max to λ_max/100.
        loss: "squared" is ½(y − Ax)², and "logistic" takes a y of 0 and 1, or of −1 and 1.
        weights: What each row's loss is multiplied by.
        intercept: Add an unpenalised constant to Ax.
        unpenalised: The columns that J leaves alone.
        start: Where descent begins at the largest λ, in place of annealing from λ_max.
        anneal: If false, every λ is solved on its own, from ``start`` or from 0.
        loo: Also compute the approximate leave-one-out error, as ``cv`` and ``cv_se``.
        centred: A and y were centred to fit an intercept, which adds 1/M to each leverage.
        tol: The largest KKT residual, over λ_max. At a tiny λ, the aim is λ/1000 if that is less.
        max_sweeps: For each λ. One that needs more is marked as out of iterations.
    """
    design = Design.of(A, y, unpenalised=unpenalised, symbol="A", weights=weights, loss=loss)
    if intercept or centred:
        design = replace(design, intercept=True, centred=centred)
    descent, count = Descent(design, tol, max_sweeps), design.X.shape[1]
    origin = None if start is None else as_vector("start", start, count, f"A's {count} columns")
    falling, places = (default_lams(descent.lam_max), None) if lams is None else sort_lams(lams)
    path = descent.solve(penalty, falling, start=origin, anneal=anneal)
    if loo:
        path = path.with_errors(
            Tally.of(descent.approximate_loo(penalty, path), None, design.weights)
        )
    return path if places is None else path.take(places)


def sort_lams(values: ArrayLike) -> tuple[Floats, Indices | None]:
    """The λ, largest first, and where each went unless they were so already; or a ValueError."""
    given = as_floats("lams", values).ravel()
    if given.size == 0:
        raise ValueError("lams is empty")
    order = np.argsort(-given, kind="stable")
    lams = given[order]
    if not (lams[-1] > 0 and lams[0] < math.inf):
        culprit = lams[0] if lams[-1] > 0 else lams[-1]
        raise ValueError(f"lams must be finite numbers above 0, not {culprit:g}")
    return lams, None if (lams == given).all() else order.argsort()
