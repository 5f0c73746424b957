"""Any score or test on rows that belong together.

What changes is judged within the units, and what never does on one row for each unit.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property
from math import log
from typing import Any

import numpy as np

from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.bins import Measurement, bin_names
from evobn.data.variable import Variable
from evobn.graphs.dag import Parents
from evobn.models.deviations import Deviations, Worth
from evobn.scoring.levels import LevelRegressions
from evobn.scoring.scorer import Scorer
from evobn.statistics.counter import Counter
from evobn.statistics.queries import NOBODY, Queries, ascending

MOST_MEDIATED = 3
SAVING = 2.0
"""The most that a family earns by making a static parent needless, or pays for the opposite."""


def bound(score: Any, counter: Counter) -> Scorer:
    """A `DecomposableScore` on the counter's rows, whether or not they belong together."""
    return score.scorer(counter) if counter.data.groups is None else UnitScorer(score, counter)


class UnitTables:
    """The two tables that stand for one with groups. Each has all its variables."""

    def __init__(self, fitness: Any, counter: Counter) -> None:
        self._counter, self._reads_units, data = counter, fitness.reads_units, counter.data
        self.deviations = Deviations(data, is_linear=not fitness.reads_units)
        self.is_static = np.append(data.is_static, False)
        self._series = np.append(data.series, NOBODY)

    @property
    def worth(self) -> Worth:
        """Of a row within its unit, as the fitness reads it."""
        is_evened = self._reads_units and self.deviations.has_levels.any()
        return self.deviations.evened[1] if is_evened else self.deviations.worth

    def within(self, worth: float) -> Counter:
        """All the rows, without their levels, and weighted by that `worth`."""
        data = self._counter.data
        if self.deviations.has_levels.any():
            if self._reads_units:
                return self._counter.of(data)
            data = _without_levels(data, self.deviations)
        weights = data.weights if worth == 1 else data.row_weights * worth
        return self._counter.of(replace(data, weights=weights, groups=None, unit=None))

    @cached_property
    def _tested_within(self) -> Counter:
        return self.within(self.deviations.worth.least)

    @cached_property
    def between(self) -> Counter:
        """One row for each unit, in which a variable that changes is its mean."""
        return self._counter.of(_by_unit(self._counter.data, self.deviations))

    def changing(self, variables: np.ndarray) -> np.ndarray:
        """With `NOBODY` in the place of each static one."""
        return np.where(self.is_static[variables], NOBODY, variables)

    def apart_from(self, variables: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Rows of `variables` without the other steps of a series, whose means are all but one."""
        return np.where(self._series[variables] == self._series[others, None], NOBODY, variables)

    def tested(self, measure: Callable[[Queries, Counter], np.ndarray], asked: Queries) -> Any:
        """A test's figures: between the units if x or y is static, and otherwise within them."""
        (x, bases, groups, y), figures = asked, np.empty((len(asked.added), 4))
        is_between = self.is_static[x[groups]] | self.is_static[y]
        if not is_between.all():
            within = asked._replace(bases=ascending(self.changing(bases)))
            figures[~is_between] = measure(within.only(~is_between), self._tested_within)
        if is_between.any():
            given = self.apart_from(self.apart_from(bases[groups], x[groups]), y)
            between = Queries(x[groups], ascending(given), np.arange(len(y)), y)
            figures[is_between] = measure(between.only(is_between), self.between)
        return figures


class UnitScorer(Scorer):
    """A family that changes scores within the units, plus what its static parents gain between.

    So columns that share only their levels earn nothing by an arc.
    """

    def __init__(self, score: Any, counter: Counter) -> None:
        self._score, self._data, self._tables = score, counter.data, UnitTables(score, counter)
        worth, is_static = self._tables.worth, self._tables.is_static
        self._within: Scorer = score.scorer(self._tables.within(worth.usual))
        self._size, self._tied = counter.data.sample_size * worth.usual, cache(self._tied_gain)
        # An erratic pair's gain is inflated, so its arc pays as many times the usual price.
        # Deflating the gain instead would favour one of two equivalent graphs.
        slopes = np.bincount(self._tables.deviations.owners, minlength=len(is_static) - 1)
        prices = np.outer(slopes, slopes) * log(max(self._size, 2)) / 2 + log(len(slopes))
        surcharges = (worth.excess - 1) * prices
        self._surcharges = np.pad(surcharges, (0, 1)) if surcharges.any() else None

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        scorer = self._with_static if self._tables.is_static.any() else self._within
        scores = scorer(queries, only_gains)
        if self._surcharges is not None:
            children, parents = queries.arrays()
            scores = scores - self._surcharges[children[:, None], parents].sum(axis=1)
        return scores

    def _with_static(self, queries: Queries, only_gains: bool) -> np.ndarray:
        is_static, scores = self._tables.is_static, np.empty(len(queries.added))
        children, parents = queries.arrays()
        changes = ~is_static[children]
        bases, added = self._tables.changing(queries.bases), self._tables.changing(queries.added)
        within = queries._replace(bases=ascending(bases), added=added)
        for scorer, asked, due, may_skip in (
            (self._between, queries, ~changes, only_gains),
            (self._within, within, changes & (within.added >= 0), only_gains),
            (self._within, within, changes & (within.added < 0), False),
        ):
            if due.any():
                scores[due] = scorer(asked.only(due), may_skip)
        if (due := changes & (scores > -np.inf)).any():
            children, parents = children[due], parents[due]
            static = np.where(is_static[parents], parents, NOBODY)
            scores[due] += self._gains(children, static[:, :0], static)
            scores[due] += self._mediated(children, parents, static)
            scores[due] -= self._opened(children, parents)
        return scores

    def _opened(self, children: np.ndarray, parents: np.ndarray) -> np.ndarray:
        """What a parent's static cause gains only beside that parent, which is then a collider."""
        parents, debit = self._tables.apart_from(parents, children), np.zeros(len(children))
        known = np.hstack([parents, self._causes[children]])
        for causes in np.append(self._causes[:, 0], NOBODY)[parents.T]:
            causes = np.where((causes[:, None] == known).any(axis=1), NOBODY, causes)
            debit = np.maximum(debit, self._gains(children, parents, causes[:, None]))
        return debit.clip(0, SAVING)

    def _mediated(self, children: np.ndarray, parents: np.ndarray, static: np.ndarray) -> Any:
        """What static columns would gain, and no longer do beside the means of these parents.

        Without it, a static cause would get an arc to all that it acts on through other columns.
        """
        lacking = self._causes[children]
        lacking = np.where((lacking[:, :, None] == static[:, None]).any(axis=2), NOBODY, lacking)
        others, credit = self._tables.apart_from(parents, children), np.zeros(len(children))
        if (due := (lacking >= 0).any(axis=1) & (others != static).any(axis=1)).any():
            children, lacking, parents = children[due], lacking[due], np.sort(parents[due])
            alone, beside = (self._gains(children, base[due], lacking) for base in (static, others))
            # If the levels go together, the slopes between the units are not those of the effects.
            for place in np.flatnonzero(beside > 0):
                family = children[place], tuple(parents[place]), tuple(lacking[place])
                beside[place] -= self._tied(*family)
            credit[due] = alone - np.where(beside > -np.inf, beside.clip(-SAVING), np.inf)
        return credit.clip(0)

    def _tied_gain(self, child: int, parents: Parents, added: Parents) -> float:
        """What static columns' lines seem to gain beside some means, only since levels are tied."""
        # As in the score between the units, a child's means are not judged beside its lags'.
        others = tuple(self._tables.apart_from(np.array([parents]), np.array([child]))[0])
        between = self._levels.by_slopes_between(child, others, added)
        return max(between - self._levels.by_slopes_within(child, parents, added), 0)

    @cached_property
    def _levels(self) -> LevelRegressions:
        return LevelRegressions(self._data, self._tables.deviations, self._size)

    @cached_property
    def _causes(self) -> np.ndarray:
        """For each variable, the few static columns that gain most as its only parent."""
        (static,), size = self._tables.is_static.nonzero(), len(self._tables.is_static) - 1
        parents = np.tile(static, size)[:, None]
        children = np.arange(size).repeat(len(static))
        parents[self._tables.is_static[children]] = NOBODY
        gains = self._gains(children, parents[:, :0], parents).reshape(size, -1)
        best = np.argsort(-gains, stable=True)[:, :MOST_MEDIATED]
        return np.where(np.take_along_axis(gains, best, 1) > 0, static[best], NOBODY)

    def _gains(self, children: np.ndarray, bases: np.ndarray, added: np.ndarray) -> np.ndarray:
        """Of further parents, between the units."""
        gains, due = np.zeros(len(children)), (added >= 0).any(axis=1)
        if due.any():
            larger, smaller = (
                self._between(Queries.each(children[due], parents[due]))
                for parents in (np.hstack([bases, added]), bases)
            )
            gains[due] = larger - np.where(smaller > -np.inf, smaller, np.inf)
        return gains

    @cached_property
    def _between(self) -> Scorer:
        return self._score.scorer(self._tables.between)


def _without_levels(data: Dataset, deviations: Deviations) -> Dataset:
    """A measurement gets its deviations. For counts, each unit gets the same mix of states."""
    assert data.groups is not None
    codes, numbers, rng = data.codes.copy(), dict(data.numbers), np.random.default_rng(0)
    for variable in np.unique(deviations.owners[~data.is_static[deviations.owners]]).tolist():
        name, (seen,) = data.names[variable], np.nonzero(codes[variable] != MISSING)
        x, groups = data.column(variable), data.groups[seen]
        if name in numbers:
            line = deviations.lines[deviations.owners.searchsorted(variable)]
            numbers[name] = x = np.where(np.isnan(x), x, np.nanmean(x) + np.nanstd(x) * line)
        elif not deviations.has_levels[data.series[variable]]:
            continue
        order, sizes = np.lexsort((rng.random(len(seen)), x[seen], groups)), np.bincount(groups)
        ranks = np.arange(len(seen)) - (sizes.cumsum() - sizes)[groups[order]]
        shares = (ranks + rng.random(len(seen))) / sizes[groups[order]]
        pooled = np.sort(codes[variable, seen])
        codes[variable, seen[order]] = pooled[(shares * len(seen)).astype(int)]
    return replace(data, codes=codes, numbers=numbers)


def _by_unit(data: Dataset, deviations: Deviations) -> Dataset:
    assert data.groups is not None
    groups, sizes = data.groups, np.bincount(data.groups)
    variables, codes, numbers = [], [], {}
    for index, variable in enumerate(data.variables):
        if data.is_measurement[index]:
            (means,) = deviations.means(data.column(index)[None])
        elif data.is_static[index]:
            variables.append(variable)
            codes.append(np.full(len(sizes), MISSING))
            np.maximum.at(codes[-1], groups, data.codes[index])
            continue
        else:  # the contrast in which the units differ most
            means = deviations.means(deviations.recorded[deviations.owners == index])
            means = np.vstack([means, np.zeros(len(sizes))])
            means = np.linalg.eigh(np.nan_to_num(means) @ np.nan_to_num(means).T)[1][:, -1] @ means
        digits = 10 - int(np.log10(np.fmax.reduce(abs(data.column(index)), initial=0) or 1))
        numbers[variable.name] = means = means.round(digits)  # or equal means would seem to differ
        tally = np.unique(means[~np.isnan(means)], return_counts=True)
        cuts = (len(tally[0]) > 1 and Measurement(*tally).cuts()) or (0.0,)
        variables.append(Variable(variable.name, tuple(bin_names(cuts)), cuts, kind="measurement"))
        codes.append(np.where(np.isnan(means), MISSING, np.searchsorted(cuts, means)))
    weights = np.bincount(groups, data.weights) / sizes if data.sampling_weights else None
    return Dataset(
        tuple(variables),
        np.array(codes, np.int16),
        None if weights is None else weights / weights.mean(),
        sampling_weights=data.sampling_weights,
        numbers=numbers,
        is_set={name: np.bincount(groups, rows) == sizes for name, rows in data.is_set.items()},
    )
