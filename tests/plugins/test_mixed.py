"""The default on tables with measurements: what it finds, and what it must not invent."""

from math import log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import evobn
from evobn_plugins.gaussian import GaussianBic
from evobn_plugins.independence import G
from evobn_plugins.mixed import Mixed, MixedTest
from tests.benchmarks.simulating import SHAPES, simulated
from tests.support import chain_table

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def noise(count, rows, seed=0):
    return np.random.default_rng(seed).normal(size=(count, rows))


def edges(arcs):
    return set(map(frozenset, arcs))


def gain(table, child, *parents):
    arcs = [(parent, child) for parent in parents]
    return evobn.score(arcs, table, Mixed()) - evobn.score([], table, Mixed())


def test_a_line_gains_what_least_squares_does():
    a, b, e = noise(3, 500)
    y, design = a - b + e, np.column_stack([a, b, np.ones(500)])
    squares = np.linalg.lstsq(design, y)[1][0]
    expected = 250 * log(500 * y.var() / squares) - log(500)
    assert gain({"a": a, "b": b, "y": y}, "y", "a", "b") == pytest.approx(expected, abs=0.01)


def test_a_category_gains_what_a_logistic_does():
    x, draws = noise(1, 800)[0], np.random.default_rng(1).random(800)
    y = draws < special.expit(1.5 * x - 1)

    def deviance(weights):
        return -stats.bernoulli.logpmf(y, special.expit(weights[0] + weights[1] * x)).sum()

    expected = deviance([special.logit(y.mean()), 0]) - optimize.minimize(deviance, [0, 0]).fun
    assert gain({"x": x, "y": y}, "y", "x") == pytest.approx(expected - log(800) / 2, abs=0.1)


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.sampled_from(SHAPES), st.integers(0, 99), st.floats(1e-6, 1e6))
def test_neither_units_nor_the_order_of_rows_change_a_gain(shape, seed, unit):
    table, arcs = simulated(shape, 5, 150, seed, degree=2)
    other = table.apply(lambda own: own * unit if own.dtype == float else own).iloc[::-1]
    found, again = (evobn.score(arcs, own) - evobn.score([], own) for own in (table, other))
    assert found == pytest.approx(again, abs=0.5)


def test_frequency_weights_are_repeated_rows():
    table, arcs = simulated("mixed", 6, 100)
    weighted = evobn.score(arcs, table.assign(n=3), frequency_weights="n")
    assert weighted == pytest.approx(
        evobn.score(arcs, pd.concat([table] * 3), independent=True), abs=0.5
    )


@pytest.mark.parametrize("shape", SHAPES)
def test_each_shape_is_learnt(shape):
    table, arcs = simulated(shape, 10, 1000, seed=7)
    assert len(edges(evobn.learn(table).arcs) ^ edges(arcs)) <= 1


@pytest.mark.parametrize("recipe", ["memetic", "pc", "p-impea"])
def test_two_effects_of_one_cause_are_not_joined(recipe):
    age, first, second = noise(3, 10_000)
    table = {"age": age, "cholesterol": age + first, "pressure": age + second}
    found = edges(evobn.learn(table, recipe).arcs)
    assert found == edges([("age", "cholesterol"), ("age", "pressure")])


def test_a_parent_that_pays_only_in_all_the_rows_gains_what_it_does_there():
    a, e = noise(2, 200_000)
    y = 0.012 * a + e
    expected = -100_000 * log(1 - np.corrcoef(a, y)[0, 1] ** 2) - log(200_000) / 2
    assert gain({"a": a, "y": y}, "y", "a") == pytest.approx(expected, abs=0.01)
    assert expected > 0


def test_a_tight_chain_is_found_and_has_no_lean():
    steps = noise(6, 2000)
    for place in range(1, 6):
        steps[place] = 0.9 * steps[place - 1] + 0.19**0.5 * steps[place]
    result = evobn.learn(steps.T)
    assert edges(result.arcs) == edges(zip(range(5), range(1, 6), strict=True))
    assert len(result.reversible) == 5
    assert result.leans.empty


def test_a_product_is_a_collider():
    a, b, e = noise(3, 1000)
    assert set(evobn.learn({"a": a, "b": b, "y": a * b + e}).cpdag_arcs) == {("a", "y"), ("b", "y")}


