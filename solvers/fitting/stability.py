"""Where along a λ path local minima compete, and approximate LOO cannot be trusted.

Obuchi and Sakata rule out everything below the first abrupt change of the CV error. That also
rules out steep but smooth falls, so here a change counts only if the non-convexity caused it.
"""

from bisect import bisect
from itertools import pairwise

import numpy as np

from sparsephase.solvers.design import Design, Flags, Indices
from sparsephase.theory.jit import kernel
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

    def __init__(self, design: Design, penalty: Penalty, gram: Floats | None) -> None:
        self._design, self._penalty, self._gram = design, penalty, gram
        self._previous = np.zeros(design.X.shape[1])
        self._ever_active = np.zeros(design.X.shape[1], bool)
        self._jumped: list[bool] = []
        self._bent: list[bool] = []

    def extend(self, lams: Floats, solutions: Floats) -> None:
        """Take the next points. A step can have *jumped* only if the objective is not convex on
        the box between its ends; a point is *bent* if it feels a non-convexity that matters."""
        design, penalty = self._design, self._penalty
        # In units of λ, the knots of J stand still.
        columns = np.flatnonzero(self._ever_active | solutions.any(axis=0))
        points = np.vstack([self._previous[columns], solutions[:, columns] / lams[:, None]])
        seen = np.logical_or.accumulate(points != 0) | self._ever_active[columns]
        self._previous[columns], self._ever_active[columns] = points[-1], True

        def bends(start: Floats, end: Floats) -> Floats:
            least = _least_curvatures(penalty.form, start, end, penalty.a)
            return least * ~design.unpenalised[columns]

        # While the objective is convex in all the columns seen so far, nothing can go wrong.
        convex_points = lams.size
        worst = np.where(design.unpenalised[columns], 0.0, least_curvature(penalty))
        if (worst < 0).any():
            gram = self._gram_of(columns)
            convex_points = bisect(seen[1:], False, key=lambda s: not _is_convex(gram, worst, s))
        self._jumped += [False] * convex_points
        self._bent += [False] * convex_points
        for start, end in pairwise(points[convex_points:]):
            self._jumped.append(not _is_convex(gram, bends(start, end), (start != 0) | (end != 0)))
            self._bent.append(bool((bends(end, end)[end != 0] < 0).any()))

    def _gram_of(self, columns: Indices) -> Floats:
        if self._gram is not None:
            return self._gram[np.ix_(columns, columns)]
        active = self._design.X[:, columns]
        return active.T @ active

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
            if calm[last + 1 : last + 1 + needed].sum() == needed:
                stable[last + 1 : following] = True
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
