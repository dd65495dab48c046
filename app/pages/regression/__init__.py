"""The regression page: the replica solution over the plane of any two parameters."""

from dataclasses import replace

import numpy as np

from sparsephase.app.figures.phase_map import phase_diagram
from sparsephase.app.figures.regression import roc
from sparsephase.app.pages import common
from sparsephase.app.pages.regression import cuts, words
from sparsephase.app.pages.regression.setting import (
    MAP_CONTROLS,
    Setting,
    estimator_controls,
    read_setting,
)
from sparsephase.app.parameters import LAM, LOSS, PENALTY, SIGNAL, A, is_logistic
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks import maps, replicas
from sparsephase.app.tasks.regression import SOLVER
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.theory import Phase


def _plane(at: Setting, results: Results) -> Arrays:
    x, y = (30 if name == LAM.name else 10 if at.best_lam else 12 for name in at.axes)
    steps = results.coarse(x), results.coarse(y)
    coarse = maps.plane(*at.model, at.spans, steps, at.best_lam, rough=True)
    return results.refined(coarse, maps.plane(*at.model, at.spans, (at.size, at.size), at.best_lam))


def _lams_at(at: Setting, results: Results) -> list[float]:
    """Where the AT line is. While a slider moves, this is read off the curve along λ."""
    if at.penalty.is_convex():
        return []
    if exact := results.later(replicas.crossings(*at.model)):
        return exact["lam_at"].tolist()
    curve = at.curves[at.name]
    before = np.flatnonzero(np.diff(curve["phase"] == Phase.STABLE))
    return np.sqrt(curve["lam"][before] * curve["lam"][before + 1]).tolist()


def view(state: State, results: Results) -> View:
    at, notes = read_setting(state, results), common.matrix_notes(state)
    here = results.now(replicas.solutions(*at.model, [at.penalty.lam]))
    if here["others"][0]:
        notes.append("Another solution is stable here, but annealing leads to the one shown.")
    on_lam = LAM.name in at.axes
    cut = (cuts.along_lam if on_lam else cuts.along_x)(at, state, results, notes)
    lams_at, plane, best = _lams_at(at, results), _plane(at, results), None
    if {*at.axes} == {LAM.name, A.name}:
        best = results.later(replicas.best_point(*at.model)) or {}
    up = at.spans[1]
    placed = [] if on_lam else [{up.name: state[up.name]} | row for row in cut.rows]
    diagram = phase_diagram(
        at.name, plane, state["quantity"], state, best=best, lams_at=lams_at, rows=placed
    )
    if not on_lam and state["quantity"] != LAM.name:
        diagram = replace(diagram, title=f"{diagram.title} at {at.which_lam}")
    return View(
        words.verdict(at, here),
        {"plane": diagram, **cut.figures, "roc": roc(at.name, at.curves, cut.rows * on_lam, here)},
        notes=notes + common.convergence_notes(cut.rows),
        panel_notes={"plane": words.map_notes(at, state, lams_at, best)},
        job=cut.job,
        links=common.close_up_links(state, *at.model, regression=True) if at.lam_in_range else {},
        commands=words.commands(at),
        python=words.python(at),
    )


PAGE = Page(
    path="regression",
    title="Regression",
    sections=[
        Section("Estimator", [LOSS, PENALTY, *estimator_controls()]),
        Section("Problem", common.problem_controls()),
        Section("Matrix", common.matrix_controls()),
        Section("Map", MAP_CONTROLS),
        Section("Simulation", common.run_controls(n=2000)),
        Section("More", [Control(SOLVER, when=lambda s: not is_logistic(s)), SIGNAL], folded=True),
    ],
    panels=("plane", "eps_x", "eps_y", "prediction", "roc"),
    view=view,
)
