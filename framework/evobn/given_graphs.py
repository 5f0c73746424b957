"""A network from a given graph and a table."""

from collections.abc import Iterable
from math import inf
from numbers import Real
from typing import Any

from evobn.clock import Allowance
from evobn.components.catalogue import Catalogue
from evobn.components.local_models import default_modelling
from evobn.data.preparing.pipeline import prepare_for
from evobn.errors import DataError, notify
from evobn.graphs.named import dag_of, with_nodes
from evobn.networks.descriptions import identities_in_words
from evobn.networks.network import Network
from evobn.networks.parameters import fitted


def fit(
    graph: Any,
    data: Any,
    smoothing: float | None = None,
    *,
    linear: bool = False,
    plugins: Iterable[Any] = (),
    **table_options: Any,
) -> Network:
    """Fit a local model for each column, by EM if the data has holes.

    Args:
        smoothing: How many imaginary rows are spread evenly over each row of a table; 0 gives
            maximum likelihood. By default they follow the table's other rows, and each table gets
            as many as predict left-out rows best.
        linear: Keep every regression a plain line with normal noise, whatever the data suggest.
    """
    if smoothing is not None and not (isinstance(smoothing, Real) and 0 <= smoothing < inf):
        raise DataError(f"The smoothing is {smoothing!r}. It must be a number, 0 or more.")
    graph, nodes = with_nodes(graph)
    table = prepare_for(nodes, data, table_options)
    with Catalogue.including(plugins).active():
        modelling = default_modelling().plain() if linear else default_modelling()
    network = fitted(dag_of(graph, table.names), table, smoothing, Allowance(), modelling)
    for notice in identities_in_words(network):
        notify(notice)
    # A result knows which of its arcs neither the data nor the user's knowledge directs.
    return graph.as_own(network) if hasattr(graph, "as_own") else network
