"""Random problems, which depend on the ensemble, N, a seed and a trial alone."""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.message_passing.columns import LARGEST_PACKED, Columns, padded_zeros
from sparsephase.theory.losses import as_loss
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats

#: Raise this when the method's numbers change, so that stored results are not reused.
VERSION = 1

#: Entries are multiples of this many standard deviations, so that AMP's 16 bits hold them exactly.
RESOLUTION = 2.0**-12


class Instance(NamedTuple):
    columns: Columns
    x0: Floats
    y: Floats

    @property
    def A(self) -> Floats:
        """The M × N matrix, made anew at each use."""
        return self.columns.dense()

    def __repr__(self) -> str:
        return f"<Instance: {self.y.size} × {self.x0.size}, {np.count_nonzero(self.x0)} non-zeros>"


def sizes(ensemble: Ensemble, n: int) -> tuple[int, int]:
    """The numbers of measurements and of non-zeros, or a ValueError if no such problem exists."""
    m, k = round(ensemble.alpha * n), round(ensemble.rho * n)
    if m < 1:
        raise ValueError(f"n = {n} is too small for alpha = {ensemble.alpha:g}: no measurement")
    if k < 1:
        raise ValueError(f"n = {n} is too small for rho = {ensemble.rho:g}: no non-zero")
    return m, k


def make_instance(ensemble: Ensemble, n: int, seed: int = 0, trial: int = 0) -> Instance:
    """A problem with round(αN) measurements and exactly round(ρN) non-zeros.

    Problems of different sizes are independent. The noise and signal variances only scale.
    With the logistic loss, y is 0 or 1.
    """
    m, k = sizes(ensemble, n)
    rng = np.random.Generator(np.random.SFC64([seed, trial, n, m, k]))
    noise = math.sqrt(ensemble.noise) * rng.standard_normal(m)
    x0 = np.zeros(n)
    x0[rng.choice(n, k, replace=False)] = ensemble.law.draw(rng, k)
    x0 *= math.sqrt(ensemble.signal_var)
    columns = _columns(ensemble, rng, n, m)
    return Instance(columns, x0, as_loss(ensemble.loss).draw(columns.times(x0), noise, rng))


def new_rows(ensemble: Ensemble, n: int, seed: int = 0, trial: int = 0) -> Columns:
    """Another matrix of the kind, on which to test what was fitted to that trial's problem."""
    m, k = sizes(ensemble, n)
    return _columns(ensemble, np.random.Generator(np.random.SFC64([seed, trial, n, m, k, 1])), n, m)


def _columns(ensemble: Ensemble, rng: np.random.Generator, n: int, m: int) -> Columns:
    blocks = ensemble.family.columns(rng, n, m, ensemble.matrix_setting)
    if not ensemble.family.roundable:
        return Columns.of(np.concatenate(list(blocks)).T / math.sqrt(m))
    packed, filled = padded_zeros(n, m, np.int16), 0
    for block in blocks:
        counts = np.rint(block / RESOLUTION).clip(-LARGEST_PACKED, LARGEST_PACKED)
        packed[filled : filled + len(block), :m] = counts
        filled += len(block)
    return Columns(packed, RESOLUTION / math.sqrt(m), m)
