"""All the statements of a run together, and what they say of edges and colliders."""

from __future__ import annotations

from collections.abc import Iterable
from copy import copy
from itertools import islice

import numpy as np
import pandas as pd

from evobn import Run
from evobn.kit import Arc, Evidence, Triplet
from evobn_plugins.independence.model import Model, chosen_test, columns, strength, subsets
from evobn_plugins.independence.orientation import Triple
from evobn_plugins.niching import archived

MOST_ROWS = 10_000
"""The longest table in a result."""
AMPLE_ROWS = 1000
"""For each degree of freedom. A thinner test has a large p-value for want of power."""
ROWS_PER_STRATUM = 20
"""With fewer, a variable may be constant in each stratum by chance."""


class Aggregate:
    """The immortal statements, and the good ones of the final population."""

    def __init__(self, run: Run) -> None:
        self.run, self.model, self.test = run, Model.of(run), chosen_test(run.fitness)
        self.names = pd.Index(run.table.names, tupleize_cols=False)
        self.statements: dict[Triplet, Evidence] = {}
        self.best: dict[Arc, Triplet] = {}
        """The statement with the largest p-value for each pair."""
        self._add(self.model.statements.items())
        mortals = [one.genome for one in run.population if one.is_evaluated] + [*archived(run)]
        mortals = [triplet for triplet in mortals if triplet not in self.statements]
        self._add(zip(mortals, self.test.evidence(mortals, run), strict=True))

        screened = self.model.screened_out
        self.screened = np.empty((0, 6)) if screened is None else screened
        self.screened_ends = self.screened[:, 0].astype(int), self.screened[:, 1].astype(int)
        self.standing = np.triu(self.model.standing)
        """True at `[x, y]`, for x < y, where no statement removes the edge."""
        self.standing[tuple(np.array(list(self.best), dtype=int).reshape(-1, 2).T)] = False
        if screened is None and not run.history:
            self.standing[:] = False  # time ran out before the first test
        self.required = run.constraints.required.matrix()
        self.required = np.triu(self.required | self.required.T)
        self.standing |= self.required

    def drop_redundant(self) -> None:
        """Remove each edge that says nothing once some neighbours of both its ends are known.

        One edge goes at a time and the path through Z stays, so copies of a column stay joined.
        """
        data, standing = self.run.data, self.standing
        for triplet, found in self.model.vacuous.items():
            x, y, given = triplet
            around = ((min(end, node), max(end, node)) for end in (x, y) for node in given)
            is_bridged = given and standing[x, y] and all(standing[pair] for pair in around)
            if is_bridged and not self.required[x, y]:
                strata = self.run.constraints.state_counts[list(given)].prod()
                if strata * ROWS_PER_STRATUM <= data.sample_size:
                    self.best[x, y], self.statements[triplet] = triplet, found
                    standing[x, y] = False

    def support(self, pairs: np.ndarray) -> np.ndarray:
        """The weakest dependence found in pairs, given by flat index; 0 where none was tested."""
        weakest = self.model.weakest.take(pairs)
        return np.where(weakest < np.inf, weakest, 0)

    def reconsidered(self, triples: Iterable[Triple], sets: int) -> Aggregate:
        """A copy, with any sets of the final neighbours that separate the triples' ends better."""
        standing = self.standing | self.standing.T
        questions = []
        for a, b in dict.fromkeys((a, b) for a, _, b in triples):
            sides = self.model.sides(a, b, standing)
            offered = subsets(sides, range(max(map(len, sides)) + 1))
            questions += [Triplet(a, b, given) for given in islice(offered, sets)]
        tested = zip(questions, self.test.evidence(questions, self.run), strict=True)
        most = self.run.data.sample_size / AMPLE_ROWS
        revised = copy(self)
        revised.statements, revised.best = dict(self.statements), dict(self.best)
        revised._add((t, found) for t, found in tested if found.degrees_of_freedom <= most)
        return revised

    def verdicts(self, triples: Iterable[Triple]) -> tuple[list[Triple], list[Triple]]:
        """Test each triple's separating set with its middle and without.

        Return the colliders, strongest first, and the triples that the tests leave undecided.
        """
        apart = np.zeros(self.standing.shape, dtype=bool)
        apart[self.screened_ends] = self.screened[:, 5] > 0
        asked, questions, undecided = [], [], []
        for triple in triples:
            a, middle, b = triple
            if (a, b) in self.best or apart[a, b]:
                given = set(self.best.get((a, b), Triplet(a, b)).given)
                asked.append(triple)
                questions += [Triplet.of(a, b, z) for z in (given - {middle}, given | {middle})]
            else:
                undecided.append(triple)
        evidence = self.test.evidence(questions, self.run)
        strengths = strength(*columns(evidence, self.test)[:2])
        gains = strengths[1::2] - strengths[::2]
        colliders = []
        for place in np.argsort(-gains, kind="stable").tolist():
            without, within = evidence[2 * place : 2 * place + 2]
            if self._favours(without, within):
                colliders.append(asked[place])
            elif not self._favours(within, without):
                undecided.append(asked[place])
        return colliders, undecided

    def _add(self, tested: Iterable[tuple[Triplet, Evidence]]) -> None:
        for triplet, found in tested:
            if found.independent:
                self.statements[triplet] = found
                rival = self.statements[self.best.setdefault(triplet[:2], triplet)]
                if found.p_value > rival.p_value or not rival.independent:
                    self.best[triplet[:2]] = triplet

    def _favours(self, one: Evidence, other: Evidence) -> bool:
        return other.p_value < min(self.test.alpha, one.p_value) and one.informative

    def statement_table(self) -> pd.DataFrame:
        """Why each edge is absent. The pairs that are most dependent given nothing come first."""
        dependence, triplets = self.model.dependence, list(self.best.values())
        stated = np.reshape([(t.x, t.y, *self.statements[t][:4]) for t in triplets], (-1, 6))
        closest = self.screened[least(-dependence[self.screened_ends], MOST_ROWS)]
        is_unstated = [pair not in self.best for pair in zip(*closest.T[:2].tolist(), strict=True)]
        rows = np.concatenate([stated, closest[is_unstated]])
        xs, ys = rows[:, :2].astype(int).T
        chosen, names = least(-dependence[xs, ys], MOST_ROWS), self.run.table.names
        given = [triplets[row].given if row < len(triplets) else () for row in chosen.tolist()]
        return pd.DataFrame(
            {
                "x": self.names[xs[chosen]],
                "y": self.names[ys[chosen]],
                "given": [", ".join(str(names[v]) for v in z) if z else "" for z in given],
                "statistic": rows[chosen, 2],
                "degrees_of_freedom": rows[chosen, 3].astype(int),
                "p_value": rows[chosen, 4],
                "informative": rows[chosen, 5] > 0,
            }
        )


def least(keys: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` smallest keys, in order."""
    cut = np.partition(keys, count)[count] if count < len(keys) else np.inf
    (places,) = np.nonzero(keys <= cut)
    return places[np.argsort(keys[places], kind="stable")][:count]
