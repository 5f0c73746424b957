"""Files and memory follow the rows, however many states there are."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest

import evobn
from evobn.networks import sparse


def many_states(columns, states, rows=2000):
    """A chain of noisy copies, and its arcs."""
    rng = np.random.default_rng(0)
    cells = [rng.permutation(rows) % states]
    for _ in range(columns - 1):
        cells.append(np.where(rng.random(rows) < 0.9, cells[-1], rng.permutation(cells[0])))
    arcs = [(column, column + 1) for column in range(columns - 1)]
    return pd.DataFrame(np.array(cells).T), arcs


def test_a_sparse_network_answers_as_the_dense_one_does(tmp_path, monkeypatch):
    table, arcs = many_states(3, 100)
    evobn.assess(arcs, table, discrete=list(table)).save(tmp_path)
    network = evobn.load(tmp_path).network
    assert isinstance(network.stored[1], sparse.SparseTable)
    monkeypatch.setattr(sparse, "MOST_DENSE_CELLS", 1 << 30)
    dense = evobn.fit(arcs, table, discrete=list(table))
    assert network.table(1).equals(dense.table(1))
    assert network.support[2].tolist() == dense.support[2].tolist()
    assert network.sample(20).equals(dense.sample(20))
    assert network.query(2, do={0: 7}).equals(dense.query(2, do={0: 7}))


@pytest.mark.usefixtures("no_sampler")
@pytest.mark.parametrize("holes", [0, 0.05])
def test_saving_takes_little_memory_and_little_room(tmp_path, holes):
    table, arcs = many_states(25, 500)
    table = table.mask(np.random.default_rng(1).random(table.shape) < holes)
    result = evobn.assess(arcs, table, discrete=list(table))
    dense_bytes = 8 * 24 * 500**2
    tracemalloc.start()
    try:
        assert np.isfinite(result.network.stored[1].prior).all()
        assert tracemalloc.get_traced_memory()[1] < dense_bytes / 3
    finally:
        tracemalloc.stop()
    with pytest.warns(evobn.Notice, match="network.bif is not written"):
        result.save(tmp_path)
    assert (tmp_path / "result.json").stat().st_size < 20 * table.size
    assert evobn.load(tmp_path).network.table(1).loc["7"].idxmax() == "7"
