"""Counting and testing on the rows in which a variable was not set."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evobn.data.dataset import MISSING
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Queries

P_VALUE = 2
"""Its column among a test's figures."""


def measured_where_not_set(
    measure: Callable[[Queries, Counter], np.ndarray], queries: Queries, counter: Counter
) -> np.ndarray:
    """Test each x against its y on the rows in which neither was set. Z may have been."""
    if _Twins not in counter.bound:
        counter.bound[_Twins] = _Twins(counter)
    twins: _Twins = counter.bound[_Twins]
    children, bases, groups, added = queries
    as_x, as_y = twins.places[children], twins.places[added]
    found = measure(Queries(as_x, bases, groups, as_y), twins.counter)
    # Where one of the two is set in every row, either can still be seen to depend on the other.
    if (apart := twins.never_both_free[as_x[groups], as_y]).any():
        of_x = measure(Queries(as_x, bases, groups, added).part(apart), twins.counter)
        of_y = measure(Queries(children, bases, groups, as_y).part(apart), twins.counter)
        found[apart] = np.where((of_x[:, P_VALUE] < of_y[:, P_VALUE])[:, None], of_x, of_y)
    return found


class _Twins:
    """Gives each target a twin with holes where it was set, since every test skips holes."""

    def __init__(self, counter: Counter) -> None:
        data = counter.data
        size, targets = len(data.variables), list(data.targets)
        masks = np.array([data.is_set[data.names[v]] for v in targets])
        twins = [replace(data.variables[v], name=(data.names[v], "not set")) for v in targets]
        numbers = {
            twin.name: np.where(mask, np.nan, data.column(v))
            for v, twin, mask in zip(targets, twins, masks, strict=True)
            if data.is_measurement[v]
        }
        twinned = replace(
            data,
            variables=(*data.variables, *twins),
            codes=np.concatenate([data.codes, np.where(masks, MISSING, data.codes[targets])]),
            numbers={**data.numbers, **numbers},
            is_set={},
        )
        self.counter = counter.of(twinned)
        self.places = np.arange(size)
        self.places[targets] = size + np.arange(len(targets))
        is_free = (~masks).astype(np.float32)
        never = np.pad(masks.all(axis=1), (size, 0))
        self.never_both_free = never | never[:, None]
        self.never_both_free[size:, size:] = is_free @ is_free.T == 0
