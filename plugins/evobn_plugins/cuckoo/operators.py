"""The moves of cuckoo search on vectors. Formulas are numbered as in Wang et al."""

from itertools import pairwise
from math import gamma, pi, sin, sqrt
from typing import Annotated, Any

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt

import evobn
from evobn import Dag, Individual, Run
from evobn.kit import step_names
from evobn_plugins.cuckoo.vectors import RandomKeys, Vector, moved, positions

LevyExponent = Annotated[float, Field(ge=0.1, lt=2)]


class LevyFlight(evobn.Operator):
    """Move each coordinate by a Lévy step, in proportion to its distance from the best nest's."""

    genome = Vector
    beta: LevyExponent = 2 / 3
    """The lower, the more long flights. The paper has 2/3; 3/2 is usual elsewhere."""
    scale: PositiveFloat = 0.01
    """The typical flight, as a share of the distance from the best nest."""

    def __call__(self, nests: list[Individual], run: Run) -> list[Individual]:
        if not nests:
            return []
        here = positions(run.evaluate(nests))
        best = positions([run.best or nests[0]])
        path = self.scale * levy_steps(run.rng, self.beta, here.shape) * (best - here)  # formula 5
        return moved(nests, here + run.rng.normal(size=here.shape) * path, run)  # formula 4


class Abandon(evobn.Operator):
    """Rebuild poor nests, each coordinate a random part of the way towards another nest's."""

    genome = Vector
    probability: evobn.Probability = 0.25
    """The paper's p: the chance that a poor nest is abandoned."""
    poor: evobn.Probability = 1.0
    """The share of the nests, from the worst up, that count as poor. The best never does."""
    neighbours: PositiveInt | None = None
    """The other nest is drawn from this many of the nearest; by default from all."""

    def __call__(self, nests: list[Individual], run: Run) -> list[Individual]:
        if len(nests) < 2:
            return nests
        here = positions(run.evaluate(nests))
        worst_first = np.argsort([nest.score for nest in nests], kind="stable")
        poor = worst_first[:-1][: round(self.poor * len(nests))]
        targets = here.copy()
        for nest in poor[run.rng.random(len(poor)) < self.probability]:
            distances = np.square(here - here[nest]).sum(axis=1)
            distances[nest] = np.inf
            near = run.rng.choice(np.argsort(distances, kind="stable")[:-1][: self.neighbours])
            targets[nest] += run.rng.random(here.shape[1]) * (here[near] - here[nest])  # formula 6
        return moved(nests, targets, run)


class CauchyMutation(evobn.Operator):
    """Disturb each coordinate by a Cauchy multiple of itself, less and less as the run goes on."""

    genome = Vector
    scale: PositiveFloat = 0.618
    """The paper's φ: the median disturbance at the start, as a share of the coordinate."""

    def __call__(self, nests: list[Individual], run: Run) -> list[Individual]:
        if not nests:
            return []
        here = positions(nests)
        disturbance = here * run.rng.standard_cauchy(here.shape) * self.scale  # formula 2
        return moved(nests, here + control_factor(run) * disturbance, run)


class NewNests(evobn.Operator):
    """When a completion begins a new round, make each nest a random ordering of the best graph."""

    genome = Vector
    needs_representation = RandomKeys

    def __call__(self, nests: list[Individual], run: Run) -> list[Individual]:
        if run.round < 2 or run.spent_in_round().generations > 1 or not (graph := run.best_graph):
            return nests
        return [Individual(self._keys_of(graph, run)) for _ in nests]

    def revised_fields(self, saved: dict[str, Any], recipe: Any, version: int) -> list[str]:
        """`bnsl-id-ccsa` lacked this step in format 1."""
        steps = step_names(saved, "vary"), step_names(recipe, "vary")
        if version == 1 and steps == ("greedy greedy when", "new-nests greedy greedy when"):
            return ["vary", "representation", "fitness", "completion"]
        return []

    def _keys_of(self, graph: Dag, run: Run) -> Vector:
        """Random keys, dealt out so that each parent's is below its child's."""
        import networkx as nx  # slow to import

        keys = run.recipe.representation.random(run)
        arcs = nx.DiGraph(dict(enumerate(graph.parents))).reverse()
        order = list(nx.lexicographical_topological_sort(arcs, keys.__getitem__))
        return Vector(np.sort(keys)[np.argsort(order)].tolist())


class Plateau(evobn.Trigger):
    """Fire when the best score has changed little, twice running."""

    threshold: NonNegativeFloat = 0.008
    """The paper's Ω: the largest change that is little, as a share of the score's magnitude."""

    def __call__(self, run: Run) -> bool:
        earlier = [row["best"] for row in run.history[-2:] if row["round"] == run.round]
        if run.best is None or len(earlier) < 2:
            return False
        # Formula 3, multiplied out so that a score of zero divides nothing.
        changes = pairwise([*earlier, run.best.score])
        return all(abs(now - then) <= self.threshold * abs(now) for then, now in changes)


def levy_steps(rng: np.random.Generator, beta: float, shape: int | tuple[int, ...]) -> np.ndarray:
    """Draw by Mantegna's method (formula 5): the chance of a step beyond s falls as s^-beta."""
    above = gamma(1 + beta) * sin(pi * beta / 2)
    below = gamma((1 + beta) / 2) * beta * 2 ** ((beta - 1) / 2)
    spread = (above / below) ** (1 / beta)
    return rng.normal(0, spread, shape) / np.abs(rng.normal(size=shape)) ** (1 / beta)


def control_factor(run: Run) -> float:
    """The paper's α. Over a round of I generations it falls from 1 to 1/√I, through √I levels."""
    done, progress = max(run.spent_in_round().generations, 1), run.progress
    if not (run.stop.limits or run.clock.limits):
        return 1.0
    # Under a limit on other work than generations, their number is estimated from the progress.
    horizon = max(round(done / progress), done) if progress else done
    levels = round(sqrt(horizon))
    if levels == 1:
        return 1.0
    level = (done - 1) * levels // horizon
    return 1 - (1 - 1 / sqrt(horizon)) * level / (levels - 1)
