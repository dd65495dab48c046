"""A table's path down the standard λ grid, with its approximate LOO error and stability."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from sparsephase.solvers.descent.loo import Tally, cheap_terms
from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.design import Flags, Indices
from sparsephase.solvers.fitting.stability import CALM_STEPS, Stability
from sparsephase.theory.penalties import Floats, Penalty

#: The standard grid: 100 points from λ_max to λ_max/100, and on at that pace to λ_max/10⁸.
USUAL_POINTS = 100
MOST_POINTS = 400
STEP = 0.01 ** (1 / (USUAL_POINTS - 1))


def with_loo(path: Path, descent: Descent, penalty: Penalty, cheap: bool) -> Path:
    """A few points at a time, if the rows are so many that their terms would fill memory."""
    design, parts = descent.design, []
    blocks = min(1 + path.lams.size * design.y.size // 2**21, path.lams.size)
    for points in np.array_split(np.arange(path.lams.size), blocks):
        part = path.take(points) if blocks > 1 else path
        if cheap:
            terms = cheap_terms(descent.training_terms(part), part.sizes, design.intercept)
        else:
            terms = descent.approximate_loo(penalty, part)
        parts.append(part.with_errors(Tally.of(terms, None, design.weights)))
    return reduce(Path.followed_by, parts)


class Walk:
    """In the solver's units. It begins with so many of the grid's points, and any ``extra`` λ."""

    def __init__(
        self,
        descent: Descent,
        penalty: Penalty,
        cheap: bool,
        points: int = 0,
        extra: Floats = np.empty(0),  # noqa: B008 (never changed)
    ) -> None:
        self._descent, self._penalty, self._cheap = descent, penalty, cheap
        self._grid = (descent.lam_max or 1.0) * STEP ** np.arange(MOST_POINTS)
        self._stability = Stability(descent, penalty)
        self._on_grid: Indices = np.empty(0, np.intp)
        points = max(points, int(np.sum(self._grid > extra.min(initial=math.inf))) + 1)
        self.path = self._stretch(np.unique(np.append(self._grid[:points], extra))[::-1], None)

    def go_on(self) -> bool:
        """Take a few more points of the grid, if there are any and it has not run away."""
        lams = self._grid[self._on_grid.size :][: 0 if self.path.ran_away[-1] else CALM_STEPS]
        if lams.size:
            self.path = self.path.followed_by(self._stretch(lams, self.path))
        return lams.size > 0

    def _stretch(self, lams: Floats, before: Path | None) -> Path:
        part = self._descent.solve(self._penalty, lams.copy(), after=before)
        part = replace(part, solutions=part.solutions.used)
        on_grid = np.flatnonzero(np.isin(lams, self._grid))
        self._on_grid = np.append(self._on_grid, on_grid + (before.lams.size if before else 0))
        self._stability.extend(part.take(on_grid))
        return with_loo(part, self._descent, self._penalty, self._cheap)

    def stable(self) -> Flags:
        """A point between two of the grid's is stable if both of them are."""
        path, on_grid = self.path, self._on_grid
        stable = self._stability.stable(path.cv[on_grid], path.sizes[on_grid])
        position = np.interp(np.arange(path.lams.size), on_grid, np.arange(stable.size))
        return stable[np.floor(position).astype(int)] & stable[np.ceil(position).astype(int)]
