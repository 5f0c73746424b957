"""Effects, against least squares, stratified means, and simulated truths."""

import json
import pickle
import re
from ast import literal_eval
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.cli.main import main
from evobn.graphs.adjustment import adjustment_set, alternatives, causal_nodes
from evobn.graphs.equivalence import cpdag
from tests.benchmarks import effects as worlds
from tests.support import public

pytestmark = pytest.mark.filterwarnings("ignore::evobn.Notice", "error::RuntimeWarning")
TRIANGLE = [("z", "x"), ("z", "y"), ("x", "y")]


@pytest.fixture(scope="module")
def table():
    z, *noise = np.random.default_rng(0).normal(size=(4, 500))
    x = z + noise[0]
    return pd.DataFrame({"z": z, "x": x, "y": 3 * z - x + noise[1], "apart": noise[2]})


def test_a_line_equals_least_squares_with_robust_errors(table):
    ols = pytest.importorskip("statsmodels.formula.api").ols("y ~ x + z", table).fit(cov_type="HC3")
    found = evobn.effect(TRIANGLE, table, "x", "y", (1, 3))
    assert (found.estimate, found.std_error) == pytest.approx((2 * ols.params.x, 2 * ols.bse.x))
    low, high = 2 * ols.conf_int().loc["x"]
    assert found.low < low < high < found.high < found.low + 2 * (high - low)  # a curve has weight
    assert (found.adjust, found.rows, found.unsettled) == (["z"], 500, [])
    assert "x comes before y" in repr(found)
    partial = ols.params.x**2 * table.x.var() * (1 - table.x.corr(table.z) ** 2) / ols.resid.var()
    assert found.robustness == pytest.approx((np.sqrt(partial**2 + 4 * partial) - partial) / 2)


def test_categories_equal_stratified_means_whether_counted_or_not(table):
    flags = table[["z", "x", "y"]] > 0
    means = flags.groupby(["x", "z"]).y.mean().unstack() @ flags.z.value_counts(normalize=True)
    found = evobn.effect(TRIANGLE, flags, "x", "y")
    assert found.means == pytest.approx(tuple(means), abs=2e-3)
    counted = flags.value_counts().reset_index()
    weighed = evobn.effect(TRIANGLE, counted, "x", "y", frequency_weights="count")
    assert (weighed.low, weighed.high) == pytest.approx((found.low, found.high), abs=1e-4)
    other = evobn.effect(TRIANGLE, flags, "x", "y", state=False)
    assert other.estimate == pytest.approx(-found.estimate)
    treated = evobn.effect(TRIANGLE, flags, "x", "y", among="treated")
    shares = flags.z[flags.x].value_counts(normalize=True)
    means = flags.groupby(["x", "z"]).y.mean().unstack() @ shares
    assert treated.means == pytest.approx(tuple(means), abs=2e-3)


def test_a_risk_ratio_has_the_usual_interval_of_its_logarithm():
    rows = pd.DataFrame({"x": [0, 0, 1, 1], "y": [0, 1, 0, 1], "n": [900, 100, 800, 200]})
    found = evobn.effect([("x", "y")], rows, "x", "y", frequency_weights="n")
    margin = 1.96 * np.sqrt(1 / 100 + 1 / 200 - 2 / 1000)
    assert found.ratio == pytest.approx(2)
    assert found.ratio_interval == pytest.approx(2 * np.exp([-margin, margin]), rel=3e-3)
    never = evobn.effect(
        [("x", "y")], rows.assign(n=[20, 0, 17, 3]), "x", "y", frequency_weights="n"
    )
    assert never.low < 0 < never.estimate == pytest.approx(0.15, abs=1e-3)
    never = evobn.effect(
        [("x", "y")], rows.assign(n=[500, 0, 400, 100]), "x", "y", frequency_weights="n"
    )
    assert 10 < never.ratio_interval[0] < 50 < never.ratio == never.ratio_interval[1] == np.inf


