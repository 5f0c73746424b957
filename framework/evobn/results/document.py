"""The format of `result.json`."""

import json
from collections import Counter
from dataclasses import replace
from itertools import compress
from math import isfinite
from operator import ne
from pathlib import Path
from typing import Any, TypeVar

import tomli_w
from pydantic import BaseModel, ConfigDict, Field, FiniteFloat, NonNegativeInt
from pydantic_core import to_json

from evobn.components.local_models import restored_model
from evobn.data.timing import Timing
from evobn.errors import FileError
from evobn.findings import Findings, Origin, without_table
from evobn.graphs.dag import Dag, Parents
from evobn.graphs.named import dag_of, indexer
from evobn.graphs.weighted import PROBABILITIES, WeightedGraphs
from evobn.networks.network import Network
from evobn.networks.plain import (
    Family,
    Name,
    Number,
    SavedVariable,
    families_of,
    plain_value,
    restored,
)
from evobn.results.folders import absolute_path, refusing_damage, relative_path
from evobn.results.frames import PlainFrame, frame_from, plain_frame

FORMAT = 4

Kind = TypeVar("Kind", bound=Findings)


class PackedGraphs(BaseModel):
    """Weighted graphs, which have most families in common. Variables are numbered by name."""

    families: list[tuple[NonNegativeInt, tuple[int, ...]]]
    """Each is a child and its parents."""
    changes: list[list[NonNegativeInt]]
    """The families by which each graph differs from the one before. The first has them all."""
    weights: list[float]
    scores: list[Number]


class Document(BaseModel):
    """All of `result.json`."""

    model_config = ConfigDict(defer_build=True)

    format: int
    variables: tuple[SavedVariable, ...]
    arcs: list[tuple[Name, Name]]
    cpdag_arcs: list[tuple[Name, Name]]
    score: Number
    score_name: str
    score_settings: dict[str, Any] = Field(default_factory=dict)
    methods: dict[str, str] = Field(default_factory=dict)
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
    targets: tuple[Name, ...] = ()
    timing: Timing | None = None
    holes: NonNegativeInt = 0
    quantiles: dict[int, list[FiniteFloat]] = Field(default_factory=dict)
    left_out: list[tuple[Name, str]]
    origin: Origin | None
    worth: PlainFrame
    tables: dict[str, PlainFrame]
    network: list[Family] | None
    unit: SavedVariable | None = None
    """The network's last variable, if its table has units."""
    medians: dict[int, tuple[Number, ...]] = Field(default_factory=dict)
    graphs: PackedGraphs | None = None


AS_THEY_ARE = [key for key in Document.model_fields if key in Findings.__dataclass_fields__]
AS_THEY_ARE.remove("tables")


def result_json(result: Findings, network: Network | None, folder: Path) -> bytes:
    """The text of `result.json`, for a file in `folder`."""
    origin = result.origin
    document = {
        "format": FORMAT,
        **{key: getattr(result, key) for key in AS_THEY_ARE},
        "score": result.score,
        "holes": result.holes,
        "quantiles": result.quantiles,
        "left_out": list(result.left_out.items()),
        "origin": origin and replace(origin, path=relative_path(folder, origin.path)),
        "worth": plain_frame(result.worth),
        "tables": {name: plain_frame(table) for name, table in result.tables.items()},
        "medians": network.medians if network else {},
        "graphs": result.weighted and _packed(result.weighted),
        "unit": network.variables[-1] if network and network.unit is not None else None,
        "network": network and families_of(network),
    }
    lines = [
        b' "%s": %s' % (key.encode(), to_json(value, inf_nan_mode="null", fallback=plain_value))
        for key, value in document.items()
    ]
    return b"{\n" + b",\n".join(lines) + b"\n}\n"


