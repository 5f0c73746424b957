import numpy as np
import pandas as pd
import pytest

import evobn
from tests.framework.networks.small import (
    binary_network,
    holed,
    joint,
    margin,
    random_network,
    restricted,
)

COLUMNS = {
    "float": pd.Series([0.0, 1.0]),
    "Int64": pd.Series([3, 7], dtype="Int64"),
    "boolean": pd.Series([False, True], dtype="boolean"),
    "object": pd.Series(["None", "01"], dtype=object),
    "string": pd.Series(["<5", "é"], dtype="string"),
    "category": pd.Series(pd.Categorical([10, 20], ordered=True)),
}


@pytest.mark.parametrize("seed", range(4))
def test_each_hole_gets_its_most_probable_state(seed):
    network = random_network(seed)
    frame, codes = holed(network, 20, 0.4)
    filled = network.impute(frame)
    for row, known in enumerate(codes.T):
        table = restricted(joint(network), known)
        assert filled.iloc[row].tolist() == ["abcd"[margin(table, [v]).argmax()] for v in range(6)]


@pytest.mark.parametrize("kind", COLUMNS)
@pytest.mark.parametrize("rows", [[0, 1, 2, 3], [0, 3]], ids=["state shown", "state not shown"])
def test_a_column_keeps_its_type(kind, rows):
    whole = pd.DataFrame({"a": ["x", "y"] * 10, "b": COLUMNS[kind].take([0, 1] * 10).array})
    whole["b"] = whole.b.astype(COLUMNS[kind].dtype)
    network = evobn.fit([("a", "b")], whole)
    expected = whole.assign(note=None).iloc[rows].set_axis([5] * len(rows))
    holey = expected.assign(b=expected.b.mask(np.array(rows) == 3))
    before = holey.copy()
    pd.testing.assert_frame_equal(network.impute(holey), expected)
    pd.testing.assert_frame_equal(holey, before)


def test_a_binned_column_gets_a_number_from_the_likeliest_bin():
    table = pd.DataFrame({"kind": ["child"] * 3 + ["adult"] * 3, "age": [2, 4.5, 9, 30, 41, 77]})
    network = evobn.fit([("kind", "age")], table, cuts={"age": [18]})
    holey = pd.concat([table, pd.DataFrame({"kind": ["adult", "child"]})])
    assert network.impute(holey).age.tolist() == [*table.age, 41, 4.5]
    assert network.impute(holey[-2:]).age.tolist() == [19, 18]


def test_a_hole_that_is_a_state_stays():
    table = pd.DataFrame({"a": ["x", None, "y"] * 5, "b": ["u", "v", None] * 5})
    filled = evobn.fit([("a", "b")], table, missing_as_state=["a"]).impute(table)
    assert filled.isna().sum().to_dict() == {"a": 5, "b": 0}


def test_filled_rows_are_possible():
    # Exactly one of three is on, so each by itself is most probably off.
    tables = [[[0.7, 0.3]], [[0.5, 0.5], [1, 0]], [[0, 1], [1, 0], [1, 0], [1, 0]]]
    network = binary_network([(), (0,), (0, 1)], tables)
    filled = network.impute(pd.DataFrame(None, range(20), list(network.names)))
    assert ((filled == "yes").sum(axis=1) == 1).all()


def test_draws_keep_the_spread():
    network = binary_network([()], [[[0.7, 0.3]]])
    empty = pd.DataFrame({"v0": [None] * 3000})
    assert (network.impute(empty, draw=True).v0 == "yes").mean() == pytest.approx(0.3, abs=0.03)
    assert (network.impute(empty).v0 == "no").all()
