"""The work that follows a search: its graph's score, tables and arcs' worth, within the limit."""

from dataclasses import dataclass
from math import inf, nan

import pandas as pd

from evobn.clock import Allowance, Clock, Halted
from evobn.components.scores import DecomposableScore
from evobn.data.dataset import Dataset
from evobn.engine.problem import Observations
from evobn.errors import DataError, GraphError, notify
from evobn.graphs.named import NamedArc, dag_of
from evobn.models.families import Modelling
from evobn.networks.descriptions import identities_in_words
from evobn.networks.network import Network
from evobn.networks.parameters import fitted
from evobn.scoring.families import FamilyScores
from evobn.scoring.graphs import score_graph, weigh_arcs
from evobn.statistics.counter import Counter

SAVING_SECONDS_PER_VARIABLE, SAVING_SECONDS_PER_CELL = 1e-3, 2e-8
SECONDS_PER_REGRESSION, SECONDS_PER_FITTED_ROW, MOST_FITTED_ROWS = 1.5e-3, 7e-7, 10_000
SECONDS_AFTER_INTERRUPT = 2.0
UNFINISHED = "The search was cut short"
"""How the one notice begins that matters more than those of these steps."""


def search_seconds(time_limit: float, table: Dataset) -> float:
    """A result is saved within a fifth more than the limit, and 1 s. A large one needs longer."""
    saving = len(table.variables) * SAVING_SECONDS_PER_VARIABLE
    saving += table.codes.size * SAVING_SECONDS_PER_CELL
    each = SECONDS_PER_REGRESSION + min(table.rows, MOST_FITTED_ROWS) * SECONDS_PER_FITTED_ROW
    saving += len(table.numbers) * each * (1 + table.has_holes.any())
    return max(time_limit - max(saving - _grace(time_limit) / 3, 0), time_limit / 2)


def seconds_for_holes(time_limit: float | None, clock: Clock) -> float:
    """What the steps that sum out holes may take together, now that the search has ended."""
    return inf if time_limit is None else max(clock.remaining, 0) + _grace(time_limit) / 3


def _grace(time_limit: float) -> float:
    return time_limit / 5 + 1


@dataclass(frozen=True)
class FinalSteps:
    """Each step is taken when its outcome is first asked for, and then has its share of time."""

    arcs: list[NamedArc]
    observed: Observations
    chosen: DecomposableScore
    modelling: Modelling
    clock: Clock
    seconds: float
    notices: list[str]

    def network(self) -> Network:
        """The graph with its tables."""
        source, allowance = self.observed.source, self._allowance(0.5)
        network = fitted(dag_of(self.arcs, source.names), source, None, allowance, self.modelling)
        for notice in identities_in_words(network):
            self._notice(notice)
        if allowance.ran_out:
            self._notice(
                "The time ran out before EM converged, so the tables rest mostly on the rows "
                "that have a whole family. `evobn fit` completes them."
            )
        return network

    def score(self) -> float:
        """A graph may have an arc that the score has no model for, or be too large to fit."""
        allowance = self._allowance(0.25)
        try:
            score = score_graph(self.arcs, self.observed.table, self.chosen, allowance)
        except (DataError, GraphError) as error:
            self._notice(f"The graph has no score. {error}")
            return nan
        except Halted:
            score = self._score_as_searched()
        if allowance.ran_out:
            self._notice(
                "The time ran out before the holes were summed out, so the score is rough, and "
                "not to be compared. `evobn fit` gives the exact one."
            )
        return score

    def worth(self) -> pd.DataFrame:
        """What removing each arc would lose."""
        allowance = self._allowance(0.25)
        worth = weigh_arcs(self.arcs, self.observed.table, self.chosen, allowance)
        if allowance.ran_out and worth["worth"].isna().any():
            self._notice("The time ran out before all arcs were weighed. `evobn fit` does that.")
        return worth

    def _score_as_searched(self) -> float:
        data = self.observed.data
        if data.has_holes.any() and not self.chosen.reads_counts:
            return nan
        return FamilyScores(self.chosen, Counter(data)).totals([dag_of(self.arcs, data.names)])[0]

    def _allowance(self, share: float) -> Allowance:
        return Allowance(share * self.seconds, self.clock, share * SECONDS_AFTER_INTERRUPT)

    def _notice(self, message: str) -> None:
        self.notices.insert(sum(notice.startswith(UNFINISHED) for notice in self.notices), message)
        notify(message)
