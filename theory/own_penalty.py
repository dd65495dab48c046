"""Compiles a user's penalty to one function, which the kernels call by its address."""

import inspect
import math
import re
from collections.abc import Sequence
from dataclasses import fields
from types import CellType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import cfunc, njit
from numba.core.errors import NumbaError

from sparsephase.theory.contract import (
    BrokenContract,
    Formula,
    Shape,
    check_shrink,
    examine,
    straight_line,
)
from sparsephase.theory.penalties import FORMULAS, OwnForm, Penalty, Traits
from sparsephase.theory.score import CURVATURE, NEXT_KNOT, OWN_SIGNATURE, SHRINK, SLOPE, VALUE

_compile = njit(error_model="numpy")
#: A formula's own knot may differ from the one found by this much, through rounding.
_NEAR = 1e-9
#: Kernels hold only addresses, so the functions must be kept alive here.
_COMPILED: list[Any] = []
#: Numba's own are for arrays.
_ON_NUMBERS: dict[Any, Any] = {
    np.where: _compile(lambda holds, x, y: x if holds else y),
    np.clip: _compile(lambda x, low, high: min(max(x, low), high)),
}


def compile_penalty(cls: type[Penalty]) -> Traits:
    """Raises a ValueError, with the reason, for a class that the solvers could not trust."""
    try:
        return _traits(cls)
    except BrokenContract as error:
        raise ValueError(f"The penalty {cls.__name__} is refused. Its {error}") from None


def _traits(cls: type[Penalty]) -> Traits:
    if extra := [field.name for field in fields(cls)[len(fields(Penalty)) :]]:
        raise BrokenContract(f"formulas get only w, lam and a, so “{extra[0]}” can have no effect")
    value, slope, curvature = (_formula(cls, name) for name in FORMULAS[:3])
    a_values = [1.013 * cls.a * factor for factor in (1, 2.11, 5.3)]
    shape = examine(value, slope, curvature, a_values)
    if _states(cls, "a_offset") and not math.isclose(cls.a_offset, shape.a_offset, abs_tol=1e-6):
        raise BrokenContract(
            f"a_offset is {cls.a_offset:g}, but its curvature gives {shape.a_offset:g}"
        )
    next_knot = _formula(cls, "next_knot") if _states(cls, "next_knot") else _knots(shape, a_values)
    for a, knots in zip(a_values, shape.knots, strict=True):
        for knot in knots:
            if not math.isclose(next_knot(knot * (1 - _NEAR), 1.0, a), knot, rel_tol=_NEAR):
                raise BrokenContract(
                    f"next_knot misses curvature's jump at {knot:.6g}λ, for a = {a:.4g}"
                )
    if any(shape.knots):
        curvature = _true_to_knots(curvature, next_knot)

    root = _root_finder(slope, curvature)
    shrink = _formula(cls, "shrink") if _states(cls, "shrink") else _shrink(root)
    for a in a_values:
        for share in 0.1, 0.9:
            check_shrink(shrink, slope, share * min(shape.a_scale * (a - shape.a_offset), 10), a)
    jump = _global_minimiser(value, slope, root)

    @cfunc(OWN_SIGNATURE, error_model="numpy")
    def any_formula(wanted: int, x: float, theta: float, lam: float, a: float) -> float:
        if wanted == SLOPE:
            return slope(x, lam, a)
        if wanted == CURVATURE:
            return curvature(x, lam, a)
        if wanted == SHRINK:
            return shrink(x, theta, lam, a)
        if wanted == NEXT_KNOT:
            return next_knot(x, lam, a)
        return value(x, lam, a) if wanted == VALUE else jump(x, theta, lam, a)

    _COMPILED.append(any_formula)
    form = OwnForm(
        any_formula.address or 0, shape.a_offset, shape.a_scale, bool(shape.piecewise_quadratic)
    )
    return Traits(form, shape.has_a)


def _states(cls: type[Penalty], name: str) -> bool:
    """Whether the class gives this along with its formulas. A parent's is for other formulas."""
    for owner in cls.__mro__:
        if name in vars(owner) or vars(owner).keys() & FORMULAS[:3]:
            return name in vars(owner) and owner is not Penalty
    return False


