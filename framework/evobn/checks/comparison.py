"""Compares a network with a table, and a result with its own."""

import warnings
from dataclasses import replace
from math import inf

import numpy as np
import pandas as pd

from evobn.checks.check import FIGURES, MEASURES, POINTS, Check, is_problem
from evobn.checks.measures import CheckedRows, evidence, margin, pairs, predictions
from evobn.clock import Allowance
from evobn.data.dataset import Dataset
from evobn.data.preparing.codes import encode
from evobn.data.resamples import MANY_UNITS, has_many_units, latest
from evobn.errors import DataError, Notice, notify
from evobn.findings import Findings, seconds_left
from evobn.graphs.named import dag_of
from evobn.models.deviations import Deviations
from evobn.models.families import Modelling
from evobn.networks.experiments import with_unrecorded_filled
from evobn.networks.levels import with_new_units
from evobn.networks.network import Network
from evobn.networks.parameters import fitted
from evobn.networks.rows import completed
from evobn.networks.tilts import with_tilted_models

FEWEST_CHECKED, MOST_CHECKED, CHECKED_CELLS = 500, 5_000, 700_000
"""More rows would show only differences that are too small to matter."""
HELD_OUT = 1 / 3
SECONDS_PER_CELL = 1.5e-6
"""What a check takes, besides fitting the graph again."""


def compared(network: Network, data: Dataset, seed: int, refit: Modelling | None) -> Check:
    """A training table needs models to `refit` to a part of it. Any other is held out already."""
    rng = np.random.default_rng(seed)
    with warnings.catch_warnings(action="ignore", category=Notice):  # they concern only our sample
        data = replace(encode(data, network.variables), timing=network.timing)
        network, worth = with_new_units(network, data), _worth_of_rows(data, network)
        data = with_unrecorded_filled(network, _thinned(data, rng), True, seed)
        # The observed cells alone would differ from a right network, unless holes fell at random.
        data = completed(network, data, True, seed) if data.has_holes.any() else data
        predictor, test, fitted_rows = network, data, inf
        if refit:
            training, test = _held_out(data, network, rng)
            predictor = _refitted(network, training, refit)
            fitted_rows = evidence(training.row_weights)
            test = encode(test.select(range(len(network.graph))), predictor.variables)
            predictor = with_new_units(predictor, test)
    if data.ticks is not None:
        network, predictor = with_tilted_models(network), with_tilted_models(predictor)
    found = predictions(predictor, CheckedRows.of(test, predictor, worth), fitted_rows, rng)
    predicted = {v: figures for v, figures in found if network.variables[v].kind != "hidden"}
    table = CheckedRows.of(data, network, worth)
    drawn = table.redrawn(network, rng)

    figures, points = [], []
    for v, (explained, log_likelihood, calibration) in predicted.items():
        name, curves = network.names[v], (calibration, margin(network, v, table, drawn))
        tests = [curve.test(len(predicted)) for curve in curves]
        figures.append((name, explained, log_likelihood, *tests[0], *tests[1]))
        for measure, curve, (distance, p) in zip(MEASURES, curves, tests, strict=True):
            if is_problem(measure, distance, p):
                points += [(name, measure, *point) for point in zip(*curve[:3], strict=True)]
    variables = pd.DataFrame(figures, columns=["variable", *FIGURES], dtype=object)
    variables = variables.set_index("variable").astype(float)
    plotted = pd.DataFrame(points, columns=POINTS, dtype=object)
    return Check(variables, pairs(network, table, drawn), plotted)


def _most_rows(variables: int) -> int:
    """How many rows of a table so wide are checked."""
    return min(max(CHECKED_CELLS // variables, FEWEST_CHECKED), MOST_CHECKED)


def _thinned(data: Dataset, rng: np.random.Generator) -> Dataset:
    """A sample of the observations, each in a row of its own if the weights count them."""
    most = _most_rows(len(data.variables))
    are_counts = data.weights is not None and not (data.weights % 1).any()
    if are_counts and not data.sampling_weights and data.timeline is None:
        return data.split(min(most / data.sample_size, 1), rng)[1].repeated()
    if data.groups is not None and has_many_units(data.groups) and data.rows > most:
        data = data.split(max(most / data.rows, MANY_UNITS / (data.groups.max() + 1)), rng)[1]
    return data.take(np.sort(rng.choice(data.rows, min(most, data.rows), replace=False)))


def _held_out(data: Dataset, network: Network, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """Rows to fit to and rows to test on. A network that knows its units is tested within them."""
    if network.unit is None or data.groups is None:
        return data.hold_out(HELD_OUT, rng)
    order = rng.permutation(data.rows) if data.timeline is None else data.timeline[1]
    is_held = latest(np.array([data.groups, order]), HELD_OUT)
    return data.take(np.flatnonzero(~is_held)), data.take(np.flatnonzero(is_held))


def _worth_of_rows(data: Dataset, network: Network) -> np.ndarray:
    """For each variable, what a row is worth beside an independent one, given any levels."""
    if data.groups is None:
        return np.ones(len(data.variables))
    worths = Deviations(data.select(range(len(network.graph)))).worths
    return worths if network.unit is None else np.append(worths, 1)


def _refitted(network: Network, rows: Dataset, modelling: Modelling) -> Network:
    rows = rows.select(range(len(network.graph)))  # a fit adds the unit itself
    rows = replace(rows, unit=None) if network.unit is None else rows
    return fitted(dag_of(network.graph, rows.names), rows, None, Allowance(), modelling)


def add_check(result: Findings) -> None:
    """Check a result that is about to be saved, unless that is done, or there is no time for it."""
    if (data := result.data) is None or Check.among(result.tables):
        return
    spare = seconds_left(result) / 2  # the other half belongs to the rest of the saving
    cells = len(data.variables) * min(data.sample_size, _most_rows(len(data.variables)))
    if result.fitting_seconds + cells * SECONDS_PER_CELL > spare or result.stopped == "interrupted":
        notify("There was no time to check the network against the table. `evobn check` does that.")
        return
    try:
        check = compared(result.network, data, seed=0, refit=result.modelling)
        result.tables = {**result.tables, **check.tables}
    except DataError as error:
        notify(f"The network is saved unchecked. {error}")
