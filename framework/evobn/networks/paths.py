"""The paths of a forecast: futures that are drawn step by step, in adjusted numbers."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from evobn.data.baselines import Baseline
from evobn.data.timing import Timing, lag_name
from evobn.models.conditionals import normal_scores
from evobn.networks.corrections import Correction, corrections, errors_of
from evobn.networks.model import Model
from evobn.networks.tilts import with_tilted_models

TREND_DOUBT = 2 * 3**0.5
"""Twice the error of a slope in least squares: taking a trend out hides some persistence."""
PERSISTENT = 0.8
"""A series that keeps less of its own past drifts only because its parents do."""

Values = Mapping[int, np.ndarray]


class Step(NamedTuple):
    """What is known of a future step. The arrays have an entry for each unit."""

    ticks: np.ndarray
    shifts: Values
    """Those of the baselines."""
    forced: Values
    """What some variables are set to."""
    errors: Values
    """The normal score that each measurement is expected to have."""


class Walk(NamedTuple):
    """A drifting series' model as a rule for its changes.

    Least squares takes a random walk for a series that slowly returns, and so is too sure of
    the far future. A path that walks reads each drifting parent as if its last value were usual.
    """

    series: list[tuple[Baseline, list[int]]]
    """The drifting series, the child's first, each with its variables among the parents."""

    @classmethod
    def of(cls, network: Model, timing: Timing, child: int) -> "Walk | None":
        """If the child drifts, and its drifting parents may all act by their changes."""
        known, parents = timing.baseline_of, network.dag.parents[child]
        if (name := network.names[child]) not in known or not known[name][0].drift:
            return None
        groups: dict[Baseline, list[int]] = {known[name][0]: []}
        lagged = [(*known[network.names[v]], v) for v in parents if network.names[v] in known]
        for baseline, _, parent in sorted(lagged, key=lambda source: (not source[1], source[1])):
            if baseline.drifts or baseline.name == name:
                groups.setdefault(baseline, []).append(parent)
        (baseline, lags), *others = groups.items()
        if not lags or any(len(steps) < 2 for _, steps in others):
            return None
        usual = {v: np.zeros(2) for v in parents} | {v: np.full(2, b.level) for b, _, v in lagged}
        ends = baseline.restored(baseline.level, np.array([-1, 1]) * baseline.spread)
        kept = network.regressions[child].at_scores(usual | dict.fromkeys(lags, ends), np.zeros(2))
        if others and np.diff(kept) < PERSISTENT * np.diff(ends):
            return None
        return cls(list(groups.items()))

    @property
    def baseline(self) -> Baseline:
        """The child's."""
        return self.series[0][0]

    @property
    def share(self) -> float:
        """Of the paths, those that walk."""
        return 1.0 if self.baseline.drifts else self.baseline.drift

    def centred(self, given: Values, walks: np.ndarray | bool) -> tuple[Values, np.ndarray]:
        """The parents as the rows that walk read them, and the child's shift in those rows."""
        moved, shifts = dict(given), []
        for baseline, parents in self.series:
            shifts.append(np.nan_to_num(baseline.away(given[parents[0]])) * walks)
            moved |= {v: baseline.removed(given[v], shifts[-1]) for v in parents}
        return moved, shifts[0] - self.baseline.luck * walks


