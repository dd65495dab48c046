"""The regression page: the replica solution over the (λ, a) plane."""

from dataclasses import replace

import numpy as np

from sparsephase.app.fields import Choice
from sparsephase.app.figures import regression as figures
from sparsephase.app.pages import common
from sparsephase.app.parameters import LAM, PENALTY, SIGNAL, A, in_sentence
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.problems import MATRIX
from sparsephase.app.tasks.regression import SOLVER, Regression
from sparsephase.app.tasks.replicas import BestPoint, Curve, Plane, Solutions
from sparsephase.app.ui.page import Page, Results, Section, State, View
from sparsephase.app.ui.state import link
from sparsephase.theory import L1, PENALTIES, Phase

QUANTITY = Choice(
    name="quantity",
    label="Colour",
    help="The quantity that the map shows.",
    default="eps_x",
    options={
        "eps_x": "Error",
        "eps_y": "Train",
        "eps_loo": "LOO",
        "tp": "TP",
        "fp": "FP",
        "fdr": "FDR",
        "r": "R",
        "at": "AT",
    },
)
_MODEL = ("penalty", "alpha", "rho", "noise", "signal_var", "signal")


def simulated_lams(curve: Arrays) -> tuple[float, ...]:
    """Round values of λ, from the empty estimate to past the best λ or the solution's end."""
    lam = curve["lam"]
    top = lam[np.argmax(curve["tp"] > 0.01)]
    bottom = np.nanmax(
        [lam[curve["phase"] != Phase.NONE].min(initial=top) / 1.3, curve["least_error.lam"] / 10]
    )
    bottom = min(bottom, top / 3)
    lattice = np.logspace(2, -3, 51 if top < 100 * bottom else 26)
    wanted = lattice[(lattice >= max(bottom, LAM.low)) & (lattice <= top)]
    return tuple(float(f"{value:.3g}") for value in wanted) or (LAM.low,)


def _verdict(state: State, here: Arrays, lasso: Arrays) -> str:
    name, phase = in_sentence(state["penalty"]), here["phase"][0]
    if phase == Phase.NONE:
        return f"Here {name} has no replica-symmetric solution: raise λ or a to find one."
    error, best = here["eps_x"][0], float(lasso["least_error.eps_x"])
    if here["s_annealed"][0] > here["s"][0]:
        return (
            f"Here {name} is {'stable but' if phase == Phase.STABLE else 'unstable and'} out of "
            f"reach: annealing is held up before it gets to the predicted ε_x = {error:.3g}."
        )
    if phase == Phase.UNSTABLE:
        return (
            f"Here {name} is unstable: it has many local minima, "
            f"and the predicted ε_x = {error:.3g} is only a guide."
        )
    ratio = error / best
    comparison = (
        "about the same as"
        if abs(ratio - 1) < 0.005
        else f"{1 - ratio:.0%} below"
        if ratio < 0.99
        else f"{ratio:.3g} times"
    )
    return (
        f"Here {name} is stable and finds {here['tp'][0]:.0%} of the non-zeros, "
        f"with ε_x = {error:.3g}: {comparison} the LASSO's best. "
        f"Of its discoveries, {here['fdr'][0]:.0%} are false."
    )


def _python(state: State) -> str:
    family = PENALTIES[state["penalty"]].__name__
    model = ", ".join(f"{name}={state[name]!r}" for name in _MODEL[1:])
    return (
        f"from sparsephase.theory import Ensemble, {family}, at_crossings, solve_replica\n\n"
        f"penalty = {family}(lam={state['lam']}, a={state['a']})\n"
        f"ensemble = Ensemble({model})\n"
        "print(solve_replica(penalty, ensemble), at_crossings(penalty, ensemble))"
    )


def view(state: State, results: Results) -> View:
    name, lam = state["penalty"], state["lam"]
    curves = {name: results.now(Curve.of(state))}
    curves[L1.name] = results.now(Curve.of(state, penalty=L1.name, a=None))
    here = results.now(Solutions.of(state))
    low, high = figures.lam_axis(curves[L1.name], lam).range or (LAM.low, LAM.high)
    fine = Plane.of(state, lam_low=low, lam_high=high, a_high=50 if state["a"] <= 50 else A.high)
    plane = results.refined(replace(fine, lam_steps=30, a_steps=12), fine)
    best = results.later(BestPoint.of(state))

    notes = common.matrix_notes(state, regression=True)
    if here["others"][0]:
        notes.append("Another solution is stable here, but annealing leads to the one shown.")
    if best and best["a"] > fine.a_high and name != L1.name:
        notes.append(f"The best point is above the plot, at a = {best['a']:.3g}: almost the LASSO.")
    job = common.offer(lambda: Regression.of(state, lam=simulated_lams(curves[name])), notes)
    rows = results.rows(job) if job else []
    shared = {key: state[key] for key in (*_MODEL, "lam", "a", "matrix", "seed")}
    return View(
        _verdict(state, here, curves[L1.name]),
        {
            "plane": figures.phase_diagram(name, plane, best, state["quantity"], lam, state["a"]),
            "eps_x": figures.error_against_lam(name, curves, "eps_x", rows, lam),
            "eps_y": figures.error_against_lam(name, curves, "eps_y", rows, lam),
            "roc": figures.roc(name, curves, rows, here),
        },
        notes=notes + common.convergence_notes(rows),
        job=job,
        links={"Up close": link("close-up", regression=True, **shared)},
        commands=[
            common.command("replica", state, *_MODEL, "lam", "a"),
            common.command("at-line", state, *_MODEL, "a"),
        ],
        python=_python(state),
    )


PAGE = Page(
    path="regression",
    title="Regression",
    sections=[
        Section("Estimator", [PENALTY, common.REGRESSION_LAM, common.REGRESSION_A]),
        Section("Problem", [*common.REGRESSION_MODEL, common.REGRESSION_SIGNAL_VAR]),
        Section("Map", [QUANTITY]),
        Section("Simulation", common.run_controls(n=2000)),
        Section("More", [SOLVER, SIGNAL, MATRIX], folded=True),
    ],
    panels=("plane", "eps_x", "eps_y", "roc"),
    view=view,
)
