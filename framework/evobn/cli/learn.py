"""`evobn learn`."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evobn
from evobn.cli.options import search_options
from evobn.cli.progress import announcing_compilation, progress_bar
from evobn.cli.summary import deliver, out_option
from evobn.cli.table_options import table_options

if TYPE_CHECKING:
    from evobn.clock import Clock


@click.command("learn")
@click.argument("data")
@out_option
@search_options
@click.option("--checkpoint", metavar="FILE", help="Save the run here, and resume it from here.")
@table_options
def command(
    data: str,
    out: Path,
    recipe: evobn.Recipe,
    search: dict[str, Any],
    checkpoint: str | None,
    table: dict[str, Any],
) -> None:
    """Learn a network from a table, print it and save it.

    Ctrl-C stops the search and keeps the best graph so far.
    """
    with announcing_compilation():
        evolution = evobn.evolve(data, recipe, checkpoint=checkpoint, **search, **table)
        bar = progress_bar("Searching", "generations", recipe.stop.horizon)
        with _stopping_on_interrupt(evolution.run.clock):
            with bar:
                for run in evolution:
                    if run.best:
                        bar.set_postfix_str(f"best {run.best.score:,.2f}", refresh=False)
                    bar.update(run.generation - bar.n)
            deliver(evolution.finish(), out)


@contextmanager
def _stopping_on_interrupt(clock: Clock) -> Iterator[None]:
    """Let the first Ctrl-C end the search, and a second one end the program."""

    def stop(_signal: int, _frame: object) -> None:
        clock.interrupt()
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
