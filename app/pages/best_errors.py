"""The penalties page's experiment on noise: where SCAD beats the LASSO, and where it need not."""

import numpy as np

from sparsephase.app.figures import best_errors as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.recipes import python_lines, simulate_command
from sparsephase.app.parameters import ensemble_from, penalty_from
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.joined import Joined, rows_of
from sparsephase.app.tasks.predictions import best_points
from sparsephase.app.tasks.tuned import BestError
from sparsephase.app.ui.page import Results, State, View
from sparsephase.app.wording import rounded, stated
from sparsephase.theory import L1, PENALTIES, Ensemble, Penalty, Scad

#: Coarse to fine, in the order that they are computed.
_NOISES = (1e-4, 10, 0.1, 0.01, 1, 0.001, 0.2, 0.5, 0.05, 0.02, 2, 5, 0.005, 0.002, 5e-4, 2e-4)
_SIMULATED = (1e-4, 0.001, 0.01, 0.1, 1, 10)
#: The LASSO is enough where SCAD's error is at least this share of its own.
_ENOUGH = 0.95


def _found_so_far(
    penalties: list[Penalty], ensemble: Ensemble, results: Results
) -> list[list[Arrays]]:
    """By noise, each penalty's best point. That takes the worker a while, so few are asked for."""
    found, missing = [], 0
    for noise in _NOISES:
        asked = [results.later(best_points(one, ensemble, [noise])) for one in penalties]
        if len(ready := list(filter(None, asked))) == len(asked):
            found.append(ready)
        elif (missing := missing + 1) == 2:
            break
    return sorted(found, key=lambda points: points[0]["noise"].item())


def _enough_from(noise: np.ndarray, share: np.ndarray) -> float | None:
    """The noise above which SCAD gains little; None if it still gains at the last."""
    gains = np.flatnonzero(share < _ENOUGH)
    if gains.size == 0:
        return float(noise[0])
    if gains[-1] == noise.size - 1:
        return None
    last = slice(gains[-1], gains[-1] + 2)
    return float(np.exp(np.interp(_ENOUGH, share[last], np.log(noise[last]))))


def _verdict(noise: np.ndarray, share: np.ndarray, enough: float | None) -> str:
    if enough == noise[0]:
        return f"Here the LASSO is enough: SCAD gains under {1 - _ENOUGH:.0%} at every noise shown."
    best = int(np.nanargmin(share))
    factor = f"{1 / share[best]:,.{int(share[best] > 0.1)}f}"
    gain = f"by a factor of {factor} at σ² = {stated(noise[best])}"
    if enough is None:
        return f"Here SCAD beats the LASSO up to the largest noise shown, {gain}."
    return (
        f"SCAD beats the LASSO below a noise of about {rounded(enough, 2)}, {gain}; "
        f"at higher noise the LASSO is enough, within {1 - _ENOUGH:.0%} of SCAD."
    )


def view(state: State, results: Results) -> View:
    ensemble = ensemble_from(state)
    drawn = common.beside_lasso(penalty_from({"ridge": state["ridge"]}, name) for name in PENALTIES)
    best = {L1.name: results.now(best_points(L1(), ensemble, sorted(_NOISES)))}
    others = [name for name in drawn if name != L1.name]
    found = _found_so_far([drawn[name] for name in others], ensemble, results)
    for name, points in zip(others, zip(*found, strict=True), strict=False):
        best[name] = {key: np.concatenate([point[key] for point in points]) for key in points[0]}
    verdict, enough = "Searching the (λ, a) plane for each penalty's best point…", None
    if len(found) == len(_NOISES):
        noise = best[Scad.name]["noise"]
        share = figures.against_lasso(noise, best[Scad.name]["eps_x"], best[L1.name])
        enough = _enough_from(noise, share)
        verdict = _verdict(noise, share, enough)

    notes = [
        "Points are coordinate descent at theory's best (λ, a). Near a recovery boundary, "
        "a finite N lifts them above the line."
    ]

    def make_job() -> Joined:
        run = common.run_options(state) | {"noise": _SIMULATED}
        every = BestError(None, ensemble, ridge=state["ridge"], **run)
        return Joined(every.title(), {k: BestError(p, ensemble, **run) for k, p in drawn.items()})

    job = common.offer(make_job, notes)
    rows = [row for row in (results.rows(job) if job else []) if row["lam"] is not None]
    simulated = {name: rows_of(name, rows) for name in drawn}
    return View(
        verdict,
        figures.figures(best, simulated, enough, waiting=len(found) < 2),
        notes=notes + common.convergence_notes(rows),
        job=job,
        commands=[simulate_command("best", part) for part in job.parts.values()] if job else [],
        python=python_lines(job) if job else "",
    )
