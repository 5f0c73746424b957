"""The kernels' machine code on disk, and the fingerprint of what it was made from."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import suppress
from inspect import unwrap
from types import CodeType, FunctionType, ModuleType
from typing import Any
from zlib import crc32

import numpy as np
from numba.core.caching import FunctionCache
from numba.core.serialize import dumps

LIBRARIES = ("numba", "llvmlite", "numpy")
"""Numba compiles its own versions of their functions, and starts afresh when it is upgraded."""


class _CheckedEntries:
    """Numba's cache files, with a checksum of the machine code and of what it was made from.

    Numba would load damaged code, and crash. It also watches only the kernel's own file, so after
    an upgrade it would keep the old subroutines and constants of the others.
    """

    def __init__(self, files: Any, function: Callable[..., Any]) -> None:
        self._files, self._function, self.flush = files, function, files.flush

    def _checksum(self, content: bytes) -> int:
        return crc32(content, fingerprint(self._function))

    def save(self, key: Any, entry: Any) -> None:
        content = dumps(entry)
        self._files.save(key, (self._checksum(content), content))

    def load(self, key: Any) -> Any:
        match self._files.load(key):
            case (int(checksum), bytes(content)) if checksum == self._checksum(content):
                return pickle.loads(content)
        return None


class Cache(FunctionCache):
    """Numba's disk cache, in which what cannot be read is compiled again.

    An entry can name a class of an earlier version of a plugin file, which no longer imports.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._cache_file: Any = _CheckedEntries(self._cache_file, function)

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


def fingerprint(function: Any) -> int:
    """A checksum of the code as it was imported, whichever files and packages that came from."""
    return crc32(repr(list(_parts(function, (), set()))).encode())


def _parts(value: Any, names: tuple[str, ...], seen: set[Any]) -> Iterator[object]:
    """`names` are those that the code at hand uses, which may be attributes of a module."""
    if isinstance(value, np.ndarray):
        yield value.dtype, value.shape, crc32(value.tobytes())
    elif isinstance(value, tuple):
        yield len(value)
        for member in value:
            yield from _parts(member, names, seen)
    elif isinstance(value, set | frozenset):  # whose order differs from one process to the next
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names
        yield from _parts(value.co_consts, names, seen)
    elif isinstance(value, int | float | complex | str | bytes | np.generic):
        yield value
    elif isinstance(value, type):  # perhaps a named tuple or an enumeration
        yield value.__name__, getattr(value, "_fields", ()), getattr(value, "__members__", ())
    elif isinstance(value, ModuleType):
        if not _is_library(value) and (value, names) not in seen:
            seen.add((value, names))
            yield from _parts(tuple(map(vars(value).get, names)), names, seen)
    elif callable(value):
        options = tuple(getattr(value, "targetoptions", {}).items())
        yield from _parts((getattr(value, "__name__", ""), options), names, seen)
        function = unwrap(value)
        if isinstance(function, FunctionType) and not (function in seen or _is_library(function)):
            seen.add(function)
            names = _names_in(function.__code__)
            cells = tuple(cell.cell_contents for cell in function.__closure__ or ())
            used = tuple(map(function.__globals__.get, names))
            yield from _parts((function.__code__, function.__defaults__, cells, used), names, seen)


def _names_in(code: CodeType) -> tuple[str, ...]:
    inner = (constant for constant in code.co_consts if isinstance(constant, CodeType))
    return sum(map(_names_in, inner), code.co_names)


def _is_library(value: ModuleType | FunctionType) -> bool:
    module = value.__name__ if isinstance(value, ModuleType) else value.__module__
    return str(module).partition(".")[0] in LIBRARIES
