"""Random networks, whose names, order and units say nothing of their graphs."""

from collections.abc import Mapping
from math import prod, sqrt
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, field_validator, model_validator

from evobn.data.limits import MOST_COLUMNS
from evobn.data.variable import Variable
from evobn.graphs.constraints import MOST_SEARCHED_CELLS
from evobn.graphs.dag import Dag, Parents
from evobn.models.basic import LinearGaussian, LogOdds, Table
from evobn.models.terms import Basis, Line, Predictor, States
from evobn.networks.constructors import network_of
from evobn.networks.network import Network
from evobn.options import Options

ROWS = 2000
"""Drawn as the network is built, to learn each parent's centre and spread."""
EXPLAINED = (0.3, 0.8)
"""The share of a measurement's variance that its parents explain."""
LOG_ODDS_SPREAD = 2.0

Values = Mapping[int, np.ndarray]


class Shape(Options):
    """The arguments of `random_network`."""

    variables: int = Field(gt=0, le=MOST_COLUMNS)
    kind: Literal["categories", "measurements", "mixed"]
    arcs: NonNegativeInt | None
    max_parents: int = Field(ge=0, le=100)
    states: tuple[int, int]
    seed: NonNegativeInt

    @property
    def room(self) -> np.ndarray:
        """How many parents each variable can have, in the graph's order."""
        return np.minimum(np.arange(self.variables), self.max_parents)

    @field_validator("states", mode="before")
    @classmethod
    def _allow_one(cls, states: Any) -> Any:
        return (states, states) if isinstance(states, int) else states

    @model_validator(mode="after")
    def _refuse_the_impossible(self) -> Self:
        fewest, most = self.states
        if not 2 <= fewest <= most <= 100:
            raise ValueError("`states` is a number from 2 to 100, or the fewest and the most.")
        if (self.arcs or 0) > self.room.sum():
            raise ValueError(
                f"{self.variables} variables with max_parents={self.max_parents} have room for "
                f"{self.room.sum()} arcs, not {self.arcs}."
            )
        if self.kind != "measurements" and most ** int(self.room[-1] + 1) > MOST_SEARCHED_CELLS:
            raise ValueError("A table could be too large. Give fewer `states` or `max_parents`.")
        return self


def random_network(
    variables: int = 20,
    kind: str = "categories",
    *,
    arcs: int | None = None,
    max_parents: int = 4,
    states: int | tuple[int, int] = (2, 4),
    seed: int = 0,
) -> Network:
    """A random graph of `categories`, `measurements` or both (`mixed`), with random parameters.

    Measurements are linear in their parents, with Gaussian noise.

    Args:
        variables: How many variables it has.
        kind: `categories`, `measurements`, or `mixed` for half of each.
        arcs: How many arcs it has: by default 1.5 for each variable.
        states: The fewest and the most states of a category, or one number.
    """
    shape = Shape(
        variables=variables, kind=kind, arcs=arcs, max_parents=max_parents, states=states, seed=seed
    )
    rng, size = np.random.default_rng(shape.seed), shape.variables
    dag = _random_dag(shape, rng)
    measurements = {"categories": 0, "measurements": size, "mixed": size // 2}[shape.kind]
    sizes = rng.integers(*shape.states, size, endpoint=True)
    sizes[rng.permutation(size)[:measurements]] = 0

    models: dict[int, Any] = {}
    values: dict[int, np.ndarray] = {}
    for child in dag.order():
        model = _local_model(child, dag.parents[child], sizes.tolist(), values, rng)
        values[child] = model.quantile(values, rng.random(ROWS))
        models[child] = model.cells if isinstance(model, Table) else model
    names = [f"x{number:0{len(str(size))}}" for number in range(1, size + 1)]
    named = [
        Variable(name, tuple(f"s{state}" for state in range(count))) if count else name
        for name, count in zip(names, sizes, strict=True)
    ]
    return network_of(named, dag, [models[child] for child in range(size)])


def _random_dag(shape: Shape, rng: np.random.Generator) -> Dag:
    """Arcs between random pairs, each pointing forward in a random order of the variables."""
    size, room = shape.variables, shape.room
    count = min(round(1.5 * size), room.sum()) if shape.arcs is None else shape.arcs
    slots = np.arange(size).repeat(room)
    weights = slots / room[slots]  # a later variable is the child in more pairs
    filled = rng.choice(slots, count, False, weights / weights.sum()) if count else slots[:0]
    order = rng.permutation(size).tolist()
    return Dag.from_arcs(
        size,
        [
            (order[parent], order[child])
            for child, parents in enumerate(np.bincount(filled))
            for parent in rng.choice(child, parents, replace=False)
        ],
    )


def _local_model(
    child: int, parents: Parents, sizes: list[int], values: Values, rng: np.random.Generator
) -> Table | LogOdds | LinearGaussian:
    """`sizes` has each category's number of states, and 0 for a measurement."""
    states, shape = sizes[child], tuple(sizes[parent] for parent in parents)
    if not states:
        unit, centre = 10 ** rng.uniform(-1, 1), rng.uniform(-3, 3)
        share = rng.uniform(*EXPLAINED) if parents else 0
        location = _predictor(parents, sizes, values, rng, unit * centre, unit * sqrt(share))
        return LinearGaussian(location, unit * sqrt(1 - share))
    if all(shape):
        # Uneven rows make arcs strong, and an even root shows all its states.
        concentration = np.full(states, 0.5 if parents else 5)
        return Table(States(parents, shape), rng.dirichlet(concentration, prod(shape)))
    odds = [_predictor(parents, sizes, values, rng, 0, LOG_ODDS_SPREAD) for _ in range(states - 1)]
    coefficients = np.hstack([predictor.coefficients for predictor in odds]).tolist()
    intercepts = tuple(predictor.intercepts[0] for predictor in odds)
    return LogOdds(Predictor(intercepts, odds[0].terms, tuple(map(tuple, coefficients))))


def _predictor(
    parents: Parents,
    sizes: list[int],
    values: Values,
    rng: np.random.Generator,
    mean: float,
    std: float,
) -> Predictor:
    """A sum of one effect for each parent, of like strengths, with a given mean and deviation."""
    effects: dict[Basis, np.ndarray] = {}
    total = np.zeros(ROWS)
    for parent in parents:
        basis = States((parent,), (sizes[parent],)) if sizes[parent] else Line(parent)
        levels = rng.permutation(basis.width + 1)  # so that no two states act alike
        slopes = levels[1:] - levels[0]
        effect = slopes @ basis.columns(values)
        strength = rng.uniform(0.5, 1) / (effect.std() or 1)
        effects[basis] = strength * slopes
        total += strength * effect
    scale = std / (total.std() or 1)
    scaled: Any = {basis: scale * slopes for basis, slopes in effects.items()}
    return Predictor.of(mean - scale * total.mean(), scaled)
