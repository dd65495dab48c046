"""Approximate leave-one-out for any loss and either layout.

On the support and the free columns, H = Aᵀ diag(ℓ″) A + diag J″ and v_μ = a_μᵀH⁻¹a_μ. Without
row μ, its predictor would be z_μ + v_μ·ℓ′_μ/(1 − v_μ·ℓ″_μ).
"""

import math

import numpy as np

from sparsephase.solvers.descent.leverages import LEAST_SLACK, bends_of, leverages_at
from sparsephase.solvers.descent.loo import lone_help
from sparsephase.solvers.descent.method import Models
from sparsephase.solvers.design import Design, Matrix, dense
from sparsephase.solvers.status import Status
from sparsephase.theory.penalties import Floats, Penalty

#: Past these, H⁻¹ would cost far more than a sparse path, and every v is taken as their mean.
LARGEST_SPARSE_SUPPORT = 500
LARGEST_SPARSE_BLOCK = 2**22


def left_out_predictors(
    design: Design, free: Floats, penalty: Penalty, lams: Floats, models: Models
) -> Floats:
    """One row a λ; not finite where a row's leverage is 1, or the point has run away."""
    used, weights, loss = models.solutions.used, design.row_weights, design.loss
    z = used.times(design.X) + models.intercepts[:, None]
    bends = bends_of(penalty, lams, used.values * ~design.unpenalised[used.columns])
    columns, left_out = design.X[:, used.columns].T, np.full_like(z, math.nan)
    for k in np.flatnonzero(models.status != Status.DIVERGED):
        curvatures, support = loss.curvatures(z[k]).clip(1e-12), np.flatnonzero(bends[k] < math.inf)
        leverages = _leverages(columns[support], free, weights * curvatures, bends[k, support])
        slack = np.where(np.abs(1 - leverages) > LEAST_SLACK, 1 - leverages, math.nan)
        left_out[k] = z[k] + leverages / slack * (loss.means(z[k]) - design.y) / curvatures
    rows, help_given = lone_help(design, used)
    left_out[:, rows] = np.where(help_given != 0, z[:, rows] - help_given, left_out[:, rows])
    return left_out


def _leverages(columns: Matrix, free: Floats, h: Floats, bends: Floats) -> Floats:
    most = min(LARGEST_SPARSE_SUPPORT, LARGEST_SPARSE_BLOCK / h.size)
    if not isinstance(columns, np.ndarray) and bends.size > most:
        return mean_leverages(h, bends / (columns.power(2) @ h), len(free))
    scaled = np.concatenate([dense(columns), free])
    scaled *= np.sqrt(h)
    return leverages_at(scaled, scaled @ scaled.T, np.append(bends, np.zeros(len(free))))


def mean_leverages(h: Floats, bends: Floats, free: float) -> Floats:
    """vh/(1 + vh), with the one v that makes their sum the degrees of freedom; 1 if there is none.

    Beside the others, a column keeps a share q of its stiffness, in whose units ``bends`` are.
    It then counts for q/(q + J″).
    """
    v = 0.0
    for _ in range(200):
        slack = 1 / (1 + v * h)
        kept = h @ slack / h.sum()
        if (
            kept + bends.min(initial=0) <= 0
            or (total := free + np.sum(kept / (kept + bends))) >= h.size
        ):
            break
        if abs(lack := total - np.sum(1 - slack)) <= 1e-6 * total:
            return 1 - slack
        v += lack / (h @ slack**2)  # the sum is concave in v, so this falls short
    return np.ones(h.size)
