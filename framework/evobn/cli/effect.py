"""`evobn effect`."""

from typing import Any

import click

from evobn.cli.options import arc_option, models_option
from evobn.cli.progress import doing
from evobn.cli.summary import shown
from evobn.cli.table_options import table_options


@click.command("effect")
@click.argument("source", metavar="GRAPH")
@click.argument("words", nargs=-1, metavar="[DATA] CAUSE OUTCOME")
@click.option(
    "--values", nargs=2, metavar="FROM TO", help="The two values of the cause to compare."
)
@click.option("--state", help="The state of the outcome whose probability is compared.")
@click.option("--level", default=0.95, show_default=True, help="Of the interval.")
@arc_option("--require", "require", "Direct a reversible arc.")
@table_options
@models_option
def command(
    source: str,
    words: tuple[str, ...],
    values: tuple[str, str] | None,
    state: str | None,
    level: float,
    require: tuple[tuple[str, str], ...],
    table: dict[str, Any],
) -> None:
    """Estimate the effect of setting CAUSE on OUTCOME, with an interval.

    GRAPH is a saved result, a BIF file, or a table with the columns `from` and `to`. A result
    needs no DATA while its training file is still there.
    """
    if len(words) not in (2, 3):
        raise click.UsageError("Give GRAPH, then DATA if it is needed, then CAUSE and OUTCOME.")
    from evobn.analysis.effects.estimating import Estimator
    from evobn.analysis.effects.setting import Setting, rows_for
    from evobn.engine.saved_results import load
    from evobn.results.reopening import is_result, read_graph

    data, cause, outcome = (None, *words)[-3:]
    graph = load(source) if is_result(source) else read_graph(source)
    doing("Estimating the effect")
    setting = Setting.of(graph, rows_for(graph, data, table), cause, require)
    effects = [Estimator(setting, cause, outcome, values, state, level).effect()]
    states = setting.data.variables[setting.names.index(effects[0].outcome)].states
    if state is None and effects[0].state is not None and len(states) > 2:
        effects = [
            Estimator(setting, cause, outcome, values, own, level).effect() for own in states
        ]
    doing(None)
    figures = [line for found in effects for line in found.figures()]
    for line in (*figures, *effects[-1].cautions()):
        click.echo(shown(line))
