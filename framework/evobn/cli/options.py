"""How a command takes its options, and those of a search.

An option has the name of the library's keyword argument and parses itself. So a command names only
those that it reads, and passes the rest on as `**options`.
"""

import csv
import inspect
import tomllib
from collections.abc import Callable, Iterable
from functools import reduce
from pathlib import Path
from typing import Any

import click

from evobn import defaults
from evobn.cli.progress import announcing_compilation
from evobn.errors import RecipeError

Decorator = Callable[[Any], Any]
Options = dict[str, Any]
PATH = click.Path(path_type=Path)


class LightCommand(click.Command):
    """Leaves unset options out of `**options`, so that the library's own defaults hold."""

    def invoke(self, ctx: click.Context) -> Any:
        assert self.callback
        named = inspect.signature(self.callback).parameters
        ctx.params = {
            key: value
            for key, value in ctx.params.items()
            if key in named or value not in (None, ())
        }
        return super().invoke(ctx)


class Command(LightCommand):
    """It may run kernels, so it says when one is compiled. That imports Numba."""

    def invoke(self, ctx: click.Context) -> Any:
        with announcing_compilation():
            return super().invoke(ctx)


def together(*options: Decorator) -> Decorator:
    """One decorator for many options."""
    return lambda command: reduce(lambda inner, option: option(inner), reversed(options), command)


def repeated(
    flags: str, help: str, metavar: str = "A,B,…", parse: Callable[[Any], Any] = tuple
) -> Decorator:
    """An option that may be given several times. `parse` reads all its texts at once."""
    return click.option(
        *flags.split(),
        multiple=True,
        metavar=metavar,
        help=help,
        callback=lambda _context, _option, texts: texts and parse(texts),
    )


def defaulted(flags: str, default: Any, help: str, **more: Any) -> Decorator:
    """An option whose help shows its default."""
    return click.option(*flags.split(), default=default, show_default=True, help=help, **more)


def arc_option(flags: str, help: str) -> Decorator:
    return click.option(*flags.split(), nargs=2, multiple=True, metavar="FROM TO", help=help)


def split(text: str) -> list[str]:
    """Split at commas, as CSV does, so that quotes keep a name with a comma whole."""
    return [part.strip() for part in next(csv.reader([text], skipinitialspace=True))] or [""]


def groups_in(texts: Iterable[str]) -> list[list[str]]:
    return list(map(split, texts))


def names_in(texts: Iterable[str]) -> list[str]:
    return [name for text in texts for name in split(text)]


def value_in(text: str) -> Any:
    """It is read as TOML if it can be, and is text otherwise."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text.strip()


def settings_in(texts: Iterable[str], read: Callable[[str], Any] = value_in) -> Options:
    """Split each `KEY=VALUE`."""
    settings = {}
    for text in texts:
        key, equals, value = text.partition("=")
        if not equals:
            raise RecipeError(f"{text!r} is not of the form KEY=VALUE.")
        settings[key.strip()] = read(value)
    return settings


def _activate(context: click.Context, _option: object, files: tuple[str, ...]) -> None:
    if files:
        from evobn.components.catalogue import Catalogue

        context.with_resource(Catalogue(files).active())


plugin_option = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE.py",
    expose_value=False,
    callback=_activate,
    help="Load a plugin's hooks.",
)
score_option = click.option("--score", metavar="NAME", help="bic, aic, k2, bdeu, bds, qnml, …")
settings_options = together(
    score_option,
    click.option("--time-limit", type=float, metavar="SECONDS", help="Search no longer."),
    click.option("--max-parents", type=int, help="The most parents of any variable."),
    arc_option("--require required", "An arc that the graph must have."),
    arc_option("--forbid forbidden", "An arc that it must not have."),
    repeated(
        "--tier tiers",
        "Variables that no later tier may point into. Repeat it, earliest first.",
        parse=groups_in,
    ),
    repeated(
        "--forbid-within",
        "A tier, or any variables, with no arcs among them. Repeat it.",
        parse=groups_in,
    ),
    repeated("--start", "A result, arcs.csv or BIF to start from. Repeat it.", "GRAPH"),
    click.option(
        "--threads",
        type=int,
        help="Threads for one search. By default all cores, but 1 in a study.",
    ),
    # Not `plugin_option`, since the files must reach the workers too.
    repeated("--plugin plugins", "Load a plugin's hooks.", "FILE.py"),
)
"""The keyword arguments of `learn` that suit any recipe."""


def search_options(recipe: str = defaults.RECIPE) -> Decorator:
    """The same, with a recipe for `take_recipe`."""
    return together(
        defaulted(
            "--recipe", recipe, "The algorithm. `evobn plugins` lists them.", metavar="NAME_OR_TOML"
        ),
        repeated("--set changes", "Change the recipe.", "KEY=VALUE", settings_in),
        defaulted("--seed", 0, "One seed gives one result."),
        settings_options,
    )


def read_starts(options: Options) -> None:
    """Put graphs in place of the files that `--start` names."""
    from evobn.results.loaders import read_graph

    if graphs := list(map(read_graph, options.get("start", ()))):
        options["start"] = graphs if len(graphs) > 1 else graphs[0]


def take_recipe(options: Options) -> Any:
    """Take out `--recipe` as `--set` changes it, and leave keyword arguments for `learn`."""
    from evobn.components.catalogue import Catalogue
    from evobn.components.recipes import recipe_with_score, score_of

    read_starts(options)
    with Catalogue.including(options.get("plugins", ())).active():
        score = score_of(options["score"]) if options.get("score") else None
        recipe = recipe_with_score(options.pop("recipe"), score, options.pop("changes", {}))
    if score and type(recipe.fitness) is type(score) and recipe.fitness != score:
        options["score"] = recipe.fitness  # as `--set` tuned it
    return recipe
