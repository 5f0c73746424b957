"""Rows that belong together."""

import numpy as np
import pandas as pd

import evobn


def visits(people=30, each=10, seed=0):
    rng = np.random.default_rng(seed)
    levels = rng.normal(size=(people, 1, 6)) * 2
    numbers = (levels + rng.normal(size=(people, each, 6))).reshape(-1, 6)
    return pd.DataFrame(numbers, columns=list("abcdef")).assign(who=np.arange(people).repeat(each))


def test_draws_keep_the_rows_of_a_unit_together():
    data, rng = evobn.prepare(visits(), unit="who"), np.random.default_rng(0)
    assert data.groups.tolist() == visits()["who"].tolist()
    for part in (*data.split(0.5, rng), *data.hold_out(0.5, rng)):
        assert np.bincount(part.groups).tolist() == [10] * 15
    assert not (np.bincount(data.resample(rng).groups) % 10).any()
