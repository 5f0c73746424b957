"""Tells states from measurements, and both from IDs and free text."""

import re
from enum import Enum

import numpy as np

from evobn.data.column import Column
from evobn.data.preparing.dates import holds_dates, in_order_of_time

FEW_VALUES = 10
"""So many values are always states."""
FEW_WHOLE_NUMBERS = 20
HIGHEST_CODE = 70
MOST_STRAY_WORDS = 5
MOST_ORDERED_DATES = 12
MOST_FOUND_STATES = 1000
"""More than this are states only if the user says so."""

_ID_NAME = re.compile(r"(?i:(^|[\W_])(id|key|index|uuid)$|^unnamed: \d+$)|[a-z]I[dD]$")
CODE_NAME = re.compile(r"(?i:(^|[\W_])(id|code|zip|(zip|post|postal)_?code)$)|[a-z](I[dD]|Code)$")
_ZERO_PADDED = re.compile(r"0[0-9]+")


class Kind(Enum):
    """What a column holds. The value of one that is no use says why."""

    STATES = "states"
    RANKS = "ordered states"
    MEASUREMENT = "a measurement"
    EMPTY = "empty"
    ID = "an ID or free text"
    DATES = "dates"


Verdict = tuple[Kind, str]
"""A column's kind and, if it is of use, the reason in a sentence."""


def kind_of(column: Column, frequencies: np.ndarray | None) -> Verdict:
    """Judge a column by its filled cells."""
    if not len(column.values) or (column.declared and column.codes.max() < 0):
        return Kind.EMPTY, ""
    if column.ordered:
        return Kind.STATES, "The table gives its values an order."
    if holds_dates(column):
        if len(column.values) <= MOST_ORDERED_DATES and in_order_of_time(column.texts):
            return Kind.RANKS, "It holds only a few different dates."
        return Kind.DATES, ""
    kind, reason = _by_values(column, frequencies)
    if kind is Kind.STATES and _is_scale(column):
        kind = Kind.RANKS if len(column.values) <= FEW_VALUES else Kind.MEASUREMENT
        return kind, "The file declares it a scale."
    return kind, reason


def _is_scale(column: Column) -> bool:
    if column.labels is None or column.declared or CODE_NAME.search(str(column.name)):
        return False
    return len(column.values) > 2 and not np.isnan(column.numbers).any()


def _by_values(column: Column, frequencies: np.ndarray | None) -> Verdict:
    if len(column.values) <= FEW_VALUES:
        return Kind.STATES, f"It has no more than {FEW_VALUES} different values."
    counts = column.counts(frequencies)
    seen = counts > 0
    listed = Kind.STATES, "The table declares it a category."
    if column.declared and len(counts) <= 100 and not seen.all():
        return listed  # someone listed the states, since the rows alone would not give them
    numbers, counts = column.numbers[seen], counts[seen]
    sparse, unique = _is_sparse(counts), (Kind.ID, "")
    if not _is_numeric(column, numbers):
        return unique if sparse else (Kind.STATES, "It holds words or labels that recur.")
    known = ~np.isnan(numbers)
    numbers, counts = numbers[known], counts[known]
    if CODE_NAME.search(str(column.name)):
        return unique if sparse else (Kind.STATES, "Its name says that it holds codes.")
    if (numbers != np.floor(numbers)).any():
        return Kind.MEASUREMENT, "It holds many different numbers, with fractions."
    if _is_serial(numbers, counts) or (sparse and _ID_NAME.search(str(column.name))):
        return unique
    if not sparse and column.declared:
        return listed
    if not sparse and _are_codes(numbers, counts):
        return Kind.STATES, "Its whole numbers look like codes. That is a guess."
    return Kind.MEASUREMENT, "Its whole numbers look like amounts. That is a guess."


def _is_sparse(counts: np.ndarray) -> bool:
    """Whether values recur too seldom for anything to be learnt about each."""
    values, cells = len(counts), counts.sum()
    if values <= FEW_VALUES:
        return False
    return bool(values > MOST_FOUND_STATES or cells < values * (5 if values > 100 else 2))


def _is_numeric(column: Column, numbers: np.ndarray) -> bool:
    """Whether it is numbers, but for a few words such as `<5`. `007` is a label."""
    words = np.count_nonzero(np.isnan(numbers))
    if len(numbers) - words <= FEW_VALUES or words > min(MOST_STRAY_WORDS, len(numbers) / 5):
        return False
    return not (column.is_text and any(map(_ZERO_PADDED.fullmatch, column.texts)))


def _is_serial(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether whole numbers avoid each other, as measurements in so narrow a range would not."""
    cells, span = counts.sum(), float(numbers.max()) - float(numbers.min()) + 1
    if cells == len(numbers) == span:
        return True
    if not np.isfinite(span):
        return False
    by_chance = cells + span * np.expm1(-cells / span)  # the fewest repeats to expect
    return bool(by_chance > 7 and cells - len(numbers) < by_chance / 10)


def _are_codes(numbers: np.ndarray, counts: np.ndarray) -> bool:
    """Whether whole numbers are labels: a few, or 0 or 1 onwards, without a measurement's shape."""
    if len(numbers) <= FEW_WHOLE_NUMBERS:
        order = np.argsort(numbers)
        is_range = numbers.min() not in (0, 1) and np.ptp(np.diff(numbers[order])) == 0
        return not (is_range or _rise_and_fall(counts[order]))
    if not 0 <= numbers.min() <= 1 or numbers.max() > HIGHEST_CODE:
        return False
    # A count's square root has a variance of 1/4 by chance, whatever the count.
    heights = np.sqrt(np.bincount(numbers.astype(np.intp), counts)[int(numbers.min()) :])
    flat = heights.var() < 0.6
    jagged = np.mean(np.diff(heights) ** 2) > 0.7 * heights.var()
    return bool(flat or (jagged and np.median(counts) > counts.mean() / 3))


def _rise_and_fall(counts: np.ndarray) -> bool:
    """Whether a smooth curve follows the counts, as it does for grades. A heap may come first."""
    heights = np.sqrt(counts[1:])
    places, variation = np.arange(len(heights)), heights.var() * len(heights)
    misses = heights - np.polynomial.Polynomial.fit(places, heights, 3)(places)
    # Chance alone gives a variation of 1/4 for each count.
    return bool(variation - misses @ misses > 3 and misses @ misses < 0.3 * variation)
