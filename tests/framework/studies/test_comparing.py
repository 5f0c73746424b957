import numpy as np
import pandas as pd
import pytest
from numba.core.compiler_lock import global_compiler_lock

import evobn
from evobn.studies.sources import source_of
from tests.support import chain_table

TABLE = chain_table(6, 300)
CHAIN = list(zip("abcde", "bcdef", strict=True))
GA = evobn.recipe("ga", population=10, stagnation=3)


def compare(recipes, data=TABLE, **options):
    return evobn.compare(data, recipes, **{"seeds": 2, "workers": 0, **options})


class FailsOnSeedOne(evobn.Mutation):
    def mutate(self, genome, run):
        return genome if run.settings.seed != 1 else 1 / 0


class Gambler(evobn.Solution):
    def solve(self, run):
        run.local_score(0, run.rng.choice(range(1, 6), 3, replace=False).tolist())
        return run.best_graph


def test_a_run_is_the_one_that_learn_makes_judged_by_one_score():
    recipes = {
        "k2": GA.replace(fitness="k2"),
        "gambler": GA.replace(solution=Gambler()),
        "parisian": evobn.recipe("p-impea", population=10),
    }
    study = compare(recipes, holdout=0, judge="bic", truth=CHAIN)
    assert len(study.table) == 6
    for row in study.table.itertuples():
        alone = evobn.learn(TABLE, recipes[row.recipe], seed=row.seed)
        assert set(study.arcs["data", row.recipe, row.seed]) == set(alone.arcs)
        assert row.score == pytest.approx(evobn.score(alone.graph, TABLE, "bic"))
        assert row.cpdag_errors == evobn.distance(alone, CHAIN).cpdag
        assert (row.evaluations, row.families) == (
            alone.spent["evaluations"],
            alone.spent["families"],
        )
    first = next(iter(evobn.evolve(TABLE, recipes["k2"]))).best_graph
    arcs = [("abcdef"[a], "abcdef"[b]) for a, b in first.arcs]
    assert study.curves["score"][0] == pytest.approx(evobn.score(arcs, TABLE, "bic"))


def test_held_out_likelihood_is_the_mean_over_unseen_rows():
    train, test = pd.DataFrame({"a": list("xyyy" * 1000)}), pd.DataFrame({"a": list("xxy")})
    (held_out,) = compare(GA, train, test=test, seeds=1).table["held_out"]
    assert held_out == pytest.approx(np.log([0.25, 0.25, 0.75]).mean(), abs=0.01)


@pytest.mark.parametrize("weights", [{}, {"frequency_weights": "n"}])
def test_a_split_loses_and_shares_no_observation(weights):
    table = TABLE.assign(n=3) if weights else TABLE
    source = source_of(table, 0, 0.25, None, None, weights)
    sample = source.draw(0)

    def counts(data):
        return np.bincount(np.ravel_multi_index(data.codes, [3] * 6), data.weights, 3**6)

    np.testing.assert_array_equal(
        counts(sample.train) + counts(sample.test), counts(source.content)
    )
    assert sample.test.sample_size / source.content.sample_size == pytest.approx(0.25, abs=0.05)
    assert source.draw(1).train.fingerprint != sample.train.fingerprint


def test_a_bif_file_gives_rows_and_the_truth(tmp_path):
    evobn.fit(CHAIN, TABLE).save(tmp_path / "chain.bif")
    empty = evobn.Recipe(name="empty", population=1, start=[], stop=evobn.Stop(generations=0))
    study = compare(["memetic", empty], tmp_path / "chain.bif", rows=2000, seeds=3)
    means = study.means().set_index(["data", "recipe"]).loc["chain"]
    assert list(means["skeleton_errors"]) == [0, 5]
    assert study.table["score"].nunique() == 6
    (test,) = study.tests("held_out", baseline="empty").itertuples()
    assert test.low > 0
    assert test.p_adjusted < 0.01


def test_a_budget_outlasts_the_recipes_own_stop_rule():
    table = compare(GA, evaluations=500).table
    assert table["evaluations"].between(500, 510).all()
    assert set(table["stopped"]) == {"budget spent"}


def test_a_run_that_stops_short_of_its_budget_is_pointed_out():
    with pytest.warns(evobn.Notice, match="'ga' ended with less than 90%"):
        table = compare(GA, evaluations=5000, own_stop=True).table
    assert set(table["stopped"]) == {"stagnation reached 3"}
    assert list(table["budget_used"]) == list(table["evaluations"] / 5000)


