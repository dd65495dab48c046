"""Tables with a known law, so that a model's error on fresh rows is exact."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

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


def score_claims(fit, table):
    """The share of false discoveries, and of true effects that are in one."""
    claims = [[f.column, *f.alike] for f in fit.findings if f.fdr <= fit.fdr]
    true = table.truth != 0
    false = sum(not true[claim].any() for claim in claims)
    covered = true[list({j for claim in claims for j in claim})].sum()
    return false / max(len(claims), 1), covered / max(true.sum(), 1)


def best_power(fits, tables, fdr):
    """The mean power of the one λ that is best in hindsight, among those that keep to this rate."""
    lams, scores = np.geomspace(30, 0.3, 200), []
    for fit, table in zip(fits, tables, strict=True):
        chosen = (fit.coef != 0)[np.abs(np.log(fit.lams[:, None] / lams)).argmin(axis=0)]
        hits, sizes = chosen[:, table.truth != 0].sum(axis=1), chosen.sum(axis=1)
        scores.append(
            [(sizes - hits) / sizes.clip(1), hits / max(np.count_nonzero(table.truth), 1)]
        )
    rate, power = np.mean(scores, axis=0)
    return power[rate <= fdr].max(initial=0)


def yes_no(seed, rows, columns, effects=(1.5, -1.0, 0.7), offset=-0.5):
    """Columns in unlike units, and a response of 0 and 1 that the first few decide."""
    rng = np.random.default_rng(seed)
    X = rng.standard_normal((rows, columns))
    z = offset + X[:, : len(effects)] @ np.array(effects, float)
    units = 10.0 ** (np.arange(columns) % 3 - 1)
    return (X + 1) * units, 1.0 * (rng.random(rows) < 1 / (1 + np.exp(-z)))


def known_yes_no(seed, rows, columns, correlation=0.0, effects=0, snr=0.0, offset=0.0):
    """The same with a yes/no response, whose log odds have the variance ``snr`` about an offset."""
    table = known_table(seed, rows, columns, correlation, effects, snr)
    chances = expit(offset + table.X @ table.truth)
    return table._replace(y=1.0 * (np.random.default_rng([seed, 1]).random(rows) < chances))


def fresh_scores(table, fit, index, offset=0.0):
    """The log loss and misclassification on new rows, whose two predictors are jointly Gaussian."""
    both = np.array([table.truth, fit.coef[index]])
    shared = np.add.reduceat(both, np.arange(0, both.shape[1], BLOCK), axis=1)
    covariance = (1 - table.correlation) * both @ both.T + table.correlation * shared @ shared.T
    rng = np.random.default_rng(0)
    true, z = rng.multivariate_normal([offset, fit.intercept[index]], covariance, 20_000).T
    chances = expit(true)
    return np.mean(np.logaddexp(0, z) - chances * z), np.mean(np.where(z > 0, 1 - chances, chances))
