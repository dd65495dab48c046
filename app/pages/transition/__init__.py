"""The transition page: AMP at three sizes, and the finite-size scaling of its success."""

import json
import math
from dataclasses import replace

import numpy as np
from dash import html
from dash.development.base_component import Component

from sparsephase.app.fields import Number
from sparsephase.app.figures import transition as figures
from sparsephase.app.figures.recovery import Edge
from sparsephase.app.figures.transition import Setting
from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import python_lines, simulate_command
from sparsephase.app.pages.transition import words
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    TAU,
    TRIALS,
    A,
    N,
    least_a,
)
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.boundaries import Boundary, Reach
from sparsephase.app.tasks.joined import Transition, rows_of
from sparsephase.app.tasks.predictions import FinalErrors, ScalingFit
from sparsephase.app.tasks.problems import MATRIX, penalty_fields
from sparsephase.app.tasks.recovery import ITERATIONS
from sparsephase.app.ui.colors import PENALTY_COLORS
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.solvers.experiments.scaling import Estimate, Scaling
from sparsephase.theory import L1, PENALTIES, Horseshoe

ALPHA_C = Number(
    name="alpha_c",
    label="Critical α",
    help="The collapse's centre; 0 takes theory's.",
    default=0.0,  # stands for theory's
    low=0,
    high=ALPHA.high,
)
EXPONENT = Number(
    name="exponent",
    symbol="β",
    label="Exponent",
    help="The transition narrows as N to the power −1/β.",
    default=2.0,
    low=0.25,
    high=20,
    scale="log",
    slider=(0.8, 5),
)
SMALLEST_N = replace(
    N, label="Smallest", help="N, 2N and 4N are simulated.", default=250, high=N.high // 4
)


def simulated_alphas(centre: float, n: int) -> tuple[float, ...]:
    """Points across the transition, each a whole M/N at all three sizes."""
    width = math.sqrt(centre * max(1 - centre, 0.02) / (4 * n))  # about that of the largest size
    step = max(round(0.8 * width * n), 1)
    counts = step * (round(centre * n / step) + np.arange(-6, 7))
    return tuple(round(m / n, 8) for m in counts.tolist() if ALPHA.low <= m / n <= 1)


def _window(alphas: tuple[float, ...], reached: float) -> tuple[float, float]:
    """Round ends, which stay put through small moves of a slider."""
    low, high = min(*alphas, reached, 1.0), max(*alphas, reached, 0.0)
    unit = 0.02 if high - low < 0.2 else 0.05
    return unit * math.floor(low / unit - 0.1), unit * math.ceil(high / unit + 0.1)


def _final_errors(state: State, results: Results, setting: Setting, chosen: Row) -> Arrays:
    start = max(setting.window[0], ALPHA.low)
    if setting.reached <= start:
        return {"alpha": np.empty(0), "mse": np.empty(0)}

    def below(count: int, steps: int) -> FinalErrors:
        gaps = (setting.reached - start) * np.linspace(1, 0.08, count) ** 2
        alphas = np.maximum(setting.reached - gaps, start)
        return FinalErrors.of(state, alpha=alphas, steps=steps, **chosen)

    return results.refined(below(6, 80), below(30, 3000))


def _fit(rows: list[Row], results: Results) -> Scaling | None:
    """Its intervals are NaN until the worker has resampled."""
    if not rows:
        return None
    fine = ScalingFit.of(
        {key: [row[key] for row in rows] for key in ("n", "alpha", "trials")},
        recovered=[round(row["recovered"] * row["trials"]) for row in rows],
    )
    resampled = results.later(fine)
    fit = resampled or results.now(replace(fine, resamples=1))
    if not fit["found"]:
        return None
    known = [1, 1, 1] if resampled else [1, math.nan, math.nan]
    alpha_c, exponent, fraction = (Estimate(*fit[key] * known) for key in Scaling._fields[:3])
    return Scaling(alpha_c, exponent, fraction, float(fit["slope"]), float(fit["misfit"]))


