"""The manual's page of functions and classes, made from their docstrings."""

from collections.abc import Iterator

import evobn
from evobn.cli.docstrings import docstring, one_line
from evobn.cli.listing import markdown_table
from evobn.cli.members import Member, described, exports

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
    "Networks": ["networks", "fitting", "demo"],
    "Checks, effects and independence": ["analysis", "checks"],
    "Tables": ["data"],
    "Graphs": ["graphs"],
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
    ("evobn.networks.distributions", "Distribution"),
    ("evobn.graphs.distances", "Distance"),
    ("evobn.studies.bootstrapping", "Resampling"),
    ("evobn.studies.comparing", "Design"),
    ("evobn.studies.execution.dispatching", "Execution"),
    ("evobn.studies.summaries.ranking", "Friedman"),
    ("evobn.studies.tuning.tuning", "Plan"),
    ("evobn.studies.tuning.tuned", "Tuning"),
]
"""Classes that users meet as a function's options or as its answer."""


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
    own = [f"`{name}`: {said}" for name, _, said in member.parameters if said]
    return "<br>".join([one_line(member.help), *own])


def _anchor(title: str) -> str:
    return title.replace(".", "").lower()
