"""The hooks that a plugin may implement, in the entry point group `evobn`, and their guard."""

from collections.abc import Callable, Generator, Iterable
from functools import partial
from typing import Any

import pluggy

from evobn.components.run import Run
from evobn.errors import PluginError, notify, raised

hookspec = pluggy.HookspecMarker("evobn")
hookimpl = pluggy.HookimplMarker("evobn")
"""The decorator that marks a function as one of a plugin's hooks, as pluggy documents."""


@hookspec
def register_representations() -> Iterable[type]:
    """Return kinds of genome."""


@hookspec
def register_fitness() -> Iterable[type]:
    """Return scores, independence tests and other kinds of fitness."""


@hookspec
def register_local_models() -> Iterable[type]:
    """Return families of models of one variable given its parents."""


@hookspec
def register_operators() -> Iterable[type]:
    """Return mutations, crossovers, selections and any other step of a generation."""


@hookspec
def register_triggers() -> Iterable[type]:
    """Return conditions for `When`."""


@hookspec
def register_solutions() -> Iterable[type]:
    """Return ways to turn a finished run into a graph."""


@hookspec
def register_completions() -> Iterable[type]:
    """Return ways to learn from a table with holes."""


@hookspec
def register_starts() -> Iterable[type]:
    """Return ways to seed or narrow a search."""


@hookspec
def register_stop_rules() -> Iterable[type]:
    """Return ways to end a search."""


@hookspec
def register_recipes() -> Iterable[Callable[..., Any]]:
    """Return functions that build recipes. `def my_ga(size=50)` is the recipe `my-ga`."""


@hookspec
def run_started(run: Run) -> None:
    """Watch a run before its first generation. Events must not change the run."""


@hookspec
def generation_finished(run: Run) -> None:
    """Watch a run after each generation, the initial population included."""


@hookspec
def run_finished(run: Run, result: Any) -> None:
    """Watch a run that has its result."""


def guard(listener: pluggy.HookImpl, event: str, is_installed: bool) -> None:
    """Make a hook's failure an error or, if its plugin is merely installed, a notice."""
    function: Callable[..., Any] = listener.function

    def report(error: Exception) -> None:
        message = f"The plugin {listener.plugin_name!r} failed in {event}: {raised(error)}."
        if not is_installed:
            raise PluginError(message) from error
        notify(message)

    def plain(*arguments: Any) -> Any:
        try:
            return function(*arguments)
        except Exception as error:
            return report(error)

    def wrapper(*arguments: Any) -> Generator[None, Any, Any]:
        try:
            next(steps := function(*arguments))
        except Exception as error:
            report(error)
            return (yield)
        try:
            resume = partial(steps.send, (yield))  # the inner hooks run here
        except Exception as error:
            resume = partial(steps.throw, error)
        try:
            resume()
            raise RuntimeError("it yields more than once")
        except StopIteration as end:
            return end.value
        except PluginError:  # that of a hook inside it
            raise
        except Exception as error:
            report(error)
        return []

    is_wrapper = listener.wrapper or listener.hookwrapper
    listener.function = wrapper if is_wrapper else plain  # type: ignore[misc]
