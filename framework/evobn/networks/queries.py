"""Questions to a network: likelihoods, and posteriors under evidence or an intervention."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.dataset import MISSING, Dataset
from evobn.errors import DataError, listed, notify
from evobn.networks.cells import known_cells
from evobn.networks.inference import Inference
from evobn.networks.model import Model
from evobn.networks.sparse import expanded

Assignment = Mapping[Any, Any]
"""A state, or a number that falls in a bin, for each of some variables."""

MOST_JOINT_CELLS = 1 << 14


def log_probabilities(network: Model, data: Dataset) -> np.ndarray:
    """The log probability of each row's observed cells."""
    logs = known_logs(network, data)
    if data.has_holes.any():
        inference = Inference(network.layout, data.codes)
        logs += inference.log_sums(network.log_tables).log_sums
        announce_sampling(inference)
    return logs


def known_logs(network: Model, data: Dataset) -> np.ndarray:
    """For each row, the log of the product of the tables in which it has no hole."""
    logs, starts = np.zeros(data.rows), network.layout.table_starts
    for child, rows, cells in known_cells(data, network.dag):
        logs[rows] += network.log_tables[starts[child] :].take(cells)
    return logs


def impossible_rows(network: Model, data: Dataset, log_sums: np.ndarray) -> np.ndarray:
    """The rows of probability 0, given what inference found of their holes."""
    logs = log_sums + known_logs(network, data) if network.has_zeros else log_sums
    return np.flatnonzero(logs == -np.inf)


def refuse_impossible_rows(network: Model, data: Dataset, rows: np.ndarray) -> None:
    """Name the first of some impossible rows, and a cell to blame if one table rules it out."""
    if not len(rows):
        return
    row, blame = data.take(rows[:1]), ""
    for child, _, cells in known_cells(row, network.dag):
        if not network.tables[child].take(cells).all():
            family = {v: int(row.codes[v, 0]) for v in (child, *network.dag.parents[child])}
            blame = f" It never has {spelled(network, family)}."
    others = f" So are {len(rows) - 1:,} more." if len(rows) > 1 else ""
    raise DataError(f"Row {rows[0] + 1:,} is impossible in this network.{blame}{others}")


def posteriors(network: Model, data: Dataset, target: int) -> np.ndarray:
    """For each row, the distribution of `target`, which they all lack."""
    inference = Inference(network.layout, data.codes)
    found = inference.beliefs(network.log_tables, [target])
    refuse_impossible_rows(network, data, impossible_rows(network, data, found.log_sums))
    announce_sampling(inference)
    return found.beliefs


