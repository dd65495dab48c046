"""The λ-annealed solution path of ½‖y − Ax‖² + Σ J(x_i)."""

import math
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.anneal import Course
from sparsephase.solvers.descent.engine import Engine
from sparsephase.solvers.descent.leverages import loo_terms
from sparsephase.solvers.descent.loo import Tally, leave_out_lone_columns
from sparsephase.solvers.descent.unpenalised import Projection
from sparsephase.solvers.design import ColumnChoice, Design, Flags, Indices, as_floats, as_vector
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.tabular import Tabular


@dataclass(frozen=True, repr=False)
class Path(Tabular):
    """The solution at each λ."""

    lams: Floats
    coef: Floats  #: one row a λ
    status: NDArray[np.int8]  #: values of ``Status``
    #: Half the mean squared error on left-out rows, and its error bar; NaN unless asked for.
    cv: Floats
    cv_se: Floats
    lam_max: float

    @property
    def converged(self) -> Flags:
        return self.status == Status.CONVERGED

    @property
    def sizes(self) -> Indices:
        """The number of non-zero coefficients."""
        return np.count_nonzero(self.coef, axis=1)

    def columns(self) -> dict[str, ArrayLike]:
        errors = {} if np.isnan(self.cv).all() else {"cv": self.cv, "cv_se": self.cv_se}
        return {"lam": self.lams, "non_zeros": self.sizes, **errors, "converged": self.converged}

    def with_errors(self, tally: Tally) -> Self:
        return replace(self, cv=tally.mean, cv_se=tally.standard_error)

    def take(self, points: Indices) -> "Path":
        return Path(**{k: getattr(self, k)[points] for k in _BY_POINT}, lam_max=self.lam_max)

    def followed_by(self, later: "Path") -> "Path":
        joined = {k: np.concatenate([getattr(self, k), getattr(later, k)]) for k in _BY_POINT}
        return Path(**joined, lam_max=self.lam_max)


_BY_POINT = ("lams", "coef", "status", "cv", "cv_se")


class Descent:
    """A design made ready for coordinate descent, which can then solve any stretch of a path."""

    def __init__(self, design: Design, tol: float = 1e-6, max_sweeps: int = 10_000) -> None:
        if not 0 < tol < math.inf:
            raise ValueError(f"tol must be a finite number above 0, not {tol}")
        if not max_sweeps >= 1:
            raise ValueError(f"max_sweeps must be at least 1, not {max_sweeps}")
        self.design, self.projection = design, None
        if np.count_nonzero(design.unpenalised):
            design.check_finite()
            self.projection = Projection(design.X, design.y, design.unpenalised)
            self.engine = Engine(self.projection.A, self.projection.y)
            self.engine.stiffness = self.projection.stiffness
        else:
            self.engine = Engine(design.X, design.y)
        # The first pass over the matrix has shown any NaN, at no cost.
        scale = math.sqrt(float(self.engine.stiffness.max()) * float(np.vdot(design.y, design.y)))
        if not scale < math.inf:
            design.check_finite()
            raise ValueError("A or y holds numbers too large to square: rescale it")
        self.lam_max = float(np.abs(self.engine.gradient).max())
        if self.lam_max > 0 and scale < 1e-140:
            raise ValueError("A or y holds only numbers too small to square: rescale it")
        self._accuracy = tol * self.lam_max, 1e-14 * scale, int(max_sweeps)

    @property
    def gram(self) -> Floats | None:
        """AᵀA, if it is at hand."""
        return None if self.projection else self.engine.gram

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
        count = self.design.X.shape[1]
        coef, converged = np.zeros((lams.size, count)), np.ones(lams.size, bool)

        def course(first: int, stop: int | None = None) -> Course:
            results = coef[first:stop], converged[first:stop]
            return Course(penalty.form, penalty.a, lams[first:stop], *self._accuracy, *results)

        # At λ_max, to within rounding, 0 is the answer, even if a jump of the score would leave it.
        below = int(np.count_nonzero(lams >= self.lam_max * (1 - 1e-13))) if start is None else 0
        if not anneal:
            for k in range(below, lams.size):
                self.engine.descend(course(k, k + 1), np.zeros(count) if start is None else start)
        elif start is not None:
            self.engine.descend(course(0), start)
        elif below < lams.size and after is None:
            self.engine.anneal(course(below), np.zeros(count), self.lam_max)
        elif below < lams.size and after is not None:
            solution = np.where(self.design.unpenalised, 0.0, after.coef[-1])
            self.engine.anneal(course(below), solution, min(after.lams[-1], self.lam_max))
        if self.projection:
            self.projection.restore(coef)
        status = np.where(converged, np.int8(Status.CONVERGED), np.int8(Status.OUT_OF_ITERATIONS))
        unknown = np.full(lams.size, np.nan)
        return Path(lams, coef, status, unknown, unknown, self.lam_max)

    def base_leverage(self, centred: bool) -> Floats:
        """Each row's leverage through the intercept and the unpenalised columns."""
        rows = len(self.design.y)
        return np.full(rows, centred / rows) + (self.projection.leverage if self.projection else 0)

    def approximate_loo(self, penalty: Penalty, path: Path, centred: bool) -> Floats:
        """Obuchi and Sakata's terms ½(res/(1 − h))², one row a λ; ∞ where the leverage h is 1."""
        engine, base = self.engine, self.base_leverage(centred)
        coef = np.where(self.design.unpenalised, 0.0, path.coef) if self.projection else path.coef
        terms = loo_terms(engine.columns, engine.y, engine.gram, penalty, path.lams, coef, base)
        leave_out_lone_columns(terms, self.design.X, self.design.y, path.coef, centred)
        return terms


