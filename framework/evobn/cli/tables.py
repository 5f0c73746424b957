"""The options that say how a table is read, and `evobn columns`, which shows what they do."""

from collections.abc import Callable
from functools import partial
from typing import Any

import click

import evobn
from evobn.cli.options import LightCommand, option, repeated, together
from evobn.cli.progress import say
from evobn.cli.syntax import (
    Texts,
    names_in,
    settings_in,
    split,
)
from evobn.errors import DataError

MOST_STATES = 12


def _by_column(texts: Texts, read: Callable[[str], Any], usage: str) -> dict[str, Any]:
    """Split each text at its last `=`, and `read` the numbers that follow."""
    numbers = {}
    for text in texts:
        name, _, value = text.rpartition("=")
        try:
            if not name.strip():
                raise ValueError
            numbers[name.strip()] = read(value)
        except ValueError:
            raise DataError(f"Cannot use {text!r}. {usage}") from None
    return numbers


def _bins(texts: Texts) -> int | dict[str, int]:
    if all(map(str.isdecimal, texts)):
        return int(texts[-1])
    usage = "--bins takes how many bins to make: 4 for all measurements, or COLUMN=4 for each."
    return _by_column(texts, int, f"{usage} --cuts takes where to cut.")


def _cuts(texts: Texts) -> dict[str, list[float]]:
    usage = "--cuts takes a column's name and numbers, as in --cuts Age=6,18,60."
    return _by_column(texts, lambda cuts: list(map(float, cuts.split(","))), usage)


def _hidden(texts: Texts) -> dict[str, int]:
    usage = "--hidden takes a name and a number of states, as in --hidden type=2."
    return _by_column(texts, int, usage)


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
    form = "--target CODE=A,B, or CODE= for none"
    return settings_in(texts, lambda names: list(filter(None, split(names))), form)


_list_option = partial(repeated, parse=names_in)
table_options = together(
    option("--header/--no-header", "Whether the first row is names.", default=None),
    option("--separator", "Between cells: , ; | tab or space.", "CHAR"),
    option("--quotes/--no-quotes", 'Whether " encloses cells.', default=None),
    option("--decimal", "The decimal mark: . or ,", "CHAR"),
    option("--skip-rows", "Lines above the table.", type=int),
    _list_option("--drop-rows", "Rows that are no data. The first is 1, the last -1.", "1,2,…"),
    _list_option("--keep-rows", "Rows that are data, whatever they look like.", "1,2,…"),
    option("--encoding", "Of a text file. UTF-8 by default.", "NAME"),
    option("--sheet", "Of a workbook.", "NAME"),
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
    option("--frequency-weights", "How often each row was seen.", "COLUMN"),
    option("--sampling-weights", "Survey weights.", "COLUMN"),
    option("--interventions", "Names what was set in each row.", "COLUMN"),
    repeated(
        "--target targets",
        "What a code in that column sets. CODE= sets nothing.",
        "CODE=A,B,…",
        _targets,
    ),
    option("--lags", "Rows are steps in time. Look N back.", "N", type=int),
    option("--time", "With --lags: the rows' times.", "COLUMN"),
    _list_option("--period", "With --lags: the seasons' lengths in steps, or 0 for none.", "7,…"),
    option("--trend/--no-trend", "With --lags: whether to offer one.", default=None),
    option("--unit", "Whose each row is, if they have several.", "COLUMN"),
    option("--independent", "Take no ID as unit. Copies count.", is_flag=True, default=None),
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
        label = " ".join(str(name).split())
        rows.append((label, holes, treatment, span + _counted(states, counts)))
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
