"""Mutation of whole regions, which turns round chains that no single move can."""

from math import exp, log
from typing import Any, Literal

import numpy as np
from pydantic import PositiveInt

import evobn
from evobn import Dag, Run
from evobn.kit import inner_kernel, step_names
from evobn_plugins.memetic.graphs import Genome, families_of, topological
from evobn_plugins.memetic.minimum_fill import MinimumFill
from evobn_plugins.memetic.orderings import Ordering, as_array

MOST_REGIONS = 24
MEMETIC = "brood region-mutation climb partition-crossover"


class RegionMutation(evobn.Mutation):
    """Reverse or shuffle the order of a connected part of the graph, or send it to one end."""

    genome = (Ordering, Dag)
    needs_score = True
    smallest: PositiveInt = 2
    """The fewest variables in a region."""
    law: Literal["log-uniform", "cauchy", "levy"] = "log-uniform"
    """How a region's size is drawn, from `smallest` up to all the variables."""
    share: evobn.Probability = 0.3
    """Small regions are changed several at once, until they cover about this share of the graph."""

    def mutate(self, genome: Genome, run: Run) -> Genome:
        parents, rng = families_of(genome, run).parents, run.rng
        variables, adjacency = len(parents), _adjacency(parents)
        order, size = topological(parents, rng.permutation(variables)), self._size(variables, rng)
        count = min(max(int(self.share * variables / size), 1), MOST_REGIONS)
        regions = np.zeros((count, variables), bool)
        for region in regions:
            _breadth_first(*adjacency, np.full(size, rng.integers(variables)), region)
            order = _rearranged(order, region[order], rng)
        if isinstance(genome, Ordering):
            return Ordering(order.tolist())
        # A graph keeps the families outside the regions, as far as the new order lets it.
        order = as_array(order.tolist(), run)
        places, rebuilt = np.argsort(order), run.parent_sets.best_graph(order).parents
        fits = ((places[parents] < places[:, None]) | (parents < 0)).all(axis=1)
        stays = (fits & ~regions.any(axis=0)).tolist()
        return Dag.trusted(
            tuple(genome.parents[v] if stays[v] else rebuilt[v] for v in range(variables))
        )

    def revised_fields(self, saved: dict[str, Any], recipe: Any, version: int) -> list[str]:
        """`memetic` had other operators in format 1, and neither start nor restart before 4."""
        if version > 3 or step_names(recipe, "vary") != MEMETIC:
            return []
        survival = step_names(saved, "survive"), step_names(recipe, "survive")
        revised = {
            "survive": survival == ("fittest", "fittest when"),
            "start": "start" not in saved and isinstance(recipe.start, MinimumFill),
        }
        is_earliest = version == 1 and step_names(saved, "vary") == "shuffle order-crossover climb"
        return [key for key in revised if revised[key]] + ["vary", "stop"] * is_earliest

    def _size(self, variables: int, rng: np.random.Generator) -> int:
        smallest = min(self.smallest, variables)
        match self.law:
            case "log-uniform":
                factor = exp(rng.uniform(0, log(variables / smallest)))
            case "cauchy":
                factor = 1 + abs(rng.standard_cauchy())
            case "levy":
                factor = 1 + 1 / max(rng.normal() ** 2, 1e-12)
        return round(min(smallest * factor, variables))


def _rearranged(order: np.ndarray, is_inside: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Reverse or shuffle a region within its own places, or reverse it and send it to one end."""
    inside, way = order[is_inside][::-1].copy(), rng.integers(4)
    if way < 2:
        order[is_inside] = rng.permutation(inside) if way else inside
        return order
    return np.concatenate([inside, order[~is_inside]] if way == 2 else [order[~is_inside], inside])


def _adjacency(parents: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Every variable's parents and children end to end, and where each variable's begin."""
    children, slots = np.nonzero(parents >= 0)
    tails = parents[children, slots]
    ends, others = np.append(children, tails), np.append(tails, children)
    order = ends.argsort(kind="stable")
    return np.searchsorted(ends[order], np.arange(len(parents) + 1)), others[order]


@inner_kernel
def _breadth_first(
    starts: np.ndarray, neighbours: np.ndarray, queue: np.ndarray, is_reached: np.ndarray
) -> None:
    """Mark the first variables that a walk from `queue[0]` reaches, as many as the queue holds."""
    is_reached[queue[0]], head, tail = True, 0, 1
    while head < tail:
        for place in range(starts[queue[head]], starts[queue[head] + 1]):
            other = neighbours[place]
            if tail < len(queue) and not is_reached[other]:
                is_reached[other], queue[tail], tail = True, other, tail + 1
        head += 1
