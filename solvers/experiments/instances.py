"""Random problems y = A x0 + noise, which depend on the ensemble, N, a seed and a trial alone."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.message_passing.columns import (
    LARGEST_PACKED,
    Columns,
    Singles,
    padded_zeros,
)
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

#: The correlation of neighbouring columns in the correlated matrix.
CORRELATION = 0.6
#: Entries are multiples of this many standard deviations, so that AMP's 16 bits hold them exactly.
RESOLUTION = 2.0**-12


class Matrix(NamedTuple):
    """A family of matrices."""

    label: str
    #: Gives the N columns of length M, a few at a time, with entries of unit variance.
    columns: Callable[[np.random.Generator, int, int], Iterator[NDArray[np.floating]]]
    #: Whether the theory for Gaussian matrices predicts the recovery boundary.
    recovery_theory_holds: bool
    #: Whether it predicts regression's errors, and AMP's error at each step.
    regression_theory_holds: bool


def _blocks(n: int, m: int) -> list[range]:
    """Runs of columns short enough that no temporary array is as large as the matrix."""
    size = max(1, 2**14 // m)
    return [range(first, min(first + size, n)) for first in range(0, n, size)]


def _gaussian(rng: np.random.Generator, n: int, m: int) -> Iterator[Singles]:
    return (rng.standard_normal((len(block), m), np.float32) for block in _blocks(n, m))


def _binary(rng: np.random.Generator, n: int, m: int) -> Iterator[Floats]:
    return (2.0 * rng.integers(2, size=(len(block), m), dtype=bool) - 1 for block in _blocks(n, m))


def _dct(rng: np.random.Generator, n: int, m: int) -> Iterator[Floats]:
    """M of the N rows of the orthogonal DCT-II."""
    frequencies = rng.choice(n, m, replace=False)
    norms = np.where(frequencies == 0, 1, math.sqrt(2))
    cosines = np.cos(np.pi * np.arange(4 * n) / (2 * n))
    for block in _blocks(n, m):
        yield norms * cosines[np.outer(2 * np.array(block) + 1, frequencies) % (4 * n)]


def _correlated(rng: np.random.Generator, n: int, m: int) -> Iterator[Singles]:
    column = rng.standard_normal(m)
    for block in _gaussian(rng, n, m):
        block *= math.sqrt(1 - CORRELATION**2)
        for fresh in block:
            fresh += CORRELATION * column
            column = fresh.copy()
        yield block


MATRICES = {
    "gaussian": Matrix("Gaussian", _gaussian, True, True),
    "binary": Matrix("±1 entries", _binary, True, True),
    "dct": Matrix("Subsampled DCT", _dct, True, False),
    "correlated": Matrix("Correlated columns", _correlated, False, False),
}


class Instance(NamedTuple):
    columns: Columns
    x0: Floats
    y: Floats

    @property
    def A(self) -> Floats:
        """The M × N matrix, made anew at each use."""
        return self.columns.dense()

    def __repr__(self) -> str:
        return f"<Instance: {self.y.size} × {self.x0.size}, {np.count_nonzero(self.x0)} non-zeros>"


def sizes(ensemble: Ensemble, n: int, matrix: str = "gaussian") -> tuple[int, int]:
    """The numbers of measurements and of non-zeros, or a ValueError if no such problem exists."""
    m, k = round(ensemble.alpha * n), round(ensemble.rho * n)
    if matrix not in MATRICES:
        raise ValueError(f"matrix must be one of {', '.join(MATRICES)}, not {matrix}")
    if m < 1:
        raise ValueError(f"n = {n} is too small for alpha = {ensemble.alpha:g}: no measurement")
    if k < 1:
        raise ValueError(f"n = {n} is too small for rho = {ensemble.rho:g}: no non-zero")
    if matrix == "dct" and m > n:
        raise ValueError(f"alpha must be at most 1 for a subsampled DCT, not {ensemble.alpha:g}")
    return m, k


def make_instance(
    ensemble: Ensemble, n: int, seed: int = 0, trial: int = 0, matrix: str = "gaussian"
) -> Instance:
    """A problem with round(αN) measurements and exactly round(ρN) non-zeros.

    Problems of different sizes are independent. The noise and signal variances only scale.
    """
    m, k = sizes(ensemble, n, matrix)
    rng = np.random.Generator(np.random.SFC64([seed, trial, n, m, k]))
    noise = math.sqrt(ensemble.noise) * rng.standard_normal(m)
    x0 = np.zeros(n)
    x0[rng.choice(n, k, replace=False)] = ensemble.law.draw(rng, k)
    x0 *= math.sqrt(ensemble.signal_var)
    packed, filled = padded_zeros(n, m, np.int16), 0
    for block in MATRICES[matrix].columns(rng, n, m):
        counts = np.rint(block / RESOLUTION).clip(-LARGEST_PACKED, LARGEST_PACKED)
        packed[filled : filled + len(block), :m] = counts
        filled += len(block)
    columns = Columns(packed, RESOLUTION / math.sqrt(m), m)
    return Instance(columns, x0, columns.times(x0) + noise)
