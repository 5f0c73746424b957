"""Registers the few components that the framework itself defines."""

from evobn.components.deap_adapter import Deap
from evobn.components.hooks import hookimpl
from evobn.components.recipes import FromRecipe
from evobn.components.representations import Dags
from evobn.components.solutions import BestEver
from evobn.components.starts import FromGraph, FromGraphs
from evobn.components.stop_rules import Stop
from evobn.components.wrappers import Annealing, Every, Greedy, Stagnant, Via, When


@hookimpl
def register_representations() -> list[type]:
    return [Dags]


@hookimpl
def register_operators() -> list[type]:
    return [Greedy, Annealing, When, Via, Deap]


@hookimpl
def register_triggers() -> list[type]:
    return [Every, Stagnant]


@hookimpl
def register_solutions() -> list[type]:
    return [BestEver]


@hookimpl
def register_starts() -> list[type]:
    return [FromGraph, FromGraphs, FromRecipe]


@hookimpl
def register_stop_rules() -> list[type]:
    return [Stop]
