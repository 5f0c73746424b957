from itertools import combinations

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from evobn.drawing import layers
from evobn.drawing.layout import lay_out
from tests.support import standard_network


def check(layout, arcs):
    low, high = layout.centres - layout.sizes / 2, layout.centres + layout.sizes / 2
    assert (low > -1e-6).all()
    assert (high < layout.extent + 1e-6).all()
    overlaps = ((low[:, None] < high) & (low < high[:, None])).all(axis=2)
    assert overlaps.sum() == len(low)  # each box with itself
    assert set(layout.routes) == set(arcs)
    for arc, route in layout.routes.items():
        for node, end in zip(arc, route[[0, -1]], strict=True):
            outside = abs(end - layout.centres[node]) - layout.sizes[node] / 2
            assert abs(outside.max()) < 1e-6  # on the border of its box


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.lists(st.text(max_size=40), min_size=1, max_size=12), st.data())
def test_boxes_never_overlap_and_arcs_join_them_even_in_cycles(names, data):
    ends = st.integers(0, len(names) - 1)
    arcs = [(a, b) for a, b in data.draw(st.sets(st.tuples(ends, ends), max_size=25)) if a != b]
    check(lay_out(names, arcs), arcs)


def test_arcs_flow_one_way_and_round_the_boxes():
    for name in ("alarm", "link"):
        network = standard_network(name)
        layout = lay_out(network.names, network.dag.arcs)
        check(layout, network.dag.arcs)
        moves = np.array([route[-1] - route[0] for route in layout.routes.values()])
        assert (moves > 0).all(axis=0).any()
        turns = np.concatenate([(r[1:-2] + r[2:-1]) / 2 for r in layout.routes.values()])
        assert not (abs(turns[:, None] - layout.centres) < layout.sizes / 2).all(axis=2).any()


def test_a_tree_has_no_crossings():
    arcs = [(child // 2, child) for child in range(2, 32)] + [(0, 1)]
    drawn = layers.Layers(32, arcs)
    place = {node: place for row in drawn.rows for place, node in enumerate(row)}
    for (a, b), (c, d) in combinations(arcs, 2):
        assert drawn.rank[a] != drawn.rank[c] or (place[a] - place[c]) * (place[b] - place[d]) >= 0


def test_a_dense_graph_gets_a_bounded_number_of_bends(monkeypatch):
    monkeypatch.setattr(layers, "MOST_BENDS", 50)
    arcs = list(combinations(range(20), 2))
    assert len(layers.Layers(20, arcs).rank) <= 70
    check(lay_out(range(20), arcs), arcs)


def test_a_long_chain_is_folded_to_fill_the_frame():
    arcs = [(node, node + 1) for node in range(59)] + [(node, node + 2) for node in range(0, 58, 5)]
    layout = lay_out([f"day {node}" for node in range(60)], arcs)
    check(layout, arcs)
    assert 1 < layout.extent[0] / layout.extent[1] < 2.5
