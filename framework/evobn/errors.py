"""What evobn raises and warns of."""

import difflib
import traceback
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from types import CodeType


class EvobnError(ValueError):
    """Bad input. The message names the cause and the place."""


class DataError(EvobnError):
    """A table, or a question about one, cannot be used as given."""


class GraphError(EvobnError):
    """A graph, or the knowledge about one, is cyclic or contradicts itself."""


class RecipeError(EvobnError):
    """A recipe, a component or an option cannot work as given."""


class PluginError(EvobnError):
    """A plugin failed or broke its contract."""


class FileError(EvobnError):
    """A file cannot be read or written."""


class Notice(UserWarning):
    """Something that evobn decided, and that the user should know."""


def notify(message: str) -> None:
    """Tell the user, as a Python warning."""
    warnings.warn(message, Notice, stacklevel=3)


def raised(error: BaseException) -> str:
    """Quote an exception, with the last line of a plugin's own code that it passed through."""
    places = [
        f" ({_place_of(frame.f_code)}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if str(frame.f_globals.get("__name__")).startswith(("__main__", "evobn_"))
    ]
    return f"{type(error).__name__}{places[-1] if places else ''}: {error}"


def _place_of(code: CodeType) -> str:
    """Its file, or its function if it has none, as after cloudpickle has sent it to a worker."""
    return code.co_qualname if code.co_filename == "<dynamic-code>" else Path(code.co_filename).name


def nearest_to(name: object, valid: Iterable[object]) -> object:
    """The one that `name` may be a misspelling of, or None."""
    spelled = {str(candidate).lower(): candidate for candidate in valid}
    nearest = difflib.get_close_matches(str(name).lower(), spelled, n=1, cutoff=0.5)
    return spelled[nearest[0]] if nearest else None


def unknown(what: str, name: object, valid: Iterable[object]) -> str:
    """Say that `name` is no valid `what`, and offer the nearest name that is."""
    message, valid = f"Unknown {what} {name!r}.", list(valid)
    if (nearest := nearest_to(name, valid)) is not None:
        return f"{message} Did you mean {nearest!r}?"
    return f"{message} Choose from {listed(valid, 20)}." if valid else message


def listed(names: Iterable[object], most: int = 8, quote: Callable[[object], str] = repr) -> str:
    """Quote the first few names, and count the rest."""
    quoted = list(map(quote, names))
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
