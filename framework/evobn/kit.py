"""Counting, graphs and inference, for plugins that need more than `evobn` itself exports."""

from evobn.compiling import compiler, inner_kernel, kernel
from evobn.components.deap_adapter import seeded_globals, wheel_slices
from evobn.components.independence import Evidence, Triplet
from evobn.components.recipes import score_of
from evobn.counting.counter import Counter
from evobn.counting.tables import NOBODY, Family, Queries, Tables, padded
from evobn.data.dataset import MISSING
from evobn.engine.families import FamilyScores
from evobn.engine.scoring import ObservedScore
from evobn.graphs.constraints import Constraints
from evobn.graphs.dag import Arc, Parents, including, leads_to, without
from evobn.graphs.equivalence import Pdag, cpdag
from evobn.graphs.named import dag_of, indexer, named_arcs, nodes_and_arcs
from evobn.graphs.separation import separates
from evobn.networks.cells import logarithm
from evobn.networks.fitting import STEP_EFFORT, Fitting
from evobn.networks.inference import Effort, Inference
from evobn.parallel import thread_map

__all__ = [
    "MISSING",
    "NOBODY",
    "STEP_EFFORT",
    "Arc",
    "Constraints",
    "Counter",
    "Effort",
    "Evidence",
    "Family",
    "FamilyScores",
    "Fitting",
    "Inference",
    "ObservedScore",
    "Parents",
    "Pdag",
    "Queries",
    "Tables",
    "Triplet",
    "compiler",
    "cpdag",
    "dag_of",
    "including",
    "indexer",
    "inner_kernel",
    "kernel",
    "leads_to",
    "logarithm",
    "named_arcs",
    "nodes_and_arcs",
    "padded",
    "score_of",
    "seeded_globals",
    "separates",
    "thread_map",
    "wheel_slices",
    "without",
]
