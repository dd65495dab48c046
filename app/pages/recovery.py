"""The recovery page: phase boundaries on the (ρ, α) plane, and how noise rounds them."""

from dataclasses import replace

import numpy as np

from sparsephase.app.fields import Flag
from sparsephase.app.figures import recovery as figures
from sparsephase.app.figures.recovery import Edge
from sparsephase.app.pages import common
from sparsephase.app.pages.common import recovery_penalty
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
    in_sentence,
    least_a,
)
from sparsephase.app.requests import Arrays, Row
from sparsephase.app.tasks.boundaries import (
    PRIOR,
    REACHABLE,
    SHAPE,
    BayesBoundary,
    BayesErrors,
    BestTau,
    Boundary,
    LeastErrors,
    PriorBoundary,
    Reach,
)
from sparsephase.app.tasks.plane import NoisyPlane, RecoveryPlane
from sparsephase.app.tasks.problems import MATRIX, penalty_fields
from sparsephase.app.tasks.recovery import half_points
from sparsephase.app.ui.colors import ACCENT, PENALTY_COLORS
from sparsephase.app.ui.page import Control, Page, Results, Section, State, View
from sparsephase.app.ui.state import link
from sparsephase.theory import L1, PENALTIES, Horseshoe, alpha_c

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


def _rhos(count: int) -> tuple[float, ...]:
    """Steps that are short near 0, where the boundaries bend most."""
    return tuple(RHO.low + (RHO.high - RHO.low) * np.linspace(0, 1, count) ** 1.6)


def _steps(low: float, high: float, count: int) -> tuple[float, ...]:
    return tuple(np.linspace(low, high, count))


def _drawn(state: State) -> list[str]:
    return [
        name for name in PENALTIES if name in (*_ALWAYS_DRAWN, state["penalty"]) or state["all"]
    ]


def _uses_lam_and_a(state: State) -> bool:
    return any(name in _ON_REQUEST for name in _drawn(state))


def _a_range(state: State) -> dict[str, float]:
    return {"low": max(0.01, *(least_a(name, regression=False) for name in _drawn(state)))}


def _fields(state: State, name: str | None = None) -> Row:
    return penalty_fields(recovery_penalty(state, name or state["penalty"]))


def _top(state: State) -> float:
    """The α axis ends at 1 unless the slider is beyond it."""
    return next(top for top in (1.0, 2.0, ALPHA.high) if top >= state["alpha"])


