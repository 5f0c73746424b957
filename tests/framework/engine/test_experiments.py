"""Scores, tests, classes and searches on tables of experiments."""

from itertools import combinations, product
from typing import ClassVar

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.kit import Constraints, cpdag
from evobn.scoring import regimes
from tests.support import has_bnlearn, run_r

CHAIN = [("d", "c"), ("c", "b"), ("b", "a")]
SET = {"interventions": "set"}


def chain(kind, plan=("", "c"), rows=900, holes=0.0):
    """d -> c -> b -> a, whose directions no observation shows. The rows take turns in `plan`."""
    rng = np.random.default_rng(0)
    table, last = pd.DataFrame({"set": np.resize(plan, rows)}), None
    for name in "dcba":
        is_free = ~table["set"].str.contains(name).to_numpy() & (last is not None)
        if kind == "states":
            last = np.where(is_free & (rng.random(rows) < 0.7), last, rng.choice([*"xyz"], rows))
        else:
            last = rng.normal(size=rows) + (is_free * last if is_free.any() else 0)
        table[name] = pd.Series(last).mask(rng.random(rows) < holes)
    return table


class Residuals(evobn.DecomposableScore):
    needs_only_family: ClassVar[bool] = True

    def family(self, child, parents, data):
        design = np.column_stack([np.ones(data.rows), *map(data.column, parents)])
        squares = np.linalg.lstsq(design, data.column(child))[1][0]
        return -data.rows / 2 * np.log(squares / data.rows) - len(parents) * np.log(data.rows)


@pytest.mark.parametrize("kept_bytes", [0, 1 << 29])
def test_any_score_sees_only_the_rows_in_which_the_child_was_not_set(kept_bytes, monkeypatch):
    monkeypatch.setattr(regimes, "MOST_KEPT_BYTES", kept_bytes)
    table, expected = chain("numbers", ("", "c", "c,b", "d")), 0
    for child, parents in {"d": [], "c": ["d"], "b": ["c"], "a": ["b"]}.items():
        rows = table[~table["set"].str.contains(child)]
        design = np.column_stack([np.ones(len(rows)), rows[parents]])
        left = rows[child] - design @ np.linalg.lstsq(design, rows[child])[0]
        expected -= len(rows) / 2 * np.log(np.mean(left**2)) + len(parents) * np.log(len(rows))
    assert evobn.score(CHAIN, table, Residuals(), **SET) == pytest.approx(expected)


@pytest.mark.skipif(not has_bnlearn(), reason="R bnlearn is not installed")
def test_bdeu_is_bnlearns_mbde():
    table = chain("states", ("none", "c", "a"))
    code = """cat(score(model2network("[d][c|d][b|c][a|b]"), t[, -1], type = "mbde", iss = 1,
        exp = list(c = which(t$set == "c"), a = which(t$set == "a"))))"""
    assert evobn.score(CHAIN, table, "bdeu", **SET) == pytest.approx(float(run_r(code, t=table)))


@pytest.mark.parametrize(("kind", "test"), [("states", "g"), ("numbers", "fisher-z")])
def test_a_test_skips_the_rows_that_set_either_end_but_not_those_that_set_the_given(kind, test):
    table = chain(kind, ("", "d", "c", "b"))
    found = evobn.independence_test(table, "d", "b", "c", test=test, **SET)
    rows = table[table["set"].isin(["", "c"])]
    assert found == pytest.approx(evobn.independence_test(rows, "d", "b", "c", test=test))


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    st.sets(st.sampled_from(list(combinations(range(5), 2))), max_size=7),
    st.lists(st.sets(st.integers(0, 4), max_size=3), min_size=1, max_size=3),
)
def test_the_class_is_that_of_the_graphs_which_no_experiment_tells_apart(arcs, targets):
    def seen(graph):
        """Hauser and Bühlmann: the colliders, and the skeleton under each experiment."""
        pairs = set(map(frozenset, graph))
        meeting = ((a, b, c) for (a, b), (c, d) in product(graph, graph) if b == d and a < c)
        skeletons = [{frozenset(arc) for arc in graph if arc[1] not in own} for own in targets]
        return {(a, b, c) for a, b, c in meeting if {a, c} not in pairs}, skeletons

    turned = product(*([arc, arc[::-1]] for arc in arcs))
    alike = [own for own in turned if seen(own) == seen(arcs)]
    expected = {arc for g in alike if nx.is_directed_acyclic_graph(nx.DiGraph(g)) for arc in g}
    cells = ["", *(",".join(map(str, own)) for own in targets)]
    data = evobn.prepare(pd.DataFrame(np.eye(len(cells), 5)).assign(set=cells), **SET)
    knowledge = Constraints.from_knowledge(range(5), [2] * 5).for_design(data)
    assert set(cpdag(knowledge.assemble(arcs), knowledge).arcs) == expected


@pytest.mark.parametrize("kind", ["states", "numbers"])
@pytest.mark.parametrize("recipe", ["memetic", "exact", "hill-climb", "pc", "p-impea"])
def test_one_experiment_settles_a_chain(recipe, kind):
    result = evobn.learn(chain(kind), recipe, **SET)
    assert set(result.cpdag_arcs) == set(CHAIN)
    assert result.targets == ("c",)


