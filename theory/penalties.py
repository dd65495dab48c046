"""The penalties J(w; λ, a) + ridge·w²/2. Each is written once, for theory, solvers and pages.

All have J′(0+) = λ, and the built-in ones tend to ℓ1 as a → ∞. Their formulas take w ≥ 0.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]

FORMULAS = ("value", "slope", "curvature", "shrink", "next_knot")


class Parameter(NamedTuple):
    """A number that a penalty takes, with the range that its control offers."""

    name: str
    symbol: str
    label: str
    help: str
    default: float
    low: float
    high: float


LAM = Parameter("lam", "λ", "Strength", "Larger λ gives a sparser estimate.", 1.0, 0.001, 20)
A = Parameter("a", "a", "Convexity", "Small a means less bias; large a is ℓ1.", 3.0, 0.001, 1000)
RIDGE = Parameter("ridge", "γ", "Ridge", "Adds γx²/2. With ℓ1 it is the elastic net.", 0.0, 0, 100)
TAU = Parameter(
    "tau", "τ", "Horseshoe scale", "The global scale; large τ approaches ℓ1.", 1.0, 0.01, 100
)


class Form(NamedTuple):
    """All that kernels know of a penalty besides λ and a. Being plain numbers, it lets
    kernels be cached on disk."""

    #: A built-in penalty's number, or the address of another's compiled formulas.
    code: int
    #: With no ridge, η is continuous while θ < a_scale·(a − a_offset). −∞ marks a convex J.
    a_offset: float
    a_scale: float
    #: J″ is constant between knots, so Gaussian averages have closed forms.
    piecewise_quadratic: bool
    ridge: float = 0.0


class OwnForm(Form):
    """A user's penalty. As a type of its own, it gets a second copy of each kernel."""


class Traits(NamedTuple):
    """What holds for every penalty of one class."""

    form: Form
    has_a: bool


@dataclass(frozen=True, init=False)
class Penalty(ABC):
    """A penalty at one point of the (λ, a) plane.

    A subclass gives ``value``, ``slope`` and ``curvature``. They are checked and compiled when it
    is first used, and the rest is worked out from them.
    """

    lam: float = LAM.default
    a: float = A.default
    ridge: float = RIDGE.default

    name: ClassVar[str]
    label: ClassVar[str]
    #: As in ``Form``. Only the built-in penalties need to state them.
    a_offset: ClassVar[float] = 0.0
    piecewise_quadratic: ClassVar[bool] = False

    def __init__(
        self, lam: float | None = None, a: float | None = None, ridge: float | None = None
    ) -> None:
        # Written out, so that a subclass's own defaults count however it states them.
        for name, given in ("lam", lam), ("a", a), ("ridge", ridge):
            vars(self)[name] = float(getattr(self, name) if given is None else given) + 0.0  # no −0
        self.__post_init__()

    def __init_subclass__(cls) -> None:
        own = vars(cls)
        # Unpickling a notebook's class makes an empty one first, which must not take its name.
        is_empty = all(name.startswith("_") for name in own)
        cls.name = own.get("name", cls.__name__.lower())
        cls.label = own.get("label", cls.__name__)
        cls.__init__ = cls.__init__  # type: ignore[method-assign]  # or @dataclass would write one
        for formula in own.keys() & FORMULAS:
            setattr(cls, formula, staticmethod(getattr(cls, formula)))
        if not is_empty:
            _DEFINED[cls.name] = cls

    def __post_init__(self) -> None:
        for symbol, least in (("lam", 0.0), ("a", self.least_a(regression=False))):
            if not least < (number := getattr(self, symbol)) < math.inf:
                raise ValueError(
                    f"{symbol} must be a finite number above {least:g} for {self.label}, "
                    f"not {number:g}"
                )
        if not 0 <= self.ridge < math.inf:
            raise ValueError(f"ridge must be a finite number, 0 or above, not {self.ridge:g}")

    @staticmethod
    @abstractmethod
    def value(w: float, lam: float, a: float) -> float:
        """J(w), without the ridge."""

    @staticmethod
    @abstractmethod
    def slope(w: float, lam: float, a: float) -> float:
        """J′(w)."""

    @staticmethod
    @abstractmethod
    def curvature(w: float, lam: float, a: float) -> float:
        """J″(w), from the right at a knot."""

    @staticmethod
    def next_knot(w: float, lam: float, a: float) -> float:
        """The first point above w where J″ jumps."""
        return math.inf

    @property
    def form(self) -> Form:
        form = _traits(type(self)).form
        return form._replace(ridge=self.ridge) if self.ridge else form

    @classmethod
    def has_a(cls) -> bool:
        """Whether a has any effect."""
        return _traits(cls).has_a

    @classmethod
    def is_convex(cls) -> bool:
        return _traits(cls).form.a_offset == -math.inf

    def is_lasso(self) -> bool:
        return type(self) is L1 and not self.ridge

    @classmethod
    def least_a(cls, *, regression: bool = True) -> float:
        """a must exceed this. In regression θ ≥ 1, and η must be continuous there."""
        form = _traits(cls).form
        return max(form.a_offset + regression / form.a_scale, 0.0)

    def check_regression(self) -> None:
        """Raise ValueError unless a is legal in regression. A ridge lets it be smaller."""
        least = self.form.a_offset + 1 / (self.form.a_scale * (1 + self.ridge))
        if self.a <= least:
            raise ValueError(
                f"a must be above {least:g} for {self.label} in regression, not {self.a:g}"
            )

    @classmethod
    def parameters(cls, *, regression: bool) -> tuple[Parameter, ...]:
        """What a user sets, with this penalty's own defaults and least values."""
        low = round(cls.least_a(regression=regression) + A.low, 6)
        a, ridge = A._replace(default=cls.a, low=low), RIDGE._replace(default=cls.ridge)
        return (LAM, a, ridge) if cls.has_a() else (LAM, ridge)

    @classmethod
    def of(cls, *, regression: bool, **given: float | None) -> Self:
        """From the values of ``parameters``; None is the default. λ and a are always accepted."""
        own = {p.name: p.default for p in cls.parameters(regression=True)}
        stated = {name: value for name, value in given.items() if value is not None}
        if unknown := stated.keys() - own.keys() - {A.name}:
            raise ValueError(f"{min(unknown)} is not a parameter of {cls.label} here")
        penalty = cls(**{name: stated.get(name, default) for name, default in own.items()})
        if regression:
            penalty.check_regression()
        return penalty

    def settings(self, *, regression: bool) -> dict[str, float]:
        """The values from which ``of`` makes this penalty again."""
        return {p.name: getattr(self, p.name) for p in self.parameters(regression=True)}

    def cost(self, x: ArrayLike) -> Floats:
        """J(|x|) + ridge·x²/2, element by element."""
        sizes = np.abs(np.asarray(x, dtype=np.float64))
        bare = [self.value(w, self.lam, self.a) for w in sizes.ravel().tolist()]
        return np.reshape(bare, sizes.shape) + self.ridge * sizes**2 / 2

    def score(self, r: ArrayLike, theta: float = 1.0) -> Floats:
        """The score function η(r; θ), element by element."""
        from sparsephase.theory.score import score_all

        inputs = np.array(r, dtype=np.float64)
        outputs = score_all(self.form, inputs.ravel(), float(theta), self.lam, self.a)
        return outputs.reshape(inputs.shape)


