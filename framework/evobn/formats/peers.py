"""Networks for pgmpy and R bnlearn, with no file between."""

import re
from importlib import import_module
from typing import Any

from evobn.data.spelling import printable
from evobn.errors import EvobnError, listed
from evobn.formats.gaussian_json import Lines
from evobn.formats.names import names_for
from evobn.formats.tabular import Tabular
from evobn.graphs.named import dag_of, named_arcs, nodes_and_arcs


def to_pgmpy(network: Tabular) -> Any:
    """A `DiscreteBayesianNetwork` with the same names, states and tables."""
    model = _pgmpy("models").DiscreteBayesianNetwork()
    model.add_nodes_from(network.names)
    model.add_edges_from(named_arcs(network.dag.arcs, network.names))
    for child, variable in enumerate(network.variables):
        parents = [network.variables[parent] for parent in network.dag.parents[child]]
        table = _pgmpy("factors.discrete").TabularCPD(
            variable.name,
            len(variable.states),
            network.tables[child].T.copy(),
            evidence=[parent.name for parent in parents],
            evidence_card=[len(parent.states) for parent in parents],
            state_names={member.name: list(member.states) for member in (variable, *parents)},
        )
        model.add_cpds(table)
    return model


def lines_to_pgmpy(lines: Lines) -> Any:
    """A `LinearGaussianBayesianNetwork` with the same names and coefficients."""
    model, line = _pgmpy("models").LinearGaussianBayesianNetwork(), _pgmpy("factors.continuous")
    model.add_nodes_from(lines)
    model.add_edges_from([(parent, child) for child in lines for parent in lines[child][1]])
    for child, (intercept, slopes, std) in lines.items():
        model.add_cpds(line.LinearGaussianCPD(child, [intercept, *slopes.values()], std, [*slopes]))
    return model


def pgmpy_lines(model: Any) -> Lines:
    """The coefficients of a `LinearGaussianBayesianNetwork`."""
    if not isinstance(model, _pgmpy("models").LinearGaussianBayesianNetwork):
        raise EvobnError(
            f"Expected pgmpy's LinearGaussianBayesianNetwork, not {type(model).__name__}. "
            "Save a network of tables as BIF, and open that with `read_network`."
        )
    lines = {}
    for cpd in model.cpds:
        intercept, *slopes = map(float, cpd.beta)
        by_parent = dict(zip(cpd.evidence, slopes, strict=True))
        lines[cpd.variable] = intercept, by_parent, float(cpd.std)
    if lacking := [name for name in model.nodes if name not in lines]:
        raise EvobnError(
            f"The pgmpy model has no distribution for {listed(lacking)}. Fit it first."
        )
    return {name: lines[name] for name in model.nodes}


def _pgmpy(module: str) -> Any:
    try:
        return import_module(f"pgmpy.{module}")
    except ImportError:
        raise EvobnError("This needs pgmpy 1.0 or later: pip install pgmpy") from None


def model_string(graph: Any) -> str:
    """The graph as bnlearn's `model2network` reads it, such as `[a][b][c|a:b]`."""
    nodes = nodes_and_arcs(graph)[0]
    spelt = names_for(
        "the model string", nodes, lambda n: re.sub(r"[][|:]", "_", printable(n)) or "_"
    )
    dag, names, text = dag_of(graph, nodes), list(spelt.values()), ""
    for child in dag.order():
        parents = ":".join(names[parent] for parent in dag.parents[child])
        text += f"[{names[child]}|{parents}]" if parents else f"[{names[child]}]"
    return text
