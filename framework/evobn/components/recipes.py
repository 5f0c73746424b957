"""A whole algorithm, as a choice of components."""

import inspect
import os
import tomllib
from collections.abc import Iterable, Iterator
from typing import Any, Literal, Self, cast

import tomli_w
from pydantic import (
    ConfigDict,
    Field,
    NonNegativeInt,
    ValidationError,
    field_validator,
    model_validator,
    validate_call,
)

from evobn import defaults
from evobn.components.base import Component, component_of, described_fields, glossed
from evobn.components.catalogue import Catalogue
from evobn.components.completions import Completion
from evobn.components.edits import rebased, with_field
from evobn.components.fitness import Fitness, Objective
from evobn.components.operators import Operator
from evobn.components.representations import Dags, Representation
from evobn.components.run import Run
from evobn.components.scores import DecomposableScore, Listed
from evobn.components.solutions import BestEver, Solution
from evobn.components.starts import Beginning, Start, cannot_seed, start_from
from evobn.components.stop_rules import Stop, StopRule
from evobn.data.dataset import Dataset
from evobn.errors import EvobnError, PluginError, RecipeError, unknown
from evobn.files import PathLike, read_text
from evobn.options import Options, explained
from evobn.scoring.local_scores import scores_in

FORMAT = 1


def score_of(given: Any = None) -> DecomposableScore:
    """A score from its name, its description or itself; the default one from `None`.

    Args:
        given: The name, the description as a dict, the score, or local scores or their file.
    """
    if listed := scores_in(given):
        return Listed(scores=listed)
    given = defaults.SCORE if given is None else given
    return component_of(DecomposableScore, given, "a decomposable score")


