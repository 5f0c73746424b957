import sys
from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from tests.support import chain_table

TABLE = chain_table(3, 200)
CHAIN = [("a", "b"), ("b", "c")]
ORDERED_PAIRS = st.sets(st.sampled_from([(a, b) for a in range(4) for b in range(a + 1, 4)]))


def compare(entrants, data=TABLE, **options):
    return evobn.compare(data, entrants, **{"seeds": 1, "workers": 0, **options})


def test_precision_and_recall_on_a_worked_example():
    truth = [("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")]
    found = evobn.distance([("a", "c"), ("b", "c"), ("d", "c"), ("a", "f"), ("e", "g")], truth)
    assert (found.precision, found.recall, found.f1) == (3 / 5, 3 / 4, 2 / 3)
    assert (found.direction_precision, found.direction_recall) == (2 / 3, 2 / 4)
    assert found.direction_f1 == pytest.approx(4 / 7)
    assert (evobn.distance([], truth).f1, evobn.distance([], []).f1) == (0, 1)
    assert evobn.distance([("b", "a"), ("c", "b")], CHAIN).direction_f1 == 1


@settings(derandomize=True, deadline=None, max_examples=30)
@given(ORDERED_PAIRS, ORDERED_PAIRS, st.permutations(range(4)))
def test_sid_counts_the_effects_that_adjusting_for_parents_gets_wrong(true, other, order):
    pytest.importorskip("gadjid")
    found = [(order[a], order[b]) for a, b in other]
    weights = np.zeros((4, 4))
    for arc in true:
        weights[arc] = np.random.default_rng(arc).uniform(0.5, 1.5)
    effects = np.linalg.inv(np.eye(4) - weights)
    covariance, wrong = effects.T @ effects, 0
    for cause, effect in permutations(range(4), 2):
        given = [cause, *(a for a, b in found if b == cause)]
        slope = np.linalg.solve(covariance[np.ix_(given, given)], covariance[given, effect])[0]
        wrong += not np.isclose(0 if effect in given else slope, effects[cause, effect])
    graphs = [nx.DiGraph({node: [] for node in range(4)}) for _ in range(2)]
    graphs[0].add_edges_from(found)
    graphs[1].add_edges_from(true)
    assert evobn.sid(*graphs) == wrong


@pytest.mark.parametrize("knowledge", [{}, {"max_parents": 0}])
def test_the_optimum_gap_is_the_distance_to_the_best_of_all_graphs(knowledge):
    options = {"holdout": 0, "judge": "bic", "measures": "optimum_gap", **knowledge}
    (gap,) = compare(lambda _: [], **options).table["optimum_gap"]
    pairs = [(0, 1), (0, 2), (1, 2)]
    graphs = [
        [(order[a], order[b]) for bit, (a, b) in enumerate(pairs) if bits >> bit & 1]
        for order in permutations("abc")
        for bits in range(1 if knowledge else 8)
    ]
    best = max(evobn.score(graph, TABLE, "bic") for graph in graphs)
    assert gap == pytest.approx(best - evobn.score([], TABLE, "bic"), abs=1e-5)


def test_there_is_no_optimum_gap_where_none_can_be_proven():
    with pytest.warns(evobn.Notice, match="No optimum was proven.*at most 25"):
        study = compare(lambda _: [], chain_table(26, 50), measures=["optimum_gap"])
    assert study.table["optimum_gap"].isna().all()


def test_own_measures_get_the_result_the_truth_and_the_test_rows():
    measures = {
        "surplus": lambda result, truth: result.graph.size() - truth.size(),
        "likelihood": lambda result, _, test: result.network.log_likelihood(test) / len(test),
        "broken": lambda result, truth: 1 / result.graph.size(),
    }
    with pytest.warns(evobn.Notice, match="'broken' is missing for 1 runs.*ZeroDivision"):
        table = compare(["hill-climb", lambda _: []], truth=CHAIN, measures=measures).table
    assert list(table["surplus"]) == [0, -2]
    assert list(table["likelihood"]) == pytest.approx(list(table["held_out"]))
    assert table["broken"][0] == 0.5


def test_rows_and_holes_cross_the_data_sets():
    network = evobn.demo_network()
    study = compare(lambda _: [], {"g": network}, rows=[100, 400], holes=[0, 0.2])
    assert list(study.table["data"]) == [
        f"g rows={r} holes={h}" for r in (100, 400) for h in (0, 0.2)
    ]
    assert list(study.table["rows"]) == [100, 100, 400, 400]
    whole, holed = (study.sample(f"g rows=400 holes={share}", 0) for share in (0, 0.2))
    assert holed.isna().to_numpy().mean() == pytest.approx(0.2, abs=0.03)
    assert ((holed.astype(object) == whole.astype(object)) | holed.isna()).all(axis=None)
    assert study.sample("g rows=400 holes=0.2", 0, test=True).notna().all(axis=None)
    assert study.table["score"][2] == compare(lambda _: [], network, rows=400).table["score"][0]


def test_standard_networks_go_by_name():
    pytest.importorskip("pgmpy")
    study = compare(lambda _: [], ["asia", "child"], rows=50)
    assert list(study.table["skeleton_errors"]) == [8, 25]
    with pytest.raises(evobn.FileError, match="Did you mean 'alarm'"):
        compare("ga", "alarn")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"measures": "sdi"}, "Did you mean 'sid'"),
        ({"measures": {"score": len}}, "cannot be named"),
        ({"measures": [lambda *_: 0]}, "a name"),
        ({"holes": [0, 1]}, "holes"),
        ({"rows": [10, 20]}, "only tables"),
        ({"rows": "many"}, "rows"),
        ({"timeout": 0}, "timeout"),
        ({"progress": "yes"}, "progress"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        compare("ga", **options)


def test_an_absent_library_is_named_before_any_run(monkeypatch):
    monkeypatch.setitem(sys.modules, "gadjid", None)
    with pytest.raises(evobn.RecipeError, match="pip install gadjid"):
        compare(pytest.fail, measures="sid")


def test_shd_is_not_taken_for_sid():
    with pytest.raises(evobn.RecipeError, match="cpdag_errors"):
        evobn.compare(evobn.demo_network(), "ga", measures="SHD")
