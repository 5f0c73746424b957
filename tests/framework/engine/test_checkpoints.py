import json
import os
import shutil
import signal
import subprocess
import sys
import zipfile
from collections import Counter, defaultdict, deque
from dataclasses import dataclass, field, fields
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.engine.checkpoints import checkpoint, snapshots
from evobn.engine.checkpoints.codec import Encoder, Vocabulary, decoded
from tests.support import ROOT, chain_table

TABLE = chain_table(columns=6, rows=200)
HOLED = TABLE.mask(np.random.default_rng(1).random(TABLE.shape) < 0.1)
RECIPES = sorted(evobn.Catalogue.current().shelves["recipe"])


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.checkpoint"


def trace(result):
    """All that must be the same, which is all but the times and the tables counted again."""
    history = result.history.drop(columns="seconds")
    operators = result.operators.drop(columns="seconds", errors="ignore")
    return history.to_csv(), operators.to_csv(), sorted(result.arcs), result.score, result.stopped


def leave_after(generation, data, recipe, **options):
    for run in evobn.evolve(data, recipe, **options):
        if run.generation >= generation:
            break


def saved_generation(path, recipe, data=TABLE):
    return evobn.evolve(data, recipe, checkpoint=path).run.generation


def ga(generations=6, *more):
    recipe = evobn.recipe("ga", population=8, generations=generations)
    return recipe.replace(vary=[*recipe.vary, *more])


class Sighting(NamedTuple):
    generation: int
    who: evobn.Individual


@dataclass
class Memory:
    visits: np.ndarray
    sightings: list = field(default_factory=list)
    children: set = field(default_factory=set)


class Wander(evobn.Operator):
    """Changes every kind of state in place, and lets that state steer the run."""

    def __call__(self, individuals, run):
        memory = run.state(self, lambda: Memory(np.zeros(len(run.data.variables))))
        memory.sightings.append(Sighting(run.generation, run.best))
        children = []
        for one in individuals:
            child = int(memory.visits.argmin())
            memory.visits[child] += run.rng.random()
            memory.children.add(child)
            arcs = [(int(run.rng.integers(len(one.genome))), child), *one.genome.arcs]
            children.append(one.child(run.constraints.assemble(arcs), age=len(memory.sightings)))
        return children


class KeepBest(evobn.Operator):
    def __call__(self, individuals, run):
        return sorted(individuals, key=lambda one: -one.score)[: run.recipe.population]


class Trip(evobn.Operator):
    """Calls `Trip.action`, half-way through generation 4."""

    action: staticmethod = None

    def describe(self):
        return {"name": self.name}

    def __call__(self, individuals, run):
        if run.generation == 4 and self.action:
            self.action(run)
        return individuals


class RandomFill(evobn.Completion):
    def next_round(self, run):
        if run.round == 3:
            return None
        codes = run.table.codes
        drawn = run.rng.integers(3, size=codes.shape).astype(np.int16)
        data = evobn.Dataset(run.table.variables, np.where(codes < 0, drawn, codes))
        score = evobn.kit.score_of({"name": "sparse", "charge": run.round})
        return evobn.Round(data, score, evobn.Stop(generations=2))


# The same result


@pytest.mark.parametrize("data", [TABLE, HOLED], ids=["complete", "holes"])
@pytest.mark.parametrize("name", RECIPES)
def test_every_recipe_resumes_to_the_same_history_and_graph(name, data, path):
    def first_seven(evolution):
        for run in evolution:
            if run.generation >= 6:
                break
        return trace(evolution.run.result())

    parameters = {"edges": 5} if name == "c-impea" else {}
    recipe = evobn.recipe(name, **parameters)
    recipe = recipe.replace(population=min(recipe.population, 8))
    data = TABLE if name == "exact" else data  # it refuses holes
    whole = first_seven(evobn.evolve(data, recipe, threads=1))
    leave_after(
        {"exact": 0, "pc": 1, "hill-climb": 1}.get(name, 3),
        data,
        recipe,
        checkpoint=path,
        threads=1,
    )
    assert first_seven(evobn.evolve(data, recipe, checkpoint=path, threads=1)) == whole


