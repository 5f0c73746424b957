"""The commands that learn a graph from a table, or score one on it."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from time import perf_counter
from typing import Any

import click

import evobn
from evobn import defaults
from evobn.cli.destinations import folder_option, result_folder
from evobn.cli.networks import check_table_file, write_table
from evobn.cli.options import (
    PATH,
    Command,
    arc_option,
    defaulted,
    graph_at,
    option,
    plugin_option,
    score_option,
    search_options,
    take_recipe,
)
from evobn.cli.progress import counting, doing, say, status
from evobn.cli.studies import execution_options
from evobn.cli.summary import MOST_LINES, deliver, rescue, result_lines
from evobn.cli.tables import table_options
from evobn.clock import Clock
from evobn.errors import EvobnError, GraphError, unknown

START_UP_SHARE = 0.25
"""The most of a time limit that loading the program may take from it."""
STRONG, MOST_WEAK_ARCS = 0.9, 10


@click.command(cls=Command)
@click.argument("data")
@folder_option
@search_options()
@option("--checkpoint", "Save the run here, and resume it from here.", "FILE")
@table_options
def learn(data: str, out: Path | None, **options: Any) -> None:
    """Learn a network from a table or a .jkl file of local scores, print it and save it.

    Ctrl-C stops the search and keeps the best graph so far.
    """
    from evobn.engine.evolution import evolve_by

    out, recipe, clock = result_folder(out), take_recipe(options), Clock()
    start_up = perf_counter() - status().began
    clock.started -= min(start_up, START_UP_SHARE * options.get("time_limit", 0))
    doing("Reading the table")
    evolution = evolve_by(clock, data, recipe, options)
    with _gentle_interrupt(clock.interrupt):
        try:
            with counting("Searching", "generations") as report:
                for run in evolution:
                    best = f"best {run.best.score:,.2f}" if run.best else ""
                    report(run.generation, run.recipe.stop.horizon, best)
            result = evolution.finish()
        except BaseException as error:
            # A plugin that fails in the midst of the search leaves no graph to be trusted.
            is_sound = evolution.run.finished or not isinstance(error, EvobnError)
            if is_sound and (abandoned := evolution.abandon()):
                rescue(abandoned, out)
            raise
        if not result.is_searched:
            raise EvobnError("No graph was found in the time given, so nothing is saved.")
        deliver(result, out)


@contextmanager
def _gentle_interrupt(interrupt: Callable[[], None]) -> Iterator[None]:
    """Let the first Ctrl-C cut the work short, and a second one end the program."""

    def stop(_signal: int, _frame: object) -> None:
        interrupt()
        doing("Finishing. Another Ctrl-C saves the graph alone")
        signal.signal(signal.SIGINT, previous)

    previous = signal.signal(signal.SIGINT, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


@click.command(cls=Command)
@defaulted("--rows", 1000, "How many rows to draw.", type=click.IntRange(1))
@defaulted("--seed", 0, "One seed gives one table.", type=click.IntRange(0))
@option("--categories", "Draw from a network of categories alone.", is_flag=True)
@option("--table", "Save the table.", "FILE", type=PATH)
@option("--out", "Save the result.", "DIR", type=PATH)
def demo(rows: int, seed: int, categories: bool, table: Path | None, out: Path | None) -> None:
    """Draw a table from a known network, learn the network back, and compare the two."""
    from evobn.demo import CLINIC_ARCS

    check_table_file(table)
    out = out and result_folder(out)
    if categories:
        garden = evobn.demo_network()
        frame, truth, subject = garden.sample(rows, seed), list(garden.graph.edges), "gardens"
    else:
        frame, truth, subject = evobn.demo_table(rows, seed), CLINIC_ARCS, "patients"
    click.echo(f"Learning from a table of invented {subject}, which begins:\n")
    click.echo(frame.head(3).to_string(index=False) + "\n")
    result = evobn.learn(frame, seed=seed, continuous=frame.select_dtypes("number").columns)
    if out:
        deliver(result, out)
    else:
        say(*result_lines(result))
    errors = evobn.distance(result, truth)
    say(
        f"Against the {len(truth)} true arcs: {errors.added} added, {errors.deleted} "
        f"missed, and {errors.cpdag} errors in the equivalence class."
    )
    if table:
        write_table(frame, table)


@click.command(cls=Command)
@click.argument("source", metavar="GRAPH")
@click.argument("data")
@arc_option("--remove", "Leave an arc out.")
@arc_option("--add", "Put an arc in.")
@option("--score", "The score that the arcs are weighed by.", "NAME")
@option("--linear", "Fit plain lines with normal noise, and no curves.", is_flag=True)
@folder_option
@table_options
@plugin_option
def fit(source: str, data: str, remove: Any, add: Any, out: Path | None, **options: Any) -> None:
    """Fit a given graph, edited or not, and show what each arc is worth.

    GRAPH is a saved result, a BIF file, or a table with the columns `from` and `to`. A result
    brings its knowledge and, for its own training file, its table options.
    """
    from evobn.engine.assessment import knowledge_of
    from evobn.graphs.named import nodes_and_arcs

    out, graph = result_folder(out), graph_at(source)
    arcs = {f"{a} -> {b}": (a, b) for a, b in nodes_and_arcs(graph)[1]}
    for name in (f"{a} -> {b}" for a, b in remove):
        if arcs.pop(name, None) is None:
            raise GraphError(unknown("arc", name, arcs))
    origin = getattr(graph, "origin", None)
    if origin and Path(origin.path).resolve() == Path(data).resolve():
        options = origin.options | options
    doing("Reading the table")
    result = evobn.assess([*arcs.values(), *add], data, **knowledge_of(graph), **options)
    deliver(result, out)
    say("\nScore lost by removing each arc:")
    say(result.worth.to_string(index=False, max_rows=MOST_LINES, float_format="{:,.2f}".format))


@click.command(cls=Command)
@click.argument("data")
@folder_option
@defaulted("--replicates", 200, "How many resamples to learn.")
@option(
    "--threshold", "The least strength in the consensus: 0.3, or 0.5 with replacement.", type=float
)
@option("--with-replacement", "Let rows repeat, which can make noise look strong.", is_flag=True)
@execution_options
@search_options(defaults.QUICK_RECIPE)
@table_options
def bootstrap(data: str, out: Path | None, **options: Any) -> None:
    """Say how sure each arc is, and save the network that resamples of the table agree on.

    The time limit is for each replicate. Ctrl-C keeps the replicates that are finished.
    """
    out, recipe = result_folder(out, "strengths"), take_recipe(options)
    with counting("Resampling", "replicates") as report:
        result = evobn.bootstrap(data, recipe, progress=report, **options)
    deliver(result, out)
    kept, rows = set(result.arcs), result.tables["strengths"].itertuples(index=False)
    if weak := [row for row in rows if row[:2] in kept and row.strength < STRONG]:
        say("\nThe least sure arcs:\n  strength  direction")
    for parent, child, strength, direction in weak[::-1][:MOST_WEAK_ARCS]:
        say(f"  {strength:8.2f}  {direction:9.2f}  {parent!r} -> {child!r}")
    say(f"Every arc's strength and direction are in {out / 'strengths.csv'}.")


@click.command(cls=Command)
@click.argument("data")
@option("--out -o", "The .jkl file to write, if any.", type=PATH)
@score_option
@defaulted("--max-parents", 3, "The largest set of a table.")
@option("--prune/--no-prune", "Leave out the sets that a subset beats.", default=True)
@option("--numbered", "Name the variables by their places, from 0.", is_flag=True)
@plugin_option
@table_options
def scores(data: str, out: Path | None, numbered: bool, **options: Any) -> None:
    """Score a table's parent sets for a .jkl file, or check such a file."""
    from evobn.scoring.local_scores import scores_in

    doing("Scoring the parent sets")
    listed = scores_in(data) or evobn.local_scores(data, **options)
    if out:
        listed.save(out, numbered)
    ending = f"Saved in {out}." if out else "Give --out FILE.jkl to save them."
    say(f"{len(listed):,} parent sets of {len(listed.names):,} variables. {ending}")
