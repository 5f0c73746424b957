"""Is x independent of y given some other variables: in a table, or in a graph?"""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from evobn import defaults
from evobn.components.base import component_of
from evobn.components.independence import ConditionalTest, Evidence, Triplet
from evobn.data.preparing.pipeline import prepare
from evobn.errors import DataError
from evobn.graphs.named import dag_of, indexer, nodes_and_arcs
from evobn.graphs.separation import separates
from evobn.statistics.counter import Counter


def independence_test(
    data: Any,
    x: Hashable,
    y: Hashable,
    given: Hashable | Iterable[Hashable] = (),
    *,
    test: ConditionalTest | str | dict[str, Any] = defaults.TEST,
    alpha: float | None = None,
    **table_options: Any,
) -> Evidence:
    """Test two columns for independence given others, on the rows that have all of them.

    Args:
        test: A test's name, or an `evobn.ConditionalTest`.
        alpha: The significance level, in place of the test's own.
    """
    chosen = component_of(ConditionalTest, test, "an independence test")
    if alpha is not None:
        chosen = chosen.replace(alpha=alpha)
    table = prepare(data, **table_options)
    first, second, others = _places(table.names, x, y, given)
    # A test's `counts[stratum, x, y]` then has the axes in the order that the user gave.
    asked = table.select([first, second, *others])
    chosen = chosen.for_data(asked)
    chosen.check_data(asked)
    question = Triplet(0, 1, tuple(range(2, len(others) + 2)))
    return chosen.test([question], Counter(asked))[0]


def d_separated(
    graph: Any, x: Hashable, y: Hashable, given: Hashable | Iterable[Hashable] = ()
) -> bool:
    """Whether a graph, network or result implies that `x` and `y` are independent given others."""
    names, _ = nodes_and_arcs(graph)
    return separates(dag_of(graph, names), *_places(names, x, y, given))


def _places(
    names: Sequence[Hashable], x: Hashable, y: Hashable, given: Any
) -> tuple[int, int, list[int]]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    places = list(map(indexer(names), [x, y, *([given] if is_one else given)]))
    for place in places:
        if places.count(place) > 1:
            raise DataError(f"{names[place]!r} is in the question twice.")
    return places[0], places[1], places[2:]
