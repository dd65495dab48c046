"""A design with any loss and either layout, set up for the kernels of ``proximal_newton``."""

import math
from typing import Any

import numpy as np

from sparsephase.solvers.descent.anneal import LONGEST_STEP, Course
from sparsephase.solvers.descent.inverse import Inverse, empty_inverse
from sparsephase.solvers.descent.layouts import laid_out
from sparsephase.solvers.descent.linear import Deflated, Linear
from sparsephase.solvers.descent.local_loo import left_out_predictors
from sparsephase.solvers.descent.local_model import Room, empty_room, no_inverse, rows_at
from sparsephase.solvers.descent.loops import copied_into
from sparsephase.solvers.descent.method import Accuracy, Method, Models, Origin
from sparsephase.solvers.descent.proximal_newton import follow
from sparsephase.solvers.descent.screen import Screen, surveyed
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.descent.sweeps import Coordinates
from sparsephase.solvers.descent.unpenalised import span_of
from sparsephase.solvers.descent.working_set import WorkingSet, empty_working_set
from sparsephase.solvers.design import Design, dense, is_sparse
from sparsephase.solvers.status import Status
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import L1, Floats, Penalty

#: Kernels write whole rows of coefficients, about so many numbers at a time.
_BLOCK = 2**20


class Separated(ValueError):
    """The unpenalised columns have no finite fit."""

    #: The one that has run furthest.
    column: int


