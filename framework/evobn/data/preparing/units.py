"""Finds the rows that belong together: those of one unit, and those that copy each other."""

from collections.abc import Hashable, Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.notices import twins_among
from evobn.data.preparing.times import units_in
from evobn.data.resamples import MANY_UNITS
from evobn.data.variable import MISSING, Variable
from evobn.errors import listed

SEVERAL = 3
"""The fewest measurements of a copy, and rows that show copying."""
HEAP = 4
"""A value that is so many times as common as its column's median one is a heap."""
MOST_SCREENED, SCREEN_ROWS, MOST_KEYS = 40, 1000, 6
OTHERWISE = "If the rows are independent, give --independent (independent=True)."


def with_groups(
    data: Dataset, table: Table, options: TableOptions, rows: np.ndarray, unit: Hashable
) -> tuple[Dataset, np.ndarray, list[str]]:
    """The dataset in groups and without copies, those of its `rows` that are left, and notices.

    Copies count where the user says so, where weights do, and as the steps of a series.
    """
    units, names = units_in(table, rows, unit, is_whole=bool(options.lags))
    notices = []
    if len(names) > 1:
        data = data.grouped(units, Variable(unit, tuple(names), is_unit=True))
    if not (options.independent or options.lags or options.frequency_weights is not None):
        if (is_copy := _copied_rows(data)).any():
            notices.append(
                "Exact copies of other rows are no new evidence, and were left out: "
                f"{is_copy.sum():,} of {len(is_copy):,} rows. {OTHERWISE}"
            )
            data, rows = data.take(np.flatnonzero(~is_copy)), rows[~is_copy]
        if unit is None and (groups := _shared_groups(data)) is not None:
            data = data.grouped(groups)
    if (groups := data.groups) is not None:
        data = replace(data, static=tuple(_static(data, groups)))
        notices += _notices_of_groups(data, groups.max() + 1, is_guess=options.unit is None)
    return data, rows, notices


def notice_of_levels(data: Dataset) -> Iterator[str]:
    """Say so, if most rows are the only ones of their units."""
    if data.unit and data.groups is not None and not _is_shared(data.groups):
        yield (
            "Most units have only one row to learn from, so their levels cannot be told from their "
            "changes. An arc may join columns that share only those levels."
        )


def _static(data: Dataset, groups: np.ndarray) -> Iterator[Hashable]:
    """The columns that are seen again within groups, and are always the same there."""
    order = np.argsort(groups, stable=True)
    for variable, name in enumerate(data.names):
        seen = order[data.codes[variable, order] != MISSING]
        changes = np.diff(data.column(variable)[seen])[np.diff(groups[seen]) == 0]
        if len(changes) and not changes.any():
            yield name


def _copied_rows(data: Dataset) -> np.ndarray:
    """True in each row that repeats an earlier one in every column, unless chance would do that."""
    columns, keys = _screened(data), np.zeros(data.rows, np.uint64)
    for x in columns:  # a quick hash, since most tables have no copy
        keys = 31 * keys + x.view(np.uint64)
    may_repeat = len(columns) >= SEVERAL and _repeats(keys) >= SEVERAL
    if not (may_repeat and _are_copied(cells := _numbered(columns))):
        return np.zeros(data.rows, bool)
    parts = [*data.codes, *data.numbers.values(), *data.is_set.values(), data.groups, data.weights]
    rows = pd.DataFrame(dict(enumerate(part for part in parts if part is not None)))
    alike = rows.groupby(list(rows), dropna=False, sort=False)[0]
    earlier, times = alike.cumcount().to_numpy(), alike.transform("size").to_numpy()
    counts = list(map(np.bincount, cells))
    # Zeros, holes and other heaps come together, so a row of them is no rarity.
    shares = [np.where(n > HEAP * np.median(n), 1, n / data.rows) for n in counts]
    is_rare = data.rows * np.prod(list(map(np.take, shares, cells)), axis=0) < 1
    # If rows that share their measurements differ elsewhere, they are trials under one condition.
    conditions = _hashed(cells).sum(axis=0)[is_rare]
    repeated = np.count_nonzero(np.unique_counts(conditions).counts > 1)
    if _repeats(conditions[earlier[is_rare] == 0]) >= repeated / 20:
        return np.zeros(data.rows, bool)
    # The common rows were copied as often as the rare ones.
    usual = int(np.median(times[is_rare & (earlier == 0)]))
    return np.asarray(np.where(is_rare, earlier, earlier % usual) > 0)


def _shared_groups(data: Dataset) -> np.ndarray | None:
    """Each row's group, if most rows share several measurements with others, as a person's do."""
    tied = [x for x in _screened(data) if _repeats(x) > data.rows / 4 and _is_shared(x)]
    cells = _numbered(tied) if len(tied) >= SEVERAL else np.empty((0, data.rows), int)
    by_chance = np.array([np.square(np.bincount(codes) / data.rows).sum() for codes in cells])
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


def _notices_of_groups(data: Dataset, count: int, is_guess: bool) -> Iterator[str]:
    """Say what groups the rows, and which columns have only one value for each group."""
    static = listed(data.static)
    if data.unit is None:
        yield (
            f"The rows fall into {count:,} groups that are exact copies in {static}, so evidence "
            "is counted by the group. If a column says whose each row is, name it with --unit "
            f"(unit=). {OTHERWISE}"
        )
        return
    if is_guess:
        yield (
            f"{data.unit.name!r} was taken as the unit, since it holds IDs that recur. Arcs rest "
            f"on the changes within each of its {count:,} units, and it can be queried. To learn "
            f"its arcs instead, name it in --discrete. {OTHERWISE}"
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
    for codes, x in sorted(coded, key=lambda pair: -pair[0].max()):
        x = pd.Series(x[::step]) / (np.fmax.reduce(abs(x)) or 1)
        forms = pd.concat([x, np.log(x.where(x > 0)), x.rank(), (x - x.mean()) ** 2], axis=1)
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
    return all(repeated > 2 * (len(counts) - len(pd.unique(whole - part))) for part in hashes)


def _hashed(cells: np.ndarray) -> np.ndarray:
    """Random numbers for the values, whose sum over some columns tells the rows apart."""
    rng = np.random.default_rng(0)
    return np.array([rng.integers(1 << 56, size=codes.max() + 1)[codes] for codes in cells])
