"""The leverages along a path, and from them the terms of approximate leave-one-out.

On the support S, H = A_SᵀA_S + diag J″(x_S) and h_μ = a_μᵀH⁻¹a_μ, and row μ's term is
½(res_μ/(1 − h_μ))². From one λ to the next H⁻¹ gains a few terms s·vvᵀ, and so h gains s·(Av)².
With a smooth penalty, or once those updates lose accuracy, H is factorised afresh at each λ.
"""

import math
from typing import NamedTuple

import numpy as np

from sparsephase.solvers.descent.inverse import Inverse, add_solution, drop, empty_inverse, revise
from sparsephase.solvers.descent.loops import Indices, add_rows, inlined, outer
from sparsephase.solvers.descent.solutions import Solutions
from sparsephase.theory.penalties import Floats, Form, Penalty
from sparsephase.theory.score import curvature

#: A leverage this near 1 is 1: the row fixes a coefficient alone, and its term is infinite.
LEAST_SLACK = 1e-8
#: Vectors that one matrix product takes.
BATCH = 128


class Record(NamedTuple):
    """Vectors to multiply by A: for each λ, the v of its new terms and then its solution."""

    vectors: Floats
    scales: Floats  # the s of each v
    lam_index: Indices  # of a solution; −1 for a v
    width: Indices  # of the leading part that is not 0, in this vector and all before


def loo_terms(
    columns: Floats,
    y: Floats,
    gram: Floats | None,
    penalty: Penalty,
    lams: Floats,
    solutions: Solutions,
    base: Floats,
) -> Floats:
    """The terms, one row a λ.

    ``columns`` is Aᵀ, ``gram`` is AᵀA if it is at hand, and ``base`` is added to the leverages.
    """
    nonzero = solutions.values != 0
    used = np.flatnonzero(nonzero.any(axis=0))
    # In order of entry, the early λ need only the leading columns.
    used = used[nonzero[:, used].argmax(axis=0).argsort(kind="stable")]
    coef, used = solutions.values.take(used, axis=1), solutions.columns[used]
    gram = _gram(columns[used]) if gram is None else gram[used].take(used, axis=1)
    bends = bends_of(penalty, lams, coef)

    terms, done = np.empty((lams.size, y.size)), 0
    if penalty.piecewise_quadratic:
        record, done = _record(gram, bends, coef)
        _replay(terms, record, columns, used, y, base)
    if done < lams.size:
        columns = columns[used]
        residuals = y - coef[done:] @ columns
        for k, residual in enumerate(residuals, done):
            _square(terms[k], residual, base + leverages_at(columns, gram, bends[k]))
    return terms


def _gram(columns: Floats) -> Floats:
    return columns @ columns.T


def bends_of(penalty: Penalty, lams: Floats, coef: Floats) -> Floats:
    """J″ at each coefficient, and ∞ at those that are 0."""
    bends = np.empty(coef.shape)
    _find_bends(bends, np.ascontiguousarray(coef), lams, penalty.form, penalty.a)
    return bends


@outer
def _find_bends(bends: Floats, coef: Floats, lams: Floats, form: Form, a: float) -> None:
    for k in range(lams.size):
        for s in range(coef.shape[1]):
            x = coef[k, s]
            bends[k, s] = curvature(form, abs(x), lams[k], a) if x != 0 else math.inf


@outer
def _square(out: Floats, residual: Floats, leverage: Floats) -> None:
    for m in range(residual.size):
        slack = 1 - leverage[m]
        left_out = residual[m] / slack
        out[m] = 0.5 * left_out * left_out if abs(slack) > LEAST_SLACK else math.inf


def leverages_at(columns: Floats, gram: Floats, bends: Floats) -> Floats:
    """The leverages at one λ. A singular H gets its pseudo-inverse."""
    from scipy.linalg.blas import dtrmm
    from scipy.linalg.lapack import dpotrf, dtrtri

    support = np.flatnonzero(bends < math.inf)
    if support.size == 0:
        return np.zeros(columns.shape[1])
    hessian = gram[support].take(support, axis=1)
    columns = columns[support]
    norms = np.sqrt(hessian.diagonal())
    hessian.flat[:: support.size + 1] += bends[support]
    factor, failed = dpotrf(hessian.T, lower=True)
    if not failed and (factor.diagonal() > 1e-6 * norms).all():
        root = dtrtri(factor, lower=True, overwrite_c=True)[0]
        whitened = dtrmm(1.0, root, columns.T, side=1, lower=True, trans_a=True, overwrite_b=True)
        return np.einsum("ij,ij->i", whitened, whitened)
    values, vectors = np.linalg.eigh(hessian / norms / norms[:, None])
    kept = np.abs(values) > 1e-11
    return (1 / values[kept]) @ (vectors[:, kept].T / norms @ columns) ** 2


