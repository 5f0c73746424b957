"""Finds the rows that belong together: those of one unit, and those that copy each other."""

import re
from collections.abc import Collection, Hashable, Iterator
from dataclasses import replace
from math import sqrt

import numpy as np
import pandas as pd

from evobn.data.column import Column, Table
from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.notices import twins_among
from evobn.data.preparing.times import tells_of_time
from evobn.data.resamples import MANY_UNITS
from evobn.errors import listed

SEVERAL = 3
"""The fewest measurements of a copy, and rows that show copying."""
HEAP = 4
"""A value that is so many times as common as its column's median one is a heap."""
MOST_SCREENED, SCREEN_ROWS, MOST_KEYS = 40, 1000, 6
NO_LEVELS = (
    "Most units have only one row to learn from, so their levels cannot be told from their "
    "changes. An arc may join columns that share only those levels."
)
OTHERWISE = "If the rows are independent, give --independent (independent=True)."

_WHO = (
    "subject|subj|patient|participant|person|individual|respondent|student|pupil|child|user"
    "|customer|worker|employee|player|firm|company|household|family|animal|mouse|rat|unit"
)
_UNIT_ID = re.compile(rf"(?i)((u?({_WHO})|[psu]|hh)[\W_]?)?id|id[\W_]?({_WHO}|no|nr|code)|mrn")
_UNIT_NAME = re.compile(rf"(?i)({_WHO})[\W_]?(no|nr|number|code|name)?")
_UNIT_LABEL = re.compile(rf"(?i)({_WHO}|id|p|(?-i:S))[\W_]?\d+|[\da-f-]{{16,}}|\S+@\S+")
_ANY_ID = re.compile(r"(?i:[\W_](uu)?id$|^id[\W_])|[a-z]I[dD]$")
_KIND = re.compile(r"(?i)type|categ|class|status|level|treat|hour|day|week|month|year|time|visit")


def id_column(table: Table, taken: Collection[Hashable], is_panel: bool) -> Hashable:
    """The ID that most rows share with others, or None. Of several, the finest."""
    found: dict[Hashable, int] = {}
    for column in table.columns if len(table.columns) > 1 else ():
        if column.name not in taken and not column.ordered and _is_id(column, table, is_panel):
            codes = column.trimmed(table.in_file).without(frozenset({""})).codes
            named = codes[codes != MISSING]
            is_full = len(named) >= len(codes) * (1 if is_panel else 0.8)
            if is_full and _are_units(named) and not (column.numbers % 1 > 0).any():
                found[column.name] = len(column.values)
    return max(found, key=found.__getitem__, default=None)


def _is_id(column: Column, table: Table, is_panel: bool) -> bool:
    """Counts alone cannot tell a unit from a category such as the hour."""
    name, size = str(column.name), len(column.values)
    if size < MANY_UNITS:
        return size >= MANY_UNITS / 2 and bool(_UNIT_ID.fullmatch(name))
    if _UNIT_ID.fullmatch(name) or _UNIT_NAME.fullmatch(name):
        return True
    if _ANY_ID.search(name):  # a few values with many rows each are codes, such as of a region
        is_fine = is_panel or size >= min(2 * MANY_UNITS, sqrt(table.rows))
        return is_fine and not _KIND.search(name)
    return isinstance(column.values, list) and (
        all(map(_UNIT_LABEL.fullmatch, column.texts)) or _keys_a_panel(column, table)
    )


def _keys_a_panel(column: Column, table: Table) -> bool:
    """Whether its words, with some column of times, name each row of a grid that is mostly full."""
    size, cells = len(column.values), column.codes.astype(np.int64)
    if (
        not np.isnan(column.numbers).all()
        or _KIND.search(str(column.name))
        or tells_of_time(column)
    ):
        return False
    return any(
        table.rows <= size * len(times.values) <= 3 * table.rows
        and tells_of_time(times)
        and pd.Index(cells * (len(times.values) + 1) + times.codes).is_unique
        for times in table.columns
    )


def _are_units(groups: np.ndarray) -> bool:
    sizes = np.bincount(groups)
    return bool(np.median(sizes[groups]) >= 2 and sizes.max() <= len(groups) / 4)


