"""Holds a run to a budget, and charges it for nothing but its own search."""

from __future__ import annotations

import threading
from copy import deepcopy
from dataclasses import dataclass
from time import perf_counter
from typing import Any, Literal

from numba.core import event

from evobn.components.recipes import Recipe
from evobn.components.stopping import Stop, StopRule
from evobn.engine.clock import Clock, Halted
from evobn.engine.concluding import answer_of
from evobn.engine.run import Run
from evobn.graphs.dag import Dag

IDLE_GENERATIONS = 200
"""A search that spends nothing of its budget for this long has run out of things to try."""


@dataclass(frozen=True)
class Budget:
    """What each run may spend."""

    measure: Literal["seconds", "evaluations", "families"]
    amount: float

    def __str__(self) -> str:
        return f"{self.amount:,.10g} {self.measure}"

    def used_by(self, run: Run) -> float:
        """The share that the run has spent."""
        return getattr(run.spent(), self.measure) / self.amount


class UntilSpent(StopRule):
    """Stands in for a recipe's `Stop`, and leaves it to the clock to end the run."""

    own: Stop
    budget: Budget

    def reason(self, run: Run) -> str | None:
        """Stop only a search that would never spend its budget."""
        used = self.budget.used_by(run)
        latest = run.state(self, lambda: {"used": used, "generation": run.generation})
        if used > latest["used"]:
            latest.update(used=used, generation=run.generation)
        if run.generation - latest["generation"] < IDLE_GENERATIONS:
            return None
        return f"no {self.budget.measure} spent in {IDLE_GENERATIONS} generations"

    @property
    def horizon(self) -> int | None:
        """Schedules keep the pace that the recipe set."""
        return self.own.horizon


def unleashed(recipe: Recipe, budget: Budget) -> Recipe:
    """Lift the limits of a plain `Stop`. Any other rule is part of the algorithm, and stays."""
    if type(recipe.stop) is not Stop:
        return recipe
    return recipe.replace(stop=UntilSpent(own=recipe.stop, budget=budget))


class Meter(Clock):
    """A clock that can be paused, and that halts its run when the budget is spent."""

    def __init__(self, run: Run, budget: Budget | None) -> None:
        """Take the place of the run's clock, and start from zero."""
        super().__init__(budget.amount if budget and budget.measure == "seconds" else None)
        self._run, self._budget = run, budget
        self._pauses = 0
        self._paused_at = 0.0
        self._pausing = threading.Lock()
        run.clock = self

    @property
    def seconds(self) -> float:
        """The time so far, less the pauses."""
        return (self._paused_at if self._pauses else perf_counter()) - self.started

    def check(self) -> None:
        """Halt inside a generation too, so that a long one cannot overspend by much."""
        if self.is_armed and self._budget and self._budget.used_by(self._run) >= 1:
            raise Halted("budget spent")
        super().check()

    def pause(self) -> None:
        """Stop the time until the matching `resume`."""
        with self._pausing:
            if not self._pauses:
                self._paused_at = perf_counter()
            self._pauses += 1

    def resume(self) -> None:
        """Let the time go on."""
        with self._pausing:
            if self._pauses == 1:
                self.started += perf_counter() - self._paused_at
            self._pauses = max(self._pauses - 1, 0)

    def peek(self) -> Dag:
        """The run's graph as it stands. The run pays nothing for it, and gains no warm cache."""
        self.pause()
        run = self._run
        twin = Run(run.source, run.recipe, run.settings, run.catalogue, self)
        caches = ("_caches", "counter", "families")
        vars(twin).update({key: value for key, value in vars(run).items() if key not in caches})
        twin.rng, twin.notices = deepcopy(run.rng), list(run.notices)
        twin.states, twin.lasting_states = dict(run.states), dict(run.lasting_states)
        dag = answer_of(twin).dag
        self.resume()
        return dag

    def excusing_kernels(self) -> Any:
        """A block in which the time stands still while Numba loads or compiles a kernel."""
        return event.install_listener("numba:compiler_lock", _Pauser(self))


class _Pauser(event.Listener):
    def __init__(self, meter: Meter) -> None:
        self._meter = meter

    def on_start(self, _event: object) -> None:
        self._meter.pause()

    def on_end(self, _event: object) -> None:
        self._meter.resume()
