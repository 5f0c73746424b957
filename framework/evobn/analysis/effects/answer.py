"""An estimated effect, and how it reads."""

from collections.abc import Hashable
from dataclasses import dataclass
from math import floor, log10
from typing import Any

import pandas as pd

from evobn.data.spelling import told_apart
from evobn.graphs.named import NamedArc

ASSUMPTION = "This reads the arcs as causes, and assumes that no hidden common cause is left out."


@dataclass(frozen=True, repr=False, eq=False)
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
    estimate: float
    """In the graph as it is drawn."""
    low: float
    """The lower end of the interval, which spans those of all the `alternatives`."""
    high: float
    """Its upper end."""
    level: float
    """The confidence level of the interval."""
    means: tuple[float, float]
    """The outcome under each of the values."""
    adjust: list[Hashable]
    """The adjustment set: the variables that were held fixed to remove confounding."""
    rows: int
    """How many rows the estimate rests on."""
    has_path: bool
    """Whether a directed path leads from the cause to the outcome."""
    alternatives: pd.DataFrame
    """A row for each effect that the equivalent graphs allow, with the `arcs` that give it."""
    unsettled: list[NamedArc]
    """The reversible arcs whose directions would settle which alternative holds."""
    notes: list[str]
    """What else the user should know, in sentences."""

    @property
    def range(self) -> tuple[float, float]:
        """The least and the greatest estimate over the equivalent graphs."""
        return float(self.alternatives["estimate"].min()), float(
            self.alternatives["estimate"].max()
        )

    def figures(self) -> list[str]:
        """The effect, as lines of text."""
        what = f"the mean of {self.outcome}"
        if self.state is not None:
            what = f"P({self.outcome} = {self.state})"
        first, second = told_apart(*self.values)
        interval = f"{100 * self.level:g}% interval {self._span(self.low, self.high)}"
        lines = [f"Effect of setting {self.cause} to {second}, not {first}, on {what}"]
        if self.unsettled:
            lines.append(f"  {self._span(*self.range)} over the equivalent graphs, {interval}")
            lines += [
                f"  if {', '.join(f'{a} -> {b}' for a, b in own['arcs'])}: "
                f"{self._figure(own['estimate'])} ({self._span(own['low'], own['high'])}), "
                f"{_adjusting(own['adjust']) if own['has_path'] else 'with no path'}"
                for own in self.alternatives.to_dict("records")
            ]
        else:
            lines.append(f"  {self._figure(self.estimate)}, {interval}")
            if self.has_path:
                before, after = map(self._figure, self.means)
                lines.append(
                    f"  from {before} to {after}, {_adjusting(self.adjust)}, on {self.rows:,} rows"
                )
        return lines

    def cautions(self) -> list[str]:
        """What it rests on."""
        return [*self.notes, ASSUMPTION]

    def _figure(self, number: float) -> str:
        """To a hundredth of the interval's width, or so."""
        width = self.high - self.low or abs(number) or 1
        return f"{number:,.{min(max(2 - floor(log10(width)), 0), 12)}f}" if number else "0"

    def _span(self, low: float, high: float) -> str:
        return f"{self._figure(low)} to {self._figure(high)}"

    def __repr__(self) -> str:
        return "\n".join([*self.figures(), *self.cautions()])


def _adjusting(names: list[Hashable]) -> str:
    return f"adjusted for {', '.join(map(str, names))}" if names else "with no adjustment"
