import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import evobn
from evobn import NetworkEstimator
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