def _formula(cls: type[Penalty], name: str) -> Formula:
    wanted = ("r", "theta", "lam", "a") if name == "shrink" else ("w", "lam", "a")
    function = getattr(cls, name)
    if getattr(function, "__isabstractmethod__", False):
        raise BrokenContract(f"{name} is missing")
    if len(inspect.signature(function).parameters) != len(wanted):
        raise BrokenContract(f"{name} must be a static method of ({', '.join(wanted)})")
    try:
        signature = f"float64({', '.join(['float64'] * len(wanted))})"
        return njit(signature, error_model="numpy")(_with_callees_compiled(function))
    except NumbaError as error:
        lines = re.sub(r"\x1b\[\d+m", "", str(error)).splitlines()
        cause = next((line for line in lines if line and not line.startswith("Failed in")), "")
        raise BrokenContract(f"{name} must be something that Numba can compile: {cause}") from None


def _with_callees_compiled(function: Any, callers: tuple[Any, ...] = ()) -> Any:
    """A copy that Numba accepts even if it calls plain functions, or other penalties' formulas."""
    function = getattr(function, "py_func", function)
    names, callers = function.__code__.co_names, (*callers, function)

    def compiled(thing: Any) -> Any:
        if thing is np.where or thing is np.clip:
            return _ON_NUMBERS[thing]
        if inspect.isfunction(thing) and thing not in callers:
            is_numpys = thing.__module__.partition(".")[0] == np.__name__
            return thing if is_numpys else _compile(_with_callees_compiled(thing, callers))
        if thing is np or (isinstance(thing, type) and issubclass(thing, Penalty)):
            namespace = ModuleType(thing.__name__)
            used = (name for name in names if hasattr(thing, name))
            vars(namespace).update({name: compiled(getattr(thing, name)) for name in used})
            return namespace
        return thing

    scope = function.__globals__
    scope = scope | {name: compiled(scope[name]) for name in names if name in scope}
    cells = tuple(CellType(compiled(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, scope, function.__name__, function.__defaults__, cells)


def _knots(shape: Shape, a_values: Sequence[float]) -> Formula:
    """``next_knot`` for knots that lie at λ·(b + c·a), as all the usual ones do."""
    lines = [straight_line(a_values, knot) for knot in zip(*shape.knots, strict=False)]
    if None in lines or len(set(map(len, shape.knots))) > 1:
        raise BrokenContract("curvature jumps, and not at λ·(b + c·a): give next_knot(w, lam, a)")
    table = np.reshape(np.array(lines, float), (-1, 2))

    def next_knot(w: float, lam: float, a: float) -> float:
        nearest = math.inf
        for row in range(len(table)):
            knot = lam * (table[row, 0] + table[row, 1] * a)
            nearest = knot if w < knot < nearest else nearest
        return nearest

    return _compile(next_knot)


def _true_to_knots(curvature: Formula, next_knot: Formula) -> Formula:
    """Kernels ask for J″ right beside a knot, and must get that of the piece they are in."""

    def on_its_piece(w: float, lam: float, a: float) -> float:
        knot = next_knot(w * (1 - _NEAR), lam, a)
        if knot < w * (1 + _NEAR):
            w = knot * (1 + _NEAR if w >= knot else 1 - _NEAR)
        return curvature(w, lam, a)

    return _compile(on_its_piece)


def _root_finder(slope: Formula, curvature: Formula) -> Formula:
    def root(
        w: float, low: float, high: float, r: float, theta: float, lam: float, a: float
    ) -> float:
        """Where w + θJ′(w) rises through r, by Newton's method from w, kept within a bracket."""
        for _ in range(100):
            excess = w + theta * slope(w, lam, a) - r
            low, high = (low, w) if excess > 0 else (w, high)
            step = excess / (1 + theta * curvature(w, lam, a))
            if abs(step) <= 1e-8 * w or abs(excess) <= 4e-16 * r:
                return max(w - step, 0.0) if excess else w
            w = w - step if low < w - step < high else (low + high) / 2
        return w

    return _compile(root)


def _shrink(root: Formula) -> Formula:
    def shrink(r: float, theta: float, lam: float, a: float) -> float:
        return root(r - theta * lam, 0.0, r, r, theta, lam, a) if r > theta * lam else 0.0

    return _compile(shrink)


def _global_minimiser(value: Formula, slope: Formula, root: Formula) -> Formula:
    def jump(r: float, theta: float, lam: float, a: float) -> float:
        """The best of 0 and of each local minimum, sought on steps that are short near 0."""
        best, least = 0.0, r * r + 2 * theta * value(0.0, lam, a)
        low, falling = 0.0, r > theta * lam
        for step in range(1, 49):
            high = r * (step / 48) ** 2
            rising = high + theta * slope(high, lam, a) >= r
            if falling and rising:
                w = root(high, low, high, r, theta, lam, a)
                objective = (w - r) ** 2 + 2 * theta * value(w, lam, a)
                best, least = (w, objective) if objective < least else (best, least)
            low, falling = high, not rising
        return best

    return _compile(jump)
