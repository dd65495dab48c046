"""Putting a table's rows in the solver's units, and coefficients back in the table's."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sparsephase.solvers.descent.loops import columns_of, read_only
from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.solvers.design import Design, Flags, Indices, Matrix, as_matrix, is_sparse
from sparsephase.solvers.fitting.gather import gathered, gathered_sparse
from sparsephase.solvers.fitting.repeats import find_repeats
from sparsephase.solvers.fitting.twins import twin_groups
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats

LEAST_ROWS = 3
LARGEST_VALUE = 1e70  # the error bar of a squared error needs fourth powers


@dataclass(frozen=True)
class Standardised:
    """What the solver sees of some rows. Constant and repeated columns are all zeros in it."""

    design: Design
    #: Each column's mean, which also stands in for its missing cells.
    means: Floats
    #: Its norm, after centring if there is an intercept; and what it was divided by.
    norms: Floats
    scales: Floats
    #: What was taken off each column, and off y.
    shifts: Floats
    y_shift: float
    #: Each repeated column, with the one kept in its place.
    repeats: dict[int, int]

    @property
    def used(self) -> Flags:
        used = self.norms > 0
        used[list(self.repeats)] = False
        return used

    def own_units(self, path: Path) -> tuple[Floats, Solutions]:
        """The intercepts and the coefficients."""
        used = path.solutions.used
        coef = used.values / self.scales[used.columns]
        intercepts = self.y_shift + path.intercept - coef @ self.shifts[used.columns]
        return intercepts, replace(used, values=coef)

    def drop(self, column: int) -> None:
        """As if it were constant."""
        _clear(self.design.X, [column])
        self.norms[column], self.design.unpenalised[column] = 0.0, False


class Dataset:
    """A design that is fit to be standardised, whole or a training set at a time.

    Rows of weight 0 are no part of it.
    """

    def __init__(self, design: Design, intercept: bool, unit_norm: bool, fill: bool) -> None:
        if design.weights is not None and not design.weights.all():
            design = design.on(np.flatnonzero(design.weights))
        rows = len(design.y)
        if rows < LEAST_ROWS:
            raise ValueError(f"a fit needs at least {LEAST_ROWS} rows, not {rows}")
        self.has_gaps = _has_gaps(design, fill)
        self.design, self.intercept, self.unit_norm = design, bool(intercept), bool(unit_norm)
        self.weights = design.row_weights
        self._columns = None if is_sparse(design.X) else read_only(columns_of(design.X))
        self._probes = np.random.default_rng(0).standard_normal((2, rows))
        self.whole = whole = self.standardise(np.arange(rows))
        #: The sets of near-duplicate rows, if there are many and no groups are given.
        self.twins, self.groups = None, design.groups
        if self.groups is None:
            A = whole.design.X
            A = A if unit_norm else as_matrix("X", A * (1 / (whole.norms + ~whole.used)))
            self.twins = twin_groups(A)
            # A model with so many columns can learn each set by heart. With fewer, the sets may
            # be an experiment's levels, and a fold without one could not predict it.
            if self.twins is not None and self.twins.max() < whole.used.sum():
                self.groups = self.twins
        #: How many rows, or groups of rows, can be left out apart from the others.
        self.units = rows if self.groups is None else int(self.groups.max()) + 1
        #: The rows of a class that is all in one of those.
        self.lone = _lone_rows(design, np.arange(rows) if self.groups is None else self.groups)

    @cached_property
    def descent(self) -> Descent:
        """Of the whole table."""
        return Descent(self.whole.design)

    def standardise(self, rows: Indices) -> Standardised:
        """Scale the columns to unit norm on these rows. An intercept centres the full ones."""
        design, weights, probes = self.design, self.weights[rows], self._probes[:, : rows.size]
        how = rows, weights, self.intercept, self.unit_norm
        A: Matrix
        if self._columns is None:
            A, means, norms, shifts = gathered_sparse(design.X, *how)
            probes = probes - self.intercept * probes.mean(axis=1, keepdims=True)
        else:
            columns, means, norms = gathered(self._columns, *how)
            A, shifts = columns.T, means * self.intercept
        y, y_shift = design.y[rows], 0.0
        if self.intercept and design.loss == SQUARED:
            (y,), (y_shift,), _ = gathered(read_only(design.y[None]), rows, weights, True, False)
        free = design.unpenalised & (norms > 0)
        if repeats := find_repeats(A, probes, np.flatnonzero(norms), free):
            _clear(A, list(repeats))
            free[list(repeats)] = False
        scales = np.where(norms > 0, norms, 1.0) if self.unit_norm else np.ones(norms.size)
        seen = Design(
            A,
            y,
            free,
            design.names,
            weights=None if design.weights is None else weights,
            loss=design.loss,
            intercept=self.intercept,
            centred=self.intercept and self._columns is not None,
        )
        return Standardised(seen, means, norms, scales, shifts, float(y_shift), repeats)

    def predictors(self, rows: Indices, trained: Standardised, path: Path) -> Floats:
        """Of these rows, one row a λ, less the shift of y."""
        used, intercepts = path.solutions.used, path.intercept[:, None]
        coef, shifts = (
            used.values / trained.scales[used.columns],
            trained.shifts[used.columns, None],
        )
        if self._columns is None:
            return coef @ self.design.X[:, used.columns][rows].T + (intercepts - coef @ shifts)
        cells = self._columns[used.columns[:, None], rows]
        if self.has_gaps:
            cells = np.where(np.isnan(cells), trained.means[used.columns, None], cells)
        cells -= shifts
        return coef @ cells + intercepts

    def lam_unit(self, design: Design) -> float:
        """Our λ over glmnet's, in a fit to these rows."""
        weight = float(design.row_weights.sum())
        return math.sqrt(weight) if self.unit_norm else weight


def _has_gaps(design: Design, fill: bool) -> bool:
    """Raises ValueError for a value that no fit can take."""
    if is_sparse(design.X):
        design.check_finite()
    cells = design.X if isinstance(design.X, np.ndarray) else design.X.data
    ends = cells.min(initial=0), cells.max(initial=0)
    if has_gaps := math.isnan(ends[0]):
        if not fill:
            raise ValueError(
                f"X{np.argwhere(np.isnan(cells))[0].tolist()} is NaN or masked: drop such "
                "rows, or pass fill_missing=True to use their columns' means"
            )
        ends = np.fmin.reduce(cells, axis=None), np.fmax.reduce(cells, axis=None)
    for name, values in (("X", ends), ("y", design.y)):
        if np.abs(values).max() > LARGEST_VALUE:
            raise ValueError(f"{name} holds infinity or a value beyond {LARGEST_VALUE:g}")
    if 0 < np.abs(design.y).max() < 1 / LARGEST_VALUE:
        raise ValueError(f"y holds no value beyond {1 / LARGEST_VALUE:g}: rescale it")
    return has_gaps


def _lone_rows(design: Design, unit: Indices) -> Flags:
    lone = np.zeros(unit.size, bool)
    for own in () if design.loss == SQUARED else (unit[design.y == 0], unit[design.y == 1]):
        if not own.size:
            raise ValueError("the rows that have a weight are all of one class")
        lone |= (unit == own[0]) & (np.ptp(own) == 0)
    if lone.all():
        raise ValueError("each class is all in one group, so no group can be left out")
    return lone


def _clear(A: Matrix, columns: list[int]) -> None:
    if isinstance(A, np.ndarray):
        A[:, columns] = 0.0
    else:
        A.data[np.isin(np.arange(A.shape[1]), columns).repeat(np.diff(A.indptr))] = 0.0
