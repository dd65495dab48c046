"""Getting a page its fits: at once for a small table, and through a job for a large one."""

import time
from dataclasses import dataclass
from typing import Any

from sparsephase.app.pages.data.controls import a_grid
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tasks.checked import CheckedPaths
from sparsephase.app.tasks.fits import Model, Paths, QuickFit, as_fit
from sparsephase.app.ui.page import Results
from sparsephase.solvers.fitting.fitted import Fit
from sparsephase.theory.losses import SQUARED

#: A path estimated to take longer than this is a job, which can be cancelled and is kept.
QUICK_SECONDS = 0.3
#: How long one view waits for the worker, so that short work never shows as a blank.
PATIENCE_SECONDS = 0.25


class Patience:
    """Asks the worker for results, and waits a short while in all."""

    def __init__(self, results: Results) -> None:
        self._results, self._deadline = results, time.monotonic() + PATIENCE_SECONDS

    def get(self, calculation: Calculation) -> Arrays | None:
        wait = max(self._deadline - time.monotonic(), 0.0)
        result = self._results.client.calculate(calculation, wait)
        self._results.pending |= result is None
        return result


@dataclass(frozen=True)
class Fits:
    #: The diagram's paths by a; None where one is still to come.
    rows: dict[float, Fit | None]
    #: The path on show, and its a: the nearest row stands in until the a asked for is fitted.
    shown: Fit | None
    a: float
    #: A large table's job, which fits what is missing and then runs the check.
    job: Paths | None = None


def gather(model: Model, results: Results, patience: Patience, check: dict[str, Any]) -> Fits:
    grid = (
        () if not model.penalty.has_a() else a_grid(model.penalty.name, model.loss or SQUARED.name)
    )
    job = None
    if model.fit_cost().seconds > QUICK_SECONDS:
        grid = grid[::4]
        job = model.derive(Paths, sure=True, a_values=(model.a, *grid[::-1]))
        known = job.fits(results.client.read)
        if check:
            job = job.derive(CheckedPaths, **check)
        elif known.keys() == set(job.a_values):
            job = None
    else:
        known = _quick_fits(model, grid, results, patience)
        if not results.pending and (sure := results.later(model.derive(QuickFit, sure=True))):
            known[model.a] = as_fit(sure)
    a = min(known, key=lambda a: max(a / model.a, model.a / a), default=model.a)
    return Fits({a: known.get(a) for a in grid}, known.get(a), a, job)


def _quick_fits(
    model: Model, grid: tuple[float, ...], results: Results, patience: Patience
) -> dict[float, Fit]:
    requests = {a: model.at(a).derive(QuickFit) for a in (model.a, *grid[::-1])}
    found = {a: results.client.stored(request) for a, request in requests.items()}
    if not model.upload:
        found[model.a] = results.now(requests[model.a])
    if results.moving and grid and all(found[a] for a in grid):
        results.pending |= found[model.a] is None
    else:
        for a, request in requests.items():
            found[a] = found[a] or patience.get(request)
            if found[a] is None:
                break
    return {a: as_fit(arrays) for a, arrays in found.items() if arrays}
