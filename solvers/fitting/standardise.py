"""Putting a table's rows in the solver's units, and coefficients back in the table's."""

import math
from dataclasses import dataclass

import numpy as np

from sparsephase.solvers.descent.loops import columns_of, read_only
from sparsephase.solvers.design import Design, Flags, Indices
from sparsephase.solvers.fitting.twins import twin_groups
from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import Floats

LEAST_ROWS = 3
LARGEST_VALUE = 1e70  # the error bar of a squared error needs fourth powers
#: Differences below this fraction of a column's size are rounding, not data.
_ROUNDING = 1e-14
_SAME_COLUMN = 1e-10


@dataclass(frozen=True)
class Standardised:
    """What the solver sees of some rows. Constant and repeated columns are all zeros in it."""

    design: Design
    centred: bool
    #: Each column's mean, which also stands in for its missing cells.
    means: Floats
    #: Its norm, after centring if there is an intercept; and what it was divided by.
    norms: Floats
    scales: Floats
    y_mean: float
    #: Each repeated column, with the one kept in its place.
    repeats: dict[int, int]

    @property
    def used(self) -> Flags:
        used = self.norms > 0
        used[list(self.repeats)] = False
        return used

    def own_units(self, solutions: Floats) -> tuple[Floats, Floats]:
        """The intercepts and the coefficients."""
        coef = solutions / self.scales
        return self.centred * (self.y_mean - coef @ self.means), coef


class Dataset:
    """A design that is fit to be standardised, whole or a training set at a time."""

    def __init__(self, design: Design, intercept: bool, unit_norm: bool, fill: bool) -> None:
        rows = len(design.y)
        if rows < LEAST_ROWS:
            raise ValueError(f"a fit needs at least {LEAST_ROWS} rows, not {rows}")
        ends = design.X.min(), design.X.max()
        self.has_gaps = math.isnan(ends[0])
        if self.has_gaps and not fill:
            raise ValueError(
                f"X{np.argwhere(np.isnan(design.X))[0].tolist()} is NaN or masked: drop such "
                "rows, or pass fill_missing=True to use their columns' means"
            )
        if self.has_gaps:
            ends = np.fmin.reduce(design.X, axis=None), np.fmax.reduce(design.X, axis=None)
        for name, values in (("X", ends), ("y", design.y)):
            if np.abs(values).max() > LARGEST_VALUE:
                raise ValueError(f"{name} holds infinity or a value beyond {LARGEST_VALUE:g}")
        if 0 < np.abs(design.y).max() < 1 / LARGEST_VALUE:
            raise ValueError(f"y holds no value beyond {1 / LARGEST_VALUE:g}: rescale it")
        self.design, self.intercept, self.unit_norm = design, bool(intercept), bool(unit_norm)
        self._columns = read_only(columns_of(design.X))
        self._probe = np.random.default_rng(0).standard_normal(rows)
        self.whole = whole = self.standardise(np.arange(rows))
        #: The sets of near-duplicate rows, if there are many and no groups are given.
        self.twins, self.groups = None, design.groups
        if self.groups is None:
            A = whole.design.X
            self.twins = twin_groups(A if unit_norm else A / (whole.norms + ~whole.used))
            # A model with so many columns can learn each set by heart. With fewer, the sets may
            # be an experiment's levels, and a fold without one could not predict it.
            if self.twins is not None and self.twins.max() < whole.used.sum():
                self.groups = self.twins
        #: How many rows, or groups of rows, can be left out apart from the others.
        self.units = rows if self.groups is None else int(self.groups.max()) + 1

    def standardise(self, rows: Indices) -> Standardised:
        """Centre these rows for an intercept, and scale the columns to unit norm."""
        A, means, norms = _gathered(self._columns, rows, self.intercept, self.unit_norm)
        y, y_mean, _ = _gathered(read_only(self.design.y[None]), rows, self.intercept, False)
        free = self.design.unpenalised & (norms > 0)
        repeats = _repeats(A, np.abs(A @ self._probe[: rows.size]), np.flatnonzero(norms), free)
        A[list(repeats)], free[list(repeats)] = 0.0, False
        scales = np.where(norms > 0, norms, 1.0) if self.unit_norm else np.ones(norms.size)
        design = Design(A.T, y[0], free)
        return Standardised(design, self.intercept, means, norms, scales, float(y_mean[0]), repeats)

    def errors(self, rows: Indices, trained: Standardised, solutions: Floats) -> Floats:
        """Half the squared errors on these rows, one row a solution."""
        active = np.flatnonzero(solutions.any(axis=0))
        means, cells = trained.means[active, None], self._columns[np.ix_(active, rows)]
        cells = np.where(np.isnan(cells), means, cells) - self.intercept * means
        errors = (solutions[:, active] / trained.scales[active]) @ cells
        errors -= self.design.y[rows] - self.intercept * trained.y_mean
        return 0.5 * errors**2

    def lam_unit(self, rows: int) -> float:
        """Our λ over glmnet's, in a fit to so many rows."""
        return math.sqrt(rows) if self.unit_norm else rows