def test_a_subgroup_is_the_effect_in_its_rows(table):
    table = table.assign(sex=np.resize(["f", "m"], 500))
    table = table.assign(y=table.y + table.x * (table.sex == "m"))
    for subgroup, rows in ({"sex": "m"}, table.sex == "m"), ({"z": (0, None)}, table.z >= 0):
        found = evobn.effect(TRIANGLE, table, "x", "y", (0, 1), given=subgroup)
        alone = evobn.effect(TRIANGLE, table[rows], "x", "y", (0, 1))
        assert (found.estimate, found.rows) == pytest.approx((alone.estimate, rows.sum()))


def test_a_confounder_that_still_varies_in_the_subgroup_is_adjusted_for(table):
    for rows, states in (
        (table, (0, None)),
        (
            table.assign(z=np.sign(table.z.round()), y=np.sign(table.z.round()) * 3 - table.x),
            [0, 1],
        ),
    ):
        for graph in TRIANGLE, evobn.learn(rows, tiers=["z", "x", "y"]):
            found = evobn.effect(graph, rows, "x", "y", (0, 1), given={"z": states})
            assert (found.estimate, found.adjust) == (pytest.approx(-1, abs=0.15), ["z"])
    assert evobn.effect(TRIANGLE, rows, "x", "y", given={"z": 1}).adjust == []


def test_holes_in_what_defines_the_subgroup_are_weighted_for():
    rng = np.random.default_rng(0)
    x, sex = rng.integers(2, size=(2, 4000))
    y = x * (1 + sex) + rng.normal(size=4000)
    rows = pd.DataFrame(
        {"x": x, "y": y, "sex": np.where(y > rng.logistic(2, size=4000), np.nan, sex)}
    )
    assert np.diff(rows[rows.sex == 1].groupby("x").y.mean()) < 1.85
    found = evobn.effect([("x", "y")], rows, "x", "y", given={"sex": 1})
    assert found.low < 2 < found.high < found.low + 0.4
    assert f"{rows.sex.isna().sum():,} rows have a hole" in found.notes[0]


def test_a_state_with_one_row_has_the_noise_of_the_others(table):
    rows = table.assign(x=np.arange(500) == 0)
    found = evobn.effect([("x", "apart")], rows, "x", "apart")
    assert found.std_error == pytest.approx(table.apart.std(), rel=0.02)


def test_a_chosen_set_is_used_and_its_faults_are_named(table):
    found = evobn.effect(TRIANGLE, table, "x", "y", (0, 1), adjust=[])
    assert found.estimate == pytest.approx(np.polyfit(table.x, table.y, 1)[0])
    assert "back-door path open" in found.notes[0]
    found = evobn.effect([*TRIANGLE, ("x", "apart")], table, "x", "y", adjust=["z", "apart"])
    assert "'x' may affect 'apart'" in found.notes[0]


def test_the_band_of_a_curve_holds_the_true_means():
    rng = np.random.default_rng(0)
    draw, values = worlds.curved(rng)
    found = evobn.effect(worlds.CONFOUNDED, pd.DataFrame(draw(rng, 2000)), "x", "y", values)
    curve = pickle.loads(pickle.dumps(found)).curve()
    truths = [draw(np.random.default_rng(0), 20_000, x)["y"].mean() for x in curve.index]
    assert ((curve.low < truths) & (truths < curve.high) & (curve.high < curve.low + 0.6)).all()
    assert tuple(found.curve(values)["mean"]) == pytest.approx(found.means)


def test_the_interval_allows_for_a_bend_that_is_too_slight_to_be_chosen():
    held = []
    for seed in range(50):
        x, noise = np.random.default_rng(seed).normal(size=(2, 200))
        rows = pd.DataFrame({"x": x, "y": x + 0.1 * x**2 + noise})
        found = evobn.effect([("x", "y")], rows, "x", "y", (1, 2))
        held.append([worlds.holds(found, 1.3), abs(found.estimate - 1.3) < 2 * found.std_error])
    with_curves, without = np.mean(held, axis=0)
    assert without < 0.6 < 0.84 < with_curves


@pytest.mark.parametrize(
    "shape", [lambda x: 2 * np.maximum(x - 20, 0), lambda x: 5 * np.tanh((x - 20) / 3)]
)
def test_a_long_table_follows_a_sharp_bend(shape):
    x, noise = np.random.default_rng(0).normal([[15], [0]], [[7], [1]], (2, 2000))
    found = evobn.effect([("x", "y")], pd.DataFrame({"x": x, "y": shape(x) + noise}), "x", "y")
    curve = found.curve()
    truth = shape(curve.index.to_numpy())
    assert ((curve.low < truth) & (truth < curve.high)).mean() > 0.85
    assert curve["mean"].to_numpy() == pytest.approx(truth, abs=0.3)


