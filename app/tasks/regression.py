"""Regression along λ: errors and support, and the local minima that random starts find."""

from sparsephase.app.fields import Choice, Labels, Number
from sparsephase.app.parameters import LAM, LOSS, PENALTY, REGRESSION_MODEL, N
from sparsephase.app.tasks.problems import RUN, Simulation, listed
from sparsephase.solvers import SOLVERS
from sparsephase.solvers.experiments.regression import MinimaTrials, RegressionTrials

SOLVER = Choice(
    name="solver",
    label="Solver",
    help="The algorithm to run.",
    default=RegressionTrials.solver,
    options=Labels(SOLVERS),
)
STARTS = Number(
    name="starts",
    label="Random starts",
    help="How many random starting points each problem is solved from.",
    default=MinimaTrials.starts,
    low=2,
    high=100,
    integer=True,
)
WHERE = "α = {alpha}, ρ = {rho}, σ² = {noise}, N = {n}"
_SWEEP = (PENALTY, listed(LAM, 2.0, 1.4, 1.0, 0.7, 0.5), LOSS, *REGRESSION_MODEL, N, *RUN)


class Regression(Simulation):
    """The errors, TP, FP and FDR along λ, each λ reached by annealing."""

    kind, series = "regression.Regression", RegressionTrials
    heading = "Regression by {solver}: {penalty}, " + WHERE
    takes, regression, most = (*_SWEEP, SOLVER), True, 1000


class LocalMinima(Simulation):
    """Coordinate descent from random starts without annealing, beside the annealed path."""

    kind, series = "regression.LocalMinima", MinimaTrials
    heading = "Local minima: {penalty}, " + WHERE
    takes, regression, most = (*_SWEEP, STARTS), True, 1000
