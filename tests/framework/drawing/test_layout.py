from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evobn.drawing.layout import label_of, lay_out
from tests.support import standard_network

STEPS = np.linspace(0, 1, 25)[:, None]
BERNSTEIN = np.hstack([c * STEPS**k * (1 - STEPS) ** (3 - k) for k, c in enumerate((1, 3, 3, 1))])


def check(layout, arcs):
    """No two boxes overlap, each arc joins its own boxes, and no routed arc touches another."""
    low, high = layout.centres - layout.sizes / 2, layout.centres + layout.sizes / 2
    assert (low > -1e-6).all()
    assert (high < layout.extent + 1e-6).all()
    overlaps = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    assert overlaps.sum() == len(low)  # each box with itself
    assert set(layout.routes) == set(arcs)
    for arc, route in layout.routes.items():
        for node, end in zip(arc, route[[0, -1]], strict=True):
            outside = abs(end - layout.centres[node]) - layout.sizes[node] / 2
            assert abs(outside.max()) < 3  # on the border of its box
        if arc not in layout.straight:
            line = np.vstack([BERNSTEIN @ route[k : k + 4] for k in range(0, len(route) - 2, 3)])
            is_inside = ((low + 1 < line[:, None]) & (line[:, None] < high - 1)).all(axis=2)
            assert set(np.flatnonzero(is_inside.any(axis=0))) <= set(arc)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=12), st.data())
def test_any_names_and_arcs_are_drawn_even_in_cycles(names, data):
    ends = st.integers(0, len(names) - 1)
    arcs = [(a, b) for a, b in data.draw(st.sets(st.tuples(ends, ends), max_size=25)) if a != b]
    check(lay_out(names, arcs), arcs)


@pytest.mark.parametrize("name", ["insurance", "alarm", "andes"])
def test_arcs_flow_one_way_and_round_the_boxes(name):
    network = standard_network(name)
    layout = lay_out(network.names, network.dag.arcs)
    check(layout, network.dag.arcs)
    moves = np.array([layout.centres[b] - layout.centres[a] for a, b in network.dag.arcs])
    assert (moves > 0).all(axis=0).any()
    assert not layout.straight


def test_a_dense_graph_has_its_longest_arcs_straight(monkeypatch):
    monkeypatch.setattr("evobn.drawing.layout.MOST_WORK", 20 + 19 + 2 * 18)
    arcs = list(combinations(range(20), 2))
    layout = lay_out(range(20), arcs)
    check(layout, arcs)
    assert layout.straight == {(a, b) for a, b in arcs if b - a > 2}


def test_a_long_chain_is_folded_to_fill_the_frame():
    arcs = [(node, node + 1) for node in range(59)] + [(node, node + 2) for node in range(0, 58, 5)]
    layout = lay_out([f"day {node}" for node in range(60)], arcs)
    check(layout, arcs)
    assert 0.8 < layout.extent[0] / layout.extent[1] < 2.5


@pytest.mark.parametrize(
    ("name", "lines"),
    [
        ("DiabetesPedigreeFunctionScore", ["DiabetesPedigreeFunctionScore"]),
        ("export-administration-act-south-africa", ["export-administration-", "act-south-africa"]),
        ("systolic_blood_pressure_at_rest", ["systolic_blood_pressure_", "at_rest"]),
        ("word " * 30, ["word word word word word"] * 2 + ["word word word word word…"]),
    ],
)
def test_a_name_breaks_only_between_words(name, lines):
    assert label_of(name).split("\n") == lines
