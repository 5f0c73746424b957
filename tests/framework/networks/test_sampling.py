import numpy as np
import pytest

import evobn
from tests.framework.networks.small import holed, joint, random_network


@pytest.mark.parametrize("seed", range(3))
def test_rows_follow_the_joint_distribution(seed):
    network = random_network(seed, zeros=0.3)
    expected, (_, codes) = joint(network), holed(network, 70_000, 0)
    seen = np.zeros(expected.shape)
    np.add.at(seen, tuple(codes), 1 / 70_000)
    assert seen == pytest.approx(expected, abs=0.006)
    assert not seen[expected == 0].any()


def test_many_states():
    table = np.array([[0, *range(1, 12), 0]]) / 66
    variable = evobn.Variable("x", tuple("abcdefghijklm"))
    drawn = evobn.Network((variable,), evobn.Dag([()]), (table,)).sample(50_000).x
    shares = drawn.value_counts(normalize=True, sort=False)
    assert shares.to_numpy() == pytest.approx(table[0], abs=0.006)
    assert shares["a"] == shares["m"] == 0


def test_a_seed_gives_one_table():
    network = random_network(0)
    assert network.sample(50, seed=1).equals(network.sample(50, seed=1))
    assert not network.sample(50, seed=1).equals(network.sample(50, seed=2))


@pytest.mark.parametrize("options", [{"rows": -1}, {"rows": 2.5}, {"rows": 10**12}, {"seed": -1}])
def test_bad_numbers_are_refused(options):
    with pytest.raises(evobn.DataError):
        random_network(0).sample(**options)
