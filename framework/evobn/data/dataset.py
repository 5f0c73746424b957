"""A table as the learners see it: each variable's states, and each measurement's numbers."""

import hashlib
from collections.abc import Callable, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd

from evobn.data import resamples
from evobn.data.baselines import Baseline
from evobn.data.limits import MOST_UNITS
from evobn.data.resamples import has_many_units, renumbered
from evobn.data.timing import Timing
from evobn.data.variable import MISSING, Variable

__all__ = ["MISSING", "Dataset"]

MOST_REPEATED_CELLS = 50_000_000
DISTINCT_SHARE = 0.632
"""The share of the rows that a draw with replacement reaches, on average: 1 − 1/e."""


@dataclass(frozen=True, eq=False)
class Dataset:
    """Coded columns: `codes[v, row]` indexes `variables[v].states`, or is `MISSING`."""

    variables: tuple[Variable, ...]
    """What was made of each column."""
    codes: np.ndarray
    """C-ordered int16, one row of the array for each variable."""
    weights: np.ndarray | None = None
    """What each row adds to a count; `None` means 1."""
    notices: tuple[str, ...] = ()
    """What was decided while the table was read."""
    left_out: dict[Hashable, str] = field(default_factory=dict)
    """The columns that are no variables, each with the reason."""
    sampling_weights: bool = False
    """Whether a row is one observation whatever its weight, rather than that many."""
    origin: tuple[str, dict[str, Any]] | None = None
    """The file that it was read from, and the options given, as plain data."""
    numbers: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    """The floats of each measurement, by its name, with NaN for a hole. Its codes are its bins."""
    is_set: Mapping[Hashable, np.ndarray] = field(default_factory=dict)
    """For each target of an experiment, by its name: true in the rows in which it was set."""
    timing: Timing | None = None
    """How the lags were made, if some variables are lags of others."""
    timeline: np.ndarray | None = None
    """With lags, `[2, row]`: the number of each row's unit, and its place in order of time."""
    is_stray: np.ndarray | None = None
    """True in the rows that lie far from all others, as a mistyped one does, if there are any."""
    groups: np.ndarray | None = None
    """If some rows belong together, as a unit's do, the number of each row's group, from 0 on."""
    unit: Variable | None = None
    """The column of the units, if one names the `groups`. Its states are their names."""
    static: tuple[Hashable, ...] = ()
    """The variables that never change within a group."""
    ticks: np.ndarray | None = None
    """With lags, each row's time in steps. `numbers` are then without the `timing`'s baselines."""

    def column(self, variable: int) -> np.ndarray:
        """A read-only view of one variable: floats for a measurement, codes for a category."""
        column = self.numbers.get(self.names[variable], self.codes[variable]).view()
        column.flags.writeable = False
        return column

    @cached_property
    def names(self) -> tuple[Hashable, ...]:
        """The variables' names."""
        return tuple(variable.name for variable in self.variables)

    @cached_property
    def cardinalities(self) -> np.ndarray:
        """How many states each variable has."""
        return np.array([len(variable.states) for variable in self.variables], dtype=np.int64)

    @property
    def rows(self) -> int:
        """How many rows there are, whatever their weights."""
        return int(self.codes.shape[1])

    @cached_property
    def sample_size(self) -> float:
        """The rows' total weight."""
        return float(self.rows if self.weights is None else self.weights.sum())

    @property
    def row_weights(self) -> np.ndarray:
        """The `weights` as floats, with ones for none."""
        return np.ones(self.rows) if self.weights is None else self.weights.astype(float)

    @cached_property
    def is_measurement(self) -> np.ndarray:
        """Which variables have numbers."""
        return self._among(self.numbers)

    @cached_property
    def targets(self) -> tuple[int, ...]:
        """The variables that were set in some row."""
        masks = enumerate(map(self.is_set.get, self.names))
        return tuple(v for v, is_set in masks if is_set is not None and is_set.any())

    @cached_property
    def regimes(self) -> tuple[int, ...]:
        """A number for each variable, shared by those set in the same rows; 0 if it never was."""
        numbers: dict[bytes, int] = {}
        masks = {v: np.packbits(self.is_set[self.names[v]]).tobytes() for v in self.targets}
        regimes = {v: numbers.setdefault(rows, len(numbers) + 1) for v, rows in masks.items()}
        return tuple(regimes.get(v, 0) for v in range(len(self.variables)))

    @cached_property
    def is_lag(self) -> np.ndarray:
        """Which variables are earlier values of others."""
        return self._among(self.timing.sources(self.names) if self.timing else ())

    @cached_property
    def series(self) -> np.ndarray:
        """For each variable, the number of the one that it is a lag of, or else its own."""
        lags = self.timing.sources(self.names) if self.timing else {}
        places = {name: place for place, name in enumerate(self.names)}
        return np.array([places[lags[name][0] if name in lags else name] for name in self.names])

    @cached_property
    def changes(self) -> np.ndarray:
        """Each two neighbouring steps of a drifting series, as a row: the later one first."""
        known = self.timing.baseline_of if self.timing else {}
        places = {known[self.names[v]]: v for v in np.flatnonzero(self.drifts).tolist()}
        pairs = [(v, places.get((series, lag + 1))) for (series, lag), v in places.items()]
        return np.array([pair for pair in pairs if None not in pair], int).reshape(-1, 2)

    @cached_property
    def drifts(self) -> np.ndarray:
        """Which variables are, or are lags of, series that are like random walks."""
        known = self.timing.baseline_of if self.timing else {}
        return np.array([name in known and known[name][0].drifts for name in self.names], bool)

    @cached_property
    def is_static(self) -> np.ndarray:
        """Which variables never change within a group."""
        return self._among(self.static)

    @cached_property
    def is_earlier(self) -> np.ndarray:
        """Which variables a step starts from: the lags, and what never changes within a unit."""
        return self.is_lag | self._among(self.timing.static if self.timing else ())

    @cached_property
    def is_given(self) -> np.ndarray:
        """Which variables the table cannot explain: the earlier ones, and those always set."""
        return self.is_earlier | self._among([n for n, mask in self.is_set.items() if mask.all()])

    def _among(self, names: Container[Hashable]) -> np.ndarray:
        return np.array([name in names for name in self.names], dtype=bool)

    @cached_property
    def has_holes(self) -> np.ndarray:
        """Which variables have a missing cell."""
        return self.codes.min(axis=1, initial=0) == MISSING

    @cached_property
    def is_constant(self) -> np.ndarray:
        """Which variables show fewer than two values, and are not hidden."""
        # Read as unsigned, MISSING is larger than any state and drops out of the minimum.
        constant = self.codes.view(np.uint16).min(axis=1) >= self.codes.max(axis=1)
        for variable in np.flatnonzero(constant & self.is_measurement).tolist():
            column = self.column(variable)
            constant[variable] = not np.fmin.reduce(column) < np.fmax.reduce(column)
        constant[[variable.kind == "hidden" for variable in self.variables]] = False
        return constant

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the variables, codes, weights and design, then one of any numbers."""
        digest = hashlib.sha256(repr(self.variables).encode())
        digest.update(np.ascontiguousarray(self.codes, np.int16).data)
        if self.weights is not None:
            digest.update(np.ascontiguousarray(self.weights, np.float64).data)
        for target in self.targets:
            digest.update(b"%d:" % target + np.packbits(self.is_set[self.names[target]]).tobytes())
        if self.timeline is not None:
            digest.update(np.ascontiguousarray(self.timeline, np.int64).data)
        elif self.groups is not None:
            digest.update(np.ascontiguousarray(self.groups, np.int64).data)
        of_codes = digest.hexdigest()
        for variable in np.flatnonzero(self.is_measurement).tolist():
            digest.update(np.ascontiguousarray(self.column(variable)).data)
        return of_codes + digest.hexdigest() if self.numbers else of_codes

    def has_fingerprint(self, saved: str) -> bool:
        """Whether it is the table that was saved. Files of format 1 have only the first hash.

        Args:
            saved: The `fingerprint` that a file holds.
        """
        return saved in (self.fingerprint, self.fingerprint[:64])

    def select(self, indices: Sequence[int]) -> Self:
        """Return the given variables, in the given order.

        Args:
            indices: The variables' numbers.
        """
        variables = tuple(self.variables[index] for index in indices)
        numbers = {v.name: self.numbers[v.name] for v in variables if v.name in self.numbers}
        is_set = {v.name: self.is_set[v.name] for v in variables if v.name in self.is_set}
        codes = self.codes[list(indices)]
        return replace(self, variables=variables, codes=codes, numbers=numbers, is_set=is_set)

    def sorted(self) -> Self:
        """Order the variables by name, so that no result depends on the order of columns."""
        names = self.names
        return self.select(sorted(range(len(names)), key=lambda v: (str(names[v]), repr(names[v]))))

    def take(self, rows: Sequence[int] | np.ndarray) -> Self:
        """Return the given rows, with their weights.

        Args:
            rows: The rows' numbers.
        """
        by_row = ("codes", "weights", "timeline", "ticks", "is_stray")
        arrays = {key: x.take(rows, -1) for key in by_row if (x := getattr(self, key)) is not None}
        numbers = {name: x.take(rows) for name, x in self.numbers.items()}
        is_set = {name: mask.take(rows) for name, mask in self.is_set.items()}
        taken = replace(self, **arrays, numbers=numbers, is_set=is_set, origin=None)
        return taken if self.groups is None else taken.grouped(self.groups.take(rows), self.unit)

    def grouped(self, groups: np.ndarray, unit: Variable | None = None) -> Self:
        """The same rows, in groups.

        Args:
            groups: A number for each row's group, which need not be without gaps.
            unit: The column whose states those numbers are.
        """
        if unit:
            unit = replace(unit, states=tuple(compress(unit.states, np.bincount(groups))))
        return replace(self, groups=renumbered(groups), unit=unit)

    def with_unit(self, known: Variable) -> Self:
        """With a network's unit as its last variable, and any further units as further states.

        Args:
            known: The network's variable. If the rows name no units, all its cells are holes.
        """
        codes = np.full((1, self.rows), MISSING, np.int16)
        if self.unit and self.groups is not None:
            states = tuple(dict.fromkeys(known.states + tuple(filter(None, self.unit.states))))
            known = replace(known, states=states[:MOST_UNITS])
            codes[0] = pd.Index(known.states).get_indexer(list(self.unit.states))[self.groups]
        return replace(
            self, variables=(*self.variables, known), codes=np.vstack([self.codes, codes])
        )

    @cached_property
    def shifts(self) -> dict[Hashable, np.ndarray]:
        """Each row's trend and season, for each measurement that has had them taken out."""
        if self.timing is None or (ticks := self.ticks) is None:
            return {}
        moving = (pair for pair in self.timing.moving.items() if pair[0] in self.numbers)
        return {name: baseline.at(ticks - lag) for name, (baseline, lag) in moving}

    def adjusted(self, timing: Timing, ticks: np.ndarray | None) -> Self:
        """With some baselines taken out of its numbers, in the place of its own.

        Args:
            timing: It has the baselines.
            ticks: Each row's time in steps, or `None` to take nothing out.
        """
        return replace(self.unadjusted(), timing=timing, ticks=ticks)._shifted(Baseline.removed)

    def unadjusted(self) -> Self:
        """With the numbers as they were recorded."""
        return replace(self._shifted(Baseline.restored), ticks=None) if self.shifts else self

    def _shifted(self, move: Callable[[Baseline, np.ndarray, np.ndarray], np.ndarray]) -> Self:
        if not (self.timing and self.shifts):
            return self
        codes, numbers = self.codes.copy(), dict(self.numbers)
        for name, shifts in self.shifts.items():
            x = numbers[name] = move(self.timing.moving[name][0], numbers[name], shifts)
            cuts = self.variables[v := self.names.index(name)].cuts
            codes[v] = np.where(np.isnan(x), codes[v], np.searchsorted(cuts, x))
        return replace(self, codes=codes, numbers=numbers)

    def without_strays(self) -> Self:
        """The rows that local models are scored on and fitted to."""
        if self.is_stray is None or self.is_stray.all():
            return self
        return replace(self.take(np.flatnonzero(~self.is_stray)), is_stray=None, origin=self.origin)

    def repeated(self) -> Self:
        """Each row as often as its weight says, if the weights are whole and the table fits."""
        if self.weights is None or (self.weights % 1).any():
            return self
        if self.sample_size * len(self.variables) > MOST_REPEATED_CELLS:
            return self
        repeats = self.weights.astype(int)
        return replace(self, weights=None).take(np.arange(self.rows).repeat(repeats))

    def having(self, variables: Iterable[int]) -> Self:
        """Return the rows that have no hole in these variables."""
        holey = [variable for variable in variables if self.has_holes[variable]]
        return self.take(np.flatnonzero(self.codes[holey].min(axis=0) >= 0)) if holey else self

    def not_setting(self, variables: Iterable[int]) -> Self:
        """Return the rows in which none of these variables was set."""
        masks = [self.is_set[self.names[v]] for v in variables if v in self.targets]
        return self.take(np.flatnonzero(~np.any(masks, axis=0))) if masks else self

    def resample(self, rng: np.random.Generator) -> Self:
        """Draw a bootstrap replicate: as many observations again, with replacement.

        Each experiment keeps its size, and the `blocks` are drawn whole.
        """
        frequencies = self._frequencies
        if frequencies is None and self._has_free_rows and not self.targets:
            return self.take(rng.integers(self.rows, size=self.rows))
        times = self._drawn(partial(resamples.with_replacement, rng), frequencies, rng)
        if frequencies is None:
            return self.take(np.arange(self.rows).repeat(times.astype(np.int64)))
        return self._weighted(times)

    def subsample(self, rng: np.random.Generator) -> Self:
        """As many distinct observations as `resample` draws, each once."""
        return self.split(DISTINCT_SHARE, rng)[1]

    def split(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """The rest, and a random share of each experiment's observations or `blocks`."""
        weights, draw = self._frequencies, partial(resamples.random_share, share, rng)
        if weights is None or (weights % 1).any():
            return self._parted(self._drawn(draw, None, rng) > 0)
        taken = self._drawn(draw, weights, rng)
        return self._weighted(weights - taken), self._weighted(taken)

    def hold_out(self, share: float, rng: np.random.Generator) -> tuple[Self, Self]:
        """Rows to learn from and rows to test on: as `split`, but of a few series the latest."""
        if self.timeline is None or has_many_units(self.timeline[0]):
            return self.split(share, rng)
        return self._parted(resamples.latest(self.timeline, share))

    def blocks(self, rng: np.random.Generator) -> np.ndarray:
        """The number of each row's block. Blocks are independent, so each is drawn whole.

        They are the groups, if there are many; or else stretches of a series, or single rows.
        """
        if self.timing and self.timeline is not None:
            return resamples.blocks_in_time(self.timeline, self.timing.lags, rng)
        return np.arange(self.rows) if self.groups is None or self._has_free_rows else self.groups

    @property
    def _has_free_rows(self) -> bool:
        """Whether each row is a block by itself."""
        return self.timeline is None and (self.groups is None or not has_many_units(self.groups))

    @property
    def _frequencies(self) -> np.ndarray | None:
        """The weights, if each observation that they stand for is drawn by itself."""
        return self.weights if self._has_free_rows and not self.sampling_weights else None

    def _drawn(self, draw: Any, frequencies: np.ndarray | None, rng: np.random.Generator) -> Any:
        masks = [self.is_set[self.names[v]] for v in self.targets]
        return resamples.stratified(draw, self.blocks(rng), masks, frequencies)

    def _weighted(self, frequencies: np.ndarray) -> Self:
        return replace(self, weights=frequencies).take(np.flatnonzero(frequencies))

    def _parted(self, is_taken: np.ndarray) -> tuple[Self, Self]:
        return self.take(np.flatnonzero(~is_taken)), self.take(np.flatnonzero(is_taken))

    def describe(self) -> pd.DataFrame:
        """One row for each column: its treatment, states, holes, rows in each state, and range."""
        rows: list[tuple[object, ...]] = []
        recorded = self.unadjusted()
        parts = {b.name: b.parts for b in self.timing.baselines} if self.timing else {}
        for variable, codes in zip(self.variables, recorded.codes, strict=True):
            holes, *counts = np.bincount(codes + 1, minlength=len(variable.states) + 1).tolist()
            numbers = recorded.numbers.get(variable.name, [np.nan])
            span = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
            treatment = "; ".join([variable.treatment, *parts.get(variable.name, ())])
            rows.append((variable.name, treatment, variable.states, holes, tuple(counts), *span))
        for name, why in self.left_out.items():
            rows.append((name, f"left out: {why}", (), None, (), np.nan, np.nan))
        headings = ["column", "treatment", "states", "missing", "counts", "low", "high"]
        return pd.DataFrame(rows, columns=headings).astype({"missing": "Int64"}).set_index("column")
