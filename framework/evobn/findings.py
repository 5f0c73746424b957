"""What a run found."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from evobn.clock import Clock
from evobn.components.local_models import default_modelling
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare_as
from evobn.data.timing import Timing
from evobn.data.variable import MISSING, Variable
from evobn.errors import DataError, EvobnError, notify
from evobn.given_graphs import fit
from evobn.graphs.named import NamedArc, dag_of, digraph, matrix_of, named_arcs
from evobn.graphs.weighted import FIRM, Sureness, Votes, WeightedGraphs
from evobn.models.families import Modelling
from evobn.networks.network import Network

if TYPE_CHECKING:
    import networkx as nx


CUT_SHORT = ("time limit", "interrupted", "budget spent")
ENDINGS = {
    ("stagnation",): "That is the normal end: the search had stopped finding better graphs.",
    ("the completion is done",): "That is the normal end of the rounds that fill missing cells.",
    ("generations", "evaluations", "families", "seconds"): (
        "That is the recipe's own limit, and a higher one may find a better graph."
    ),
    CUT_SHORT: "The search was cut short, so more time may find a better graph.",
}
"""What the engine's reasons for stopping mean, by how they begin. A plugin words its own."""


@dataclass(frozen=True)
class Origin:
    """Where the training table came from. A result keeps this, never the rows themselves."""

    path: str
    options: dict[str, Any]
    fingerprint: str


class Sampled(NamedTuple):
    """What a sampler adds to a result."""

    weighted: WeightedGraphs
    tables: dict[str, pd.DataFrame]
    notices: list[str]


def without_table(_arcs: list[NamedArc], _seconds: float | None) -> Sampled:
    """Stands in for the sampler of a result that was saved without its weighted graphs."""
    raise DataError(
        "This result was saved without probabilities, and its table is not at hand to work them "
        "out. Learn it again, or use `evobn fit` with the table."
    )


