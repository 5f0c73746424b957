"""The manual's page of functions and classes, made from their docstrings."""

import ast
import inspect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import Any

from pydantic.fields import FieldInfo

import evobn
from evobn.cli.cards import Parameter, fields_of, markdown_table
from evobn.cli.docstrings import (
    attribute_docstrings,
    definition,
    docstring,
    field_docstrings,
    one_line,
)
from evobn.errors import EvobnError
from evobn.options import Options

PREFACE = """\
# Functions and classes

This page lists every public name of `evobn`, `evobn.testing` and `evobn.kit`. `evobn plugins --api`
prints it. Recipes and their parts are in [the reference of components](components.md).

A class lists the members that it adds to its public base class. A heading without `evobn.` names
a class that you do not import: a function returns it, or takes its fields as options."""
COMMON = """\
## Common parameters

These parameters mean the same wherever they appear, unless an entry says otherwise."""
SECTIONS = {
    "Learning and scoring": ["engine", "scoring"],
    "Results": ["results", "report"],
    "Networks": ["networks", "given_graphs", "demo"],
    "Checks, effects and independence": ["analysis", "checks"],
    "Tables": ["data"],
    "Graphs": ["graphs", "formats"],
    "Estimators": ["estimator"],
    "Studies": ["studies"],
    "Errors": ["errors"],
    "Writing components": ["components", "testing"],
}
"""The page's headings, and the folders whose names stand under each."""
KIT = "The plugins' kit"
UNEXPORTED = [
    ("evobn.engine.settings", "Settings"),
    ("evobn.engine.evolution", "Evolution"),
    ("evobn.networks.queries.distributions", "Distribution"),
    ("evobn.graphs.distances", "Distance"),
    ("evobn.studies.bootstrap", "Resampling"),
    ("evobn.studies.comparison", "Design"),
    ("evobn.studies.dispatch", "Execution"),
    ("evobn.studies.statistics", "Friedman"),
    ("evobn.studies.tuner", "Plan"),
    ("evobn.studies.tuned", "Tuning"),
]
"""Classes that users meet as a function's options or as its answer."""


@dataclass
class Member:
    """A function, a class or a constant; or a class's method or attribute."""

    name: str
    help: str
    signature: str = ""
    parameters: list[Parameter] = field(default_factory=list)
    members: list["Member"] = field(default_factory=list)


def exports(package: str) -> list[tuple[str, str]]:
    """Each public name of a package, after the module that defines it."""
    path = Path(inspect.getfile(import_module(package)))
    stub = path.with_suffix(".pyi")
    source = (stub if stub.exists() else path).read_text(encoding="utf-8")
    return [
        (f"{package}.{node.module}" if node.level else node.module, alias.name)
        for node in ast.parse(source).body
        if isinstance(node, ast.ImportFrom) and node.module
        for alias in node.names
    ]


def described(module: str, name: str, public: Collection[str]) -> Member:
    """Describe a name. A class leaves out what it has from a base whose name is `public`."""
    try:
        home = import_module(module)
    except ImportError as error:  # the estimators' library is optional
        raise EvobnError(f"Cannot describe {name}. {error}") from error
    value = getattr(home, name)
    if said := attribute_docstrings(home).get(name):
        return Member(name, said)
    if inspect.isclass(value):
        return _class(value, public)
    return _function(name, value) if _is_written(value) else Member(name, "")


def _function(name: str, function: Any) -> Member:
    prose, meanings = docstring(function.__doc__)
    parameters, shown = [], []
    for one in inspect.signature(function).parameters.values():
        if one.name not in ("self", "cls"):
            default = "" if one.default is one.empty else _default(one.default)
            parameters.append(Parameter(one.name, default, meanings.get(one.name, "")))
            shown.append(
                one.replace(annotation=one.empty, default=_Text(default) if default else one.empty)
            )
    returns = definition(inspect.unwrap(function)).returns
    arrow = "" if name == "__init__" else f" -> {ast.unparse(returns)}"
    return Member(name, prose, f"{inspect.Signature(shown)}{arrow}", parameters)


def _class(kind: type, public: Collection[str]) -> Member:
    prose, meanings = docstring(kind.__doc__)
    entry = Member(kind.__name__, prose)
    if issubclass(kind, Options):
        entry.parameters = fields_of(kind)
        entry.signature = f"({', '.join(map(_keyword, kind.model_fields.items()))})"
    elif _is_written(kind.__init__):
        made = _function("__init__", kind.__init__)
        entry.signature = made.signature
        entry.parameters = [
            one._replace(help=meanings.get(one.name, "")) for one in made.parameters
        ]
    elif hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
        entry.signature = f"({', '.join(inspect.signature(kind).parameters)})"
    bases = [base for base in kind.__mro__[1:] if base.__name__ in public]
    elsewhere = {name for base in bases for name in [*dir(base), *field_docstrings(base)]}
    elsewhere |= {one.name for one in entry.parameters}
    found: dict[str, Member] = {}
    for one in _members(kind):
        if one.help:  # an override that says nothing has its base's words
            found.setdefault(one.name, one)
    entry.members = [
        one
        for name, one in found.items()
        if name not in elsewhere and (name == "__call__" or not name.startswith("_"))
    ]
    return entry


