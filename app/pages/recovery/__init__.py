"""The recovery page: phase boundaries on the (ρ, α) plane, and how noise rounds them."""

from dataclasses import replace

from sparsephase.app.fields import Flag
from sparsephase.app.figures import recovery as figures
from sparsephase.app.figures.recovery import Edge
from sparsephase.app.figures.settings import NO_PENALTY
from sparsephase.app.pages import common
from sparsephase.app.pages.common import recovery_penalty
from sparsephase.app.pages.recovery import noiseless, noisy, recipe
from sparsephase.app.pages.recovery.setting import rhos, top_alpha
from sparsephase.app.parameters import (
    ALPHA,
    NOISE,
    RECOVERY_PENALTY,
    RHO,
    SIGNAL,
    SIGNAL_VAR,
    curve_name,
    ensemble_from,
)
from sparsephase.app.tasks.boundaries import (
    PRIOR,
    REACHABLE,
    SHAPE,
    bayes_boundary,
    boundary,
    prior_boundary,
)
from sparsephase.app.tasks.recovery import PASSER
from sparsephase.app.ui.colors import ACCENT
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.theory import PENALTIES

EVERY_PENALTY = Flag(
    name="all", label="Every penalty", help="Draw the others too, at the λ and a below."
)
BAYES = Flag(
    name="bayes",
    label="Bayes-optimal AMP",
    help="The same, for AMP that knows the signal's law.",
)


def _drawn(state: State) -> list[str]:
    return [
        name for name in PENALTIES if name in (figures.FEATURED, state["penalty"]) or state["all"]
    ]


def view(state: State, results: Results) -> View:
    rho, alpha, top = state["rho"], state["alpha"], top_alpha(state)
    penalty, ensemble = model = recovery_penalty(state), ensemble_from(state)
    drawn = common.beside_lasso(recovery_penalty(state, name) for name in _drawn(state))
    edges = {
        name: Edge.of(name, results.now(boundary(one, ensemble, rhos(100))))
        for name, one in drawn.items()
    }
    if state["prior"] != PRIOR.default:
        request = prior_boundary(state["prior"], state["shape"], state["tau"], ensemble, rhos(100))
        text = PRIOR.options[state["prior"]] + ", no ridge" * bool(penalty.ridge)
        edges["prior"] = Edge(
            text, ACCENT, results.now(request), NO_PENALTY | {"tau": state["tau"]}
        )
    if ensemble.noise:
        layer, rest = noisy.view(state, results, *model)
    else:
        layer, rest = noiseless.view(state, results, *model, edges[curve_name(penalty)])
    bayes = results.now(bayes_boundary(ensemble, rhos(40))) if state["bayes"] else None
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
            "scores": figures.scores(list(drawn.values())),
            **rest.figures,
        },
        commands=recipe.commands(state, *model),
        python=recipe.python(*model),
    )


PAGE = Page(
    path="recovery",
    title="Recovery",
    sections=[
        Section("Problem", [replace(RHO, default=0.1), replace(ALPHA, default=0.3), NOISE]),
        Section(
            "Estimator",
            [
                replace(RECOVERY_PENALTY, help="The one that the verdict and the simulation use."),
                EVERY_PENALTY,
                *common.penalty_controls(
                    lambda _: [replace(one, low=0.01) for one in common.IN_RECOVERY],
                    lambda _: False,
                    _drawn,
                ),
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
                *common.matrix_controls(),
                Control(PASSER, when=lambda state: not state["noise"]),
                PRIOR,
                Control(SHAPE, when=lambda state: state["prior"] != PRIOR.default),
            ],
            folded=True,
        ),
    ],
    panels=("plane", "fpr", "scores", "best_tau", "errors"),
    view=view,
)
