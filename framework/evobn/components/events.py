"""Calls the hooks that watch a run, and names the plugin whose hook fails."""

from collections.abc import Callable, Generator
from typing import Any

from pluggy import HookImpl

from evobn.errors import PluginError, notify, raised

Watching = Generator[Any, Any, Any]


def guard(listener: HookImpl, event: str, is_installed: bool) -> None:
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

    def wrapper(*arguments: Any) -> Watching:
        has_yielded = False
        try:
            steps = function(*arguments)
            next(steps)
            has_yielded = True
            return (yield from _resumed(steps))
        except PluginError:  # that of a hook inside it
            raise
        except Exception as error:
            report(error)
        return [] if has_yielded else (yield)

    is_wrapper = listener.wrapper or listener.hookwrapper
    listener.function = wrapper if is_wrapper else plain  # type: ignore[misc]


def _resumed(steps: Watching) -> Watching:
    """Let the inner hooks run, then hand their outcome to a wrapper that waits at its `yield`."""
    try:
        try:
            outcome = yield
        except Exception as error:
            steps.throw(error)
        else:
            steps.send(outcome)
    except StopIteration as end:
        return end.value
    raise RuntimeError("it yields more than once")
