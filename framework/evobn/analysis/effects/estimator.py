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
from evobn.analysis.effects.ensemble import Ensemble, difference, interval, median, weight
from evobn.analysis.effects.fit import Fit, Reading
from evobn.analysis.effects.notes import (
    on_failures,
    on_order,
    on_question,
    on_strays,
    why_no_effect,
)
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
    problem = Problem(graph, rows_for(graph, table, table_options), cause, outcome, required)
    x, y, given = problem.cause, problem.outcome, {} if given is None else given
    contrast = Contrast(problem.data.unadjusted(), x, y, values, state, among)
    subgroup, chosen = Subgroup(problem.data, given), None
    if adjust is not None:
        names = adjust if pd.api.types.is_list_like(adjust) else [adjust]
        chosen = set(map(indexer(problem.data.names), names))
    for variable in {x, y} & subgroup.variables.union(chosen or ()):
        raise DataError(f"{problem.names[variable]!r} is asked about, so it cannot be held fixed.")

    answer = Effect(
        cause=problem.names[x],
        outcome=problem.names[y],
        values=tuple(contrast.values),
        state=contrast.state,
        given=dict(given),
        among=among,
        level=level,
        reverse=problem.share_leading(y, x),
        alternatives=pd.DataFrame([([], [], False, 0.0, 0.0, 0.0, 1.0)], columns=ALTERNATIVES),
        notes=list(on_question(problem, contrast, subgroup.variables, chosen)),
    )
    if reason := why_no_effect(problem, answer.reverse):
        ratio = np.nan if answer.state is None else 1.0
        notes = [reason, *answer.notes]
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
        problem, ensemble = self.problem, Ensemble(self._readings(affordable(sets)), blank.level)
        failed = 1 - weight(ensemble.readings)
        with suppress(DataError):  # so many variables may leave too few rows
            ensemble = self._widened(ensemble, all_first(sets))
        best, reverse = ensemble.best, blank.reverse * (blank.reverse >= ensemble.slight)
        alternatives, zero = self._alternatives(ensemble, reverse), [0.0] * bool(reverse)
        low, high = _hull(*ensemble.ends, *zero)
        if best.log_ratio:
            with np.errstate(all="ignore"):  # a state may have no events
                ratio = float(np.divide(*np.round(best.means[::-1], 9)))
                ends = np.exp([*ensemble.span(lambda reading: reading.log_ratio), *zero]).tolist()
            blank = replace(blank, ratio=ratio, ratio_interval=_hull(*ends, ratio))
            low, high = max(low, -1), min(high, 1)
            alternatives[["low", "high"]] = alternatives[["low", "high"]].clip(-1, 1)
        unsettled = alternatives["arcs"][0]
        notes = [*on_order(problem, reverse, unsettled), *blank.notes]
        notes += [*on_failures(failed), *best.notes]
        if (data := problem.data).is_stray is not None and data.is_stray @ self.subgroup.has(data):
            with_strays = self._fit(best.adjustment, data).reading(best.adjustment, 1)
            notes.append(on_strays(data, with_strays, blank.level))
        return replace(
            blank,
            estimate=best.estimate,
            std_error=best.difference[0].std_error,
            low=low,
            high=high,
            means=best.means,
            robustness=best.robustness,
            adjust=[problem.names[v] for v in best.adjustment.variables],
            rows=best.rows,
            has_path=problem.share_leading(problem.cause, problem.outcome) >= 0.5,
            alternatives=alternatives,
            unsettled=unsettled,
            notes=notes,
            _curve=partial(self._curve, ensemble),
        )

    def _fit(self, adjustment: Adjustment, rows: Dataset) -> Fit:
        return Fit(Sample.of(self.problem, rows, self.subgroup, adjustment), self.contrast)

    def _readings(self, sets: Weights) -> list[Reading]:
        """Some sets may fail, as long as half of the weight is left."""
        rows, readings, failures = self.problem.data.without_strays(), [], list[Exception]()
        for adjustment, share in sets.items():
            try:
                if adjustment is None:
                    raise unidentified(self.problem)
                readings.append(self._fit(adjustment, rows).reading(adjustment, share))
            except (DataError, GraphError) as error:
                failures.append(error)
        if weight(readings) < 0.5:
            raise failures[0]
        return readings

    def _widened(self, ensemble: Ensemble, adjustment: Adjustment) -> Ensemble:
        """With a set that the graphs may not give, if their interval misses its estimate."""
        readings, (low, high) = ensemble.readings, ensemble.ends
        known = [reading for reading in readings if reading.adjustment == adjustment]
        (rival,) = known or self._readings({adjustment: 1})
        if low <= rival.estimate <= high:
            return ensemble
        others = [reading._replace(weight=FIRM * reading.weight) for reading in readings]
        rival = rival._replace(weight=(1 - FIRM) * weight(readings))
        return Ensemble([*others, rival], ensemble.level)

    def _alternatives(self, ensemble: Ensemble, reverse: float) -> pd.DataFrame:
        """A row for each group of sets, and one for the reverse order if that has weight."""
        problem, rows = self.problem, list[tuple[Any, ...]]()
        x, y = problem.present(problem.cause), problem.present(problem.outcome)
        for group in ensemble.groups:
            fixed = (middle := median(group)).adjustment.variables
            arcs = [
                (problem.present(v), x) if v in fixed else (x, problem.present(v))
                for v in ensemble.deciding
            ]
            arcs += [(x, y)] * bool(reverse)
            adjust = [problem.names[v] for v in fixed]
            figures = middle.estimate, *interval(group, ensemble.level, difference)
            rows.append((arcs, adjust, True, *figures, weight(group) * (1 - reverse)))
        rows += [([(y, x)], [], False, 0.0, 0.0, 0.0, reverse)] * bool(reverse)
        return pd.DataFrame(rows, columns=ALTERNATIVES)

    def _curve(self, ensemble: Ensemble, values: Sequence[Any] | None) -> pd.DataFrame:
        rows, cause = self.problem.data.without_strays(), self.problem.cause
        shown, coded = doses(self.subgroup.rows(rows).unadjusted(), cause, values)
        sets = {reading.adjustment for reading in ensemble.readings}
        means = {adjustment: self._fit(adjustment, rows).means(coded) for adjustment in sets}

        def point(place: int) -> tuple[float, ...]:
            ends = ensemble.span(lambda reading: means[reading.adjustment][place])
            return means[ensemble.best.adjustment][place][0].value, *ends

        index = pd.Index(shown, name=rows.names[cause])
        frame = pd.DataFrame(map(point, range(len(coded))), index, ["mean", "low", "high"])
        return frame if self.contrast.state is None else frame.clip(0, 1)


def _hull(*numbers: float) -> tuple[float, float]:
    return min(numbers), max(numbers)
