"""Checkpoints of earlier formats open whole, and their runs go on."""

import json
import shutil
from pathlib import Path

import pytest

import evobn
from tests.framework.engine.released_runs import RUNS, table, visits

FOLDERS = {version: Path(__file__).with_name(f"format-{version}") for version in (1, 2)}
EXPECTED = {v: json.loads((folder / "expected.json").read_text()) for v, folder in FOLDERS.items()}


@pytest.mark.parametrize(
    ("version", "name"), [(v, name) for v in FOLDERS for name in RUNS if name in EXPECTED[v]]
)
def test_a_released_run_goes_on(version, name, tmp_path):
    (holes, recipe, options), saved = RUNS[name], EXPECTED[version][name]
    path = shutil.copy(FOLDERS[version] / f"{name}.checkpoint", tmp_path)
    evolution = evobn.evolve(table(holes), recipe, checkpoint=path, **options)
    run = evolution.run
    assert (run.generation, run.evaluations) == (saved["generation"], saved["evaluations"])
    assert run.history[-1]["best"] == saved["best"]
    if name.startswith("categories"):
        assert run.best.score == saved["best"]
    result = evolution.finish()
    assert list(result.history["generation"]) == list(range(run.generation + 1))
    assert run.generation > saved["generation"] or name == "p-impea"
    data = evobn.prepare(table(holes), drop=options.get("drop", ()))
    assert result.score == pytest.approx(evobn.score(result, data, result.score_name))
    assert evobn.learn(table(holes), recipe, checkpoint=path, **options).arcs == result.arcs


def test_a_run_on_bins_is_scored_anew_on_the_numbers(tmp_path):
    path = shutil.copy(FOLDERS[1] / "memetic.checkpoint", tmp_path)
    with pytest.warns(evobn.Notice, match="scored anew"):
        resumed = evobn.learn(table(False), checkpoint=path)
    assert resumed.score == pytest.approx(evobn.learn(table(False)).score)


@pytest.mark.parametrize(
    ("name", "other"), [("categories", table(False).assign(a=0)), ("memetic", table(False)[1:])]
)
def test_a_released_run_is_still_refused_for_another_table(name, other, tmp_path):
    path = shutil.copy(FOLDERS[1] / f"{name}.checkpoint", tmp_path)
    with pytest.raises(evobn.RecipeError, match="the data differs"):
        evobn.learn(other, checkpoint=path, **RUNS[name][2])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("memetic", {}),
        ("holes", {}),
        ("hidden", {"hidden": {"h": 2}}),
        ("hidden-categories", {"hidden": {"h": 2}, "drop": "d"}),
    ],
)
def test_a_run_on_the_models_of_version_0_3_is_scored_anew(name, options, tmp_path):
    path = shutil.copy(Path(__file__).parent / f"version-0.3/{name}.checkpoint", tmp_path)
    with pytest.warns(evobn.Notice, match="scored anew"):
        result = evobn.learn(table(name == "holes"), checkpoint=path, **options)
    assert len(result.history) > 4
    if not options:
        assert result.score == pytest.approx(evobn.score(result.graph, table(name == "holes")))


def test_a_round_on_available_cases_goes_on_with_the_score_that_it_wrapped(tmp_path):
    path = shutil.copy(Path(__file__).parent / "version-0.3/available-cases.checkpoint", tmp_path)
    options = {"completion": "available-cases", "stagnation": 8}
    evolution = evobn.evolve(table(True).drop(columns="d"), checkpoint=path, **options)
    assert evolution.run.generation == 2
    assert list(map(set, evolution.finish().arcs)) == [{"a", "b"}]


def test_a_run_that_counted_every_row_goes_on_doing_so(tmp_path):
    path = shutil.copy(Path(__file__).parent / "version-0.3/visits.checkpoint", tmp_path)
    assert evobn.prepare(visits()).rows == 60
    for _ in "from the old format", "from the new one":
        result = evobn.learn(visits(), checkpoint=path)
        assert (result.data.rows, len(result.variables)) == (120, 4)
