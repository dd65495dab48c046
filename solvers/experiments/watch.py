"""AMP or VAMP on one problem, step by step, beside what state evolution predicts."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.experiments.instances import Instance
from sparsephase.solvers.experiments.trials import AUTOMATIC, RECOVERED_MSE, passer
from sparsephase.solvers.message_passing.amp import amp
from sparsephase.solvers.message_passing.columns import Singles
from sparsephase.solvers.message_passing.vamp import vamp
from sparsephase.solvers.status import Status
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty
from sparsephase.theory.state_evolution import state_evolution
from sparsephase.theory.vamp import vamp_evolution

BINS = 41
EVOLUTIONS = {"amp": state_evolution, "vamp": vamp_evolution}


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
    solver: str = AUTOMATIC,
) -> Watch:
    """Run without damping, which is what state evolution describes. ``onsager`` is for AMP."""
    x0 = instance.x0
    seen: list[tuple[Floats, Floats]] = []
    options: dict[str, Any] = {"regression": regression, "damping": 0.0, "max_iterations": steps}
    options["trace"] = lambda r, x: seen.append((r - x0, x))
    if (solver := passer(solver, ensemble)) == "vamp":
        result = vamp(instance.A, instance.y, penalty, **options)
    else:
        tol = None if regression else 0.01 * math.sqrt(RECOVERED_MSE) / ensemble.rms_y()
        result = amp(instance.columns, instance.y, penalty, onsager=onsager, tol=tol, **options)
    noises, estimates = np.swapaxes(seen, 0, 1)
    theory = EVOLUTIONS[solver](penalty, ensemble, len(seen), regression=regression)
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
