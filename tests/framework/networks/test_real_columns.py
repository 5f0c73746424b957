"""Columns as real tables have them: strays, spreads, heaps, identities, bounds and units."""

import warnings

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.kit import Columns, Queries
from tests.support import public

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def real(name):
    return pd.read_csv(public(f"real/{name}"), sep="\t")


def log_likelihood(network, table, name):
    child, data = network.index(name), evobn.prepare(table)
    given = {v: data.column(v).astype(float) for v in range(len(data.names))}
    return network.local(child).log_density(given, given[child]).sum()


def test_a_row_in_the_wrong_units_sways_no_slope_and_is_named(rng):
    x = rng.normal(10, 1, 500)
    table = pd.DataFrame({"x": x, "y": 20 - x + rng.normal(size=500)})
    table.iloc[41] *= 10
    result = evobn.learn(table, required=[("x", "y")])
    assert result.network.coefficients("y")["x"] == pytest.approx(-1, abs=0.12)
    assert any(notice.startswith("Row 42 (x = ") for notice in result.notices)


@pytest.mark.parametrize("draw", ["normal", "exponential", "lognormal"])
def test_a_long_tail_is_seldom_a_stray(rng, draw):
    tables = (evobn.prepare(getattr(rng, draw)(size=(500, 5))) for _ in range(20))
    assert sum(table.is_stray is not None for table in tables) <= 1


@pytest.mark.parametrize("seed", range(3))
def test_a_spread_that_follows_its_cause_directs_the_arc(seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 1000))
    result = evobn.learn({"x": x, "y": noise * np.exp(0.6 * x)})
    assert result.arcs == [("x", "y")]
    assert result.network.query("y", {"x": 1}).std() == pytest.approx(np.exp(0.6), rel=0.15)


def test_a_child_of_a_hidden_variable_may_have_a_curve(rng):
    h, (x, *noise) = rng.random(700) < 0.5, rng.normal(size=(4, 700))
    table = {"x": x, "y": x**2 + 3 * h + noise[0] / 2, "a": 3 * h + noise[1], "b": 3 * h + noise[2]}
    graph = [("x", "y"), *(("h", name) for name in "yab")]
    for network in (
        evobn.fit(graph, table, hidden={"h": 2}),
        evobn.learn(table, hidden={"h": 2}).network,
    ):
        means = [network.query("y", {"x": value}).mean() for value in (-2, 0, 2)]
        assert means == pytest.approx([5.5, 1.5, 5.5], abs=0.35)


def test_a_mistyped_cell_is_no_hidden_class(rng):
    is_ill = rng.random(600) < 0.3
    table = pd.DataFrame(
        {"fever": rng.normal(37 + 2 * is_ill, 0.6), "pulse": rng.normal(70 + 20 * is_ill, 8)}
    )
    table.loc[5, "fever"] *= 10
    network = evobn.fit([("h", "fever"), ("h", "pulse")], table, hidden={"h": 2})
    assert network.query("h").to_list() == pytest.approx(
        [1 - is_ill.mean(), is_ill.mean()], abs=0.02
    )


def test_an_arcs_worth_is_likelihood_gained_less_its_prices():
    table = real("forest-fires.txt")
    result = evobn.learn(table)
    network, charge = result.network, result.score_settings["charge"]
    for parent, child, worth in result.worth.itertuples(index=False):
        if network.index(child) in network.regressions:
            less = evobn.fit(set(result.graph.in_edges(child)) - {(parent, child)}, table)
            gain = log_likelihood(network, table, child) - log_likelihood(less, table, child)
            price = network.local(v := network.index(child)).price - less.local(v).price
            assert worth == pytest.approx(gain - price - charge, abs=5)


@pytest.mark.parametrize("name", ["auto-mpg.txt", "pima.txt", "student.txt"])
def test_each_score_of_a_measurement_is_its_fit(name):
    result = evobn.learn(table := real(name))
    network, rows = result.network, Columns(result.data, result.modelling).rows
    for child, model in network.regressions.items():
        asked = Queries.of([(child, network.dag.parents[child])])
        score = max(
            own.scores(rows, asked)[0] for own in result.modelling.suiting(rows.profiles[child])
        )
        fit = log_likelihood(network, table, network.names[child]) - model.price
        assert score == pytest.approx(fit, abs=0.012 * len(table))


