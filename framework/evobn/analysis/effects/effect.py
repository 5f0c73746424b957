"""An estimated effect, and how it reads."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from math import floor, log10, nan
from typing import Any

import pandas as pd

from evobn.data.spelling import told_apart
from evobn.errors import DataError
from evobn.graphs.named import NamedArc
from evobn.graphs.weighted import FIRM

MOST_SHOWN = 6


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Effect:
    """How the outcome changes when the cause is set to the second of `values`, not the first."""

    cause: Hashable
    """The variable that is set."""
    outcome: Hashable
    """The variable whose change is estimated."""
    values: tuple[Any, Any]
    """The two values of the cause."""
    state: str | None
    """The state whose probability is compared, or None for the outcome's mean."""
    given: dict[Hashable, Any]
    """The subgroup, if there is one."""
    among: str
    """The rows that it is averaged over: `all`, `treated` or `untreated`."""
    estimate: float = 0.0
    """The total effect, if the cause comes before the outcome."""
    std_error: float = 0.0
    """Of the estimate, with its adjustment set and its model taken as right."""
    low: float = 0.0
    """The lower end of the interval, which covers the doubt about those and about the order."""
    high: float = 0.0
    """Its upper end."""
    level: float
    """The confidence level of the interval."""
    means: tuple[float, float] = (nan, nan)
    """The outcome under each of the values."""
    ratio: float = nan
    """For a probability, the risk ratio: the second of `means` over the first."""
    ratio_interval: tuple[float, float] = (nan, nan)
    """Its interval."""
    robustness: float = nan
    """A hidden confounder would have to explain this share of the variance that is left in both
    the cause and the outcome, to bring the estimate to 0."""
    adjust: list[Hashable] = field(default_factory=list)
    """The adjustment set: the variables that were held fixed to remove confounding."""
    rows: int = 0
    """How many rows the estimate rests on."""
    has_path: bool = False
    """Whether half of the graphs or more have a directed path from the cause to the outcome."""
    reverse: float
    """The share of the graphs that have one from the outcome to the cause."""
    alternatives: pd.DataFrame
    """A row for each effect that the graphs allow, with its `arcs` and its `weight`."""
    unsettled: list[NamedArc] = field(default_factory=list)
    """The arcs whose directions would settle which alternative holds."""
    notes: list[str]
    """What else the user should know, in sentences."""
    _curve: Callable[[Sequence[Any] | None], pd.DataFrame] | None = None

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest estimate among the `alternatives`."""
        estimates = [self.estimate, *self.alternatives["estimate"].tolist()]
        return min(estimates), max(estimates)

    def curve(self, values: Sequence[Any] | None = None) -> pd.DataFrame:
        """The dose-response curve if the cause comes first, as `mean`, `low` and `high`.

        Args:
            values: Of the cause. By default they are its states, or run from its 5% to its 95%.
        """
        if self._curve is None:
            raise DataError(f"There is no curve. {self.notes[0]}")
        return self._curve(values)

    def headline(self) -> list[str]:
        """The note that the reverse order is firm, if it is."""
        return self.notes[: self.reverse >= FIRM]

    def figures(self) -> list[str]:
        """The effect, as lines of text."""
        what = f"the mean of {self.outcome}"
        if self.state is not None:
            what = f"P({self.outcome} = {self.state})"
        what += f", among the {self.among}" * (self.among != "all")
        what += "".join(f", given {name} = {value}" for name, value in self.given.items())
        first, second = told_apart(*self.values)
        is_open = self.rows > 0 and not self.alternatives["has_path"].all()
        orders = f" if {self.cause} comes first; in either order" * is_open
        interval = f"{orders}, {100 * self.level:g}% interval"
        lines = [
            f"Effect of setting {self.cause} to {second}, not {first}, on {what}",
            f"  {self._figure(self.estimate)}{interval} {self._span(self.low, self.high)}",
        ]
        if self.rows:
            means = self._span(*self.means)
            lines.append(f"  from {means}, {_adjusting(self.adjust)}, on {self.rows:,} rows")
        if self.rows and self.state is not None:
            low, high = self.ratio_interval
            lines.append(f"  risk ratio {self.ratio:.3g}{interval} {low:.3g} to {high:.3g}")
        lines += self._alternatives()
        if not self.low <= 0 <= self.high:
            lines.append(
                f"  to undo it, a hidden confounder must explain {self.robustness:.0%} of the "
                "variance left in each of the two"
            )
        return lines

    def cautions(self) -> list[str]:
        """What it rests on."""
        assumption = (
            f"This assumes that {self.cause} comes before {self.outcome}, that the arcs are "
            "causes, and that no hidden common cause is left out."
        )
        return [*self.notes[len(self.headline()) :], *[assumption] * bool(self.rows)]

    def _alternatives(self) -> Iterator[str]:
        rows = self.alternatives.to_dict("records") if self.unsettled else []
        if max(len(rows), 2 * len(self.unsettled)) > MOST_SHOWN:
            yield f"  {self._span(*self.range)} over the {len(rows)} alternatives"
            return
        for row in rows:
            details = f" ({self._span(row['low'], row['high'])}), {_adjusting(row['adjust'])}"
            arcs = ", ".join(f"{a} -> {b}" for a, b in row["arcs"])
            yield f"  if {arcs}: {self._figure(row['estimate'])}{details * row['has_path']}"

    def _figure(self, number: float) -> str:
        """To a hundredth of the interval's width, or so."""
        width = self.high - self.low or abs(number) or 1
        return f"{number:,.{min(max(2 - floor(log10(width)), 0), 12)}f}" if number else "0"

    def _span(self, low: float, high: float) -> str:
        return f"{self._figure(low)} to {self._figure(high)}"

    def __repr__(self) -> str:
        return "\n".join([*self.headline(), *self.figures(), *self.cautions()])


def _adjusting(names: list[Hashable]) -> str:
    return f"adjusted for {', '.join(map(str, names))}" if names else "with no adjustment"
