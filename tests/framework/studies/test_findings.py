"""A study keeps what its runs found, and measures it."""

import runpy
from itertools import combinations, product

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import brier_score_loss, roc_auc_score

import evobn
from evobn.studies.folder import study_json
from tests.support import ROOT, chain_table

TABLE = chain_table(5, 200)
CHAIN = list(zip("abcd", "bcde", strict=True))
NSGA2 = runpy.run_path(ROOT / "examples/algorithms/nsga2.py")["nsga2"](8).set("generations", 6)
SHARES = np.triu(np.random.default_rng(0).random((5, 5)).round(1), 1)


class Everyone(evobn.BestEver):
    def solve(self, run):
        graphs, scores = zip(*((one.graph, one.score) for one in run.population), strict=True)
        return evobn.Answer(run.best_graph, graphs=evobn.WeightedGraphs.of(graphs, scores=scores))


CROWD = evobn.recipe("ga", population=12, generations=2, solution=Everyone())
ENTRANTS = {"front": NSGA2, "crowd": CROWD, "pc": "pc", "shares": lambda _: SHARES}


@pytest.fixture(scope="module")
def study():
    options = {"seeds": 1, "workers": 0, "holdout": 0, "truth": CHAIN, "history": True}
    return evobn.compare(TABLE, ENTRANTS, measures=["auc", "brier", "hypervolume"], **options)


@pytest.mark.parametrize("label", ["front", "crowd", "pc"])
def test_tables_and_history_are_as_the_run_left_them(study, label, tmp_path):
    alone = evobn.learn(TABLE, ENTRANTS[label])
    (tmp_path / "study.json").write_bytes(study_json(study.record, tmp_path))
    for kept in (one.result("data", label, 0) for one in (study, evobn.load_study(tmp_path))):
        assert alone.tables
        assert kept.tables.keys() == alone.tables.keys()
        for name, table in alone.tables.items():
            assert kept.tables[name].to_dict("split") == table.to_dict("split")
        assert kept.history.drop(columns="seconds").equals(alone.history.drop(columns="seconds"))


def test_a_measure_reads_the_tables_and_history_is_kept_only_on_request():
    measures = {"points": lambda result, _: len(result.tables["front"])}
    study = evobn.compare(TABLE, NSGA2, seeds=1, workers=0, measures=measures)
    assert study.table["points"][0] > 1
    assert study.result("data", "custom", 0).history.empty


def test_probabilities_are_shares_of_the_graphs():
    evolution = evobn.evolve(TABLE, CROWD)
    result, graphs = evolution.finish(), [one.graph for one in evolution.run.population]
    arcs = np.mean([graph.matrix() for graph in graphs], axis=0)
    directed = np.zeros((5, 5))
    for graph in graphs:
        for child, parents in enumerate(evobn.kit.cpdag(graph).parents):
            directed[list(parents), child] += 1 / len(graphs)
    assert len(result.probabilities) == np.count_nonzero(arcs + arcs.T)
    for *names, arc, joined, share in result.probabilities.to_numpy():
        a, b = map("abcde".index, names)
        assert (arc, joined, share) == pytest.approx(
            (arcs[a, b], (arcs + arcs.T)[a, b], directed[a, b])
        )
    weights = result.graphs["weight"]
    assert (len(weights), weights.is_monotonic_decreasing) == (len(set(graphs)), True)


@pytest.mark.parametrize("weights", [[1], [0, 0], [2, -1], [np.nan, 1]])
def test_weights_are_checked(weights):
    with pytest.raises(evobn.GraphError, match="weight"):
        evobn.WeightedGraphs.of([evobn.Dag.from_arcs(2)] * 2, weights)


@pytest.mark.parametrize("label", ENTRANTS)
def test_auc_and_brier_are_scikit_learns(study, label):
    shares = study.result("data", label, 0).probabilities.set_index(["from", "to"])["joined"]
    pairs = list(combinations("abcde", 2))
    true, given = [pair in CHAIN for pair in pairs], [shares.get(pair, 0) for pair in pairs]
    row = study.table.set_index("recipe").loc[label]
    assert row["auc"] == pytest.approx(roc_auc_score(true, given))
    assert row["brier"] == pytest.approx(brier_score_loss(true, given))


