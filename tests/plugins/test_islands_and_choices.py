"""Islands, choices among operators, annealing, and operators for another genome."""

from collections import Counter

import numpy as np
import pytest

import evobn
from evobn import Individual
from evobn_plugins.choosing import Bandit, OneOf
from evobn_plugins.ga import AddArc, DeleteArc, SwapFamilies
from evobn_plugins.islands import Islands
from evobn_plugins.memetic import Climb, Relocate
from tests.support import chain_table, standard_network

TABLE = chain_table()
CHILD = evobn.prepare(standard_network("child").sample(1000))


def test_islands_reach_the_summit():
    assert evobn.learn(CHILD, "islands").score == pytest.approx(evobn.learn(CHILD).score)


@pytest.mark.parametrize("migrants", [0, 2])
def test_migrants_carry_a_graph_to_an_island_of_another_genome(migrants):
    idle = evobn.Recipe(population=4)
    islands = Islands(recipes=["memetic", idle, "ccsa"], migrants=migrants, interval=2)
    *_, run = evobn.evolve(CHILD, "islands", vary=[islands], generations=4, score="bic")
    strong, weak = (run.scope((islands, n), recipe=islands.recipes[n]) for n in range(2))
    assert len(weak.population) == 4
    assert all(isinstance(one.genome, evobn.Dag) for one in weak.population)
    assert (weak.best.score == pytest.approx(strong.best.score, rel=1e-3)) == bool(migrants)


def test_islands_resume_and_take_holes(tmp_path):
    table = TABLE.mask(np.random.default_rng(0).random(TABLE.shape) < 0.1)
    recipe = evobn.recipe("islands", recipes=["memetic-quick", "hill-climb"])
    assert evobn.Recipe.from_toml(recipe.to_toml()) == recipe
    for run in evobn.evolve(table, recipe, checkpoint=tmp_path / "run"):
        if run.generation == 5:
            break
    resumed = evobn.learn(table, recipe, checkpoint=tmp_path / "run")
    assert list(resumed.history["best"]) == list(evobn.learn(table, recipe).history["best"])
    assert len(resumed.arcs) == 5


@pytest.mark.parametrize(
    ("island", "message"),
    [("p-impea", "cannot stand for one"), (evobn.recipe("ga", fitness="k2"), "names its own")],
)
def test_an_island_that_cannot_trade_is_refused(island, message):
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.recipe("islands", recipes=["memetic", island])


class Tag(evobn.Operator):
    tag: str

    def __call__(self, individuals, run):
        return [one.attach(tag=self.tag) for one in individuals]


def test_a_choice_follows_its_weights_and_keeps_the_order():
    run = next(evobn.evolve(TABLE, "ga", population=2000))
    choice = OneOf([Tag(tag="a"), Tag(tag="b"), Tag(tag="c")], weights=[3, 1, 0])
    children = run.apply(choice, run.population)
    assert [one.genome for one in children] == [one.genome for one in run.population]
    assert Counter(one.attachments["tag"] for one in children) == pytest.approx(
        {"a": 1500, "b": 500}, rel=0.1
    )
    pairs = run.apply(OneOf([Tag(tag="a"), SwapFamilies()]), run.population)
    assert all(a.attachments == b.attachments for a, b in zip(pairs[::2], pairs[1::2], strict=True))
    with pytest.raises(evobn.RecipeError, match="Give 2 weights"):
        OneOf([AddArc(), DeleteArc()], weights=[1])


def test_a_bandit_learns_which_operator_pays_and_logs_its_weights():
    bandit = Bandit([AddArc(), DeleteArc()])
    history = evobn.learn(CHILD, "ga", vary=["tournament", bandit], generations=12).history
    adding, deleting = history["weight of add-arc"][1:], history["weight of delete-arc"][1:]
    np.testing.assert_allclose(adding + deleting, 1)
    assert adding.iloc[0] == 0.5
    assert 0.5 < adding.iloc[1:].min() <= adding.max() <= 0.9


class Loses(evobn.Mutation):
    def mutate(self, genome, run):
        return (genome[0] - 2,)


class Levels(evobn.Representation):
    genome = tuple

    def random(self, run):
        return (0,)


@pytest.mark.parametrize(("generation", "temperature"), [(0, 8), (5, 2), (10, 0.5)])
def test_annealing_accepts_a_loss_by_metropolis_rule(generation, temperature):
    recipe = evobn.Recipe(representation=Levels(), fitness=sum, stop=evobn.Stop(generations=10))
    run = evobn.evolve(None, recipe).run
    run.generation = generation
    kept = run.apply(
        evobn.Annealing(Loses(), hot=8, cold=0.5), [Individual((0,)) for _ in range(3000)]
    )
    assert np.mean([one.score < 0 for one in kept]) == pytest.approx(
        np.exp(-2 / temperature), abs=0.03
    )


def test_via_brings_an_operator_for_graphs_to_orderings():
    via = evobn.Via("dags", "tabu")
    result = evobn.learn(CHILD, vary=[via], generations=3, population=2)
    assert result.operators.improved["via"] > 0
    assert evobn.Recipe.from_toml(evobn.recipe(vary=[via]).to_toml()).vary == (via,)


def test_via_leaves_alone_whom_its_operator_does():
    run = next(evobn.evolve(TABLE, "ga", population=5))
    assert run.apply(evobn.Via("orderings", Relocate(rate=0)), run.population) == run.population


def test_via_refuses_what_cannot_fit():
    with pytest.raises(evobn.RecipeError, match="works on Ordering genomes"):
        evobn.recipe("ga", vary=[evobn.Via("dags", Climb())])
    with pytest.raises(evobn.RecipeError, match="does not go to and from graphs"):
        evobn.recipe("ga", vary=[evobn.Via("triplets", "content-mutation")])
