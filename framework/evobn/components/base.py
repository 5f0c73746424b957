"""What all components have in common."""

from __future__ import annotations

import inspect
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar, TypeVar

from pydantic import BaseModel, ValidationError, model_validator

from evobn.components.catalogue import Catalogue
from evobn.data.dataset import Dataset
from evobn.errors import PluginError, RecipeError, raised
from evobn.options import NONE, Options


class Component(Options):
    """A part of a recipe. Its fields are its validation, its help text and its saved form.

    A component never changes. What changes during a run lives in `run.state`.
    """

    name: ClassVar[str]
    """Unless a class sets it, `ReverseArcs` is named `reverse-arcs`."""
    kind: ClassVar[str]
    """The shelf of the catalogue that holds it."""
    genome: ClassVar[type | tuple[type, ...]] = object
    """The genomes that it works on."""
    needs_representation: ClassVar[Any] = None
    """A class of representation, if it asks more of one than its genomes."""

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "name" not in cls.__dict__:
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "-", cls.__name__).lower()

    @classmethod
    def __pydantic_init_subclass__(cls, **options: Any) -> None:
        for key in sorted({"name", "genome"} & cls.model_fields.keys()):
            raise PluginError(f"In {cls.__name__}, write `{key} = ...` with no annotation.")
        for kind in cls.genome if isinstance(cls.genome, tuple) else (cls.genome,):
            if not isinstance(kind, type) or issubclass(kind, Component):
                raise PluginError(
                    f"In {cls.__name__}, `genome` must be a class of genomes, such as evobn.Dag."
                )

    def __setattr__(self, key: str, value: Any) -> None:
        if not key.startswith("_"):
            raise self.fault(
                f"cannot set {key!r}. Declare a parameter as an annotated field, change it with "
                "replace(), and keep what changes during a run in run.state"
            )
        super().__setattr__(key, value)

    def conflict(self, recipe: Any) -> str | None:
        """Say why this component cannot work in `recipe`, naming the part that is in its way."""
        representation = recipe.representation
        if (needed := self.needs_representation) and not isinstance(representation, needed):
            return f"it needs the representation {needed.name!r}, not {representation.name!r}"
        if issubclass(representation.genome, self.genome):
            return None
        return (
            f"it works on {genome_names(self.genome)} genomes, and the representation "
            f"{representation.name!r} makes {genome_names(representation.genome)} genomes"
        )

    def check_data(self, data: Dataset) -> None:
        """Raise an `EvobnError`, before the search, if this component cannot work on the table."""

    def parts(self) -> Iterator[Component]:
        """This component, and those nested in its fields."""
        yield self
        for _, value in self:
            for part in value if isinstance(value, tuple | list) else (value,):
                if isinstance(part, Component):
                    yield from part.parts()

    def describe(self) -> dict[str, Any]:
        """The name and fields as plain data, from which a registered component can be rebuilt."""
        return {"name": self.name, **described_fields(self)}

    def in_words(self) -> str:
        """For a report's methods: its name, its docstring's first sentence and its numbers."""
        settings = {
            key: value.in_words() if isinstance(value, Component) else value
            for key, value in self
            if isinstance(value, Component | int | float)
        }
        return glossed(self.name, type(self), settings)

    def upgraded(self, saved: dict[str, Any], version: int) -> dict[str, Any]:
        """What an earlier checkpoint says of the component in its place, as it would be put now.

        A new field with a default needs nothing here. If a fitness changes it, the saved
        population is scored anew.

        Args:
            saved: What `describe` gave then.
            version: The checkpoint's format.
        """
        return saved

    def revised_fields(self, saved: dict[str, Any], recipe: Any, version: int) -> list[str]:
        """The fields in which an earlier checkpoint's recipe is this one's before a revision.

        The run then resumes with those fields as they were.

        Args:
            saved: What the recipe's `describe` gave then.
            version: The checkpoint's format.
        """
        return []

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Turn an exception raised inside into an error that names this component."""
        try:
            yield
        except (PluginError, RecipeError, MemoryError):
            raise
        except Exception as error:
            raise self.fault(f"raised {raised(error)}") from error

    def fault(self, what: str) -> PluginError:
        """An error that says what this component did wrong.

        Args:
            what: The rest of a sentence that begins with the component's name.
        """
        return PluginError(f"The {self.kind} {self.name!r} {what}".removesuffix(".") + ".")

    @classmethod
    def _subject(cls) -> str:
        return f"In {cls.name!r}: "

    @model_validator(mode="wrap")
    @classmethod
    def _look_up(cls, value: Any, validate: Any) -> Any:
        """Let a name, or a mapping with a `name`, stand for a registered component."""
        if isinstance(value, type) and issubclass(value, Component):
            raise RecipeError(f"{value.__name__} is a class. Write {value.__name__}().")
        if inspect.isroutine(value):
            raise RecipeError(
                f"{value.__name__} is a function. Make it the method of a subclass of "
                f"evobn.{cls.__name__}."
            )
        if isinstance(value, str):
            value = {"name": value}
        if isinstance(value, dict) and "name" in value:
            fields = {key: field for key, field in value.items() if key != "name"}
            value = Catalogue.current().find(cls.kind, value["name"])(**fields)
        return validate(value)


Kind = TypeVar("Kind", bound=Component)


def component_of(kind: type[Kind], given: Any, what: str) -> Kind:
    """A component of a kind, which errors call `what`, from its name, its description or itself."""
    try:
        return kind.model_validate(given)
    except ValidationError as error:
        cause = error.errors()[0].get("ctx", {}).get("error")
        raise RecipeError(str(cause or f"{given!r} is not {what}.")) from None


def nested(value: Any) -> Iterator[Component]:
    """Every component inside a value, at any depth, those of inner recipes too."""
    if isinstance(value, Component):
        yield value
    members = dict(value).values() if isinstance(value, Options) else value
    for member in members if isinstance(value, Options | tuple | list) else ():
        yield from nested(member)


def glossed(name: str, source: Any, settings: dict[str, Any]) -> str:
    """Such as `bdeu (The Dirichlet score; ess = 1)`, from the docstring of `source`."""
    sentence = re.split(r"\.(?:\s|$)", source.__doc__ or "")[0].replace("`", "")
    values = ", ".join(f"{key} = {value}" for key, value in settings.items())
    gloss = "; ".join(filter(None, [" ".join(sentence.split()), values]))
    return f"“{name}” ({gloss})" if gloss else f"“{name}”"


def genome_names(genome: type | tuple[type, ...]) -> str:
    """Name the genome types that a component declares."""
    kinds = genome if isinstance(genome, tuple) else (genome,)
    return " or ".join("any" if kind is object else kind.__name__ for kind in kinds)


def described_fields(model: BaseModel) -> dict[str, Any]:
    """A model's fields as plain data. TOML has no null, so a `None` is left out or spelt out."""
    fields = type(model).model_fields
    return {
        key: _described(value)
        for key, value in model
        if value is not None or fields[key].default is not None
    }


def _described(value: Any) -> Any:
    if isinstance(value, BaseModel):
        describe = getattr(value, "describe_as_part", getattr(value, "describe", None))
        return describe() if describe else described_fields(value)
    if isinstance(value, tuple | list):
        return [_described(member) for member in value]
    if isinstance(value, dict):
        return {str(key): _described(member) for key, member in value.items()}
    if isinstance(value, str | int | float):
        return value
    if value is None:
        return NONE
    if hasattr(value, "tolist"):
        return value.tolist()
    # Code and other live objects are recorded by name, and are never rebuilt from it.
    return f"<{getattr(value, '__qualname__', type(value).__qualname__)}>"


def step_names(recipe: Any, role: str) -> str:
    """The names of a recipe's operators, with spaces between.

    Args:
        recipe: A `Recipe`, or what its `describe` gave.
        role: `vary` or `survive`.
    """
    described = recipe if isinstance(recipe, dict) else recipe.describe()
    return " ".join(step["name"] for step in described.get(role, ()))
