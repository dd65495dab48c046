"""Unpenalised columns are projected out, so that no kernel needs to know of them."""

import numpy as np
from numpy.typing import NDArray

from sparsephase.theory.penalties import Floats


def span_of(columns: Floats) -> tuple[Floats, Floats]:
    """An orthonormal basis of their span, and for each of its columns the coefficients."""
    norms = np.linalg.norm(columns, axis=0)
    norms[norms == 0] = 1.0
    basis, sizes, turn = np.linalg.svd(columns / norms, full_matrices=False)
    kept = sizes > 1e-8 * sizes.max(initial=0)  # past this, coefficients lose more than they fit
    return basis[:, kept], turn[kept] / sizes[kept, None] / norms


class Projection:
    """A and y without their parts in the span of the unpenalised columns."""

    def __init__(self, A: Floats, y: Floats, free: NDArray[np.bool_]) -> None:
        self.free = free
        # Descent keeps the columns' own norms, so that it stops where it would have without this.
        self.stiffness = np.einsum("ij,ij->j", A, A)
        self.stiffness[free] = 0.0

        basis, self._to_coefficients = span_of(A[:, free])
        self._A_within, self._y_within = A.T @ basis, y @ basis
        self.leverage = (basis**2).sum(axis=1)

        within = (self._A_within @ basis.T).T
        self.A, self.y = np.subtract(A, within, out=within), y - basis @ self._y_within
        self.A[:, free] = 0.0

    def restore(self, coef: Floats) -> None:
        """Fill in the unpenalised coefficients, which fit what the others leave."""
        coef[:, self.free] = (self._y_within - coef @ self._A_within) @ self._to_coefficients
