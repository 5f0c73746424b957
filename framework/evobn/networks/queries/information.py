"""How much each variable tells of a target: their mutual information, given the evidence."""

import warnings
from collections.abc import Sequence
from math import log

import numpy as np
import pandas as pd

from evobn.errors import DataError, notify
from evobn.graphs.separation import separates
from evobn.networks.queries.distributions import Normal
from evobn.networks.queries.question import Question
from evobn.networks.queries.reductions import tabulated

SAMPLED_CELLS, FEWEST_DRAWS, MOST_DRAWS = 1 << 22, 10_000, 100_000
ROWS_PER_CELL, PARTS = 25, 10

Estimates = dict[int, tuple[float, float]]
"""Each variable's information in nats, and its standard error."""


def ranking(question: Question, target: int) -> pd.DataFrame:
    """The unknown variables, the most telling first: their bits, and any error of sampling."""
    network, known = question.witnessed, question.known
    if target in known:
        raise DataError(f"{network.names[target]!r} is given, so there is nothing to learn of it.")
    others = [v for v in range(question.size) if v != target and v not in known]
    # A range's witness hangs from the parents, and stands for a child of the measurement too.
    dag = network.dag
    for witness, variable in enumerate(question.soft, start=len(question.network.names)):
        dag = dag.with_parents(witness, [variable])
    tied = [v for v in others if not separates(dag, v, target, known)]
    exact = _by_tables(question, target, tied) or _by_variances(question, target, tied)
    estimates = dict.fromkeys(others, (0.0, 0.0)) | exact
    if rest := [v for v in tied if v not in exact]:
        estimates |= _by_sampling(question, target, rest)
    names = pd.Index([network.names[v] for v in estimates], name="variable", dtype=object)
    nats = pd.DataFrame(list(estimates.values()), names, ["bits", "error"], float).clip(lower=0)
    return (nats / log(2)).sort_values("bits", ascending=False, kind="stable")


def _by_tables(question: Question, target: int, others: list[int]) -> Estimates:
    """For the categories that no unknown measurement bears on: one pass for each target state."""
    network, known = question.witnessed, question.known
    if tabulated(network, known, [target]) is None:
        return {}
    unknown = network.regressions.keys() - known.keys()
    others = [v for v in others if not unknown or unknown.isdisjoint(network.ancestors([v]))]
    prior = question.marginals([target])[0].to_numpy()
    given = {s: question.marginals(others, {target: s}) for s in np.flatnonzero(prior).tolist()}
    estimates = {}
    for v, answers in zip(others, zip(*given.values(), strict=True), strict=True):
        joint = prior[list(given), None] * np.array(answers)
        estimates[v] = _information(joint), max(answer.attrs["error"] for answer in answers)
    return estimates


def _by_variances(question: Question, target: int, others: list[int]) -> Estimates:
    """Between Gaussians it is the log of the factor by which knowing one narrows the other."""
    network = question.witnessed
    if not network.is_linear:
        return {}
    before: list[Normal] = question.marginals(others)
    after: list[Normal] = question.marginals(others, {target: 0.0})
    return {v: (log(a.std() / b.std()), 0.0) for v, a, b in zip(others, before, after, strict=True)}


def _by_sampling(question: Question, target: int, others: Sequence[int]) -> Estimates:
    """Count draws, with each measurement in narrow bins. The jackknife gives the bias and error."""
    network = question.network
    rows = min(max(SAMPLED_CELLS // len(network.names), FEWEST_DRAWS), MOST_DRAWS)
    with warnings.catch_warnings(action="ignore"):
        data = question.sample(rows)
    shares = np.linspace(0, 1, round((rows / ROWS_PER_CELL) ** 0.5) + 1)[1:-1]

    def codes(variable: int) -> np.ndarray:
        column = data.column(variable)
        if variable not in network.regressions:
            return column.astype(np.intp)
        return np.searchsorted(np.unique(np.quantile(column, shares)), column)

    first, parts, estimates = codes(target), np.arange(rows) * PARTS // rows, {}
    for variable in others:
        second = codes(variable)
        shape = PARTS, first.max() + 1, second.max() + 1
        cells = np.ravel_multi_index((parts, first, second), shape)
        counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
        whole = counts.sum(axis=0)
        without = np.array([_information(whole - part) for part in counts])
        estimate = PARTS * _information(whole) - (PARTS - 1) * without.mean()
        estimates[variable] = estimate, without.std() * (PARTS - 1) ** 0.5
    error = max(error for _, error in estimates.values()) / log(2)
    notify(f"The information was sampled, with a standard error of up to {error:.1g} bits.")
    return estimates


def _information(table: np.ndarray) -> float:
    shares = table / table.sum()
    rows, columns = shares.nonzero()
    joint = shares[rows, columns]
    return float(joint @ np.log(joint / shares.sum(axis=1)[rows] / shares.sum(axis=0)[columns]))
