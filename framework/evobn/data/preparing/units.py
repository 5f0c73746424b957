"""Finds the rows that belong together: those of one unit, and those that copy each other."""

import re
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.notices import twins_among
from evobn.data.resampling import MANY_UNITS
from evobn.errors import listed

SEVERAL = 3
"""The fewest rows of a usual unit, measurements of a copy, and rows that show copying."""
HEAP = 4
"""A value that is so many times as common as its column's median one is a heap."""
MOST_SCREENED, SCREEN_ROWS, MOST_KEYS = 40, 5000, 6
NO_LEVELS = (
    "Most units have only one row to learn from, so their levels cannot be told from their "
    "changes. An arc may join columns that share only those levels."
)
OTHERWISE = "If the rows are independent, give --independent (independent=True)."

_WHO = (
    "subject|subj|patient|participant|person|individual|respondent|student|pupil|child|user"
    "|customer|worker|employee|player|firm|company|household|family|animal|mouse|rat|unit"
)
_UNIT_ID = re.compile(rf"(?i)(({_WHO}|[psu]|hh)[\W_]?)?id|id[\W_]?({_WHO})")
_UNIT_NAME = re.compile(rf"(?i)({_WHO})[\W_]?(no|nr|number|code|name)?")
_UNIT_LABEL = re.compile(rf"(?i)({_WHO}|id|p|(?-i:S))[\W_]?\d+")
_ANY_ID = re.compile(r"(?i:[\W_](uu)?id$|^id[\W_])|[a-z]I[dD]$")
_KIND = re.compile(r"(?i)type|categ|class|status|level|treat|hour|day|week|month|year|time|visit")


def id_column(table: Table, taken: Collection[Hashable]) -> Hashable:
    """The ID that most rows share with several others, or None. Of several, the finest."""
    found: dict[Hashable, int] = {}
    for column in table.columns if len(table.columns) > 1 else ():
        if column.name not in taken and not column.ordered and _is_id(column):
            codes = column.trimmed(table.in_file).without(frozenset({""})).codes
            if codes.min() != MISSING and _are_units(codes) and not (column.numbers % 1 > 0).any():
                found[column.name] = len(column.values)
    return max(found, key=found.__getitem__, default=None)


def _is_id(column: Column) -> bool:
    """Counts cannot tell a unit from a category such as the hour, so its name or labels must."""
    name, size = str(column.name), len(column.values)
    if size < MANY_UNITS:
        return size >= MANY_UNITS / 2 and bool(_UNIT_ID.fullmatch(name))
    if _UNIT_ID.fullmatch(name) or _UNIT_NAME.fullmatch(name):
        return True
    if _ANY_ID.search(name):
        return not _KIND.search(name)
    return isinstance(column.values, list) and all(map(_UNIT_LABEL.fullmatch, column.texts))


