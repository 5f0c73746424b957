import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.components.local_models import restored_model
from evobn.networks.plain import from_plain, to_plain
from tests.framework.networks.measured import chain
from tests.framework.results.test_storage import wrong_versions

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def every_kind():
    """A result with a curve, an interaction, a logarithm, a heap, skewed noise and logistics."""
    rng = np.random.default_rng(0)
    a, b, c, d = rng.normal(size=(4, 500))
    table = chain(500).assign(a=a, b=b, curve=np.sin(2 * a) + a * b + rng.exponential(0.2, 500))
    table["rain"], table["flag"] = (a + c > 0.5) * np.exp(d), b + c > 0
    arcs = [("side", "dose"), ("a", "curve"), ("b", "curve"), ("a", "rain"), ("b", "flag")]
    return evobn.assess(arcs, table), table


def test_local_models_open_whole(tmp_path, every_kind):
    result, table = every_kind
    result.save(tmp_path)
    saved, loaded = result.network, evobn.load(tmp_path).network
    assert loaded.models == saved.models
    assert loaded.log_likelihood(table) == saved.log_likelihood(table)
    pd.testing.assert_frame_equal(loaded.sample(20), saved.sample(20))
    in_bins = evobn.read_network(tmp_path / "network.bif")
    assert in_bins.table("dose").to_numpy() == pytest.approx(saved.table("dose").to_numpy())


def test_a_damaged_local_model_is_refused_or_does_no_harm(every_kind):
    plain = json.loads(json.dumps(to_plain(every_kind[0].network)))
    for name in ("curve", "rain"):
        place, families = every_kind[0].network.index(name), list(plain["families"])
        for wrong in wrong_versions(plain["families"][place]):
            network, families[place] = None, wrong
            with suppress(ValueError):
                network = from_plain(plain | {"families": families}, restored_model)
            if network and network.local(place).kind == "regression":
                given = dict.fromkeys(network.dag.parents[place], np.array([-3.0, 3.0]))
                drawn = network.local(place).quantile(given, np.array([0.1, 0.99]))
                assert np.isfinite(drawn).all(), families[place]


@pytest.mark.parametrize("folder", ["format-1-bins", "format-2-bins"])
def test_a_released_result_on_measurements_answers_as_it_did(tmp_path, folder):
    """`expected.json` holds the answers of the release that wrote the result."""
    expected = json.loads((HERE / folder / "expected.json").read_text())
    table, opened = pd.read_csv(HERE / "doses.csv"), evobn.load(HERE / folder)
    assert opened.training_data().rows == len(table)
    opened.save(tmp_path)
    for result in (opened, evobn.load(tmp_path)):
        network = result.network
        assert (list(map(list, result.arcs)), result.score) == (expected["arcs"], expected["score"])
        assert network.log_likelihood(table) == pytest.approx(expected["log_likelihood"])
        assert network.query("pain", {"dose": 5.5}).to_dict() == pytest.approx(expected["query"])
        assert network.sample(3, seed=1).astype(str).to_dict("list") == expected["sample"]
        assert network.impute(table).iloc[[3, 7, 11, 40]].to_dict("list") == expected["imputed"]


def test_a_released_network_of_regressions_answers_as_it_did(tmp_path):
    folder = HERE / "format-3"
    expected, rows = (
        json.loads((folder / "expected.json").read_text()),
        pd.read_csv(folder / "rows.csv"),
    )
    (opened := evobn.load(folder)).save(tmp_path)
    for network in opened.network, evobn.load(tmp_path).network:
        assert network.log_probabilities(rows) == pytest.approx(expected["log_probabilities"])
        assert network.posteriors(rows, "flag")["yes"].to_list() == pytest.approx(expected["flag"])
        assert network.query("dose", {"side": "left"}).mean() == pytest.approx(expected["dose"])
        drawn = network.sample(5, seed=1)
        for name, means in expected["means"].items():
            assert network.posteriors(rows, name)["mean"].to_list() == pytest.approx(
                means, abs=1e-3
            )
            assert network.coefficients(name).to_list() == pytest.approx(
                list(expected["coefficients"][name].values())
            )
            assert drawn[name].to_list() == pytest.approx(expected["sample"][name])
