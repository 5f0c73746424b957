"""Sharing, an archive and restarts, which keep a population of any genome diverse."""

from collections import Counter
from typing import Any

import numpy as np
from pydantic import PositiveInt

import evobn
from evobn import Individual, Run
from evobn.kit import class_key, wheel_slices


def archived(run: Run) -> dict[Any, Individual]:
    """The run's archive, by genome. It is empty unless the recipe has an `Archive`."""
    return run.state("archive", dict)


class Sharing(evobn.Operator):
    """Divide each fitness by the sum over its niche, where archived individuals count too.

    Only selection sees the change. The representation says who shares a niche.
    """

    level_peaks: bool = False
    """Make all niches worth the same. Otherwise an individual that is alone keeps its score."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        if not run.evaluate(individuals):
            return []
        living = {one.genome for one in individuals}
        everyone = individuals + [one for g, one in archived(run).items() if g not in living]
        scores = np.array([one.score for one in everyone])
        heights = scores if (np.isfinite(scores) & (scores > 0)).all() else wheel_slices(scores)
        near = run.recipe.representation.neighbours(individuals, everyone, run)
        members, neighbours = np.divmod(np.flatnonzero(near), len(everyone))
        mine = heights[: len(individuals)]
        shares = mine / np.maximum(np.bincount(members, heights[neighbours], len(mine)), mine)
        shared = shares if self.level_peaks else scores[: len(mine)] - mine + shares * mine
        return [one.ranked(rank) for one, rank in zip(individuals, shared.tolist(), strict=True)]


class Archive(evobn.Operator):
    """Remember the best of each equivalence class, so that sharing marks its niche as explored."""

    size: PositiveInt | None = 100
    """The most that it keeps."""

    def admits(self, individual: Individual, run: Run) -> bool:
        """Whether an individual may enter. A subclass can set its own rules."""
        return True

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        archive = archived(run)
        for one in run.evaluate(individuals):
            if one.genome not in archive and self.admits(one, run):
                archive[one.genome] = one
        kept: set[Any] = set()
        for one in sorted(archive.values(), key=lambda one: -one.score):
            kind = class_key(one.graph) if one.graph else one.genome
            if kind in kept or len(kept) == self.size:
                del archive[one.genome]
            else:
                kept.add(kind)
        return individuals


class PartialRestart(evobn.Operator):
    """Replace the surplus copies of a genome, or of a graph, with random individuals."""

    max_redundant: PositiveInt = 2
    """How many copies may stay."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        copies: Counter[Any] = Counter()
        renewed = []
        for one in individuals:
            same = one.graph or one.genome
            copies[same] += 1
            if copies[same] > self.max_redundant:
                one = Individual(run.recipe.representation.random(run), born=one.born)
            renewed.append(one)
        return renewed


class Resample(evobn.Operator):
    """Replace every individual with a random one: a whole restart."""

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        return [Individual(run.recipe.representation.random(run)) for _ in individuals]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [Sharing, Archive, PartialRestart, Resample]
