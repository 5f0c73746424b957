import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import stats

import evobn
from evobn.studies.measures import UNDONE
from evobn.studies.record import tidy


def study_of(errors, recipes="abcdefgh"):
    """From `errors[data set, recipe, seed]`."""
    rows = [
        {"data": f"d{d}", "recipe": recipes[r], "seed": s, "cpdag_errors": value}
        | {"score": -value, "arcs": value * 0, "error": "Failed." if np.isnan(value) else None}
        for (d, r, s), value in np.ndenumerate(np.array(errors, float))
    ]
    return evobn.Study(tidy(pd.DataFrame(rows), []), pd.DataFrame(), {}, None, "", [], False)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(
    arrays(
        int,
        st.tuples(st.integers(2, 6), st.integers(3, 5), st.just(2)),
        elements=st.integers(0, 4),
        fill=st.nothing(),
    )
)
def test_ranks_and_friedmans_test_equal_scipys(errors):
    study, means = study_of(errors), errors.mean(axis=2)
    expected = stats.rankdata(means, axis=1).mean(axis=0)
    for measure in ("cpdag_errors", "score"):
        np.testing.assert_allclose(study.ranks(measure).sort_index(), expected)
    has_differences = np.ptp(means, axis=1).any()
    test = tuple(stats.friedmanchisquare(*means.T)) if has_differences else (0, 1)
    assert study.friedman()[:2] == pytest.approx(test)


def test_the_critical_difference_is_where_nemenyis_p_crosses_alpha():
    posthocs = pytest.importorskip("scikit_posthocs")
    errors = np.random.default_rng(0).integers(9, size=(14, 4, 1)) + np.arange(4)[:, None] * 2
    study = study_of(errors)
    p = posthocs.posthoc_nemenyi_friedman(errors[..., 0]).iloc[0, 2]
    ranks = study.ranks()
    assert study.friedman(alpha=p).critical_difference == pytest.approx(ranks["c"] - ranks["a"])


def test_failures_rank_last_and_undone_samples_do_not_count():
    study = study_of([[[1, np.nan], [9, 9], [np.nan, np.nan], [np.nan, np.nan]]])
    assert dict(study.ranks("cpdag_errors")) == {"b": 1, "a": 2, "c": 3.5, "d": 3.5}
    assert r"d0 & 1.0$^\dagger$ & \textbf{9.0} $\pm$ 0.0 & -- & -- \\" in study.to_latex()
    stopped = study_of([[[1, np.nan], [2, 0]]])
    stopped.table["error"] = [None, UNDONE, None, None]
    assert dict(stopped.ranks()) == {"a": 1, "b": 2}
    with pytest.raises(evobn.RecipeError, match="two data sets"):
        stopped.friedman()


def test_the_latex_table_marks_the_best_and_keeps_labels_as_text():
    study = study_of([[[1000, 3000], [5000, 5000]]], [r"\input{x}", "50%\n$a_b$ & [c]"])
    lines = study.to_latex("score").splitlines()
    assert r"Data & \textbackslash{}input\{x\} & 50\% \$a\_b\$ \& {[}c{]} \\" in lines
    assert r"d0 & \textbf{$-$2,000.0} $\pm$ 1,414.2 & $-$5,000.0 $\pm$ 0.0 \\" in lines
    assert r"Mean rank & \textbf{1.00} & 2.00 \\" in lines


def test_the_diagram_joins_only_recipes_within_the_critical_difference():
    pytest.importorskip("scikit_posthocs")
    study = study_of([[[1], [2], [3]]] * 8, ["$x^$", "b", "c"])
    assert 1 < study.friedman().critical_difference < 2
    figure = study.plot_ranks()
    bars = [tuple(line.get_xdata()) for line in figure.axes[0].lines if line.get_color() == "k"]
    assert sorted(bars) == [(1, 2), (2, 3)]
    assert figure._repr_png_().startswith(b"\x89PNG")
