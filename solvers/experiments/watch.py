"""AMP on one problem, step by step, beside what state evolution predicts."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.experiments.instances import Instance
from sparsephase.solvers.experiments.trials import RECOVERED_MSE
from sparsephase.solvers.message_passing.amp import amp
from sparsephase.solvers.message_passing.columns import Singles
from sparsephase.solvers.status import Status
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.state_evolution import state_evolution

BINS = 41


class Watch(NamedTuple):
    """All but the first two have a row for each step that was taken."""

    x0: Floats
    status: Status
    #: With exact zeros. In recovery, values too small to count as errors are zero too.
    estimate: Singles
    false_positives: NDArray[np.int64]
    misses: NDArray[np.int64]
    mse: Floats
    mse_theory: Floats
    #: The root mean square of r − x0.
    s: Floats
    s_theory: Floats
    #: The histogram of r − x0: its bins' centres, its density, and the predicted density.
    centres: Floats
    density: Floats
    gaussian: Floats


def watch(
    instance: Instance,
    ensemble: Ensemble,
    penalty: Penalty,
    steps: int = 100,
    *,
    regression: bool = False,
    onsager: bool = True,
) -> Watch:
    """Run AMP without damping, which is the AMP that state evolution describes."""
    x0 = instance.x0
    seen: list[tuple[Floats, Floats]] = []
    result = amp(
        instance.columns,
        instance.y,
        penalty,
        regression=regression,
        damping=0.0,
        onsager=onsager,
        max_iterations=steps,
        tol=None if regression else 0.01 * math.sqrt(RECOVERED_MSE) / ensemble.rms_y(),
        trace=lambda r, x: seen.append((r - x0, x)),
    )
    noises, estimates = np.swapaxes(seen, 0, 1)
    theory = state_evolution(penalty, ensemble, len(seen), regression=regression)
    mse, s = np.mean((estimates - x0) ** 2, axis=1), np.sqrt(np.mean(noises**2, axis=1))
    if not regression:
        estimates[np.abs(estimates) < math.sqrt(RECOVERED_MSE)] = 0

    # Wide enough for both the histogram and its prediction, unless they are far apart.
    edges = np.outer(np.fmin(np.fmax(s, theory.s), 3 * s), np.linspace(-4, 4, BINS + 1))
    counts = np.array([np.histogram(*pair)[0] for pair in zip(noises, edges, strict=True)])
    centres, sd = (edges[:, 1:] + edges[:, :-1]) / 2, theory.s[:, None]
    return Watch(
        x0,
        result.status,
        estimates.astype(np.float32),
        np.sum((estimates != 0) & (x0 == 0), axis=1),
        np.sum((estimates == 0) & (x0 != 0), axis=1),
        mse,
        theory.mse,
        s,
        theory.s,
        centres,
        counts / (x0.size * np.diff(edges)),
        np.exp(-((centres / sd) ** 2) / 2) / (sd * math.sqrt(2 * math.pi)),
    )
