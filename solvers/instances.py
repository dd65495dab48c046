"""Random problems y = A x0 + noise, which depend on the ensemble, N, a seed and a trial alone."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.columns import Columns, Singles, padded_zeros
from sparsephase.theory.model import SIGNALS, Ensemble
from sparsephase.theory.penalties import Floats

#: The correlation of neighbouring columns in the correlated matrix.
CORRELATION = 0.6


class Matrix(NamedTuple):
    """A family of matrices whose columns have unit norm on average."""

    label: str
    #: Fills an N × M array with the columns.
    fill: Callable[[np.random.Generator, Singles], None]
    #: Whether the theory for Gaussian matrices predicts the recovery boundary.
    recovery_theory_holds: bool
    #: Whether it predicts regression's errors, and AMP's error at each step.
    regression_theory_holds: bool


def _blocks(columns: Singles) -> Iterator[tuple[int, Singles]]:
    """A few columns at a time, so that no temporary array is as large as the matrix."""
    size = max(1, 2**14 // columns.shape[1])
    return ((first, columns[first : first + size]) for first in range(0, len(columns), size))


def _gaussian(rng: np.random.Generator, columns: Singles) -> None:
    for _, block in _blocks(columns):
        np.multiply(rng.standard_normal(block.shape, np.float32), block.shape[1] ** -0.5, block)


def _binary(rng: np.random.Generator, columns: Singles) -> None:
    for _, block in _blocks(columns):
        block[:] = (2 * rng.integers(2, size=block.shape, dtype=bool) - 1) * block.shape[1] ** -0.5


def _dct(rng: np.random.Generator, columns: Singles) -> None:
    """M of the N rows of the orthogonal DCT-II."""
    n, m = columns.shape
    frequencies = rng.choice(n, m, replace=False)
    norms = np.where(frequencies == 0, math.sqrt(1 / m), math.sqrt(2 / m))
    cosines = np.cos(np.pi * np.arange(4 * n) / (2 * n))
    for first, block in _blocks(columns):
        odd = 2 * np.arange(first, first + len(block)) + 1
        block[:] = norms * cosines[np.outer(odd, frequencies) % (4 * n)]


def _correlated(rng: np.random.Generator, columns: Singles) -> None:
    _gaussian(rng, columns)
    for i in range(1, len(columns)):
        columns[i] = CORRELATION * columns[i - 1] + math.sqrt(1 - CORRELATION**2) * columns[i]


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
    def A(self) -> Singles:
        """The M × N matrix. Its entries are single-precision numbers, and y is exact for them."""
        return self.columns.A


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
    x0[rng.choice(n, k, replace=False)] = SIGNALS[ensemble.signal].draw(rng, k)
    x0 *= math.sqrt(ensemble.signal_var)
    packed = padded_zeros(n, m)
    MATRICES[matrix].fill(rng, packed[:, :m])
    columns = Columns(packed[:, :m].T, packed, 1.0)
    return Instance(columns, x0, columns.times(x0) + noise)
