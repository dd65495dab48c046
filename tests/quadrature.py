"""Independent values: a table made by adaptive quadrature, and the same method done by SciPy."""

import json
import math
from pathlib import Path

import numpy as np
from scipy import integrate, optimize


def table(name):
    return json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


def _gauss(x, variance):
    return math.exp(-x * x / (2 * variance)) / math.sqrt(2 * math.pi * variance)


def averages(penalty, theta, s, rho, signal_var):
    """mse, E[η′] and a function for E[η′²], for a Gaussian signal, by ``quad`` over r."""
    lam, a = penalty.lam, penalty.a

    def score(r):
        return penalty.shrink(r, theta, lam, a)

    def gain(r):
        w = score(r)
        return 1 / (1 + theta * penalty.curvature(w, lam, a)) if w else 0.0

    def expect(function, variance):
        end = 9 * math.sqrt(variance)
        kinks = [r for r in (theta * lam, (1 + theta) * lam, a * lam) if r < end] or None
        integrand = lambda r: 2 * function(r) * _gauss(r, variance)  # noqa: E731
        return integrate.quad(integrand, 0, end, points=kinks, limit=200)[0]

    noise, total = s * s, s * s + signal_var
    share = signal_var / total  # E[x0 | r] = share·r
    missed = expect(lambda r: (score(r) - share * r) ** 2, total) + share * noise
    mse = (1 - rho) * expect(lambda r: score(r) ** 2, noise) + rho * missed

    def mixed(function):
        return (1 - rho) * expect(function, noise) + rho * expect(function, total)

    return mse, mixed(gain), lambda: mixed(lambda r: gain(r) ** 2)


def solve(penalty, ensemble, start=None):
    """(θ, s, AT number) by ``root``, or None if it finds no solution inside the limit."""
    limit = min(penalty.a - penalty.a_offset, 1e9)

    def residuals(logs):
        theta, s = np.exp(np.clip(logs, -30, 30))
        mse, gain, _ = averages(
            penalty, min(theta, limit * (1 - 1e-9)), s, ensemble.rho, ensemble.signal_var
        )
        return [
            1 - 1 / theta - gain / ensemble.alpha,
            (ensemble.noise + mse / ensemble.alpha) / s**2 - 1,
        ]

    found = optimize.root(residuals, np.log(start or (1.0, ensemble.rms_y())))
    theta, s = np.exp(np.clip(found.x, -30, 30))
    if not found.success or theta >= limit:
        return None
    squared = averages(penalty, theta, s, ensemble.rho, ensemble.signal_var)[2]()
    return theta, s, squared / ensemble.alpha
