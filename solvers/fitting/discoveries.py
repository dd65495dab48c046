"""Which columns matter, each with the least false-discovery rate at which that can be claimed.

If the model's columns are uncorrelated with all others, each coefficient is debiased with the
degrees-of-freedom adjustment, which gives AMP's input r = x0 + s·z, and Benjamini and Hochberg's
rule takes the p-values. If not, columns that the posterior cannot tell apart are claimed
together, and the rate is the posterior's expected share of false claims.

A yes/no response is judged by the least-squares problem that it is near a fitted model.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.linear import Deflated, Linear
from sparsephase.solvers.descent.local_loo import mean_leverages
from sparsephase.solvers.descent.path import Descent, Path
from sparsephase.solvers.design import Indices, as_matrix
from sparsephase.solvers.fitting.independence import weight_effect
from sparsephase.solvers.fitting.posterior import Search, sample_supports
from sparsephase.solvers.fitting.standardise import Dataset
from sparsephase.theory.losses import SQUARED
from sparsephase.theory.penalties import L1, Floats, Penalty

#: Only columns correlated more than this are claimed together.
ALIKE = 0.5
#: A correlation under this does not mislead the test.
WEAK = 0.3
#: Alike columns join a claim until it is this probable.
COVERAGE = 0.95
#: Weaker findings are not kept.
LARGEST_FDR = 0.5
#: For a yes/no response: the rate of the first round's claims, and their prior spread.
FIRST_FDR, LARGE_LOG_ODDS = 0.05, 2.5
#: Of a sparse table, the sampler tries so many columns, most like the model's or its residual.
SPARSE_CANDIDATES = 5000


class Finding(NamedTuple):
    """The claim that this column matters, or else one of those alike."""

    column: int
    alike: list[int]
    fdr: float


def find(table: Dataset, path: Path, point: int, penalty: Penalty, seed: int) -> list[Finding]:
    """From one model of the table's path; most certain first."""
    whole, x = table.whole, path.solutions.row(point)
    design, free = whole.design, whole.design.unpenalised
    support, tests = np.flatnonzero((x != 0) & ~free), int(np.sum(whole.used & ~free))
    freedom = design.y.size - design.intercept - int(free.sum())
    if not support.size:
        return []
    linear = table.descent.linear_at(x, path.intercept[point])
    residual = linear.y - linear.on(support) @ x[support]
    effect = max(weight_effect(linear.weights, residual), 1.0)
    norms = np.sqrt(linear.squares()).clip(1e-300)
    # By Fisher's transform, independent columns pass this in under one table of a hundred.
    rows = linear.weights.sum() ** 2 / (linear.weights @ linear.weights) - linear.y.size + freedom
    chance = math.tanh(math.sqrt(2 * math.log(100 * tests * support.size) / max(rows - 2, 1)))
    likeness = _likeness(linear, norms, support)
    if likeness.max() <= max(chance, WEAK):
        there = replace(penalty, lam=path.lams[point])
        misfit = None if design.loss == SQUARED else _misfit(table, path, point)
        p = _p_values(linear.among(support), residual, x[support], there, freedom, effect, misfit)
        found = _by_rank(support, p, tests)
    else:
        start = support[np.argsort(-np.abs(x * norms)[support])]
        fields = np.abs(residual @ linear.A) / norms
        among = _candidates(linear, support, np.maximum(likeness, fields / fields.max() * ALIKE))
        search = Search(among, tests, round(freedom / effect), start, np.random.default_rng(seed))
        found = _claims(linear, search) if design.loss == SQUARED else _yes_no_claims(table, search)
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


def _misfit(table: Dataset, path: Path, point: int) -> Callable[[Floats], Floats]:
    """Each row's weighted y less its prediction, after a change in this model's predictors."""
    design, (z,) = table.whole.design, table.descent.predictors(path.take(np.array([point])))
    return lambda change: design.row_weights * (design.y - design.loss.means(z + change))


