from collections import Counter

import numpy as np
import pandas as pd
import pytest

import evobn
from tests.support import chain_table, public

TABLE = chain_table(5, 40)


def bootstrap(table=TABLE, **options):
    return evobn.bootstrap(table, **{"replicates": 10, "workers": 0, **options})


def strengths(table=TABLE, **options):
    """By a quick search, for the tests of how rows are drawn."""
    return bootstrap(table, recipe="hill-climb", **options).tables["strengths"]


class Watcher:
    def __init__(self):
        self.results = []

    @evobn.hookimpl
    def run_finished(self, result):
        self.results.append(result)


def test_strengths_count_the_replicates_graphs():
    watcher = Watcher()
    table = bootstrap(plugins=[watcher]).tables["strengths"]
    assert len({result.data.fingerprint for result in watcher.results}) == 10
    joined = Counter(frozenset(arc) for result in watcher.results for arc in result.arcs)
    assert list(table.columns) == ["from", "to", "strength", "direction"]
    assert {frozenset(row[:2]): row[2] for row in table.to_numpy()} == {
        pair: count / 10 for pair, count in joined.items()
    }


def test_the_consensus_is_an_ordinary_result(tmp_path):
    table = chain_table(4, 500)
    result = bootstrap(table, score="bic")
    assert evobn.distance(result, list(zip("abc", "bcd", strict=True))).cpdag == 0
    assert result.score == pytest.approx(evobn.score(result.graph, table, "bic"))
    result.save(tmp_path)
    loaded = evobn.load(tmp_path)
    assert (loaded.arcs, loaded.settings["replicates"]) == (result.arcs, 10)
    assert loaded.tables["strengths"].to_dict() == result.tables["strengths"].to_dict()


def test_the_seed_matters_and_the_order_of_columns_does_not():
    first = strengths()
    assert first.equals(strengths(TABLE[TABLE.columns[::-1]]))
    assert not first.equals(strengths(seed=1))


def test_knowledge_holds_in_the_consensus_and_its_cpdag():
    result = bootstrap(chain_table(5, 500), required=[("e", "a")], forbidden=[("b", "c")])
    for graph in (result.graph, result.cpdag):
        assert graph.has_edge("e", "a")
        assert not graph.has_edge("a", "e")
        assert not graph.has_edge("b", "c")


def test_noise_gets_no_strong_arc():
    noise = pd.DataFrame(np.random.default_rng(0).choice(list("abcdefgh"), (100, 10)))
    result = bootstrap(noise)
    assert result.arcs == []
    assert not (result.tables["strengths"]["strength"] > 0.2).any()


@pytest.mark.parametrize(("repeats", "rows"), [(False, 25), (True, 40)])
def test_the_size_of_a_replicate(repeats, rows):
    watcher = Watcher()
    strengths(plugins=[watcher], with_replacement=repeats)
    assert {result.data.rows for result in watcher.results} == {rows}


@pytest.mark.parametrize("repeats", [False, True])
def test_frequency_weights_are_repeated_rows(repeats):
    counts = [1, 2, 3, 1] * 10
    weighted = strengths(TABLE.assign(n=counts), frequency_weights="n", with_replacement=repeats)
    repeated = strengths(TABLE.loc[TABLE.index.repeat(counts)], with_replacement=repeats)
    pd.testing.assert_frame_equal(weighted, repeated)


def test_the_scale_of_sampling_weights_does_not_matter():
    small, large = (
        strengths(TABLE.assign(w=[scale, 3 * scale] * 20), sampling_weights="w")
        for scale in (1, 100)
    )
    pd.testing.assert_frame_equal(small, large)


def test_ctrl_c_keeps_the_finished_replicates_and_a_journal_resumes(tmp_path):
    def interrupt(done, _total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.warns(evobn.Notice, match="6 of 10 replicates not made"):
        partial = strengths(progress=interrupt, journal=tmp_path)
    assert partial.equals(strengths(replicates=4))
    reports = []
    resumed = strengths(journal=tmp_path, progress=lambda done, _: reports.append(done))
    assert reports[0] == 4
    assert resumed.equals(strengths())


def test_a_recipe_that_always_fails_is_an_error():
    class Broken(evobn.Mutation):
        def mutate(self, genome, run):
            raise KeyError("oops")

    with pytest.raises(evobn.PluginError, match=r"10 of 10 replicates failed.*'broken'"):
        bootstrap(recipe=evobn.Recipe(vary=[Broken()]))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"replicate": 3}, "Did you mean 'replicates'"),
        ({"replicates": 0}, "replicates"),
        ({"threshold": 1.5}, "threshold"),
        ({"checkpoint": "x"}, "journal"),
        ({"required": [("a", "b")], "forbidden": [("a", "b")]}, "required and forbidden"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        bootstrap(**options)


def test_no_arc_of_the_pima_table_is_settled_against_its_replicates():
    result = bootstrap(public("real/pima.txt"), replicates=20)
    direction = result.tables["strengths"].set_index(["from", "to"])["direction"]
    assert all(direction[arc] >= 0.75 for arc in set(result.arcs) - result.reversible)
