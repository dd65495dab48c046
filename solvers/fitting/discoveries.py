"""Which columns matter, each with the least false-discovery rate at which that can be claimed.

If the model's columns are uncorrelated with all others, each coefficient is debiased with the
degrees-of-freedom adjustment, which gives AMP's input r = x0 + s·z, and Benjamini and Hochberg's
rule takes the p-values. If not, columns that the posterior cannot tell apart are claimed
together, and the rate is the posterior's expected share of false claims.
"""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.path import Descent
from sparsephase.solvers.design import Indices
from sparsephase.solvers.fitting.posterior import sample_supports
from sparsephase.solvers.fitting.standardise import Standardised
from sparsephase.theory.penalties import Floats, Penalty

#: Only columns correlated more than this are claimed together.
ALIKE = 0.5
#: A correlation under this does not mislead the test.
WEAK = 0.3
#: Alike columns join a claim until it is this probable.
COVERAGE = 0.95
#: Weaker findings are not kept.
LARGEST_FDR = 0.5


class Finding(NamedTuple):
    """The claim that this column matters, or else one of those alike."""

    column: int
    alike: list[int]
    fdr: float


def find(
    whole: Standardised, descent: Descent, penalty: Penalty, x: Floats, seed: int
) -> list[Finding]:
    """From the solution x at the penalty's λ, most certain first."""
    free, A, y = whole.design.unpenalised, descent.engine.A, descent.engine.y
    support, tests = np.flatnonzero((x != 0) & ~free), int(np.sum(whole.used & ~free))
    freedom = y.size - whole.centred - int(free.sum())
    if not support.size:
        return []
    norms = np.sqrt(np.vecdot(A.T, A.T)).clip(1e-300)
    # By Fisher's transform, independent columns pass this in under one table of a hundred.
    chance = math.tanh(math.sqrt(2 * math.log(100 * tests * support.size) / max(freedom - 2, 1)))
    parts = np.array_split(support, support.size // 64 + 1)
    if any(_largest_correlation(A, norms, part) > max(chance, WEAK) for part in parts):
        start = support[np.argsort(-np.abs(x * norms)[support])].tolist()
        samples = list(sample_supports(A, y, freedom, start, np.random.default_rng(seed)))
        found = _claims(samples, A, norms)
    else:
        found = _tested(A[:, support], y, x[support], support, penalty, freedom, tests)
    copies: dict[int, list[int]] = {}
    for repeat, original in whole.repeats.items():
        copies.setdefault(original, []).append(repeat)
    return [
        Finding(j, alike + [copy for k in (j, *alike) for copy in copies.get(k, [])], fdr)
        for j, alike, fdr in found
        if fdr <= LARGEST_FDR
    ]


def _largest_correlation(A: Floats, norms: Floats, columns: Indices) -> float:
    correlations = np.abs((A[:, columns] / norms[columns]).T @ A) / norms
    correlations[np.arange(columns.size), columns] = 0
    return float(correlations.max())


def _tested(
    B: Floats, y: Floats, x: Floats, support: Indices, penalty: Penalty, freedom: int, tests: int
) -> list[Finding]:
    """Each statistic is the field on a column in the fit without it, over that field's noise."""
    from scipy.special import stdtr

    bends = np.array([penalty.curvature(abs(w), penalty.lam, penalty.a) for w in x]) + penalty.ridge
    residual = y - B @ x
    variances = np.linalg.pinv(B.T @ B + np.diag(bends), hermitian=True).diagonal()
    spare = freedom - support.size + variances @ bends
    if spare < 1:
        return []
    stiffness = np.abs(1 / variances - bends)
    noise = np.sqrt(stiffness * (residual @ residual) / spare).clip(1e-300)
    p = 2 * stdtr(spare, -np.abs(x * stiffness + residual @ B) / noise)
    order = p.argsort()
    rates = np.minimum.accumulate((p[order] * tests / np.arange(1, p.size + 1))[::-1])[::-1]
    rates = np.maximum(rates, 2 * rates[0])  # on pure noise, the rule alone errs at the full rate
    return [
        Finding(j, [], rate)
        for j, rate in zip(support[order].tolist(), rates.tolist(), strict=True)
    ]


def _claims(samples: list[list[int]], A: Floats, norms: Floats) -> list[Finding]:
    """Each column in turn takes the alike ones that most often stand in for it."""
    columns = np.unique(np.concatenate(samples)).astype(np.intp)
    present = np.zeros((len(samples), columns.size), bool)
    for row, sample in zip(present, samples, strict=True):
        row[columns.searchsorted(sample)] = True
    shares, units = present.mean(axis=0), A[:, columns] / norms[columns]
    unclaimed, claims = np.ones(columns.size, bool), []
    for first in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 1 - COVERAGE)]:
        if not unclaimed[first]:
            continue
        near = np.flatnonzero(unclaimed & (np.abs(units[:, first] @ units) > ALIKE))
        members, covered = [first], present[:, first].copy()
        while covered.mean() < COVERAGE:
            gains = present[~covered][:, near].sum(axis=0) / len(samples)
            if gains.max() < 0.01:
                break
            members.append(near[gains.argmax()])
            covered |= present[:, members[-1]]
        if covered.mean() > 1 - LARGEST_FDR:
            unclaimed[members] = False
            claims.append((1 - covered.mean(), columns[members].tolist()))
    claims.sort(key=lambda claim: claim[0])
    rates = np.cumsum([doubt for doubt, _ in claims]) / np.arange(1, len(claims) + 1)
    return [Finding(m[0], m[1:], rate) for (_, m), rate in zip(claims, rates.tolist(), strict=True)]
