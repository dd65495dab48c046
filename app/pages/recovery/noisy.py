"""The recovery page with noise: the least reachable error, in theory and by coordinate descent."""

from dataclasses import replace

import numpy as np

from sparsephase.app.figures import recovery as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.recovery.setting import top_alpha
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    A,
    curve_name,
    in_sentence,
)
from sparsephase.app.requests import Arrays, Calculation, Row
from sparsephase.app.tasks.boundaries import bayes_errors, least_errors
from sparsephase.app.tasks.plane import NoisyPlane
from sparsephase.app.ui.figure import Figure
from sparsephase.app.ui.page import Results, State, View
from sparsephase.app.wording import rounded
from sparsephase.theory import L1, Ensemble, Penalty


def _verdict(key: str, here: Arrays, lasso: Arrays) -> str:
    name, error = in_sentence(key), here["eps_x"].item()
    if np.isnan(error):
        return f"At this noise {name} reaches no stable solution: its scale aλ is too small."
    against = f", against {rounded(lasso['eps_x'].item())} for ℓ1" * (key != L1.name)
    return (
        f"With noise, recovery is never exact: here {name} reaches ε_x = {rounded(error)} "
        f"at λ = {rounded(here['lam'].item())}{against}."
    )


def _links(state: State, penalty: Penalty, ensemble: Ensemble, here: Arrays) -> dict[str, str]:
    lam, a = (float(f"{here[name].item():.4g}") for name in ("lam", "a"))
    if not LAM.low <= lam <= LAM.high:
        return {}
    tuned = replace(penalty, lam=lam, a=min(a, A.high))
    return common.close_up_links(state, tuned, ensemble, regression=True)


def _cut(
    state: State, results: Results, penalty: Penalty, ensemble: Ensemble, rows: list[Row]
) -> Figure:
    """Along α at the slider's ρ, with the simulations nearest to that."""
    top, few = top_alpha(state), results.coarse(8)

    def along_alpha(one: Penalty, count: int, rough: bool) -> Calculation:
        alphas = np.linspace(ALPHA.low, top, count)
        return least_errors(one, ensemble, [ensemble.rho], alphas, rough)

    cuts = {
        key: results.refined(along_alpha(one, few, True), along_alpha(one, 80, False))
        for key, one in common.beside_lasso([penalty]).items()
    }
    bayes = results.refined(
        *(bayes_errors(ensemble, np.linspace(ALPHA.low, top, n).tolist()) for n in (few, 160))
    )
    nearest = min((row["rho"] for row in rows), key=lambda rho: abs(rho - state["rho"]), default=0)
    on_cut = [row for row in rows if row["rho"] == nearest]
    return figures.rounded_transition(cuts, bayes, curve_name(penalty), on_cut, state["alpha"], top)


def view(
    state: State, results: Results, penalty: Penalty, ensemble: Ensemble
) -> tuple[figures.Layer, View]:
    name, top = curve_name(penalty), top_alpha(state)

    def cells(count: int, rough: bool) -> Calculation:
        centres = (np.arange(count) + 0.5) / count
        alphas = np.linspace(max(top * centres[0], ALPHA.low), top * centres[-1], count)
        return least_errors(penalty, ensemble, centres, alphas, rough)

    errors = results.refined(cells(results.coarse(5), True), cells(32, False))
    notes = common.matrix_notes(state)
    job = common.offer(lambda: NoisyPlane(penalty, ensemble, **common.run_options(state)), notes)
    # A cell with no reachable point has no λ to run at.
    rows = [row for row in (results.rows(job) if job else []) if row["lam"] is not None]
    if rows:
        notes += [
            "The squares are simulations, on the map's colour scale.",
            *common.convergence_notes(rows),
        ]
    point = [ensemble.rho], [ensemble.alpha]
    here, lasso = (results.now(least_errors(one, ensemble, *point)) for one in (penalty, L1()))

    ends = figures.error_range(state["noise"], state["signal_var"])
    has_cut = results.has_time_for("errors", costly=False)
    rest = View(
        _verdict(name, here, lasso),
        {"errors": _cut(state, results, penalty, ensemble, rows)} if has_cut else {},
        notes=notes,
        job=job,
        links=_links(state, penalty, ensemble, here),
    )
    return figures.noisy(name, errors, rows, ends), rest
