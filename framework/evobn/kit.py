"""Counting, graphs and inference, for plugins that need more than `evobn` itself exports."""

from evobn.components.deap_adapter import seeded_globals
from evobn.components.recipes import score_of
from evobn.counting.counter import Counter
from evobn.counting.tables import NOBODY, Family, Queries, Tables, padded
from evobn.data.dataset import MISSING
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Parents, including, leads_to, without
from evobn.graphs.equivalence import Pdag, cpdag
from evobn.graphs.named import dag_of, indexer, named_arcs, nodes_and_arcs
from evobn.parallel import thread_map

__all__ = [
    "MISSING",
    "NOBODY",
    "Arc",
    "Constraints",
    "Counter",
    "Family",
    "Parents",
    "Pdag",
    "Queries",
    "Tables",
    "cpdag",
    "dag_of",
    "including",
    "indexer",
    "leads_to",
    "named_arcs",
    "nodes_and_arcs",
    "padded",
    "score_of",
    "seeded_globals",
    "thread_map",
    "without",
]
