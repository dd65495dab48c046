"""A 100 × 100 (λ, a) map with its lines, against SciPy's quad and root point by point."""

import time
import warnings
from dataclasses import replace
from functools import partial

import numpy as np
import quadrature
from benchmarks.harness import Row, best_time

from sparsephase.theory import PENALTIES, Ensemble, phase_map

ENSEMBLE = Ensemble(0.5, 0.2, 0.1, 5)
LAMS = np.geomspace(20, 0.001, 100)
SAMPLED_ROWS = (10, 36, 63, 89)


def _by_scipy(family, a, ours):
    """The seconds for one row. Each point starts from the last solution, as ours do."""
    began, start = time.process_time(), None
    for lam, s in zip(LAMS, ours, strict=True):
        with warnings.catch_warnings(action="ignore"):
            found = quadrature.solve(family(lam, a), ENSEMBLE, start)
        if found:
            start = found[:2]
            assert np.isnan(s) or abs(found[1] / s - 1) < 1e-5 or found[2] > 1, (lam, a)
    return time.process_time() - began


def _logistic(family):
    """Each loss on the plane that the Regression page opens with."""

    def seconds(ensemble, *ranges):
        axes = [np.geomspace(*ends, 100) for ends in ranges]
        phase_map(family, ensemble, *axes)
        return best_time(lambda: phase_map(family, ensemble, *axes))[0]

    ours = seconds(Ensemble(2, 0.1, signal_var=100, loss="logistic"), (0.1, 5), (5.001, 200))
    squared = seconds(ENSEMBLE, (0.05, 10), (2.001, 50))
    return Row(f"{family.label} logistic map, 100×100", ours, "The squared loss", squared, 0.25)


def run(data):
    yield from map(_logistic, PENALTIES.values())
    for family in PENALTIES.values():
        if family.is_convex():
            continue
        a_values = np.geomspace(1.001 * family.least_a(), 1000, 100)
        phase_map(family, ENSEMBLE, LAMS, a_values[::33])
        ours, plane = best_time(partial(phase_map, family, ENSEMBLE, LAMS, a_values))
        rows = [_by_scipy(family, a_values[i], plane.solutions.s[i]) for i in SAMPLED_ROWS]
        note = f"SciPy timed on {len(rows)} of the 100 rows"
        yield Row(f"{family.label} map, 100×100", ours, "SciPy", 100 * np.mean(rows), 1000, note)
        laplace = replace(ENSEMBLE, signal="laplace")
        seconds, _ = best_time(partial(phase_map, family, laplace, LAMS, a_values))
        yield Row(f"{family.label} map, Laplace signal", seconds, "Gaussian signal", ours, 1 / 3)
