"""Gives the cells of a table to learn from their holes, and one spelling for each number."""

from dataclasses import dataclass, field, replace

from evobn.data.column import Column, Table
from evobn.data.options import TableOptions
from evobn.data.preparing.common_steps import as_known, markers_in, with_plain_numbers
from evobn.data.preparing.markers import (
    infinity_notice,
    uncensored,
    without_infinities,
    without_signs,
)
from evobn.data.preparing.variables import Wishes, if_measurement
from evobn.errors import listed


@dataclass
class Normaliser:
    """Works in two steps, since a row of units or totals would mislead the second."""

    table: Table
    options: TableOptions
    wishes: Wishes
    markers_met: set[str] = field(default_factory=set)
    routine_notices: list[str] = field(default_factory=list)

    def cleaned(self, written: list[Column]) -> list[Column]:
        """Take off spaces, make holes of the known markers, and respell decimal commas."""
        columns = []
        for column in (column.trimmed(self.table.in_file) for column in written):
            markers = markers_in(column, self.table, self.options)
            if markers and type(column.values) is list:
                self.markers_met |= markers.intersection(column.values) - {""}
            variable = self.wishes.known.get(column.name)
            column = column.without(markers)
            columns.append(column if variable is None else as_known(column, self.table, variable))
        open_to = [c for c in columns if self.options.decimal or c.name not in self.wishes.discrete]
        plain, self.routine_notices = with_plain_numbers(open_to, self.table, self.options)
        return [plain.get(column.name, column) for column in columns]

    def settled(self, observed: list[Column]) -> list[Column]:
        """Deal with the markers that only numbers show up, and read `1.0` as `1`."""
        columns, merged, censored, infinite = [], [], [], []
        for column in observed:
            if column.name in self.wishes.discrete:
                if column.name in self.table.codebook:  # codes need not mean an order
                    column = replace(column, ordered=False)
                is_uniform = len({text.partition(".")[2] for text in column.texts}) == 1
                columns.append(column.whole() if is_uniform else column)
                continue
            if not column.ordered and not self.wishes.ordered.get(column.name):
                column, holes = without_signs(column, self.table, self.options)
                self.wishes.markers[column.name] += holes
                self.markers_met.update(holes)
            limited = uncensored(column)
            finite = without_infinities(limited)
            if if_measurement(finite, column, self.wishes) is not column:
                columns.append(finite)
                censored += [column.name] * (limited is not column)
                infinite += [column.name] * (finite is not limited)
                continue
            columns.append(column.whole())
            if len(columns[-1].values) < len(column.values):
                merged.append(column.name)
        self.table.notices += infinity_notice(infinite)
        if merged:
            self.table.notices.append(
                f"Spellings such as 1 and 1.0 were taken as one number in {listed(merged)}. "
                "If they are different codes, give --discrete."
            )
        if censored:
            self.table.notices.append(
                f"Cells such as <4 and >9 were taken as 2 and 9 in {listed(censored)}: half of an "
                "upper limit, and a lower limit itself."
            )
        return columns
