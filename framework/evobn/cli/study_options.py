"""What `evobn compare` and `evobn bootstrap` share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import click

from evobn.cli.options import bundled
from evobn.cli.progress import progress_bar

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


@contextmanager
def counting(label: str, unit: str) -> Iterator[Callable[[int, int], None]]:
    """A progress bar, as the function that a study reports to."""
    with progress_bar(label, unit) as bar:

        def report(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield report
