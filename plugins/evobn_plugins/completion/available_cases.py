"""The baseline, which fills nothing."""

from dataclasses import replace

import numpy as np

import evobn
from evobn import Round, Run
from evobn.kit import Tables
from evobn_plugins.completion.missingness import notice_telling_holes


class AvailableCases(evobn.Completion):
    """Count each family on the rows that have all its variables."""

    def next_round(self, run: Run) -> Round | None:
        if run.round:
            notice_telling_holes(run)
            return None
        fitness = run.recipe.fitness
        if isinstance(fitness, evobn.Score):
            fitness = GainOnAvailableCases(score=fitness)
        return Round(run.table, fitness, run.recipe.stop)


class GainOnAvailableCases(evobn.Score):
    """What a score gains from a variable's parents, over having none, on the same rows.

    The score itself would favour the parents with most holes, since fewer rows cost less.
    """

    score: evobn.Score

    def batch(self, tables: Tables) -> np.ndarray:
        starts, ones = np.append(0, tables.states.cumsum()), np.ones_like(tables.states)
        owners = np.arange(len(tables)).repeat(np.diff(tables.starts))
        states = (np.arange(len(owners)) - tables.starts[owners]) % tables.states[owners]
        cells = tables.cells[: len(owners)]
        margins = replace(
            tables,
            cells=np.bincount(starts[owners] + states, cells, starts[-1]).astype(float),
            starts=starts,
            added_states=ones,
            configurations=ones.astype(float),
            parents=0 * ones,
        )
        with self.score.blamed():
            return np.asarray(self.score.batch(tables) - self.score.batch(margins))
