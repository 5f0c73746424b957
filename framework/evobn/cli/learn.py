"""`evobn learn`."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import TYPE_CHECKING, Any

import click

import evobn
from evobn.cli.destinations import out_option
from evobn.cli.options import search_options
from evobn.cli.progress import Progress, announcing_compilation, doing, status
from evobn.cli.summary import deliver, rescue
from evobn.cli.table_options import table_options
from evobn.errors import EvobnError

if TYPE_CHECKING:
    from evobn.clock import Clock
    from evobn.engine.evolution import Evolution

START_UP_SHARE = 0.25
"""The most of a time limit that loading the program may take from it."""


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
    """Learn a network from a table or a .jkl file of local scores, print it and save it.

    Ctrl-C stops the search and keeps the best graph so far.
    """
    from evobn.clock import Clock
    from evobn.engine.evolution import evolve_by

    clock = Clock()
    start_up = perf_counter() - status().began
    clock.started -= min(start_up, START_UP_SHARE * (search["time_limit"] or 0))
    with announcing_compilation():
        doing("Reading the table")
        evolution = evolve_by(clock, data, recipe, {"checkpoint": checkpoint, **search, **table})
        with _stopping_on_interrupt(clock):
            result = _searched(evolution, out)
            if not result.is_searched:
                raise EvobnError("No graph was found in the time given, so nothing is saved.")
            deliver(result, out)


def _searched(evolution: Evolution, out: Path) -> evobn.Result:
    try:
        with Progress("Searching", "generations") as report:
            for run in evolution:
                best = f"best {run.best.score:,.2f}" if run.best else ""
                report(run.generation, run.recipe.stop.horizon, best)
        return evolution.finish()
    except BaseException as error:
        # A plugin that fails in the midst of the search leaves no graph to be trusted.
        is_sound = evolution.run.finished or not isinstance(error, EvobnError)
        if is_sound and (result := evolution.abandon()):
            rescue(result, out)
        raise


@contextmanager
def _stopping_on_interrupt(clock: Clock) -> Iterator[None]:
    """Let the first Ctrl-C cut the work short, and a second one end the program."""

    def stop(_signal: int, _frame: object) -> None:
        clock.interrupt()
        doing("Finishing. Another Ctrl-C saves the graph alone")
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)
