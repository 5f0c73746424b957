"""Decides what to make of each column: states, bins, or nothing."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.limits import MOST_STATES
from evobn.data.options import TableOptions
from evobn.data.preparing.bins import Measurement, bin_names
from evobn.data.preparing.codes import codes_of
from evobn.data.preparing.common_steps import names_in
from evobn.data.preparing.dates import holds_dates, in_order_of_time
from evobn.data.preparing.kinds import (
    CODE_NAME,
    FEW_VALUES,
    MOST_STRAY_WORDS,
    Kind,
    Verdict,
    kind_of,
)
from evobn.data.spelling import natural_order, text_of
from evobn.data.variable import Variable
from evobn.errors import DataError, listed

MOST_ORDERED_DATES = 12
RIVAL_WISHES = (
    ("discrete", "cuts", "bins"),
    ("ordered", "cuts", "bins"),
    ("discrete", "continuous"),
    ("ordered", "continuous"),
    ("missing_as_state", "continuous"),
)


@dataclass
class Wishes:
    """What the user said about single columns, under the table's own names."""

    discrete: set[Hashable]
    missing_as_state: set[Hashable]
    cuts: dict[Hashable, tuple[float, ...]]
    continuous: set[Hashable]
    ordered: dict[Hashable, tuple[Hashable, ...]]
    bins: dict[Hashable, int] = field(default_factory=dict)
    all_bins: int | None = None
    markers: dict[Hashable, tuple[str, ...]] = field(default_factory=dict)
    known: dict[Hashable, Variable] = field(default_factory=dict)
    """If the table is read again, the variables that were made of it before."""
    scales: Collection[Hashable] = ()
    """The columns whose numbers, by their file's word, are amounts or ranks and no codes."""

    @classmethod
    def of(cls, options: TableOptions, table: Table) -> "Wishes":
        """Check the names in the options."""
        bins = options.bins if isinstance(options.bins, dict) else {}
        wishes = cls(
            set(names_in(table, options.discrete)),
            set(names_in(table, options.missing_as_state)),
            dict(zip(names_in(table, options.cuts), options.cuts.values(), strict=True)),
            set(names_in(table, options.continuous)),
            dict(zip(names_in(table, options.ordered), options.ordered.values(), strict=True)),
            dict(zip(names_in(table, bins), bins.values(), strict=True)),
            options.bins if isinstance(options.bins, int) else None,
            {column.name: options.declared_markers(column.name) for column in table.columns},
            scales={c.name for c in table.columns if c.name in table.codebook and not c.declared},
        )
        names_in(table, options.column_markers)
        for rivals in RIVAL_WISHES:
            told = [name for wish in rivals for name in getattr(wishes, wish)]
            if len(set(told)) < len(told):
                twice = sorted({name for name in told if told.count(name) > 1}, key=str)
                choices = f"{', '.join(rivals[:-1])} and {rivals[-1]}"
                raise DataError(f"Give {listed(twice)} only one of {choices}.")
        return wishes

    @property
    def told(self) -> set[Hashable]:
        """The columns whose kind is no guess."""
        return self.discrete.union(self.continuous, self.ordered, self.cuts, self.bins)

    def asks_for_bins(self, name: Hashable) -> bool:
        """Whether the user wants a measurement's bins in place of its numbers."""
        is_binned = self.all_bins or name in self.cuts or name in self.bins
        return bool(is_binned) and name not in self.continuous


def treat(
    columns: list[Column], wishes: Wishes, weights: np.ndarray | None, sampled: bool
) -> tuple[list[Variable], list[np.ndarray], dict[Hashable, str]]:
    """Return the variables, their codes, and the columns that are of no use, with reasons."""
    if known := wishes.known:
        kept = [column for column in columns if column.name in known]
        others = {column.name: "dropped" for column in columns if column.name not in known}
        return [known[c.name] for c in kept], [codes_of(c, known[c.name]) for c in kept], others
    columns = [
        _ordered(c, wishes.ordered[c.name]) if c.name in wishes.ordered else c for c in columns
    ]
    kinds = {column: _kind(column, wishes, None if sampled else weights) for column in columns}
    for place, column in enumerate(columns):
        few_dates = kinds[column].kind is Kind.DATES and len(column.values) <= MOST_ORDERED_DATES
        if few_dates and (order := in_order_of_time(column.texts)):
            columns[place] = _ordered(column, tuple(order))
            kinds[columns[place]] = Verdict(Kind.STATES, "It holds only a few different dates.")
        elif kinds[column].kind is Kind.STATES and _is_scale(column, wishes):
            is_few = len(column.values) <= FEW_VALUES
            columns[place] = _ordered(column, ()) if is_few else column
            kind = Kind.STATES if is_few else Kind.MEASUREMENT
            kinds[columns[place]] = Verdict(kind, "The file declares it a scale.")
    variables, codes, left_out = [], [], {}
    for column in columns:
        kind, reason = kinds[column]
        if kind in (Kind.STATES, Kind.MEASUREMENT):
            cuts = _cuts(column, wishes, weights) if kind is Kind.MEASUREMENT else ()
            variables.append(_variable(column, cuts, wishes, reason))
            codes.append(codes_of(column, variables[-1]))
        else:
            left_out[column.name] = kind.value
    return variables, codes, left_out


