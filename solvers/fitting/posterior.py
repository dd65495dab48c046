"""Which of several correlated columns matter: Gibbs sampling of a spike-and-slab posterior.

A path often settles on one column that mimics two true ones, and no test at that solution can
tell. The sampler swaps one column at a time for any other or none, and so leaves such a trap.
The slab is Zellner's g-prior with g sampled too, and every model size is as likely as another.
"""

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.linear import Linear
from sparsephase.solvers.design import Indices
from sparsephase.theory.penalties import Floats

CHAINS = 6
#: In each chain. The first half is left out.
SWEEPS = 24
#: A chain starts from at most so many columns. Each costs their number squared, and it can grow.
LARGEST_START = 200
_G = np.geomspace(2, 2**40, 79)
#: A column with less of its square left, beside the model's, is one of them to within rounding.
_DEPENDENT = 1e-11
#: With a known variance a narrower slab would let in whole blocks, of effects too small to see.
LEAST_KNOWN_G = 20
_MANY_ROWS = 10**7


class _Beside(NamedTuple):
    """What a model leaves: of y's square, of each column's, and of its product with y."""

    residual: float
    own: Floats
    field: Floats


class _Model:
    """Least squares on some columns, and what each other column would add to it."""

    def __init__(self, linear: Linear) -> None:
        A, y, *_ = linear
        remembered = lru_cache(max(2**23 // A.shape[1], 1))
        self._overlaps = remembered(lambda j: linear.overlaps(np.array([j]))[0])
        self._squares, self._fields, self.total = linear.squares(), y @ A, float(y @ y)
        self._cross = np.empty((16, A.shape[1]))
        self.clear()

    def clear(self) -> None:
        self.members: list[int] = []
        self._inverse = np.empty((0, 0))
        self.left = _Beside(self.total, self._squares, self._fields)

    def gains(self, left: _Beside) -> Floats:
        """How much each column would lower the residual; NaN if it cannot be added."""
        return left.field**2 / np.where(left.own > _DEPENDENT * self._squares, left.own, np.nan)

    def add(self, j: int) -> None:
        size, own = len(self.members), self.left.own[j]
        if size == len(self._cross):
            self._cross = np.concatenate([self._cross, self._cross])
        self._cross[size] = self._overlaps(j)
        direction = np.append(-self._inverse @ self._cross[:size, j], 1.0)
        inverse = np.outer(direction, direction / own)
        inverse[:size, :size] += self._inverse
        self._inverse = inverse
        self.members.append(j)
        self.left = self._shifted(direction, -1 / own)

    def without(self, slot: int) -> _Beside:
        return self._shifted(self._inverse[slot], 1 / self._inverse[slot, slot])

    def remove(self, slot: int, left: _Beside) -> None:
        """The last member takes its place. ``left`` is from ``without``."""
        direction, last = self._inverse[slot], len(self.members) - 1
        order = np.arange(last)
        order[slot : slot + 1] = last
        inverse = self._inverse - np.outer(direction, direction / direction[slot])
        self._inverse, self._cross[slot] = inverse[order][:, order], self._cross[last]
        self.members, self.left = [self.members[i] for i in order], left

    def _shifted(self, direction: Floats, scale: float) -> _Beside:
        overlap, left = direction @ self._cross[: direction.size], self.left
        field = float(direction @ self._fields[self.members])
        return _Beside(
            left.residual + scale * field**2,
            left.own + scale * overlap**2,
            left.field + scale * field * overlap,
        )


class Search(NamedTuple):
    #: The columns to try, rising, out of so many in all.
    among: Indices
    total: int
    #: The response's degrees of freedom.
    freedom: int
    start: Indices
    rng: np.random.Generator
    #: Of the noise, if it is known.
    variance: float | None = None


def sample_supports(linear: Linear, search: Search) -> Iterator[list[int]]:
    """Sets of columns from the posterior."""
    among, count, freedom, start, rng, variance = search
    model, most = _Model(linear.among(among)), min(count, freedom // 2 + 1)
    slabs = _G[_G >= LEAST_KNOWN_G] if variance else _G
    if variance:  # as if there were very many more rows, of noise alone
        model.total, freedom = model.total + _MANY_ROWS * variance, freedom + _MANY_ROWS
    for _ in range(CHAINS):
        model.clear()
        for j in among.searchsorted(start[: min(most, LARGEST_START)]).tolist():
            if not math.isnan(model.gains(model.left)[j]):
                model.add(j)
        for sweep in range(SWEEPS):
            unexplained = max(model.left.residual, 0) + model.total / slabs
            spread = (freedom - len(model.members)) * np.log1p(slabs) - freedom * np.log(
                slabs * unexplained
            )
            g = slabs[_draw(spread / 2, rng)]
            if 2 * sweep <= SWEEPS:  # later, a length that followed the model would favour some
                steps = 2 * len(model.members) + 8
            for step in range(steps):
                _resample_one(model, freedom, g, count, most, rng)
                if 2 * sweep >= SWEEPS and step % (steps // 4) == 0:
                    yield among[model.members].tolist()


def _resample_one(
    model: _Model, freedom: int, g: float, count: int, most: int, rng: np.random.Generator
) -> None:
    """Fill a member's place, or half of the time a new one, with any column or with none."""
    members, slot, left = model.members, None, model.left
    if rng.random() < 0.5:
        if not members:
            return
        left = model.without(slot := int(rng.integers(len(members))))
    if (size := len(members) - (slot is not None)) >= most:
        return
    share = model.gains(left) / (max(left.residual, 0) + model.total / g)
    odds = 1 / ((count - size) * math.sqrt(1 + g))  # the prior's, times the way back's
    logs = math.log(odds) - freedom / 2 * np.log1p(-np.minimum(share, 1 - 1e-15))
    j = _draw(np.append(logs, 0.0), rng)
    if slot is not None:
        if j == members[slot]:  # as it mostly is
            return
        model.remove(slot, left)
    if j < logs.size:
        model.add(j)


def _draw(logs: Floats, rng: np.random.Generator) -> int:
    """An index, with odds exp(logs). NaN has none."""
    totals = np.exp(np.fmax(logs - np.fmax.reduce(logs), -700)).cumsum()
    return int(totals.searchsorted(totals[-1] * (1 - rng.random())))
