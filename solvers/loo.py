"""Approximate leave-one-out error along a path (Obuchi–Sakata).

On the support S, H = A_SᵀA_S + diag J″(x_S) and h_μ = a_μᵀH⁻¹a_μ, and row μ's term is
½(res_μ/(1 − h_μ))². From one λ to the next H⁻¹ gains a few terms s·vvᵀ, and so h gains s·(Av)².
Where that does not hold or is not accurate, H is factorised afresh.
"""

import math

import numpy as np
from numpy.typing import NDArray

from sparsephase.solvers.ccd.inverse import Inverse, add_solution, drop, empty_inverse, revise
from sparsephase.solvers.ccd.loops import Indices, add_rows, lean
from sparsephase.theory.penalties import Floats, Penalty, curvature

#: A leverage this near 1 is 1: the row fixes a coefficient alone, and its term is infinite.
LEAST_SLACK = 1e-8
#: Terms that one matrix product takes.
BATCH = 64


@lean
def _find_bends(bends: Floats, coef: Floats, lams: Floats, kind: int, a: float) -> None:
    """J″ at each coefficient, and ∞ at those that are 0."""
    for k in range(lams.size):
        for s in range(coef.shape[1]):
            x = coef[k, s]
            bends[k, s] = curvature(kind, abs(x), lams[k], a) if x != 0 else math.inf


@lean
def _is_accurate(inverse: Inverse, gram: Floats, bends: Floats, table: Floats) -> bool:
    """Whether H⁻¹ undoes H, tried on one vector."""
    size = inverse.size[0]
    probe, image, gathered, back = table[0], table[1], table[2][:size], table[3][:size]
    for s in range(bends.size):
        signal = (s * 0.618034) % 1 + 0.5
        probe[s], image[s] = signal / math.sqrt(gram[s, s]) if bends[s] < math.inf else 0.0, 0.0
    add_rows(image, gram, probe)
    for i in range(size):
        s = inverse.slot[i]
        gathered[i], back[i] = image[s] + bends[s] * probe[s], 0.0
    add_solution(back, inverse, gathered)
    for i in range(size):
        if not abs(back[i] / probe[inverse.slot[i]] - 1) < 1e-7:
            return False
    return True


@lean
def _record_terms(
    vectors: Floats,
    scales: Floats,
    ends: Indices,
    inverse: Inverse,
    gram: Floats,
    bends: Floats,
    table: Floats,
) -> int:
    """Note each term of H⁻¹, and where each λ's end. Returns how many λ are accurate."""
    count = 0
    for k in range(ends.size):
        before = count
        for softening in (False, True):
            for s in range(gram.shape[0]):
                old, new = bends[k - 1, s] if k else math.inf, bends[k, s]
                if new == old or (new < old) != softening:
                    continue
                scales[count], v = revise(inverse, gram, s, new)
                for i in range(v.size):
                    vectors[count, inverse.slot[i]] = v[i]
                count += 1
                if new == math.inf:
                    drop(inverse, s)
        if count > before and not _is_accurate(inverse, gram, bends[k], table):
            return k
        ends[k] = count
    return ends.size


@lean
def _square_into(out: Floats, residual: Floats, leverage: Floats) -> None:
    for m in range(out.size):
        slack = 1 - leverage[m]
        out[m] = 0.5 * (residual[m] / slack) ** 2 if abs(slack) > LEAST_SLACK else math.inf


@lean
def _add_squares(leverage: Floats, images: Floats, scales: Floats) -> None:
    for e in range(scales.size):
        for m in range(leverage.size):
            leverage[m] += scales[e] * images[e, m] * images[e, m]


@lean
def _accumulate(
    terms: Floats, leverage: Floats, images: Floats, scales: Floats, ends: Indices
) -> None:
    """Turn residuals into LOO terms, λ by λ, as the leverages gain their terms."""
    e = 0
    for k in range(ends.size):
        _add_squares(leverage, images[e : ends[k]], scales[e : ends[k]])
        _square_into(terms[k], terms[k], leverage)
        e = ends[k]


