"""Putting data in the solver's units, and coefficients back in the data's."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sparsephase.theory.penalties import Floats

#: Differences below this fraction of a column's size are rounding, not data.
_ROUNDING = 1e-14
_SAME_COLUMN = 1e-10


@dataclass(frozen=True)
class Standardised:
    """The problem that the solver sees. Constant and repeated columns are not in it."""

    A: Floats
    y: Floats
    unpenalised: NDArray[np.bool_]
    centred: bool
    #: For each column of A: its number in X, and the mean and scale taken out of it.
    kept: NDArray[np.intp]
    means: Floats
    scales: Floats
    y_mean: float
    constant: NDArray[np.intp]
    #: Each repeated column of X, with the one kept in its place.
    repeats: dict[int, int]

    def own_units(self, solutions: Floats) -> tuple[Floats, Floats]:
        """The intercepts, and the coefficients of the kept columns."""
        coef = solutions / self.scales
        return self.y_mean - coef @ self.means, coef


def standardise(
    X: Floats, y: Floats, unpenalised: NDArray[np.bool_], intercept: bool, unit_norm: bool
) -> Standardised:
    """Centre for an intercept, and scale the columns to unit norm. X and y are not changed."""
    A = np.array(X, dtype=np.float64, order="F")
    means, spreads = _centre(A, intercept)
    response = np.array(y, dtype=np.float64).reshape(-1, 1)
    y_mean, y_spread = _centre(response, intercept)
    varies = spreads > 0
    scales = np.ones(A.shape[1])
    if unit_norm:
        # In two steps, so that the squares neither overflow nor vanish.
        A /= np.where(varies, spreads, 1.0)
        norms = np.sqrt(np.einsum("ij,ij->j", A, A))
        A /= np.where(varies, norms, 1.0)
        scales = spreads * norms
    repeats = _repeats(A, np.flatnonzero(varies), unpenalised)
    keep = varies.copy()
    keep[list(repeats)] = False
    return Standardised(
        A=A if keep.all() else A.T[keep].T,
        y=response.ravel() * (y_spread > 0),
        unpenalised=unpenalised[keep],
        centred=intercept,
        kept=np.flatnonzero(keep),
        means=means[keep],
        scales=scales[keep],
        y_mean=float(y_mean[0]),
        constant=np.flatnonzero(~varies),
        repeats=repeats,
    )


def _centre(A: Floats, intercept: bool) -> tuple[Floats, Floats]:
    """Centre in place. Gives the means, and each column's size, which is 0 if it says nothing."""
    low, high = A.min(axis=0), A.max(axis=0)
    size = np.maximum(high, -low)
    if not intercept:
        return np.zeros(A.shape[1]), size
    means = np.where(low == high, low, A.mean(axis=0))
    A -= means
    return means, np.where(high - low > _ROUNDING * size, high - low, 0.0)


def _repeats(A: Floats, columns: NDArray[np.intp], preferred: NDArray[np.bool_]) -> dict[int, int]:
    """Columns equal up to sign. Only those with equal random projections are compared."""
    projections = np.abs(np.random.default_rng(0).standard_normal(len(A)) @ A)
    order = columns[np.argsort(projections[columns])]
    close = np.diff(projections[order]) <= 100 * _SAME_COLUMN * projections[order[1:]]
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False)).reshape(-1, 2)
    repeats = {}
    for first, last in edges:
        originals: list[int] = []
        for j in sorted(order[first : last + 1].tolist(), key=lambda j: (not preferred[j], j)):
            twin = next((i for i in originals if _same(A[:, i], A[:, j])), None)
            if twin is None:
                originals.append(j)
            else:
                repeats[j] = twin
    return dict(sorted(repeats.items()))


def _same(u: Floats, v: Floats) -> bool:
    return min(np.abs(u - v).max(), np.abs(u + v).max()) <= _SAME_COLUMN * np.abs(u).max()
