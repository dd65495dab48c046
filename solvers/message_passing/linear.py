"""VAMP's linear step, (AᵀA + γ)⁻¹Aᵀ(y − Au), by the cheapest method that suits the matrix.

Each method sees A over its ``scale``, so that the eigenvalues μ of AᵀA have a mean of 1.
"""

import math
from abc import ABC, abstractmethod
from typing import Any

import numpy as np
import scipy  # its parts are slow to import, and load at their first use
from numpy.typing import ArrayLike

from sparsephase.solvers.design import as_floats, as_vector, check_finite
from sparsephase.theory.penalties import Floats

#: A SciPy ``LinearOperator``.
Operator = Any

#: A sparse matrix or an operator with more entries than this is never made dense.
MOST_FACTORED = 2**23
#: Rows are orthogonal if AAᴴ differs from a multiple of the identity by less than this share.
_ROUNDING = 1e-11


def norm(values: Any) -> float:
    """The Euclidean norm, also where the squares are out of range."""
    peak = float(np.abs(values).max())
    return peak * float(np.linalg.norm(values / peak)) if 0 < peak < math.inf else peak


class Linear(ABC):
    """A real matrix and its measurements, which are scaled to a root mean square of 1."""

    #: The rank over N.
    rank: float
    scale: float

    def __init__(self, A: Operator, y: Floats) -> None:
        self.A, self.n = A, A.shape[1]
        self.y_unit = norm(y) / math.sqrt(y.size)
        self.y = y / (self.y_unit or 1)

    def residual(self, x: Floats) -> Floats:
        return self.y - self.A.matvec(x) / self.scale if x.any() else self.y

    @abstractmethod
    def correction(self, u: Floats, gamma: float) -> Floats:
        """(AᵀA + γ)⁻¹Aᵀ(y − Au), as a new array."""

    @abstractmethod
    def share(self, gamma: float) -> float:
        """⟨μ/(μ + γ)⟩, for γ > 0."""


class Orthogonal(Linear):
    """Orthogonal rows of one length: a product with A and one with Aᵀ."""

    def __init__(self, A: Operator, y: Floats, row_norm: float) -> None:
        super().__init__(A, y)
        self.rank = y.size / self.n
        self.scale = row_norm * math.sqrt(self.rank)

    def correction(self, u: Floats, gamma: float) -> Floats:
        return self.A.rmatvec(self.residual(u) / (self.scale * (1 / self.rank + gamma)))

    def share(self, gamma: float) -> float:
        return 1 / (1 / self.rank + gamma)


def _decomposed(A: Floats, y: Floats, rounding: float) -> tuple[Floats, Floats, Floats]:
    """S, Vᵀ and Uᵀy, for the singular values that are not 0. A Gram matrix is the quick way."""
    is_wide = A.shape[0] < A.shape[1]
    squares, turn = np.linalg.eigh(A @ A.T if is_wide else A.T @ A)
    if squares[0] > (1e-7 if is_wide else 1e-3) * squares[-1]:
        values = np.sqrt(squares)
        if is_wide:
            return values, (turn / values).T @ A, y @ turn
        return values, np.ascontiguousarray(turn.T), y @ A @ turn / values
    right, values, left = np.linalg.svd(A.T, full_matrices=False)
    kept = values > rounding * math.sqrt(max(A.shape)) * values[0]
    return values[kept], np.ascontiguousarray(right.T[kept]), left[kept] @ y


class Factored(Linear):
    """One singular value decomposition serves every γ."""

    def __init__(self, A: Floats, y: Floats, rounding: float) -> None:
        super().__init__(scipy.sparse.linalg.aslinearoperator(A), y)
        self.scale = norm(A) / math.sqrt(self.n)
        self._values, self._rows, along = _decomposed(A / self.scale, self.y, rounding)
        self.rank, self._target = self._values.size / self.n, along / self._values

    def _gains(self, gamma: float) -> Floats:
        return self._values**2 / (self._values**2 + gamma)

    def correction(self, u: Floats, gamma: float) -> Floats:
        return (self._gains(gamma) * (self._target - self._rows @ u)) @ self._rows

    def share(self, gamma: float) -> float:
        return float(self._gains(gamma).sum()) / self.n


