"""What one random problem shows: each function solves it and compares with the truth."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.solvers.descent.path import lam_max, solve_path
from sparsephase.solvers.experiments.instances import Instance
from sparsephase.solvers.message_passing.amp import MAX_ITERATIONS, AmpResult, amp
from sparsephase.solvers.message_passing.columns import Columns
from sparsephase.solvers.message_passing.linear import prepare
from sparsephase.solvers.message_passing.vamp import vamp
from sparsephase.solvers.status import Status
from sparsephase.theory.losses import LOGISTIC, SQUARED, Loss
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Penalty

#: Nagano and Hukushima's criterion: recovered means mean((x − x0)²) under this.
RECOVERED_MSE = 1e-14
#: AMP in regression is given up after this many steps without progress.
PATIENCE = 1000
#: Two solutions are the same minimum if their mean squared distance is under this share of x0's.
SAME_MINIMUM = 1e-6


#: As a solver's name: AMP where the matrix suits it, and otherwise VAMP.
AUTOMATIC = "auto"
PASSERS = {AUTOMATIC: "Automatic", "amp": "AMP", "vamp": "VAMP"}


def passer(solver: str, ensemble: Ensemble) -> str:
    """The kind of message passing that this name means for the ensemble's matrix."""
    if solver not in PASSERS:
        raise ValueError(f"solver must be one of {', '.join(PASSERS)} here, not {solver}")
    if solver == AUTOMATIC:
        return "amp" if ensemble.family.suits_amp else "vamp"
    return solver


def recover(
    instance: Instance, penalty: Penalty, limit: int = MAX_ITERATIONS, solver: str = "amp"
) -> AmpResult:
    """Recovery by AMP or VAMP, run until the error is well under the criterion.

    It is never given up early: near the boundary a run can wander for thousands of steps, just as
    a failing one does, and then find the signal.
    """
    rms_y = math.sqrt(np.mean(instance.y**2))
    tol = min(0.2 * math.sqrt(RECOVERED_MSE) / rms_y, 1e-6)
    if solver == "vamp":  # its tol bounds a move, and near the boundary many more are to come
        return vamp(instance.A, instance.y, penalty, max_iterations=limit, tol=tol / 100)
    return amp(instance.columns, instance.y, penalty, max_iterations=limit, tol=tol)


class RecoveryTrial(NamedTuple):
    mse: float
    status: Status
    iterations: int


def recovery_trial(
    instance: Instance, penalty: Penalty, limit: int = MAX_ITERATIONS, solver: str = "amp"
) -> RecoveryTrial:
    x, status, iterations = recover(instance, penalty, limit, solver)
    return RecoveryTrial(float(np.mean((x - instance.x0) ** 2)), status, iterations)


class Scores(NamedTuple):
    """Obuchi and Sakata's measures, one entry per estimate."""

    eps_x: Floats
    eps_y: Floats
    tp: Floats
    fp: Floats
    status: NDArray[np.int8]


def _scores(instance: Instance, estimates: Floats, status: ArrayLike) -> Scores:
    true, found = instance.x0 != 0, estimates != 0
    return Scores(
        np.mean((estimates - instance.x0) ** 2, axis=1) / 2,
        np.array([np.mean((instance.y - instance.columns.times(x)) ** 2) / 2 for x in estimates]),
        found[:, true].mean(axis=1),
        found[:, ~true].sum(axis=1) / max(np.count_nonzero(~true), 1),
        np.array(status, dtype=np.int8),
    )


class Solver(NamedTuple):
    """An algorithm for regression."""

    label: str
    #: The estimates at these falling λ, a row for each, and how each run ended.
    solve: Callable[[Instance, Penalty, Floats], tuple[Floats, ArrayLike]]
    #: Its rough cost: passes over the matrix at first and for each λ, and bytes for each entry.
    passes: tuple[int, int] = (2000, 50)
    bytes_per_entry: int = 20


def _by_descent(instance: Instance, penalty: Penalty, lams: Floats) -> tuple[Floats, ArrayLike]:
    path = solve_path(instance.A, instance.y, penalty, lams)
    return path.coef, path.status


def _by_amp(instance: Instance, penalty: Penalty, lams: Floats) -> tuple[Floats, ArrayLike]:
    runs = [
        amp(instance.columns, instance.y, at_lam, regression=True, patience=PATIENCE)
        for at_lam in (replace(penalty, lam=lam) for lam in lams)
    ]
    return np.array([run.x for run in runs]), [run.status for run in runs]


def _by_vamp(instance: Instance, penalty: Penalty, lams: Floats) -> tuple[Floats, ArrayLike]:
    prepared = prepare(instance.A, instance.y)
    runs = [
        vamp(prepared, instance.y, replace(penalty, lam=lam), regression=True, patience=PATIENCE)
        for lam in lams
    ]
    return np.array([run.x for run in runs]), [run.status for run in runs]


