import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evobn import Dataset, Variable
from evobn.kit import NOBODY, Counter, Queries


def random_data(rng, cardinalities, rows, holes=0.0, weights=None):
    codes = np.array([rng.integers(k, size=rows) for k in cardinalities], dtype=np.int16)
    codes[rng.random(codes.shape) < holes] = -1
    variables = [Variable(v, tuple(map(str, range(k)))) for v, k in enumerate(cardinalities)]
    return Dataset(tuple(variables), codes, weights)


def counted(data, queries, threads=1):
    def copies(tables):
        kept = np.empty(len(tables), dtype=object)
        for table in range(len(tables)):
            kept[table] = tables[table].copy()
        return kept

    return Counter(data, threads).reduce(queries, copies)


def plain_counts(data, child, parents):
    family = [*parents, child]
    whole = (data.codes[family] >= 0).all(axis=0)
    counts = np.zeros(data.cardinalities[family])
    weights = np.ones(data.rows) if data.weights is None else data.weights
    np.add.at(counts, tuple(data.codes[family][:, whole]), weights[whole])
    return counts.reshape(-1, counts.shape[-1])


def seen(counts):
    return counts[counts.sum(axis=1) > 0]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    cardinalities=st.lists(st.sampled_from([1, 2, 3, 5, 40]), min_size=2, max_size=5),
    rows=st.sampled_from([1, 7, 64, 513, 17_000]),
    holes=st.sampled_from([0, 0.3]),
    weighting=st.sampled_from(["none", "even", "uneven"]),
    seed=st.integers(0, 99),
)
def test_counts_equal_numpy(cardinalities, rows, holes, weighting, seed):
    rng = np.random.default_rng(seed)
    weights = {"none": None, "even": np.full(rows, 0.25), "uneven": rng.random(rows)}[weighting]
    data = random_data(rng, cardinalities, rows, holes, weights)
    base = tuple(range(1, 1 + rng.integers(min(len(cardinalities), 3))))
    added = [NOBODY, *range(1 + len(base), len(cardinalities))]
    one_group = Queries.of([(0, base)])._replace(
        groups=np.zeros(len(added), dtype=np.int64), added=np.array(added)
    )
    for extra, table in zip(added, counted(data, one_group), strict=True):
        expected = plain_counts(data, 0, base if extra == NOBODY else (*base, extra))
        np.testing.assert_allclose(seen(table), seen(expected))


def test_seventy_parents_take_no_more_room_than_the_rows():
    data = random_data(np.random.default_rng(0), [2] * 71, 10)
    (table,) = counted(data, Queries.of([(0, tuple(range(1, 71)))]))
    assert table.shape == (10, 2)
    assert table.sum() == 10


@pytest.mark.parametrize("threads", [1, 3])
def test_a_batch_of_many_pieces_keeps_its_order(threads):
    data = random_data(np.random.default_rng(1), [40] * 30, 3000)
    families = [(a, (b,)) for a in range(30) for b in range(30) if a != b]
    for family, table in zip(families, counted(data, Queries.of(families), threads), strict=True):
        np.testing.assert_array_equal(table, plain_counts(data, *family))


def test_queries_of_any_integer_type_and_layout_reach_the_kernels_as_one():
    data = random_data(np.random.default_rng(0), [2, 3, 2, 3], 50)
    plain = Queries.of([(0, (1, 2)), (3, (0, 1))])
    odd = Queries(*(np.asfortranarray(field, np.int16) for field in plain))

    def layouts(queries):
        return np.array([field.dtype == np.int64 and field.flags.c_contiguous for field in queries])

    assert Counter(data).map(odd, layouts, work=1).all()
    for table, family in zip(counted(data, odd), plain.families(), strict=True):
        np.testing.assert_array_equal(table, plain_counts(data, *family))
