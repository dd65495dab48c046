"""The recovery page: phase boundaries on the (ρ, α) plane, and how noise rounds them."""

from dataclasses import replace

from sparsephase.app.fields import Flag
from sparsephase.app.figures import recovery as figures
from sparsephase.app.figures.recovery import Edge
from sparsephase.app.pages import common
from sparsephase.app.pages.common import recovery_penalty
from sparsephase.app.pages.recovery import noiseless, noisy
from sparsephase.app.pages.recovery.setting import chosen_fields, close_up, rhos, top_alpha
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    PENALTY,
    RHO,
    SIGNAL,
    SIGNAL_VAR,
    TAU,
    A,
    least_a,
)
from sparsephase.app.tasks.boundaries import (
    PRIOR,
    REACHABLE,
    SHAPE,
    BayesBoundary,
    Boundary,
    PriorBoundary,
)
from sparsephase.app.tasks.problems import MATRIX
from sparsephase.app.ui.colors import ACCENT, PENALTY_COLORS
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.theory import L1, PENALTIES, Horseshoe

_ALWAYS_DRAWN = (L1.name, Horseshoe.name)
_ON_REQUEST = [name for name in PENALTIES if name not in _ALWAYS_DRAWN]

EVERY_PENALTY = Flag(
    name="all", label="Every penalty", help="Draw SCAD and MCP too, at the λ and a below."
)
BAYES = Flag(
    name="bayes",
    label="Bayes-optimal AMP",
    help="The same, for AMP that knows the signal's law.",
)


def _drawn(state: State) -> list[str]:
    return [
        name for name in PENALTIES if name in (*_ALWAYS_DRAWN, state["penalty"]) or state["all"]
    ]


def _uses_lam_and_a(state: State) -> bool:
    return any(name in _ON_REQUEST for name in _drawn(state))


def _a_range(state: State) -> dict[str, float]:
    return {"low": max(0.01, *(least_a(name, regression=False) for name in _drawn(state)))}


def _edges(state: State, results: Results) -> dict[str, Edge]:
    grid = {"rho": rhos(100), "alpha": None}
    edges = {
        name: Edge(
            PENALTIES[name].label,
            PENALTY_COLORS[name],
            results.now(Boundary.of(state, **grid, **chosen_fields(state, name))),
        )
        for name in _drawn(state)
    }
    if state["prior"] != PRIOR.default:
        edges["prior"] = Edge(
            PRIOR.options[state["prior"]],
            ACCENT,
            results.now(PriorBoundary.of(state, **grid)),
        )
    return edges


def _python(state: State) -> str:
    penalty = recovery_penalty(state, state["penalty"])
    return (
        f"from sparsephase.theory import {type(penalty).__name__}, alpha_c, fpr, kappa\n\n"
        f"bias = kappa({penalty!r}, {state['signal_var']}, {state['signal']!r})\n"
        f"print(alpha_c({state['rho']}, bias), fpr({state['alpha']}, {state['rho']}, bias))"
    )


def view(state: State, results: Results) -> View:
    rho, alpha, top = state["rho"], state["alpha"], top_alpha(state)
    edges = _edges(state, results)
    layer, rest = (
        noisy.view(state, results) if state["noise"] else noiseless.view(state, results, edges)
    )
    bayes = (
        results.now(BayesBoundary.of(state, rho=rhos(40), signal_var=1)) if state["bayes"] else None
    )
    shape = ("tau",) if state["penalty"] == Horseshoe.name else ("lam", "a")
    return replace(
        rest,
        figures={
            "plane": figures.plane(
                edges,
                bayes,
                layer,
                rho,
                alpha,
                top,
                state["signal"],
                label_regions=not state["noise"],
            ),
            "fpr": figures.false_positives(edges, rho, alpha, top),
            "scores": figures.scores([recovery_penalty(state, name) for name in _drawn(state)]),
            **rest.figures,
        },
        links=rest.links
        if state["noise"]
        else {"Up close": close_up(state, **{name: state[name] for name in shape})},
        commands=[
            common.command(
                "boundary --reachable",
                state,
                "penalty",
                *shape,
                "rho",
                "alpha",
                "signal_var",
                "signal",
            )
        ],
        python=_python(state),
    )


PAGE = Page(
    path="recovery",
    title="Recovery",
    sections=[
        Section("Problem", [replace(RHO, default=0.1), replace(ALPHA, default=0.3), NOISE]),
        Section(
            "Estimator",
            [
                replace(
                    PENALTY,
                    default=Horseshoe.name,
                    help="The one that the verdict and the simulation use.",
                ),
                TAU,
                EVERY_PENALTY,
                Control(LAM, when=_uses_lam_and_a),
                Control(replace(A, default=3.7), when=_uses_lam_and_a, adapt=_a_range),
            ],
        ),
        Section(
            "Lines",
            [
                Control(replace(REACHABLE, default=True), when=lambda state: not state["noise"]),
                BAYES,
            ],
        ),
        Section("Simulation", common.run_controls(n=300, trials=10)),
        Section(
            "More",
            [
                SIGNAL,
                SIGNAL_VAR,
                MATRIX,
                PRIOR,
                Control(SHAPE, when=lambda state: state["prior"] != PRIOR.default),
            ],
            folded=True,
        ),
    ],
    panels=("plane", "fpr", "scores", "best_tau", "errors"),
    view=view,
)
