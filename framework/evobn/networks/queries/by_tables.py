"""One question, answered by elimination in a network of tables."""

from collections.abc import Callable, Iterator, Sequence
from math import exp

import numpy as np
import pandas as pd

from evobn.data.dataset import MISSING, Dataset
from evobn.errors import notify
from evobn.networks.discrete.inference import Inference
from evobn.networks.model import Model
from evobn.networks.queries.answers import Marginal, Refusal, probabilities, standard_errors
from evobn.networks.queries.reductions import Known
from evobn.networks.rows import announce_sampling, known_logs

RUNS = 4
"""An answer that is too large to be exact is sampled so many times, to measure its error."""
BLOCK_CELLS = 1 << 22


class TableAnswers:
    """The posterior of some targets, given states of others."""

    def __init__(
        self, network: Model, known: Known, targets: list[int], seed: int, refusal: Refusal
    ) -> None:
        self._network, self._targets, self._seed, self._refusal = network, targets, seed, refusal
        self._row = np.full((len(network.variables), 1), MISSING, np.int16)
        self._row[list(known), 0] = list(known.values())
        sizes = network.layout.cardinalities
        for child in known:  # elimination never looks at a table whose members are all known
            family = [v for v in (*network.dag.parents[child], child) if sizes[v] > 1]
            if all(v in known for v in family):
                cell = np.ravel_multi_index([int(known[v]) for v in family], sizes[family])
                if network.log_tables[network.layout.table_starts[child] + cell] == -np.inf:
                    raise refusal(False)

    def marginals(self) -> list[Marginal]:
        """Of each target."""

        def beliefs(inference: Inference) -> np.ndarray:
            found = inference.beliefs(self._network.log_tables, self._targets)
            self._check(inference, found.log_sums[0])
            return found.beliefs[0]

        shares, errors = self._repeated(self._row, beliefs)
        answers, first = list[Marginal](), 0
        for target in self._targets:
            states = self._network.state_indexes[target]
            span = slice(first, first := first + len(states))
            answers.append(probabilities(shares[span], states, errors[span].max()))
        return answers

    def joint(self, variables: Sequence[int], index: pd.MultiIndex) -> pd.Series:
        """Of the states of some `variables` together: the targets, and any known ones."""
        codes = self._row.repeat(len(index), axis=1)
        codes[list(variables)] = np.indices(index.levshape).reshape(index.nlevels, -1)
        agrees = ((codes == self._row) | (self._row == MISSING)).all(axis=0)

        def shares(inference: Inference) -> np.ndarray:
            logs = np.where(agrees, self._log_probabilities(inference, codes), -np.inf)
            self._check(inference, logs.max())
            odds = np.exp(logs - logs.max())
            return odds / odds.sum()

        found, errors = self._repeated(codes, shares)
        return probabilities(found, index, errors.max())

    def likeliest(self) -> tuple[dict[int, float], float]:
        """The targets' most probable states together, with all else summed out."""
        search = self._inference(self._row)
        found = search.likeliest(self._network.log_tables, self._targets)
        self._check(search, found.log_sums[0])
        codes = self._row.repeat(2, axis=1)
        codes[self._targets, 0] = found.likeliest[self._targets, 0]
        explained, evidence = self._log_probabilities(inference := self._inference(codes), codes)
        if search.sampled:
            notify("An exact search is too large, so other states may be more probable than these.")
        announce_sampling(inference)
        return {v: codes.item(v, 0) for v in self._targets}, min(exp(explained - evidence), 1.0)

    def draws(self, rows: int) -> Iterator[np.ndarray]:
        """Blocks of `[target, draw]`, which have so many independent draws in all."""
        step = max(BLOCK_CELLS // len(self._row), 1)
        for run, first in enumerate(range(0, rows, step)):
            inference, copies = self._inference(self._row, run), min(step, rows - first)
            found = inference.independent_draws(self._network.log_tables, copies, self._targets)
            self._check(inference, found.log_sums[0])
            yield found.draws[self._targets, :, 0]
        announce_sampling(inference)

    def _inference(self, codes: np.ndarray, run: int = 0) -> Inference:
        return Inference(self._network.layout, codes, seed=(int(self._seed) << 20) + run)

    def _log_probabilities(self, inference: Inference, codes: np.ndarray) -> np.ndarray:
        network = self._network
        logs = known_logs(network, Dataset(network.variables, codes))
        return logs + inference.log_sums(network.log_tables).log_sums

    def _check(self, inference: Inference, log_probability: float) -> None:
        if log_probability == -np.inf:
            raise self._refusal(bool(inference.sampled))

    def _repeated(
        self, codes: np.ndarray, work: Callable[[Inference], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some probabilities, and their standard errors."""
        first = work(inference := self._inference(codes))
        if not inference.sampled:
            return first, np.zeros(len(first))
        runs = np.array([first, *(work(self._inference(codes, run)) for run in range(1, RUNS))])
        errors = standard_errors(runs)
        notify(
            "Exact inference is too large, so the answer was estimated by importance sampling, "
            f"with a standard error of up to {errors.max(initial=0):.1g} in a probability."
        )
        return runs.mean(axis=0), errors
