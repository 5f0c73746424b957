"""The format of `study.json`, which holds the networks and the graphs, but no table's rows."""

import json
from dataclasses import replace
from functools import partial
from pathlib import Path

from pydantic import TypeAdapter
from pydantic_core import to_json

from evobn.components.local_models import restored_model
from evobn.errors import FileError
from evobn.files import read_text
from evobn.networks.network import Network
from evobn.networks.plain import from_plain, plain_value, to_plain
from evobn.results.folders import absolute_path, relative_path
from evobn.studies.record import Record

FORMAT = 2


def study_json(record: Record, folder: Path) -> bytes:
    """The text of `study.json`, for a file in `folder`."""
    networks, data = {}, {}
    for label, benchmark in record.data.items():
        drawing = benchmark.drawing.with_paths(partial(relative_path, folder))
        data[label] = replace(benchmark, drawing=drawing, source=None)
        if benchmark.source and isinstance(network := benchmark.source.content, Network):
            networks[benchmark.name] = to_plain(network)
    judge = record.judge if isinstance(record.judge, dict) else record.judge.describe()
    fields = {"format": FORMAT, **vars(record), "judge": judge, "networks": networks, "data": data}
    return to_json(fields, inf_nan_mode="constants", fallback=plain_value) + b"\n"


def read_record(path: Path) -> tuple[Record, dict[str, Network]]:
    """The record in a `study.json`, without its sources, and its networks by their labels."""
    fields = json.loads(read_text(path))
    if (version := fields["format"]) not in (1, FORMAT):  # format 2 only adds to format 1
        raise FileError(f"{path} has format {version!r}; this evobn reads 1 to {FORMAT}.")
    record = TypeAdapter(Record).validate_python(fields)
    for place in record.finished():
        record.result(place, None)  # which a damaged outcome would not make
    for label, benchmark in record.data.items():
        drawing = benchmark.drawing.with_paths(partial(absolute_path, path.parent))
        record.data[label] = replace(benchmark, drawing=drawing)
    networks = fields["networks"].items()
    return record, {name: from_plain(plain, restored_model) for name, plain in networks}