def test_the_interval_allows_for_a_slight_s():
    assert np.mean([worlds.holds(*worlds.bend("sharp S", seed)) for seed in range(100)]) > 0.92


@pytest.mark.parametrize("world", [worlds.linear, worlds.categorical])
def test_intervals_cover_the_truth(world, monkeypatch):
    monkeypatch.setattr(worlds, "MANY", 20_000)
    trials = [worlds.trial(world, worlds.plain, seed) for seed in range(60)]
    assert np.mean([own.low <= truth <= own.high for own, truth in trials]) >= 0.9
    errors = [(own.estimate - truth) / own.std_error for own, truth in trials]
    assert 0.75 < np.std(errors) < 1.25  # so the errors are no wider than they need be


@pytest.mark.parametrize(
    ("world", "design"),
    [
        (worlds.curved, worlds.plain),
        (worlds.treated, worlds.plain),
        (worlds.logistic, worlds.plain),
        (worlds.linear, worlds.holes),
        (worlds.linear, worlds.chained_holes),
        (worlds.linear, worlds.survey),
        (worlds.linear, worlds.experiments),
    ],
)
def test_a_long_table_comes_close_to_the_truth(world, design, monkeypatch):
    monkeypatch.setattr(worlds, "ROWS", 9_000)
    found, truth = worlds.trial(world, design, seed=1)
    assert abs(found.estimate - truth) < 0.75 * (found.high - found.low) < 0.2


def test_holes_may_depend_on_a_column_that_is_not_needed_and_has_holes_itself():
    rng = np.random.default_rng(0)
    x = rng.integers(2, size=6000)
    y = x + rng.normal(size=6000)
    sign = y + rng.normal(0, 0.5, 6000)
    table = pd.DataFrame({"x": x, "y": y, "sign": sign})
    table["y"] = table.y.mask(rng.random(6000) < 0.7 * (sign > 1))
    table["sign"] = table.sign.mask(rng.random(6000) < 0.2)
    assert np.diff(table.groupby("x").y.mean()) < 0.9
    assert evobn.effect([("x", "y")], table, "x", "y").estimate == pytest.approx(1, abs=0.08)


def test_many_columns_that_tell_of_the_holes_do_not_use_up_the_rows():
    rng = np.random.default_rng(0)
    trait, x = rng.normal(size=(2000, 1)), rng.integers(2, size=2000)
    signs = pd.DataFrame(trait + rng.normal(size=(2000, 30))).add_prefix("sign")
    y = np.where(trait[:, 0] > rng.logistic(1, size=2000), np.nan, x + trait[:, 0])
    table = signs.mask(trait > rng.logistic(2.5, size=(2000, 30))).assign(x=x, y=y)
    found = evobn.effect([("x", "y")], table, "x", "y")
    assert worlds.holds(found, 1)
    assert found.rows > 1000


def test_columns_that_tell_nothing_of_the_holes_cost_no_rows():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(500, 100))).mask(rng.random((500, 100)) < 0.1)
    assert evobn.effect([(0, 1)], table, 0, 1).rows == len(table[[0, 1]].dropna())


def test_a_note_tells_of_an_extrapolation(table):
    assert "only from" in evobn.effect(TRIANGLE, table, "x", "y", (0, 30)).notes[0]
    for noise, is_noted in (0.2, True), (5, False):
        rows = table.assign(x=table.z + noise * table.apart > 0)
        assert ("hardly any similar" in repr(evobn.effect(TRIANGLE, rows, "x", "y"))) == is_noted


def test_a_mistyped_confounder_is_matched_with_its_column(table):
    with pytest.raises(evobn.GraphError, match=r"back-door.*Did you mean 'z'"):
        evobn.effect([("Z", "x"), ("Z", "y"), ("x", "y")], table, "x", "y")


