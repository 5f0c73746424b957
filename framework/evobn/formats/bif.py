"""Writing BIF that R bnlearn, pgmpy and pyAgrum all open."""

import re
from itertools import product

from evobn.networks.network import Network


def bif_text(network: Network) -> str:
    """The network as BIF."""

    def safe(x: object) -> str:
        return re.sub(r"\W", "_", str(x))

    names = [safe(name) for name in network.names]
    states = [[safe(state) for state in variable.states] for variable in network.variables]
    lines = ["network unknown {", "}"]
    for name, own in zip(names, states, strict=True):
        lines += [
            f"variable {name} {{",
            f"  type discrete [ {len(own)} ] {{ {', '.join(own)} }};",
            "}",
        ]
    for child, parents in enumerate(network.dag.parents):
        given = f" | {', '.join(names[parent] for parent in parents)}" if parents else ""
        lines.append(f"probability ( {names[child]}{given} ) {{")
        configurations = product(*(states[parent] for parent in parents))
        for configuration, row in zip(configurations, network.tables[child].tolist(), strict=True):
            label = f"({', '.join(configuration)})" if parents else "table"
            lines.append(f"  {label} {', '.join(map(repr, row))};")
        lines.append("}")
    return "\n".join(lines) + "\n"
