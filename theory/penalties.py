"""The penalties J(w; λ, a). Each is written once, and serves theory, solvers and pages.

All have J′(0+) = λ and tend to ℓ1 as a → ∞. Their formulas take w ≥ 0.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from sparsephase.theory.jit import kernel

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Penalty(ABC):
    """A penalty at one point of the (λ, a) plane."""

    lam: float = 1.0
    a: float = 3.0

    name: ClassVar[str]
    label: ClassVar[str]
    #: The score function is continuous while θ < a − a_offset; −∞ marks a convex penalty.
    a_offset: ClassVar[float] = 0.0
    #: J″ is constant between knots, so Gaussian averages have closed forms.
    piecewise_quadratic: ClassVar[bool] = False

    def __post_init__(self) -> None:
        for symbol, least in (("lam", 0.0), ("a", max(self.a_offset, 0.0))):
            number = float(getattr(self, symbol))
            if not least < number < math.inf:
                raise ValueError(
                    f"{symbol} must be a finite number above {least:g} for {self.label}, "
                    f"not {number:g}"
                )
            object.__setattr__(self, symbol, number)

    @staticmethod
    @abstractmethod
    def value(w: float, lam: float, a: float) -> float:
        """J(w)."""

    @staticmethod
    @abstractmethod
    def slope(w: float, lam: float, a: float) -> float:
        """J′(w)."""

    @staticmethod
    @abstractmethod
    def curvature(w: float, lam: float, a: float) -> float:
        """J″(w), from the right at a knot."""

    @staticmethod
    @abstractmethod
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        """The largest w > 0 with w + θJ′(w) = r, or 0 if there is none."""

    @staticmethod
    def next_knot(w: float, lam: float, a: float) -> float:
        """The first point above w where J″ jumps."""
        return math.inf

    @property
    def kind(self) -> int:
        """The number that stands for this penalty in kernels."""
        return list(PENALTIES).index(self.name)

    @classmethod
    def is_convex(cls) -> bool:
        """Whether J is convex, in which case a has no effect."""
        return cls.a_offset == -math.inf

    @classmethod
    def least_regression_a(cls) -> float:
        """In regression θ ≥ 1, so a must exceed this."""
        return max(cls.a_offset + 1.0, 0.0)

    def check_regression(self) -> None:
        """Raise ValueError unless a is legal in regression."""
        if self.a <= self.least_regression_a():
            raise ValueError(
                f"a must be above {self.least_regression_a():g} for {self.label} in regression, "
                f"not {self.a:g}"
            )

    def score(self, r: ArrayLike, theta: float = 1.0) -> Floats:
        """The score function η(r; θ), element by element."""
        inputs = np.array(r, dtype=np.float64)
        outputs = _score_all(self.kind, inputs.ravel(), float(theta), self.lam, self.a)
        return outputs.reshape(inputs.shape)


@dataclass(frozen=True)
class L1(Penalty):
    """The LASSO's penalty, λ|w|."""

    name = "l1"
    label = "ℓ1"
    a_offset = -math.inf
    piecewise_quadratic = True

    @staticmethod
    def value(w: float, lam: float, a: float) -> float:
        return lam * w

    @staticmethod
    def slope(w: float, lam: float, a: float) -> float:
        return lam

    @staticmethod
    def curvature(w: float, lam: float, a: float) -> float:
        return 0.0

    @staticmethod
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        return max(r - theta * lam, 0.0)


@dataclass(frozen=True)
class Scad(Penalty):
    """Smoothly clipped absolute deviation: ℓ1 up to λ, flat beyond aλ."""

    a: float = 3.7

    name = "scad"
    label = "SCAD"
    a_offset = 1.0
    piecewise_quadratic = True

    @staticmethod
    def value(w: float, lam: float, a: float) -> float:
        w = min(w, a * lam)
        return lam * w - max(w - lam, 0.0) ** 2 / (2 * (a - 1))

    @staticmethod
    def slope(w: float, lam: float, a: float) -> float:
        return min(lam, max(a * lam - w, 0.0) / (a - 1))

    @staticmethod
    def curvature(w: float, lam: float, a: float) -> float:
        return -1 / (a - 1) if lam <= w < a * lam else 0.0

    @staticmethod
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        if r >= a * lam:
            return r
        if r <= lam * (1 + theta):
            return max(r - theta * lam, 0.0)
        return ((a - 1) * r - theta * a * lam) / (a - 1 - theta)

    @staticmethod
    def next_knot(w: float, lam: float, a: float) -> float:
        return lam if w < lam else a * lam if w < a * lam else math.inf


