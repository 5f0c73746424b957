"""Priors on arcs, and the bounds that each score owns."""

from math import log

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn_plugins.scores import ArcPrior, Sparse
from tests.support import chain_table

GRAPH = [("a", "b"), ("b", "c"), ("a", "c")]


@pytest.mark.parametrize("holes", [0, 0.1])
@pytest.mark.parametrize("score", ["bic", "adaptive"])
def test_a_prior_adds_the_log_odds_of_each_arc(score, holes):
    table = chain_table(4)
    table = table.mask(np.random.default_rng(0).random(table.shape) < holes)
    prior = ArcPrior(
        score=score, probabilities={("a", "b"): 0.9, ("c", "b"): 0.99, ("a", "c"): 0.2}
    )
    gain = evobn.score(GRAPH, table, prior) - evobn.score(GRAPH, table, score)
    assert gain == pytest.approx(log(9) + log(0.25) - 1.5 * log(4))


def test_priors_combine_with_a_score_that_reads_no_counts():
    table = chain_table(4)
    plain = evobn.score(GRAPH, table, "gaussian-bic")
    assert evobn.score(GRAPH, table, Sparse(score="gaussian-bic", charge=2)) == pytest.approx(
        plain - 6
    )


@pytest.mark.parametrize("recipe", ["memetic", "hill-climb"])
@pytest.mark.parametrize("score", ["adaptive", "bic", "gaussian-bic"])
def test_a_strong_belief_brings_in_an_arc_that_the_data_do_not_need(score, recipe):
    table, belief = chain_table(4), [("a", "d", 1 - 1e-15), ("d", "a", 1e-9)]
    if score != "gaussian-bic":
        table = (table > 0).astype(int)
    assert ("a", "d") not in evobn.learn(table, recipe, score=Sparse(score=score)).arcs
    result = evobn.learn(table, recipe, score=ArcPrior(score=score, probabilities=belief))
    assert ("a", "d") in result.arcs


def test_a_belief_about_an_unknown_variable_is_refused():
    with pytest.raises(evobn.EvobnError, match="Unknown variable 'z'"):
        evobn.learn(chain_table(), score=ArcPrior(probabilities=[("a", "z", 0.5)]))


@pytest.mark.parametrize(("states", "rows"), [(18, 1000), (30, 2500)])
def test_no_cap_of_another_score_hides_a_large_collider(states, rows):
    a, b = np.random.default_rng(0).integers(states, size=(2, rows))
    table = pd.DataFrame({"a": a, "b": b, "c": (a + b) % states})
    result = evobn.learn(table, discrete=list("abc"))
    (_, meeting), (_, other) = result.arcs
    assert meeting == other
    assert result.score > evobn.score([], table, discrete=list("abc")) + 1900


def test_a_prior_is_a_score_over_counts_only_if_its_score_is():
    assert isinstance(Sparse(score="bic").over_counts, evobn.Score)
    on_numbers = Sparse(score="gaussian-bic")
    assert on_numbers.over_counts is None
    assert not isinstance(on_numbers, evobn.Score)
