"""Queries on networks with measurements, against closed forms and sums over a grid."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit

import evobn
from evobn.kit import Limits, LogOdds, Numeric, Power
from evobn.models.basic import LinearGaussian
from evobn.models.terms import Line, Predictor, States
from evobn_plugins.regression.fitted import Heaped, LocationScale

pytestmark = pytest.mark.filterwarnings("ignore::evobn.Notice", "error::RuntimeWarning")


def network_of(**locals_):
    """From each variable's parents and its regression, its logistic or its table."""
    variables, tables, models = [], [], {}
    for v, (name, (_, own)) in enumerate(locals_.items()):
        is_number = isinstance(own, Numeric)
        binned = evobn.Variable(name, ("low", "high"), (0.0,), kind="measurement")
        variables.append(binned if is_number else evobn.Variable(name, ("no", "yes")))
        tables.append(np.array(own) if isinstance(own, list) else np.empty((0, 2)))
        models |= {} if isinstance(own, list) else {v: own}
    dag = evobn.Dag([parents for parents, _ in locals_.values()])
    return evobn.Network(tuple(variables), dag, tuple(tables), models=models)


def regression(intercept, effects, std):
    return LocationScale(Predictor.of(intercept, effects), Predictor((np.log(std),)))


LINEAR = network_of(
    a=((), LinearGaussian.of(1, {}, 2)),
    b=((0,), LinearGaussian.of(0, {0: 0.5}, 1)),
    c=((0, 1), LinearGaussian.of(-1, {0: -1, 1: 2}, 0.5)),
)
MEANS = np.array([1, 0.5, -1])
ROOT = np.array([[2, 0, 0], [1, 1, 0], [0, 2, 0.5]])
COVARIANCE = ROOT @ ROOT.T

GROUP = States((0,), (2,))
MIXED = network_of(
    g=((), [[0.6, 0.4]]),
    x=((0,), regression(-0.5, {GROUP: 1.5}, 1)),
    y=((0, 1), regression(0, {GROUP: -1, Line(1): 0.8}, 0.7)),
    s=((1, 2), LogOdds(Predictor.of(-0.5, {Line(1): 1.0, Line(2): -2.0}))),
    z=((1, 2), regression(0, {(Line(1), Line(2)): 1.0}, 0.5)),
)
STEPS = np.arange(-7, 7, 0.04) + 0.02
G, X, Y, S = np.meshgrid([0, 1], STEPS, STEPS, [0, 1], indexing="ij")
PRIOR = (
    np.where(G, 0.4, 0.6) * stats.norm.pdf(X, 1.5 * G - 0.5) * stats.norm.pdf(Y, 0.8 * X - G, 0.7)
)
PRIOR *= expit((2 * S - 1) * (X - 2 * Y - 0.5))
CASES = {
    "a logistic": ({"s": "yes"}, S == 1),
    "a product": ({"z": 2.5}, stats.norm.pdf(2.5, X * Y, 0.5)),
    "a range above": ({"x": (1, 2), "s": "no"}, (X > 1) * (X < 2) * (S == 0)),
    "a rare range": ({"y": (4, None)}, Y > 4),
    "all kinds": (
        {"s": {"no": 1, "yes": 4}, "z": (None, -1), "y": (0, None)},
        (1 + 3 * S) * stats.norm.cdf(-1, X * Y, 0.5) * (Y > 0),
    ),
}


def test_a_linear_network_is_exact():
    slopes = COVARIANCE[2] / COVARIANCE[2, 2]
    for v, name in enumerate("ab"):
        answer = LINEAR.query(name, {"c": 3})
        assert answer.mean() == pytest.approx(MEANS[v] + 4 * slopes[v])
        assert answer.var() == pytest.approx(COVARIANCE[v, v] - slopes[v] * COVARIANCE[v, 2])
        assert LINEAR.most_probable({"c": 3})[name] == pytest.approx(answer.mean())
    assert LINEAR.query("c", do={"b": 2}).mean() == pytest.approx(2)
    rows = LINEAR.sample(20_000, evidence={"c": 3})
    left = COVARIANCE - np.outer(slopes, COVARIANCE[2])
    assert rows.cov().to_numpy() == pytest.approx(left, rel=0.06, abs=0.01)
    squares = COVARIANCE[1] ** 2 / COVARIANCE.diagonal() / COVARIANCE[1, 1]
    bits = LINEAR.information("b").bits
    assert bits[["a", "c"]].to_numpy() == pytest.approx(-np.log2(1 - squares[[0, 2]]) / 2)


@pytest.mark.parametrize(("low", "high"), [(1, 2), (-np.inf, -3), (12, np.inf), (0.5, 0.5001)])
def test_a_range_gives_the_truncated_normal(low, high):
    truth = stats.truncnorm(*(np.array([low, high]) - 0.5) / 2**0.5, 0.5, 2**0.5)
    answers = LINEAR.marginals(evidence={"b": (low, high)})
    assert answers["b"].mean() == pytest.approx(truth.mean(), abs=0.01)
    assert answers["b"].std() == pytest.approx(truth.std(), rel=0.05)
    assert answers["a"].mean() == pytest.approx(0.5 + truth.mean(), abs=1e-3)
    assert LINEAR.sample(200, evidence={"b": (low, high)}).b.between(low, high).all()


