"""What both halves of the recovery page read from its controls."""

import numpy as np

from sparsephase.app.pages.common import recovery_penalty
from sparsephase.app.parameters import (
    ALPHA,
    RHO,
)
from sparsephase.app.requests import Row
from sparsephase.app.tasks.problems import penalty_fields
from sparsephase.app.ui.page import State
from sparsephase.app.ui.state import link


def rhos(count: int) -> tuple[float, ...]:
    """Steps that are short near 0, where the boundaries bend most."""
    return tuple(RHO.low + (RHO.high - RHO.low) * np.linspace(0, 1, count) ** 1.6)


def chosen_fields(state: State, name: str | None = None) -> Row:
    return penalty_fields(recovery_penalty(state, name or state["penalty"]))


def top_alpha(state: State) -> float:
    """The α axis ends at 1 unless the slider is beyond it."""
    return next(top for top in (1.0, 2.0, ALPHA.high) if top >= state["alpha"])


def close_up(state: State, **more: object) -> str:
    names = ("penalty", "alpha", "rho", "signal_var", "signal", "matrix", "seed")
    return link("close-up", **{name: state[name] for name in names}, **more)
