"""Writing a network of tables: as BIF, as GeNIe's XDSL, and as Hugin's NET."""

from collections import Counter
from collections.abc import Callable, Hashable, Sequence
from itertools import product
from typing import Protocol
from xml.etree import ElementTree

import numpy as np

from evobn.data.spelling import printable
from evobn.data.variable import Variable
from evobn.formats.names import (
    bif_state,
    bif_variable,
    changes,
    identifier,
    report_changes,
    respelled,
)
from evobn.graphs.dag import Dag

MOST_TABLE_CELLS = 1 << 24
SPARE_STATE = "never"
"""The second state of a constant: pyAgrum refuses a variable of one state, and bnlearn drops it."""
BOX = 120, 40
"""The width and height of a node in GeNIe and Hugin."""


class Tabular(Protocol):
    """A graph with a probability table for each variable, as `evobn.Network` is."""

    @property
    def variables(self) -> tuple[Variable, ...]: ...
    @property
    def names(self) -> tuple[Hashable, ...]: ...
    @property
    def dag(self) -> Dag: ...
    @property
    def tables(self) -> Sequence[np.ndarray]: ...


def bif_text(network: Tabular) -> str:
    """BIF that R bnlearn, pgmpy and pyAgrum all open."""
    names, states, changed = _spelt(network, "BIF", bif_variable, bif_state)
    lines = ["network evobn {", "}"]
    for name, labels in zip(names, states, strict=True):
        declaration = f"  type discrete [ {len(labels)} ] {{ {', '.join(labels)} }};"
        lines += [f"variable {name} {{", declaration, "}"]
    for child, parents in enumerate(network.dag.parents):
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[child]}{given} ) {{")
        rows = _padded(network, child).reshape(-1, len(states[child])).tolist()
        for configuration, row in zip(product(*(states[p] for p in parents)), rows, strict=True):
            label = f"({', '.join(configuration)})" if parents else "table"
            lines.append(f"  {label} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join([*lines, *(f"// {change}" for change in changed)]) + "\n"


def hugin_text(network: Tabular) -> str:
    """The NET language of Hugin, which SamIam and R bnlearn read too."""
    names, states, changed = _spelt(network, "NET", identifier, bif_state)
    lines = ["net", "{", f"  node_size = ({BOX[0]} {BOX[1]});", "}"]
    corners = _corners(network.dag)
    height = max(top for _, top in corners.values())
    for node, name in enumerate(names):
        quoted, (left, top) = " ".join(f'"{state}"' for state in states[node]), corners[node]
        position = f"  position = ({left} {height - top});"  # Hugin counts from the bottom
        lines += [f"node {name}", "{", f"  states = ({quoted});", position, "}"]
    for child, parents in enumerate(network.dag.parents):
        given = f" | {' '.join(names[parent] for parent in parents)}" if parents else ""
        data = f"  data = {_nested(_padded(network, child))};"
        lines += [f"potential ( {names[child]}{given} )", "{", data, "}"]
    return "\n".join([*lines, *(f"% {change}" for change in changed)]) + "\n"


def xdsl_bytes(network: Tabular) -> bytes:
    """The XML of GeNIe and SMILE. The boxes show the user's own names.

    The first parent varies slowest, as SMILE's manual says. pyAgrum 3.3 takes it as the fastest.
    """
    names, states, changed = _spelt(network, "XDSL", identifier, identifier)
    add, root = ElementTree.SubElement, ElementTree.Element("smile", version="1.0", id="evobn")
    titles = respelled(network.names, lambda name: " ".join(printable(name).split()) or "_")
    nodes = add(root, "nodes")
    boxes = add(add(root, "extensions"), "genie", version="1.0", app="evobn", name="evobn")
    add(boxes, "comment").text = "\n".join(changed)
    for child, (left, top) in _corners(network.dag).items():  # parents must come first
        table = add(nodes, "cpt", id=names[child])
        for state in states[child]:
            add(table, "state", id=state)
        if parents := network.dag.parents[child]:
            add(table, "parents").text = " ".join(names[parent] for parent in parents)
        add(table, "probabilities").text = _spaced(_padded(network, child))
        box = add(boxes, "node", id=names[child])
        add(box, "name").text = titles[child]
        add(box, "interior", color="e5f6f7")
        add(box, "outline", color="000080")
        add(box, "font", color="000000", name="Arial", size="8")
        add(box, "position").text = f"{left} {top} {left + BOX[0]} {top + BOX[1]}"
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True) + b"\n"


def _spelt(
    network: Tabular, kind: str, variable_of: Callable[[str], str], state_of: Callable[[str], str]
) -> tuple[list[str], list[list[str]], list[str]]:
    """The names and states that a format allows, and all the changes. One notice tells of them."""
    # pgmpy confuses variables that differ only in case.
    names = respelled(network.names, variable_of, key=str.lower)
    states, changed, of_bins = [], changes(network.names, names), list[str]()
    for name, variable in zip(names, network.variables, strict=True):
        is_constant = len(variable.states) == 1
        states.append(respelled([*variable.states, *[SPARE_STATE] * is_constant], state_of))
        renamed = changes(variable.states, states[-1][: len(variable.states)])
        # Nobody chose a measurement's bins, so their names are not worth a notice.
        (of_bins if variable.kind == "measurement" else changed).extend(
            f"in {name}, {change}" for change in renamed
        )
        if is_constant:
            changed.append(f"the constant {name} gains the state {states[-1][1]}, of probability 0")
    report_changes(f"the {kind} file, which lists them", changed)
    # ASCII, so that a reader's encoding does not matter.
    comments = [change.encode("ascii", "backslashreplace").decode() for change in changed + of_bins]
    return names, states, comments


def _padded(network: Tabular, child: int) -> np.ndarray:
    """The table with an axis for each parent and the child, and the spare states of constants."""
    table = network.tables[child]
    if table.shape[1] == 1:
        table = np.pad(table, [(0, 0), (0, 1)])
    shape = [len(network.variables[parent].states) for parent in network.dag.parents[child]]
    padded = [*(max(size, 2) for size in shape), table.shape[1]]
    return np.broadcast_to(table.reshape(*shape, -1), padded)


def _spaced(table: np.ndarray) -> str:
    return " ".join(map(repr, table.ravel().tolist()))


def _nested(table: np.ndarray) -> str:
    return f"({_spaced(table) if table.ndim == 1 else ''.join(map(_nested, table))})"


def _corners(dag: Dag) -> dict[int, tuple[int, int]]:
    """The top left corner of each node's box, in a row below its parents', which come first."""
    rows: dict[int, int] = {}
    filled, corners = Counter[int](), {}
    for child in dag.order():
        row = rows[child] = 1 + max((rows[parent] for parent in dag.parents[child]), default=-1)
        corners[child] = BOX[1] + filled[row] * sum(BOX), BOX[1] + row * 3 * BOX[1]
        filled[row] += 1
    return corners
