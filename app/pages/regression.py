"""The regression page: the replica solution over the (λ, a) plane."""

import numpy as np

from sparsephase.app.fields import Choice
from sparsephase.app.figures import regression as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import command_line, theory_imports
from sparsephase.app.parameters import (
    LAM,
    PENALTY,
    REGRESSION_MODEL,
    SIGNAL,
    A,
    curve_name,
    ensemble_from,
    in_sentence,
    penalty_from,
)
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks import replicas
from sparsephase.app.tasks.regression import SOLVER, Regression
from sparsephase.app.ui.page import Page, Results, Section, State, View
from sparsephase.theory import L1, Ensemble, Penalty, Phase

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


def _verdict(name: str, here: Arrays, lasso: Arrays) -> str:
    name, phase = in_sentence(name), here["phase"][0]
    if phase == Phase.NONE:
        return f"Here {name} has no replica-symmetric solution: raise λ to find one."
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


def _python(penalty: Penalty, ensemble: Ensemble) -> str:
    return theory_imports(penalty, "Ensemble", "at_crossings", "solve_replica") + (
        f"penalty = {penalty!r}\nensemble = {ensemble!r}\n"
        "print(solve_replica(penalty, ensemble), at_crossings(penalty, ensemble))"
    )


def view(state: State, results: Results) -> View:
    penalty, ensemble = model = penalty_from(state), ensemble_from(state)
    name, lam, drawn = curve_name(penalty), penalty.lam, common.beside_lasso([penalty])
    curves = {key: results.now(replicas.curve(one, ensemble)) for key, one in drawn.items()}
    here = results.now(replicas.solutions(*model, [lam]))
    ends = figures.lam_axis(curves[L1.name], lam).range or (LAM.low, LAM.high)
    a_high = 50 if penalty.a <= 50 else A.high
    coarse, fine = (replicas.plane(*model, steps, ends, a_high) for steps in ((30, 12), (100, 100)))
    plane, best = results.refined(coarse, fine), results.later(replicas.best_point(*model))

    notes = common.matrix_notes(state)
    if here["others"][0]:
        notes.append("Another solution is stable here, but annealing leads to the one shown.")
    on_plane = []
    if best and best["a"] > a_high and penalty.has_a():
        on_plane.append(f"The best point is above the plot, at a = {best['a']:.3g}: almost convex.")
    options = common.run_options(state, "solver", lam=simulated_lams(curves[name]))
    job = common.offer(lambda: Regression(*model, **options), notes)
    rows = results.rows(job) if job else []
    flat = common.flat(*model, regression=True)
    return View(
        _verdict(name, here, curves[L1.name]),
        {
            "plane": figures.phase_diagram(name, plane, best, state["quantity"], (lam, penalty.a)),
            "eps_x": figures.error_against_lam(name, curves, "eps_x", rows, lam),
            "eps_y": figures.error_against_lam(name, curves, "eps_y", rows, lam),
            "roc": figures.roc(name, curves, rows, here),
        },
        notes=notes + common.convergence_notes(rows),
        panel_notes={"plane": on_plane},
        job=job,
        links=common.close_up_links(state, *model, regression=True),
        commands=[
            command_line("replica", flat),
            command_line("at-line", {key: value for key, value in flat.items() if key != "lam"}),
        ],
        python=_python(*model),
    )


PAGE = Page(
    path="regression",
    title="Regression",
    sections=[
        Section(
            "Estimator",
            [PENALTY, *common.penalty_controls(lambda _: common.IN_REGRESSION, lambda _: True)],
        ),
        Section("Problem", [*REGRESSION_MODEL, common.REGRESSION_SIGNAL_VAR]),
        Section("Matrix", common.matrix_controls()),
        Section("Map", [QUANTITY]),
        Section("Simulation", common.run_controls(n=2000)),
        Section("More", [SOLVER, SIGNAL], folded=True),
    ],
    panels=("plane", "eps_x", "eps_y", "roc"),
    view=view,
)
