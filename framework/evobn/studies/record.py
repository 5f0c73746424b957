"""A study's data sets, runs and outcomes, and the tables that are made from them."""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Annotated, Any, NamedTuple, NotRequired

import pandas as pd
from pydantic import GetPydanticSchema, NonNegativeInt
from typing_extensions import TypedDict

from evobn.components.scores import DecomposableScore, Listed
from evobn.errors import DataError
from evobn.graphs.named import named_arcs
from evobn.networks.plain import Name, Number, SavedVariable
from evobn.results.frames import PlainFrame, frame_from
from evobn.results.result import Result
from evobn.scoring.local_scores import NoRows
from evobn.studies.budgets import Budget, unequal, unlike_work
from evobn.studies.dispatch import Outcome, failures
from evobn.studies.measures import COUNTS, DECIMALS, KEYS, MEASURES, QUALITY, UNDONE, WORK
from evobn.studies.sources import Provenance, Sample, Source


class SearchFigures(TypedDict):
    """What a recipe's run knows besides its graph."""

    fitness: Number
    fitness_name: str
    tallies: dict[str, dict[str, Number]]


class Finished(TypedDict):
    """The outcome of a run that found a graph."""

    row: dict[str, int | float | str | None]
    curve: list[dict[str, Number]]
    arcs: list[tuple[NonNegativeInt, NonNegativeInt]]
    cpdag: list[tuple[NonNegativeInt, NonNegativeInt]]
    notices: list[str]
    search: NotRequired[SearchFigures]
    tables: NotRequired[dict[str, PlainFrame]]
    history: NotRequired[list[dict[str, Number]]]


class Failed(TypedDict):
    """The outcome of a run that did not."""

    error: str


def read_as(kind: Any) -> GetPydanticSchema:
    """Marks a field that a file must give as `kind`."""
    return GetPydanticSchema(lambda _, schema_of: schema_of(kind))


class PlannedRun(NamedTuple):
    """One run of a study."""

    data: str
    recipe: str
    seed: NonNegativeInt
    point: dict[str, Any]
    """Its values of the grid, of `rows` and of `holes`."""


@dataclass(frozen=True)
class Benchmark:
    """One network or table, at one size and one share of holes."""

    name: str
    """The label of the network or table alone."""
    variables: tuple[SavedVariable, ...]
    truth: list[tuple[Name, Name]] | None
    seed: NonNegativeInt
    fingerprint: str
    """Of the training rows of that seed."""
    drawing: Provenance
    source: Annotated[Source | None, read_as(None)] = None
    """A study that is opened again lacks it, if its table is not to be had."""

    @classmethod
    def of(cls, name: str, source: Source, seed: int) -> Benchmark:
        """Describe a source by its first sample."""
        sample = source.draw(seed)
        variables, fingerprint = sample.train.variables, sample.fingerprint
        return cls(name, variables, source.truth, seed, fingerprint, source.provenance, source)

    @property
    def names(self) -> list[Hashable]:
        return [variable.name for variable in self.variables]

    def at_hand(self) -> Source:
        """The source, for work that cannot do without the rows."""
        if self.source is None:
            raise DataError(
                f"A saved study holds no rows, and those of {self.name!r} cannot be made again as "
                "they were. Give the same table to load_study, as data=."
            )
        return self.source

    def draw(self, seed: int) -> Sample:
        """The rows that every entrant met under a seed."""
        return self.at_hand().draw(seed)


