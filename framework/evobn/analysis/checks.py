"""Whether a network is like a table."""

from typing import Any

from evobn.analysis.tables import rows_for
from evobn.checks.check import Check
from evobn.checks.comparison import compared
from evobn.data.preparing.new_rows import encode_rows
from evobn.errors import DataError
from evobn.findings import Findings
from evobn.networks.network import Network
from evobn.networks.samples import check_whole


def check(
    network: Findings | Network, data: Any = None, *, seed: int = 0, **table_options: Any
) -> Check:
    """Compare a network with a table: its predictions, its margins, and its pairs' dependence.

    Args:
        network: A result or a network.
        data: Rows to test it on, as it is. By default a result is checked against its training
            table, and keeps what is found among its `tables`.
    """
    check_whole("seed", seed)
    if not isinstance(network, Findings | Network):
        raise DataError(
            f"Give a result or a network to check, not a {type(network).__name__}. `evobn.load` "
            "opens a saved result, and `evobn.fit` makes a network of a graph."
        )
    model = network.network if isinstance(network, Findings) else network
    rows = encode_rows(rows_for(network, data, table_options), model.variables, model.timing)
    refit = network.modelling if isinstance(network, Findings) and data is None else None
    found = compared(model, rows, seed, refit)
    if data is None and isinstance(network, Findings):
        network.tables = {**network.tables, **found.tables}
    return found
