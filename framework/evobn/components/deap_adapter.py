"""Plain DEAP operators as evobn operators."""

from __future__ import annotations

import inspect
import random
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, Literal, Self

import numpy as np
from deap import tools
from numpy.random.mtrand import get_bit_generator, set_bit_generator
from pydantic import Field, model_validator

from evobn.components.individual import Individual
from evobn.components.operators import Operator, Probability
from evobn.components.run import Run
from evobn.errors import RecipeError, unknown

Role = Literal["select", "mutate", "mate"]
ROLES: dict[str, Role] = {"sel": "select", "mut": "mutate", "cx": "mate", "mate": "mate"}

_INDEPENDENT = ("bits", "integers", "reals")
_ANY = (*_INDEPENDENT, "permutation")
GENES = {
    "cxBlend": ("reals",),
    "cxOnePoint": _INDEPENDENT,
    "cxOrdered": ("permutation",),
    "cxPartialyMatched": ("permutation",),
    "cxSimulatedBinary": ("reals",),
    "cxSimulatedBinaryBounded": ("reals",),
    "cxTwoPoint": _INDEPENDENT,
    "cxUniform": _INDEPENDENT,
    "cxUniformPartialyMatched": ("permutation",),
    "mutFlipBit": ("bits",),
    "mutGaussian": ("reals",),
    "mutInversion": _ANY,
    "mutPolynomialBounded": ("reals",),
    "mutShuffleIndexes": _ANY,
    "mutUniformInt": ("bits", "integers"),
}
"""What the lists must hold for each of DEAP's mutations and crossovers to make sense."""
CUTTERS = ("cxOnePoint", "cxOrdered", "cxPartialyMatched", "cxTwoPoint", "mutShuffleIndexes")
"""These raise on a single gene, which they could not change anyway."""
WHEELS = ("selRoulette", "selStochasticUniversalSampling")
SELECTIONS = {name for name in dir(tools) if re.match("sel[A-Z]", name)}
SELECTIONS -= {"selDoubleTournament", "selNSGA3WithMemory"}
TOOLS = {name: getattr(tools, name) for name in (*GENES, *sorted(SELECTIONS))}
"""All that a file can name. DEAP's others need strategies, memory or genomes of varying length."""

_global_generators = threading.RLock()


@contextmanager
def seeded_globals(rng: np.random.Generator) -> Iterator[None]:
    """Seed the global generators that DEAP draws from, and give the caller's state back after."""
    with _global_generators:
        python_state, numpy_generator = random.getstate(), get_bit_generator()
        # Beside its generator, NumPy keeps the second of each two normal draws.
        numpy_state = np.random.get_state(legacy=False)  # noqa: NPY002
        random.seed(int(rng.integers(1 << 62)))
        set_bit_generator(rng.bit_generator)
        try:
            yield
        finally:
            random.setstate(python_state)
            set_bit_generator(numpy_generator)
            np.random.set_state(numpy_state)  # noqa: NPY002


class _NameOfFunction:
    """The class is `deap`, and an instance goes by its function's name in errors and tallies."""

    def __get__(self, adapter: Deap | None, owner: type) -> str:
        return getattr(adapter and adapter.function, "__name__", "deap")