class Question:
    """Evidence and an intervention, checked against a network."""

    def __init__(self, network: Model, evidence: Assignment | None, do: Assignment | None) -> None:
        self.seen, self.forced = _coded(network, evidence, "evidence"), _coded(network, do, "do")
        if both := sorted(self.seen.keys() & self.forced.keys()):
            names = listed(network.names[variable] for variable in both)
            raise DataError(f"A variable is either observed or set by `do`, and {names} is both.")
        self.network = _intervened(network, self.forced) if self.forced else network
        self._given = self.seen | self.forced
        self._row = np.full((len(network.variables), 1), MISSING, np.int16)
        self._row[list(self._given), 0] = list(self._given.values())

    def marginals(self, targets: Sequence[int]) -> list[pd.Series]:
        """The posterior of each target."""
        network, inference = self.network, Inference(self.network.layout, self._row)
        found = inference.beliefs(network.log_tables, targets)
        if len(impossible_rows(network, Dataset(network.variables, self._row), found.log_sums)):
            raise self._impossible(bool(inference.sampled))
        announce_sampling(inference)
        answers, first = [], 0
        for target in targets:
            states = network.state_indexes[target]
            beliefs = found.beliefs[0, first : (first := first + len(states))]
            if target in self._given:
                beliefs = (np.arange(len(states)) == self._given[target]).astype(float)
            answers.append(pd.Series(beliefs, states, name="probability", copy=False))
        return answers

    def joint(self, targets: Sequence[int]) -> pd.Series:
        """The posterior of the targets together."""
        network = self.network
        levels = [network.state_indexes[target] for target in targets]
        shape = [len(level) for level in levels]
        if not targets or len(set(targets)) < len(targets):
            raise DataError("A query needs one variable or more, each named once.")
        if prod(shape) > MOST_JOINT_CELLS:
            raise DataError(
                f"These variables have more than {MOST_JOINT_CELLS:,} combinations of states. "
                "Ask for fewer, or for their `marginals`."
            )
        codes = self._row.repeat(prod(shape), axis=1)
        codes[list(targets)] = np.indices(shape).reshape(len(shape), -1)
        logs = log_probabilities(network, Dataset(network.variables, codes))
        logs[((codes != self._row) & (self._row != MISSING)).any(axis=0)] = -np.inf
        if logs.max() == -np.inf:
            raise self._impossible(was_sampled=False)
        odds = np.exp(logs - logs.max())
        return pd.Series(odds / odds.sum(), pd.MultiIndex.from_product(levels), name="probability")

    def cautions(self, targets: Sequence[int]) -> list[str]:
        """What the graph assumes for an answer under `do`, where the data did not show it."""
        if not self.forced:
            return []
        names, dag, cautions = self.network.names, self.network.dag, []
        reached, upward = set(self.forced), self.network.layout.upward.tolist()
        for variable in reversed(upward):
            if reached.intersection(dag.parents[variable]):
                reached.add(variable)
        asked = [target for target in targets if target not in self._given]
        apart = [] if reached & self.seen.keys() else [v for v in asked if v not in reached]
        is_overview = len(asked) + len(self._given) == len(names)
        if apart and (apart == asked or not is_overview):
            cautions.append(
                f"No directed path leads from {listed(names[v] for v in self.forced)} to "
                f"{listed(names[v] for v in apart)}, so the graph allows no effect there. "
                "A weak arc that the search missed would change that."
            )
        above = {*asked, *self.seen}
        for variable in upward:
            if variable in above:
                above.update(dag.parents[variable])
        paths = reached & above
        if unsure := [
            f"{names[a]} -> {names[b]}"
            for a, b in sorted(self.network.reversible)
            if a in self.forced or b in self.forced or {a, b} <= paths
        ]:
            cautions.append(
                f"The answer rests on arcs that could point the other way: {listed(unsure)}. "
                "Settle them with required arcs or tiers."
            )
        return cautions

    def _impossible(self, was_sampled: bool) -> DataError:
        under = f" under do({spelled(self.network, self.forced)})" if self.forced else ""
        verdict = "impossible, or too rare to sample" if was_sampled else "impossible"
        return DataError(
            f"The evidence is {verdict}: the network gives probability 0 to "
            f"{spelled(self.network, self.seen)}{under}."
        )


def spelled(network: Model, states: Mapping[int, int], most: int = 12) -> str:
    """Write coded states as `a = yes, b = no`."""
    pairs = [f"{network.names[v]} = {network.variables[v].states[s]}" for v, s in states.items()]
    rest = f" and {len(pairs) - most} more" if len(pairs) > most else ""
    return ", ".join(pairs[:most]) + rest


def announce_sampling(inference: Inference) -> None:
    """Tell the user if an answer is an estimate."""
    if inference.sampled:
        rows = f" for {inference.sampled:,} rows" if inference.sampled > 1 else ""
        notify(f"Exact inference{rows} is too large, so it was estimated by importance sampling.")


def _coded(network: Model, given: Assignment | None, what: str) -> dict[int, int]:
    """Code each state. An empty cell says nothing, unless missing is one of the states."""
    if given is not None and not hasattr(given, "items"):
        raise DataError(f"`{what}` maps variables to states, and {given!r:.60} is no mapping.")
    states: dict[int, int] = {}
    for name, value in () if given is None else given.items():
        variable = network.index(name)
        if (code := network.variables[variable].code(value)) != MISSING:
            states[variable] = code
        elif what == "do":
            raise DataError(f"`do` needs a state for {name!r}, and {value!r} is none.")
    return states


def _intervened(network: Model, forced: Mapping[int, int]) -> Model:
    """Cut each forced variable off from its parents."""
    dag, tables = network.dag, list(network.stored)
    for variable, state in forced.items():
        dag = dag.with_parents(variable, ())
        tables[variable] = (np.arange(tables[variable].shape[1]) == state)[None].astype(float)
    return replace(network, dag=dag, tables=expanded(tables), support=None)
