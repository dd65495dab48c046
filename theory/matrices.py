"""Families of measurement matrices: the spectrum that theory sees, and a way to draw one."""

import hashlib
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsephase.theory.penalties import Floats, Parameter
from sparsephase.theory.spectrum import (
    FLAT,
    Spectrum,
    conditioned_shape,
    correlated_shape,
    measured_shape,
)

Blocks = Iterator[NDArray[np.floating[Any]]]

CONDITION = Parameter(
    "condition", "κ", "Condition number", "The largest singular value over the least.", 30, 1, 1000
)
CORRELATION = Parameter(
    "correlation", "c", "Correlation", "Between neighbouring columns.", 0.6, 0, 0.95
)
#: An eigenvalue below this share of the largest is rounding.
_ZERO = 1e-13


@dataclass(frozen=True, repr=False)
class Matrix:
    """A family, at any size. Make one from a matrix of your own with ``of``."""

    name: str
    label: str
    #: Both take the value of ``parameter`` last.
    spectrum: Callable[[float], Spectrum] = field(compare=False)
    #: Gives N columns of length M, a few at a time, whose entries have a mean square of 1.
    columns: Callable[[np.random.Generator, int, int, float], Blocks] = field(compare=False)
    parameter: Parameter | None = None
    #: Whether the theory is exact as N → ∞, which needs singular vectors that are as if random.
    exact: bool = True
    #: Whether AMP, which assumes independent entries, follows its state evolution.
    suits_amp: bool = False
    #: Whether entries may be rounded to 16 bits, which would disturb small singular values.
    roundable: bool = True
    #: The rows and columns of the matrix that it was made from.
    shape: tuple[int, int] | None = None
    fingerprint: str = ""

    @classmethod
    def of(cls, A: ArrayLike, *, name: str = "own", label: str = "") -> Self:
        """The family with this real matrix's spectrum, at any overall scale.

        Simulations at its own size use the matrix itself, and others a random one like it.
        """
        given: Any = np.ma.asarray(A.toarray() if hasattr(A, "toarray") else A)
        if given.ndim != 2 or given.dtype.kind not in "biuf" or min(given.shape) < 2:
            raise ValueError("A must be a real matrix with at least two rows and two columns")
        dense = given.astype(np.float64).filled(np.nan)
        if not 0 < (peak := np.abs(dense).max()) < math.inf:
            raise ValueError("A must be finite, with nothing masked, and not all 0")
        dense /= peak
        dense /= math.sqrt(np.mean(dense**2))
        rows, count = dense.shape
        falling = np.linalg.eigvalsh(dense @ dense.T if rows < count else dense.T @ dense)[::-1]
        falling[falling < _ZERO * falling[0]] = 0.0
        positive = falling[falling > 0]
        spectrum = Spectrum(False, measured_shape(positive), positive.size / falling.size)

        def columns(rng: np.random.Generator, n: int, m: int, _: float) -> Blocks:
            if (m, n) == dense.shape:
                return iter([dense.T])
            # Means over equal shares of the spectrum, so that one huge eigenvalue keeps its weight.
            edges = np.linspace(0, falling.size, min(m, n) + 1)
            sums = np.interp(edges, np.arange(falling.size + 1), np.append(0, falling.cumsum()))
            return _rotated(rng, n, m, np.diff(sums).clip(0))

        digest = hashlib.sha256(np.ascontiguousarray(dense).data).hexdigest()[:16]
        about = {"exact": False, "roundable": False, "shape": (rows, count), "fingerprint": digest}
        return cls(name, label or name, lambda _: spectrum, columns, **about)  # type: ignore[arg-type]

    def __repr__(self) -> str:
        return f"<Matrix {self.name}{' of {} × {}'.format(*self.shape) if self.shape else ''}>"


def _blocks(n: int, m: int) -> list[range]:
    """Runs of columns short enough that no temporary array is as large as the matrix."""
    size = max(1, 2**14 // m)
    return [range(first, min(first + size, n)) for first in range(0, n, size)]


def _gaussian(rng: np.random.Generator, n: int, m: int, _: float) -> Blocks:
    return (rng.standard_normal((len(block), m), np.float32) for block in _blocks(n, m))


def _binary(rng: np.random.Generator, n: int, m: int, _: float) -> Blocks:
    return (2.0 * rng.integers(2, size=(len(block), m), dtype=bool) - 1 for block in _blocks(n, m))


def _dct(rng: np.random.Generator, n: int, m: int, _: float) -> Blocks:
    """M of the N rows of the orthogonal DCT-II; or if M is more, N of its M columns."""
    size = max(m, n)
    frequencies = rng.choice(size, m, replace=False)
    places = np.arange(n) if n == size else rng.choice(size, n, replace=False)
    norms = np.where(frequencies == 0, 1, math.sqrt(2))
    cosines = np.cos(np.pi * np.arange(4 * size) / (2 * size))
    for block in _blocks(n, m):
        yield norms * cosines[np.outer(2 * places[block] + 1, frequencies) % (4 * size)]


def _correlated(rng: np.random.Generator, n: int, m: int, correlation: float) -> Blocks:
    column = rng.standard_normal(m)
    for block in _gaussian(rng, n, m, math.nan):
        block *= math.sqrt(1 - correlation**2)
        for fresh in block:
            fresh += correlation * column
            column = fresh.copy()
        yield block


def _rotated(rng: np.random.Generator, n: int, m: int, eigenvalues: Floats) -> Blocks:
    """A Gaussian matrix's singular vectors, with these eigenvalues in place of its own."""
    wide = rng.standard_normal((min(m, n), max(m, n)))
    own, turn = np.linalg.eigh(wide @ wide.T)
    gains = np.sqrt(eigenvalues[::-1] / own * (m * n / eigenvalues.sum()))
    wide = (turn * gains) @ turn.T @ wide
    yield wide.T if m <= n else wide


def _conditioned(rng: np.random.Generator, n: int, m: int, condition: float) -> Blocks:
    return _rotated(rng, n, m, condition ** (-2 * (np.arange(min(m, n)) + 0.5) / min(m, n)))


_INDEPENDENT, _ORTHOGONAL = Spectrum(True, FLAT), Spectrum(False, FLAT)

#: The families that pages and commands offer, by name. Plugins add to it.
MATRICES = {
    matrix.name: matrix
    for matrix in (
        Matrix("gaussian", "Gaussian", lambda _: _INDEPENDENT, _gaussian, suits_amp=True),
        Matrix("binary", "±1 entries", lambda _: _INDEPENDENT, _binary, suits_amp=True),
        Matrix("dct", "Subsampled DCT", lambda _: _ORTHOGONAL, _dct),
        Matrix(
            "conditioned",
            "Ill-conditioned",
            lambda condition: Spectrum(False, conditioned_shape(condition)),
            _conditioned,
            CONDITION,
            roundable=False,
        ),
        Matrix(
            "correlated",
            "Correlated columns",
            lambda correlation: Spectrum(True, correlated_shape(correlation)),
            _correlated,
            CORRELATION,
            exact=False,
        ),
    )
}


def as_matrix(matrix: Matrix | str) -> Matrix:
    if isinstance(matrix, Matrix):
        return matrix
    if not isinstance(matrix, str) or matrix not in MATRICES:
        raise ValueError(
            f"matrix must be Matrix.of(A) or one of {', '.join(MATRICES)}, not {matrix}"
        )
    return MATRICES[matrix]
