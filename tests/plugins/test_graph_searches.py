from itertools import pairwise

import pytest

import evobn
from evobn_plugins.selection import Elitism, Fittest, Roulette, Tournament
from tests.support import chain_table, standard_network


@pytest.mark.parametrize("recipe", ["ga", "hill-climb"])
def test_a_chain_is_found(recipe):
    assert evobn.distance(evobn.learn(chain_table(), recipe), pairwise("abcdef")).skeleton == 0


def test_hill_climbing_ends_where_no_single_move_gains():
    table = standard_network("child").sample(500)
    *_, run = evobn.evolve(table, evobn.recipe("hill-climb", tenure=0), score="bic")
    dag, known = run.best.graph, run.constraints
    moved = [dag.add(*arc) for arc in dag.addable(known)]
    moved += [dag.remove(*arc) for arc in dag.removable(known)]
    moved += [dag.reverse(*arc) for arc in dag.reversible(known)]
    assert max(run.families.totals(moved)) < run.best.score + 1e-5


def test_tabu_moves_get_past_the_first_summit():
    table = standard_network("insurance").sample(2000)
    greedy = evobn.learn(table, evobn.recipe("hill-climb", tenure=0), score="bic")
    assert evobn.learn(table, "hill-climb", score="bic").score > greedy.score


def test_the_best_graph_ever_seen_is_returned_without_elitism():
    wild = evobn.recipe("ga", population=6, mutation=1, generations=40, survive=[Elitism(elites=0)])
    evolution = evobn.evolve(chain_table(), wild)
    leaders = [max(one.score for one in run.population) for run in evolution]
    assert leaders[-1] < max(leaders) == pytest.approx(evolution.finish().score)


def scored(*scores, born=0):
    return [evobn.Individual((s,), s, born=born).ranked(s) for s in scores]


@pytest.fixture
def run():
    return next(evobn.evolve(chain_table(), evobn.recipe("ga", population=3)))


@pytest.mark.parametrize("selection", [Roulette(), Tournament()])
def test_selection_favours_the_best_of_negative_scores(selection, run):
    draws = [selection(scored(-10.0, -20.0, -30.0), run) for _ in range(200)]
    assert {len(draw) for draw in draws} == {3}
    picks = [one.score for draw in draws for one in draw]
    assert picks.count(-10) > picks.count(-20) > picks.count(-30) > 0


def test_survival(run):
    run.generation = 1
    everyone = scored(-1.0, -2.0, -9.0) + scored(-1.0, -5.0, -6.0, born=1)
    assert [one.score for one in Fittest()(everyone, run)] == [-1, -1, -2]
    assert [one.score for one in Fittest(distinct=True)(everyone, run)] == [-1, -2, -5]
    assert [one.score for one in Elitism(elites=1)(everyone, run)] == [-1, -1, -5]
