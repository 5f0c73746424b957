"""`evobn.effect`."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from evobn.analysis.effects.adjustments import (
    Adjustment,
    Weights,
    adjustments,
    affordable,
    all_first,
    unidentified,
)
from evobn.analysis.effects.contrast import Contrast, Subgroup, doses
from evobn.analysis.effects.effect import Effect
from evobn.analysis.effects.ensemble import Ensemble
from evobn.analysis.effects.fit import Fit
from evobn.analysis.effects.notes import of_no_path, of_order, of_question, of_rows, of_strays
from evobn.analysis.effects.problem import Problem
from evobn.analysis.effects.sample import Sample
from evobn.analysis.tables import rows_for
from evobn.data.dataset import Dataset
from evobn.errors import DataError, GraphError, notify
from evobn.graphs.named import NamedArc, indexer
from evobn.graphs.weighted import FIRM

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
    problem = Problem.of(graph, rows_for(graph, table, table_options), cause, outcome, required)
    x, y, given = problem.cause, problem.outcome, {} if given is None else given
    contrast = Contrast.of(problem.data, x, y, values, state, among)
    subgroup, chosen = Subgroup(problem.data, given), None
    if adjust is not None:
        names = adjust if pd.api.types.is_list_like(adjust) else [adjust]
        chosen = set(map(indexer(problem.data.names), names))
    for variable in {x, y} & subgroup.variables.union(chosen or ()):
        raise DataError(f"{problem.names[variable]!r} is asked about, so it cannot be held fixed.")

    answer = Effect(
        cause=problem.names[x],
        outcome=problem.names[y],
        values=contrast.values,
        state=contrast.state,
        given=dict(given),
        among=among,
        level=level,
        reverse=problem.share_leading(y, x),
        alternatives=pd.DataFrame([([], [], False, 0.0, 0.0, 0.0, 1.0)], columns=ALTERNATIVES),
        notes=list(of_question(problem, contrast, subgroup.variables, chosen)),
    )
    if why := of_no_path(problem, answer.reverse):
        ratio = np.nan if answer.state is None else 1.0
        notes = [why, *answer.notes]
        answer = replace(answer, ratio=ratio, ratio_interval=(ratio, ratio), notes=notes)
    else:
        sets = adjustments(problem, subgroup, chosen)
        answer = Estimator(problem, contrast, subgroup).filled(answer, sets)
    for note in answer.notes:
        notify(note)
    return answer


@dataclass(frozen=True)
class Estimator:
    """One question, which each adjustment set answers in its own way."""

    problem: Problem
    contrast: Contrast
    subgroup: Subgroup

    def filled(self, blank: Effect, sets: Weights) -> Effect:
        """With the estimate if the cause comes first, and an interval that spans the doubts."""
        problem, ensemble = self.problem, self._ensemble(affordable(sets), blank.level)
        with suppress(DataError):  # so many variables may leave too few rows
            ensemble = self._widened(ensemble, all_first(sets))
        readings, best = ensemble.readings.items(), ensemble.readings[ensemble.best]
        reverse = blank.reverse * (blank.reverse >= ensemble.slight)
        alternatives, zero = self._alternatives(ensemble, reverse), [0.0] * bool(reverse)
        low, high = ensemble.span({member: x.difference for member, x in readings}, *zero)
        if best.log_ratio:
            ends = ensemble.span({member: x.log_ratio for member, x in readings}, *zero)
            with np.errstate(all="ignore"):  # a state may have no events
                ratio = float(np.divide(*np.round(best.means[::-1], 9)))
                least, most = np.exp(ends).tolist()
            span = min(least, ratio), max(most, ratio)
            blank = replace(blank, ratio=ratio, ratio_interval=span)
            low, high = max(low, -1), min(high, 1)
            alternatives[["low", "high"]] = alternatives[["low", "high"]].clip(-1, 1)
        unsettled = alternatives["arcs"][0]
        notes = [*of_order(problem, reverse, unsettled), *blank.notes]
        notes += of_rows(problem, self.contrast, best, 1 - ensemble.weight(ensemble.weights))
        if (data := problem.data).is_stray is not None and data.is_stray @ self.subgroup.has(data):
            notes.append(of_strays(data, self._fit(ensemble.best, data).reading(), blank.level))
        return replace(
            blank,
            estimate=best.estimate,
            std_error=best.difference[0][1].std_error,
            low=low,
            high=high,
            means=best.means,
            robustness=best.robustness,
            adjust=[problem.names[v] for v in ensemble.best.variables],
            rows=best.rows,
            has_path=problem.share_leading(problem.cause, problem.outcome) >= 0.5,
            alternatives=alternatives,
            unsettled=unsettled,
            notes=notes,
            _curve=partial(self._curve, ensemble),
        )

    def _fit(self, adjustment: Adjustment, rows: Dataset) -> Fit:
        return Fit(Sample.of(self.problem, rows, self.subgroup, adjustment), self.contrast)

    def _ensemble(self, sets: Weights, level: float) -> Ensemble:
        """Some sets may fail, as long as half of the weight is left."""
        rows, readings, failures = self.problem.data.without_strays(), {}, list[Exception]()
        for member in sets:
            try:
                if member is None:
                    raise unidentified(self.problem)
                readings[member] = self._fit(member, rows).reading()
            except (DataError, GraphError) as error:
                failures.append(error)
        weights = {member: sets[member] for member in readings}
        if sum(weights.values()) < 0.5:
            raise failures[0]
        return Ensemble(weights, readings, level)

    def _widened(self, ensemble: Ensemble, rival: Adjustment) -> Ensemble:
        """With a set that the graphs may not give, if their interval misses its estimate."""
        readings = ensemble.readings
        if list(readings) == [rival]:
            return ensemble
        if (reading := readings.get(rival)) is None:
            reading = self._fit(rival, self.problem.data.without_strays()).reading()
        low, high = ensemble.span({member: x.difference for member, x in readings.items()})
        if low <= reading.estimate <= high:
            return ensemble
        weights = {member: FIRM * weight for member, weight in ensemble.weights.items()}
        weights[rival] = weights.get(rival, 0) + (1 - FIRM) * ensemble.weight(ensemble.weights)
        return Ensemble(weights, readings | {rival: reading}, ensemble.level)

    def _alternatives(self, ensemble: Ensemble, reverse: float) -> pd.DataFrame:
        """A row for each group of sets, and one for the reverse order if that has weight."""
        problem, rows = self.problem, list[tuple[Any, ...]]()
        x, y = problem.present(problem.cause), problem.present(problem.outcome)
        differences = {member: reading.difference for member, reading in ensemble.readings.items()}
        for group in ensemble.groups:
            median = ensemble.median(group)
            arcs = [
                (problem.present(v), x) if v in median.variables else (x, problem.present(v))
                for v in ensemble.deciding
            ]
            arcs += [(x, y)] * bool(reverse)
            adjust = [problem.names[v] for v in median.variables]
            ends = ensemble.interval(differences, group, ensemble.level)
            figures = ensemble.readings[median].estimate, *ends
            rows.append((arcs, adjust, True, *figures, ensemble.weight(group) * (1 - reverse)))
        rows += [([(y, x)], [], False, 0.0, 0.0, 0.0, reverse)] * bool(reverse)
        return pd.DataFrame(rows, columns=ALTERNATIVES)

    def _curve(self, ensemble: Ensemble, values: Sequence[Any] | None) -> pd.DataFrame:
        rows, cause = self.problem.data.without_strays(), self.problem.cause
        shown, coded = doses(self.subgroup.rows(rows), cause, values)
        means = {member: self._fit(member, rows).means(coded) for member in ensemble.weights}
        points = [
            (mixture[0][1].value, *ensemble.span({member: x[place] for member, x in means.items()}))
            for place, mixture in enumerate(means[ensemble.best])
        ]
        index = pd.Index(shown, name=rows.names[cause])
        frame = pd.DataFrame(points, index, ["mean", "low", "high"])
        return frame if self.contrast.state is None else frame.clip(0, 1)
