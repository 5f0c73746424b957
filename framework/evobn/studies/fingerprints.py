"""Digests of a run's inputs, code included, so that an edited operator never meets old results."""

import dataclasses
import dis
import inspect
import sys
import uuid
from collections.abc import Iterator, Mapping
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np
from pydantic import BaseModel

from evobn.components.catalogue import FILE_MODULES
from evobn.data.dataset import Dataset


class Fingerprints:
    """Equal inputs get equal digests in any process. In doubt they differ, which costs a rerun."""

    def __init__(self) -> None:
        self._packages: dict[str, str] = {}
        self._known: dict[int, tuple[Any, str]] = {}

    def of(self, value: Any) -> str:
        """The digest of a value, which must not change afterwards, and of the code it carries."""
        if id(value) not in self._known:
            self._known[id(value)] = value, "part of itself"
            try:
                essence = self._essence(value)
            except (TypeError, ValueError, RecursionError):
                essence = uuid.uuid4().hex
            self._known[id(value)] = value, sha256(essence.encode()).hexdigest()
        return self._known[id(value)][1]

    def _essence(self, value: Any) -> str:
        match value:
            case None | str() | bytes() | int() | float():
                return repr(value)
            case tuple() | list():
                return repr([self.of(member) for member in value])
            case set() | frozenset():
                return repr(sorted(map(self.of, value)))
            case Mapping():
                return self.of(list(value.items()))
            case np.ndarray() if value.dtype != object:
                return self.of((value.shape, value.dtype.str, sha256(value.tobytes()).digest()))
            case Dataset():
                return self.of((value.fingerprint, value.names))
            case BaseModel():
                return self.of((type(value), dict(value)))
            case CodeType():
                return self.of((value.co_code, value.co_consts, value.co_names))
            case ModuleType():
                return self._package(value.__name__)
            case type() | FunctionType():
                return self._definition(value)
            case property():
                return self.of(value.fget)
        if dataclasses.is_dataclass(value):
            fields = [getattr(value, field.name) for field in dataclasses.fields(value)]
            return self.of((type(value), fields))
        if hasattr(value, "__wrapped__"):
            return self.of(inspect.unwrap(value))
        pickled = value.__reduce_ex__(4)
        if isinstance(pickled, str):
            return pickled
        return self.of([list(part) if isinstance(part, Iterator) else part for part in pickled])

    def _definition(self, value: type | FunctionType) -> str:
        """Importable code is known by its package. A script's is read piece by piece."""
        module, name = str(value.__module__), value.__qualname__
        is_importable = module == "builtins" or hasattr(sys.modules.get(module), "__file__")
        if is_importable and module != "__main__" and "<" not in name:
            return f"{name} of {module} in {self._package(module)}"
        if isinstance(value, type):
            own = {key: member for key, member in vars(value).items() if _is_written(key, member)}
            return self.of((name, value.__bases__, own))
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        used = {key: value.__globals__.get(key) for key in _names_in(value.__code__)}
        return self.of((value.__code__, value.__defaults__, value.__kwdefaults__, closure, used))

    def _package(self, module: str) -> str:
        top = module.partition(".")[0]
        if top not in self._packages:
            self._packages[top] = self.of((top, _version(top)))
        return self._packages[top]


def _version(package: str) -> object:
    """The text of a package's files, unless it is Python's own or its name holds a digest."""
    file = getattr(sys.modules.get(package), "__file__", None)
    if file is None or package in sys.stdlib_module_names or package.startswith(FILE_MODULES):
        return None
    path = Path(file)
    files = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
    return [sha256(one.read_bytes()).digest() for one in files]


def _is_written(name: str, member: object) -> bool:
    """Whether a class's member is its author's, and not Python's or pydantic's bookkeeping."""
    return isinstance(member, FunctionType) or not name.startswith(("__", "_abc_", "model_"))


def _names_in(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname == "LOAD_GLOBAL":
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
