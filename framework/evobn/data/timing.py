"""How a table of series was lagged, and which of its variables are lags."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from evobn.data.baselines import Baseline

YEARS = range(1600, 2200)
"""The numbers that may be years."""


def lag_name(series: Hashable, lag: int) -> Hashable:
    """The variable that holds what a series was so many steps earlier."""
    return f"{series}_lag{lag}" if lag else series


def series_of(name: Hashable) -> str | None:
    """The series that a variable of this name would be a lag of, or None."""
    series, _, lag = str(name).rpartition("_lag")
    return series if lag.isdecimal() else None


def meant_by(name: Hashable, names: Sequence[Hashable]) -> list[Hashable]:
    """What a name in the user's knowledge stands for: `x*` is the column `x` and then its lags."""
    if not str(name).endswith("*") or name in names:
        return [name]
    return [series := str(name)[:-1], *(lag for lag in names if series_of(lag) == series)]


@dataclass(frozen=True)
class Timing:
    """It is saved with a network, which then reads new series in the same way."""

    lags: int
    time: Hashable = None
    """The column of times. Without one, the rows are in order."""
    unit: Hashable = None
    """The column that tells the series of a panel apart."""
    step: float = 1.0
    """From one time to the next: in the column's numbers, or in days."""
    skips_weekends: bool = False
    """Whether Monday is one day after Friday."""
    static: tuple[Hashable, ...] = ()
    """The columns of a panel that never change within a unit. They have no lags."""
    targets: tuple[Hashable, ...] = ()
    """The series that experiments set at times."""
    rows: int = 0
    """How many rows had all their lags."""
    baselines: tuple[Baseline, ...] = ()
    """What time explains of each series of measurements."""
    chances: tuple[Baseline, ...] = ()
    """The same of the chances of categories and heaps. No numbers are adjusted by them."""
    span: tuple[float, float] = 0, 0
    """The first and the last time of the training table, in steps."""

    @cached_property
    def baseline_of(self) -> dict[Hashable, tuple[Baseline, int]]:
        """For each such series and each of its lags, the baseline and how far back it is read."""
        lags = range(self.lags + 1)
        return {
            lag_name(baseline.name, lag): (baseline, lag)
            for baseline in self.baselines
            for lag in lags
        }

    @cached_property
    def moving(self) -> dict[Hashable, tuple[Baseline, int]]:
        """The same for just those that have a trend or a season."""
        return {name: source for name, source in self.baseline_of.items() if source[0].moves}

    def with_unit(self) -> "Timing":
        """That of a network which has the unit as a variable."""
        return replace(self, static=(*self.static, self.unit))

    def earlier(self, series: Hashable, lag: int, steps: int) -> tuple[Hashable, int]:
        """A series and its lag, so many steps earlier. What is static stays as it is."""
        return series, 0 if series in self.static else lag + steps

    def series_and_lags(self, names: Sequence[Hashable]) -> list[tuple[Hashable, int]]:
        """Of every variable, in order. One that is no lag is its own series, 0 steps back."""
        lags = self.sources(names)
        return [lags.get(name, (name, 0)) for name in names]

    def sources(self, names: Iterable[Hashable]) -> dict[Hashable, tuple[Hashable, int]]:
        """For each variable that is a lag, its series and how many steps back it looks."""
        known = dict.fromkeys(names)
        lags = ((series, lag) for series in known for lag in range(1, self.lags + 1))
        return {lag_name(*source): source for source in lags if lag_name(*source) in known}
