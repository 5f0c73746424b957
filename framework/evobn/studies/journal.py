"""Finished runs on disk, one JSON file each, named by a digest of all that went into the run."""

import dataclasses
import dis
import inspect
import json
import sys
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

from pydantic import BaseModel

from evobn.components.catalogue import FILE_MODULES
from evobn.data.dataset import Dataset
from evobn.errors import FileError, notify
from evobn.files import PathLike, read_text, write_file

FORMAT = 1


class Journal:
    """A folder of outcomes. Studies may share one, and reuse the runs that they have in common."""

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._fingerprints = Fingerprints()
        self._has_failed = False
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise FileError(f"Cannot keep a journal in {folder}: {error.strerror}.") from None

    def _entry(self, call: tuple[Any, ...]) -> Path:
        return self._folder / f"{self._fingerprints.of(call)[:32]}.json"

    def read(self, call: tuple[Any, ...]) -> dict[str, Any] | None:
        """The outcome of a function and its arguments, if that call was finished before."""
        entry = self._entry(call)
        if not entry.exists():
            return None
        saved = None
        with suppress(ValueError, RecursionError):
            saved = json.loads(read_text(entry))
        match saved:
            case {"format": int(version)} if version > FORMAT:
                raise FileError(f"{entry} has format {version}, and this evobn reads {FORMAT}.")
            case {"outcome": dict(outcome), "digest": digest} if digest == _digest(outcome):
                return outcome
        notify(f"{entry} is damaged, so its run is made again.")
        return None

    def write(self, call: tuple[Any, ...], outcome: dict[str, Any]) -> None:
        """Keep an outcome, whole or not at all. The study goes on either way."""
        saved = {"format": FORMAT, "outcome": outcome, "digest": _digest(outcome)}
        try:
            write_file(self._entry(call), json.dumps(saved))
        except FileError as error:
            if not self._has_failed:
                notify(f"The study goes on, but its journal lacks runs. {error}")
            self._has_failed = True


def _digest(outcome: dict[str, Any]) -> str:
    """It shows any field that has been changed, added or lost."""
    return sha256(json.dumps(outcome, sort_keys=True).encode()).hexdigest()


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
            case Dataset():
                return self.of((value.fingerprint, value.names))
            case BaseModel():
                return self.of((type(value), dict(value)))
            case CodeType():  # without its lines, so that comments and layout change nothing
                names = value.co_names, value.co_varnames, value.co_freevars
                return self.of((value.co_code, value.co_exceptiontable, value.co_consts, names))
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
            written = {
                key: member for key, member in vars(value).items() if _is_written(key, member)
            }
            return self.of((name, value.__bases__, written))
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        code = value.__code__
        used = {key: value.__globals__.get(key) for key in _global_names(code)}
        return self.of((code, value.__defaults__, value.__kwdefaults__, closure, used))

    def _package(self, module: str) -> str:
        """The text of a package's files, unless it is Python's own or its name holds a digest."""
        top = module.partition(".")[0]
        file = getattr(sys.modules.get(top), "__file__", None)
        if file is None or top in sys.stdlib_module_names or top.startswith(FILE_MODULES):
            return top
        if top not in self._packages:
            path = Path(file)
            sources = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
            self._packages[top] = self.of([sha256(one.read_bytes()).digest() for one in sources])
        return f"{top} {self._packages[top]}"


def _global_names(code: CodeType) -> Iterator[str]:
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield step.argval
        elif isinstance(step.argval, CodeType):
            yield from _global_names(step.argval)


def _is_written(name: str, member: object) -> bool:
    """Whether a class's member is its author's, and not Python's or pydantic's bookkeeping."""
    is_method = isinstance(member, FunctionType) and not name.startswith("__annotate")
    return is_method or not name.startswith(("__", "_abc_", "model_"))