def _record(gram: Floats, bends: Floats, coef: Floats) -> tuple[Record, int]:
    """The record of a path, and the number of leading λ for which it is accurate."""
    steps, slots = bends.shape
    most = np.count_nonzero(bends[1:] != bends[:-1]) + slots + steps
    record = Record(np.zeros((most, slots)), np.empty(most), np.full(most, -1), np.empty(most, int))
    done, count = _fill(record, empty_inverse(slots), gram, bends, coef, np.empty((4, slots)))
    return Record._make(array[:count] for array in record), done


@outer
def _fill(
    record: Record, inverse: Inverse, gram: Floats, bends: Floats, coef: Floats, table: Floats
) -> tuple[int, int]:
    count = width = 0
    for k in range(bends.shape[0]):
        before = count
        for softening in (False, True):
            for s in range(bends.shape[1]):
                old, new = bends[k - 1, s] if k else math.inf, bends[k, s]
                if new == old or (new < old) != softening:
                    continue
                record.scales[count], v = revise(inverse, gram, s, new)
                for i in range(v.size):
                    record.vectors[count, inverse.slot[i]] = v[i]
                record.width[count] = width = max(width, s + 1)
                count += 1
                if new == math.inf:
                    drop(inverse, s)
        if count > before and not _is_accurate(inverse, gram, bends[k, :width], table):
            return k, before
        for s in range(width):
            record.vectors[count, s] = coef[k, s]
        record.lam_index[count], record.width[count] = k, width
        count += 1
    return bends.shape[0], count


@inlined
def _is_accurate(inverse: Inverse, gram: Floats, bends: Floats, table: Floats) -> bool:
    """Whether H⁻¹ undoes H, tried on one vector without a pattern."""
    size = inverse.size[0]
    probe, image = table[0][: bends.size], table[1][: bends.size]
    gathered, back = table[2][:size], table[3][:size]
    for s in range(bends.size):
        weight = s * 0.618034 - math.floor(s * 0.618034) + 0.5
        probe[s], image[s] = weight / math.sqrt(gram[s, s]) if bends[s] < math.inf else 0.0, 0.0
    add_rows(image, gram, probe)
    for i in range(size):
        s = inverse.slot[i]
        gathered[i], back[i] = image[s] + bends[s] * probe[s], 0.0
    add_solution(back, inverse, gathered)
    good = 0
    for i in range(size):
        good += abs(back[i] / probe[inverse.slot[i]] - 1) < 1e-7
    return good == size


def _replay(
    terms: Floats, record: Record, columns: Floats, used: Indices, y: Floats, base: Floats
) -> None:
    """Multiply the record by A, a block of rows that fits the cache at a time."""
    vectors, scales, lam_index, width = record
    height = max(512, 2**16 // max(used.size, 1))
    for top in range(0, y.size, height):
        rows = slice(top, top + height)
        block, response, leverage = columns[used, rows], y[rows].copy(), base[rows].copy()
        for first in range(0, scales.size, BATCH):
            batch = slice(first, first + BATCH)
            leading = width[batch][-1]
            images = vectors[batch, :leading] @ block[:leading]
            _accumulate(terms, top, response, leverage, images, scales[batch], lam_index[batch])


@outer
def _accumulate(
    terms: Floats,
    top: int,
    y: Floats,
    leverage: Floats,
    images: Floats,
    scales: Floats,
    lam_index: Indices,
) -> None:
    for e in range(scales.size):
        image, scale = images[e], scales[e]
        if lam_index[e] < 0:
            for m in range(y.size):
                leverage[m] += scale * image[m] * image[m]
        else:
            for m in range(y.size):
                image[m] -= y[m]
            _square(terms[lam_index[e]][top:], image, leverage)