def _by_updates(terms: Floats, used: Floats, gram: Floats, bends: Floats, base: Floats) -> int:
    """Turn the leading rows of residuals into LOO terms. Returns how many."""
    count, slots = np.count_nonzero(bends[1:] != bends[:-1]) + bends.shape[1], gram.shape[0]
    vectors, scales, ends = np.zeros((count, slots)), np.empty(count), np.empty(len(bends), np.intp)
    table = np.empty((4, slots))
    done = _record_terms(vectors, scales, ends, empty_inverse(slots), gram, bends, table)
    reach = np.maximum.accumulate(
        np.where(bends < math.inf, np.arange(1, slots + 1), 0).max(1, initial=0)
    )
    leverage, k, first = base.copy(), 0, 0
    while k < done:
        stop = max(int(np.searchsorted(ends[:done], first + BATCH, "right")), k + 1)
        last, width = ends[stop - 1], reach[stop - 1]
        images = vectors[first:last, :width] @ used[:width]
        _accumulate(terms[k:stop], leverage, images, scales[first:last], ends[k:stop] - first)
        k, first = stop, last
    return done


def _leverages(used: Floats, gram: Floats, bends: Floats) -> tuple[Floats, bool]:
    """The leverages at one λ, and whether H is positive definite, or would be but for duplicates."""
    from scipy.linalg.blas import dtrmm
    from scipy.linalg.lapack import dpotrf, dtrtri

    support = np.flatnonzero(bends < math.inf)
    if support.size == 0:
        return np.zeros(used.shape[1]), True
    hessian, columns = gram[support][:, support], used[support]
    norms = np.sqrt(hessian.diagonal())
    hessian.flat[:: support.size + 1] += bends[support]
    factor, failed = dpotrf(hessian.T, lower=True)
    if not failed and (factor.diagonal() > 1e-6 * norms).all():
        root = dtrtri(factor, lower=True, overwrite_c=True)[0]
        whitened = dtrmm(1.0, root, columns.T, side=1, lower=True, trans_a=True, overwrite_b=True)
        return np.einsum("ij,ij->i", whitened, whitened), True
    values, vectors = np.linalg.eigh(hessian / norms / norms[:, None])
    kept = np.abs(values) > 1e-11
    return (1 / values[kept]) @ (vectors[:, kept].T / norms @ columns) ** 2, values[0] > -1e-11


def approximate_loo(
    columns: Floats,
    y: Floats,
    gram: Floats | None,
    penalty: Penalty,
    lams: Floats,
    coef: Floats,
    base: Floats,
) -> tuple[Floats, NDArray[np.bool_]]:
    """The terms at each λ, and whether H is positive definite there.

    ``columns`` is Aᵀ, ``gram`` is AᵀA if it is at hand, and ``base`` is added to the leverages.
    """
    ever = np.flatnonzero(coef.any(axis=0))
    # In order of entry, the early λ need only the leading columns.
    ever = ever[np.argsort((coef[:, ever] != 0).argmax(axis=0), kind="stable")]
    used, coef = columns[ever], coef.take(ever, axis=1)
    gram = used @ used.T if gram is None else gram[ever].take(ever, axis=1)
    bends = np.empty_like(coef)
    _find_bends(bends, coef, lams, penalty.kind, penalty.a)

    terms = coef @ used
    terms -= y
    convex = np.ones(lams.size, bool)
    done = _by_updates(terms, used, gram, bends, base) if penalty.piecewise_quadratic else 0
    for k in range(done, lams.size):
        leverage, convex[k] = _leverages(used, gram, bends[k])
        _accumulate(terms[k : k + 1], base + leverage, terms[:0], base[:0], np.zeros(1, np.intp))
    return terms, convex
