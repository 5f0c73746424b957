"""The components that plugins offer, by kind and name."""

from __future__ import annotations

import inspect
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from hashlib import sha256
from importlib.metadata import EntryPoint, entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, NamedTuple

import pluggy

from evobn.components import hooks
from evobn.components.hooks import guard
from evobn.errors import PluginError, RecipeError, raised, unknown

SHELVES = {
    "recipe": "register_recipes",
    "representation": "register_representations",
    "fitness": "register_fitness",
    "local model": "register_local_models",
    "operator": "register_operators",
    "trigger": "register_triggers",
    "solution": "register_solutions",
    "completion": "register_completions",
    "start": "register_starts",
    "stop rule": "register_stop_rules",
}
EVENTS = ("run_started", "generation_finished", "run_finished")
HOOKS = [*SHELVES.values(), *EVENTS]
FILE_MODULES = "evobn_plugin_"
"""How the name of a module that was made from a plugin file begins."""

_current: ContextVar[Catalogue | None] = ContextVar("catalogue", default=None)


class Entry(NamedTuple):
    """A component class or a recipe function, and the plugin that offers it."""

    build: Any
    plugin: str


class Catalogue:
    """The installed plugins' components, and those of `plugins`: modules, objects or `.py` files.

    A given plugin that is broken is an error. An installed one is only noted in `failures`.
    """

    def __init__(self, plugins: Iterable[Any] = ()) -> None:
        self.shelves: dict[str, dict[str, Entry]] = {kind: {} for kind in SHELVES}
        self.failures: list[str] = []
        self._manager = pluggy.PluginManager("evobn")
        self._manager.add_hookspecs(hooks)
        for entry_point in _entry_points():
            try:
                self._add(entry_point.name, entry_point, is_installed=True)
            except PluginError as error:
                self.failures.append(str(error))
        for plugin in plugins:
            self._add(plugin_name(plugin), plugin, is_installed=False)

    @classmethod
    def current(cls) -> Catalogue:
        """The catalogue in which names are looked up just now."""
        return _current.get() or _installed()

    @classmethod
    def including(cls, plugins: Iterable[Any]) -> Catalogue:
        """The installed plugins and `plugins`, or the current catalogue if none is given."""
        given = [plugins] if isinstance(plugins, str | os.PathLike) else list(plugins)
        return cls(given) if given else cls.current()

    @contextmanager
    def active(self) -> Iterator[Catalogue]:
        """Look names up in this catalogue, inside a `with` block."""
        token = _current.set(self)
        try:
            yield self
        finally:
            _current.reset(token)

    def find(self, kind: str, name: str) -> Any:
        """The component class, or recipe function, of that kind and name.

        Args:
            kind: Such as `recipe`, `operator` or `fitness`.
            name: The name that a recipe file would use.
        """
        shelf = self.shelves[kind]
        if not isinstance(name, str) or name not in shelf:
            raise RecipeError(" ".join([unknown(kind, name, shelf), *self.failures]))
        return shelf[name].build

    def announce(self, event: str, **arguments: Any) -> None:
        """Call each listener to `event`. One that is merely installed cannot break the run.

        Args:
            arguments: The hook's own.
        """
        getattr(self._manager.hook, event)(**arguments)

    def _add(self, name: str, source: Any, *, is_installed: bool) -> None:
        """Take all of a plugin or none of it."""
        plugin = None
        try:
            plugin = load_plugin(source)
            if self._manager.is_registered(plugin):
                return
            is_taken = self._manager.has_plugin(name)
            self._manager.register(plugin, f"{name} ({id(plugin):x})" if is_taken else name)
            self._check_hooks(plugin)
            offered = {kind: self._offered(plugin, kind) for kind in SHELVES}
        except (Exception, SystemExit) as error:
            if plugin is not None and self._manager.is_registered(plugin):
                self._manager.unregister(plugin)
            cause = error if isinstance(error, PluginError) else raised(error)
            raise PluginError(f"The plugin {name!r} failed to load. {cause}") from error
        for kind, builders in offered.items():
            self.shelves[kind] |= {key: Entry(build, name) for key, build in builders.items()}
        for event in EVENTS:
            for listener in self._implementations(plugin, event):
                guard(listener, event, is_installed)

    def _implementations(self, plugin: object, hook: str) -> list[pluggy.HookImpl]:
        everyone = getattr(self._manager.hook, hook).get_hookimpls()
        return [one for one in everyone if one.plugin is plugin]

    def _check_hooks(self, plugin: object) -> None:
        """Refuse a misspelt hook and a forgotten `@hookimpl`, which pluggy passes in silence."""
        implemented = [caller.name for caller in self._manager.get_hookcallers(plugin) or ()]
        for hook in implemented:
            if hook not in HOOKS:
                raise PluginError(unknown("hook", hook, HOOKS))
        for hook in HOOKS:
            if hook not in implemented and hasattr(plugin, hook):
                raise PluginError(f"Its {hook} lacks the decorator @evobn.hookimpl.")
        if not implemented:
            raise PluginError("It has no hook, such as register_operators, under @evobn.hookimpl.")

    def _offered(self, plugin: object, kind: str) -> dict[str, Any]:
        offered = {}
        for hook in self._implementations(plugin, SHELVES[kind]):
            if hook.wrapper or hook.hookwrapper:
                raise PluginError(f"{SHELVES[kind]} cannot be a wrapper. Only events can.")
            builders = hook.function()
            if not isinstance(builders, Iterable):
                raise PluginError(f"{SHELVES[kind]} must return a list.")
            for build in builders:
                _check_builder(build, kind)
                name = build.__name__.replace("_", "-") if kind == "recipe" else build.name
                if rival := self.shelves[kind].get(name):
                    raise PluginError(
                        f"The {kind} {name!r} belongs to the plugin {rival.plugin!r}."
                    )
                offered[name] = build
        return offered