def test_a_budget_that_cannot_be_spent_still_ends():
    table = compare(GA.replace(vary=()), families=10**6, seeds=1).table
    assert table["stopped"][0].startswith("no families spent")


def test_a_budget_of_work_halts_inside_a_generation():
    class Spendthrift(evobn.Operator):
        def __call__(self, individuals, run):
            for _ in range(1000):
                run.evaluate([evobn.Individual(individuals[0].genome)])
            return individuals

    assert set(compare(GA.replace(vary=[Spendthrift()]), evaluations=50).table["evaluations"]) == {
        50
    }


def test_the_clock_stands_still_while_a_kernel_compiles():
    readings = []

    class Compiles(evobn.Operator):
        def __call__(self, individuals, run):
            with global_compiler_lock:
                readings.append((run.clock.seconds, sum(range(10_000)), run.clock.seconds))
            return individuals

    compare(GA.replace(vary=[Compiles()]), seeds=1)
    assert readings
    assert all(before == after for before, _, after in readings)


def test_a_grid_multiplies_the_recipes():
    grid = {"population": [4, 6], "ga:mutation": [0.1, 0.5], "generations": [1]}
    table = compare(["ga", "memetic"], grid=grid, seeds=[7]).table
    assert list(table["recipe"]) == [
        *(f"ga population={p} mutation={m}" for p in (4, 6) for m in (0.1, 0.5)),
        "memetic population=4",
        "memetic population=6",
    ]
    assert list(table["population"]) == [4, 4, 6, 6, 4, 6]
    assert set(table["generations"]) == {1}


def test_a_failed_run_is_recorded_and_the_rest_go_on(tmp_path):
    recipes = {"=flaky $x^$": GA.replace(vary=[FailsOnSeedOne()]), "_ga": GA}
    with pytest.warns(evobn.Notice, match="1 of 6 runs failed.*fails-on-seed-one"):
        study = compare(recipes, seeds=3)
    assert list(study.table["error"].notna()) == [False, True, *[False] * 4]
    assert list(study.tests()["pairs"]) == [2]
    study.save(tmp_path)
    assert pd.read_csv(tmp_path / "runs.csv")["recipe"][0] == "'=flaky $x^$"
    assert len(study.plot().legends[0].get_texts()) == 2


def test_graphs_of_a_table_with_holes_are_judged_on_the_observed_cells():
    holed = TABLE[["a", "b"]].astype("Int64")
    holed.loc[:59, "b"] = None
    (score,) = compare("hill-climb", holed, holdout=0, seeds=1, judge="bic").table["score"]
    seen = holed.dropna()
    joint, first = pd.crosstab(seen["a"], seen["b"]).to_numpy(), holed["a"].value_counts()
    likelihood = (first * np.log(first / 300)).sum()
    likelihood += (joint * np.log(joint / joint.sum(axis=1, keepdims=True))).sum()
    assert score == pytest.approx(likelihood - 8 * np.log(300) / 2, abs=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"seedz": 3}, "Did you mean 'seeds'"),
        ({"seeds": 0}, "seeds"),
        ({"seeds": 10**12}, "at most"),
        ({"evaluations": 1, "families": 5}, "one budget"),
        ({"grid": {"populaton": [1]}}, "Did you mean 'population'"),
        ({"grid": {"gaa:population": [1]}}, "Did you mean 'ga'"),
        ({"grid": {"population": []}}, "no value"),
        ({"grid": {"generations": [1, 2]}, "evaluations": 9}, "own_stop"),
        ({"truth": [("x", "y")]}, "share no variable"),
        ({"truth": {"dta": CHAIN}}, "Did you mean 'data'"),
        ({"required": [("a", "z")]}, "Unknown variable"),
        ({"holdout": 0.0001}, "too few rows"),
        ({"executor": 3, "workers": None}, "no executor"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        compare("ga", **options)


@pytest.mark.parametrize("holes", [0, 0.1])
def test_measurements_are_judged_by_the_score_that_is_chosen_for_them(holes):
    network = evobn.random_network(4, "measurements")
    entrants = ["hill-climb", "pc", lambda _: [("x1", "x2")]]
    study = compare(entrants, network, seeds=1, rows=100, holes=holes, measures="optimum_gap")
    rows = study.sample("data", 0)
    expected = [evobn.score(arcs, rows) for arcs in study.arcs.values()]
    assert list(study.table["score"]) == pytest.approx(expected)
    assert holes or study.table["optimum_gap"].min() >= 0
