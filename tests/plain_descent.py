"""Coordinate descent and its optimality conditions, written plainly, to check the solver by."""

from dataclasses import replace

import numpy as np
from scipy.special import expit


def sample(seed, rows, columns, noise=0.1):
    """A sparse regression with columns of about unit norm."""
    rng = np.random.default_rng(seed)
    A = rng.standard_normal((rows, columns)) / np.sqrt(rows)
    signal = np.zeros(columns)
    signal[: max(min(rows, columns) // 5, 1)] = 2.0
    return A, A @ (rng.permutation(signal) * rng.normal(size=columns)) + rng.normal(0, noise, rows)


def plain_path(A, y, penalty, lams, start=None, free=None):
    """Cyclic sweeps to 1e-10 at each λ, starting from the solution at the one before."""
    x = np.zeros(A.shape[1]) if start is None else np.array(start)
    residual, squares, path = y - A @ x, (A**2).sum(axis=0), []
    for lam in lams:
        here, largest = replace(penalty, lam=lam), np.inf
        while largest > 1e-10:
            largest = 0.0
            for j, column in enumerate(A.T):
                new = x[j] + column @ residual / squares[j]
                if free is None or not free[j]:
                    new = float(here.score(new, 1 / squares[j]))
                residual -= (new - x[j]) * column
                largest, x[j] = max(largest, abs(new - x[j])), new
        path.append(x.copy())
    return np.array(path)


def objective(A, y, penalty, lam, x):
    return ((y - A @ x) ** 2).sum() / 2 + sum(penalty.value(abs(w), lam, penalty.a) for w in x)


def kkt_residuals(A, y, penalty, lams, coef, free=None, loss="squared", weights=1.0):
    """The worst breach of the optimality conditions at each λ."""
    z = coef @ A.T
    gradient = (weights * (y - (z if loss == "squared" else expit(z)))) @ A
    breach = np.abs(gradient) - np.asarray(lams)[:, None]
    for k, j in zip(*np.nonzero(coef), strict=True):
        pull = np.sign(coef[k, j]) * penalty.slope(abs(coef[k, j]), lams[k], penalty.a)
        breach[k, j] = abs(gradient[k, j] - pull - penalty.ridge * coef[k, j])
    if free is not None:
        breach[:, free] = np.abs(gradient[:, free])
    return breach.max(axis=1, initial=0.0)
