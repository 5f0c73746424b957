"""The options of every command that reads a table."""

from typing import Any

import click

from evobn.cli.options import bundled


def _gather(arguments: dict[str, Any]) -> None:
    given = {key: arguments.pop(key) for key in ("header",)}
    arguments["table"] = {key: value for key, value in given.items() if value is not None}


table_options = bundled(
    [click.option("--header/--no-header", default=None, help="Whether the first row is names.")],
    _gather,
)
"""Gives a command `table`, keyword arguments for `evobn.prepare`."""
