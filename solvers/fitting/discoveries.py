"""Which columns matter, each with the least false-discovery rate at which that can be claimed.

If the model's columns are uncorrelated with all others, each coefficient is debiased with the
degrees-of-freedom adjustment, which gives AMP's input r = x0 + s·z, and Benjamini and Hochberg's
rule takes the p-values. If not, columns that the posterior cannot tell apart are claimed
together, and the rate is the posterior's expected share of false claims.

A yes/no response is judged by the least-squares problem that it is near the best model.
"""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.linear import Deflated, Linear
from sparsephase.solvers.design import Indices
from sparsephase.solvers.fitting.independence import weight_effect
from sparsephase.solvers.fitting.posterior import sample_supports
from sparsephase.solvers.fitting.standardise import Standardised
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import Floats, Penalty

#: Only columns correlated more than this are claimed together.
ALIKE = 0.5
#: A correlation under this does not mislead the test.
WEAK = 0.3
#: Alike columns join a claim until it is this probable.
COVERAGE = 0.95
#: Weaker findings are not kept.
LARGEST_FDR = 0.5
#: Of a sparse table, the sampler tries so many columns, most like the model's or its residual.
SPARSE_CANDIDATES = 5000


class Finding(NamedTuple):
    """The claim that this column matters, or else one of those alike."""

    column: int
    alike: list[int]
    fdr: float


def find(
    whole: Standardised, linear: Linear, penalty: Penalty, x: Floats, seed: int
) -> list[Finding]:
    """From the solution x at the penalty's λ, and the problem near it; most certain first."""
    design, free = whole.design, whole.design.unpenalised
    support, tests = np.flatnonzero((x != 0) & ~free), int(np.sum(whole.used & ~free))
    freedom = linear.y.size - design.intercept - int(free.sum())
    if not support.size:
        return []
    residual = linear.y - linear.on(support) @ x[support]
    is_plain = design.weights is None and design.loss == SQUARED
    effect = 1.0 if is_plain else max(weight_effect(linear.weights, residual), 1.0)
    norms = np.sqrt(linear.squares()).clip(1e-300)
    # By Fisher's transform, independent columns pass this in under one table of a hundred.
    rows = linear.weights.sum() ** 2 / (linear.weights @ linear.weights) - linear.y.size + freedom
    chance = math.tanh(math.sqrt(2 * math.log(100 * tests * support.size) / max(rows - 2, 1)))
    likeness = _likeness(linear, norms, support)
    if likeness.max() > max(chance, WEAK):
        start = support[np.argsort(-np.abs(x * norms)[support])]
        fields = np.abs(residual @ linear.A) / norms
        among = _candidates(linear, support, np.maximum(likeness, fields / fields.max() * ALIKE))
        rng, worth = np.random.default_rng(seed), round(freedom / effect)
        samples = list(sample_supports(linear, among, tests, worth, start, rng))
        found = _claims(samples, linear, norms)
    else:
        found = _tested(linear, residual, x[support], support, penalty, freedom, tests, effect)
    copies: dict[int, list[int]] = {}
    for repeat, original in whole.repeats.items():
        copies.setdefault(original, []).append(repeat)
    return [
        Finding(j, alike + [copy for k in (j, *alike) for copy in copies.get(k, [])], fdr)
        for j, alike, fdr in found
        if fdr <= LARGEST_FDR
    ]


def _likeness(linear: Linear, norms: Floats, support: Indices) -> Floats:
    """Each column's largest correlation with another that is in the support."""
    likeness = np.zeros(norms.size)
    for part in np.array_split(support, min(support.size * norms.size // 2**21 + 1, support.size)):
        correlations = np.abs(linear.overlaps(part)) / norms[part, None] / norms
        correlations[np.arange(part.size), part] = 0
        likeness = np.maximum(likeness, correlations.max(axis=0))
    return np.where(norms > 1e-300, likeness, 0.0)


def _candidates(linear: Linear, support: Indices, promise: Floats) -> Indices:
    """The columns that the sampler may try: all, unless they are sparse and many."""
    if not isinstance(linear.A, Deflated):
        return np.arange(promise.size)
    return np.union1d(support, np.argsort(-promise)[:SPARSE_CANDIDATES])


def _tested(
    linear: Linear,
    residual: Floats,
    x: Floats,
    support: Indices,
    penalty: Penalty,
    freedom: int,
    tests: int,
    effect: float,
) -> list[Finding]:
    """Each statistic is the field on a column in the fit without it, over that field's noise."""
    from scipy.special import stdtr

    bends = np.array([penalty.curvature(abs(w), penalty.lam, penalty.a) for w in x]) + penalty.ridge
    variances = np.linalg.pinv(linear.gram(support) + np.diag(bends), hermitian=True).diagonal()
    spare = freedom - support.size + variances @ bends
    if spare < 1:
        return []
    stiffness = np.abs(1 / variances - bends)
    noise = np.sqrt(stiffness * effect * (residual @ residual) / spare).clip(1e-300)
    p = 2 * stdtr(spare / effect, -np.abs(x * stiffness + residual @ linear.on(support)) / noise)
    order = p.argsort()
    rates = np.minimum.accumulate((p[order] * tests / np.arange(1, p.size + 1))[::-1])[::-1]
    rates = np.maximum(rates, 2 * rates[0])  # on pure noise, the rule alone errs at the full rate
    return [
        Finding(j, [], rate)
        for j, rate in zip(support[order].tolist(), rates.tolist(), strict=True)
    ]


def _claims(samples: list[list[int]], linear: Linear, norms: Floats) -> list[Finding]:
    """Each column in turn takes the alike ones that most often stand in for it."""
    columns = np.unique(np.concatenate(samples)).astype(np.intp)
    present = np.zeros((len(samples), columns.size), bool)
    for row, sample in zip(present, samples, strict=True):
        row[columns.searchsorted(sample)] = True
    shares, sampled = present.mean(axis=0), linear.among(columns)
    unclaimed, claims = np.ones(columns.size, bool), []
    for first in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 1 - COVERAGE)]:
        if not unclaimed[first]:
            continue
        correlations = sampled.overlaps(first[None])[0] / norms[columns] / norms[columns[first]]
        near = np.flatnonzero(unclaimed & (np.abs(correlations) > ALIKE))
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
