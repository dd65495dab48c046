"""How a solver's run ended."""

from enum import IntEnum


class Status(IntEnum):
    """An IntEnum, so that kernels can return it and arrays can hold it."""

    CONVERGED = 0
    DIVERGED = 1
    OUT_OF_ITERATIONS = 2
    #: Recovery was given a y that is not Ax for any x.
    INCONSISTENT = 3

    def __str__(self) -> str:
        return self.name.lower().replace("_", " ")
