"""`check_component` catches each kind of fault, and says which component has it."""

import itertools
import random
import threading
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pytest
from pydantic import Field, PrivateAttr

import evobn
from evobn import Dag
from evobn.testing import check_component
from tests.support import chain_table


class DagMutation(evobn.Mutation):
    genome = Dag

    def mutate(self, dag, run):
        return self.with_arc(dag, run, run.rng.integers(len(dag)))

    def with_arc(self, dag, run, child):
        return run.constraints.assemble([((child + 1) % 6, child % 6), *dag.arcs])


class IgnoresKnowledge(DagMutation):
    def mutate(self, dag, run):
        return dag.remove(*dag.arcs[0]) if dag.arcs else dag


class TrustsTooMuch(DagMutation):
    def mutate(self, dag, run):
        return Dag.trusted(((2, 1), *[()] * 6))


class ForgetsItsGenome(evobn.Mutation):
    def mutate(self, dag, run):
        return run.constraints.assemble(dag.arcs)


class WritesInPlace(DagMutation):
    def __call__(self, individuals, run):
        for one in individuals:
            one.genome = self.mutate(one.genome, run)
        return individuals


class RanksInPlace(evobn.Operator):
    def __call__(self, individuals, run):
        for one in individuals:
            one.fitness.values = (0,)
        return individuals


class PushesInPlace(evobn.Operator):
    def __call__(self, individuals, run):
        for one in individuals:
            one.attachments.get("speed", np.zeros(2))[0] += 1
        return [one.attach(speed=np.zeros(2)) for one in individuals]


class KeepsTheOldScore(DagMutation):
    def __call__(self, individuals, run):
        twins = [one.copy() for one in individuals]
        for twin in twins:
            twin.genome = self.mutate(twin.genome, run)
        return twins


class WritesOnTheTable(evobn.Operator):
    def __call__(self, individuals, run):
        run.data.codes[0, :20] = 0
        return individuals


class CountsOnItself(DagMutation):
    _calls: int = PrivateAttr(0)

    def mutate(self, dag, run):
        self._calls += 1
        return dag


class UsesRandom(DagMutation):
    def mutate(self, dag, run):
        return self.with_arc(dag, run, random.randrange(6))


class UsesNumpyRandom(DagMutation):
    def mutate(self, dag, run):
        return self.with_arc(dag, run, np.random.randint(6))  # noqa: NPY002


class UsesItsOwnGenerator(DagMutation):
    def mutate(self, dag, run):
        return self.with_arc(dag, run, np.random.default_rng().integers(6))


class RemembersInTheCache(DagMutation):
    def mutate(self, dag, run):
        return self.with_arc(dag, run, next(run.cache("turns", itertools.count)))


class HoldsAFunction(DagMutation):
    shape: Callable = abs


class LosesAField(DagMutation):
    size: int = 1

    def describe(self):
        return {"name": self.name, "size": 2}


class HoldsALock(DagMutation):
    lock: object = Field(default_factory=threading.Lock)


class ReadsRowOrder(evobn.Score):
    def local(self, counts):
        return float(counts[:, 0] @ np.arange(len(counts)))


class ReadsTheBatch(evobn.Score):
    def batch(self, tables):
        return -tables.configurations / len(tables)


class CutsTooMuch(evobn.Score):
    def local(self, counts):
        return counts.max(axis=1).sum()

    def most_configurations(self, states, size, floor):
        return np.full(len(states), 2.0)


class ReturnsNan(evobn.Score):
    def local(self, counts):
        return np.nan


class ScalesByTheBatch(evobn.IndependenceTest):
    def statistics(self, tables):
        return np.full(len(tables), len(tables))


class Numbers(evobn.Representation):
    genome = int

    def random(self, run):
        return int(run.rng.integers(100))

    def decode(self, genome, run):
        return run.constraints.required


class DecodesFreely(Numbers):
    def decode(self, genome, run):
        return Dag.from_arcs(len(run.data.variables))


class DecodesACycle(Numbers):
    def decode(self, genome, run):
        return Dag.trusted(((1,), (0,), *run.constraints.required.parents[2:]))


class Lists(Numbers):
    genome = list

    def random(self, run):
        return [1]


@dataclass(eq=False)
class Opaque:
    number: int


class Opaques(Numbers):
    genome = Opaque

    def random(self, run):
        return Opaque(1)


