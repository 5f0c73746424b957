"""Networks from local models that are given, not fitted."""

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
from evobn.networks.network import Network
from evobn.networks.samples import drawn_values
from evobn.networks.sparse import no_table

BINS, ROWS_FOR_CUTS = 3, 2_000


def network_of(
    variables: Sequence[Variable | Hashable], dag: Dag, models: Sequence[Conditional | np.ndarray]
) -> Network:
    """A network from a table or another model for each variable.

    A measurement needs only its name. Its bins are then cut at quantiles of a sample.
    """
    given = tuple(
        variable
        if isinstance(variable, Variable)
        else Variable(variable, ("any",), kind="measurement")
        for variable in variables
    )
    others = {v: model for v, model in enumerate(models) if isinstance(model, Conditional)}
    tables = [
        no_table(given[v]) if v in others else np.asarray(model) for v, model in enumerate(models)
    ]
    network = Network(given, dag, tuple(tables), models=others)
    values = drawn_values(network, ROWS_FOR_CUTS, seed=0)
    cut = (
        _with_bins(variable, values[v])
        if v in network.regressions and not variable.cuts
        else variable
        for v, variable in enumerate(given)
    )
    return replace(network, variables=tuple(cut))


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
