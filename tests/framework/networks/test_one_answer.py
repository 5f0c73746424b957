"""Every way of asking a network agrees about a distribution, on random awkward tables."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.report.fits import fits

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
SHAPES = {
    "plain": lambda z: z,
    "positive": lambda z: abs(z + 2),
    "skewed": np.exp,
    "floor": lambda z: np.maximum(z, 0),
    "both heaps": lambda z: z.clip(-1, 1.2),
    "share": lambda z: 1 / (1 + np.exp(-2 * z)),
    "grades": lambda z: (12 + 3 * z).round().clip(0, 20),
    "counts": lambda z: np.exp(2 + z / 1.5).round(),
    "two modes": lambda z: z + 4 * np.sign(z),
    "mistyped": lambda z: np.append(z[:-1], 500),
}
LINKS = [lambda x, e: x + e, lambda x, e: np.sin(2 * x) + e / 2, lambda x, e: e * np.exp(x / 2)]
awkward_tables = st.builds(
    lambda first, second, link, seed: _table(SHAPES[first], SHAPES[second], LINKS[link], seed),
    *[st.sampled_from(list(SHAPES))] * 2,
    st.integers(0, 2),
    st.integers(0, 99),
)


def _table(first, second, link, seed):
    x, noise = np.random.default_rng(seed).normal(size=(2, 300))
    return pd.DataFrame({"x": first(x), "y": second(link(x, noise))})


def assert_alike(answer, drawn):
    points = drawn.quantile(np.linspace(0.02, 0.98, 15), interpolation="lower")
    assert answer.cdf(points) == pytest.approx([(drawn <= x).mean() for x in points], abs=0.035)
    assert answer.mean() == pytest.approx(drawn.mean(), abs=0.06 * drawn.std())


@settings(derandomize=True, deadline=None, max_examples=25)
@given(awkward_tables)
def test_a_child_given_its_parent(table):
    network = evobn.fit([("x", "y")], table, continuous=list(table))
    result = SimpleNamespace(network=network, quantiles={})
    curve, shown = network.curve("y", "x")["mean"], fits(result, [(0, 1)])[1]["curves"][0]
    assert shown["mean"] == pytest.approx(curve.to_list(), abs=1e-3 * np.ptp(curve) + 1e-9)
    x, mean = curve.index[25], curve.iloc[25]
    answer, rows = network.query("y", {"x": x}), pd.DataFrame({"x": [x] * 6000, "y": np.nan})
    assert answer.mean() == pytest.approx(mean)
    found = network.posteriors(rows[:1], "y").iloc[0]
    assert found.to_list() == pytest.approx([mean, answer.std()], rel=0.1)
    assert found["mean"] == pytest.approx(mean)
    is_whole = (table.y % 1 == 0).all()
    assert network.impute(rows[:1]).y[0] == pytest.approx(round(mean) if is_whole else mean)
    assert_alike(answer, network.sample(6000, do={"x": x}).y)
    assert_alike(answer, network.impute(rows[:3000], draw=True).y)
    assert_alike(network.query("y"), network.sample(6000).y)


@settings(derandomize=True, deadline=None, max_examples=8)
@given(awkward_tables)
def test_a_parent_given_a_range_of_its_child(table):
    network = evobn.fit([("x", "y")], table, continuous=list(table))
    drawn, low = network.sample(20_000), float(table.y.quantile(0.6, "lower"))
    assert_alike(network.query("x", {"y": (low, None)}), drawn.x[drawn.y >= low])
    assert_alike(network.query("y", {"y": (None, low)}), drawn.y[drawn.y <= low])


@settings(derandomize=True, deadline=None, max_examples=5)
@given(awkward_tables)
def test_the_regressor_predicts_what_its_network_answers(table):
    pytest.importorskip("sklearn")
    regressor, new = evobn.NetworkRegressor().fit(table[["x"]], table.y), [table.x[0], 50]
    answers = [regressor.network_.query("y", {"x": x}).mean() for x in new]
    found = regressor.predict(pd.DataFrame({"x": new}))
    assert found == pytest.approx(answers, abs=0.1 * table.y[:-1].std())