@pytest.mark.parametrize("name", ["ga", "memetic"])
def test_raising_the_limit_goes_on_as_if_it_had_been_higher(name, path):
    short, long = (evobn.recipe(name, stop=evobn.Stop(generations=n)) for n in (3, 6))
    assert len(evobn.learn(TABLE, short, checkpoint=path).history) == 4
    with pytest.warns(evobn.Notice, match="after generation 3"):
        evolution = evobn.evolve(TABLE, long, checkpoint=path)
    assert [run.generation for run in evolution] == [4, 5, 6]
    resumed = evolution.finish()
    assert trace(resumed) == trace(evobn.learn(TABLE, long))
    assert resumed.history.seconds.is_monotonic_increasing


@pytest.mark.parametrize("generation", range(7))
def test_a_completion_resumes_inside_and_between_its_rounds(generation, path):
    recipe = ga(6, Wander()).replace(completion=RandomFill())
    leave_after(generation, HOLED, recipe, checkpoint=path)
    assert trace(evobn.learn(HOLED, recipe, checkpoint=path)) == trace(evobn.learn(HOLED, recipe))


def test_a_finished_run_gives_its_result_again_without_a_generation(path):
    first = evobn.learn(TABLE, ga(), checkpoint=path)
    evolution = evobn.evolve(TABLE, ga(), checkpoint=path)
    assert list(evolution) == []
    assert trace(evolution.finish()) == trace(first)
    assert evolution.finish().spent["families"] == pytest.approx(first.spent["families"], abs=6)


def test_a_run_that_an_operator_ended_stays_ended(path):
    ending = Trip(action=staticmethod(lambda run: run.finish("found it")))
    evobn.learn(TABLE, ga(6, ending), checkpoint=path)
    assert evobn.learn(TABLE, ga(9, Trip()), checkpoint=path).stopped == "found it"


def test_a_skeleton_from_the_start_still_limits_the_resumed_run(path):
    recipe = ga().replace(start=evobn.FromRecipe(recipe="hill-climb", use="skeleton"))
    leave_after(1, TABLE, recipe, checkpoint=path)
    assert evobn.evolve(TABLE, recipe, checkpoint=path).run.constraints.allowed.sum() == 10


def test_a_run_without_data_resumes(path):
    class Numbers(evobn.Representation):
        genome = float

        def random(self, run):
            return run.rng.random()

    class Jitter(evobn.Mutation):
        def mutate(self, x, run):
            return x + run.rng.normal()

    recipe = evobn.Recipe(representation=Numbers(), fitness=np.sin, vary=[Jitter()], population=3)
    leave_after(3, None, recipe, checkpoint=path)
    assert trace(evobn.learn(None, recipe, checkpoint=path)) == trace(evobn.learn(None, recipe))


COUNTING = """
from dataclasses import fields, dataclass
import evobn

class Count(evobn.Operator):
    @dataclass
    class Calls:
        number: int = 0

    def __call__(self, individuals, run):
        run.state(self, self.Calls).number += 1
        return individuals

@evobn.hookimpl
def register_operators():
    return [Count]
"""


def test_a_plugin_file_may_be_edited_unless_its_state_changes_shape(path, tmp_path):
    def calls(source, generations):
        plugin = tmp_path / "count.py"
        plugin.write_text(source)
        recipe = evobn.recipe(ga(generations), plugins=plugin, vary="count")
        evolution = evobn.evolve(TABLE, recipe, checkpoint=path)
        evolution.finish()
        return [state.number for state in evolution.search.state.states.values()]

    assert calls(COUNTING, 2) == [2]
    assert calls(COUNTING + "# edited", 4) == [4]
    with pytest.raises(evobn.FileError, match="Calls with other fields"):
        calls(COUNTING.replace("number", "total"), 6)


