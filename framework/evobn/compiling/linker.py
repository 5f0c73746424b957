"""Optimises a kernel together with its subroutines, once.

Left to itself, Numba optimises every function and turns it into machine code, then does both
again in each caller, and in each caller of that.
"""

import gc
import inspect
from collections.abc import Callable
from functools import cache, wraps
from typing import Any

from llvmlite.binding import Linkage
from numba import types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, type_callable

SUBROUTINE_OPTIONS = {
    "_nrt": False,
    "no_cpython_wrapper": True,
    # Or Numba would take these from whichever kernel happened to be compiled first.
    "fastmath": False,
    "forceinline": False,
}


class _SubroutineCode(JITCodeLibrary):
    """Code that is only ever linked into a kernel, which also links the code that this calls."""

    def finalize(self) -> None:
        self._finalized = True

    def with_callees(self) -> list[JITCodeLibrary]:
        return [self, *dict.fromkeys(self._linking_libraries)]


class _KernelCode(JITCodeLibrary):
    def _optimize_final_module(self) -> None:
        """Tell LLVM that nothing else calls the subroutines, so it may drop unused arguments."""
        for function in self._final_module.functions:
            if function.linkage == Linkage.linkonce_odr and function.name.startswith("_ZN"):
                function.linkage = Linkage.internal
        super()._optimize_final_module()


class KernelPipeline(compiler.Compiler):
    """Numba's compiler, for a kernel."""

    def compile_extra(self, function: Callable[..., Any]) -> Any:
        """Compile without collecting garbage, which would take a tenth of the time."""
        self.state.library = _KernelCode(cpu_target.target_context.codegen(), function.__qualname__)
        self.state.library.enable_object_caching()
        was_collecting = gc.isenabled()
        gc.disable()
        try:
            return super().compile_extra(function)
        finally:
            if was_collecting:
                gc.enable()


def register_subroutine(function: Callable[..., Any], options: dict[str, Any]) -> Any:
    """Let kernels call a function, and return it as it is."""

    @cache
    def compiled(*kinds: Any) -> Any:
        typing, target = cpu_target.typing_context, cpu_target.target_context
        flags = cpu_target.options.parse_as_flags(compiler.Flags(), SUBROUTINE_OPTIONS | options)
        flags.no_compile, flags.enable_pyobject = True, False
        code = _SubroutineCode(target.codegen(), function.__qualname__)
        callee = compiler.compile_extra(typing, target, function, kinds, None, flags, {}, code)
        if flags.fastmath and not flags.forceinline:  # a vectorised loop is too long to copy
            code.get_function(callee.fndesc.llvm_func_name).add_function_attribute("noinline")
        return callee

    @wraps(function)
    def signature_for(*unnamed: Any, **named: Any) -> Any:
        kinds = inspect.signature(function).bind(*unnamed, **named).args
        return compiled(*map(types.unliteral, kinds)).signature

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = compiled(*signature.args)
        context.add_linking_libs(callee.library.with_callees())
        return context.call_internal(builder, callee.fndesc, signature, values)

    type_callable(function)(lambda _context: signature_for)
    lower_builtin(function, types.VarArg(types.Any))(call)
    return function
