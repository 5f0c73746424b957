"""Priors over graphs, which combine with any decomposable score."""

from collections.abc import Callable, Hashable, Mapping
from functools import lru_cache
from math import log
from typing import Annotated, Any, Self

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator

import evobn
from evobn import Dataset
from evobn.kit import NOBODY, Counter, Modelling, Queries, Scorer, Tables, indexer
from evobn_plugins.discrete.bayesian import K2, Adaptive
from evobn_plugins.gaussian import CgBic, GaussianBic
from evobn_plugins.mixed import Mixed

DRAFT_SHARE = 0.9
"""With fewer measurements among the variables, `cg-bic` is hardly quicker than `mixed`."""
OWN_LAG_REFUND = 0.5
"""A series likely follows its own past, so such an arc gets back this share of the charge."""
DRIFT_CHARGE = 2.0
"""Of a drifting series with another as a parent. Chance alone makes two walks more alike."""
NO_VARIABLE = NOBODY - 1
_ADAPTIVE = Adaptive()

Names = tuple[Hashable, ...]
Belief = tuple[Any, Any, Annotated[float, Field(gt=0, lt=1)]]


class Sparse(evobn.DecomposableScore):
    """Any score, less a charge for each arc. With its defaults, it is the default score."""

    score: evobn.DecomposableScore | None = None
    """The score to charge: by default `adaptive` on a table of categories, and else `mixed`."""
    charge: NonNegativeFloat | None = None
    """What an arc costs: by default 1.5 ln(variables), or under `mixed` 1 to 2 ln(variables)."""

    def log_prior(self, queries: Queries, names: Names) -> np.ndarray:
        """The log odds of each family's arcs, added up."""
        return -self._charge(names) * queries.sizes()

    def added_charge(self, queries: Queries, names: Names) -> Any:
        """What each family's added parent costs."""
        return self._charge(names)

    @property
    def most_bonus(self) -> float:
        """The most that the prior can add to a family's score."""
        return 0.0

    def for_prediction(self, penalty: float) -> evobn.DecomposableScore:
        return Mixed(penalty=penalty, additive=True)

    def draft(self, data: Dataset) -> Self | None:
        """An unfinished search with curves finds far fewer arcs than a finished one with lines."""
        if self.score is not None or data.is_measurement.mean() < DRAFT_SHARE:
            return None
        return self.replace(score=GaussianBic() if data.is_measurement.all() else CgBic())

    def for_data(self, data: Dataset) -> Self:
        has_quantities = data.unit or any(variable.is_quantity for variable in data.variables)
        chosen = (self.score or (Mixed() if has_quantities else _ADAPTIVE)).for_data(data)
        if self.charge is None and (charge := chosen.arc_charge(data)) is not None:
            return self.replace(score=chosen, charge=charge)
        return self if chosen is self.score else self.replace(score=chosen)

    def in_words(self) -> str:
        charge = "1.5 ln(variables)" if self.charge is None else f"{self.charge:g}"
        return f"{self.charged.in_words()}, less {charge} for each arc"

    def upgraded(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """The default was `adaptive` on any table before format 3, and on units before 4."""
        was_default = version < 4 and saved.get("score", {}).get("name") == Adaptive.name
        if was_default and saved["name"] == Sparse.name and isinstance(self.score, Mixed | None):
            return saved | {key: self.describe().get(key) for key in ("score", "charge")}
        if version < 4 and isinstance(self.score, Mixed):  # it is scored anew in any case
            return saved | {"charge": self.charge}
        return saved

    @property
    def charged(self) -> evobn.DecomposableScore:
        """The score that is charged. Until it has met a table, the default is that for counts."""
        return self.score or _ADAPTIVE

    @property
    def over_counts(self) -> evobn.Score | None:
        counted = self.charged.over_counts
        return counted and CountsWithPrior(counted=counted, prior=self)

    @property
    def reads_units(self) -> bool:
        return self.charged.reads_units

    @property
    def reads_shapes(self) -> bool:
        return self.charged.reads_shapes

    def modelling(self) -> Modelling:
        return self.charged.modelling()

    @property
    def needs_only_family(self) -> bool:  # type: ignore[override]
        return self.charge is not None and self.charged.needs_only_family

    def check_data(self, data: Dataset) -> None:
        self.charged.check_data(data)

    def possible_arcs(self, data: Dataset) -> np.ndarray | None:
        return self.charged.possible_arcs(data)

    def family_work(self, data: Dataset) -> float:
        return self.charged.family_work(data)

    def bind(self, data: Dataset) -> Callable[[Queries], np.ndarray]:
        return self.scorer(Counter(data, threads=1))

    def scorer(self, counter: Counter) -> Scorer:
        counted = self.over_counts
        return counted.scorer(counter) if counted else _WithPrior(self, counter)

    def ceiling(self, counter: Counter) -> Callable[[Queries], np.ndarray] | None:
        inner, names = self.charged.ceiling(counter), counter.data.names
        return inner and (lambda queries: inner(queries) + self.log_prior(queries, names))

    def _charge(self, names: Names) -> float:
        return 1.5 * log(len(names)) if self.charge is None else self.charge


class SparseK2(Sparse):
    """K2, less a charge for each arc."""

    score: evobn.DecomposableScore = Field(default_factory=K2)
    """The score to charge."""


class ArcPrior(Sparse):
    """Any score, with your own probabilities for some arcs. The other arcs pay the charge."""

    probabilities: tuple[Belief, ...] = ()
    """Rows of from, to and a probability, or a mapping from `(from, to)` to a probability."""

    needs_only_family = False

    def log_prior(self, queries: Queries, names: Names) -> np.ndarray:
        children, parents = queries.arrays()
        return self._log_odds(names)[parents, children[:, None]].sum(axis=1)

    def added_charge(self, queries: Queries, names: Names) -> np.ndarray:
        return -self._log_odds(names)[queries.added, queries.children[queries.groups]]

    def check_data(self, data: Dataset) -> None:
        super().check_data(data)
        self._log_odds(data.names)

    @property
    def most_bonus(self) -> float:
        return sum(max(_logit(probability), 0) for *_, probability in self.probabilities)

    def _log_odds(self, names: Names) -> np.ndarray:
        return _log_odds(self.probabilities, self._charge(names), names)

    @field_validator("probabilities", mode="before")
    @classmethod
    def _allow_mapping(cls, given: Any) -> Any:
        if isinstance(given, Mapping) and all(isinstance(arc, tuple) for arc in given):
            return [(*arc, probability) for arc, probability in given.items()]
        return given.to_numpy(object).tolist() if hasattr(given, "columns") else given

    @field_validator("probabilities")
    @classmethod
    def _refuse_contradictions(cls, beliefs: tuple[Belief, ...]) -> tuple[Belief, ...]:
        known: dict[tuple[Any, Any], float] = {}
        for parent, child, probability in beliefs:
            if parent == child:
                raise ValueError(f"{parent!r} cannot be its own parent")
            if known.setdefault((parent, child), probability) != probability:
                raise ValueError(f"{parent!r} -> {child!r} has two probabilities")
        return beliefs


class CountsWithPrior(evobn.Score):
    """A prior on a score over counts, which keeps that score's shortcuts."""

    counted: evobn.Score
    prior: Sparse

    def batch(self, tables: Tables) -> np.ndarray:
        with self.counted.blamed():
            return self.counted.batch(tables) + self.prior.log_prior(tables.queries, tables.names)

    def promising(self, tables: Tables, charge: Any = 0.0) -> np.ndarray | None:
        added = self.prior.added_charge(tables.queries, tables.names)
        return self.counted.promising(tables, charge + added)

    def useful_configurations(self, size: float) -> float:
        return self.counted.useful_configurations(size)

    def most_configurations(self, states: np.ndarray, size: float, floor: np.ndarray) -> np.ndarray:
        return self.counted.most_configurations(states, size, floor - self.prior.most_bonus)


class _WithPrior(Scorer):
    def __init__(self, prior: Sparse, counter: Counter) -> None:
        self._prior, self._data = prior, counter.data
        self._scorer = prior.charged.scorer(counter)
        self._earlier = np.full(len(counter.data.names) + 1, NO_VARIABLE)
        self._earlier[counter.data.changes[:, 0]] = counter.data.changes[:, 1]

    def __call__(self, queries: Queries, only_gains: bool = False) -> np.ndarray:
        prior, data = self._prior, self._data
        scores = self._scorer(queries, only_gains) + prior.log_prior(queries, data.names)
        if not data.is_lag.any():
            return scores
        children, parents = queries.arrays()
        is_lag = (parents >= 0) & (data.series[parents] == data.series[children, None])
        is_drifting = (parents >= 0) & ~is_lag & data.drifts[parents] & data.drifts[children, None]
        # Two neighbouring steps of a drifting series are its change, and so one link.
        earlier = np.where(is_lag, NO_VARIABLE, self._earlier[parents])
        changes = (earlier[:, :, None] == parents[:, None]).sum(axis=(1, 2))
        refunds = prior._charge(data.names) * (OWN_LAG_REFUND * is_lag.sum(axis=1) + changes)
        return np.asarray(scores + refunds - DRIFT_CHARGE * is_drifting.any(axis=1))


@lru_cache(4)
def _log_odds(beliefs: tuple[Belief, ...], charge: float, names: Names) -> np.ndarray:
    """At `[parent, child]`, with a last row of zeros for `NOBODY`."""
    index, odds = indexer(names), np.full((len(names) + 1, len(names)), -charge)
    odds[NOBODY] = 0
    for parent, child, probability in beliefs:
        odds[index(parent), index(child)] = _logit(probability)
    return odds


def _logit(probability: float) -> float:
    return log(probability / (1 - probability))
