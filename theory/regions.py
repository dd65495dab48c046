"""Parts of a plane, as lines and outlines."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import contourpy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.theory.penalties import Floats


@dataclass(frozen=True)
class Region:
    """A part of a plane. Both are two rows of coordinates, with NaN between pieces."""

    #: Its border inside the plane.
    line: Floats
    #: Closed outlines, for shading.
    outline: Floats

    def moved(self, change: Callable[[Floats], ArrayLike]) -> "Region":
        """In other coordinates."""
        return Region(*(np.reshape(change(part), (2, -1)) for part in (self.line, self.outline)))

    def __repr__(self) -> str:
        return f"<Region: a line of {self.line.shape[1]} points>"


def _joined(pieces: list[Floats]) -> Floats:
    gap = np.full((1, 2), np.nan)
    return np.concatenate([gap] + [part for piece in pieces for part in (piece, gap)])[1:-1].T


def region(x: ArrayLike, y: ArrayLike, field: Floats) -> Region:
    """Where ``field[y, x]`` is positive."""
    contours = contourpy.contour_generator(
        x, y, field, line_type="Separate", fill_type="OuterOffset"
    )
    polygons = zip(*contours.filled(0.0, np.inf), strict=True)
    rings = [ring for points, offsets in polygons for ring in np.split(points, offsets[1:-1])]
    return Region(_joined([np.asarray(line) for line in contours.lines(0.0)]), _joined(rings))


def bisected(
    inside: NDArray[np.bool_], test: Callable[[float, float], bool], halvings: int
) -> Region:
    """Where ``inside[row, column]`` holds, in units of columns and rows.

    Its border crosses edges of the grid, and ``test(column, row)`` finds where on each.
    """

    @cache
    def on_border(column: float, row: float) -> Floats:
        middle = np.array([column, row])
        if np.isnan(column):
            return middle
        first, last = np.floor(middle), np.ceil(middle)
        at_first = inside[int(first[1]), int(first[0])]
        for _ in range(halvings if (first != last).any() else 0):
            first, last = (middle, last) if test(*middle) == at_first else (first, middle)
            middle = (first + last) / 2
        return middle

    signs = np.where(inside, 1.0, -1.0)
    halfway = region(np.arange(inside.shape[1]), np.arange(inside.shape[0]), signs)
    return halfway.moved(lambda points: np.transpose([on_border(*p) for p in points.T.round(1)]))
