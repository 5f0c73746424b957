import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import evobn
from evobn import NetworkEstimator, NetworkRegressor
from tests.support import chain_table

TABLE = chain_table(4, 300)
X, Y = TABLE.drop(columns="d"), TABLE["d"]


def estimator(**parameters):
    return NetworkEstimator(threads=1, **parameters)


def test_probabilities_are_the_frequencies_given_the_neighbour():
    fitted = estimator().fit(X, Y)
    expected = pd.crosstab(X["c"], Y, normalize="index").to_numpy()[X["c"]]
    assert fitted.predict_proba(X) == pytest.approx(expected, abs=0.03)  # less the smoothing
    assert fitted.score(X, Y) == pytest.approx((X["c"] == Y).mean())
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(X), X["c"])


@pytest.mark.parametrize("labels", [[10, 9, -1], ["b10", "b9", "a"], [True, False, False]])
def test_predictions_are_the_users_own_labels_in_sorted_order(labels):
    y = np.array(labels)[Y]
    fitted = estimator().fit(X.to_numpy(), y)
    assert fitted.classes_.tolist() == sorted(set(labels))
    assert fitted.predict(X.to_numpy()).tolist() == np.array(labels)[X["c"]].tolist()


def test_any_variable_is_predicted_without_looking_at_it():
    fitted = estimator().fit(TABLE)
    assert np.array_equal(fitted.predict(TABLE, "a"), TABLE["b"])
    assert np.array_equal(fitted.predict(TABLE.drop(columns="a"), "a"), TABLE["b"])
    assert fitted.score(TABLE) == pytest.approx(fitted.network_.log_likelihood(TABLE) / 300)
    with pytest.raises(evobn.DataError, match="Say what to predict"):
        fitted.predict(TABLE)


def test_grid_search_by_likelihood_and_by_accuracy():
    for unfitted in (estimator(), estimator(target="d")):
        search = GridSearchCV(unfitted, {"max_parents": [0, 1]}, cv=2, error_score="raise")
        assert search.fit(TABLE).best_params_ == {"max_parents": 1}


@pytest.mark.parametrize("step", [StandardScaler(), OneHotEncoder()])
def test_pipelines(step):
    scores = cross_val_score(make_pipeline(step, estimator()), X, Y, cv=2, scoring="roc_auc_ovr")
    assert scores.min() > 0.75


def test_a_state_that_training_did_not_see_counts_as_missing():
    fitted = estimator().fit(X, Y)
    with pytest.warns(evobn.Notice, match="not seen before.*'c'"):
        unseen = fitted.predict_proba(X.assign(c=7))
    assert unseen == pytest.approx(fitted.predict_proba(X.assign(c=None)))
    assert fitted.score(X, Y + 10) == 0


def test_weights_repeat_rows():
    weights = np.arange(300) % 3
    repeated = estimator().fit(X.loc[X.index.repeat(weights)], Y.repeat(weights))
    weighted = estimator().fit(X, Y, sample_weight=weights)
    assert weighted.predict_proba(X) == pytest.approx(repeated.predict_proba(X))


def test_misuse_is_explained():
    with pytest.raises(NotFittedError):
        clone(estimator().fit(X, Y)).predict(X)
    with pytest.raises(evobn.DataError, match="Unknown column 'dd'"):
        estimator(target="dd").fit(TABLE)
    with pytest.raises(evobn.DataError, match="no column 'a'"):
        estimator().fit(X, Y).predict(X.drop(columns="a"))
    with pytest.raises(evobn.DataError, match="2 features"):
        estimator().fit(X, Y).predict(np.zeros((3, 2)))


def test_weights_that_sum_to_one_are_shares():
    shares = estimator().fit(X, Y, sample_weight=np.full(len(X), 1 / len(X)))
    np.testing.assert_allclose(shares.predict_proba(X), estimator().fit(X, Y).predict_proba(X))


@pytest.mark.parametrize("error", [-1e-12, 0, 1e-12])
def test_only_whole_weights_count_rows(error):
    noise, y = np.random.default_rng(0).integers(3, size=(300, 8)), np.arange(300) < 6
    weights = np.where(y, 25, 300 / 588) * (1 + error)  # balanced, so that they average 1
    assert not estimator(targeted=False).fit(noise, y, sample_weight=weights).result_.arcs


class Validating(NetworkEstimator):
    """Without the tag that spares it the checks of bad input."""

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.no_validation = False
        return tags


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    ("kind", "failures"),
    [(NetworkRegressor, []), (Validating, ["check_classifiers_regression_target"])],
)
def test_the_checks_of_scikit_learn(kind, failures, monkeypatch):
    monkeypatch.setattr("evobn.estimator.target.MOST_TESTED_ROWS", 1)  # one fold, for speed
    checks = check_estimator(kind("hill-climb", max_parents=2, threads=1), on_fail=None)
    assert len(checks) > 50
    assert [own["check_name"] for own in checks if own["status"] == "failed"] == failures


def regressor(**parameters):
    return NetworkRegressor("hill-climb", threads=1, **parameters)


def sums(rows=300, seed=0):
    """y = 2a - b + noise, and c is a noisy copy of a."""
    rng = np.random.default_rng(seed)
    a, b, near, noise = rng.normal(size=(4, rows))
    return pd.DataFrame({"a": a, "b": b, "c": a + 0.3 * near}), 2 * a - b + 0.5 * noise


