"""From a graph to completed copies of the table."""

from dataclasses import replace

import numpy as np

from evobn import Dag, Dataset, Run
from evobn.kit import STEP_EFFORT, Effort, Fitting, Inference, logarithm

TOLERANCE = 1e-4
"""A model that only fills holes, and is soon replaced, need not be fitted to the last digit."""
MOST_STEPS = 30


def fitted(dag: Dag, run: Run) -> Fitting:
    """Fit the graph's tables to the observed cells, by EM."""
    return Fitting(dag, run.table, effort=_effort(run)).converge(TOLERANCE, MOST_STEPS)


def completed(model: Fitting, copies: int, run: Run) -> Dataset:
    """Stack copies of the table, each with its own draws in the holes and its share of weight."""
    table, seed = run.table, int(run.rng.integers(1 << 62))
    inference = Inference(model.inference.layout, table.codes, effort=_effort(run), seed=seed)
    draws = inference.draws(logarithm(model.probabilities), copies).draws
    if inference.sampled:
        run.notice("Some rows were too large for exact inference, and were filled by sampling.")
    weights = np.ones(table.rows) if table.weights is None else table.weights
    return replace(
        table, codes=draws.reshape(len(draws), -1), weights=np.tile(weights / copies, copies)
    )


def _effort(run: Run) -> Effort:
    return replace(STEP_EFFORT, threads=run.settings.threads, between=run.clock.check)
