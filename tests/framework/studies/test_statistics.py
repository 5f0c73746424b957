import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from evobn.studies.plots import mean_curve
from evobn.studies.statistics import holm, interval, p_value, paired_tests


def test_interval_and_p_value_match_scipy():
    values = np.random.default_rng(0).normal(0.5, 1, 9)
    expected = stats.ttest_1samp(values, 0)
    assert interval(values, 0.9) == pytest.approx(
        (values.mean(), *expected.confidence_interval(0.9))
    )
    assert p_value(values, "t") == pytest.approx(expected.pvalue)


def test_differences_without_spread_claim_no_certainty():
    assert p_value(np.zeros(5), "t") == p_value(np.zeros(5), "wilcoxon") == 1
    assert p_value(np.ones(3), "t") == stats.binomtest(3, 3).pvalue
    assert p_value(np.arange(1.0, 6), "wilcoxon") == 2 / 2**5
    assert np.isnan(p_value(np.ones(1), "t"))


def test_holm_on_a_worked_example():
    adjusted = holm(np.array([0.01, np.nan, 0.04, 0.03, 0.005]))
    np.testing.assert_allclose(adjusted, [0.03, np.nan, 0.06, 0.06, 0.02])


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.floats(0, 1), max_size=8))
def test_holm_rejects_what_the_stepwise_procedure_rejects(p_values):
    rejected = 0
    for p in sorted(p_values):
        if p * (len(p_values) - rejected) > 0.3:
            break
        rejected += 1
    assert (holm(np.array(p_values)) <= 0.3).sum() == rejected


def test_runs_are_paired_by_seed_and_a_failed_run_drops_its_pair():
    table = pd.DataFrame(
        {
            "data": "d",
            "recipe": list("aaaabbbb"),
            "seed": [0, 1, 2, 3, 3, 2, 1, 0],
            "score": [101, 202, 304, 400, np.nan, 300, 200, 100],
        }
    )
    (row,) = paired_tests(table, "score", [("a", "b")], "t", 0.95).itertuples()
    assert (row.pairs, row.difference) == (3, pytest.approx(7 / 3))
    assert row.p == pytest.approx(stats.ttest_rel([101, 202, 304], [100, 200, 300]).pvalue)


def test_the_mean_curve_never_looks_ahead():
    runs = pd.DataFrame({"seed": [0, 0, 1, 1], "families": [2, 10, 4, 50], "gap": [8, 2, 6, 0]})
    curve = mean_curve(runs, "families", 0.95)["mean"]
    assert (curve.index[0], curve.index[-1]) == (4, 50)
    assert [set(curve[:9.9]), set(curve[10.0:49.9]), curve.iloc[-1]] == [{7}, {4}, 1]
