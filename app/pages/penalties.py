"""The penalties page: the experiments of Obuchi and Sakata, for every penalty."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sparsephase.app.fields import Choice, InputError
from sparsephase.app.figures import minima
from sparsephase.app.figures import penalties as figures
from sparsephase.app.figures.regression import lam_axis
from sparsephase.app.pages import best_errors, common
from sparsephase.app.pages.recipes import python_lines, simulate_command
from sparsephase.app.parameters import (
    LAM,
    LOSS,
    PENALTY,
    SIGNAL,
    curve_name,
    in_sentence,
    is_logistic,
    penalty_from,
)
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks import predictions, replicas
from sparsephase.app.tasks.joined import Joined, rows_of
from sparsephase.app.tasks.predictions import round_lams
from sparsephase.app.tasks.regression import SOLVER, STARTS, WHERE, LocalMinima, Regression
from sparsephase.app.ui.figure import Axis
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.wording import rounded, stated
from sparsephase.theory import L1, PENALTIES, Ensemble, Penalty, Phase

EXPERIMENT = Choice(
    name="experiment",
    label="Compare",
    help="Along λ, from random starts, or (with the squared loss) against noise.",
    default="errors",
    options={"errors": "Errors", "minima": "Local minima", "noise": "Noise"},
)


def _curves(penalty: Penalty, ensemble: Ensemble, results: Results) -> tuple[Arrays, Arrays]:
    """A penalty's sketch, which decides what is simulated, and the best curve there is so far."""
    sketch, curve = predictions.sketch(penalty, ensemble), replicas.curve(penalty, ensemble)
    best = results.now(curve) if penalty.is_lasso() else results.refined(sketch, curve)
    return results.now(sketch), best


def _simulated_lams(sketch: Arrays, least: float) -> list[float]:
    """Where the estimate is far from empty and theory has a solution, on a grid that all share."""
    stride = 1 if least > 0.02 else 2
    lam, tp = sketch["lam"][::stride], sketch["tp"][::stride]
    shown = lam > 1.1 * least
    # With few measurements no λ finds many of the non-zeros.
    enough = min(0.15, 0.4 * np.nanmax(tp[shown], initial=0))
    return lam[shown & (tp > enough)].tolist()


def _errors_verdict(curves: figures.Curves, a: float) -> str:
    least = {
        name: curve["eps_x"][curve["reachable"]].min(initial=np.inf)
        for name, curve in curves.items()
    }
    lasso, winner = least[L1.name], min(least, key=lambda name: least[name])
    start = f"At a = {stated(a)}, each at its best reachable λ,"
    if least[winner] > 0.99 * lasso:
        return f"{start} no penalty does clearly better than the LASSO's ε_x = {rounded(lasso)}."
    return (
        f"{start} {in_sentence(winner)} has the least error: ε_x = {rounded(least[winner])}, "
        f"against {rounded(lasso)} for the LASSO."
    )


def _errors(state: State, results: Results) -> View:
    ensemble = common.regression_ensemble(state)
    drawn = common.beside_lasso(penalty_from(state, name) for name in PENALTIES)
    both = {name: _curves(penalty, ensemble, results) for name, penalty in drawn.items()}
    curves = {name: curve for name, (_, curve) in both.items()}
    axis = replace(lam_axis(curves[L1.name], LAM.default), sets=None)
    least = (axis.range or (LAM.low,))[0]
    lams = {name: _simulated_lams(sketch, least) for name, (sketch, _) in both.items()}
    notes = [
        "Lines are theory, dotted where it is unstable and dashed where it is out of reach. "
        "Points are means over the same problems, with standard errors."
    ]

    def make_job() -> Joined:
        run = common.run_options(state, "solver")
        parts = {k: Regression(drawn[k], ensemble, lam=lams[k], **run) for k in drawn if lams[k]}
        if not parts:
            raise InputError("at every λ shown, theory's estimate is empty.")
        ridge = f", γ = {state['ridge']:g}" * bool(state["ridge"])
        heading = f"Penalties by {{solver}}: a = {state['a']:g}{ridge}, {WHERE}"
        return Joined(Regression(L1(), ensemble, **run).title(heading), parts)

    job = common.offer(make_job, notes)
    rows = results.rows(job) if job else []
    return View(
        _errors_verdict(curves, state["a"]),
        figures.compared(curves, {name: rows_of(name, rows) for name in curves}, axis),
        notes=notes + common.convergence_notes(rows),
        job=job,
        commands=[simulate_command("regression", p) for p in job.parts.values()] if job else [],
        python=python_lines(job) if job else "",
    )


