"""The λ-annealed solution path of ½‖y − Ax‖² + Σ J(x_i)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent import descend
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats, Penalty, curvature


@dataclass(frozen=True)
class Path:
    """Solutions at each λ, largest first. The last two fields need ``loo=True``."""

    lams: Floats
    coef: Floats
    status: NDArray[np.int8]
    lam_max: float
    loo_terms: Floats | None = None
    convex: NDArray[np.bool_] | None = None

    @property
    def converged(self) -> NDArray[np.bool_]:
        return self.status == Status.CONVERGED

    @property
    def cv(self) -> Floats:
        return self.loo_terms.mean(axis=1)

    @property
    def cv_se(self) -> Floats:
        with np.errstate(invalid="ignore"):
            se = self.loo_terms.std(axis=1, ddof=1) / np.sqrt(self.loo_terms.shape[1])
        return np.where(np.isfinite(se), se, np.inf)


def _finite(name, values):
    array = np.asarray(values, dtype=np.float64)
    if not np.isfinite(array).all():
        raise ValueError(f"{name} holds NaN or infinite values")
    return array


def _null(A, y, unpenalised):
    free = np.zeros(A.shape[1], bool) if unpenalised is None else np.array(unpenalised, bool)
    x = np.zeros(A.shape[1])
    x[free] = np.linalg.lstsq(A[:, free], y)[0]
    return free, x, float(np.abs((y - A @ x) @ A)[~free].max(initial=0.0))


def lam_max(A: ArrayLike, y: ArrayLike, unpenalised: ArrayLike | None = None) -> float:
    """The least λ at which every penalised coefficient is 0."""
    return _null(_finite("A", A), _finite("y", y), unpenalised)[2]


def default_lams(lam_max: float, count: int = 100, ratio: float = 0.01) -> Floats:
    """Geometric steps from λ_max down to ratio·λ_max."""
    return (lam_max or 1.0) * np.geomspace(1.0, ratio, count)


def solve_path(
    A, y, penalty: Penalty, lams=None, *, unpenalised=None, start=None, anneal=True, loo=False,
    centred=False, tol=1e-6, max_sweeps=10_000,
) -> Path:  # fmt: skip
    """Solve at each λ, with penalty.a held fixed."""
    A, y = _finite("A", A), _finite("y", y)
    free, null, top = _null(A, y, unpenalised)
    lams = default_lams(top) if lams is None else -np.sort(-_finite("lams", lams).ravel())
    columns = np.array(A.T, order="C")
    first = null if start is None else _finite("start", start)
    x, previous = first.copy(), top
    coef, status = np.zeros((lams.size, x.size)), np.zeros(lams.size, np.int8)
    terms, convex = np.zeros((lams.size, y.size)), np.ones(lams.size, bool)
    for k, lam in enumerate(lams):
        steps = [lam]
        if not anneal:
            x = first.copy()
        elif lam < previous:
            count = int(np.ceil(np.log(previous / lam) / 0.05))
            steps, previous = np.geomspace(previous, lam, count + 1)[1:], lam
        for step in steps if lam < top or start is not None else []:
            done = descend(
                columns,
                y - A @ x,
                x,
                free * 1.0,
                penalty.kind,
                step,
                penalty.a,
                tol * top,
                max_sweeps,
            )
            status[k] = Status.CONVERGED if done else Status.OUT_OF_ITERATIONS
        coef[k] = x
        if loo:
            S = np.flatnonzero((x != 0) | free)
            bend = [
                0.0 if free[j] else curvature(penalty.kind, abs(x[j]), lam, penalty.a) for j in S
            ]
            values, vectors = np.linalg.eigh(A[:, S].T @ A[:, S] + np.diag(bend))
            keep = np.abs(values) > 1e-10 * np.abs(values).max(initial=0)
            convex[k] = (values[keep] > 0).all()
            slack = 1 - (A[:, S] @ vectors[:, keep]) ** 2 @ (1 / values[keep]) - centred / y.size
            ok = np.abs(slack) > 1e-9
            terms[k] = np.where(ok, 0.5 * ((y - A @ x) / np.where(ok, slack, 1)) ** 2, np.inf)
    return Path(lams, coef, status, top, *((terms, convex) if loo else ()))