@pytest.mark.parametrize("holes", [0, 0.1])
def test_skewed_noise_gives_a_lean_and_settles_nothing(holes, tmp_path):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.exponential(size=(1000, 3)).cumsum(axis=1), columns=list("cba"))
    result = evobn.learn(table.mask(rng.random(table.shape) < holes))
    assert result.reversible == set(result.arcs) == {("c", "b"), ("b", "a")}
    margins = result.leans.set_index(["from", "to"])["margin"]
    assert set(margins.index) == set(result.arcs)
    if not holes:
        rival = evobn.score([("b", "c"), ("b", "a")], table)
        assert margins["c", "b"] == pytest.approx(result.score - rival)
        turned = evobn.assess([("a", "b"), ("b", "c")], table).leans
        assert turned.set_index(["from", "to"])["margin"].to_dict() == pytest.approx(dict(margins))
    result.save(tmp_path)
    assert evobn.load(tmp_path).leans.to_dict() == result.leans.to_dict()


def test_holes_filled_by_lines_leave_no_false_arc_among_curves():
    table, arcs = simulated("log-normal", 12, 4000, seed=4)
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.15)
    assert edges(evobn.learn(holed).arcs) == edges(arcs)


def test_an_order_finds_a_monotone_effect_in_few_rows():
    found = {True: 0, False: 0}
    for seed in range(8):
        a, e = noise(2, 80, seed)
        for ordered in found:
            columns = {"a": a, "b": a + 1.5 * e}
            table = {k: pd.qcut(v, 7, labels=list("pqrstuv")) for k, v in columns.items()}
            table = {k: v if ordered else v.as_unordered() for k, v in table.items()}
            found[ordered] += len(evobn.learn(table).arcs)
    assert found[True] == 8 > found[False]


@pytest.mark.parametrize("rows", [100, 1000])
def test_independent_columns_of_any_shape_get_hardly_an_arc(rows):
    rng = np.random.default_rng(0)
    shapes = rng.standard_t(3, (40, rows)), rng.lognormal(size=(40, rows)), noise(40, rows)
    assert len(evobn.learn(np.vstack(shapes).T).arcs) <= 2


@pytest.mark.parametrize("factor", [10, 1000])
def test_one_row_in_the_wrong_units_makes_no_arc(factor):
    cells = noise(6, 500)
    cells[:, 0] *= factor
    assert evobn.learn(cells.T).arcs == []


def test_a_ceiling_gives_no_lean_against_the_cause():
    age, e = noise(2, 300)
    leans = evobn.learn({"age": age, "mark": np.minimum(age + e, 1.4)}).leans
    assert "mark" not in leans["from"].tolist()


def test_a_heap_of_zeros_an_exact_function_and_more_columns_than_rows():
    a, b, c, e = noise(4, 400)
    claims = np.where(c + e > 1, np.exp(2 * e), 0)
    result = evobn.learn({"a": a, "b": b, "sum": a + 2 * b, "c": c, "claims": claims})
    assert np.isfinite(result.score)
    assert len(result.arcs) <= 4
    assert {frozenset(("c", "claims")), frozenset(("b", "sum"))} <= edges(result.arcs)
    wide = noise(60, 25)
    wide[1] = wide[0] + 0.1 * wide[1]
    assert edges(evobn.learn(wide.T).arcs) == {frozenset((0, 1))}


def test_a_stray_measurement_leaves_the_categories_as_they_were():
    table = evobn.standard_network("child").sample(2000, seed=0)
    alone, beside = evobn.learn(table), evobn.learn(table.assign(x=noise(1, 2000)[0]))
    assert alone.recipe["fitness"]["score"]["name"] == "adaptive"
    assert edges(beside.arcs) == edges(alone.arcs)


def test_a_quick_score_reaches_the_true_graph_of_a_dense_network():
    (table, arcs), score = simulated("linear", 50, 1000, 0, degree=8), GaussianBic(penalty=2)
    assert evobn.learn(table, score=score).score >= evobn.score(arcs, table, score) - 1e-6


