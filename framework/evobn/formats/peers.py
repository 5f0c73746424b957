"""Networks for pgmpy and R bnlearn, with no file between."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from evobn.errors import EvobnError
from evobn.formats.spelling import changes, printable, report_changes, respelled
from evobn.graphs.named import dag_of

if TYPE_CHECKING:
    from evobn.networks.network import Network
    from evobn.results.result import Result


def to_pgmpy(network: Network) -> Any:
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


def model_string(network: Network | Result) -> str:
    """The graph as bnlearn's `model2network` reads it, such as `[a][b][c|a:b]`."""
    given = [variable.name for variable in network.variables]
    names = respelled(given, lambda name: re.sub(r"[][|:]", "_", printable(name)) or "_")
    report_changes("the model string", changes(given, names))
    dag = dag_of(network, given)
    families = (
        (names[child], ":".join(names[parent] for parent in dag.parents[child]))
        for child in dag.order()
    )
    return "".join(
        f"[{child}|{parents}]" if parents else f"[{child}]" for child, parents in families
    )
