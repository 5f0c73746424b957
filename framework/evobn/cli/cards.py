"""What there is to say of each recipe and component, on a terminal and in the manual."""

import inspect
import shutil
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any, NamedTuple

from evobn.cli.docstrings import one_line, parameters_of, prose
from evobn.components.base import Component, genome_names
from evobn.components.catalogue import Catalogue
from evobn.components.recipes import Recipe, recipe
from evobn.components.scores import DecomposableScore
from evobn.errors import EvobnError, RecipeError, unknown
from evobn.options import NONE
from evobn.testing.hosts import named_recipes, placed

Rows = Sequence[Sequence[str]]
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


class Card(NamedTuple):
    """One entry of the catalogue."""

    kind: str
    name: str
    plugin: str
    build: Any

    @property
    def genomes(self) -> str:
        """The genomes that it makes or works on."""
        if self.kind == "recipe":
            return genome_names(built.representation.genome) if (built := self.example()) else ""
        if issubclass(self.build, DecomposableScore) and self.build.genome is object:
            return "any graph"
        return genome_names(self.build.genome)

    def example(self) -> Any:
        """The recipe or the component with its defaults, unless it has required parameters."""
        try:
            return recipe(self.name) if self.kind == "recipe" else self.build()
        except (EvobnError, TypeError):
            return None

    def details(self, hosts: list[Recipe]) -> tuple[Rows, Rows, Rows]:
        """Its facts; its parameters, with defaults and meanings; and a recipe's parts."""
        example, parts = self.example(), []
        facts = {"Plugin": self.plugin, "Genomes": self.genomes}
        if self.kind != "recipe":
            facts["Fits"] = _takers(example, hosts) if example else "depends on its parameters"
        elif example:
            parts = [(k, _shown(v)) for k, v in example if k != "name" and v not in (None, ())]
        parameters = [(p.name, _shown(p.default), said) for p, said in parameters_of(self.build)]
        return [fact for fact in facts.items() if fact[1]], parameters, parts


def _cards() -> list[Card]:
    """A card for everything in the active catalogue, by kind and name."""
    return [
        Card(kind, name, entry.plugin, entry.build)
        for kind, shelf in Catalogue.current().shelves.items()
        for name, entry in sorted(shelf.items())
    ]


def _takers(component: Component, hosts: list[Recipe]) -> str:
    """The named recipes that take a component in its place, with nothing else changed."""
    names = []
    for host in hosts:
        with suppress(EvobnError):
            placed(component, host)
            names.append(host.name)
    return "every recipe" if len(names) == len(hosts) else ", ".join(sorted(names)) or "none"


def _shown(value: Any) -> str:
    """A value as `--set` takes it, or a component with the fields that it changes."""
    if value is inspect.Parameter.empty:
        return "required"
    if isinstance(value, Component):
        fields = type(value).model_fields
        changed = [f"{key}={_shown(field)}" for key, field in value if field != fields[key].default]
        return f"{value.name}({', '.join(changed)})" if changed else value.name
    if isinstance(value, Recipe):
        return value.name
    if isinstance(value, tuple | list):
        return f"[{', '.join(map(_shown, value))}]"
    if isinstance(value, bool):
        return str(value).lower()
    return NONE if value is None else str(getattr(value, "__name__", value))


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
    blocks, hosts = [PREFACE], list(named_recipes())
    for kind, members in groupby(_cards(), lambda card: card.kind):
        blocks.append(f"## {_heading(kind)}")
        for card in members:
            facts, parameters, parts = card.details(hosts)
            rows = [(f"`{name}`", f"`{default}`", said) for name, default, said in parameters]
            blocks += [
                f"### `{card.name}`",
                prose(card.build),
                " · ".join(f"*{label}:* {value}" for label, value in facts),
                markdown_table(("Parameter", "Default", "Meaning"), rows),
                markdown_table(("Part", "Value"), [(part, f"`{text}`") for part, text in parts]),
            ]
    return "\n\n".join(filter(None, blocks))


def _overview(cards: list[Card]) -> str:
    blocks = []
    for kind, members in groupby(cards, lambda card: card.kind):
        rows = [(c.name, c.genomes, one_line(prose(c.build).partition("\n\n")[0])) for c in members]
        blocks.append(f"{_heading(kind)}\n{_columns(rows)}")
    hint = (
        "The second column is the genome that each makes or works on.\n"
        "`evobn plugins NAME` gives parameters and what fits; `--toml` prints a recipe."
    )
    return "\n\n".join([*blocks, hint])


def _explained(card: Card) -> str:
    facts, *tables = card.details(list(named_recipes()))
    about = textwrap.indent(prose(card.build), "  ")
    blocks = [f"{card.name} ({card.kind})", about, _columns(facts)]
    titled = zip(("Parameters", "Parts"), tables, strict=True)
    blocks += [f"{title}\n{_columns(rows)}" for title, rows in titled if rows]
    return "\n\n".join(filter(None, blocks))


def _heading(kind: str) -> str:
    return "Fitness" if kind == "fitness" else f"{kind.capitalize()}s"


def _columns(rows: Rows) -> str:
    """Align the rows, and wrap their last column to the terminal."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for *cells, text in rows:
        start = "  " + "".join(map(str.ljust, cells, (width + 2 for width in widths)))
        room = max(shutil.get_terminal_size((120, 0)).columns - len(start), 40)
        wrapped = textwrap.wrap(text, room, break_on_hyphens=False)
        lines.append((start + f"\n{' ' * len(start)}".join(wrapped)).rstrip())
    return "\n".join(lines)


def markdown_table(header: Sequence[str], rows: Rows) -> str:
    """A table in Markdown, or nothing if it has no rows."""
    lines = [header, ["---"] * len(header), *rows]
    escaped = ([cell.replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in escaped) if lines[2:] else ""
