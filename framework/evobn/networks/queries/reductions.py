"""Networks that answer a question as the given one does, and are easier to ask."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from math import prod
from typing import Any, cast

import numpy as np

from evobn.data.timing import lag_name
from evobn.data.variable import Variable
from evobn.graphs.dag import Dag
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Categorical, Limits
from evobn.networks.model import Model
from evobn.networks.places import placed
from evobn.networks.queries.evidence import Range, Soft
from evobn.networks.sparse import expanded, no_table

MOST_TABULATED_CELLS = 1 << 20
Known = Mapping[int, float]
"""A number, or the code of a state, for each of some variables."""
MOST_RUN_UP, RUN_UP_VARIABLES = 12, 60
"""The run-up is the steps before the oldest lag. It has about so many variables at most."""


def intervened(network: Model, forced: Known) -> Model:
    """Cut each forced variable off from its parents."""
    if not forced:
        return network
    parents, tables, models = list(network.dag.parents), list(network.stored), dict(network.models)
    for variable, value in forced.items():
        parents[variable] = ()
        if variable in network.regressions:
            # Queries take it as evidence, and the limits hold its draws.
            models[variable] = replace(LinearGaussian.of(value, {}, 1), limits=Limits(value, value))
        else:
            tables[variable] = 1.0 * (np.arange(network.sizes[variable]) == value)[None]
            models.pop(variable, None)
    dag = Dag.trusted(tuple(parents))
    return replace(network, dag=dag, tables=expanded(tables), support=None, models=models)


def with_witnesses(network: Model, soft: Mapping[int, Soft]) -> tuple[Model, Known]:
    """Turn soft evidence into observed variables at the network's end: Pearl's virtual evidence.

    A measurement is held to its range, and its witness has the chance of that range given its
    parents. So no draw is lost, however rare the range is.
    """
    if not soft:
        return network, {}
    from evobn.networks.numeric.truncation import Inside, Truncated  # slow to import

    variables, parents = list(network.variables), list(network.dag.parents)
    tables = list(network.stored)
    models: dict[int, Any] = dict(network.models)
    for variable, evidence in soft.items():
        witness = Variable(("evidence on", network.names[variable]), ("absent", "present"))
        if isinstance(evidence, Range):
            models[variable] = Truncated.of(network.regressions[variable], *evidence)
            models[len(variables)] = Inside(models[variable])
            parents.append(parents[variable])
            tables.append(no_table(witness))
        else:
            parents.append((variable,))
            tables.append(np.column_stack([1 - evidence, evidence]))
        variables.append(witness)
    known = dict.fromkeys(range(len(network.variables), len(variables)), 1)
    dag = Dag.trusted(tuple(parents))
    return Model(tuple(variables), dag, expanded(tables), models=models), known


def pruned(network: Model, known: Known, targets: Sequence[int], also: Iterable[int]) -> Model:
    """Cut off the observed measurements, and those in `also`, that are not tied to the targets."""
    relevant = set(network.ancestors([*targets, *known]))
    waiting = [target for target in targets if target not in known]
    tied, families = set(waiting), set[int]()
    for variable in waiting:  # the list grows as it is read
        for child in relevant.intersection([variable, *network.children[variable]]) - families:
            families.add(child)
            new = {child, *network.dag.parents[child]} - tied - known.keys()
            tied |= new
            waiting += new
    apart = (known.keys() & network.regressions.keys()).union(also) - families
    return intervened(network, {variable: known[variable] for variable in apart})


@dataclass(frozen=True, eq=False, repr=False)
class Tabulated(Model):
    """A network of tables, of which some are likelihoods that only their logarithms can hold."""

    logs: Mapping[int, np.ndarray] = field(default_factory=dict)

    @cached_property
    def log_tables(self) -> np.ndarray:
        """The logarithms of all the tables, end to end."""
        found = Model(self.variables, self.dag, self.tables).log_tables
        for variable, logs in self.logs.items():
            found[self.layout.table_starts[variable] :][: logs.size] = logs.ravel()
        return found


def tabulated(network: Model, known: Known, targets: Collection[int]) -> Model | None:
    """A network of tables, if all the unknown variables that bear on the answer are categories.

    An observed measurement's table has its likelihood in every column.
    """
    if not network.models:
        return network
    relevant = set(network.ancestors([*targets, *known]))
    if (relevant - known.keys()) & network.regressions.keys():
        return None
    parents, tables, logs = list(network.dag.parents), list(network.stored), {}
    for child in network.models:
        states = len(network.variables[child].states)
        if child not in relevant:
            parents[child], tables[child] = (), np.full((1, states), 1 / states)
            continue
        free = tuple(parent for parent in parents[child] if parent not in known)
        shape = network.sizes[list(free)].tolist()
        if (rows := prod(shape)) * states > MOST_TABULATED_CELLS:
            return None
        given = {v: np.full(rows, float(known[v])) for v in parents[child] if v in known}
        given |= dict(zip(free, np.indices(shape, float).reshape(len(free), rows), strict=True))
        if child in network.regressions:
            own = network.local(child).log_density(given, np.full(rows, known[child]))[:, None]
            own = own - own.max()
        else:
            own = cast(Categorical, network.local(child)).log_probabilities(given).T
        logs[child] = np.broadcast_to(own, (rows, states))
        parents[child], tables[child] = free, np.exp(logs[child])
    return Tabulated(network.variables, Dag.trusted(tuple(parents)), expanded(tables), logs=logs)


def unrolled(network: Model) -> Model:
    """Repeat a network with lags back in time, so that its lags depend on one another as they do.

    Each lag gets the local model of its series. The earlier steps that this needs come last.
    Only the earliest steps are independent, each with the distribution of its series' oldest lag.
    """
    if (timing := network.timing) is None:
        return network
    names, lags = network.names, timing.sources(network.names)
    sources = [lags.get(name, (name, 0)) for name in names]
    places = {source: place for place, source in enumerate(sources)}
    changing = len(names) - len(lags) - len(timing.static)
    depth = timing.lags + min(max(RUN_UP_VARIABLES // max(changing, 1), 1), MOST_RUN_UP)

    def earlier(variable: int, steps: int) -> int:
        source = timing.earlier(*sources[variable], steps)
        if source not in places:
            places[source] = len(sources)
            sources.append(source)
        return places[source]

    variables, parents, tables, models, reversible = [], [], [], {}, set()
    for place, (series, lag) in enumerate(sources):  # the list grows as it is read
        is_root = lag > depth and lag_name(series, timing.lags) in lags
        own = places[series, timing.lags if is_root else 0]
        moved = {parent: earlier(parent, lag) for parent in network.dag.parents[own]}
        variables.append(replace(network.variables[own], name=lag_name(series, lag)))
        parents.append(tuple(sorted(moved.values())))
        tables.append(_table(network, own, list(moved.values())))
        if own in network.models:
            models[place] = network.models[own].renumbered(moved.__getitem__)
        reversible |= {
            (new, place) for old, new in moved.items() if (old, own) in network.reversible
        }
    repeated = Model(
        tuple(variables),
        Dag.trusted(tuple(parents)),
        expanded(tables),
        medians=network.medians,
        reversible=frozenset(reversible),
        models=models,
    )
    moving = timing.moving
    lagged = {v: (moving[name][0], lag) for v, (name, lag) in enumerate(sources) if name in moving}
    return placed(repeated, timing, lagged)


def _table(network: Model, variable: int, parents: list[int]) -> Any:
    """A table's rows follow the order of its parents' numbers."""
    if variable in network.models or parents == sorted(parents):
        return network.stored[variable]
    table = network.tables[variable]
    sizes = [len(network.variables[parent].states) for parent in network.dag.parents[variable]]
    return table.reshape(*sizes, -1).transpose(*np.argsort(parents), -1).reshape(table.shape)
