"""The close-up page: AMP or VAMP on one problem, an iteration at a time."""

import math
from dataclasses import replace

import numpy as np
from dash import html

from sparsephase.app.fields import Flag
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
from sparsephase.app.tables.table import counted
from sparsephase.app.tasks.close_up import CLOSE_UP_N, ONSAGER, REGRESSION, STEPS, TRIAL, CloseUp
from sparsephase.app.tasks.predictions import evolution
from sparsephase.app.tasks.recovery import PASSER
from sparsephase.app.ui.colors import color_of
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.wording import rounded
from sparsephase.solvers.experiments.trials import PASSERS, RECOVERED_MSE, passer
from sparsephase.solvers.status import Status
from sparsephase.theory import MATRICES

STEP = replace(
    STEPS, name="step", label="Iteration", help="The one that the plots show.", default=10
)
BESIDE = Flag(
    name="beside",
    label="AMP beside VAMP",
    help="Run both on the same problem, and plot both errors.",
)
_PREVIEW_N = 200
#: Too small to see on a plot of the signal, as a part of its largest entry.
_SPECK = 1e-3


def _request(state: State, n: int, solver: str) -> CloseUp:
    chosen = penalty_from(state) if state["regression"] else common.recovery_penalty(state)
    names = ("seed", "trial", "regression", "steps", *["onsager"] * (solver == "amp"))
    options = {name: state[name] for name in names}
    return CloseUp(chosen, ensemble_from(state), n=n, solver=solver, **options)


def _run(state: State, results: Results, solver: str) -> figures.Run:
    request = _request(state, state["n"], solver)
    # Small enough to follow a slider, with a measurement and a non-zero still.
    small = min(state["n"], max(_PREVIEW_N, math.ceil(1 / state["rho"])))
    seen = results.refined(_request(state, small, solver), request)
    model = request.penalty, request.ensemble
    theory = results.now(evolution(*model, state["steps"], state["regression"], solver))
    return figures.Run(PASSERS[solver], seen, theory["mse"])


def _verdict(state: State, run: figures.Run, row: int) -> str:
    seen = run.seen
    mse, predicted = seen["mse"][row], seen["mse_theory"][row]
    start = "At" if state["onsager"] or run.label != "AMP" else "Without the Onsager term, at"
    theory = "gives none" if np.isnan(predicted) else f"predicts {rounded(predicted)}"
    largest = np.abs(seen["estimate"][row][seen["x0"] == 0]).max(initial=0)
    # On the way to exact recovery, many zeros are still on their way to 0.
    fading = not state["regression"] and 0 < largest < _SPECK * np.abs(seen["x0"]).max()
    false = (
        f"no false positive above {rounded(largest, 2)}"
        if fading
        else counted(seen["false_positives"][row], "false positive")
    )
    return (
        f"{start} iteration {row + 1} {run.label}'s error is {rounded(mse)} "
        f"where theory {theory}, with {false} and "
        f"{seen['misses'][row]:,} of {np.count_nonzero(seen['x0']):,} non-zeros missed."
    )


def _ending(state: State, run: figures.Run) -> str:
    seen = run.seen
    taken = counted(len(seen["mse"]), "iteration")
    if seen["status"] == Status.DIVERGED:
        return f"{run.label} diverges after {taken}."
    if not state["regression"] and seen["mse"][-1] < RECOVERED_MSE:
        return f"{run.label} recovers the signal within {taken}."
    if seen["status"] == Status.CONVERGED:
        return f"{run.label} converges in {taken}."
    return f"{run.label} has not converged after {taken}."


def view(state: State, results: Results) -> View:
    solver = passer(state["solver"], ensemble_from(state))
    request, run = _request(state, state["n"], solver), _run(state, results, solver)
    other = "vamp" if solver == "amp" else "amp"
    runs = [run, _run(state, results, other)] if state["beside"] else [run]
    seen, theory = run.seen, run.theory
    taken, color = len(seen["mse"]), color_of(curve_name(request.penalty))
    row = min(state["step"], taken) - 1

    notes = [*(_ending(state, one) for one in runs), *common.matrix_notes(state)]
    if (size := min(one.seen["x0"].size for one in runs)) != state["n"]:
        notes.insert(0, f"A preview at N = {size}, while N = {state['n']:,} is computed.")
    if state["regression"]:
        notes.append(
            "This page's error is the mean squared error. Regression's ε_x is half of it: "
            f"{rounded(seen['mse'][row] / 2)} here."
        )
    on_error = [
        "Nothing is damped here. One problem strays from the prediction, less so at larger N."
    ]
    if not request.ensemble.family.suits_amp and "AMP" in (one.label for one in runs):
        on_error.append("AMP's state evolution assumes independent entries, which this lacks.")
    if np.isnan(theory[-1]):
        on_error.append("State evolution ends where the score function stops being continuous.")
    return View(
        _verdict(state, run, row),
        {
            "signal": figures.signal(seen, row, color),
            "estimate": figures.estimate(seen, row, color),
            "error": figures.error(runs, row, color),
            "histogram": figures.histogram(run, row, color),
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
            "Algorithm",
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
            "Matrix",
            [
                *common.matrix_controls(),
                PASSER,
                Control(BESIDE, adapt=lambda s: {"default": not MATRICES[s["matrix"]].suits_amp}),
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
            ],
            folded=True,
        ),
    ],
    panels=("signal", "estimate", "error", "histogram"),
    view=view,
    grid="even",
    action="",
)