def if_measurement(numbers: Column, column: Column, wishes: Wishes) -> Column:
    """A column's reading as `numbers`, if that is a measurement. Otherwise the column itself.

    Among measurements `<0.5` is a number, and `inf` a hole. Among states or the user's bins they
    stay as they are.
    """
    name = column.name
    if numbers is column or name in wishes.discrete or name in wishes.ordered:
        return column
    if name in wishes.known:
        return numbers if wishes.known[name].kind == "measurement" else column
    is_guessed = not wishes.asks_for_bins(name) and kind_of(numbers, None).kind is Kind.MEASUREMENT
    return numbers if is_guessed or name in wishes.continuous else column


def _is_scale(column: Column, wishes: Wishes) -> bool:
    if column.name not in wishes.scales or column.name in wishes.told:
        return False
    return len(column.values) > 2 and not (_words(column) or CODE_NAME.search(str(column.name)))


def _cuts(column: Column, wishes: Wishes, weights: np.ndarray | None) -> tuple[float, ...]:
    if column.name in wishes.cuts:
        return tuple(sorted(set(wishes.cuts[column.name])))
    return Measurement.of(column, weights).cuts(wishes.bins.get(column.name, wishes.all_bins))


def _ordered(column: Column, states: tuple[Hashable, ...]) -> Column:
    """The column with its values in the given order or, for numbers and dates, in their own."""
    if not states and column.ordered:
        return column
    if not states and holds_dates(column):
        states = tuple(in_order_of_time(column.texts) or ())
    if not states and (words := _words(column)):
        raise DataError(
            f"{column.name!r} holds {listed(words, 3)}, so give its states in order, as in "
            f"ordered={{{column.name!r}: ['low', 'high']}} or --ordered {column.name}=low,high."
        )
    order = list(dict.fromkeys(map(text_of, states))) or list(_in_order(tuple(column.texts)))
    places = {state: place for place, state in enumerate(order)}
    if unlisted := [text for text in column.texts if text not in places]:
        raise DataError(f"{column.name!r} holds {listed(unlisted, 3)}, which its order lacks.")
    codes = column.spread([places[text] for text in column.texts])
    return replace(column, values=order, codes=codes, declared=True, ordered=True)


def _kind(column: Column, wishes: Wishes, frequencies: np.ndarray | None) -> Verdict:
    if len(column.values) and column.name in wishes.discrete:
        return Verdict(Kind.STATES, "You named it as discrete.")
    if len(column.values) and column.name in wishes.continuous:
        if words := _words(column):
            raise DataError(
                f"{column.name!r} cannot be a measurement, as it holds {listed(words, 3)}. "
                "If that means missing, give --missing."
            )
        return Verdict(Kind.MEASUREMENT, "You named it as continuous.")
    if len(column.values) and (column.name in wishes.cuts or column.name in wishes.bins):
        words = _words(column)
        if len(words) > MOST_STRAY_WORDS or len(words) == len(column.values):
            raise DataError(f"{column.name!r} cannot be binned, as it holds {listed(words, 3)}.")
        return Verdict(Kind.MEASUREMENT)
    kind, reason = kind_of(column, frequencies)
    return Verdict(kind, "You gave it an order." if column.name in wishes.ordered else reason)


def _variable(column: Column, cuts: tuple[float, ...], wishes: Wishes, reason: str) -> Variable:
    if cuts:
        states = tuple(dict.fromkeys([*bin_names(cuts), *_in_order(_words(column))]))
    elif len(column.values) >= MOST_STATES:
        raise DataError(
            f"{column.name!r} has {len(column.values):,} states, and the limit is "
            f"{MOST_STATES - 1:,}. Drop it, or bin it."
        )
    else:
        states = tuple(column.texts) if column.ordered else _in_order(tuple(column.texts))
    if missing_state := column.name in wishes.missing_as_state:
        name = "missing"
        while name in states:
            name = f"({name})"
        states = (*states, name)
    why_bins = _why_binned(column, len(states) > len(cuts) + 1, wishes) if cuts else ""
    markers, reason = wishes.markers[column.name], f"{reason} {why_bins}".strip()
    variable = Variable(column.name, states, cuts, missing_state, markers, reason=reason)
    # A word among numbers, or a state for empty cells, has no place in an order.
    if cuts and len(states) == len(cuts) + 1:
        return replace(variable, kind="ordered" if why_bins else "measurement")
    if column.ordered and not (cuts or missing_state):
        return replace(variable, kind="ordered")
    return variable


def _why_binned(column: Column, has_other_states: bool, wishes: Wishes) -> str:
    """Why a measurement's bins take the place of its numbers, if they do."""
    if wishes.asks_for_bins(column.name):
        return "You asked for bins."
    if has_other_states:
        return "It is binned, since a word or an empty cell is a state among its numbers."
    if np.isinf(column.numbers).any() and column.name not in wishes.continuous:
        return "It is binned, since some of its numbers are infinite."
    return ""


def _words(column: Column) -> tuple[str, ...]:
    return tuple(column.texts[value] for value in np.flatnonzero(np.isnan(column.numbers)))


@lru_cache(maxsize=256)  # most columns of a wide table have the same states
def _in_order(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(texts, key=natural_order))
