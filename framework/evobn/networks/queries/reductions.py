"""Networks that answer a question as the given one does, and are easier to ask."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import cast

import numpy as np

from evobn.data.variable import Variable
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Categorical, Conditional, Limits
from evobn.networks.model import Model, Node, fields_of, nodes_of, rebuilt
from evobn.networks.queries.evidence import Range, Soft
from evobn.networks.queries.truncation import Inside, Truncated

MOST_TABULATED_CELLS = 1 << 20
Known = Mapping[int, float]
"""A number, or the code of a state, for each of some variables."""


def intervened(network: Model, forced: Known) -> Model:
    """Cut each forced variable off from its parents."""
    if not forced:
        return network
    nodes = nodes_of(network)
    for v, value in forced.items():
        model: Conditional | np.ndarray = 1.0 * (np.arange(network.sizes[v]) == value)[None]
        if v in network.regressions:  # queries take it as evidence, and the limits hold its draws
            model = replace(LinearGaussian.of(value, {}, 1), limits=Limits(value, value))
        nodes[v] = Node(network.variables[v], (), model)
    return rebuilt(network, nodes)


def with_witnesses(network: Model, soft: Mapping[int, Soft]) -> tuple[Model, Known]:
    """Turn soft evidence into observed variables at the network's end: Pearl's virtual evidence.

    A measurement is held to its range, and its witness has the chance of that range given its
    parents. So no draw is lost, however rare the range is.
    """
    if not soft:
        return network, {}
    nodes = nodes_of(network)
    for v, evidence in soft.items():
        witness = Variable(("evidence on", network.names[v]), ("absent", "present"))
        if isinstance(evidence, Range):
            truncated = Truncated.of(network.regressions[v], *evidence)
            nodes[v] = nodes[v]._replace(model=truncated)
            nodes.append(Node(witness, nodes[v].parents, Inside(truncated)))
        else:
            nodes.append(Node(witness, (v,), np.column_stack([1 - evidence, evidence])))
    return Model(**fields_of(nodes)), dict.fromkeys(range(len(network.variables), len(nodes)), 1)


def pruned(network: Model, known: Known, targets: Sequence[int], also: Iterable[int]) -> Model:
    """Cut off the observed measurements, and those in `also`, not tied to the unknown `targets`."""
    relevant = set(network.ancestors([*targets, *known]))
    waiting, tied, families = list(targets), set(targets), set[int]()
    for variable in waiting:  # the list grows as it is read
        for child in relevant.intersection([variable, *network.children[variable]]) - families:
            families.add(child)
            new = {child, *network.dag.parents[child]} - tied - known.keys()
            tied |= new
            waiting += new
    apart = (known.keys() & network.regressions.keys()).union(also) - families
    return intervened(network, {variable: known[variable] for variable in apart})


def tabulated(network: Model, known: Known, targets: Collection[int]) -> Model | None:
    """A network of tables, if all the unknown variables that bear on the answer are categories.

    An observed measurement's table has its likelihood in every column.
    """
    if not network.models:
        return network
    relevant = set(network.ancestors([*targets, *known]))
    if (relevant - known.keys()) & network.regressions.keys():
        return None
    nodes, logs = nodes_of(network), {}
    for child in network.models:
        variable, parents = nodes[child][:2]
        states = len(variable.states)
        if child not in relevant:
            nodes[child] = Node(variable, (), np.full((1, states), 1 / states))
            continue
        free = tuple(parent for parent in parents if parent not in known)
        shape = network.sizes[list(free)].tolist()
        if (rows := prod(shape)) * states > MOST_TABULATED_CELLS:
            return None
        given = {v: np.full(rows, float(known[v])) for v in parents if v in known}
        given |= dict(zip(free, np.indices(shape, float).reshape(len(free), rows), strict=True))
        if child in network.regressions:
            cells = network.local(child).log_density(given, np.full(rows, known[child]))[:, None]
            cells = cells - cells.max()
        else:
            cells = cast(Categorical, network.local(child)).log_probabilities(given).T
        logs[child] = np.broadcast_to(cells, (rows, states))
        nodes[child] = Node(variable, free, np.exp(logs[child]))
    tables = Model(**fields_of(nodes))
    for child, cells in logs.items():  # likelihoods may lie too far apart for all but logarithms
        tables.log_tables[tables.layout.table_starts[child] :][: cells.size] = cells.ravel()
    return tables