SOLVERS = {
    "ccd": Solver("Coordinate descent", _by_descent),
    "amp": Solver("AMP", _by_amp, (0, 300), 5),
    "vamp": Solver("VAMP", _by_vamp, (10_000, 4000), 48),
}


def regression_trial(
    instance: Instance, penalty: Penalty, lams: ArrayLike, solver: str = "ccd"
) -> Scores:
    """The scores at each λ, largest first, each reached by annealing at the penalty's a."""
    return _scores(instance, *SOLVERS[solver].solve(instance, penalty, np.sort(lams)[::-1]))


def logistic_trial(
    instance: Instance, tests: Columns, penalty: Penalty, lams: ArrayLike
) -> dict[str, NDArray[Any]]:
    """``regression_trial`` for the logistic loss, with its scores on the rows of ``tests`` too.

    Those are averaged over each row's y, whose chance is known.
    """
    path = solve_path(instance.A, instance.y, penalty, np.sort(lams)[::-1], loss=LOGISTIC)
    fitted, new = (np.array([A.times(x) for x in path.coef]) for A in (instance.columns, tests))
    chance = LOGISTIC.means(tests.times(instance.x0))
    lengths = np.linalg.norm(path.coef, axis=1) * np.linalg.norm(instance.x0)
    train_loss = LOGISTIC.values(fitted, instance.y).mean(axis=1)
    return _scores(instance, path.coef, path.status)._asdict() | {
        "eps_y": train_loss,
        "cosine": path.coef @ instance.x0 / lengths.clip(1e-300),
        "train_loss": train_loss,
        "test_loss": LOGISTIC.values(new, chance).mean(axis=1),
        "misclassification": np.where(new > 0, 1 - chance, chance).mean(axis=1),
    }


class FprTrial(NamedTuple):
    recovered: bool
    #: NaN where the signal was not recovered.
    fpr: float
    status: Status


def fpr_trial(instance: Instance, penalty: Penalty, solver: str = "amp") -> FprTrial:
    """The false-positive rate of the penalised solution as the penalty's weight goes to 0.

    This is the rate of Nagano–Hukushima Eq. 24. It counts exact non-zeros, however small, and
    cannot be read off AMP's last iterate; that only tells coordinate descent where to start.
    """
    found = recover(instance, penalty, solver=solver)
    if np.mean((found.x - instance.x0) ** 2) >= RECOVERED_MSE:
        return FprTrial(False, math.nan, found.status)
    # Scaling A and y by g gives the penalty the weight 1/g², so the thresholds are near λ/g².
    gain = math.sqrt(penalty.lam / (1e-5 * np.abs(instance.x0).max()))
    A, y = gain * instance.A, gain * instance.y
    tol = 1e-4 * penalty.lam / lam_max(A, y)
    path = solve_path(A, y, penalty, [penalty.lam], start=found.x, tol=tol)
    return FprTrial(True, _scores(instance, path.coef, path.status).fp[0], Status(path.status[0]))


class MinimaTrial(NamedTuple):
    """One entry per λ, largest first. A run that diverged has NaN for its error."""

    #: ε_x on the annealed path.
    annealed: Floats
    #: ε_x from each random start, one row per start.
    random: Floats
    #: The variance of the random starts that converged, per coefficient and halved like ε_x.
    spread: Floats
    #: How many different minima they found.
    minima: NDArray[np.int64]
    #: Whether all these runs converged.
    converged: NDArray[np.bool_]


def minima_trial(
    instance: Instance,
    penalty: Penalty,
    lams: ArrayLike,
    rng: np.random.Generator,
    starts: int,
    loss: Loss | str = SQUARED,
) -> MinimaTrial:
    """Coordinate descent from random starts without annealing, beside the annealed path."""
    A, y, x0 = instance.A, instance.y, instance.x0
    power = np.mean(x0**2)
    paths = [solve_path(A, y, penalty, lams, loss=loss)] + [
        solve_path(A, y, penalty, lams, loss=loss, start=start, anneal=False)
        for start in rng.normal(0, math.sqrt(power), (starts, x0.size))
    ]
    found, status = np.array([path.coef for path in paths]), np.array([p.status for p in paths])
    errors = np.where(status == Status.DIVERGED, np.nan, np.mean((found - x0) ** 2, axis=2) / 2)
    settled, spread, minima = status == Status.CONVERGED, [], []
    for every, kept in zip(found[1:].swapaxes(0, 1), settled[1:].T, strict=True):
        ends = every[kept]
        distances = (np.mean((ends[:k] - end) ** 2, axis=1) for k, end in enumerate(ends))
        minima.append(sum((each > SAME_MINIMUM * power).all() for each in distances))
        spread.append(ends.var(axis=0, ddof=1).mean() / 2 if len(ends) > 1 else math.nan)
    return MinimaTrial(errors[0], errors[1:], np.array(spread), np.array(minima), settled.all(0))