def test_a_curve_has_one_mean_within_its_columns_range():
    table = real("forest-fires.txt")[["DC", "DMC"]]
    network = evobn.fit([("DC", "DMC")], table)
    curve = network.curve("DMC", "DC")["mean"]
    assert curve.between(table.DMC.min(), table.DMC.max()).all()
    for dc, mean in curve.iloc[::10].items():
        assert network.sample(4000, do={"DC": dc}).DMC.mean() == pytest.approx(mean, rel=0.03)


def test_columns_that_move_together_are_drawn_like_their_table():
    table = real("buildings.txt")
    drawn = evobn.learn(table).network.sample(3000).astype(float)
    assert (abs(drawn.mean() - table.mean()) < 0.3 * table.std()).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_total_is_found_named_and_kept(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(500, 3)) * [1, 2, 3], columns=list("abc"))
    table = table.eval("total = a + b + c").assign(y=2 * table.a + rng.normal(size=500))
    result = evobn.learn(table)
    assert {frozenset(arc) for arc in result.arcs} == {
        *(frozenset((v, "total")) for v in "abc"),
        frozenset("ay"),
    }
    assert {(v, "total") for v in "abc"} <= set(result.arcs) - result.reversible
    network = result.network
    assert any("total = a + b + c" in notice for notice in result.notices)
    holes = table.mask(rng.random(table.shape) < 0.3)
    for rows in network.sample(), network.impute(holes), network.impute(holes, draw=True):
        assert rows.total.to_numpy() == pytest.approx(rows.eval("a + b + c"), abs=1e-5)
    assert evobn.effect(result, table, "a", "total", values=(0, 1)).estimate == pytest.approx(
        1, abs=0.4
    )


def test_a_total_of_counts_with_heaps_is_kept(rng):
    parts = (rng.random((600, 3)) < 0.6) * rng.poisson(30, (600, 3))
    table = pd.DataFrame(parts, columns=list("abc")).eval("total = a + b + c")
    network = evobn.learn(table, continuous=list(table)).network
    for rows in (
        network.sample(),
        network.impute(table.mask(rng.random(table.shape) < 0.1), draw=True),
    ):
        assert (rows.total == rows.eval("a + b + c")).mean() > 0.99


def test_heaps_at_a_floor_and_a_ceiling_are_kept_with_their_arc(rng):
    earlier = rng.normal(size=3000)
    latent = np.array([earlier, 0.5 * earlier + rng.normal(size=3000)])
    table = pd.DataFrame((14 + 10 * latent.T).clip(0, 25.5), columns=["before", "after"])
    result = evobn.learn(table)
    drawn = result.network.sample(20_000)
    assert len(result.arcs) == 1
    for heap in 0, 25.5:
        assert (drawn == heap).mean().to_numpy() == pytest.approx((table == heap).mean(), abs=0.015)
    assert drawn.corr().iloc[0, 1] == pytest.approx(table.corr().iloc[0, 1], abs=0.04)


def test_shares_and_grades_stay_within_their_bounds(rng):
    shares = pd.DataFrame(rng.dirichlet([1, 2, 4], 500), columns=list("abc"))
    drawn = evobn.learn(shares).network.sample(5000)
    assert drawn.stack().between(0, 1).all()
    assert drawn.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-5)
    grades = pd.DataFrame(
        (12 + 3 * rng.normal(size=(400, 1)) + rng.normal(size=(400, 2))).round().clip(0, 20)
    )
    assert evobn.learn(grades).network.sample(5000).stack().between(0, 20).all()


def test_a_positive_column_is_positive_in_queries_too(rng):
    x = rng.normal(size=60)
    network = evobn.fit([("x", "y")], {"x": x, "y": abs(3 + x + rng.normal(size=60))})
    drawn = network.sample(20_000, do={"x": -2.5}).y
    low, high = network.query("y", {"x": -2.5}).interval()
    assert low > 0
    assert [low, high] == pytest.approx(drawn.quantile([0.025, 0.975]).to_list(), abs=0.1)


def test_a_steady_rise_goes_on_alike_in_any_unit(rng):
    week = rng.uniform(0, 120, 120)
    kilos = 60 + 0.317 * week + rng.normal(0, 0.3, 120)
    later = [
        evobn.fit([("week", "weight")], {"week": week, "weight": unit * kilos})
        .query("weight", {"week": 160})
        .mean()
        / unit
        for unit in (1, 2.20462)
    ]
    assert later == pytest.approx([110.7, 110.7], abs=0.3)


@pytest.mark.parametrize("column", ["mpg", "displacement", "horsepower", "weight", "acceleration"])
def test_another_unit_and_origin_give_the_same_graph(column):
    table = real("auto-mpg.txt")
    assert (
        evobn.learn(table.assign(**{column: 1.8 * table[column] + 32})).arcs
        == evobn.learn(table).arcs
    )


