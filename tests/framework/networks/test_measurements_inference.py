"""Answers from networks with measurements, against closed forms and sums over a grid."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.special import expit

import evobn
from evobn.data.preparing.codes import encode
from evobn.models.basic import LinearGaussian, LogOdds
from evobn.models.terms import Line, Predictor, States
from evobn.networks.constructors import linear_network, network_of
from evobn.networks.numeric.blocks import NumericRows

NAMES = list("abcde")


def gaussian(seed):
    """A linear network with its means and covariance matrix."""
    rng = np.random.default_rng(seed)
    slopes = np.tril(rng.normal(size=(5, 5)) * (rng.random((5, 5)) < 0.6), -1)
    intercepts, stds = rng.normal(size=5), rng.uniform(0.3, 2, 5)
    lines = {
        name: (intercepts[v], {NAMES[p]: slopes[v, p] for p in slopes[v].nonzero()[0]}, stds[v])
        for v, name in enumerate(NAMES)
    }
    total = np.linalg.inv(np.eye(5) - slopes)
    return linear_network(lines), total @ intercepts, total * stds**2 @ total.T


@settings(derandomize=True, deadline=None, max_examples=10)
@given(st.integers(0, 999), st.sets(st.integers(0, 4), min_size=1, max_size=4))
def test_a_linear_network_is_exact(seed, seen):
    network, mean, covariance = gaussian(seed)
    seen, holes = sorted(seen), sorted(set(range(5)) - seen)
    row, within = network.sample(1, seed), covariance[np.ix_(seen, seen)]
    x = row.to_numpy()[0, seen]
    gains = covariance[:, seen] @ np.linalg.inv(within)
    means, variances = (
        mean + gains @ (x - mean[seen]),
        np.diag(covariance - gains @ covariance[seen]),
    )
    row.iloc[0, holes] = np.nan

    assert network.impute(row).to_numpy()[0] == pytest.approx(means)
    assert network.log_likelihood(row) == pytest.approx(
        stats.multivariate_normal(mean[seen], within).logpdf(x)
    )
    answer = network.query(NAMES[holes[0]], row.iloc[0].dropna().to_dict())
    theirs = stats.norm(means[holes[0]], variances[holes[0]] ** 0.5)
    assert [answer.mean(), answer.std(), answer.cdf(0.5), answer.ppf(0.9), answer.error] == (
        pytest.approx([theirs.mean(), theirs.std(), theirs.cdf(0.5), theirs.ppf(0.9), 0])
    )


def test_draws_from_a_linear_network_have_its_covariance():
    network, mean, covariance = gaussian(1)
    rows = network.sample(8000)
    holey = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.5)
    units = np.sqrt(np.diag(covariance))
    for drawn in (rows, network.impute(holey, draw=True)):
        assert (drawn.mean() - mean).to_numpy() / units == pytest.approx(0, abs=0.05)
        assert (drawn.cov() - covariance).to_numpy() / np.outer(units, units) == (
            pytest.approx(0, abs=0.06)
        )


@pytest.fixture(scope="module")
def bent():
    """kind → x → y ← kind, and y → flag, where y has a square in x."""
    kind, flag = (evobn.Variable(name, ("no", "yes")) for name in ("kind", "flag"))
    second = States((0,), (2,))
    effects = {second: -1.0, (Line(1), Line(1)): 0.5}
    models = [
        np.array([[0.7, 0.3]]),
        LinearGaussian(Predictor.of(0, {second: 1.5}), 1),
        LinearGaussian(Predictor.of(0, effects), 0.5),
        LogOdds(Predictor.of(-1, {Line(2): 2.0})),
    ]
    return network_of([kind, "x", "y", flag], evobn.Dag(((), (0,), (0, 1), (2,))), models)


def on_grid(evidence, do=()):
    """Each variable's value at every point of a grid, and the point's mass."""
    axes = {
        "kind": [0, 1],
        "x": np.arange(-6, 7, 0.04),
        "y": np.arange(-4, 26, 0.04),
        "flag": [0, 1],
    }
    cell = 0.04 ** len({"x", "y"} - evidence.keys())
    axes |= {name: [{"no": 0, "yes": 1}.get(value, value)] for name, value in evidence.items()}
    kind, x, y, flag = np.meshgrid(*axes.values(), indexing="ij", sparse=True)
    factors = {
        "kind": np.where(kind, 0.3, 0.7),
        "x": stats.norm.pdf(x, 1.5 * kind),
        "y": stats.norm.pdf(y, x * x / 2 - kind, 0.5),
        "flag": expit((2 * y - 1) * (2 * flag - 1)),
    }
    masses = np.full(tuple(map(len, axes.values())), cell)
    for name in factors.keys() - set(do):
        masses = masses * factors[name]
    return dict(zip(axes, (kind, x, y, flag), strict=True)), masses


EVIDENCE = [{"y": 2.0}, {"flag": "yes"}, {"kind": "no", "y": 4.0}, {"x": 1.0, "flag": "no"}]


@pytest.mark.parametrize(
    ("evidence", "do"), [*((own, {}) for own in EVIDENCE), ({"flag": "yes"}, {"x": 2.0})], ids=str
)
def test_queries_are_within_their_stated_error(bent, evidence, do):
    values, masses = on_grid(evidence | do, do)
    masses = masses / masses.sum()
    asked = [name for name in values if name not in evidence | do]
    for name, answer in bent.marginals(asked, evidence, do).items():
        mean = (values[name] * masses).sum()
        if isinstance(answer, pd.Series):
            assert answer.attrs["error"] < 0.01
            assert answer["yes"] == pytest.approx(mean, abs=5 * answer.attrs["error"] + 1e-3)
            continue
        std = ((values[name] - mean) ** 2 * masses).sum() ** 0.5
        assert answer.error < 0.03 * std
        assert answer.mean() == pytest.approx(mean, abs=5 * answer.error + 1e-3)
        assert answer.std() == pytest.approx(std, rel=0.05)
        assert masses[np.broadcast_to(values[name] <= answer.ppf(0.8), masses.shape)].sum() == (
            pytest.approx(0.8, abs=0.04)
        )


def test_rows_with_holes_get_the_grids_likelihood_and_means(bent):
    rows = pd.DataFrame(EVIDENCE, columns=bent.names)
    grids = list(map(on_grid, EVIDENCE))
    with pytest.warns(evobn.Notice, match="standard error"):
        logs = bent.log_probabilities(rows)
    assert logs == pytest.approx([np.log(masses.sum()) for _, masses in grids], abs=0.25)
    assert logs[2] == pytest.approx(np.log(grids[2][1].sum()), abs=1e-3)  # one hole is integrated
    means = [(values["x"] * masses).sum() / masses.sum() for values, masses in grids]
    assert bent.impute(rows).x.to_numpy() == pytest.approx(means, abs=0.3)


def test_the_notice_does_not_understate_a_few_noisy_rows(bent):
    # A large x makes the flag all but sure, so only the last row's answer is noisy.
    easy = pd.DataFrame({"x": np.linspace(4, 5, 999)})
    rows = pd.concat([easy, pd.DataFrame({"x": [np.nan]})])
    with pytest.warns(evobn.Notice) as notices:
        bent.posteriors(rows, "flag")
    worst = float(re.search(r"(\S+) in the worst rows", str(notices[0].message))[1])
    data = encode(rows[-1:], bent.variables, allow_absent=True)
    repeats = [NumericRows(bent, data, seed).moments(3)[0, 1] for seed in range(40)]
    assert worst == pytest.approx(np.std(repeats), rel=0.5)


def test_draws_find_both_roots_of_a_square(bent):
    rows = pd.DataFrame({"kind": "no", "x": np.nan, "y": [4.0] * 500})
    drawn = bent.impute(rows, draw=True).x
    values, masses = on_grid({"kind": "no", "y": 4.0})
    assert (drawn > 0).mean() == pytest.approx(0.5, abs=0.08)
    assert drawn.abs().mean() == pytest.approx(
        (np.abs(values["x"]) * masses).sum() / masses.sum(), abs=0.04
    )


def test_a_row_gets_one_answer_whatever_rows_are_beside_it(bent):
    rows = bent.sample(60, seed=1)
    rows = rows.mask(np.random.default_rng(0).random(rows.shape) < 0.5)
    pd.testing.assert_frame_equal(bent.impute(rows)[::-7], bent.impute(rows[::-7]))


def test_sampling_under_do_moves_only_the_descendants(bent):
    rows = bent.sample(5000, do={"x": 2.0})
    assert (rows.x == 2).all()
    assert (rows.kind == "yes").mean() == pytest.approx(0.3, abs=0.02)
    assert rows.y.mean() == pytest.approx(2 - 0.3, abs=0.03)
