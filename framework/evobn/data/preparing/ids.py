"""Finds the column that says whose each row is, where the user names none."""

import re
from collections.abc import Collection, Hashable
from contextlib import suppress
from itertools import chain, islice
from math import sqrt

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.preparing.decimals import with_points
from evobn.data.preparing.times import tells_of_time
from evobn.data.resamples import MANY_UNITS
from evobn.data.variable import MISSING
from evobn.errors import DataError

MOST_NUMBERINGS, MOST_WITNESSES, WITNESS_ROWS = 3, 20, 5000
"""So many columns of numbers are tried for being mere labels, by so many others and their rows."""

_WHO = (
    "subject|subj|patient|participant|person|individual|respondent|student|pupil|child|user"
    "|customer|worker|employee|player|firm|company|household|family|animal|mouse|rat|unit"
)
_UNIT_ID = re.compile(rf"(?i)((u?({_WHO})|hh)[\W_]?)?id|id[\W_]?({_WHO}|no|nr|code)|mrn")
_UNIT_NAME = re.compile(rf"(?i)({_WHO})[\W_]?(no|nr|number|code|name)?|[psu][\W_]?id")
_UNIT_LABEL = re.compile(rf"(?i)({_WHO}|id|p|(?-i:S))[\W_]?\d+|[\da-f-]{{16,}}|\S+@\S+")
_ANY_ID = re.compile(r"(?i:[\W_](uu)?id$|^id[\W_])|[a-z]I[dD]$")
_KIND = re.compile(r"(?i)type|categ|class|status|level|treat|hour|day|week|month|year|time|visit")


def id_column(table: Table, taken: Collection[Hashable], is_panel: bool) -> Hashable:
    """The ID that most rows share with others, or None. Of several, the finest.

    Counts alone cannot tell a unit from a category such as the hour. Its name or its labels do,
    or else the other columns.
    """
    columns = [c for c in table.columns if c.name not in taken and not c.ordered]
    columns = [c for c in columns if MANY_UNITS / 2 <= len(c.values) < table.rows]
    columns.sort(key=lambda column: -len(column.values))
    fine = [c for c in columns if _is_fine(c, is_panel) and not _KIND.search(str(c.name))]
    numberings = islice(filter(_is_a_numbering, fine), MOST_NUMBERINGS)
    ids = chain(
        (c for c in columns if _is_called_an_id(c) or (_ANY_ID.search(str(c.name)) and c in fine)),
        (c for c in columns if _keys_a_panel(c, table)),
        (c for c in numberings if _acts_as_labels(c, table)),
    )
    for column in ids if len(table.columns) > 1 else ():
        codes = column.without(frozenset({""})).codes
        named = codes[codes != MISSING]
        is_full = len(named) >= len(codes) * (1 if is_panel else 0.8)
        if is_full and _recur_evenly(named) and not _has_fractions(column):
            return column.name
    return None


def _is_fine(column: Column, is_panel: bool) -> bool:
    """A few values with many rows each are codes, such as of a region."""
    fewest = 0 if is_panel else min(2 * MANY_UNITS, sqrt(len(column.codes)))
    return len(column.values) >= max(fewest, MANY_UNITS)


def _recur_evenly(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return bool(np.median(sizes[groups]) >= 2 and sizes.max() <= len(groups) / 4)


def _has_fractions(column: Column) -> bool:
    return bool((column.numbers > np.floor(column.numbers)).any())


def _is_called_an_id(column: Column) -> bool:
    """By its name or its labels."""
    if _UNIT_ID.fullmatch(name := str(column.name)):
        return True
    has_labels = column.is_text and all(map(_UNIT_LABEL.fullmatch, column.texts))
    return len(column.values) >= MANY_UNITS and bool(has_labels or _UNIT_NAME.fullmatch(name))


def _keys_a_panel(column: Column, table: Table) -> bool:
    """Whether its words, with some column of times, name each row of a grid that is mostly full."""
    size = len(column.values)
    if size < MANY_UNITS or not column.is_text or _KIND.search(str(column.name)):
        return False
    if not np.isnan(column.numbers).all() or tells_of_time(column):
        return False
    return any(
        table.rows <= size * len(times.values) <= 3 * table.rows
        and tells_of_time(times)
        and pd.Index(column.codes.astype(int) * (len(times.values) + 1) + times.codes).is_unique
        for times in table.columns
    )


def _is_a_numbering(column: Column) -> bool:
    """Whether its whole numbers count off, evenly or many from 1, or sort the rows evenly.

    The age of people who each have several rows does neither.
    """
    numbers = np.sort(column.numbers[np.isfinite(column.numbers)])
    if len(numbers) < MANY_UNITS or _has_fractions(column) or tells_of_time(column):
        return False
    x, sizes = pd.Series(column.floats).dropna(), column.counts()
    is_even = np.mean(sizes == np.median(sizes)) > 0.8
    is_from_one = numbers[0] % 100 <= 1 and len(numbers) > max(sqrt(len(x)), 2 * MANY_UNITS)
    counts_off = np.median(np.diff(numbers)) == 1 and (is_even or is_from_one)
    return bool(counts_off or (is_even and x.is_monotonic_increasing)) and _recur_evenly(
        column.codes + 1
    )


def _acts_as_labels(column: Column, table: Table) -> bool:
    """Whether other columns have a level for each number, no nearer to the next one's than to any.

    What follows an age, a dose or a rating changes smoothly with it. This is von Neumann's ratio.
    """
    numbers = column.floats
    # Whole groups, of the lowest numbers.
    is_heard = numbers <= np.nanquantile(numbers, min(WITNESS_ROWS / table.rows, 1))
    others = [other for other in table.columns if other is not column][:MOST_WITNESSES]
    others = [other.take(is_heard) for other in others]
    with suppress(DataError):  # the question is asked when the cells are cleaned
        others, _ = with_points(others, None, table.separator)
    cells = pd.DataFrame(dict(enumerate(map(_ranks, others))))
    groups = cells.groupby(numbers[is_heard])
    means, sizes = groups.mean(), groups.count()
    # A column that never changes within a group may be just its recoding.
    noise = (groups.var() * (sizes - 1)).sum() / (sizes - 1).clip(lower=0).sum()
    noise = noise.where(noise > 1e-9 * cells.var())
    of_all = (sizes * (means - cells.mean()) ** 2).sum() / (len(means) - 1) / noise
    of_neighbours = (means.diff() ** 2 / (1 / sizes + 1 / sizes.shift())).mean() / noise
    has_levels = of_all > 1 + 4 * sqrt(2 / len(means) + 2 / max(len(cells) - len(means), 1))
    is_rough = has_levels & (of_neighbours - 1 > (of_all - 1) / 2)
    return bool(is_rough.sum() >= 2 and 2 * is_rough.sum() > has_levels.sum())


def _ranks(column: Column) -> pd.Series:
    """Of its numbers or, if it holds words, of whether a row has the commonest."""
    if np.isnan(column.numbers).all():
        return pd.Series(column.codes == np.append(column.counts(), 0).argmax()).rank()
    return pd.Series(column.floats).rank()