class Reweighted(Method):
    def __init__(self, design: Design) -> None:
        self._design, self._weights = design, design.row_weights
        self._unpenalised = np.flatnonzero(design.unpenalised)
        ones, given = (
            np.ones((design.y.size, int(design.intercept))),
            design.X[:, self._unpenalised],
        )
        if self._unpenalised.size:
            design.check_finite()
        # Rows of weight 0 must not count towards the free columns' rank.
        free, counted = np.hstack([ones, dense(given)]), self._weights[:, None] > 0
        self._to_coefficients = span_of(free * counted)[1]
        self._free = self._to_coefficients @ free.T

        self._empty = self._empty_model()
        residual = self._residual(self._empty[: design.y.size])
        self._screen = surveyed(laid_out(design.X), residual)
        gradients, widest = self._screen.gradients * ~design.unpenalised, self._screen.norms.max()
        self.lam_max = float(np.abs(gradients).max())
        self.scale = float(widest * np.linalg.norm(np.abs(residual) + 1e-2 * self._size_of_y()))
        if 0 < widest < math.inf:  # so that one tolerance suits the free columns and the others
            self._free, self._to_coefficients = self._free * widest, self._to_coefficients * widest
            self._empty[design.y.size :] /= widest

    def _size_of_y(self) -> Floats:
        return self._weights * np.abs(self._design.y)

    def _residual(self, z: Floats) -> Floats:
        return self._weights * (self._design.y - self._design.loss.means(z))

    def _empty_model(self) -> Floats:
        """Its predictors, and then its free coefficients."""
        design = self._design
        z = np.zeros(design.y.size + len(self._free))
        if len(self._free):
            screen = surveyed(laid_out(design.X[:, :0]), design.y)
            tol = 1e-14 * float(np.linalg.norm(self._size_of_y() + self._weights))
            run = _Run(self, screen, z, np.zeros(0), may_run=design.loss != SQUARED)
            lams = self._weights.mean(keepdims=True)  # only the scale of a gradient that vanishes
            _, free, status = run.solve(L1(), lams, Accuracy(tol, tol, 10_000), float(lams[0]))
            if status[0] == Status.DIVERGED:
                raise self._why_diverged(free[0] @ self._to_coefficients)
        return z

    def _why_diverged(self, free: Floats) -> ValueError:
        design, columns = self._design, self._unpenalised
        counted = self._weights > 0
        if np.ptp(design.y[counted]) == 0:
            return ValueError("y has only one class")
        if not columns.size:
            return ValueError("one class has next to no weight beside the other")
        given = dense(design.X[:, columns])[counted]
        reach = np.ptp(given, axis=0) if design.intercept else np.abs(given).max(axis=0)
        column = int(columns[np.argmax(np.abs(free[-columns.size :]) * reach)])
        error = Separated(
            "the unpenalised columns alone tell some rows' class for certain, so the coefficient "
            f"of “{design.labels()[column]}” has no finite value: penalise or drop it"
        )
        error.column = column
        return error

    def _predictors(self, x: Floats, intercept: float) -> Floats:
        used = np.flatnonzero(x)
        return self._design.X[:, used] @ x[used] + intercept

    def solve(
        self, penalty: Penalty, lams: Floats, accuracy: Accuracy, origin: Origin, empty: int
    ) -> Models:
        design, count = self._design, self._design.unpenalised.size
        z, x = self._empty.copy(), np.zeros(count)
        if origin.x is not None:
            x = np.where(design.unpenalised | (self._screen.norms == 0), 0.0, origin.x)
            rest = self._predictors(origin.x * design.unpenalised, origin.intercept)
            free = np.linalg.lstsq(self._free.T, rest)[0]
            z = np.append(self._predictors(x, 0.0) + free @ self._free, free)
        parts = [Solutions(np.zeros(0, np.intp), np.zeros((empty, 0)), count)]
        free_coef = np.tile(self._empty[design.y.size :], (lams.size, 1))
        status = np.zeros(lams.size, np.int8)
        if empty < lams.size:
            may_run = design.loss != SQUARED and not (penalty.is_convex() or penalty.ridge)
            first = max(lams[empty], LONGEST_STEP * (origin.lam or 0.0))
            run = _Run(self, self._screen, z, x, may_run)
            solutions, free_coef[empty:], status[empty:] = run.solve(
                penalty, lams[empty:], accuracy, first
            )
            parts += solutions
        return self._with_free(Solutions.joined(parts), free_coef @ self._to_coefficients, status)

    def _with_free(self, solutions: Solutions, free: Floats, status: Any) -> Models:
        has_intercept, columns = self._design.intercept, solutions.columns
        if self._unpenalised.size:
            values = solutions.on(columns := np.union1d(columns, self._unpenalised))
            values[:, columns.searchsorted(self._unpenalised)] = free[:, int(has_intercept) :]
            solutions = Solutions(columns, values, solutions.count)
        return Models(solutions, free[:, 0] if has_intercept else np.zeros(len(free)), status)

    def linear(self, x: Floats | None = None, intercept: float = 0.0) -> Linear:
        design = self._design
        z = self._empty[: design.y.size] if x is None else self._predictors(x, intercept)
        curvatures = design.loss.curvatures(z).clip(1e-6)
        if x is not None:
            curvatures = self._allowing_for_surprise(z, curvatures)
        root = np.sqrt(weights := self._weights * curvatures)
        basis = span_of((self._free * root).T)[0]
        y = root * (z + (design.y - design.loss.means(z)) / curvatures)
        A: Any = design.X
        if is_sparse(A):
            A = A.copy()
            A.data *= root[A.indices]
            A.data[design.unpenalised.repeat(np.diff(A.indptr))] = 0.0
            A = Deflated(A, basis)
        else:
            A = np.asfortranarray(A * root[:, None] * ~design.unpenalised)
            A -= basis @ (basis.T @ A)
        return Linear(A, y - basis @ (y @ basis), weights, np.sum(basis**2, axis=1))

    def _allowing_for_surprise(self, z: Floats, curvatures: Floats) -> Floats:
        """By its own curvature, a quadratic would gain far more from fitting an unlikely row than
        that row's whole loss, and a column of two such rows would seem certain. So those rows
        get the curvature that gains just their loss. The total stays, as common columns need."""
        y, loss = self._design.y, self._design.loss
        raised = np.maximum(
            curvatures, (y - loss.means(z)) ** 2 / 2 / loss.values(z, y).clip(1e-12)
        )
        return raised * (self._weights @ curvatures / (self._weights @ raised))

    def loo_terms(self, penalty: Penalty, lams: Floats, models: Models) -> Floats:
        design = self._design
        z = left_out_predictors(design, self._free, penalty, lams, models)
        with np.errstate(invalid="ignore"):
            terms = self._weights * design.loss.values(z, design.y)
        return np.where(np.isfinite(z), terms, math.inf)


