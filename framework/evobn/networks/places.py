"""Gives a network with baselines its time as a variable, so that it answers in recorded numbers."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from evobn.data.baselines import Baseline
from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.graphs.dag import Dag
from evobn.models.basic import LinearGaussian
from evobn.models.conditionals import Categorical, Conditional, Limits, Numeric
from evobn.models.terms import Given
from evobn.networks.model import Model
from evobn.networks.sparse import expanded, no_table


def limits_of(baseline: Baseline) -> Limits:
    """What a series' recorded numbers keep to."""
    return Limits(0.0 if baseline.is_never_negative else None, None, baseline.is_whole)


def placed(network: Model, timing: Timing, lagged: Mapping[int, tuple[Baseline, int]]) -> Model:
    """With one more variable: a time of the training table, each as likely as any other.

    `lagged` has the baseline of each variable that has one, and how many steps back it is read.
    """
    if not lagged:
        return network
    time = Variable(("the time", timing.time), ("any",), kind="measurement")
    place, parents = len(network.variables), list(network.dag.parents)
    tables = [*network.stored, no_table(time)]
    models: dict[int, Conditional] = {**network.models, place: LinearGaussian.of(0, {}, 1)}
    ticks = np.arange(timing.span[0] + timing.lags, timing.span[1] + 0.5)
    heights = {v: own.at(ticks - lag) for v, (own, lag) in lagged.items()}
    for child, model in network.models.items():
        if shifted := {
            v: (lagged[v][0], heights[v]) for v in (child, *parents[child]) if v in lagged
        }:
            reader = _Reader(place, child, parents[child], shifted)
            parents[child] += (place,)
            if child in network.regressions:
                own = network.regressions[child]
                limits = limits_of(lagged[child][0]) if child in lagged else own.limits
                models[child] = _Measured(reader, own, limits=limits, unseen=model.unseen)
            else:
                models[child] = _Counted(reader, cast(Categorical, model), unseen=model.unseen)
    return replace(
        network,
        variables=(*network.variables, time),
        dag=Dag.trusted((*parents, ())),
        tables=expanded(tables),
        models=models,
    )


@dataclass(frozen=True)
class _Reader:
    """Takes the baselines out of one family. The time is given as a normal score."""

    place: int
    child: int
    parents: tuple[int, ...]
    shifted: Mapping[int, tuple[Baseline, np.ndarray]]
    """Each baseline, with its shift at every time."""

    def shifts(self, given: Given, variable: int) -> np.ndarray:
        from scipy.special import ndtr

        heights = self.shifted[variable][1]
        return heights.take((ndtr(given[self.place]) * len(heights)).astype(np.intp), mode="clip")

    def removed(self, given: Given, variable: int, x: np.ndarray) -> np.ndarray:
        if variable not in self.shifted:
            return x
        return self.shifted[variable][0].removed(x, self.shifts(given, variable))

    def restored(self, given: Given, x: np.ndarray) -> np.ndarray:
        if self.child not in self.shifted:
            return x
        return self.shifted[self.child][0].restored(x, self.shifts(given, self.child))

    def __call__(self, given: Given) -> dict[int, np.ndarray]:
        return {v: self.removed(given, v, given[v]) for v in self.parents}


@dataclass(frozen=True)
class _Counted(Categorical):
    reader: _Reader
    model: Categorical

    def log_probabilities(self, given: Given) -> np.ndarray:
        return self.model.log_probabilities(self.reader(given))


@dataclass(frozen=True)
class _Measured(Numeric):
    reader: _Reader
    model: Numeric

    def log_density(self, given: Given, x: np.ndarray) -> np.ndarray:
        reader, child = self.reader, self.reader.child
        logs = self.model.log_density(reader(given), reader.removed(given, child, x))
        is_factor = child in reader.shifted and reader.shifted[child][0].is_factor
        return logs - reader.shifts(given, child) if is_factor else logs

    def scores(self, given: Given, x: np.ndarray) -> np.ndarray:
        reader = self.reader
        return self.model.scores(reader(given), reader.removed(given, reader.child, x))

    def at_scores(self, given: Given, scores: np.ndarray) -> np.ndarray:
        adjusted = self.model.at_scores(self.reader(given), scores)
        return self.reader.restored(given, self.model.limits.bounded(adjusted))

    def outcomes(self, given: Given) -> Any:
        for mass, x in self.model.outcomes(self.reader(given)):
            yield mass, self.limits.bounded(self.reader.restored(given, x))

    @property
    def heaps(self) -> tuple[float, ...]:
        return () if self.reader.child in self.reader.shifted else self.model.heaps

    @property
    def rest(self) -> Numeric:
        return replace(self, model=self.model.rest) if self.heaps else self
