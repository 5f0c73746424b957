"""Networks whose local models are given, not fitted: by a file, another tool or a generator."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import floor, isfinite, log10

import numpy as np

from evobn.data.preparing.bins import bin_names
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.formats.gaussian_json import Lines
from evobn.graphs.dag import Dag
from evobn.graphs.named import indexer
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Conditional
from evobn.networks.model import Node, fields_of
from evobn.networks.network import Network
from evobn.networks.samples import drawn_values

BINS, ROWS_FOR_CUTS = 3, 2_000


def network_of(
    variables: Sequence[Variable | Hashable], dag: Dag, models: Sequence[Conditional | np.ndarray]
) -> Network:
    """A network from a table or another model for each variable.

    A measurement needs only its name. Its bins are then cut at quantiles of a sample.
    """
    described = [
        v if isinstance(v, Variable) else Variable(v, ("any",), kind="measurement")
        for v in variables
    ]
    network = Network(**fields_of(list(map(Node, described, dag.parents, models))))
    values = drawn_values(network, ROWS_FOR_CUTS, seed=0)
    for v in network.regressions:
        if not described[v].cuts:
            described[v] = _with_bins(described[v], values[v])
    return replace(network, variables=tuple(described))


def linear_network(lines: Lines) -> Network:
    """A linear Gaussian network, from each variable's intercept, slopes and standard deviation."""
    index = indexer(list(lines))
    models = []
    for name, (intercept, slopes, std) in lines.items():
        if not (std > 0 and all(map(isfinite, (intercept, std, *slopes.values())))):
            raise DataError(f"{name!r} needs finite coefficients, and a variance above 0.")
        models.append(LinearGaussian.of(intercept, {index(p): b for p, b in slopes.items()}, std))
    arcs = [
        (parent, child) for child, model in enumerate(models) for parent in model.location.parents
    ]
    return network_of(list(lines), Dag.from_arcs(len(models), arcs), models)


def _with_bins(variable: Variable, numbers: np.ndarray) -> Variable:
    if not np.isfinite(numbers).all():
        raise DataError(f"The numbers of {variable.name!r} overflow.")
    digits = 2 - floor(log10(numbers.std() or 1))
    quantiles = np.quantile(numbers, np.arange(1, BINS) / BINS).tolist()
    cuts = tuple(sorted({round(cut, digits) + 0.0 for cut in quantiles}))
    return replace(variable, states=tuple(bin_names(cuts)), cuts=cuts, kind="measurement")
