"""The Gaussian scores and test, against plain NumPy and R bnlearn."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import evobn
from evobn.kit import Queries
from evobn_plugins.gaussian import Bge, CgBic, GaussianBic
from tests.support import has_bnlearn, public, run_r

ARCS = [("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")]
MIXED_ARCS = [*ARCS, ("g", "h"), ("g", "e"), ("h", "e")]


def measurements(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    a, b, c, d, e = rng.normal(size=(5, rows))
    c += a - 0.8 * b
    d += 0.7 * c
    return pd.DataFrame({"a": a, "b": 100 + b, "c": 5 * c, "d": d, "e": e - d})


def mixed(rows=400, seed=0):
    rng, table = np.random.default_rng(seed + 1), measurements(rows, seed)
    g = rng.integers(3, size=rows)
    h = rng.random(rows) < 0.2 + 0.3 * g
    words = {"g": np.array(["x", "y", "z"])[g], "h": np.where(h, "yes", "no")}
    return table.assign(e=table["e"] + 2 * g + 3 * h, **words)


class Residuals(evobn.DecomposableScore):
    def family(self, child, parents, data):
        y, size = data.column(child), len(parents)
        design = np.column_stack([np.ones(data.rows), *map(data.column, parents)])
        left = y - design @ np.linalg.lstsq(design, y)[0]
        spread = np.sqrt(left @ left / (data.rows - size - 1))
        return stats.norm.logpdf(left, scale=spread).sum() - np.log(data.rows) / 2 * (size + 2)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 999), st.permutations(range(5)), st.integers(0, 4))
def test_families_equal_a_plain_regression(seed, order, size):
    data = evobn.prepare(measurements(40, seed))
    child, parents = order[0], tuple(sorted(order[1 : 1 + size]))
    expected = Residuals().family(child, parents, data)
    for score in GaussianBic(), CgBic():
        assert score.family(child, parents, data) == pytest.approx(expected)
        if parents:
            added = Queries.of([(child, parents[1:])], parents[:1])
            assert score.bind(data)(added) == pytest.approx([expected])


@pytest.mark.parametrize("extra", [0, 40])
def test_cg_bic_has_a_regression_for_each_configuration(extra):
    table = mixed().join(pd.DataFrame(np.random.default_rng(9).normal(size=(400, extra))))
    fits = 0
    for _, rows in table.groupby(["g", "h"]):
        left = rows["e"] - np.polyval(np.polyfit(rows["d"], rows["e"], 1), rows["d"])
        fits += stats.norm.logpdf(left, scale=np.sqrt(left @ left / (len(left) - 2))).sum()
    found = CgBic(penalty=2).family(4, (3, 5, 6), evobn.prepare(table))
    assert found == pytest.approx(fits - np.log(400) * 6 * 3)


def test_bge_gives_equivalent_graphs_one_score():
    chain, table = [("a", "c"), ("c", "d")], measurements()
    turned = [arc[::-1] for arc in chain]
    assert evobn.score(chain, table, "bge") == pytest.approx(evobn.score(turned, table, "bge"))


@pytest.mark.parametrize("score", ["gaussian-bic", "bge", "cg-bic"])
def test_frequency_weights_equal_repeated_rows(score):
    table, arcs = (mixed(), MIXED_ARCS) if score == "cg-bic" else (measurements(), ARCS)
    times = np.arange(400) % 3 + 1
    weighted = evobn.score(arcs, table.assign(n=times), score, frequency_weights="n")
    repeated = table.loc[table.index.repeat(times)]
    assert weighted == pytest.approx(evobn.score(arcs, repeated, score, independent=True))


def test_galtons_heights_give_bnlearns_figures():
    path, parents = public("real/galton.txt"), [("father", "Height"), ("mother", "Height")]
    result = evobn.learn(path, drop="family", score="cg-bic")
    assert set(result.arcs) == {*parents, ("Gender", "Height")}
    assert result.score == pytest.approx(-6732.9269, abs=1e-4)
    for score, expected in {"gaussian-bic": -6505.3362, "bge": -6523.0520}.items():
        found = evobn.score(parents, path, score, drop=["family", "Gender"])
        assert found == pytest.approx(expected, abs=1e-4)
    found = evobn.independence_test(
        path, "father", "mother", "Height", test="fisher-z", drop="family"
    )
    assert (found.statistic, found.p_value) == pytest.approx((0.57603, 0.56459), abs=1e-5)


@pytest.mark.skipif(not has_bnlearn(), reason="R bnlearn is not installed")
def test_scores_and_the_test_equal_bnlearns():
    table = mixed()
    printed = run_r(
        """
        for (v in letters[1:5]) d[[v]] <- as.numeric(as.character(d[[v]]))
        linear <- model2network("[a][b][c|a:b][d|c][e|d]")
        whole <- model2network("[a][b][c|a:b][d|c][g][h|g][e|d:g:h]")
        z <- ci.test("a", "b", c("c", "e"), d[1:5], test = "zf")
        cat(score(linear, d[1:5], type = "bic-g"), score(linear, d[1:5], type = "bge"),
            score(linear, d[1:5], type = "bge", iss.mu = 3, iss.w = 12),
            score(whole, d, type = "bic-cg"), z$statistic, log(z$p.value))
        """,
        d=table,
    )
    linear, scores = (
        table[list("abcde")],
        ["gaussian-bic", "bge", Bge(mean_weight=3, precision_weight=7)],
    )
    z = evobn.independence_test(linear, "a", "b", ["c", "e"], test="fisher-z")
    found = [evobn.score(ARCS, linear, score) for score in scores]
    found += [evobn.score(MIXED_ARCS, table, "cg-bic"), z.statistic, np.log(z.p_value)]
    assert found == pytest.approx(list(map(float, printed.split())), rel=1e-9)


@pytest.mark.parametrize("holes", [0, 0.2])
def test_fisher_z_is_that_of_the_residuals_correlation(holes):
    table = measurements()
    table = table.mask(np.random.default_rng(0).random(table.shape) < holes)
    rows = table[["a", "d", "c"]].dropna()
    left = [rows[v] - np.polyval(np.polyfit(rows["c"], rows[v], 1), rows["c"]) for v in "ad"]
    z = np.arctanh(np.corrcoef(left)[0, 1]) * np.sqrt(len(rows) - 4)
    found = evobn.independence_test(table, "a", "d", "c", test="fisher-z")
    assert (found.statistic, found.p_value) == pytest.approx((z, 2 * stats.norm.sf(abs(z))))


SHORT = {"ga": {"generations": 30}, "cuckoo": {"generations": 15}, "ccsa": {"generations": 15}}
SHORT["bnsl-id-ccsa"] = SHORT["ccsa"]


@pytest.mark.parametrize("recipe", ["memetic", "hill-climb", "impea-memetic", *SHORT])
@pytest.mark.parametrize("score", ["gaussian-bic", "bge", "cg-bic", Residuals()], ids=str)
def test_every_search_by_score_finds_the_graph(score, recipe):
    result = evobn.learn(measurements(1000), recipe, score=score, **SHORT.get(recipe, {}))
    errors = evobn.distance(result, ARCS)
    # These short runs may end on a local optimum, which has an arc too many.
    assert (errors.deleted if recipe in SHORT else errors.cpdag) == 0
    assert result.score == pytest.approx(evobn.score(result, measurements(1000), score))


class Partial(evobn.ConditionalTest):
    def p_value(self, x, y, given, data):
        precision = np.linalg.inv(np.cov([data.column(v) for v in (x, y, *given)]))
        r = precision[0, 1] / np.sqrt(precision[0, 0] * precision[1, 1])
        return 2 * stats.norm.sf(abs(np.arctanh(r)) * np.sqrt(data.rows - len(given) - 3))


@pytest.mark.parametrize("recipe", ["pc", "p-impea", "c-impea"])
@pytest.mark.parametrize("test", ["fisher-z", Partial()], ids=str)
@pytest.mark.parametrize("holes", [0, 0.1])
def test_every_search_by_tests_finds_the_graph(test, recipe, holes):
    table = measurements(1000)
    table = table.mask(np.random.default_rng(0).random(table.shape) < holes)
    result = evobn.learn(table, recipe, test=test, alpha=0.01)
    assert evobn.distance(result.cpdag, ARCS).cpdag == 0


@pytest.mark.parametrize("completion", ["auto", "sampled-em", "available-cases"])
def test_a_mixed_table_with_holes(completion, tmp_path):
    table = mixed(1500)
    table = table.mask(np.random.default_rng(0).random(table.shape) < 0.05)
    options = {"score": "cg-bic", "completion": completion, "checkpoint": tmp_path / "run"}
    result = evobn.learn(table, **options)
    errors = evobn.distance(result, MIXED_ARCS)
    assert errors.deleted == 0
    assert errors.added == 0 or completion == "available-cases"
    assert result.score == pytest.approx(evobn.score(result, table, "cg-bic"))
    assert (result.worth["worth"] > 0).all()
    assert evobn.learn(table, **options).arcs == result.arcs


def test_a_completion_must_fill_the_numbers_too():
    class Codes(evobn.Completion):
        def next_round(self, run):
            data = replace(run.table, codes=run.table.codes.clip(0))
            return evobn.Round(data, run.recipe.fitness, run.recipe.stop)

    table = measurements().mask(np.eye(400, 5, dtype=bool))
    with pytest.raises(evobn.PluginError, match="'codes' left holes in the `numbers`"):
        evobn.learn(table, score="bge", completion=Codes())


def test_a_score_in_a_study_never_sees_the_held_out_rows():
    table, seen = measurements(100), set()

    class Spy(Residuals):
        def family(self, child, parents, data):
            seen.update(data.column(0).tolist())
            return super().family(child, parents, data)

    study = evobn.compare(table, ["memetic", "hill-climb"], score=Spy(), seeds=1, workers=0)
    assert study.table["held_out"].notna().all()
    assert len(seen) == 80


@pytest.mark.parametrize("score", ["gaussian-bic", "bge", "cg-bic"])
def test_degenerate_columns_get_finite_scores(score):
    table = measurements(30)
    table = table.assign(sum=table["a"] + table["d"], copy=table["a"], constant=0.1)
    wide = table.join(pd.DataFrame(np.random.default_rng(1).normal(size=(30, 30))))
    for own in table, wide:
        result = evobn.learn(own, score=score, generations=4)
        assert np.isfinite(result.score)
        assert result.graph.degree["constant"] == 0 < result.graph.degree["copy"]


def test_a_measurement_may_have_more_parents_than_a_table_could():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(2000, 17)))
    table[16] += table.iloc[:, :16].sum(axis=1)
    result = evobn.learn(table, "hill-climb", score="gaussian-bic", tiers=[list(range(16)), [16]])
    assert result.graph.in_degree[16] == 16


def test_what_a_score_has_no_model_for_is_refused():
    with pytest.raises(evobn.DataError, match="'gaussian-bic' needs numbers, and 'g' has states"):
        evobn.learn(mixed(), score="gaussian-bic")
    with pytest.raises(evobn.DataError, match="'fisher-z' needs numbers"):
        evobn.learn(mixed(), "p-impea", test="fisher-z")
    with pytest.raises(evobn.GraphError, match="no model for the arc 'a' -> 'g'"):
        evobn.learn(mixed(), score="cg-bic", required=[("a", "g")])
    with pytest.raises(evobn.DataError, match="as large as 1e"):
        evobn.learn(measurements().replace(measurements().iloc[0, 0], 1e200), score="bge")


def test_the_bootstrap_keeps_to_the_arcs_that_the_score_has():
    result = evobn.bootstrap(mixed(), score="cg-bic", replicates=6, workers=0)
    assert evobn.distance(result, MIXED_ARCS).skeleton == 0
    assert np.isfinite(result.score)
