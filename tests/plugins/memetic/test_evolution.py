"""Partition crossover, mutation of regions, and the searches for parents that pay together."""

from itertools import pairwise, product

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn import Dag, Individual
from evobn_plugins.memetic import Climb, Ordering, PartitionCrossover, RegionMutation
from tests.support import chain_table, standard_network

INSURANCE = evobn.prepare(standard_network("insurance").sample(500, seed=0).iloc[:, :9])
quick = settings(derandomize=True, deadline=None, max_examples=40)


def begun(recipe, seed=0, table=INSURANCE, **options):
    return next(evobn.evolve(table, recipe, seed=seed, **options))


@quick
@given(st.integers(0, 9999))
def test_a_child_is_a_legal_mixture_no_worse_than_its_parent(seed):
    run = begun("ga", seed, population=2, max_parents=3)
    first, second = (run.repair(run.rng.random((9, 9)) - 0.75) for _ in range(2))
    child, _ = PartitionCrossover().cross(first, second, run)
    assert Dag(child.parents) == child
    assert all(
        own in pair for own, *pair in zip(child.parents, first.parents, second.parents, strict=True)
    )
    before, after = run.families.totals([first, child])
    assert after >= before


def test_a_child_keeps_the_good_half_of_each_parent():
    halves = [chain_table(3, seed=seed).add_prefix(side) for seed, side in enumerate("lr")]
    run = begun("ga", table=pd.concat(halves, axis=1), population=2)
    left, right = [(0, 1), (1, 2)], [(3, 4), (4, 5)]
    # Each has the other half's arcs pointing the other way, so a family alone would close a cycle.
    first = Dag.from_arcs(6, [*left, (4, 3), (5, 3)])
    second = Dag.from_arcs(6, [*right, (1, 0), (2, 0)])
    mixtures = [
        pair
        for pair in product(*zip(first.parents, second.parents, strict=True))
        if is_acyclic(pair)
    ]
    best = max(run.families.totals(list(map(Dag, mixtures))))
    children = PartitionCrossover().cross(first, second, run)
    assert run.families.totals(children) == pytest.approx([best, best])
    assert best > max(run.families.totals([first, second]))


def is_acyclic(parents):
    try:
        return bool(Dag(parents))
    except evobn.GraphError:
        return False


def test_pooling_gives_a_child_at_least_as_good_as_all_its_parents():
    run = begun("memetic", population=1)
    parents = [Individual(Ordering(run.rng.permutation(9).tolist())) for _ in range(6)]
    children = run.evaluate(run.apply(PartitionCrossover(pooled=True), parents))
    assert children[0].score >= max(one.score for one in run.evaluate(parents))


@pytest.mark.parametrize("law", ["log-uniform", "cauchy", "levy"])
def test_a_region_turns_a_whole_chain_round(law):
    run = begun("memetic", table=chain_table(8))
    chain, mutation = Ordering(range(8)), RegionMutation(law=law)
    assert run.recipe.representation.decode(chain, run).arcs == list(pairwise(range(8)))
    assert Ordering(range(7, -1, -1)) in {mutation.mutate(chain, run) for _ in range(300)}


@pytest.mark.parametrize(
    "step",
    [RegionMutation(), PartitionCrossover(), evobn.Via("orderings", Climb())],
    ids=lambda one: one.name,
)
def test_the_operators_improve_the_graphs_of_ga(step):
    ga = evobn.recipe("ga", population=10, generations=6)
    plain, helped = (
        evobn.learn(INSURANCE, ga.replace(vary=[*ga.vary, *more])) for more in ([], [step])
    )
    assert helped.operators.improved[step.name] > 0
    assert helped.score > plain.score


def noise(rows, columns, share=0.5):
    return pd.DataFrame(np.random.default_rng(0).random((rows, columns)) < share).add_prefix("n")


def test_parents_that_pay_only_all_together_are_found_by_the_joint_search():
    table, causes = noise(2000, 30), ["n1", "n2", "n3", "n4"]
    is_on = table[causes].all(axis=1)
    table["y"] = np.random.default_rng(1).random(2000) < np.where(is_on, 1, 0.5)
    assert sorted(evobn.learn(table).graph.predecessors("y")) == causes
    assert evobn.learn(table, **{"representation.joint": False}).graph.in_degree["y"] == 0


def test_a_parent_that_only_sums_up_the_true_ones_gives_way_to_them():
    table = noise(3000, 30)
    table["genotype"] = table["n1"].astype(int) + table["n2"]
    table["allele"] = np.where(table["n3"], table["n1"], table["n2"])
    result = evobn.learn(
        table,
        tiers=[[f"n{v}" for v in range(30)], ["genotype"], ["allele"]],
        **{"representation.joint": False},
    )
    assert "n3" in result.graph.predecessors("allele")


def test_xor_is_found_among_300_columns():
    table = noise(5000, 300)
    table["n150"] = table["n20"] ^ table["n299"]
    assert {end for arc in evobn.learn(table).arcs for end in arc} >= {"n20", "n150", "n299"}


def test_a_search_for_xor_that_is_cut_down_says_so(monkeypatch):
    monkeypatch.setattr("evobn.components.growth.WORK", 1e4)
    with pytest.warns(evobn.Notice, match="XOR, were sought among only"):
        evobn.learn(noise(200, 30))


def test_a_weak_parent_is_not_hidden_by_many_strong_children():
    rng = np.random.default_rng(0)

    def copy_of(source, share):
        return np.where(rng.random(5000) < share, source, rng.integers(2, size=5000))

    strong, weak, *others = rng.integers(2, size=(12, 5000))
    middle = np.where(rng.random(5000) < 0.1, weak, copy_of(strong, 0.6))
    children = {f"child {n}": copy_of(middle, 0.5) for n in range(14)}
    table = pd.DataFrame({"strong": strong, "weak": weak, "middle": middle, **children})
    table[[f"noise {n}" for n in range(10)]] = np.transpose(others)
    assert set(evobn.learn(table).graph.predecessors("middle")) == {"strong", "weak"}
