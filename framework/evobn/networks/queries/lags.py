"""A network with lags, repeated back in time so that its lags depend on one another as they do."""

from dataclasses import replace

import numpy as np

from evobn.data.timing import Timing, lag_name
from evobn.graphs.dag import Arc
from evobn.models.conditionals import Conditional
from evobn.networks.model import Model, Node, fields_of, nodes_of
from evobn.networks.places import placed

MOST_RUN_UP, RUN_UP_VARIABLES = 12, 60
"""The run-up is the steps before the oldest lag. It has about so many variables at most."""


def unrolled(network: Model, timing: Timing) -> Model:
    """Each lag gets the local model of its series. The earlier steps that this needs come last.

    Only the earliest steps are independent, each with the distribution of its series' oldest lag.
    """
    names, lags = network.names, timing.sources(network.names)
    sources = list(network.series_and_lags)
    places = {source: place for place, source in enumerate(sources)}
    changing = len(names) - len(lags) - len(timing.static)
    run_up = min(max(RUN_UP_VARIABLES // max(changing, 1), 1), MOST_RUN_UP)

    def earlier(variable: int, steps: int) -> int:
        source = timing.earlier(*sources[variable], steps)
        if source not in places:
            places[source] = len(sources)
            sources.append(source)
        return places[source]

    originals, nodes, reversible, tilts = nodes_of(network), list[Node](), set[Arc](), {}
    for place, (series, lag) in enumerate(sources):  # the list grows as it is read
        oldest = lag_name(series, timing.lags)
        # A series that starts where it then was would only stray from there.
        is_root = oldest in lags and lag > timing.lags + run_up * (oldest not in network.tilts)
        original = places[series, timing.lags if is_root else 0]
        moved = {parent: earlier(parent, lag) for parent in network.dag.parents[original]}
        variable = replace(network.variables[original], name=lag_name(series, lag))
        model = originals[original].model
        if isinstance(model, Conditional):
            model = model.renumbered(moved.__getitem__)
        elif list(moved.values()) != sorted(moved.values()):
            model = _transposed(network, original, np.argsort(list(moved.values())))
        nodes.append(Node(variable, tuple(sorted(moved.values())), model))
        reversible |= {(moved[v], place) for v in moved if (v, original) in network.reversible}
        if tilt := network.tilts.get(names[original]):
            tilts[place] = tilt
    repeated = Model(
        **fields_of(nodes),
        medians=network.medians,
        reversible=frozenset(reversible),
        timing=replace(timing, lags=max(lag for _, lag in sources)),
    )
    ticks = np.arange(timing.span[0] + timing.lags, timing.span[1] + 0.5)
    return replace(placed(repeated, ticks, tilts), timing=None)


def _transposed(network: Model, child: int, order: np.ndarray) -> np.ndarray:
    """A table with its parents in another order."""
    table, sizes = network.tables[child], network.sizes[list(network.dag.parents[child])]
    return table.reshape(*sizes, -1).transpose(*order, -1).reshape(table.shape)
