"""The steps that learning rows and new rows share: names, spelling, missing cells and weights."""

from collections.abc import Collection, Hashable, Iterable

import numpy as np

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.preparing.decimals import with_points
from evobn.data.preparing.markers import has_code_na, marker_question
from evobn.data.variable import Variable
from evobn.errors import DataError, unknown


def names_in(table: Table, wanted: Iterable[Hashable]) -> list[Hashable]:
    """The table's own names for these columns. The command line can only say `"0"` for `0`."""
    if not (wanted := list(wanted)):
        return []
    own = {str(column.name): column.name for column in table.columns}
    for name in wanted:
        if str(name) not in own:
            raise DataError(unknown("column", name, own.values()))
    return [own[str(name)] for name in wanted]


def markers_in(
    column: Column, table: Table, options: TableOptions, known: Collection[str] = ()
) -> frozenset[str]:
    """The texts that mean missing in a column. It is `known` already what some texts mean."""
    markers = options.markers(table.in_file)
    if markers and options.table_markers is None and "NA" not in known and has_code_na(column):
        if not options.settles_markers(column.name):
            raise marker_question(column.name, "NA", "a code like the others")
        markers -= {"NA"}
    declared = set(options.declared_markers(column.name))
    labelled = (pair for pair in table.codebook.get(column.name, {}).items() if declared & {*pair})
    return markers.union(declared, *labelled)


def as_known(column: Column, table: Table, variable: Variable) -> Column:
    """Spell a labelled value by its label if the variable knows that, and otherwise by its code."""
    if not (labels := table.codebook.get(column.name)):
        return column
    known, codes = {*variable.states, *variable.missing_markers}, {v: k for k, v in labels.items()}
    texts = (labels.get(text, text) for text in column.texts)
    return column.respelt([text if text in known else codes.get(text, text) for text in texts])


def with_plain_numbers(
    columns: list[Column], table: Table, options: TableOptions
) -> tuple[dict[Hashable, Column], list[str]]:
    """Respell decimal commas, where a file has them or the user says so. Also give any notice."""
    notices: list[str] = []
    if table.in_file or options.decimal is not None:
        columns, notices = with_points(columns, options.decimal, table.separator)
    if options.missing:  # `-999,0` has only now become a number
        columns = [c.without(frozenset(options.declared_markers(c.name))) for c in columns]
    return {column.name: column for column in columns}, notices


def weight_column(table: Table, options: TableOptions) -> Hashable:
    """The name of the column of weights, or `None`."""
    given = [n for n in (options.frequency_weights, options.sampling_weights) if n is not None]
    if len(given) > 1:
        raise DataError("Give frequency weights or sampling weights, not both.")
    return names_in(table, given)[0] if given else None


def weights_in(
    column: Column, options: TableOptions, counted: np.ndarray | bool = True
) -> np.ndarray:
    """What each row adds to a count: nothing, unless it is `counted`."""
    weights = np.where(counted, column.spread(column.numbers, np.nan), 0.0)
    if len(wrong := np.flatnonzero(~((weights >= 0) & (weights < 1e15)))):
        raise DataError(
            f"Row {wrong[0] + 1} has the weight {column.cell(wrong[0])!r} in {column.name!r}. "
            "A weight is a number from 0 to 1e15."
        )
    if not weights.any():
        raise DataError(f"Every weight in {column.name!r} is 0.")
    if options.sampling_weights is None:
        return weights
    # Single precision forgets the rounding that differs between weights and 100 times them.
    ratios = (weights / weights.max()).astype(np.float32).astype(np.float64)
    # Uneven weights hold less evidence than their rows: they add up to Kish's effective size.
    return ratios * (ratios.sum() / (ratios @ ratios))