def lam_max(A: ArrayLike, y: ArrayLike, unpenalised: ColumnChoice | None = None) -> float:
    """The least λ at which every penalised coefficient is 0."""
    design = Design.of(A, y, unpenalised=unpenalised, symbol="A")
    design.check_finite()
    if design.unpenalised.any():
        projection = Projection(design.X, design.y, design.unpenalised)
        return float(np.abs(projection.y @ projection.A).max())
    return float(np.abs(design.y @ design.X).max())


def default_lams(lam_max: float, count: int = 100, ratio: float = 0.01) -> Floats:
    """Geometric steps from λ_max down to ratio·λ_max; from 1 if λ_max is 0."""
    return (lam_max or 1.0) * ratio ** (np.arange(count) / max(count - 1, 1))


def solve_path(
    A: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike | None = None,
    *,
    unpenalised: ColumnChoice | None = None,
    start: ArrayLike | None = None,
    anneal: bool = True,
    loo: bool = False,
    centred: bool = False,
    tol: float = 1e-6,
    max_sweeps: int = 10_000,
) -> Path:
    """Minimise ½‖y − Ax‖² + Σ J(x_i) at each λ, on A and y as given, by coordinate descent.

    Args:
        penalty: Its a is held fixed, and its λ is not used.
        lams: Solved from the largest down, and returned in the order given. By default, 100 steps
            from λ_max to λ_max/100.
        unpenalised: The columns that J leaves alone.
        start: Where descent begins at the largest λ, in place of annealing from λ_max.
        anneal: If false, every λ is solved on its own, from ``start`` or from 0.
        loo: Also compute the approximate leave-one-out error, as ``cv`` and ``cv_se``.
        centred: A and y were centred to fit an intercept, which adds 1/M to each leverage.
        tol: The largest KKT residual, over λ_max. At a tiny λ, the aim is λ/1000 if that is less.
        max_sweeps: For each λ. One that needs more is marked as out of iterations.
    """
    descent = Descent(Design.of(A, y, unpenalised=unpenalised, symbol="A"), tol, max_sweeps)
    count = descent.design.X.shape[1]
    origin = None if start is None else as_vector("start", start, count, f"A's {count} columns")
    falling, places = (default_lams(descent.lam_max), None) if lams is None else sort_lams(lams)
    path = descent.solve(penalty, falling, start=origin, anneal=anneal)
    if loo:
        path = path.with_errors(Tally.of(descent.approximate_loo(penalty, path, centred)))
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
