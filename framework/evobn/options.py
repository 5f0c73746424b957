"""Validated, frozen options whose errors read like sentences."""

from typing import Any, Self, get_args

from pydantic import BaseModel, ConfigDict, ValidationError

from evobn.errors import EvobnError, RecipeError, unknown

NONE = "none"
"""How TOML and the command line, which have no null, spell `None`."""


class Options(BaseModel):
    """A frozen pydantic model that refuses unknown fields."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        arbitrary_types_allowed=True,
        defer_build=True,
    )

    def __init__(self, /, **fields: Any) -> None:
        known = type(self).model_fields
        for key, value in fields.items():
            if key not in known:
                raise RecipeError(self._subject() + unknown("option", key, known))
            if _spells_none(value, known[key].annotation):
                fields[key] = None
        try:
            super().__init__(**fields)
        except ValidationError as error:
            raise explained(error, self._subject()) from None

    def replace(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed."""
        return type(self)(**{**dict(self), **changes})

    @classmethod
    def _subject(cls) -> str:
        """How this model's error messages begin."""
        return ""


def explained(error: ValidationError, subject: str) -> ValueError:
    """Turn pydantic's first complaint into one of evobn's errors."""
    first = error.errors()[0]
    cause = first.get("ctx", {}).get("error")
    if isinstance(cause, EvobnError):
        return cause
    if isinstance(cause, ValueError):
        return RecipeError(f"{subject}{cause}")
    field = first["loc"][0] if first["loc"] else "value"
    if first["type"].startswith("missing"):
        return RecipeError(f"{subject}Option {field!r} is required.")
    return RecipeError(f"{subject}Option {field!r} is {first['input']!r}. {first['msg']}.")


def _spells_none(value: object, annotation: object) -> bool:
    choices = get_args(annotation)
    return isinstance(value, str) and value == NONE and type(None) in choices and str not in choices
