import numpy as np
import pytest

import evobn
from evobn.kit import Fitting, ObservedScore, dag_of, score_of
from tests.support import chain_table


def holey(share):
    table = chain_table(3, rows=600)
    return table.mask(np.random.default_rng(1).random(table.shape) < share).dropna(how="all")


def test_bic_is_the_observed_likelihood_less_its_penalty():
    table, arcs = holey(0.3), [("a", "b"), ("b", "c")]
    likelihood = evobn.fit(arcs, table, smoothing=0).log_likelihood(table)
    expected = likelihood - np.log(len(table)) / 2 * (2 + 6 + 6)
    assert evobn.score(arcs, table, "bic") == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize("name", ["bic", "bdeu", "qnml"])
def test_the_true_class_scores_best(name):
    def score(*arcs):
        return evobn.score([tuple(arc) for arc in arcs], holey(0.3), name)

    assert score("ab", "bc") == pytest.approx(score("cb", "ba"), abs=0.05)
    assert score("ab", "bc") > max(score("ab"), score("ab", "cb"), score("ab", "bc", "ac")) + 1


def test_an_arc_is_worth_what_the_score_loses_without_it():
    data, arcs = evobn.prepare(holey(0.4)), [("a", "b"), ("b", "c"), ("a", "c")]
    model = Fitting(dag_of(arcs, data.names), data, smoothing=0).converge()
    lost = evobn.score(arcs, data, "bic") - evobn.score(arcs[:2], data, "bic")
    assert ObservedScore(model, score_of("bic")).worth(0, 2) == pytest.approx(lost, abs=1)
