"""A network as plain data, for JSON. Reading it back checks it, and runs no code."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from math import prod
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt
from pydantic_core import to_jsonable_python

from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag
from evobn.networks.network import Network
from evobn.networks.saved_models import Opener, check_models, reopened
from evobn.networks.sparse import SparseTable, Stored, expanded, no_table


def _hashable(name: Any) -> Hashable:
    """JSON turns the tuples of a pandas MultiIndex into lists."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


Name = Annotated[Hashable, BeforeValidator(_hashable)]
Number = Annotated[int | float, BeforeValidator(lambda value: np.nan if value is None else value)]
Count = Annotated[float, Field(ge=0, allow_inf_nan=False)]
SavedVariable = Annotated[
    Variable, BeforeValidator(lambda fields: {**fields, "name": _hashable(fields["name"])})
]


class Fitted(BaseModel):
    """A variable's table: a row for each parent configuration, the last parent varying fastest."""

    parents: list[int]
    probabilities: list[list[float]]
    support: list[Count]


class SparselyFitted(BaseModel):
    """A table by its counts that are not 0, as `SparseTable` has them."""

    parents: list[int]
    cells: list[NonNegativeInt]
    counts: list[Count]
    prior: list[Count]


class Modelled(BaseModel):
    """Any other model, as its fields. They give each parent by its place among the variables."""

    parents: list[int]
    model: dict[str, Any]


Family = Fitted | SparselyFitted | Modelled


class Whole(BaseModel):
    """A network by itself."""

    model_config = ConfigDict(defer_build=True)

    variables: tuple[SavedVariable, ...]
    families: list[Family]
    medians: dict[int, tuple[Number, ...]]
    timing: Timing | None


def to_plain(network: Network) -> dict[str, Any]:
    """Lists, dicts, text and numbers from which `from_plain` makes the same network."""
    own = {key: getattr(network, key) for key in ("variables", "medians", "timing")}
    return to_jsonable_python(
        own | {"families": families_of(network)}, inf_nan_mode="null", fallback=plain_value
    )


def from_plain(fields: dict[str, Any], opener: Opener) -> Network:
    """The network. Damaged data raises a `ValueError`."""
    whole = Whole(**fields)
    dag = Dag(tuple(tuple(own.parents) for own in whole.families))
    return replace(
        restored(whole.variables, dag, whole.families, whole.medians, opener), timing=whole.timing
    )


def plain_value(value: Any) -> Any:
    """What JSON gets for an array, or for a name of a type that it lacks."""
    return value.tolist() if hasattr(value, "tolist") else str(value)


def restored(
    variables: tuple[Variable, ...],
    dag: Dag,
    families: Sequence[Family],
    medians: dict[int, tuple[float, ...]],
    opener: Opener,
) -> Network:
    """The network of these families, which must be those of the graph."""
    tables, support = [], []
    for variable, parents, own in zip(variables, dag.parents, families, strict=True):
        shape = (prod(len(variables[parent].states) for parent in parents), len(variable.states))
        table: Stored
        if isinstance(own, Modelled):
            table, is_sound = no_table(variable), True
        elif isinstance(own, Fitted):
            table = np.array(own.probabilities)
            is_sound = table.shape == shape and table.min() >= 0 and len(own.support) == shape[0]
            is_sound = is_sound and bool(np.abs(table.sum(axis=1) - 1).max() < 1e-5)
        else:
            cells = np.array(own.cells, np.int32)
            table = SparseTable(shape[0], cells, np.array(own.counts), np.array(own.prior))
            is_sound = table.shape == shape and len(own.cells) == len(own.counts)
            is_sound = is_sound and cells.max(initial=0) < table.size <= MOST_TABLE_CELLS
        if not is_sound or tuple(own.parents) != parents:
            raise ValueError(f"the table of {variable.name!r} is damaged")
        tables.append(table)
        support.append(np.array(own.support) if isinstance(own, Fitted) else table)
    if any(len(own) != len(variables[v].cuts) + 1 for v, own in medians.items()):
        raise ValueError("the medians are damaged")
    models = {
        v: reopened(own.model, variables[v], opener)
        for v, own in enumerate(families)
        if isinstance(own, Modelled)
    }
    network = Network(
        variables, dag, expanded(tables), expanded(support, True), medians, models=models
    )
    check_models(network)
    return network


def families_of(network: Network) -> list[dict[str, Any]]:
    """Each variable's parents and local model."""
    fitted: list[dict[str, Any]] = []
    for child, table in enumerate(network.stored):
        own: dict[str, Any]
        if child in network.models:
            own = {"model": network.models[child].saved()}
        elif isinstance(table, SparseTable):
            is_whole = not (table.counts % 1).any()
            counts = table.counts.astype(np.int64) if is_whole else table.counts
            own = {"cells": table.cells, "counts": counts, "prior": table.prior}
        else:
            support = network.support[child] if network.support else np.zeros(len(table))
            own = {"probabilities": table, "support": support}
        fitted.append({"parents": network.dag.parents[child], **own})
    return fitted
