import pandas as pd
import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.compare import _axis
from evobn.cli.main import main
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
    assert _axis(text) == axis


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
        ("bootstrap chain.csv --replicates 0", "replicates"),
    ],
)
def test_bad_input_exits_with_two(run, line, message):
    done = run(line)
    assert done.exit_code == 2
    assert message in done.stderr
