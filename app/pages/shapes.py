"""One unknown: a penalty's shape, and the estimate that it gives. Lessons start from here."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from sparsephase.app.fields import Number
from sparsephase.app.figures.settings import of_penalty
from sparsephase.app.parameters import (
    LAM,
    PENALTY,
    RIDGE,
    A,
    curve_name,
    in_sentence,
    label_of,
)
from sparsephase.app.ui.colors import MUTED, color_of
from sparsephase.app.ui.figure import Axis, Figure, Trace, cursor, line
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.wording import rounded, stated
from sparsephase.theory import L1, PENALTIES, Penalty, Scad
from sparsephase.theory.penalties import Floats

_REACH = 8.0
_INPUTS = np.linspace(-_REACH, _REACH, 641)

OBSERVED = Number(
    name="r",
    symbol="r",
    label="Observation",
    help="One noisy look at the unknown.",
    default=3.0,
    low=-_REACH,
    high=_REACH,
)
# With no measurements to share, a may go below regression's limit: the estimate then jumps.
_A = Control(
    replace(A, default=Scad.a, slider=(1.1, 30)),
    when=lambda state: PENALTIES[state["penalty"]].has_a(),
    adapt=lambda state: {
        "low": round(PENALTIES[state["penalty"]].least_a(regression=False) + A.low, 6)
    },
)


def _lines(penalties: Sequence[Penalty], curve: Callable[[Penalty, Floats], Floats]) -> list[Trace]:
    named = {curve_name(penalty): penalty for penalty in penalties}
    return [
        of_penalty(line(_INPUTS, curve(p, _INPUTS), label_of(k), color_of(k)), k)
        for k, p in named.items()
    ]


def view(state: State, results: Results) -> View:
    chosen = PENALTIES[state["penalty"]](state["lam"], state["a"], state["ridge"])
    r = state["r"]
    drawn = [L1(chosen.lam), chosen]
    estimate, span = float(chosen.score(r)), (-_REACH, _REACH)
    bias = f"a bias of {rounded(abs(r - estimate))}" if estimate != r else "no bias"
    outcome = f"gives {rounded(estimate)}, with {bias}" if estimate else "gives exactly 0"
    return View(
        f"From the observation r = {stated(r)}, {in_sentence(curve_name(chosen))} {outcome}.",
        {
            "score": Figure(
                "The estimate",
                Axis("Observation, r", span, sets="r"),
                Axis("Estimate, η(r)", span),
                [
                    line(span, span, "No bias", MUTED, dash="dot", width=1.2),
                    *_lines(drawn, Penalty.score),
                ],
                [cursor(r, estimate)],
            ),
            "penalty": Figure(
                "The penalty",
                Axis("x", span),
                Axis("J(x)", (-0.2, _REACH)),
                _lines(drawn, Penalty.cost),
                [cursor(estimate, float(chosen.cost(estimate)))],
            ),
        },
    )


PAGE = Page(
    path="shapes",
    title="One unknown",
    sections=[
        Section("Estimator", [PENALTY, replace(LAM, slider=(0.1, 5)), _A, RIDGE]),
        Section("Problem", [OBSERVED]),
    ],
    panels=("score", "penalty"),
    view=view,
    grid="even",
    action="",
)
