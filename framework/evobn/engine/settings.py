"""The options of a run that are not part of its recipe."""

import os
from collections.abc import Hashable
from pathlib import Path
from typing import Any, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from evobn.components.base import described_fields
from evobn.graphs.named import nodes_and_arcs
from evobn.options import Options

KNOWLEDGE = ("max_parents", "required", "forbidden", "tiers", "forbid_within")
"""The settings that say which graphs are allowed."""


class Settings(Options):
    """The keyword arguments of `learn` and `evolve`."""

    score: Any = None
    """A score's name or an instance, or local scores, in place of the recipe's."""
    start: Any = None
    """A graph, a list of graphs or a recipe to start from, in place of the recipe's."""
    seed: NonNegativeInt = 0
    """One seed gives one result, on any number of threads and in any order of columns."""
    time_limit: PositiveFloat | None = None
    """Seconds from the call. The search may end sooner by its own stop rule."""
    max_parents: NonNegativeInt | None = None
    """The most parents that a variable may have."""
    required: tuple[tuple[Any, Any], ...] = ()
    """Arcs, as (from, to), that the graph must have."""
    forbidden: tuple[tuple[Any, Any], ...] = ()
    """Arcs that it must not have. The opposite arc stays possible. With lags, `"x*"` here
    and in all other knowledge is the column `x` and all its lags."""
    tiers: tuple[tuple[Any, ...], ...] = ()
    """Groups of variables, earliest first. No arc points into an earlier tier."""
    forbid_within: tuple[tuple[Any, ...], ...] = ()
    """Tiers, or any other groups, whose members have no arcs among themselves."""
    threads: PositiveInt | None = Field(None, le=1024)
    """All cores by default. The result does not depend on it."""
    cache_megabytes: PositiveFloat = 256
    """The most memory that cached family scores may take."""
    plugins: tuple[Any, ...] = ()
    """Modules, objects or `.py` files with hooks, besides the installed plugins."""
    checkpoint: Path | None = None
    """A file that the run saves itself to, and resumes from if it is there."""

    def describe(self) -> dict[str, Any]:
        """What a result records. The score and start are in its recipe, and paths stay private."""
        return described_fields(self.replace(score=None, start=None, plugins=(), checkpoint=None))

    def without(self, name: Hashable) -> Self:
        """Without what it forbids to a column that has no arcs."""

        def others(group: tuple[Any, ...]) -> tuple[Any, ...]:
            return tuple(member for member in group if str(member) != str(name))

        return self.replace(
            forbidden=[arc for arc in self.forbidden if others(arc) == arc],
            tiers=list(map(others, self.tiers)),
            forbid_within=list(map(others, self.forbid_within)),
        )

    @field_validator("plugins", mode="before")
    @classmethod
    def _allow_one_file(cls, plugins: Any) -> Any:
        return (plugins,) if isinstance(plugins, str | os.PathLike) else plugins

    @field_validator("required", "forbidden", mode="before")
    @classmethod
    def _allow_any_graph(cls, arcs: Any) -> Any:
        return () if arcs is None else nodes_and_arcs(arcs)[1]

    @field_validator("forbid_within", mode="before")
    @classmethod
    def _allow_one_group(cls, groups: Any) -> Any:
        is_one = isinstance(groups, list | tuple) and all(isinstance(g, str | int) for g in groups)
        if is_one and len(groups) == 1:
            raise ValueError("`forbid_within` takes the names of a tier's variables, two or more.")
        return [groups] if is_one and groups else () if groups is None else groups

    @field_validator("tiers", mode="before")
    @classmethod
    def _allow_lone_names(cls, tiers: Any) -> Any:
        if isinstance(tiers, list | tuple):
            return [(tier,) if isinstance(tier, str | int) else tier for tier in tiers]
        return () if tiers is None else tiers
