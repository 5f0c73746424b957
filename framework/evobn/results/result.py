"""What a run found."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pandas as pd

from evobn.data.dataset import Dataset
from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.files import PathLike
from evobn.graphs.named import NamedArc, digraph
from evobn.networks.fitting import fit
from evobn.networks.network import Network

if TYPE_CHECKING:
    import networkx as nx


@dataclass(eq=False, repr=False)
class Result:
    """A learnt graph, and how it came about. Graphs and tables are built when first asked for."""

    variables: tuple[Variable, ...]
    """In the order of the user's columns."""
    arcs: list[NamedArc]
    cpdag_arcs: list[NamedArc]
    """An undirected edge is two arcs."""
    score: float
    """Of `graph`, in natural logs; higher is better."""
    score_name: str
    generations: list[dict[str, float]] = field(default_factory=list)
    tallies: dict[str, dict[str, float]] = field(default_factory=dict)
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    """What else the solution reports, by name."""
    notices: list[str] = field(default_factory=list)
    recipe: dict[str, Any] = field(default_factory=dict)
    """As plain data, so that a result opens without the plugins that made it."""
    settings: dict[str, Any] = field(default_factory=dict)
    stopped: str = ""
    """Why the search ended."""
    spent: dict[str, float] = field(default_factory=dict)
    """Generations, evaluations, families and seconds."""
    data: Dataset | None = None
    """The training table. It is not saved."""
    genome: Any = None
    """The best genome. It is not saved."""

    @cached_property
    def graph(self) -> nx.DiGraph:
        """The acyclic graph. Each arc says whether it is `reversible`."""
        graph = digraph([variable.name for variable in self.variables], [])
        graph.add_edges_from(
            (a, b, {"reversible": (a, b) in self.reversible}) for a, b in self.arcs
        )
        return graph

    @cached_property
    def cpdag(self) -> nx.DiGraph:
        """The equivalence class, with an undirected edge as two opposite arcs."""
        return digraph([variable.name for variable in self.variables], self.cpdag_arcs)

    @cached_property
    def reversible(self) -> frozenset[NamedArc]:
        """The arcs whose direction neither the data nor the user's knowledge settles."""
        return frozenset(self.arcs) & {(b, a) for a, b in self.cpdag_arcs}

    @cached_property
    def history(self) -> pd.DataFrame:
        """One row for each generation."""
        columns = ["generation", "seconds", "evaluations", "best", "mean", "diversity", "round"]
        return pd.DataFrame(self.generations, columns=columns)

    @cached_property
    def operators(self) -> pd.DataFrame:
        """For each operator: calls, seconds, children evaluated, and those that beat their parent."""
        return pd.DataFrame.from_dict(self.tallies, orient="index").rename_axis("operator")

    @cached_property
    def network(self) -> Network:
        """The graph with fitted tables."""
        if self.data is None:
            raise DataError("This result has no data to fit a network to.")
        return fit(self.arcs, self.data)

    def save(self, folder: PathLike) -> None:
        """Write `arcs.csv`, `result.json`, `network.bif` and `report.html`."""
        from evobn.results.storage import save

        save(self, folder)

    def __repr__(self) -> str:
        size = f"{len(self.variables)} variables, {len(self.arcs)} arcs"
        return f"<Result: {size}, {self.score_name} {self.score:,.2f}>"