@dataclass
class Record:
    """A study, before any statistics. Its fields are those of `study.json`, and check that file."""

    data: dict[str, Benchmark]
    recipes: dict[str, dict[str, Any]]
    """Each entrant, described."""
    plan: list[PlannedRun]
    outcomes: list[Annotated[Outcome | None, read_as(Finished | Failed | None)]]
    budget: Budget | None
    judge: Annotated[DecomposableScore | dict[str, Any], read_as(dict[str, Any])]
    """Only described, if it was read from a file and its plugin is absent."""
    knowledge: dict[str, Name]
    """The options that limit which graphs there are."""
    measured: dict[str, list[Number]] = field(default_factory=dict)
    """The further measures, with a value for each run."""
    notices: list[str] = field(default_factory=list)
    is_frozen: bool = False
    """Whether the recipes that search by a score met one set of local scores."""

    @property
    def judge_name(self) -> str:
        if all(NoRows.of(data.names).variables == data.variables for data in self.data.values()):
            return Listed.name
        return self.judge["name"] if isinstance(self.judge, dict) else self.judge.name

    def finished(self) -> dict[int, Outcome]:
        """The outcomes that have a graph, by their place in the plan."""
        return {place: run for place, run in enumerate(self.outcomes) if run and "arcs" in run}

    def result(self, place: int, sample: Sample | None) -> Result:
        """A finished run, as `learn` would return it. It has its history if the study kept that."""
        planned, outcome = self.plan[place], self.outcomes[place] or {}
        data, row = self.data[planned.data], outcome["row"]
        train = sample.train if sample and not sample.scores else None
        return Result(
            variables=data.variables,
            arcs=named_arcs(outcome["arcs"], data.names),
            cpdag_arcs=named_arcs(outcome["cpdag"], data.names),
            scoring=row["score"],
            score_name=self.judge_name,
            **outcome.get("search", {}),
            tables={name: frame_from(plain) for name, plain in outcome.get("tables", {}).items()},
            generations=list(outcome.get("history", ())),
            notices=list(outcome["notices"]),
            recipe=self.recipes[planned.recipe],
            settings={"seed": planned.seed},
            stopped=row["stopped"],
            spent={key: row[key] for key in WORK if key in row},
            rows=train.rows if train else None,
            data=train,
        )


def runs_and_curves(record: Record) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each run, and one for each moment that was noted in a run."""
    rows, moments = [], []
    for place, (planned, outcome) in enumerate(zip(record.plan, record.outcomes, strict=True)):
        outcome = outcome or {"error": UNDONE}
        key = dict(zip(KEYS, planned, strict=False))
        # A setting such as `generations` must not hide the measure of that name.
        point = {
            f"set {name}" if name in (*KEYS, *MEASURES) else name: value
            for name, value in planned.point.items()
        }
        further = {name: values[place] for name, values in record.measured.items()}
        rows.append(
            key | point | outcome.get("row", {}) | further | {"error": outcome.get("error")}
        )
        moments += [key | moment for moment in outcome.get("curve", ())]
    table = tidy(pd.DataFrame(rows), list(record.measured), record.budget)
    curves = pd.DataFrame(moments, columns=[*KEYS, *WORK, "score"]).astype({"score": float})
    best = table.groupby(["data", "seed"])["score"].max().rename("best")
    for frame in (table, curves):
        shortfall = frame.join(best, on=["data", "seed"])["best"] - frame["score"]
        frame["gap"] = shortfall.astype(float).round(DECIMALS)
    return table, curves


def tidy(table: pd.DataFrame, further: list[str], budget: Budget | None = None) -> pd.DataFrame:
    """Give the table of runs every column, each in its place and of its type."""
    measures = [*QUALITY, *further, *WORK, "budget_used"]
    last = [*measures, "stopped", "unlike", "error"]
    table = table.reindex(columns=[*table.columns.difference(last, sort=False), *last])
    # NumPy's own types, since SciPy cannot read pandas' integers with gaps.
    types = {key: int if key in COUNTS and table[key].notna().all() else float for key in measures}
    order = pd.DataFrame({key: pd.factorize(table[key])[0] for key in KEYS})
    table = table.astype(types).loc[order.sort_values(KEYS).index].reset_index(drop=True)
    return table.assign(unlike=unlike_work(table, budget))


def cautions(table: pd.DataFrame) -> list[str]:
    """Say which entrants failed, or did work that was not like the others'."""
    return [*failures(table["error"].tolist(), "runs", table["recipe"].tolist()), *unequal(table)]
