"""The line through the ring that the small plots show and Simulate runs on."""

from typing import NamedTuple

import numpy as np

from sparsephase.app.figures import regression as figures
from sparsephase.app.pages import common
from sparsephase.app.pages.regression.setting import Setting
from sparsephase.app.parameters import LAM
from sparsephase.app.requests import Arrays, Job, Row
from sparsephase.app.tasks import maps
from sparsephase.app.tasks.joined import Joined
from sparsephase.app.tasks.regression import Regression
from sparsephase.app.ui.figure import Figure
from sparsephase.app.ui.page import Results, State
from sparsephase.theory import Phase
from sparsephase.theory.maps import model_at


class Cut(NamedTuple):
    figures: dict[str, Figure]
    job: Job | None
    rows: list[Row]


def _plotted(at: Setting, state: State) -> dict[str, str]:
    """Each small plot's quantity. The logistic loss has several for one plot: the map's decides."""
    if not at.ensemble.is_logistic:
        return {"eps_x": "eps_x", "eps_y": "eps_y"}
    coloured = state["quantity"] in figures.OF_LOGISTIC
    return {"eps_x": "eps_x", "prediction": state["quantity"] if coloured else "test_loss"}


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


def along_lam(at: Setting, state: State, results: Results, notes: list[str]) -> Cut:
    options = common.run_options(state, "solver", lam=simulated_lams(at.curves[at.name]))
    job = common.offer(lambda: Regression(*at.model, **options), notes)
    rows = results.rows(job) if job else []
    drawn = {
        panel: figures.error_against_lam(at.name, at.curves, key, rows, at.penalty.lam)
        for panel, key in _plotted(at, state).items()
    }
    return Cut(drawn, job, rows)


def _simulated_values(span: maps.Span, cut: Arrays) -> list[float]:
    """Round values over the stretch that has a solution, and a little past it."""
    near = cut["x"][np.convolve(cut["phase"] != Phase.NONE, np.ones(5), "same") > 0]
    stretch = span._replace(low=near[0], high=near[-1]) if near.size else span
    return sorted({float(f"{value:.2g}") for value in stretch.values(10)[1:-1]})


def along_x(at: Setting, state: State, results: Results, notes: list[str]) -> Cut:
    """On a plane without λ. Each point is a simulation of its own, at the held or the best λ."""
    span = at.spans[0]
    coarse = maps.cut(*at.model, span, span.values(20), at.best_lam, rough=True)
    values = _simulated_values(span, results.now(coarse))
    lams = [at.penalty.lam] * len(values)
    if at.best_lam:
        lams = results.now(maps.cut(*at.model, span, values, best_lam=True))["lam"].tolist()
    places = {
        f"{span.name} = {value:g}": {span.name: value, "lam": float(f"{lam:.6g}")}
        for value, lam in zip(values, lams, strict=True)
        if not np.isnan(lam)
    }

    def joined() -> Job:
        options = common.run_options(state, "solver")
        parts = {k: Regression(*model_at(*at.model, **v), **options) for k, v in places.items()}
        title = f"Regression along {span.name}: {at.penalty.label} at {at.which_lam}"
        return Joined(f"{title}, N = {state['n']}", parts)

    job = common.offer(joined, notes)
    rows = [places[row["part"]] | row for row in results.rows(job)] if job else []
    cut = results.refined(coarse, maps.cut(*at.model, span, span.values(150), at.best_lam))
    drawn = {
        panel: figures.error_along(at.name, cut, span, key, rows, state[span.name])
        for panel, key in _plotted(at, state).items()
    }
    return Cut(drawn, job, rows)
