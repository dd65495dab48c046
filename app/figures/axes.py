"""Axes that hold still while a slider moves, and a stripe along one."""

import math

from sparsephase.app.ui.colors import MUTED, tint
from sparsephase.app.ui.figure import Axis, Mark


def ceiling(value: float) -> float:
    """The least round number that holds the value: an end of an axis that seldom moves."""
    if not 0 < value < math.inf:
        return 1.0
    power = 10.0 ** math.floor(math.log10(value))
    return next(digit * power for digit in (1, 1.5, 2, 3, 4, 6, 10) if digit * power >= value)


def from_zero(title: str, top: float) -> Axis:
    """A linear axis with a little room under 0, so that points there are whole."""
    return Axis(title, (-top / 25, top))


def shade(x0: float, x1: float) -> Mark:
    """A grey stripe behind the traces."""
    style = {"layer": "below", "fillcolor": tint(MUTED, 0.12), "line": {"width": 0}}
    return {"type": "rect", "x0": x0, "x1": x1, "yref": "paper", "y0": 0, "y1": 1} | style
