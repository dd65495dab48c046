"""Simulations that fill the (ρ, α) plane."""

from dataclasses import replace

from sparsephase.app.parameters import NOISE, RECOVERY_PENALTY, N
from sparsephase.app.requests import Arrays, Reader
from sparsephase.app.tasks.problems import RUN, Simulation, reading
from sparsephase.app.tasks.recovery import ITERATIONS, PASSER
from sparsephase.solvers.experiments.planes import NoisySurvey, RecoverySurvey
from sparsephase.solvers.experiments.recovery import RecoveryTrials
from sparsephase.solvers.experiments.regression import LeastErrorTrials


class RecoveryPlane(Simulation):
    """The recovered fraction, with most trials near the boundary."""

    kind, series, design = "plane.RecoveryPlane", RecoveryTrials, RecoverySurvey
    heading = "Recovery plane: {penalty}, N = {n}"
    takes, spans = (RECOVERY_PENALTY, N, *RUN, ITERATIONS, PASSER), ("alpha", "rho")
    study: RecoverySurvey

    def picture(self, read: Reader) -> Arrays:
        return self.study.picture(reading(read))


class NoisyPlane(Simulation):
    """ε_x by coordinate descent, at each cell's best reachable λ with aλ fixed."""

    kind, series, design = "plane.NoisyPlane", LeastErrorTrials, NoisySurvey
    heading = "Noisy plane: {penalty}, σ² = {noise}, N = {n}"
    takes, spans = (RECOVERY_PENALTY, replace(NOISE, default=0.01), N, *RUN), ("alpha", "rho")
