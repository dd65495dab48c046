"""Dense inner loops, shaped so that the compiler vectorises them."""

from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from sparsephase.theory.jit import in_kernels, kernel
from sparsephase.theory.penalties import Floats

Indices = NDArray[np.intp]
Four = tuple[float, float, float, float]

# No kernel here allocates, so none needs to count references to its arrays.
OPTIONS: dict[str, Any] = {"fastmath": {"reassoc", "contract"}, "_nrt": False}
#: A kernel that Python calls.
outer = kernel(**OPTIONS)
#: One that only kernels call.
inner = in_kernels(**OPTIONS, forceinline=False)
#: One that is small, or called from one place: passing it tuples of arrays would cost more.
inlined = in_kernels(**OPTIONS, forceinline=True)


@inlined
def dot(u: Floats, v: Floats) -> float:
    """u·v, over the length of u."""
    total = 0.0
    for i in range(u.size):
        total += u[i] * v[i]
    return total


@inner
def add_rows(out: Floats, matrix: Floats, weights: Floats) -> None:
    """Add Σ weights[i]·matrix[i] to ``out``, four rows a pass. Rows of weight 0 are not read."""
    held = p = q = r = 0
    for s in range(weights.size):
        if weights[s] == 0:
            continue
        if held < 3:
            p, q, r, held = q, r, s, held + 1
            continue
        wp, wq, wr, ws = weights[p], weights[q], weights[r], weights[s]
        mp, mq, mr, ms = matrix[p], matrix[q], matrix[r], matrix[s]
        for i in range(out.size):
            out[i] += wp * mp[i] + wq * mq[i] + wr * mr[i] + ws * ms[i]
        held = 0
    for _ in range(held):
        weight, row = weights[r], matrix[r]
        for i in range(out.size):
            out[i] += weight * row[i]
        q, r = p, q


@inlined
def exceeds(vector: Floats, bound: float) -> bool:
    """Whether any entry's size is above the bound."""
    count = 0
    for i in range(vector.size):
        count += abs(vector[i]) > bound
    return count > 0


@inlined
def four(indices: Indices, first: int) -> tuple[int, int, int, int]:
    """Four entries from ``first`` on, the last repeated where they run out."""
    last = indices.size - 1
    second, third, fourth = min(first + 1, last), min(first + 2, last), min(first + 3, last)
    return indices[first], indices[second], indices[third], indices[fourth]


@inlined
def _add_products(sums: Four, u: float, v: Four) -> Four:
    return sums[0] + u * v[0], sums[1] + u * v[1], sums[2] + u * v[2], sums[3] + u * v[3]


@inner
def dot_tile(
    matrix: Floats, left: tuple[int, ...], other: Floats, right: tuple[int, ...]
) -> tuple[Four, Four, Four, Four]:
    """The 16 dot products of four rows with four of another matrix, in one pass."""
    u0, u1, u2, u3 = matrix[left[0]], matrix[left[1]], matrix[left[2]], matrix[left[3]]
    v0, v1, v2, v3 = other[right[0]], other[right[1]], other[right[2]], other[right[3]]
    s0 = s1 = s2 = s3 = (0.0, 0.0, 0.0, 0.0)
    for i in range(u0.size):
        v = v0[i], v1[i], v2[i], v3[i]
        s0, s1 = _add_products(s0, u0[i], v), _add_products(s1, u1[i], v)
        s2, s3 = _add_products(s2, u2[i], v), _add_products(s3, u3[i], v)
    return s0, s1, s2, s3


@outer
def _transpose(out: Floats, matrix: Floats) -> None:
    rows, columns = matrix.shape
    for left in range(0, columns, 256):
        for top in range(0, rows, 16):
            for j in range(left, min(left + 256, columns)):
                for i in range(top, min(top + 16, rows)):
                    out[j, i] = matrix[i, j]


def columns_of(A: Floats) -> Floats:
    """Aᵀ with contiguous rows. A row-major A is copied, in tiles that stay in the cache."""
    if not A.flags.c_contiguous or A.flags.f_contiguous:
        return np.ascontiguousarray(A.T)
    columns = np.empty(A.shape[::-1])
    _transpose(columns, read_only(A))
    return columns


def aligned(rows: int, length: int) -> Floats:
    """An empty matrix with rows of at least this length, which start on cache lines if long."""
    if length < 64:
        return np.empty((rows, length))
    length += -length % 8
    memory = np.empty(rows * length + 7)
    first = -memory.ctypes.data % 64 // 8
    return memory[first : first + rows * length].reshape(rows, length)


def read_only(array: NDArray[Any]) -> NDArray[Any]:
    """A view that gives kernels one signature, whether or not the caller's array is writable."""
    view = array.view()
    view.flags.writeable = False
    return view


Arrays = TypeVar("Arrays", bound=tuple[Any, ...])


def copied_into(larger: Arrays, smaller: Arrays) -> Arrays:
    """Copy each array of one tuple to the corner of its counterpart in the other."""
    for target, source in zip(larger, smaller, strict=True):
        target[tuple(map(slice, source.shape))] = source
    return larger
