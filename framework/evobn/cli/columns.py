"""`evobn columns`."""

from typing import Any

import click

from evobn.cli.table_options import table_options
from evobn.errors import listed


@click.command("columns")
@click.argument("data")
@table_options
def command(data: str, table: dict[str, Any]) -> None:
    """Show what is made of each column of DATA, without learning.

    The options are those of `evobn learn`, so you can try them here first.
    """
    import pandas as pd

    from evobn.data.preparing.pipeline import prepare

    prepared = prepare(data, **table)
    lines = [("column", "missing", "treatment", "states")]
    for name, treatment, states, missing in prepared.describe().itertuples():
        holes = "" if pd.isna(missing) else f"{missing:,}"
        lines.append((" ".join(str(name).split()), holes, treatment, listed(states)))
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    click.echo(f"{prepared.rows:,} rows, {len(prepared.variables):,} variables\n")
    for name, holes, treatment, states in lines:
        line = f"{name:{widths[0]}}  {holes:>{widths[1]}}  {treatment:{widths[2]}}  {states}"
        click.echo(line.rstrip())
