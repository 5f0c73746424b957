"""The format of `result.json`."""

import json
import os
from collections.abc import Hashable
from dataclasses import replace
from math import prod
from pathlib import Path
from typing import Annotated, Any, TypeVar

import numpy as np
import pandas as pd
from pydantic import BaseModel, BeforeValidator, ConfigDict
from pydantic_core import to_json

from evobn.data.variable import Variable
from evobn.errors import FileError
from evobn.findings import Findings, Origin
from evobn.graphs.dag import Dag
from evobn.graphs.named import dag_of
from evobn.networks.network import Network

FORMAT = 2

Kind = TypeVar("Kind", bound=Findings)


def _hashable(name: Any) -> Hashable:
    """JSON turns the tuples of a pandas MultiIndex into lists."""
    return tuple(map(_hashable, name)) if isinstance(name, list) else name


Name = Annotated[Hashable, BeforeValidator(_hashable)]
Number = Annotated[int | float, BeforeValidator(lambda value: np.nan if value is None else value)]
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
    support: list[float]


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
    left_out: list[tuple[Name, str]]
    origin: Origin | None
    worth: Frame
    tables: dict[str, Frame]
    network: list[Fitted] | None


CONVERTED = {"format", "score", "left_out", "origin", "worth", "tables", "network"}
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
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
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
    result.left_out = dict(document.left_out)
    if document.origin:
        path = os.path.normpath(folder.resolve() / document.origin.path)
        result.origin = replace(document.origin, path=path)
    if document.network is not None:
        result.network = _network(document.network, result.variables, dag)
    return result


def _network(fitted: list[Fitted], variables: tuple[Variable, ...], dag: Dag) -> Network:
    tables = tuple(np.array(own.probabilities) for own in fitted)
    for variable, parents, own, table in zip(variables, dag.parents, fitted, tables, strict=True):
        shape = (prod(len(variables[parent].states) for parent in parents), len(variable.states))
        fits = (tuple(own.parents), table.shape, len(own.support)) == (parents, shape, shape[0])
        if not (fits and table.min() >= 0 and np.allclose(table.sum(axis=1), 1)):
            raise ValueError(f"the table of {variable.name!r} is damaged")
    return Network(variables, dag, tables, tuple(np.array(own.support) for own in fitted))


def _fitted(network: Network) -> list[dict[str, Any]]:
    support = network.support or [np.zeros(len(table)) for table in network.tables]
    return [
        {"parents": parents, "probabilities": table, "support": rows}
        for parents, table, rows in zip(network.dag.parents, network.tables, support, strict=True)
    ]


def _frame(table: pd.DataFrame) -> dict[str, Any]:
    return table.to_dict("split", index=not table.index.equals(pd.RangeIndex(len(table))))


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)
