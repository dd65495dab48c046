"""Words on a map that keep out of each other's way."""

from collections.abc import Sequence

import numpy as np

from sparsephase.app.ui.colors import INK
from sparsephase.app.ui.figure import Axis, Mark, pointer
from sparsephase.theory.penalties import Floats


class Labeller:
    """Puts each pointer's words where they stay inside the plot and clear of earlier marks."""

    #: In pixels, a small plot: what is clear there is clear on a large one.
    SIZE = np.array([340, 260])
    OFFSETS = (
        (-62, 22),
        (-62, -26),
        (62, -26),
        (62, 22),
        (-30, -55),
        (30, -55),
        (-30, 50),
        (30, 50),
    )

    def __init__(self, x: Axis, y: Axis) -> None:
        self._axes = x, y
        self._taken: list[Floats] = []
        self.marks: list[Mark] = []

    def _pixels(self, place: Sequence[float]) -> Floats:
        across, up = (axis.fractions(at) for axis, at in zip(self._axes, place, strict=True))
        return np.array([across, 1 - up]) * self.SIZE

    def put(self, place: Sequence[float], mark: Mark) -> None:
        self._taken.append(self._pixels(place))
        self.marks.append(mark)

    def point(self, place: Sequence[float], text: str) -> None:
        start, lines = self._pixels(place), text.splitlines()
        half = np.array([3.3 * max(map(len, lines)), 9 * len(lines)])
        clear = half + np.array([30, 9])

        def crowding(offset: tuple[int, int]) -> float:
            middle = start + offset
            outside = np.maximum(abs(middle - self.SIZE / 2) + half - self.SIZE / 2, 0).sum()
            overlaps = (np.maximum(clear - abs(middle - one), 0) for one in self._taken)
            return float(outside + sum(overlap.min() for overlap in overlaps))

        offset = min(self.OFFSETS, key=crowding)
        self._taken.append(start + offset)
        self.marks.append(pointer(place[0], place[1], text, INK, *offset))
