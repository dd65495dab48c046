"""Each simulation as one call, run in this process and stored nowhere.

Keywords set ``n``, ``seed`` and the experiment's own options, or override any field of
the penalty or the ensemble. A list gives a row for each of its values.
"""

from collections.abc import Sequence
from typing import Any

from sparsephase.solvers.experiments.planes import NoisySurvey, RecoverySurvey
from sparsephase.solvers.experiments.recovery import FprTrials, RecoveryTrials
from sparsephase.solvers.experiments.regression import (
    BestPointTrials,
    LeastErrorTrials,
    MinimaTrials,
    RegressionTrials,
)
from sparsephase.solvers.experiments.studies import Grid
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.tabular import Rows

TRIALS = 20


def simulate_recovery(
    penalty: Penalty | Sequence[Penalty], ensemble: Ensemble, *, trials: int = TRIALS, **lists: Any
) -> Rows:
    """The fraction of problems that AMP or VAMP recovers, and its error.

    For example ``simulate_recovery(Horseshoe(), ensemble, alpha=[0.25, 0.3], n=500)``.
    """
    return Grid(RecoveryTrials, penalty, ensemble, trials, **lists).run()


def simulate_false_positives(
    penalty: Penalty | Sequence[Penalty], ensemble: Ensemble, *, trials: int = TRIALS, **lists: Any
) -> Rows:
    """The false-positive rate of noiseless recovery, over the recovered problems."""
    return Grid(FprTrials, penalty, ensemble, trials, **lists).run()


def simulate_regression(
    penalty: Penalty | Sequence[Penalty], ensemble: Ensemble, *, trials: int = TRIALS, **lists: Any
) -> Rows:
    """ε_x, ε_y, TP, FP and FDR at each ``lam``, reached by annealing with ``solver``."""
    return Grid(RegressionTrials, penalty, ensemble, trials, **lists).run()


def simulate_minima(
    penalty: Penalty | Sequence[Penalty], ensemble: Ensemble, *, trials: int = TRIALS, **lists: Any
) -> Rows:
    """What coordinate descent finds from ``starts`` random points, at each ``lam``."""
    return Grid(MinimaTrials, penalty, ensemble, trials, **lists).run()


def simulate_best_error(
    penalty: Penalty | Sequence[Penalty], ensemble: Ensemble, *, trials: int = TRIALS, **lists: Any
) -> Rows:
    """Regression at the point of the (λ, a) plane where theory's reachable error is least."""
    return Grid(BestPointTrials, penalty, ensemble, trials, **lists).run()


def simulate_recovery_plane(
    penalty: Penalty, ensemble: Ensemble, *, trials: int = TRIALS, **values: Any
) -> Rows:
    """Recovery over the (ρ, α) plane, with most trials near the boundary. It takes no list."""
    return RecoverySurvey(RecoveryTrials, penalty, ensemble, trials, **values).run()


def simulate_noisy_plane(
    penalty: Penalty, ensemble: Ensemble, *, trials: int = TRIALS, **values: Any
) -> Rows:
    """The error over the (ρ, α) plane, at the best λ with aλ fixed. It takes no list."""
    return NoisySurvey(LeastErrorTrials, penalty, ensemble, trials, **values).run()
