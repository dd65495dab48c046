"""Theory on the (λ, a) plane."""

from collections.abc import Sequence
from dataclasses import fields, replace

import numpy as np

from sparsephase import theory
from sparsephase.app.fields import Number
from sparsephase.app.parameters import LAM, A, least_a
from sparsephase.app.requests import Arrays
from sparsephase.app.tasks.problems import calculation
from sparsephase.solvers.experiments.series import joint_version
from sparsephase.theory import (
    Ensemble,
    Penalty,
    Replica,
    bayes,
    best_lam,
    channel,
    replica,
    solve_replica,
)
from sparsephase.theory.maps import PhaseMap

REPLICA = joint_version(channel.VERSION, replica.VERSION)
BAYES = joint_version(channel.VERSION, bayes.VERSION)
SIZE = Number(
    name="size",
    label="Size",
    help="Grid points along each axis.",
    default=100,
    low=2,
    high=500,
    integer=True,
)


def _prefixed(prefix: str, solution: Replica) -> Arrays:
    return {f"{prefix}.{name}": values for name, values in solution.arrays().items()}


def part(arrays: Arrays, prefix: str) -> Arrays:
    """One of the solutions that a result holds beside its main one."""
    start = f"{prefix}."
    return {name.removeprefix(start): v for name, v in arrays.items() if name.startswith(start)}


def as_replica(arrays: Arrays) -> Replica:
    return Replica(*(arrays[field.name] for field in fields(Replica)))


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
        | _prefixed("least_error", best_lam(penalty, ensemble))
        | _prefixed("least_r", best_lam(penalty, ensemble, by_r=True))
        | {"bayes": np.array(theory.bayes_error(ensemble))}
    )


@calculation("crossings", REPLICA, ignores=("lam",))
def crossings(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    """The λ where stability changes, and those where existence does."""
    at, limits = theory.at_crossings(penalty, ensemble), theory.existence_limits(penalty, ensemble)
    return {"lam_at": at, "lam_limit": limits}


@calculation("plane", REPLICA, ignores=("lam", "a"))
def plane(
    penalty: Penalty,
    ensemble: Ensemble,
    steps: tuple[int, int],
    lam_ends: tuple[float, float] = (LAM.low, LAM.high),
    a_high: float = A.high,
) -> Arrays:
    """The (λ, a) plane in so many geometric steps of each, with its lines."""
    lams = np.geomspace(lam_ends[1], lam_ends[0], steps[0])
    a_values = np.geomspace(least_a(penalty.name), a_high, steps[1])
    return plane_arrays(theory.phase_map(penalty, ensemble, lams, a_values))


def plane_arrays(found: PhaseMap) -> Arrays:
    return (
        found.solutions.arrays()
        | _prefixed("least_error", found.least_error)
        | _prefixed("least_r", found.least_r)
        | {"at_line": found.not_stable.line, "not_stable": found.not_stable.outline}
        | {"limit": found.no_solution.line, "no_solution": found.no_solution.outline}
        | {"hard": found.hard.outline}
    )


@calculation("best point", REPLICA, ignores=("lam", "a"))
def best_point(penalty: Penalty, ensemble: Ensemble) -> Arrays:
    return theory.best_point(penalty, ensemble, A.high).arrays()


_ANY = theory.Scad(), Ensemble(0.5, 0.2, 0.1)
WARM_UP = (solutions(*_ANY, [1.0]), curve(*_ANY), plane(*_ANY, (4, 2)), best_point(*_ANY))
