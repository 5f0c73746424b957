"""`evobn.effect`."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from math import exp
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evobn.analysis.effects.adjustments import Adjustment, adjustments, unidentified
from evobn.analysis.effects.aipw import Fit, Reading
from evobn.analysis.effects.answer import Effect
from evobn.analysis.effects.contrast import FEWEST_ROWS, Contrast, doses, subgroup
from evobn.analysis.effects.intervals import Mixture, deciding, interval
from evobn.analysis.effects.notes import of_order, of_question, of_rows, of_strays
from evobn.analysis.effects.sample import Sample
from evobn.analysis.effects.setting import Setting
from evobn.analysis.tables import rows_for
from evobn.data.dataset import Dataset
from evobn.errors import DataError, GraphError, notify
from evobn.graphs.dag import Arc
from evobn.graphs.named import NamedArc, indexer

SLIGHT = 0.025
"""Graphs with less weight than this, or than one tail of the interval, need not lie within it."""
ALTERNATIVES = ["arcs", "adjust", "has_path", "estimate", "low", "high", "weight"]


def effect(
    graph: Any,
    table: Any,
    cause: Hashable,
    outcome: Hashable,
    values: tuple[Any, Any] | None = None,
    *,
    state: Any = None,
    level: float = 0.95,
    required: Iterable[NamedArc] = (),
    adjust: Iterable[Hashable] | None = None,
    given: Mapping[Any, Any] | None = None,
    among: str = "all",
    **table_options: Any,
) -> Effect:
    """Estimate how `outcome` changes if `cause` is set to the second of `values`, not the first.

    Args:
        table: The rows to estimate it from. With a result, `None` stands for its training table.
        cause: The variable that is set.
        outcome: The variable whose change is estimated.
        values: Two values of the cause. By default they are a measurement's lower and upper
            quartiles, or a category's first and last states.
        state: The state of a categorical outcome whose probability is compared. By default it is
            the last.
        required: Arcs, as (from, to), that you know. Every graph is made to agree with them.
        adjust: The variables to adjust for, in the place of those that the graph gives.
        given: A subgroup: for each of some variables a state, a list of states, or a range
            `(low, high)`.
        among: `"treated"` averages over the rows that have the second of `values`, and
            `"untreated"` over those that have the first.
    """
    if not (isinstance(level, Real) and 0 < level < 1):
        raise DataError(f"The level is {level!r}. It must lie between 0 and 1, as 0.95 does.")
    setting = Setting.of(graph, rows_for(graph, table, table_options), cause, outcome, required)
    contrast = Contrast.of(setting.data, setting.cause, setting.outcome, values, state, among)
    found = Estimator(setting, contrast, level, adjust, {} if given is None else given).effect()
    for note in found.notes:
        notify(note)
    return found


class Estimator:
    """One question, which each adjustment set answers in its own way."""

    def __init__(
        self, setting: Setting, contrast: Contrast, level: float, adjust: Any, given: Any
    ) -> None:
        self._setting, self._contrast, self._level, self._given = setting, contrast, level, given
        self._slight = min(SLIGHT, (1 - level) / 2)
        self._data, self._fixed = subgroup(setting.data, given)
        if isinstance(adjust, str | int):
            adjust = [adjust]
        self._chosen = None if adjust is None else set(map(indexer(setting.data.names), adjust))
        for variable in {setting.cause, setting.outcome} & self._fixed.union(self._chosen or ()):
            raise DataError(
                f"{setting.names[variable]!r} is asked about, so it cannot be held fixed."
            )
        self._reverse = setting.share_leading(setting.outcome, setting.cause)
        self._obstacle = self._what_rules_it_out()
        self._weights: dict[Adjustment, float] = {}
        self._readings: dict[Adjustment, Reading] = {}
        if not self._obstacle:
            self._read()

    def effect(self) -> Effect:
        """The estimate if the cause comes first, with an interval that spans the alternatives."""
        setting, contrast, names = self._setting, self._contrast, self._setting.names
        asked: dict[str, Any] = {
            "cause": names[setting.cause],
            "outcome": names[setting.outcome],
            "values": contrast.values,
            "state": contrast.state,
            "level": self._level,
            "given": dict(self._given),
            "among": contrast.population,
            "reverse": self._reverse,
            "_curve": self.curve,
        }
        nothing = [], False, 0.0, 0.0, 0.0
        notes = list(of_question(setting, contrast, self._fixed, self._chosen))
        if self._obstacle:
            table = pd.DataFrame([([], *nothing, 1.0)], columns=ALTERNATIVES)
            asked |= {} if contrast.state is None else {"ratio": 1.0, "ratio_interval": (1.0, 1.0)}
            return Effect(**asked, alternatives=table, notes=[self._obstacle, *notes])

        best, is_open = self._readings[self._best], self._reverse >= self._slight
        pair, rows = (setting.cause, setting.outcome), list[tuple[Any, ...]]()
        differences = {own: reading.difference for own, reading in self._readings.items()}
        for arcs, members in self._groups.items():
            median = self._median(members)
            figures = self._readings[median].estimate, *self._interval(differences, members)
            weight = sum(self._weights[own] for own in members) * (1 - self._reverse * is_open)
            arcs, adjust = self._named([*arcs, *[pair] * is_open]), self._names_of(median)
            rows.append((arcs, adjust, True, *figures, weight))
        rows += [(self._named([pair[::-1]]), *nothing, self._reverse)] * is_open
        unsettled = list(rows[0][0])
        low, high = self._span(differences, *[0.0] * is_open)
        if best.log_ratio:
            logs = {own: reading.log_ratio for own, reading in self._readings.items()}
            ends = np.exp(np.minimum(self._span(logs, *[0.0] * is_open), 700)).tolist()
            asked |= {"ratio": exp(best.log_ratio[0][1].value), "ratio_interval": tuple(ends)}
            low, high = max(low, -1), min(high, 1)
        notes += of_rows(setting, contrast, best, 1 - sum(self._weights.values()))
        if self._data.is_stray is not None and self._data.is_stray.any():
            whole = self._fit(self._best, self._data).reading().difference
            notes.append(of_strays(setting.data, whole[0][1].value, *interval(whole, self._level)))
        return Effect(
            **asked,
            estimate=best.estimate,
            std_error=best.difference[0][1].std_error,
            low=low,
            high=high,
            means=best.means,
            robustness=best.robustness,
            adjust=self._names_of(self._best),
            rows=best.rows,
            has_path=setting.share_leading(setting.cause, setting.outcome) >= 0.5,
            alternatives=pd.DataFrame(rows, columns=ALTERNATIVES),
            unsettled=unsettled,
            notes=[*of_order(setting, self._reverse * is_open, unsettled), *notes],
        )

    def curve(self, values: Sequence[Any] | None) -> pd.DataFrame:
        """See `Effect.curve`."""
        if self._obstacle:
            raise DataError(f"There is no curve. {self._obstacle}")
        data, cause = self._data.without_strays(), self._setting.cause
        shown, coded = doses(data, cause, values)
        means = {own: self._fit(own, data).means(coded) for own in self._weights}
        rows = [
            (mixture[0][1].value, *self._span({own: means[own][place] for own in means}))
            for place, mixture in enumerate(means[self._best])
        ]
        frame = pd.DataFrame(rows, pd.Index(shown, name=data.names[cause]), ["mean", "low", "high"])
        return frame if self._contrast.state is None else frame.clip(0, 1)

    def _what_rules_it_out(self) -> str | None:
        setting, data = self._setting, self._setting.data
        x, y = setting.cause, setting.outcome
        cause, outcome = setting.names[x], setting.names[y]
        if not setting.is_learnt:
            if setting.share_leading(x, y):
                return None
            return f"The graph has no directed path from {cause!r} to {outcome!r}, so no effect."
        if y in setting.before:
            return (
                f"Your knowledge, an experiment or time leaves no path from {cause!r} to "
                f"{outcome!r}, so there is no effect."
            )
        is_set = [data.is_set.get(name, np.zeros(data.rows, bool)) for name in (cause, outcome)]
        if (
            self._reverse > 1 - self._slight
            and data.row_weights @ np.not_equal(*is_set) >= FEWEST_ROWS
        ):
            return f"The experiments put {outcome!r} before {cause!r}, so there is no effect."
        return None

    def _read(self) -> None:
        """Estimate it under each set. Some may fail, as long as most of the weight is left."""
        setting, data, failures = self._setting, self._data.without_strays(), list[Exception]()
        for own, weight in adjustments(setting, self._fixed, self._chosen).items():
            try:
                if own is None:
                    raise unidentified(setting)
                self._readings[own], self._weights[own] = self._fit(own, data).reading(), weight
            except (DataError, GraphError) as error:
                failures.append(error)
        if sum(self._weights.values()) < 0.5:
            raise failures[0]
        self._best, self._groups = self._median(self._weights), self._grouped()

    def _fit(self, adjustment: Adjustment, data: Dataset) -> Fit:
        setting = self._setting
        return Fit(Sample.of(data, setting.cause, setting.outcome, adjustment), self._contrast)

    def _median(self, members: Iterable[Adjustment]) -> Adjustment:
        ranked = sorted(members, key=lambda own: self._readings[own].estimate)
        edges = np.cumsum([self._weights[own] for own in ranked])
        return ranked[edges.searchsorted(edges[-1] / 2)]

    def _grouped(self) -> dict[tuple[Arc, ...], list[Adjustment]]:
        """The sets by the arcs at the cause that move the estimate, heaviest group first."""
        cause, groups = self._setting.cause, defaultdict(list)
        sets, estimates = list(self._weights), [x.difference[0][1] for x in self._readings.values()]
        variables = deciding(
            [x.variables for x in sets],
            list(zip(self._weights.values(), estimates, strict=True)),
            self._slight,
        )
        for member in sets:
            arcs = tuple((v, cause) if v in member.variables else (cause, v) for v in variables)
            groups[arcs].append(member)
        totals = {arcs: sum(map(self._weights.__getitem__, x)) for arcs, x in groups.items()}
        ranked = sorted(groups, key=totals.__getitem__, reverse=True)
        return {arcs: groups[arcs] for arcs in ranked if totals[arcs] >= self._slight}

    def _interval(
        self, mixtures: Mapping[Adjustment, Mixture], members: Iterable[Adjustment]
    ) -> tuple[float, float]:
        parts = ((self._weights[own] * weight, x) for own in members for weight, x in mixtures[own])
        return interval(parts, self._level)

    def _span(self, mixtures: Mapping[Adjustment, Mixture], *also: float) -> tuple[float, float]:
        """The interval of all the sets, and that of each group, in one."""
        groups = {tuple(mixtures), *map(tuple, self._groups.values())}
        ends = [end for members in groups for end in self._interval(mixtures, members)]
        ends += [mixtures[self._best][0][1].value, *also]
        return min(ends), max(ends)

    def _named(self, arcs: Iterable[Arc]) -> list[NamedArc]:
        return [(self._setting.present(a), self._setting.present(b)) for a, b in arcs]

    def _names_of(self, adjustment: Adjustment) -> list[Hashable]:
        return [self._setting.names[v] for v in adjustment.variables]
