"""A recipe against itself with each operator left out in turn."""

from typing import Any

from evobn.components import recipes
from evobn.components.recipes import Recipe
from evobn.engine.settings import Settings
from evobn.errors import EvobnError, RecipeError, notify
from evobn.files import PathLike
from evobn.studies.comparing import compare
from evobn.studies.study import Study


def ablate(data: Any, recipe: Recipe | PathLike, **options: Any) -> Study:
    """Compare a recipe, as `whole`, with each `without NAME`. The options are `compare`'s.

    Args:
        data: The data sets, as `compare` takes them.
        options: Those of `compare`.
    """
    if callable(recipe):
        raise RecipeError("A function has no operators to leave out.")
    plugins = Settings(plugins=options.get("plugins", ())).plugins
    return compare(data, ablations(recipes.recipe(recipe, plugins=plugins)), **options)


def ablations(whole: Recipe) -> dict[str, Recipe]:
    """The recipe, and each that lacks one of its steps."""
    found = {"whole": whole}
    names = [step.name for step in (*whole.vary, *whole.survive)]
    for role in ("vary", "survive"):
        steps = getattr(whole, role)
        for place, step in enumerate(steps):
            rest = steps[:place] + steps[place + 1 :]
            if role == "survive" and not any(other.cuts_back for other in rest):
                continue  # the population would double in each generation
            name = step.name if names.count(step.name) == 1 else f"{step.name} ({role}.{place})"
            try:
                found[f"without {name}"] = whole.replace(**{role: rest})
            except EvobnError as error:
                notify(f"The ablation keeps {name!r} in. {error}")
    if len(found) == 1:
        raise RecipeError(f"The recipe {whole.name!r} has no operator that can be left out.")
    return found
