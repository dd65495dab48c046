"""A numbered series of trials at one setting, and its rows of a table."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.experiments.instances import Instance, make_instance, sizes
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Penalty
from sparsephase.theory.tabular import Row

#: Named arrays of numbers, booleans or fixed-width text; never objects.
Arrays = dict[str, NDArray[Any]]


def joint_version(*versions: int) -> int:
    """The version of what uses these methods: it rises with each, and not by adding a new one."""
    return 1 + sum(version - 1 for version in versions)


class Cost(NamedTuple):
    """A rough estimate for one trial on one core."""

    seconds: float
    memory_bytes: int
    result_bytes: int
    #: The unknowns of a simulated problem.
    n: int = 0


def check_count(name: str, count: Any, least: int) -> None:
    if not isinstance(count, int | np.integer) or count < least:
        raise ValueError(f"{name} must be a whole number, {least} or above, not {count}")


@dataclass(frozen=True, kw_only=True)
class Series(ABC):
    """A trial depends on these fields and on its number alone."""

    version: ClassVar[int]
    #: Whether the penalty's parameters are those of regression, or of noiseless recovery.
    regression: ClassVar[bool] = True

    penalty: Penalty
    ensemble: Ensemble
    n: int = 500
    seed: int = 0

    def __post_init__(self) -> None:
        check_count("n", self.n, 1)
        check_count("seed", self.seed, 0)
        sizes(self.ensemble, self.n)
        if not self.regression:
            self.ensemble.check_squared("recovery")

    @abstractmethod
    def run(self, trial: int) -> Arrays:
        """One trial. Its shapes depend on the fields alone."""

    @abstractmethod
    def rows(self, trials: Arrays) -> list[Row]:
        """The summary of one or more trials, stacked along a first axis."""

    @abstractmethod
    def cost(self) -> Cost:
        """What one trial needs."""

    def instance(self, trial: int) -> Instance:
        return make_instance(self.ensemble, self.n, self.seed, trial)

    def place(self) -> Row:
        return {"rho": self.ensemble.rho, "alpha": self.ensemble.alpha, "n": self.n}

    def estimate(self, passes: float, bytes_per_entry: int, results: int) -> Cost:
        """The cost of so many passes over the matrix, and of so many numbers as a result."""
        entries = math.ceil(self.ensemble.alpha * self.n) * self.n
        passes *= 3 if self.ensemble.is_logistic else 1
        seconds = 5e-4 + 1e-8 * entries + passes * (1e-6 + 4e-11 * entries)
        if not self.ensemble.family.roundable:  # it is made by rotating a matrix of doubles
            seconds += 3e-10 * entries * min(self.ensemble.alpha, 1) * self.n
            bytes_per_entry += 48
        return Cost(seconds, bytes_per_entry * entries + 8 * results * self.n, 8 * results, self.n)


def as_arrays(outcome: NamedTuple) -> Arrays:
    return {name: np.asarray(value) for name, value in outcome._asdict().items()}


def means(trials: Arrays, names: Iterable[str], keep: Any = slice(None)) -> Row:
    """Each named mean over the kept trials, with its standard error; None where there is none."""
    row: Row = {}
    for name in names:
        values = trials[name][keep]
        count = len(values)
        row[name] = float(values.mean()) if count else None
        row[f"{name}_se"] = float(values.std(ddof=1) / math.sqrt(count)) if count > 1 else None
    return row
