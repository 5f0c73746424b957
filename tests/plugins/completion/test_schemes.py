import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtri

import evobn
from evobn_plugins.completion import SampledEm
from evobn_plugins.completion.available_cases import PairwiseBic
from tests.benchmarks.time_limit import simulated
from tests.support import chain_table, public, standard_network

CHAIN = [("a", "b"), ("b", "c"), ("c", "d")]


def with_holes(table, share, seed=1):
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)


def noise(rows, columns, states=2, chances=None):
    cells = np.random.default_rng(0).choice(states, (rows, columns), p=chances)
    return pd.DataFrame(cells).add_prefix("x")


def learn(table, recipe="memetic", completion=None, **options):
    return evobn.learn(table, evobn.recipe(recipe, completion=completion), threads=1, **options)


@pytest.mark.parametrize("completion", ["auto", "sampled-em", "available-cases"])
@pytest.mark.parametrize("recipe", ["memetic", "hill-climb"])
def test_every_scheme_finds_a_chain(recipe, completion):
    result = learn(with_holes(chain_table(4, 800), 0.1), recipe, completion)
    assert evobn.distance(result, CHAIN).skeleton == 0


@pytest.mark.parametrize("score", ["bic", "k2", "qnml"])
def test_any_score_will_do(score):
    result = learn(with_holes(chain_table(4), 0.3), score=score)
    assert (evobn.distance(result, CHAIN).skeleton, result.score_name) == (0, score)


@pytest.mark.parametrize("completion", ["auto", "sampled-em"])
def test_rounds_keep_every_row_and_cell_and_no_old_score(completion):
    table = chain_table(4, 400)
    table = table.mask(np.arange(400)[:, None] % 4 == np.arange(4))  # every row lacks a cell
    for run in evobn.evolve(table, evobn.recipe(completion=completion)):
        copies = run.data.codes.reshape(4, -1, 400)
        assert ((copies == run.table.codes[:, None]) | (run.table.codes[:, None] < 0)).all()
        assert (copies.min(), run.data.sample_size) == (0, pytest.approx(400))
        assert run.best.score == pytest.approx(evobn.score(run.result(), run.data))
    assert run.round > 1
    assert evobn.distance(run.result(), CHAIN).deleted == 0


@pytest.mark.parametrize("seen", [1, 4, 10])
@pytest.mark.parametrize("seed", range(3))
def test_a_column_that_is_hardly_seen_is_joined_to_nothing(seen, seed):
    table = noise(200, 3)
    table["x2"] = table.x2.where(table.index < seen)
    assert learn(table, seed=seed).arcs == []


@pytest.mark.parametrize(
    ("table", "share"),
    [
        (noise(100, 30), 0.3),
        (noise(500, 8, 3), 0.7),
        (noise(300, 10, 8), 0.3),
        (noise(1000, 12, chances=[0.98, 0.02]), 0.4),
    ],
    ids=["wide", "mostly holes", "many states", "rare states"],
)
def test_independent_columns_stay_unjoined(table, share):
    assert learn(with_holes(table, share)).arcs == []


def test_frequency_weights_give_draws_no_more_say():
    table = with_holes(noise(6000, 3), 0.5).value_counts(dropna=False).reset_index()
    assert learn(table, frequency_weights="count").arcs == []


def test_the_default_on_alarm():
    truth = standard_network("alarm")
    table = with_holes(truth.sample(1000), 0.3)
    default, baseline = learn(table), learn(table, completion="available-cases")
    assert evobn.distance(default, truth).skeleton < evobn.distance(baseline, truth).skeleton / 2
    filled, holes = default.network.impute(table), table.isna().to_numpy()
    assert (filled == truth.sample(1000)).to_numpy()[holes].mean() > 0.85


def test_sampled_em_stops_by_patience_or_its_cap():
    table = with_holes(chain_table(2), 0.1)
    patient = learn(table, "hill-climb", SampledEm(patience=3), required=[("a", "b")])
    assert patient.history["round"].max() == 3
    assert learn(table, completion=SampledEm(rounds=2)).history["round"].max() == 2


def test_a_few_holes_take_two_rounds():
    result = learn(with_holes(chain_table(4, 2000), 0.005))
    assert (result.history["round"].max(), evobn.distance(result, CHAIN).cpdag) == (2, 0)


def test_one_seed_gives_one_result():
    table = with_holes(chain_table(6), 0.3)
    one, other = learn(table), evobn.learn(table[table.columns[::-1]], threads=2)
    assert (one.arcs, one.score) == (other.arcs, other.score)


def test_knowledge_holds():
    knowledge = {"required": [("d", "a")], "forbidden": [("a", "b"), ("b", "a")], "max_parents": 1}
    result = learn(with_holes(chain_table(4), 0.3), **knowledge)
    assert ("d", "a") in result.arcs
    assert not set(knowledge["forbidden"]) & set(result.arcs)
    assert max(dict(result.graph.in_degree).values()) == 1


