"""How far to temper a score, measured on the table itself.

Two graphs differ in score partly by chance. If one of them is right, the variance of that margin is
about twice its size. If neither is, it is larger, and the plain posterior is too sure.
"""

from collections.abc import Iterator

import numpy as np

from evobn import Dag, Dataset, Run
from evobn.kit import Counter, FamilyScores, including, without

MOST_RIVALS, SPLITS, FEWEST_TO_HALVE = 40, 4, 10
MANY_ROWS, MANY_CELLS = 10_000, 1_000_000
"""From so many of both, a score on numbers is slow to bind, and the rows are split once, in fifths.

That has as many degrees of freedom as four splits in halves. On few rows it overstates the noise.
"""
CLOSE = 1.5
"""A rival's weight falls with its margin, as a normal density of so many deviations does."""
ROUNDING = 1e-3
"""A rival with less noise is equivalent to the graph."""
MOST_MISFIT = 3.0
LEAST = 2.0
"""Under a right model, a margin of ln 9, which would just make an arc firm, has this deviation."""


def measured_temperature(graph: Dag, run: Run) -> float:
    """From the close rivals of a graph, each of which has one of its arcs turned round.

    A margin's variance from one table to the next is k times that between the k parts of one.
    The temperature is the close rivals' deviation, times the factor by which all the rivals'
    variances exceed those under a right model. It is the table's, and so the same for any seed.
    """
    if run.fitness.listed:
        return 1.0
    rng, parents, data = np.random.default_rng(0), graph.parents, run.data
    is_static = data.is_static
    arcs = [(a, b) for a, b in graph.arcs if is_static[a] == is_static[b]]  # no other can turn
    families = []
    for a, b in rng.permutation(arcs)[:MOST_RIVALS].tolist():
        families += [(a, parents[a]), (b, parents[b])]
        families += [(a, including(parents[a], b)), (b, without(parents[b], a))]

    def margins(scores: FamilyScores) -> np.ndarray:
        run.clock.check()
        return np.reshape(scores.many(families), (-1, 4)) @ [1, 1, -1, -1]

    def variances(count: int) -> np.ndarray:
        scorers = (FamilyScores(run.fitness, Counter(part, 1)) for part in _parts(data, count, rng))
        return count * np.var(list(map(margins, scorers)), axis=0, ddof=1)

    if not families or data.sample_size < FEWEST_TO_HALVE:
        return LEAST
    is_long = data.rows >= MANY_ROWS and data.codes.size >= MANY_CELLS and data.groups is None
    splits = [SPLITS + 1] if is_long and not run.fitness.reads_counts else [2] * SPLITS
    with np.errstate(invalid="ignore"):  # the score may rule a rival out
        noise = np.sqrt(np.mean([variances(count) for count in splits], axis=0))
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


def _parts(data: Dataset, count: int, rng: np.random.Generator) -> Iterator[Dataset]:
    """The rows, dealt at random into so many equal parts."""
    for left in range(count, 1, -1):
        data, part = data.split(1 / left, rng)
        yield part
    yield data
