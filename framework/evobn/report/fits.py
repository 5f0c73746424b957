"""Each variable's fitted model as plain data: a table, or words, coefficients and curves."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from evobn.errors import DataError
from evobn.findings import Findings
from evobn.graphs.dag import Arc
from evobn.models.conditionals import Conditional
from evobn.networks.descriptions import averages, description, sweep
from evobn.networks.network import Network
from evobn.networks.samples import drawn_values

MOST_ROWS = 500
MOST_CELLS = 200_000
"""Of all tables together. Past these, a table keeps the rows that most data fall in."""
MOST_CURVES, MOST_LINES, MOST_TERMS = 1000, 8, 60
DRAWS = 400
BAND = (0.1, 0.9)


def fits(result: Findings, arcs: Sequence[Arc]) -> list[dict[str, Any]]:
    """One for each variable. Of very many `arcs`, the first get curves."""
    network = result.network
    tables = [v for v in range(len(network.names)) if v not in network.models]
    shapes = (network.stored[v].shape for v in tables)
    share = _fair_share([min(height, MOST_ROWS) * width for height, width in shapes])
    shown = {v: _table(network, v, share) for v in tables}
    curved = [arc for arc in arcs if arc[1] in network.models][:MOST_CURVES]
    draws = DRAWS if len(curved) <= MOST_CURVES // 10 else DRAWS // 4
    for child in network.models:
        inputs = {v: str(network.names[v]) for v in network.dag.parents[child]}
        shown[child] = {"description": description(network, child), "inputs": inputs, "curves": {}}
        if child in network.regressions and not network.dag.parents[child]:
            low, high = _band(network.regressions[child], {}, 1, DRAWS)[:, 0]
            shown[child]["description"] += f" 80% of its values lie from {low:g} to {high:g}."
    if curved:
        needed = network.ancestors(v for _, child in curved for v in network.dag.parents[child])
        values = drawn_values(network, draws, 0, needed)
        for parent, child in curved:
            curve = shown[child]["curves"][parent] = _curve(network, child, parent, values)
            if curve and curve.get("x") and (quantiles := result.quantiles.get(parent)):
                curve["rows"] = _rows_along(curve["x"], quantiles, result.rows or 0)
    for child in {child for _, child in curved} & network.regressions.keys():
        with suppress(DataError):  # a plugin's model may have none
            terms = network.local(child).coefficients(network.variables, child)
            if len(terms) <= MOST_TERMS:
                shown[child]["terms"] = [(term, f"{value:.4g}") for term, value in terms.items()]
    return [shown[v] for v in range(len(network.names))]


def spelt(probabilities: np.ndarray) -> list[list[str]]:
    """Rounded here, and only here. What is possible never reads as 0, nor what is unsure as 1."""
    return [
        ["<0.001" if 0 < p < 5e-4 else ">0.999" if 0.9995 <= p < 1 else f"{p:.3f}" for p in row]
        for row in probabilities.tolist()
    ]


def _table(network: Network, child: int, most_cells: int) -> dict[str, Any]:
    table = network.tables[child]
    # Holes and weights give fractions of rows, and a trace of one counts as none.
    support = network.support[child].round(1) if network.support else None
    rows = np.arange(len(table)) if support is None else np.argsort(-support, kind="stable")
    rows = np.sort(rows[: np.clip(most_cells // table.shape[1], 1, MOST_ROWS)])
    return {
        "height": len(table),
        "unseen": 0 if support is None else int(np.sum(support == 0)),
        "rows": rows.tolist(),
        "probabilities": spelt(table[rows]),
        "support": None if support is None else support[rows].tolist(),
    }


def _fair_share(sizes: list[int]) -> int:
    """The most cells that one table may show, once the small ones have taken what they need."""
    left = MOST_CELLS
    for done, size in enumerate(sorted(sizes)):
        if size * (len(sizes) - done) > left:
            return left // (len(sizes) - done)
        left -= size
    return MOST_CELLS


def _curve(network: Network, child: int, parent: int, values: np.ndarray) -> dict[str, Any] | None:
    """The child along one parent's numbers or states, averaged over draws of its other parents."""
    model, draws = network.local(child), values.shape[1]
    if network.sizes[parent] * max(network.sizes[child], 1) > MOST_ROWS * MOST_LINES:
        return None
    grid, given = sweep(network, child, parent, values)
    x = _short(grid, digits=4) if parent in network.regressions else None
    means = averages(network, child, given, len(grid))
    unseen = [int(state.value) for state in model.unseen if state.parent == parent]
    if child in network.regressions:
        mean = _short(means[0], digits=3 if x is None else 4)
        band = _band(model, given, len(grid), draws).tolist()
        return {"x": x, "mean": mean, "band": band, "unseen": unseen}
    if x is None:
        return {"probabilities": spelt(means.T), "unseen": unseen}
    states = np.sort(np.argsort(-means.max(axis=1), kind="stable")[:MOST_LINES])
    return {"x": x, "states": states.tolist(), "lines": means[states].round(3).tolist()}


def _rows_along(x: list[float], quantiles: Sequence[float], rows: int) -> list[float]:
    """About how many rows lie nearest to each of some evenly spaced points."""
    half = (x[1] - x[0]) / 2
    edges = np.linspace(x[0] - half, x[-1] + half, len(x) + 1)
    below = np.interp(edges, quantiles, np.linspace(0, rows, len(quantiles)))
    return list(np.diff(below).round(1).tolist())


def _band(model: Conditional, given: dict[int, np.ndarray], points: int, draws: int) -> np.ndarray:
    """The lower and upper line. Every point has the same noise, so that the lines are smooth."""
    shares = np.random.default_rng(0).permutation((np.arange(draws) + 0.5) / draws)
    numbers = model.quantile(given, np.tile(shares, points))
    return np.array(_short(np.quantile(numbers.reshape(points, draws), BAND, axis=1), digits=3))


def _short(numbers: np.ndarray, digits: int) -> Any:
    """Lists of the numbers, with so many digits of their range."""
    span = np.ptp(numbers) or abs(numbers).max() or 1
    return numbers.round(digits - int(np.ceil(np.log10(span)))).tolist()
