"""The replica-symmetric equations at one (λ, a), solved for q = log θ and u = log s.

    θ = 1/w(E[η′])        s² = L·σ² + K·E[(η − x0)²]

``spectrum`` gives w, K and L. For a signal with one peak the first gives a single θ(s), which
rises with s. That leaves one equation in s, whose roots can be bracketed, so finding none means
that there is none.
"""

import math
from typing import NamedTuple

from sparsephase.theory.channel import Five, averages
from sparsephase.theory.jit import kernel
from sparsephase.theory.model import Ensemble
from sparsephase.theory.penalties import Floats, Form, Penalty
from sparsephase.theory.roots import root_finder
from sparsephase.theory.score import a_with_limit, continuity_limit
from sparsephase.theory.spectrum import Spectrum, response

#: The least step in log s of ``descend``. A barrier narrower than this is within 0.1% of its α.
_DESCENT = 0.05


class Problem(NamedTuple):
    """A penalty's form and an ensemble, in the form that kernels take."""

    form: Form
    alpha: float
    rho: float
    noise: float
    non_zeros: Floats
    #: The largest of their components' means.
    peak: float
    spectrum: Spectrum
    #: ``Ensemble.first_s()``.
    scale: float
    #: The longest step in log λ when following a solution.
    stride: float


def problem(penalty: Penalty, ensemble: Ensemble, stride: float = 0.125) -> Problem:
    alpha, rho, noise = float(ensemble.alpha), float(ensemble.rho), float(ensemble.noise)
    law = ensemble.non_zeros()
    peak, scale = float(law[:, 1].max()), ensemble.first_s()
    return Problem(
        penalty.form, alpha, rho, noise, law, peak, ensemble.spectrum(), scale, float(stride)
    )


@kernel
def channel(q: float, u: float, lam: float, a: float, p: Problem) -> Five:
    """The averages. Past the continuity limit, a is raised just enough to keep η continuous."""
    theta = math.exp(q)
    a = max(a, a_with_limit(p.form, theta * (1 + 5e-10)))
    return averages(p.form, lam, a, theta, math.exp(u), p.rho, p.non_zeros)


@kernel
def _residuals(q: float, u: float, lam: float, a: float, p: Problem) -> tuple[float, float]:
    """Each is positive where its equation asks for a larger value of its own unknown."""
    mse, gain, _, _, _ = channel(q, u, lam, a, p)
    w, K, L, _ = response(p.spectrum, p.alpha, gain)
    return math.exp(-q) - w, math.log(max(L * p.noise + K * mse, 1e-300)) / 2 - u


@kernel
def at_number(averaged: Five, p: Problem) -> float:
    """de Almeida and Thouless's K·E[η′²]: a solution is stable if it is below 1."""
    return response(p.spectrum, p.alpha, averaged[1]).K * averaged[2]


@kernel
def _largest_q(a: float, p: Problem) -> float:
    return math.log(min(continuity_limit(p.form, a), 1e15)) - 1e-9


@kernel
def _u_range(p: Problem) -> tuple[float, float]:
    """Without noise s can be exactly 0; the lower end then stands for that."""
    least = math.sqrt(p.noise) * (1.0 if p.spectrum.independent_rows else 0.05)  # L may be below 1
    return math.log(max(least, 1e-10 * p.scale)), math.log(1e5 * p.scale)


@kernel
def _theta_residual(q: float, u: float, lam: float, a: float, p: Problem) -> float:
    return _residuals(q, u, lam, a, p)[0]


_solve_theta = root_finder(_theta_residual, 1e-10)


@kernel
def _theta_up_to(top: float, q: float, u: float, lam: float, a: float, p: Problem) -> float:
    """log θ(s), searched from q, and held at ``top`` if it lies beyond."""
    q = min(q, top)
    here = _theta_residual(q, u, lam, a, p)
    step = min(abs(here) * math.exp(q), 1.0) + 1e-10  # as if E[η′] did not fall with θ
    while here != 0:
        ahead = min(q + step, top) if here > 0 else max(q - step, 0.0)
        if ahead == q:
            break
        there = _theta_residual(ahead, u, lam, a, p)
        if (there > 0) != (here > 0):
            return _solve_theta(q, here, ahead, there, u, lam, a, p)
        q, here, step = ahead, there, 3 * step
    return q


@kernel
def _settle_theta(q: float, u: float, lam: float, a: float, p: Problem) -> float:
    return _theta_up_to(_largest_q(a, p), q, u, lam, a, p)


@kernel
def _drift(u: float, q: float, lam: float, a: float, p: Problem) -> float:
    """The second residual with θ = θ(s): the way that state evolution would move s."""
    return _residuals(_settle_theta(q, u, lam, a, p), u, lam, a, p)[1]


_solve_drift = root_finder(_drift, 1e-11)


@kernel
def _root_between(
    u: float, here: float, ahead: float, there: float, q: float, lam: float, a: float, p: Problem
) -> tuple[float, float]:
    """The solution in a bracket of the drift, or NaNs if it is past the continuity limit."""
    u = _solve_drift(u, here, ahead, there, q, lam, a, p)
    q = _settle_theta(q, u, lam, a, p)
    # A two-peaked signal can make θ(s) jump, and a jump is no root.
    is_root = abs(_residuals(q, u, lam, a, p)[1]) < 1e-6
    return (q, u) if is_root and q < _largest_q(a, p) else (math.nan, math.nan)


