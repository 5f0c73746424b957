"""`evobn effect`."""

import warnings
from functools import partial
from typing import Any

import click

from evobn.cli.assignments import assignments, evidence_in
from evobn.cli.options import arc_option, models_option, repeated
from evobn.cli.progress import doing
from evobn.cli.summary import shown
from evobn.cli.table_options import table_options
from evobn.errors import Notice


@click.command("effect")
@click.argument("source", metavar="GRAPH")
@click.argument("words", nargs=-1, metavar="[DATA] CAUSE OUTCOME")
@click.option(
    "--values", nargs=2, metavar="FROM TO", help="The two values of the cause to compare."
)
@click.option("--state", help="The state of the outcome whose probability is compared.")
@click.option("--level", default=0.95, show_default=True, help="Of the interval.")
@arc_option("--require", "required", "An arc that you know. Every graph is made to agree.")
@repeated("--adjust", "Adjust for these, and not for what the graph gives. '' is none.")
@repeated("--given", "A subgroup: a state, any of A,B, or a range 4..6.", "VARIABLE=STATE")
@click.option(
    "--among",
    type=click.Choice(["all", "treated", "untreated"]),
    default="all",
    help="Average over the rows that have the second of the values, or the first.",
)
@click.option("--curve", is_flag=True, help="Also show the outcome along the cause, with a band.")
@table_options
@models_option
def command(
    source: str,
    words: tuple[str, ...],
    state: str | None,
    adjust: tuple[str, ...],
    given: tuple[str, ...],
    curve: bool,
    table: dict[str, Any],
    **options: Any,
) -> None:
    """Estimate the effect of setting CAUSE on OUTCOME, with an interval.

    GRAPH is a saved result, a BIF file, or a table with the columns `from` and `to`. A result
    needs no DATA while its training file is still there.
    """
    if len(words) not in (2, 3):
        raise click.UsageError("Give GRAPH, then DATA if it is needed, then CAUSE and OUTCOME.")
    from evobn.analysis.effects.estimator import effect
    from evobn.analysis.tables import rows_for
    from evobn.engine.saved_results import load
    from evobn.results.loaders import is_result, read_graph

    data, cause, outcome = (None, *words)[-3:]
    graph = load(source) if is_result(source) else read_graph(source)
    doing("Estimating the effect")
    rows = rows_for(graph, data, table)
    options["given"] = evidence_in(assignments(given, rows.names), rows.variables)
    if adjust:
        options["adjust"] = [name.strip() for text in adjust for name in text.split(",") if name]
    ask = partial(effect, graph, rows, cause, outcome, **options)
    with warnings.catch_warnings(action="ignore", category=Notice):  # they are printed below
        effects = [first := ask(state=state)]
        states = {variable.name: variable.states for variable in rows.variables}.get(
            first.outcome, ()
        )
        if state is None and first.state is not None and len(states) > 2:
            effects = [ask(state=each) for each in states]
    lines = first.headline()
    for found in effects:
        lines += found.figures()
        if curve and found.rows:
            frame = found.curve().reset_index(allow_duplicates=True)
            lines += [f"  {line}" for line in frame.to_string(index=False).splitlines()]
    doing(None)
    for line in (*lines, *first.cautions()):
        click.echo(shown(line))
