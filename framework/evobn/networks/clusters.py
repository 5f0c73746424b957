"""First guesses at the rows' hidden states."""

from collections.abc import Iterator

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing.latent import hidden_in
from evobn.graphs.dag import Dag

MOST_INDICATORS = 10


def clusterings(dag: Dag, data: Dataset, count: int) -> Iterator[np.ndarray]:
    """So many guesses at `states[hidden, row]`: the rows clustered by each variable's neighbours.

    Every other start looks at only some of the neighbours, since they may cluster in several ways.
    """
    rng, hidden = np.random.default_rng(0), hidden_in(data)
    joined = dag.matrix() | dag.matrix().T
    features = {
        h: [_features(data, v) for v in np.flatnonzero(joined[h]).tolist() if v not in hidden]
        for h in hidden
    }
    for turn in range(count):
        states = []
        for h in hidden:
            size, seen = int(data.cardinalities[h]), features[h]
            if seen and turn % 2:
                order = rng.permutation(len(seen))
                seen = [seen[at] for at in order[: rng.integers(len(seen)) + 1]]
            points = np.vstack(seen) if seen else rng.random((1, data.rows))
            states.append(_clusters(points, size, rng))
        yield np.array(states)


def _features(data: Dataset, variable: int) -> np.ndarray:
    """A measurement in standard units, or the indicators of the commonest states. Holes are 0."""
    column, is_seen = data.column(variable), data.codes[variable] >= 0
    if not is_seen.any():
        return np.zeros((1, data.rows))
    if data.is_measurement[variable]:
        rows = column[None] / (column[is_seen].std() or 1)
    else:
        commonest = np.argsort(-np.bincount(column[is_seen]))[:MOST_INDICATORS]
        rows = 1.0 * (column == commonest[:, None])
    return np.where(is_seen, rows - rows[:, is_seen].mean(axis=1, keepdims=True), 0)


def _clusters(points: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """Each row's nearest of `count` rows, which are drawn far apart, as k-means++ draws them."""
    distances = np.empty((count, points.shape[1]))
    for cluster in range(count):
        odds = distances[:cluster].min(axis=0) + 1e-12 if cluster else np.ones(points.shape[1])
        centre = points[:, rng.choice(len(odds), p=odds / odds.sum()), None]
        distances[cluster] = ((points - centre) ** 2).sum(axis=0)
    return np.asarray((distances + 1e-9 * rng.random(distances.shape)).argmin(axis=0))
