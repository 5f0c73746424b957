"""What an entrant returns, as a graph, probabilities and tables in plain data."""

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


def found_in(returned: Any, columns: Sequence[Hashable]) -> dict[str, Any]:
    """The `arcs` and the `tables`. Probabilities stand for the edges likelier than not."""
    shares = _shares_in(returned, columns)
    if shares is None:
        tables = returned.tables if isinstance(returned, Findings) else {}
        arcs = arcs_in(returned, columns)
    else:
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
        tables = {"probabilities": pd.DataFrame(rows, columns=PROBABILITIES)}
        anything = Constraints.from_knowledge(columns, [1] * len(columns))
        arcs = named_arcs(anything.repair(shares * (joined > 0.5)).arcs, columns)
    return {"arcs": arcs, "tables": {name: plain_frame(table) for name, table in tables.items()}}


def _shares_in(returned: Any, columns: Sequence[Hashable]) -> np.ndarray | None:
    """The probabilities at `[parent, child]`, if that is what was returned."""
    index, shares = indexer(columns), np.zeros((len(columns),) * 2)
    if isinstance(returned, pd.DataFrame) and {"from", "to", "arc"} <= set(returned.columns):
        for parent, child, share in returned[["from", "to", "arc"]].to_numpy():
            shares[index(parent), index(child)] = share
        return shares
    matrix = _matrix_in(returned, columns)
    return None if matrix is None or np.isin(matrix, (0, 1, 2)).all() else matrix


def _matrix_in(returned: Any, columns: Sequence[Hashable]) -> np.ndarray | None:
    """A square matrix, labelled or not, in the order of the columns."""
    index, matrix = indexer(columns), np.zeros((len(columns),) * 2)
    if isinstance(returned, pd.DataFrame):
        if set(map(str, returned.index)) != set(map(str, returned.columns)):
            return None
        matrix[np.ix_(*(list(map(index, axis)) for axis in returned.axes))] = returned
        return matrix
    is_square = isinstance(returned, np.ndarray) and returned.shape == matrix.shape
    return returned.astype(float) if is_square and returned.dtype.kind in "biuf" else None


def arcs_in(returned: Any, columns: Sequence[Hashable]) -> list[NamedArc]:
    """The arcs between a frame's columns, an undirected edge being two."""
    if isinstance(returned, Dag | Pdag):
        if len(returned.parents) != len(columns):
            raise GraphError(f"It has {len(returned.parents)} variables, not {len(columns)}.")
        return named_arcs(returned.arcs, columns)
    if (matrix := _matrix_in(returned, columns)) is not None:
        return [(columns[a], columns[b]) for a, b in np.argwhere(matrix)]
    if isinstance(returned, pd.DataFrame):
        ends = ["from", "to"] if {"from", "to"} <= set(returned.columns) else returned.columns
        returned = returned[ends].to_numpy().tolist()
    if isinstance(returned, np.ndarray):
        returned = returned.tolist()
    return nodes_and_arcs(returned)[1]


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


def plain_frame(table: pd.DataFrame) -> dict[str, Any]:
    """The labels, the types and the cells. A cell that JSON cannot hold becomes its text."""
    is_numbered = table.index.equals(pd.RangeIndex(len(table)))
    return {
        "columns": _plain(list(table.columns)),
        "index": None if is_numbered else _plain(list(table.index)),
        "types": [dtype.name if dtype.kind in "biuf" else "object" for dtype in table.dtypes],
        "cells": [_plain(column.tolist()) for _, column in table.items()],
    }


def frame_from(plain: dict[str, Any]) -> pd.DataFrame:
    """The table again."""
    typed = enumerate(zip(plain["cells"], plain["types"], strict=True))
    table = pd.DataFrame({n: pd.Series(_restored(cells), dtype=kind) for n, (cells, kind) in typed})
    table.columns = _restored(plain["columns"])
    return table if plain.get("index") is None else table.set_axis(_restored(plain["index"]))


def _plain(cell: Any) -> Any:
    match cell:
        case tuple():
            return {"tuple": _plain(list(cell))}
        case list():
            return list(map(_plain, cell))
        case np.generic() | np.ndarray():
            return _plain(cell.tolist())
        case str() | int() | float():
            return cell
    return None if cell is None or cell is pd.NA else str(cell)


def _restored(cell: Any) -> Any:
    if isinstance(cell, dict):
        return tuple(_restored(cell["tuple"]))
    return list(map(_restored, cell)) if isinstance(cell, list) else cell
