"""Changes one setting of a frozen recipe, wherever in its components that lies."""

from typing import Any

from evobn.errors import RecipeError, unknown
from evobn.options import Options


def path_names(steps: tuple[Any, ...]) -> list[str]:
    """How a path names each step: by its name or, where two share that, by its place."""
    names = [getattr(step, "name", str(place)) for place, step in enumerate(steps)]
    return [name if names.count(name) == 1 else str(place) for place, name in enumerate(names)]


def with_field(owner: Any, path: list[str], value: Any) -> Any:
    """A copy of `owner` with the field at a path changed. A step goes by its name or its place."""
    if not path:
        return value
    key, *rest = path
    if isinstance(owner, tuple):
        places = {name: place for place, name in enumerate(path_names(owner))}
        places |= {str(place): place for place in range(len(owner))}
        if key not in places:
            raise RecipeError(unknown("step", key, places))
        place = places[key]
        return (*owner[:place], with_field(owner[place], rest, value), *owner[place + 1 :])
    if not isinstance(owner, Options):
        raise RecipeError(f"{owner!r} has no option {key!r}.")
    return owner.replace(**{key: with_field(getattr(owner, key, None), rest, value)})


def rebased(edited: Any, before: Any, after: Any) -> Any:
    """Carry the change from `before` to `after` over to `edited`, which was made from `before`."""
    if before == after:
        return edited
    if edited == before:
        return after
    if isinstance(before, Options) and type(before) is type(after):
        if type(edited) is not type(before):
            return edited  # the user has put another component in its place
        changed = [key for key, value in before if value != getattr(after, key)]
        versions = (edited, before, after)
        return edited.replace(**{k: rebased(*(getattr(v, k) for v in versions)) for k in changed})
    if _are_steps(before) and _are_steps(after) and len(before) == len(after):
        steps, free = list(edited), list(range(len(edited)))
        for old, new in zip(before, after, strict=True):
            alike = [place for place in free if type(steps[place]) is type(old)]
            for place in sorted(alike, key=lambda place: steps[place] != old)[:1]:
                steps[place] = rebased(steps[place], old, new)
                free.remove(place)
        return tuple(steps)
    return after


def _are_steps(value: Any) -> bool:
    return isinstance(value, tuple) and all(isinstance(member, Options) for member in value)
