"""Reads a table as the training table of a result or a network was read."""

from pathlib import Path
from typing import Any

import numpy as np

from evobn.data.dataset import Dataset
from evobn.data.preparing.codes import encode
from evobn.data.preparing.design import ROLES
from evobn.data.preparing.pipeline import prepare, prepare_as
from evobn.errors import DataError
from evobn.findings import Findings
from evobn.networks.model import Model
from evobn.networks.network import Network


def network_in(source: object) -> Network:
    """A network, or that of a result."""
    if not isinstance(source, Findings | Network):
        raise DataError(
            f"Give a result or a network, not a {type(source).__name__}. `evobn.load` opens a "
            "saved result, and `evobn.fit` makes a network of a graph."
        )
    return source.network if isinstance(source, Findings) else source


def rows_for(graph: Any, table: Any, options: dict[str, Any]) -> Dataset:
    """Read a table as the graph's own was read, with its weights, experiments and lags."""
    if table is None:
        if not isinstance(graph, Findings) or (training := graph.training_data()) is None:
            raise DataError("Give a table: this graph has no training table on record.")
        return prepare(training, **options)
    if isinstance(table, Dataset) or not isinstance(graph, Findings | Model):
        return prepare(table, **options)
    timing, inherited = graph.timing, dict[str, Any]()
    lags = timing.sources(v.name for v in graph.variables) if timing else {}
    variables = [v for v in graph.variables if v.name not in lags and v.kind != "hidden"]
    if timing:
        inherited = {"lags": timing.lags, "time": timing.time, "unit": timing.unit}
    elif isinstance(graph, Model) and graph.unit is not None:
        inherited = {"unit": graph.names[graph.unit]}
    if "drop" not in options:
        inherited["keep"] = [v.name for v in variables]
    if isinstance(graph, Findings):
        if (known := graph.data) and known.targets and not options and not known.origin:
            # What the codes of a frame's experiments stood for is on record nowhere else.
            codes = encode(table, variables).codes
            if np.array_equal(
                codes, known.codes[list(map(known.names.index, (v.name for v in variables)))]
            ):
                return known
        inherited |= _design_of(graph, table, options)
    return prepare_as(variables, table, **inherited | options)


def _design_of(result: Findings, table: Any, options: dict[str, Any]) -> dict[str, Any]:
    weighing = {"frequency_weights", "sampling_weights"}
    if origin := result.origin:
        is_same = isinstance(table, str | Path) and Path(table).absolute() == Path(origin.path)
        shared = {*weighing, "interventions", "targets", "missing", "independent"}
        design = {key: value for key, value in origin.options.items() if is_same or key in shared}
    else:
        is_survey = result.data is not None and result.data.sampling_weights
        keys = {
            ROLES["interventions"]: "interventions",
            "the rows' weights": "sampling_weights" if is_survey else "frequency_weights",
        }
        design = {keys[why]: name for name, why in result.left_out.items() if why in keys}
    design |= [("unit", name) for name, why in result.left_out.items() if why == ROLES["unit"]]
    replaced = weighing if weighing & options.keys() else set()
    return {key: value for key, value in design.items() if key not in replaced}
