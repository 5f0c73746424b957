"""How far to temper a score, measured on the table itself.

Two graphs differ in score partly by chance. If one of them is right, the variance of that margin is
about twice its size. If neither is, it is larger, and the plain posterior is too sure.
"""

import numpy as np

from evobn import Dag, Run
from evobn.kit import Counter, FamilyScores, including, without

MOST_RIVALS, SPLITS, FEWEST_TO_HALVE = 40, 4, 10
CLOSE = 1.5
"""A rival's weight falls with its margin, as a normal density of so many deviations does."""
ROUNDING = 1e-3
"""A rival with less noise is equivalent to the graph."""
MOST_MISFIT = 3.0
LEAST = 2.0
"""Under a right model, a margin of ln 9, which would just make an arc firm, has this deviation."""


def measured_temperature(graph: Dag, run: Run) -> float:
    """From the close rivals of a graph, each of which has one of its arcs turned round.

    A margin varies from one table to the next as much as it differs between two halves of one.
    The temperature is the close rivals' deviation, times the factor by which all the rivals'
    variances exceed those under a right model. It is the table's, and so the same for any seed.
    """
    if run.fitness.listed:
        return 1.0
    rng, parents, is_static = np.random.default_rng(0), graph.parents, run.data.is_static
    arcs = [(a, b) for a, b in graph.arcs if is_static[a] == is_static[b]]  # no other can turn
    families = []
    for a, b in rng.permutation(arcs)[:MOST_RIVALS].tolist():
        families += [(a, parents[a]), (b, parents[b])]
        families += [(a, including(parents[a], b)), (b, without(parents[b], a))]

    def margins(scores: FamilyScores) -> np.ndarray:
        run.clock.check()
        return np.reshape(scores.many(families), (-1, 4)) @ [1, 1, -1, -1]

    def difference() -> np.ndarray:
        halves = run.data.split(0.5, rng)
        first, second = (margins(FamilyScores(run.fitness, Counter(half, 1))) for half in halves)
        return np.asarray(first - second)

    if not families or run.data.sample_size < FEWEST_TO_HALVE:
        return LEAST
    with np.errstate(invalid="ignore"):  # the score may rule a rival out
        noise = np.sqrt(np.mean([difference() ** 2 for _ in range(SPLITS)], axis=0))
        margin = np.abs(margins(run.families))
    differs = np.isfinite(noise + margin) & (noise > ROUNDING) & (margin > 0)
    if not differs.any():
        return LEAST
    noise, margin = noise[differs], margin[differs]
    closeness = np.exp(-((margin / noise / CLOSE) ** 2) / 2)
    # One imagined rival at the least, since a single real one may be close by chance.
    deviation = np.exp(np.average(np.log([*noise, LEAST]), weights=[*closeness, 1]))
    misfit = np.median(noise**2 / (2 * margin))
    return max(float(deviation * min(misfit, MOST_MISFIT)), LEAST)
