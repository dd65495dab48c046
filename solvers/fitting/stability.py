"""Where along a λ path local minima compete, and approximate LOO cannot be trusted.

Obuchi and Sakata rule out everything below the first abrupt change of the CV error. That also
rules out steep but smooth falls, so here a change counts only if the non-convexity caused it.
"""

from bisect import bisect
from itertools import pairwise

import numpy as np

from sparsephase.solvers.descent.local_loo import LARGEST_SPARSE_SUPPORT
from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.design import Flags, Indices
from sparsephase.theory.jit import kernel
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats, Form, Penalty
from sparsephase.theory.score import curvature, next_knot

#: A relative change of the CV error. The published rule has the error bar here, which lets too
#: much through in a small sample and too little in a large one.
NOTABLE = 1 / 8
# These count steps of the standard grid, on which λ falls by 4.5% a step.
JUMP_MEMORY = 20
CALM_STEPS = 12
CALM_STEPS_AFTER_SPIKE = 8
CALM_STEPS_IF_TALL = 4


class Stability:
    """Takes a path on the standard grid a few points at a time, and says which are stable."""

    def __init__(self, descent: Descent, penalty: Penalty) -> None:
        self._descent, self._design, self._penalty = descent, descent.design, penalty
        self._last: Path | None = None
        self._ever_active: Indices = np.empty(0, np.intp)
        self._jumped: list[bool] = []
        self._bent: list[bool] = []

    def extend(self, stretch: Path) -> None:
        """Take the next points. A step can have *jumped* only if the objective is not convex on
        the box between its ends; a point is *bent* if it feels a non-convexity that matters."""
        count, earlier = stretch.lams.size, self._ever_active
        worst, form, a = least_curvature(self._penalty), self._penalty.form, self._penalty.a
        if worst >= 0 or not count:
            self._jumped += [False] * count
            self._bent += [False] * count
            return
        path = (self._last or stretch.take(np.array([0]))).followed_by(stretch)
        self._last, used = stretch.take(np.array([-1])), path.solutions.used
        columns = np.union1d(earlier, used.columns)
        is_penalised = ~self._design.unpenalised[columns]
        x, self._ever_active = used.on(columns)[:, is_penalised], (columns := columns[is_penalised])
        # In units of λ, the knots of J stand still.
        points = np.ascontiguousarray(x / path.lams[:, None])
        steps = [_least_curvatures(form, start, end, a) for start, end in pairwise(points)]

        convex = 0
        if self._has_gram(columns):
            gram = self._descent.linear.gram(columns)
            # While the objective is convex in all the columns seen so far, nothing can go wrong.
            seen = np.logical_or.accumulate(points != 0) | np.isin(columns, earlier)
            bends = np.full(columns.size, worst)
            convex = bisect(seen[1:], False, key=lambda among: not _is_convex(gram, bends, among))
            moved = (points[:-1] != 0) | (points[1:] != 0)
            self._jumped += [
                k >= convex and not _is_convex(gram, steps[k], moved[k]) for k in range(count)
            ]
        else:
            along = self._loss_bends(path) + np.vecdot(np.array(steps), np.diff(x, axis=0) ** 2)
            self._jumped += (along < 0).tolist()
        self._bent += [
            k >= convex and bool((_least_curvatures(form, end, end, a)[end != 0] < 0).any())
            for k, end in enumerate(points[1:])
        ]

    def _has_gram(self, columns: Indices) -> bool:
        """Whether one Gram matrix holds all along, and is cheap. If not, convexity is tested only
        along each step, which is where a jump finds the least of it."""
        design = self._design
        is_small = design.loss == SQUARED and columns.size <= LARGEST_SPARSE_SUPPORT
        return design.is_least_squares or is_small

    def _loss_bends(self, path: Path) -> Floats:
        """The loss's second derivative along each step, at its flatter end."""
        z = self._descent.predictors(path)
        curvatures = self._design.loss.curvatures(z)
        least = np.minimum(curvatures[:-1], curvatures[1:])
        return (least * np.diff(z, axis=0) ** 2) @ self._design.row_weights

    def stable(self, cv: Floats, sizes: Indices) -> Flags:
        """Whether each point so far is stable, given its CV error and number of non-zeros."""
        jumped = np.array(self._jumped)
        with np.errstate(invalid="ignore", divide="ignore"):
            irregular = (_spikes(cv) & self._bent) | _costly_jumps(cv, jumped)
        stable = ~np.logical_or.accumulate(irregular)
        # The path can settle again, as the replica solution does at low noise. Past M/2
        # non-zeros a calm path only fits the noise; a tall table has little noise to pick from.
        rows, columns = self._design.X.shape
        calm = ~irregular & ~jumped & (2 * sizes < rows)
        for last, following in pairwise([*np.flatnonzero(irregular), cv.size]):
            if rows >= 4 * columns:
                needed = CALM_STEPS_IF_TALL
            elif jumped[max(last - JUMP_MEMORY, 0) : last + 1].any():
                needed = CALM_STEPS
            else:
                needed = CALM_STEPS_AFTER_SPIKE
            # In a tall table a harmless jump only puts that off.
            starts = range(last + 1, following if rows >= 4 * columns else last + 2)
            if first := next((k for k in starts if calm[k : k + needed].sum() == needed), None):
                stable[first:following] = True
        return stable


def least_curvature(penalty: Penalty) -> float:
    """The least J″ anywhere, or a bound on it."""
    form = penalty.form
    return form.ridge - 1 / (form.a_scale * (penalty.a - form.a_offset))


def _earlier(values: Floats, steps: int) -> Floats:
    return values[np.maximum(np.arange(values.size) - steps, 0)]


def _spikes(cv: Floats) -> Flags:
    """The published rule, for rises only: a nearly singular Hessian inflates the leverages."""
    rises = [cv > _earlier(cv, k) * (1 + (k + 1) * NOTABLE) for k in (1, 2, 3)]
    return np.logical_or.reduce(rises)


def _costly_jumps(cv: Floats, jumped: Flags) -> Flags:
    """Jumps that, with the recent ones, have moved the CV error notably.

    The LOO formula holds the support fixed, so it cannot see what was gained by jumping.
    """
    before = _earlier(cv, 1)
    moves = np.where(jumped, np.fmin(np.abs(cv - before) / np.minimum(cv, before), 1.0), 0.0)
    return jumped & (np.convolve(moves, np.ones(JUMP_MEMORY))[: cv.size] > 3 * NOTABLE)


def _is_convex(gram: Floats, bends: Floats, among: Flags) -> bool:
    if not (bends[among] < 0).any():
        return True
    hessian = gram[among][:, among]
    np.fill_diagonal(hessian, hessian.diagonal() * (1 + 1e-10) + bends[among])
    try:
        np.linalg.cholesky(hessian)
    except np.linalg.LinAlgError:
        return False
    return True


@kernel
def _least_curvatures(form: Form, start: Floats, end: Floats, a: float) -> Floats:
    """The least J″ at λ = 1 that each coordinate meets between two points."""
    least = np.empty(start.size)
    for j in range(start.size):
        w = 0.0 if start[j] * end[j] < 0 else min(abs(start[j]), abs(end[j]))
        high = max(abs(start[j]), abs(end[j]))
        least[j] = curvature(form, high, 1.0, a)
        while w < high:
            least[j] = min(least[j], curvature(form, w, 1.0, a))
            w = next_knot(form, w, 1.0, a)
    return least
