"""Sequential Monte Carlo with tempering, for every component at once.

Particles start as draws from the network. The evidence's likelihood is then raised to a power that
goes from 0 to 1, in steps that each keep half of the effective sample. After each step the
particles are resampled, and moved by Metropolis and Hastings' rule so that they differ again.
"""

from collections.abc import Callable

import numpy as np

from evobn.models.conditionals import Numeric
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.randomness import uniforms

MOST_STEPS = 200
SALTS_PER_SWEEP = 8


def temper(
    cloud: Cloud, chosen: np.ndarray, sweeps: int, check: Callable[[], None] = lambda: None
) -> None:
    """Take the `chosen` components from the prior to the posterior."""
    active, powers = chosen.copy(), np.zeros(len(chosen))
    cloud.draw_forward(cloud.holes_in(active))
    cloud.evaluate(active[cloud.factor_components])
    for step in range(MOST_STEPS):
        if not len(components := active.nonzero()[0]):
            return
        check()
        evidence = active[cloud.factor_components] & cloud.is_evidence
        logs = cloud.totals(cloud.logs[evidence], evidence, components)
        left = 1 - powers[components]
        rises = left if step == MOST_STEPS - 1 else _rises(logs, left)
        cloud.weigh(components, rises[:, None] * logs - np.log(cloud.size))
        powers[components] += rises
        active[components] = rises < left
        salt = (1 + step * (sweeps + 1)) * SALTS_PER_SWEEP
        cloud.resample(active, salt)
        for turn in range(1, sweeps + 1):
            sweep(cloud, active, powers, salt + turn * SALTS_PER_SWEEP)


def _rises(logs: np.ndarray, left: np.ndarray) -> np.ndarray:
    """The most that each power may rise, up to what is `left`, found by halving its logarithm."""
    is_possible = logs > -np.inf
    top = logs.max(axis=1, keepdims=True)
    logs = np.where(is_possible, logs - np.where(top > -np.inf, top, 0), -np.inf)
    least = is_possible.sum(axis=1) / 2

    def keeps_half(rises: np.ndarray, which: np.ndarray | slice) -> np.ndarray:
        weights = np.exp(rises[:, None] * logs[which])
        return weights.sum(axis=1) ** 2 >= least[which] * (weights * weights).sum(axis=1)

    rises, slower = left.copy(), (~keeps_half(left, slice(None))).nonzero()[0]
    # Half of the particles keep nearly their whole weight at the low end.
    middle = -np.sort(logs[slower])[np.arange(len(slower)), -1 - least[slower].astype(int)]
    high = np.minimum(left[slower], 16 / (middle + 1e-300))
    low = high / 256
    for _ in range(5):
        rise = np.sqrt(low * high)
        keeps = keeps_half(rise, slower)
        low, high = np.where(keeps, rise, low), np.where(keeps, high, rise)
    rises[slower] = low
    return rises


def sweep(cloud: Cloud, chosen: np.ndarray, powers: np.ndarray, salt: int) -> None:
    """Move each hole of the `chosen` components by itself, and then their numbers together."""
    heats = np.where(cloud.is_evidence, powers[cloud.factor_components], 1)[:, None]
    holes = cloud.holes_in(chosen)
    with np.errstate(invalid="ignore"):  # from one impossible point to another is no move
        for variable, moved in cloud.by_variable(holes):
            _move_one(cloud, variable, moved, heats, salt)
        is_number = holes & (cloud.network.sizes[cloud.variables] == 0)
        is_joint = np.bincount(cloud.components[is_number], minlength=len(chosen)) > 1
        if is_joint.any():
            _move_together(cloud, is_joint, is_number & cloud.holes_in(is_joint), heats, salt + 4)