@pytest.mark.parametrize("generations", [0, 1, 2, 7])
def test_the_rounds_share_the_recipes_limit(generations):
    recipe = evobn.recipe("ga", population=6, stop=evobn.Stop(generations=generations))
    result = evobn.learn(with_holes(chain_table(4), 0.2), recipe)
    assert result.history.generation.max() <= generations


def test_a_halt_anywhere_leaves_a_graph_and_its_score():
    table = with_holes(chain_table(3, 200), 0.2)
    for checks in (0, 1, 3, 10, 25, 50, 80, 120):
        evolution = evobn.evolve(table, threads=1)
        clock, left = evolution.run.clock, iter(range(checks))

        def check(clock=clock, left=left):
            if next(left, None) is None:
                clock.interrupt()
            type(clock).check(clock)

        clock.check = check
        result = evolution.finish()
        assert result.score == pytest.approx(evobn.score(result, evolution.run.table))


def test_a_checkpoint_resumes_between_rounds(tmp_path):
    table = with_holes(chain_table(5), 0.3)
    next(run for run in evobn.evolve(table, checkpoint=tmp_path / "c") if run.round == 2)
    resumed, whole = evobn.learn(table, checkpoint=tmp_path / "c"), evobn.learn(table)
    assert (resumed.arcs, resumed.score) == (whole.arcs, whole.score)


def test_tests_of_independence_get_no_filled_cells():
    with pytest.raises(evobn.RecipeError, match=r"'auto' does not fit.*filled cells"):
        evobn.recipe("pc", completion="auto")
    result = learn(with_holes(chain_table(4, 2000), 0.1), "pc", "available-cases")
    assert evobn.distance(result, CHAIN).skeleton == 0


def test_holes_that_depend_on_another_column_are_noticed():
    table = with_holes(noise(600, 5), 0.05, seed=2)
    table["x1"] = table.x1.mask((table.x3 == 1) & (table.index % 3 == 0))
    with pytest.warns(evobn.Notice, match="depends on another column: 'x1' on 'x3'\\."):
        learn(table)


def test_random_holes_in_a_wide_table_are_not():
    result = learn(with_holes(noise(200, 80, 3), 0.05), completion="available-cases")
    assert not any("depends" in notice for notice in result.notices)


def test_the_votes_need_no_option():
    result = evobn.learn(public("real/house-votes-84.data"))
    assert result.graph.to_undirected().has_edge("Class", "physician-fee-freeze")
    assert any("depends on another column" in notice for notice in result.notices)


@pytest.mark.parametrize("score", ["bic", "cg-bic"])
def test_the_order_of_the_rows_changes_nothing(score):
    table = chain_table(5, 150)
    table = with_holes(table.assign(e=table.e + np.linspace(0, 1, 150)), 0.3)
    given, shuffled = (learn(t, score=score) for t in (table, table.sample(frac=1, random_state=0)))
    assert shuffled.arcs == given.arcs
    assert list(shuffled.history.best) == pytest.approx(list(given.history.best))


def test_the_shuffled_votes_give_the_same_graph():
    votes = pd.read_csv(public("real/house-votes-84.data"), na_values="?")
    assert evobn.learn(votes.sample(frac=1, random_state=0)).arcs == evobn.learn(votes).arcs


def test_later_rounds_take_out_the_arcs_that_regressions_made_up():
    table, arcs = simulated(600, 14, is_measured=True, missing=0.4)
    table[["p", "q"]] = noise(600, 2)  # with categories, the first round draws the holes blindly
    evolution = evobn.evolve(table, score="cg-bic", threads=1)
    first = [run.result() for run in evolution if run.round == 1][-1]
    assert evobn.distance(evolution.finish(), arcs).added < evobn.distance(first, arcs).added / 2


@pytest.mark.parametrize("recorded", [np.positive, np.exp])
def test_the_first_round_on_measurements_makes_up_hardly_an_arc(recorded):
    table, arcs = simulated(1000, 60, is_measured=True, missing=0.2)
    for run in evobn.evolve(recorded(table), threads=1):
        if run.generation == 2:
            break
    errors = evobn.distance(run.result(), arcs)
    assert run.round == 1
    assert errors.added + errors.deleted < len(arcs) / 20


def test_pairwise_lines_gain_what_gaussian_bic_does_if_nothing_is_missing():
    table, arcs = simulated(300, 5, is_measured=True, missing=0)
    table = ndtri((table.rank() - 0.5) / 300)
    pairwise, whole = (
        evobn.score(arcs, table, score) - evobn.score([], table, score)
        for score in (PairwiseBic(), "gaussian-bic")
    )
    assert pairwise == pytest.approx(whole, abs=0.1)


def test_a_run_on_measurements_resumes_from_its_first_round(tmp_path):
    table, _ = simulated(300, 6, is_measured=True, missing=0.2)
    options = {"score": "gaussian-bic", "threads": 1}
    next(iter(evobn.evolve(table, checkpoint=tmp_path / "run", **options)))
    resumed = evobn.learn(table, checkpoint=tmp_path / "run", **options)
    assert resumed.arcs == evobn.learn(table, **options).arcs
