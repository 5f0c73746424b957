"""Probability tables from data."""

from math import prod
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing import prepare
from evobn.errors import DataError
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of
from evobn.networks.network import Network, configurations

MOST_TABLE_CELLS = 1 << 24


def fit(graph: Any, data: Any, smoothing: float = 1.0, **table_options: Any) -> Network:
    """Fit a table for each column. Each row of a table leans on the column's own frequencies.

    `smoothing` is the weight of that prior, in rows of data; 0 gives maximum likelihood.
    """
    table = prepare(data, **table_options)
    dag = dag_of(graph, table.names)
    counts = [_counts(table, dag, child) for child in range(len(dag))]
    tables = tuple(_smoothed(own, smoothing) for own in counts)
    return Network(table.variables, dag, tables, tuple(own.sum(axis=1) for own in counts))


def _counts(data: Dataset, dag: Dag, child: int) -> np.ndarray:
    family = (*dag.parents[child], child)
    size = prod(len(data.variables[member].states) for member in family)
    if size > MOST_TABLE_CELLS:
        raise DataError(
            f"The table of {data.names[child]!r} would have {size:.3g} cells, and the limit is "
            f"{MOST_TABLE_CELLS:,}. Give it fewer parents."
        )
    cells = configurations(data.codes, family, data.variables)
    return (
        np.bincount(cells, data.weights, size).reshape(-1, data.cardinalities[child]).astype(float)
    )


def _smoothed(counts: np.ndarray, smoothing: float) -> np.ndarray:
    marginal = counts.sum(axis=0) + 1
    marginal /= marginal.sum()
    leaning = counts + smoothing * marginal
    leaning[leaning.sum(axis=1) == 0] = marginal
    return np.asarray(leaning / leaning.sum(axis=1, keepdims=True))