class _Run:
    """The kernels' arrays, from one starting point on."""

    def __init__(
        self, method: Reweighted, screen: Screen, z: Floats, x: Floats, may_run: bool
    ) -> None:
        design, support = method._design, np.flatnonzero(x)
        self._screen, self._may_run, self._is_dense = screen, may_run, not is_sparse(design.X)
        self._rows = rows_at(design.loss, design.y, method._weights, method._free, z)
        entry = np.where(design.unpenalised[: x.size] | (screen.norms == 0), math.inf, 1.0)
        self._coordinates = Coordinates(np.empty(x.size), entry, jumps=design.loss == SQUARED)
        with np.errstate(divide="ignore"):
            np.divide(entry, screen.norms, out=screen.bar)
        screen.bar[support] = math.inf
        self._room, self._working, self._inverse = self._made(support.size + 256)
        working, size = self._working, support.size
        working.column[:size], working.x[:size], working.size[0] = support, x[support], size

    def _made(self, capacity: int) -> tuple[Room, WorkingSet, Inverse]:
        capacity = min(capacity, self._screen.norms.size + 16)
        room = empty_room(capacity, len(self._rows.free))
        inverse = empty_inverse(capacity) if self._is_dense else no_inverse(capacity)
        return room, empty_working_set(capacity, self._is_dense), inverse

    def solve(
        self, penalty: Penalty, lams: Floats, accuracy: Accuracy, lam: float
    ) -> tuple[list[Solutions], Floats, Any]:
        """Anneal from this λ. A point that ran away stands for all after it."""
        count, parts = self._screen.norms.size, []
        free_coef, status = (
            np.zeros((lams.size, len(self._rows.free))),
            np.zeros(lams.size, np.int8),
        )
        carried, done = np.array([math.inf, 0.0, 0.0]), 0
        while done < lams.size and not (done and status[done - 1] == Status.DIVERGED):
            coef = np.zeros((min(max(_BLOCK // max(count, 1), 1), lams.size - done), count))
            course = Course(penalty.form, penalty.a, lams[done:], *accuracy, coef, status[done:])
            solved, lam = self._block(course, free_coef[done:], carried, lam)
            parts.append(Solutions.of(coef[:solved]).used)
            done += solved
        parts.append(parts[-1].take(np.full(lams.size - done, -1)))
        free_coef[done:], status[done:] = free_coef[done - 1], Status.DIVERGED
        return parts, free_coef, status

    def _block(
        self, course: Course, free_coef: Floats, carried: Floats, lam: float
    ) -> tuple[int, float]:
        k = 0
        while k < len(course.coef) and not (k and course.status[k - 1] == Status.DIVERGED):
            room, working, inverse = self._room, self._working, self._inverse
            # A large problem comes back after each λ, so that Ctrl-C is heard.
            stop = k + 1 if working.x.size * self._rows.y.size > 10**6 else len(course.coef)
            state = self._rows, room, working, inverse, self._screen, self._coordinates
            k, lam, full = follow(*state, course, free_coef, carried, self._may_run, k, lam, stop)
            if full:
                larger = self._made(working.x.size * 3 // 2 + 16)
                self._room = copied_into(larger[0], room)
                self._working = copied_into(larger[1], working)
                self._inverse = copied_into(larger[2], inverse)
        return k, lam
