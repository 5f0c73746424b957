"""A genome has one score within a generation, and an operator gets only its own credit."""

import pytest

import evobn
from evobn import Individual
from evobn.testing import check_component
from evobn_plugins.ga import AddArc, DeleteArc
from evobn_plugins.memetic import Climb, Ordering, Orderings
from tests.support import chain_table, standard_network

ALARM = evobn.prepare(standard_network("alarm").sample(1000, seed=1))


class Copy(evobn.Mutation):
    def mutate(self, genome, run):
        return (
            type(genome)(list(genome)) if isinstance(genome, tuple) else evobn.Dag(genome.parents)
        )


class Trade(evobn.Crossover):
    def cross(self, first, second, run):
        return Ordering(second), Ordering(first)


@pytest.mark.parametrize("idle", [Copy(), Trade()], ids=lambda one: one.name)
@pytest.mark.parametrize("place", ["alone", "first", "last"])
def test_an_operator_that_makes_nothing_new_gets_no_credit(idle, place):
    steps = evobn.recipe("memetic").vary
    vary = {"alone": [idle], "first": [idle, *steps], "last": [*steps, idle]}[place]
    rows = evobn.learn(ALARM, vary=vary, generations=5).operators
    assert rows.calls[idle.name] == 5
    assert rows.improved[idle.name] == 0
    assert rows.assisted[idle.name] == 0 or (idle.name, place) == ("trade", "last")
    assert rows.improved["grow-parent-sets"] > 0


def test_a_harmful_step_is_not_credited_with_the_repair_after_it():
    class Scramble(evobn.Mutation):
        def mutate(self, ordering, run):
            return Ordering(run.rng.permutation(len(ordering)).tolist())

    recipe = evobn.recipe(
        start="hill-climb", population=1, vary=[Scramble(), Climb()], generations=4
    )
    rows = evobn.learn(ALARM, recipe).operators
    assert rows.improved["scramble"] == 0
    assert rows.improved["climb"] == rows.assisted["scramble"] > 0


def test_the_count_of_improvements_equals_a_count_by_hand():
    gains = []

    class Watched(AddArc):
        def mutate(self, dag, run):
            new = super().mutate(dag, run)
            before, after = run.families.totals([dag, new])
            gains.append(run.beats(after, before))
            return new

    result = evobn.learn(ALARM, "ga", vary=["tournament", Watched()], generations=5)
    assert result.operators.improved["watched"] == sum(gains) > 0


@pytest.mark.parametrize("name", ["memetic", "ccsa"])
def test_a_genome_has_one_score_alone_and_in_a_batch(name):
    seen = []

    class Probe(evobn.Operator):
        def __call__(self, individuals, run):
            draw = run.recipe.representation.random
            genome = individuals[0].genome
            (alone,) = run.evaluate([Individual(genome)])
            batch = run.evaluate([Individual(genome), *(Individual(draw(run)) for _ in range(7))])
            seen.append({run.evaluate(individuals)[0].score, alone.score, batch[0].score})
            return individuals

    recipe = evobn.recipe(name, generations=4)
    evobn.learn(ALARM, recipe.replace(vary=[Probe(), *recipe.vary, Probe()]))
    assert [len(scores) for scores in seen] == [1] * 8


def test_an_individual_kept_from_before_a_growth_is_scored_again():
    class Revive(evobn.Operator):
        def __call__(self, individuals, run):
            return [*individuals, run.state(self, lambda: individuals[-1].copy())]

    class Compare(evobn.Operator):
        def __call__(self, individuals, run):
            (fresh,) = run.evaluate([Individual(individuals[-1].genome)])
            assert fresh.score == individuals[-1].score
            return individuals

    result = evobn.learn(ALARM, vary=[Revive(), Compare()], generations=4)
    assert result.operators.calls["compare"] == 4


def test_operators_that_differ_in_a_parameter_get_a_row_each():
    vary = [AddArc(guidance=0), AddArc(guidance=1), DeleteArc(), DeleteArc()]
    rows = evobn.learn(chain_table(), "ga", vary=vary, generations=2).operators
    expected = {
        "add-arc(guidance=0.0)": 2,
        "add-arc(guidance=1.0)": 2,
        "delete-arc": 4,
        "elitism": 2,
    }
    assert rows.calls.to_dict() == expected


def test_a_representation_that_only_borrows_the_decoding_gets_the_growth():
    class Borrowed(evobn.Representation):
        genome = Ordering

        def random(self, run):
            return Orderings().random(run)

        def decode(self, genome, run):
            return Orderings().decode(genome, run)

    result = evobn.learn(ALARM, representation=Borrowed(), vary=[Climb()], generations=3)
    assert result.operators.calls["grow-parent-sets"] == 3
    assert max(degree for _, degree in result.graph.in_degree) > 1


def test_a_decoding_that_searches_fails_the_checks():
    class Drifting(evobn.Representation):
        genome = tuple

        def random(self, run):
            return (int(run.rng.integers(100)),)

        def decode(self, genome, run):
            size = len(run.data.variables)
            return run.constraints.assemble(run.rng.integers(size, size=(4, 2)).tolist())

    with pytest.raises(evobn.PluginError, match=r"'drifting'.* one genome two scores"):
        check_component(Drifting)