@pytest.mark.parametrize("kind", ["states", "numbers"])
@pytest.mark.parametrize("recipe", ["memetic", "pc"])
def test_it_does_so_with_holes(recipe, kind):
    result = evobn.learn(chain(kind, holes=0.1), recipe, **SET)
    assert set(result.cpdag_arcs) == set(CHAIN)
    assert np.isfinite(result.score)
    assert (result.worth["worth"] > 0).all()


def unrecorded(kind):
    """d -> c -> b. In every other row c is set to one value, and half of those lack it."""
    rng, is_set = np.random.default_rng(0), np.arange(2000) % 2 == 0
    if kind == "states":
        d = rng.random(2000) < 0.5
        c = is_set | (d ^ (rng.random(2000) < 0.05))
        b = c ^ (rng.random(2000) < 0.2)
    else:
        d, near, noise = rng.normal(size=(3, 2000))
        c = np.where(is_set, 4, d + 0.3 * near)
        b = c + noise
    table = pd.DataFrame({"d": d, "c": c, "b": b, "set": np.where(is_set, "c", "")})
    return table.assign(c=table.c.mask(table.index % 4 == 0)), table


@pytest.mark.parametrize("kind", ["states", "numbers"])
def test_a_setting_that_was_not_recorded_is_not_guessed_from_the_parents(kind):
    holey, whole = unrecorded(kind)
    network, rows = evobn.fit(CHAIN[:2], holey, **SET), holey.dropna()
    if kind == "states":
        shares = pd.crosstab(rows.c, rows.b, normalize="index").to_numpy()
        assert network.table("b").to_numpy() == pytest.approx(shares, abs=0.01)
    else:
        slope = np.polyfit(rows.c, rows.b, 1)[0]
        assert network.coefficients("b")["c"] == pytest.approx(slope, abs=0.01)
    filled = network.impute(holey, **SET).c.astype(float)
    assert filled.to_numpy() == pytest.approx(whole.c.to_numpy(float), abs=0.2)
    assert evobn.check(network, holey, **SET).problems == []
    *_, run = evobn.evolve(holey, **SET)
    drawn = run.data.column(run.data.names.index("c"))[:2000:4]
    assert drawn.mean() == pytest.approx(float(whole.c[0]), abs=0.05)


def test_posteriors_and_likelihoods_ignore_the_parents_of_an_unrecorded_setting():
    holey, whole = unrecorded("states")
    network, is_lost = evobn.fit(CHAIN[:2], whole, **SET), holey.c.isna().to_numpy()
    b, d = (whole[name][is_lost].to_numpy(int) for name in "bd")
    likelihoods = network.table("b").to_numpy()[:, b]
    found = network.posteriors(holey, "c", **SET)[is_lost].to_numpy().T
    assert found == pytest.approx(likelihoods / likelihoods.sum(axis=0))
    logs = np.log(network.table("d").to_numpy()[0, d] * likelihoods[1])
    assert network.log_probabilities(holey, **SET)[is_lost] == pytest.approx(logs, abs=0.01)


@pytest.mark.parametrize("kind", ["states", "numbers"])
def test_with_no_setting_recorded_the_children_alone_tell_of_it(kind):
    holey, whole = unrecorded(kind)
    rows = holey[holey.c.isna()].assign(b=whole.b[0])
    filled = evobn.fit(CHAIN[:2], whole, **SET).impute(rows, **SET).c
    assert filled.nunique() == 1 if kind == "states" else np.ptp(filled) < 0.1


@pytest.mark.parametrize("recipe", ["memetic", "pc"])
def test_what_no_experiment_reaches_stays_reversible(recipe):
    result = evobn.learn(chain("states", ("", "a")), recipe, **SET)
    assert set(result.cpdag_arcs) == {*CHAIN, ("c", "d"), ("b", "c")}


@pytest.mark.parametrize("recipe", ["memetic", "exact", "pc"])
@pytest.mark.parametrize("plan", [("d",), ("c", "d")])
def test_no_row_need_be_merely_observed(recipe, plan):
    assert set(evobn.learn(chain("states", plan), recipe, **SET).cpdag_arcs) == set(CHAIN)


def test_a_variable_that_was_always_set_takes_no_parent():
    with pytest.raises(evobn.GraphError, match=r"'d' -> 'c' points into .* set in every row"):
        evobn.learn(chain("states", ("c",)), required=[("d", "c")], **SET)


def test_the_bootstrap_and_a_given_graph_count_the_experiments():
    table = chain("states")
    assert set(evobn.bootstrap(table, replicates=4, workers=0, **SET).cpdag_arcs) == set(CHAIN)
    assert not evobn.assess(CHAIN, table, **SET).reversible


def test_a_checkpoint_knows_its_experiments(tmp_path):
    table, saving = chain("states"), {"checkpoint": tmp_path / "run", **SET}
    next(evobn.evolve(table, **saving))
    assert evobn.learn(table, **saving).arcs == evobn.learn(table, **SET).arcs
    with pytest.raises(evobn.EvobnError, match="the data differs"):
        evobn.learn(table.assign(set=table["set"].to_numpy()[::-1]), **saving)
