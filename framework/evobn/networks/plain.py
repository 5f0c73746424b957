"""A network as plain data, for JSON. Reading it back checks it, and runs no code."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Annotated, Any, NoReturn

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt, TypeAdapter
from pydantic_core import to_jsonable_python

from evobn.data.timing import Timing
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag
from evobn.models.basic import LinearGaussian, LogOdds
from evobn.models.conditionals import Categorical, Conditional, Numeric
from evobn.models.families import validated
from evobn.models.placed import KIND, Levels, Placed
from evobn.networks.model import Node, fields_of, nodes_of
from evobn.networks.network import Network
from evobn.networks.sparse import SparseTable, Stored

Opener = Callable[[Mapping[str, Any]], Conditional | None]
"""Gives the model that some fields hold, or None if no plugin has its family."""


def _hashable(name: Any) -> Hashable:
    """JSON turns the tuples of a pandas MultiIndex into lists."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


Name = Annotated[Hashable, BeforeValidator(_hashable)]
Number = Annotated[int | float, BeforeValidator(lambda value: np.nan if value is None else value)]
Count = Annotated[float, Field(ge=0, allow_inf_nan=False)]

SavedVariable = Annotated[
    Variable, BeforeValidator(lambda fields: {**fields, "name": _hashable(fields["name"])})
]


class _Family(BaseModel):
    parents: list[int]
    tilt: dict[str, Any] | None = None


class Fitted(_Family):
    """A variable's table: a row for each parent configuration, the last parent varying fastest."""

    probabilities: list[list[float]]
    support: list[Count]

    def stored_forms(self, shape: tuple[int, int]) -> tuple[Stored, Stored] | None:
        """The table and its support, unless they are damaged."""
        table = np.array(self.probabilities)
        is_sound = table.shape == shape and table.min() >= 0 and len(self.support) == shape[0]
        is_sound = is_sound and np.abs(table.sum(axis=1) - 1).max() < 1e-5
        return (table, np.array(self.support)) if is_sound else None


class SparselyFitted(_Family):
    """A table by its counts that are not 0, as `SparseTable` has them."""

    cells: list[NonNegativeInt]
    counts: list[Count]
    prior: list[Count]

    def stored_forms(self, shape: tuple[int, int]) -> tuple[Stored, Stored] | None:
        """The table, which is its own support, unless it is damaged."""
        cells = np.array(self.cells, np.int32)
        table = SparseTable(shape[0], cells, np.array(self.counts), np.array(self.prior))
        is_sound = table.shape == shape and len(cells) == len(self.counts)
        is_sound = is_sound and cells.max(initial=0) < table.size <= MOST_TABLE_CELLS
        return (table, table) if is_sound else None


class Modelled(_Family):
    """Any other model, as its fields. They give each parent by its place among the variables."""

    model: dict[str, Any]


Family = Fitted | SparselyFitted | Modelled


class Whole(BaseModel):
    """A network by itself."""

    model_config = ConfigDict(defer_build=True)

    variables: tuple[SavedVariable, ...]
    families: list[Family]
    medians: dict[int, tuple[Number, ...]]
    timing: Timing | None


@dataclass(frozen=True)
class Absent(Numeric, Categorical):
    """Stands for a model whose plugin is not loaded. It can be saved again, but not used."""

    name: str
    fields: dict[str, Any]

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        """Name the plugin."""
        raise DataError(
            f"The model of {self.name} is a {self.kind!r}, of the plugin {self.plugin!r}. Install "
            "that, or name its file with --plugin (plugins= in Python)."
        )

    log_density = log_probabilities = scores = at_scores = coefficients = describe = refuse

    def saved(self) -> dict[str, Any]:
        return self.fields


def to_plain(network: Network) -> dict[str, Any]:
    """Lists, dicts, text and numbers from which `from_plain` makes the same network."""
    fields = {key: getattr(network, key) for key in ("variables", "medians", "timing")}
    fields["families"] = families_of(network)
    return to_jsonable_python(fields, inf_nan_mode="null", fallback=plain_value)


