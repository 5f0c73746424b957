"""Decides what to make of each column: states, bins, or nothing."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace
from functools import lru_cache

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.limits import MOST_STATES
from evobn.data.options import TableOptions
from evobn.data.preparing.bins import Measurement, bin_names
from evobn.data.preparing.dates import holds_dates, in_order_of_time
from evobn.data.preparing.kinds import MOST_STRAY_WORDS, Kind, Verdict, kind_of
from evobn.data.preparing.markers import INFINITE, uncensored, without_infinities, without_signs
from evobn.data.spelling import natural_order, text_of
from evobn.data.variable import Variable
from evobn.errors import DataError, listed

RIVAL_OPTIONS = (
    ("discrete", "cuts", "bins"),
    ("ordered", "cuts", "bins"),
    ("discrete", "continuous"),
    ("ordered", "continuous"),
    ("missing_as_state", "continuous"),
)
MERGED = (
    "Spellings such as 1 and 1.0 were taken as one number in {}. If they are different codes, give "
    "--discrete."
)
CENSORED = (
    "Cells such as <4 and >9 were taken as 2 and 9 in {}: half of an upper limit, and a lower "
    "limit itself."
)


class Treatment:
    """Makes variables of a table's columns, as the options on single columns say."""

    def __init__(self, table: Table, options: TableOptions) -> None:
        self._table, self._options = table, options
        self.discrete = set(table.names_of(options.discrete))
        self.continuous = set(table.names_of(options.continuous))
        self.missing_as_state = set(table.names_of(options.missing_as_state))
        self.ordered, self.cuts = table.by_column(options.ordered), table.by_column(options.cuts)
        self.bins = table.by_column(options.bins if isinstance(options.bins, dict) else {})
        self._all_bins = options.bins if isinstance(options.bins, int) else None
        table.names_of(options.column_markers)
        for rivals in RIVAL_OPTIONS:
            names = [name for option in rivals for name in getattr(self, option)]
            if len(set(names)) < len(names):
                twice = sorted({name for name in names if names.count(name) > 1}, key=str)
                choices = f"{', '.join(rivals[:-1])} and {rivals[-1]}"
                raise DataError(f"Give {listed(twice)} only one of {choices}.")
        self.told = self.discrete.union(self.continuous, self.ordered, self.cuts, self.bins)
        """The columns whose kind is no guess."""
        self._remarks = defaultdict[str, list[Hashable]](list)

    @property
    def notices(self) -> list[str]:
        """What was made of odd cells."""
        return [remark.format(listed(names)) for remark, names in self._remarks.items()]

    def applied(self, column: Column, weights: np.ndarray | None) -> tuple[Column, Variable | Kind]:
        """A cleaned column as its variable reads it, and that, or else why it is of no use."""
        name, signs = column.name, tuple[str, ...]()
        if name in self.discrete:
            if column.labels is not None:  # codes need not mean an order
                column = replace(column, ordered=False)
            is_uniform = len({text.partition(".")[2] for text in column.texts}) == 1
            column = column.whole() if is_uniform else column
        else:
            if not column.ordered and not self.ordered.get(name):
                column, signs = without_signs(column, self._table.in_file, self._options)
            column = self._as_numbers(column)
        if name in self.ordered:
            column = _ordered(column, self.ordered[name])

        kind, reason = self._verdict(column, weights)
        if kind is Kind.RANKS:
            column = _ordered(column, ())
        elif kind not in (Kind.STATES, Kind.MEASUREMENT):
            return column, kind
        cuts = self._cuts(column, weights) if kind is Kind.MEASUREMENT else ()
        return column, self._variable(column, cuts, signs, reason)

    def _asks_for_bins(self, name: Hashable) -> bool:
        """Whether the user wants a measurement's bins in place of its numbers."""
        is_binned = self._all_bins or name in self.cuts or name in self.bins
        return bool(is_binned) and name not in self.continuous

    def _as_numbers(self, column: Column) -> Column:
        """In a measurement `<0.5` is a number, and `inf` a hole. Among states, `1.0` is `1`."""
        name, finite = column.name, without_infinities(limited := uncensored(column))
        is_open = finite is not column and not (name in self.ordered or self._asks_for_bins(name))
        if is_open and (name in self.continuous or kind_of(finite, None)[0] is Kind.MEASUREMENT):
            if limited is not column:
                self._remarks[CENSORED].append(name)
            if finite is not limited:
                self._remarks[INFINITE].append(name)
            return finite
        if len((whole := column.whole()).values) < len(column.values):
            self._remarks[MERGED].append(name)
        return whole

    def _verdict(self, column: Column, weights: np.ndarray | None) -> Verdict:
        name = column.name
        if name not in self.told or not len(column.values):
            return kind_of(column, weights if self._options.sampling_weights is None else None)
        if name in self.discrete:
            return Kind.STATES, "You named it as discrete."
        if name in self.ordered:
            return kind_of(column, None)[0], "You gave it an order."
        words = _words(column)
        if words and name in self.continuous:
            raise DataError(
                f"{name!r} cannot be a measurement, as it holds {listed(words, 3)}. "
                "If that means missing, give --missing."
            )
        if len(words) > MOST_STRAY_WORDS or len(words) == len(column.values):
            raise DataError(f"{name!r} cannot be binned, as it holds {listed(words, 3)}.")
        return Kind.MEASUREMENT, "You named it as continuous." * (name in self.continuous)

    def _cuts(self, column: Column, weights: np.ndarray | None) -> tuple[float, ...]:
        if column.name in self.cuts:
            return tuple(sorted(set(self.cuts[column.name])))
        return Measurement.of(column, weights).cuts(self.bins.get(column.name, self._all_bins))

    def _variable(
        self, column: Column, cuts: tuple[float, ...], signs: tuple[str, ...], reason: str
    ) -> Variable:
        name, missing_state = column.name, column.name in self.missing_as_state
        states, holes = _states(column, cuts, missing_state), self._options.declared_markers(name)
        variable = Variable(name, states, cuts, missing_state, holes + signs, reason=reason)
        # A word among numbers, or a state for empty cells, has no place in an order.
        is_ordered = len(states) == len(cuts) + 1 if cuts else column.ordered and not missing_state
        if not cuts:
            why_binned = ""
        elif self._asks_for_bins(name):
            why_binned = "You asked for bins."
        elif not is_ordered:
            why_binned = "It is binned, since a word or an empty cell is a state among its numbers."
        elif np.isinf(column.numbers).any() and name not in self.continuous:
            why_binned = "It is binned, since some of its numbers are infinite."
        else:
            return replace(variable, kind="measurement")
        reason = f"{reason} {why_binned}".strip()
        return replace(variable, kind="ordered" if is_ordered else "category", reason=reason)


def _states(column: Column, cuts: tuple[float, ...], missing_state: bool) -> tuple[str, ...]:
    if cuts:
        states = tuple(dict.fromkeys([*bin_names(cuts), *_in_order(_words(column))]))
    elif len(column.values) >= MOST_STATES:
        raise DataError(
            f"{column.name!r} has {len(column.values):,} states, and the limit is "
            f"{MOST_STATES - 1:,}. Drop it, or bin it."
        )
    else:
        states = tuple(column.texts) if column.ordered else _in_order(tuple(column.texts))
    missing = "missing"
    while missing in states:
        missing = f"({missing})"
    return (*states, missing) if missing_state else states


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


def _words(column: Column) -> tuple[str, ...]:
    return tuple(column.texts[value] for value in np.flatnonzero(np.isnan(column.numbers)))


@lru_cache(maxsize=256)  # most columns of a wide table have the same states
def _in_order(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(sorted(texts, key=natural_order))
