"""One question to a network: posteriors under evidence or an intervention."""

from collections.abc import Iterable, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.limits import check_shape
from evobn.data.timing import series_of
from evobn.errors import DataError, listed
from evobn.graphs.adjustment import descendants
from evobn.networks.descriptions import guesswork, spelled
from evobn.networks.model import Model, dataset_of
from evobn.networks.queries.answers import Explanation, Marginal, probabilities
from evobn.networks.queries.by_numbers import NumericAnswers
from evobn.networks.queries.by_tables import TableAnswers
from evobn.networks.queries.distributions import Weighted
from evobn.networks.queries.evidence import Assignment, read, spelled_softly
from evobn.networks.queries.lags import unrolled
from evobn.networks.queries.reductions import Known, intervened, pruned, tabulated, with_witnesses
from evobn.networks.samples import check_whole, drawn_values, sample

MOST_JOINT_CELLS = 1 << 14


class Question:
    """Evidence and an intervention, checked against a network."""

    def __init__(
        self, network: Model, evidence: Assignment | None, do: Assignment | None, seed: int = 0
    ) -> None:
        check_whole("seed", seed)
        self.seen, self.soft = read(network, evidence, "evidence")
        self.forced, _ = read(network, do, "do")
        if both := sorted(self.forced.keys() & {*self.seen, *self.soft}):
            names = listed(network.names[variable] for variable in both)
            raise DataError(f"A variable is either observed or set by `do`, and {names} is both.")
        self.size = len(network.variables)
        """How many variables can be asked about. With lags, those of earlier steps follow."""
        self._lags = set[int]()
        if timing := network.timing:
            self._lags = set(map(network.index, timing.sources(network.names)))
            network = unrolled(network, timing)
        self.network, self.seed = intervened(network, self.forced), seed
        self.witnessed, witnesses = with_witnesses(self.network, self.soft)
        """The network with an observed variable for each piece of soft evidence."""
        self._given = self.seen | self.forced
        self.known = {**self._given, **witnesses}

    def check_unobserved(self, targets: Iterable[int]) -> None:
        """Refuse what reads as a counterfactual, and would only get its own evidence back."""
        for target in self.seen.keys() & set(targets) if self.forced else ():
            raise DataError(
                f"{self.network.names[target]!r} is both asked about and observed. Evidence comes "
                "after the intervention, so `do` cannot change it. evobn does not work out what "
                "would have been for a row that was seen: drop that evidence."
            )

    def marginals(self, targets: Sequence[int], also: Known | None = None) -> list[Any]:
        """The posterior of each target, perhaps with further variables known."""
        known = {**self.known, **(also or {})}
        unknown = iter(self._answers(targets, known).marginals())
        return [self._certain(v, known[v]) if v in known else next(unknown) for v in targets]

    def joint(self, targets: Sequence[int]) -> pd.Series:
        """The posterior of the targets together. A measurement is taken by its bins."""
        levels = [self.network.state_indexes[target] for target in targets]
        if not targets or len(set(targets)) < len(targets):
            raise DataError("A query needs one variable or more, each named once.")
        if prod(map(len, levels)) > MOST_JOINT_CELLS:
            raise DataError(
                f"These variables have more than {MOST_JOINT_CELLS:,} combinations of states. "
                "Ask for fewer, or for their `marginals`."
            )
        return self._answers(targets, self.known).joint(targets, pd.MultiIndex.from_product(levels))

    def explanation(self, targets: Sequence[int]) -> Explanation:
        """The likeliest states of the unknown targets and, given those, the measurements' means."""
        network, asked = self.network, [target for target in targets if target not in self.known]
        states: dict[int, float] = {}
        chance = 1.0
        if categories := [v for v in asked if v not in network.regressions]:
            states, chance = self._answers(categories, self.known).likeliest()
        values: dict[int, Any] = {v: network.variables[v].states[int(states[v])] for v in states}
        if (numbers := [v for v in asked if v not in states]) or not states:
            means = (answer.mean() for answer in self.marginals(numbers, states))
            values |= zip(numbers, means, strict=True)
        return Explanation({network.names[v]: values[v] for v in asked}, chance)

    def sample(self, rows: int) -> Dataset:
        """Draw the evidence's ancestors from their posterior, and the rest after their parents."""
        network = self.network
        if self.seen or self.soft:
            check_whole("number of rows", rows)
            check_shape(max(rows, 1), len(network.variables))
            earlier = [v for v in self.witnessed.ancestors(self.known) if v not in self.known]
            # Even a sample of no rows takes a draw, which shows whether the evidence is possible.
            blocks = self._answers(earlier, self.known).draws(max(rows, 1))
            known: dict[int, Any] = dict(self.known)
            known |= {v: np.hstack(x)[:rows] for v, *x in zip(earlier, *blocks, strict=True)}
            fixed = [*self._given, *self.soft]
            values = drawn_values(self.witnessed, rows, [self.seed, 1], known=known, fixed=fixed)
            drawn = dataset_of(network.variables, network.sizes == 0, values[: len(network.names)])
        else:
            drawn = sample(network, rows, self.seed)
        return drawn.select(range(self.size)) if self._lags else drawn

    def cautions(self, targets: Sequence[int]) -> list[str]:
        """What an answer assumes, where the data did not show it."""
        names, dag, cautions = self.network.names, self.network.dag, []
        for child in self.network.models.keys() & {*targets, *self.seen} - self.forced.keys():
            unseen = self.network.models[child].unseen
            if met := [state for state in unseen if self._given.get(state.parent) == state.value]:
                cautions.append(guesswork(self.network, child, met))
        if not self.forced:
            return cautions
        reached, observed = descendants(dag, self.forced), self.seen.keys() | self.soft.keys()
        asked = [target for target in targets if target not in self._given]
        apart = [] if reached & observed else [v for v in asked if v not in reached]
        is_overview = len(asked) + len(self._given) == self.size
        if apart and (apart == asked or not is_overview):
            cautions.append(
                f"No directed path leads from {listed(names[v] for v in self.forced)} to "
                f"{listed(names[v] for v in apart)}, so the graph allows no effect there. "
                "A weak arc that the search missed would change that."
            )
        paths = reached.intersection(self.network.ancestors([*asked, *observed]))

        def series(variable: int) -> object:
            """Knowledge names an arc by its copy in the present step."""
            is_lag = variable in self._lags or variable >= self.size
            return series_of(names[variable]) if is_lag else names[variable]

        if unsure := [
            f"{series(a)} -> {series(b)}"
            for a, b in sorted(self.network.reversible)
            if a in self.forced or b in self.forced or {a, b} <= paths
        ]:
            arcs = listed(dict.fromkeys(unsure))
            cautions.append(
                f"The answer rests on arcs that could point the other way: {arcs}. "
                "Settle them with required arcs or tiers."
            )
        return cautions

    def _answers(self, targets: Sequence[int], known: Known) -> TableAnswers | NumericAnswers:
        """For the unknown targets, by the most exact method that suits what bears on them."""
        network, targets = self.witnessed, [target for target in targets if target not in known]
        if network.regressions or self._lags:
            network = pruned(network, known, targets, self._lags & self.seen.keys())
        if (tables := tabulated(network, known, targets)) is None:
            return NumericAnswers(network, known, targets, self.seed, self._impossible)
        numbers = known.keys() & network.regressions.keys()
        bins = {v: network.codes_of(v, np.array(known[v])).item() for v in numbers}
        return TableAnswers(tables, {**known, **bins}, targets, self.seed, self._impossible)

    def _certain(self, target: int, value: float) -> Marginal:
        if target in self.network.regressions:
            return Weighted(
                self.network.names[target], np.array([value]), np.ones(1), float(value), 0
            )
        states = self.network.state_indexes[target]
        return probabilities(1.0 * (np.arange(len(states)) == value), states)

    def _impossible(self, was_sampled: bool) -> DataError:
        network = self.network
        under = f" under do({spelled(network, self.forced)})" if self.forced else ""
        verdict = "impossible, or too rare to sample" if was_sampled else "impossible"
        parts = [spelled_softly(network.variables[v], soft) for v, soft in self.soft.items()]
        evidence = ", ".join(filter(None, [spelled(network, self.seen), *parts]))
        return DataError(
            f"The evidence is {verdict}: the network gives probability 0 to {evidence}{under}."
        )
