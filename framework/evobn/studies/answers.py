"""What an outside learner returns, read as a graph and perhaps probabilities."""

from collections.abc import Hashable, Sequence
from math import nan
from typing import Any

import numpy as np
import pandas as pd

from evobn.errors import GraphError
from evobn.findings import Findings
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Dag
from evobn.graphs.equivalence import Pdag, cpdag
from evobn.graphs.named import NamedArc, dag_of, indexer, named_arcs, nodes_and_arcs
from evobn.graphs.weighted import PROBABILITIES


def read_answer(answer: Any, columns: Sequence[Hashable]) -> tuple[list[NamedArc], Any]:
    """The arcs that a learner returned, an undirected edge being two; and any tables."""
    index, matrix = indexer(columns), np.zeros((len(columns),) * 2)
    match answer:
        case Dag() | Pdag():
            if len(answer.parents) != len(columns):
                raise GraphError(f"It has {len(answer.parents)} variables, not {len(columns)}.")
            return named_arcs(answer.arcs, columns), {}
        case pd.DataFrame() if {"from", "to", "arc"} <= set(answer):
            for parent, child, share in answer[["from", "to", "arc"]].to_numpy():
                matrix[index(parent), index(child)] = share
            return _likely_arcs(matrix, columns)
        case pd.DataFrame() if set(map(str, answer.index)) == set(map(str, answer.columns)):
            matrix[np.ix_(*(list(map(index, axis)) for axis in answer.axes))] = answer
        case np.ndarray() if answer.shape == matrix.shape and answer.dtype.kind in "biuf":
            matrix[:] = answer
        case pd.DataFrame():
            ends = answer[["from", "to"]] if {"from", "to"} <= set(answer) else answer
            return nodes_and_arcs(ends.to_numpy().tolist())[1], {}
        case np.ndarray():
            return nodes_and_arcs(answer.tolist())[1], {}
        case _:
            return nodes_and_arcs(answer)[1], answer.tables if isinstance(answer, Findings) else {}
    if np.isin(matrix, (0, 1, 2)).all():
        return named_arcs(np.argwhere(matrix), columns), {}
    return _likely_arcs(matrix, columns)


def _likely_arcs(shares: np.ndarray, columns: Sequence[Hashable]) -> tuple[list[NamedArc], Any]:
    """Probabilities at `[parent, child]` stand for the edges that are likelier than not."""
    joined = shares + shares.T
    if not ((shares >= 0) & (joined < 1 + 1e-6)).all() or shares.trace():
        raise GraphError(
            "The probabilities of an arc and its opposite may sum to 1 at most, and none may "
            "be negative. For a matrix of weights, return `matrix != 0`."
        )
    rows = [
        (columns[a], columns[b], shares[a, b], min(joined[a, b], 1), nan)
        for a, b in np.argwhere(joined)
    ]
    dag = Constraints.from_knowledge(columns, [1] * len(columns)).repair(shares * (joined > 0.5))
    tables = {"probabilities": pd.DataFrame(rows, columns=PROBABILITIES)}
    return named_arcs(dag.arcs, columns), tables


def graph_and_class(arcs: list[NamedArc], names: Sequence[Hashable]) -> tuple[Dag, list[Arc]]:
    """An acyclic graph to score, and the arcs of the equivalence class that was claimed."""
    index = indexer(names)
    numbered = {(index(a), index(b)) for a, b in arcs}
    directed = sorted((a, b) for a, b in numbered if a == b or (b, a) not in numbered)
    dag = dag_of(named_arcs(directed, names), names, "Its arcs")
    if len(directed) == len(numbered):
        return dag, cpdag(dag).arcs
    pdag = Pdag.from_arcs(len(names), sorted(numbered))
    return pdag.to_dag(), pdag.arcs
