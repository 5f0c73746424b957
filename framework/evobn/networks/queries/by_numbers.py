"""One question: exact if it is Gaussian, or else with an error that independent runs measure."""

from collections.abc import Sequence
from functools import cached_property
from math import ceil, exp

import numpy as np
import pandas as pd

from evobn.errors import notify
from evobn.models.conditionals import Gaussian
from evobn.networks.model import Model
from evobn.networks.numeric.gaussian import GaussianPosterior, linearised
from evobn.networks.numeric.posterior import Posterior, known_log_densities
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.queries.answers import Impossible, Marginal, probabilities
from evobn.networks.queries.distributions import Distribution, Normal, Weighted
from evobn.networks.queries.reductions import Known

RUNS, SWEEPS = 8, 3
POINTS, FEWEST_PARTICLES, MOST_PARTICLES = 1 << 15, 512, 4096
"""Each run has about `POINTS` particles of holes."""
BLOCK_POINTS = 1 << 20
DRAWING_PARTICLES, DRAWS_PER_RUN, DRAWING_SWEEPS = 1024, 512, 2
CANDIDATES, MOST_CLIMBS = 32, 20


class NumericAnswers:
    """The posterior of some targets. Only their ancestors and those of the evidence take part."""

    def __init__(self, network: Model, known: Known, targets: Sequence[int], seed: int) -> None:
        self._network, self._known, self._targets, self._seed = network, known, targets, seed
        self._asked = [target for target in targets if target not in known]
        self._relevant = network.ancestors([*targets, *known])
        self._row = np.full((len(network.variables), 1), np.nan)
        self._row[list(known), 0] = list(known.values())
        if known_log_densities(network, self._row)[0] == -np.inf:
            raise Impossible(was_sampled=False)

    def marginals(self) -> dict[int, Marginal]:
        """Of each target that is not known."""
        if not (self._asked and self._lines):
            answers = {v: self._marginal(v) for v in self._asked}
            _announce(list(answers.values()))
            return answers
        network, variables, answers = self._network, list(self._lines), {}
        exact = GaussianPosterior(self._lines, self._row[variables])
        for v, place in zip(self._asked, np.searchsorted(variables, self._asked), strict=True):
            mean, variance = exact.moments(place)[:, 0].tolist()
            answers[v] = Normal(network.names[v], mean, variance, 0, network.regressions[v].limits)
        return answers

    def joint(self, index: pd.MultiIndex) -> pd.Series:
        """Of each combination of the targets' states or bins."""
        cells = np.zeros((RUNS, 1), np.intp)
        for target, size in zip(self._targets, index.levshape, strict=True):
            drawn = self._row[target] if target in self._known else self._runs.draws_of(target)
            cells = cells * size + self._network.codes_of(target, drawn)
        runs = np.array([np.bincount(run, minlength=len(index)) / len(run) for run in cells])
        _announce([answer := probabilities(runs.mean(axis=0), index, _error(runs).max())])
        return answer

    def likeliest(self) -> tuple[dict[int, float], float]:
        """Weigh the commonest draws, and then change one state at a time while that gains."""
        drawn = np.array([self._runs.draws_of(v).ravel() for v in self._asked])
        tried, counts = np.unique(drawn, axis=1, return_counts=True)
        tried = tried[:, np.argsort(-counts, kind="stable")[:CANDIDATES]]
        best = tried[:, self._log_probabilities(tried, FEWEST_PARTICLES).argmax()]
        seen = [(at, state) for at, states in enumerate(drawn) for state in np.unique(states)]
        for _ in range(MOST_CLIMBS):
            changes = [(at, state) for at, state in seen if state != best[at]]
            tried = best[:, None].repeat(1 + len(changes), axis=1)
            for column, (at, state) in enumerate(changes, start=1):
                tried[at, column] = state
            if not (winner := self._log_probabilities(tried, FEWEST_PARTICLES).argmax()):
                break
            best = tried[:, winner]
        evidence = self._runs.log_probabilities
        explained = self._log_probabilities(best[:, None], MOST_PARTICLES).item()
        chance = min(exp(explained - np.logaddexp.reduce(evidence)) * RUNS, 1.0)
        if chance < 0.5:
            notify("These states were found by sampling, so others may be more probable.")
        return dict(zip(self._asked, best.tolist(), strict=True)), chance

    def draws(self, rows: int) -> dict[int, np.ndarray]:
        """So many draws of the unknown targets together."""
        if not self._asked:
            return {}
        step = max(BLOCK_POINTS // DRAWING_PARTICLES // len(self._relevant), 1) * DRAWS_PER_RUN
        firsts = range(0, max(rows, 1), step)
        parts = [self._block_of_draws(first, max(min(step, rows - first), 1)) for first in firsts]
        return dict(zip(self._asked, np.hstack(parts)[:, :rows], strict=True))

    def _block_of_draws(self, first: int, count: int) -> list[np.ndarray]:
        if lines := self._lines:
            given = self._row[list(lines)].repeat(count, axis=1)
            exact = GaussianPosterior(lines, given, seed=(self._seed, first))
            drawn = dict(zip(lines, exact.drawn(), strict=True))
            return [self._network.regressions[v].limits.kept(drawn[v]) for v in self._asked]
        runs = self._posterior(first + np.arange(ceil(count / DRAWS_PER_RUN)), DRAWING_PARTICLES)
        runs.stir(DRAWING_SWEEPS)
        return [runs.draws_of(v)[:, :DRAWS_PER_RUN].ravel() for v in self._asked]

    @cached_property
    def _lines(self) -> dict[int, Gaussian] | None:
        return linearised(self._network, self._known, self._relevant)

    @cached_property
    def _runs(self) -> Posterior:
        holes = max(len(self._relevant) - len(self._known), 1)
        size = min(max(POINTS // holes, FEWEST_PARTICLES), MOST_PARTICLES)
        return self._posterior(np.arange(RUNS), size)

    def _posterior(self, runs: np.ndarray, particles: int) -> Posterior:
        values = self._row.repeat(len(runs), axis=1)
        keys = row_keys(values, self._seed, runs)
        holes = Posterior(self._network, values, None, self._targets, keys, particles, SWEEPS)
        if (holes.log_sums == -np.inf).any():
            raise Impossible(bool(holes.is_sampled.any()))
        return holes

    def _log_probabilities(self, states: np.ndarray, particles: int) -> np.ndarray:
        """Of the evidence with each column of the targets' states, on the same random numbers."""
        values, logs = self._row.repeat(states.shape[1], axis=1), []
        values[self._asked] = states
        step = max(BLOCK_POINTS // particles // len(self._relevant), 1)
        for block in np.hsplit(values, range(step, values.shape[1], step)):
            keys = row_keys(self._row, self._seed).repeat(block.shape[1])
            holes = Posterior(self._network, block, None, (), keys, particles, SWEEPS)
            logs.append(holes.log_probabilities)
        return np.concatenate(logs)

    def _marginal(self, target: int) -> Marginal:
        network, runs = self._network, self._runs.expectations(target)
        errors = _error(runs) * self._runs.is_sampled.any()
        errors[errors < 1e-12 * np.abs(runs).max()] = 0
        if target not in network.regressions:
            return probabilities(runs.mean(axis=0), network.state_indexes[target], errors.max())
        points, weights = self._runs.weighted(target)
        return Weighted.of(
            network.names[target], points, weights, float(runs.mean()), errors.item()
        )


def _error(runs: np.ndarray) -> np.ndarray:
    return runs.std(axis=0, ddof=1) / RUNS**0.5


def _announce(answers: Sequence[Marginal]) -> None:
    shares = [answer.attrs["error"] for answer in answers if isinstance(answer, pd.Series)]
    means = [
        answer.error / (answer.std() or 1) for answer in answers if isinstance(answer, Distribution)
    ]
    parts = [
        f"{max(errors):.1g} {unit}"
        for errors, unit in ((shares, "in a probability"), (means, "standard deviations in a mean"))
        if any(errors)
    ]
    if parts:
        notify(f"The answer was sampled, with a standard error of up to {' and '.join(parts)}.")
