"""One question, answered by elimination in a network of tables."""

from collections.abc import Callable, Sequence
from math import exp

import numpy as np
import pandas as pd

from evobn.data.dataset import MISSING, Dataset
from evobn.errors import notify
from evobn.networks.discrete.arrays import Findings
from evobn.networks.discrete.inference import Inference
from evobn.networks.model import Model
from evobn.networks.queries.answers import Impossible, Marginal, probabilities
from evobn.networks.queries.reductions import Known
from evobn.networks.rows import announce_sampling, known_logs

RUNS = 4
"""An answer that is too large to be exact is sampled so many times, to measure its error."""
BLOCK_CELLS = 1 << 22


class TableAnswers:
    """The posterior of some targets, given states of others."""

    def __init__(self, network: Model, known: Known, targets: Sequence[int], seed: int) -> None:
        self._network, self._targets, self._seed = network, list(targets), seed
        self._asked = [target for target in targets if target not in known]
        self._row = np.full((len(network.variables), 1), MISSING, np.int16)
        self._row[list(known), 0] = list(known.values())
        self._refuse_impossible_families(known)

    def marginals(self) -> dict[int, Marginal]:
        """Of each target that is not known."""

        def beliefs(inference: Inference) -> np.ndarray:
            found = inference.beliefs(self._network.log_tables, self._asked)
            return self._checked(inference, found).beliefs[0]

        shares, errors = self._repeated(self._row, beliefs)
        answers: dict[int, Marginal] = {}
        first = 0
        for target in self._asked:
            states = self._network.state_indexes[target]
            span = slice(first, first := first + len(states))
            answers[target] = probabilities(shares[span], states, errors[span].max())
        return answers

    def joint(self, index: pd.MultiIndex) -> pd.Series:
        """Of each combination of the targets' states."""
        codes = self._row.repeat(len(index), axis=1)
        codes[self._targets] = np.indices(index.levshape).reshape(index.nlevels, -1)
        agrees = ((codes == self._row) | (self._row == MISSING)).all(axis=0)

        def shares(inference: Inference) -> np.ndarray:
            logs = np.where(agrees, self._log_probabilities(inference, codes), -np.inf)
            if logs.max() == -np.inf:
                raise Impossible(bool(inference.sampled))
            odds = np.exp(logs - logs.max())
            return odds / odds.sum()

        found, errors = self._repeated(codes, shares)
        return probabilities(found, index, errors.max())

    def likeliest(self) -> tuple[dict[int, float], float]:
        """The targets' most probable states together, with all else summed out."""
        search = self._inference(self._row)
        found = self._checked(search, search.likeliest(self._network.log_tables, self._asked))
        codes = self._row.repeat(2, axis=1)
        codes[self._asked, 0] = found.likeliest[self._asked, 0]
        explained, evidence = self._log_probabilities(inference := self._inference(codes), codes)
        if search.sampled:
            notify("An exact search is too large, so other states may be more probable than these.")
        announce_sampling(inference)
        return {v: codes.item(v, 0) for v in self._asked}, min(exp(explained - evidence), 1.0)

    def draws(self, rows: int) -> dict[int, np.ndarray]:
        """So many independent draws of the unknown targets together."""
        parts, step = [], max(BLOCK_CELLS // len(self._row), 1)
        for run, first in enumerate(range(0, max(rows, 1), step)):
            inference, copies = self._inference(self._row, run), max(min(step, rows - first), 1)
            found = inference.independent_draws(self._network.log_tables, copies, self._asked)
            parts.append(self._checked(inference, found).draws[self._asked, :, 0])
        announce_sampling(inference)
        return dict(zip(self._asked, np.hstack(parts)[:, :rows], strict=True))

    def _inference(self, codes: np.ndarray, run: int = 0) -> Inference:
        return Inference(self._network.layout, codes, seed=(int(self._seed) << 20) + run)

    def _log_probabilities(self, inference: Inference, codes: np.ndarray) -> np.ndarray:
        network = self._network
        logs = known_logs(network, Dataset(network.variables, codes))
        return logs + inference.log_sums(network.log_tables).log_sums

    def _checked(self, inference: Inference, found: Findings) -> Findings:
        if found.log_sums[0] == -np.inf:
            raise Impossible(bool(inference.sampled))
        return found

    def _refuse_impossible_families(self, known: Known) -> None:
        """Elimination never looks at a table whose members are all known."""
        network, sizes = self._network, self._network.layout.cardinalities
        for child in known:
            family, cell = (*network.dag.parents[child], child), 0
            if all(v in known or sizes[v] == 1 for v in family):
                for v in family:
                    cell = cell * sizes[v] + int(known.get(v, 0))
                if network.log_tables[network.layout.table_starts[child] + cell] == -np.inf:
                    raise Impossible(was_sampled=False)

    def _repeated(
        self, codes: np.ndarray, work: Callable[[Inference], np.ndarray]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Some probabilities, and their standard errors."""
        first = work(inference := self._inference(codes))
        if not inference.sampled:
            return first, np.zeros(len(first))
        runs = np.array([first, *(work(self._inference(codes, run)) for run in range(1, RUNS))])
        errors = runs.std(axis=0, ddof=1) / RUNS**0.5
        notify(
            "Exact inference is too large, so the answer was estimated by importance sampling, "
            f"with a standard error of up to {errors.max(initial=0):.1g} in a probability."
        )
        return runs.mean(axis=0), errors