def test_columns_threads_and_the_order_of_knowledge_may_change(path):
    arcs = [("a", "b"), ("c", "d")]
    leave_after(3, TABLE, ga(), checkpoint=path, forbidden=arcs, threads=1)
    turned = TABLE[TABLE.columns[::-1]]
    resumed = evobn.learn(turned, ga(), checkpoint=path, forbidden=arcs[::-1], time_limit=600)
    assert trace(resumed) == trace(evobn.learn(TABLE, ga(), forbidden=arcs))


KILLED = """
import os, signal, sys
from tests.framework.engine.test_checkpoints import TABLE, Trip, Wander, checkpoint, evobn, ga
checkpoint.WORK_PER_SAVE = 0
kill = Trip(action=staticmethod(lambda run: os.kill(os.getpid(), signal.SIGKILL)))
evobn.learn(TABLE, ga(6, Wander(), kill), checkpoint=sys.argv[1])
"""


@pytest.mark.skipif(os.name != "posix", reason="it sends SIGKILL")
def test_a_killed_process_is_resumed_by_another(path):
    environment = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run([sys.executable, "-c", KILLED, path], cwd=ROOT, env=environment)
    assert done.returncode == -signal.SIGKILL
    recipe = ga(6, Wander(), Trip())
    assert saved_generation(path, recipe) == 3
    assert trace(evobn.learn(TABLE, recipe, checkpoint=path)) == trace(evobn.learn(TABLE, recipe))


# When it is saved


@pytest.fixture
def rarely(monkeypatch):
    """After the first, no save falls due by itself."""
    monkeypatch.setattr(checkpoint, "WORK_PER_SAVE", 1e12)


def out_of_time(run):
    run.clock.limit = 0


def ctrl_c(run):
    raise KeyboardInterrupt


@pytest.mark.parametrize(
    "action", [out_of_time, ctrl_c, lambda run: run.clock.interrupt(), lambda run: 1 / 0]
)
def test_a_generation_cut_short_leaves_the_one_before_it(action, path, rarely):
    try:
        cut = evobn.learn(
            TABLE, ga(6, Wander(), Trip(action=staticmethod(action))), checkpoint=path
        )
        assert cut.stopped in ("time limit", "interrupted")
    except (KeyboardInterrupt, evobn.PluginError):
        pass
    recipe = ga(6, Wander(), Trip())
    assert saved_generation(path, recipe) == 3
    assert trace(evobn.learn(TABLE, recipe, checkpoint=path)) == trace(evobn.learn(TABLE, recipe))


def test_leaving_a_loop_saves_and_the_next_loop_goes_on(path, rarely):
    evolution = evobn.evolve(TABLE, ga(), checkpoint=path)
    for run in evolution:
        assert saved_generation(path, ga()) == 0
        if run.generation == 2:
            break
    assert saved_generation(path, ga()) == 2
    assert next(evolution).generation == 3 == saved_generation(path, ga())
    assert trace(evolution.finish()) == trace(evobn.learn(TABLE, ga()))


def test_the_time_limit_is_each_calls_own(path):
    for run in evobn.evolve(TABLE, ga(), checkpoint=path):
        run.clock.started -= 1000
        if run.generation == 1:
            break
    resumed = evobn.learn(TABLE, ga(), checkpoint=path, time_limit=500)
    assert resumed.stopped == "generations reached 6"
    assert resumed.history.seconds.iloc[-1] > 1000


def test_every_field_of_the_search_state_is_saved():
    evolution = evobn.evolve(TABLE, ga())
    next(evolution)
    saved = snapshots.snapshot_of(evolution.search)
    assert {field.name for field in fields(evolution.search.state)} <= saved.keys()


