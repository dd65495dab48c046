"""The inverse of the Hessian H = A_SᵀA_S + diag J″ on the support, kept up along a path.

A coefficient that enters, leaves or changes its curvature adds one term s·vvᵀ to H⁻¹. Terms wait
in a short queue, so that one pass over the matrix applies several.
"""

from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.loops import Indices, add_rows, aligned, dot, inlined, inner
from sparsephase.solvers.descent.triangle import (
    add_product,
    empty_triangle,
    move_last,
    read_row,
    row,
)
from sparsephase.theory.penalties import Floats

QUEUE = 8
#: The least pivot, over its column's squared norm. Smaller ones would cost H⁻¹ its accuracy.
LEAST_PIVOT = 1e-5


class Inverse(NamedTuple):
    """H⁻¹ = matrix + Σ scales·termsᵀterms. Member i stands for row ``slot[i]`` of a Gram matrix."""

    matrix: Floats
    terms: Floats
    scales: Floats
    curvature: Floats  # what H holds for J″: more than was asked, where H would not stay definite
    slot: Indices
    member: Indices  # of each slot, or −1
    size: Indices  # one number, in an array so that kernels can change it
    queued: Indices  # likewise
    scratch: Floats


def empty_inverse(capacity: int) -> Inverse:
    return Inverse(
        matrix=empty_triangle(capacity),
        terms=aligned(QUEUE, capacity),
        scales=np.empty(QUEUE),
        curvature=np.empty(capacity),
        slot=np.empty(capacity, np.intp),
        member=np.full(capacity, -1, np.intp),
        size=np.zeros(1, np.intp),
        queued=np.zeros(1, np.intp),
        scratch=np.empty(capacity + QUEUE),
    )


@inlined
def clear(inverse: Inverse) -> None:
    for i in range(inverse.size[0]):
        inverse.member[inverse.slot[i]] = -1
    inverse.size[0] = inverse.queued[0] = 0


@inlined
def add_solution(out: Floats, inverse: Inverse, vector: Floats) -> None:
    """Add H⁻¹·vector to ``out``. Both have one entry a member."""
    add_product(out, inverse.matrix, vector)
    weights = inverse.scratch[-QUEUE:][: inverse.queued[0]]
    for e in range(weights.size):
        weights[e] = inverse.scales[e] * dot(vector, inverse.terms[e])
    add_rows(out, inverse.terms, weights)


@inlined
def _add_queued(out: Floats, inverse: Inverse, i: int) -> None:
    """Add the queue's share of row i."""
    weights = inverse.scratch[-QUEUE:][: inverse.queued[0]]
    for e in range(weights.size):
        weights[e] = inverse.scales[e] * inverse.terms[e, i]
    add_rows(out, inverse.terms, weights)


@inlined
def diagonal(inverse: Inverse, i: int) -> float:
    total = inverse.matrix[row(i)][i]
    for e in range(inverse.queued[0]):
        total += inverse.scales[e] * inverse.terms[e, i] * inverse.terms[e, i]
    return total


@inner
def revise(inverse: Inverse, gram: Floats, slot: int, curvature: float) -> tuple[float, Floats]:
    """Give a slot this curvature, making it a member if need be. Returns the term's s and v.

    An infinite curvature holds the coefficient at 0, after which it can be dropped. A negative
    pivot is mirrored, so that Newton steps leave a saddle instead of seeking it.
    """
    size, i = inverse.size[0], inverse.member[slot]
    if inverse.queued[0] == QUEUE:
        for j in range(size):
            _add_queued(inverse.matrix[row(j)], inverse, j)
        inverse.queued[0] = 0
    queued = inverse.queued[0]
    v = inverse.terms[queued][:size]

    if i >= 0:
        read_row(v, inverse.matrix, i)
        _add_queued(v, inverse, i)
        pivot = 1 / v[i] + (curvature - inverse.curvature[i])
    else:
        overlap, new_row = inverse.scratch[:size], inverse.matrix[row(size)]
        for j in range(size):
            overlap[j] = gram[slot, inverse.slot[j]]
            v[j] = new_row[j] = 0.0
        add_solution(v, inverse, overlap)
        pivot = gram[slot, slot] + curvature - dot(v, overlap)
        for e in range(queued):
            inverse.terms[e, size] = 0.0
        v = inverse.terms[queued][: size + 1]
        v[size], new_row[size] = -1.0, 0.0
        inverse.slot[size], inverse.member[slot], inverse.size[0] = slot, size, size + 1

    safe = max(abs(pivot), LEAST_PIVOT * gram[slot, slot])
    inverse.curvature[inverse.member[slot]] = (
        curvature if safe == pivot else curvature + safe - pivot
    )
    scale = 1 / safe if i < 0 else (1 / safe - v[i]) / (v[i] * v[i])
    inverse.scales[queued], inverse.queued[0] = scale, queued + 1
    return scale, v


@inlined
def drop(inverse: Inverse, slot: int) -> None:
    """Forget a member of infinite curvature. The last member takes its place."""
    i, last = inverse.member[slot], inverse.size[0] - 1
    move_last(inverse.matrix, last, i)
    for e in range(inverse.queued[0]):
        inverse.terms[e, i] = inverse.terms[e, last]
    inverse.curvature[i], inverse.slot[i] = inverse.curvature[last], inverse.slot[last]
    inverse.member[inverse.slot[i]] = i
    inverse.member[slot], inverse.size[0] = -1, last
