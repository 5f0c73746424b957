from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import evobn
from evobn import Individual
from evobn_plugins.impea import (
    AddRemoveMutation,
    ContentMutation,
    Explore,
    Immortals,
    RobustCrossover,
    SetCrossover,
    SetMutation,
    Triplet,
    Triplets,
    Unrefuted,
)
from evobn_plugins.niching import archived
from tests.support import chain_table


def paper_run(columns=6, seed=0, **settings):
    recipe = evobn.recipe("impea-paper", **settings)
    return evobn.evolve(chain_table(columns), recipe, seed=seed).run


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    st.integers(0, 999),
    st.integers(2, 8),
    st.integers(0, 6),
    st.sampled_from(["triplets", "guided-triplets"]),
)
def test_no_operator_makes_an_invalid_triplet(seed, columns, most, name):
    run = paper_run(columns, seed, representation={"name": name, "min_nodes": 0, "max_nodes": most})
    individuals = [Individual(run.recipe.representation.random(run)) for _ in range(20)]
    operators = [ContentMutation(changes=1), AddRemoveMutation(rate=1), RobustCrossover(rate=1)]
    if name == "guided-triplets":
        operators += [SetCrossover(rate=1), SetMutation()]
    for operator in operators * 3:
        individuals = operator(individuals, run)
        for x, y, others in (one.genome for one in individuals):
            assert len({x, y, *others} & set(range(columns))) == len(others) + 2 <= most + 2
            assert x < y
            assert list(others) == sorted(others)


def test_the_wheel_has_five_swaps():
    run, pair = paper_run(), (Triplet(0, 1, (4,)), Triplet(2, 3, (5,)))
    spins = Counter(RobustCrossover().cross(*pair, run)[0] for _ in range(3000))
    expected = {(x, y, (4,)): 500 for x in (0, 1) for y in (2, 3)} | {(0, 1, (5,)): 1000}
    assert spins == pytest.approx(expected, rel=0.15)


def test_sizes_follow_their_schedules():
    run = paper_run(8, generations=6)
    triplets, sizes = Triplets(min_nodes=(0, 0, 2), max_nodes=(0, 3, 6, 6)), {}
    for generation in (0, 2, 4, 6):
        run.generation = generation
        sizes[generation] = triplets.sizes(run)
    assert sizes == {0: range(1), 2: range(4), 4: range(1, 7), 6: range(2, 7)}


def test_local_fitness_is_the_papers_formula():
    run, triplets = paper_run(), [Triplet(0, 2, (1,)), Triplet(0, 1, (2, 3))]
    accepted, rejected = run.fitness.test.evidence(triplets, run)
    critical = stats.chi2.isf(0.05, 36)
    expected = [accepted.p_value * 0.9, 0.05 * 0.8 * critical / rejected.statistic]
    assert run.fitness.evaluate(triplets, [], run) == pytest.approx(expected)


@pytest.mark.parametrize(("rules", "admitted"), [("paper", [1, 2]), ("all", [0, 1, 2])])
def test_the_three_rules(rules, admitted):
    table = chain_table(3).assign(d=lambda frame: frame.index % 2)
    run = evobn.evolve(table, "impea-paper").run
    triplets = [Triplet(0, 2, (1,)), Triplet(0, 3), Triplet(0, 3, (1,)), Triplet(0, 1)]
    Immortals(rules=rules)(list(map(Individual, triplets)), run)
    assert list(archived(run)) == [triplets[place] for place in admitted]
    Immortals(rules=rules, epsilon=0.99)([Individual(triplets[0])], run)
    assert triplets[0] in archived(run)


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("pc", {"alpha": 1.5}, "'alpha'"),
        ("impea-paper", {"representation.min_nodes": 5}, "exceeds max_nodes"),
        ("impea-paper", {"vary.add-remove-mutation.adding": [0.5, 2]}, "'adding'"),
        ("c-impea", {"edges": -1}, "'edges'"),
        ("ga", {"vary": [ContentMutation()]}, "'content-mutation'.*'dags'"),
        ("ga", {"solution": Unrefuted()}, "'unrefuted'.*'dags'"),
        ("ga", {"fitness": "g"}, "'g'.*'dags'"),
        ("impea-paper", {"vary": [Explore()]}, "'explore'.*'triplets'"),
        ("impea-paper", {"vary": ["breed"]}, "'breed'.*'triplets'"),
        ("p-impea", {"fitness": len}, "'guided-triplets'.*'objective'"),
    ],
)
def test_what_cannot_work_is_refused(name, changes, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.recipe(name, **changes)