def _buttons(fit: Scaling | None) -> list[Component]:
    fitted = fit and {
        ALPHA_C.name: round(fit.alpha_c.value, 4),
        EXPONENT.name: round(fit.exponent.value, 2),
    }
    targets = {"Move to the fit": fitted, "Back to theory": {"alpha_c": None, "exponent": None}}
    return [
        html.Button(text, disabled=not values, **attributes(data_set=json.dumps(values)))
        for text, values in targets.items()
    ]


def _commands(job: Transition, fitted: bool) -> list[str]:
    parts = job.parts()
    near = parts.pop("recovery")
    return [
        *(simulate_command(name, near) for name in ["recovery", *["scaling"] * fitted]),
        *(simulate_command("fpr", part) for part in parts.values()),
    ]


def view(state: State, results: Results) -> View:
    name, n = state["penalty"], state["n"]
    fields = {key: penalty_fields(common.recovery_penalty(state, key)) for key in (L1.name, name)}
    edges = {
        key: Edge(
            PENALTIES[key].label, PENALTY_COLORS[key], results.now(Boundary.of(state, **chosen))
        )
        for key, chosen in fields.items()
    }
    lasso, stable = (edges[key].result["alpha_c"].item() for key in (L1.name, name))
    reached = results.now(Reach.of(state, **fields[name]))["alpha_amp"].item()
    alphas = simulated_alphas(reached, n)
    setting = Setting(name, (n, 2 * n, 4 * n), _window(alphas, reached), stable, reached)

    notes = words.matrix_notes(state)
    # The rate averages over a problem's zeros, so it needs fewer problems than a fraction does.
    beyond = {
        "fpr_alpha": [tenths / 10 for tenths in range(1, 11) if tenths / 10 > lasso + 0.03] or 1.0,
        "fpr_trials": max(state["trials"] // 10, 5),
    }
    job = common.offer(
        lambda: Transition.of(state, alpha=alphas, n=setting.sizes, **beyond, **fields[name]), notes
    )
    rows = results.rows(job) if job else []
    near = rows_of("recovery", rows)
    fit = _fit(near, results)
    centre = round(reached, 4)
    return View(
        words.verdict(state, setting, fit, lasso),
        {
            "mse": figures.errors(
                setting, _final_errors(state, results, setting, fields[name]), near
            ),
            "fpr": figures.false_positives(
                edges, {key: rows_of(key, rows) for key in edges}, state["rho"]
            ),
            "recovered": figures.recovered(setting, near, fit),
            "collapse": figures.scaling(
                setting, near, fit, state["alpha_c"] or centre, state["exponent"]
            ),
        },
        content={"collapse-buttons": _buttons(fit)},
        notes=notes + words.simulation_notes(rows, fit),
        job=job,
        adapted={"alpha_c": {"default": centre, "slider": setting.window}},
        commands=_commands(job, fit is not None) if job else [],
        python=python_lines(job) if job else "",
    )


def _has_lam_and_a(state: State) -> bool:
    return state["penalty"] != Horseshoe.name and PENALTIES[state["penalty"]].has_a()


PAGE = Page(
    path="transition",
    title="Transition",
    sections=[
        Section(
            "Problem",
            [
                replace(RHO, default=0.1),
                replace(PENALTY, default=Horseshoe.name),
                Control(TAU, when=lambda state: state["penalty"] == Horseshoe.name),
                Control(LAM, when=_has_lam_and_a),
                Control(
                    replace(A, default=3.7),
                    when=_has_lam_and_a,
                    adapt=lambda state: {"low": least_a(state["penalty"], regression=False)},
                ),
            ],
        ),
        Section(
            "Collapse", [ALPHA_C, EXPONENT, html.Div(id="collapse-buttons", className="buttons")]
        ),
        Section(
            "Simulation",
            [
                Control(box, compact=True)
                for box in (SMALLEST_N, replace(TRIALS, default=100), SEED)
            ],
        ),
        Section("More", [SIGNAL, SIGNAL_VAR, MATRIX, ITERATIONS], folded=True),
    ],
    panels=("mse", "fpr", "recovered", "collapse"),
    view=view,
    grid="even",
)
