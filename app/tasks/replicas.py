"""Theory on the (λ, a) plane."""

from dataclasses import dataclass, replace

import numpy as np

from sparsephase.app.fields import Number
from sparsephase.app.parameters import (
    ALPHA,
    LAM,
    NOISE,
    PENALTY,
    RHO,
    SIGNAL,
    SIGNAL_VAR,
    A,
    least_a,
    make_penalty,
)
from sparsephase.app.requests import Arrays, Calculation
from sparsephase.app.tasks.problems import Listing
from sparsephase.theory import (
    PENALTIES,
    Ensemble,
    Penalty,
    Replica,
    at_crossings,
    bayes_error,
    best_lam,
    best_point,
    existence_limits,
    has_other_solutions,
    phase_map,
    solve_replica,
)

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


def _ragged(lists: list[np.ndarray]) -> np.ndarray:
    """Lists of unequal length as the rows of one array, padded with NaN."""
    width = max(map(len, lists))
    return np.array([np.pad(row, (0, width - len(row)), constant_values=np.nan) for row in lists])


@dataclass(frozen=True, kw_only=True)
class _Regression(Listing, Calculation):
    version = 2

    penalty: str = PENALTY.field()
    alpha: float = ALPHA.field()
    rho: float = RHO.field()
    noise: float = NOISE.field(default=0.1)
    signal_var: float = SIGNAL_VAR.field()
    signal: str = SIGNAL.field()

    def ensemble(self) -> Ensemble:
        return Ensemble(self.alpha, self.rho, self.noise, self.signal_var, self.signal)

    def at(self, a: float | None) -> Penalty:
        return make_penalty(self.penalty, a=a, regression=True)


@dataclass(frozen=True, kw_only=True)
class Solutions(_Regression):
    """The replica solution at each λ, and whether other stable ones exist."""

    lam: tuple[float, ...] = LAM.field(default=(LAM.default,))
    a: float | None = A.field(default=None)

    def compute(self) -> Arrays:
        penalty, ensemble = self.at(self.a), self.ensemble()
        others = [has_other_solutions(replace(penalty, lam=lam), ensemble) for lam in self.lam]
        return solve_replica(penalty, ensemble, self.lam).arrays() | {"others": np.array(others)}


@dataclass(frozen=True, kw_only=True)
class Curve(_Regression):
    """The solution over the whole range of λ, with its best points and the Bayes-optimal error."""

    a: float | None = A.field(default=None)

    def compute(self) -> Arrays:
        penalty, ensemble = self.at(self.a), self.ensemble()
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
            | {"bayes": np.array(bayes_error(ensemble))}
        )


@dataclass(frozen=True, kw_only=True)
class Crossings(_Regression):
    """For each a, a row of the λ where stability changes, and one of those where existence does."""

    a: tuple[float, ...] = A.field(default=(3.7,))

    def compute(self) -> Arrays:
        penalties, ensemble = [self.at(a) for a in self.a], self.ensemble()
        return {
            "lam_at": _ragged([at_crossings(penalty, ensemble) for penalty in penalties]),
            "lam_limit": _ragged([existence_limits(penalty, ensemble) for penalty in penalties]),
        }


@dataclass(frozen=True, kw_only=True)
class Plane(_Regression):
    """The (λ, a) plane in geometric steps, with its lines."""

    lam_low: float = LAM.field(default=LAM.low)
    lam_high: float = LAM.field(default=LAM.high)
    a_high: float = A.field(default=A.high)
    lam_steps: int = SIZE.field()
    a_steps: int = SIZE.field()

    def compute(self) -> Arrays:
        lams = np.geomspace(self.lam_high, self.lam_low, self.lam_steps)
        a_values = np.geomspace(least_a(self.penalty), self.a_high, self.a_steps)
        found = phase_map(PENALTIES[self.penalty], self.ensemble(), lams, a_values)
        return (
            found.solutions.arrays()
            | _prefixed("least_error", found.least_error)
            | _prefixed("least_r", found.least_r)
            | {"at_line": found.not_stable.line, "not_stable": found.not_stable.outline}
            | {"limit": found.no_solution.line, "no_solution": found.no_solution.outline}
            | {"hard": found.hard.outline}
        )


@dataclass(frozen=True, kw_only=True)
class BestPoint(_Regression):
    def compute(self) -> Arrays:
        return best_point(PENALTIES[self.penalty], self.ensemble(), A.high).arrays()


WARM_UP = (Solutions(), Curve(), Plane(lam_steps=4, a_steps=2))