class Stepper:
    """A network, as the way from some steps to the next."""

    def __init__(self, network: Model, timing: Timing) -> None:
        self._network, self._timing, lags = network, timing, timing.sources(network.names)
        self.series = [v for v in network.order if network.names[v] not in lags]
        """The variables of the present step, each after its parents."""
        names = [network.names[v] for v in self.series]
        self.is_recorded = np.array([network.variables[v].kind != "hidden" for v in self.series])
        self.is_static = np.array([name in timing.static for name in names])
        self._is_lagged = self.is_recorded & ~self.is_static
        lagged = list(itertools.compress(names, self._is_lagged))
        self._places = np.array(
            [[network.index(lag_name(n, lag)) for n in lagged] for lag in range(timing.lags + 1)]
        )
        self.shown = sorted(itertools.compress(self.series, ~self.is_static))
        self._measured = [v for v in self.shown if v in network.regressions]
        self._walks = {v: walk for v in self._measured if (walk := Walk.of(network, timing, v))}
        self._time = len(network.variables)
        """The values have one more row than the network has variables: the time."""
        self._timed = with_tilted_models(network)

    def _given(self, child: int, values: np.ndarray | Values) -> Values:
        return {v: values[v] for v in (*self._network.dag.parents[child], self._time)}

    def corrections(self, history: np.ndarray, ends: np.ndarray) -> dict[int, Correction]:
        """Of each measurement, by its errors in `history[step, series, unit]` up to these times."""
        network, timing, (count, _, units) = self._network, self._timing, history.shape
        values = {v: history[timing.lags :, at].ravel() for at, v in enumerate(self.series)}
        values[self._time] = (ends - np.arange(count - timing.lags)[::-1, None]).ravel()
        for lag, places in enumerate(self._places[1:].tolist(), start=1):
            earlier = history[timing.lags - lag : count - lag, self._is_lagged]
            values |= {v: earlier[:, at].ravel() for at, v in enumerate(places)}

        def errors(child: int) -> np.ndarray:
            given, x = self._given(child, values), values[child]
            if network.names[child] in timing.targets:  # a value that was set is no error
                x = np.full_like(x, np.nan)
            elif (walk := self._walks.get(child)) and walk.baseline.drifts:
                given, shifts = walk.centred(given, True)
                x = walk.baseline.removed(x, shifts)
            return errors_of(self._timed.regressions[child], given, x).reshape(-1, units)

        return corrections({v: errors(v) for v in self._measured})

    def paths(
        self,
        recent: np.ndarray,
        plan: Sequence[Step],
        count: int,
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """Yield `values[variable, unit, path]` for each step of the plan.

        The first half of the paths are *rivals*: they may take a less likely view of a series.
        """
        places, lags = self._places, self._timing.lags
        series, static, units = np.array(self.series), self.is_static, recent.shape[2]
        values = np.zeros((self._time + 1, units * count))

        def shares() -> np.ndarray:
            """A Latin hypercube: each half of the paths covers 0 to 1 evenly, for a steady mean."""
            halves = [
                (rng.permuted(np.tile(np.arange(n), (units, 1)), axis=1) + rng.random((units, n)))
                / n
                for n in (count // 2, count - count // 2)
            ]
            return np.hstack(halves).ravel()

        ranks = np.tile(np.arange(1, count + 1), units) / count
        walks = {v: ranks <= walk.share for v, walk in self._walks.items()}
        doubts = {v: normal_scores(np.array([shares(), shares()])) for v in self._measured}

        def drawn(child: int, step: Step | None) -> np.ndarray:
            if child not in doubts:
                return self._timed.local(child).quantile(values, shares())
            scores, model = normal_scores(shares()), self._timed.regressions[child]
            if step:
                ticks, walking = values[self._time], walks.get(child, False)
                scores = self._doubted(child, scores, doubts[child], ticks, walking, ranks <= 0.5)
                scores += step.errors[child].repeat(count)
            given = self._given(child, values)
            if (walk := self._walks.get(child)) is None:
                return model.limits.kept(model.at_scores(given, scores))
            given, shifts = walk.centred(given, walks[child])
            return model.limits.kept(walk.baseline.restored(model.at_scores(given, scores), shifts))

        def draw(variables: np.ndarray, known: np.ndarray, step: Step | None = None) -> None:
            for variable, cells in zip(variables.tolist(), known, strict=True):
                values[variable] = cells.repeat(count)
                if (is_hole := np.isnan(values[variable])).any():
                    values[variable] = np.where(is_hole, drawn(variable, step), values[variable])

        def advance() -> None:
            values[places[1:]] = values[places[:-1]]
            values[self._time] += 1

        draw(series[static], recent[-1, static])
        for lag, known in zip(range(lags, 0, -1), recent, strict=False):
            draw(places[lag], known[self._is_lagged])
        values[self._time] = plan[0].ticks.repeat(count) - len(recent[lags:])
        for known in recent[lags:]:
            draw(series[~static], known[~static])
            advance()
        for step in plan:
            is_drawn = ~static | np.isin(series, list(step.forced))
            held = np.array([step.forced.get(v, np.full(units, np.nan)) for v in self.series])
            draw(series[is_drawn], held[is_drawn], step)
            yield values.reshape(-1, units, count)
            advance()

    def _doubted(
        self,
        child: int,
        scores: np.ndarray,
        doubts: np.ndarray,
        ticks: np.ndarray,
        walks: np.ndarray | bool,
        is_rival: np.ndarray,
    ) -> np.ndarray:
        """Add the error of estimates. That of the intercept and the trend lasts all the way."""
        timing, errors = self._timing, doubts[0]
        if not (rows := timing.rows):
            return scores
        width = len(self._network.dag.parents[child]) + 2
        if known := timing.baseline_of.get(self._network.names[child]):
            width += 4 * sum(len(season.waves) for season in known[0].seasons)
            errors = errors + doubts[1] * _doubt_about_trend(known[0], ticks, walks, is_rival)
        return np.asarray(scores * (1 + width / rows) ** 0.5 + errors / rows**0.5)


def _doubt_about_trend(
    baseline: Baseline, ticks: np.ndarray, walks: np.ndarray | bool, is_rival: np.ndarray
) -> np.ndarray:
    """In standard errors of an intercept. Rivals allow for the first term that was left out."""
    away, terms = abs(ticks - baseline.middle) / baseline.reach, len(baseline.trend)
    left_out = is_rival * baseline.hint * away.clip(max=2) ** (terms + 1)
    doubt = TREND_DOUBT * np.hypot(terms * away ** min(terms, 2), left_out)
    # A walk's trend is its intercept, which was taken because it came out large.
    return np.where(walks, is_rival * TREND_DOUBT / 2 * (terms > 0), doubt)
