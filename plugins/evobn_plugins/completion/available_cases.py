"""Scores on the observed cells alone, and the baseline scheme, which fills nothing."""

from collections.abc import Callable
from dataclasses import replace
from math import log
from typing import cast

import numpy as np

import evobn
from evobn import Round, Run
from evobn.kit import (
    MISSING,
    NOBODY,
    Columns,
    Modelling,
    Moments,
    Parents,
    Queries,
    Tables,
    normal_scores,
    on_available_rows,
)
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


class PairwiseBic(evobn.DecomposableScore):
    """What lines gain in BIC, if each correlation is read from the rows that have its pair.

    It is as quick as on a table without holes. Each column counts by its normal scores, since the
    correlations of skewed ones hang on a few cells, which some pairs lack.
    """

    def bind(self, data: evobn.Dataset) -> Callable[[Queries], np.ndarray]:
        correlations, size = _pairwise_correlations(data)
        # Read from different rows, they need not agree. A ridge of the size of their errors keeps
        # such a disagreement from passing for a perfect fit.
        ridge = (1 / size - 1 / max(data.sample_size, size)) ** 0.5
        np.fill_diagonal(correlations, 1 + ridge)
        moments, price = Moments(np.ones(1), correlations[None]), log(size) / 2

        def scores(queries: Queries) -> np.ndarray:
            left = moments.residuals(queries).unexplained[:, 0].clip(ridge)
            return -size / 2 * np.log(left / (1 + ridge)) - price * queries.sizes()

        return scores


def _pairwise_correlations(data: evobn.Dataset) -> tuple[np.ndarray, float]:
    """With the weight of the rows that a pair usually has."""
    is_seen = data.codes != MISSING
    weights, roots = is_seen * data.row_weights, np.sqrt(data.row_weights)
    columns, cells = Columns(data, Modelling(())), np.zeros(is_seen.shape)
    for variable, seen in enumerate(is_seen):
        tally, x = columns.profile(variable).tally, data.column(variable)[seen]
        cells[variable, seen] = np.interp(x, tally.values, normal_scores(tally.midranks))
    cells -= (np.vecdot(cells, weights) / weights.sum(axis=1).clip(1e-30))[:, None]
    cells *= is_seen & ~data.is_constant[:, None]
    weighted, seen = cells * roots, is_seen * roots
    shared, squares = seen @ seen.T, weighted**2 @ is_seen.T
    size = max(float(np.median(shared)), 2)
    # A pair with fewer rows is shrunk, until chance gives it no more than the others.
    shrinkage = np.sqrt(np.minimum(shared / size, 1))
    norms = np.sqrt(squares).clip(1e-150)
    return weighted @ weighted.T * shrinkage / (norms * norms.T), size
