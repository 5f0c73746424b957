"""What there is to say of each recipe and component, on a terminal and in the manual."""

import inspect
import json
import shutil
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from typing import Any, Literal, NamedTuple, get_args, get_origin

from evobn.cli.docstrings import docstring, field_docstrings, one_line
from evobn.components.base import Component, genome_names
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe
from evobn.components.scores import DecomposableScore
from evobn.errors import EvobnError, RecipeError, unknown
from evobn.options import NONE, Options
from evobn.testing.hosts import named_recipes, placed

REQUIRED = "required"
PREFACE = """\
# Recipes and components

This page lists everything that a recipe, a TOML file or `--set` can name. `evobn plugins NAME`
prints any one entry, and `evobn plugins --markdown` prints the whole page. Functions and classes
are in [the API reference](api.md).

Under each entry, *Genomes* is the kind of candidate solution that it makes or works on. *Fits*
lists the named recipes that take the component with nothing else changed: an operator as one more
step of `vary`, and any other kind in place of the recipe's own. Any other pairing is refused when
the recipe is built. [Writing a plugin](../researchers/plugins.md) shows how to add to it.

In the entries for [independence tests](../researchers/impea.md), a *triplet* ⟨x, y | Z⟩ says that x
and y are independent given the variables Z. A *schedule* is a list of values that a parameter
passes through during a run. In those for [cuckoo search](../researchers/cuckoo.md), a *nest* is an
individual."""


class Parameter(NamedTuple):
    """A field of a component, or an argument of a recipe or a function."""

    name: str
    default: str
    help: str = ""


@dataclass
class Card:
    """One entry of the catalogue."""

    kind: str
    name: str
    plugin: str
    build: Any
    hosts: list[Recipe]

    @property
    def help(self) -> str:
        """Its own docstring. An inherited one would describe something else."""
        return docstring(self.build.__doc__).prose

    @property
    def summary(self) -> str:
        """The first paragraph, on one line."""
        return one_line(self.help.partition("\n\n")[0])

    @property
    def genomes(self) -> str:
        """The genomes that it makes or works on."""
        if self.kind == "recipe":
            return genome_names(self.example.representation.genome) if self.example else ""
        if issubclass(self.build, DecomposableScore) and self.build.genome is object:
            return "any graph"
        return genome_names(self.build.genome)

    @cached_property
    def example(self) -> Any:
        """The recipe or the component with its defaults, unless it has required parameters."""
        try:
            return recipe(self.name) if self.kind == "recipe" else self.build()
        except (EvobnError, TypeError):
            return None

    @property
    def parameters(self) -> list[Parameter]:
        """What can be set."""
        if self.kind != "recipe":
            return fields_of(self.build)
        meanings = docstring(self.build.__doc__).meanings
        return [
            Parameter(
                name,
                REQUIRED if one.default is one.empty else _shown(one.default),
                meanings.get(name, ""),
            )
            for name, one in inspect.signature(self.build).parameters.items()
        ]

    @property
    def steps(self) -> dict[str, str]:
        """The components of a recipe, by their place in it."""
        if not isinstance(self.example, Recipe):
            return {}
        places = {key: value for key, value in self.example if key != "name" and value is not None}
        return {key: _shown(value) for key, value in places.items() if value != ()}

    @property
    def fits(self) -> str:
        """The named recipes that take this component in its place, with nothing else changed."""
        if self.kind == "recipe":
            return ""
        if self.example is None:
            return "depends on its parameters"
        takers = [host.name for host in self.hosts if _takes(host, self.example)]
        return "every recipe" if len(takers) == len(self.hosts) else ", ".join(takers) or "none"


def _cards() -> list[Card]:
    """A card for everything in the active catalogue, by kind and name."""
    hosts = sorted(named_recipes(), key=lambda host: host.name)
    return [
        Card(kind, name, entry.plugin, entry.build, hosts)
        for kind, shelf in Catalogue.current().shelves.items()
        for name, entry in sorted(shelf.items())
    ]


