"""Components that need no sampling: a few categories are listed, and one number is integrated."""

import numpy as np

from evobn.models.basic import LOG_ROOT_TAU
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.randomness import uniforms

REACH = 7.0
"""The first grid spans so many standard deviations of the noise, on each side."""
NEGLIGIBLE = 16.0
"""A point whose log weight is so far below the best lies outside the next grid."""
MOST_GRIDS, FEWEST_NODES = 12, 64


def integrate(cloud: Cloud, numbers: bool) -> np.ndarray:
    """Weigh the components that allow it, perhaps those of `numbers` too, and say which."""
    count, joined = len(cloud.leaders), ~cloud.is_barren
    owners, sizes = cloud.components[joined], cloud.network.sizes[cloud.variables[joined]]
    unknown = np.bincount(owners, sizes == 0, count)
    configurations = np.exp(np.bincount(owners, np.log(sizes.clip(1)), count).clip(None, 40))
    is_listed = (unknown == 0) & (configurations.round() <= cloud.size)
    is_single = numbers & (unknown == 1) & (np.bincount(owners, minlength=count) == 1)
    if is_listed.any():
        _enumerate(cloud, is_listed)
    for variable, holes in cloud.by_variable(cloud.holes_in(is_single)):
        _quadrature(cloud, variable, holes[cloud.components[holes].argsort()])
    return is_listed | is_single


def _enumerate(cloud: Cloud, chosen: np.ndarray) -> None:
    """The first particles are the configurations, and the rest weigh nothing."""
    strides, particles = np.ones(len(chosen), int), np.arange(cloud.size)
    for variable, holes in cloud.by_variable(cloud.holes_in(chosen)):
        owners, states = cloud.components[holes], cloud.network.sizes[variable]
        cloud.points[holes] = particles // strides[owners, None] % states
        strides[owners] *= states
    cloud.evaluate(factors := chosen[cloud.factor_components])
    logs = cloud.totals(cloud.logs[factors], factors, components := chosen.nonzero()[0])
    cloud.weigh(components, np.where(particles < strides[chosen, None], logs, -np.inf))


def _quadrature(cloud: Cloud, variable: int, holes: np.ndarray) -> None:
    """The midpoint rule over the noise's normal score, on grids that close in on the posterior."""
    model = cloud.network.regressions[variable]
    first, rest = len(model.heaps), model.rest  # each heap has one of the first particles
    count = cloud.size - first
    lows, steps = np.full(len(holes), -REACH), np.full(len(holes), 2 * REACH / count)
    for turn in range(MOST_GRIDS):
        places = np.arange(-first, count) + uniforms(cloud.keys[holes], 0, 1)
        scores = lows[:, None] + steps[:, None] * places
        logs = np.log(steps)[:, None] - LOG_ROOT_TAU - scores**2 / 2
        given = cloud.given(variable, rows := cloud.rows[holes])
        points = rest.limits.kept(rest.at_scores(given, scores.ravel())).reshape(scores.shape)
        if first:
            of_rows = {v: x[:: cloud.size] for v, x in given.items()}
            heaps = (np.full(len(rows), heap) for heap in model.heaps)
            chances = np.transpose([model.log_density(of_rows, heap) for heap in heaps])
            logs += np.log((1 - np.exp(chances).sum(axis=1, keepdims=True)).clip(1e-300))
            points[:, :first], logs[:, :first] = model.heaps, chances
        cloud.points[holes] = points
        for child in cloud.network.children[variable]:
            if (has := cloud.factor_at[child, rows] >= 0).any():
                logs[has] += cloud.log_densities(child, rows[has])

        matters = logs[:, first:] >= logs[:, first:].max(axis=1, keepdims=True) - NEGLIGIBLE
        left, right = matters.argmax(axis=1), count - 1 - matters[:, ::-1].argmax(axis=1)
        is_cut = ((left == 0) | (right == count - 1)) & (logs[:, first:].max(axis=1) > -np.inf)
        goes_on = (is_cut | (right - left < count // 4)) & (turn < MOST_GRIDS - 1)
        cloud.weigh(cloud.components[holes[~goes_on]], logs[~goes_on])
        if not goes_on.any():
            return
        left = np.where(left == 0, -2 * count, left - 2)
        right = np.where(right == count - 1, 3 * count, right + 3)
        lows, steps = (lows + steps * left)[goes_on], (steps * (right - left) / count)[goes_on]
        holes = holes[goes_on]
