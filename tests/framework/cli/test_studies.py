import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from evobn.cli.syntax import settings_in, values_in
from tests.support import chain_table


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    chain_table(4, 300).to_csv("chain.csv", index=False)
    return lambda line: CliRunner().invoke(main, [*line.split(), "--workers", "0"])


def test_compare_prints_saves_and_resumes(run):
    line = "compare chain.csv --recipe ga --grid population=4,8 --seeds 2 --evaluations 40 --out s"
    done = run(line)
    assert done.exit_code == 0, done.output
    assert "40 evaluations" in done.stdout
    runs = pd.read_csv("s/runs.csv")
    assert list(runs["population"]) == [4, 4, 8, 8]
    assert set(pd.read_csv("s/tests.csv")["against"]) == {"ga population=4"}
    assert run(line).exit_code == 0
    assert pd.read_csv("s/runs.csv").equals(runs)


@pytest.mark.parametrize(
    ("text", "axis"),
    [
        ("population=4,8", ("population", [4, 8])),
        ("ga:fitness=bic,k2", ("ga:fitness", ["bic", "k2"])),
        ('vary=["a","b"],["c"]', ("vary", [["a", "b"], ["c"]])),
    ],
)
def test_an_axis_of_the_grid(text, axis):
    assert list(settings_in([text], values_in).items()) == [axis]


def test_bootstrap_saves_what_the_function_returns(run):
    done = run("bootstrap chain.csv --replicates 5 --require d a --out b")
    assert done.exit_code == 0, done.output
    expected = evobn.bootstrap("chain.csv", replicates=5, required=[("d", "a")], workers=0)
    saved = evobn.load("b")
    assert (saved.arcs, saved.recipe) == (expected.arcs, expected.recipe)
    assert saved.settings == expected.settings
    assert pd.read_csv("b/strengths.csv").to_dict() == expected.tables["strengths"].to_dict()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare chain.csv --recipe memetc", "Did you mean 'memetic'"),
        ("compare absent.bif", "absent.bif"),
        ("compare chain.csv --learner absent.py:f", "absent.py"),
        ("compare chain.csv --rank-by sid", "--measure adds it"),
        ("compare chain.csv --ablate --recipe ga --recipe pc", "one --recipe"),
        ("study .", "no saved study"),
        ("tune chain.csv --range population=9:2", "low, high"),
        ("bootstrap chain.csv --replicates 0", "replicates"),
    ],
)
def test_bad_input_exits_with_two(run, line, message):
    done = run(line)
    assert done.exit_code == 2
    assert message in done.stderr


def test_outside_learners_measures_and_reopening(run, tmp_path):
    (tmp_path / "own.py").write_text(
        "def pair(frame): return [('a', 'b')]\ndef size(result, truth): return len(result.arcs)"
    )
    done = run("compare chain.csv --recipe hill-climb --learner own.py:pair --seeds 1 --out s")
    assert done.exit_code == 0, done.output
    done = run("study s --measure own.py:size --rank-by size --samples")
    assert done.exit_code == 0, done.output
    assert list(pd.read_csv("s/runs.csv")["size"]) == [3, 1]
    assert list(pd.read_csv("s/ranks.csv")["rank"]) == [2, 1]
    assert len(pd.read_csv("s/samples/chain-seed-0.csv")) == 240


def test_tune_saves_a_recipe_that_learn_takes(run):
    pytest.importorskip("optuna")
    sizes = "--trials 3 --seeds 1 --test-seeds 2 --evaluations 30"
    ranges = "--range population=4:9 --range vary.tournament.size=2,3 --range vary.add-arc.rate"
    done = run(f"tune chain.csv --recipe ga {ranges} {sizes} --out t")
    assert done.exit_code == 0, done.output
    trials = pd.read_csv("t/trials.csv")
    assert evobn.recipe("t/tuned.toml").population == trials["population"][trials["loss"].idxmin()]
    assert len(evobn.load_study("t/unseen").sample("chain", 1 << 31)) == 240
