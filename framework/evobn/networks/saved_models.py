"""Local models from saved fields. Each is opened by its own family, and then checked."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from math import prod
from typing import Any, NoReturn

import numpy as np
from pydantic import TypeAdapter

from evobn.data.variable import Variable
from evobn.errors import DataError
from evobn.models.basic import LinearGaussian, LogOdds
from evobn.models.conditionals import Categorical, Conditional, Numeric
from evobn.models.families import validated
from evobn.models.placed import KIND, Levels, Placed
from evobn.networks.model import Model

Opener = Callable[[Mapping[str, Any]], Conditional | None]
"""Gives the model that some fields hold, or None if no plugin has its family."""


@dataclass(frozen=True)
class Absent(Numeric, Categorical):
    """Stands for a model whose plugin is not loaded. It can be saved again, but not used."""

    name: str
    fields: dict[str, Any]

    def refuse(self, *_: Any, **__: Any) -> NoReturn:
        """Name the plugin."""
        raise DataError(
            f"The model of {self.name} is a {self.kind!r}, of the plugin {self.plugin!r}. Install "
            "that, or name its file with --plugin (plugins= in Python)."
        )

    log_density = log_probabilities = scores = at_scores = coefficients = describe = refuse

    def saved(self) -> dict[str, Any]:
        return self.fields


def reopened(fields: dict[str, Any], variable: Variable, opener: Opener) -> Conditional:
    """The model of a variable. Damaged fields raise a `ValueError`."""
    if not isinstance(kind := fields.get("kind"), str):
        raise ValueError(f"the model of {variable.name!r} names no kind")
    if kind == KIND:
        model = reopened(dict(fields["model"]), variable, opener)
        if isinstance(model, Absent):
            return replace(model, fields=fields)
        return Placed.of(TypeAdapter(Levels).validate_python(fields), model)
    for basic in LinearGaussian, LogOdds:
        if kind == basic.kind:
            return validated(basic, fields)
    return opener(fields) or Absent(
        repr(variable.name), fields, kind=kind, plugin=str(fields.get("plugin"))
    )


def check_models(network: Model) -> None:
    """Refuse a local model that does not suit its variable and its parents, by trying it."""
    sizes, stored = network.sizes.tolist(), network.stored
    for child, parents in enumerate(network.dag.parents):
        if (model := network.models.get(child)) is None:
            height = prod(sizes[parent] for parent in parents)
            is_sound = height > 0 and stored[child].shape == (height, sizes[child])
        elif is_sound := isinstance(model, Categorical if sizes[child] else Numeric):
            given = {v: np.array([0.0, sizes[v] - 1]) for v in parents}
            is_sound = isinstance(model, Absent) or _works(model, given, sizes[child])
        if not is_sound:
            raise DataError(
                f"The local model of {network.names[child]!r} does not suit its family."
            )


def _works(model: Conditional, given: dict[int, np.ndarray], states: int) -> bool:
    try:
        with np.errstate(all="ignore"):
            drawn = model.quantile(given, np.array([0.1, 0.9]))
            is_shaped = not states or len(model.expectations(given)) == states
    except (LookupError, ValueError, ArithmeticError):
        return False
    return is_shaped and not np.isnan(drawn).any() and all(x.parent in given for x in model.unseen)
