"""The manual's page of functions and classes, made from their docstrings."""

import ast
import inspect
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from importlib import import_module
from inspect import Parameter
from itertools import groupby, starmap
from pathlib import Path
from typing import Any

import evobn
from evobn.cli.cards import markdown_table
from evobn.cli.docstrings import (
    attribute_docstrings,
    definition,
    field_docstrings,
    meanings_in,
    one_line,
    parameters_of,
    prose,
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
PLAIN = (type(None), bool, int, float, str, tuple)


@dataclass
class Topic:
    """A function, a class or a constant; or a class's method or attribute."""

    name: str
    help: str
    signature: str = ""
    parameters: dict[str, str] = field(default_factory=dict)
    """What each one means."""
    members: list["Topic"] = field(default_factory=list)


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


def described(module: str, name: str, public: Collection[str]) -> Topic:
    """Describe a name. A class leaves out what it has from a base whose name is `public`."""
    try:
        home = import_module(module)
    except ImportError as error:  # the estimators' library is optional
        raise EvobnError(f"Cannot describe {name}. {error}") from error
    value = getattr(home, name)
    if said := attribute_docstrings(home).get(name):
        return Topic(name, said)
    if inspect.isclass(value):
        return _class(value, public)
    return _function(name, value) if _is_written(value) else Topic(name, "")


def _callable(name: str, owner: Any, ending: str = "") -> Topic:
    """Annotations are left out, and so is any default that is not a plain value."""
    parameters, shown = parameters_of(owner), []
    for parameter, _ in parameters:
        is_plain = parameter.default is Parameter.empty or type(parameter.default) in PLAIN
        default = parameter.default if is_plain else ...
        shown.append(Parameter(parameter.name, parameter.kind, default=default))
    signature = str(inspect.Signature(shown)).replace("=Ellipsis", "=…") + ending
    meanings = {parameter.name: said for parameter, said in parameters}
    return Topic(name, prose(owner), signature, meanings)


def _function(name: str, function: Any) -> Topic:
    returns = definition(inspect.unwrap(function)).returns
    return _callable(name, function, f" -> {ast.unparse(returns)}")


def _class(kind: type, public: Collection[str]) -> Topic:
    entry = Topic(kind.__name__, prose(kind))
    if issubclass(kind, Options) or _is_written(kind.__init__):
        entry = _callable(kind.__name__, kind)
    elif hasattr(kind, "__dataclass_fields__") or hasattr(kind, "_fields"):
        entry.signature = f"({', '.join(inspect.signature(kind).parameters)})"
    bases = [base for base in kind.__mro__[1:] if base.__name__ in public]
    shown = {name for base in bases for name in [*dir(base), *field_docstrings(base)]}
    shown.update(entry.parameters)
    for member in _members(kind):
        is_public = member.name == "__call__" or not member.name.startswith("_")
        # An override that says nothing has its base's words.
        if is_public and member.help and member.name not in shown:
            entry.members.append(member)
            shown.add(member.name)
    return entry


def _members(kind: type) -> Iterator[Topic]:
    yield from starmap(Topic, field_docstrings(kind).items())
    for base in kind.__mro__:
        for name, value in list(vars(base).items()):
            function = getattr(value, "__func__", value)
            if isinstance(value, property | cached_property):
                if base.__module__.startswith("evobn."):
                    yield Topic(name, prose(value))
            elif _is_written(function) and name == function.__name__ != "__init__":
                yield _function(name, function)


def _is_written(function: Any) -> bool:
    """Whether it stands in evobn's source, and was not generated as a dataclass's methods are."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    return code is not None and Path(code.co_filename).is_relative_to(Path(__file__).parents[1])


def sections() -> dict[str, dict[str, Topic]]:
    """Under each heading, its entries by their full names: functions first, then classes."""
    homes = {f"{p}.{n}": (m, n) for p in ("evobn", "evobn.testing") for m, n in exports(p)}
    homes |= {name: (module, name) for module, name in UNEXPORTED}
    kit = {f"evobn.kit.{name}": (module, name) for module, name in exports("evobn.kit")}
    public = {name for _, name in homes.values()}
    headings = {folder: heading for heading, folders in SECTIONS.items() for folder in folders}
    topics: dict[str, dict[str, Topic]] = {heading: {} for heading in [*SECTIONS, KIT]}
    everything = (homes | kit).items()
    for title, (module, name) in sorted(everything, key=lambda e: (e[1][1][0].isupper(), e[1][1])):
        heading = KIT if title in kit else headings[module.split(".")[1]]
        if title in kit and name in public:
            topics[heading][title] = Topic(name, f"The same as `evobn.{name}`.")
        else:
            topics[heading][title] = described(module, name, public)
    return topics


def page() -> str:
    """Every entry in full, as Markdown."""
    topics, common = sections(), meanings_in(evobn)
    contents = [(heading, ", ".join(map(_link, entries))) for heading, entries in topics.items()]
    alike = groupby(common, common.__getitem__)
    shared = [(", ".join(f"`{name}`" for name in names), meaning) for meaning, names in alike]
    blocks = [PREFACE, markdown_table(("Section", "Names"), contents)]
    blocks += [COMMON, markdown_table(("Parameter", "Meaning"), shared)]
    for heading, entries in topics.items():
        blocks.append(f"## {heading}")
        for title, entry in entries.items():
            blocks += _blocks(title, entry, common)
    return "\n\n".join(filter(None, blocks))


def _blocks(title: str, topic: Topic, common: dict[str, str]) -> list[str]:
    meanings = [(f"`{key}`", said or common.get(key, "")) for key, said in topic.parameters.items()]
    members = [(f"`{m.name}{m.signature}`", _in_a_cell(m)) for m in topic.members]
    return [
        f"### `{title}`",
        topic.signature and f"`{topic.name}{topic.signature}`",
        topic.help,
        markdown_table(("Parameter", "Meaning"), meanings),
        markdown_table(("Member", "Meaning"), members),
    ]


def _in_a_cell(member: Topic) -> str:
    meanings = [f"`{name}`: {said}" for name, said in member.parameters.items() if said]
    return "<br>".join([one_line(member.help), *meanings])


def _link(title: str) -> str:
    return f"[{title.rpartition('.')[2]}](#{title.replace('.', '').lower()})"
