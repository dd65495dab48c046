"""Cyclic coordinate descent."""

import numpy as np

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats, score, slope


@kernel(fastmath={"reassoc", "contract"})
def descend(
    columns: Floats, residual: Floats, x: Floats, free: Floats, kind: int, lam: float, a: float,
    tol: float, max_sweeps: int,
) -> bool:  # fmt: skip
    """Update x and its residual in place; return whether they converged."""
    norms = (columns * columns).sum(axis=1)
    everything = True
    for _ in range(max_sweeps):
        worst = 0.0
        for j in range(x.size):
            if norms[j] == 0 or not (everything or x[j] != 0):
                continue
            g = 0.0
            for m in range(residual.size):
                g += columns[j, m] * residual[m]
            r = x[j] + g / norms[j]
            new = r if free[j] else score(kind, r, 1 / norms[j], lam, a)
            if new != x[j]:
                worst = max(worst, abs(new - x[j]) * norms[j])
                for m in range(residual.size):
                    residual[m] -= (new - x[j]) * columns[j, m]
                x[j] = new
        if worst <= tol / 4 and everything:
            gradient = columns @ residual
            for j in range(x.size):
                if x[j] != 0:
                    pull = 0.0 if free[j] else np.sign(x[j]) * slope(kind, abs(x[j]), lam, a)
                    worst = max(worst, abs(gradient[j] - pull))
            if worst <= tol:
                return True
        everything = worst <= tol / 4
    return False
