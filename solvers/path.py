"""The λ-annealed solution path of ½‖y − Ax‖² + Σ J(x_i)."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.ccd.anneal import Course
from sparsephase.solvers.ccd.problem import Problem
from sparsephase.solvers.ccd.unpenalised import Projection
from sparsephase.solvers.loo import approximate_loo
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats, Penalty


@dataclass(frozen=True)
class Path:
    """The solution at each λ, largest first."""

    lams: Floats
    coef: Floats  #: one row a λ
    status: NDArray[np.int8]  #: values of ``Status``
    lam_max: float
    #: With ``loo=True``: ½(res/(1 − h))² for each λ and row, or ∞ where the leverage h is 1.
    loo_terms: Floats | None = None
    #: With ``loo=True``: whether the Hessian on the support is free of negative eigenvalues.
    convex: NDArray[np.bool_] | None = None

    @property
    def converged(self) -> NDArray[np.bool_]:
        return self.status == Status.CONVERGED

    @property
    def cv(self) -> Floats:
        """The approximate leave-one-out error."""
        return self._terms().mean(axis=1)

    @property
    def cv_se(self) -> Floats:
        """The standard error of ``cv``; ∞ where a term is."""
        terms = self._terms()
        with np.errstate(invalid="ignore", divide="ignore"):
            errors = np.sqrt(terms.var(axis=1) / (terms.shape[1] - 1))
        return np.where(np.isnan(errors), np.inf, errors)

    def _terms(self) -> Floats:
        if self.loo_terms is None:
            raise ValueError("this path has no leave-one-out error: solve it with loo=True")
        return self.loo_terms


def lam_max(A: ArrayLike, y: ArrayLike, unpenalised: ArrayLike | None = None) -> float:
    """The least λ at which every penalised coefficient is 0."""
    matrix, response = _as_regression(A, y)
    _check_finite("A", matrix)
    if projection := _project(matrix, response, unpenalised):
        matrix, response = projection.A, projection.y
    return float(np.abs(response @ matrix).max())


def default_lams(lam_max: float, count: int = 100, ratio: float = 0.01) -> Floats:
    """Geometric steps from λ_max down to ratio·λ_max; from 1 if λ_max is 0."""
    return (lam_max or 1.0) * ratio ** (np.arange(count) / max(count - 1, 1))


def solve_path(
    A: ArrayLike,
    y: ArrayLike,
    penalty: Penalty,
    lams: ArrayLike | None = None,
    *,
    unpenalised: ArrayLike | None = None,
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
        lams: In any order. By default, 100 steps from λ_max to λ_max/100.
        unpenalised: A boolean mask of the columns that J leaves alone.
        start: Where descent begins at the largest λ, in place of annealing from λ_max.
        anneal: If false, every λ is solved on its own, from ``start`` or from 0.
        loo: Also compute the approximate leave-one-out error.
        centred: A and y were centred to fit an intercept, which adds 1/M to each leverage.
        tol: The largest KKT residual, over λ_max. At a tiny λ, the aim is λ/1000 if that is less.
        max_sweeps: For each λ. One that needs more is marked as out of iterations.
    """
    matrix, response = _as_regression(A, y)
    rows, count = matrix.shape
    if not 0 < tol < math.inf:
        raise ValueError(f"tol must be a finite number above 0, not {tol}")
    if not max_sweeps >= 1:
        raise ValueError(f"max_sweeps must be at least 1, not {max_sweeps}")
    projection = _project(matrix, response, unpenalised)
    problem = Problem(projection.A, projection.y) if projection else Problem(matrix, response)
    if projection:
        problem.stiffness = projection.stiffness
    scale = math.sqrt(float(problem.stiffness.max()) * float(np.vdot(response, response)))
    if not scale < math.inf:
        _check_finite("A", matrix)
        raise ValueError("A or y holds numbers too large to square: rescale it")
    top = float(np.abs(problem.gradient).max())
    if top > 0 and scale < 1e-140:
        raise ValueError("A or y holds only numbers too small to square: rescale it")
    lams = default_lams(top) if lams is None else check_lams(lams)

    coef, converged = np.zeros((lams.size, count)), np.ones(lams.size, bool)

    def course(first: int, stop: int | None = None) -> Course:
        accuracy = tol * top, 1e-14 * scale, int(max_sweeps)
        results = coef[first:stop], converged[first:stop]
        return Course(penalty.kind, penalty.a, lams[first:stop], *accuracy, *results)

    # At λ_max, to within rounding, 0 is the answer, even if a jump of the score would leave it.
    below = int(np.count_nonzero(lams >= top * (1 - 1e-13))) if start is None else 0
    origin = None if start is None else _as_start(start, count)
    if not anneal:
        for k in range(below, lams.size):
            problem.descend(course(k, k + 1), np.zeros(count) if origin is None else origin)
    elif origin is not None:
        problem.descend(course(0), origin)
    elif below < lams.size:
        problem.anneal(course(below), top)

    terms = convex = None
    if loo:
        base = np.full(rows, centred / rows) + (projection.leverage if projection else 0.0)
        terms, convex = approximate_loo(
            problem.columns, problem.y, problem.gram, penalty, lams, coef, base
        )
    if projection:
        projection.restore(coef)
    status = np.where(converged, np.int8(Status.CONVERGED), np.int8(Status.OUT_OF_ITERATIONS))
    return Path(lams, coef, status, top, terms, convex)


