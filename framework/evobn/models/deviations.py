"""How each variable departs from its unit's level, and how much evidence those departures are."""

from functools import cached_property
from math import sqrt
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from evobn.data.dataset import MISSING, Dataset
from evobn.models.expansions import Expansion
from evobn.models.families import Columns, Modelling
from evobn.models.profiles import Profile

DEGREE = 4
SIGNIFICANT = 3.0
"""So many standard errors show that a column has levels, or that a pair's rows go together."""
CLEAR = 4.5
"""So many show that a slope on a lag is not 0."""
TIED = 2.0
"""So many show that two series' noises may go together."""
MOST_COMPARED, MOST_STEPS = 60, 50
NOTHING_LEFT = 1e-9


def have_levels(between: np.ndarray, within: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The F test of some lines' sums of squares, between and within units of these lengths."""
    units, spare = max(len(lengths) - 1, 1), lengths.sum() - len(lengths)
    chance = 1 + SIGNIFICANT * sqrt(2 / units + 2 / spare)
    return np.asarray(between / units > chance * (within / spare + NOTHING_LEFT))


class Worth(NamedTuple):
    """What a row is worth, beside an independent one: the inverse of the design effect."""

    usual: float
    """For all but the erratic pairs of variables."""
    excess: np.ndarray
    """`[variable, variable]`: how many times less it is worth for a pair. For most that is 1."""
    least: float
    """For a use that cannot tell the pairs apart."""


class Deviations:
    """The features of a table with groups, less their units' means if the units have levels.

    A variable's *lines* are its one line, or a category's contrasts. A hole counts as 0.

    Args:
        is_linear: Whether each measurement keeps its own scale, and has no curve.
    """

    def __init__(self, data: Dataset, is_linear: bool = False) -> None:
        assert data.groups is not None
        self._data, self._groups = data, data.groups
        self.weights = data.row_weights * (1 if data.is_stray is None else 1e-6**data.is_stray)
        """The rows' weights. A stray row has next to none."""
        self._members = csr_array((self.weights, (self._groups, np.arange(data.rows))))
        self.sizes = self._members.sum(axis=1)
        """The units' weights."""
        columns, self._readers = Columns(data, Modelling(())), []
        for profile in map(columns.profile, data.series.tolist()):
            expansion = Expansion.of(profile, 0 if is_linear else DEGREE)
            self._readers.append((profile.index, expansion, self._lines_of(profile, expansion)))
        self.owners = np.arange(len(data.variables)).repeat([len(r[2]) for r in self._readers])
        """The variable of each line."""
        self.recorded = np.vstack([self.features(v)[0] for v in range(len(data.variables))])
        """`[line, row]`, with their levels, and NaN for a hole."""
        self._is_present = ~(data.is_lag | data.is_static)[self.owners]
        self._is_past = data.is_lag[self.owners]

    @cached_property
    def has_levels(self) -> np.ndarray:
        """Which variables differ among the units by more than chance and their past explain."""
        has_levels = np.zeros(len(self._data.variables), bool)
        if self._data.unit is None or np.median(self.lengths[self._groups]) < 2:
            return has_levels  # most rows are alone in their units, and would be left with nothing
        pooled, within = (
            np.square(self._innovations(lines)) @ self.weights
            for lines in (np.nan_to_num(self.recorded), self.centred(self.recorded))
        )
        differ = have_levels(pooled - within, within, self.lengths)
        has_levels[self.owners[self._is_present][differ]] = True
        return has_levels

    @cached_property
    def lines(self) -> np.ndarray:
        """`[line, row]`. Their regression on the lags is free of Nickell's bias."""
        if not self.has_levels.any():
            return np.nan_to_num(self.recorded)
        lines = self.centred(self.recorded)
        if self._has_lags:
            lines[self._is_present] += self._nickell[0] @ lines[self._is_past]
        return lines

    def curves(self, variable: int) -> np.ndarray:
        """`[feature, row]`: what a variable may add to its line, as a parent."""
        return self.centred(self.features(variable)[1])

    @cached_property
    def worth(self) -> Worth:
        """What a row is worth, beside an independent one: for the `usual` pair, and at `least`."""
        return self._worth(1)

    @cached_property
    def evened(self) -> tuple[np.ndarray | float, Worth]:
        """Factors for the rows that even out the units' spreads, if that pays, and their worth."""
        squares = np.square(self.lines[self._data.is_measurement[self.owners] & self._is_present])
        squares = squares[squares.any(axis=1)]
        if self._has_lags or len(squares) < 2:  # Nickell's bias is known for plain rows only
            return 1, self.worth
        (spreads,) = self.means((squares / squares.mean(axis=1, keepdims=True)).mean(axis=0)[None])
        spreads += np.median(spreads) / self.lengths + NOTHING_LEFT
        factors = spreads[self._groups] ** -0.5
        worth = self._worth(factors)
        return (factors, worth) if worth.least > self.worth.least else (1, self.worth)

    def _worth(self, factors: np.ndarray | float) -> Worth:
        """Each level uses up a row. A pair's rows are worth less still if it is erratic."""
        free = 1 - len(self.sizes) / self.lengths.sum() if self.has_levels.any() else 1.0
        floor = max(1 / free, self._nickell[1] if free < 1 and self._has_lags else 1.0)
        (firsts, seconds), of_lines = self._design_effects(factors)
        size, series = len(self._data.variables), self._data.series
        excess, error = np.ones((size, size)), SIGNIFICANT * sqrt(2 / len(self.sizes))
        if not len(of_lines):
            return Worth(1 / floor, excess, 1 / floor)

        def clearly(effects: np.ndarray) -> float:
            return float(max(floor, effects.mean() / (1 + error / sqrt(len(effects)))))

        pairs, places = np.unique(firsts * size + seconds, return_inverse=True)
        effects = np.bincount(places, of_lines) / np.bincount(places)
        is_erratic = effects > max(floor, np.median(effects)) * (1 + error)
        usual = clearly(effects[~is_erratic])
        excess.flat[pairs[is_erratic]] = effects[is_erratic] / usual
        worst = max(clearly(of_lines), of_lines.max() / (1 + 2 * error), usual)
        return Worth(1 / usual, np.maximum(excess, excess.T)[np.ix_(series, series)], 1 / worst)

    def _design_effects(self, factors: np.ndarray | float) -> tuple[np.ndarray, np.ndarray]:
        """Pairs of variables, and how much more their products vary among the units than those of
        independent rows would. Of many lines, those whose own squares vary most are compared."""
        lines = self._innovations(self.lines) * factors
        (varying,) = np.nonzero((totals := np.square(lines) @ self.weights) > NOTHING_LEFT)
        lines = lines[varying] / np.sqrt(totals[varying, None])
        squares = self._members @ np.square(lines.T)
        unevenness = np.square(squares - self.sizes[:, None] / self.sizes.sum()).sum(axis=0)
        compared = np.sort(np.argsort(-unevenness, stable=True)[:MOST_COMPARED])
        lines, squares, effects = lines[compared], squares[:, compared], [np.empty(0)]
        for later in range(len(lines)):
            products = self._members @ (lines[:later] * lines[later]).T
            r = products.sum(axis=0)
            influence = products - r * (squares[:, :later] + squares[:, [later]]) / 2
            effects.append(np.square(influence).sum(axis=0) / np.maximum(1 - r**2, 0.5) ** 2)
        owners = self.owners[self._is_present][varying[compared]]
        pairs = owners[np.array(np.tril_indices(len(lines), -1))]
        return pairs, np.concatenate(effects) * self.sizes.sum()

    @property
    def worths(self) -> np.ndarray:
        """The least, for each variable. All of a unit's rows are worth one, if it is static."""
        once = self.sizes.sum() / np.square(self.sizes).sum()
        return np.where(self._data.is_static, min(once, 1), self.worth.least)

    def means(self, lines: np.ndarray) -> np.ndarray:
        """`[line, unit]` of the cells that are no holes, or NaN if a unit has none.

        Args:
            lines: `[line, row]`.
        """
        with np.errstate(invalid="ignore"):
            totals = self._members @ np.nan_to_num(lines.T)
            return np.asarray(totals / (self._members @ ~np.isnan(lines.T))).T

    def centred(self, lines: np.ndarray) -> np.ndarray:
        """Some `lines` less their units' means."""
        centred = np.nan_to_num(lines - self.means(lines)[:, self._groups])
        return centred * (np.square(centred).mean(axis=1, keepdims=True) > NOTHING_LEFT)

    def features(self, variable: int) -> tuple[np.ndarray, np.ndarray]:
        """A variable's recorded lines and curves. A lag is read on the scale of its series."""
        (index, expansion, lines), is_seen = self._readers[variable], self._is_seen(variable)
        features = np.full((expansion.width, self._data.rows), np.nan)
        features[:, is_seen] = expansion(index, self._data.column(variable)[is_seen].astype(float))
        return features[lines], np.delete(features, lines, axis=0)

    def _is_seen(self, variable: int) -> np.ndarray:
        return np.asarray(self._data.codes[variable] != MISSING)

    def _lines_of(self, profile: Profile, expansion: Expansion) -> list[int]:
        """Of a measurement's two scales, the one on which the levels add to the deviations."""
        if len(expansion.lines) < 2 or not profile.normalising:
            return list(range(expansion.fewest))
        if profile.heaps or self._data.is_static[profile.index]:
            return [expansion.main]
        x, is_seen = self._data.column(profile.index), self._is_seen(profile.index)
        scale = profile.normalising.scale
        both = np.array([x, np.where(is_seen, scale.forward(np.where(is_seen, x, profile.low)), x)])
        both -= self.means(both)[:, self._groups]
        plain, other = np.nanstd(both, axis=1)
        return [int(other < plain * np.exp(np.mean(scale.log_slope(x[is_seen]))))]

    @cached_property
    def lengths(self) -> np.ndarray:
        """How many observations each unit has. A step that is repeated is still one step."""
        if (timeline := self._data.timeline) is not None:
            return np.bincount(self._groups[np.unique(timeline[1], return_index=True)[1]])
        return np.bincount(self._groups) if self._data.sampling_weights else self.sizes

    @cached_property
    def _has_lags(self) -> bool:
        """Whether there are lags to regress on, with rows to spare."""
        return bool(0 < 2 * self._is_past.sum() < self.lengths.sum() - len(self.lengths))

    def _regression(self, lines: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The present's slopes on all the lags, and the inverse of the lags' moments."""
        weighted = (past := lines[self._is_past]) * self.weights
        inverse = np.linalg.pinv(weighted @ past.T, NOTHING_LEFT, hermitian=True)
        return lines[self._is_present] @ weighted.T @ inverse, inverse

    def _innovations(self, lines: np.ndarray) -> np.ndarray:
        present = lines[self._is_present]
        if not self._has_lags:
            return present
        return np.asarray(present - self._regression(lines)[0] @ lines[self._is_past])

    @cached_property
    def _nickell(self) -> tuple[np.ndarray, float]:
        """What to add to the slopes on the lags, and their design effect once it is added.

        A unit's mean of a lag holds the echoes of its earlier noise (Nickell, 1981). How large
        those are follows from the slopes, so the two are found in turns (Bun and Carree, 2005).
        Only clear slopes echo, or each would magnify its own chance error. Likewise only clear ties
        between two series' noise count, or a weak slope would partly pass for one.
        """
        lines, shares = self.centred(self.recorded), self.sizes / self.lengths
        (slopes, inverse), past = self._regression(lines), lines[self._is_past]
        errors, spare = self._innovations(lines), shares @ (self.lengths - 1)
        noise, scatter = errors * self.weights @ errors.T, past * self.weights @ past.T
        clear = CLEAR * np.sqrt(np.outer(noise.diagonal(), inverse.diagonal().clip(0)) / spare)
        is_tied = np.square(noise) * spare > TIED**2 * np.outer(*[noise.diagonal()] * 2)
        is_tied |= np.eye(len(noise), dtype=bool)
        pairs = [shares @ (1 - k / self.lengths).clip(0) / spare for k in range(1, MOST_STEPS)]
        (enters, shifts), added = self._companion(), np.zeros(slopes.shape)
        echoes = np.zeros(enters.shape)
        for _ in range(MOST_STEPS):
            moved = np.where(abs(slopes + added) > clear, added, -slopes)
            step = enters @ (slopes + moved) + shifts
            if abs(np.linalg.eigvals(step)).max() > 1:  # the echoes would grow without end
                break
            echo, echoes = enters, np.zeros(enters.shape)
            for share in filter(None, pairs):
                echoes, echo = echoes + share * echo, step @ echo
            sources = (noise + moved @ scatter @ moved.T) * is_tied
            before, added = added, (inverse @ echoes @ sources).T
            if abs(added - before).max(initial=0) < 1e-4:
                break
        errors -= moved @ past
        instruments = (past + echoes @ errors)[:MOST_COMPARED]
        totals = (self._members @ (instruments * error).T for error in errors[:MOST_COMPARED])
        variance = sum(np.square(total).sum() for total in totals)
        usual = np.outer(noise.diagonal()[:MOST_COMPARED], scatter.diagonal()[:MOST_COMPARED])
        return added, float(variance * self.sizes.sum() / (usual.sum() or np.inf))

    def _companion(self) -> tuple[np.ndarray, np.ndarray]:
        """`[lag, line]`: true where a present line, and where a lag, is that lag a step later."""
        ranks = np.arange(len(self.owners)) - self.owners.searchsorted(self.owners)
        data = self._data
        sources = data.timing.sources(data.names) if data.timing else {}
        lags = np.array([sources[name][1] if name in sources else 0 for name in data.names])
        series, lags = data.series[self.owners], lags[self.owners]
        is_next = (series[:, None] == series) & (ranks[:, None] == ranks)
        is_next = (is_next & (lags[:, None] == lags + 1))[self._is_past]
        return is_next[:, self._is_present], is_next[:, self._is_past]
