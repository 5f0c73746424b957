"""The mistakes of a first plugin, each met by an error that names the plugin and the cause."""

import re

import pytest
from click.testing import CliRunner

import evobn
from evobn.cli.main import main
from tests.support import chain_table

PLUGIN = """\
import evobn

class Mine(evobn.Mutation):
    genome = evobn.Dag

    def mutate(self, dag, run):
        return dag

@evobn.hookimpl
def register_operators():
    return [Mine]
"""
BODY, GENOME, HOOK = "return dag", "genome = evobn.Dag", "@evobn.hookimpl\ndef register_operators"
EVENT = "@evobn.hookimpl\ndef generation_finished"
RING = "tuple(((v - 1) % len(dag),) for v in range(len(dag)))"
LOADING = "The plugin 'mine.py' failed to load. .*"

MISTAKES = {
    "raises": (BODY, "1 / 0", r"'mine' raised ZeroDivisionError \(mine.py, line 7\)"),
    "returns nothing": (BODY, "pass", "'mine' made None, which is no Dag"),
    "returns a matrix": (BODY, "return dag.matrix()", "'mine' made array"),
    "wrong size": (BODY, "return evobn.Dag.from_arcs(2)", "'mine' made .* 2 variables, not 6"),
    "cycle": (BODY, f"return evobn.Dag({RING})", "'mine' raised .*cycle"),
    "unchecked cycle": (BODY, f"return evobn.Dag.trusted({RING})", "'mine'.*cycle"),
    "keeps state": (BODY, "self.calls = 1", "'mine' cannot set 'calls'.*run.state"),
    "wrong signature": ("dag, run", "dag", "'mine' raised TypeError"),
    "misspelt method": ("mutate", "mutat", LOADING + "lacks the method mutate"),
    "name as a field": (GENOME, "name: str = 'mine'", LOADING + "`name = ...` with no annotation"),
    "genome as a field": ("genome =", "genome: type =", LOADING + "`genome = ...` with no annot"),
    "representation as genome": ("evobn.Dag", "evobn.Dags", LOADING + "class of genomes"),
    "bare field": (GENOME, "count = 3", LOADING + "`count = 3`.*annotation"),
    "taken name": (GENOME, "name = 'tournament'", LOADING + "belongs to the plugin 'selection'"),
    "bad import": ("import evobn", "import nope", LOADING + "No module named 'nope'"),
    "bad syntax": ("run):", "run)", LOADING + "SyntaxError.*line 6"),
    "exits": ("import evobn", "raise SystemExit", LOADING + "SystemExit"),
    "misspelt hook": ("_operators", "_operator", LOADING + "Did you mean 'register_operators'"),
    "no hookimpl": ("@evobn.hookimpl", "", LOADING + "lacks the decorator @evobn.hookimpl"),
    "no hook": (HOOK, "def register", LOADING + "no hook"),
    "wrong hook": ("_operators", "_fitness", LOADING + "that is for register_operators"),
    "registers an instance": ("[Mine]", "[Mine()]", LOADING + "not instances"),
    "registers no list": ("[Mine]", "Mine", LOADING + "must return a list"),
    "event's argument": (HOOK, f"{EVENT}(step): pass\n{HOOK}", LOADING + "'step'"),
    "event raises": (HOOK, f"{EVENT}(run): 1 / 0\n{HOOK}", "'mine.py' failed in generation_fin"),
}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_the_command_names_the_plugin_and_the_cause(mistake, tmp_path, monkeypatch):
    right, wrong, message = MISTAKES[mistake]
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.py").write_text(PLUGIN.replace(right, wrong))
    chain_table(rows=200).to_csv("table.csv", index=False)
    arguments = "learn table.csv --plugin mine.py --recipe ga --set vary=['mine']"
    done = CliRunner().invoke(main, arguments.split())
    assert done.exit_code == 2, done.output
    assert re.search(message, done.stderr, re.DOTALL), done.stderr


class Nan(evobn.Score):
    def local(self, counts):
        return float("nan")


class RankByNan(evobn.Operator):
    def __call__(self, individuals, run):
        return [one.ranked(float("nan")) for one in individuals]


class Genomes(evobn.Operator):
    def __call__(self, individuals, run):
        return [one.genome for one in individuals]


class Ring(evobn.Solution):
    def solve(self, run):
        return evobn.Dag.trusted(tuple(((v - 1) % 6,) for v in range(6)))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"fitness": Nan()}, "'nan' returned nan"),
        ({"fitness": lambda dag: float("nan")}, "lambda.*returned NaN"),
        ({"vary": [RankByNan()]}, "'rank-by-nan' raised .*NaN"),
        ({"vary": [Genomes()]}, "'genomes' did not return a list of individuals"),
        ({"vary": [Genomes]}, r"Write Genomes\(\)"),
        ({"vary": [sorted]}, "sorted is a function.*subclass of evobn.Operator"),
        ({"vary": Genomes()}, "'genomes' did not return"),
        ({"solution": Ring()}, "'ring' .*cycle"),
    ],
)
def test_an_instance_in_a_script_is_named_too(changes, message):
    with pytest.raises(evobn.EvobnError, match=message):
        evobn.learn(chain_table(), evobn.recipe("ga", population=4, generations=2, **changes))


def test_one_plugin_file_needs_no_list(tmp_path):
    path = tmp_path / "mine.py"
    path.write_text(PLUGIN)
    recipe = evobn.recipe("ga", plugins=path, vary="mine", generations=2)
    assert evobn.learn(chain_table(), recipe, plugins=path).operators.calls["mine"] == 2
