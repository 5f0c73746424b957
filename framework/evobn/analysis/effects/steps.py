"""The steps of time from a cause to the present, for an effect in a table with lags."""

from collections.abc import Hashable, Sequence
from dataclasses import replace

import networkx as nx
import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.timing import Timing, lag_name
from evobn.graphs.named import NamedArc


class Steps:
    """The cause is its `series`, `count` steps ago. Without lags there is only the present."""

    def __init__(self, data: Dataset, cause: Hashable) -> None:
        self._data, self._timing = data, data.timing or Timing(lags=0)
        self._lags = self._timing.sources(data.names)
        self.series, self.count = self._source(cause)

    def unrolled(self, arcs: list[NamedArc]) -> list[NamedArc]:
        """The arcs in each step. A static cause has acted on the earlier steps too."""
        if self.series in (static := self._timing.static):
            links = nx.DiGraph((self._source(a)[0], b) for a, b in arcs)
            reached = {a: nx.descendants(links, a) for a in static if a in links}
            return arcs + [
                (a, b) for a in reached for b in self._lags if self._lags[b][0] in reached[a]
            ]
        steps = range(self.count + 1)
        return [(self._earlier(a, step), self._earlier(b, step)) for a, b in arcs for step in steps]

    def order(
        self, before: list[Hashable], after: list[Hashable], names: Sequence[Hashable]
    ) -> tuple[set[int], set[int]]:
        """An order within the present step, moved to that of the cause. Later steps follow it."""
        later = {self._earlier(name, self.count) for name in after}
        later |= {lag_name(a, step) for a, _ in self._lags.values() for step in range(self.count)}
        if self.series in self._timing.static:
            later |= self._lags.keys()
        earlier = {self._earlier(name, self.count) for name in before} - later
        return (
            {v for v, name in enumerate(names) if name in earlier},
            {v for v, name in enumerate(names) if name in later},
        )

    def table(self) -> Dataset:
        """With the lags that the cause's step needs, and the experiments on those in between."""
        data, oldest = self._data, self._timing.lags
        if not self.count or data.timeline is None:
            return data
        places = data.timeline[1]
        row_at = np.full(places.max() + self.count + 1, -1)
        row_at[places] = np.arange(data.rows)
        lagged = data.select([v for v, x in enumerate(data.names) if self._source(x)[1] == oldest])
        variables, codes, numbers = list(data.variables), [data.codes], dict(data.numbers)
        is_set, is_known, is_stray = dict(data.is_set), np.ones(data.rows, bool), data.is_stray
        for step in range(1, self.count + 1):
            is_known &= (rows := row_at[places - step]) >= 0
            variables += [replace(v, name=self._earlier(v.name, step)) for v in lagged.variables]
            codes.append(lagged.codes[:, rows])
            numbers |= {self._earlier(name, step): x[rows] for name, x in lagged.numbers.items()}
            is_set |= {lag_name(name, step): mask[rows] for name, mask in data.is_set.items()}
            is_stray = None if data.is_stray is None else is_stray | data.is_stray[rows]
        longer = replace(data, variables=tuple(variables), codes=np.vstack(codes), numbers=numbers)
        timing = replace(self._timing, lags=oldest + self.count)
        longer = replace(longer, is_set=is_set, is_stray=is_stray, timing=timing)
        return longer.take(is_known.nonzero()[0])

    def _source(self, name: Hashable) -> tuple[Hashable, int]:
        return self._lags.get(name, (name, 0))

    def _earlier(self, name: Hashable, steps: int) -> Hashable:
        return lag_name(*self._timing.earlier(*self._source(name), steps))
