"""Noiseless recovery on a grid of points, and the false-positive rate."""

from sparsephase.app.fields import Choice, Number
from sparsephase.app.parameters import ALPHA, RECOVERY_PENALTY, RHO, N
from sparsephase.app.tasks.problems import RUN, Simulation, listed
from sparsephase.solvers.experiments.recovery import FprTrials, RecoveryTrials
from sparsephase.solvers.experiments.scaling import half_points, scaling_fit
from sparsephase.solvers.experiments.trials import AUTOMATIC, PASSERS

__all__ = ["ITERATIONS", "PASSER", "FalsePositives", "Recovery", "half_points", "scaling_fit"]

ITERATIONS = Number(
    name="max_iterations",
    label="Iteration limit",
    help="The solver's limit. A run that reaches it counts as not recovered.",
    default=RecoveryTrials.max_iterations,
    low=10,
    high=1_000_000,
    scale="log",
    integer=True,
)
PASSER = Choice(
    name="solver",
    label="Solver",
    help="Automatic is AMP where the matrix suits it, and otherwise VAMP.",
    default=AUTOMATIC,
    options=PASSERS,
)
_FIRST, _LAST = (RECOVERY_PENALTY, listed(RHO, 0.1)), (listed(N, N.default), *RUN, PASSER)


class Recovery(Simulation):
    """The recovered fraction and the error (Nagano–Hukushima Figs. 4–5)."""

    kind, series = "recovery.Recovery", RecoveryTrials
    heading = "Recovery: {penalty}, ρ = {rho}, N = {n}"
    takes = (*_FIRST, listed(ALPHA, 0.24, 0.26, 0.28, 0.3, 0.32, 0.34, 0.36), *_LAST, ITERATIONS)


class FalsePositives(Simulation):
    """The false-positive rate over the recovered trials (Nagano–Hukushima Fig. 3)."""

    kind, series = "recovery.FalsePositives", FprTrials
    heading = "False positives: {penalty}, ρ = {rho}, N = {n}"
    takes = (*_FIRST, listed(ALPHA, 0.35, 0.4, 0.5, 0.6, 0.8), *_LAST)