def are_mostly_alone(data: Dataset) -> bool:
    """Whether most rows are the only ones of their groups."""
    return data.groups is None or not _is_shared(data.groups)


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
    columns, keys = _screened(data), np.zeros(data.rows, np.uint64)
    for x in columns:  # a quick hash, since most tables have no copy
        keys = 31 * keys + x.view(np.uint64)
    if (
        len(columns) < SEVERAL
        or _repeats(keys) < SEVERAL
        or not _are_copied(cells := _numbered(columns))
    ):
        return np.zeros(data.rows, bool)
    parts = [*data.codes, *data.numbers.values(), *data.is_set.values(), data.groups, data.weights]
    rows = pd.DataFrame(dict(enumerate(part for part in parts if part is not None)))
    alike = rows.groupby(list(rows), dropna=False, sort=False)[0]
    earlier, times = alike.cumcount().to_numpy(), alike.transform("size").to_numpy()
    counts = [np.bincount(own) for own in cells]
    # Zeros, holes and other heaps come together, so a row of them is no rarity.
    shares = [np.where(own > HEAP * np.median(own), 1, own / data.rows) for own in counts]
    is_rare = data.rows * np.prod(list(map(np.take, shares, cells)), axis=0) < 1
    # If rows that share their measurements differ elsewhere, they are trials under one condition.
    conditions = _hashed(cells).sum(axis=0)[is_rare]
    repeated = np.count_nonzero(np.unique_counts(conditions).counts > 1)
    if _repeats(conditions[earlier[is_rare] == 0]) >= repeated / 20:
        return np.zeros(data.rows, bool)
    # The common rows were copied as often as the rare ones.
    usual = int(np.median(times[is_rare & (earlier == 0)]))
    return np.asarray(np.where(is_rare, earlier, earlier % usual) > 0)


def found_groups(data: Dataset) -> np.ndarray | None:
    """Each row's group, if most rows share several measurements with others, as a person's do."""
    tied = [x for x in _screened(data) if _repeats(x) > data.rows / 4 and _is_shared(x)]
    cells = _numbered(tied) if len(tied) >= SEVERAL else np.empty((0, data.rows), int)
    by_chance = np.array([np.square(np.bincount(own) / data.rows).sum() for own in cells])
    for key in cells[:MOST_KEYS]:
        (rows,) = np.nonzero(key <= np.bincount(key).cumsum().searchsorted(10 * SCREEN_ROWS))
        order = rows[np.argsort(key[rows], stable=True)]
        is_tie = np.diff(key[order]) == 0
        agreed = (np.diff(cells[:, order]) == 0)[:, is_tie].sum(axis=1) / max(is_tie.sum(), 1)
        if _are_copied(shared := cells[1 - agreed < (1 - by_chance) / 3]):
            groups = np.unique(_hashed(shared).sum(axis=0), return_inverse=True)[1]
            if groups.max() >= MANY_UNITS and _is_shared(groups):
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


def _screened(data: Dataset) -> list[np.ndarray]:
    return [data.numbers[name] for name in sorted(data.numbers, key=str)[:MOST_SCREENED]]


def _repeats(numbers: np.ndarray) -> int:
    return int(np.count_nonzero(np.diff(np.sort(numbers)) == 0))


def _is_shared(values: np.ndarray) -> bool:
    """Whether most rows have the value of another."""
    return bool(pd.Series(values).duplicated(keep=False).mean() > 0.5)


def _numbered(columns: list[np.ndarray]) -> np.ndarray:
    """`[measurement, row]`, finest first, with a number for each value.

    One that follows from others, as a sum, a ratio or a square does, would tie whenever they do,
    and is left out.
    """
    coded = [(pd.factorize(x, use_na_sentinel=False)[0], x) for x in columns]
    kept, step = [], -(-len(columns[0]) // SCREEN_ROWS)
    basis = np.empty((len(columns[0][::step]), 0))
    for codes, x in sorted(coded, key=lambda own: -own[0].max()):
        x = pd.Series(x[::step]) / (np.fmax.reduce(abs(x)) or 1)
        forms = pd.DataFrame([x, np.log(x.where(x > 0)), x.rank(), (x - x.mean()) ** 2]).T
        left = ((forms - forms.mean()) / forms.std()).fillna(0).to_numpy()
        before = np.square(left).sum(axis=0)
        left = left - basis @ (basis.T @ left)
        if not (np.square(left).sum(axis=0) < before / 100)[:3].any():
            kept.append(codes)
        axes, lengths, _ = np.linalg.svd(left, full_matrices=False)
        basis = np.hstack([basis, axes[:, lengths > 1e-6]])
    return np.array(kept)


def _are_copied(cells: np.ndarray) -> bool:
    """Rows that agree by chance are fewer than those that agree in all columns but one."""
    if len(cells) < SEVERAL:
        return False
    whole = (hashes := _hashed(cells)).sum(axis=0)
    counts = np.unique_counts(whole).counts
    if (repeated := np.count_nonzero(counts > 1)) < SEVERAL:
        return False
    return all(repeated > 2 * (len(counts) - len(pd.unique(whole - own))) for own in hashes)


def _hashed(cells: np.ndarray) -> np.ndarray:
    """Random numbers for the values, whose sum over some columns tells the rows apart."""
    rng = np.random.default_rng(0)
    return np.array([rng.integers(1 << 56, size=own.max() + 1)[own] for own in cells])
