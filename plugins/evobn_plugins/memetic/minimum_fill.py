"""First graphs for linear scores, by the minimum-fill rule of sparse Cholesky factorisation."""

from itertools import takewhile
from math import log

import numpy as np

import evobn
from evobn import Run
from evobn.kit import COLLINEAR, Arc, Moments

MOST_VARIABLES = 300
RIVALS = 16
"""So many variables, of those with the fewest neighbours, are tried for each place."""
PRICES = 0.3, 0.6, 0.15, 1.0
"""Of an arc, in units of the logarithm of the rows. Each gives a graph with errors of its own."""
SHARE_OF_TIME = 0.1
"""After this much of a time limit, no further graph is begun."""


class MinimumFill(evobn.Start):
    """Under a linear score, start from graphs whose sinks leave the fewest dependences.

    Summing out a variable that has children joins its neighbours, and summing out a sink parts its
    parents. On a dense table, no climb from a random ordering comes near them.
    """

    def begin(self, run: Run) -> evobn.Beginning:
        if not _suits(run):
            return evobn.Beginning()
        data = run.data
        numbers = np.array([data.column(v) for v in range(len(data.variables))])
        scatter = Moments.of(numbers, data.weights).scatter[0]
        precision = np.linalg.inv(_scaled(scatter) + COLLINEAR**0.5 * np.eye(len(scatter)))
        late = run.clock.seconds + SHARE_OF_TIME * run.clock.remaining
        prices = takewhile(lambda _: run.clock.seconds <= late, PRICES[: run.recipe.population])
        found = (_eliminated(precision, data.sample_size, price, run) for price in prices)
        graphs, required = map(run.constraints.assemble, found), run.constraints.required
        return evobn.Beginning(
            tuple(run.families.scorable(dag, required, np.abs(precision)) for dag in graphs)
        )


def _suits(run: Run) -> bool:
    data, score = run.data, run.fitness
    return bool(
        isinstance(score, evobn.DecomposableScore)
        and (data.is_measurement & ~data.is_constant & ~data.has_holes).all()
        and run.families.is_linear
        and len(data.variables) <= min(MOST_VARIABLES, data.rows / 2)
        and run.recipe.representation.encodes_graphs
    )


def _eliminated(precision: np.ndarray, rows: float, price: float, run: Run) -> list[Arc]:
    """Take off one sink after another. Its parents are those left that it clearly depends on."""
    left, arcs, unit = np.arange(len(precision)), [], 2 * log(rows) / rows

    def costs(precision: np.ndarray) -> np.ndarray:
        """Of each variable's pairs: an arc's price, or else the likelihood lost without it."""
        run.clock.charge(precision.size // 2)
        return np.minimum(np.square(_scaled(precision)), price * unit).sum(axis=0)

    while len(left) > 1:
        run.clock.check()
        as_sink = costs(precision)
        rests = {v: _without(precision, v) for v in np.argsort(as_sink, kind="stable")[:RIVALS]}
        sink = min(rests, key=lambda v: as_sink[v] + costs(rests[v]).sum() / 2)
        arcs += [(v, left[sink]) for v in left[_scaled(precision)[sink] ** 2 > unit].tolist()]
        left, precision = np.delete(left, sink), rests[sink]
    return arcs


def _scaled(matrix: np.ndarray) -> np.ndarray:
    roots = np.sqrt(matrix.diagonal())
    return matrix / roots / roots[:, None]


def _without(precision: np.ndarray, variable: int) -> np.ndarray:
    """The precision of the others, with this variable summed out."""
    others, row = np.arange(len(precision)) != variable, precision[variable]
    return (precision - np.outer(row, row / row[variable]))[others][:, others]
