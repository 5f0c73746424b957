"""One question: exact if it is Gaussian, or else with an error that independent runs measure."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from math import ceil, exp

import numpy as np
import pandas as pd

from evobn.errors import notify
from evobn.models.conditionals import Gaussian
from evobn.networks.answers import Impossible, Marginal, probabilities
from evobn.networks.distributions import Distribution, Normal, Weighted
from evobn.networks.model import Model
from evobn.networks.numeric.gaussian import GaussianPosterior, linearised
from evobn.networks.numeric.posterior import Posterior
from evobn.networks.numeric.randomness import row_keys

RUNS, SWEEPS = 8, 3
POINTS, FEWEST_PARTICLES, MOST_PARTICLES = 1 << 15, 512, 4096
"""Each run has about `POINTS` particles of holes."""
BLOCK_POINTS = 1 << 20
DRAWING_PARTICLES, DRAWS_PER_RUN, DRAWING_SWEEPS = 1024, 512, 2
CANDIDATES, MOST_CLIMBS = 32, 20


class NumericAnswers:
    """The posterior of some targets. Only their ancestors and those of the evidence take part."""

    def __init__(
        self, network: Model, known: Mapping[int, float], targets: Sequence[int], seed: int
    ) -> None:
        self._network, self._known, self._targets, self._seed = network, known, targets, seed
        self._asked = [target for target in targets if target not in known]
        self._relevant = network.ancestors([*targets, *known])
        self._row = np.full((len(network.variables), 1), np.nan)
        self._row[list(known), 0] = list(known.values())
        if self._known_logs(self._row)[0] == -np.inf:
            raise Impossible(was_sampled=False)

    def marginals(self) -> dict[int, Marginal]:
        """Of each target that is not known."""
        if self._asked and self._lines:
            variables, network = list(self._lines), self._network
            found = GaussianPosterior(self._lines, self._row[variables])
            means, places = found.estimates()[:, 0], np.searchsorted(variables, self._asked)
            return {
                v: Normal(
                    network.names[v],
                    means.item(at),
                    found.variances(at).item(),
                    0,
                    network.regressions[v].limits,
                )
                for v, at in zip(self._asked, places, strict=True)
            }
        answers = {v: self._marginal(self._runs, v) for v in self._asked}
        _announce(list(answers.values()))
        return answers

    def joint(self, index: pd.MultiIndex) -> pd.Series:
        """Of each combination of the targets' states or bins."""
        cells = np.zeros((RUNS, 1), np.intp)
        for target, size in zip(self._targets, index.levshape, strict=True):
            drawn = self._row[target] if target in self._known else self._drawn(self._runs, target)
            cells = cells * size + self._network.codes_of(target, drawn)
        runs = np.array([np.bincount(run, minlength=len(index)) / len(run) for run in cells])
        _announce([answer := probabilities(runs.mean(axis=0), index, _error(runs).max())])
        return answer

    def likeliest(self) -> tuple[dict[int, float], float]:
        """Weigh the commonest draws, and then change one state at a time while that gains."""
        drawn = np.array([self._drawn(self._runs, v).ravel() for v in self._asked])
        tried, counts = np.unique(drawn, axis=1, return_counts=True)
        tried = tried[:, np.argsort(-counts, kind="stable")[:CANDIDATES]]
        best = tried[:, self._log_probabilities(tried, FEWEST_PARTICLES).argmax()]
        for _ in range(MOST_CLIMBS):
            changes = [
                (at, s)
                for at, states in enumerate(drawn)
                for s in np.unique(states)
                if s != best[at]
            ]
            tried = best[:, None].repeat(1 + len(changes), axis=1)
            for column, (at, state) in enumerate(changes, start=1):
                tried[at, column] = state
            if not (winner := self._log_probabilities(tried, FEWEST_PARTICLES).argmax()):
                break
            best = tried[:, winner]
        evidence = self._runs.log_sums + self._known_logs(self._row)
        explained = self._log_probabilities(best[:, None], MOST_PARTICLES).item()
        chance = min(exp(explained - np.logaddexp.reduce(evidence)) * RUNS, 1.0)
        if chance < 0.5:
            notify("These states were found by sampling, so others may be more probable.")
        return dict(zip(self._asked, best.tolist(), strict=True)), chance

    def draws(self, rows: int) -> dict[int, np.ndarray]:
        """So many draws of the unknown targets together."""
        if not self._asked:
            return {}
        parts, rng = [], np.random.default_rng(self._seed)
        runs = max(BLOCK_POINTS // DRAWING_PARTICLES // len(self._relevant), 1)
        for first in range(0, max(rows, 1), runs * DRAWS_PER_RUN):
            count = max(min(runs * DRAWS_PER_RUN, rows - first), 1)
            if self._lines:
                given = self._row[list(self._lines)].repeat(count, axis=1)
                drawn = dict(
                    zip(self._lines, GaussianPosterior(self._lines, given).drawn(rng), strict=True)
                )
                parts.append(
                    np.array(
                        [self._network.regressions[v].limits.kept(drawn[v]) for v in self._asked]
                    )
                )
                continue
            places = first + np.arange(ceil(count / DRAWS_PER_RUN))
            found = self._posterior(places, DRAWING_PARTICLES)
            found.stir(DRAWING_SWEEPS)
            parts.append(
                np.array([self._drawn(found, v)[:, :DRAWS_PER_RUN].ravel() for v in self._asked])
            )
        return dict(zip(self._asked, np.hstack(parts)[:, :rows], strict=True))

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
        wanted = np.isin(np.arange(len(values)), self._targets)
        keys = row_keys(values, self._seed, runs)
        found = Posterior(self._network, values, None, wanted, keys, particles, SWEEPS)
        if (found.log_sums == -np.inf).any():
            raise Impossible(bool(found.is_sampled.any()))
        return found

    def _log_probabilities(self, states: np.ndarray, particles: int) -> np.ndarray:
        """Of the evidence with each column of the targets' states, on the same random numbers."""
        values = self._row.repeat(states.shape[1], axis=1)
        values[self._asked] = states
        logs, nothing = self._known_logs(values), np.zeros(len(values), bool)
        step = max(BLOCK_POINTS // particles // len(self._relevant), 1)
        for first in range(0, len(logs), step):
            block = values[:, first : first + step]
            keys = row_keys(self._row, self._seed).repeat(block.shape[1])
            found = Posterior(self._network, block, None, nothing, keys, particles, SWEEPS)
            logs[first : first + step] += found.log_sums
        return logs

    def _known_logs(self, values: np.ndarray) -> np.ndarray:
        """Of the families without a hole, in rows that all have the same holes."""
        network, is_known, logs = self._network, ~np.isnan(values[:, 0]), np.zeros(values.shape[1])
        for child in is_known.nonzero()[0].tolist():
            if is_known[list(network.dag.parents[child])].all():
                logs += network.local(child).log_density(values, values[child])
        return logs

    def _drawn(self, found: Posterior, target: int) -> np.ndarray:
        return np.asarray(found.draws[found.cloud.hole_at[target]])

    def _marginal(self, found: Posterior, target: int) -> Marginal:
        network, runs = self._network, found.expectations(target)
        errors = _error(runs) * found.is_sampled.any()
        errors[errors < 1e-12 * np.abs(runs).max()] = 0
        if target not in network.regressions:
            return probabilities(runs.mean(axis=0), network.state_indexes[target], errors.max())
        return Weighted.of(
            network.names[target], *found.weighted(target), float(runs.mean()), errors.item()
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