# Refusals


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"data": TABLE.iloc[1:]}, "it had 200 rows and has 199"),
        ({"data": TABLE.drop(columns="c")}, "has the variable 'c'"),
        ({"data": TABLE.assign(a=TABLE.b)}, "in its cells"),
        ({"seed": 1}, "seed was 0 and is 1"),
        ({"required": [("a", "b")]}, "required was unset and is .*'a', 'b'"),
        ({"max_parents": 0}, "max_parents was unset and is 0"),
        ({"tiers": [["a"], ["b"]]}, "tiers was unset"),
        ({"score": "k2"}, "fitness was '.*' and is 'k2'"),
        ({"recipe": ga().set("vary.0.size", 5)}, "vary.0.size was . and is 5"),
        ({"recipe": ga(6, Wander())}, "was unset and is 'wander'"),
        ({"recipe": "memetic"}, "representation was 'dags' and is 'orderings'"),
    ],
)
def test_another_run_is_refused_with_what_differs(change, message, path):
    evobn.learn(TABLE, ga(1), checkpoint=path)
    before = path.read_bytes()
    with pytest.raises(evobn.RecipeError, match=message):
        evobn.learn(**{"data": TABLE, "recipe": ga(), "checkpoint": path} | change)
    assert path.read_bytes() == before


def test_the_stop_rule_cannot_change_once_a_completion_has_planned_by_it(path):
    leave_after(3, HOLED, ga(6).replace(completion=RandomFill()), checkpoint=path)
    with pytest.raises(evobn.RecipeError, match=r"stop\.generations was 6 and is 7"):
        evobn.learn(HOLED, ga(7).replace(completion=RandomFill()), checkpoint=path)


def test_someone_elses_file_is_left_alone_and_an_empty_one_is_used(path):
    path.write_text("a,b\n1,2\n")
    with pytest.raises(evobn.FileError, match="is not a checkpoint"):
        evobn.learn(TABLE, ga(1), checkpoint=path)
    assert path.read_text() == "a,b\n1,2\n"
    path.write_text("")
    evobn.learn(TABLE, ga(1), checkpoint=path)
    assert saved_generation(path, ga()) == 1


def test_a_run_goes_on_if_its_checkpoint_cannot_be_written(path):
    path.write_text("a file, not a folder")
    result = evobn.learn(TABLE, ga(), checkpoint=path / "run")
    assert trace(result) == trace(evobn.learn(TABLE, ga()))
    assert sum("goes on without its checkpoint" in notice for notice in result.notices) == 1
    with pytest.raises(evobn.FileError, match="directory"):
        evobn.learn(TABLE, ga(), checkpoint=path.parent)


