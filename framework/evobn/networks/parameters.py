"""A graph's network, by the way of fitting that its table calls for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evobn.clock import Allowance, Halted
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.errors import DataError, notify
from evobn.graphs.dag import Dag
from evobn.models.families import Modelling
from evobn.models.rows import PLAIN
from evobn.networks.counted import Fitting, counted_network, effort_within, refuse_huge_tables
from evobn.networks.em import (
    MOST_SAMPLED_STEPS,
    OFTEN_MISSING,
    PARTICLES,
    HaltCheck,
    monte_carlo_em,
)
from evobn.networks.experiments import with_unrecorded_filled, without_unrecorded_effects
from evobn.networks.fitter import Fitter, guessed, modelled
from evobn.networks.hidden import holey_parents, with_hidden_states
from evobn.networks.levels import Levelled, within_limits
from evobn.networks.model import dataset_of, values_of
from evobn.networks.network import Network
from evobn.networks.numeric.blocks import NumericRows
from evobn.networks.tilts import with_tilts

STEP_VARIABLES = 6_000
"""EM takes fewer steps on a wide table: this over its variables, and at least 2."""


def fitted(
    dag: Dag, data: Dataset, smoothing: float | None, allowance: Allowance, modelling: Modelling
) -> Network:
    """The network, after as many steps of EM as the allowance has time for."""
    refuse_hidden_parents(dag, data)
    table, levelled = data, Levelled.of(dag, within_limits(data))
    dag, data = levelled.dag, without_unrecorded_effects(levelled.dag, levelled.data)
    refuse_huge_tables(dag, data, but=set(others := modelled(dag, data)))
    if hidden_in(data):
        _notice_unidentified(dag, data)
        network = with_hidden_states(dag, data, smoothing, modelling, allowance.check)
        if holey_parents(dag, data) and not others and Fitting.suits(dag, data):
            network = _after_exact_em(network, data, smoothing, allowance.check)
    elif others:
        data = data if modelling.prices == PLAIN else data.without_strays()
        has_few_holes = (data.codes < 0).mean(axis=1).max() < OFTEN_MISSING
        steps = min(max(STEP_VARIABLES // len(dag), 2), MOST_SAMPLED_STEPS // (1 + has_few_holes))
        fitter = Fitter(dag, data, smoothing, modelling)
        network = monte_carlo_em(fitter, steps, allowance.check, at_first=lambda: None)
    else:
        network = counted_network(dag, data, smoothing, allowance.check)
    return with_tilts(levelled.folded(network), table, modelling, allowance.check)


def _after_exact_em(
    start: Network, data: Dataset, smoothing: float | None, check: HaltCheck
) -> Network:
    fitting = Fitting(start.dag, data, smoothing, effort_within(check))
    fitting.probabilities = np.concatenate(list(start.tables), axis=None).clip(1e-12)
    with suppress(Halted):
        return fitting.converge().network()
    return start


def with_drawn_holes(
    dag: Dag, data: Dataset, modelling: Modelling, seed: int, between: Callable[[], None]
) -> Dataset:
    """The table with its holes drawn from a rough fit of a graph, for a round of search.

    Args:
        modelling: The local models to fit, such as `run.fitness.modelling()`.
    """
    levelled = Levelled.of(dag, data)
    dag, rows = levelled.dag, levelled.data
    if dag.arcs:
        training = without_unrecorded_effects(dag, rows.without_strays())
        network = monte_carlo_em(Fitter(dag, training, None, modelling), 2, between, between)
        rows = with_unrecorded_filled(network, rows, True, seed)
        seen = np.flatnonzero(rows.codes.max(axis=1) >= 0).tolist()
        values = NumericRows(network, rows, seed, PARTICLES, between).filled(seen, draw=True)
    else:
        values = values_of(rows, rows.is_measurement)
    values = np.nan_to_num(guessed(values, values.copy(), seed))
    drawn = dataset_of(data.variables, data.is_measurement, values[: len(data.variables)])
    return replace(data, codes=drawn.codes, numbers=drawn.numbers)


def _notice_unidentified(dag: Dag, data: Dataset) -> None:
    for h in hidden_in(data):
        children, name = [child for parent, child in dag.arcs if parent == h], data.names[h]
        if not children:
            notify(f"The hidden {name!r} has no child, so the table says nothing of its states.")
        elif len(children) + len(dag.parents[h]) < 3 and not data.is_measurement[children].any():
            notify(f"The hidden {name!r} has too few children: other states would fit as well.")


def refuse_hidden_parents(dag: Dag, data: Dataset) -> None:
    """Nothing tells apart the states of a parent that no row has."""
    for parent, child in dag.arcs if data.has_holes.any() else ():
        if data.has_holes[parent] and data.is_constant[parent] and data.codes[parent].max() < 0:
            raise DataError(
                f"{data.names[parent]!r} has no observed cell, so it cannot be fitted as a parent "
                f"of {data.names[child]!r}. Leave out its arcs, or declare it with --hidden."
            )
