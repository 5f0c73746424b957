"""A network of tables that stands in for one with measurements, as BIF needs."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

import numpy as np

from evobn.data.preparing.bins import bin_names
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.networks.cells import configurations
from evobn.networks.model import AnyModel, Model, Node, nodes_of, rebuilt
from evobn.networks.pseudo_counts import prior_of
from evobn.networks.samples import sample
from evobn.networks.sparse import stored_forms

SMALL_CELLS, FEWEST_BINS = 1 << 11, 3
SAMPLED_CELLS, FEWEST_DRAWS, MOST_DRAWS = 1 << 22, 2_000, 100_000


def binned_sizes(network: Model) -> dict[int, int]:
    """How many cells the table of each variable with another local model would have."""
    sizes = _state_counts(network)
    return {
        v: prod(sizes[member] for member in (v, *network.dag.parents[v])) for v in network.models
    }


def binned(network: AnyModel, variables: Sequence[int] | None = None) -> AnyModel:
    """Give each of `variables`, or each that lacks one, a table counted on the network's draws."""
    cells = binned_sizes(network)
    cells = cells if variables is None else {v: cells[v] for v in variables if v in cells}
    if not cells:
        return network
    if cells[largest := max(cells, key=cells.__getitem__)] > MOST_TABLE_CELLS:
        raise DataError(
            f"In bins, the table of {network.names[largest]!r} would have more than "
            f"{MOST_TABLE_CELLS:,} cells. Learn with fewer parents."
        )
    coarser = tuple(map(_with_fewer_bins, network.variables, _state_counts(network)))
    network = replace(network, variables=coarser, tilts={})
    rows = min(max(SAMPLED_CELLS // len(coarser), FEWEST_DRAWS), MOST_DRAWS)
    data, nodes = sample(network, rows, seed=0), nodes_of(network)
    sizes = data.cardinalities.tolist()
    for child, size in cells.items():
        parents = network.dag.parents[child]
        counts = np.bincount(configurations(data.codes, (*parents, child), sizes), minlength=size)
        counts = counts.reshape(-1, sizes[child]).astype(float)
        nodes[child] = Node(
            coarser[child], parents, stored_forms(counts, prior_of(counts, None))[0]
        )
    return rebuilt(network, nodes)


def _state_counts(network: Model) -> list[int]:
    """Each variable's states. A measurement gives up bins until its families' tables are small."""
    sizes = [len(variable.states) for variable in network.variables]
    kept = sizes.copy()
    for child in network.models:
        family = (child, *network.dag.parents[child])
        if numbers := [v for v in family if v in network.regressions]:
            others = prod(sizes[v] for v in family if v not in numbers)
            most = max(int((SMALL_CELLS // others) ** (1 / len(numbers)) + 1e-9), FEWEST_BINS)
            for v in numbers:
                kept[v] = min(kept[v], most)
    return kept


def _with_fewer_bins(variable: Variable, bins: int) -> Variable:
    if bins == (states := len(variable.states)):
        return variable
    cuts = tuple(
        variable.cuts[(2 * edge * states + bins) // (2 * bins) - 1] for edge in range(1, bins)
    )
    return replace(variable, states=tuple(bin_names(cuts)), cuts=cuts)
