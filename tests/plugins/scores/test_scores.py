from math import comb, log

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import gammaln, logsumexp, xlogy
from scipy.stats.contingency import chi2_contingency, crosstab

import evobn
from evobn.kit import Counter, Queries
from evobn_plugins.discrete.kernels import added_gains
from evobn_plugins.discrete.penalised import regret
from evobn_plugins.scores import Adaptive, Bic, Sparse
from tests.support import chain_table, has_bnlearn, public, run_r, standard_network

SIX = ["bic", "aic", "k2", "bdeu", "bds", "qnml"]
T = pd.DataFrame([(0, 0, 0), (0, 0, 1), (1, 1, 2), (1, 1, 2)], columns=list("ABC"))


def family_score(table, child, parents, score):
    whole = evobn.score([(parent, child) for parent in parents], table[[*parents, child]], score)
    return whole - (evobn.score([], table[list(parents)], score) if parents else 0)


@pytest.mark.parametrize(
    ("score", "expected"), [("k2", -4.276666), ("bdeu", -5.048376), ("bic", -6.931472)]
)
def test_unseen_configurations(score, expected):
    assert family_score(T, "C", "AB", score) == pytest.approx(expected, abs=1e-6)


def test_a_declared_state_counts_though_unseen():
    declared = T.assign(C=pd.Categorical(T.C, categories=range(4)))
    assert family_score(declared, "C", "A", "bdeu") == pytest.approx(-5.545177, abs=1e-6)


def test_regret_does_not_cancel_for_huge_tables():
    assert regret(1000, 2.0**63) - regret(1000, 2.0**62) == pytest.approx(693.147181, abs=1e-6)


def test_regret_equals_its_definition():
    normaliser = sum(comb(20, k) * (k / 20) ** k * (1 - k / 20) ** (20 - k) for k in range(21))
    assert regret(20, 2) == pytest.approx(log(normaliser))


@pytest.mark.parametrize("score", [*SIX, "sparse"])
def test_seventy_parents_score_without_overflow(score):
    table = pd.DataFrame(np.random.default_rng(0).integers(2, size=(10, 71)))
    assert np.isfinite(evobn.score([(parent, 0) for parent in range(1, 71)], table, score))


def evidence(counts, row_prior, shares=None):
    cell_prior = row_prior / counts.shape[1] if shares is None else row_prior * shares
    cells = gammaln(cell_prior + counts) - gammaln(cell_prior)
    return cells.sum() - (gammaln(row_prior + counts.sum(axis=1)) - gammaln(row_prior)).sum()


def by_formula(counts, score):
    (q, r), size, seen = counts.shape, counts.sum(), counts.any(axis=1).sum()
    fit = xlogy(counts, counts / counts.sum(axis=1, keepdims=True).clip(1)).sum()
    even = [evidence(counts, max(weight / q, 1 / seen)) for weight in (1, 8, 64)]
    usual, price = (counts.sum(axis=0) + 1) / (size + r), (r - 1) / 2 * log(1 + seen)
    centred = [evidence(counts, weight, usual) - price for weight in (0.1, 1, 8)]
    return {
        "bic": fit - log(size) / 2 * q * (r - 1),
        "aic": fit - q * (r - 1),
        "k2": evidence(counts, r),
        "bdeu": evidence(counts, 1 / q),
        "bds": evidence(counts, 1 / seen),
        "qnml": fit - regret(size, q * r) + regret(size, q),
        "adaptive": logsumexp(even + centred * int(seen > 1), b=1 / 6),
    }[score]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.integers(2, 6), min_size=3, max_size=3), st.sampled_from([40, 300, 40_000]))
def test_scores_equal_their_formulas(shape, rows):
    rng = np.random.default_rng(rows)
    codes = [rng.choice(k, rows, p=rng.dirichlet([0.5] * k)) for k in shape]
    table = pd.DataFrame({v: pd.Categorical(codes[v], range(shape[v])) for v in range(3)})
    counts = np.zeros(shape)
    np.add.at(counts, tuple(codes), 1)
    data = evobn.prepare(table)
    for score in [*SIX, "adaptive"]:
        expected = by_formula(counts.reshape(-1, shape[2]), score)
        found = evobn.kit.score_of(score).family(2, (0, 1), data)
        assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("score", [Bic(), Adaptive()])
def test_the_prior_charges_for_each_arc(score):
    arcs = [("A", "C"), ("B", "C")]
    plain = evobn.score(arcs, T, score)
    assert evobn.score(arcs, T, Sparse(score=score, charge=3)) == pytest.approx(plain - 6)
    assert evobn.score(arcs, T, Sparse(score=score)) == pytest.approx(plain - 3 * log(3))


def test_the_true_alarm_graph_scores_as_in_bnlearn():
    table = evobn.prepare(public("samples/alarm-5000.csv.gz"))
    expected = [-53941.6615, -52283.0358, -53158.9672, -53119.3191, -53107.0968, -53164.3789]
    scores = [evobn.score(standard_network("alarm").graph, table, score) for score in SIX]
    assert scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.skipif(not has_bnlearn(), reason="R bnlearn is not installed")
@pytest.mark.parametrize("rows", [800, 3000])
def test_scores_equal_bnlearn_on_a_fresh_sample(rows):
    network = standard_network("child")
    table = network.sample(rows, seed=rows).astype(str)
    printed = run_r(
        f"""g <- model2network("{network.model_string()}")
        for (type in c("bic", "aic", "k2", "bde", "bds", "qnml"))
          cat(score(g, d, type = type), "")""",
        d=table,
    )
    scores = [evobn.score(network.graph, table, score) for score in SIX]
    assert scores == pytest.approx(list(map(float, printed.split())), abs=1e-5)


@pytest.mark.parametrize("holes", [0, 0.1])
def test_the_screen_reads_half_of_g_and_its_degrees_of_freedom(holes):
    table = chain_table(5, rows=5000)
    data = evobn.prepare(table.mask(np.random.default_rng(0).random(table.shape) < holes))
    queries = Queries(np.array([0, 4]), np.array([[1], [2]]), *np.array([[0, 0, 1], [2, 3, 3]]))
    found = Counter(data).reduce(queries, lambda tables: np.transpose(added_gains(tables)))
    for family, (gain, parameters) in zip(([1, 2, 0], [1, 3, 0], [2, 3, 4]), found, strict=True):
        codes = data.codes[family]
        strata = crosstab(*codes[:, (codes >= 0).all(axis=0)]).count
        tests = [chi2_contingency(own, False, "log-likelihood") for own in strata]
        assert parameters == sum(test.dof for test in tests)
        assert gain == pytest.approx(sum(test.statistic for test in tests) / 2, abs=1e-5)


def test_the_screen_passes_the_gains_and_few_losses():
    data = evobn.prepare(standard_network("alarm").sample(3000, seed=1))
    score, size = evobn.kit.score_of("sparse"), len(data.names)
    families = [(child, (parent,)) for child in range(size) for parent in range(child)][::7]
    bases = Queries.of(families)
    groups, added = np.divmod(np.arange(len(families) * size), size)
    extended = bases._replace(groups=groups, added=added)
    extended = extended.part((added != bases.children[groups]) & (added != bases.bases[groups, 0]))
    scorer = score.scorer(Counter(data, threads=1))
    gains = scorer(extended) - scorer(bases)[extended.groups]
    is_passed = np.isfinite(scorer(extended, only_gains=True))
    assert is_passed[gains > 0].mean() > 0.99
    assert is_passed[gains < 0].mean() < 0.2
