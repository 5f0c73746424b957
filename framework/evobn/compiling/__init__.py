"""How kernels are compiled: cached on disk, and free of the GIL.

The cache, the linker and references reach into Numba. Where it differs, kernels are plain `njit`.
"""

from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import ModuleType
from typing import Any, TypeVar

import numba
from numba.extending import register_jitable

NEWEST_LINKED = 0, 68
"""The last Numba that `linker` was tested with. A change within its compiler may not show."""

Named = TypeVar("Named")


def by_reference(named: Named) -> Named:
    """In a kernel, a named tuple to give its subroutines, which then compile much sooner.

    They may only read its fields by name, and only until the kernel returns.

    Args:
        named: It may hold further named tuples.
    """
    return named


linker: ModuleType | None = None
if numba.version_info.short <= NEWEST_LINKED:
    with suppress(ImportError, AttributeError):
        references, linker = map(import_module, (f"{__name__}.references", f"{__name__}.linker"))
        references.register_referrer(by_reference)
if linker is None:
    register_jitable(by_reference)

Compiler = Callable[[Callable[..., Any]], Any]


def compiler(**options: Any) -> Compiler:
    """A decorator that compiles with these options of Numba's, besides the usual ones.

    Args:
        options: Keyword arguments of `numba.njit`.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        pipeline = {"pipeline_class": linker.KernelPipeline} if linker else {}
        compiled = numba.njit(nogil=True, **pipeline, **_with_usual(options))(function)
        # Perhaps no folder is writable, the function has no file, or Numba's cache has changed.
        with suppress(RuntimeError, OSError, ImportError, AttributeError, TypeError):
            compiled._cache = import_module("evobn.compiling.cache").Cache(function)
        return compiled

    return decorate


def subroutines(**options: Any) -> Compiler:
    """A decorator for functions that only kernels call, and that allocate nothing.

    They become machine code only as part of a kernel, which halves the time to compile it.
    Called from Python, they run as plain Python.

    Args:
        options: Numba's options for compiling them.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        # A kernel has these too, and they count in its callers' fingerprints.
        chosen = vars(function)["targetoptions"] = _with_usual(options)
        if linker:
            return linker.register_subroutine(function, chosen)
        return register_jitable(**chosen)(function)

    return decorate


def _with_usual(options: dict[str, Any]) -> dict[str, Any]:
    if linker:
        return {"error_model": "numpy", "no_cfunc_wrapper": True, **options}
    return {"error_model": "numpy"} | {k: v for k, v in options.items() if not k.startswith("_")}


kernel = compiler()
"""A decorator that compiles a function with Numba, free of the GIL and cached on disk."""
subroutine = subroutines()
"""A decorator for a function that only kernels call, and that allocates nothing."""

inner_kernel = compiler(_nrt=False)
"""For a kernel that allocates nothing. Counting references to arrays would double its time."""