def _move_one(cloud: Cloud, variable: int, holes: np.ndarray, heats: np.ndarray, salt: int) -> None:
    """A third of the particles try a new draw given the parents, and the others a random step."""
    network, size = cloud.network, cloud.size
    rows, keys, before = cloud.rows[holes], cloud.keys[holes], cloud.points[holes]
    shares, model = uniforms(keys, salt, size), network.local(variable)
    if states := network.sizes[variable]:
        after = (before + 1 + np.floor(shares * (states - 1))) % states
    else:
        steps = _differences(before, salt) * (2.5 * shares)
        after, _ = _stepped(network.regressions[variable], before, steps)
    redrawn = slice(salt // SALTS_PER_SWEEP % 3, None, 3)
    given = cloud.given(variable, rows)
    given = {v: x.reshape(-1, size)[:, redrawn].ravel() for v, x in given.items()}
    after[:, redrawn] = model.quantile(given, shares[:, redrawn].ravel()).reshape(len(holes), -1)

    cloud.points[holes] = after
    gains, changed = np.zeros(before.shape), []
    for child in (variable, *network.children[variable]):
        factors = cloud.factor_at[child, rows]
        if (has := factors >= 0).any():
            factors, logs = factors[has], cloud.log_densities(child, rows[has])
            gains[has] += heats[factors] * (logs - cloud.logs[factors])
            changed.append((has, factors, logs))
        if child == variable:
            gains[:, redrawn] = 0  # the proposal cancels the variable's own factor
    accepted = np.log(uniforms(keys, salt + 1, size)) < gains
    cloud.points[holes] = np.where(accepted, after, before)
    for has, factors, logs in changed:
        cloud.logs[factors] = np.where(accepted[has], logs, cloud.logs[factors])


def _move_together(
    cloud: Cloud, chosen: np.ndarray, is_moved: np.ndarray, heats: np.ndarray, salt: int
) -> None:
    """Ter Braak's differential evolution, which follows ridges that no single hole can."""
    components, places = chosen.nonzero()[0], chosen.cumsum() - 1
    keys, owners = cloud.keys[cloud.leaders[chosen]], places[cloud.components[is_moved]]
    before = cloud.points[is_moved]
    lengths = 2.5 * uniforms(keys, salt, cloud.size) / np.sqrt(np.bincount(owners))[:, None]
    steps, is_void = _differences(before, salt) * lengths[owners], np.zeros(lengths.shape, bool)
    for variable, holes in cloud.by_variable(is_moved):
        slots = is_moved.nonzero()[0].searchsorted(holes)
        model = cloud.network.regressions[variable]
        cloud.points[holes], is_valid = _stepped(model, before[slots], steps[slots])
        is_void[owners[slots]] |= ~is_valid

    factors = (is_touched := chosen[cloud.factor_components]).nonzero()[0]
    logs = cloud.logs[factors]
    cloud.evaluate(is_touched)
    gains = cloud.totals(heats[factors] * (cloud.logs[factors] - logs), factors, components)
    accepted = (np.log(uniforms(keys, salt + 1, cloud.size)) < gains) & ~is_void
    cloud.points[is_moved] = np.where(accepted[owners], cloud.points[is_moved], before)
    kept = accepted[places[cloud.factor_components[factors]]]
    cloud.logs[factors] = np.where(kept, cloud.logs[factors], logs)


def _differences(points: np.ndarray, salt: int) -> np.ndarray:
    """Between two other particles, which gives a step the posterior's own size and direction."""
    size = points.shape[1]
    first, second = 1 + np.random.default_rng(salt).choice(size - 1, 2, replace=False)
    return np.roll(points, first, axis=1) - np.roll(points, second, axis=1)


def _stepped(
    model: Numeric, points: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The points after their steps, and which of those were valid. The others stay.

    Only a new draw may take a point to or from a heap or a bound, since no step could undo that.
    """
    low, high = model.limits.span

    def is_free(x: np.ndarray) -> np.ndarray:
        return (low < x) & (x < high) & (~np.isin(x, model.heaps) if model.heaps else True)

    was_free = is_free(points)
    after = points + (steps.round() if model.limits.is_whole else steps) * was_free
    is_valid = is_free(after) | ~was_free
    return np.where(is_valid, after, points), is_valid
