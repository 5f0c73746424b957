"""The paths of a forecast: futures that are drawn step by step, in adjusted numbers."""

import itertools
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from evobn.data.baselines import Baseline
from evobn.data.timing import Timing, lag_name
from evobn.models.conditionals import normal_scores
from evobn.networks.adapting import Correction, corrections, errors_of
from evobn.networks.model import Model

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
        for baseline, _, parent in sorted(lagged, key=lambda own: (not own[1], own[1])):
            if baseline.drifts or baseline.name == name:
                groups.setdefault(baseline, []).append(parent)
        (baseline, lags), *others = groups.items()
        if not lags or any(len(own) < 2 for _, own in others):
            return None
        usual = {v: np.zeros(2) for v in parents} | {v: np.full(2, b.level) for b, _, v in lagged}
        ends = baseline.restored(np.array(baseline.level), np.array([-1, 1]) * baseline.spread)
        kept = network.regressions[child].at_scores(usual | dict.fromkeys(lags, ends), np.zeros(2))
        if others and np.diff(kept) < PERSISTENT * np.diff(ends):
            return None
        return cls(list(groups.items()))

    def centred(self, given: Values, walks: np.ndarray | bool) -> tuple[Values, np.ndarray]:
        """The parents as the rows that walk read them, and the child's shift in those rows."""
        moved, shifts = dict(given), []
        for baseline, parents in self.series:
            away = baseline.scaled(given[parents[0]]) - baseline.scaled(np.array(baseline.level))
            shifts.append(np.nan_to_num(away) * walks)
            moved |= {v: baseline.removed(given[v], shifts[-1]) for v in parents}
        return moved, shifts[0]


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
        self._walks = {v: own for v in self._measured if (own := Walk.of(network, timing, v))}

    def corrections(self, history: np.ndarray) -> dict[int, Correction]:
        """Of each measurement, by its errors in `history[step, series, unit]`."""
        network, timing, (count, _, units) = self._network, self._timing, history.shape
        values = {v: history[timing.lags :, at].ravel() for at, v in enumerate(self.series)}
        for lag, places in enumerate(self._places[1:].tolist(), start=1):
            earlier = history[timing.lags - lag : count - lag, self._is_lagged]
            values |= {v: earlier[:, at].ravel() for at, v in enumerate(places)}

        def errors(child: int) -> np.ndarray:
            given: Values = {v: values[v] for v in network.dag.parents[child]}
            x = values[child]
            if network.names[child] in timing.targets:  # a value that was set is no error
                x = np.full_like(x, np.nan)
            elif (walk := self._walks.get(child)) and (baseline := walk.series[0][0]).drifts:
                given, shifts = walk.centred(given, True)
                x = baseline.removed(x, shifts - baseline.luck)
            return errors_of(network.regressions[child], given, x).reshape(-1, units)

        return corrections({v: errors(v) for v in self._measured})

    def paths(
        self,
        recent: np.ndarray,
        plan: Iterable[Step],
        count: int,
        rng: np.random.Generator,
    ) -> Iterator[np.ndarray]:
        """Yield `values[variable, unit, path]` for each step of the plan."""
        network, places, lags = self._network, self._places, self._timing.lags
        series, static, units = np.array(self.series), self.is_static, recent.shape[2]
        values = np.zeros((len(network.variables), units * count))

        def shares() -> np.ndarray:
            """A Latin hypercube: each unit's paths cover 0 to 1 evenly, for a steady mean."""
            slots = rng.permuted(np.tile(np.arange(count), (units, 1)), axis=1)
            return np.asarray((slots + rng.random(slots.shape)) / count).ravel()

        baselines = {v: own.series[0][0] for v, own in self._walks.items()}
        walks = {v: own.drifts | (shares() < own.drift) for v, own in baselines.items()}
        doubts = {v: normal_scores(np.array([shares(), shares()])) for v in self._measured}

        def drawn(child: int, step: Step | None) -> np.ndarray:
            if child not in doubts:
                return network.local(child).quantile(values, shares())
            scores, model = normal_scores(shares()), network.regressions[child]
            if step:
                ticks = step.ticks.repeat(count)
                scores = self._doubted(child, scores, doubts[child], ticks, walks.get(child, False))
                scores += step.errors[child].repeat(count)
            given: Values = {v: values[v] for v in network.dag.parents[child]}
            if (walk := self._walks.get(child)) is None:
                return model.limits.kept(model.at_scores(given, scores))
            given, shifts = walk.centred(given, walks[child])
            baseline = walk.series[0][0]
            x = baseline.restored(
                model.at_scores(given, scores), shifts - baseline.luck * walks[child]
            )
            return model.limits.kept(x)

        def draw(variables: np.ndarray, known: np.ndarray, step: Step | None = None) -> None:
            for variable, own in zip(variables.tolist(), known, strict=True):
                values[variable] = own.repeat(count)
                if (is_hole := np.isnan(values[variable])).any():
                    values[variable] = np.where(is_hole, drawn(variable, step), values[variable])

        draw(series[static], recent[-1, static])
        for lag, known in zip(range(lags, 0, -1), recent, strict=False):
            draw(places[lag], known[self._is_lagged])
        for known in recent[lags:]:
            draw(series[~static], known[~static])
            values[places[1:]] = values[places[:-1]]
        for step in plan:
            is_drawn = ~static | np.isin(series, list(step.forced))
            held = np.array([step.forced.get(v, np.full(units, np.nan)) for v in self.series])
            draw(series[is_drawn], held[is_drawn], step)
            yield values.reshape(-1, units, count)
            values[places[1:]] = values[places[:-1]]

    def _doubted(
        self,
        child: int,
        scores: np.ndarray,
        doubts: np.ndarray,
        ticks: np.ndarray,
        walks: np.ndarray | bool,
    ) -> np.ndarray:
        """Add the error of estimates. That of the intercept and the trend lasts all the way."""
        timing, errors = self._timing, doubts[0]
        if not (rows := timing.rows):
            return scores
        width = len(self._network.dag.parents[child]) + 2
        if known := timing.baseline_of.get(self._network.names[child]):
            width += 4 * sum(len(season.waves) for season in known[0].seasons)
            if terms := len(known[0].trend):  # a walk's trend is its intercept
                away = abs(ticks - known[0].middle) / known[0].reach
                away = TREND_DOUBT * terms * away ** min(terms, 2)
                errors = errors + doubts[1] * away * np.logical_not(walks)
        return np.asarray(scores * (1 + width / rows) ** 0.5 + errors / rows**0.5)
