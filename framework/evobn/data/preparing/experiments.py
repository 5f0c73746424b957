"""Reads the column that says which variables were set in each row."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import replace

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.lags import FEWEST_ROWS
from evobn.data.spelling import number_in, text_of
from evobn.errors import DataError, listed, unknown

NOTHING_SET = frozenset({"", "none", "None"})
_BETWEEN_NAMES = re.compile(r"[,;|+]|(?<=') (?=')")
_AROUND_NAMES = " []{}()'\""
"""A frame's cell may hold a list of names."""


def with_experiments(
    data: Dataset, table: Table, options: TableOptions, rows: np.ndarray
) -> Dataset:
    """Mark the cells that were set. `rows` says where each row of `data` is in the table."""
    masks = _set_rows(table, options, rows)
    return replace(data, is_set={target: masks[target] for target in data.names if target in masks})


def with_experiments_for_learning(
    data: Dataset, table: Table, options: TableOptions, rows: np.ndarray
) -> tuple[Dataset, np.ndarray, list[str]]:
    """The same, but for the rows that set a column which was left out; those left; and notices."""
    if options.interventions is None:
        return data, rows, []
    masks, notices = _set_rows(table, options, rows), []
    if unseen := [n for n, mask in masks.items() if n not in data.names and not mask.all()]:
        # What such a column causes is disturbed too, and no variable would account for it.
        (kept,) = np.nonzero(~np.any([masks[target] for target in unseen], axis=0))
        advice = "Keep those columns or, if they cause none of the others, give them no `targets`."
        if len(kept) < FEWEST_ROWS:
            raise DataError(f"The rows' experiments set {listed(unseen)}, left out here. {advice}")
        notices.append(
            f"{data.rows - len(kept):,} rows were left out, since their experiments set columns "
            f"that are no variables: {listed(unseen)}. {advice}"
        )
        data, rows = data.take(kept), rows[kept]
    data = with_experiments(data, table, options, rows)
    return data, rows, [*notices, _summary(data, options.interventions)]


def _set_rows(table: Table, options: TableOptions, rows: np.ndarray) -> dict[Hashable, np.ndarray]:
    """For each column that was set in any of these rows, in which."""
    (name,) = table.names_of([options.interventions])
    (column,) = (column.take(rows).whole() for column in table.columns if column.name == name)
    names = {str(other.name): other.name for other in table.columns if other.name != name}
    meanings = {text_of(code): table.names_of(targets) for code, targets in options.targets.items()}
    nothing = NOTHING_SET | options.markers(table.in_file)

    values_of: dict[Hashable, list[int]] = {}
    for value in np.flatnonzero(column.counts()).tolist():
        if (text := column.texts[value]) in meanings:
            targets = meanings[text]
        elif text in names:
            targets = [names[text]]
        else:
            parts = (part.strip(_AROUND_NAMES) for part in _BETWEEN_NAMES.split(text))
            wanted = [] if text in nothing else [part for part in parts if part]
            for part in (part for part in wanted if part not in names):
                row = table.row_number(rows[(column.codes == value).argmax()])
                raise DataError(f"Row {row} of {name!r}: {_unexplained(part, text, names)}")
            targets = [names[part] for part in wanted]
        for target in targets:
            values_of.setdefault(target, []).append(value)
    return {target: np.isin(column.codes, values) for target, values in values_of.items()}


def _unexplained(part: str, cell: str, names: Iterable[str]) -> str:
    is_code = number_in(part) is not None
    cause = f"No variable is named {part!r}." if is_code else unknown("variable", part, names)
    return (
        f"{cause} If it is a code, say what it sets, as in targets={{{cell!r}: ['x']}} or "
        f"--target {cell}=x. If it sets nothing, give no names."
    )


def _summary(data: Dataset, column: Hashable) -> str:
    if not data.is_set:
        return f"{column!r} sets no variable in any row, so all the rows count as observed."
    rows = np.any(list(data.is_set.values()), axis=0).sum()
    return f"Experiments set {listed(data.is_set)}, in {rows:,} of {data.rows:,} rows."