def test_the_states_that_are_not_compared_are_named(table):
    drugs = table.assign(x=np.resize(["aspirin", "ibuprofen", "placebo"], 500))
    assert "leaves out 'ibuprofen'" in repr(evobn.effect(TRIANGLE, drugs, "x", "y"))
    assert not evobn.effect(TRIANGLE, drugs, "x", "y", ("placebo", "aspirin")).notes


def test_an_effect_in_time_follows_the_series_own_past():
    found, truth = worlds.series(seed=0)
    assert found.low < truth < found.high < found.low + 0.25
    assert set(found.adjust) == {"z_lag1", "z_lag2", "y_lag2"}


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 9999))
def test_the_alternatives_are_the_effects_of_all_equivalent_graphs(seed):
    rng, size = np.random.default_rng(seed), 5
    arcs = [arc for arc in combinations(rng.permutation(size).tolist(), 2) if rng.random() < 0.6]
    dag = evobn.Dag.from_arcs(size, arcs)
    root = np.linalg.inv(np.eye(size) - dag.matrix().T * rng.uniform(0.5, 1.5, (size, size)))
    covariance = root @ root.T

    def slope(graph, adjust):
        if not causal_nodes(graph, 0, 1):
            return 0
        own = [0, *adjust]
        return round(np.linalg.solve(covariance[np.ix_(own, own)], covariance[own, 1])[0], 7)

    truths, essential = set(), cpdag(dag).arcs
    for order in nx.all_topological_sorts(nx.empty_graph(size, nx.DiGraph)):
        other = evobn.Dag.from_arcs(size, [sorted(arc, key=order.index) for arc in arcs])
        if cpdag(other).arcs == essential:
            truths.add(slope(other, other.parents[0]))
    for before in None, ():
        graphs = alternatives(cpdag(dag), 0, 1)
        assert {slope(g, adjustment_set(g, 0, 1, set(), (), before)) for g in graphs} == truths


def test_reversible_arcs_give_a_range_until_they_are_settled(table):
    result = evobn.learn(table, score="gaussian-bic")
    with pytest.warns(evobn.Notice, match="could point either way"):
        found = evobn.effect(result, table, "x", "y", (0, 1))
    assert set(map(frozenset, found.unsettled)) == {frozenset("xy"), frozenset("xz")}
    assert found.range == pytest.approx((-1, 0.5), abs=0.15)
    assert found.low < found.range[0] <= found.estimate <= found.range[1] <= found.high
    settled = evobn.effect(result, None, "x", "y", (0, 1), required=[("z", "x"), ("x", "y")])
    assert (settled.estimate, settled.unsettled) == (pytest.approx(-1, abs=0.1), [])
    lowest = found.alternatives.loc[found.alternatives.estimate.idxmin()]
    assert lowest.low < found.low < lowest.low + 0.3 * (lowest.estimate - lowest.low)
    assert found.alternatives.weight.sum() == pytest.approx(1)
    for learnt in result, result.network, result.graph:
        none = evobn.effect(learnt, table, "apart", "y")
        assert none.low < 0 < none.high
        assert none.estimate != 0
        assert not none.has_path
    drawn = evobn.effect(result.arcs, table, "apart", "y")
    assert (drawn.low, drawn.estimate, drawn.high) == (0, 0, 0)


def test_many_sets_are_sampled_and_many_alternatives_are_summed_up():
    rng = np.random.default_rng(0)
    earlier = rng.normal(size=(5, 2000)).cumsum(axis=0)
    x = earlier.sum(axis=0) + rng.normal(size=2000)
    rows = pd.DataFrame({**dict(zip("abcde", earlier, strict=True)), "x": x})
    rows["y"] = rng.uniform(1, 3, 5) @ earlier + x + rng.normal(size=2000)
    complete = nx.DiGraph(combinations(rows, 2))
    nx.set_edge_attributes(complete, {arc: "y" not in arc for arc in complete.edges}, "reversible")
    found = evobn.effect(complete, rows, "x", "y", (0, 1))
    assert 6 < len(found.alternatives) <= 20
    assert f"over the {len(found.alternatives)} alternatives" in repr(found)
    assert worlds.holds(found, 1)


