"""A result on the terminal, and where it is saved."""

from __future__ import annotations

import shlex
import sys
import tempfile
from collections import Counter
from collections.abc import Hashable, Iterator
from contextlib import suppress
from pathlib import Path

import click

import evobn
from evobn.cli.destinations import new_folder
from evobn.cli.progress import doing, say
from evobn.errors import FileError, listed

MOST_LINES, MOST_LISTED = 60, 5
MARKS = {"firm": "", "unsure": "*", "doubtful": "?"}
LEGEND = {"unsure": "joined, direction unsure", "doubtful": "perhaps not joined"}


def result_lines(result: evobn.Result) -> Iterator[str]:
    """Each variable with its parents, what is in doubt, and the score."""
    from evobn.report.doubts import advice_on_tiers, lacking

    parents: dict[Hashable, list[str]] = {variable.name: [] for variable in result.variables}
    verdicts = Counter[str]()
    for arc in result.arcs:
        sureness = result.sureness.get(arc)
        verdicts[verdict := sureness.verdict if sureness else "unsure"] += 1
        share = f" ({sureness.figure})" if sureness and verdict != "firm" else ""
        parents[arc[1]].append(shown(arc[0]) + MARKS[verdict] + share)
    children = [name for name in parents if parents[name]]
    width = max((len(shown(name)) for name in children[:MOST_LINES]), default=0)
    for name in children[:MOST_LINES]:
        yield f"  {shown(name):>{width}} <- {', '.join(parents[name])}"
    if len(children) > MOST_LINES:
        yield f"  ... and {len(children) - MOST_LINES} more, in arcs.csv"
    if legend := [f"{MARKS[kind]} {words}" for kind, words in LEGEND.items() if verdicts[kind]]:
        yield f"  {'; '.join(legend)}"
    if legend and result.sureness:
        yield "  In brackets: the probability that the independences direct it this way"

    if likely := [f"{shown(a)} - {shown(b)} ({share:.2f})" for a, b, share in lacking(result)]:
        yield f"  Likely, but not in this graph: {listed(likely, MOST_LISTED, str)}"
    if leans := [f"{shown(a)} -> {shown(b)} ({by:.0f})" for a, b, by in result.leans.to_numpy()]:
        rest = ", in leans.csv" * (len(leans) > MOST_LISTED)
        yield "  The shape of the data hints at these directions (margins in score):"
        yield f"    {listed(leans, MOST_LISTED, str)}{rest}"
    joined = {end for arc in result.arcs for end in arc}.union(result.lagged)
    if alone := [name for name in parents if name not in joined]:
        yield f"  Joined to nothing: {listed(alone, 20, shown)}"
    if advice := advice_on_tiers(result):
        yield f"  {advice}"

    rows = "" if result.rows is None else f"{result.rows:,} rows, "
    arcs = "1 arc" if len(result.arcs) == 1 else f"{len(result.arcs)} arcs"
    yield (
        f"\n{rows}{len(parents)} variables, {arcs} ({verdicts['firm']} firm). "
        f"Score ({result.score_title}): {result.score:,.2f}"
    )
    if result.other_fitness:
        yield f"The search itself reached the {result.other_fitness}."
    if not result.is_given and (seconds := result.spent.get("seconds")):
        yield f"Stopped after {seconds:.2f} s: {result.ending}"


def problem_lines(problems: list[str], most: int) -> Iterator[str]:
    """The worst of what a check found."""
    yield "The network is unlike the table:" if problems else "The check found no problem."
    yield from (f"  {shown(problem)}" for problem in problems[:most])
    if len(problems) > most:
        yield f"  ... and {len(problems) - most} more"


def deliver(result: evobn.Result, folder: Path) -> None:
    """Save a result with the command that made it, and print it."""
    result.command = shlex.join(["evobn", *sys.argv[1:]])
    try:
        doing("Fitting the tables, sampling graphs, checking and saving")
        result.save(folder)
    except BaseException:
        rescue(result, folder)
        raise
    say(*result_lines(result))
    if check := evobn.Check.among(result.tables):
        say(*problem_lines(check.problems, MOST_LISTED))
    say(f"Saved in {folder}. Open {folder / 'report.html'} to explore it.")


def rescue(result: evobn.Result, folder: Path) -> None:
    """Keep the graph of a result that cannot be finished, where that replaces nothing."""
    from evobn.results.storage import save_graph

    for place in _empty_folders(folder):
        with suppress(FileError):
            save_graph(result, place)
            click.echo(f"The graph alone is kept in {place}. `evobn fit` makes the rest.", err=True)
            return
    result.sureness = {}  # there must be no more work
    say(*result_lines(result))


def _empty_folders(wanted: Path) -> Iterator[Path]:
    if not any(wanted.glob("*")):
        yield wanted
    yield new_folder()
    with suppress(OSError):
        yield Path(tempfile.mkdtemp(prefix="evobn-out-"))


def shown(name: Hashable) -> str:
    """A name that cannot move the terminal's cursor."""
    return str(name) if str(name).isprintable() else repr(name)
