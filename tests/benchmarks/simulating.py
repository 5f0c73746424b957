"""Tables with measurements, drawn from random graphs. Neither order nor variance hints at them."""

from itertools import combinations, compress

import numpy as np
import pandas as pd

from evobn.studies.sources import standard_network

NOISES = {
    "normal": lambda rng, rows: rng.normal(size=rows),
    "uniform": lambda rng, rows: rng.uniform(-1, 1, rows) * 3**0.5,
    "skewed": lambda rng, rows: rng.exponential(size=rows) - 1,
    "heavy-tailed": lambda rng, rows: rng.standard_t(3, rows) / 3**0.5,
    "Gumbel": lambda rng, rows: rng.gumbel(size=rows) / 1.28,
    "Laplace": lambda rng, rows: rng.laplace(size=rows) / 2**0.5,
}
CURVES = (
    np.square,
    np.abs,
    lambda x: np.tanh(2 * x),
    lambda x: np.sin(2 * x),
    lambda x: np.exp(-(x**2)),
    lambda x: np.maximum(x, 0),
    lambda x: x + x**3 / 2,
)
SHAPES = ("linear", "non-Gaussian", "curves", "log-normal", "interactions", "mixed", "conditional")


def simulated(shape, variables=30, rows=1000, seed=0, degree=3):
    """A table and its true arcs. `degree` is the mean number of neighbours.

    In "mixed", half of the variables are categories, with parents of any kind. In "conditional",
    they have only categories as parents, and give their children separate regressions.
    """
    rng = np.random.default_rng(seed)
    is_category = (rng.random(variables) < 0.5) & (shape in ("mixed", "conditional"))
    if shape == "conditional":
        is_category = np.sort(is_category)[::-1]
    columns, arcs = [], []
    for child in range(variables):
        parents = np.flatnonzero(rng.random(child) < degree / (variables - 1)).tolist()
        given = [columns[parent] for parent in parents]
        draw = _category if is_category[child] else _measurement
        columns.append(draw(shape, given, rows, rng))
        arcs += [(parent, child) for parent in parents]
    names = [f"v{number}" for number in rng.permutation(variables)]
    table = {name: _as_recorded(shape, own, rng) for name, own in zip(names, columns, strict=True)}
    return pd.DataFrame(table)[sorted(names)], [(names[a], names[b]) for a, b in arcs]


def gaussian_sample(name, rows, seed):
    """The same from one of the bnlearn repository's linear Gaussian networks."""
    rng, network = np.random.default_rng(seed), standard_network(name)
    drawn = network.sample(rows, seed=seed)
    names = dict(zip(drawn, (f"v{n}" for n in rng.permutation(drawn.shape[1])), strict=True))
    table = {
        names[old]: _as_recorded("linear", _standard(own.to_numpy()), rng)
        for old, own in drawn.items()
    }
    return pd.DataFrame(table).sort_index(axis=1), [
        (names[a], names[b]) for a, b in network.graph.edges
    ]


def _measurement(shape, parents, rows, rng):
    noise = rng.choice(list(NOISES)[1:]) if shape == "non-Gaussian" else "normal"
    total = NOISES[noise](rng, rows)
    if shape == "conditional":
        cells = _configurations([own for own in parents if own.dtype.kind == "i"], rows)
        count = cells.max() + 1
        total = total * rng.uniform(0.7, 1.3, count)[cells] + rng.normal(size=count)[cells]
        for own in parents:
            total += own * _slopes(rng, count)[cells] if own.dtype.kind == "f" else 0
        return _standard(total)
    effects = [_effect(shape, own, rng) for own in parents]
    if shape == "interactions" and len(parents) > 1:
        a, b = list(combinations(parents, 2))[rng.integers(len(parents) * (len(parents) - 1) // 2)]
        kept = [(own is not a and own is not b) or rng.random() < 0.5 for own in parents]
        effects = [_standard(a * b), *compress(effects, kept)]
    return _standard(total + sum(_slopes(rng) * effect for effect in effects))


def _category(shape, parents, rows, rng):
    states = rng.integers(2, 5)
    cells = _configurations([own for own in parents if own.dtype.kind == "i"], rows)
    logits = rng.normal(size=(cells.max() + 1, states))[cells] * (1.2 if cells.any() else 0.4)
    for own in parents:
        if own.dtype.kind == "f":
            logits += own[:, None] * _slopes(rng) * _standard(rng.normal(size=states))
    return (logits + rng.gumbel(size=logits.shape)).argmax(axis=1)


def _effect(shape, parent, rng):
    if parent.dtype.kind == "i":
        return _standard(rng.normal(size=parent.max() + 1)[parent])
    return _standard(CURVES[rng.integers(len(CURVES))](parent)) if shape == "curves" else parent


def _as_recorded(shape, column, rng):
    if column.dtype.kind == "i":
        return pd.Categorical(np.array(list("abcd"))[column])
    unit = 10 ** rng.uniform(-2, 3)
    if shape == "log-normal":
        return unit * np.exp(rng.uniform(0.5, 1.5) * column)
    return unit * (column + rng.normal(0, 3))


def _configurations(categories, rows):
    return np.unique([np.zeros(rows), *categories], axis=1, return_inverse=True)[1].ravel()


def _slopes(rng, count=None):
    return rng.uniform(0.3, 1.2, count) * rng.choice([-1, 1], count)


def _standard(values):
    return (values - values.mean()) / (values.std() or 1)