@kernel
def _past_limit_for_good(q: float, u: float, a: float, p: Problem) -> bool:
    """Whether θ is at the limit here and at every larger s. Peaks merge once s spans them."""
    return q >= _largest_q(a, p) and math.exp(u) > p.peak


@kernel
def flow(q: float, u: float, lam: float, a: float, p: Problem) -> tuple[float, float]:
    """The solution that the drift leads to from (q, u), or NaNs."""
    bottom, top = _u_range(p)
    u, step = min(max(u, bottom), top), 0.01
    q = _settle_theta(q, u, lam, a, p)
    here = _residuals(q, u, lam, a, p)[1]
    while not (here > 0 and (u == top or _past_limit_for_good(q, u, a, p))):
        if here == 0 or (here < 0 and u == bottom):
            return (q, u) if q < _largest_q(a, p) else (math.nan, math.nan)
        # A step of the drift's own size is one of state evolution, and cannot skip a root.
        ahead = min(max(u + math.copysign(max(abs(here), step), here), bottom), top)
        q_ahead = _settle_theta(q, ahead, lam, a, p)
        there = _residuals(q_ahead, ahead, lam, a, p)[1]
        if (there > 0) != (here > 0):
            return _root_between(u, here, ahead, there, q, lam, a, p)
        # Slow down as the drift nears zero: just past a fold, two roots lie close together.
        to_zero = (ahead - u) * there / (here - there) if abs(there) < abs(here) else 1.0
        step = min(1.5 * step, 0.1, 1.2 * abs(to_zero) + 0.002)
        q, u, here = q_ahead, ahead, there
    return math.nan, math.nan


@kernel
def lowest_solution(lam: float, a: float, p: Problem) -> tuple[float, float]:
    """The solution of least s, or NaNs if there is none."""
    # From the limit, one step tells that θ(s) lies beyond it; but two peaks need the least θ.
    return flow(math.inf if p.peak == 0 else 0.0, -math.inf, lam, a, p)


@kernel
def descend(
    q: float, u: float, goal: float, lam: float, a: float, p: Problem
) -> tuple[float, float]:
    """How far a solver at (q, u) gets towards the solution at ``goal``, which may be NaN.

    It goes on while state evolution lowers s. Where θ is past the continuity limit, it does as
    well as the steepest continuous score function: for MCP, that is a hard threshold.
    """
    while not u < goal + _DESCENT:
        q = _theta_up_to(_largest_q(math.inf, p), max(q, 0.0), u, lam, a, p)
        drift = _residuals(q, u, lam, a, p)[1]
        if not (drift < 0 and u > _u_range(p)[0]):
            return q, u
        u += min(drift, -_DESCENT)
    return q, goal


@kernel
def newton(q: float, u: float, lam: float, a: float, p: Problem) -> tuple[float, float]:
    """The attracting solution close to a good guess, by Broyden's method, or NaNs."""
    top, start, h = _largest_q(a, p), u, 1e-6
    q = max(q, 0.0)
    if not q + h < top:
        return math.nan, math.nan
    f, g = _residuals(q, u, lam, a, p)
    f1, g1 = _residuals(q + h, u, lam, a, p)
    f2, g2 = _residuals(q, u + h, lam, a, p)
    f_q, g_q, f_u, g_u = (f1 - f) / h, (g1 - g) / h, (f2 - f) / h, (g2 - g) / h
    for _ in range(10):
        determinant = f_q * g_u - f_u * g_q
        dq, du = (f_u * g - g_u * f) / determinant, (g_q * f - f_q * g) / determinant
        q, u = max(q + dq, 0.0), u + du
        if not (f_q < 0 < determinant and q < top and abs(u - start) < 0.1):
            break
        length = dq * dq + du * du
        if length < 1e-16:
            return q, u
        f, g = _residuals(q, u, lam, a, p)
        f_q, f_u = f_q + f * dq / length, f_u + f * du / length
        g_q, g_u = g_q + g * dq / length, g_u + g * du / length
    return math.nan, math.nan


@kernel
def attractors(lam: float, a: float, p: Problem) -> list[tuple[float, float]]:
    """The (q, u) of every solution that attracts state evolution, by a scan of s in 3% steps."""
    u, top = _u_range(p)
    q = _settle_theta(0.0, u, lam, a, p)
    here = _residuals(q, u, lam, a, p)[1]
    found = [(q, u)] * int(here <= 0 and q < _largest_q(a, p))
    while u < top and not _past_limit_for_good(q, u, a, p):
        ahead = u + max(0.03, here / 2)
        q = _settle_theta(q, ahead, lam, a, p)
        there = _residuals(q, ahead, lam, a, p)[1]
        if here > 0 >= there:
            found.append(_root_between(u, here, ahead, there, q, lam, a, p))
        u, here = ahead, there
    return [root for root in found if not math.isnan(root[0])]
