import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.testing import check_component
from evobn.testing.balance import check_balance
from evobn_plugins.mcmc import MOVES, CentralClass, Sweeps, WarmUp
from tests.exact_posterior import exact_arcs
from tests.support import chain_table

TABLE = chain_table(6, 60)


def arcs_of(result):
    shares = result.probabilities.pivot(index="from", columns="to", values="arc")
    return shares.reindex(index=list(TABLE), columns=list(TABLE)).fillna(0).to_numpy()


class Flip(evobn.Move):
    def propose(self, dag, run):
        a, b = run.rng.choice(len(dag), 2, replace=False).tolist()
        if a in dag.parents[b]:
            return dag.remove(a, b), 0.0
        return (dag.add(a, b) if dag.can_add(a, b, run.constraints) else dag), 0.0


class Tilted(Flip):
    """Its log ratio is a little off for each arc that it adds or removes."""

    error: float

    def propose(self, dag, run):
        proposed, _ = super().propose(dag, run)
        return proposed, self.error * (len(proposed.arcs) - len(dag.arcs))


class Lopsided(evobn.Move):
    """It forgets that there are more arcs to add than to remove."""

    def propose(self, dag, run):
        adds = run.rng.random() < 0.2
        arcs = (dag.addable if adds else dag.removable)(run.constraints)
        if not arcs:
            return dag, 0.0
        return (dag.add if adds else dag.remove)(*arcs[run.rng.integers(len(arcs))]), 0.0


@pytest.mark.parametrize(
    ("temperature", "knowledge"),
    [(1, {}), (2, {"required": [("c", "b")], "tiers": [["a"], ["d", "f"]]})],
)
def test_it_matches_the_exact_posterior(temperature, knowledge):
    options = {"temperature": temperature, "generations": 100, **knowledge}
    result = evobn.learn(TABLE, "mcmc", score="bdeu", **options)
    assert (
        np.abs(arcs_of(result) - exact_arcs(TABLE, "bdeu", temperature, **knowledge)).max() < 0.02
    )
    assert result.tables["chains"]["disagreement"][0] < 0.05
    assert result.graphs["score"][0] == pytest.approx(
        evobn.score(result.graphs["arcs"][0], TABLE, "bdeu")
    )


def test_lists_that_grow_hold_the_posterior_too():
    recipe = evobn.recipe("mcmc", generations=80).set("vary.warm-up", WarmUp(effort=1e-3))
    result = evobn.learn(TABLE, recipe, score="bdeu")
    assert np.abs(arcs_of(result) - exact_arcs(TABLE, "bdeu")).max() < 0.03


def test_a_move_in_python_samples_on_its_own():
    small = TABLE.iloc[:8, :3]
    result = evobn.learn(small, "mcmc", score="k2", vary=[Flip()], population=4, generations=900)
    assert np.abs(arcs_of(result)[:3, :3] - exact_arcs(small, "k2")).max() < 0.12


@pytest.mark.parametrize("move", [*MOVES, Sweeps], ids=lambda move: move.name)
def test_each_move_keeps_the_posterior(move):
    check_balance(move(most=2) if move is Sweeps else move())


def test_a_users_move_is_checked_against_enumeration():
    check_component(Flip)
    with pytest.raises(evobn.PluginError, match="does not keep the posterior"):
        check_component(Lopsided, skip=["knowledge", "seed", "checkpoint"])


@pytest.mark.parametrize("error", [0.2, -0.2])
def test_a_slight_bias_is_caught(error):
    with pytest.raises(evobn.PluginError, match="does not keep the posterior"):
        check_balance(Tilted(error=error))


def test_the_recipe_keeps_the_contracts():
    recipe = evobn.recipe("mcmc", rungs=2, generations=4).set("vary.warm-up.generations", 1)
    check_component(CentralClass(), recipe.set("vary.sweeps.most", 16))


def test_one_seed_gives_one_answer():
    first = evobn.learn(TABLE, threads=1)
    second = evobn.learn(TABLE.iloc[:, ::-1], threads=2)
    assert first.probabilities.equals(second.probabilities)
    assert first.graphs.equals(second.graphs)


def test_stuck_chains_say_so():
    starts = [[("a", "b")], [("b", "a")]]
    result = evobn.learn(TABLE, "mcmc", vary=["ladder"], start=starts, generations=40)
    assert any("do not agree" in notice for notice in result.notices)
    early = evobn.learn(TABLE, "mcmc", generations=3)
    assert early.weighted is None
    assert any("warmed up" in notice for notice in early.notices)