#: The latest class of each name, so that a notebook's cell can be run again.
_DEFINED: dict[str, type[Penalty]] = {}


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
        """The largest w > 0 with w + θJ′(w) = r, or 0 if there is none."""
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
    def from_tau(cls, tau: float, ridge: float = 0.0) -> Self:
        """The horseshoe of global scale τ: λ = √2 and a = 2τ."""
        if not 0 < tau < math.inf:
            raise ValueError(f"tau must be a finite number above 0, not {tau:g}")
        return cls(math.sqrt(2), 2 * tau, ridge)

    @classmethod
    def parameters(cls, *, regression: bool) -> tuple[Parameter, ...]:
        """Recovery feels only the product aλ, and so takes τ."""
        lam, a, ridge = super().parameters(regression=regression)
        return (lam, a._replace(default=A.default), ridge) if regression else (TAU, ridge)

    @classmethod
    def of(cls, *, regression: bool, **given: float | None) -> Self:
        stated = {name: value for name, value in given.items() if value is not None}
        if regression or not stated.keys() <= {TAU.name, RIDGE.name}:
            return super().of(regression=regression, **stated)
        return cls.from_tau(stated.get(TAU.name, TAU.default), stated.get(RIDGE.name, 0.0))

    def settings(self, *, regression: bool) -> dict[str, float]:
        if regression or self.lam != math.sqrt(2):
            return super().settings(regression=regression)
        return {TAU.name: self.a / 2, RIDGE.name: self.ridge}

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


BUILT_IN: tuple[type[Penalty], ...] = (L1, Scad, Mcp, Horseshoe)
#: The penalties that pages and commands offer, by name. Plugins add to it.
PENALTIES = {cls.name: cls for cls in BUILT_IN}


@cache
def _traits(cls: type[Penalty]) -> Traits:
    if cls not in BUILT_IN:
        from sparsephase.theory.own_penalty import compile_penalty

        return compile_penalty(cls)
    form = Form(BUILT_IN.index(cls), cls.a_offset, 1.0, cls.piecewise_quadratic)
    return Traits(form, has_a=cls is not L1)


def as_penalty(given: Any, **settings: float | None) -> Penalty:
    """For regression, from a penalty, its class or its name, and any settings that differ."""
    if isinstance(given, Penalty):
        return replace(given, **{name: x for name, x in settings.items() if x is not None})
    family = PENALTIES.get(given) or _DEFINED.get(given) if isinstance(given, str) else given
    if not (isinstance(family, type) and issubclass(family, Penalty)):
        raise ValueError(
            f"penalty must be one of {', '.join(PENALTIES)} or a Penalty, not {given!r}"
        )
    return family.of(regression=True, **settings)
