"""What users ask of a network."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.options import TableOptions
from evobn.data.preparing.new_rows import encode_rows
from evobn.data.reading.frames import as_frame
from evobn.data.reading.stray_rows import without_stray_rows
from evobn.errors import DataError, listed, notify
from evobn.files import PathLike
from evobn.formats.gaussian_json import Lines
from evobn.graphs.separation import markov_blanket
from evobn.networks import descriptions
from evobn.networks.cells import weighted_sum
from evobn.networks.discretisation import binned
from evobn.networks.experiments import for_each_row
from evobn.networks.forecasts import forecast
from evobn.networks.imputation import imputed
from evobn.networks.model import Model
from evobn.networks.places import limits_of
from evobn.networks.queries.answers import Explanation
from evobn.networks.queries.distributions import Distribution
from evobn.networks.queries.evidence import Assignment
from evobn.networks.queries.information import ranking
from evobn.networks.queries.question import Question
from evobn.networks.rows import log_probabilities, posteriors, without_cells
from evobn.networks.samples import frame_of


class Network(Model):
    """A Bayesian network over categories and measurements."""

    def table(self, variable: Hashable) -> pd.DataFrame:
        """A variable's table: a row for each parent configuration, a column for each state.

        Measurements are taken by their bins, as in `binned`.
        """
        child = self.index(variable)
        in_bins = binned(self, [child])
        levels = [in_bins.state_indexes[parent] for parent in self.dag.parents[child]]
        rows = pd.MultiIndex.from_product(levels) if len(levels) > 1 else next(iter(levels), None)
        return pd.DataFrame(in_bins.tables[child], rows, in_bins.state_indexes[child], copy=True)

    def describe(self, variable: Hashable) -> str:
        """The form of a variable's local model, in words."""
        return descriptions.description(self, self.index(variable))

    def coefficients(self, variable: Hashable) -> Any:
        """A Series for a regression. A logistic's frame has each state's log odds on the first."""
        return self.local(child := self.index(variable)).coefficients(self.variables, child)

    def curve(self, variable: Hashable, parent: Hashable) -> pd.DataFrame:
        """A variable's mean or probabilities along one parent, averaged over its other parents."""
        return descriptions.curve(self, self.index(variable), self.index(parent))

    @cached_property
    def binned(self) -> Self:
        """The network with a table over bins in the place of each regression and logistic."""
        return binned(self)

    def sample(
        self,
        rows: int = 1000,
        seed: int = 0,
        do: Assignment | None = None,
        evidence: Assignment | None = None,
    ) -> pd.DataFrame:
        """Draw rows that have the `evidence`, with the variables of `do` set by intervention.

        Args:
            rows: How many to draw.
        """
        return frame_of(self, self._asked(range(len(self.names)), evidence, do, seed).sample(rows))

    def log_likelihood(self, rows: Any, **table_options: Any) -> float:
        """The natural log of the probability of all the observed cells. Holes are summed out."""
        rows, _ = without_stray_rows(rows, TableOptions(**table_options))
        data = encode_rows(rows, self.variables, self.timing, **table_options)
        return weighted_sum(for_each_row(log_probabilities, self, data), data)

    def log_probabilities(self, rows: Any, **table_options: Any) -> np.ndarray:
        """The log-likelihood of each row by itself."""
        data = encode_rows(rows, self.variables, self.timing, **table_options)
        return for_each_row(log_probabilities, self, data)

    def query(
        self,
        variable: Hashable | list[Hashable],
        evidence: Assignment | None = None,
        do: Assignment | None = None,
        seed: int = 0,
    ) -> Any:
        """The distribution of a variable, or the joint one of a list of them.

        `evidence` holds what was observed: a state or a number, a list of possible states, a
        mapping from states to their likelihoods, or a range `(low, high)`. `do` holds what is set
        by intervention. A category gets a Series, and a measurement a `Distribution`.
        """
        targets = list(map(self.index, variable if isinstance(variable, list) else [variable]))
        question = self._asked(targets, evidence, do, seed)
        question.check_unobserved(targets)
        if isinstance(variable, list):
            return question.joint(targets)
        return question.marginals(targets)[0]

    def marginals(
        self,
        variables: Iterable[Hashable] | None = None,
        evidence: Assignment | None = None,
        do: Assignment | None = None,
        seed: int = 0,
    ) -> dict[Hashable, pd.Series | Distribution]:
        """The distribution of each of `variables`, or of every variable, in one pass."""
        targets = self._places(variables)
        question = self._asked(targets, evidence, do, seed)
        question.check_unobserved(() if variables is None else targets)
        answers = question.marginals(targets)
        return {self.names[target]: answer for target, answer in zip(targets, answers, strict=True)}

    def most_probable(
        self,
        evidence: Assignment | None = None,
        variables: Iterable[Hashable] | None = None,
        do: Assignment | None = None,
        seed: int = 0,
    ) -> Explanation:
        """The most probable explanation: the unknown variables' likeliest states together.

        With `variables`, the others are summed out. A measurement gets its mean given those states.
        """
        targets = self._places(variables)
        return self._asked(targets, evidence, do, seed).explanation(targets)

    def markov_blanket(self, variable: Hashable) -> list[Hashable]:
        """Its parents, its children and their other parents. Given those, no other tells of it."""
        return [self.names[v] for v in markov_blanket(self.dag, self.index(variable))]

    def information(
        self,
        target: Hashable,
        evidence: Assignment | None = None,
        do: Assignment | None = None,
        seed: int = 0,
    ) -> pd.DataFrame:
        """Rank the unknown variables by their mutual information with `target`, in bits."""
        place = self.index(target)
        return ranking(self._asked([place], evidence, do, seed), place)

    def posteriors(self, rows: Any, variable: Hashable, **table_options: Any) -> pd.DataFrame:
        """For each row, the distribution of `variable` given the row's other observed cells.

        A category gets a column for each state, and a measurement the columns `mean` and `std`.
        """
        target = self.index(variable)
        data = self._without(target, rows, table_options)
        index = rows.index if isinstance(rows, pd.DataFrame) else None
        beliefs = for_each_row(partial(posteriors, target=target), self, data)
        if (model := self.regressions.get(target)) is None:
            return pd.DataFrame(beliefs, index, self.state_indexes[target])
        means, stds = model.limits.bounded(beliefs[:, 0]), np.sqrt(beliefs[:, 1])
        if self.timing and data.ticks is not None and self.names[target] in self.timing.moving:
            baseline, lag = self.timing.moving[self.names[target]]
            shifts = baseline.at(data.ticks - lag)
            stds = baseline.restored(stds, shifts) if baseline.is_factor else stds
            means = limits_of(baseline).bounded(baseline.restored(means, shifts))
        return pd.DataFrame({"mean": means, "std": stds}, index)

    def impute(self, rows: Any, draw: bool = False, seed: int = 0, **table_options: Any) -> Any:
        """A copy of the table with each row's holes at their best estimates, or drawn at random.

        Every other cell stays as it is, and so do the columns that the network lacks. A Polars or
        Arrow table comes back as one, and any other as a pandas frame.

        Args:
            draw: Draw each hole from its distribution, which keeps the column's spread.
        """
        filled = imputed(self, rows, draw, seed, table_options)
        return filled if isinstance(filled, pd.DataFrame | type(rows)) else as_frame(filled)

    def forecast(
        self,
        history: Any,
        steps: int = 1,
        *,
        level: float = 0.95,
        do: Assignment | None = None,
        paths: int = 2000,
        seed: int = 0,
        adapt: bool = True,
        **table_options: Any,
    ) -> pd.DataFrame:
        """The steps after the last rows of `history`, if the network has lags.

        A measurement gets a mean and an interval, and each state of a category its probability.

        Args:
            steps: How many steps ahead to look.
            do: What is set by intervention: a value for all steps, or a list with one for each.
            paths: How many futures are drawn.
            adapt: Correct the measurements' levels and spreads by the errors in `history`.
        """
        return forecast(self, history, steps, level, do, paths, seed, adapt, table_options)

    def save(self, path: PathLike) -> None:
        """Write the network, or its graph, in the format that the file's ending names."""
        from evobn.formats.writers import save_network

        save_network(self, path)

    def to_pgmpy(self) -> Any:
        """A pgmpy model: a linear Gaussian one if the network is that, and else one of tables."""
        from evobn.formats.peers import lines_to_pgmpy, to_pgmpy

        if self.is_linear:
            return lines_to_pgmpy(self.named_lines())
        if self.regressions:
            notify(
                "pgmpy has no model for this network's measurements, so it gets their bins. With "
                "measurements alone, `fit(graph, table, linear=True)` gives one that it takes."
            )
        return to_pgmpy(self.binned)

    def named_lines(self) -> Lines:
        """Each variable's intercept, slopes and deviation, if the network is linear Gaussian."""
        names = self.names
        if others := [name for v, name in enumerate(names) if v not in self.lines]:
            raise DataError(
                f"The network is not linear Gaussian in {listed(others)}. On measurements alone, "
                "`fit(graph, table, linear=True)` or `evobn fit --linear` gives one that is."
            )
        return {
            names[v]: (mean, {names[p]: slopes.get(p, 0.0) for p in self.dag.parents[v]}, std)
            for v, (mean, slopes, std) in sorted(self.lines.items())
        }

    def model_string(self) -> str:
        """The graph as R bnlearn's `model2network` reads it."""
        from evobn.formats.peers import model_string

        return model_string(self)

    def _without(self, target: int, rows: Any, options: dict[str, Any]) -> Dataset:
        """With holes for the target. Its column is read only for lags or experiments."""
        name, read = self.names[target], self.variables
        is_read = self.timing or options.get("interventions") is not None
        read = read if is_read else read[:target] + read[target + 1 :]
        far = set(self.names).difference(self.markov_blanket(name))  # an unseen state is a hole
        data = encode_rows(rows, read, self.timing, allow_absent=True, allow_unseen=far, **options)
        if not is_read:
            variables = (*data.variables[:target], self.variables[target], *data.variables[target:])
            data = replace(
                data, variables=variables, codes=np.insert(data.codes, target, 0, axis=0)
            )
        return without_cells(data, target)

    def _places(self, variables: Iterable[Hashable] | None) -> list[int]:
        """Of some variables, of one, or of all."""
        is_one = isinstance(variables, str | int)
        names = self.names if variables is None else [variables] if is_one else variables
        return list(dict.fromkeys(map(self.index, names)))

    def _asked(
        self,
        targets: Sequence[int],
        evidence: Assignment | None,
        do: Assignment | None,
        seed: int = 0,
    ) -> Question:
        question = Question(self, evidence, do, seed)
        for caution in question.cautions(targets):
            notify(caution)
        return question

    def _repr_html_(self) -> str:
        from evobn.drawing.notebook import network_html

        return network_html(self)

    def __repr__(self) -> str:
        return f"<Network: {len(self.variables)} variables, {len(self.dag.arcs)} arcs>"
