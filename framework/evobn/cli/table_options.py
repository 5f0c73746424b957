"""The options of every command that reads a table."""

import csv
from typing import Any

import click

from evobn.cli.options import bundled, repeated
from evobn.errors import DataError

_SINGLE = (
    "header separator quotes decimal skip_rows encoding sheet frequency_weights sampling_weights "
    "interventions lags time trend unit independent"
)
_LISTS = "missing_as_state keep drop discrete continuous drop_rows keep_rows period"


def _split(text: str) -> list[str]:
    """Split at commas, as CSV does, so that quotes keep a name with a comma whole."""
    return [part.strip() for part in next(csv.reader([text], skipinitialspace=True))] or [""]


def _numbers(flag: str, text: str, form: str, kind: type) -> tuple[str, list[Any]]:
    name, _, numbers = text.rpartition("=")
    try:
        return name.strip(), [kind(number) for number in numbers.split(",")]
    except ValueError:
        raise DataError(f"{flag} {text} is not of the form {form}.") from None


def _bins(texts: tuple[str, ...]) -> int | dict[str, int] | None:
    given = dict(_numbers("--bins", text, "4 or COLUMN=4", int) for text in texts)
    if any(len(counts) > 1 for counts in given.values()):
        raise DataError("--bins takes how many bins to make. --cuts takes where to cut.")
    if "" in given and len(given) > 1:
        raise DataError("Give --bins one number for all measurements, or name each column.")
    return given[""][0] if "" in given else {name: n for name, (n,) in given.items()} or None


def _orders(texts: tuple[str, ...]) -> dict[str, list[str]]:
    orders: dict[str, list[str]] = {}
    for text in texts:
        name, equals, states = text.partition("=")
        orders |= {name.strip(): _split(states)} if equals else {n: [] for n in _split(name)}
    return orders


def _markers(texts: tuple[str, ...]) -> list[Any]:
    """The markers for every column, then a mapping to those for single columns."""
    everywhere: list[Any] = []
    by_column: dict[str, list[str]] = {}
    for text in texts:
        own = everywhere
        for part in _split(text):
            name, _, marker = part.rpartition("=")
            own = by_column.setdefault(name.strip(), []) if name else own
            own += [marker.strip()] * bool(marker) if name else [part]
    return everywhere + [by_column] * bool(by_column)


def _targets(texts: tuple[str, ...]) -> dict[str, list[str]]:
    targets = {}
    for text in texts:
        code, equals, names = text.partition("=")
        if not equals:
            raise DataError(f"--target {text} is not of the form CODE=A,B, or CODE= for none.")
        targets[code.strip()] = [name for name in _split(names) if name]
    return targets


def _hidden(texts: tuple[str, ...]) -> dict[str, int]:
    given = dict(_numbers("--hidden", text, "NAME=STATES", int) for text in texts)
    if "" in given or any(len(counts) > 1 for counts in given.values()):
        raise DataError("--hidden takes a name and a number of states, as in --hidden type=2.")
    return {name: states for name, (states,) in given.items()}


def _gather(arguments: dict[str, Any]) -> None:
    given = {key: arguments.pop(key) for key in _SINGLE.split()}
    for key in _LISTS.split():
        given[key] = [part for text in arguments.pop(key) for part in _split(text)] or None
    cuts = dict(_numbers("--cuts", text, "COLUMN=6,18,60", float) for text in arguments.pop("cuts"))
    if "" in cuts:
        raise DataError("--cuts needs a column's name, as in --cuts Age=6,18,60.")
    given["missing"] = _markers(arguments.pop("missing")) or None
    given["ordered"] = _orders(arguments.pop("ordered")) or None
    given["targets"] = _targets(arguments.pop("target")) or None
    given["hidden"] = _hidden(arguments.pop("hidden")) or None
    given |= {"cuts": cuts or None, "bins": _bins(arguments.pop("bins"))}
    arguments["table"] = {key: value for key, value in given.items() if value is not None}


table_options = bundled(
    [
        click.option("--header/--no-header", default=None, help="Whether the first row is names."),
        click.option("--separator", metavar="CHAR", help="Between cells: , ; | tab or space."),
        click.option("--quotes/--no-quotes", default=None, help='Whether " encloses cells.'),
        click.option("--decimal", metavar="CHAR", help="The decimal mark: . or ,"),
        click.option("--skip-rows", type=int, help="Lines above the table."),
        repeated("--drop-rows", "Rows that are no data. The first is 1, the last -1.", "1,2,…"),
        repeated("--keep-rows", "Rows that are data, whatever they look like.", "1,2,…"),
        click.option("--encoding", metavar="NAME", help="Of a text file. UTF-8 by default."),
        click.option("--sheet", metavar="NAME", help="Of a workbook."),
        repeated(
            "--missing",
            "What means missing: in place of ?, NA, N/A, NaN and NULL, or also, in one column.",
            "[COLUMN=]A,B,…",
        ),
        repeated("--missing-as-state", "Columns in which being missing is a state."),
        repeated("--keep", "Use only these columns."),
        repeated("--drop", "Leave these columns out."),
        repeated("--discrete", "Columns whose values are states, whatever they look like."),
        repeated("--continuous", "Columns that are measurements, whatever they look like."),
        repeated(
            "--ordered", "Ordered categories. Words need their order.", "A,B,… | COLUMN=LOW,…,HIGH"
        ),
        repeated("--bins", "Make N bins of equal frequency.", "[COLUMN=]N"),
        repeated("--cuts", "Where to cut a column.", "COLUMN=X,Y,…"),
        click.option("--frequency-weights", metavar="COLUMN", help="How often each row was seen."),
        click.option("--sampling-weights", metavar="COLUMN", help="Survey weights."),
        click.option("--interventions", metavar="COLUMN", help="Names what was set in each row."),
        repeated("--target", "What a code in that column sets. CODE= sets nothing.", "CODE=A,B,…"),
        click.option("--lags", type=int, metavar="N", help="Rows are steps in time. Look N back."),
        click.option("--time", metavar="COLUMN", help="With --lags: the rows' times."),
        repeated("--period", "With --lags: the seasons' lengths in steps, or 0 for none.", "7,…"),
        click.option("--trend/--no-trend", default=None, help="With --lags: whether to offer one."),
        click.option("--unit", metavar="COLUMN", help="Whose each row is, if they have several."),
        click.option(
            "--independent", is_flag=True, default=None, help="Take no ID as unit. Copies count."
        ),
        repeated("--hidden", "A category that has no column.", "NAME=STATES"),
    ],
    _gather,
)
"""Gives a command `table`, keyword arguments for `evobn.prepare`."""