def from_plain(fields: dict[str, Any], opener: Opener) -> Network:
    """The network. Damaged data raises a `ValueError`."""
    whole = Whole(**fields)
    dag = Dag(tuple(tuple(family.parents) for family in whole.families))
    network = restored(whole.variables, dag, whole.families, whole.medians, opener)
    return replace(network, timing=whole.timing)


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
    if any(len(numbers) != len(variables[v].cuts) + 1 for v, numbers in medians.items()):
        raise ValueError("the medians are damaged")
    sizes, nodes, tilts = [], [], {}
    for variable, saved in zip(variables, families, strict=True):
        is_number = variable.kind == "measurement" and isinstance(saved, Modelled)
        sizes.append(0 if is_number else len(variable.states))
    for variable, size, parents, saved in zip(variables, sizes, dag.parents, families, strict=True):
        forms: tuple[Conditional | Stored, Stored] | None
        if isinstance(saved, Modelled):
            model = _reopened(saved.model, variable, opener)
            ends = {v: np.array([0.0, sizes[v] - 1]) for v in parents}
            forms = (model, np.empty(0)) if _works(model, ends, size) else None
        else:
            forms = saved.stored_forms((prod(sizes[parent] for parent in parents), size))
        if forms is None or tuple(saved.parents) != parents:
            raise ValueError(f"the local model of {variable.name!r} is damaged")
        nodes.append(Node(variable, parents, *forms))
        if saved.tilt:
            tilts[variable.name] = _reopened(saved.tilt, variable, opener)
            if not _works(tilts[variable.name], defaultdict(lambda: np.zeros(2)), size):
                raise ValueError(f"the tilt of {variable.name!r} is damaged")
    return Network(**fields_of(nodes), medians=medians, tilts=tilts)


def _reopened(fields: dict[str, Any], variable: Variable, opener: Opener) -> Conditional:
    """The model of a variable. Damaged fields raise a `ValueError`."""
    if not isinstance(kind := fields.get("kind"), str):
        raise ValueError(f"the model of {variable.name!r} names no kind")
    if kind == KIND:
        model = _reopened(dict(fields["model"]), variable, opener)
        if isinstance(model, Absent):
            return replace(model, fields=fields)
        return Placed.of(TypeAdapter(Levels).validate_python(fields), model)
    for basic in LinearGaussian, LogOdds:
        if kind == basic.kind:
            return validated(basic, fields)
    return opener(fields) or Absent(
        repr(variable.name), fields, kind=kind, plugin=str(fields.get("plugin"))
    )


def _works(model: Conditional, given: dict[int, np.ndarray], states: int) -> bool:
    """Whether it suits its variable and its parents, by trying it."""
    if isinstance(model, Absent):
        return True
    try:
        with np.errstate(all="ignore"):
            drawn = model.quantile(given, np.array([0.1, 0.9]))
            is_shaped = not states or len(model.expectations(given)) == states
    except (LookupError, ValueError, ArithmeticError):
        return False
    is_sound = is_shaped and isinstance(model, Categorical if states else Numeric)
    return is_sound and not np.isnan(drawn).any() and all(x.parent in given for x in model.unseen)


def families_of(network: Network) -> list[dict[str, Any]]:
    """Each variable's parents and local model."""
    families = [{"parents": node.parents, **_saved(node)} for node in nodes_of(network)]
    for name, tilt in network.tilts.items():
        families[network.index(name)]["tilt"] = tilt.saved()
    return families


def _saved(node: Node) -> dict[str, Any]:
    if isinstance(model := node.model, Conditional):
        return {"model": model.saved()}
    if isinstance(model, SparseTable):
        counts = model.counts if (model.counts % 1).any() else model.counts.astype(np.int64)
        return {"cells": model.cells, "counts": counts, "prior": model.prior}
    support = np.zeros(len(model)) if node.support is None else node.support
    return {"probabilities": model, "support": support}
