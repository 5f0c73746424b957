"""The commands that hold a graph or a network against a table."""

import warnings
from functools import partial
from typing import Any

import click

import evobn
from evobn import defaults
from evobn.cli.options import (
    Command,
    arc_option,
    defaulted,
    graph_at,
    option,
    plugin_option,
    repeated,
)
from evobn.cli.progress import doing, say
from evobn.cli.summary import MOST_LINES, problem_lines, shown
from evobn.cli.syntax import (
    Texts,
    assignments,
    evidence_in,
    names_in,
)
from evobn.cli.tables import table_options
from evobn.errors import Notice


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@click.argument("data", required=False)
@defaulted("--seed", 0, "One seed gives one answer.")
@table_options
@plugin_option
def check(source: str, data: str | None, **options: Any) -> None:
    """Say where a network is unlike a table.

    NETWORK is a saved result or a BIF file. A result needs no DATA while its training file is
    still there.
    """
    from evobn.results.loaders import open_network

    network, result = open_network(source)
    doing("Checking the network")
    checked = evobn.check(result or network, data, **options)
    variables = checked.variables.rename(index=shown).rename_axis(None)
    say(variables.to_string(max_rows=MOST_LINES, float_format="{:.3f}".format), "")
    say(*problem_lines(checked.problems, MOST_LINES))


@click.command(cls=Command)
@click.argument("source", metavar="NETWORK")
@click.argument("variable")
@option("--data", "The training table, if it has moved.", "FILE")
@table_options
@plugin_option
def coefficients(source: str, variable: str, data: str | None, **options: Any) -> None:
    """Show the model of VARIABLE, and its coefficients with their standard errors."""
    from evobn.results.loaders import open_network

    network, result = open_network(source)
    terms = evobn.coefficients(result or network, data, variable, **options)
    lines = terms.to_string(float_format="{:.4g}".format).splitlines()
    say(*map(shown, [network.describe(variable), *lines]))


@click.command(cls=Command)
@click.argument("source", metavar="GRAPH")
@click.argument("words", nargs=-1, metavar="[DATA] CAUSE OUTCOME")
@option("--values", "The two values of the cause to compare.", "FROM TO", nargs=2)
@option("--state", "The state of the outcome whose probability is compared.")
@defaulted("--level", 0.95, "Of the interval.")
@arc_option("--require required", "An arc that you know. Every graph is made to agree.")
@repeated(
    "--adjust",
    "Adjust for these, and not for what the graph gives. '' is none.",
    parse=lambda texts: list(filter(None, names_in(texts))),
)
@repeated("--given", "A subgroup: a state, any of A,B, or a range 4..6.", "VARIABLE=STATE")
@option(
    "--among",
    "Average over the rows that have the second of the values, or the first.",
    type=click.Choice(["all", "treated", "untreated"]),
)
@option("--curve", "Also show the outcome along the cause, with a band.", is_flag=True)
@table_options
@plugin_option
def effect(
    source: str, words: Texts, state: str | None, given: Any, curve: bool, **options: Any
) -> None:
    """Estimate the effect of setting CAUSE on OUTCOME, with an interval.

    GRAPH is a saved result, a BIF file, or a table with the columns `from` and `to`. A result
    needs no DATA while its training file is still there.
    """
    if len(words) not in (2, 3):
        raise click.UsageError("Give GRAPH, then DATA if it is needed, then CAUSE and OUTCOME.")
    from evobn.analysis.tables import rows_for

    graph, (data, cause, outcome) = graph_at(source), (None, *words)[-3:]
    doing("Estimating the effect")
    reading = {key: options.pop(key) for key in evobn.TableOptions.model_fields if key in options}
    table = rows_for(graph, data, reading)
    subgroup = evidence_in(assignments(given, table.names), table.variables)
    estimate = partial(evobn.effect, graph, table, cause, outcome, given=subgroup, **options)
    with warnings.catch_warnings(action="ignore", category=Notice):  # they are printed below
        estimates = [first := estimate(state=state)]
        if state is None and first.state is not None:
            states = table.variables[table.names.index(first.outcome)].states
            estimates = [estimate(state=name) for name in states] if len(states) > 2 else estimates
    lines = first.headline()
    for estimated in estimates:
        lines += estimated.figures()
        if curve and estimated.rows:
            points = estimated.curve().reset_index(allow_duplicates=True)
            lines += [f"  {line}" for line in points.to_string(index=False).splitlines()]
    say(*map(shown, [*lines, *first.cautions()]))


@click.command(cls=Command)
@click.argument("source")
@click.argument("x")
@click.argument("y")
@repeated("--given", "Condition on it. Repeat it.", "NAME")
@option("--graph", "SOURCE is a graph. A result or a BIF is one anyway.", is_flag=True)
@option("--test", "g, chi-square, fisher-z, …", "NAME", default=defaults.TEST)
@defaulted("--alpha", 0.05, "The significance level.")
@plugin_option
@table_options
def independence(
    source: str, x: str, y: str, given: Texts, graph: bool, alpha: float, **options: Any
) -> None:
    """Ask whether X and Y are independent.

    If SOURCE is a table, test them. If it is a saved result or a network file, say whether its
    graph d-separates them.
    """
    from evobn.results.loaders import is_result, read_graph

    condition = f" given {', '.join(given)}" if given else ""
    if graph or is_result(source) or source.lower().endswith((".bif", ".bif.gz")):
        is_separated = evobn.d_separated(read_graph(source), x, y, given)
        say(f"{x} and {y} are {'d-separated' if is_separated else 'd-connected'}{condition}.")
        return

    test = evobn.independence_test(source, x, y, given, alpha=alpha, **options)
    if test.p_value < alpha:
        say(f"{x} and {y} are dependent{condition}, at level {alpha:g}.")
    elif test.informative:
        say(f"{x} and {y} show no dependence{condition}, at level {alpha:g}.")
    else:
        say(f"Too few rows vary in both {x} and {y}{condition} for the test to tell.")
    say(
        f"statistic = {test.statistic:.6g}, degrees of freedom = {test.degrees_of_freedom:.0f}, "
        f"p = {test.p_value:.4g}"
    )
