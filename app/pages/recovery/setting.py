"""What both halves of the recovery page read from its controls."""

from functools import cache

import numpy as np

from sparsephase.app.parameters import (
    ALPHA,
    RHO,
)
from sparsephase.app.ui.page import State


@cache
def rhos(count: int) -> tuple[float, ...]:
    """Steps that are short near 0, where the boundaries bend most."""
    return tuple((RHO.low + (RHO.high - RHO.low) * np.linspace(0, 1, count) ** 1.6).tolist())


def top_alpha(state: State) -> float:
    """The α axis ends at 1 unless the slider is beyond it."""
    return next(top for top in (1.0, 2.0, ALPHA.high) if top >= state["alpha"])
