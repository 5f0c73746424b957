from typing import Literal

import pytest
from pydantic import Field, PositiveInt

import evobn
from evobn.studies.comparison import ablations
from evobn.studies.ranges import Interval, ranges_of
from tests.support import chain_table

pytest.importorskip("optuna")
TABLE = chain_table(3, 60)


class Knobs(evobn.Mutation):
    dial: float = Field(0.9, ge=0, le=1)
    steps: PositiveInt = 8
    law: Literal["a", "b"] = "a"
    greedy: bool = False
    limit: int | None = None

    def mutate(self, dag, run):
        return dag


RECIPE = evobn.Recipe(population=2, vary=[Knobs()], stop=evobn.Stop(generations=1))


def dial(result):
    return result.recipe["vary"][0]["dial"]


def tuning(space=("vary.knobs.dial",), **options):
    options = {"seeds": 1, "test_seeds": 2, "workers": 0, "holdout": 0, **options}
    return evobn.tuning(TABLE, RECIPE, space, **options)


def test_a_notebook_shows_the_recipe_as_a_table():
    assert "<td>knobs</td>" in tuning(trials=1)._repr_html_()


def test_ranges_come_from_the_fields():
    assert ranges_of(RECIPE, "vary.0") == {
        "vary.knobs.rate": Interval(0, 1, False),
        "vary.knobs.dial": Interval(0, 1, False),
        "vary.knobs.steps": Interval(2, 32, True),
        "vary.knobs.law": ["a", "b"],
        "vary.knobs.greedy": [False, True],
    }
    assert ranges_of(
        evobn.recipe("ga"), {"mutation": None, "crossover": (0, 1), "population": None}
    ) == {
        "mutation": Interval(0, 1, False),
        "crossover": Interval(0, 1, False),
        "population": Interval(25, 400, True),
    }
    assert not any(path.startswith(("stop", "fitness")) for path in ranges_of(RECIPE, None))


def test_tuning_finds_a_known_optimum_and_is_judged_on_other_seeds(tmp_path):
    seeds = []

    def miss(result, _):
        seeds.append(result.settings["seed"])
        return abs(dial(result) - 0.3)

    found = tuning(measure=miss, trials=24, journal=tmp_path)
    assert found.recipe.vary[0].dial == pytest.approx(0.3, abs=0.03)
    assert found.trials["vary.knobs.dial"][0] == 0.9
    assert found.trials["mean"][-8:].median() < found.trials["mean"][:8].median()
    assert set(seeds[:24]).isdisjoint([*found.study.table["seed"], *range(1000)])
    assert "2 times, and worse 0 times" in found.verdict
    entries = set(tmp_path.iterdir())
    assert tuning(measure=miss, trials=24, journal=tmp_path).trials.equals(found.trials)
    assert set(tmp_path.iterdir()) == entries


def test_a_gain_that_unseen_seeds_deny_is_not_returned():
    def fickle(result, _):
        return dial(result) * (1 if result.settings["seed"] < 1 << 31 else -1)

    found = tuning(measure=fickle, trials=4)
    assert found.settings["vary.knobs.dial"] < 0.9
    assert found.recipe == RECIPE
    assert tuning({"vary.knobs.dial": (0, 0.5)}, measure=fickle, trials=2).recipe != RECIPE


def test_a_failed_trial_costs_only_itself():
    space = {"vary.knobs.dial": [2, 0.5, 0.1]}
    found = tuning(space, measure=lambda r, _: dial(r), higher_is_better=True, trials=8)
    assert found.recipe.vary[0].dial == 0.5
    assert "less than or equal to 1" in found.trials["error"].dropna().iloc[0]


def test_an_infinite_measure_costs_only_its_trial(capfd):
    def walled(result, _):
        return dial(result) if dial(result) < 0.8 else float("inf")

    found = tuning({"vary.knobs.dial": [0.9, 0.5, 0.1]}, measure=walled, trials=8)
    assert found.recipe.vary[0].dial == 0.1
    assert found.trials["error"].notna().equals(found.trials["vary.knobs.dial"] == 0.9)
    assert capfd.readouterr().err == ""


@pytest.mark.parametrize(
    ("space", "options", "message"),
    [
        ("vary.knobs.dail", {}, "Did you mean 'vary.knobs.dial'"),
        ("vary.knobs.limit", {}, "declares no range"),
        ({"populaton": (1, 2)}, {}, "Did you mean 'population'"),
        ({"population": (3, 2)}, {}, "low, high"),
        ("generations", {"evaluations": 9}, "own_stop"),
        (None, {"measure": "f2"}, "Did you mean 'f1'"),
        (None, {"measure": "f1", "trials": 1}, "no value of 'f1'"),
    ],
)
def test_bad_input_is_refused(space, options, message):
    with pytest.raises(evobn.EvobnError, match=message):
        tuning(space, **options)


def test_an_ablation_leaves_each_operator_out_in_turn():
    recipe = evobn.recipe("ga", population=4, vary=["add-arc", "delete-arc", "delete-arc"])
    recipe = recipe.replace(survive=["sharing", "elitism"], stop=evobn.Stop(generations=2))
    found = ablations(recipe)
    left_out = ["add-arc", "delete-arc (vary.1)", "delete-arc (vary.2)", "sharing"]
    assert list(found) == ["whole", *(f"without {name}" for name in left_out)]
    study = evobn.ablate(TABLE, recipe, seeds=1, workers=0)
    assert "add-arc" in study.result("data", "whole", 0).operators.index
    assert "add-arc" not in study.result("data", "without add-arc", 0).operators.index