def test_an_outside_learner_may_return_probabilities(study):
    likely = {("abcde"[a], "abcde"[b]) for a, b in np.argwhere(SHARES > 0.5)}
    assert set(study.arcs["data", "shares", 0]) == likely
    long = study.result("data", "shares", 0).probabilities
    wide = pd.DataFrame(SHARES, list("abcde"), list("abcde")).iloc[::-1]
    forms = {"long": lambda _: long, "wide": lambda _: wide, "bad": lambda _: SHARES + SHARES.T}
    again = evobn.compare(TABLE, forms, seeds=1, workers=0)
    assert [set(arcs) for arcs in again.arcs.values()] == [likely] * 2
    assert "sum to 1 at most" in again.table["error"][2]


def test_hypervolume_is_the_area_that_the_front_dominates(study):
    results = {label: study.result("data", label, 0) for label in ENTRANTS}
    fronts = {label: [one.arcs] for label, one in results.items()}
    fronts["front"] += list(results["front"].tables["front"]["arcs"])
    most, empty = max(len(a) for own in fronts.values() for a in own), evobn.score([], TABLE)
    for label, measured in study.table[["recipe", "hypervolume"]].to_numpy():
        points = [(0, 0), *((len(a), evobn.score(a, TABLE) - empty) for a in fronts[label])]
        heights = (max(gain for size, gain in points if size <= n) for n in range(most + 1))
        assert measured == pytest.approx(sum(heights))


def test_a_front_on_a_table_with_holes_is_on_the_results_scale():
    holey = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.15)
    result = evobn.learn(holey, NSGA2, completion={"name": "sampled-em", "rounds": 2})
    for score, arcs in result.tables["front"][["score", "arcs"]].to_numpy():
        assert score == pytest.approx(evobn.score(arcs, holey))


@pytest.mark.parametrize("form", [list, nx.DiGraph])
def test_a_run_starts_from_several_graphs(form):
    graphs = [CHAIN[:2], [], [("e", "a")]]
    evolution = evobn.evolve(TABLE, "ga", population=3, start=list(map(form, graphs)))
    names, run = "abcde", next(evolution)
    assert [[(names[a], names[b]) for a, b in one.graph.arcs] for one in run.population] == graphs
    assert evobn.Recipe.from_toml(run.recipe.to_toml()).start == run.recipe.start


def test_a_start_takes_its_recipe_as_the_reference_shows():
    assert evobn.FromRecipe("p-impea") == evobn.FromRecipe(recipe="p-impea", use="seed")


def test_a_class_key_is_shared_by_just_the_equivalent_graphs():
    pairs, classes = list(combinations(range(4), 2)), {}
    for ways in product((0, 1, -1), repeat=len(pairs)):
        arcs = [pair[::way] for pair, way in zip(pairs, ways, strict=True) if way]
        if nx.is_directed_acyclic_graph(nx.DiGraph(arcs)):
            dag = evobn.Dag.from_arcs(4, arcs)
            classes.setdefault(evobn.kit.class_key(dag), set()).add(
                tuple(evobn.kit.cpdag(dag).arcs)
            )
    assert [len(members) for members in classes.values()] == [1] * 185


def test_diversity_and_the_archive_count_equivalence_classes():
    turned = [[(b, a) for a, b in CHAIN[:k]] + CHAIN[k:] for k in range(3)]
    for start, diversity in ((turned, 0), ([*turned[:2], []], 0.5)):
        result = evobn.learn(TABLE, "ga", population=3, generations=0, start=start)
        assert result.history["diversity"][0] == diversity
    evolution = evobn.evolve(TABLE, survive=[{"name": "archive", "size": 20}, "fittest"])
    evolution.finish()
    kept = [
        tuple(evobn.kit.cpdag(one.graph).arcs)
        for one in evolution.run.state("archive", dict).values()
    ]
    assert len(set(kept)) == len(kept) > 1


def test_the_history_says_which_operators_made_the_best_graphs_ancestors():
    recipe = evobn.Recipe(
        population=1, start=[], vary=["add-arc", {"name": "delete-arc", "rate": 0}]
    )
    result = evobn.learn(TABLE, recipe, generations=30)
    assert result.history.filter(like="ancestors").iloc[-1].to_dict() == {
        "ancestors by add-arc": len(result.arcs)
    }
    _, ancestors, _ = evobn.plot_search(result).axes
    assert [line.get_label() for line in ancestors.collections] == ["add-arc"]
