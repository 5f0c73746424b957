"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from numba import njit
from numba.core.caching import FunctionCache

Compiler = Callable[[Callable[..., Any]], Any]


class _Cache(FunctionCache):
    """Numba's disk cache, in which what cannot be read is compiled again.

    An entry can name a class of an earlier version of a plugin file, which no longer imports.
    """

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            return super().load_overload(signature, context)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(Exception):
            super().save_overload(signature, compiled)


def compiler(**options: Any) -> Compiler:
    """A decorator that compiles with these options of Numba's, besides the usual ones."""

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = njit(nogil=True, error_model="numpy", **options)(function)
        with suppress(RuntimeError):  # no folder can be written, or the function has no file
            compiled._cache = _Cache(function)
        return compiled

    return decorate


kernel = compiler()

inner_kernel = compiler(_nrt=False)
"""For a kernel that allocates nothing. Counting references to arrays would double its time."""
