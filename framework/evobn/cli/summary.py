"""A result on the terminal, and where it is saved."""

from __future__ import annotations

import os
import shlex
import sys
from collections.abc import Hashable
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import click

from evobn.errors import FileError

if TYPE_CHECKING:
    from evobn.results.result import Result

MOST_LINES = 60


def _usable_folder(_context: object, _option: object, given: Path | None) -> Path:
    """Refuse, before a long search, a folder that its result could not be saved in."""
    if given is None:
        names = (Path(f"evobn-out-{n}" if n > 1 else "evobn-out") for n in count(1))
        given = next(name for name in names if not name.exists())
    existing = next(folder for folder in (given, *given.absolute().parents) if folder.exists())
    if not (existing.is_dir() and os.access(existing, os.W_OK)):
        raise FileError(f"Cannot save in {given}: {existing} is not a folder open to writing.")
    return given


out_option = click.option(
    "--out",
    type=click.Path(path_type=Path),
    metavar="DIR",
    callback=_usable_folder,
    help="Where to save, replacing any result there. By default, a new evobn-out folder.",
)


def print_result(result: Result) -> None:
    """Print each variable under its parents, then the score."""
    parents: dict[Hashable, list[str]] = {variable.name: [] for variable in result.variables}
    for arc in result.arcs:
        parents[arc[1]].append(shown(arc[0]) + ("*" if arc in result.reversible else ""))
    joined = {end for arc in result.arcs for end in arc}
    children = [name for name in parents if parents[name]]
    width = max((len(shown(name)) for name in children[:MOST_LINES]), default=0)
    for name in children[:MOST_LINES]:
        click.echo(f"  {shown(name):>{width}} <- {', '.join(parents[name])}")
    if len(children) > MOST_LINES:
        click.echo(f"  ... and {len(children) - MOST_LINES} more, in arcs.csv")
    if result.reversible:
        click.echo("  * reversible: the data cannot tell which way this arc points")
    if alone := [shown(name) for name in parents if name not in joined]:
        rest = f" and {len(alone) - 20} more" if len(alone) > 20 else ""
        click.echo(f"  Joined to nothing: {', '.join(alone[:20])}{rest}")
    click.echo(
        f"\n{len(parents)} variables, {len(result.arcs)} arcs ({len(result.reversible)} "
        f"reversible). Score ({result.score_name}): {result.score:,.2f}"
    )
    if result.other_fitness:
        click.echo(f"The search itself reached the {result.other_fitness}.")
    if seconds := result.spent.get("seconds"):
        click.echo(f"Stopped after {seconds:.2f} s: {result.stopped}.")


def deliver(result: Result, folder: Path) -> None:
    """Save a result with the command that made it, and print it even if the saving fails."""
    result.command = shlex.join(["evobn", *sys.argv[1:]])
    try:
        result.save(folder)
    finally:
        print_result(result)
    click.echo(f"Saved in {folder}. Open {folder / 'report.html'} to explore it.")


def shown(name: Hashable) -> str:
    """A name that cannot move the terminal's cursor."""
    return str(name) if str(name).isprintable() else repr(name)