def test_cells_that_were_set_make_no_heap(rng):
    a, is_set = rng.normal(size=600), np.arange(600) % 2 == 0
    b = np.where(is_set, 0, 100 + 5 * a + rng.normal(size=600))
    table = pd.DataFrame({"a": a, "b": b, "set": np.where(is_set, "b", "")})
    network = evobn.fit([("a", "b")], table, interventions="set")
    assert network.sample(2000).b.min() > 70


@pytest.mark.parametrize("seed", range(8))
def test_few_rows_of_noise_get_hardly_an_arc(seed):
    assert len(evobn.learn(np.random.default_rng(seed).normal(size=(15, 40))).arcs) <= 1


def test_a_state_that_no_row_has_beside_the_child_is_marked(rng, tmp_path):
    siblings = rng.choice([0, 1, 2, 8], 400)
    table = {
        "siblings": siblings,
        "age": np.where(siblings < 8, 30 - 5 * siblings + rng.normal(size=400), np.nan),
    }
    evobn.assess([("siblings", "age")], table).save(tmp_path)
    network, mark = evobn.load(tmp_path).network, "siblings = 8, age rests on no rows"
    assert mark in network.describe("age")
    assert '"unseen":[3]' in (tmp_path / "report.html").read_text()
    with pytest.warns(evobn.Notice, match=mark):
        network.curve("age", "siblings")
    with pytest.warns(evobn.Notice, match=mark):
        network.query("age", {"siblings": 8})
    with warnings.catch_warnings(action="error"):
        network.query("age", {"siblings": 2})


@pytest.mark.parametrize("ill", [3, 8])
def test_a_rare_group_is_no_stray(rng, ill):
    is_ill = np.arange(1000) < ill
    table = {"ill": is_ill, "crp": rng.normal(np.where(is_ill, 100, 5))}
    assert evobn.learn(table).network.query("crp", {"ill": True}).mean() > 90


def test_holes_in_a_leaf_teach_nothing():
    table = real("auto-mpg.txt")[["displacement", "weight"]]
    holes = table.assign(weight=table.weight.where(table.displacement <= 250))
    network = evobn.fit([("displacement", "weight")], holes)
    assert network.query("weight", {"displacement": 450}).mean() > 3300


def test_a_parent_that_is_missing_where_its_child_is_high_is_filled_high(rng):
    x = rng.normal(size=1000)
    y = 2 * x + rng.normal(size=1000)
    holes = pd.DataFrame({"x": np.where(y > 0, np.nan, x), "y": y})
    filled = evobn.fit([("x", "y")], holes).impute(holes).x
    assert filled[y > 0].mean() == pytest.approx(x[y > 0].mean(), abs=0.2)


def test_a_total_outlasts_holes_and_passes_its_check(rng):
    table = pd.DataFrame(rng.gamma(3, 2, (500, 3)).round(2), columns=list("abc"))
    table = table.eval("total = a + b + c")
    network = evobn.fit([(v, "total") for v in "abc"], table.mask(rng.random((500, 4)) < 0.05))
    drawn = network.sample()
    assert drawn.total.to_numpy() == pytest.approx(drawn.eval("a + b + c"), abs=1e-4)
    assert not evobn.check(evobn.learn(table)).problems


def test_a_table_longer_than_the_sample_gets_no_shape_by_chance(rng):
    table = pd.DataFrame(rng.normal(size=(100_000, 8)).cumsum(axis=1), columns=list("abcdefgh"))
    result = evobn.learn(table)
    assert len(result.arcs) == len(result.reversible) == 7
    assert not any("not normal" in result.network.describe(name) for name in table)


def test_a_long_table_keeps_its_faint_lines_and_adds_no_arc_beside_an_interaction(rng):
    a, b, c, *noise = rng.normal(size=(6, 300_000))
    product = a * b + a + noise[0]
    table = pd.DataFrame({"a": a, "b": b, "c": c, "d": product, "e": product + noise[1]})
    result = evobn.learn(table := table.assign(f=0.015 * c + noise[2]))
    assert {"".join(sorted(arc)) for arc in result.arcs} == {"ad", "bd", "de", "cf"}
    fitted = evobn.fit([("c", "f")], table[["c", "f"]])
    slope = fitted.query("f", {"c": 1}).mean() - fitted.query("f", {"c": 0}).mean()
    assert slope == pytest.approx(np.polyfit(c, table.f, 1)[0], rel=0.02)
