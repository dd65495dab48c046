"""The quadratic that stands in for a loss near the present fit, and the room to minimise it.

Its Hessian is Aᵀ diag(h) A, where h need only be near the loss's own curvature. The intercept and
the unpenalised columns are *free*: they are minimised out of it, so no solver of it knows of them.
"""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.inverse import Inverse, empty_inverse
from sparsephase.solvers.descent.loops import Indices, aligned, dot, inlined, inner, read_only
from sparsephase.solvers.descent.newton import ROWS
from sparsephase.theory.losses import Loss, loss_curvature, loss_mean
from sparsephase.theory.penalties import Floats


class Rows(NamedTuple):
    """The fit, row by row. A vector of predictors ends with its free coefficients."""

    loss: int
    most_curvature: float
    y: Floats
    weights: Floats
    free: Floats  # orthogonal rows that span the free columns
    z: Floats  # the predictors
    residual: Floats  # −∂loss/∂z
    h: Floats
    basis: Floats  # predictors that span the free columns, orthonormal under h
    force: Floats  # the model's pull along each of those
    trend: Floats  # as in ``Room``, for the force
    step: Floats  # of the predictors
    scratch: Floats


def rows_at(loss: Loss, y: Floats, weights: Floats, free: Floats, z: Floats) -> Rows:
    """``residual`` and ``h`` are for kernels to fill in."""
    return Rows(
        loss.code,
        loss.most_curvature,
        read_only(y),
        read_only(weights),
        free,
        z,
        residual=np.empty(y.size),
        h=np.empty(y.size),
        basis=np.empty((len(free), z.size)),
        force=np.empty(len(free)),
        trend=np.zeros(len(free)),
        step=np.empty(z.size),
        scratch=aligned(4, y.size),
    )


class Room(NamedTuple):
    """Arrays with one entry a slot of the working set."""

    slots: Indices  # 0, 1, 2, …
    cross: Floats  # its column's product with the basis, under h
    before: Floats  # x before the step
    trend: Floats  # what the last λ tells of the next; each solver has its own use for it
    foreseen: Floats  # the gradient that the model gave for the last step; NaN if none
    table: Floats


def empty_room(capacity: int, free: int) -> Room:
    cross, (before, trend, foreseen) = np.zeros((capacity, free)), np.zeros((3, capacity))
    return Room(np.arange(capacity), cross, before, trend, foreseen, aligned(ROWS, capacity))


class Step(NamedTuple):
    """What a model's solver is told of the step that it is to find."""

    budget: int
    #: The KKT residual before it.
    breach: float
    #: Whether it is the first at this λ, and whether h has just changed.
    is_first: bool
    is_fresh: bool


def no_inverse(capacity: int) -> Inverse:
    """One that never has a member."""
    return empty_inverse(0)._replace(member=np.full(capacity, -1, np.intp))


@inner
def find_residual(rows: Rows, out: Floats, stride: float) -> None:
    """The residual, this far along the step."""
    for m in range(rows.y.size):
        z = rows.z[m] + stride * rows.step[m] if stride else rows.z[m]
        out[m] = rows.weights[m] * (rows.y[m] - loss_mean(rows.loss, z))


@inlined
def _product(h: Floats, u: Floats, v: Floats) -> float:
    total = 0.0
    for m in range(h.size):
        total += h[m] * u[m] * v[m]
    return total


@inner
def reweigh(rows: Rows, damping: float) -> None:
    """Take h from the residual, but at least this share of the most that it can be."""
    h, least = rows.h, max(damping, 1e-14) * rows.most_curvature
    for m in range(h.size):
        mean = rows.y[m] - rows.residual[m] / max(rows.weights[m], 1e-300)
        h[m] = rows.weights[m] * max(loss_curvature(rows.loss, mean), least)
    for i in range(len(rows.free)):
        u = rows.basis[i]
        for m in range(u.size):
            u[m] = rows.free[i, m] if m < h.size else m - h.size == i
        for e in range(i):
            overlap = _product(h, u, rows.basis[e])
            for m in range(u.size):
                u[m] -= overlap * rows.basis[e, m]
        scale = 1 / math.sqrt(_product(h, u, u))
        for m in range(u.size):
            u[m] *= scale


@inlined
def stiffness_left(square: float, cross: Floats) -> float:
    """What a column's square under h keeps beside the free columns; never 0, for rounding."""
    return max(square - dot(cross, cross), 1e-13 * square + 1e-300)
