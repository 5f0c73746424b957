import pickle
import warnings
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evobn
from evobn.networks.discrete import inference
from tests.framework.networks.small import binary_network, joint, margin, random_network, restricted
from tests.support import chain_table, standard_network

# v0 causes v1 and v2, and v2 never comes without v0.
FORK = binary_network(
    [(), (0,), (0,)], [[[0.7, 0.3]], [[0.9, 0.1], [0.2, 0.8]], [[1, 0], [0.5, 0.5]]]
)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 999))
def test_evidence_and_intervention_match_brute_force(seed):
    network = random_network(seed)
    last = [len(variable.states) - 1 for variable in network.variables]
    table = restricted(joint(network, skip=[3]), [-1, -1, last[2], last[3], 0, -1])
    table /= table.sum()
    question = {"evidence": {"v2": "abcd"[last[2]], "v4": "a"}, "do": {"v3": "abcd"[last[3]]}}
    assert network.query("v0", **question).to_numpy() == pytest.approx(margin(table, [0]))
    together = network.query(["v5", "v3", "v1"], **question)
    assert together.to_numpy() == pytest.approx(margin(table, [5, 3, 1]).ravel())
    for place, answer in enumerate(network.marginals(**question).values()):
        assert answer.to_numpy() == pytest.approx(margin(table, [place]))


def test_seeing_is_not_doing():
    assert FORK.query("v0", {"v1": "yes"})["yes"] == pytest.approx(0.24 / 0.31)
    assert FORK.query("v0", do={"v1": "yes"})["yes"] == pytest.approx(0.3)
    rows = FORK.sample(4000, do={"v1": "yes"})
    assert (rows.v1 == "yes").all()
    assert (rows.v0 == "yes").mean() == pytest.approx(0.3, abs=0.03)


def test_alarm_equals_pyagrum(tmp_path):
    gum = pytest.importorskip("pyagrum")
    standard_network("alarm").save(tmp_path / "alarm.bif")
    ours, theirs = (
        evobn.read_network(tmp_path / "alarm.bif"),
        gum.loadBN(str(tmp_path / "alarm.bif")),
    )
    for step, row in enumerate(ours.sample(4).to_dict("records"), start=2):
        evidence = dict(list(row.items())[::step])
        engine = gum.LazyPropagation(theirs)
        engine.setEvidence(evidence)
        for name, answer in ours.marginals(evidence=evidence).items():
            assert answer.to_numpy() == pytest.approx(engine.posterior(name).toarray(), abs=1e-6)


def test_hundreds_of_observations_do_not_underflow():
    sharp = [[0.999, 0.001], [0.001, 0.999]]
    network = binary_network([(), *[(0,)] * 801], [[[0.5, 0.5]], *[sharp] * 801])
    evidence = {f"v{v}": "yes" if v <= 401 else "no" for v in range(1, 802)}
    assert network.query("v0", evidence)["yes"] == pytest.approx(0.999)
    rows = pd.DataFrame([{"v0": None, **evidence}])
    assert network.log_likelihood(rows) == pytest.approx(np.log(0.5) + 400 * np.log(0.999 * 0.001))


@pytest.mark.filterwarnings("error")
def test_a_hub_with_a_thousand_unknown_neighbours_is_exact():
    copy = [[0.9, 0.1], [0.1, 0.9]]
    network = binary_network([(), *[(0,)] * 1100], [[[0.5, 0.5]], *[copy] * 1100])
    assert network.marginals(evidence={"v1": "yes"})["v2"]["yes"] == pytest.approx(0.82)