def _edges(state: State, results: Results) -> dict[str, Edge]:
    grid = {"rho": _rhos(100), "alpha": None}
    edges = {
        name: Edge(
            PENALTIES[name].label,
            PENALTY_COLORS[name],
            results.now(Boundary.of(state, **grid, **_fields(state, name))),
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


def _noiseless_verdict(state: State, edge: Edge, reached: float) -> str:
    alpha, rho, name = state["alpha"], state["rho"], in_sentence(state["penalty"])
    stable, lasso = float(alpha_c(rho, edge.kappa)), float(alpha_c(rho))
    where = f"At ρ = {rho:g} and α = {alpha:g},"
    if alpha <= rho:
        return f"{where} recovery is impossible: there are no more measurements than non-zeros."
    if alpha <= stable:
        return f"{where} {name} does not recover the signal: it needs α above {reached:.3f}."
    if alpha <= reached:
        return (
            f"{where} the signal is stable under {name} (α_c = {stable:.3f}), "
            f"but AMP finds it only above α = {reached:.3f}."
        )
    if state["penalty"] == L1.name:
        return f"{where} {name} recovers the signal: it needs α above {reached:.3f}."
    other = "and so does ℓ1" if alpha > lasso else "and ℓ1 does not"
    return (
        f"{where} {name} recovers the signal {other}: "
        f"they need α above {reached:.3f} and {lasso:.3f}."
    )


def _noiseless(
    state: State, results: Results, edges: dict[str, Edge]
) -> tuple[figures.Layer, View]:
    edge, chosen = edges[state["penalty"]], _fields(state)
    notes = common.matrix_notes(state, regression=False)
    job = common.offer(lambda: RecoveryPlane.of(state, **chosen), notes)
    rows = results.rows(job) if job else []
    if rows:
        runs, diverged, unfinished = (
            sum(row[key] for row in rows) for key in ("trials", "diverged", "out_of_iterations")
        )
        notes.append(
            f"Of {runs:,} AMP runs, {diverged:,} diverged and {unfinished:,} "
            "ran out of iterations; these count as not recovered."
        )
    reach = None
    if state["reachable"]:
        reach = results.refined(
            *(Reach.of(state, rho=_rhos(count), **chosen) for count in (12, 60))
        )
    picture = job.picture(results.client.read) if job and rows else None
    reached = float(results.now(Reach.of(state, **chosen))["alpha_amp"][0])
    best = results.later(BestTau.of(state, rho=_rhos(25)))
    third = {"best_tau": figures.best_scale(best, state["rho"], state["tau"])}
    layer = figures.noiseless(edge, reach, picture, half_points(rows))
    return layer, View(_noiseless_verdict(state, edge, reached), third, notes=notes, job=job)


def _noisy_verdict(state: State, here: Arrays, lasso: Arrays) -> str:
    name, error = in_sentence(state["penalty"]), here["eps_x"].item()
    if np.isnan(error):
        return f"At this noise {name} has no stable solution: its scale aλ is too small."
    against = f", against {lasso['eps_x'].item():.3g} for ℓ1" * (state["penalty"] != L1.name)
    return (
        f"With noise, recovery is never exact: here {name} reaches ε_x = {error:.3g} "
        f"at λ = {here['lam'].item():.3g}{against}."
    )


def _noisy(state: State, results: Results) -> tuple[figures.Layer, View]:
    name, top, chosen = state["penalty"], _top(state), _fields(state)
    notes = common.matrix_notes(state, regression=True)
    job = common.offer(lambda: NoisyPlane.of(state, **chosen), notes)
    rows = [row for row in (results.rows(job) if job else []) if row["lam"] is not None]
    notes += ["The squares are simulations, on the map's colour scale."] * bool(rows)
    nearest = min((row["rho"] for row in rows), key=lambda rho: abs(rho - state["rho"]), default=0)

    def grid(count: int) -> LeastErrors:
        edge = 0.5 / count
        rho, alpha = (
            _steps(edge, 1 - edge, count),
            _steps(max(top * edge, ALPHA.low), top * (1 - edge), count),
        )
        return LeastErrors.of(state, rho=rho, alpha=alpha, **chosen)

    def cut(key: str) -> Arrays:
        return results.refined(
            *(
                LeastErrors.of(state, alpha=_steps(ALPHA.low, top, count), **_fields(state, key))
                for count in (10, 80)
            )
        )

    ends = figures.error_range(state["noise"], state["signal_var"])
    bayes = results.refined(
        *(BayesErrors.of(state, alpha=_steps(ALPHA.low, top, count)) for count in (10, 160))
    )
    cuts = {key: cut(key) for key in dict.fromkeys([L1.name, name])}
    third = figures.rounded_transition(
        cuts, bayes, name, [row for row in rows if row["rho"] == nearest], state["alpha"], top, ends
    )
    here, lasso = (
        results.now(LeastErrors.of(state, **_fields(state, key))) for key in (name, L1.name)
    )
    layer = figures.noisy(name, results.refined(grid(6), grid(40)), rows, ends)
    at_best = {
        "regression": True,
        "noise": state["noise"],
        "lam": float(f"{here['lam'].item():.4g}"),
        "a": min(float(f"{here['a'].item():.4g}"), A.high),
    }
    links = (
        {"Up close": _close_up(state, **at_best)} if LAM.low <= at_best["lam"] <= LAM.high else {}
    )
    return layer, View(
        _noisy_verdict(state, here, lasso),
        {"errors": third},
        notes=notes + common.convergence_notes(rows),
        job=job,
        links=links,
    )


def _close_up(state: State, **more: object) -> str:
    names = ("penalty", "alpha", "rho", "signal_var", "signal", "matrix", "seed")
    return link("close-up", **{name: state[name] for name in names}, **more)


def _python(state: State) -> str:
    penalty = recovery_penalty(state, state["penalty"])
    return (
        f"from sparsephase.theory import {type(penalty).__name__}, alpha_c, fpr, kappa\n\n"
        f"bias = kappa({penalty!r}, {state['signal_var']}, {state['signal']!r})\n"
        f"print(alpha_c({state['rho']}, bias), fpr({state['alpha']}, {state['rho']}, bias))"
    )


def view(state: State, results: Results) -> View:
    rho, alpha, top = state["rho"], state["alpha"], _top(state)
    edges = _edges(state, results)
    layer, rest = _noisy(state, results) if state["noise"] else _noiseless(state, results, edges)
    bayes = (
        results.now(BayesBoundary.of(state, rho=_rhos(40), signal_var=1))
        if state["bayes"]
        else None
    )
    shape = ("tau",) if state["penalty"] == Horseshoe.name else ("lam", "a")
    return replace(
        rest,
        figures={
            "plane": figures.plane(
                edges, bayes, layer, rho, alpha, top, label_regions=not state["noise"]
            ),
            "fpr": figures.false_positives(edges, rho, alpha, top),
            "scores": figures.scores([recovery_penalty(state, name) for name in _drawn(state)]),
            **rest.figures,
        },
        links=rest.links
        if state["noise"]
        else {"Up close": _close_up(state, **{name: state[name] for name in shape})},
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
