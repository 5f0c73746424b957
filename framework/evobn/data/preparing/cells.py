"""Gives cells their holes, and one spelling for each number: in rows to learn from, or new ones."""

from collections.abc import Iterable

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.preparing.decimals import with_points
from evobn.data.preparing.markers import INFINITE, markers_in, uncensored, without_infinities
from evobn.data.preparing.weights import weight_column
from evobn.data.reading.frames import spellings
from evobn.data.variable import Variable
from evobn.errors import listed


def cleaned(
    variables: Iterable[Variable], table: Table, options: TableOptions
) -> tuple[list[Column], list[str]]:
    """The columns of any weights and of these variables, and any notices.

    What spells a state stays one, be it `NA` or `1,2`. A column yet to be judged has no states.
    """
    weigher = weight_column(table, options)
    by_name = {} if weigher is None else {str(weigher): Variable(weigher, ())}
    by_name |= {str(variable.name): variable for variable in variables}
    discrete = set(map(str, () if options.decimal else options.discrete))
    columns, numeric, notices = {}, [], list[str]()
    for column in (column for column in table.columns if str(column.name) in by_name):
        variable = by_name[str(column.name)]
        columns[column.name] = column = _with_holes(column, variable, table.in_file, options)
        if column.is_text and not _is_as_written(column, variable, discrete):
            numeric.append(column)
    if table.in_file or options.decimal is not None:
        numeric, notices = with_points(numeric, options.decimal, table.separator)
    if options.missing:  # `-999,0` has only now become a number
        numeric = [c.without(frozenset(options.declared_markers(c.name))) for c in numeric]
    columns |= {column.name: column for column in numeric}
    return [_as_numbers(c, by_name[str(c.name)], notices) for c in columns.values()], notices


def _with_holes(column: Column, variable: Variable, in_file: bool, options: TableOptions) -> Column:
    """A labelled value is spelt by its label if the variable knows that, or else by its code."""
    known = {*variable.states, *variable.missing_markers}
    markers = markers_in(column, in_file, options, known).difference(variable.states)
    column = column.without(markers.union(options.declared_markers(column.name)))
    if not (column.labels and known):
        return column
    spelt = {
        state if column.declared else code: next(filter(known.__contains__, (state, label)), code)
        for state, label, code in spellings(column.labels)
    }
    return column.respelt([spelt.get(text, text) for text in column.texts])


def _is_as_written(column: Column, variable: Variable, discrete: set[str]) -> bool:
    """Whether its texts are states, in which a comma is no decimal mark."""
    if not variable.states:
        return str(column.name) in discrete
    keeps_commas = not variable.cuts and "," in "".join(variable.states)
    return keeps_commas or set(variable.states).issuperset(column.values)


def _as_numbers(column: Column, variable: Variable, notices: list[str]) -> Column:
    """`<=6` is a limit, unless the column holds the names of the measurement's bins."""
    if variable.kind != "measurement":
        return column
    is_binned = column.is_text and set(column.values) <= set(variable.states)
    limited = column if is_binned else uncensored(column)
    if (finite := without_infinities(limited)) is not limited:
        notices.append(INFINITE.format(listed([column.name])))
    return finite
