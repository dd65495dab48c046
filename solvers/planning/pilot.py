"""A pilot table as a family of matrices with its columns and any number of rows."""

import hashlib
import math
from functools import cache

import numpy as np
from numpy.typing import ArrayLike

from sparsephase.solvers.design import as_floats
from sparsephase.theory.matrices import MATRICES, Blocks, Matrix
from sparsephase.theory.penalties import Floats
from sparsephase.theory.planning import LEAST_SAMPLES

INVENTED = (
    "Rows past the pilot's {rows:,} are invented: they are Gaussian, with its correlations shrunk "
    "by Ledoit and Wolf's rule."
)


def _standardised(X: Floats) -> Floats:
    """Columns of mean 0 and mean square 1; a constant one becomes 0."""
    centred = np.where(np.ptp(X, axis=0) > 0, X - X.mean(axis=0), 0.0)
    return centred / np.sqrt(np.mean(centred**2, axis=0)).clip(1e-300)


def shrinkage(Z: Floats) -> float:
    """Ledoit and Wolf's weight of the identity in the standardised columns' correlations."""
    rows, count = Z.shape
    squares = np.sum((Z @ Z.T if rows < count else Z.T @ Z) ** 2) / rows**2
    error = (np.mean(np.sum(Z**2, axis=1) ** 2) - squares) / rows
    return float(np.clip(error / max(squares - count, 1e-12), 0, 1))


def pilot_matrix(X: ArrayLike) -> Matrix:
    """A study takes a random part of the rows, or all of them and invented ones.

    Constant columns are left out, and gaps take their column's mean. Theory sees independent
    columns, as a yardstick.
    """
    given = as_floats("pilot", X)
    if given.ndim != 2 or len(given) < LEAST_SAMPLES or np.isinf(given).any():
        raise ValueError(f"pilot must be a table of finite numbers, {LEAST_SAMPLES} rows or more")
    given = given[:, np.fmax.reduce(given) > np.fmin.reduce(given)]
    if given.shape[1] < 2:
        raise ValueError("pilot must have at least two columns that vary")
    Z = _standardised(np.where(np.isnan(given), np.nanmean(given, axis=0), given))
    rows, weight = len(Z), cache(lambda: shrinkage(Z))

    def columns(rng: np.random.Generator, n: int, m: int, _: float) -> Blocks:
        if m <= rows:
            yield (Z if m == rows else _standardised(Z[rng.choice(rows, m, replace=False)])).T
            return
        root = Z if rows <= n else np.linalg.qr(Z, mode="r")
        more = rng.standard_normal((m - rows, len(root))) @ root * math.sqrt((1 - weight()) / rows)
        more += math.sqrt(weight()) * rng.standard_normal(more.shape)
        yield _standardised(np.vstack([Z, more])).T

    return Matrix(
        "pilot",
        "Pilot table",
        MATRICES["gaussian"].spectrum,
        columns,
        exact=False,
        roundable=False,
        shape=(rows, Z.shape[1]),
        fingerprint=hashlib.sha256(Z.tobytes()).hexdigest()[:16],
    )