def test_confounders_that_look_like_children_of_the_cause_may_all_come_first():
    names = [f"c{k}" for k in range(5)]
    rows = worlds.proxy(5, seed=0)
    result = evobn.learn(rows, tiers=[["z"], [*names, "x"], ["y"]])
    assert len(set(names) & set(result.graph.successors("x"))) > 2
    found = evobn.effect(result, None, "x", "y", (0, 1))
    lowest = found.alternatives.loc[found.alternatives.estimate.idxmin()]
    assert set(names) <= set(lowest.adjust)
    assert worlds.holds(found, 0.5)


def test_a_weak_first_link_does_not_make_a_mediator_a_covariate():
    held = []
    for seed in range(12):
        x, *noise = np.random.default_rng(seed).normal(size=(3, 400))
        m = 0.2 * x + noise[0]
        rows = pd.DataFrame({"x": x, "m": m, "y": m + 0.2 * noise[1]})
        found = evobn.effect(evobn.learn(rows, tiers=["x", "m", "y"]), None, "x", "y", (0, 1))
        assert found.adjust == []
        held.append(worlds.holds(found, 0.2))
    assert sum(held) >= 11


def test_a_firm_reverse_order_leads_the_text_and_its_advice_settles_it():
    *causes, first, second = np.random.default_rng(0).normal(size=(6, 2000))
    y = sum(causes) / 2 + first
    rows = pd.DataFrame(dict(zip("abcd", causes, strict=True))).assign(y=y, x=y + second)
    found = evobn.effect(evobn.learn(rows), None, "x", "y", (0, 1))
    assert repr(found).startswith("The table firmly favours the other order")
    assert "if x comes first; in either order, 95% interval 0 to" in repr(found)
    assert found.low == 0 < found.estimate == pytest.approx(2 / 3, abs=0.05)
    tiers = literal_eval(re.search(r"tiers=(\[.*?\]\])", repr(found))[1])
    settled = evobn.effect(result := evobn.learn(rows, tiers=tiers), None, "x", "y", (0, 1))
    assert (settled.reverse, settled.low > 0) == (0, True)
    barred = evobn.effect(result, None, "y", "x")
    assert (barred.low, barred.estimate, barred.high) == (0, 0, 0)


def test_an_experiment_and_time_rule_out_a_path():
    y, noise, dice = np.random.default_rng(0).normal(size=(3, 600))
    is_set = np.arange(600) < 300
    rows = pd.DataFrame({"x": np.where(is_set, dice, y + noise), "y": y})
    result = evobn.learn(rows.assign(set=np.where(is_set, "x", "")), interventions="set")
    assert evobn.effect(result, None, "x", "y").range == (0, 0)
    assert evobn.effect(evobn.learn(rows, lags=1), None, "x", "y_lag1").high == 0


def test_advice_about_lags_can_be_followed_as_printed():
    ads, noise = np.random.default_rng(0).normal(size=(2, 400))
    sales = ads + noise
    rows = pd.DataFrame(
        {"ads": ads, "sales": sales, "stock": np.roll(sales, 1) + np.roll(noise, 7)}
    )
    result = evobn.learn(rows, lags=1)
    found = evobn.effect(result, rows, "ads_lag1", "stock")
    assert list(map(set, found.unsettled)) == [{"ads", "sales"}]
    assert not evobn.effect(result, rows, "ads_lag1", "stock", required=found.unsettled).unsettled
    evobn.learn(rows, lags=1, required=found.unsettled)
    with pytest.warns(evobn.Notice, match="other way: '(ads -> sales|sales -> ads)'\\."):
        result.network.query("stock", do={"ads_lag1": 1})


def test_a_mistyped_outcome_is_named_and_left_out(table):
    rows = table.assign(y=table.x + table.apart + 20)
    rows.loc[6, "y"] *= 100
    found = evobn.effect(evobn.learn(rows, tiers=["z", "x", "y"]), rows, "x", "y", (0, 1))
    assert 0.8 < found.low < found.high < 1.25
    assert re.search(r"Row 7 \(y = .*With them it is", repr(found))