def parse_result(text: str, path: Path, kind: type[Kind]) -> Kind:
    """The result that a `result.json` holds."""
    with refusing_damage(f"{path} is not a whole evobn result"):
        fields = json.loads(text)
        if fields["format"] == 1:
            fields = _from_format_1(fields)
        if fields["format"] not in range(2, FORMAT + 1):  # each only adds to the one before
            raise FileError(
                f"{path} has format {fields['format']!r}; this evobn reads 1 to {FORMAT}."
            )
        return _restored(Document(**fields), path.parent, kind)


def _from_format_1(fields: dict[str, Any]) -> dict[str, Any]:
    """Format 1 has no kinds of variable, and the fitness only in its history."""
    history = fields["generations"]
    return fields | {
        "format": 2,
        "variables": [
            {"kind": "measurement" if variable["cuts"] else "category", **variable}
            for variable in fields["variables"]
        ],
        "fitness": history[-1]["best"] if history else None,
        "fitness_name": dict(fields["recipe"].get("fitness", {})).get("name", ""),
    }


def _restored(document: Document, folder: Path, kind: type[Kind]) -> Kind:
    result = kind(
        **{key: getattr(document, key) for key in AS_THEY_ARE},
        scoring=document.score,
        tables={name: frame_from(plain) for name, plain in document.tables.items()},
    )
    result.sample_graphs = without_table
    if document.graphs:
        result.weighted = _unpacked(document.graphs, len(result.variables))
    dag = dag_of(result.arcs, [variable.name for variable in result.variables])
    result.worth = frame_from(document.worth)
    _check_fields(result)
    result.holes, result.quantiles = document.holes, document.quantiles
    result.left_out = dict(document.left_out)
    if origin := document.origin:
        result.origin = replace(origin, path=absolute_path(folder, origin.path))
    if document.network is not None:
        variables, timing = document.variables, document.timing
        if unit := document.unit:
            saved = Dag(tuple(tuple(family.parents) for family in document.network))
            if [arc for arc in saved.arcs if arc[0] < len(variables)] != list(dag.arcs):
                raise ValueError("the network is not that of the arcs")
            variables, dag, timing = (*variables, unit), saved, timing and timing.with_unit()
        network = restored(variables, dag, document.network, document.medians, restored_model)
        result.network = result.as_own(replace(network, timing=timing))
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
    of_arcs = result.tables.keys() & {"strengths", "probabilities"}
    for table in (result.worth, *(result.tables[name] for name in of_arcs)):
        arcs += zip(table["from"], table["to"], strict=True)
        table.drop(columns=["from", "to"]).astype(float)
    if not set(PROBABILITIES) <= set(result.tables.get("probabilities", PROBABILITIES)):
        raise ValueError("the probabilities are damaged")
    for parent, child in arcs:
        index(parent), index(child)
    if not all(isfinite(row["generation"]) and "best" in row for row in result.generations):
        raise ValueError("the history is damaged")
    tomli_w.dumps(result.recipe)


def _packed(graphs: WeightedGraphs) -> PackedGraphs:
    numbers: dict[tuple[int, Parents], int] = {}
    changes, before = [], [None] * len(graphs.dags[0])
    for dag in graphs.dags:
        changed = compress(enumerate(dag.parents), map(ne, dag.parents, before))
        changes.append([numbers.setdefault(family, len(numbers)) for family in changed])
        before = dag.parents  # type: ignore[assignment]
    weights, scores = list(graphs.weights), list(graphs.scores)
    return PackedGraphs.model_construct(
        families=list(numbers), changes=changes, weights=weights, scores=scores
    )


def _unpacked(saved: PackedGraphs, size: int) -> WeightedGraphs:
    if any(not 0 <= parent < size for _, parents in saved.families for parent in parents):
        raise ValueError("the weighted graphs are damaged")
    dags, parents = [], list[Parents]([()] * size)
    for changed in saved.changes:
        for child, chosen in map(saved.families.__getitem__, changed):
            parents[child] = chosen
        dags.append(Dag.trusted(tuple(parents)))
    WeightedGraphs.of(dags, saved.weights, saved.scores)  # which checks them
    return WeightedGraphs(tuple(dags), tuple(saved.weights), tuple(saved.scores))
