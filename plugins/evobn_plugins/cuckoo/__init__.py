"""Cuckoo search with Cauchy mutation (Wang, Zhang, Du and Liu), and the real-vector genome."""

from collections.abc import Callable

import evobn
from evobn_plugins.cuckoo.operators import Abandon, CauchyMutation, LevyFlight, NewNests, Plateau
from evobn_plugins.cuckoo.recipes import bnsl_id_ccsa, ccsa, cuckoo
from evobn_plugins.cuckoo.vectors import (
    Box,
    RandomKeys,
    SignedKeys,
    Vector,
    Vectors,
    moved,
    positions,
)
from evobn_plugins.cuckoo.walks import CauchyWalk, LevyWalk

__all__ = [
    "Abandon",
    "Box",
    "CauchyMutation",
    "CauchyWalk",
    "LevyFlight",
    "LevyWalk",
    "NewNests",
    "Plateau",
    "RandomKeys",
    "SignedKeys",
    "Vector",
    "Vectors",
    "bnsl_id_ccsa",
    "ccsa",
    "cuckoo",
    "moved",
    "positions",
]


@evobn.hookimpl
def register_representations() -> list[type[evobn.Representation]]:
    return [Vectors, RandomKeys, SignedKeys]


@evobn.hookimpl
def register_operators() -> list[type[evobn.Operator]]:
    return [LevyFlight, Abandon, CauchyMutation, NewNests, LevyWalk, CauchyWalk]


@evobn.hookimpl
def register_triggers() -> list[type[evobn.Trigger]]:
    return [Plateau]


@evobn.hookimpl
def register_recipes() -> list[Callable[..., evobn.Recipe]]:
    return [cuckoo, ccsa, bnsl_id_ccsa]
