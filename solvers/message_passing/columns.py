"""A matrix laid out for AMP: 16-bit integers, with each column in one run of memory.

AMP's speed is that of reading the matrix, and this is a quarter of the bytes of doubles.
Where the packing has rounded, AMP corrects itself now and then from the exact matrix.
"""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from sparsephase.solvers.message_passing.products import LANES
from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats

Packed = NDArray[np.int16]
Singles = NDArray[np.float32]

LARGEST_PACKED = 2**15 - 1


def padded_zeros(rows: int, length: int, dtype: DTypeLike) -> NDArray[Any]:
    """Rows of whole vectors, the first of which starts on a cache line."""
    width = -(-length // LANES) * LANES
    buffer = np.zeros(rows * width + 64, dtype)
    skip = -buffer.ctypes.data % 64 // buffer.itemsize
    return buffer[skip : skip + rows * width].reshape(rows, width)


class Columns(NamedTuple):
    """An M × N matrix A whose column i is ``quantum * packed[i, :M]``."""

    packed: Packed
    quantum: float
    m: int
    #: A itself, where that is true only after rounding.
    exact: Floats | None = None

    @classmethod
    def of(cls, A: Floats) -> Self:
        m, n = A.shape
        quantum = float(max(A.max(), -A.min())) / LARGEST_PACKED
        if not 1e-300 < quantum < math.inf:
            raise ValueError("A must be finite and not all zero")
        packed = padded_zeros(n, m, np.int16)
        if A.flags.c_contiguous and A.flags.writeable:  # read-only would be a second signature
            _transpose(A, 1 / quantum, packed)
        else:
            np.divide(A.T, quantum, out=packed[:, :m], casting="unsafe")
        return cls(packed, quantum, m, A)

    @property
    def shape(self) -> tuple[int, int]:
        return self.m, len(self.packed)

    def dense(self) -> Floats:
        if self.exact is not None:
            return self.exact
        return np.multiply(self.packed[:, : self.m].T, self.quantum, dtype=np.float64)

    def packed_norms(self) -> Floats:
        return _norms(self.packed)

    def times(self, x: Floats) -> Floats:
        """Ax, in double precision."""
        if self.exact is not None:
            return self.exact @ x
        return self.quantum * _times(self.packed, x)[: self.m]

    def packed_dots(self, z: Floats) -> Floats:
        """Aᵀz as the packed columns give it."""
        return self.quantum * _dots(self.packed, z)


@kernel
def _transpose(A: Floats, factor: float, packed: Packed) -> None:
    """A strip of rows at a time: rounded along the rows, then moved in whole cache lines."""
    m, n = A.shape
    strip = np.empty((32, n), np.int16)
    for first in range(0, m, len(strip)):
        rows = np.uint64(min(len(strip), m - first))  # unsigned indices need no check
        for j in range(rows):
            row = A[first + np.intp(j)]
            for i in range(n):
                strip[j, i] = np.int32(np.rint(factor * row[i]))
        for i in range(n):
            column = packed[i, first:]
            for j in range(rows):
                column[j] = strip[j, i]


@kernel(fastmath={"reassoc", "contract"})
def _norms(packed: Packed) -> Floats:
    norms = np.empty(packed.shape[0])
    for i in range(norms.size):
        total = np.float32(0)
        for j in range(packed.shape[1]):
            total += np.float32(packed[i, j]) * np.float32(packed[i, j])
        norms[i] = math.sqrt(total)
    return norms


@kernel
def _times(packed: Packed, x: Floats) -> Floats:
    total = np.zeros(packed.shape[1])
    for i in range(x.size):
        weight = x[i]
        if weight != 0:
            for j in range(total.size):
                total[j] += weight * packed[i, j]
    return total


@kernel(fastmath={"reassoc", "contract"})
def _dots(packed: Packed, z: Floats) -> Floats:
    dots = np.empty(packed.shape[0])
    for i in range(dots.size):
        total = 0.0
        for j in range(z.size):
            total += packed[i, j] * z[j]
        dots[i] = total
    return dots
