"""The score of a given graph, and the worth of its arcs, on a table that may have holes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from evobn.clock import Allowance, Halted
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.errors import DataError, GraphError
from evobn.graphs.dag import Dag, Parents, without
from evobn.graphs.named import dag_of, named_arcs
from evobn.networks.counted import Fitting, effort_within
from evobn.networks.hidden import HiddenStates, with_hidden_states
from evobn.networks.rows import announce_sampling
from evobn.scoring.families import FamilyScores
from evobn.scoring.observed import ObservedScore
from evobn.statistics.counter import Counter
from evobn.statistics.queries import Family


class GraphScorer:
    """Applies a `DecomposableScore` to whole graphs, in the way that suits the table's holes.

    A score over counts has them summed out, if the graph's tables suit EM. Otherwise each family is
    scored on the rows that have it. Out of time, a total raises `Halted`, and worths stay rough.
    """

    def __init__(
        self,
        table: Dataset,
        score: Any,
        threads: int | None = None,
        allowance: Allowance | None = None,
    ) -> None:
        score.check_data(table)
        self._table, self._score, self._threads = table, score, threads
        self._allowance = allowance or Allowance()

    def total(self, dag: Dag) -> float:
        """The score of a graph."""
        table, score = self._table, self._score
        if hidden_in(table):
            return score_with_hidden(dag, self._hidden_states(dag), score, self._allowance)
        if not table.has_holes.any():
            return self._families.totals([dag])[0]
        if score.reads_counts and Fitting.suits(dag, table):
            model = self._fitted(dag, smoothing=0)
            announce_sampling(model.inference)
            return ObservedScore(model, score).total
        total = 0.0
        for child, parents in enumerate(dag.parents):
            if free := table.not_setting([child]).sample_size:
                self._allowance.check()
                (of_family,), size = on_available_rows(table, score, child, [parents])
                total += of_family * free / size
        return total

    def worth(self, dag: Dag) -> list[float]:
        """What removing each arc would lose."""
        table, score = self._table, self._score
        if hidden_in(table):
            expected = self._hidden_states(dag).expected()
            return GraphScorer(expected, score, allowance=self._allowance).worth(dag)
        if not table.has_holes.any():
            return _worth_on_all_rows(dag, self._families)
        try:
            suits_em = score.reads_counts and Fitting.suits(dag, table)
        except DataError:  # a table is too large to count
            return [np.nan] * len(dag.arcs)
        return self._worth_on_observed_cells(dag) if suits_em else self._worth_by_family(dag)

    def _worth_by_family(self, dag: Dag) -> list[float]:
        worth: list[float] = []
        with suppress(Halted):
            for child, parents in enumerate(dag.parents):
                if parents:
                    self._allowance.check()
                    sets = [parents, *(without(parents, parent) for parent in parents)]
                    (whole, *lacking), _ = on_available_rows(self._table, self._score, child, sets)
                    worth += [whole - less for less in lacking]
        return worth + [np.nan] * (len(dag.arcs) - len(worth))

    def _worth_on_observed_cells(self, dag: Dag) -> list[float]:
        """Weigh an arc on the rows that have its whole family or, in doubt, on all."""
        known = ObservedScore(Fitting(dag, self._table, smoothing=0), self._score)
        worth = {arc: known.known_worth(*arc) for arc in dag.arcs}
        if doubtful := [arc for arc in worth if worth[arc] <= 0]:
            with suppress(Halted):
                observed = ObservedScore(self._fitted(dag), self._score)
                for arc in doubtful:
                    worth[arc] = observed.worth(*arc)
        return list(worth.values())

    @cached_property
    def _families(self) -> FamilyScores:
        return FamilyScores(self._score, Counter(self._table, self._threads))

    def _hidden_states(self, dag: Dag) -> HiddenStates:
        check = partial(self._allowance.check, 0.5)
        drawn = with_hidden_states(dag, self._table, 0, self._score.modelling(), check)
        return HiddenStates(drawn, self._table)

    def _fitted(self, dag: Dag, smoothing: float | None = None) -> Fitting:
        """EM takes half of the time at most, which leaves the rest to use its tables."""
        check = self._allowance.check
        check()
        model = Fitting(dag, self._table, smoothing, effort_within(check))
        with suppress(Halted):
            model.converge(between=partial(check, 0.5))
        return model


def score_graph(
    graph: Any, table: Dataset, score: Any, allowance: Allowance | None = None
) -> float:
    """The score of a graph between named variables."""
    dag = dag_of(graph, table.names)
    refuse_unscorable_arcs(dag, table, score)
    return GraphScorer(table, score, allowance=allowance).total(dag)


def weigh_arcs(
    graph: Any, table: Dataset, score: Any, allowance: Allowance | None = None
) -> pd.DataFrame:
    """The worth of each arc of a graph between named variables, largest first."""
    dag = dag_of(graph, table.names)
    return _ranked(dag, table, GraphScorer(table, score, allowance=allowance).worth(dag))


def weigh_arcs_by(dag: Dag, families: FamilyScores) -> pd.DataFrame:
    """The same by a score that is bound already."""
    return _ranked(dag, families.data, _worth_on_all_rows(dag, families))


def _worth_on_all_rows(dag: Dag, families: FamilyScores) -> list[float]:
    whole = families.many(list(enumerate(dag.parents)))
    lacking = families.many([(child, without(dag.parents[child], p)) for p, child in dag.arcs])
    return [whole[child] - less for (_, child), less in zip(dag.arcs, lacking, strict=True)]


def _ranked(dag: Dag, table: Dataset, values: list[float]) -> pd.DataFrame:
    worth = pd.DataFrame(named_arcs(dag.arcs, table.names), columns=["from", "to"], dtype=object)
    worth["worth"] = values
    return worth.sort_values("worth", ascending=False, kind="stable", ignore_index=True)


def refuse_unscorable_arcs(dag: Dag, table: Dataset, score: Any) -> None:
    """Name the first arc for which the score has no model."""
    possible = score.possible_arcs(table)
    for parent, child in () if possible is None else dag.arcs:
        if not possible[parent, child]:
            arc = f"{table.names[parent]!r} -> {table.names[child]!r}"
            raise GraphError(f"The score {score.name!r} has no model for the arc {arc}.")


def on_available_rows(
    table: Dataset, score: Any, child: int, parent_sets: Sequence[Parents]
) -> tuple[list[float], float]:
    """A child's scores on the rows that have it, unset, and all these parents; and their weight.

    Args:
        table: A `Dataset`, with its holes.
        parent_sets: The sets to score, all on the same rows.
    """
    unset = replace(table.not_setting([child]), is_set={})
    return on_whole_rows(unset, score, [(child, parents) for parents in parent_sets])


def on_whole_rows(
    table: Dataset, score: Any, families: Sequence[Family]
) -> tuple[list[float], float]:
    """The families' scores on the rows that have all their variables, and those rows' weight."""
    used = sorted({member for child, parents in families for member in (child, *parents)})
    # Binding a score to every column is slow, but a prior may count them or know them by number.
    if score.needs_only_family:
        place = {variable: place for place, variable in enumerate(used)}.__getitem__
        families = [(place(child), tuple(map(place, parents))) for child, parents in families]
        table, used = table.select(used), list(range(len(used)))
    if (rows := table.having(used)).rows < 2:
        return [np.nan] * len(families), np.nan
    return FamilyScores(score, Counter(rows, 1)).many(families), rows.sample_size


def score_with_hidden(dag: Dag, states: HiddenStates, score: Any, allowance: Allowance) -> float:
    """Cheeseman and Stutz's: the score of the expected table, with the hidden states summed out.

    Args:
        states: Those of the table's rows, under the fitted graph.
        allowance: The time that it may take.
    """
    return GraphScorer(states.expected(), score, allowance=allowance).total(dag) + states.entropy
