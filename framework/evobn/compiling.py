"""How kernels are compiled: cached on disk, and free of the GIL."""

from collections.abc import Callable
from typing import Any

from numba import njit

Compiler = Callable[[Callable[..., Any]], Any]

kernel: Compiler = njit(cache=True, nogil=True, error_model="numpy")

inner_kernel: Compiler = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
"""For a kernel that allocates nothing. Counting references to arrays would double its time."""
