"""One question: exact if it is Gaussian, or else with an error that independent runs measure."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from math import ceil, exp

import numpy as np
import pandas as pd

from evobn.errors import notify
from evobn.models.conditionals import Gaussian
from evobn.networks.model import Model
from evobn.networks.numeric.gaussian import GaussianPosterior, linearised
from evobn.networks.numeric.particles import Cloud
from evobn.networks.numeric.posterior import Posterior, known_log_densities
from evobn.networks.numeric.randomness import row_keys
from evobn.networks.queries.answers import Marginal, Refusal, probabilities, standard_errors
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

    def __init__(
        self, network: Model, known: Known, targets: list[int], seed: int, refusal: Refusal
    ) -> None:
        self._network, self._targets, self._seed, self._refusal = network, targets, seed, refusal
        self._relevant = network.ancestors([*targets, *known])
        self._holes = len(self._relevant) - len(known)
        self._row = np.full((len(network.variables), 1), np.nan)
        self._row[list(known), 0] = list(known.values())
        if known_log_densities(network, self._row)[0] == -np.inf:
            raise refusal(False)

    def marginals(self) -> list[Marginal]:
        """Of each target."""
        if not (self._targets and self._lines):
            return _announced(list(map(self._marginal, self._targets)))
        network, exact = self._network, GaussianPosterior(self._lines, self._row)
        answers: list[Marginal] = []
        for v in self._targets:
            mean, variance = exact.moments(v)[:, 0].tolist()
            answers += [Normal(network.names[v], mean, variance, 0, network.regressions[v].limits)]
        return answers

    def joint(self, variables: Sequence[int], index: pd.MultiIndex) -> pd.Series:
        """Of the states or bins of some `variables` together: the targets, and any known ones."""
        cells = np.zeros((RUNS, 1), np.intp)
        for v, size in zip(variables, index.levshape, strict=True):
            drawn = self._runs.draws_of(v) if v in self._targets else self._row[v]
            cells = cells * size + self._network.codes_of(v, drawn)
        runs = np.array([np.bincount(run, minlength=len(index)) / len(run) for run in cells])
        return _announced([probabilities(runs.mean(axis=0), index, standard_errors(runs).max())])[0]

    def likeliest(self) -> tuple[dict[int, float], float]:
        """Weigh the commonest draws, and then change one state at a time while that gains."""
        drawn = np.array([self._runs.draws_of(v).ravel() for v in self._targets])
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
        return dict(zip(self._targets, best.tolist(), strict=True)), chance

    def draws(self, rows: int) -> Iterator[np.ndarray]:
        """Blocks of `[target, draw]`, which have so many draws or more in all."""
        step = max(BLOCK_POINTS // DRAWING_PARTICLES // len(self._relevant), 1) * DRAWS_PER_RUN
        for first in range(0, rows if self._targets else 0, step):
            count, models = min(step, rows - first), self._network.regressions
            if self._lines:
                given = self._row.repeat(count, axis=1)
                drawn = GaussianPosterior(self._lines, given, seed=(self._seed, first)).drawn()
                yield np.array([models[v].limits.kept(drawn[v]) for v in self._targets])
                continue
            salts = first + np.arange(ceil(count / DRAWS_PER_RUN))
            runs = self._posterior(salts, DRAWING_PARTICLES)
            runs.stir(DRAWING_SWEEPS)
            yield np.array([runs.draws_of(v)[:, :DRAWS_PER_RUN].ravel() for v in self._targets])

    @cached_property
    def _lines(self) -> dict[int, Gaussian] | None:
        return linearised(self._network, self._row, self._relevant)

    @cached_property
    def _runs(self) -> Posterior:
        size = min(max(POINTS // max(self._holes, 1), FEWEST_PARTICLES), MOST_PARTICLES)
        return self._posterior(np.arange(RUNS), size)

    def _posterior(self, salts: np.ndarray, particles: int) -> Posterior:
        """An independent run for each salt."""
        values = self._row.repeat(len(salts), axis=1)
        keys = row_keys(values, self._seed, salts)
        cloud = Cloud(self._network, values, None, self._targets, keys, particles)
        holes = Posterior(cloud, SWEEPS)
        if (holes.log_sums == -np.inf).any():
            raise self._refusal(bool(holes.is_sampled.any()))
        return holes

    def _log_probabilities(self, states: np.ndarray, particles: int) -> np.ndarray:
        """Of the evidence with each column of the targets' states, on the same random numbers."""
        values, logs = self._row.repeat(states.shape[1], axis=1), []
        values[self._targets] = states
        step = max(BLOCK_POINTS // particles // len(self._relevant), 1)
        for block in np.hsplit(values, range(step, values.shape[1], step)):
            keys = row_keys(self._row, self._seed).repeat(block.shape[1])
            cloud = Cloud(self._network, block, None, (), keys, particles)
            logs.append(Posterior(cloud, SWEEPS).log_probabilities)
        return np.concatenate(logs)

    def _marginal(self, target: int) -> Marginal:
        network, runs = self._network, self._runs.expectations(target)
        errors = standard_errors(runs) * self._runs.is_sampled.any()
        errors[errors < 1e-12 * np.abs(runs).max()] = 0
        if target not in network.regressions:
            return probabilities(runs.mean(axis=0), network.state_indexes[target], errors.max())
        name, (points, weights) = network.names[target], self._runs.weighted(target)
        return Weighted(name, points, weights, float(runs.mean()), errors.item())


def _announced(answers: list[Marginal]) -> list[Marginal]:
    shares = [x.attrs["error"] for x in answers if isinstance(x, pd.Series)]
    means = [x.error / (x.std() or 1) for x in answers if isinstance(x, Distribution)]
    errors = {"in a probability": shares, "standard deviations in a mean": means}
    if parts := [f"{max(sizes):.1g} {unit}" for unit, sizes in errors.items() if any(sizes)]:
        notify(f"The answer was sampled, with a standard error of up to {' and '.join(parts)}.")
    return answers
