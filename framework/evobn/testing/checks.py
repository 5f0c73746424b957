"""What is asked of every component."""

import random
import tomllib
import warnings
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import cloudpickle
import numpy as np
import tomli_w

from evobn.components import recipes
from evobn.components.base import Component, nested
from evobn.components.catalogue import SHELVES, Catalogue
from evobn.components.hooks import hookimpl
from evobn.components.independence import ConditionalTest
from evobn.components.local_models import LocalModel
from evobn.components.operators import Move
from evobn.components.recipes import Recipe
from evobn.components.representations import Representation
from evobn.components.run import Run
from evobn.components.scores import DecomposableScore
from evobn.components.stop_rules import Stop
from evobn.data.dataset import Dataset
from evobn.data.preparing.pipeline import prepare
from evobn.engine.evolution import Evolution, evolve
from evobn.errors import EvobnError, Notice, PluginError, RecipeError, unknown
from evobn.files import PathLike
from evobn.testing import contracts
from evobn.testing.balance import check_balance
from evobn.testing.hosts import hosts_of, placed, strict_knowledge, table_for
from evobn.testing.local_models import MODEL_CHECKS, trials, varied_table

GENERATIONS = 4
POPULATION = 7
"""Odd, so that a crossover has an individual left over."""


def check_component(
    component: Component | type[Component],
    recipe: Recipe | PathLike | None = None,
    data: Any = None,
    *,
    skip: Iterable[str] = (),
) -> None:
    """Run a component through `CHECKS`, and raise a `PluginError` at the first that it fails.

    A `LocalModel` has checks of its own: `density`, `draws`, `score` and `saving`.

    Args:
        component: An instance, or a class that needs no arguments.
        recipe: The one recipe to try it in, which it joins if it is not there yet. By default it is
            tried with every representation that it claims to fit.
        data: A table, in place of a small one of evobn's own.
        skip: The names of checks to leave out.
    """
    component = component() if isinstance(component, type) else component
    if not isinstance(component, Component):
        raise RecipeError(f"{component!r} is not a component.")
    skipped = [skip] if isinstance(skip, str) else list(skip)
    checks = MODEL_CHECKS if isinstance(component, LocalModel) else CHECKS
    for name in skipped:
        if name not in checks:
            raise RecipeError(unknown("check", name, checks))

    chosen = [name for name in checks if name not in skipped]
    with warnings.catch_warnings(action="ignore", category=Notice):
        if isinstance(component, LocalModel):
            for fitted in trials(component, varied_table() if data is None else prepare(data)):
                with component.blamed():
                    for name in chosen:
                        MODEL_CHECKS[name](fitted)
            return
        table = table_for(component) if data is None else prepare(data)
        for host in _shortened(component, recipe):
            needs_data = host.fitness.needs_data or host.representation.makes_graphs
            trial = Trial(component, host, table if needs_data else None)
            for name in chosen:
                try:
                    CHECKS[name](trial)
                except EvobnError as error:
                    place = f"Check {name!r}, with the representation {host.representation.name!r}"
                    raise PluginError(f"{place}: {error}") from error


def _shortened(component: Component, recipe: Recipe | PathLike | None) -> list[Recipe]:
    if recipe is not None:
        host = recipes.recipe(recipe)
        return [host if component in host.parts() else placed(component, host)]
    # Under a completion the stop rule ends each round, and a second round must be reached.
    short = Stop(generations=1 if component.kind == "completion" else GENERATIONS)
    return [
        host.replace(
            population=min(host.population, POPULATION),
            stop=host.stop if host.stop is component else short,
        )
        for host in hosts_of(component)
    ]


