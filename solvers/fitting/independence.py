"""What a table's rows are worth as evidence, if they come in groups or have unequal weights."""

import numpy as np

from sparsephase.solvers.descent.linear import Deflated, Linear
from sparsephase.solvers.design import Indices
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.theory.penalties import Floats

#: The groups' effect on a sparse table is that on so many of its columns.
SAMPLED_COLUMNS = 100


def independent_rows(linear: Linear, table: Dataset) -> float:
    """Their number over Kish's design effects, each of which is how much the variance of a
    column's product with the response exceeds that for equal, independent rows."""
    rows: float = linear.y.size
    if table.groups is not None:
        rows = max(rows / _group_effect(linear, table.groups, table.units), table.units)
    if table.design.weights is not None:
        rows /= max(weight_effect(linear.weights, linear.y), 1.0)
    return rows


def weight_effect(weights: Floats, residual: Floats) -> float:
    """1 for weights that are inverse variances. The residual is scaled by their roots."""
    squares = residual**2
    return float(weights @ squares / (weights.mean() * squares.sum())) if squares.any() else 1.0


def _group_effect(linear: Linear, groups: Indices, units: int) -> float:
    from scipy.sparse import csr_array

    A, y, *_ = linear
    if isinstance(A, Deflated):
        A = A.on(np.arange(0, A.shape[1], A.shape[1] // SAMPLED_COLUMNS + 1)).toarray()
    sums = csr_array((y, (groups, np.arange(y.size)))) @ A
    means = sums.sum(axis=0) / y.size
    by_group = np.sum((sums - np.outer(np.bincount(groups), means)) ** 2, axis=0)
    by_row = np.einsum("i,ij,ij->j", y**2, A, A) - y.size * means**2
    varies = by_row > 0
    effect = np.mean(by_group[varies] / by_row[varies]) if varies.any() else 0.0
    return max(float(effect) * units / (units - 1), 1.0)
