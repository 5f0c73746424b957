"""Options that several commands share."""

import tomllib
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any

import click

from evobn import defaults
from evobn.errors import RecipeError

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

plugin_option = click.option(
    "--plugin", "plugins", multiple=True, metavar="FILE.py", help="Load a plugin's hooks."
)


def _activate(context: click.Context, _: object, files: tuple[str, ...]) -> None:
    if files:
        from evobn.components.catalogue import Catalogue

        context.with_resource(Catalogue(files).active())


models_option = click.option(
    "--plugin",
    multiple=True,
    metavar="FILE.py",
    expose_value=False,
    callback=_activate,
    help="Load a plugin's local models.",
)


def bundled(options: Iterable[Decorator], gather: Callable[[dict[str, Any]], None]) -> Decorator:
    """One decorator for many options. `gather` rewrites the command's arguments in place."""

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def command(**arguments: Any) -> Any:
            gather(arguments)
            return function(**arguments)

        decorated: Callable[..., Any] = command
        for option in reversed(list(options)):
            decorated = option(decorated)
        return decorated

    return decorate


def setting(text: str) -> tuple[str, Any]:
    """Split `KEY=VALUE`. The value is read as TOML if it can be, and is text otherwise."""
    key, equals, value = text.partition("=")
    if not equals:
        raise RecipeError(f"{text!r} is not of the form KEY=VALUE.")
    try:
        return key.strip(), tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError:
        return key.strip(), value.strip()


def _gather_settings(arguments: dict[str, Any]) -> None:
    keys = ("score", "time_limit", "max_parents", "threads", "required", "forbidden", "plugins")
    search = {key: arguments.pop(key) for key in keys}
    for key, flag in ("tiers", "tier"), ("forbid_within", "forbid_within"):
        search[key] = [[name.strip() for name in text.split(",")] for text in arguments.pop(flag)]
    if start := arguments.pop("start"):
        from evobn.results.loaders import read_graph

        graphs = list(map(read_graph, start))
        search["start"] = graphs if len(graphs) > 1 else graphs[0]
    arguments["search"] = search


def _gather_search(arguments: dict[str, Any]) -> None:
    from evobn.components.catalogue import Catalogue
    from evobn.components.recipes import recipe_with_score, score_of

    _gather_settings(arguments)
    changes, search = dict(map(setting, arguments.pop("changes"))), arguments["search"]
    search["seed"] = arguments.pop("seed")
    with Catalogue.including(search["plugins"]).active():
        score = score_of(search["score"]) if search["score"] else None
        recipe = arguments["recipe"] = recipe_with_score(arguments["recipe"], score, changes)
    if score and type(recipe.fitness) is type(score) and recipe.fitness != score:
        search["score"] = recipe.fitness  # as `--set` tuned it


def repeated(flag: str, help: str, metavar: str = "A,B,…") -> Decorator:
    """An option that may be given several times."""
    return click.option(flag, multiple=True, metavar=metavar, help=help)


def arc_option(flag: str, name: str, help: str) -> Decorator:
    """The same for an option that names an arc."""
    return click.option(flag, name, nargs=2, multiple=True, metavar="FROM TO", help=help)


_SETTINGS = [
    click.option("--score", metavar="NAME", help="bic, aic, k2, bdeu, bds, qnml, …"),
    click.option("--time-limit", type=float, metavar="SECONDS", help="Search no longer."),
    click.option("--max-parents", type=int, help="The most parents of any variable."),
    arc_option("--require", "required", "An arc that the graph must have."),
    arc_option("--forbid", "forbidden", "An arc that it must not have."),
    repeated("--tier", "Variables that no later tier may point into. Repeat it, earliest first."),
    repeated("--forbid-within", "A tier, or any variables, with no arcs among them. Repeat it."),
    repeated("--start", "A result, arcs.csv or BIF to start from. Repeat it.", "GRAPH"),
    click.option(
        "--threads",
        type=int,
        help="Threads for one search. By default all cores, but 1 in a study.",
    ),
    plugin_option,
]
settings_options = bundled(_SETTINGS, _gather_settings)
"""Gives a command `search`, the keyword arguments for `evobn.learn` that suit any recipe."""

search_options = bundled(
    [
        click.option(
            "--recipe",
            default=defaults.RECIPE,
            show_default=True,
            metavar="NAME_OR_TOML",
            help="The algorithm. `evobn plugins` lists them.",
        ),
        click.option(
            "--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the recipe."
        ),
        click.option("--seed", default=0, show_default=True, help="One seed gives one result."),
        *_SETTINGS,
    ],
    _gather_search,
)
"""Gives a command `recipe`, a `Recipe`, and `search`, keyword arguments for `evobn.learn`."""
