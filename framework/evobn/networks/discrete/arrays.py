"""A network as flat arrays, and the memory that the kernels of inference work in."""

from collections.abc import Sequence
from itertools import accumulate, chain
from math import inf
from typing import NamedTuple

import numpy as np

from evobn.graphs.dag import Dag

WIDEST = 32
"""No factor spans more variables: with two states each, its cells would pass every limit."""


class Layout(NamedTuple):
    """A graph. The lists of variable `v` run from `starts[v]` to `starts[v + 1]`."""

    cardinalities: np.ndarray
    upward: np.ndarray
    """The variables, each after its children."""
    table_starts: np.ndarray
    member_starts: np.ndarray
    members: np.ndarray
    """The variable, and then its parents from last to first."""
    mention_starts: np.ndarray
    mentions: np.ndarray
    """The variable, and then its children: those whose tables mention it."""


def lay_out(dag: Dag, cardinalities: Sequence[int]) -> Layout:
    """Flatten a graph."""
    members = [(child, *reversed(parents)) for child, parents in enumerate(dag.parents)]
    mentions = [[variable] for variable in range(len(dag))]
    sizes = list(cardinalities)
    for parent, child in dag.arcs:
        mentions[parent].append(child)
        sizes[child] *= cardinalities[parent]
    fields = (
        cardinalities,
        reversed(dag.order()),
        accumulate(sizes, initial=0),
        accumulate(map(len, members), initial=0),
        chain.from_iterable(members),
        accumulate(map(len, mentions), initial=0),
        chain.from_iterable(mentions),
    )
    return Layout(*(np.fromiter(field, np.int64) for field in fields))


class Task(NamedTuple):
    """The rows to work on, and how."""

    layout: Layout
    log_tables: np.ndarray
    codes: np.ndarray
    weights: np.ndarray
    is_set: np.ndarray
    """`is_set[variable, row]`: whether an experiment took the table's place. It may be empty."""
    slots: np.ndarray
    """Where each variable's states begin in a row of beliefs; -1 if nobody asks about it."""
    spreads_draws: bool = True
    """Whether a row's draws are spread evenly over its posterior, or else independent."""
    seeks_likeliest: bool = False
    """Whether the holes with a slot are maximised over, once the others are summed out."""
    is_thorough: bool = False
    """Whether to look longer for a good order of elimination."""
    most_clique_cells: float = inf
    """Infinite for exact inference."""


class Inferred(NamedTuple):
    """What inference found. An array that was not asked for is empty."""

    cells: np.ndarray
    """For each row, the size of exact inference."""
    log_sums: np.ndarray
    """For each row, the log of the product of the tables with a hole, summed over the holes."""
    counts: np.ndarray
    """The expected counts of those tables, end to end."""
    beliefs: np.ndarray
    """`beliefs[row, slot + state]`."""
    draws: np.ndarray
    """`draws[variable, copy, row]`: the codes, with each row's holes drawn together."""

    @property
    def likeliest(self) -> np.ndarray:
        """The codes, with each row's wanted holes in the states that are most probable together."""
        return self.draws[:, 0]


class Holes(NamedTuple):
    """The unknown variables of the row at hand, numbered from 0."""

    variables: np.ndarray
    sizes: np.ndarray
    """How many states each has."""
    order: np.ndarray
    """The order in which they are summed out."""
    turns: np.ndarray
    """Each one's place in `order`."""
    buckets: np.ndarray
    """The first of the factors that wait for it, or -1."""
    sent: np.ndarray
    """The factor that summing it out made."""
    asked: np.ndarray
    """Whether its posterior is needed, or that of a hole whose message reaches it."""
    maximised: np.ndarray
    """Whether its likeliest state is sought."""
    fills: np.ndarray
    """Its fill-in, or -1 if that must be worked out again."""
    marks: np.ndarray
    """Spare, for any one step."""


class Factors(NamedTuple):
    """Tables of logarithms over holes: first slices of the network's own, then the messages."""

    offsets: np.ndarray
    widths: np.ndarray
    following: np.ndarray
    """The next factor in the same bucket, or -1."""
    scopes: np.ndarray
    """`scopes[f, :widths[f]]` are its holes. In a message, the summed-out one follows."""
    strides: np.ndarray
    tables: np.ndarray
    messages: np.ndarray


class Workspace(NamedTuple):
    """Everything that one thread writes while it works on a row."""

    holes: Holes
    factors: Factors
    states: np.ndarray
    """The row: a state for each variable, or a negative code."""
    seen: np.ndarray
    """The last row in which each variable's table became a factor."""
    linked: np.ndarray
    costs: np.ndarray
    clique: np.ndarray
    places: np.ndarray
    """For each cell of `clique`, the cell of one factor."""
    masses: np.ndarray
    """The posterior probability of each cell of the messages."""
    lattice: np.ndarray
    """`lattice[hole, particle]`, shifted at random, is the quantile at which the hole is drawn."""
    particles: np.ndarray
    particle_weights: np.ndarray


def workspace(task: Task, holes: int, cells: int, particles: int) -> Workspace:
    """Make room for rows with so many `holes`, whose cliques have so many `cells` in all."""
    variables = len(task.codes)
    # A message has one hole fewer than its sources, so there are no more of them than members.
    factors = variables + len(task.layout.members)
    return Workspace(
        Holes(*np.empty((len(Holes._fields), holes), np.int64)),
        Factors(
            offsets=np.empty(factors, np.int64),
            widths=np.empty(factors, np.int64),
            following=np.empty(factors, np.int64),
            scopes=np.empty((factors, WIDEST), np.int64),
            strides=np.empty((factors, WIDEST), np.int64),
            tables=task.log_tables,
            messages=np.empty(cells),
        ),
        states=np.empty(variables, np.int64),
        seen=np.full(variables, -1),
        linked=np.empty((holes, holes), np.bool_),
        costs=np.empty(holes),
        clique=np.empty(cells),
        places=np.empty(cells, np.uint32),
        masses=np.empty(cells),
        lattice=np.empty((holes, particles)),
        particles=np.empty((particles, holes), np.int16),
        particle_weights=np.empty(particles),
    )
