"""Small random networks, and their answers by brute force."""

import numpy as np

import evobn


def random_network(seed, size=6, density=0.5, zeros=0.0):
    rng = np.random.default_rng(seed)
    order = rng.permutation(size).tolist()
    arcs = [(a, b) for at, b in enumerate(order) for a in order[:at] if rng.random() < density]
    dag = evobn.Dag.from_arcs(size, arcs)
    sizes = rng.choice([1, 2, 2, 2, 3, 3, 4], size)
    tables = []
    for child, parents in enumerate(dag.parents):
        table = rng.dirichlet(np.ones(sizes[child]), sizes[list(parents)].prod())
        table[(rng.random(table.shape) < zeros) & (table < table.max(axis=1, keepdims=True))] = 0
        tables.append(table / table.sum(axis=1, keepdims=True))
    variables = [evobn.Variable(f"v{v}", tuple("abcd"[: sizes[v]])) for v in range(size)]
    return evobn.Network(tuple(variables), dag, tuple(tables))


def binary_network(parents, tables):
    """Variables v0, v1, … with the states no and yes."""
    variables = tuple(evobn.Variable(f"v{v}", ("no", "yes")) for v in range(len(parents)))
    return evobn.Network(variables, evobn.Dag(parents), tuple(np.array(t, float) for t in tables))


def joint(network, skip=()):
    """The product of the tables, with an axis for each variable."""
    sizes = [len(variable.states) for variable in network.variables]
    operands = [np.ones(sizes), range(len(sizes))]
    for child, parents in enumerate(network.dag.parents):
        if child not in skip:
            family = [*parents, child]
            operands += [network.tables[child].reshape([sizes[v] for v in family]), family]
    return np.einsum(*operands, range(len(sizes)))


def restricted(table, row):
    """A joint table, zeroed where it disagrees with a row of codes."""
    agrees = np.ones(table.shape, bool)
    for states, code in zip(np.indices(table.shape), row, strict=True):
        agrees &= (code < 0) | (states == code)
    return table * agrees


def margin(table, variables):
    return np.einsum(table, range(table.ndim), list(variables))


def holed(network, rows, share, seed=0):
    """A sample, as a frame and as codes, with a share of its cells taken out."""
    frame = network.sample(rows, seed)
    frame = frame.mask(np.random.default_rng(seed).random(frame.shape) < share)
    return frame, np.array([frame[name].cat.codes for name in frame], np.int16)