def _p_values(
    linear: Linear,
    residual: Floats,
    x: Floats,
    penalty: Penalty,
    freedom: int,
    effect: float,
    misfit: Callable[[Floats], Floats] | None,
) -> Floats:
    """Each statistic is the field on a column in the fit without it, over that field's noise."""
    from scipy.special import stdtr

    A, weights, gram = linear.A, linear.weights, linear.gram(np.arange(x.size))
    bends = np.array([penalty.curvature(abs(w), penalty.lam, penalty.a) for w in x]) + penalty.ridge
    inverse = np.linalg.pinv(gram + np.diag(bends), hermitian=True)
    variances = inverse.diagonal()
    spare = freedom - x.size + variances @ bends
    if spare < 1:
        return np.ones(x.size)
    stiffness = np.abs(1 / variances - bends)
    fields = x * stiffness + residual @ A
    if misfit is None:
        # The model fits heavy rows first, which costs a column stiffness, but its field no noise.
        slack = 1 - mean_leverages(weights, np.empty(0), weights.size - spare)
        noises = stiffness * effect * (residual @ residual) * weights.mean() / (weights @ slack)
    else:  # a large effect flattens the loss, so its field is not linear on the way to 0
        roots, noises = np.sqrt(weights), gram.diagonal() / weights.mean() / freedom
        for j in range(x.size):
            shift = A @ (inverse[j] / variances[j])
            without = misfit(-x[j] * shift / roots)
            fields[j] += shift @ (without / roots - residual - x[j] * shift)
            noises[j] *= without @ without
    return 2 * stdtr(spare / effect, -np.abs(fields) / np.sqrt(noises).clip(1e-300))


def _by_rank(columns: Indices, p: Floats, tests: int) -> list[Finding]:
    """Benjamini and Hochberg's rule."""
    order = p.argsort()
    rates = np.minimum.accumulate((p[order] * tests / np.arange(1, p.size + 1))[::-1])[::-1]
    rates = np.maximum(rates, 2 * rates[0])  # on pure noise, the rule alone errs at the full rate
    ranked = zip(columns[order].tolist(), rates.tolist(), strict=True)
    return [Finding(j, [], rate) for j, rate in ranked]


def _yes_no_claims(table: Dataset, search: Search) -> list[Finding]:
    """Least squares stands in well only near the truth, which a shrunken model is not. So the
    claims made near the empty model are fitted unshrunk, and all are judged again near that fit."""
    design, descent = table.whole.design, table.descent

    def claims(linear: Linear, search: Search) -> list[Finding]:
        variance = np.average(design.row_weights, weights=linear.weights)  # 1, but for weights
        return _claims(linear, search._replace(variance=float(variance)))

    at_first = claims(descent.linear, search)
    if not (first := [found.column for found in at_first if found.fdr <= FIRST_FDR]):
        return at_first
    columns = np.union1d(first, np.flatnonzero(design.unpenalised))
    # In standard deviations, and with a ridge that only keeps separated classes finite.
    spreads = (table.whole.norms / table.whole.scales)[columns] / design.row_weights.sum() ** 0.5
    few = replace(
        design, X=design.X[:, columns] * (1 / spreads), unpenalised=design.unpenalised[columns]
    )
    ridge = L1(ridge=design.row_weights.mean() / LARGE_LOG_ODDS**2)
    refitting = Descent(replace(few, X=as_matrix("X", few.X)))
    fit, x = (
        refitting.solve(ridge, np.array([1e-3 * refitting.lam_max])),
        np.zeros(design.X.shape[1]),
    )
    x[columns] = fit.coef[0] / spreads
    return claims(descent.linear_at(x, fit.intercept[0]), search._replace(start=np.array(first)))


def _claims(linear: Linear, search: Search) -> list[Finding]:
    """Each column in turn takes the alike ones that most often stand in for it."""
    samples = list(sample_supports(linear, search))
    columns = np.unique(np.concatenate(samples)).astype(np.intp)
    present = np.zeros((len(samples), columns.size), bool)
    for row, sample in zip(present, samples, strict=True):
        row[columns.searchsorted(sample)] = True
    shares, sampled = present.mean(axis=0), linear.among(columns)
    norms = np.sqrt(sampled.squares())
    unclaimed, claims = np.ones(columns.size, bool), []
    for first in np.argsort(-shares, kind="stable")[: np.count_nonzero(shares > 1 - COVERAGE)]:
        if not unclaimed[first]:
            continue
        correlations = sampled.overlaps(first[None])[0] / norms / norms[first]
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
