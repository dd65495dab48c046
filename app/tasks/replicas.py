"""Theory of regression at a point, and along λ."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from sparsephase import theory
from sparsephase.app.parameters import LAM, A
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.problems import calculation
from sparsephase.solvers.experiments.series import joint_version
from sparsephase.theory import (
    Ensemble,
    LogisticReplica,
    Penalty,
    Replica,
    bayes,
    best_lam,
    channel,
    replica,
    solve_replica,
)

REPLICA = joint_version(channel.VERSION, replica.VERSION)
BAYES = joint_version(channel.VERSION, bayes.VERSION)


def prefixed(prefix: str, solution: Replica) -> Arrays:
    return {f"{prefix}.{name}": values for name, values in solution.arrays().items()}


def part(arrays: Arrays, prefix: str) -> Arrays:
    """One of the solutions that a result holds beside its main one."""
    start = f"{prefix}."
    return {name.removeprefix(start): v for name, v in arrays.items() if name.startswith(start)}


def as_replica(arrays: Arrays) -> Replica:
    kind = LogisticReplica if of_logistic_loss(arrays) else Replica
    return kind(*(arrays[field.name] for field in fields(kind)))


def of_logistic_loss(solved: Arrays) -> bool:
    return "test_loss" in solved


@calculation("solutions", REPLICA, ignores=("lam",))
def solutions(penalty: Penalty, ensemble: Ensemble, lams: Sequence[float]) -> Arrays:
    """The replica solution at each λ, and whether other stable ones exist."""
    others = [theory.has_other_solutions(replace(penalty, lam=lam), ensemble) for lam in lams]
    return solve_replica(penalty, ensemble, lams).arrays() | {"others": np.array(others)}


@calculation("curve", REPLICA, BAYES, ignores=("lam",))
def curve(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    """The solution over the whole range of λ, with its best points and the Bayes-optimal error."""
    solved = solve_replica(penalty, ensemble, np.geomspace(LAM.high, LAM.low, 160))
    # The curves are steep where the phase changes, so those steps are made finer.
    changes = np.flatnonzero(np.diff(solved.phase) | np.diff(solved.reachable))
    finer = [np.geomspace(solved.lam[i], solved.lam[i + 1], 12)[1:-1] for i in changes]
    if finer:
        solved = solve_replica(
            penalty,
            ensemble,
            np.insert(solved.lam, np.repeat(changes + 1, 10), np.concatenate(finer)),
        )
    return (
        solved.arrays()
        | prefixed("least_error", best_lam(penalty, ensemble))
        | prefixed("least_r", best_lam(penalty, ensemble, by_r=True))
        | {"bayes": np.array(theory.bayes_error(ensemble))}
    )


@calculation("crossings", REPLICA, ignores=("lam",))
def crossings(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    """The λ where stability changes, and those where existence does."""
    at, limits = theory.at_crossings(penalty, ensemble), theory.existence_limits(penalty, ensemble)
    return {"lam_at": at, "lam_limit": limits}


@calculation("best point", REPLICA, ignores=("lam", "a"))
def best_point(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    return theory.best_point(penalty, ensemble, A.high).arrays()
