"""Where a study's rows come from: a table that is split, or a network that is sampled."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from evobn.data.dataset import MOST_SINGLE_DRAWS, Dataset
from evobn.data.preparing.encoding import encode
from evobn.data.preparing.pipeline import prepare
from evobn.errors import DataError, RecipeError
from evobn.graphs.distances import distance
from evobn.graphs.named import NamedArc, digraph, named_arcs, nodes_and_arcs
from evobn.networks.loading import read_network
from evobn.networks.network import Network
from evobn.networks.sampling import sample

TEST_ROWS = 5000


@dataclass(frozen=True)
class Sample:
    """What every recipe meets under one seed."""

    train: Dataset
    test: Dataset | None
    truth: list[NamedArc] | None


@dataclass(frozen=True)
class NetworkSource:
    """Each seed draws rows of its own, and the network's graph is the truth."""

    network: Network
    rows: int

    def draw(self, seed: int) -> Sample:
        """Draw training rows and test rows."""
        network = self.network
        seeds = _generator(seed).integers(1 << 62, size=2).tolist()
        train, test = (
            sample(network, rows, own)
            for rows, own in zip((self.rows, TEST_ROWS), seeds, strict=True)
        )
        return Sample(train, test, named_arcs(network.dag.arcs, network.names))


@dataclass(frozen=True)
class TableSource:
    """Each seed holds out rows of its own, unless the test rows are given."""

    table: Dataset
    holdout: float
    test: Dataset | None
    truth: list[NamedArc] | None

    def draw(self, seed: int) -> Sample:
        """Split the table."""
        if self.test is not None or not self.holdout:
            return Sample(self.table, self.test, self.truth)
        train, test = split(self.table, self.holdout, _generator(seed))
        if not (train.rows and test.rows):
            raise DataError(f"The table has too few rows to hold out {self.holdout:.0%} of them.")
        return Sample(train, test, self.truth)


Source = NetworkSource | TableSource


def labelled(given: Any, what: str) -> dict[str, Any]:
    """Name the members of a list, or a lone one. A mapping brings its own names."""
    if isinstance(given, Mapping):
        members = [(str(label), member) for label, member in given.items()]
    else:
        listed = given if isinstance(given, list | tuple) else [given]
        names = [_name_of(member, what) for member in listed]
        members = [
            (f"{name} {names[: place + 1].count(name)}" if names.count(name) > 1 else name, member)
            for place, (name, member) in enumerate(zip(names, listed, strict=True))
        ]
    if not members:
        raise RecipeError(f"There is no {what} to compare.")
    return dict(members)


def files_among(given: Iterable[Any]) -> tuple[Path, ...]:
    """The paths among some options, and among the values of those that are mappings."""
    members = (m for one in given for m in (one.values() if isinstance(one, Mapping) else [one]))
    return tuple(Path(member).expanduser().absolute() for member in members if _is_path(member))


def source_of(
    given: Any, rows: int, holdout: float, test: Any, truth: Any, table_options: dict[str, Any]
) -> Source:
    """Open a network, a BIF file or a table."""
    if _is_path(given) and str(given).lower().endswith((".bif", ".bif.gz")):
        given = read_network(given)
    if isinstance(given, Network):
        return NetworkSource(given, rows)
    table = prepare(given, **table_options)
    test_rows = None if test is None else encode(test, table.variables, **table_options)
    return TableSource(table, holdout, test_rows, None if truth is None else _arcs(truth, table))


def _arcs(truth: Any, table: Dataset) -> list[NamedArc]:
    if _is_path(truth):
        from evobn.results.reopening import read_graph

        truth = read_graph(truth)
    distance(digraph(table.names, []), truth)  # refuses the graph of some other table
    return nodes_and_arcs(truth)[1]


def split(table: Dataset, share: float, rng: np.random.Generator) -> tuple[Dataset, Dataset]:
    """The rest, and a random `share` of the observations. A frequency weight counts as many."""

    def drawn(size: int) -> np.ndarray:
        return rng.permutation(size) < round(share * size)

    weights = table.weights
    if weights is None or table.sampling_weights or (weights % 1).any():
        is_drawn = drawn(table.rows)
        return table.take(np.flatnonzero(~is_drawn)), table.take(np.flatnonzero(is_drawn))
    counts = weights.astype(np.int64)
    if table.sample_size <= MOST_SINGLE_DRAWS:
        # The very draws that the same table with repeated rows would get.
        owners = np.repeat(np.arange(table.rows), counts)
        taken = np.bincount(owners, drawn(len(owners)), table.rows)
    else:
        taken = rng.binomial(counts, share).astype(float)
    rest, part = (
        replace(table, weights=own).take(np.flatnonzero(own)) for own in (weights - taken, taken)
    )
    return rest, part


def _generator(seed: int) -> np.random.Generator:
    """A stream that has nothing in common with the search's own."""
    return np.random.default_rng(seed).spawn(1)[0]


def _is_path(given: Any) -> bool:
    return isinstance(given, str | os.PathLike)


def _name_of(member: Any, default: str) -> str:
    if _is_path(member):
        return Path(Path(member).name.removesuffix(".gz")).stem
    return member.name if "name" in getattr(type(member), "model_fields", ()) else default
