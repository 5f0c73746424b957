import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.installing import install


@pytest.fixture(autouse=True)
def scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def new_plugin(*arguments):
    return CliRunner().invoke(main, ["new-plugin", *arguments])


def test_what_it_writes_installs_and_passes_its_own_tests(tmp_path):
    assert new_plugin("arc-flip").exit_code == 0
    python = install(tmp_path / "arc-flip", tmp_path / "site")
    Path("arc-flip/evobn_arc_flip.py").unlink()
    assert "2 passed" in python("-m", "pytest", "arc-flip").stdout


def test_it_asks_no_index_for_evobn():
    new_plugin("flip")
    project = tomllib.loads(Path("flip/pyproject.toml").read_text())["project"]
    assert project["dependencies"] + project["optional-dependencies"]["test"] == ["pytest"]


@pytest.mark.parametrize(
    ("given", "name"), [("Arc_Flip2", "arc-flip2"), ("evobn-flip", "flip"), ("class", "class")]
)
def test_any_fair_name_gives_a_plugin_that_loads(given, name):
    Path("empty").mkdir()
    assert new_plugin(given, "--out", "empty").exit_code == 0
    recipe = evobn.recipe(f"{name}-ga", plugins=Path("empty").glob("*.py"), count=2)
    assert (recipe.vary[-1].name, recipe.vary[-1].count) == (name, 2)


@pytest.mark.parametrize(
    "name", ["", "../up", "a b", 'a"', "2fast", "evobn-2", "é", "a" * 61, "ga", "bic", "plugins"]
)
def test_a_name_that_is_unusable_or_taken_is_refused(name):
    done = new_plugin(name)
    assert done.exit_code == 2
    assert repr(name) in done.stderr
    assert list(Path().iterdir()) == []


@pytest.mark.parametrize("existing", ["flip", "flip/README.md", "flip/.git/HEAD"])
def test_it_never_overwrites(existing):
    Path(existing).parent.mkdir(parents=True, exist_ok=True)
    Path(existing).write_text("mine")
    done = new_plugin("flip")
    assert (done.exit_code, Path(existing).read_text()) == (2, "mine")
    assert "already there" in done.stderr
    assert not Path("flip/pyproject.toml").exists()