def weak_signs(rows, seed):
    """A rare class makes each of 12 signs a little likelier."""
    rng = np.random.default_rng(seed)
    y = rng.random(rows) < 0.08
    signs = rng.random((rows, 12)) < 0.4 + 0.17 * y[:, None]
    return pd.DataFrame(signs).add_prefix("sign"), y


def test_a_line_is_that_of_least_squares_far_outside_the_training_range_too():
    (x, y), new = sums(), 20 * sums(20, seed=1)[0]
    fitted, line = regressor().fit(x, y), LinearRegression().fit(x[["a", "b"]], y)
    means, stds = fitted.predict(new, return_std=True)
    assert means == pytest.approx(line.predict(new[["a", "b"]]), abs=1e-6)
    assert stds == pytest.approx(0.5, rel=0.1)
    assert fitted.score(x, y) == pytest.approx(line.score(x[["a", "b"]], y))


def test_predictions_are_queries_to_the_network():
    x, y = sums()
    fitted = regressor(target="y").fit(x.assign(y=np.exp(y / 3) * (y > -2)))
    means, stds = fitted.predict(x[:3], return_std=True)
    for row, mean, std in zip(x[:3].to_dict("records"), means, stds, strict=True):
        answer = fitted.network_.query("y", row)
        assert (mean, std) == pytest.approx((answer.mean(), answer.std()), rel=0.05)


def test_holes_are_summed_out():
    (x, y), (new, truth) = sums(), sums(100, seed=1)
    fitted = regressor().fit(x.mask(np.random.default_rng(0).random(x.shape) < 0.1), y)
    best = 2 * new["c"] / 1.09 - new["b"]
    assert r2_score(best, fitted.predict(new.assign(a=np.nan))) > 0.98
    assert fitted.score(new, np.where(new["a"] > 1, np.nan, truth)) > 0.9


def test_whole_numbers_are_numbers_and_neither_labels_nor_ids():
    for x in np.arange(40), np.arange(40) % 4:
        y = 3 * x + np.random.default_rng(0).normal(0, 0.1, 40)
        assert regressor().fit(x[:, None], y).predict([[50]]) == pytest.approx(150, rel=0.02)


def test_weak_signs_of_a_rare_class_are_kept():
    (x, y), (new, truth) = weak_signs(800, seed=0), weak_signs(5000, seed=1)
    models = estimator(), estimator(targeted=False), LogisticRegression()
    own, untargeted, peer = (log_loss(truth, m.fit(x, y).predict_proba(new)) for m in models)
    assert own < min(untargeted - 0.01, peer + 0.003)
    assert models[0].network_ is models[0].result_.network
    assert not models[0].network_.models  # categories alone keep their tables


@pytest.mark.parametrize("recipe", ["hill-climb", "pc"])
def test_the_targets_parents_keep_to_the_knowledge(recipe):
    rng = np.random.default_rng(0)
    votes = pd.DataFrame(rng.random((300, 9)) < 0.5).add_prefix("sign")
    knowledge = {"forbidden": [("sign0", "y")], "required": [("sign1", "sign2")]}
    fitted = estimator(recipe=recipe, max_parents=7, options=knowledge | {"tiers": [[*votes], "y"]})
    fitted.fit(votes, votes.sum(axis=1) + rng.normal(0, 0.7, 300) > 4.5)
    parents = set(fitted.result_.graph.predecessors("y"))
    assert len(parents) == 7
    assert "sign0" not in parents
    assert ("sign1", "sign2") in fitted.result_.arcs


def test_a_classifier_answers_for_real_numbers_by_their_bins():
    x, y = sums()
    fitted = estimator(recipe="hill-climb").fit(x, y)
    assert all(isinstance(label, str) for label in fitted.classes_)
    assert fitted.score(x, y) > 0.6
    cuts = fitted.network_.variables[2].cuts
    truth = fitted.classes("c")[np.searchsorted(cuts, x["c"])]
    assert (fitted.predict(x, "c") == truth).mean() > 0.5


def test_a_regressor_explains_a_target_that_is_no_number():
    x, y = sums(30)
    with pytest.raises(evobn.DataError, match="'y' cannot be a measurement"):
        regressor().fit(x, np.where(y > 0, "high", "low"))


@pytest.mark.parametrize("constant", [0, 2.5])
def test_a_constant_target_is_predicted(constant):
    y = np.full(len(X), constant)
    fitted = NetworkRegressor(threads=1).fit(X, y)
    means, stds = fitted.predict(X, return_std=True)
    assert (set(means), set(stds)) == ({constant}, {0})
    assert fitted.score(X, Y) == pytest.approx(r2_score(Y, y))


def test_the_options_may_declare_a_hidden_variable():
    rng = np.random.default_rng(0)
    classes = rng.integers(2, size=150)
    *columns, y = 4 * classes + rng.normal(size=(4, 150))
    rows, options = np.column_stack(columns), {"hidden": {"h": 2}}
    assert NetworkRegressor(threads=1, options=options).fit(rows, y).score(rows, y) > 0.7
    fitted = estimator(options=options).fit(rows, y > 2)
    assert fitted.score(rows, y > 2) > 0.9
    assert abs(np.corrcoef(fitted.predict(rows, "h") == "1", classes)[0, 1]) > 0.95