def _members(kind: type) -> Iterator[Member]:
    for name, said in field_docstrings(kind).items():
        yield Member(name, said)
    for base in kind.__mro__:
        for name, value in list(vars(base).items()):
            function = getattr(value, "__func__", value)
            if isinstance(value, property | cached_property):
                if base.__module__.startswith("evobn."):
                    yield Member(name, docstring(value.__doc__).prose)
            elif _is_written(function) and name == function.__name__:
                yield _function(name, function)


def _is_written(function: Any) -> bool:
    """Whether it stands in evobn's source, and was not generated as a dataclass's methods are."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and Path(code.co_filename).is_relative_to(Path(__file__).parents[1])


def _keyword(item: tuple[str, FieldInfo]) -> str:
    name, declared = item
    return name if declared.is_required() else f"{name}={_default(declared.default)}"


def _default(value: Any) -> str:
    is_plain = value is None or isinstance(value, str | int | float) or type(value) is tuple
    return repr(value) if is_plain else "…"


class _Text(str):
    """Shows in a signature as it is, without quotes."""

    __repr__ = str.__str__


def common_parameters() -> dict[str, str]:
    """The meanings that the package's own docstring gives once, for all functions."""
    return docstring(evobn.__doc__).meanings


def sections() -> dict[str, dict[str, Member]]:
    """Under each heading, its entries by their full names: functions first, then classes."""
    homes = {f"{p}.{n}": (m, n) for p in ("evobn", "evobn.testing") for m, n in exports(p)}
    homes |= {name: (module, name) for module, name in UNEXPORTED}
    kit = {f"evobn.kit.{name}": (module, name) for module, name in exports("evobn.kit")}
    public = {name for _, name in homes.values()}
    headings = {folder: heading for heading, folders in SECTIONS.items() for folder in folders}
    found: dict[str, dict[str, Member]] = {heading: {} for heading in [*SECTIONS, KIT]}
    everything = (homes | kit).items()
    for title, (module, name) in sorted(everything, key=lambda e: (e[1][1][0].isupper(), e[1][1])):
        if title not in kit:
            found[headings[module.split(".")[1]]][title] = described(module, name, public)
        elif name in public:
            found[KIT][title] = Member(name, f"The same as `evobn.{name}`.")
        else:
            found[KIT][title] = described(module, name, public)
    return found


def page() -> str:
    """Every entry in full, as Markdown."""
    found, common = sections(), common_parameters()
    contents = [
        (heading, ", ".join(f"[{one.name}](#{_anchor(title)})" for title, one in entries.items()))
        for heading, entries in found.items()
    ]
    names_by_meaning: dict[str, list[str]] = {}
    for name, meaning in common.items():
        names_by_meaning.setdefault(meaning, []).append(f"`{name}`")
    shared = [(", ".join(names), meaning) for meaning, names in names_by_meaning.items()]
    blocks = [PREFACE, markdown_table(("Section", "Names"), contents)]
    blocks += [COMMON, markdown_table(("Parameter", "Meaning"), shared)]
    for heading, entries in found.items():
        blocks.append(f"## {heading}")
        for title, entry in entries.items():
            blocks += _blocks(title, entry, common)
    return "\n\n".join(blocks)


def _blocks(title: str, entry: Member, common: dict[str, str]) -> Iterator[str]:
    yield f"### `{title}`"
    if entry.signature:
        yield f"`{entry.name}{entry.signature}`"
    yield entry.help
    if entry.parameters:
        rows = [(f"`{name}`", said or common.get(name, "")) for name, _, said in entry.parameters]
        yield markdown_table(("Parameter", "Meaning"), rows)
    if entry.members:
        rows = [(f"`{one.name}{one.signature}`", _in_a_cell(one)) for one in entry.members]
        yield markdown_table(("Member", "Meaning"), rows)


def _in_a_cell(member: Member) -> str:
    meanings = [f"`{name}`: {said}" for name, _, said in member.parameters if said]
    return "<br>".join([one_line(member.help), *meanings])


def _anchor(title: str) -> str:
    return title.replace(".", "").lower()
