from collections import defaultdict
from functools import cache
from itertools import combinations, product

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn import Dag, GraphError
from evobn.kit import Constraints, cpdag


def is_acyclic(arcs):
    return nx.is_directed_acyclic_graph(nx.DiGraph(arcs))


def knowledge(size, **known):
    return Constraints.from_knowledge(range(size), [2] * size, **known)


@cache
def equivalence_classes():
    """Every DAG of four variables, grouped by skeleton and colliders."""
    classes = defaultdict(list)
    for choice in product(*[(None, pair, pair[::-1]) for pair in combinations(range(4), 2)]):
        arcs = set(filter(None, choice))
        if is_acyclic(list(arcs)):
            skeleton = frozenset(map(frozenset, arcs))
            colliders = frozenset(
                (a, b, c)
                for (a, c), (b, d) in product(arcs, arcs)
                if c == d and a < b and {a, b} not in skeleton
            )
            classes[skeleton, colliders].append(arcs)
    return list(classes.values())


def test_cpdag_is_the_union_of_its_class():
    assert len(equivalence_classes()) == 185
    for members in equivalence_classes():
        for arcs in members:
            assert set(cpdag(Dag.from_arcs(4, arcs)).arcs) == set().union(*members)


def test_cpdag_under_knowledge_is_the_union_of_the_members_that_obey_it():
    for members in equivalence_classes():
        arcs = members[0]
        for required in [*combinations(sorted(arcs), 1), *combinations(sorted(arcs), 2)]:
            obedient = [member for member in members if member >= set(required)]
            found = cpdag(Dag.from_arcs(4, arcs), knowledge(4, required=required))
            assert set(found.arcs) == set().union(*obedient)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 10_000))
def test_legal_moves_are_just_those_that_brute_force_finds(seed):
    rng = np.random.default_rng(seed)
    known = knowledge(6, required=[(0, 1)], forbidden=[(2, 3)], tiers=[[4], [5]], max_parents=2)
    dag = known.repair(rng.random((6, 6)) - 0.6)
    arcs = set(dag.arcs)

    def is_legal(candidate):
        small = max(sum(b == v for _, b in candidate) for v in range(6)) <= 2
        obedient = (0, 1) in candidate and not candidate & {(2, 3), (5, 4)}
        return small and obedient and is_acyclic(list(candidate))

    assert is_legal(arcs)
    absent = set(product(range(6), repeat=2)) - arcs
    assert set(dag.addable(known)) == {arc for arc in absent if is_legal(arcs | {arc})}
    assert set(dag.removable(known)) == {arc for arc in arcs if is_legal(arcs - {arc})}
    assert set(dag.reversible(known)) == {a for a in arcs if is_legal(arcs - {a} | {a[::-1]})}


def test_no_edit_makes_a_cycle():
    chain = Dag.from_arcs(3, [(0, 1), (1, 2)])
    for edit in (lambda: chain.add(2, 0), lambda: chain.add(0, 2).reverse(0, 2)):
        with pytest.raises(GraphError, match="cycle"):
            edit()
    with pytest.raises(GraphError, match="cycle"):
        Dag(((1,), (0,)))


def test_distances():
    assert evobn.distance([("A", "C"), ("B", "C")], [("A", "C"), ("C", "B")]).cpdag == 2
    turned = evobn.distance([("A", "B")], [("B", "A")])
    assert (turned.cpdag, turned.dag, turned.reversed, turned.skeleton) == (0, 1, 1, 0)
    apart = evobn.distance([("A", "B"), ("B", "C")], nx.DiGraph([("A", "B"), ("C", "D")]))
    assert (apart.added, apart.deleted, apart.dag) == (1, 1, 2)
    assert evobn.distance([("A", "C"), ("B", "C")], nx.path_graph("ACB")).cpdag == 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.integers(0, 9999))
def test_an_equivalence_class_extends_to_one_of_its_own_graphs(seed):
    free = Constraints.from_knowledge(range(8), [2] * 8)
    arcs = cpdag(free.repair(np.random.default_rng(seed).random((8, 8)) - 0.7)).arcs
    assert cpdag(evobn.Pdag.from_arcs(8, arcs).to_dag()).arcs == arcs
