"""What a round of search works on. A completion replaces it whole."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from evobn.clock import Clock
from evobn.components.completions import Round
from evobn.components.fitness import Fitness
from evobn.components.recipes import Recipe
from evobn.components.scores import DecomposableScore
from evobn.components.stop_rules import StopRule
from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in, revealed
from evobn.engine.settings import Settings
from evobn.errors import RecipeError
from evobn.graphs.constraints import Constraints
from evobn.networks.parameters import refuse_hidden_parents
from evobn.scoring.families import FamilyScores
from evobn.scoring.graphs import refuse_unscorable_arcs
from evobn.statistics.counter import Counter


@dataclass(frozen=True)
class Observations:
    """A table, and the graphs that may be learnt from it."""

    source: Dataset
    """In the user's order of columns."""
    table: Dataset
    """In the order of the names."""
    data: Dataset
    """The table, or this round's completion of it."""
    knowledge: Constraints
    constraints: Constraints
    doubted: tuple[int, ...] = ()
    """As in `Round`."""

    @classmethod
    def of(cls, source: Dataset, recipe: Recipe, settings: Settings) -> "Observations":
        """Refuse now, and not in some component's name, a table or knowledge that cannot work."""
        table, fitness = source.sorted(), recipe.fitness
        if not (table.rows or fitness.listed):
            raise RecipeError(f"The recipe {recipe.name!r} needs rows, and local scores have none.")
        for part in recipe.parts():
            part.check_data(revealed(table, 0) if hidden_in(table) else table)
        knowledge = Constraints.from_knowledge(
            table.names,
            np.where(table.is_measurement & (not fitness.reads_counts), 1, table.cardinalities),
            required=settings.required,
            forbidden=settings.forbidden,
            tiers=settings.tiers,
            forbid_within=settings.forbid_within,
            max_parents=settings.max_parents,
        ).for_design(table)
        refuse_hidden_parents(knowledge.required, table)
        varies = ~table.is_constant
        useful = varies[:, None] & varies & ~table.is_given
        if isinstance(fitness, DecomposableScore):
            refuse_unscorable_arcs(knowledge.required, table, fitness)
            if (possible := fitness.possible_arcs(table)) is not None:
                useful &= possible
        return cls(source, table, table, knowledge, knowledge.limited_to(useful))


@dataclass(frozen=True, eq=False)
class Problem:
    """The data, the fitness and the stop rule, with all that has been worked out from them."""

    observations: Observations | None
    """A plain function as fitness needs none."""
    fitness: Fitness
    stop: StopRule
    settings: Settings
    clock: Clock
    caches: dict[Hashable, Any] = field(default_factory=dict, init=False)

    @cached_property
    def observed(self) -> Observations:
        """The observations, which whoever asks cannot do without."""
        if self.observations is None:
            raise RecipeError("The recipe needs data, and none was given.")
        return self.observations

    @cached_property
    def counter(self) -> Counter:
        """It charges the components, so that counting for themselves saves them nothing."""
        clock = self.clock
        return Counter(self.observed.data, self.settings.threads, clock.check, clock.charge)

    @cached_property
    def families(self) -> FamilyScores:
        """Scores families of this round's data."""
        if not isinstance(self.fitness, DecomposableScore):
            raise RecipeError(f"The fitness {self.fitness.name!r} has no score for a family.")
        # A family costs one, however often its score goes through the rows for it.
        counter = Counter(self.observed.data, self.settings.threads, self.clock.check)
        return FamilyScores(self.fitness, counter, self.settings.cache_megabytes, self.clock.charge)

    def in_round(self, planned: Round) -> "Problem":
        """The problem of a completion's round, of which nothing is known yet."""
        observations = replace(self.observed, data=planned.data, doubted=planned.doubted)
        return replace(self, observations=observations, fitness=planned.fitness, stop=planned.stop)

    def limited_to(self, allowed: np.ndarray) -> "Problem":
        """The same problem with fewer arcs to try, of which nothing is known yet."""
        constraints = self.observed.constraints.limited_to(allowed)
        return replace(self, observations=replace(self.observed, constraints=constraints))
