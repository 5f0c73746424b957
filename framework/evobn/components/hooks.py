"""The hooks that a plugin may implement. The entry point group is `evobn`."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from evobn.components.completions import Completion
    from evobn.components.fitness import Fitness
    from evobn.components.operators import Operator
    from evobn.components.recipes import Recipe
    from evobn.components.representations import Representation
    from evobn.components.solutions import Solution
    from evobn.components.starts import Start
    from evobn.components.stopping import StopRule
    from evobn.components.wrappers import Trigger
    from evobn.engine.run import Run
    from evobn.results.result import Result

hookspec = pluggy.HookspecMarker("evobn")
hookimpl = pluggy.HookimplMarker("evobn")


@hookspec
def register_representations() -> Iterable[type[Representation]]:
    """Return kinds of genome."""


@hookspec
def register_fitness() -> Iterable[type[Fitness]]:
    """Return scores, independence tests and other kinds of fitness."""


@hookspec
def register_operators() -> Iterable[type[Operator]]:
    """Return mutations, crossovers, selections and any other step of a generation."""


@hookspec
def register_triggers() -> Iterable[type[Trigger]]:
    """Return conditions for `When`."""


@hookspec
def register_solutions() -> Iterable[type[Solution]]:
    """Return ways to turn a finished run into a graph."""


@hookspec
def register_completions() -> Iterable[type[Completion]]:
    """Return ways to learn from a table with holes."""


@hookspec
def register_starts() -> Iterable[type[Start]]:
    """Return ways to seed or narrow a search."""


@hookspec
def register_stop_rules() -> Iterable[type[StopRule]]:
    """Return ways to end a search."""


@hookspec
def register_recipes() -> Iterable[Callable[..., Recipe]]:
    """Return functions that build recipes. `def my_ga(size=50)` is the recipe `my-ga`."""


@hookspec
def run_started(run: Run) -> None:
    """Watch a run before its first generation. Events must not change the run."""


@hookspec
def generation_finished(run: Run) -> None:
    """Watch a run after each generation, the initial population included."""


@hookspec
def run_finished(run: Run, result: Result) -> None:
    """Watch a run that has its result."""
