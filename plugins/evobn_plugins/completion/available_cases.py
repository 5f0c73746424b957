"""The baseline, which fills nothing."""

from dataclasses import replace
from typing import cast

import numpy as np

import evobn
from evobn import Round, Run
from evobn.kit import NOBODY, Parents, Queries, Tables, on_available_rows
from evobn_plugins.completion.missingness import notice_holes_not_at_random


class AvailableCases(evobn.Completion):
    """Count each family on the rows that have all its variables."""

    def next_round(self, run: Run) -> Round | None:
        if run.round:
            notice_holes_not_at_random(run)
            return None
        return on_available_cases(run, run.recipe.stop)


def on_available_cases(run: Run, stop: evobn.StopRule) -> Round:
    """A round on the table as it is."""
    fitness = run.recipe.fitness
    if isinstance(fitness, evobn.DecomposableScore):
        gain = GainOnAvailableCases if fitness.reads_counts else GainOnAvailableRows
        fitness = gain(score=fitness)
    return Round(run.table, fitness, stop)


class GainOnAvailableCases(evobn.Score):
    """What a score gains from a variable's parents, over having none, on the same rows.

    The score itself would favour the parents with most holes, since fewer rows cost less.
    """

    score: evobn.DecomposableScore

    def batch(self, tables: Tables) -> np.ndarray:
        starts, ones = np.append(0, tables.states.cumsum()), np.ones_like(tables.states)
        owners = np.arange(len(tables)).repeat(np.diff(tables.starts))
        states = (np.arange(len(owners)) - tables.starts[owners]) % tables.states[owners]
        cells = tables.cells[: len(owners)]
        children, bases, groups, added = tables.queries
        margins = replace(
            tables,
            cells=np.bincount(starts[owners] + states, cells, starts[-1]).astype(float),
            starts=starts,
            added_states=ones,
            configurations=ones.astype(float),
            parents=0 * ones,
            queries=Queries(children, bases[:, :0], groups, np.full_like(added, NOBODY)),
        )
        counted = cast(evobn.Score, self.score.over_counts)
        with counted.blamed():
            return np.asarray(counted.batch(tables) - counted.batch(margins))


class GainOnAvailableRows(evobn.DecomposableScore):
    """The same for a score that reads the rows themselves, which is bound anew for each family."""

    score: evobn.DecomposableScore

    def family(self, child: int, parents: Parents, data: evobn.Dataset) -> float:
        if not parents:
            return 0.0
        (joined, alone), _ = on_available_rows(data, self.score, child, [parents, ()])
        return -np.inf if np.isnan(joined) else joined - alone

    def family_work(self, data: evobn.Dataset) -> float:
        return 10 * super().family_work(data)