def test_a_stray_is_left_out_of_every_step_that_the_effect_reads():
    x, noise = np.random.default_rng(0).normal(20, 1, size=(2, 300))
    rows = pd.DataFrame({"x": x, "y": np.roll(x, 1) + noise})
    rows.loc[150, "x"] *= 100
    found = evobn.effect([("x_lag1", "y")], rows, "x_lag1", "y", (20, 21), lags=1, adjust="x_lag2")
    lagged = rows.assign(last=rows.x.shift(1), earlier=rows.x.shift(2)).dropna()
    kept = lagged[lagged.max(axis=1) < 100]
    (slope, _, _), *_ = np.linalg.lstsq(kept[["last", "earlier"]].assign(one=1), kept.y)
    assert (found.rows, found.estimate) == (len(kept), pytest.approx(slope))


@pytest.mark.parametrize("confounder", ["DoleLR", "PID"])
def test_rare_states_and_empty_cells_agree_with_a_logit(confounder):
    sm = pytest.importorskip("statsmodels.api")
    votes = sm.datasets.anes96.load_pandas().data[[confounder, "selfLR", "vote"]]
    logit = sm.Logit.from_formula("y ~ C(x) + C(z)", rows := votes.set_axis(list("zxy"), axis=1))
    left, right = (logit.fit(disp=0).predict(rows.assign(x=x)).mean() for x in (1, 7))
    found = evobn.effect(TRIANGLE, rows, "x", "y", (1, 7))
    assert found.estimate == pytest.approx(right - left, abs=0.1)
    assert 0.05 < found.std_error < 0.2


def test_a_few_numbers_have_a_mean_and_an_order():
    rng = np.random.default_rng(0)
    speed = rng.choice([31.7, 39.6, 55.5, 71.3], 400)
    rows = pd.DataFrame({"x": speed, "y": (speed / 20 + rng.normal(3, 1, 400)).round().clip(3, 8)})
    found, means = evobn.effect([("x", "y")], rows, "x", "y"), rows.groupby("x").y.mean()
    assert (found.state, found.notes) == (None, [])
    assert found.means == pytest.approx((means[31.7], means[71.3]))


def test_evidence_comes_after_an_intervention(table):
    network = evobn.fit(TRIANGLE, table)
    with pytest.raises(evobn.DataError, match="after the intervention"):
        network.query("y", evidence={"y": 1}, do={"x": 0})
    assert network.query("y", evidence={"y": 1}).mean() == 1


def test_a_trial_and_a_mothers_schooling():
    men = pd.read_csv(public("real/job-training.csv"))
    tiers = [list(men.columns.drop(["treat", "re78"])), ["treat"], ["re78"]]
    found = evobn.effect(evobn.learn(men, tiers=tiers), men, "treat", "re78")
    assert 0 < found.low < found.estimate == pytest.approx(1794, abs=250)
    tiers = json.loads(public("real/time-order.json").read_text())["student.txt"]
    result = evobn.learn(public("real/student.txt"), tiers=tiers)
    found = evobn.effect(result, None, "Medu", "G3", (1, 4))
    assert 0 < found.low < 1.5 < found.estimate < 3.5


def test_observational_studies_hold_their_known_answers():
    pytest.importorskip("causaldata")
    (men, wages), (smokers, tiers) = map(worlds.observational().get, ("survey", "NHEFS"))
    result = evobn.learn(men, tiers=wages, forbid_within=wages[:1])  # no set depends on those arcs
    found = evobn.effect(result, None, "treat", "re78", among="treated")
    assert worlds.holds(found, 1794)
    assert found.estimate > 800
    for known in tiers, ():
        assert worlds.holds(
            evobn.effect(evobn.learn(smokers, tiers=known), None, "qsmk", "wt82_71"), 3.4
        )


def test_a_cause_that_is_set_for_whole_units_has_their_evidence():
    from scipy.stats import ttest_ind

    rows = worlds.visits(seed=0)
    found = evobn.effect([("arm", "pain")], rows, "arm", "pain", unit="person")
    means = rows.groupby("person").pain.mean()
    test = ttest_ind(means[1::2], means[::2]).confidence_interval()
    assert found.estimate == pytest.approx(np.mean(test))
    assert 1 < (found.high - found.low) / np.ptp(test) < 1.06


@pytest.mark.parametrize("count", [4, 150])
def test_a_cause_that_varies_within_units_is_compared_within_them(count):
    rows = worlds.firms(seed=0).drop(columns="year").query("firm < @count")
    found = evobn.effect([("ads", "sales")], rows, "ads", "sales", (0, 1), unit="firm")
    within = rows - rows.groupby("firm").transform("mean")
    assert found.estimate == pytest.approx(np.polyfit(within.ads, within.sales, 1)[0], abs=0.01)
    assert worlds.holds(found, 0)