class KnowsNoNeighbours(Numbers):
    def neighbours(self, individuals, others, run):
        return np.zeros(len(individuals), bool)


class SolvesFreely(evobn.Solution):
    def solve(self, run):
        return Dag.from_arcs(len(run.data.variables))


class SolvesByLot(evobn.Solution):
    def solve(self, run):
        return run.repair(run.rng.random(run.constraints.allowed.shape))


class FillsInPlace(evobn.Completion):
    def next_round(self, run):
        run.table.codes[run.table.codes < 0] = 0
        return None if run.round else evobn.Round(run.table, run.fitness, run.stop)


class SeedsFreely(evobn.Start):
    def begin(self, run):
        return evobn.Beginning(seeds=(Dag.from_arcs(len(run.data.variables)),))


class FiresByLot(evobn.Trigger):
    def __call__(self, run):
        return random.random() < 0.5


class StopsBadly(evobn.StopRule):
    def reason(self, run):
        return run.history[5]


FAULTS = {
    IgnoresKnowledge: "'knowledge'.*lacks the required arc",
    TrustsTooMuch: "ascending order",
    ForgetsItsGenome: "'validity', with the representation '(?!dags).*no attribute 'arcs'",
    WritesInPlace: "changed an individual",
    RanksInPlace: "changed an individual",
    PushesInPlace: "changed an individual",
    KeepsTheOldScore: "score is not that of its genome",
    WritesOnTheTable: "changed the table|read-only",
    CountsOnItself: "changed during the run",
    UsesRandom: "'seed'.*global random generator",
    UsesNumpyRandom: "'seed'.*global random generator",
    UsesItsOwnGenerator: "'seed'.*two results for one seed",
    RemembersInTheCache: "'checkpoint'.*went another way",
    HoldsAFunction: "'toml'.*cannot be read back",
    LosesAField: "'toml'.*size=2",
    ReadsRowOrder: "order of the rows",
    ReadsTheBatch: "alone and in a batch",
    CutsTooMuch: "most_configurations",
    ReturnsNan: "returned nan",
    ScalesByTheBatch: "alone and in a batch",
    DecodesFreely: "'knowledge'.*lacks the required arc",
    DecodesACycle: "cycle",
    Lists: "hash",
    Opaques: "not equal to their own copies",
    KnowsNoNeighbours: "neighbours",
    SolvesFreely: "'knowledge'.*lacks the required arc",
    SolvesByLot: "'seed'.*asked early",
    FillsInPlace: "changed the table|read-only",
    SeedsFreely: "'knowledge'.*lacks the required arc",
    FiresByLot: "'seed'.*global random generator",
    StopsBadly: "raised IndexError",
}


@pytest.mark.parametrize("faulty", FAULTS, ids=lambda faulty: faulty.name)
def test_a_fault_is_caught_and_its_component_is_named(faulty):
    with pytest.raises(evobn.PluginError, match=FAULTS[faulty]) as caught:
        check_component(faulty)
    assert repr(faulty.name) in str(caught.value)


def test_what_cannot_be_pickled_is_caught():
    with pytest.raises(evobn.PluginError, match="'holds-alock' cannot be pickled"):
        check_component(HoldsALock, skip=["toml"])


def test_sound_components_pass_and_a_check_can_be_skipped():
    check_component(Numbers)
    check_component(evobn.Greedy(DagMutation(rate=0.5)))
    check_component(HoldsAFunction, skip="toml")
    with pytest.raises(evobn.RecipeError, match="Did you mean 'toml'"):
        check_component(HoldsAFunction, skip=["tom"])


def test_an_operator_for_a_new_genome_asks_for_a_recipe_and_is_checked_in_it():
    class Step(evobn.Mutation):
        genome = int

        def mutate(self, number, run):
            return number + 1 if number < 50 else "many"

    with pytest.raises(evobn.RecipeError, match="pass one as `recipe`"):
        check_component(Step)
    for fitness in ("bic", abs):
        recipe = evobn.Recipe(representation=Numbers(), fitness=fitness)
        with pytest.raises(evobn.PluginError, match="'step' made 'many'"):
            check_component(Step, recipe, chain_table())


def test_the_callers_data_is_left_alone():
    data = evobn.prepare(chain_table())
    before = data.codes.copy()
    with pytest.raises(evobn.PluginError):
        check_component(WritesOnTheTable, data=data)
    assert (data.codes == before).all()