def test_a_score_file_gives_the_plain_posterior_over_its_sets(tmp_path):
    evobn.local_scores(TABLE, "bdeu", max_parents=5, prune=False).save(tmp_path / "all.jkl")
    result = evobn.learn(tmp_path / "all.jkl")
    assert np.abs(arcs_of(result) - exact_arcs(TABLE, "bdeu")).max() < 0.1
    assert result.tables["chains"]["temperature"][0] == 1


def test_experiments_lags_and_holes():
    rng, table = np.random.default_rng(0), chain_table(3, 600)
    assert evobn.learn(table).firm == []
    is_set = np.arange(600) < 300
    trial = table.assign(trial=np.where(is_set, "a", ""))
    assert evobn.learn(trial, interventions="trial").firm == [("a", "b"), ("b", "c")]

    series = pd.DataFrame({"x": table["a"], "y": table["b"].shift(fill_value=0)})
    lagged = evobn.learn(series, lags=1)
    assert [child for _, child in lagged.firm] == ["y"]
    assert not lagged.probabilities.query("arc > 0")["to"].isin(lagged.lagged).any()

    holey = table.mask(rng.random(table.shape) < 0.2)
    for result in evobn.learn(holey), evobn.learn(holey, "mcmc", generations=20):
        likely = result.probabilities.query("joined > 0.5")
        assert set(likely["from"] + likely["to"]) == {"ab", "ba", "bc", "cb"}


def misfit_table():
    rng = np.random.default_rng(0)
    angles = rng.uniform(0, 6, (600, 2)) @ rng.normal(size=(2, 6))
    return pd.DataFrame(np.sin(angles) + angles / 2)


def test_a_table_that_no_model_fits_is_tempered_more():
    heats = []
    for table in chain_table(4, 600), misfit_table():
        (result := evobn.learn(table)).weigh()
        heats.append(result.tables["chains"]["temperature"][0])
    assert heats[0] == 2 < heats[1]


def test_an_arc_is_firm_only_if_every_replicate_has_it():
    searches = []

    class Seen(evobn.BestEver):
        def solve(self, run):
            dag = super().solve(run)
            searches.append((run.table.rows, set(dag.arcs)))
            return dag

    quick = evobn.recipe("mcmc-quick").set("vary.ladder.temperature", 7)
    recipe = evobn.recipe("memetic-quick", solution=Seen())
    result = evobn.learn(misfit_table(), quick.set("vary.search-subsamples.recipe", recipe))
    assert result.tables["chains"]["replicates"][0] == len(searches) == 2
    assert all(rows == 379 and set(result.firm) <= arcs for rows, arcs in searches)
    heavy = result.graphs.query("weight > 0.11")["arcs"].map(set).tolist()
    assert all(arcs in heavy for _, arcs in searches)
    assert result.graphs["weight"].sum() == pytest.approx(1)


def test_the_central_class_serves_any_recipe():
    result = evobn.learn(chain_table(5), "hill-climb", solution="central-class")
    assert result.weighted
    assert evobn.distance(result, list(zip("abcd", "bcde", strict=True))).cpdag == 0


def test_a_tie_between_two_copies_is_not_called_firm():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(2, size=(2000, 30))).add_prefix("x")
    total = table.x0 + table.x1 + table.x2 + (rng.random(2000) < 0.2)
    result = evobn.learn(table.assign(one=total, other=total), discrete=["one", "other"])
    joined = result.probabilities.set_index(["from", "to"])["joined"]
    assert joined["x0", "one"] == pytest.approx(0.5, abs=0.2)
    assert joined["x0", "other"] == pytest.approx(0.5, abs=0.2)


def test_the_measured_temperature_is_the_same_for_any_seed():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 4)).cumsum(axis=1) ** 3)
    results = [evobn.learn(table, "mcmc-quick", seed=seed) for seed in (1, 2)]
    assert len({result.tables["chains"]["temperature"][0] for result in results}) == 1


def test_a_move_whose_ratio_is_not_a_number_is_refused():
    class Broken(evobn.Move):
        def propose(self, dag, run):
            return dag, float("nan")

    with pytest.raises(Exception, match="not a number"):
        check_component(Broken)
