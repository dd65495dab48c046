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
    NOISE,
    RECOVERY_PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    curve_name,
    ensemble_from,
    penalty_from,
)
from sparsephase.app.requests import Arrays
from sparsephase.app.tables.table import counted
from sparsephase.app.tasks.close_up import CLOSE_UP_N, ONSAGER, REGRESSION, STEPS, TRIAL, CloseUp
from sparsephase.app.tasks.predictions import evolution
from sparsephase.app.ui.colors import color_of
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.solvers.experiments.trials import RECOVERED_MSE
from sparsephase.solvers.status import Status

STEP = replace(
    STEPS, name="step", label="Iteration", help="The one that the plots show.", default=10
)
_PREVIEW_N = 200
#: Too small to see on a plot of the signal, as a part of its largest entry.
_SPECK = 1e-3


def _request(state: State, n: int) -> CloseUp:
    chosen = penalty_from(state) if state["regression"] else common.recovery_penalty(state)
    names = ("seed", "trial", "regression", "onsager", "steps")
    return CloseUp(chosen, ensemble_from(state), n=n, **{name: state[name] for name in names})


def _verdict(state: State, seen: Arrays, row: int) -> str:
    mse, predicted = seen["mse"][row], seen["mse_theory"][row]
    start = "At" if state["onsager"] else "Without the Onsager term, at"
    theory = "gives none" if np.isnan(predicted) else f"predicts {predicted:.3g}"
    largest = np.abs(seen["estimate"][row][seen["x0"] == 0]).max(initial=0)
    # On the way to exact recovery, many zeros are still on their way to 0.
    fading = not state["regression"] and 0 < largest < _SPECK * np.abs(seen["x0"]).max()
    false = (
        f"no false positive above {largest:.1e}"
        if fading
        else counted(seen["false_positives"][row], "false positive")
    )
    return (
        f"{start} iteration {row + 1} AMP's error is {mse:.3g} where theory {theory}, with "
        f"{false} and "
        f"{seen['misses'][row]:,} of {np.count_nonzero(seen['x0']):,} non-zeros missed."
    )


def _ending(state: State, seen: Arrays) -> str:
    taken = counted(len(seen["mse"]), "iteration")
    if seen["status"] == Status.DIVERGED:
        return f"This run diverges after {taken}."
    if not state["regression"] and seen["mse"][-1] < RECOVERED_MSE:
        return f"This run recovers the signal within {taken}."
    if seen["status"] == Status.CONVERGED:
        return f"This run converges in {taken}."
    return f"This run has not converged after {taken}."


def view(state: State, results: Results) -> View:
    request = _request(state, state["n"])
    # Small enough to follow a slider, with a measurement and a non-zero still.
    preview = _request(state, min(state["n"], max(_PREVIEW_N, math.ceil(1 / state["rho"]))))
    seen, model = results.refined(preview, request), (request.penalty, request.ensemble)
    theory = results.now(evolution(*model, state["steps"], state["regression"]))["mse"]
    taken, color = len(seen["mse"]), color_of(curve_name(request.penalty))
    row = min(state["step"], taken) - 1

    notes = [_ending(state, seen), *common.matrix_notes(state)]
    if seen["x0"].size != state["n"]:
        notes.insert(
            0, f"A preview at N = {seen['x0'].size}, while N = {state['n']:,} is computed."
        )
    on_error = [
        "AMP is undamped here. One problem strays from the prediction, less so at larger N."
    ]
    if np.isnan(theory[-1]):
        on_error.append("State evolution ends where the score function stops being continuous.")
    return View(
        _verdict(state, seen, row),
        {
            "signal": figures.signal(seen, row, color),
            "estimate": figures.estimate(seen, row, color),
            "error": figures.error(seen, row, color, theory),
            "histogram": figures.histogram(seen, row, color),
        },
        notes=notes,
        panel_notes={"error": on_error},
        adapted={
            STEP.name: {
                "high": taken,
                "default": taken if state["regression"] else min(STEP.default, taken),
            }
        },
        commands=[simulate_command("instance", request)],
        python=python_lines(request),
    )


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
                RECOVERY_PENALTY,
                *common.penalty_controls(
                    lambda state: (
                        common.IN_REGRESSION if state["regression"] else common.IN_RECOVERY
                    ),
                    lambda state: state["regression"],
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
                *common.matrix_controls(),
            ],
            folded=True,
        ),
    ],
    panels=("signal", "estimate", "error", "histogram"),
    view=view,
    grid="even",
    action="",
)
