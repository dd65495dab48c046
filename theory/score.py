"""A penalty's formulas inside kernels, with the ridge added, and its score function."""

# mypy takes an intrinsic's typing context for an argument.
# mypy: disable-error-code="call-arg"

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import boolean, float64, int64
from numba.extending import intrinsic

from sparsephase.theory.jit import kernel
from sparsephase.theory.penalties import BUILT_IN, FORMULAS, Floats, Form, OwnForm

#: What the compiled function of a user's penalty can be asked for: ``FORMULAS``, and then the
#: global minimiser past the continuity limit.
VALUE, SLOPE, CURVATURE, SHRINK, NEXT_KNOT, JUMP = range(len(FORMULAS) + 1)
OWN_SIGNATURE = float64(int64, float64, float64, float64, float64)

_BUILT_IN_COUNT = len(BUILT_IN)
_inline = kernel(forceinline=True)


@intrinsic
def _call_own(typing: Any, address: Any, wanted: Any, x: Any, theta: Any, lam: Any, a: Any) -> Any:
    """Call by address, so that a new penalty compiles nothing but its own formulas."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        shape = ir.FunctionType(ir.DoubleType(), [argument.type for argument in arguments[1:]])
        function = builder.inttoptr(arguments[0], shape.as_pointer())
        return builder.call(function, arguments[1:], attrs=("readnone", "nounwind"))

    return float64(int64, *OWN_SIGNATURE.args), generate


@intrinsic
def _is_built_in(typing: Any, form: Any) -> Any:
    """A constant, so that the built-in penalties' loops hold no call and can be vectorised."""
    answer = ir.Constant(ir.IntType(1), form.instance_class is not OwnForm)
    return boolean(form), lambda *_: answer


vars(_is_built_in)["py_func"] = lambda form: type(form) is not OwnForm  # when interpreted


def _built_in(wanted: int, code: int = 0) -> Callable[..., float]:
    """Compile ``f(code, *args)``, which calls that formula of the built-in penalty ``code``."""
    formula = _inline(getattr(BUILT_IN[code], FORMULAS[wanted]))
    if code == _BUILT_IN_COUNT - 1:
        return _inline(lambda _, *args: formula(*args))
    later = _built_in(wanted, code + 1)
    return _inline(lambda asked, *args: formula(*args) if asked == code else later(asked, *args))


def _bare(wanted: int) -> Callable[[Form, float, float, float], float]:
    """A formula of w, λ and a for any penalty, without the ridge."""
    built_in = _built_in(wanted)

    def formula(form: Form, w: float, lam: float, a: float) -> float:
        if _is_built_in(form):
            return built_in(form.code, w, lam, a)
        return _call_own(form.code, wanted, w, 0.0, lam, a)

    return _inline(formula)


_value, bare_slope, _curvature, next_knot = map(_bare, (VALUE, SLOPE, CURVATURE, NEXT_KNOT))
_built_in_shrink = _built_in(SHRINK)


@_inline
def value(form: Form, w: float, lam: float, a: float) -> float:
    return _value(form, w, lam, a) + form.ridge * w * w / 2


@_inline
def slope(form: Form, w: float, lam: float, a: float) -> float:
    return bare_slope(form, w, lam, a) + form.ridge * w


@_inline
def curvature(form: Form, w: float, lam: float, a: float) -> float:
    return _curvature(form, w, lam, a) + form.ridge


@_inline
def _without_ridge(form: Form, theta: float) -> float:
    """A ridge only scales r and θ, by this factor."""
    return 1 / (1 + theta * form.ridge)


@_inline
def shrink(form: Form, r: float, theta: float, lam: float, a: float) -> float:
    """|η| at |r|, for θ inside the continuity limit."""
    factor = _without_ridge(form, theta)
    if _is_built_in(form):
        return _built_in_shrink(form.code, r * factor, theta * factor, lam, a)
    return _call_own(form.code, SHRINK, r * factor, theta * factor, lam, a)


@_inline
def continuity_limit(form: Form, a: float) -> float:
    """The θ at which the score function starts to jump."""
    bare = form.a_scale * (a - form.a_offset)
    if form.ridge == 0:
        return bare
    return bare / (1 - form.ridge * bare) if form.ridge * bare < 1 else math.inf


@_inline
def a_with_limit(form: Form, theta: float) -> float:
    """The a whose continuity limit is θ; −∞ for a convex penalty."""
    return form.a_offset + theta * _without_ridge(form, theta) / form.a_scale


@kernel(forceinline=True)
def score(form: Form, r: float, theta: float, lam: float, a: float) -> float:
    """η(r; θ), the global minimiser of (x − r)²/(2θ) + J(x)."""
    w = shrink(form, abs(r), theta, lam, a)
    if theta >= continuity_limit(form, a):
        factor = _without_ridge(form, theta)
        size, theta = abs(r) * factor, theta * factor
        if _is_built_in(form):
            # The soft threshold is a second local minimum.
            inner = max(size - theta * lam, 0.0)
            gain = _value(form, inner, lam, a) - _value(form, w, lam, a)
            w = inner if 2 * theta * gain <= (w - size) ** 2 - (inner - size) ** 2 else w
        else:
            w = _call_own(form.code, JUMP, size, theta, lam, a)
    return w if r >= 0 else 0.0 - w


@kernel(forceinline=True)
def score_slope(form: Form, x: float, theta: float, lam: float, a: float) -> float:
    """η′ at the input whose output is x."""
    return 1 / (1 + theta * curvature(form, abs(x), lam, a)) if x != 0 else 0.0


@kernel
def score_all(form: Form, inputs: Floats, theta: float, lam: float, a: float) -> Floats:
    outputs = np.empty_like(inputs)
    for i in range(inputs.size):
        outputs[i] = score(form, inputs[i], theta, lam, a)
    return outputs
