"""Holds a run to a budget, and charges it for nothing but its own search."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Any, Literal

import pandas as pd
from numba.core import event

from evobn.clock import Clock, Stopwatch, listener
from evobn.components.recipes import Recipe
from evobn.components.stop_rules import Stop
from evobn.errors import listed

FAIR_SHARE = (0.9, 1.25)
"""A run that used less or more of its budget than this is pointed out."""


@dataclass(frozen=True)
class Budget:
    """What each run may spend."""

    measure: Literal["seconds", "evaluations", "families"]
    amount: float
    time_limit: float | None = None
    """Beside a budget of another measure."""

    @property
    def seconds(self) -> float | None:
        """The limit on time, whether it is the budget or stands beside it."""
        return self.amount if self.measure == "seconds" else self.time_limit

    def __str__(self) -> str:
        beside = f" within {self.time_limit:,.10g} seconds" if self.time_limit else ""
        return f"{self.amount:,.10g} {self.measure}{beside}"


def without_limits(recipe: Recipe, budget: Budget) -> Recipe:
    """Lift the limits of a plain `Stop`. Any other rule is part of the algorithm, and stays."""
    # The clock ends the run. A limit just past its budget ends only a search that spends nothing.
    limit: dict[str, Any] = {budget.measure: budget.amount + 1}
    return recipe.replace(stop=Stop(**limit)) if type(recipe.stop) is Stop else recipe


class Meter(Clock):
    """A clock with a study's budget, which leaves out Numba's work."""

    def __init__(self, budget: Budget | None) -> None:
        self._stopwatch = Stopwatch()
        super().__init__(budget.seconds if budget else None)
        if budget and budget.measure != "seconds":
            self.budget = {budget.measure: int(budget.amount)}

    def now(self) -> float:
        return self._stopwatch.now()

    def restarted(self) -> AbstractContextManager[object]:
        """Begin at zero, for a block in which time stands still while Numba loads or compiles."""
        self.started, self.work = self.now(), dict.fromkeys(self.work, 0)
        pausing = listener(self._stopwatch.pause, self._stopwatch.resume)
        return event.install_listener("numba:compiler_lock", pausing)


def unlike_work(table: pd.DataFrame, budget: Budget | None) -> pd.Series:
    """For each run, why its work is not like the others', or else nothing."""
    why = pd.Series("", table.index, object)
    if budget is None:
        return why
    (least, most), used = FAIR_SHARE, table["budget_used"]
    if budget.measure == "evaluations":
        work = table.groupby(["data", "recipe"])["families"].transform("mean")
        lightest = work.where(used >= least).groupby(table["data"]).transform("min")
        why[work > 2 * lightest] = "asked for over twice the family scores of another entrant"
    why[used < least] = f"ended with less than {least:.0%} of the budget"
    why[used > most] = f"spent more than {most:.0%} of the budget"
    if budget.time_limit:
        why[table["stopped"] == "time limit"] = "met the time limit before the budget was spent"
    why[used.isna()] = "call an outside learner, which cannot be held to the budget"
    return why.where(table["error"].isna(), "")


def unequal(table: pd.DataFrame) -> list[str]:
    """Name the entrants whose work was not like the others', once for each reason."""
    marked = table[table["unlike"] != ""].groupby("unlike", sort=False)["recipe"]
    return [f"Unlike work: runs of {listed(recipes.unique())} {why}." for why, recipes in marked]
