"""Any score or test on series with a trend or a season that stays in their `Dataset`.

A category cannot be adjusted, so it gets its chance by the time as one more, unseen, parent.
So no series earns an arc by standing in for time.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.variable import Variable
from evobn.scoring.scorer import Scorer
from evobn.statistics.counter import Counter
from evobn.statistics.queries import NOBODY, Queries, ascending

QUARTILES = 0.25, 0.5, 0.75


def scorer_given_time(bind: Callable[[Counter], Scorer], counter: Counter) -> Scorer:
    """A scorer whose families have their children's chances."""
    if not keeps_time(counter.data):
        return bind(counter)
    data, unseen = _given_time(counter.data)
    return _GivenChances(bind(counter.of(data)), unseen)


def measured_given_time(
    measure: Callable[[Queries, Counter], np.ndarray], queries: Queries, counter: Counter
) -> np.ndarray:
    """A test's figures, given the chances of both variables."""
    if _given_time not in counter.bound:
        data, unseen = _given_time(counter.data)
        counter.bound[_given_time] = counter.of(data), unseen
    wider, unseen = counter.bound[_given_time]
    x, y = queries.children[queries.groups], queries.added
    conditions = np.column_stack([queries.bases[queries.groups], unseen[x], unseen[y]])
    return measure(Queries.each(x, conditions)._replace(added=y), wider)


def keeps_time(data: Dataset) -> bool:
    """Whether the baselines have left some trend or season in the table."""
    timing = data.timing
    return bool(timing and timing.chances and data.ticks is not None)


def _given_time(data: Dataset) -> tuple[Dataset, np.ndarray]:
    """The table with the chances as further variables, and the number of each variable's."""
    timing, ticks, recorded = data.timing, data.ticks, data.unadjusted()
    assert timing is not None
    assert ticks is not None
    variables, codes, numbers = list(data.variables), list(data.codes), dict(data.numbers)
    # Of a category's states, the one that moves most is kept.
    chances = {c.name: c for c in sorted(timing.chances, key=lambda c: c.at(ticks).var())}
    moving = {baseline.name: baseline for baseline in timing.baselines if baseline.moves}
    unseen = np.full(len(variables), NOBODY)
    for v, name in enumerate(data.names):
        baseline = timing.baseline_of[name][0] if name in timing.baseline_of else None
        if baseline and baseline.name in chances:
            # Adjusted, the rows of a heap would spell out the time.
            numbers[name], codes[v] = recorded.numbers[name], recorded.codes[v]
        if course := chances.get(name, moving.get(name)):
            unseen[v], title = len(variables), f"the chance of {name} by the time"
            x = numbers[title] = course.at(ticks)
            cuts = tuple(np.unique(np.quantile(x, QUARTILES)).tolist())
            bins = tuple(map(str, range(len(cuts) + 1)))
            variables.append(Variable(title, bins, cuts, kind="measurement"))
            codes.append(np.searchsorted(cuts, x))
    wider = replace(
        data,
        variables=tuple(variables),
        codes=np.array(codes, np.int16),
        numbers=numbers,
        timing=replace(timing, chances=()),
    )
    return wider, unseen


class _GivenChances(Scorer):
    def __init__(self, scorer: Scorer, unseen: np.ndarray) -> None:
        self._scorer, self._unseen = scorer, unseen

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        bases = ascending(np.column_stack([queries.bases, self._unseen[queries.children]]))
        return self._scorer(queries._replace(bases=bases), only_gains)
