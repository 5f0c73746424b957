"""A graph's network, by the way of fitting that its table calls for."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evobn.clock import Allowance, Halted
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.errors import DataError, listed, notify
from evobn.graphs.dag import Dag
from evobn.models.families import Modelling
from evobn.models.rows import PLAIN
from evobn.networks.counted import Fitting, counted_network, effort_within, refuse_huge_tables
from evobn.networks.em import PARTICLES, Em, affordable_rows, converge
from evobn.networks.fitter import Fitter, guessed, modelled
from evobn.networks.hidden import with_hidden_states
from evobn.networks.levels import Levelled, within_limits
from evobn.networks.model import dataset_of, values_of
from evobn.networks.network import Network
from evobn.networks.numeric.blocks import NumericRows
from evobn.networks.tilts import with_tilts

MOST_SAMPLED_STEPS, STEP_VARIABLES = 12, 6_000
"""EM takes fewer steps on a wide table: `STEP_VARIABLES` over its variables, and at least 2."""
FEW_HOLES = 0.2
"""If no column lacks this share of its cells, half the steps are enough."""
SELECTED = 5.0
"""So many standard errors show that holes depend on a column."""


def fitted(
    dag: Dag, data: Dataset, smoothing: float | None, allowance: Allowance, modelling: Modelling
) -> Network:
    """The network, after as many steps of EM as the allowance has time for."""
    refuse_hidden_parents(dag, data)
    levelled = Levelled.of(dag, within_limits(data))
    network = _fitted(levelled.dag, levelled.data, smoothing, allowance, modelling)
    return with_tilts(levelled.folded(network), data)


def _fitted(
    dag: Dag, data: Dataset, smoothing: float | None, allowance: Allowance, modelling: Modelling
) -> Network:
    others, hidden = modelled(dag, data), hidden_in(data)
    refuse_huge_tables(dag, data, set(others))
    if not others and not hidden:
        return counted_network(dag, data, smoothing, allowance.check)
    if not hidden:
        data = data if modelling.prices == PLAIN else data.without_strays()
        is_easy = (data.codes < 0).mean(axis=1).max() < FEW_HOLES
        steps = min(max(STEP_VARIABLES // len(dag), 2), MOST_SAMPLED_STEPS // (1 + is_easy))
        return _by_models(Fitter(dag, data, smoothing, modelling), steps, allowance.check)

    if idle := [data.names[h] for h in hidden if not any(h in parents for parents in dag.parents)]:
        notify(f"The hidden {listed(idle)} has no child, so the table says nothing of its states.")
    network = with_hidden_states(dag, data, smoothing, modelling, allowance.check)
    was_sampled = any(data.has_holes[parent] and parent not in hidden for parent, _ in dag.arcs)
    if was_sampled and not others and Fitting.suits(dag, data):  # tables allow an exact E-step
        fitting = Fitting(dag, data, smoothing, effort_within(allowance.check))
        fitting.probabilities = np.concatenate(list(network.tables), axis=None).clip(1e-12)
        with suppress(Halted):
            network = fitting.converge().network()
    return network


def with_drawn_holes(
    dag: Dag, data: Dataset, modelling: Modelling, seed: int, between: Callable[[], None]
) -> Dataset:
    """The table with its holes drawn from a rough fit of a graph, for a round of search.

    Args:
        modelling: The local models to fit, such as `run.fitness.modelling()`.
    """
    levelled = Levelled.of(dag, data)
    rows, values = levelled.data, values_of(levelled.data, levelled.data.is_measurement)
    if levelled.dag.arcs:
        fitter = Fitter(levelled.dag, rows.without_strays(), None, modelling)
        network = _by_models(fitter, 2, between, between)
        seen = np.flatnonzero(rows.codes.max(axis=1) >= 0).tolist()
        values = NumericRows(network, rows, seed, PARTICLES, between).filled(seen, draw=True)
    values = np.nan_to_num(guessed(values, values.copy(), seed))
    drawn = dataset_of(data.variables, data.is_measurement, values[: len(data.variables)])
    return replace(data, codes=drawn.codes, numbers=drawn.numbers)


def _by_models(
    fitter: Fitter,
    steps: int,
    check: Callable[[], None],
    at_first: Callable[[], None] = lambda: None,
) -> Network:
    data, values = fitter.data, values_of(fitter.data, fitter.data.is_measurement)
    if not data.has_holes.any():
        return fitter.first(values, np.arange(data.rows))
    rows, weights = affordable_rows(np.isnan(values).sum(axis=0), data.row_weights)
    # Shapes that were chosen on a biased part of the rows would draw holes that confirm them.
    phases = [fitter.plain(), fitter] if _is_selected(values[:, rows]) else [fitter]
    em = Em(fitter, phases[0].first(values, rows, at_first), values, rows, weights)
    with suppress(Halted):
        for em.fitter in phases:
            most = steps if em.fitter is fitter else 2 * steps
            converge(em.steps(check, most), most, lambda _: 0.01, check)
    return em.network


def _is_selected(values: np.ndarray) -> bool:
    """Whether the rows that lack an often missing column are far from average in another."""
    holes = np.isnan(values)
    holes, cells = holes[holes.mean(axis=1) >= FEW_HOLES], np.ma.masked_invalid(values)
    scores = (cells.anom(axis=1) / cells.std(axis=1, keepdims=True)).filled(0)
    return bool((abs(holes @ scores.T) > SELECTED * holes.sum(axis=1, keepdims=True) ** 0.5).any())


def refuse_hidden_parents(dag: Dag, data: Dataset) -> None:
    """Nothing tells apart the states of a parent that no row has."""
    for parent, child in dag.arcs if data.has_holes.any() else ():
        if data.has_holes[parent] and data.is_constant[parent] and data.codes[parent].max() < 0:
            raise DataError(
                f"{data.names[parent]!r} has no observed cell, so it cannot be fitted as a parent "
                f"of {data.names[child]!r}. Leave out its arcs, or declare it with --hidden."
            )
