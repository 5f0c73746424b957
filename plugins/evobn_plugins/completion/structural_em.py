"""Friedman's structural EM, which gives hidden variables states that any recipe can learn from."""

from contextlib import suppress
from math import inf
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeInt

import evobn
from evobn import Dag, Dataset, Round, Run
from evobn.kit import (
    Allowance,
    Halted,
    HiddenStates,
    hidden_in,
    revealed,
    score_of,
    score_with_hidden,
    with_drawn_holes,
    with_hidden_states,
)
from evobn_plugins.completion.auto import Auto
from evobn_plugins.completion.available_cases import AvailableCases

SHARE_OF_TIME = 0.5
SEARCHES = 5
"""Each search may take one part in so many of that share."""
MOST_OVERLAP = 1 / 3
"""Two normal groups overlap less than this once they lie about three deviations apart."""


class StructuralEm(evobn.Completion):
    """Fit a graph, draw the hidden states, search with the run's recipe, and go round again.

    It is the default for a table with hidden variables. Any other it leaves to `auto`.
    """

    reveals_hidden = True

    rounds: NonNegativeInt = 4
    """The most times that it goes round, after its two starts."""

    def next_round(self, run: Run) -> Round | None:
        if not hidden_in(run.table):
            scheme = Auto() if run.recipe.fitness.needs_completion else AvailableCases()
            return scheme.next_round(run)
        if run.round:
            return None
        course = _Rounds(run)
        is_given = getattr(run.recipe.stop, "generations", None) == 0
        best = course.fitted(run.knowledge.required) if is_given else course.best(self.rounds)
        data = course.drawn(best)
        if data.has_holes.any() and run.recipe.fitness.needs_completion:
            seed = int(run.rng.integers(1 << 62))
            data = with_drawn_holes(best.dag, data, course.score.modelling(), seed, lambda: None)
        return Round(data, run.recipe.fitness, run.recipe.stop, course.doubted)


class Candidate(NamedTuple):
    """A graph, with its rows' hidden states and its score on the observed cells."""

    dag: Dag
    states: HiddenStates
    score: float = -inf


class _Rounds:
    def __init__(self, run: Run) -> None:
        self._run, self._hidden, self.score = run, hidden_in(run.table), run.recipe.fitness
        if not isinstance(self.score, evobn.DecomposableScore):
            self.score = score_of(run.settings.score).for_data(run.table)
        self._allowance = Allowance(SHARE_OF_TIME * run.clock.remaining, run.clock)
        self.doubted: tuple[int, ...] = ()

    def best(self, rounds: int) -> Candidate:
        """Start from a parent of everything and from one of a cluster, and keep the better."""
        run, required = self._run, self._run.knowledge.required
        children = {
            h: set(np.flatnonzero(run.constraints.allowed[h]).tolist()) for h in self._hidden
        }
        best = self.fitted(star := _with_children(required, required, children))
        with suppress(Halted):
            best = self._after(best)
            noise = run.rng.integers(2, size=(len(self._hidden), run.table.rows))
            plain = self._searched(revealed(run.table, noise))
            cluster = _with_children(plain, required, _clusters(plain, required, children))
            if cluster != star:
                rival = self._after(self.fitted(cluster))
                best = rival if rival.score > best.score else best
            for _ in range(rounds):
                if (successor := self._after(best)).score <= best.score:
                    break
                best = successor
            if not any(h in parents for parents in required.parents for h in self._hidden):
                self._compare(best, self._scored(self.fitted(plain, noise)))
        return best

    def fitted(self, dag: Dag, start: np.ndarray | None = None) -> Candidate:
        table, check = self._run.table, self._allowance.check
        network = with_hidden_states(dag, table, None, self.score.modelling(), check, start)
        return Candidate(dag, HiddenStates(network, table))

    def drawn(self, candidate: Candidate) -> Dataset:
        """Rows that stand for several observations are split among the states."""
        table = self._run.table
        if table.weights is not None and not table.sampling_weights:
            return candidate.states.expected()
        return revealed(table, candidate.states.drawn(self._run.rng))

    def _after(self, earlier: Candidate) -> Candidate:
        dag = self._searched(self.drawn(earlier))
        later = self._refitted(earlier, dag)
        later = self._refitted(later, self._without_mere_shapes(later))
        return later if later.score > -inf else self._scored(later)

    def _refitted(self, earlier: Candidate, dag: Dag) -> Candidate:
        if dag == earlier.dag:
            return earlier
        return self.fitted(dag, earlier.states.drawn(self._run.rng))

    def _without_mere_shapes(self, candidate: Candidate) -> Dag:
        """States that one column alone sees, and cannot tell apart, are its skew and no groups."""
        dag, required = candidate.dag, self._run.knowledge.required.arcs
        for place, h in enumerate(self._hidden):
            arcs = [arc for arc in dag.arcs if h in arc]
            is_lone = len(arcs) == 1 and arcs[0] not in required
            if is_lone and candidate.states.overlap(place) > MOST_OVERLAP:
                dag = dag.remove(*arcs[0])
        return dag

    def _scored(self, candidate: Candidate) -> Candidate:
        score = score_with_hidden(candidate.dag, candidate.states, self.score, self._allowance)
        return candidate._replace(score=score)

    def _searched(self, table: Dataset) -> Dag:
        self._allowance.check()
        return self._run.solve_with(self._run.recipe, SHARE_OF_TIME / SEARCHES, table).dag

    def _compare(self, best: Candidate, plain: Candidate) -> None:
        idle = [h for h in self._hidden if not any(h in arc for arc in best.dag.arcs)]
        self.doubted, why = tuple(idle), "it explains no dependence among the columns"
        if idle != self._hidden and (loss := plain.score - best.score) >= 0:
            self.doubted = tuple(self._hidden)
            why = f"the best graph without scores {loss:,.1f} higher"
        if names := ", ".join(repr(self._run.table.names[h]) for h in self.doubted):
            self._run.notice(f"The table gives no reason for the hidden {names}: {why}.")


def _clusters(plain: Dag, required: Dag, allowed: dict[int, set[int]]) -> dict[int, set[int]]:
    """Each one's required children or else a dense neighbourhood, as a hidden cause leaves one."""
    joined, clusters = plain.matrix() | plain.matrix().T, {}

    def density(members: list[int]) -> tuple[float, int]:
        """A member with a single edge adds nothing to a dense cluster, so it is left out."""
        surplus = joined[np.ix_(members, members)].sum() / 2 - len(members)
        return surplus, -len(members) if surplus > 0 else len(members)

    for h, free in allowed.items():
        cluster = {child for parent, child in required.arcs if parent == h}
        if len(cluster) < 2:
            around = ({v, *np.flatnonzero(joined[v]).tolist()} & free for v in cluster or free)
            cluster |= set(max(map(sorted, around), key=density, default=()))
        joined[list(cluster)] = joined[:, list(cluster)] = False
        clusters[h] = cluster
    return clusters


def _with_children(dag: Dag, required: Dag, children: dict[int, set[int]]) -> Dag:
    """Give each hidden variable these children, in the place of the arcs among them."""
    for h, members in children.items():
        for child in sorted(members):
            if not dag.leads_to(child, [h]):
                parents = {h, *required.parents[child], *(set(dag.parents[child]) - members)}
                dag = dag.with_parents(child, parents)
    return dag
