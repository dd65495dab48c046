"""The recovery page without noise: what AMP reaches, in theory and in simulation."""

from sparsephase.app.figures import recovery as figures
from sparsephase.app.figures.recovery import Edge
from sparsephase.app.pages import common
from sparsephase.app.pages.recovery.setting import rhos
from sparsephase.app.parameters import (
    curve_name,
    in_sentence,
)
from sparsephase.app.tasks import boundaries
from sparsephase.app.tasks.plane import RecoveryPlane
from sparsephase.app.ui.page import Results, State, View
from sparsephase.app.wording import stated
from sparsephase.theory import SIGNALS, Ensemble, Penalty, alpha_c


def _verdict(state: State, penalty: Penalty, edge: Edge, reached: float) -> str:
    alpha, rho, name = state["alpha"], state["rho"], in_sentence(curve_name(penalty))
    stable, lasso = float(alpha_c(rho, edge.kappa)), float(alpha_c(rho))
    where = f"At ρ = {stated(rho)} and α = {stated(alpha)},"
    if alpha <= rho and SIGNALS[state["signal"]].continuous:
        return f"{where} recovery is impossible: there are no more measurements than non-zeros."
    if alpha <= stable:
        return f"{where} {name} does not recover the signal: it needs α above {reached:.3f}."
    if alpha <= reached:
        return (
            f"{where} the signal is stable under {name} (α_c = {stable:.3f}), "
            f"but AMP finds it only above α = {reached:.3f}."
        )
    if penalty.is_lasso():
        return f"{where} {name} recovers the signal: it needs α above {reached:.3f}."
    other = "and so does ℓ1" if alpha > lasso else "and ℓ1 does not"
    return (
        f"{where} {name} recovers the signal {other}: "
        f"they need α above {reached:.3f} and {lasso:.3f}."
    )


def view(
    state: State, results: Results, penalty: Penalty, ensemble: Ensemble, edge: Edge
) -> tuple[figures.Layer, View]:
    reach = None
    if state["reachable"]:
        reach = results.refined(
            *(boundaries.reach(penalty, ensemble, rhos(count)) for count in (12, 60))
        )
    notes = common.matrix_notes(state)
    job = common.offer(
        lambda: RecoveryPlane(penalty, ensemble, **common.run_options(state, "solver")), notes
    )
    rows = results.rows(job) if job else []
    if rows:
        notes.append(common.failures_note(rows, common.passer_label(state)))
    picture = job.picture(results.client.read) if job and rows else None
    reached = float(
        results.now(boundaries.reach(penalty, ensemble, [ensemble.rho]))["alpha_amp"][0]
    )
    third = {}
    if not penalty.ridge:  # the best scale is known without one
        best = results.later(boundaries.best_tau(ensemble, rhos(25)))
        third["best_tau"] = figures.best_scale(best, state["rho"], state["tau"])
    links = common.close_up_links(state, penalty, ensemble, regression=False)
    layer = figures.noiseless(edge, reach, picture, rows)
    return layer, View(
        _verdict(state, penalty, edge, reached), third, notes=notes, job=job, links=links
    )
