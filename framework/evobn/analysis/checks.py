"""Whether a network is like a table."""

from typing import Any

from evobn.analysis.tables import network_in, rows_for
from evobn.checks.check import Check
from evobn.checks.comparison import compared
from evobn.data.preparing.new_rows import encode_rows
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
    model = network_in(network)
    rows = encode_rows(rows_for(network, data, table_options), model.variables, model.timing)
    refit = network.modelling if isinstance(network, Findings) and data is None else None
    findings = compared(model, rows, seed, refit)
    if data is None and isinstance(network, Findings):
        network.tables = {**network.tables, **findings.tables}
    return findings
