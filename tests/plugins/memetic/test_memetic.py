from functools import cache
from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.scoring.lists import Entries, best_entries, merged
from evobn_plugins.memetic.local_search import climb, new_walk, weigh_moves
from tests.support import public, standard_network

SIZE = 7


def random_lists(rng):
    """Random scores for random parent sets, and the lists made of them."""
    known = {(v, ()): -10.0 for v in range(SIZE)}
    for _ in range(60):
        child, *parents = rng.permutation(SIZE)[: rng.integers(2, 5)].tolist()
        known[child, tuple(sorted(parents))] = float(rng.integers(-12, 0))
    children, parents, _, _ = evobn.kit.Queries.of(list(known))
    return known, merged(SIZE, None, [Entries(children, parents, np.array(list(known.values())))])


def order_score(known, order):
    return sum(
        max(s for (v, own), s in known.items() if v == child and set(own) <= set(order[:place]))
        for place, child in enumerate(order)
    )


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(0, 10_000))
def test_kernels_equal_brute_force(seed):
    rng = np.random.default_rng(seed)
    known, lists = random_lists(rng)
    order = rng.permutation(SIZE)
    here = order_score(known, order)
    assert lists.scores[best_entries(lists, order)].sum() == here

    def gains(order, mover):
        rest = [v for v in order if v != mover]
        moved = [order_score(known, [*rest[:p], mover, *rest[p:]]) for p in range(SIZE)]
        return np.array(moved) - order_score(known, order)

    walk = new_walk(lists, order, seed)
    for mover in range(SIZE):
        weigh_moves(lists, walk, mover, np.inf)
        np.testing.assert_array_equal(walk.gains, gains(order, mover))
    can_gain = any(gains(order, mover).max() > 0 for mover in range(SIZE))
    assert order_score(known, climb(lists, walk, 50)) >= here + can_gain


@pytest.mark.parametrize("score", ["bic", "k2", "sparse"])
def test_it_finds_the_optimum_that_brute_force_finds(score):
    table = standard_network("insurance").sample(2000, seed=3).iloc[:, :6]
    evolution = evobn.evolve(table, score=score)
    result, run = evolution.finish(), evolution.run

    @cache
    def best(child, before):
        sets = [own for size in range(len(before) + 1) for own in combinations(before, size)]
        return max(run.local_score(child, own) for own in sets)

    orders = permutations(range(6))
    optimum = max(sum(best(v, frozenset(o[:p])) for p, v in enumerate(o)) for o in orders)
    assert result.score == pytest.approx(optimum, abs=1e-4)


def test_it_reaches_the_proven_optimum_of_alarm():
    result = evobn.learn(public("samples/alarm-20000.csv.gz"), score="bic", max_parents=3)
    assert result.score == pytest.approx(-218632.3157, abs=1e-3)


@pytest.mark.parametrize(
    ("sample", "best_known"), [("child", -62132.4), ("insurance", -67714.3), ("alarm", -53687.9)]
)
def test_it_reaches_the_best_known_scores(sample, best_known):
    assert (
        evobn.learn(public(f"samples/{sample}-5000.csv.gz"), score="bic").score > best_known - 0.1
    )


def test_copies_are_joined_once():
    i = np.arange(5000)
    assert len(evobn.learn(pd.DataFrame(dict.fromkeys("abc", i % 2))).arcs) == 2
    assert len(evobn.learn(pd.DataFrame(dict.fromkeys("ab", i[:1000] % 50))).arcs) == 1


@pytest.mark.parametrize("noise", [0, 40])
def test_xor_is_a_collider(noise):
    i = np.arange(400)
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(400, noise)))
    result = evobn.learn(table.assign(A=i % 2, B=i // 2 % 2, C=(i % 2) ^ (i // 2 % 2)))
    (first, meeting), (second, other) = result.arcs
    assert meeting == other
    assert {first, second, meeting} == set("ABC")


@pytest.mark.parametrize(
    ("columns", "frequencies", "most"), [(30, [1 / 15] * 15, 0), (120, [0.99, 0.01], 2)]
)
def test_noise_stays_unjoined(columns, frequencies, most):
    noise = np.random.default_rng(0).choice(len(frequencies), (100, columns), p=frequencies)
    assert len(evobn.learn(pd.DataFrame(noise)).arcs) <= most
