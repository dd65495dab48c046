"""Checks a penalty's formulas against each other, and reads its shape off them."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from sparsephase.theory.penalties import Floats

Formula = Callable[..., float]

#: In units of λ. No knot of a formula is likely to lie on one of these.
_W = np.append(0.0, np.geomspace(1.03e-5, 1.07e4, 1500))
_LAM = 0.731
_CLOSE = 1e-5


class BrokenContract(ValueError):
    """The message says which rule a penalty's formulas break, and where."""


class Shape(NamedTuple):
    a_offset: float
    a_scale: float
    piecewise_quadratic: bool
    has_a: bool
    #: For each a that was tried, the w/λ where J″ jumps.
    knots: list[list[float]]


def sampled(formula: Formula, w: Floats, *rest: float) -> Floats:
    return np.array([formula(x, *rest) for x in w.tolist()])


def _require(
    holds: np.ndarray, rule: str, w: Floats, lam: float, a: float, **found: Floats
) -> None:
    if not holds.all():
        i = int(holds.argmin())
        values = ", and ".join(
            f"{name.replace('_', ' ')} is {v[i]:.6g}" for name, v in found.items()
        )
        raise BrokenContract(f"{rule}: at w = {w[i]:.4g}, λ = {lam:g} and a = {a:.4g}, {values}")


def examine(value: Formula, slope: Formula, curvature: Formula, a_values: Sequence[float]) -> Shape:
    """The shape at three values of a, or a BrokenContract."""
    limits, knots, flat = [], [], True
    for a in a_values:
        _check_formulas(value, slope, curvature, a)
        bends = sampled(curvature, _W, 1.0, a)
        least = _least(curvature, bends, a)
        limits.append(-1 / least if least < -1e-12 else math.inf)
        knots.append(_jumps(curvature, bends, a))
        flat &= np.count_nonzero(np.diff(bends)) == len(knots[-1])
    has_a = bool(
        (sampled(slope, _W, 1.0, a_values[0]) != sampled(slope, _W, 1.0, a_values[1])).any()
    )
    if min(limits) == math.inf:
        return Shape(-math.inf, 1.0, flat, has_a, knots)
    line = straight_line(a_values, limits)
    if line is None or not line[1] > 0:
        found = ", ".join(
            f"{-1 / x:.4g} at a = {a:.4g}" for x, a in zip(limits, a_values, strict=True)
        )
        raise BrokenContract(
            "a must set how concave it is, with the least curvature −1/(c·(a − a_offset)) for "
            f"some constants, but that is {found}"
        )
    return Shape(round(-line[0] / line[1], 9) + 0.0, round(line[1], 9), flat, has_a, knots)


def straight_line(x: Sequence[float], y: Sequence[float]) -> tuple[float, float] | None:
    """The intercept and the rise of the line through three points, if there is one."""
    rise = (y[2] - y[0]) / (x[2] - x[0])
    is_straight = math.isclose(y[0] + rise * (x[1] - x[0]), y[1], rel_tol=1e-9)
    return (y[0] - rise * x[0], rise) if is_straight and math.isfinite(rise) else None


def _check_formulas(value: Formula, slope: Formula, curvature: Formula, a: float) -> None:
    w, at = _LAM * _W, (_LAM * _W, _LAM, a)
    formulas = {"value": value, "slope": slope, "curvature": curvature}
    found = {name: sampled(formula, *at) for name, formula in formulas.items()}
    for name, values in found.items():
        _require(np.isfinite(values), f"{name} must be finite", *at, it=values)
    slopes = found["slope"]
    _require(np.isclose(slopes[:1], _LAM, 1e-9, 0), "slope must be λ at w = 0", *at, it=slopes)
    _require(slopes > -1e-12, "slope must not be negative", *at, it=slopes)
    scaled = _LAM * sampled(slope, _W, 1.0, a)
    rule = "slope must be λ times a function of w/λ and a, so that units do not matter"
    _require(np.isclose(slopes, scaled, 1e-8, 1e-11), rule, *at, it=slopes, that=scaled)
    for name, derivative in ("value", "slope"), ("slope", "curvature"):
        step, claimed = 1e-5 * w[1:], found[derivative]
        ahead, behind = (sampled(formulas[name], w[1:] + h, _LAM, a) for h in (step, -step))
        measured = (ahead - behind) / (2 * step)
        rounding = 1e-14 * (abs(ahead) + a * (1 + w[1:])) / step
        agrees = abs(measured - claimed[1:]) <= _CLOSE * abs(claimed).max() + rounding
        rule = f"{derivative} must be the derivative of {name}"
        _require(agrees, rule, w[1:], _LAM, a, it=claimed[1:], the_derivative=measured)
        steps, steepest = np.diff(found[name]), np.maximum(abs(claimed[1:]), abs(claimed[:-1]))
        smooth = abs(steps) <= 2 * steepest * np.diff(w) + 1e-9 * (1 + abs(found[name][1:]))
        _require(smooth, f"{name} must be continuous", *at, its_jump=steps)


def check_shrink(shrink: Formula, slope: Formula, theta: float, a: float) -> None:
    r = _LAM * _W[1:]
    w = sampled(shrink, r, theta, _LAM, a)
    back = w + theta * sampled(slope, np.abs(w), _LAM, a)
    right = np.where(r <= theta * _LAM, w == 0, (w >= 0) & np.isclose(back, r, 1e-7, 0))
    if not right.all():
        i = right.argmin()
        raise BrokenContract(
            "shrink must give the w with w + θ·slope(w) = r, or 0 up to r = θλ: "
            f"at r = {r[i]:.4g}, θ = {theta:.4g}, λ = {_LAM} and a = {a:.4g}, it gives {w[i]:.6g}"
        )


def _least(curvature: Formula, bends: Floats, a: float) -> float:
    w = _W
    for _ in range(12):
        i = int(bends.argmin())
        w = np.linspace(w[max(i - 1, 0)], w[min(i + 1, w.size - 1)], 21)
        bends = sampled(curvature, w, 1.0, a)
    return float(bends.min())


def _jumps(curvature: Formula, bends: Floats, a: float) -> list[float]:
    """A change is a jump if it survives halving its interval down to rounding."""
    changes, knots = np.pad(abs(np.diff(bends)), 1), []
    for i in np.flatnonzero(changes[1:-1] > 1.5 * np.minimum(changes[:-2], changes[2:])):
        low, high, left, right = _W[i], _W[i + 1], bends[i], bends[i + 1]
        for _ in range(60):
            middle = curvature((low + high) / 2, 1.0, a)
            if abs(middle - left) > abs(middle - right):
                high, right = (low + high) / 2, middle
            else:
                low, left = (low + high) / 2, middle
        if abs(right - left) > _CLOSE * abs(bends).max():
            knots.append(float(high))
    return knots