def test_what_is_too_large_is_sampled_and_said(monkeypatch):
    monkeypatch.setattr(inference, "MOST_PARTICLES", 4000)
    monkeypatch.setattr(inference, "MOST_CELLS", 1 << 16)
    # Every pair of 30 causes has an observed effect, so one clique would hold 2**30 cells.
    pairs, effect = list(combinations(range(30), 2)), np.array([0.5, 0.505, 0.505, 0.5105])
    network = binary_network(
        [()] * 30 + pairs,
        [[[0.5, 0.5]]] * 30 + [np.column_stack([1 - effect, effect])] * len(pairs),
    )
    with pytest.warns(evobn.Notice, match="importance sampling"):
        answer = network.query("v0", dict.fromkeys(network.names[30:], "yes"))
    on = np.arange(31)  # by symmetry, only the number of causes that are on matters
    odds = np.cumprod(np.append(1, (31 - on[1:]) / on[1:]))
    odds *= 1.01 ** (on * (30 - on)) * 1.021 ** (on * (on - 1) / 2)
    assert answer["yes"] == pytest.approx((odds * on / 30).sum() / odds.sum(), abs=0.02)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("v1", {"v0": "no", "v2": "yes"}), "impossible.*v0 = no, v2 = yes"),
        ((["v1", "v0"], {"v0": "no", "v2": "yes"}), "impossible"),
        (("v1", {"v2": "yes"}, {"v0": "no"}), r"impossible.*under do\(v0 = no\)"),
        (("v1", {"v0": "yse"}), "'v0'.*Did you mean 'yes'"),
        (("v11",), "Did you mean 'v1'"),
        (("v1", {"v0": "no"}, {"v0": "no"}), "'v0' is both"),
        (("v1", None, {"v0": None}), "needs a state for 'v0'"),
        (("v1", ["v0"]), "no mapping"),
        ((["v1", "v1"],), "each named once"),
    ],
)
def test_bad_questions_are_refused(arguments, message):
    with pytest.raises(evobn.EvobnError, match=message):
        FORK.query(*arguments)


def test_an_impossible_row_has_no_likelihood_and_no_posterior():
    rows = pd.DataFrame({"v0": ["yes", "no"], "v1": [None, None], "v2": ["yes", "yes"]})
    assert FORK.log_probabilities(rows).tolist() == [pytest.approx(np.log(0.15)), -np.inf]
    for call in (FORK.impute, lambda rows: FORK.posteriors(rows, "v1")):
        with pytest.raises(evobn.DataError, match=r"Row 2 is impossible.*v2 = yes, v0 = no"):
            call(rows)


def test_posteriors_ignore_the_target_and_keep_the_index():
    rows = pd.DataFrame({"v0": ["what", "ever"], "v1": ["yes", None]}, index=[7, 3])
    assert FORK.posteriors(rows, "v0")["yes"].to_dict() == pytest.approx({7: 0.24 / 0.31, 3: 0.3})


def test_a_table_is_labelled_by_its_parents():
    network = binary_network(
        [(), (), (0, 1)], [[[1, 0]]] * 2 + [[[1, 0], [0.8, 0.2]] + [[0, 1]] * 2]
    )
    assert network.table("v2").loc[("no", "yes"), "yes"] == 0.2
    assert network.table("v2").index.names == ["v0", "v1"]
    assert FORK.table("v1").loc["yes", "no"] == 0.2
    assert FORK.table("v0").to_numpy().tolist() == [[0.7, 0.3]]


def test_a_network_that_was_used_can_go_to_a_worker():
    expected = FORK.query("v1")
    assert pickle.loads(pickle.dumps(FORK)).query("v1").equals(expected)


def test_an_intervention_says_what_it_rests_on(tmp_path):
    table = chain_table(3).assign(z=chain_table(1, seed=5).a)
    evobn.assess([("a", "b"), ("b", "c")], table).save(tmp_path)
    network = evobn.load(tmp_path).network
    with pytest.warns(evobn.Notice, match="could point the other way: 'a -> b', 'b -> c'"):
        network.query("c", do={"a": 0})
    with pytest.warns(evobn.Notice, match="No directed path leads from 'z' to 'c'"):
        network.query("c", do={"z": 0})
    with warnings.catch_warnings(action="error"):
        evobn.learn(table, required=[("a", "b")]).network.marginals(do={"a": 0})


def test_an_unseen_state_outside_the_markov_blanket_is_a_hole():
    table = pd.DataFrame({"a": list("xxyy"), "b": list("uuuv"), "alone": list("pqpq")})
    network = evobn.fit([("a", "b")], table, smoothing=0)
    rows = pd.DataFrame({"b": ["u", "v"], "alone": ["new", "p"]})
    with pytest.warns(evobn.Notice, match="count as missing in 'alone'"):
        assert network.posteriors(rows, "a")["x"].tolist() == pytest.approx([2 / 3, 0])
    with pytest.raises(evobn.DataError, match="'new'"):
        network.posteriors(rows.assign(b="new"), "a")