def _check_builder(build: Any, kind: str) -> None:
    declared = getattr(build, "kind", "recipe")
    if not callable(build) or (declared != "recipe" and not isinstance(build, type)):
        why = "it takes classes and recipe functions, not instances"
    elif declared != kind:
        why = f"that is for {SHELVES.get(declared)}"
    elif inspect.isabstract(build):
        why = f"it lacks the method {min(build.__abstractmethods__)}"
    else:
        return
    name = getattr(build, "__name__", None) or repr(build)
    raise PluginError(f"{SHELVES[kind]} cannot register {name}: {why}.")


_installed = cache(Catalogue)


@cache
def _entry_points() -> list[EntryPoint]:
    """Built-in plugins come first, so that no other can take their names."""
    found = entry_points(group="evobn")
    built_in = ("evobn.", "evobn_plugins.")
    return sorted(found, key=lambda point: (not point.value.startswith(built_in), point.name))


def plugin_name(plugin: Any) -> str:
    """What messages call a plugin."""
    if isinstance(plugin, str | os.PathLike):
        return Path(plugin).name
    return str(getattr(plugin, "__name__", type(plugin).__name__))


def load_plugin(source: Any) -> object:
    """The object that holds a plugin's hooks."""
    # An entry point, but of another class once Dask has imported the importlib_metadata backport.
    if hasattr(source, "group") and hasattr(source, "load"):
        return source.load()
    if isinstance(source, str | os.PathLike):
        path = Path(source).resolve()
        return _import_file(path, path.read_bytes())
    return source


@cache
def _import_file(path: Path, source: bytes) -> object:
    """Import a file once for each version of its text, so that its classes stay the same."""
    name = f"{FILE_MODULES}{path.stem.replace('.', '_')}_{sha256(source).hexdigest()[:8]}"
    spec = spec_from_file_location(name, path)
    if spec is None:
        raise PluginError("It is not a .py file.")
    module = sys.modules[name] = module_from_spec(spec)
    exec(compile(source, path, "exec"), vars(module))  # noqa: S102
    return module
