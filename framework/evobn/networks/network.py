"""What users ask of a network."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.dataset import MISSING, Dataset
from evobn.data.preparing.encoding import decode, encode
from evobn.errors import notify
from evobn.files import PathLike
from evobn.networks import queries
from evobn.networks.cells import weighted_sum
from evobn.networks.filling import exact_frame
from evobn.networks.imputing import imputed
from evobn.networks.model import Model
from evobn.networks.queries import Assignment, Question
from evobn.networks.sampling import sample


class Network(Model):
    """A discrete Bayesian network."""

    def table(self, variable: Hashable) -> pd.DataFrame:
        """A variable's table: a row for each parent configuration, a column for each state."""
        child = self.index(variable)
        levels = [self.state_indexes[parent] for parent in self.dag.parents[child]]
        rows = pd.MultiIndex.from_product(levels) if len(levels) > 1 else next(iter(levels), None)
        return pd.DataFrame(self.tables[child], rows, self.state_indexes[child], copy=True)

    def sample(self, rows: int = 1000, seed: int = 0, do: Assignment | None = None) -> pd.DataFrame:
        """Draw independent rows, with the variables of `do` set by intervention."""
        return decode(sample(self._asked(range(len(self.names)), None, do).network, rows, seed))

    def log_likelihood(self, rows: Any, **table_options: Any) -> float:
        """The natural log of the probability of all the observed cells. Holes are summed out."""
        data = encode(rows, self.variables, **table_options)
        return weighted_sum(queries.log_probabilities(self, data), data)

    def log_probabilities(self, rows: Any, **table_options: Any) -> np.ndarray:
        """The log-likelihood of each row by itself."""
        return queries.log_probabilities(self, encode(rows, self.variables, **table_options))

    def query(
        self,
        variable: Hashable | list[Hashable],
        evidence: Assignment | None = None,
        do: Assignment | None = None,
    ) -> pd.Series:
        """The distribution of a variable, or the joint one of a list of them.

        `evidence` holds what was observed, and `do` what is set by intervention.
        """
        targets = list(map(self.index, variable if isinstance(variable, list) else [variable]))
        question = self._asked(targets, evidence, do)
        if isinstance(variable, list):
            return question.joint(targets)
        return question.marginals(targets)[0]

    def marginals(
        self,
        variables: Iterable[Hashable] | None = None,
        evidence: Assignment | None = None,
        do: Assignment | None = None,
    ) -> dict[Hashable, pd.Series]:
        """The distribution of each of `variables`, or of every variable, in one pass."""
        names = [variables] if isinstance(variables, str) else variables
        targets = list(dict.fromkeys(map(self.index, self.names if names is None else names)))
        answers = self._asked(targets, evidence, do).marginals(targets)
        return {self.names[target]: own for target, own in zip(targets, answers, strict=True)}

    def posteriors(self, rows: Any, variable: Hashable, **table_options: Any) -> pd.DataFrame:
        """For each row, the distribution of `variable` given the row's other observed cells."""
        target = self.index(variable)
        others = self.variables[:target] + self.variables[target + 1 :]
        given = encode(rows, others, allow_absent=True, **table_options)
        data = Dataset(self.variables, np.insert(given.codes, target, MISSING, axis=0))
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        beliefs = queries.posteriors(self, data, target)
        return pd.DataFrame(beliefs, index, self.state_indexes[target])

    def impute(self, rows: Any, draw: bool = False, seed: int = 0, **table_options: Any) -> Any:
        """A copy of the table with each row's holes in their likeliest states, or drawn at random.

        Every other cell stays as it is, and so do the columns that the network lacks. A Polars or
        Arrow table comes back as one, and any other as a pandas frame.
        """
        filled = imputed(self, rows, draw, seed, table_options)
        return filled if isinstance(filled, pd.DataFrame | type(rows)) else exact_frame(filled)

    def save(self, path: PathLike) -> None:
        """Write the network, or its graph, in the format that the file's ending names."""
        from evobn.formats.saving import save_network

        save_network(self, path)

    def to_pgmpy(self) -> Any:
        """The same network as a pgmpy model."""
        from evobn.formats.peers import to_pgmpy

        return to_pgmpy(self)

    def model_string(self) -> str:
        """The graph as R bnlearn's `model2network` reads it."""
        from evobn.formats.peers import model_string

        return model_string(self)

    def _asked(
        self, targets: Sequence[int], evidence: Assignment | None, do: Assignment | None
    ) -> Question:
        question = Question(self, evidence, do)
        for caution in question.cautions(targets):
            notify(caution)
        return question

    def __repr__(self) -> str:
        return f"<Network: {len(self.variables)} variables, {len(self.dag.arcs)} arcs>"
