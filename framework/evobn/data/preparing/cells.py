"""Gives cells their holes, and one spelling for each number: in rows to learn from, or new ones."""

from collections.abc import Collection, Hashable, Iterable, Mapping

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.preparing.decimals import with_points
from evobn.data.preparing.markers import INFINITE, markers_in, uncensored, without_infinities
from evobn.data.variable import Variable
from evobn.errors import listed


def cleaned(
    table: Table, options: TableOptions, left_out: Collection[Hashable], codes: Collection[Hashable]
) -> tuple[list[Column], set[str], list[str]]:
    """The columns to learn from, the markers that were met, and any notice of decimal commas.

    Args:
        codes: The columns whose commas are no decimal marks, unless the user says so.
    """
    columns, markers_met = {}, set[str]()
    for column in (c.trimmed(table.in_file) for c in table.columns if c.name not in left_out):
        markers = markers_in(column, table.in_file, options)
        markers_met |= markers.intersection(column.values) if markers and column.is_text else set()
        columns[column.name] = column.without(markers)
    numeric = [c for c in columns.values() if options.decimal or c.name not in codes]
    plain, notices = _with_plain_numbers(numeric, table, options)
    return list((columns | plain).values()), markers_met - {""}, notices


def cleaned_as(variables: Iterable[Variable], table: Table, options: TableOptions) -> list[Column]:
    """The columns of these variables. What spells a state stays one, be it `NA` or `1,2`."""
    by_name = {str(variable.name): variable for variable in variables}
    columns, doubtful = {}, []
    for column in (c.trimmed(table.in_file) for c in table.columns if str(c.name) in by_name):
        variable = by_name[str(column.name)]
        states, known = set(variable.states), {*variable.states, *variable.missing_markers}
        markers = markers_in(column, table.in_file, options, known) - states
        column = column.without(markers.union(options.declared_markers(column.name)))
        columns[column.name] = column = _spelt_as(known, column, column.labels or {})
        keeps_commas = not variable.cuts and any("," in state for state in states)
        if column.is_text and not (states.issuperset(column.values) or keeps_commas):
            doubtful.append(column)
    plain, notices = _with_plain_numbers(doubtful, table, options)
    table.notices += notices
    return [_as_numbers(c, by_name[str(c.name)], table) for c in (columns | plain).values()]


def _spelt_as(known: set[str], column: Column, labels: Mapping[str, str]) -> Column:
    """Spell a labelled value by its label if that is known, and otherwise by its code."""
    if not labels:
        return column
    codes = {label: code for code, label in labels.items()}
    texts = (labels.get(text, text) for text in column.texts)
    return column.respelt([text if text in known else codes.get(text, text) for text in texts])


def _as_numbers(column: Column, variable: Variable, table: Table) -> Column:
    """`<=6` is a limit, unless the column holds the names of the measurement's bins."""
    if variable.kind != "measurement":
        return column
    is_binned = column.is_text and set(column.values) <= set(variable.states)
    limited = column if is_binned else uncensored(column)
    if (finite := without_infinities(limited)) is not limited:
        table.notices.append(INFINITE.format(listed([column.name])))
    return finite


def _with_plain_numbers(
    columns: list[Column], table: Table, options: TableOptions
) -> tuple[dict[Hashable, Column], list[str]]:
    """Respell decimal commas, where a file has them or the user says so. Also give any notice."""
    notices: list[str] = []
    if table.in_file or options.decimal is not None:
        columns, notices = with_points(columns, options.decimal, table.separator)
    if options.missing:  # `-999,0` has only now become a number
        columns = [c.without(frozenset(options.declared_markers(c.name))) for c in columns]
    return {column.name: column for column in columns}, notices
