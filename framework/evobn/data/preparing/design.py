"""The columns that say how a table was gathered: by which experiments, when, and from whom."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.experiments import notice_of_experiments, set_rows, with_experiments
from evobn.data.preparing.ids import id_column
from evobn.data.preparing.lags import (
    FEWEST_ROWS,
    check_lags,
    lagged_for_learning,
    notice_of_lags,
)
from evobn.data.preparing.seasons import notice_of_baselines, with_baselines
from evobn.data.preparing.strays import with_strays_marked
from evobn.data.preparing.times import Schedule, time_column, units_in
from evobn.data.preparing.units import (
    NO_LEVELS,
    are_mostly_alone,
    copied_rows,
    notice_of_copies,
    notices_of_groups,
    shared_groups,
    with_static,
)
from evobn.data.preparing.weights import weight_column
from evobn.data.reading.sources import with_index
from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.errors import DataError, listed

ROLES = {"interventions": "the experiments", "time": "the times", "unit": "the units"}


@dataclass(frozen=True)
class Design:
    """The options on experiments and time, under a table's own names."""

    table: Table
    options: TableOptions
    columns: dict[str, Hashable]
    """The column that each of the options in `ROLES` names."""
    dropped: list[Hashable]

    @classmethod
    def of(cls, table: Table, options: TableOptions, told: Collection[Hashable]) -> "Design":
        """Check the names, and look for a column of units and one of times.

        `told` are the columns that the user has spoken for.
        """
        weigher, names = weight_column(table, options), [column.name for column in table.columns]
        kept = set(names if options.keep is None else table.names_of(options.keep))
        kept = kept.difference(table.names_of(options.drop))
        dropped = [name for name in names if name not in kept and name != weigher]
        if options.lags or options.unit is not None or any(getattr(table.index, "names", ())):
            table = with_index(table)
        named = {role: name for role in ROLES if (name := getattr(options, role)) is not None}
        columns = dict(zip(named, table.names_of(named.values()), strict=True))
        if len(set(columns.values())) < len(columns):
            raise DataError(f"Give a different column to each of {' and '.join(columns)}.")
        if not options.lags and "time" in columns:
            raise DataError("`time` says how to make lags. Give `lags` too.")
        if not options.lags and options.period:
            raise DataError("`period` is the length of a season in a series. Give `lags` too.")
        if options.unit is None and not options.independent:
            unit = id_column(
                table, {*told, *dropped, weigher, *columns.values()}, bool(options.lags)
            )
            columns |= {} if unit is None else {"unit": unit}
        if options.lags and options.time is None:
            timed = options.model_copy(update={"unit": columns.get("unit")})
            time = time_column(table, timed, list(columns.values()))
            columns |= {} if time is None else {"time": time}
        return cls(table, options, columns, dropped)

    @property
    def unread(self) -> dict[Hashable, str]:
        """The columns whose cells need no cleaning, each with the reason."""
        roles = {name: ROLES[role] for role, name in self.columns.items()}
        return dict.fromkeys(self.dropped, "dropped") | roles

    @property
    def left_out(self) -> dict[Hashable, str]:
        """Those and the weights, which are no variables."""
        weigher = weight_column(self.table, self.options)
        return self.unread | ({} if weigher is None else {weigher: "the rows' weights"})

    def applied(self, data: Dataset, rows: np.ndarray) -> tuple[Dataset, list[str]]:
        """The dataset of these rows of the table, with its experiments and lags, and notices."""
        notices = []
        if (name := self.columns.get("interventions")) is not None:
            masks = set_rows(name, self.table, self.options, rows)
            if unseen := [n for n, mask in masks.items() if n not in data.names and not mask.all()]:
                # What such a column causes is disturbed too, and no variable would account for it.
                (kept,) = np.nonzero(~np.any([masks[target] for target in unseen], axis=0))
                notices.append(_notice_of_unseen(unseen, data.rows - len(kept), len(kept)))
                data, rows = replace(data.take(kept), origin=data.origin), rows[kept]
            data = with_experiments(data, name, self.table, self.options, rows)
            notices.append(notice_of_experiments(data, name))
        data, rows, of_groups = self._grouped(data, rows)
        schedule = self._schedule(rows) if self.options.lags else None
        if schedule:
            check_lags(data, schedule)
            data = with_baselines(data, schedule, self.options)
        data, of_strays = with_strays_marked(data, self.table.row_number(rows))
        if schedule:
            data = lagged_for_learning(data, schedule)
            notices += [notice_of_lags(data, schedule), *notice_of_baselines(data)]
        if data.unit and are_mostly_alone(data):
            notices.append(NO_LEVELS)
        return data, of_groups + notices + of_strays

    def _grouped(self, data: Dataset, rows: np.ndarray) -> tuple[Dataset, np.ndarray, list[str]]:
        """Copies count where the user says so, where weights do, and as the steps of a series."""
        options, name, notices = self.options, self.columns.get("unit"), []
        units, names = units_in(self.table, rows, name, is_whole=bool(options.lags))
        if len(names) > 1:
            data = data.grouped(units, Variable(name, tuple(names), is_unit=True))
        if not (options.independent or options.lags or options.frequency_weights is not None):
            if (is_copy := copied_rows(data)).any():
                notices.append(notice_of_copies(is_copy))
                data = replace(data.take(np.flatnonzero(~is_copy)), origin=data.origin)
                rows = rows[~is_copy]
            if name is None and (groups := shared_groups(data)) is not None:
                data = data.grouped(groups)
        if data.groups is not None:
            data = with_static(data)
            notices += notices_of_groups(data, is_guess=options.unit is None)
        return data, rows, notices

    def _schedule(self, rows: np.ndarray) -> Schedule:
        timing = Timing(self.options.lags, self.columns.get("time"), self.columns.get("unit"))
        try:
            return Schedule.of(self.table, rows, timing, find_step=True)
        except DataError as error:
            if self.options.time is not None or timing.time is None:
                raise
            raise DataError(
                f"{error} To take the rows in the order that they are in, --drop {timing.time!r} "
                "or, if it is a frame's index, reset that."
            ) from None


def _notice_of_unseen(targets: list[Hashable], lost: int, left: int) -> str:
    advice = "Keep those columns or, if they cause none of the others, give them no `targets`."
    if left < FEWEST_ROWS:
        raise DataError(f"The rows' experiments set {listed(targets)}, left out here. {advice}")
    return (
        f"{lost:,} rows were left out, since their experiments set columns that are no variables: "
        f"{listed(targets)}. {advice}"
    )
