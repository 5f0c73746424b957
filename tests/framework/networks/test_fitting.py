from itertools import islice

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.data.preparing.codes import encode
from evobn.kit import Fitting
from evobn.networks.pseudo_counts import PRIOR_WEIGHTS, prior_of
from tests.framework.networks.small import holed, random_network
from tests.support import chain_table


@pytest.mark.parametrize("smoothing", [0, 3])
def test_complete_data_is_counted(smoothing):
    table = chain_table(3)
    network = evobn.fit([("a", "c"), ("b", "c")], table, smoothing)
    counts = pd.crosstab([table.a, table.b], table.c).to_numpy()
    expected = (counts + smoothing / 3) / (counts.sum(axis=1, keepdims=True) + smoothing)
    assert network.table("c").to_numpy() == pytest.approx(expected)
    assert network.support[2].tolist() == counts.sum(axis=1).tolist()


def test_by_default_nothing_is_impossible():
    network = evobn.fit([("a", "b")], pd.DataFrame({"a": [0, 1] * 50, "b": [0, 1] * 50}))
    assert 0 < network.table("b").loc["0", "1"] < 0.01


def test_the_smoothing_is_the_best_when_each_row_is_left_out():
    counts = np.array([[5.0, 1, 0], [2, 2, 1], [0, 0, 0], [1, 0, 6]])

    def left_out(weight):
        total = 0
        for row, state in np.argwhere(counts):
            others = [own for own in np.delete(counts, row, axis=0) if own.any()]
            votes = 1 + sum(own / own.sum() ** 0.75 for own in others)
            rest = counts[row] - np.eye(3)[state] + weight * votes / votes.sum()
            total += counts[row, state] * np.log(rest[state] / rest.sum())
        return total

    assert prior_of(counts, None).sum() == pytest.approx(max(PRIOR_WEIGHTS, key=left_out))


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 999), st.sampled_from([0, 2, None]))
def test_the_objective_never_falls(seed, smoothing):
    network = random_network(seed, zeros=0.2)
    data = encode(holed(network, 60, 0.4)[0], network.variables)
    objectives = list(islice(Fitting(network.dag, data, smoothing).steps(), 20))
    assert np.isfinite(objectives).all()
    assert np.diff(objectives).min() > -1e-9


def test_em_finds_the_closed_form_where_there_is_one():
    table = chain_table(2, rows=2000)
    table["b"] = table.b.mask((table.a == 0) & (table.index % 4 > 0))  # at random, given a
    joint = pd.crosstab(table.a, table.b, normalize="index").mul(
        table.a.value_counts(normalize=True), axis=0
    )
    network = evobn.fit([("b", "a")], table, smoothing=0)
    assert network.query(["a", "b"]).to_numpy() == pytest.approx(joint.to_numpy().ravel(), abs=1e-3)


def test_weights_are_repeated_rows():
    table = holed(random_network(3), 80, 0.3)[0]
    times = np.arange(80) % 3 + 1
    arcs = [("v0", "v1"), ("v1", "v2")]
    weighted = evobn.fit(arcs, table.assign(n=times), frequency_weights="n")
    repeated = evobn.fit(arcs, table.loc[table.index.repeat(times)])
    assert weighted.log_tables == pytest.approx(repeated.log_tables)
    assert weighted.log_likelihood(table.assign(n=times), frequency_weights="n") == pytest.approx(
        weighted.log_likelihood(table.loc[table.index.repeat(times)])
    )


def test_a_table_with_70_parents_is_refused_with_its_node_and_size():
    table = pd.DataFrame(np.tile([[0], [1]], (5, 71))).add_prefix("x")
    with pytest.raises(evobn.DataError, match=r"'x70' would have 2.36e\+21 cells"):
        evobn.fit([(f"x{parent}", "x70") for parent in range(70)], table)


@pytest.mark.parametrize("smoothing", [-1, float("nan"), "much"])
def test_bad_smoothing_is_refused(smoothing):
    with pytest.raises(evobn.DataError, match="smoothing"):
        evobn.fit([], chain_table(2), smoothing)


def test_a_row_without_data_leans_on_the_other_rows():
    table = pd.DataFrame({"a": [0, 0, 1] * 300, "b": [0, 1, 0] * 300})
    table["rare"] = table.index < 27
    network = evobn.fit([("a", "rare"), ("b", "rare")], table)
    assert network.query("rare", {"a": 1, "b": 1})["True"] < 0.1


def test_a_hidden_parent_is_refused():
    table = chain_table(2).assign(h=pd.Categorical([None] * 500, ["x", "y"]))
    data, arcs = encode(table, evobn.prepare(table.fillna({"h": "x"})).variables), [("h", "a")]
    for call in (lambda: evobn.fit(arcs, data), lambda: evobn.learn(data, required=arcs)):
        with pytest.raises(evobn.DataError, match="'h' has no observed cell"):
            call()
    with pytest.raises(evobn.EvobnError, match="'h'"):
        evobn.learn(table, required=arcs, discrete=["h"])


def test_a_family_that_no_row_has_gets_a_notice():
    table = chain_table(2)
    table = table.assign(a=table.a[:250], b=table.b[250:])
    with pytest.warns(evobn.Notice, match="No row has the whole family of 'b'"):
        evobn.fit([("a", "b")], table)