def _minima_verdict(name: str, curve: Arrays, rows: list[Row]) -> str:
    crossings, who = minima.at_lams(curve), in_sentence(name)
    if curve["phase"][0] != Phase.STABLE:
        return f"Here {who} is not stable even at λ = {LAM.high:g}: raise a, or lower the signal."
    if not crossings:
        theory = f"Here {who} is stable at every λ, so all starts should end at one minimum"
    else:
        theory = f"As λ falls, {who} loses stability at the AT line, λ = {rounded(crossings[0])}"
    if not rows:
        also = ", or coefficients that run away" * replicas.of_logistic_loss(curve)
        return f"{theory}: below it, expect many local minima{also}." if crossings else f"{theory}."
    if split := [row["lam"] for row in rows if row["minima"] >= 2]:
        return f"{theory}; the starts find two minima or more, on average, from λ = {split[0]:g}."
    most = max(row["minima"] for row in rows)
    return f"{theory}; the starts find {rounded(most)} at most, on average."


def _minima(state: State, results: Results) -> View:
    penalty, ensemble = model = penalty_from(state), common.regression_ensemble(state)
    name, (sketch, curve) = curve_name(penalty), _curves(*model, results)
    lasso = results.now(replicas.curve(L1(), ensemble))
    centre = [*minima.at_lams(sketch), float(lasso["least_error.lam"])][0]
    centre = min(round_lams(5)[2:-2], key=lambda lam: abs(np.log(lam / centre)))
    lams = [lam for lam in round_lams(15) if centre / 2.6 <= lam <= 4.1 * centre]
    notes = ["At finite N, a second minimum appears a little before the AT line."]
    run = common.run_options(state, "starts")
    job = common.offer(lambda: LocalMinima(*model, lam=lams, **run), notes)
    rows = results.rows(job) if job else []
    axis = Axis("λ", (lams[-1] / 1.1, lams[0] * 1.1), log=True, setting="lam")
    return View(
        _minima_verdict(name, curve, rows),
        minima.figures(
            name, curve, rows, axis, state["starts"], state["rho"] * state["signal_var"] / 2
        ),
        notes=notes + common.convergence_notes(rows),
        job=job,
        commands=[simulate_command("minima", job)] if job else [],
        python=python_lines(job) if job else "",
    )


def view(state: State, results: Results) -> View:
    experiments = {"errors": _errors, "minima": _minima, "noise": best_errors.view}
    shown = experiments[state["experiment"]](state, results)
    return replace(shown, notes=[*common.matrix_notes(state), *shown.notes])


def _during(*experiments: str) -> Callable[[State], bool]:
    return lambda state: state["experiment"] in experiments


def _experiments(state: State) -> Row:
    every = EXPERIMENT.options.items()
    return {"options": {k: text for k, text in every if k != "noise" or not is_logistic(state)}}


def _drawn(state: State) -> list[str]:
    return [state["penalty"]] if _during("minima")(state) else list(PENALTIES)


_A, _RIDGE = common.regression_controls(_drawn, without=("tau", "lam"))
_ALPHA, _RHO, _NOISE, _SIGNAL_VAR = common.problem_controls()
_SOLVER = Control(SOLVER, when=lambda state: _during("errors")(state) and not is_logistic(state))
_N, _TRIALS, _SEED = common.run_controls()
_RUN = (
    replace(_N, adapt=lambda state: {"default": 2000} if _during("errors")(state) else {}),
    # Local minima cost a run for every start and every λ.
    replace(_TRIALS, adapt=lambda state: {"default": 10} if _during("minima")(state) else {}),
    _SEED,
)

PAGE = Page(
    path="penalties",
    title="Penalties",
    sections=[
        Section(
            "Experiment",
            [
                LOSS,
                Control(EXPERIMENT, adapt=_experiments),
                Control(PENALTY, when=_during("minima")),
                replace(_A, when=lambda state: _A.when(state) and not _during("noise")(state)),
                _RIDGE,
            ],
        ),
        Section(
            "Problem",
            [
                _ALPHA,
                _RHO,
                replace(_NOISE, when=lambda s: _NOISE.when(s) and not _during("noise")(s)),
                _SIGNAL_VAR,
            ],
        ),
        Section("Simulation", [_SOLVER, *_RUN]),
        Section(
            "More",
            [Control(STARTS, when=_during("minima")), SIGNAL, *common.matrix_controls()],
            folded=True,
        ),
    ],
    panels=(
        *("eps_x", "eps_y", "test_loss", "misclassification", "roc", "tp", "fp", "fdr"),
        *("spread", "minima", "starts", "at"),
        *("best", "gain", "best_lam", "best_a"),
    ),
    view=view,
    grid="even",
)
