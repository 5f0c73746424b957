"""From a graph to completed copies of the table."""

from dataclasses import replace

import numpy as np

from evobn import Dag, Dataset, Run
from evobn.kit import STEP_EFFORT, Effort, Fitting, Inference, logarithm

TOLERANCE = 1e-4
"""A model that only fills holes, and is soon replaced, need not be fitted to the last digit."""
MOST_STEPS = 30
MOST_UNFOLDED_CELLS = 50_000_000


def fitted(dag: Dag, run: Run) -> Fitting:
    """Fit the graph's tables to the observed cells, by EM."""
    return Fitting(dag, run.table, effort=effort_of(run)).converge(TOLERANCE, MOST_STEPS)


def completed(model: Fitting, copies: int, run: Run) -> Dataset:
    """Stack copies of the table, each with its own draws in the holes and its share of weight."""
    table, seed = _unfolded(replace(run.table, numbers={})), int(run.rng.integers(1 << 62))
    inference = Inference(model.inference.layout, table.codes, effort=effort_of(run), seed=seed)
    draws = inference.draws(logarithm(model.probabilities), copies).draws
    if inference.sampled:
        run.notice("Some rows were too large for exact inference. Importance sampling filled them.")
    weights = np.ones(table.rows) if table.weights is None else table.weights
    return replace(
        table, codes=draws.reshape(len(draws), -1), weights=np.tile(weights / copies, copies)
    )


def effort_of(run: Run) -> Effort:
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