@pytest.mark.parametrize("design", [{"drop": ["year"]}, {"time": "year", "lags": 1}])
def test_levels_that_firms_share_are_no_effect(design):
    result = evobn.learn(rows := worlds.firms(seed=0), unit="firm", **design)
    for graph in result, result.network:
        found = evobn.effect(graph, rows, "ads", "sales", (0, 1))
        assert found.low < 0 < found.high < found.low + 0.25


def test_levels_do_not_bias_the_effect_of_a_short_series_past():
    rows = worlds.habits(seed=0)
    found = evobn.effect([("y_lag1", "y")], rows, "y_lag1", "y", (0, 1), lags=1, unit="person")
    assert found.low < 0.5 < found.high < found.low + 0.25


def test_a_shared_trend_and_season_are_no_effect():
    result = evobn.learn(rows := worlds.seasons(seed=0), lags=1, tiers=["a", "b"])
    assert rows.a.corr(rows.b) > 0.6
    assert worlds.holds(evobn.effect(result, rows, "a", "b"), 0)


@pytest.mark.parametrize("lag", [0, 1])
def test_a_seasonal_cause_acts_by_its_recorded_numbers(lag):
    """Heat raises the load only above 20, and the load has a season of its own."""
    noise, angle = np.random.default_rng(0).normal(size=(2, 1200)), np.arange(1200) * np.pi / 6
    heat, cause = 15 + 10 * np.sin(angle) + 3 * noise[0], "heat_lag1" if lag else "heat"
    load = 50 + 2 * np.maximum(np.roll(heat, lag) - 20, 0) + 4 * np.cos(angle) + noise[1]
    rows = pd.DataFrame({"heat": heat, "load": load})
    found = evobn.effect([(cause, "load")], rows, cause, "load", lags=1)
    assert found.values == pytest.approx(np.quantile(heat, [0.25, 0.75]), abs=0.1)
    assert found.estimate == pytest.approx(2 * (found.values[1] - 20), abs=0.5)
    curve = found.curve()
    assert curve.index[-1] == pytest.approx(np.quantile(heat, 0.95), abs=0.2)
    assert abs(curve["mean"] - 50 - 2 * np.maximum(curve.index - 20, 0)).mean() < 0.3


def test_a_policy_beside_a_trend_has_the_error_of_least_squares_on_both():
    t, noise = np.arange(240), np.random.default_rng(0).normal(size=240)
    rows = pd.DataFrame({"x": t >= 120, "y": 2 * (t >= 120) + 0.02 * t + noise})
    found = evobn.effect([("x", "y")], rows, "x", "y", lags=1)
    design = np.column_stack([rows.x, t, np.ones(240)])[1:]
    assert found.estimate == pytest.approx(np.linalg.lstsq(design, rows.y[1:])[0][0], abs=0.05)
    assert found.std_error == pytest.approx(np.linalg.inv(design.T @ design)[0, 0] ** 0.5, rel=0.3)


@pytest.mark.parametrize("lag", [0, 1])
def test_rows_whose_setting_was_not_recorded_are_left_out(lag):
    rng = np.random.default_rng(0)
    is_set = rng.random(3000) < 0.5
    x = is_set | (rng.random(3000) < 0.3)
    rows = pd.DataFrame({"x": np.where(is_set, np.nan, x), "set": np.where(is_set, "x", "")})
    rows["y"] = rng.random(3000) < 0.1 + 0.4 * np.roll(x, lag)
    cause, options = ("x_lag1", {"lags": 1}) if lag else ("x", {})
    found = evobn.effect([(cause, "y")], rows, cause, "y", interventions="set", **options)
    assert found.means == pytest.approx(tuple(rows.y.groupby(rows.x.shift(lag)).mean()), abs=0.005)


