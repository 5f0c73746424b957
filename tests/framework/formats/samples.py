"""Networks with awkward names."""

from math import prod

import numpy as np
from hypothesis import strategies as st

import evobn
from evobn.formats.bif_parser import parse_bif

AWKWARD = {
    0: ("0", "1"),
    "M. Work": ("(0, 10]", "a b", "<5", "é"),
    "X0": ("<=-0.5", "(-0.5, 1e-05]", ">1e-05"),
    "constant": ("only",),
    "table": ("default", "1.5", "-1", "1e5", ""),
    "x0": ("a_b", "a b", "a/b"),
    "年齢": ("高", "低"),
    '<script>alert("x")</script>': ("=1+1", "// no", "/* no", "a;\n}"),
    "$\\frac$ &amp; \\": ("variable x {", "probability"),
    "alone": ("NA", "TRUE"),
}
AWKWARD_ARCS = [(0, 1), (2, 1), (1, 4), (3, 4), (7, 5), (6, 5), (8, 7), (4, 8)]


def network_of(states, arcs, seed=0):
    """A network with random tables, from each variable's states and numbered arcs."""
    rng = np.random.default_rng(seed)
    sizes = [len(own) for own in states.values()]
    dag = evobn.Dag.from_arcs(len(sizes), arcs)
    tables = tuple(
        rng.dirichlet(np.ones(size), prod(sizes[parent] for parent in parents))
        for size, parents in zip(sizes, dag.parents, strict=True)
    )
    return evobn.Network(tuple(evobn.Variable(*pair) for pair in states.items()), dag, tables)


def awkward_network():
    return network_of(AWKWARD, AWKWARD_ARCS)


@st.composite
def acyclic_arcs(draw, size, most=12):
    order = draw(st.permutations(range(size)))
    ends = st.integers(0, size - 1)
    pairs = draw(st.lists(st.tuples(ends, ends), max_size=most))
    return sorted({(order[min(pair)], order[max(pair)]) for pair in pairs if pair[0] != pair[1]})


@st.composite
def networks(draw):
    text = st.text(max_size=5) | st.text("01eE.-+_ a", max_size=5)
    states = st.lists(text, min_size=2, max_size=3, unique=True).map(tuple)
    variables = draw(st.dictionaries(text, states, min_size=1, max_size=5))
    return network_of(variables, draw(acyclic_arcs(len(variables))))


def network_of_bif(text):
    return evobn.Network(*parse_bif(text))