def _as_floats(name: str, values: ArrayLike) -> Floats:
    array = np.asarray(values)
    if array.dtype.kind == "c":
        raise ValueError(f"{name} must be real, not complex")
    try:
        return array.astype(np.float64, copy=not array.flags.aligned)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must hold numbers: {error}") from None


def _check_finite(name: str, array: Floats) -> None:
    if not np.isfinite(array).all():
        place = np.argwhere(~np.isfinite(array))[0].tolist()
        raise ValueError(
            f"{name} must have no NaN or infinity, but {name}{place} is {array[*place]}"
        )


def _as_regression(A: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    """A and y, checked but for NaN in A, which the first pass over it shows at no cost."""
    matrix, response = _as_floats("A", A), _as_floats("y", y)
    if matrix.ndim != 2 or matrix.size == 0:
        raise ValueError(f"A must be a matrix with rows and columns, not of shape {matrix.shape}")
    if response.shape != matrix.shape[:1]:
        raise ValueError(
            f"y must have one number for each of A's {len(matrix)} rows, not shape {response.shape}"
        )
    _check_finite("y", response)
    if not matrix.flags.forc:
        matrix = np.asfortranarray(matrix)
    return matrix, np.ascontiguousarray(response)


def check_lams(values: ArrayLike) -> Floats:
    """The λ, largest first; or a ValueError."""
    lams = np.sort(_as_floats("lams", values), axis=None)[::-1].copy()
    if lams.size == 0:
        raise ValueError("lams is empty")
    if not (lams[-1] > 0 and lams[0] < math.inf):
        culprit = lams[0] if lams[-1] > 0 else lams[-1]
        raise ValueError(f"lams must be finite numbers above 0, not {culprit:g}")
    return lams


def _as_start(values: ArrayLike, count: int) -> Floats:
    start = _as_floats("start", values)
    if start.shape != (count,):
        raise ValueError(
            f"start must have one number for each of A's {count} columns, not shape {start.shape}"
        )
    _check_finite("start", start)
    return start


def _project(A: Floats, y: Floats, unpenalised: ArrayLike | None) -> Projection | None:
    if unpenalised is None:
        return None
    free = np.asarray(unpenalised)
    if free.dtype != bool or free.shape != A.shape[1:]:
        raise ValueError(f"unpenalised must be a boolean mask of A's {A.shape[1]} columns")
    if not free.any():
        return None
    _check_finite("A", A)
    return Projection(A, y, free)