def test_a_result_brings_its_weights_and_experiments():
    rng = np.random.default_rng(0)
    draw, _ = worlds.linear(rng)
    for design in worlds.survey, worlds.experiments:
        table, options = design(draw, rng)
        result = evobn.assess(worlds.CONFOUNDED, table, "gaussian-bic", **options)
        for rows in table, table[::2]:
            found = evobn.effect(result, rows, "x", "y", required=worlds.CONFOUNDED)
            assert (
                found.estimate
                == evobn.effect(worlds.CONFOUNDED, rows, "x", "y", **options).estimate
            )


def test_an_unmeasured_confounder_is_blocked_elsewhere_or_refused(table):
    assert evobn.effect(
        [("z", "x"), ("z", "u"), ("u", "y"), ("x", "y")], table, "x", "y"
    ).adjust == ["z"]


@pytest.mark.parametrize(
    ("arcs", "advice"),
    [
        (["xy"], "no instrument for it, and no front door.$"),
        (["xy", "zx"], "by the instrument 'z'"),
        (["xy", "zx", "uz"], "no instrument"),
        (["xz", "zy"], "by the front door through 'z'"),
        (["xz", "zy", "xy"], "no front door"),
        (["xz", "zy", "uz"], "no front door"),
    ],
)
def test_a_refusal_names_the_method_that_would_work(table, arcs, advice):
    with pytest.raises(evobn.GraphError, match=f"no cell of 'u', on a back-door path.*{advice}"):
        evobn.effect(list(map(tuple, ["ux", "uy", *arcs])), table, "x", "y")


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        (("x", "yy"), {}, "Did you mean 'y'"),
        (("x", "x"), {}, "'x' is both"),
        (("x", "y", (1, 1)), {}, "Both `values` of 'x'"),
        (("x", "y", 1), {}, "two values of 'x'"),
        (("x", "y", (0, "a")), {}, "'x' takes a number"),
        (("x", "y"), {"state": "a"}, "'y' is a measurement"),
        (("x", "y"), {"level": 95}, "level is 95"),
        (("x", "y"), {"required": [("y", "x")]}, "has no arc 'y' -> 'x'"),
        ((["x", "z"], "y"), {}, "one cause and one outcome"),
        (("u", "y"), {}, "no cell of 'u', so no adjustment, instrument or front door"),
        (("x", "y"), {"adjust": ["y"]}, "cannot be held fixed"),
        (("x", "y"), {"given": {"z": 0.5}}, "Only 0 rows.*range"),
        (("x", "y"), {"given": "z"}, "no mapping"),
        (("x", "y"), {"among": "treated"}, "'x' is a measurement"),
        (("x", "y"), {"among": "some"}, "`among` is one of"),
        (("copy", "y"), {}, "'copy' never varies apart from.*`unit`.*`adjust`"),
        (("x", "y"), {"given": {"z": (9, None)}}, "too few for an effect.$"),
    ],
)
def test_bad_questions_are_refused(table, arguments, options, message):
    graph = [*TRIANGLE, ("z", "copy"), ("copy", "y"), ("u", "z")]
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.effect(graph, table.assign(copy=2 * table.z), *arguments, **options)


def test_the_command(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    table.assign(y=pd.qcut(table.y, 3, ["p", "q", "r"])).to_csv("table.csv", index=False)
    pd.DataFrame(TRIANGLE, columns=["from", "to"]).to_csv("arcs.csv", index=False)
    done = CliRunner().invoke(main, "effect arcs.csv table.csv x y --values -1 1")
    found = evobn.effect(TRIANGLE, "table.csv", "x", "y", (-1, 1), state="q")
    assert done.stdout.count("Effect of setting x to 1, not -1") == 3
    assert found.figures()[1] in done.stdout
    done = CliRunner().invoke(main, "effect arcs.csv table.csv x z --curve")
    assert "no directed path" in done.stdout
    options = "--state r --adjust z,apart --given z=..1 --curve"
    done = CliRunner().invoke(main, f"effect arcs.csv table.csv x y {options}")
    found = evobn.effect(
        TRIANGLE, "table.csv", "x", "y", adjust=["z", "apart"], given={"z": (None, 1)}
    )
    assert found.figures()[1] in done.stdout
    assert f"{found.curve().high.iloc[0]:.6f}" in done.stdout
    refused = CliRunner().invoke(main, "effect arcs.csv x y")
    assert (refused.exit_code, "Give a table" in refused.stderr) == (2, True)
