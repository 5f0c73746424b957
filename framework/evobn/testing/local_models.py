"""What is asked of a family of local models."""

import json
from collections.abc import Iterator
from typing import cast

import numpy as np
import pandas as pd
from pydantic_core import to_json

from evobn.components.local_models import LocalModel
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare
from evobn.graphs.dag import Parents
from evobn.models.conditionals import Conditional, Numeric
from evobn.models.families import Columns, Modelling
from evobn.models.rows import Rows
from evobn.statistics.queries import Queries

DRAWS, TRIED_ROWS = 2000, 3
TOLERANCE = 0.02
"""In a probability, and in the log-likelihood of a row."""


def varied_table() -> Dataset:
    """A column of each sort that a family may be meant for."""
    rng = np.random.default_rng(0)
    x, noise, group = *rng.normal(size=(2, 400)), rng.integers(3, size=400)
    columns = {
        "answer": x + rng.logistic(size=400) > 0,
        "group": np.array(list("abc"))[group],
        "level": x + group,
        "amount": np.exp(x / 2 + noise / 2),
        "count": rng.negative_binomial(3, 3 / (3 + np.exp(2 + x / 2))),
        "share": rng.beta(np.exp(1 + x / 3), 3),
        "rain": (x + rng.normal(size=400) > 0) * rng.exponential(size=400),
    }
    return prepare(pd.DataFrame(columns))


def trials(family: LocalModel, data: Dataset) -> Iterator["ModelTrial"]:
    """Each variable that it suits, with no parent and with the two before it."""
    rows = Columns(data.having(range(len(data.names))), Modelling([family])).rows
    if not (suited := [v for v, profile in enumerate(rows.profiles) if family.suits(profile)]):
        raise family.fault("suits no column of the table. Give one that it does as `data`")
    for child in suited:
        before = {(child - back) % len(data.names) for back in (1, 2)} - {child}
        for parents in (), tuple(sorted(before)):
            with family.blamed():
                if family.scores(rows, Queries.of([(child, parents)]))[0] == -np.inf:
                    continue
                trial = ModelTrial(family, rows, child, parents)
            yield trial


class ModelTrial:
    """One fitted model. Each check raises an error that blames its family."""

    def __init__(self, family: LocalModel, rows: Rows, child: int, parents: Parents) -> None:
        self._family, self._rows, self._child, self._parents = family, rows, child, parents
        self._model = family.signed(family.fit(rows, child, parents))
        self._profile = rows.profiles[child]

    def density(self) -> None:
        """Its density integrates to 1."""
        for given in self._settings():
            if abs((total := self._masses(given)[1].sum()) - 1) > TOLERANCE:
                raise self._fault(f"has a density that integrates to {total:.3f}, and not to 1")

    def draws(self) -> None:
        """Its draws, and its mean, follow its density."""
        for given in self._settings():
            (points, masses), shares = self._masses(given), (np.arange(DRAWS) + 0.5) / DRAWS
            drawn = np.sort(self._model.quantile(given, shares))
            if self._profile.is_number:
                points = cast(Numeric, self._model).limits.kept(points)
                error = abs(self._model.expectations(given).item() - drawn.mean())
                if error > 0.1 * drawn.std() + 0.1 * self._profile.step + 1e-9:
                    raise self._fault("has a mean that is not that of its draws")
            is_last = np.append(np.diff(points) > 0, True)
            gaps = abs(drawn.searchsorted(points, "right") / DRAWS - masses.cumsum())[is_last]
            if gaps.max() > 2 * TOLERANCE:
                raise self._fault(f"draws what its density does not say: off by {gaps.max():.2f}")

    def score(self) -> None:
        """Its score is its fit's log-likelihood, less the price."""
        rows, asked = self._rows, Queries.of([(self._child, self._parents)])
        fit = rows.thinning * self._log_densities(self._model) @ rows.weights - self._model.price
        if not abs((score := self._family.scores(rows, asked)[0]) - fit) <= TOLERANCE * rows.size:
            raise self._fault(f"scores {score:,.1f}, and its fit, less its price, {fit:,.1f}")

    def saving(self) -> None:
        """It comes back from JSON with the same density."""
        again = self._family.restored(json.loads(to_json(self._model.saved())))
        if not np.allclose(self._log_densities(again), self._log_densities(self._model)):
            raise self._fault("came back from JSON as another model")

    def _log_densities(self, model: Conditional) -> np.ndarray:
        return model.log_density(self._rows.given(self._parents), self._rows.values(self._child))

    def _settings(self) -> Iterator[dict[int, np.ndarray]]:
        given = self._rows.given(self._parents)
        return ({v: x[[row]] for v, x in given.items()} for row in range(TRIED_ROWS))

    def _masses(self, given: dict[int, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Points in order, and the probability about each by the density alone."""
        points = np.arange(float(len(self._profile.variable.states)))
        widths = np.ones(len(points))
        if self._profile.is_number:
            model = cast(Numeric, self._model)
            edges = np.unique(model.rest.at_scores(given, np.linspace(-4.4, 4.4, 4001)))
            if not (edges % 1).any():  # a count
                edges = np.arange(edges[0] - 0.5, edges[-1] + 1)
            points = np.append((edges[1:] + edges[:-1]) / 2, model.heaps)
            widths = np.append(np.diff(edges), np.ones(len(model.heaps)))
        order, tiled = points.argsort(), {v: x.repeat(len(points)) for v, x in given.items()}
        return points[order], (np.exp(self._model.log_density(tiled, points)) * widths)[order]

    def _fault(self, what: str) -> Exception:
        parents = [self._rows.profiles[v].variable.name for v in self._parents]
        return self._family.fault(f"for {self._profile.variable.name!r} given {parents} {what}")


MODEL_CHECKS = {name: getattr(ModelTrial, name) for name in ("density", "draws", "score", "saving")}