def _are_units(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return bool(np.median(sizes[groups]) >= SEVERAL and sizes.max() <= len(groups) / 4)


def are_mostly_alone(data: Dataset) -> bool:
    """Whether most rows are the only ones of their groups."""
    return data.groups is None or bool(np.median(np.bincount(data.groups)[data.groups]) < 2)


def with_static(data: Dataset) -> Dataset:
    """Name the columns that are seen again within groups, and are always the same there."""
    assert data.groups is not None
    order, found = np.argsort(data.groups, stable=True), []
    for variable, name in enumerate(data.names):
        seen = order[data.codes[variable, order] != MISSING]
        changes = np.diff(data.column(variable)[seen])[np.diff(data.groups[seen]) == 0]
        if len(changes) and not changes.any():
            found.append(name)
    return replace(data, static=tuple(found))


def copied_rows(data: Dataset) -> np.ndarray:
    """True in each row that repeats an earlier one in every column, unless chance would do that."""
    if len(tied := _tied(data)) < SEVERAL or not _are_copied(cells := np.array(tied)):
        return np.zeros(data.rows, bool)
    parts = [*data.codes, *data.numbers.values(), *data.is_set.values(), data.groups, data.weights]
    rows = pd.DataFrame(dict(enumerate(part for part in parts if part is not None)))
    is_copy, is_alike = rows.duplicated().to_numpy(), pd.DataFrame(cells.T).duplicated()
    counts = [np.bincount(own) for own in cells]
    # Zeros, holes and other heaps come together, so a row of them is no rarity.
    shares = [np.where(own > HEAP * np.median(own), 1, own / data.rows) for own in counts]
    is_rare = data.rows * np.prod(list(map(np.take, shares, cells)), axis=0) < 1
    # If rows that share their measurements often differ elsewhere, the others agree by chance.
    is_meant = (is_copy & is_rare).sum() > 0.9 * (is_alike & is_rare).sum()
    return np.asarray(is_copy & is_rare & is_meant)


def found_groups(data: Dataset) -> np.ndarray | None:
    """Each row's group, if most rows share several measurements with others, as a person's do."""
    cells = np.array([own for own in _tied(data) if np.median(np.bincount(own)[own]) > 1])
    by_chance = np.array([np.square(np.bincount(own) / data.rows).sum() for own in cells])
    for key in cells[:MOST_KEYS] if len(cells) >= SEVERAL else ():
        order = np.argsort(key, stable=True)
        agreed = (np.diff(cells[:, order]) == 0)[:, np.diff(key[order]) == 0].mean(axis=1)
        shared = cells[1 - agreed < (1 - by_chance) / 3]
        if len(shared) >= SEVERAL and _are_copied(shared):
            groups = np.unique(_hashed(shared).sum(axis=0), return_inverse=True)[1]
            if groups.max() >= MANY_UNITS and np.median(np.bincount(groups)[groups]) > 1:
                return groups
    return None


def notice_of_copies(is_copy: np.ndarray) -> str:
    """Say how many rows were left out."""
    return (
        f"Exact copies of other rows are no new evidence, and were left out: {is_copy.sum():,} "
        f"of {len(is_copy):,} rows. {OTHERWISE}"
    )


def notices_of_groups(data: Dataset, is_guess: bool) -> Iterator[str]:
    """Say what groups the rows, and which columns have only one value for each group."""
    assert data.groups is not None
    count, static = data.groups.max() + 1, listed(data.static)
    if data.unit is None:
        yield (
            f"The rows fall into {count:,} groups that are exact copies in {static}, so evidence "
            "is counted by the group. If a column says whose each row is, name it with --unit "
            f"(unit=). {OTHERWISE}"
        )
        return
    if is_guess:
        yield (
            f"{data.unit.name!r} was taken as the unit, since its {count:,} values are IDs that "
            "recur. Arcs rest on the changes within each, and it can be queried. To learn its "
            f"arcs instead, name it in --discrete. {OTHERWISE}"
        )
    if static:
        yield f"What never changes within a unit has the evidence of {count:,} rows: {static}."
    if twins := twins_among(data.unit.states):
        yield f"Units that differ only in case or form were kept apart: {twins}."


def _tied(data: Dataset) -> list[np.ndarray]:
    """The measurements with ties, finest first, each with its values numbered.

    One that nearly follows from the others, as a sum or a square does, would tie whenever they do.
    """
    found = []
    for name in sorted(data.numbers, key=str)[:MOST_SCREENED]:
        numbers = np.unique(data.numbers[name], return_inverse=True)[1]
        if 0 < numbers.max() < data.rows - 1:
            found.append(numbers)
    if len(found) < SEVERAL:
        return []
    kept, rows = [], slice(None, None, -(-data.rows // SCREEN_ROWS))
    lines, curves = np.ones((len(data.codes[0, rows]), 1)), list[np.ndarray]()
    for numbers in sorted(found, key=np.max, reverse=True):
        ranks = pd.Series(numbers[rows]).rank(pct=True).to_numpy() - 0.5
        bases = np.linalg.qr(lines).Q, *curves
        if min(np.var(ranks - own @ (ranks @ own)) for own in bases) > ranks.var() / 20:
            kept.append(numbers)
            lines = np.column_stack([lines, ranks])
        curves.append(np.linalg.qr(np.vander(ranks, 5)).Q)
    return kept


def _are_copied(cells: np.ndarray) -> bool:
    """Rows that agree by chance are fewer than those that agree in all columns but one."""
    whole = (hashes := _hashed(cells)).sum(axis=0)
    counts = np.unique_counts(whole).counts
    if (repeated := np.count_nonzero(counts > 1)) < SEVERAL:
        return False
    return all(repeated > 2 * (len(counts) - len(pd.unique(whole - own))) for own in hashes)


def _hashed(cells: np.ndarray) -> np.ndarray:
    """Random numbers for the values, whose sum over some columns tells the rows apart."""
    rng = np.random.default_rng(0)
    return np.array([rng.integers(1 << 56, size=own.max() + 1)[own] for own in cells])
