"""The rows that bear on one effect, weighted so that those without holes stand for all."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evobn.analysis.effects.adjustments import Adjustment
from evobn.analysis.effects.contrast import LEAST_EVIDENCE, Subgroup
from evobn.analysis.effects.nuisance import chances_of_completeness, with_column
from evobn.analysis.effects.problem import Problem
from evobn.data.baselines import harmonics, powers
from evobn.data.dataset import MISSING, Dataset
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
    """The `CAUSE` and the adjustment set as recorded, and any courses in time and units' levels."""
    outcome: np.ndarray
    repeats: np.ndarray
    """How many separate observations each row is."""
    is_natural: np.ndarray
    """The rows whose adjustment set no experiment disturbed. The effect is averaged over those."""
    blocks: np.ndarray | None
    """A number that is shared by the rows whose errors may go together."""
    lacking: int
    """How many other rows have a hole."""
    is_timed: bool
    """Whether any of its variables has a trend or a season."""
    waves: np.ndarray
    """`[term, row]` of the time. Each is adjusted for by a line, and no local model reads it."""
    whole: Sample | None = None
    """If each half of a short series has a level here, the same rows with one for each series."""

    @classmethod
    def of(
        cls, problem: Problem, data: Dataset, subgroup: Subgroup, adjustment: Adjustment
    ) -> Sample:
        """The weights add up to the number of observations."""
        used, outcome = [problem.cause, problem.outcome, *adjustment.variables], problem.outcome
        needed = list(dict.fromkeys([*used, *sorted(subgroup.variables)]))
        data = _without_unrecorded_settings(data, needed)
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
            chances = chances_of_completeness(data.unadjusted(), needed, weights)
            is_complete = chances > 0
            weights = weights / np.where(is_complete, chances, 1)
        is_natural = np.ones(data.rows, bool)
        for variable in adjustment.disturbing.intersection(data.targets):
            is_natural &= ~data.is_set[data.names[variable]]
        (kept,) = (is_complete & is_member).nonzero()
        weights = weights[kept] * (repeats[kept].sum() / weights[kept].sum())
        rows = replace(data.select(used).take(kept).unadjusted(), weights=weights)
        is_natural = is_natural[kept] | (is_natural[kept].sum() < LEAST_EVIDENCE)
        given = rows.select([CAUSE, *(v for v in range(2, len(used)) if not rows.is_constant[v])])
        blocks, groups = rows.blocks(np.random.default_rng(0)), rows.groups
        if groups is not None and not (is_within := _changes(given, CAUSE, groups)):
            blocks = groups  # however few they are, since the cause is set for whole groups
        shared = blocks if blocks.max() + 1 < rows.rows else None
        lacking = int((~is_complete).sum())
        courses, waves = (columns[:, kept] for columns in _time(data, used))
        for course in courses:
            given = with_column(given, course, 0)
        time = len(courses) > 0, waves
        sample = cls(given, rows.column(1), repeats[kept], is_natural, shared, lacking, *time)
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
        """Each variable's numbers or codes, as local models read them, and then the `waves`."""
        columns = *map(self.data.column, range(len(self.data.names))), *self.waves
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


def _sources(data: Dataset, variables: list[int]) -> list[tuple[Hashable, int]]:
    """Each one's series, and how many steps back it looks."""
    sources = (data.timing or Timing(lags=0)).series_and_lags(data.names)
    return [sources[v] for v in variables]


def _without_unrecorded_settings(data: Dataset, needed: list[int]) -> Dataset:
    """No other rows can stand for those in which an experiment set a variable to who knows what."""
    is_lost = np.zeros(data.rows, bool)
    places = np.arange(data.rows) if data.timeline is None else data.timeline[1]
    for variable, (series, lag) in zip(needed, _sources(data, needed), strict=True):
        if series in data.is_set:
            was_set = np.isin(places - lag, places[data.is_set[series]])
            is_lost |= was_set & (data.codes[variable] == MISSING)
    return data.take(np.flatnonzero(~is_lost)) if is_lost.any() else data


def _time(data: Dataset, used: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """The variables' trends and seasons as uncorrelated columns, and the waves that they sum.

    Where a measured cause acts by a curve, the outcome's course mixes the cause's doing with the
    time's. Only the separate waves can take those apart.
    """
    timing, ticks, scores, waves = data.timing, data.ticks, [], dict[Hashable, np.ndarray]()
    for series, lag in _sources(data, used):
        for baseline in (*timing.baselines, *timing.chances) if timing else ():
            if baseline.name == series and baseline.moves and ticks is not None:
                course = baseline.restored(1.0, baseline.at(ticks - lag))
                scores.append((course - course.mean()) / (course.std() or 1))
                trend = powers(ticks, baseline.middle, baseline.reach, len(baseline.trend))
                waves |= enumerate(trend)
                for season in baseline.seasons:
                    terms = enumerate(harmonics(ticks, season.period, len(season.waves)))
                    waves |= {(season.period, place): wave for place, wave in terms}
    _, sizes, directions = np.linalg.svd(np.reshape(scores, (-1, data.rows)), full_matrices=False)
    needed = [*waves.values()] if data.is_measurement[used[CAUSE]] else []
    return directions[sizes > 1e-3 * data.rows**0.5], np.reshape(needed, (-1, data.rows))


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
