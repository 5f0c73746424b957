"""A researcher's own score or fitness, where it meets the rest of a run."""

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn_plugins.gaussian import GaussianBic
from evobn_plugins.scores import ArcPrior


class PlainBic(evobn.DecomposableScore):
    """It knows nothing of weights."""

    def family(self, child, parents, data):
        frame = pd.DataFrame({v: data.column(v) for v in (child, *parents)}).assign(all=0)
        joint = frame.groupby(["all", *parents, child])["all"].transform("size")
        given = frame.groupby(["all", *parents])["all"].transform("size")
        free = (data.cardinalities[child] - 1) * data.cardinalities[list(parents)].prod()
        return float(np.log(joint / given).sum() - free * np.log(data.rows) / 2)


class OneParent(evobn.DecomposableScore):
    def family(self, child, parents, data):
        if len(parents) > 1:
            return -np.inf
        columns = [data.column(v) for v in (child, *parents)]
        is_last = child == len(data.variables) - 1
        return float(np.corrcoef(columns)[0, 1] ** 2 * (1 if is_last else -1)) if parents else 0.0


class Logging(evobn.Operator):
    column: str = "mine"

    def __call__(self, individuals, run):
        run.log(**{self.column: 1})
        run.log(**{self.column: 2})
        return individuals


@pytest.fixture
def numbers():
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    return pd.DataFrame({"a": a, "b": b, "c": a + b + noise})


def test_a_score_that_ignores_weights_sees_repeated_rows():
    rows = evobn.demo_network().sample(300, seed=0).iloc[:, :3].astype(str)
    counts, arcs = rows.value_counts().reset_index(name="n"), [tuple(rows.columns[:2])]
    weighted = evobn.score(arcs, evobn.prepare(counts, frequency_weights="n"), PlainBic())
    assert weighted == pytest.approx(evobn.score(arcs, rows, "bic"))


def test_a_setting_tunes_the_score_that_was_named(numbers, tmp_path):
    expected = evobn.learn(numbers, score=GaussianBic(penalty=3)).score
    tuned = evobn.learn(numbers, score="gaussian-bic", **{"fitness.penalty": 3})
    assert tuned.score == pytest.approx(expected)

    numbers.to_csv(table := tmp_path / "numbers.csv", index=False)
    options = ["--score", "gaussian-bic", "--set", "fitness.penalty=3", "--out", tmp_path / "found"]
    CliRunner().invoke(main, list(map(str, ["learn", table, *options])))
    assert evobn.load(tmp_path / "found").score == pytest.approx(expected)


def test_a_consensus_has_no_family_that_the_score_rules_out(numbers):
    options = {"replicates": 12, "threshold": 0.05, "workers": 1, "tiers": [["a", "b"], ["c"]]}
    result = evobn.bootstrap(numbers, score=OneParent(), **options)
    assert (result.tables["strengths"]["strength"] > 0.05).sum() == 2
    assert len(result.arcs) == 1
    assert np.isfinite(result.score)
    assert any("consensus lacks" in notice for notice in result.notices)


def test_a_graph_that_the_score_has_no_model_for_says_so(numbers):
    table = numbers.assign(c=np.where(numbers["c"] > 0, "high", "low"))
    result = evobn.learn(table, "pc", score="cg-bic")
    assert np.isnan(result.score)
    assert any("has no model for the arc" in notice for notice in result.notices)


def test_a_function_as_fitness_is_reported_beside_a_named_score(numbers):
    result = evobn.learn(
        numbers, "ga", fitness=lambda dag: len(dag.arcs), score="bge", generations=2
    )
    assert result.fitness == len(result.arcs)
    assert result.score == pytest.approx(evobn.score(result, numbers, "bge"))


def test_logged_columns_overwrite_nothing(numbers):
    last = evobn.learn(numbers, "ga", vary=Logging(), generations=2).history.iloc[-1]
    assert (last["mine"], last["mine (2)"]) == (1, 2)
    with pytest.raises(evobn.RecipeError, match="a column of the history already"):
        evobn.learn(numbers, "ga", vary=Logging(column="best"), generations=2)


@pytest.mark.parametrize("rows", [[("a", "a", 0.5)], [("a", "b", 0.5), ("a", "b", 0.9)]])
def test_contradictory_probabilities_are_refused(rows):
    with pytest.raises(evobn.RecipeError, match=r"own parent|two probabilities"):
        ArcPrior(probabilities=pd.DataFrame(rows))
