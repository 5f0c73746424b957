"""A run's objects as JSON and arrays, and back, with nothing imported and no constructor called.

Each object is one node, `[tag, *members]`, listed after its members. A member is a JSON atom, or
`[n]` for node `n`. So two references to one genome come back as one genome, which the engine
relies on to skip evaluations.
"""

import sys
from collections import Counter, deque
from collections.abc import Iterable
from dataclasses import MISSING, fields, is_dataclass
from itertools import chain
from typing import Any

import numpy as np

from evobn.components.base import Component, nested
from evobn.components.individual import Rank
from evobn.engine.checkpoints.snapshots import record
from evobn.engine.search import Search

Node = list[Any]

_ATOMS = frozenset({type(None), bool, int, float, str})
_COLLECTIONS: dict[str, type] = {kind.__name__: kind for kind in (tuple, list, set, frozenset)}
_MAPPINGS: dict[str, type] = {kind.__name__: kind for kind in (dict, Counter)}


class Unsavable(Exception):
    """A value that no checkpoint can hold, or a class that this run does not know."""


class Vocabulary:
    """All that a file can name: the run's own inputs, and the classes of the code that it uses."""

    def __init__(self, search: Search) -> None:
        recipe, observations = search.recipe, search.problem.observations
        # The stop rule comes last, so the others keep their numbers when it changes.
        self.given: dict[str, Any] = {f"part {n}": part for n, part in enumerate(recipe.parts())}
        self.given["stop"] = recipe.stop
        if observations:
            table = observations.table
            self.given |= {"table": table, "codes": table.codes}
            self.given |= {f"variable {v}": one for v, one in enumerate(table.variables)}
        shelves = search.catalogue.shelves.values()
        registered = [entry.build for shelf in shelves for entry in shelf.values()]
        ancestors = [ancestor for part in nested(recipe) for ancestor in type(part).__mro__]
        ancestors = [kind for kind in ancestors if issubclass(kind, Component)]
        self._nearest = list(dict.fromkeys([recipe.representation.genome, *ancestors]))
        modules = {getattr(one, "__module__", "") for one in ancestors + registered}
        self._packages = set(map(_package, modules))

    def find(self, module: str, name: str) -> type:
        """The class of that name, in that module or, failing that, the nearest one of its name.

        A script's classes change their module when it becomes a plugin, and so do moved ones.
        """
        for kind in self._named(name, [module]):
            if kind.__module__ == module:
                return kind
        found = set(self._named(name, list(sys.modules)))
        shared = {kind: len({*kind.__module__.split(".")} & {*module.split(".")}) for kind in found}
        nearest = [kind for kind in found if shared[kind] == max(shared.values())]
        if len(nearest) != 1:
            raise Unsavable(f"a {name}, which is no top-level class of the recipe's modules")
        return nearest[0]

    def _named(self, name: str, modules: list[str]) -> list[type]:
        """The recipe's own classes come first, since a notebook may have defined them anew."""
        loaded = [sys.modules.get(one) for one in modules if _package(one) in self._packages]
        last = name.rpartition(".")[2]
        members = [getattr(one, "__dict__", {}).get(last) for one in (*self._nearest, *loaded)]
        classes = [one for one in (*self._nearest, *members) if isinstance(one, type)]
        return [kind for kind in classes if kind.__qualname__ == name]


def _package(module: str) -> str:
    return module.partition(".")[0]


