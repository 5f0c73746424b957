"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any

from numba import njit

Compiler = Callable[[Callable[..., Any]], Any]


def compiler(**options: Any) -> Compiler:
    """A decorator that compiles with these options of Numba's, besides the usual ones."""
    return njit(cache=True, nogil=True, error_model="numpy", **options)


kernel = compiler()

inner_kernel = compiler(_nrt=False)
"""For a kernel that allocates nothing. Counting references to arrays would double its time."""
