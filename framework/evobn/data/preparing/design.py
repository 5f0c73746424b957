"""The columns that say how a table was gathered: by which experiments, when, and from whom."""

from collections.abc import Collection, Hashable

import numpy as np

from evobn.data.column import Table
from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.experiments import with_experiments_for_learning
from evobn.data.preparing.ids import id_column
from evobn.data.preparing.lags import check_lags, lagged_for_learning, notice_of_lags
from evobn.data.preparing.latent import with_hidden
from evobn.data.preparing.seasons import notice_of_baselines, with_baselines
from evobn.data.preparing.strays import with_strays_marked
from evobn.data.preparing.times import Schedule, time_column
from evobn.data.preparing.units import notice_of_levels, with_groups
from evobn.data.preparing.weights import weight_column
from evobn.data.reading.sources import with_index
from evobn.data.timing import Timing
from evobn.errors import DataError

ROLES = {"interventions": "the experiments", "time": "the times", "unit": "the units"}


class Design:
    """The options on weights, experiments, time and units, under a table's own names."""

    def __init__(self, table: Table, options: TableOptions, told: Collection[Hashable]) -> None:
        """Look for a column of times, and for units in those that the user has not `told` of."""
        weigher, names = weight_column(table, options), [column.name for column in table.columns]
        kept = set(names if options.keep is None else table.names_of(options.keep))
        kept = kept.difference(table.names_of(options.drop))
        dropped = [name for name in names if name not in kept and name != weigher]
        if options.lags or options.unit is not None or any(getattr(table.index, "names", ())):
            table = with_index(table)
        roles = _named_roles(table, options, weigher)
        if options.unit is None and not options.independent:
            taken = {*told, *dropped, weigher, *roles.values()}
            if (unit := id_column(table, taken, is_panel=bool(options.lags))) is not None:
                roles["unit"] = unit
        if options.lags and options.time is None:
            timed = options.model_copy(update={"unit": roles.get("unit")})
            if (time := time_column(table, timed, [weigher, *roles.values()])) is not None:
                roles["time"] = time
        self._table, self._options, self._roles = table, options, roles
        reasons = {name: ROLES[role] for role, name in roles.items()}
        self.unread = dict.fromkeys(dropped, "dropped") | reasons
        """The columns whose cells need no cleaning, each with the reason."""
        self.left_out = self.unread | ({} if weigher is None else {weigher: "the rows' weights"})
        """Those and the weights, which are no variables."""

    def applied(self, data: Dataset, rows: np.ndarray) -> tuple[Dataset, list[str]]:
        """The dataset of these rows of the table, with its experiments and lags, and notices."""
        table, options = self._table, self._options
        data, rows, notices = with_experiments_for_learning(data, table, options, rows)
        data, rows, of_groups = with_groups(data, table, options, rows, self._roles.get("unit"))
        schedule = self._schedule(rows) if options.lags else None
        if schedule:
            check_lags(data, schedule)
            data = with_baselines(data, schedule, options)
        data, of_strays = with_strays_marked(data, table.row_number(rows))
        if schedule:
            data = lagged_for_learning(data, schedule)
            notices += [notice_of_lags(data, schedule), *notice_of_baselines(data)]
        notices = [*of_groups, *notices, *notice_of_levels(data), *of_strays]
        return with_hidden(data, options.hidden), notices

    def _schedule(self, rows: np.ndarray) -> Schedule:
        timing = Timing(self._options.lags, self._roles.get("time"), self._roles.get("unit"))
        try:
            return Schedule.of(self._table, rows, timing, find_step=True)
        except DataError as error:
            if self._options.time is not None or timing.time is None:
                raise
            raise DataError(
                f"{error} To take the rows in the order that they are in, --drop {timing.time!r} "
                "or, if it is a frame's index, reset that."
            ) from None


def _named_roles(table: Table, options: TableOptions, weigher: Hashable) -> dict[str, Hashable]:
    """The column that each of the options in `ROLES` names."""
    named = {role: name for role in ROLES if (name := getattr(options, role)) is not None}
    roles = dict(zip(named, table.names_of(named.values()), strict=True))
    if len({weigher, *roles.values()}) <= len(roles):
        rivals = [*roles, "the weights"] if weigher in roles.values() else roles
        raise DataError(f"Give a different column to each of {' and '.join(rivals)}.")
    if not options.lags and "time" in roles:
        raise DataError("`time` says how to make lags. Give `lags` too.")
    if not options.lags and options.period:
        raise DataError("`period` is the length of a season in a series. Give `lags` too.")
    return roles