def _gathered(
    columns: Floats, rows: Indices, centre: bool, unit_norm: bool
) -> tuple[Floats, Floats, Floats]:
    out, means, norms = np.empty((len(columns), rows.size)), *np.empty((2, len(columns)))
    _gather(out, means, norms, columns, rows.astype(np.uintp), centre, unit_norm)
    return out, means, norms


@kernel(fastmath={"reassoc", "contract"})
def _gather(
    out: Floats,
    means: Floats,
    norms: Floats,
    columns: Floats,
    rows: Indices,
    centre: bool,
    unit_norm: bool,
) -> None:
    """A column at a time, while it is in the cache. One that says nothing gets the norm 0."""
    for j in range(len(columns)):
        source, column = columns[j], out[j]
        # Sums start from one of the column's own values, so that a constant's mean is exact.
        first = 0.0
        for m in range(rows.size):
            if not math.isnan(source[rows[m]]):
                first = source[rows[m]]
                break
        total, size, present = 0.0, 0.0, 0
        for m in range(rows.size):
            column[m] = source[rows[m]]
        for m in range(rows.size):
            known = column[m] == column[m]
            total += column[m] - first if known else 0.0
            size += abs(column[m]) if known else 0.0
            present += known
        means[j] = mean = first + total / max(present, 1)
        # In units of its size, the squares neither overflow nor vanish.
        shift, per_size, squares = mean if centre else 0.0, 1 / max(size, 1e-300), 0.0
        for m in range(rows.size):
            column[m] = (column[m] if column[m] == column[m] else mean) - shift
        for m in range(rows.size):
            relative = column[m] * per_size
            squares += relative * relative
        varies = squares * present > _ROUNDING**2
        norms[j] = math.sqrt(squares) * size if varies else 0.0
        factor = (1 / norms[j] if unit_norm else 1.0) if varies else 0.0
        for m in range(rows.size):
            column[m] *= factor


def _repeats(A: Floats, projections: Floats, among: Indices, preferred: Flags) -> dict[int, int]:
    """Rows of A equal up to sign. Only those with equal random projections are compared."""
    order = among[np.argsort(projections[among])]
    close = np.diff(projections[order]) <= 100 * _SAME_COLUMN * projections[order[1:]]
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False)).reshape(-1, 2)
    repeats = {}
    for first, last in edges:
        originals: list[int] = []
        for j in sorted(order[first : last + 1].tolist(), key=lambda j: (not preferred[j], j)):
            twin = next((i for i in originals if _same(A[i], A[j])), None)
            if twin is None:
                originals.append(j)
            else:
                repeats[j] = twin
    return dict(sorted(repeats.items()))


def _same(u: Floats, v: Floats) -> bool:
    return min(np.abs(u - v).max(), np.abs(u + v).max()) <= _SAME_COLUMN * np.abs(u).max()