@dataclass(frozen=True)
class Mcp(Penalty):
    """The minimax concave penalty: its slope falls linearly to 0 at aλ."""

    name = "mcp"
    label = "MCP"
    piecewise_quadratic = True

    @staticmethod
    def value(w: float, lam: float, a: float) -> float:
        w = min(w, a * lam)
        return lam * w - w * w / (2 * a)

    @staticmethod
    def slope(w: float, lam: float, a: float) -> float:
        return max(a * lam - w, 0.0) / a

    @staticmethod
    def curvature(w: float, lam: float, a: float) -> float:
        return -1 / a if w < a * lam else 0.0

    @staticmethod
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        if r >= a * lam:
            return r
        return (r - theta * lam) * a / (a - theta) if r > theta * lam else 0.0

    @staticmethod
    def next_knot(w: float, lam: float, a: float) -> float:
        return a * lam if w < a * lam else math.inf


@dataclass(frozen=True)
class Horseshoe(Penalty):
    """The horseshoe, maximised jointly with its local scale (Nagano–Hukushima Eq. 13).

    The global scale is τ = aλ/√8, and the default is the paper's τ = 1.
    """

    lam: float = math.sqrt(2)
    a: float = 2.0

    name = "horseshoe"
    label = "Horseshoe"

    @classmethod
    def from_tau(cls, tau: float) -> Self:
        """The horseshoe of global scale τ: λ = √2 and a = 2τ."""
        if not 0 < tau < math.inf:
            raise ValueError(f"tau must be a finite number above 0, not {tau:g}")
        return cls(math.sqrt(2), 2 * tau)

    @staticmethod
    def value(w: float, lam: float, a: float) -> float:
        v = w / (a * lam)
        return a * lam * lam / 2 * (v / (math.sqrt(1 + v * v) + v) + math.asinh(v))

    @staticmethod
    def slope(w: float, lam: float, a: float) -> float:
        v = w / (a * lam)
        return lam / (math.sqrt(1 + v * v) + v)

    @staticmethod
    def curvature(w: float, lam: float, a: float) -> float:
        v = w / (a * lam)
        root = math.sqrt(1 + v * v)
        return -1 / (a * root * (root + v))

    @staticmethod
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        """Nagano–Hukushima Eqs. 27–28, in forms that do not cancel."""
        k, p = theta / a, r / (a * lam)
        discriminant = (p - k) * (p + k) + (1 - k) ** 2
        if k > 1:
            if discriminant < 0:
                return 0.0
            return a * lam * (p * (k - 1) + k * math.sqrt(discriminant)) / (2 * k - 1)
        if p <= k:
            return 0.0
        return a * lam * (p - k) * (p + k) / (p * (1 - k) + k * math.sqrt(discriminant))


#: Every penalty, by name. Kernels, pages, commands and tests all take the list from here.
PENALTIES: dict[str, type[Penalty]] = {cls.name: cls for cls in (L1, Scad, Mcp, Horseshoe)}

A_OFFSETS = np.array([cls.a_offset for cls in PENALTIES.values()])
PIECEWISE_QUADRATIC = np.array([cls.piecewise_quadratic for cls in PENALTIES.values()])


def _by_kind(method: str, kind: int = 0) -> Callable[..., float]:
    """Compile ``f(kind, *args)``, which calls that method of the penalty numbered ``kind``.

    Kernels take a plain number because classes and functions as arguments miss the disk cache.
    """
    compile_inline = njit(error_model="numpy", forceinline=True)
    formula = compile_inline(getattr(list(PENALTIES.values())[kind], method))
    if kind == len(PENALTIES) - 1:
        return compile_inline(lambda _, *args: formula(*args))
    later = _by_kind(method, kind + 1)

    def choose(wanted: int, *args: Any) -> float:
        return formula(*args) if wanted == kind else later(wanted, *args)

    return compile_inline(choose)


value = _by_kind("value")
slope = _by_kind("slope")
curvature = _by_kind("curvature")
shrink = _by_kind("shrink")
next_knot = _by_kind("next_knot")


@kernel(forceinline=True)
def continuity_limit(kind: int, a: float) -> float:
    """The θ at which the score function starts to jump."""
    return a - A_OFFSETS[kind]


@kernel(forceinline=True)
def score(kind: int, r: float, theta: float, lam: float, a: float) -> float:
    """η(r; θ), the global minimiser of (x − r)²/(2θ) + J(x)."""
    size = abs(r)
    w = shrink(kind, size, theta, lam, a)
    if theta >= continuity_limit(kind, a):
        # Past the limit the soft threshold is a second local minimum.
        inner = max(size - theta * lam, 0.0)
        gain = value(kind, inner, lam, a) - value(kind, w, lam, a)
        if 2 * theta * gain <= (w - size) ** 2 - (inner - size) ** 2:
            w = inner
    return w if r >= 0 else 0.0 - w


@kernel(forceinline=True)
def score_slope(kind: int, x: float, theta: float, lam: float, a: float) -> float:
    """η′ at the input whose output is x."""
    return 1 / (1 + theta * curvature(kind, abs(x), lam, a)) if x != 0 else 0.0


@kernel
def _score_all(kind: int, inputs: Floats, theta: float, lam: float, a: float) -> Floats:
    outputs = np.empty_like(inputs)
    for i in range(inputs.size):
        outputs[i] = score(kind, inputs[i], theta, lam, a)
    return outputs
