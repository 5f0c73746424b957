"""Networks for pgmpy and R bnlearn, with no file between."""

from __future__ import annotations

import re
from typing import Any

from evobn.data.spelling import printable
from evobn.errors import EvobnError
from evobn.formats.names import changes, report_changes, respelled
from evobn.formats.tabular import Tabular
from evobn.graphs.named import dag_of, nodes_and_arcs


def to_pgmpy(network: Tabular) -> Any:
    """A `DiscreteBayesianNetwork` with the same names, states and tables."""
    try:
        from pgmpy.factors.discrete import TabularCPD
        from pgmpy.models import DiscreteBayesianNetwork
    except ImportError:
        raise EvobnError("This needs pgmpy 1.0 or later: pip install pgmpy") from None

    model = DiscreteBayesianNetwork()
    model.add_nodes_from(network.names)
    model.add_edges_from(list(network.graph.edges))
    for child, variable in enumerate(network.variables):
        parents = [network.variables[parent] for parent in network.dag.parents[child]]
        table = TabularCPD(
            variable.name,
            len(variable.states),
            network.tables[child].T.copy(),
            evidence=[parent.name for parent in parents],
            evidence_card=[len(parent.states) for parent in parents],
            state_names={member.name: list(member.states) for member in (variable, *parents)},
        )
        model.add_cpds(table)
    return model


def model_string(graph: Any) -> str:
    """The graph as bnlearn's `model2network` reads it, such as `[a][b][c|a:b]`."""
    given = nodes_and_arcs(graph)[0]
    names = respelled(given, lambda name: re.sub(r"[][|:]", "_", printable(name)) or "_")
    report_changes("the model string", changes(given, names))
    dag = dag_of(graph, given)
    families = (
        (names[child], ":".join(names[parent] for parent in dag.parents[child]))
        for child in dag.order()
    )
    return "".join(
        f"[{child}|{parents}]" if parents else f"[{child}]" for child, parents in families
    )
