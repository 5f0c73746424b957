"""The format of `result.json`."""

import json
import os
from collections import Counter
from collections.abc import Hashable
from dataclasses import replace
from math import isfinite, prod
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
import tomli_w
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, NonNegativeInt
from pydantic_core import to_json

from evobn.data.variable import Variable
from evobn.errors import FileError
from evobn.findings import Findings, Origin
from evobn.formats.tabular import MOST_TABLE_CELLS
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of, indexer
from evobn.networks.network import Network
from evobn.networks.sparse import SparseTable, Stored, expanded

FORMAT = 2

Kind = TypeVar("Kind", bound=Findings)


def _hashable(name: Any) -> Hashable:
    """JSON turns the tuples of a pandas MultiIndex into lists."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


Name = Annotated[Hashable, BeforeValidator(_hashable)]
Number = Annotated[int | float, BeforeValidator(lambda value: np.nan if value is None else value)]
Count = Annotated[float, Field(ge=0, allow_inf_nan=False)]
SavedVariable = Annotated[
    Variable, BeforeValidator(lambda fields: {**fields, "name": _hashable(fields["name"])})
]


class Frame(BaseModel):
    """A DataFrame. `index` is left out where it only numbers the rows."""

    columns: list[Name]
    index: list[Name] | None = None
    data: list[list[Name]]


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


class Document(BaseModel):
    """All of `result.json`."""

    model_config = ConfigDict(defer_build=True)

    format: int
    variables: tuple[SavedVariable, ...]
    arcs: list[tuple[Name, Name]]
    cpdag_arcs: list[tuple[Name, Name]]
    score: Number
    score_name: str
    fitness: Number
    fitness_name: str
    generations: list[dict[str, Number]]
    tallies: dict[str, dict[str, Number]]
    notices: list[str]
    recipe: dict[str, Any]
    settings: dict[str, Any]
    stopped: str
    spent: dict[str, Number]
    command: str | None
    rows: int | None = None
    is_searched: bool = True
    left_out: list[tuple[Name, str]]
    origin: Origin | None
    worth: Frame
    tables: dict[str, Frame]
    network: list[Fitted | SparselyFitted] | None
    medians: dict[int, tuple[Number, ...]] = Field(default_factory=dict)


CONVERTED = {"format", "score", "left_out", "origin", "worth", "tables", "network", "medians"}
AS_THEY_ARE = [key for key in Document.model_fields if key not in CONVERTED]


def result_json(result: Findings, network: Network | None, folder: Path) -> bytes:
    """The text of `result.json`, for a file in `folder`."""
    origin = result.origin
    if origin and Path(origin.path).anchor == folder.resolve().anchor:
        # Relative, so that the pair can move together, and a shared result names no home folder.
        origin = replace(origin, path=os.path.relpath(origin.path, folder.resolve()))
    document = {
        "format": FORMAT,
        **{key: getattr(result, key) for key in AS_THEY_ARE},
        "score": result.score,
        "left_out": list(result.left_out.items()),
        "origin": origin,
        "worth": _frame(result.worth),
        "tables": {name: _frame(table) for name, table in result.tables.items()},
        "medians": network.medians if network else {},
        "network": network and _fitted(network),
    }
    lines = [
        b' "%s": %s' % (key.encode(), to_json(value, inf_nan_mode="null", fallback=_plain))
        for key, value in document.items()
    ]
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def parse_result(text: str, path: Path, kind: type[Kind]) -> Kind:
    """The result that a `result.json` holds."""
    try:
        fields = json.loads(text)
        if fields["format"] == 1:
            fields = _from_format_1(fields)
        if fields["format"] != FORMAT:
            raise FileError(
                f"{path} has format {fields['format']!r}; this evobn reads 1 to {FORMAT}."
            )
        return _restored(Document(**fields), path.parent, kind)
    except FileError:
        raise
    except (
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        OverflowError,
        RecursionError,
    ) as error:
        cause = " ".join(str(error).splitlines()[:3])[:200]
        raise FileError(f"{path} is not a whole evobn result: {cause}") from None


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no kinds of variable, and the fitness only in its history."""
    history = fields["generations"]
    return fields | {
        "format": 2,
        "variables": [
            {"kind": "measurement" if own["cuts"] else "category", **own}
            for own in fields["variables"]
        ],
        "fitness": history[-1]["best"] if history else None,
        "fitness_name": dict(fields["recipe"].get("fitness", {})).get("name", ""),
    }


def _restored(document: Document, folder: Path, kind: type[Kind]) -> Kind:
    result = kind(
        **{key: getattr(document, key) for key in AS_THEY_ARE},
        scoring=document.score,
        tables={name: pd.DataFrame(**dict(frame)) for name, frame in document.tables.items()},
    )
    dag = dag_of(result.arcs, [variable.name for variable in result.variables])
    result.worth = pd.DataFrame(**dict(document.worth))
    _check_fields(result)
    result.left_out = dict(document.left_out)
    if document.origin:
        path = os.path.normpath(folder.resolve() / document.origin.path)
        result.origin = replace(document.origin, path=path)
    if document.network is not None:
        result.network = result.as_own(_network(document, dag))
    return result


def _check_fields(result: Findings) -> None:
    """Raise for a field of the right type that a later step could still not use."""
    names = [variable.name for variable in result.variables]
    times = Counter(names)
    for variable in result.variables:
        states, cuts = variable.states, variable.cuts
        is_sound = len(cuts) < len(set(states)) == len(states) and list(cuts) == sorted(cuts)
        if not is_sound or times[variable.name] > 1:
            raise ValueError(f"the variable {variable.name!r} is damaged")
    index, arcs = indexer(names), [*result.cpdag_arcs]
    for table in (
        result.worth,
        *(own for name, own in result.tables.items() if name == "strengths"),
    ):
        arcs += zip(table["from"], table["to"], strict=True)
        table.drop(columns=["from", "to"]).astype(float)
    for parent, child in arcs:
        index(parent), index(child)
    if not all(isfinite(row["generation"]) and "best" in row for row in result.generations):
        raise ValueError("the history is damaged")
    tomli_w.dumps(result.recipe)


def _network(document: Document, dag: Dag) -> Network:
    variables, tables, support = document.variables, [], []
    for variable, parents, own in zip(variables, dag.parents, document.network or (), strict=True):
        shape = (prod(len(variables[parent].states) for parent in parents), len(variable.states))
        table: Stored
        if isinstance(own, Fitted):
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
    if any(len(own) != len(variables[v].cuts) + 1 for v, own in document.medians.items()):
        raise ValueError("the medians are damaged")
    return Network(variables, dag, expanded(tables), expanded(support, True), document.medians)


def _fitted(network: Network) -> list[dict[str, Any]]:
    fitted: list[dict[str, Any]] = []
    for child, table in enumerate(network.stored):
        if isinstance(table, SparseTable):
            is_whole = not (table.counts % 1).any()
            counts = table.counts.astype(np.int64) if is_whole else table.counts
            own = {"cells": table.cells, "counts": counts, "prior": table.prior}
        else:
            support = network.support[child] if network.support else np.zeros(len(table))
            own = {"probabilities": table, "support": support}
        fitted.append({"parents": network.dag.parents[child], **own})
    return fitted


def _frame(table: pd.DataFrame) -> dict[str, Any]:
    return table.to_dict("split", index=not table.index.equals(pd.RangeIndex(len(table))))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