class Iterative(Linear):
    """LSQR, with traces taken from random probes. Their error changes no fixed point."""

    def __init__(self, A: Operator, y: Floats, rng: np.random.Generator) -> None:
        super().__init__(A, y)
        self._probes = rng.choice([-1.0, 1.0], (min(1 + 2**15 // self.n, 32), self.n))
        self.scale = norm(np.array([norm(A.matvec(z)) for z in self._probes]))
        self.scale /= math.sqrt(self._probes.size)
        self._shares: dict[int, float] = {}
        self.rank = self._trace(0.0)
        if self.rank > 1 - 1e-6:
            self.rank = 1.0

    def _solve(self, b: Floats, gamma: float) -> Floats:
        if not (size := norm(b)):
            return np.zeros(self.n)
        # In recovery b goes to 0, and takes the solver's error with it.
        tol, A = 1e-11 if gamma else 1e-8, self.A / self.scale
        return (
            size
            * scipy.sparse.linalg.lsqr(
                A, b / size, math.sqrt(gamma), tol, tol, 1e12, iter_lim=2000
            )[0]
        )

    def _trace(self, gamma: float) -> float:
        fits = [z @ self._solve(self.A.matvec(z) / self.scale, gamma) for z in self._probes]
        return float(np.mean(fits)) / self.n

    def correction(self, u: Floats, gamma: float) -> Floats:
        return self._solve(self.residual(u), gamma)

    def share(self, gamma: float) -> float:
        """Interpolated between powers of 2, as odds."""
        below, part = divmod(math.log2(gamma), 1)
        for power in (int(below), int(below) + 1):
            if power not in self._shares:
                trace = min(self._trace(2.0**power), 1 - 1e-12)
                self._shares[power] = trace / (1 - trace)
        odds = self._shares[int(below)] ** (1 - part) * self._shares[int(below) + 1] ** part
        return odds / (1 + odds)


def is_single(values: Any) -> bool:
    """Whether these numbers have single precision."""
    return getattr(values, "dtype", None) in (np.float32, np.complex64)


def prepare(A: Any, y: ArrayLike) -> Linear:
    """Check a dense or sparse matrix or an operator, real or complex, and choose its method."""
    is_dense = not (scipy.sparse.issparse(A) or hasattr(A, "matvec"))
    single = is_single(A)
    matrix = _checked_dense(A) if is_dense else A
    if len(matrix.shape) != 2 or 0 in matrix.shape:
        raise ValueError(f"A must be a matrix with rows and columns, not of shape {matrix.shape}")
    given = scipy.sparse.linalg.aslinearoperator(matrix)
    is_complex = np.dtype(given.dtype).kind == "c"
    parts = (np.real(y), np.imag(y)) if is_complex else (y,)
    rows = given.shape[0]
    stacked = np.concatenate([as_vector("y", part, rows, f"A's {rows} rows") for part in parts])

    rng = np.random.default_rng(0)
    row_norm, is_orthogonal = _probe(given, rng)
    real = _as_real(given) if is_complex else given
    if is_orthogonal and not is_complex:
        return Orthogonal(real, stacked, row_norm)
    if is_orthogonal or (not is_dense and math.prod(real.shape) > MOST_FACTORED):
        return Iterative(real, stacked, rng)
    if not is_dense:
        matrix = matrix.toarray() if scipy.sparse.issparse(matrix) else _written_out(given)
    matrix = np.vstack([matrix.real, matrix.imag]) if is_complex else matrix
    precision = np.finfo(np.float32 if single else np.float64).eps
    return Factored(matrix.astype(np.float64, copy=False), stacked, float(precision))


def _checked_dense(A: Any) -> Any:
    if np.iscomplexobj(A):
        matrix: Any = as_floats("A", np.real(A)) + 1j * as_floats("A", np.imag(A))
    else:
        matrix = as_floats("A", A)
    check_finite("A", matrix)
    return matrix


def _probe(A: Operator, rng: np.random.Generator) -> tuple[float, bool]:
    """The rows' typical norm, and whether AAᴴ is its square times the identity."""
    z = rng.standard_normal(A.shape[0])
    z /= norm(z)
    try:
        back = A.rmatvec(z)
    except NotImplementedError:
        raise ValueError("A must have rmatvec, the product with its adjoint") from None
    if not 0 < (row_norm := norm(back)) < math.inf:
        raise ValueError("A must be finite and not all zero")
    again = A.matvec(back / row_norm) / row_norm
    if not abs(z @ again - 1) < 1e-3:
        raise ValueError("A's rmatvec must be the adjoint of its matvec")
    return row_norm, norm(again - z) < _ROUNDING


def _as_real(A: Operator) -> Operator:
    """A real signal's complex measurements are twice as many real ones."""
    rows, count = A.shape

    def forward(x: Floats) -> Floats:
        measured = A.matvec(x.astype(complex))
        return np.concatenate([measured.real, measured.imag])

    def back(z: Floats) -> Floats:
        return A.rmatvec(z[:rows] + 1j * z[rows:]).real

    return scipy.sparse.linalg.LinearOperator((2 * rows, count), forward, back, dtype=np.float64)


def _written_out(A: Operator) -> Any:
    """Along its shorter side, and by vectors, which is all that many operators can take."""
    if A.shape[0] <= A.shape[1]:
        return np.array([A.rmatvec(unit) for unit in np.eye(A.shape[0], dtype=A.dtype)]).conj()
    return np.array([A.matvec(unit) for unit in np.eye(A.shape[1], dtype=A.dtype)]).T