def fields_of(kind: type[Options]) -> list[Parameter]:
    """The fields of a component, or of a class of options."""
    helps = field_docstrings(kind)
    return [
        Parameter(
            name,
            REQUIRED
            if field.is_required()
            else _shown(field.get_default(call_default_factory=True, validated_data={})),
            f"{field.description or helps.get(name, '')} {_choices(field.annotation)}".strip(),
        )
        for name, field in kind.model_fields.items()
    ]


def _takes(host: Recipe, component: Component) -> bool:
    try:
        placed(component, host)
    except EvobnError:
        return False
    return True


def _shown(value: Any) -> str:
    """A value as `--set` takes it, or a component with the fields that it changes."""
    if isinstance(value, Component):
        fields = type(value).model_fields
        changed = [f"{key}={_shown(field)}" for key, field in value if field != fields[key].default]
        return f"{value.name}({', '.join(changed)})" if changed else value.name
    if isinstance(value, Recipe):
        return value.name
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return json.dumps(value)
    return NONE if value is None else str(getattr(value, "__name__", value))


def _choices(annotation: Any) -> str:
    is_choice = get_origin(annotation) is Literal
    return f"One of: {', '.join(map(str, get_args(annotation)))}." if is_choice else ""


def answer(name: str | None) -> str:
    """Explain what has that name, or else list what is of that kind or plugin."""
    cards = _cards()
    if named := [card for card in cards if card.name == name]:
        return "\n\n".join(map(_explained, named))
    if chosen := [card for card in cards if name is None or name in (card.kind, card.plugin)]:
        return _overview(chosen)
    known = [word for card in cards for word in (card.name, card.kind, card.plugin)]
    raise RecipeError(" ".join([unknown("name", name, known), *Catalogue.current().failures]))


def page() -> str:
    """Every card in full, as Markdown."""
    blocks = [PREFACE]
    for kind, members in groupby(_cards(), lambda card: card.kind):
        blocks.append(f"## {_heading(kind)}")
        for card in members:
            facts = " · ".join(f"*{label}:* {value}" for label, value in _facts(card))
            blocks += [f"### `{card.name}`", card.help, facts]
            if parameters := card.parameters:
                rows = [(f"`{name}`", f"`{default}`", help) for name, default, help in parameters]
                blocks.append(markdown_table(("Parameter", "Default", "Meaning"), rows))
            if steps := card.steps:
                parts = [(part, f"`{value}`") for part, value in steps.items()]
                blocks.append(markdown_table(("Part", "Value"), parts))
    return "\n\n".join(filter(None, blocks))


def _overview(cards: list[Card]) -> str:
    blocks = []
    for kind, members in groupby(cards, lambda card: card.kind):
        rows = [(card.name, card.genomes, card.summary) for card in members]
        blocks.append(f"{_heading(kind)}\n{_columns(rows)}")
    hint = (
        "The second column is the genome that each makes or works on.\n"
        "`evobn plugins NAME` gives parameters and what fits; `--toml` prints a recipe."
    )
    return "\n\n".join([*blocks, hint])


def _explained(card: Card) -> str:
    blocks = [
        f"{card.name} ({card.kind})",
        textwrap.indent(card.help, "  "),
        _columns(_facts(card)),
    ]
    if parameters := card.parameters:
        blocks.append(f"Parameters\n{_columns(parameters)}")
    if steps := card.steps:
        blocks.append(f"Parts\n{_columns(list(steps.items()))}")
    return "\n\n".join(filter(None, blocks))


def _facts(card: Card) -> list[tuple[str, str]]:
    facts = {"Plugin": card.plugin, "Genomes": card.genomes, "Fits": card.fits}
    return [(label, value) for label, value in facts.items() if value]


def _heading(kind: str) -> str:
    return "Fitness" if kind == "fitness" else f"{kind.capitalize()}s"


def _columns(rows: Sequence[Sequence[str]]) -> str:
    """Align the rows, and wrap their last column to the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for *cells, text in rows:
        start = "  " + "".join(map(str.ljust, cells, (width + 2 for width in widths)))
        room = max(shutil.get_terminal_size((120, 0)).columns - len(start), 40)
        wrapped = textwrap.wrap(text, room, break_on_hyphens=False)
        lines.append((start + f"\n{' ' * len(start)}".join(wrapped)).rstrip())
    return "\n".join(lines)


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """A table in Markdown."""
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped)
