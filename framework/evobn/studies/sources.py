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
from evobn.scoring.local_scores import LocalScores, is_score_file, scores_in

TEST_ROWS = 5000
ENDINGS = (".bif.gz", ".json")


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
        """A hash of what there is to learn from."""
        return (self.scores or self.train).fingerprint

    def frame(self) -> pd.DataFrame:
        """The training rows, for an outside learner."""
        if self.scores:
            raise DataError("An outside learner needs rows, and local scores have none.")
        return frame_of(self.train.select(self.order) if self.order else self.train)


@dataclass(frozen=True)
class Drawing:
    """What a saved study needs to draw the same rows: from a network, or by splitting a file."""

    holes: float = 0.0
    rows: NonNegativeInt | None = None
    holdout: float = 0.0
    path: str | None = None
    options: dict[str, Any] = field(default_factory=dict)
    has_test: bool = False
    test_path: str | None = None

    def with_paths(self, change: Callable[[str], str]) -> Drawing:
        """The same, with its files' paths changed."""
        path, test_path = (one and change(one) for one in (self.path, self.test_path))
        return replace(self, path=path, test_path=test_path)


@dataclass(frozen=True)
class NetworkSource:
    """Each seed draws rows of its own, and the network's graph is the truth."""

    network: Network
    rows: int
    holes: float = 0.0

    def draw(self, seed: int) -> Sample:
        """Draw training rows and test rows."""
        network, rng = self.network, _generator(seed)
        seeds = rng.integers(1 << 62, size=2).tolist()
        train, test = (
            sample(network, rows, stream)
            for rows, stream in zip((self.rows, TEST_ROWS), seeds, strict=True)
        )
        order = rng.permutation(len(network.names)).tolist()  # files often list parents first
        truth = named_arcs(network.dag.arcs, network.names)
        return Sample(with_holes(train, self.holes, rng), test, truth, order)

    @property
    def drawing(self) -> Drawing:
        """What a saved study needs, besides the network, to draw the same rows."""
        return Drawing(self.holes, self.rows)


@dataclass(frozen=True)
class TableSource:
    """Each seed holds out rows of its own, unless the test rows are given."""

    table: Dataset
    holdout: float
    test: Dataset | None
    truth: list[NamedArc] | None
    holes: float = 0.0

    def draw(self, seed: int) -> Sample:
        """Split the table."""
        train, test, rng = self.table, self.test, _generator(seed)
        if test is None and self.holdout:
            train, test = self.table.hold_out(self.holdout, rng)
            if not (train.rows and test.rows):
                raise DataError(
                    f"The table has too few rows to hold out {self.holdout:.0%} of them."
                )
        return Sample(with_holes(train, self.holes, rng), test, self.truth)

    @property
    def drawing(self) -> Drawing:
        """What a saved study needs to find the table, and to split it in the same way."""
        path, options = self.table.origin or (None, {})
        test_path = self.test.origin[0] if self.test and self.test.origin else None
        return Drawing(self.holes, None, self.holdout, path, options, bool(self.test), test_path)


@dataclass(frozen=True)
class ScoreSource:
    """Every seed meets the same local scores, and there are no rows."""

    scores: LocalScores
    truth: list[NamedArc] | None
    holes: float = 0.0

    def draw(self, seed: int) -> Sample:
        """The scores, with a table of just their variables."""
        if self.holes:
            raise DataError("Local scores have no cells to empty. Leave `holes` out.")
        return Sample(self.scores.table, None, self.truth, scores=self.scores)

    @property
    def drawing(self) -> Drawing:
        """What a saved study needs to find the scores again."""
        files = [str(Path(path).resolve()) for path in self.scores.inputs if is_score_file(path)]
        return Drawing(path=files[0] if files else None)


Source = NetworkSource | TableSource | ScoreSource


def with_holes(table: Dataset, share: float, rng: np.random.Generator) -> Dataset:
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


def source_of(
    given: Any, rows: int, holdout: float, test: Any, truth: Any, table_options: dict[str, Any]
) -> Source:
    """Open a network, its file or its standard name, local scores, or else a table."""
    if scores := scores_in(given):
        return ScoreSource(scores, None if truth is None else _arcs(truth, scores.table))
    if is_standard(given):
        given = standard_network(given)
    elif is_path(given) and str(given).lower().endswith((".bif", ".bif.gz", ".json", ".json.gz")):
        given = read_network(given)
    if isinstance(given, Network):
        return NetworkSource(given, rows)
    table = prepare(given, **table_options)
    test_rows = (
        None if test is None else encode_rows(test, table.variables, table.timing, **table_options)
    )
    if test_rows and is_path(test):
        test_rows = replace(test_rows, origin=(str(Path(test).expanduser().resolve()), {}))
    return TableSource(table, holdout, test_rows, None if truth is None else _arcs(truth, table))


def _arcs(truth: Any, table: Dataset) -> list[NamedArc]:
    if is_path(truth):
        from evobn.results.loaders import read_graph

        truth = read_graph(truth)
    distance(digraph(table.names, []), truth)  # refuses the graph of some other table
    return nodes_and_arcs(truth)[1]


def _generator(seed: int) -> np.random.Generator:
    """A stream that has nothing in common with the search's own."""
    return np.random.default_rng(seed).spawn(1)[0]


def standard_network(name: str) -> Network:
    """A published benchmark, such as the discrete `alarm` or the linear Gaussian `ecoli70`.

    Args:
        name: Its name in the bnlearn repository.
    """
    if not (files := standard_files()):
        raise absent("pgmpy==1.1.2", f"There is no file {name!r}, and a standard network")
    if name not in files:
        raise FileError(unknown("file or standard network", name, files))
    return read_network(files[name])


def standard_files() -> dict[str, Path]:
    """Each one's file. pgmpy itself is slow to import, and is not needed."""
    package = find_spec("pgmpy")
    if package is None or package.origin is None:
        return {}
    folder = Path(package.origin).parent / "utils" / "example_models"
    return {
        file.name.removesuffix(ending): file
        for ending in ENDINGS
        for file in sorted(folder.glob(f"*{ending}"))
    }


def is_standard(given: object) -> bool:
    """Whether it can only mean a standard network: a bare word that names no file."""
    if not isinstance(given, str) or not given.replace("-", "_").isidentifier():
        return False
    return not Path(given).exists() or (Path(given).is_dir() and given in standard_files())
