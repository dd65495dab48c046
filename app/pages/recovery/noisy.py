"""The recovery page with noise: the least reachable error, in theory and by coordinate descent."""

from dataclasses import replace

import numpy as np

from sparsephase.app.figures import recovery as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.recovery.setting import chosen_fields, close_up, top_alpha
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    A,
    in_sentence,
)
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.boundaries import (
    BayesErrors,
    LeastErrors,
)
from sparsephase.app.tasks.plane import NoisyPlane
from sparsephase.app.ui.page import Results, State, View
from sparsephase.theory import L1


def _verdict(state: State, here: Arrays, lasso: Arrays) -> str:
    name, error = in_sentence(state["penalty"]), here["eps_x"].item()
    if np.isnan(error):
        return f"At this noise {name} reaches no stable solution: its scale aλ is too small."
    against = f", against {lasso['eps_x'].item():.3g} for ℓ1" * (state["penalty"] != L1.name)
    return (
        f"With noise, recovery is never exact: here {name} reaches ε_x = {error:.3g} "
        f"at λ = {here['lam'].item():.3g}{against}."
    )


def _map(state: State, count: int) -> LeastErrors:
    """Cells that fill the plane."""
    centres = (np.arange(count) + 0.5) / count
    alphas = np.linspace(
        max(top_alpha(state) * centres[0], ALPHA.low), top_alpha(state) * centres[-1], count
    )
    return LeastErrors.of(state, rho=tuple(centres), alpha=tuple(alphas), **chosen_fields(state))


def _alphas(state: State, count: int) -> tuple[float, ...]:
    return tuple(np.linspace(ALPHA.low, top_alpha(state), count))


def _cut(state: State, results: Results, name: str) -> Arrays:
    """The least error along α, at the current ρ."""
    fine = LeastErrors.of(state, alpha=_alphas(state, 80), **chosen_fields(state, name))
    return results.refined(replace(fine, alpha=_alphas(state, 8), rough=True), fine)


def _links(state: State, here: Arrays) -> dict[str, str]:
    lam, a = (float(f"{here[name].item():.4g}") for name in ("lam", "a"))
    if not LAM.low <= lam <= LAM.high:
        return {}
    where = {"noise": state["noise"], "lam": lam, "a": min(a, A.high)}
    return {"Up close": close_up(state, regression=True, **where)}


def view(state: State, results: Results) -> tuple[figures.Layer, View]:
    name = state["penalty"]
    errors = results.refined(replace(_map(state, 5), rough=True), _map(state, 32))
    notes = common.matrix_notes(state, regression=True)
    job = common.offer(lambda: NoisyPlane.of(state, **chosen_fields(state)), notes)
    # A cell with no reachable point has no λ to run at.
    rows = [row for row in (results.rows(job) if job else []) if row["lam"] is not None]
    if rows:
        notes += [
            "The squares are simulations, on the map's colour scale.",
            *common.convergence_notes(rows),
        ]
    nearest = min((row["rho"] for row in rows), key=lambda rho: abs(rho - state["rho"]), default=0)
    on_cut = [row for row in rows if row["rho"] == nearest]

    cuts = {key: _cut(state, results, key) for key in dict.fromkeys([L1.name, name])}
    bayes = results.refined(*(BayesErrors.of(state, alpha=_alphas(state, n)) for n in (8, 160)))
    here, lasso = (
        results.now(LeastErrors.of(state, **chosen_fields(state, key))) for key in (name, L1.name)
    )

    ends = figures.error_range(state["noise"], state["signal_var"])
    cut = figures.rounded_transition(
        cuts, bayes, name, on_cut, state["alpha"], top_alpha(state), ends
    )
    rest = View(
        _verdict(state, here, lasso),
        {"errors": cut},
        notes=notes,
        job=job,
        links=_links(state, here),
    )
    return figures.noisy(name, errors, rows, ends), rest