@dataclass(eq=False, repr=False)
class Findings:
    """A learnt graph, and how it came about. Graphs and tables are built when first asked for."""

    variables: tuple[Variable, ...]
    """In the order of the user's columns."""
    arcs: list[NamedArc]
    """The graph's arcs, each as (from, to)."""
    cpdag_arcs: list[NamedArc]
    """An undirected edge is two arcs."""
    scoring: float | Callable[[], float]
    """The score or, where that takes time, a way to work it out."""
    score_name: str
    """The name of the score that `score` is a value of."""
    fitness: float = float("nan")
    """The best value of the recipe's own fitness, which need not be the score."""
    fitness_name: str = ""
    """The name of the recipe's own fitness."""
    generations: list[dict[str, float]] = field(default_factory=list)
    """The rows of `history`, as plain data."""
    tallies: dict[str, dict[str, float]] = field(default_factory=dict)
    """The rows of `operators`, as plain data."""
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """What else the solution reports, by name."""
    notices: list[str] = field(default_factory=list)
    """What evobn decided on the way, in sentences."""
    recipe: dict[str, Any] = field(default_factory=dict)
    """As plain data, so that a result opens without the plugins that made it."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The run's options, as plain data."""
    stopped: str = ""
    """Why the search ended."""
    spent: dict[str, float] = field(default_factory=dict)
    """Generations, evaluations, families and seconds."""
    command: str | None = None
    """The shell line that made it, if one did."""
    rows: int | None = None
    """How many rows of the table were used."""
    targets: tuple[Hashable, ...] = ()
    """The variables that an experiment set in some of them."""
    timing: Timing | None = None
    """How the lags were made, if the rows were steps in time."""
    is_searched: bool = True
    """False if the run was cut short before it found any arc, so that the graph says nothing."""
    fit_network: Callable[[], Network] | None = None
    """Works out `network`."""
    weigh_arcs: Callable[[], pd.DataFrame] | None = None
    """Works out `worth`."""
    data: Dataset | None = None
    """The training table. It is not saved."""
    genome: Any = None
    """The best genome. It is not saved."""
    score_settings: dict[str, Any] = field(default_factory=dict)
    """The score's parameters as plain data, such as the `score` and the `charge` of `sparse`."""
    weighted: WeightedGraphs | None = None
    """What `graphs` shows, once it is known."""
    sample_graphs: Callable[[list[NamedArc], float | None], Sampled] | None = None
    """Works that out, starting from some arcs, within so many seconds."""
    methods: dict[str, str] = field(default_factory=dict)
    """evobn's `version`, and the `recipe`, `fitness`, `score` and `completion` in their words."""
    fitting_seconds: float = field(default=0.0, init=False)
    """How long `network` took to fit, which counts against a time limit."""

    @cached_property
    def score(self) -> float:
        """Of `graph`, in natural logs; higher is better. Filled cells play no part in it."""
        return self.scoring() if callable(self.scoring) else self.scoring

    @property
    def is_given(self) -> bool:
        """Whether the graph is the user's own, which no search found."""
        return "seed" not in self.settings

    @property
    def score_title(self) -> str:
        """The score's name, and that of any score that it wraps, as in `sparse mixed`."""
        match self.score_settings:
            case {"score": {"name": str(inner)}} if not self.score_name.endswith(inner):
                return f"{self.score_name} {inner}"
        return self.score_name

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The acyclic graph. Each arc says whether it is `reversible`."""
        graph = digraph([variable.name for variable in self.variables], [])
        for name, (_, lag) in self.lagged.items():
            graph.nodes[name]["lag"] = lag
        for arc in self.arcs:
            graph.add_edge(*arc, reversible=arc in self.reversible)
        return graph

    @cached_property
    def lagged(self) -> dict[Hashable, tuple[Hashable, int]]:
        """For each variable that is a lag, its series and how many steps back it looks."""
        return self.timing.sources(v.name for v in self.variables) if self.timing else {}

    @cached_property
    def cpdag(self) -> nx.DiGraph:
        """The equivalence class, with an undirected edge as two opposite arcs."""
        return digraph([variable.name for variable in self.variables], self.cpdag_arcs)

    @cached_property
    def reversible(self) -> frozenset[NamedArc]:
        """The arcs that an equivalent graph, which the user's knowledge allows, turns round."""
        return frozenset(self.arcs) & {(b, a) for a, b in self.cpdag_arcs}

    @property
    def leans(self) -> pd.DataFrame:
        """Reversible arcs whose direction the shape of the data favours, and by what margin."""
        return self.tables.get("leans", pd.DataFrame(columns=["from", "to", "margin"]))

    @property
    def probabilities(self) -> pd.DataFrame:
        """For both ways round of each pair that `graphs` join: `arc`, `joined` and `directed`.

        They are the shares of the weight with that arc, with either arc, and with an equivalence
        class that has that arc.
        """
        if "probabilities" not in self.tables:
            self.weigh()
        return self.tables["probabilities"]

    @property
    def firm(self) -> list[NamedArc]:
        """The arcs of `graph` whose `directed` is 0.9 or more."""
        shares = self.probabilities
        sure = shares[shares["directed"] >= FIRM]
        claimed = set(zip(sure["from"], sure["to"], strict=True))
        return [arc for arc in self.arcs if arc in claimed]

    @cached_property
    def sureness(self) -> dict[NamedArc, Sureness]:
        """Each arc's `joined` and `directed`, for showing it. None are had past the time limit."""
        if "probabilities" not in self.tables:
            spare = seconds_left(self) / 4 if self.settings.get("time_limit") else None
            if self.stopped == "interrupted" or not self.is_searched:
                return {}
            try:
                self.weigh(spare)
            except DataError as error:
                notify(f"No direction is shown as firm. {error}")
                return {}
        rows = self.probabilities[["from", "to", "joined", "directed"]].to_numpy().tolist()
        known = {(a, b): Sureness(*shares) for a, b, *shares in rows}
        return {arc: known.get(arc, Sureness(0.0, 0.0)) for arc in self.arcs}

    @cached_property
    def graphs(self) -> pd.DataFrame:
        """The graphs that fit, likeliest first: each one's `weight`, `score` and `arcs`."""
        weighted, names = self.weighted or self.weigh(), self.sorted_names
        arcs = [named_arcs(dag.arcs, names) for dag in weighted.dags]
        return pd.DataFrame({"weight": weighted.weights, "score": weighted.scores, "arcs": arcs})

    @property
    def sorted_names(self) -> list[Hashable]:
        """The variables' names in the order by which a run, and `weighted`, number them."""
        return sorted((v.name for v in self.variables), key=lambda n: (str(n), repr(n)))

    def weigh(self, seconds: float | None = None) -> WeightedGraphs:
        """Sample the graphs now, which is otherwise done when they are first asked for.

        Args:
            seconds: The most time that it may take.
        """
        for view in "graphs", "sureness":
            vars(self).pop(view, None)
        if self.sample_graphs:
            self.weighted, tables, notices = self.sample_graphs(self.arcs, seconds)
            self.tables = {**self.tables, **tables}
            self.notices += [text for text in notices if text not in self.notices]
        else:  # a lone graph, as in a study
            names = self.sorted_names
            self.weighted = WeightedGraphs.of([dag_of(self.arcs, names)], scores=[self.score])
            arc, in_class = (matrix_of(arcs, names) for arcs in (self.arcs, self.cpdag_arcs))
            votes = Votes(arc, in_class * (1 - in_class.T))
            self.tables = {"probabilities": votes.probabilities(names), **self.tables}
        return self.weighted

    @cached_property
    def history(self) -> pd.DataFrame:
        """One row for each generation."""
        columns = ["generation", "seconds", "evaluations", "best", "mean", "diversity", "round"]
        return pd.DataFrame(self.generations or dict.fromkeys(columns, ()))

    @cached_property
    def operators(self) -> pd.DataFrame:
        """For each operator: calls, seconds, and its children evaluated, improved and assisted."""
        return pd.DataFrame.from_dict(self.tallies, orient="index").rename_axis("operator")

    @cached_property
    def modelling(self) -> Modelling:
        """The families of local models that `network` is fitted with."""
        return default_modelling()

    @cached_property
    def network(self) -> Network:
        """The graph with fitted tables."""
        if self.data is None:
            raise DataError("This result has no probability tables, and no data to fit them to.")
        clock = Clock()
        network = self.fit_network() if self.fit_network else fit(self.arcs, self.data)
        self.fitting_seconds = clock.seconds
        return self.as_own(network)

    def as_own(self, network: Network) -> Network:
        """The network, told which of its arcs are reversible and which file it came from.

        Args:
            network: A network on this result's graph.
        """
        reversible = frozenset((network.index(a), network.index(b)) for a, b in self.reversible)
        return replace(network, reversible=reversible, inputs=self.inputs, is_learnt=True)

    @cached_property
    def worth(self) -> pd.DataFrame:
        """The score that would be lost by removing each arc."""
        if self.weigh_arcs:
            return self.weigh_arcs()
        return pd.DataFrame(columns=["from", "to", "worth"])

    @cached_property
    def left_out(self) -> dict[Hashable, str]:
        """The columns that are not variables, and why."""
        return dict(self.data.left_out) if self.data else {}

    @cached_property
    def holes(self) -> int:
        """How many cells of the rows that were used are missing."""
        columns = zip(self.data.variables, self.data.codes, strict=True) if self.data else ()
        read = (codes for v, codes in columns if v.kind != "hidden" and v.name not in self.lagged)
        return sum(int((codes == MISSING).sum()) for codes in read)

    @cached_property
    def quantiles(self) -> dict[int, list[float]]:
        """By its place, evenly spaced quantiles of each measurement, at least five rows apart."""
        numbers, quantiles = self.data.numbers if self.data else {}, {}
        for place, variable in enumerate(self.variables):
            column = numbers.get(variable.name, np.empty(0))
            if gaps := min(len(known := np.sort(column[np.isfinite(column)])) // 5, 50):
                ranks = np.linspace(0, len(known) - 1, gaps + 1, dtype=int)
                quantiles[place] = known[ranks].tolist()
        return quantiles

    @cached_property
    def origin(self) -> Origin | None:
        """The training file, if the table came from one."""
        if self.data is None or self.data.origin is None:
            return None
        return Origin(*self.data.origin, self.data.fingerprint)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The training file, if there is one. Saving never replaces it."""
        return (self.origin.path,) if self.origin else ()

    @property
    def ending(self) -> str:
        """Why the search ended, and whether that is good, in a sentence or two."""
        meanings = (words for starts, words in ENDINGS.items() if self.stopped.startswith(starts))
        return " ".join([f"{self.stopped}.", *meanings])

    @property
    def other_fitness(self) -> str | None:
        """The recipe's own fitness in words, if that is not the score."""
        is_other = self.fitness_name not in ("", self.score_name) and self.fitness == self.fitness
        return f"best fitness ({self.fitness_name}) {self.fitness:,.6g}" if is_other else None

    def training_data(self) -> Dataset | None:
        """The training table: the one in memory, or its file if that is still there unchanged."""
        if self.data is None and self.origin and Path(self.origin.path).is_file():
            options = self.origin.options
            if self.timing and not self.timing.baselines:  # releases before 0.4 took none out
                options = options | {"trend": False, "period": 0}
            for read in options, options | {"independent": True}:  # as those took every row
                with suppress(EvobnError):
                    table = prepare_as(self.variables, self.origin.path, **read)
                    if table.has_fingerprint(self.origin.fingerprint):
                        return table
        return self.data

    def __repr__(self) -> str:
        size = f"{len(self.variables)} variables, {len(self.arcs)} arcs"
        size += "" if self.is_searched else ", NOT SEARCHED"
        facts = (size, f"{self.score_title} {self.score:,.2f}", self.other_fitness)
        return f"<{type(self).__name__}: {', '.join(filter(None, facts))}>"


def seconds_left(result: Findings) -> float:
    """A result is to be saved within a fifth more than its time limit, and 1 s."""
    deadline = 1.2 * (result.settings.get("time_limit") or np.inf) + 1
    return float(deadline - result.spent.get("seconds", 0) - result.fitting_seconds)
