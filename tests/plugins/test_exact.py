"""The exact search against brute force, and its bounds against the scores that they bound."""

from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.kit import Counter, Queries
from evobn_plugins.scores import Adaptive, ArcPrior, Sparse
from tests.support import chain_table, standard_network

TABLE = standard_network("insurance").sample(600, seed=5).iloc[:, :6]
A, B, C, D = TABLE.columns[:4]
KNOWLEDGE = {"required": [(D, A)], "forbidden": [(B, C), (C, B)], "max_parents": 2}


def subsets(members):
    return [own for size in range(len(members) + 1) for own in combinations(members, size)]


def brute_force(run):
    known = run.knowledge

    @cache
    def best(child, before):
        legal = [
            own
            for own in subsets(sorted(before))
            if len(own) <= known.max_parents
            and set(known.required.parents[child]) <= set(own)
            and known.allowed[list(own), child].all()
        ]
        return max((run.local_score(child, own) for own in legal), default=-np.inf)

    orders = permutations(range(len(known.names)))
    return max(sum(best(v, frozenset(o[:p])) for p, v in enumerate(o)) for o in orders)


@pytest.mark.parametrize("knowledge", [{}, KNOWLEDGE], ids=["free", "known"])
@pytest.mark.parametrize(
    "score", ["sparse", "bic", "k2", "qnml", ArcPrior(probabilities=[(A, C, 0.999)])], ids=str
)
def test_it_finds_what_brute_force_finds(score, knowledge):
    evolution = evobn.evolve(TABLE, "exact", score=score, start=[], **knowledge)
    result = evolution.finish()
    assert result.stopped == "the optimum is proven"
    assert result.score == pytest.approx(brute_force(evolution.run), abs=1e-5)


@pytest.mark.parametrize("score", ["bge", "cg-bic"])
def test_it_takes_scores_on_numbers(score):
    numbers = np.random.default_rng(0).normal(size=(100, 5)).cumsum(axis=1)
    table = pd.DataFrame(numbers).assign(sign=numbers[:, 2] > 0).astype(float)
    evolution = evobn.evolve(table, "exact", score=score, start=[])
    assert evolution.finish().score == pytest.approx(brute_force(evolution.run), abs=1e-5)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 7, 300]),
    st.sampled_from([Sparse(), Adaptive(even=(0.5, 200), centred=(3,)), Adaptive(centred=())]),
)
def test_no_family_scores_above_its_ceiling(seed, rows, score):
    rng = np.random.default_rng(seed)
    cells = (rng.random((rows, 7)) ** 3 * rng.integers(1, 6, 7)).astype(int)
    data = evobn.prepare(np.maximum(cells, cells[:, :1] % 2), discrete=range(7))
    queries = Queries.of([(v, own) for v in range(7) for own in subsets(np.delete(range(7), v))])
    assert (score.ceiling(Counter(data))(queries) >= score.bind(data)(queries)).all()


def test_the_ceilings_are_tight_across_blocks_of_sets():
    data = evobn.prepare(standard_network("child").sample(300).iloc[:, :12])
    queries = Queries.of([(5, own) for own in subsets([0, 1, 3, 7, 9, 10, 11])])
    slack = Sparse().ceiling(Counter(data))(queries) - Sparse().bind(data)(queries)
    assert slack.min() > 0
    assert np.median(slack[queries.sizes() >= 6]) < 5


def test_a_search_that_is_cut_short_keeps_a_graph_and_claims_no_proof():
    evolution = evobn.evolve(chain_table(), "exact")
    next(evolution).clock.interrupt()
    result = evolution.finish()
    assert (result.stopped, len(result.arcs)) == ("interrupted", 5)


def test_too_many_variables_and_holes_are_refused():
    with pytest.raises(evobn.RecipeError, match="at most 25 variables, and the table has 26"):
        evobn.evolve(chain_table(26), "exact")
    with pytest.raises(evobn.RecipeError, match="without holes"):
        evobn.evolve(chain_table().mask(np.eye(500, 6, dtype=bool)), "exact")
