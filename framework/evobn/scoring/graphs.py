"""The score of a given graph, and the worth of its arcs, on a table that may have holes."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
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


def graph_scorer(
    table: Dataset, score: Any, threads: int | None = None, allowance: Allowance | None = None
) -> "_OnAllRows | _OnAvailableRows | _WithHidden":
    """The way to apply a `DecomposableScore` that suits the table's holes.

    Its `total` is the score of a graph, and its `worth` what removing each arc would lose.
    Holes make it slow. Out of time, a total raises `Halted`, and the arcs' worth stays rough.
    """
    score.check_data(table)
    if hidden_in(table):
        return _WithHidden(table, score, allowance or Allowance())
    if not table.has_holes.any():
        return _OnAllRows(FamilyScores(score, Counter(table, threads)))
    kind = _OnObservedCells if score.reads_counts else _OnAvailableRows
    return kind(table, score, allowance or Allowance())


def score_graph(
    graph: Any, table: Dataset, score: Any, allowance: Allowance | None = None
) -> float:
    """The score of a graph between named variables."""
    dag = dag_of(graph, table.names)
    refuse_unscorable_arcs(dag, table, score)
    return graph_scorer(table, score, allowance=allowance).total(dag)


def weigh_arcs(
    graph: Any, table: Dataset, score: Any, allowance: Allowance | None = None
) -> pd.DataFrame:
    """The worth of each arc of a graph between named variables, largest first."""
    dag = dag_of(graph, table.names)
    return _ranked(dag, table, graph_scorer(table, score, allowance=allowance).worth(dag))


def weigh_arcs_by(dag: Dag, families: FamilyScores) -> pd.DataFrame:
    """The same by a score that is bound already."""
    return _ranked(dag, families.data, _OnAllRows(families).worth(dag))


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
    return graph_scorer(states.expected(), score, allowance=allowance).total(dag) + states.entropy


class _WithHidden:
    def __init__(self, table: Dataset, score: Any, allowance: Allowance) -> None:
        self._table, self._score, self._allowance = table, score, allowance

    def total(self, dag: Dag) -> float:
        return score_with_hidden(dag, self._states(dag), self._score, self._allowance)

    def worth(self, dag: Dag) -> list[float]:
        expected = self._states(dag).expected()
        return graph_scorer(expected, self._score, allowance=self._allowance).worth(dag)

    def _states(self, dag: Dag) -> HiddenStates:
        table, check = self._table, partial(self._allowance.check, 0.5)
        return HiddenStates(
            with_hidden_states(dag, table, 0, self._score.modelling(), check), table
        )


class _OnAllRows:
    def __init__(self, families: FamilyScores) -> None:
        self._families = families

    def total(self, dag: Dag) -> float:
        return self._families.totals([dag])[0]

    def worth(self, dag: Dag) -> list[float]:
        many = self._families.many
        whole = many(list(enumerate(dag.parents)))
        lacking = many([(child, without(dag.parents[child], p)) for p, child in dag.arcs])
        return [whole[child] - less for (_, child), less in zip(dag.arcs, lacking, strict=True)]


class _OnAvailableRows:
    """Each family on the rows that have it, scaled up to all the rows. Any score can do this."""

    def __init__(self, table: Dataset, score: Any, allowance: Allowance) -> None:
        self._table, self._score, self._allowance = table, score, allowance

    def total(self, dag: Dag) -> float:
        total = 0.0
        for child, parents in enumerate(dag.parents):
            if free := self._table.not_setting([child]).sample_size:
                (score,), size = self._scores(child, [parents])
                total += score * free / size
        return total

    def worth(self, dag: Dag) -> list[float]:
        worth: list[float] = []
        with suppress(Halted):
            for child, parents in enumerate(dag.parents):
                if parents:
                    sets = [parents, *(without(parents, parent) for parent in parents)]
                    (whole, *lacking), _ = self._scores(child, sets)
                    worth += [whole - less for less in lacking]
        return worth + [np.nan] * (len(dag.arcs) - len(worth))

    def _scores(self, child: int, parent_sets: Sequence[Parents]) -> tuple[list[float], float]:
        self._allowance.check()
        return on_available_rows(self._table, self._score, child, parent_sets)


class _OnObservedCells(_OnAvailableRows):
    """For a score over counts: the holes are summed out, if the graph's tables suit EM."""

    def total(self, dag: Dag) -> float:
        if not Fitting.suits(dag, self._table):
            return super().total(dag)
        model = self._fitted(dag, smoothing=0)
        announce_sampling(model.inference)
        return ObservedScore(model, self._score).total

    def worth(self, dag: Dag) -> list[float]:
        """Weigh an arc on the rows that have its whole family or, in doubt, on all."""
        try:
            if not Fitting.suits(dag, self._table):
                return super().worth(dag)
        except DataError:  # a table is too large to count
            return [np.nan] * len(dag.arcs)
        known = ObservedScore(Fitting(dag, self._table, smoothing=0), self._score)
        worth = {arc: known.known_worth(*arc) for arc in dag.arcs}
        if doubtful := [arc for arc in worth if worth[arc] <= 0]:
            with suppress(Halted):
                observed = ObservedScore(self._fitted(dag), self._score)
                for arc in doubtful:
                    worth[arc] = observed.worth(*arc)
        return list(worth.values())

    def _fitted(self, dag: Dag, smoothing: float | None = None) -> Fitting:
        """EM takes half of the time at most, which leaves the rest to use its tables."""
        check = self._allowance.check
        check()
        model = Fitting(dag, self._table, smoothing, effort_within(check))
        with suppress(Halted):
            model.converge(between=partial(check, 0.5))
        return model