class Encoder:
    """Gathers the nodes and the arrays of the values that it is given."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.nodes: list[Node] = []
        self.arrays: list[np.ndarray] = []
        self._vocabulary = vocabulary
        self._given = {id(value): key for key, value in vocabulary.given.items()}
        # Each value is held on to, so that no other can take its id.
        self._seen: dict[int, tuple[list[int], Any]] = {}

    def add(self, value: Any) -> Any:
        """Return the atom, or the reference, that stands for `value`."""
        if type(value) in _ATOMS:
            return value
        if id(value) not in self._seen:
            node = self._node(value)
            self._seen[id(value)] = [len(self.nodes)], value
            self.nodes.append(node)
        return self._seen[id(value)][0]

    def _all(self, values: Iterable[Any]) -> list[Any]:
        return [value if type(value) in _ATOMS else self.add(value) for value in values]

    def _node(self, value: Any) -> Node:
        kind = type(value)
        if id(value) in self._given:
            return ["given", self._given[id(value)]]
        if _COLLECTIONS.get(kind.__name__) is kind:
            return [kind.__name__, *self._all(value)]
        if _MAPPINGS.get(kind.__name__) is kind:
            return [kind.__name__, *self._all(chain.from_iterable(value.items()))]
        if kind is deque:
            return ["deque", value.maxlen, *self._all(value)]
        if kind is bytes:
            return ["bytes", value.hex()]
        if kind is Rank:
            return ["rank", *self._all(value.wvalues)]
        if isinstance(value, np.number | np.bool_) and type(value.item()) in _ATOMS:
            return ["number", value.dtype.name, value.item()]
        if kind is np.ndarray and not value.dtype.hasobject:
            self.arrays.append(value)
            return ["array", len(self.arrays) - 1]
        if isinstance(value, type) and _is_data(value):
            self._vocabulary.find(value.__module__, value.__qualname__)
            return ["class", value.__module__, value.__qualname__]
        if isinstance(value, tuple):
            return ["subtuple", *self._all([kind, *value])]
        if isinstance(value, frozenset):
            return ["subfrozenset", *self._all([kind, *value])]
        if _is_data(kind):
            pairs = [(name, getattr(value, name)) for name in _field_names(kind)]
            return ["record", *self._all([kind, *chain.from_iterable(pairs)])]
        raise Unsavable("an array of objects" if kind is np.ndarray else f"a {kind.__qualname__}")


def decoded(nodes: list[Node], arrays: list[np.ndarray], vocabulary: Vocabulary) -> list[Any]:
    """The value of each node."""
    values: list[Any] = []
    for tag, *members in nodes:
        members = [values[member[0]] if type(member) is list else member for member in members]
        values.append(_value(tag, members, arrays, vocabulary))
    return values


def _value(tag: str, members: list[Any], arrays: list[np.ndarray], vocabulary: Vocabulary) -> Any:
    if tag in _COLLECTIONS:
        return _COLLECTIONS[tag](members)
    if tag in _MAPPINGS:
        return _MAPPINGS[tag](_paired(members))
    node: Node = [tag, *members]
    match node:
        case "given", key:
            return vocabulary.given[key]
        case "deque", most, *rest:
            return deque(rest, most)
        case "bytes", digits:
            return bytes.fromhex(digits)
        case "rank", *objectives:
            return Rank(tuple(objectives))
        case "number", dtype, number:
            return np.dtype(dtype).type(number)
        case "array", number:
            return arrays[number]
        case "class", module, name if _is_data(kind := vocabulary.find(module, name)):
            return kind
        case "subtuple", kind, *rest:
            return tuple.__new__(kind, rest)
        case "subfrozenset", kind, *rest:
            return frozenset.__new__(kind, rest)
        case "record", kind, *rest:
            return _instance(kind, _paired(rest))
    raise ValueError(f"Unknown node {tag!r}")


def _instance(kind: Any, values: dict[str, Any]) -> Any:
    """A component or a dataclass. A field that the latter has gained since takes its default."""
    for field in fields(kind) if is_dataclass(kind) else ():
        if field.name not in values and field.default_factory is not MISSING:
            values[field.name] = field.default_factory()
        elif field.name not in values and field.default is not MISSING:
            values[field.name] = field.default
    if values.keys() != set(_field_names(kind)):
        raise Unsavable(f"a {kind.__qualname__} with other fields than that class has now")
    return kind.model_construct(**values) if issubclass(kind, Component) else record(kind, values)


def _is_data(kind: type) -> bool:
    return is_dataclass(kind) or issubclass(kind, tuple | frozenset | Component)


def _field_names(kind: Any) -> Iterable[str]:
    return kind.model_fields if issubclass(kind, Component) else [f.name for f in fields(kind)]


def _paired(members: list[Any]) -> dict[Any, Any]:
    return dict(zip(members[::2], members[1::2], strict=True))
