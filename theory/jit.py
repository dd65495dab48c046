"""The decorators for Numba kernels, and a way to run theory's before they are compiled."""

import gc
import inspect
import logging
import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, cached_property, partial
from types import CellType, FunctionType
from typing import Any, TypeVar, overload

import numpy as np
from numba.core import types
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

from sparsephase.theory.jit_cache import KernelCache
from sparsephase.theory.jit_linking import Choice, Part

F = TypeVar("F", bound=Callable[..., Any])

#: Hears of each kernel that is compiled, at the level INFO.
log = logging.getLogger("sparsephase.compiler")

# Numba would take the last three from whichever caller is compiled first.
_OPTIONS = {"nopython": True, "error_model": "numpy", "no_cfunc_wrapper": True}
_OPTIONS |= {"fastmath": False, "forceinline": False, "_nrt": True}

#: This thread's processor time up to which kernels may be interpreted. NaN lets them compile.
_deadline = ContextVar("deadline", default=math.nan)


class NotCompiled(Exception):
    """The work needs a kernel that is not compiled yet."""


@contextmanager
def without_compiling(seconds: float) -> Iterator[None]:
    """Theory's kernels that are not on disk run as plain Python, for so much processor time.

    After that they raise NotCompiled, and so do the solvers' kernels, which would take minutes.
    """
    token = _deadline.set(time.thread_time() + seconds)
    try:
        yield
    finally:
        _deadline.reset(token)


@cache
def _plain(function: Any) -> Any:
    """A copy of a kernel's Python function that calls such copies, and no kernels."""

    def unwrapped(thing: Any) -> Any:
        return _plain(thing.py_func) if hasattr(thing, "py_func") else thing

    scope = function.__globals__
    used = {name: unwrapped(scope[name]) for name in function.__code__.co_names if name in scope}
    cells = tuple(CellType(unwrapped(cell.cell_contents)) for cell in function.__closure__ or ())
    return FunctionType(function.__code__, scope | used, None, function.__defaults__, cells)


def _interpret(function: Any, *arguments: Any) -> Any:
    if not function.__module__.startswith(__package__) or time.thread_time() > _deadline.get():
        raise NotCompiled(function.__name__)
    if function.__code__.co_flags & inspect.CO_VARARGS:  # Numba has put these in a tuple.
        arguments = (*arguments[:-1], *arguments[-1])
    try:
        with np.errstate(all="ignore"):
            return _plain(function)(*arguments)
    except Exception as error:  # Python raises where compiled code goes on with ∞ or NaN.
        raise NotCompiled(function.__name__) from error


class _Compiler(Compiler):
    def compile_extra(self, function: Any) -> Any:
        log.info("Compiling %s", function.__qualname__)
        collecting = gc.isenabled()
        gc.disable()  # Searching the compiler's many objects would take a tenth of its time.
        try:
            return super().compile_extra(function)
        finally:
            if collecting:
                gc.enable()


class _Kernel(CPUDispatcher):
    def __init__(self, function: Any, locals: dict[str, Any], options: dict[str, Any]) -> None:
        super().__init__(function, locals, options, _Compiler)
        self._cache = KernelCache(function)

    @cached_property
    def _part(self) -> Part:
        return Part(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        return types.Dispatcher(self._part)

    def _compile_for_args(self, *arguments: Any) -> Any:
        """What Python's call goes to, if this process has no code for such arguments."""
        if not math.isnan(_deadline.get()):
            signature = tuple(map(self.typeof_pyval, arguments))
            if not self._cache.has(signature):
                return partial(_interpret, self.py_func)
        return super()._compile_for_args(*arguments)  # type: ignore[misc]

    def compile(self, sig: Any) -> Any:
        with self._cache.turn(sig):
            return super().compile(sig)


@overload
def kernel(function: F) -> F: ...
@overload
def kernel(**options: Any) -> Callable[[F], F]: ...
def kernel(function: Any = None, **options: Any) -> Any:
    """Compile on first call and cache on disk. Takes ``numba.njit``'s options."""
    if function is None:
        return partial(kernel, **options)
    return _Kernel(function, {}, _OPTIONS | {"nogil": True} | options)


def in_kernels(**options: Any) -> Callable[[F], F]:
    """Like ``kernel``, for a function that stays plain Python when Python calls it."""
    return lambda function: _standing_for(Part(function, _OPTIONS | options))


def by_type(choose: Callable[..., Any]) -> Callable[[F], F]:
    """In kernels, a call goes to the kernel that ``choose`` returns for its arguments' Numba types.

    The others are not compiled. Python calls the decorated function, which must choose likewise.
    """
    return lambda function: _standing_for(Choice(function, choose))


def _standing_for(part: Part) -> Any:
    # The type holds only a weak reference to the part.
    vars(part.py_func).update(_part=part, _numba_type_=types.Dispatcher(part))
    return part.py_func
