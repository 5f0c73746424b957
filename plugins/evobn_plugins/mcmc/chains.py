"""The population as ladders of chains: their temperatures, their parent sets and their samples."""

from dataclasses import dataclass, field
from itertools import groupby
from math import exp, inf, sqrt
from typing import Any, Literal

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat

import evobn
from evobn import Dag, Individual, Run
from evobn.kit import Lists, PlausibleSets, graphs_of
from evobn_plugins.mcmc.temperature import measured_temperature

LADDERS = 2
"""They never meet, so that each is a check on the other."""
SLACK, BRIEFEST = 7, 5
MOST_SAMPLES, MOST_SAMPLED_SETS = 10_000, 400_000


def plausible_sets(run: Run) -> PlausibleSets:
    """Those of this round's data."""
    return run.state("plausible sets", lambda: PlausibleSets.first(run.families, run.constraints))


def ladders_of(individuals: list[Individual]) -> list[list[int]]:
    """The places of each ladder's chains, coldest first. A chain that is on none stands alone."""
    ladders: dict[int, list[int]] = {}
    for place, one in sorted(enumerate(individuals), key=lambda placed: placed[1].temperature):
        ladders.setdefault(one.attachments.get("ladder", -1 - place), []).append(place)
    return list(ladders.values())


@dataclass
class Samples:
    """The graphs that the coldest chains have been through, in all rounds."""

    stretches: list[tuple[Lists, np.ndarray]] = field(default_factory=list)
    """Each has the lists of its time, and `[ladder, step, variable]` of their entries."""
    arcs: Any = 0
    """`[ladder, parent, child]`: how many graphs have that arc."""
    count: int = 0
    """The graphs of each ladder."""
    is_warming: bool = False
    """Whether the chains are yet to forget their start, so that their graphs are no samples."""
    discarded: list[tuple[Lists, np.ndarray]] = field(default_factory=list)
    """The stretches of the warm-up since the lists last grew."""

    @classmethod
    def of(cls, run: Run) -> "Samples":
        """The run's."""
        return run.state("samples", cls, lasting=True)

    def add(self, lists: Lists, paths: list[np.ndarray]) -> None:
        """Take `[step, variable]` of entries from each ladder."""
        (self.discarded if self.is_warming else self.stretches).append((lists, np.stack(paths)))
        if self.is_warming:
            return
        size, counts = paths[0].shape[1], []
        for path in paths:
            entries, times = np.unique(path, return_counts=True)
            rows, slots = np.nonzero((parents := lists.parents[entries]) >= 0)
            arcs = parents[rows, slots].astype(int) * size + lists.owners[entries[rows]]
            counts.append(np.bincount(arcs, times[rows], size**2).reshape(size, size))
        self.arcs, self.count = self.arcs + np.array(counts, np.int32), self.count + len(paths[0])

    @property
    def disagreement(self) -> float:
        """The most that two ladders differ on the probability of an arc; 1 if none can tell."""
        is_known = self.count and len(self.arcs) > 1
        return float(np.ptp(self.arcs, axis=0).max() / self.count) if is_known else 1.0

    def graphs(self) -> tuple[list[Dag], np.ndarray]:
        """As many as are worth keeping, evenly spaced, with their scores."""
        cells = sum(paths.size for _, paths in self.stretches)
        size = self.stretches[0][1].shape[2]
        stride = -(-cells // min(MOST_SAMPLED_SETS, MOST_SAMPLES * size))
        graphs, scores = [], []
        for _, group in groupby(self.stretches, key=lambda stretch: id(stretch[0])):
            (lists, *_), paths = zip(*group, strict=True)
            chains = np.concatenate(paths, axis=1)[:, ::stride].reshape(-1, size)
            graphs += graphs_of(lists, chains)
            scores.append(lists.scores[chains].sum(axis=1))
        return graphs, np.concatenate(scores)


class Ladder(evobn.Operator):
    """Deal the chains out to two ladders, and give each rung a higher temperature.

    A chain at temperature T samples graphs in proportion to exp(score / T).
    """

    genome = Dag
    needs_score = True
    temperature: PositiveFloat | Literal["measured"] = 1.0
    """That of the coldest rung, whose graphs are the samples. `measured` lets the table decide."""
    spacing: PositiveFloat = 3.0
    """Each rung is exp(`spacing` / √variables) times as hot as the one below."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if all("ladder" in one.attachments for one in individuals):
            return individuals
        coldest = self.temperature
        if coldest == "measured":
            coldest = measured_temperature(run.best_graph or individuals[0].genome, run)
        ratio = exp(self.spacing / sqrt(len(run.table.names)))
        return [
            one.attach(ladder=place % LADDERS, temperature=coldest * ratio ** (place // LADDERS))
            for place, one in enumerate(individuals)
        ]


class WarmUp(evobn.Operator):
    """List the parent sets around those that the chains hold, and discard their graphs meanwhile.

    Where there are few enough sets, all are scored at once.
    """

    genome = Dag
    needs_score = True
    generations: NonNegativeInt = 15
    """How long it lasts in each round. After five, a third of the time limit ends it too."""
    effort: PositiveFloat = 1.0
    """Multiplies the work that each of those generations may spend on scoring sets."""
    slack: NonNegativeFloat | None = None
    """A set is left out if a subset beats it by this much: by default 7 times the temperature."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        samples, sets = Samples.of(run), plausible_sets(run)
        calls = run.state(self, lambda: [0])
        calls[0] += 1
        is_late = not run.round and run.clock.remaining < 2 * run.clock.seconds
        samples.is_warming = calls[0] <= min(self.generations, BRIEFEST if is_late else inf)
        if samples.is_warming and individuals:
            visits = sets.entries_of([one.genome for one in individuals], run.families)
            paths = [np.concatenate(ran) for lists, ran in samples.discarded if lists is sets.lists]
            visits, samples.discarded = np.vstack([visits, *paths]), []
            coldest = min(one.temperature for one in individuals)
            slack = SLACK * coldest if self.slack is None else self.slack
            sets.grow(visits, slack, self.effort, run.families, run.constraints, run.counter)
        return individuals


class KeepChains(evobn.Operator):
    """Let each chain go on from where it has come to, and take the coldest as samples.

    The history gets their `temperature`, and the ladders' `disagreement`.
    """

    genome = Dag
    needs_score = True

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        chains = individuals[-len(run.population) :]
        samples, sets = Samples.of(run), plausible_sets(run)
        coldest = [chains[places[0]] for places in ladders_of(chains)]
        entries = sets.entries_of([one.genome for one in coldest], run.families)
        samples.add(sets.lists, list(entries[:, None]))
        run.log(temperature=coldest[0].temperature, disagreement=samples.disagreement)
        return chains


class Agreement(evobn.Stop):
    """Stop at the first limit, or once the ladders agree. Each draw of the holes runs in full."""

    within: PositiveFloat = 0.005
    """The most that they may then differ on the probability of any arc."""

    def reason(self, run: Run) -> str | None:
        samples = Samples.of(run)
        # A few samples may agree by chance. These bring its standard error under `within`.
        is_enough = samples.count >= 0.5 / self.within**2 and not run.round
        if is_enough and samples.disagreement <= self.within:
            return "the chains agree"
        return super().reason(run)
