"""The commands that explain plugins, and start a new one."""

import re
import shlex
from importlib.util import find_spec
from pathlib import Path
from string import Template
from typing import Any

import click

import evobn
from evobn.cli.options import PATH, option, plugin_option, repeated
from evobn.cli.progress import say
from evobn.cli.syntax import (
    settings_in,
)
from evobn.errors import FileError, RecipeError
from evobn.files import read_text, write_files

TEMPLATES = {
    "pyproject.toml": "pyproject.toml.txt",
    "README.md": "README.md.txt",
    "$module.py": "plugin.py.txt",
    "tests/test_$module.py": "test_plugin.py.txt",
}


@click.command()
@click.argument("name", required=False)
@option("--toml", "Print the recipe NAME as a file to edit.", is_flag=True)
@repeated("--set changes", "Change that recipe.", "KEY=VALUE", settings_in)
@option("--markdown", "Print everything in full, as a reference page.", is_flag=True)
@option("--api", "Print the reference page of functions and classes.", is_flag=True)
@plugin_option
def plugins(name: str | None, toml: bool, changes: Any, markdown: bool, api: bool) -> None:
    """List the recipes and components, or explain the one called NAME.

    NAME may also be a kind, such as "operator", or a plugin.
    """
    from evobn.cli import api_page, cards

    if ((toml or changes) and not (toml and name)) or (bool(name) + markdown + api > 1):
        raise click.UsageError(
            "Give NAME --toml [--set KEY=VALUE], NAME alone, --markdown or --api."
        )
    if toml and name:
        text = evobn.recipe(name, **dict(changes)).to_toml()
    else:
        text = api_page.page() if api else cards.page() if markdown else cards.answer(name)
    say(text.rstrip())
    for failure in evobn.Catalogue.current().failures:
        click.echo(f"Note: {failure}", err=True)


@click.command()
@click.argument("name")
@option("--out", "A new or empty folder to write it in. By default, NAME.", "DIR", type=PATH)
def new_plugin(name: str, out: Path | None) -> None:
    """Write an installable plugin, with an operator, a recipe and a test, to start from."""
    names, folder = _names_for(name), out or Path(name)
    if folder.is_symlink() or (folder.exists() and not folder.is_dir()) or any(folder.glob("*")):
        raise FileError(f"{folder} is already there. Choose another name, or another --out.")

    def filled(text: str) -> str:
        return Template(text).substitute(names)

    source = Path(__file__).with_name("templates")
    write_files(
        {folder / filled(to): filled(read_text(source / of)) for to, of in TEMPLATES.items()}
    )
    say(f"Wrote the plugin {names['name']!r} in {folder}. Next:\n")
    say(f"  cd {shlex.quote(str(folder))}", '  pip install -e ".[test]"', "  pytest")
    say(f"  evobn plugins {names['name']}")


def _names_for(wanted: str) -> dict[str, str]:
    """The names of the plugin, its module, its operator and its recipe, none of them taken."""
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*([-_][A-Za-z0-9]+)*", wanted) or len(wanted) > 60:
        raise RecipeError(
            f"{wanted!r} cannot name a plugin. Use up to 60 letters, digits and hyphens, "
            "starting with a letter."
        )
    name = wanted.lower().replace("_", "-").removeprefix("evobn-")
    stem, shelves = name.replace("-", "_"), evobn.Catalogue.current().shelves.values()
    taken = {word for shelf in shelves for key, e in shelf.items() for word in (key, e.plugin)}
    if taken & {name, f"{name}-ga"} or find_spec(f"evobn_{stem}"):
        raise RecipeError(f"The name {name!r} is taken by a plugin that is installed.")
    if not stem.isidentifier():
        raise RecipeError(f"{wanted!r} cannot name a plugin: a letter must follow 'evobn-'.")
    operator = name.title().replace("-", "") + "Mutation"
    return {"name": name, "module": f"evobn_{stem}", "operator": operator, "recipe": f"{stem}_ga"}