def test_the_test_of_two_lines_is_the_generalised_covariance_measure():
    z, first, second = noise(3, 20)
    x, y = z + first, z + 3 * first + second / 9
    design = np.column_stack([z, np.ones(20)])
    products = np.prod([own - design @ np.linalg.lstsq(design, own)[0] for own in (x, y)], axis=0)
    found = evobn.independence_test({"x": x, "y": y, "z": z}, "x", "y", "z")
    assert found.statistic == pytest.approx(18 * products.mean() ** 2 / (products**2).mean())


@pytest.mark.parametrize("link", [np.square, np.abs, lambda z: np.sin(2 * z)])
def test_the_test_sees_curves_and_keeps_its_level(link):
    rejected = 0
    for seed in range(20):
        z, first, second = noise(3, 400, seed)
        table = {"z": z, "x": link(z) + first * (1 + (z > 0)), "y": link(z) + second > 0.5}
        data = evobn.prepare(table)
        assert not evobn.independence_test(data, "x", "z").independent
        rejected += not evobn.independence_test(data, "x", "y", "z").independent
    assert rejected <= 3


def curved_chain():
    x, first, second = noise(3, 400)
    return pd.DataFrame({"x": x, "line": x + first, "curve": x**2 + second / 2})


def test_an_ample_limit_changes_nothing():
    limited, free = evobn.learn(curved_chain(), time_limit=6000), evobn.learn(curved_chain())
    assert (limited.arcs, limited.score) == (free.arcs, free.score)
    assert {"x", "curve"} in map(set, limited.arcs)


def test_if_the_time_ends_before_the_curves_the_lines_stand(monkeypatch):
    evolution = evobn.evolve(curved_chain(), time_limit=6000)
    assert evolution.run.fitness.score.name == "mixed"

    def out_of_time(*_):
        raise evobn.kit.Halted("time limit")

    monkeypatch.setattr(type(evolution.run.fitness.score), "scorer", out_of_time)
    with pytest.warns(evobn.Notice, match="straight line"):
        result = evolution.finish()
    assert (result.stopped, result.score_title) == ("time limit", "sparse gaussian-bic")
    assert list(map(set, result.arcs)) == [{"x", "line"}]


def test_a_limit_keeps_to_knowledge_that_lines_have_no_model_for():
    table = pd.DataFrame(noise(10, 200).T).assign(kind=lambda rows: rows[0] > 0)
    assert (0, "kind") in evobn.learn(table, required=[(0, "kind")], time_limit=6000).arcs


def test_a_slow_search_with_lines_seeds_the_one_with_curves(monkeypatch):
    monkeypatch.setattr("evobn.engine.drafts.BRIEF", 0)
    evolution = evobn.evolve(curved_chain(), time_limit=6000)
    assert {"x", "curve"} in map(set, evolution.finish().arcs)
    assert [len(seed.arcs) for seed in evolution.search.seeds] == [1]


def test_a_score_over_counts_says_that_it_sees_bins():
    with pytest.warns(evobn.Notice, match="sees 0, 1 only as bins"):
        evobn.learn(noise(2, 50).T, score="bic")


def test_among_categories_the_default_test_is_g():
    table = chain_table()
    assert MixedTest(alpha=0.1).for_data(evobn.prepare(table)) == G(alpha=0.1)
    both = table.assign(x=noise(1, len(table))[0])
    assert evobn.learn(both, "pc").cpdag_arcs == evobn.learn(table, "pc").cpdag_arcs


@pytest.mark.parametrize("recipe", ["pc", "p-impea"])
def test_searches_by_tests_learn_mixed_tables_with_holes(recipe):
    table, arcs = simulated("mixed", 8, 2000, seed=3, degree=2)
    holed = table.mask(np.random.default_rng(0).random(table.shape) < 0.1)
    assert len(edges(evobn.learn(holed, recipe).arcs) ^ edges(arcs)) <= 2


def test_a_checkpoint_and_a_bootstrap_work_on_measurements(tmp_path):
    table, arcs = simulated("curves", 6, 1000, seed=2, degree=2)
    for run in evobn.evolve(table, checkpoint=tmp_path / "run"):
        if run.generation == 1:
            break
    assert evobn.learn(table, checkpoint=tmp_path / "run").arcs == evobn.learn(table).arcs
    assert edges(evobn.bootstrap(table, replicates=6, workers=0).arcs) == edges(arcs)
