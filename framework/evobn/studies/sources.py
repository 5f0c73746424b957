"""Where a study's rows come from: a table that is split, or a network that is sampled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import NonNegativeInt

from evobn.data.dataset import Dataset
from evobn.data.preparing.codes import decode
from evobn.data.preparing.new_rows import encode_rows
from evobn.data.preparing.pipeline import prepare
from evobn.data.reading.sources import is_path
from evobn.errors import DataError, FileError, unknown
from evobn.extras import absent
from evobn.graphs.distances import distance
from evobn.graphs.named import NamedArc, digraph, named_arcs, nodes_and_arcs
from evobn.networks.network import Network
from evobn.networks.peers import read_network
from evobn.networks.samples import sample
from evobn.results.loaders import read_graph
from evobn.scoring.local_scores import LocalScores, is_score_file, scores_in

TEST_ROWS = 5000


@dataclass(frozen=True)
class Sample:
    """What every entrant meets under one seed."""

    train: Dataset
    test: Dataset | None
    truth: list[NamedArc] | None
    order: list[int] | None = None
    """Of the columns that an outside learner gets, if the table's own would give the graph away."""
    scores: LocalScores | None = None
    """If they were given in place of rows."""

    @property
    def fingerprint(self) -> str:
        return (self.scores or self.train).fingerprint

    def frame(self) -> pd.DataFrame:
        """The training rows, for an outside learner."""
        if self.scores:
            raise DataError("An outside learner needs rows, and local scores have none.")
        return frame_of(self.train.select(self.order) if self.order else self.train)


@dataclass(frozen=True)
class Provenance:
    """What a saved study needs, besides any network, to draw the same rows."""

    holes: float = 0.0
    rows: NonNegativeInt | None = None
    holdout: float = 0.0
    path: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    has_test: bool = False
    test_path: str | None = None

    def with_paths(self, change: Callable[[str], str]) -> Provenance:
        path, test_path = (file and change(file) for file in (self.path, self.test_path))
        return replace(self, path=path, test_path=test_path)


@dataclass(frozen=True)
class Source:
    """Each seed draws rows from a network, splits a table, or meets the same local scores."""

    content: Network | Dataset | LocalScores
    truth: list[NamedArc] | None
    rows: int | None = None
    holdout: float = 0.0
    test: Dataset | None = None
    holes: float = 0.0

    def draw(self, seed: int) -> Sample:
        rng = np.random.default_rng(seed).spawn(1)[0]  # nothing in common with the search's stream
        content, test, order = self.content, self.test, None
        if isinstance(content, LocalScores):
            if self.holes:
                raise DataError("Local scores have no cells to empty. Leave `holes` out.")
            return Sample(content.table, None, self.truth, scores=content)
        if isinstance(content, Network):
            first, second = rng.integers(1 << 62, size=2).tolist()
            train, test = sample(content, self.rows or 0, first), sample(content, TEST_ROWS, second)
            order = rng.permutation(len(content.names)).tolist()  # files often list parents first
        elif test is None and self.holdout:
            train, test = content.hold_out(self.holdout, rng)
            if not (train.rows and test.rows):
                raise DataError(
                    f"The table has too few rows to hold out {self.holdout:.0%} of them."
                )
        else:
            train = content
        return Sample(_with_holes(train, self.holes, rng), test, self.truth, order)

    @property
    def provenance(self) -> Provenance:
        content, test = self.content, self.test
        path, options = (isinstance(content, Dataset) and content.origin) or (None, {})
        if isinstance(content, LocalScores):
            path = next((str(Path(f).resolve()) for f in content.inputs if is_score_file(f)), None)
        test_path = test.origin[0] if test and test.origin else None
        return Provenance(self.holes, self.rows, self.holdout, path, options, bool(test), test_path)


def source_of(
    data: Any, rows: int | None, holdout: float, test: Any, truth: Any, options: dict[str, Any]
) -> Source:
    """Open a network, its file or its standard name, local scores, or else a table."""
    if scores := scores_in(data):
        return Source(scores, _true_arcs(truth, scores.table))
    if _is_standard(data):
        data = standard_network(data)
    elif is_path(data) and str(data).lower().endswith((".bif", ".bif.gz", ".json", ".json.gz")):
        data = read_network(data)
    if isinstance(data, Network):
        return Source(data, named_arcs(data.dag.arcs, data.names), rows)
    table = prepare(data, **options)
    held_out = None if test is None else encode_rows(test, table.variables, table.timing, **options)
    if held_out and is_path(test):
        held_out = replace(held_out, origin=(str(Path(test).expanduser().resolve()), {}))
    return Source(table, _true_arcs(truth, table), None, holdout, held_out)


def _true_arcs(truth: Any, table: Dataset) -> list[NamedArc] | None:
    if truth is None:
        return None
    truth = read_graph(truth) if is_path(truth) else truth
    distance(digraph(table.names, []), truth)  # refuses the graph of some other table
    return nodes_and_arcs(truth)[1]


def _with_holes(table: Dataset, share: float, rng: np.random.Generator) -> Dataset:
    """Empty each cell with one probability, which is to say completely at random."""
    if not share:
        return table
    table = table.repeated()
    codes, numbers = table.codes.copy(), dict(table.numbers)
    for variable, column in zip(table.variables, codes, strict=True):
        is_emptied = rng.random(table.rows) < share
        column[is_emptied] = variable.empty_code
        if variable.name in numbers:
            numbers[variable.name] = np.where(is_emptied, np.nan, numbers[variable.name])
    return replace(table, codes=codes, numbers=numbers, origin=None)


def frame_of(table: Dataset) -> pd.DataFrame:
    """A row for each observation, with floats, and categoricals of the states that occur."""
    table = table.repeated()
    if table.weights is not None:
        raise DataError("A plain frame cannot hold these rows' weights. Leave the weights out.")
    frame = decode(table).copy()  # which a learner may change
    for name, cells in frame.select_dtypes("category").items():
        frame[name] = cells.cat.remove_unused_categories()  # other libraries trip over them
    return frame


def standard_network(name: str) -> Network:
    """A published benchmark, such as the discrete `alarm` or the linear Gaussian `ecoli70`.

    Args:
        name: Its name in the bnlearn repository.
    """
    if not (files := _standard_files()):
        raise absent("pgmpy==1.1.2", f"There is no file {name!r}, and a standard network")
    if name not in files:
        raise FileError(unknown("file or standard network", name, files))
    return read_network(files[name])


def _standard_files() -> dict[str, Path]:
    """pgmpy itself is slow to import, and is not needed."""
    package = find_spec("pgmpy")
    if package is None or package.origin is None:
        return {}
    folder = Path(package.origin).parent / "utils" / "example_models"
    files = [*sorted(folder.glob("*.bif.gz")), *sorted(folder.glob("*.json"))]
    return {file.name.partition(".")[0]: file for file in files}


def _is_standard(data: object) -> bool:
    """Whether it can only mean a standard network: a bare word that names no file."""
    if not isinstance(data, str) or not data.replace("-", "_").isidentifier():
        return False
    return not Path(data).exists() or (Path(data).is_dir() and data in _standard_files())
