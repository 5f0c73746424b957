import networkx as nx
import pandas as pd
import pytest
from matplotlib.figure import Figure

import evobn
from evobn.drawing.looks import LEANING, UNSURE, looks_of
from tests.support import chain_table


def legend_of(figure):
    return {text.get_text() for text in figure.axes[0].get_legend().get_texts()}


@pytest.fixture(scope="module")
def results():
    recipe = evobn.recipe("ga", generations=3, population=6)
    return [evobn.learn(chain_table(4), recipe, seed=seed, threads=1) for seed in (0, 1)]


def test_convergence_shows_each_history(results):
    figure = evobn.plot_convergence(results, by="evaluations")
    assert legend_of(figure) == {"ga, seed 0", "ga, seed 1"}
    for line, result in zip(figure.axes[0].lines, results, strict=True):
        assert line.get_xydata().tolist() == result.history[["evaluations", "best"]].values.tolist()


def test_labels_stay_text_and_a_notebook_gets_a_picture(results):
    figure = evobn.plot_convergence({"$\\nonsense$": results[0], "_mine": results[1]})
    assert legend_of(figure) == {"$\\nonsense$", "_mine"}
    assert figure._repr_png_().startswith(b"\x89PNG")
    assert evobn.plot_graph([("$\\nonsense$", 0)])._repr_png_().startswith(b"\x89PNG")


def test_what_cannot_be_plotted_is_refused(results):
    with pytest.raises(evobn.EvobnError, match="Did you mean 'seconds'"):
        evobn.plot_convergence(results[0], by="second")
    with pytest.raises(evobn.EvobnError, match="no history"):
        evobn.plot_convergence([results[0].network])


def test_each_arc_gets_its_verdict_even_if_the_two_graphs_form_a_cycle():
    truth = ["ab", "bc", "dc", "ce", "ef"]
    found = ["ba", "bc", "cd", "ef", "fb"]
    figure = evobn.plot_graph(map(tuple, found), truth=map(tuple, truth))
    assert legend_of(figure) == {
        "As in the truth: 2",
        "Turned, where the data cannot tell: 1",
        "Reversed, or left open: 1",
        "Added: 1",
        "Missed: 1",
    }


def test_an_undirected_edge_is_wrong_where_the_truth_settles_it():
    figure = evobn.plot_graph(nx.Graph(["ac", "bc"]), truth=nx.DiGraph(["ac", "bc"]))
    assert legend_of(figure) == {"Reversed, or left open: 2"}


def test_a_lean_is_dashed_like_any_reversible_arc():
    result = evobn.assess([("a", "b"), ("b", "c")], chain_table(3))
    result.tables = {"leans": pd.DataFrame({"from": ["a"], "to": ["b"], "margin": [9.0]})}
    assert looks_of(result)[1] == {
        (0, 1): LEANING._replace(label="0.00"),
        (1, 2): UNSURE._replace(label="0.00"),
    }
    assert LEANING.line == "dashed"


def test_graphs_of_every_kind_are_drawn_on_the_users_axes(results):
    result = results[0]
    for graph in (result, result.network, result.graph, result.cpdag, nx.empty_graph("abcd")):
        axes = Figure().add_subplot()
        assert evobn.plot_graph(graph, ax=axes) is axes.figure
        assert [text.get_text() for text in axes.texts[:4]] == list("abcd")


def test_of_what_was_learnt_just_the_firm_arcs_are_solid():
    def solid(graph):
        names, looks = looks_of(graph)
        return {(names[a], names[b]) for (a, b), look in looks.items() if look.line == "solid"}

    result = evobn.learn(chain_table(4), tiers=[["b"], ["c"]], threads=1)
    assert set() < solid(result) == set(result.firm) < set(result.arcs)
    assert solid(result.network) == solid(result.graph) == set()
    assert solid(evobn.fit(result.arcs, chain_table(4))) == set(result.arcs)
