"""The options that say how a table is read, and `evobn columns`, which shows what they do."""

from typing import Any

import click

import evobn
from evobn.cli.options import Decorator, LightCommand, names_in, repeated, split, together
from evobn.cli.progress import say
from evobn.errors import DataError

Texts = tuple[str, ...]
MOST_STATES = 12


def _numbers_by_column(flag: str, texts: Texts, form: str, kind: type) -> dict[str, list[Any]]:
    """Numbers that name no column are under the empty name."""
    by_column = {}
    for text in texts:
        name, _, numbers = text.rpartition("=")
        try:
            by_column[name.strip()] = list(map(kind, numbers.split(",")))
        except ValueError:
            raise DataError(f"{flag} {text} is not of the form {form}.") from None
    return by_column


def _bins(texts: Texts) -> int | dict[str, int]:
    bins = _numbers_by_column("--bins", texts, "4 or COLUMN=4", int)
    if any(len(counts) > 1 for counts in bins.values()):
        raise DataError("--bins takes how many bins to make. --cuts takes where to cut.")
    if "" in bins and len(bins) > 1:
        raise DataError("Give --bins one number for all measurements, or name each column.")
    return bins[""][0] if "" in bins else {name: count for name, (count,) in bins.items()}


def _cuts(texts: Texts) -> dict[str, list[float]]:
    cuts = _numbers_by_column("--cuts", texts, "COLUMN=6,18,60", float)
    if "" in cuts:
        raise DataError("--cuts needs a column's name, as in --cuts Age=6,18,60.")
    return cuts


def _hidden(texts: Texts) -> dict[str, int]:
    hidden = _numbers_by_column("--hidden", texts, "NAME=STATES", int)
    if "" in hidden or any(len(counts) > 1 for counts in hidden.values()):
        raise DataError("--hidden takes a name and a number of states, as in --hidden type=2.")
    return {name: states for name, (states,) in hidden.items()}


def _orders(texts: Texts) -> dict[str, list[str]]:
    orders: dict[str, list[str]] = {}
    for text in texts:
        name, equals, states = text.partition("=")
        orders |= {name.strip(): split(states)} if equals else {n: [] for n in split(name)}
    return orders


def _markers(texts: Texts) -> list[Any]:
    """The markers for every column, then a mapping to those for single columns."""
    everywhere: list[Any] = []
    by_column: dict[str, list[str]] = {}
    for text in texts:
        markers = everywhere
        for part in split(text):
            name, _, marker = part.rpartition("=")
            markers = by_column.setdefault(name.strip(), []) if name else markers
            markers += [marker.strip()] * bool(marker) if name else [part]
    return everywhere + [by_column] * bool(by_column)


def _targets(texts: Texts) -> dict[str, list[str]]:
    targets = {}
    for text in texts:
        code, equals, names = text.partition("=")
        if not equals:
            raise DataError(f"--target {text} is not of the form CODE=A,B, or CODE= for none.")
        targets[code.strip()] = list(filter(None, split(names)))
    return targets


def _list_option(flag: str, help: str, metavar: str = "A,B,…") -> Decorator:
    return repeated(flag, help, metavar, names_in)


table_options = together(
    click.option("--header/--no-header", default=None, help="Whether the first row is names."),
    click.option("--separator", metavar="CHAR", help="Between cells: , ; | tab or space."),
    click.option("--quotes/--no-quotes", default=None, help='Whether " encloses cells.'),
    click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
    click.option("--skip-rows", type=int, help="Lines above the table."),
    _list_option("--drop-rows", "Rows that are no data. The first is 1, the last -1.", "1,2,…"),
    _list_option("--keep-rows", "Rows that are data, whatever they look like.", "1,2,…"),
    click.option("--encoding", metavar="NAME", help="Of a text file. UTF-8 by default."),
    click.option("--sheet", metavar="NAME", help="Of a workbook."),
    repeated(
        "--missing",
        "What means missing: in place of ?, NA, N/A, NaN and NULL, or also, in one column.",
        "[COLUMN=]A,B,…",
        _markers,
    ),
    _list_option("--missing-as-state", "Columns in which being missing is a state."),
    _list_option("--keep", "Use only these columns."),
    _list_option("--drop", "Leave these columns out."),
    _list_option("--discrete", "Columns whose values are states, whatever they look like."),
    _list_option("--continuous", "Columns that are measurements, whatever they look like."),
    repeated(
        "--ordered",
        "Ordered categories. Words need their order.",
        "A,B,… | COLUMN=LOW,…,HIGH",
        _orders,
    ),
    repeated("--bins", "Make N bins of equal frequency.", "[COLUMN=]N", _bins),
    repeated("--cuts", "Where to cut a column.", "COLUMN=X,Y,…", _cuts),
    click.option("--frequency-weights", metavar="COLUMN", help="How often each row was seen."),
    click.option("--sampling-weights", metavar="COLUMN", help="Survey weights."),
    click.option("--interventions", metavar="COLUMN", help="Names what was set in each row."),
    repeated(
        "--target targets",
        "What a code in that column sets. CODE= sets nothing.",
        "CODE=A,B,…",
        _targets,
    ),
    click.option("--lags", type=int, metavar="N", help="Rows are steps in time. Look N back."),
    click.option("--time", metavar="COLUMN", help="With --lags: the rows' times."),
    _list_option("--period", "With --lags: the seasons' lengths in steps, or 0 for none.", "7,…"),
    click.option("--trend/--no-trend", default=None, help="With --lags: whether to offer one."),
    click.option("--unit", metavar="COLUMN", help="Whose each row is, if they have several."),
    click.option(
        "--independent", is_flag=True, default=None, help="Take no ID as unit. Copies count."
    ),
    repeated("--hidden", "A category that has no column.", "NAME=STATES", _hidden),
)
"""The keyword arguments of `prepare`."""


@click.command(cls=LightCommand)
@click.argument("data")
@table_options
def columns(data: str, **options: Any) -> None:
    """Show what is made of each column of DATA, without learning.

    The options are those of `evobn learn`, so you can try them here first.
    """
    import pandas as pd

    table = evobn.prepare(data, **options)
    rows = [("column", "missing", "treatment", "range and states (rows)")]
    for name, treatment, states, missing, counts, low, high in table.describe().itertuples():
        holes = "" if pd.isna(missing) else f"{missing:,}"
        span = "" if pd.isna(low) else f"{low:.10g} to {high:.10g}: "
        rows.append(
            (" ".join(str(name).split()), holes, treatment, span + _counted(states, counts))
        )
    widths = [max(map(len, cells)) for cells in zip(*rows, strict=True)]
    say(f"{table.rows:,} rows, {len(table.variables):,} variables\n")
    for name, holes, treatment, states in rows:
        say(f"{name:{widths[0]}}  {holes:>{widths[1]}}  {treatment:{widths[2]}}  {states}".rstrip())


def _counted(states: Texts, counts: tuple[int, ...]) -> str:
    """Each state with its rows. Of many, the commonest and the rarest, where slips show."""
    pairs = list(zip(states, counts, strict=True))
    if (hidden := len(pairs) - MOST_STATES) > 0:
        pairs.sort(key=lambda pair: -pair[1])
    parts = [f"{state[:40]!r} ({count:,})" for state, count in pairs]
    if hidden > 0:
        parts[MOST_STATES // 2 : -MOST_STATES // 2] = [f"… {hidden:,} more …"]
    return ", ".join(parts)
