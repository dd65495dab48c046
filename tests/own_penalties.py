"""Penalties, a signal and a matrix as a user writes them. This is also a plugin file."""

import math
from dataclasses import dataclass

import numpy as np

from sparsephase.theory import Matrix, Mcp, Penalty, Scad, Signal


class Log(Penalty):
    @staticmethod
    def value(w, lam, a):
        return a * lam * lam * math.log1p(w / (a * lam))

    @staticmethod
    def slope(w, lam, a):
        return lam / (1 + w / (a * lam))

    @staticmethod
    def curvature(w, lam, a):
        return -1 / (a * (1 + w / (a * lam)) ** 2)


@dataclass(frozen=True)
class WideMcp(Mcp):
    """MCP at twice the a. Its parent's shrink and knots are wrong for it."""

    label = "Wide <MCP>"

    @staticmethod
    def value(w, lam, a):
        return Mcp.value(w, lam, 2 * a)

    @staticmethod
    def slope(w, lam, a):
        return Mcp.slope(w, lam, 2 * a)

    @staticmethod
    def curvature(w, lam, a):
        return -1 / (2 * a) if w <= 2 * a * lam else 0.0


class BareScad(Penalty):
    value, slope, curvature = Scad.value, Scad.slope, Scad.curvature


def ratio(w, lam, a):
    return w / (a * lam)


class Arctan(Penalty):
    """It is most concave away from 0."""

    a = 4.0

    def value(w, lam, a):
        return a * lam * lam * np.arctan(ratio(w, lam, a))

    def slope(w, lam, a):
        return lam / (1 + ratio(w, lam, a) ** 2)

    def curvature(w, lam, a):
        v = ratio(w, lam, a)
        return -2 * v / (a * (1 + v * v) ** 2)


TWO_SIZES = Signal.from_mixture([3, 1], [0.5, -3], [0.04, 0], name="two-sizes", label="Two sizes")
MASK = Matrix.of(np.random.default_rng(0).random((30, 60)) < 0.5, name="mask", label="0/1 mask")
