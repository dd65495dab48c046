"""The transition page: recovery at three sizes, and the finite-size scaling of its success."""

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
    OF_ENSEMBLE,
    RECOVERY_PENALTY,
    RHO,
    SEED,
    SIGNAL,
    SIGNAL_VAR,
    TRIALS,
    N,
    curve_name,
    ensemble_from,
    penalty_numbers,
)
from sparsephase.app.requests import Arrays, Calculation, Row
from sparsephase.app.tasks.boundaries import boundary, reach, vamp_reach
from sparsephase.app.tasks.joined import Joined, rows_of
from sparsephase.app.tasks.predictions import final_errors, scaling
from sparsephase.app.tasks.recovery import ITERATIONS, PASSER, FalsePositives, Recovery
from sparsephase.app.ui.controls import attributes
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.solvers.experiments.scaling import Estimate, Scaling
from sparsephase.theory import L1, Ensemble, Penalty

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
_OF_THE_PROBLEM = {"penalty", *OF_ENSEMBLE, *(n.name for n in penalty_numbers(regression=False))}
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


def _final_errors(
    penalty: Penalty, ensemble: Ensemble, results: Results, setting: Setting, solver: str
) -> Arrays:
    start = max(setting.window[0], min(ALPHA.low, setting.reached / 2))

    def below(count: int, steps: int) -> Calculation:
        gaps = (setting.reached - start) * np.linspace(1, 0.08, count) ** 2
        alphas = np.maximum(setting.reached - gaps, start)
        return final_errors(penalty, ensemble, alphas, steps, solver)

    return results.refined(below(6, 80), below(30, 3000))


def _fit(rows: list[Row], results: Results) -> Scaling | None:
    """Its intervals are NaN until the worker has resampled."""
    if not rows:
        return None
    counts = [(r["n"], r["alpha"], round(r["recovered"] * r["trials"]), r["trials"]) for r in rows]
    resampled = results.later(scaling(counts))
    fit = resampled or results.now(scaling(counts, resamples=1))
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


def _commands(job: Joined, fitted: bool) -> list[str]:
    near, *beyond = job.parts.values()
    return [
        *(simulate_command(name, near) for name in ["recovery", *["scaling"] * fitted]),
        *(simulate_command("fpr", part) for part in beyond),
    ]


def view(state: State, results: Results) -> View:
    penalty, ensemble = model = common.recovery_penalty(state), ensemble_from(state)
    name, n, rhos = curve_name(penalty), state["n"], [ensemble.rho]
    drawn = common.beside_lasso([penalty])
    edges = {
        key: Edge.of(key, results.now(boundary(one, ensemble, rhos))) for key, one in drawn.items()
    }
    lasso, stable = (edges[key].result["alpha_c"].item() for key in (L1.name, name))
    solver = common.passer_label(state)
    reached = results.now((vamp_reach if solver == "VAMP" else reach)(*model, rhos))[
        "alpha_amp"
    ].item()
    alphas = simulated_alphas(reached, n)
    setting = Setting(name, (n, 2 * n, 4 * n), _window(alphas, reached), stable, reached, solver)

    notes = words.matrix_notes(state)

    def make_job() -> Joined:
        run = common.run_options(state, "max_iterations", "solver", alpha=alphas, n=setting.sizes)
        near = Recovery(*model, **run)
        # The rate averages over a problem's zeros, so it needs fewer problems than a fraction does.
        beyond = common.run_options(state, "solver") | {
            "alpha": [tenths / 10 for tenths in range(1, 11) if tenths / 10 > lasso + 0.03] or 1.0,
            "n": max(setting.sizes),
            "trials": max(state["trials"] // 10, 5),
        }
        rates = {key: FalsePositives(one, ensemble, **beyond) for key, one in drawn.items()}
        return Joined(
            near.title().replace("Recovery", "Transition", 1), {"recovery": near, **rates}
        )

    job = common.offer(make_job, notes)
    rows = results.rows(job) if job else []
    near = rows_of("recovery", rows)
    fit = _fit(near, results)
    centre = round(reached, 4)
    theory = [common.boundary_command(one, ensemble) for one in reversed(drawn.values())]
    return View(
        words.verdict(state, setting, fit, lasso),
        {
            "mse": figures.errors(
                setting, _final_errors(*model, results, setting, state["solver"]), near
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
        notes=notes + words.simulation_notes(rows, fit, setting, state["max_iterations"]),
        job=job,
        adapted={"alpha_c": {"default": centre, "slider": setting.window}},
        commands=[*theory, *(_commands(job, fit is not None) if job else [])],
        python=python_lines(job) if job else "",
    )


PAGE = Page(
    path="transition",
    title="Transition",
    sections=[
        Section(
            "Problem",
            [
                replace(RHO, default=0.1),
                RECOVERY_PENALTY,
                *common.penalty_controls(lambda _: common.IN_RECOVERY, lambda _: False),
            ],
        ),
        Section(
            "Collapse",
            [
                Control(ALPHA_C, reset_by=_OF_THE_PROBLEM),
                EXPONENT,
                html.Div(id="collapse-buttons", className="buttons"),
            ],
        ),
        Section(
            "Simulation",
            [
                Control(box, compact=True)
                for box in (SMALLEST_N, replace(TRIALS, default=100), SEED)
            ],
        ),
        Section(
            "More", [SIGNAL, SIGNAL_VAR, *common.matrix_controls(), PASSER, ITERATIONS], folded=True
        ),
    ],
    panels=("mse", "fpr", "recovered", "collapse"),
    view=view,
    grid="even",
)
