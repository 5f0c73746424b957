import json

import pytest

import evobn
from evobn.cli.summary import result_lines
from evobn.drawing.looks import FIRM, UNSURE, looks_of
from evobn.report.doubts import lacking
from tests.support import chain_table, public, standard_network

TABLE = chain_table(4, 400)


def test_the_graphs_are_saved(tmp_path):
    result = evobn.learn(TABLE, tiers=[["a"], ["b"]])
    assert result.weighted is None
    result.save(tmp_path)
    again = evobn.load(tmp_path)
    assert again.graphs.equals(result.graphs)
    assert again.probabilities.to_dict("split") == result.probabilities.to_dict("split")
    assert again.firm == result.firm != []
    assert (tmp_path / "probabilities.csv").exists()


def test_an_old_result_needs_its_table(tmp_path):
    TABLE.to_csv(table := tmp_path / "table.csv", index=False)
    (result := evobn.learn(table, score="bic")).save(tmp_path / "out")
    saved = json.loads((file := tmp_path / "out/result.json").read_text())
    del saved["graphs"]
    file.write_text(json.dumps(saved | {"tables": {}}))
    assert evobn.load(file).graphs.equals(result.graphs)
    table.unlink()
    with pytest.raises(evobn.DataError, match="table is not at hand"):
        _ = evobn.load(file).firm
    evobn.load(file).save(tmp_path / "again")


def test_a_given_graph_is_not_firm_for_being_given(tmp_path):
    TABLE.to_csv(table := tmp_path / "table.csv", index=False)
    given = evobn.assess([("a", "b"), ("c", "b")], TABLE)
    assert (given.firm, given.reversible) == ([], set())
    assert [set(pair[:2]) for pair in lacking(given)] == [{"c", "d"}]
    assert [look._replace(label="") for look in looks_of(given)[1].values()] == [UNSURE] * 2
    assert set(looks_of(evobn.learn(table, tiers=list("abcd")))[1].values()) == {FIRM}


@pytest.mark.parametrize(
    "knowledge",
    [
        {"tiers": [["a"], ["b"]]},
        {"required": [("a", "b")]},
        {"forbidden": [("b", "a")], "forbid_within": [["a", "c"]], "max_parents": 1},
    ],
)
def test_a_refitted_result_keeps_its_knowledge(knowledge, tmp_path):
    """With a before b, the chain has one direction, since any other would make a collider."""
    TABLE.to_csv(table := tmp_path / "table.csv", index=False)
    chain = [("a", "b"), ("b", "c"), ("c", "d")]
    refitted = evobn.assess(learnt := evobn.learn(table, **knowledge), table)
    assert (refitted.firm, refitted.reversible) == (chain, set())
    assert not any(("b", "a") in arcs for arcs in refitted.graphs["arcs"])
    refitted.save(tmp_path / "out")
    effect = evobn.effect(evobn.load(tmp_path / "out"), None, "b", "a").estimate
    assert effect == pytest.approx(evobn.effect(learnt, None, "b", "a").estimate)
    assert (effect == 0) == ("forbidden" not in knowledge)  # which leaves b a longer path to a
    assert evobn.assess(evobn.load(tmp_path / "out"), table).firm == chain


def test_knowledge_that_a_given_graph_contradicts_is_set_aside():
    knowledge = {"required": [("a", "b"), ("c", "d")], "forbidden": [("b", "a"), ("d", "a")]}
    knowledge |= {"tiers": [["a"], ["b", "d", "z"]], "max_parents": 1}
    with pytest.warns(evobn.Notice, match="required arc 'a' -> 'b'.*the tier of 'b'"):
        given = evobn.assess([("b", "a"), ("c", "d"), ("b", "d")], TABLE, **knowledge)
    assert given.settings == {
        "max_parents": 2,
        "required": [["c", "d"]],
        "forbidden": [["d", "a"]],
        "tiers": [["a"], ["d"]],
    }


def test_a_network_fitted_to_a_result_knows_its_open_directions():
    result = evobn.learn(TABLE, tiers=[["b"], ["c"]])
    assert len(evobn.fit(result, TABLE).reversible) == len(result.reversible) == 1


def test_tests_and_the_bootstrap_have_them_too():
    for result in evobn.learn(TABLE, "pc"), evobn.bootstrap(TABLE, replicates=4, workers=0):
        assert result.graphs["weight"].sum() == pytest.approx(1)
        assert result.graphs["score"][0] == pytest.approx(
            evobn.score(result.graphs["arcs"][0], TABLE)
        )
        assert len(result.probabilities.query("joined > 0.9")) == 6


def test_the_summary_says_what_is_unsure_and_what_would_help():
    printed = "\n".join(result_lines(evobn.learn(TABLE)))
    assert "joined, direction unsure" in printed
    assert "(0 firm)" in printed
    assert "would direct 3 of the 3 unsure arcs" in printed


def test_one_close_rival_does_not_set_the_temperature():
    assert evobn.learn(public("real/galton.txt"), independent=True, seed=2).firm


def test_a_given_graph_is_no_firmer_than_a_learnt_one():
    table = public("real/auto-mpg.txt")
    assert not evobn.assess([("horsepower", "acceleration")], table).firm


def test_a_search_that_ended_badly_is_not_vouched_for():
    table = standard_network("alarm").sample(2000, seed=0)
    truth = set(standard_network("alarm").graph.edges)
    early = evobn.learn(table, "ga", generations=20)
    assert set(early.firm) <= truth
    assert not set(early.arcs) <= truth
