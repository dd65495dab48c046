"""What ``Descent`` needs of a way to solve a design: ``Exact`` or ``Reweighted``."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.descent.linear import Linear
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.theory.penalties import Floats, Penalty


class Accuracy(NamedTuple):
    """As in ``Course``."""

    tol: float
    least_tol: float
    max_sweeps: int


class Origin(NamedTuple):
    """Where a stretch of a path begins."""

    #: None is the empty model.
    x: Floats | None
    intercept: float = 0.0
    #: The λ that it solves, to anneal from. None is a mere starting point.
    lam: float | None = None


class Models(NamedTuple):
    solutions: Solutions
    intercepts: Floats
    status: NDArray[np.int8]


class Method(ABC):
    #: The largest |gradient| at the empty model, and a bound on any that sets rounding's scale.
    lam_max: float
    scale: float

    @abstractmethod
    def solve(
        self, penalty: Penalty, lams: Floats, accuracy: Accuracy, origin: Origin, empty: int
    ) -> Models:
        """At falling λ, of which the first ``empty`` have the empty model."""

    @abstractmethod
    def linear(self, x: Floats | None = None, intercept: float = 0.0) -> Linear:
        """The least-squares problem that the design is near this model, or the empty one."""

    @abstractmethod
    def loo_terms(self, penalty: Penalty, lams: Floats, models: Models) -> Floats:
        """Each row's weighted loss when it is left out, by the formula; one row a λ."""