@dataclass(frozen=True)
class Trial:
    """A component, in a recipe, on a table. Each check raises an error that blames it."""

    component: Component
    recipe: Recipe
    data: Dataset | None

    def validity(self, **knowledge: Any) -> None:
        """Genomes and graphs are valid. Individuals, data and component stay as they were."""
        component, evolution = self.component, self._evolve(**knowledge)
        search, run, fields = evolution.search, evolution.run, _contents(component)
        table = run.table.codes.copy() if self.data else None
        if component.kind == "operator":
            contracts.watch_operator(component, search)
        contracts.watch_scores(component, search)
        for _ in evolution:
            contracts.check_scores_stand(search)
            if run.generation >= GENERATIONS:
                break
        run.result()
        if table is not None and not np.array_equal(table, run.table.codes):
            raise component.fault("changed the table")
        if _contents(component) != fields:
            raise component.fault("changed during the run. Keep what changes in run.state")

        if isinstance(component, Representation):
            contracts.check_representation(component, search)
        if isinstance(component, DecomposableScore):
            contracts.check_score(component, run.data)
        if isinstance(component, ConditionalTest):
            contracts.check_test(component, run.data)

    def knowledge(self) -> None:
        """All that holds under required and forbidden arcs, tiers and a limit on parents too."""
        if self.data is not None:
            self.validity(**strict_knowledge(self.data))

    def seed(self) -> None:
        """One seed gives one result, on any number of threads, and if one is asked for early."""
        component, before, expected = self.component, _global_generators(), self._expected
        if _global_generators() != before:
            raise component.fault("drew from a global random generator. Use run.rng")
        if _trace(self._evolve(threads=2)) != expected:
            advice = "Draw from run.rng, and keep what changes in run.state"
            raise component.fault(f"gave two results for one seed. {advice}")
        if component.kind == "solution":
            advanced(evolution := self._evolve(), GENERATIONS // 2).result()
            if _trace(evolution) != expected:
                raise component.fault("changed the run, or drew from run.rng, when asked early")

    def toml(self) -> None:
        """Once it is registered, it is read back from TOML as it was."""
        component, shelves = self.component, Catalogue.current().shelves.values()
        registered = [entry.build for shelf in shelves for entry in shelf.values()]
        classes = dict.fromkeys(map(type, nested(component)))
        plugins = [_plugin_of(kind) for kind in classes if kind not in registered]
        try:
            with Catalogue.including(plugins).active():
                written = tomllib.loads(tomli_w.dumps(component.describe()))
                read = type(component).model_validate(written)
        except (ValueError, TypeError) as error:
            raise component.fault(f"cannot be read back from TOML. {error}") from error
        if read != component:
            raise component.fault(f"came back from TOML as {read!r}")

    def pickle(self) -> None:
        """It can be sent to the workers of a study."""
        try:
            copy = cloudpickle.loads(cloudpickle.dumps(self.component))
        except Exception as error:
            raise self.component.fault(f"cannot be pickled: {error}") from error
        if copy.describe() != self.component.describe():
            raise self.component.fault(f"came back from pickle as {copy!r}")

    def checkpoint(self) -> None:
        """A run that is stopped and resumed goes on as one that was not."""
        with TemporaryDirectory() as folder:
            path = Path(folder, "checkpoint")
            advanced(self._evolve(checkpoint=path), GENERATIONS // 2)
            if _trace(self._evolve(checkpoint=path)) != self._expected:
                advice = "Keep what it remembers in run.state"
                raise self.component.fault(f"went another way after a checkpoint. {advice}")

    def balance(self) -> None:
        """A `Move` leaves the exact posterior as it is, at any temperature."""
        if isinstance(self.component, Move):
            check_balance(self.component)

    def _evolve(self, threads: int = 1, **options: Any) -> Evolution:
        return evolve(self.data, self.recipe, threads=threads, **options)

    @cached_property
    def _expected(self) -> list[Any]:
        return _trace(self._evolve())


CHECKS: dict[str, Callable[[Trial], None]] = {
    name: getattr(Trial, name)
    for name in ("validity", "knowledge", "seed", "toml", "pickle", "checkpoint", "balance")
}
"""By name: `validity`, `knowledge`, `seed`, `toml`, `pickle`, `checkpoint`, `balance`."""


def advanced(evolution: Evolution, until: int = GENERATIONS) -> Run:
    """Run up to a generation, or to the end if that comes first."""
    for run in evolution:
        if run.generation >= until:
            break
    return evolution.run


def _trace(evolution: Evolution) -> list[Any]:
    """What must not differ between two runs: the history but for its times, genomes and graph."""
    run = advanced(evolution)
    history = [repr({**row, "seconds": 0}) for row in run.history]
    return [history, [member.genome for member in run.population], run.result().arcs]


def _contents(component: Component) -> str:
    return repr((component.describe(), component.__pydantic_private__))


def _global_generators() -> Any:
    return random.getstate(), cloudpickle.dumps(np.random.get_state(legacy=False))  # noqa: NPY002


def _plugin_of(kind: type[Component]) -> object:
    return type(kind.__name__, (), {SHELVES[kind.kind]: hookimpl(lambda self: [kind])})()
