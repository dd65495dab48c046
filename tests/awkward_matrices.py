"""Matrices on which AMP fails, and basis pursuit by a linear program to judge VAMP against."""

import numpy as np
from scipy.optimize import linprog
from scipy.signal import lfilter


def _conditioned(rng, m, n):
    left, _, right = np.linalg.svd(rng.standard_normal((m, n)), full_matrices=False)
    return left * np.geomspace(1, 1e-4, m) @ right


def _fourier(rng, m, n):
    """Mostly low frequencies. A complex row is two measurements."""
    chances = (1 + 20 * np.arange(n // 2) / n) ** -1.5
    chosen = rng.choice(n // 2, m // 2, replace=False, p=chances / chances.sum())
    return np.exp(-2j * np.pi * np.outer(chosen, np.arange(n)) / n)


def _uneven(decades):
    return lambda rng, m, n: rng.standard_normal((m, n)) * 10 ** rng.uniform(0, decades, n)


AWKWARD = {
    "0/1 mask": lambda rng, m, n: rng.random((m, n)) < 0.5,
    "sparse 0/1": lambda rng, m, n: rng.random((m, n)) < 0.1,
    "mean 10": lambda rng, m, n: 10 + rng.standard_normal((m, n)),
    "columns 1:10": _uneven(1),
    "columns 1:100": _uneven(2),
    "correlation 0.9": lambda rng, m, n: lfilter([1], [1, -0.9], rng.standard_normal((m, n))),
    "condition 1e4": _conditioned,
    "repeated rows": lambda rng, m, n: rng.standard_normal((m, n))[np.arange(3 * m // 2) % m],
    "uneven Fourier": _fourier,
}


def awkward_problem(kind, alpha, seed, n=300, rho=0.1):
    """A, x0 and y."""
    rng, k = np.random.default_rng([seed, n, round(1000 * alpha)]), round(rho * n)
    A, x0 = AWKWARD[kind](rng, round(alpha * n), n), np.zeros(n)
    x0[rng.choice(n, k, replace=False)] = rng.standard_normal(k)
    return A, x0, A @ x0


def basis_pursuit(A, y):
    if np.iscomplexobj(A):
        A, y = np.vstack([A.real, A.imag]), np.r_[y.real, y.imag]
    both = np.hstack([1.0 * A, -1.0 * A])
    found = linprog(np.ones(both.shape[1]), A_eq=both, b_eq=y, options={"presolve": False})
    return np.subtract(*found.x.reshape(2, -1))
