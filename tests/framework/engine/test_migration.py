"""Checkpoints of earlier formats open whole, and their runs go on."""

import json
import shutil
from pathlib import Path

import pytest

import evobn
from tests.framework.engine.format_1_runs import RUNS, table

FOLDER = Path(__file__).with_name("format-1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", RUNS)
def test_a_run_of_format_1_goes_on(name, tmp_path):
    holes, recipe, options = RUNS[name]
    path = shutil.copy(FOLDER / f"{name}.checkpoint", tmp_path)
    evolution = evobn.evolve(table(holes), recipe, checkpoint=path, **options)
    run = evolution.run
    found = {"generation": run.generation, "evaluations": run.evaluations, "best": run.best.score}
    assert found == EXPECTED[name]
    result = evolution.finish()
    assert list(result.history["generation"]) == list(range(run.generation + 1))
    assert run.generation >= EXPECTED[name]["generation"] + (
        name not in ("memetic", "larger", "p-impea")
    )
    assert evobn.learn(table(holes), recipe, checkpoint=path, **options).arcs == result.arcs


def test_a_run_of_format_1_is_still_refused_for_another_table(tmp_path):
    path = shutil.copy(FOLDER / "memetic.checkpoint", tmp_path)
    with pytest.raises(evobn.RecipeError, match="the data differs"):
        evobn.learn(table(False).assign(a=0), checkpoint=path)
