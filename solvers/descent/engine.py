"""Sets a regression up for the kernels, and runs them."""

import math
from functools import cached_property

import numpy as np

from sparsephase.solvers.descent.anneal import LONGEST_STEP, Course, follow, goal_at
from sparsephase.solvers.descent.loops import columns_of, read_only
from sparsephase.solvers.descent.screen import empty_screen, surveyed
from sparsephase.solvers.descent.sweeps import Coordinates, find_entries, plain_descent
from sparsephase.solvers.descent.working_set import WorkingSet, empty_working_set
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats

_NO_SCREEN = empty_screen(np.empty((0, 0)), np.empty(0))


class Engine:
    """A and y, with Aᵀy and the columns' squared norms, and a Gram matrix or a screen."""

    def __init__(self, A: Floats, y: Floats) -> None:
        self.A, self.y = A, y
        rows, count = A.shape
        self.gram: Floats | None = None
        # Below these sizes the whole Gram matrix costs less than screening at every λ.
        if count <= min(rows, 1000):
            with np.errstate(over="ignore", invalid="ignore"):
                self.gram, self.gradient = A.T @ A, y @ A
            self.screen, self.stiffness = _NO_SCREEN, self.gram.diagonal().copy()
        else:
            self.screen = surveyed(columns_of(A), y)
            self.gradient, self.stiffness = self.screen.gradients.copy(), self.screen.norms**2

    @property
    def columns(self) -> Floats:
        """Aᵀ, with contiguous rows if there is such a copy."""
        return self.screen.columns if self.gram is None else self.A.T

    @cached_property
    def _contiguous_columns(self) -> Floats:
        return read_only(np.ascontiguousarray(self.columns))

    def _coordinates(self, course: Course) -> Coordinates:
        coordinates = Coordinates(self.stiffness, np.empty_like(self.stiffness))
        find_entries(coordinates, course.form, course.a)
        return coordinates

    def anneal(self, course: Course, solution: Floats, lam: float) -> None:
        """Follow the course from the solution at a larger λ, such as x = 0 at λ_max."""
        first = max(course.lams[0], LONGEST_STEP * lam)
        self._follow(course, self._coordinates(course), solution.copy(), first)

    def descend(self, course: Course, start: Floats) -> None:
        """Reach the course's first λ by plain sweeps from ``start``, and anneal from there.

        Newton steps take over only once the sweeps have settled in a basin.
        """
        coordinates, goal = self._coordinates(course), goal_at(course, course.lams[0])
        columns = self._contiguous_columns
        x = np.where(self.stiffness > 0, start, 0.0)
        residual, rough = self.y - x @ columns, goal._replace(tol=max(1e-3 * goal.lam, goal.tol))
        plain_descent(columns, residual, x, coordinates, rough, course.max_sweeps)
        if np.count_nonzero(x) <= self.y.size or self.gram is not None:
            self._follow(course, coordinates, x, goal.lam)
            return
        # The Hessian on so large a support is singular, and may not fit in memory.
        for k, lam in enumerate(course.lams):
            goal = goal_at(course, lam)
            done = plain_descent(columns, residual, x, coordinates, goal, course.max_sweeps)
            course.coef[k] = x
            course.status[k] = Status.CONVERGED if done else Status.OUT_OF_ITERATIONS

    def _follow(self, course: Course, coordinates: Coordinates, start: Floats, lam: float) -> None:
        rows, count = self.A.shape
        screen = self.screen
        if self.gram is not None:
            gradient = self.gradient - self.gram @ start
            working = WorkingSet(self.gram, np.arange(count), start, gradient, np.array([count]))
        else:
            support = np.flatnonzero(start)
            size = support.size
            working = empty_working_set(min(count, size + min(rows + 72, 1240)))
            with np.errstate(divide="ignore"):
                np.divide(coordinates.entry, screen.norms, out=screen.bar)
            if size:
                chosen, x = screen.columns[support], start[support]
                working.gram[:size, :size] = chosen @ chosen.T
                working.gradient[:size] = chosen @ (self.y - x @ chosen)
                working.column[:size], working.x[:size], working.size[0] = support, x, size
                screen.bar[support] = math.inf
        follow(working, screen, coordinates, course, lam)
