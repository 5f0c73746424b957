"""How a command takes its options, and those that several commands share.

An option has the name of the library's keyword argument and parses itself. So a command names only
those that it reads, and passes the rest on as `**options`.
"""

import inspect
from collections.abc import Callable
from functools import cache, partial, reduce
from pathlib import Path
from typing import Any

import click

import evobn
from evobn import defaults
from evobn.cli.syntax import Options, Texts, groups_in, settings_in
from evobn.clock import listener

Decorator = Callable[[Any], Any]
PATH = click.Path(path_type=Path)


class LightCommand(click.Command):
    """Leaves unset options out of `**options`, so that the library's own defaults hold."""

    def invoke(self, ctx: click.Context) -> Any:
        assert self.callback
        named = inspect.signature(self.callback).parameters
        unset = {key for key, value in ctx.params.items() if value in (None, ())} - set(named)
        ctx.params = {key: value for key, value in ctx.params.items() if key not in unset}
        return super().invoke(ctx)


class Command(LightCommand):
    """It may run kernels, so it says, once, if Numba has to compile one."""

    def invoke(self, ctx: click.Context) -> Any:
        from numba.core import event

        message = "Compiling code for its first use, which can take a minute."
        once = cache(partial(click.echo, message, err=True))
        with event.install_listener("numba:compile", listener(once)):
            return super().invoke(ctx)


def together(*options: Decorator) -> Decorator:
    """One decorator for many options."""
    return lambda command: reduce(lambda inner, outer: outer(inner), reversed(options), command)


def option(flags: str, help: str, metavar: str | None = None, **more: Any) -> Decorator:
    """`flags` may end in the keyword argument's name, where that is not the flag's own."""
    return click.option(*flags.split(), help=help, metavar=metavar, **more)


def repeated(flags: str, help: str, metavar: str = "A,B,…", parse: Any = tuple) -> Decorator:
    """An option that may be given several times. `parse` reads all its texts at once."""

    def parsed(_context: object, _option: object, texts: Texts) -> Any:
        return texts and parse(texts)

    return option(flags, help, metavar, multiple=True, callback=parsed)


def defaulted(flags: str, default: Any, help: str, **more: Any) -> Decorator:
    """An option whose help shows its default."""
    return option(flags, help, default=default, show_default=True, **more)


arc_option = partial(option, metavar="FROM TO", nargs=2, multiple=True)


def graph_at(source: str) -> Any:
    """A saved result whole, or the graph in any other file."""
    from evobn.results.loaders import is_result, read_graph

    return evobn.load(source) if is_result(source) else read_graph(source)


def _activate(context: click.Context, _option: object, files: Texts) -> None:
    if files:
        from evobn.components.catalogue import Catalogue

        context.with_resource(Catalogue(files).active())


plugin_option = option(
    "--plugin",
    "Load a plugin's hooks.",
    "FILE.py",
    multiple=True,
    expose_value=False,
    callback=_activate,
)
given_option = repeated(
    "--given --evidence",
    "What was observed: a state or a number, any of A,B, a likelihood A:0.8,B:0.2, or a range "
    "4..6, 4.. or ..6.",
    "VARIABLE=STATE",
)
do_option = repeated("--do", "Set a variable by intervention.", "VARIABLE=STATE")
score_option = option("--score", "bic, aic, k2, bdeu, bds, qnml, …", "NAME")
settings_options = together(
    score_option,
    option("--time-limit", "Search no longer.", "SECONDS", type=float),
    option("--max-parents", "The most parents of any variable.", type=int),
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
    option(
        "--threads", "Threads for one search. By default all cores, but 1 in a study.", type=int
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
