"""The close-up page: AMP on one problem, an iteration at a time."""

import math
from dataclasses import replace

import numpy as np
from dash import html

from sparsephase.app.figures import close_up as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import python_lines, simulate_command
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    TAU,
    A,
    least_a,
    make_penalty,
)
from sparsephase.app.requests import Arrays
from sparsephase.app.tables.table import counted
from sparsephase.app.tasks.close_up import CLOSE_UP_N, ONSAGER, REGRESSION, STEPS, TRIAL, CloseUp
from sparsephase.app.tasks.predictions import Evolutions
from sparsephase.app.tasks.problems import MATRIX, penalty_fields
from sparsephase.app.ui.colors import PENALTY_COLORS
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.solvers.status import Status
from sparsephase.solvers.experiments.trials import RECOVERED_MSE
from sparsephase.theory import PENALTIES, Horseshoe

STEP = replace(
    STEPS, name="step", label="Iteration", help="The one that the plots show.", default=10
)
_PREVIEW_N = 200


def _request(state: State) -> CloseUp:
    if state["regression"]:
        chosen = make_penalty(state["penalty"], state["lam"], state["a"], regression=True)
    else:
        chosen = common.recovery_penalty(state, state["penalty"])
    return CloseUp.of(state, **penalty_fields(chosen))


def _preview(request: CloseUp) -> CloseUp:
    """A problem small enough to follow a slider, with a measurement and a non-zero still."""
    return replace(request, n=min(request.n, max(_PREVIEW_N, math.ceil(1 / request.rho))))


def _verdict(request: CloseUp, seen: Arrays, row: int) -> str:
    mse, predicted = seen["mse"][row], seen["mse_theory"][row]
    start = "At" if request.onsager else "Without the Onsager term, at"
    theory = "gives none" if np.isnan(predicted) else f"predicts {predicted:.3g}"
    return (
        f"{start} iteration {row + 1} AMP's error is {mse:.3g} where theory {theory}, with "
        f"{counted(seen['false_positives'][row], 'false positive')} and "
        f"{seen['misses'][row]:,} of {np.count_nonzero(seen['x0']):,} non-zeros missed."
    )


def _ending(request: CloseUp, seen: Arrays) -> str:
    taken = counted(len(seen["mse"]), "iteration")
    if seen["status"] == Status.DIVERGED:
        return f"This run diverges after {taken}."
    if not request.regression and seen["mse"][-1] < RECOVERED_MSE:
        return f"This run recovers the signal within {taken}."
    if seen["status"] == Status.CONVERGED:
        return f"This run converges in {taken}."
    return f"This run has not converged after {taken}."


def view(state: State, results: Results) -> View:
    request = _request(state)
    seen = results.refined(_preview(request), request)
    theory = results.now(request.derive(Evolutions))["mse"][0]
    taken, color = len(seen["mse"]), PENALTY_COLORS[request.penalty]
    row = min(state["step"], taken) - 1

    notes = [_ending(request, seen), *common.matrix_notes(state, regression=True)]
    if seen["x0"].size != request.n:
        notes.insert(0, f"A preview at N = {seen['x0'].size}, while N = {request.n:,} is computed.")
    if np.isnan(theory[-1]):
        notes.append("State evolution ends where the score function stops being continuous.")
    notes.append(
        "AMP is undamped here. One problem strays from the prediction, less so at larger N."
    )
    return View(
        _verdict(request, seen, row),
        {
            "signal": figures.signal(seen, row, color),
            "estimate": figures.estimate(seen, row, color),
            "error": figures.error(seen, row, color, theory),
            "histogram": figures.histogram(seen, row, color),
        },
        notes=notes,
        adapted={
            STEP.name: {
                "high": taken,
                "default": taken if request.regression else min(STEP.default, taken),
            }
        },
        commands=[simulate_command("instance", request)],
        python=python_lines(request),
    )


def _has_tau(state: State) -> bool:
    return state["penalty"] == Horseshoe.name and not state["regression"]


def _has_a(state: State) -> bool:
    return PENALTIES[state["penalty"]].has_a() and not _has_tau(state)


def _usual(state: State, recovery: float, regression: float) -> dict[str, float]:
    return {"default": regression if state["regression"] else recovery}


_STEP_BUTTONS = html.Div(
    [
        html.Button(text, value=by, **attributes(data_step=STEP.name))
        for text, by in (("‹ Previous", "-1"), ("Next ›", "1"))
    ],
    className="buttons",
)

PAGE = Page(
    path="close-up",
    title="Up close",
    sections=[
        Section(
            "AMP",
            [
                REGRESSION,
                # Regression's point is where AMP ends; recovery's is how it gets there.
                Control(STEP, adapt=lambda state: _usual(state, STEP.default, STEP.high)),
                _STEP_BUTTONS,
                ONSAGER,
            ],
        ),
        Section(
            "Problem",
            [
                Control(ALPHA, adapt=lambda state: _usual(state, 0.4, ALPHA.default)),
                Control(RHO, adapt=lambda state: _usual(state, 0.1, RHO.default)),
                Control(
                    NOISE,
                    when=lambda state: state["regression"],
                    adapt=lambda state: {"default": 0.1},
                ),
            ],
        ),
        Section(
            "Estimator",
            [
                replace(PENALTY, default=Horseshoe.name),
                Control(TAU, when=_has_tau),
                Control(
                    LAM,
                    when=lambda state: state["regression"] or _has_a(state),
                    adapt=lambda state: _usual(state, 1.0, 0.5),
                ),
                Control(
                    A,
                    when=_has_a,
                    adapt=lambda state: (
                        _usual(state, 3.7, 5.0)
                        | {"low": least_a(state["penalty"], regression=state["regression"])}
                    ),
                ),
            ],
        ),
        Section(
            "More",
            [
                *(Control(box, compact=True) for box in (CLOSE_UP_N, TRIAL, SEED)),
                STEPS,
                SIGNAL,
                Control(SIGNAL_VAR, adapt=lambda state: _usual(state, 1.0, 5.0)),
                MATRIX,
            ],
            folded=True,
        ),
    ],
    panels=("signal", "estimate", "error", "histogram"),
    view=view,
    grid="even",
)