class Deap(Operator):
    """A DEAP selection, mutation or crossover, as in `Deap(tools.selTournament, tournsize=3)`."""

    name: ClassVar[Any] = _NameOfFunction()

    function: Callable[..., Any]
    """An operator of `deap.tools` or its name, or any function that is called as those are."""
    role: Role
    """`select`, `mutate` or `mate`. A name that begins with sel, mut or cx implies it."""
    rate: Probability = 1.0
    """The share of individuals that a mutation changes, or of pairs that a crossover mixes."""
    arguments: dict[str, Any] = Field(default_factory=dict)
    """The function's keyword arguments, which may also be given directly."""

    def __init__(self, function: Any = None, **given: Any) -> None:
        fields = {key: given.pop(key) for key in type(self).model_fields if key in given}
        arguments = fields.pop("arguments", {})
        if not isinstance(arguments, dict):
            raise RecipeError(f"In 'deap': Option 'arguments' is {arguments!r}, and not a table.")
        arguments = arguments | given
        while isinstance(function, partial) and not function.args:  # as a toolbox registers it
            fields = _implied_role(function) | fields
            function, arguments = function.func, function.keywords | arguments
        function = _looked_up(function)
        if function in TOOLS.values():
            # As lists they survive TOML, and DEAP does not take an array for a sequence.
            arguments = {key: np.array(value, object).tolist() for key, value in arguments.items()}
        fields |= {"function": function, "arguments": arguments}
        super().__init__(**_implied_role(function) | fields)

    def __call__(self, individuals: list[Individual], run: Run) -> list[Individual]:
        """Hand the function copies, which it may change in place as DEAP's do."""
        if not individuals:
            return []
        if self.role == "select":
            return self._select(run.evaluate(individuals), run)
        return self._vary(individuals, run)

    def conflict(self, recipe: Any) -> str | None:
        """A mutation or crossover needs genomes that are lists of the right kind."""
        if self._tool == "selTournamentDCD" and self.arguments.get("k", recipe.population) % 4:
            return "it picks individuals by fours, so the population must be a multiple of 4"
        needed, representation = GENES.get(self._tool, _ANY), recipe.representation
        if self.role == "select" or representation.genes in needed:
            return None
        return (
            f"it works on genes that are {' or '.join(needed)}, and the representation "
            f"{representation.name!r} declares genes = {representation.genes!r}"
        )

    def describe(self) -> dict[str, Any]:
        """An operator of `deap.tools` is saved by name."""
        by_name = {"function": self.name} if self.function in TOOLS.values() else {}
        return super().describe() | {"name": "deap"} | by_name

    @property
    def toolbox_name(self) -> str | None:  # type: ignore[override]
        """Its role."""
        return self.role

    @property
    def _tool(self) -> str:
        """The function's name if it is DEAP's own, decorated or not, or else nothing."""
        return self.name if TOOLS.get(self.name) is inspect.unwrap(self.function) else ""

    def _select(self, individuals: list[Individual], run: Run) -> list[Individual]:
        copies = _on_wheel(individuals) if self._tool in WHEELS else [i.copy() for i in individuals]
        originals = dict(zip(copies, individuals, strict=True))
        arguments = dict(self.arguments)
        count = arguments.pop("k", run.places(individuals))
        if self._tool == "selTournamentDCD":
            for front in tools.sortNondominated(copies, len(copies)):
                tools.emo.assignCrowdingDist(front)
        if self._tool == "selNSGA3":
            arguments["ref_points"] = np.array(arguments["ref_points"])
        with seeded_globals(run.rng):
            chosen = list(self.function(copies, count, **arguments))
        if not all(isinstance(one, Individual) and one in originals for one in chosen):
            raise self.fault("returned something other than the individuals that it was given")
        return [originals[one] for one in chosen]

    def _vary(self, individuals: list[Individual], run: Run) -> list[Individual]:
        representation, children = run.recipe.representation, list(individuals)
        size = self._parents
        (groups,) = (run.rng.random(len(individuals) // size) < self.rate).nonzero()
        with seeded_globals(run.rng):
            for first in (size * groups).tolist():
                run.clock.check()
                parents = individuals[first : first + size]
                lists = [representation.to_genes(parent.genome, run) for parent in parents]
                if len(lists[0]) < 2 and self._tool in CUTTERS:
                    continue
                changed = self.function(*lists, **self.arguments)
                if not isinstance(changed, tuple | list) or len(changed) != size:
                    raise self.fault(f"returned {changed!r:.60}, not a tuple of {size} individuals")
                for place, genes in enumerate(changed, first):
                    genome = representation.from_genes(list(genes), run)
                    if genome != children[place].genome:
                        children[place] = children[place].child(genome, *parents)
        return children

    @property
    def _parents(self) -> int:
        return 1 if self.role == "mutate" else 2

    @model_validator(mode="after")
    def _check_call(self) -> Self:
        """Refuse now what would fail, or be ignored, at the first call."""
        subject, signature = f"In {self.name!r}: ", inspect.signature(self.function)
        arguments = dict(self.arguments)
        if self.role == "select":
            if not isinstance(count := arguments.pop("k", 1), int) or count < 1:
                raise RecipeError(f"{subject}Option 'k' is {count!r}, and not a positive integer.")
            if self.rate != 1:
                raise RecipeError(f"{subject}A selection has no rate.")
        if self._tool and _implied_role(self.function) != {"role": self.role}:
            raise RecipeError(f"{subject}Its role is not to {self.role}.")
        takes_any = any(p.kind is p.VAR_KEYWORD for p in signature.parameters.values())
        for key in arguments:
            if key not in signature.parameters and not takes_any:
                known = [*list(signature.parameters)[self._parents :], "rate", "role"]
                raise RecipeError(subject + unknown("option", key, known))
        try:
            signature.bind(*range(self._parents), **arguments)
        except TypeError as error:
            raise RecipeError(f"{subject}It cannot be called to {self.role}: {error}.") from None
        if self._tool and "fit_attr" in arguments:
            raise RecipeError(f"{subject}It selects by `fitness` alone, so leave out 'fit_attr'.")
        return self


def _looked_up(function: Any) -> Any:
    """Turn a name into its function, and refuse those of DEAP's that cannot work here."""
    if function is None:
        raise RecipeError("In 'deap': Option 'function' is required.")
    name = function
    if callable(function):
        name = getattr(function, "__name__", type(function).__name__)
        if getattr(tools, name, None) not in (function, type(function)):
            return function
    if isinstance(name, str) and name in TOOLS:
        return TOOLS[name]
    if name in dir(tools):
        raise RecipeError(f"{name!r} is not among the DEAP operators that can work in evobn.")
    raise RecipeError(unknown("DEAP operator", name, TOOLS))


def _implied_role(function: Any) -> dict[str, Any]:
    name = getattr(function, "__name__", "")
    return next(({"role": role} for start, role in ROLES.items() if name.startswith(start)), {})


def _on_wheel(individuals: list[Individual]) -> list[Individual]:
    """Copies whose fitness is a slice of a wheel, which a negative log score cannot be."""
    fitness = np.array([individual.fitness.wvalues[0] for individual in individuals])
    slices = fitness if (np.isfinite(fitness) & (fitness > 0)).all() else wheel_slices(fitness)
    return [one.ranked(size) for one, size in zip(individuals, slices.tolist(), strict=True)]


def wheel_slices(fitness: np.ndarray) -> np.ndarray:
    """Positive sizes for a roulette wheel: each fitness, measured from a little below the worst.

    Args:
        fitness: One value for each individual, of any sign.
    """
    finite = fitness[np.isfinite(fitness)].tolist() or [0.0]
    lead = fitness.clip(min(finite), max(finite)) - min(finite)
    return lead + (lead.max() or 1) / len(lead)
