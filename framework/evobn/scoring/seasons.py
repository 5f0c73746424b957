"""Any score on series whose trend or season cannot be taken out, as a category's cannot."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evobn.data.variable import Variable
from evobn.scoring.scorer import Scorer
from evobn.statistics.counter import Counter
from evobn.statistics.queries import NOBODY, Queries

QUARTILES = 0.25, 0.5, 0.75


def with_chances(bind: Callable[[Counter], Scorer], counter: Counter) -> Scorer:
    """A scorer that gives each such series its chance by the time as one more, unseen, parent.

    So no other series earns an arc by standing in for the time.
    """
    data = counter.data
    if (timing := data.timing) is None or not timing.chances or data.ticks is None:
        return bind(counter)
    recorded, named = data.unadjusted(), {own.name for own in timing.chances}
    variables, codes, numbers = list(data.variables), list(data.codes), dict(data.numbers)
    for v, name in enumerate(data.names):
        if name in data.shifts and timing.moving[name][0].name in named:
            # Adjusted, the rows of a heap would spell out the time.
            numbers[name], codes[v] = recorded.numbers[name], recorded.codes[v]
    unseen = np.full(len(variables), NOBODY)
    for chance in (own for own in timing.chances if own.name in data.names):
        unseen[data.names.index(chance.name)] = len(variables)
        x = numbers[name := f"the chance of {chance.name} by the time"] = chance.at(data.ticks)
        cuts = tuple(np.unique(np.quantile(x, QUARTILES)).tolist())
        variables.append(
            Variable(name, tuple(map(str, range(len(cuts) + 1))), cuts, kind="measurement")
        )
        codes.append(np.searchsorted(cuts, x))
    wider = replace(
        data, variables=tuple(variables), codes=np.array(codes, np.int16), numbers=numbers
    )
    return _Given(bind(counter.of(wider)), unseen)


class _Given(Scorer):
    def __init__(self, scorer: Scorer, unseen: np.ndarray) -> None:
        self._scorer, self._unseen = scorer, unseen

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        bases = np.column_stack([queries.bases, self._unseen[queries.children]])
        bases.view(np.uint64).sort(axis=1)  # as unsigned, the padding sorts last
        return self._scorer(queries._replace(bases=bases), only_gains)
