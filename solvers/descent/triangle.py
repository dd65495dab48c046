"""A symmetric matrix, kept as the rows of its lower triangle in one flat array."""

from sparsephase.solvers.descent.loops import aligned, inlined, inner
from sparsephase.theory.penalties import Floats


@inlined
def _offset(i: int) -> int:
    """Where row i starts. Rows are padded to multiples of 8, a cache line."""
    block = i >> 3
    return 8 * (block + 1) * (4 * block + (i & 7))


def empty_triangle(size: int) -> Floats:
    return aligned(1, _offset(size))[0]


@inlined
def row(i: int) -> slice:
    """Row i, up to and with the diagonal."""
    return slice(_offset(i), _offset(i) + i + 1)


@inlined
def read_row(out: Floats, triangle: Floats, i: int) -> None:
    """Copy the whole of row i."""
    left = triangle[row(i)]
    for j in range(left.size):
        out[j] = left[j]
    for j in range(i + 1, out.size):
        out[j] = triangle[_offset(j) + i]


@inlined
def move_last(triangle: Floats, last: int, i: int) -> None:
    """Put the last row and column in the place of the i-th."""
    source, target = triangle[row(last)], triangle[row(i)]
    for j in range(i):
        target[j] = source[j]
    for j in range(i + 1, last):
        triangle[_offset(j) + i] = source[j]
    target[i] = source[last]


@inner
def add_product(out: Floats, triangle: Floats, vector: Floats) -> None:
    """Add the matrix times a vector to ``out``, reading each entry once, four rows a pass."""
    whole = vector.size & ~3
    for i in range(0, whole, 4):
        w0, w1, w2, w3 = vector[i], vector[i + 1], vector[i + 2], vector[i + 3]
        r0, r1 = triangle[row(i)], triangle[row(i + 1)]
        r2, r3 = triangle[row(i + 2)], triangle[row(i + 3)]
        s0 = r0[i] * w0 + r1[i] * w1 + r2[i] * w2 + r3[i] * w3
        s1 = r1[i] * w0 + r1[i + 1] * w1 + r2[i + 1] * w2 + r3[i + 1] * w3
        s2 = r2[i] * w0 + r2[i + 1] * w1 + r2[i + 2] * w2 + r3[i + 2] * w3
        s3 = r3[i] * w0 + r3[i + 1] * w1 + r3[i + 2] * w2 + r3[i + 3] * w3
        for j in range(i):
            m0, m1, m2, m3, w = r0[j], r1[j], r2[j], r3[j], vector[j]
            s0, s1, s2, s3 = s0 + m0 * w, s1 + m1 * w, s2 + m2 * w, s3 + m3 * w
            out[j] += m0 * w0 + m1 * w1 + m2 * w2 + m3 * w3
        out[i], out[i + 1] = out[i] + s0, out[i + 1] + s1
        out[i + 2], out[i + 3] = out[i + 2] + s2, out[i + 3] + s3
    for i in range(whole, vector.size):
        r0, w0 = triangle[row(i)], vector[i]
        s0 = r0[i] * w0
        for j in range(i):
            s0 += r0[j] * vector[j]
            out[j] += r0[j] * w0
        out[i] += s0
