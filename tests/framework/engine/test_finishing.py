"""The time limit and an interrupt cover the work after the search, and never the compiling."""

import pickle

import numpy as np
import pytest
from numba.core import event

import evobn
from evobn import clock
from evobn.engine import final_steps
from evobn.networks.discrete.inference import Inference
from tests.support import chain_table

HOLED = chain_table(4).mask(np.random.default_rng(0).random((500, 4)) < 0.3)
NUMBERS = np.random.default_rng(0).normal(size=(100, 3)).cumsum(axis=1)
HOLED_NUMBERS = np.where(np.eye(100, 3), np.nan, NUMBERS)


@pytest.fixture
def wait(monkeypatch):
    """Lets time pass at once, and at no other time."""
    now = [clock.perf_counter()]
    monkeypatch.setattr(clock, "perf_counter", lambda: now[0])
    monkeypatch.setattr(stopwatch := clock._without_compiling(), "_paused", stopwatch._paused)
    return lambda seconds: now.__setitem__(0, now[0] + seconds)


@pytest.fixture
def slow_inference(monkeypatch, wait):
    """Each pass over the table takes a second."""
    infer = Inference._infer
    monkeypatch.setattr(Inference, "_infer", lambda *a, **k: (infer(*a, **k), wait(1))[0])


@pytest.mark.parametrize("limit", [3, 10])
def test_the_limit_covers_the_final_fit(limit, slow_inference, tmp_path):
    began = clock.Clock()
    result = evobn.learn(HOLED, time_limit=limit)
    result.save(tmp_path)
    assert began.seconds <= limit + 4  # the search and three steps each overrun by one pass
    saved = evobn.load(tmp_path)
    assert len(saved.arcs) >= 3
    assert np.isfinite([saved.score, *saved.worth["worth"]]).all()
    assert saved.network.query("b", {"a": 0})["0"] > 0.7
    assert sum("time ran out" in notice for notice in saved.notices[:3]) == 2


def test_an_interrupt_cuts_the_final_fit_short(slow_inference):
    evolution = evobn.evolve(HOLED)
    result = evolution.finish()
    evolution.run.clock.interrupt()
    with pytest.warns(evobn.Notice, match="before EM converged"):
        assert len(result.network.tables) == 4


def test_a_limit_with_time_to_spare_changes_nothing():
    free = evobn.learn(HOLED)
    limited = pickle.loads(pickle.dumps(evobn.learn(HOLED, time_limit=1000)))
    assert (limited.score, limited.notices) == (free.score, free.notices)
    assert (limited.network.log_tables == free.network.log_tables).all()


def test_no_round_is_planned_once_the_draft_has_used_up_the_time(wait):
    planned = []

    class Slow(evobn.Completion):
        def next_round(self, run):
            planned.append(run.clock.seconds)
            wait(6)
            return evobn.Round(evobn.prepare(NUMBERS), run.fitness, run.stop)

    assert evobn.learn(HOLED_NUMBERS, completion=Slow(), time_limit=5).stopped == "time limit"
    assert planned == [0]


def test_a_slow_fit_leaves_less_time_for_the_check_and_the_probabilities(wait, tmp_path):
    result = evobn.learn(chain_table(3), time_limit=5)
    fit, result.fit_network = result.fit_network, lambda: wait(7) or fit()
    assert result.network  # which takes all of 1.2 × 5 + 1 seconds
    with pytest.warns(evobn.Notice) as told:
        result.save(tmp_path)
    assert sum("There was no time" in str(notice.message) for notice in told) == 2
    assert not result.tables


def test_a_wide_table_leaves_time_to_save():
    narrow, wide = evobn.prepare(chain_table(3)), evobn.prepare(np.eye(2)[[0, 1] * 1000].T)
    assert 2.5 <= final_steps.search_seconds(5, wide) < final_steps.search_seconds(5, narrow) == 5


def test_compiling_is_not_counted(wait):
    watch = clock.Clock(3)
    with event.trigger_event("numba:compile"):
        wait(20)
    wait(1)
    assert watch.remaining == pytest.approx(2)


@pytest.mark.parametrize(
    "table", [chain_table(4), HOLED, HOLED_NUMBERS], ids=["whole", "holes", "numbers"]
)
def test_an_unsearched_graph_is_marked_wherever_it_goes(table, tmp_path):
    with pytest.warns(evobn.Notice, match="no finding"):
        evobn.learn(table, time_limit=1e-9).save(tmp_path)
    saved = evobn.load(tmp_path)
    assert not saved.is_searched
    assert "no finding" in saved.notices[0]
    assert "NOT SEARCHED" in repr(saved)
    assert "NOT SEARCHED" in (tmp_path / "report.html").read_text()


def test_unsearched_replicates_cast_no_vote():
    with pytest.raises(evobn.EvobnError, match="before any search"):
        evobn.bootstrap(chain_table(3), replicates=2, workers=0, time_limit=1e-9)


def test_an_empty_graph_that_was_searched_for_is_a_finding():
    result = evobn.learn(np.random.default_rng(0).integers(2, size=(200, 3)))
    assert (result.arcs, result.is_searched) == ([], True)


def test_a_single_tier_gets_a_notice():
    assert "forbids nothing" in evobn.learn(chain_table(3), tiers=[["a"], []]).notices[0]
    assert not evobn.learn(chain_table(3), tiers=[["a"], ["b"]]).notices
