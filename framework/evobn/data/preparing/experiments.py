"""Reads the column that says which variables were set in each row."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.spelling import number_in, text_of
from evobn.errors import DataError, listed, unknown

NOTHING_SET = frozenset({"", "none", "None"})
_BETWEEN_NAMES = re.compile(r"[,;|+]|(?<=') (?=')")
_AROUND_NAMES = " []{}()'\""
"""A frame's cell may hold a list of names."""


def with_experiments(
    data: Dataset, name: Hashable, table: Table, options: TableOptions, rows: np.ndarray
) -> Dataset:
    """Mark the cells that were set. `rows` says where each row of `data` is in the table."""
    masks = set_rows(name, table, options, rows)
    return replace(data, is_set={target: masks[target] for target in data.names if target in masks})


def set_rows(
    name: Hashable, table: Table, options: TableOptions, rows: np.ndarray
) -> dict[Hashable, np.ndarray]:
    """For each column that was set in any of these rows, in which."""
    (column,) = (column for column in table.columns if column.name == name)
    names = {str(other.name): other.name for other in table.columns if other is not column}
    meanings = {text_of(code): table.names_of(targets) for code, targets in options.targets.items()}
    nothing = NOTHING_SET | options.markers(table.in_file)
    column = column.take(rows).trimmed(table.in_file).whole()

    values_of: dict[Hashable, list[int]] = {}
    for value, text in enumerate(column.texts):
        if text in meanings:
            targets = meanings[text]
        elif text in names:
            targets = [names[text]]
        else:
            parts = (part.strip(_AROUND_NAMES) for part in _BETWEEN_NAMES.split(text))
            wanted = [] if text in nothing else [part for part in parts if part]
            for part in wanted:
                if part not in names and (column.codes == value).any():
                    row = table.row_number(rows[(column.codes == value).argmax()])
                    raise DataError(f"Row {row} of {name!r}: {_unexplained(part, text, names)}")
            targets = [names[part] for part in wanted if part in names]
        for target in targets:
            values_of.setdefault(target, []).append(value)
    masks = {n: np.isin(column.codes, values_of[n]) for n in values_of}
    return {n: mask for n, mask in masks.items() if mask.any()}


def _unexplained(part: str, cell: str, names: Iterable[str]) -> str:
    is_code = number_in(part) is not None
    cause = f"No variable is named {part!r}." if is_code else unknown("variable", part, names)
    return (
        f"{cause} If it is a code, say what it sets, as in targets={{{cell!r}: ['x']}} or "
        f"--target {cell}=x. If it sets nothing, give no names."
    )


def notice_of_experiments(data: Dataset, column: Hashable) -> str:
    """Say what was set, and how often."""
    if not data.is_set:
        return f"{column!r} sets no variable in any row, so all the rows count as observed."
    rows = np.any(list(data.is_set.values()), axis=0).sum()
    return f"Experiments set {listed(data.is_set)}, in {rows:,} of {data.rows:,} rows."
