"""Regression at the point where theory puts the least reachable error."""

from sparsephase.app.parameters import ALPHA, NOISE, PENALTY, RHO, N
from sparsephase.app.tasks.problems import RUN, Simulation, listed
from sparsephase.app.tasks.regression import WHERE
from sparsephase.solvers.experiments.regression import BestPointTrials


class BestError(Simulation):
    """The least reachable error of each penalty against noise, with its (λ, a)."""

    kind, series = "tuned.BestError", BestPointTrials
    heading = "Best error against noise: {penalty}, " + WHERE
    takes = (listed(PENALTY), listed(NOISE, 0.0001, 0.001, 0.01, 0.1, 1.0), ALPHA, RHO, N, *RUN)
    regression, spans = True, ("lam", "a")
