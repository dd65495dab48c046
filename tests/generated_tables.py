"""Tables with a known law, so that a model's error on fresh rows is exact."""

from typing import NamedTuple

import numpy as np

BLOCK = 10


class Known(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    truth: np.ndarray
    correlation: float

    def fresh_error(self, fit, index):
        """Half the mean squared error on new rows. The noise has variance 1."""
        miss = fit.coef[index] - self.truth
        shared = np.add.reduceat(miss, np.arange(0, miss.size, BLOCK))
        variance = (1 - self.correlation) * miss @ miss + self.correlation * shared @ shared
        return (1 + variance + fit.intercept[index] ** 2) / 2


def known_table(seed, rows, columns, correlation=0.0, effects=0, snr=0.0):
    """Columns correlate within blocks of ten."""
    rng = np.random.default_rng([seed, rows, columns])
    shared = rng.standard_normal((rows, -(-columns // BLOCK))).repeat(BLOCK, axis=1)[:, :columns]
    X = np.sqrt(1 - correlation) * rng.standard_normal((rows, columns))
    X += np.sqrt(correlation) * shared
    truth = np.zeros(columns)
    if effects:
        signs = rng.choice([-1, 1], effects)
        truth[rng.choice(columns, effects, replace=False)] = signs * np.sqrt(snr / effects)
    return Known(X, X @ truth + rng.standard_normal(rows), truth, correlation)