class Recipe(Options):
    """A generation passes the population through `vary`, then all through `survive`."""

    name: str = "custom"
    """What results and studies call it."""
    representation: Representation = Field(default_factory=Dags)
    """The kind of genome, and how one becomes a graph."""
    fitness: Fitness = Field(default_factory=score_of)
    """What scores the genomes: a score, a test, or a plain function."""
    population: NonNegativeInt = Field(50, le=1_000_000)
    """How many individuals the search keeps."""
    start: Start | None = None
    """What seeds the population or narrows the search. Graphs or a recipe also serve."""
    vary: tuple[Operator, ...] = ()
    """The operators that make children from the population, in order."""
    survive: tuple[Operator, ...] = Field((defaults.SURVIVAL,), validate_default=True)
    """The operators that pick the next population from parents and children, in order."""
    solution: Solution = Field(default_factory=BestEver)
    """How the final graph is read off the run."""
    completion: Completion | None = None
    """How holes are dealt with. `None` picks the default scheme if the table has holes and the
    fitness needs one."""
    stop: StopRule = Field(default_factory=lambda: Stop(generations=100))
    """When the search ends."""

    _call: tuple[Any, dict[str, Any]] | None = None
    """The function that built it and its arguments, so that these can be set again."""

    def parts(self) -> Iterator[Component]:
        """Every component, nested ones too."""
        before = (self.representation, self.fitness, self.start, *self.vary, *self.survive)
        for component in (*before, self.solution, self.completion, self.stop):
            if component is not None:
                yield from component.parts()

    def set(self, path: str, value: Any) -> Self:
        """A copy with one setting changed, such as `mutation`, `generations` or `vary.1.rate`.

        Args:
            path: The setting's name, or its dotted path.
            value: Its new value.
        """
        return cast(Self, recipe(self, **{path: value}))

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some fields changed."""
        kept = {key: value for key, value in self if key != "fitness" or self.names_its_fitness}
        changed = type(self)(**kept | changes)
        changed._call = self._call
        return changed

    @property
    def names_its_fitness(self) -> bool:
        """Whether it was given one. If not, inside another run it searches by that run's score."""
        return "fitness" in self.model_fields_set

    def for_data(self, data: Dataset) -> Self:
        """The recipe with the fitness that suits this table."""
        fitness = self.fitness.for_data(data)
        return self if fitness is self.fitness else self.replace(fitness=fitness)

    def describe(self) -> dict[str, Any]:
        """The recipe as plain data."""
        return described_fields(self)

    def in_words(self) -> str:
        """For a report's methods: what its function says of itself, and what was changed since."""
        if self._call is None:
            return f"“{self.name}”"
        build, arguments = self._call
        now, then = self.describe(), _call(build, self.name, arguments).describe()
        changed = [key for key in now | then if key != "fitness" and now.get(key) != then.get(key)]
        plain = {key: x for key, x in arguments.items() if isinstance(x, str | int | float)}
        words = glossed(self.name, build, plain)
        return f"{words}, with changes to its {', '.join(changed)}" if changed else words

    def describe_as_part(self) -> dict[str, Any]:
        """The same inside a component, where a fitness that it does not name must stay unnamed."""
        return {
            k: v for k, v in self.describe().items() if k != "fitness" or self.names_its_fitness
        }

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Recipe) and dict(self) == dict(other)

    def __hash__(self) -> int:
        return hash(tuple(self))

    def to_toml(self) -> str:
        """The recipe as a file to edit."""
        return tomli_w.dumps({"format": FORMAT, **self.describe()})

    @classmethod
    def from_toml(cls, text: str, plugins: Iterable[Any] = ()) -> Self:
        """Read a recipe. It can name only components that are registered.

        Args:
            text: The file's contents.
        """
        try:
            fields = tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise RecipeError(f"The recipe is not valid TOML: {error}.") from None
        if (version := fields.pop("format", FORMAT)) != FORMAT:
            raise RecipeError(f"The recipe has format {version!r}, and this evobn reads {FORMAT}.")
        with Catalogue.including(plugins).active():
            return cls(**fields)

    def _repr_html_(self) -> str:
        from evobn.drawing.notebook import recipe_html

        return recipe_html(self)

    @model_validator(mode="wrap")
    @classmethod
    def _look_up(cls, given: Any, validate: Any) -> Any:
        """Let a name stand for a recipe, in any component's field."""
        return validate(recipe(given) if isinstance(given, str) else given)

    @field_validator("fitness", mode="before")
    @classmethod
    def _wrap_function(cls, fitness: Any) -> Any:
        is_function = callable(fitness) and not isinstance(fitness, type | Component)
        return Objective(function=fitness) if is_function else fitness

    @field_validator("vary", "survive", mode="before")
    @classmethod
    def _allow_one_step(cls, steps: Any) -> Any:
        return (steps,) if isinstance(steps, str | dict | Component) else steps

    @field_validator("start", mode="before")
    @classmethod
    def _wrap_start(cls, start: Any) -> Any:
        if start is None or isinstance(start, Start | dict):
            return start
        if isinstance(start, Recipe | str):
            return FromRecipe(recipe=start)
        return start_from(start)

    @model_validator(mode="after")
    def _refuse_conflicts(self) -> Self:
        for part in self.parts():
            if reason := part.conflict(self):
                raise RecipeError(f"The {part.kind} {part.name!r} does not fit: {reason}.")
        return self


PLAIN_SETTINGS = (*Recipe.model_fields, *Stop.model_fields)


class FromRecipe(Start):
    """Run another recipe first, to seed the population or to limit the parents."""

    recipe: Recipe
    """A recipe, or its name."""
    use: Literal["seed", "skeleton"] = "seed"
    """Whether its graph joins the first population, or only its edges may become arcs."""

    def __init__(self, recipe: Any, use: str = "seed") -> None:
        super().__init__(**{"recipe": recipe, "use": use})

    def begin(self, run: Run) -> Beginning:
        """Give the first recipe half of the time, or the budget, that is left."""
        found = run.solve_with(self.recipe, time_share=0.5).dag
        if self.use == "seed":
            return Beginning(seeds=(found,))
        return Beginning(allowed=found.matrix() | found.matrix().T)

    def conflict(self, recipe: Recipe) -> str | None:
        """A seed needs genomes that can be made from a graph."""
        return cannot_seed(recipe) if self.use == "seed" else None


