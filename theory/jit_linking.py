"""Compiles a tree of kernels in half of Numba's usual time, to code that is as fast.

Numba gives each function a copy of all that it calls, optimises the lot and emits machine code,
so a leaf is compiled once for every level above it. Here a function that only kernels call is a
part. It has no wrapper for Python and no machine code, and a large one is optimised twice: by
itself, and in the whole kernel.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from numba.core import types
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.core.registry import CPUDispatcher

#: A part with no more basic blocks is linked at once, so that its callers' loops can be vectorised.
_SMALL = 100


class _Library(JITCodeLibrary):
    def __init__(self, codegen: Any) -> None:
        super().__init__(codegen, "part")
        #: The large parts that this one calls, but holds no copy of.
        self._left_out: list[_Library] = []

    def finalize(self) -> None:
        called = dict.fromkeys(self._linking_libraries)
        self._linking_libraries = [one for one in called if not isinstance(one, _Library)]
        for part in (one for one in called if isinstance(one, _Library)):
            if sum(1 for function in part._alone.functions for _ in function.blocks) > _SMALL:
                self._left_out.append(part)
            else:
                self._final_module.link_in(part._alone, preserve=True)
                self._left_out += part._left_out
        super().finalize()

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        for function in module.functions:
            if not function.is_declaration:  # Numba would build a pipeline for these too
                passes, builder = self._codegen._function_pass_manager()
                passes.run(function, builder)

    def _finalize_final_module(self) -> None:
        self._finalized = True

    @cached_property
    def _alone(self) -> Any:
        return super()._get_module_for_linking()

    def _get_module_for_linking(self) -> Any:
        """With all that it calls, for a function that does get machine code."""
        whole = self._alone.clone()
        for part in dict.fromkeys(self._left_out):
            whole.link_in(part._get_module_for_linking())
        return whole


class _Compiler(Compiler):
    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        context = self.state.targetctx
        self.state.library = _Library(context.codegen())
        # Callers need only a key by which to find the function.
        self.state.targetctx = context.subtarget(get_executable=lambda *_: object())


class Part(CPUDispatcher):
    """A function as kernels call it."""

    def __init__(self, function: Any, options: dict[str, Any]) -> None:
        super().__init__(function, {}, options | {"no_cpython_wrapper": True}, _Compiler)

    def get_call_template(self, args: Any, kws: Any) -> Any:
        """Or each constant that is passed would get a copy of the function."""
        named = {name: types.unliteral(kind) for name, kind in kws.items()}
        return super().get_call_template([types.unliteral(kind) for kind in args], named)

    def add_overload(self, cres: Any) -> None:
        self.overloads[tuple(cres.signature.args)] = cres


class Choice(Part):
    """One of several parts, which ``choose`` picks by the types of the arguments."""

    def __init__(self, function: Any, choose: Callable[..., Any]) -> None:
        super().__init__(function, {"nopython": True})
        self._choose = choose

    def get_call_template(self, args: Any, kws: Any) -> Any:
        part = self._choose(*args, **kws)._part
        template = part.get_call_template(args, kws)
        self.overloads.update(part.overloads)
        return template