@pytest.mark.parametrize(("evidence", "likelihood"), CASES.values(), ids=CASES)
def test_a_mixed_network_matches_a_grid_within_its_stated_error(evidence, likelihood):
    posterior = PRIOR * likelihood / (PRIOR * likelihood).sum()
    answers, rows = MIXED.marginals(evidence=evidence), MIXED.sample(3000, evidence=evidence)
    for name, grid in ("g", G), ("s", S):
        own, truth = answers[name], (posterior * grid).sum()
        assert own["yes"] == pytest.approx(truth, abs=4 * own.attrs["error"] + 1e-3)
        assert (rows[name] == "yes").mean() == pytest.approx(truth, abs=0.04)
    for name, grid in ("x", X), ("y", Y):
        own, mean = answers[name], (posterior * grid).sum()
        std = np.sqrt((posterior * (grid - mean) ** 2).sum())
        assert own.mean() == pytest.approx(mean, abs=4 * own.error + 2e-3)
        assert own.error < 0.05 * std
        assert own.std() == pytest.approx(std, rel=0.04)
        assert rows[name].mean() == pytest.approx(mean, abs=0.1 * std)
        assert rows[name].nunique() > 2500

    chances, found = posterior.sum(axis=(1, 2)), MIXED.most_probable(evidence, ["g", "s"])
    states = {"s": evidence.get("s")} | found
    assert chances[int(states["g"] == "yes"), int(states["s"] == "yes")] == chances.max()
    assert found.probability == pytest.approx(chances.max(), abs=0.04)


@pytest.mark.filterwarnings("error")
def test_categories_given_measurements_and_lines_given_categories_are_exact():
    odds = 0.4 / 0.6 * np.divide(*stats.norm.pdf(0.3, [1, -0.5]))
    odds *= np.divide(*stats.norm.cdf(0, [-0.76, 0.24], 0.7))
    answer = MIXED.query("g", {"x": 0.3, "y": (None, 0)})
    assert answer["yes"] == pytest.approx(odds / (1 + odds), rel=1e-9)
    answer, precision = MIXED.query("x", {"g": "yes", "y": 2}), 1 + 0.64 / 0.49
    assert answer.var() == pytest.approx(1 / precision, rel=1e-9)
    assert answer.mean() == pytest.approx((1 + 0.8 * 3 / 0.49) / precision, rel=1e-9)


def test_likelihoods_too_far_apart_for_floats_are_still_weighed():
    sharp = ((0,), regression(0, {GROUP: 1}, 0.01))
    network = network_of(g=((), [[0.5, 0.5]]), x=sharp, y=sharp)
    assert network.query("g", {"x": 0, "y": 1.0001})["yes"] == pytest.approx(expit(1))


def test_a_range_counts_a_heap_and_whole_numbers():
    wet = replace(regression(1, {GROUP: 1}, 0.5), scale=Power(0.0, span=(1e-3, 1e3)))
    rain = Heaped((0.0,), LogOdds(Predictor.of(0, {GROUP: -2})), wet, limits=Limits(0))
    count = replace(regression(3, {GROUP: 2}, 2), limits=Limits(0, None, True))
    network = network_of(g=((), [[0.5, 0.5]]), rain=((0,), rain), count=((0,), count))
    rows = network.sample(150_000)
    for name, span in ("rain", (0, 3)), ("rain", (2, 6)), ("count", (0, 2)), ("count", (3.5, 6)):
        kept = rows[rows[name].between(*span)]
        answers = network.marginals(evidence={name: span})
        assert answers["g"]["yes"] == pytest.approx((kept.g == "yes").mean(), abs=0.006)
        assert answers[name].mean() == pytest.approx(kept[name].mean(), abs=0.02)
        assert answers[name].cdf(span[0]) == pytest.approx((kept[name] <= span[0]).mean(), abs=0.01)
    with pytest.raises(evobn.DataError, match=r"impossible.*rain from -5 to -1"):
        network.query("g", {"rain": (-5, -1)})
    with pytest.raises(evobn.DataError, match="'rain' takes a number, or a range"):
        network.query("g", {"rain": [1, 2]})


def test_sampled_information_matches_a_grid():
    found = MIXED.information("g")
    for name, axes in ("x", (2, 3)), ("y", (1, 3)), ("s", (1, 2)):
        shares = PRIOR.sum(axis=axes) / PRIOR.sum()
        truth = (shares * np.log2(shares / shares.sum(0) / shares.sum(1)[:, None])).sum()
        assert found.bits[name] == pytest.approx(truth, abs=4 * found.error[name] + 1e-3)
    assert MIXED.information("g", {"x": 0, "y": 1}).bits.tolist() == [0, 0]
