"""What `evobn compare` and `evobn bootstrap` share."""

from typing import Any

import click

from evobn.cli.options import bundled

INTERRUPTED = 130
"""The exit status of a command that Ctrl-C cut short."""


def _gather(arguments: dict[str, Any]) -> None:
    arguments["execution"] = {key: arguments.pop(key) for key in ("workers", "executor", "journal")}


execution_options = bundled(
    [
        click.option("--workers", type=int, help="Local processes. One for each core by default."),
        click.option("--scheduler", "executor", metavar="ADDRESS", help="Run on a Dask cluster."),
        click.option("--journal", metavar="DIR", help="Keep finished runs here, and reuse them."),
    ],
    _gather,
)
"""Gives a command `execution`, keyword arguments that say where the runs are made."""