def test_a_damaged_file_is_refused_or_the_damage_is_harmless(path):
    expected = trace(evobn.learn(TABLE, ga(1), checkpoint=path))
    whole = path.read_bytes()
    refusals = 0
    for place in range(1, len(whole), len(whole) // 20):
        for damaged in (whole[:place], whole[:place] + b"\xff" + whole[place + 1 :]):
            path.write_bytes(damaged)
            try:
                assert trace(evobn.learn(TABLE, ga(1), checkpoint=path)) == expected
            except evobn.FileError:
                refusals += 1
    assert refusals > 20


def rewrite(path, edit=lambda document: None, **replaced):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    document = json.loads(members["checkpoint.json"])
    edit(document)
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (
            members | replaced | {"checkpoint.json": json.dumps(document)}
        ).items():
            archive.writestr(name, content)


def test_a_later_format_is_refused(path):
    evobn.learn(TABLE, ga(1), checkpoint=path)
    rewrite(path, lambda document: document.update(format=5))
    with pytest.raises(evobn.FileError, match="has format 5, and this evobn reads 1 to 4"):
        evobn.learn(TABLE, ga(1), checkpoint=path)


@pytest.mark.parametrize("named", [("this", "s"), ("subprocess", "Popen"), ("evobn", "Catalogue")])
def test_a_file_cannot_name_code_to_import_or_call(named, path):
    evobn.learn(TABLE, ga(1), checkpoint=path)
    rewrite(path, lambda document: document["nodes"].append(["class", *named]))
    with pytest.raises(evobn.FileError):
        evobn.learn(TABLE, ga(1), checkpoint=path)
    assert "this" not in sys.modules


def test_a_pickled_array_is_refused(path):
    evobn.learn(TABLE, ga(1), checkpoint=path)
    np.save(pickled := BytesIO(), np.array([{}], dtype=object))
    rewrite(path, **{"0.npy": pickled.getvalue()})
    with pytest.raises(evobn.FileError, match="damaged"):
        evobn.learn(TABLE, ga(1), checkpoint=path)


def holding_itself():
    cycle = []
    cycle.append(cycle)
    return cycle


def of_a_local_class():
    @dataclass
    class Local:
        x: int = 0

    return Local()


@pytest.mark.parametrize(
    ("create", "message"),
    [
        (lambda: defaultdict(int), "a defaultdict"),
        (lambda: [len], "a builtin_function"),
        (lambda: np.array([None]), "an array of objects"),
        (holding_itself, "itself"),
        (of_a_local_class, "no top-level class"),
    ],
)
def test_state_that_cannot_be_saved_is_blamed_on_its_owner(create, message, path):
    class Hoard(evobn.Operator):
        def __call__(self, individuals, run):
            run.state(self, create)
            return individuals

    with pytest.raises(evobn.PluginError, match=f"'hoard'.*{message}"):
        evobn.learn(TABLE, ga(2, Hoard()), checkpoint=path)


# The format

ATOMS = st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.binary()
KEYS = st.integers() | st.text() | st.tuples(st.integers(), st.booleans())
NUMPY = st.sampled_from(
    [np.int16(3), np.float32(0.1), np.float64("inf"), np.True_, np.eye(2, dtype=bool), np.empty(0)]
)
VALUES = st.recursive(
    ATOMS | NUMPY | st.sets(st.integers(0, 7)) | st.builds(Counter, st.text(max_size=3)),
    lambda inner: (
        st.lists(inner)
        | st.tuples(inner, inner)
        | st.dictionaries(KEYS, inner)
        | st.builds(deque, st.lists(inner), st.none() | st.integers(0, 3))
        | st.builds(Sighting, inner, inner)
        | st.builds(Memory, inner, inner, inner)
    ),
    max_leaves=8,
)


@pytest.fixture(scope="module")
def vocabulary():
    return Vocabulary(evobn.evolve(TABLE, ga(1, Wander())).search)


@settings(derandomize=True, deadline=None, max_examples=80)
@given(VALUES)
def test_values_come_back_with_their_types_and_their_sharing(vocabulary, value):
    shared = [value]
    encoder = Encoder(vocabulary)
    encoder.add(snapshots._copied((shared, shared), {}))
    first, second = decoded(json.loads(json.dumps(encoder.nodes)), encoder.arrays, vocabulary)[-1]
    assert repr(first) == repr(shared)
    assert first is second


def lasting_run(path):
    """The run that wrote own-state.checkpoint, in three generations. It must never change."""
    i = np.arange(60)
    table = pd.DataFrame({"a": i % 2, "b": i % 2 ^ (i % 11 == 0), "c": i % 3, "d": i // 2 % 3})
    stop = evobn.Stop(generations=6)
    recipe = evobn.Recipe(
        fitness="bic", population=3, vary=[Wander()], survive=[KeepBest()], stop=stop
    )
    return evobn.evolve(table, recipe, checkpoint=path)


def test_a_checkpoint_of_format_1_still_opens(path):
    shutil.copy(Path(__file__).with_name("format-1") / "own-state.checkpoint", path)
    evolution = lasting_run(path)
    run = evolution.run
    (memory,) = evolution.search.state.states.values()
    assert [sighting.generation for sighting in memory.sightings] == [1, 2, 3]
    assert run.best.score == pytest.approx(run.families.totals([run.best.genome])[0])
    assert [run.generation for run in evolution] == [4, 5, 6]
