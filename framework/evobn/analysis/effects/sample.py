"""The rows that bear on one effect, weighted so that those without holes stand for all."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evobn.analysis.effects.adjustments import Adjustment
from evobn.analysis.effects.contrast import LEAST_EVIDENCE, Subgroup
from evobn.analysis.effects.nuisance import chances_of_completeness, with_column
from evobn.analysis.effects.problem import Problem
from evobn.data.dataset import Dataset
from evobn.data.resamples import has_many_units, renumbered
from evobn.data.timing import Timing
from evobn.errors import DataError, listed
from evobn.models.deviations import Deviations
from evobn.models.terms import Line, States

CAUSE = 0


@dataclass(frozen=True)
class Sample:
    """Rows that have the cause, the outcome and the adjustment set."""

    data: Dataset
    """Its variables are the `CAUSE`, the adjustment set, and any levels of the units."""
    outcome: np.ndarray
    repeats: np.ndarray
    """How many separate observations each row is."""
    is_natural: np.ndarray
    """The rows whose adjustment set no experiment disturbed. The effect is averaged over those."""
    blocks: np.ndarray | None
    """A number that is shared by the rows whose errors may go together."""
    lacking: int
    """How many other rows have a hole."""
    is_timed: bool = False
    """Whether it also has what the time tells of the cause and the outcome."""
    whole: Sample | None = None
    """If each half of a short series has a level here, the same rows with one for each series."""

    @classmethod
    def of(
        cls, problem: Problem, data: Dataset, subgroup: Subgroup, adjustment: Adjustment
    ) -> Sample:
        """The weights add up to the number of observations."""
        used, outcome = [problem.cause, problem.outcome, *adjustment.variables], problem.outcome
        needed = list(dict.fromkeys([*used, *sorted(subgroup.variables)]))
        # A row with a hole there may be in the subgroup, so all rows must tell of such holes.
        data = data if data.has_holes[list(subgroup.variables)].any() else subgroup.rows(data)
        everyone, data = data.rows, data.not_setting(adjustment.cutting)
        is_complete, weights = data.codes[needed].min(axis=0) >= 0, data.row_weights
        repeats = np.ones(data.rows) if data.sampling_weights else weights
        is_member = subgroup.has(data)
        if (count := repeats[is_complete & is_member].sum()) < LEAST_EVIDENCE + len(used):
            how = ", without an experiment that cuts the path," * (data.rows < everyone)
            raise DataError(
                f"Only {count:,.0f} rows{how} have all of "
                f"{listed(data.names[v] for v in needed)}. That is too few for an effect."
            )
        if not is_complete.all():
            chances = chances_of_completeness(data, needed, weights)
            is_complete = chances > 0
            weights = weights / np.where(is_complete, chances, 1)
        is_natural = np.ones(data.rows, bool)
        for variable in adjustment.disturbing.intersection(data.targets):
            is_natural &= ~data.is_set[data.names[variable]]
        (kept,) = (is_complete & is_member).nonzero()
        weights = weights[kept] * (repeats[kept].sum() / weights[kept].sum())
        rows = replace(data.select(used).take(kept), weights=weights)
        is_natural = is_natural[kept] | (is_natural[kept].sum() < LEAST_EVIDENCE)
        given = rows.select([CAUSE, *(v for v in range(2, len(used)) if not rows.is_constant[v])])
        blocks, groups = rows.blocks(np.random.default_rng(0)), rows.groups
        if groups is not None and not (is_within := _changes(given, CAUSE, groups)):
            blocks = groups  # however few they are, since the cause is set for whole groups
        shared = blocks if blocks.max() + 1 < rows.rows else None
        lacking = int((~is_complete).sum())
        for course in (courses := _courses(data, used)[:, kept]):
            given = with_column(given, course, 0)
        is_timed = len(courses) > 0
        sample = cls(given, rows.column(1), repeats[kept], is_natural, shared, lacking, is_timed)
        if groups is None or not is_within or (data.timing and not _has_levels(data, outcome)):
            return sample
        sample = replace(sample, data=_with_levels(given, groups))
        sizes = np.bincount(groups)
        if rows.timeline is None or not has_many_units(groups) or np.median(sizes) < 4:
            return sample
        steps = rows.timeline[1]
        halves = renumbered(2 * groups + (steps > (np.bincount(groups, steps) / sizes)[groups]))
        return replace(sample, data=_with_levels(given, halves), whole=sample)

    @cached_property
    def values(self) -> dict[int, np.ndarray]:
        """Each variable's numbers or codes, as local models read them."""
        columns = map(self.data.column, range(len(self.data.names)))
        return {v: column.astype(float, copy=False) for v, column in enumerate(columns)}

    @property
    def covariates(self) -> range:
        """All the variables but the cause."""
        return range(CAUSE + 1, len(self.data.names))


def basis_of(data: Dataset, variable: int) -> Line | States:
    """A measurement's line, or a category's states."""
    if data.is_measurement[variable]:
        return Line(variable)
    return States((variable,), (int(data.cardinalities[variable]),))


def _courses(data: Dataset, used: list[int]) -> np.ndarray:
    """The trends and seasons of the cause and the outcome, as uncorrelated columns.

    They confound only if some variable keeps its own, as a category does.
    """
    timing, ticks = data.timing or Timing(lags=0), data.ticks
    lags = timing.sources(data.names)
    sources = [lags.get(data.names[v], (data.names[v], 0)) for v in used]
    if ticks is None or {chance.name for chance in timing.chances}.isdisjoint(dict(sources)):
        return np.empty((0, data.rows))
    courses = [
        baseline.at(ticks - lag)
        for baseline in (*timing.baselines, *timing.chances)
        for series, lag in sources[:2]
        if baseline.name == series and baseline.moves
    ]
    scores = [(course - course.mean()) / (course.std() or 1) for course in courses]
    _, sizes, directions = np.linalg.svd(np.reshape(scores, (-1, data.rows)), full_matrices=False)
    return directions[sizes > 1e-3 * data.rows**0.5]


def _has_levels(data: Dataset, outcome: int) -> bool:
    return bool(Deviations(data).has_levels[data.series[outcome]])


def _changes(data: Dataset, variable: int, groups: np.ndarray) -> bool:
    column = data.column(variable)
    return bool((column != column[np.unique(groups, return_index=True)[1][groups]]).any())


def _with_levels(data: Dataset, groups: np.ndarray) -> Dataset:
    """With columns that keep the comparison within each group.

    They are each group's means, after Mundlak, or among a few groups the group itself.
    """
    if not has_many_units(groups):
        return with_column(data, groups, groups.max() + 1)
    levelled, weights = data, data.row_weights
    for variable in (v for v in range(len(data.names)) if _changes(data, v, groups)):
        for column in basis_of(data, variable).columns({variable: data.column(variable)}):
            means = np.bincount(groups, weights * column) / np.bincount(groups, weights)
            if np.ptp(means) > 1e-9 * np.ptp(column):
                levelled = with_column(levelled, means[groups], 0)
    return levelled
