"""From a graph to completed copies of the table."""

import warnings
from dataclasses import replace

import numpy as np

from evobn import Dag, Dataset, Notice, Run
from evobn.kit import (
    MISSING,
    STEP_EFFORT,
    Effort,
    Fitting,
    Inference,
    logarithm,
    set_cells,
    with_drawn_holes,
)

TOLERANCE = 1e-4
"""A model that only fills holes, and is soon replaced, need not be fitted to the last digit."""
MOST_STEPS = 30
MOST_UNFOLDED_CELLS = 50_000_000


def fitted(dag: Dag, run: Run) -> Fitting:
    """Fit the graph's tables to the observed cells, by EM."""
    table = run.cache("sorted rows", lambda: run.table.take(_row_order(run.table)))
    return Fitting(dag, table, effort=_effort(run)).converge(TOLERANCE, MOST_STEPS)


def completed(model: Fitting, copies: int, run: Run) -> Dataset:
    """Stack copies of the table, each with its own draws in the holes and its share of weight."""
    table, seed = _unfolded(replace(run.table, numbers={})), int(run.rng.integers(1 << 62))
    order = _row_order(table)
    rows = model.with_unrecorded_drawn(table.take(order), seed)
    draws = _draws(model, rows, copies, seed, run).take(np.argsort(order), axis=2)
    lighter = replace(table, weights=table.row_weights / copies)
    stacked = lighter.take(np.tile(np.arange(table.rows), copies))
    return replace(stacked, codes=draws.reshape(len(draws), -1))


def completed_by_models(graph: Dag, run: Run) -> Dataset:
    """One copy, for a score that reads numbers. The holes are drawn from its own models."""
    order, fitness = _row_order(run.table), run.recipe.fitness
    modelling = fitness.modelling()
    if not getattr(fitness, "reads_shapes", False):
        modelling = modelling.plain()
    seed = int(run.rng.integers(1 << 62))
    with warnings.catch_warnings(action="ignore", category=Notice):
        drawn = with_drawn_holes(graph, run.table.take(order), modelling, seed, run.clock.check)
    return replace(drawn.take(np.argsort(order)), origin=run.table.origin)


def _row_order(table: Dataset) -> np.ndarray:
    """The rows sorted by their cells, so that no draw depends on the order that they came in."""
    parts = [table.codes.T, *(column[:, None] for column in table.numbers.values())]
    parts += [table.is_set[table.names[v]][:, None] for v in table.targets]
    parts += [] if table.weights is None else [table.weights[:, None]]
    keys = np.hstack([np.ascontiguousarray(part).view(np.uint8) for part in parts])
    return np.argsort(keys.view(f"V{keys.shape[1]}")[:, 0], kind="stable")


def _draws(model: Fitting, table: Dataset, copies: int, seed: int, run: Run) -> np.ndarray:
    """`[variable, copy, row]`. Without arcs each column is drawn alone, which is far quicker."""
    if model.dag.arcs:
        layout, is_set = model.inference.layout, set_cells(table)
        inference = Inference(layout, table.codes, None, _effort(run), seed, is_set)
        draws = inference.draws(logarithm(model.probabilities), copies).draws
        if inference.sampled:
            run.notice("Importance sampling filled the rows too large for exact inference.")
        return draws
    rng, draws = np.random.default_rng(seed), table.codes[:, None].repeat(copies, axis=1)
    for column, (shares,) in zip(draws, model.split(model.probabilities), strict=True):
        holes = column == MISSING
        column[holes] = np.searchsorted(shares.cumsum()[:-1], rng.random(holes.sum()), "right")
    return draws


def _effort(run: Run) -> Effort:
    """Inference on the run's threads, which its clock can halt."""
    return replace(STEP_EFFORT, threads=run.settings.threads, between=run.clock.check)


def _unfolded(table: Dataset) -> Dataset:
    """Repeat each heavy row, so that one lucky draw does not count as many observations."""
    if table.weights is None:
        return table
    unit = max(table.sample_size * len(table.variables) / MOST_UNFOLDED_CELLS, 1)
    repeats = np.ceil(table.weights / unit).clip(1).astype(int)
    lighter = replace(table, weights=table.weights / repeats)
    return lighter.take(np.arange(table.rows).repeat(repeats))
