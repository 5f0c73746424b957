"""Outside learners as entrants."""

import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.studies.answers import graph_and_class, read_answer
from tests.support import chain_table

TABLE = chain_table(4, 300)
CHAIN = [("a", "b"), ("b", "c"), ("c", "d")]
MATRIX = np.eye(4, k=1)


def compare(entrants, data=TABLE, **options):
    return evobn.compare(data, entrants, **{"seeds": 1, "workers": 0, **options})


@pytest.mark.parametrize(
    "returned",
    [
        CHAIN,
        nx.DiGraph(CHAIN),
        MATRIX,
        MATRIX != 0,
        np.array(CHAIN),
        pd.DataFrame(MATRIX, list("abcd"), list("abcd")).iloc[::-1],
        pd.DataFrame([(b, a, 1) for a, b in CHAIN], columns=["to", "from", "strength"]),
        evobn.Dag.from_arcs(4, [(0, 1), (1, 2), (2, 3)]),
    ],
)
def test_every_form_of_a_graph_is_read(returned):
    assert sorted(read_answer(returned, list("abcd"))[0]) == CHAIN


def test_a_class_is_scored_by_a_member_and_measured_as_it_was_claimed():
    collider = [("a", "b"), ("c", "b"), ("c", "d")]
    entrants = {"open": lambda _: nx.Graph(CHAIN), "dag": lambda _: CHAIN, "v": lambda _: collider}
    study = compare(entrants, truth=CHAIN, holdout=0, judge="bic")
    assert list(study.table["cpdag_errors"]) == [0, 0, 2]
    assert list(study.table["arcs"]) == [3, 3, 3]
    expected = [evobn.score(graph, TABLE, "bic") for graph in (CHAIN, CHAIN, collider)]
    assert list(study.table["score"]) == pytest.approx(expected)
    # An undirected square has no member without a collider, which must not count as claimed.
    square = [(a, b) for pair in [*CHAIN, ("d", "a")] for a, b in (pair, pair[::-1])]
    dag, claimed = graph_and_class(square, list("abcd"))
    assert (len(dag.arcs), len(claimed)) == (4, 8)


def test_a_function_is_called_once_for_each_sample_with_the_rows_of_the_recipes():
    frames = {}

    def spy(frame, seed):
        assert seed not in frames
        frames[seed] = frame
        return evobn.learn(frame, "hill-climb", seed=seed)

    network = evobn.demo_network()
    study = compare(["hill-climb", spy], network, seeds=2, rows=200)
    means = study.means()[["score", "held_out", "cpdag_errors"]]
    assert list(means.iloc[0]) == pytest.approx(list(means.iloc[1]))
    for seed in (0, 1):
        pd.testing.assert_frame_equal(frames[seed], study.sample("data", seed))
    assert list(frames[0]) != list(frames[1])  # a file's order would give the graph away


def test_a_grid_gives_a_function_its_arguments_and_global_generators_are_seeded():
    def first(frame, count):
        return random.sample(CHAIN, count)

    studies = [compare(first, grid={"first:count": [1, 2]}, seeds=4) for _ in range(2)]
    assert list(studies[0].means()["arcs"]) == [1, 2]
    assert studies[0].arcs == studies[1].arcs


@pytest.mark.parametrize(
    ("learner", "message"),
    [
        (lambda _: 1 / 0, "raised ZeroDivisionError"),
        (lambda _: sys.exit(3), "raised SystemExit"),
        (lambda _: None, "returned no graph"),
        (lambda _: -MATRIX, "matrix != 0"),
        (lambda _: [*CHAIN, ("d", "a")], "cycle"),
        (lambda _: [*CHAIN[:2], ("c", "a"), ("c", "d"), ("d", "c")], "cycle"),
        (lambda _: [("a", "a")], "cycle"),
        (lambda _: [("a", "z")], "Unknown variable 'z'"),
    ],
)
def test_a_faulty_learner_costs_only_its_own_runs(learner, message):
    study = compare({"bad": learner, "good": lambda _: CHAIN})
    assert message in study.table["error"][0]
    assert list(study.ranks().index) == ["good", "bad"]


def is_running(process):
    status = Path(f"/proc/{process}/stat")
    try:
        return status.read_text().rpartition(")")[2].split()[0] != "Z"
    except OSError:
        return False


def test_a_learner_that_hangs_or_crashes_is_ended_with_all_that_it_started(tmp_path):
    note = tmp_path / "child"

    def hangs(frame):
        note.write_text(str(subprocess.Popen(["sleep", "60"]).pid))
        re.match("(a+)+$", "a" * 60 + "b")  # which lets no other thread run

    def slow(frame, time_limit):
        time.sleep(time_limit / 10)
        return CHAIN

    study = compare([hangs, slow, lambda _: os._exit(7)], time_limit=1)
    errors = study.table["error"]
    assert "time limit, after 1.25 s" in errors[0]
    assert "exit code 7" in errors[2]
    assert 0.1 <= study.table["seconds"][1] < 1
    assert not is_running(note.read_text())


def test_weights_become_rows_or_are_refused():
    sizes = []
    compare(lambda f: sizes.append(len(f)) or [], TABLE.assign(n=2), frequency_weights="n")
    assert sizes == [480]
    study = compare(lambda _: [], TABLE.assign(n=0.5), frequency_weights="n")
    assert "weights" in study.table["error"][0]


def test_a_solution_is_run_once_and_on_the_clock():
    calls = []

    class Slow(evobn.Solution):
        def solve(self, run):
            calls.append(time.sleep(0.05))
            return run.best_graph

    study = compare(evobn.recipe("ga", population=4, generations=20, solution=Slow()), seeds=2)
    assert len(calls) == 2
    assert study.table["seconds"].min() >= 0.05
    assert len(study.curves) > 10


def test_notices_name_each_entrant_that_failed_and_are_given_once():
    class Talks(evobn.Mutation):
        def mutate(self, genome, run):
            run.notice("Hello.")
            return genome

    entrants = {
        "talks": evobn.recipe("ga", population=2, generations=1, vary=[Talks()]),
        "raises": lambda _: 1 / 0,
        "loops": lambda _: [("a", "a")],
        "loops too": lambda _: [("b", "b")],
    }
    with pytest.warns(evobn.Notice) as given:
        study = compare(entrants, seeds=2)
    assert [str(notice.message) for notice in given] == study.notices
    assert [notice.partition(". ")[0] for notice in study.notices] == [
        "talks: Hello.",
        "2 of 8 runs failed, of 'raises'",
        "4 of 8 runs failed, of 'loops', 'loops too'",
    ]


def test_a_function_has_no_rank_by_work_that_it_does_not_count():
    study = compare({"climb": "hill-climb", "outside": lambda _: CHAIN, "bad": lambda _: 1 / 0})
    assert study.ranks("families").to_dict() == {"climb": 1, "bad": 2}
    assert "outside" not in study.to_latex("families")
    assert study.table["families"].to_numpy().dtype == float  # which SciPy can read
