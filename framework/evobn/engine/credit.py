"""Which operator did what: the rows of `result.operators`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from math import nan
from time import perf_counter
from typing import Any

from evobn.components.base import Component
from evobn.components.individual import Individual
from evobn.components.operators import Operator
from evobn.engine.state import Tally

ANCESTORS = "ancestors by "
"""Before an operator's label, it names a column of the history."""

Measure = Callable[[list[Any]], Sequence[float]]
"""Scores genomes for the books alone, with NaN where that would not be nearly free."""


class Ledger:
    """Keeps a tally for each operator. Two that differ in a parameter get a row each."""

    def __init__(self, parts: Iterable[Component], tallies: dict[str, Tally]) -> None:
        self.tallies = tallies
        self.at_work: list[str] = []
        """The operators that are being applied, the innermost last."""
        self._operators = [part for part in parts if isinstance(part, Operator)]
        self._labels = {id(one): self._label(one) for one in self._operators}

    @contextmanager
    def working(self, operator: Operator) -> Iterator[str]:
        """Count a call and its time. Give the operator's label."""
        label = self._labels.get(id(operator)) or self._label(operator)
        tally = self.tallies.get(label) or self.tallies.setdefault(label, Tally())
        self.at_work.append(label)
        started = perf_counter()
        try:
            yield label
        finally:
            self.at_work.pop()
            seconds = perf_counter() - started
            tally.calls, tally.seconds = tally.calls + 1, tally.seconds + seconds
            if self.at_work:
                self.tallies[self.at_work[-1]].seconds -= seconds

    def credit(self, children: list[Individual], margin: float, measure: Measure) -> None:
        """Credit the makers of children that have just been scored, and close their lineage."""
        winning: list[Individual] = []
        for child in children:
            if not child.maker and self.at_work:
                child.maker = self.at_work[-1]
            steps = lineage(child)
            child.ancestry = ancestry = dict(child.ancestry)
            for step in steps:
                self.tallies[step.maker].evaluated += 1
                if not step.sources or step.genome != _as_given(step.sources[0]).genome:
                    ancestry[step.maker] = ancestry.get(step.maker, 0) + 1
            if child.score > child.parent_score + margin:
                winning += steps
        if winning:
            self._credit_gains(winning, margin, measure)
        for child in children:
            child.maker, child.sources = "", ()

    def _credit_gains(self, steps: list[Individual], margin: float, measure: Measure) -> None:
        """Compare what each step made with what it was given."""
        inputs = [list(map(_as_given, step.sources)) for step in steps]
        everyone = [*steps, *(one for sources in inputs for one in sources)]
        scores = {id(one.genome): one.score for one in everyone if one.is_evaluated}
        unknown = {id(one.genome): one.genome for one in everyone if id(one.genome) not in scores}
        if unknown:
            scores.update(zip(unknown, measure(list(unknown.values())), strict=True))
        for step, given in zip(steps, inputs, strict=True):
            if all(step.genome != one.genome for one in given):
                made = scores[id(step.genome)]
                is_gain = all(made > scores.get(id(one.genome), nan) + margin for one in given)
                tally = self.tallies[step.maker]
                tally.improved += is_gain
                tally.assisted += not is_gain

    def _label(self, operator: Operator) -> str:
        """Its name, and the parameters in which it differs from others of that name."""
        namesakes = [one for one in self._operators if one.name == operator.name]
        others = [one.describe() for one in namesakes if one is not operator]
        shown = []
        for key, value in operator.describe().items() if others else ():
            if unlike := [other.get(key) for other in others if other.get(key) != value]:
                # A nested component goes by its name, if that tells it from the others.
                is_enough = _name_of(value) not in map(_name_of, unlike)
                shown.append(f"{key}={_name_of(value) if is_enough else value}")
        return f"{operator.name}({', '.join(shown)})" if shown else operator.name


def lineage(child: Individual) -> list[Individual]:
    """What each operator made on the way to a child from an evaluated ancestor, the last first."""
    steps, one = [child] if child.maker else [], child
    while one.sources and (one := one.sources[0]).score != one.score:
        if one.maker:
            steps.append(one)
    return steps


def _as_given(one: Individual) -> Individual:
    """The individual that an operator got, behind any drafts that it made of it."""
    while not one.maker and one.sources:
        one = one.sources[0]
    return one


def _name_of(described: Any) -> Any:
    return described.get("name", described) if isinstance(described, dict) else described