def recipe(
    source: Recipe | PathLike = defaults.RECIPE, /, plugins: Iterable[Any] = (), **settings: Any
) -> Recipe:
    """Build a named recipe, or read one from a `.toml` file, and change its settings.

    Args:
        source: A recipe's name, a `.toml` file or a `Recipe`.
        settings: Parameters of the named recipe, fields of `Recipe`, limits of `Stop`, or dotted
            paths such as `vary.1.rate`.
    """
    with Catalogue.including(plugins).active() as catalogue:
        parameters = _parameters(source)
        arguments = {key: value for key, value in settings.items() if key in parameters}
        if isinstance(source, Recipe):
            built = _called_again(source, arguments) if arguments else source
            # The user may have changed these since, so they are also set directly.
            parameters = [key for key in parameters if key not in PLAIN_SETTINGS]
        elif isinstance(source, os.PathLike) or str(source).lower().endswith(".toml"):
            built = Recipe.from_toml(read_text(source))
        else:
            built = _call(catalogue.find("recipe", source), source, arguments)

        known = setting_names(source)
        for key in settings:
            if key.partition(".")[0] not in known:
                raise RecipeError(f"In {built.name!r}: " + unknown("option", key, known))
        # Whole fields change together, since a new representation needs new operators.
        fields = {k: v for k, v in settings.items() if k in Recipe.model_fields.keys() - parameters}
        built = built.replace(**fields) if fields else built
        for key, value in settings.items():
            if key not in parameters and key not in fields:
                path = f"stop.{key}" if key in Stop.model_fields else key
                built = with_field(built, path.split("."), value)
        return built


def recipe_with_score(
    source: Recipe | PathLike, score: DecomposableScore | None, settings: dict[str, Any]
) -> Recipe:
    """The recipe with the user's score in place of its own, which `fitness.…` settings then tune.

    Another kind of fitness keeps its place.
    """
    tuning = {key: value for key, value in settings.items() if key.startswith("fitness.")}
    built = recipe(source, **{key: settings[key] for key in settings if key not in tuning})
    if score and isinstance(built.fitness, DecomposableScore):
        built = built.replace(fitness=score)
    return recipe(built, **tuning)


def setting_names(source: Recipe | PathLike) -> list[str]:
    """The settings that `recipe` takes for this source, dotted paths apart."""
    return [*_parameters(source), *PLAIN_SETTINGS]


def _parameters(source: Recipe | PathLike) -> list[str]:
    """Those of the function that builds a named recipe, or that built this one."""
    named = Catalogue.current().shelves["recipe"].get(source) if isinstance(source, str) else None
    call = source._call if isinstance(source, Recipe) else named
    return list(inspect.signature(call[0]).parameters) if call else []


def _called_again(edited: Recipe, arguments: dict[str, Any]) -> Recipe:
    """Change what these arguments of its function change, and keep the user's other edits."""
    build, earlier = cast(tuple[Any, dict[str, Any]], edited._call)
    before, after = (_call(build, edited.name, given) for given in (earlier, earlier | arguments))
    changed: Recipe = rebased(edited, before, after).replace()
    changed._call = after._call
    return changed


def _call(build: Any, name: str, arguments: dict[str, Any]) -> Recipe:
    """Call a recipe function, with its arguments checked against its annotations."""
    checking = validate_call(config=ConfigDict(arbitrary_types_allowed=True))
    try:
        built = (checking(build) if arguments else build)(**arguments)
    except ValidationError as error:
        raise explained(error, f"In {name!r}: ") from None
    except EvobnError:
        raise
    except Exception as error:
        raise PluginError(f"The recipe {name!r} raised {type(error).__name__}: {error}") from error
    if not isinstance(built, Recipe):
        raise PluginError(f"The recipe {name!r} returned {built!r:.60}, which is not a Recipe.")
    named = built.replace(name=name)
    named._call = build, arguments
    return named
