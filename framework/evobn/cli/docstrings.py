"""Reads what the source says of its parameters, fields and constants."""

import ast
import inspect
import re
import textwrap
from functools import cache
from inspect import Parameter
from itertools import pairwise
from typing import Any, Literal, get_args, get_origin

from evobn.options import Options

SECTION = re.compile(r"\n\n(?:Args|Common parameters):\n((?: {4}.*\n?)+)")
ENTRY = re.compile(r"^ {4}([\w, ]+): (.*(?:\n {8}.*)*)", re.MULTILINE)


def prose(owner: Any) -> str:
    """Its own docstring, without the section `Args:`. An inherited one describes something else."""
    return SECTION.sub("\n", inspect.cleandoc(owner.__doc__ or "")).strip()


def meanings_in(owner: Any) -> dict[str, str]:
    """Its section `Args:`. An entry may explain several names, as in `x, y: Two variables.`"""
    entries = ENTRY.findall("".join(SECTION.findall(inspect.cleandoc(owner.__doc__ or ""))))
    return {name: one_line(said) for names, said in entries for name in names.split(", ")}


def one_line(text: str) -> str:
    """The text without its line breaks."""
    return " ".join(text.split())


@cache
def definition(owner: Any) -> Any:
    """The syntax tree of a module, a class or a function."""
    tree = ast.parse(textwrap.dedent(inspect.getsource(owner)))
    return tree if inspect.ismodule(owner) else tree.body[0]


@cache
def attribute_docstrings(owner: Any) -> dict[str, str]:
    """The docstring under each assignment in a class or module, or "" under a field without one.

    Pydantic could read those of fields, but would do it at every start-up.
    """
    try:
        body = definition(owner).body
    except (OSError, TypeError, SyntaxError):
        return {}
    texts = {}
    for pair in pairwise([*body, None]):
        match pair:
            case (
                ast.AnnAssign(target=ast.Name(name)) | ast.Assign(targets=[ast.Name(name)]),
                ast.Expr(ast.Constant(str(text))),
            ):
                texts[name] = one_line(text)
            case ast.AnnAssign(target=ast.Name(name)), _:
                texts[name] = ""
    return texts


def field_docstrings(kind: type) -> dict[str, str]:
    """The docstrings under a class's fields, and under those that it inherits."""
    texts: dict[str, str] = {}
    for base in kind.__mro__[::-1]:
        if not base.__module__.startswith(("pydantic", "sklearn", "builtins", "abc", "typing")):
            for name, text in attribute_docstrings(base).items():
                texts[name] = text or texts.get(name, "")
    return texts


def parameters_of(owner: Any) -> list[tuple[Parameter, str]]:
    """Each argument of a function or a class, or each field of some options, and its meaning."""
    if not (inspect.isclass(owner) and issubclass(owner, Options)):
        meanings, named = meanings_in(owner), inspect.signature(owner).parameters
        return [(named[key], meanings.get(key, "")) for key in named if key not in ("self", "cls")]
    meanings, fields = field_docstrings(owner), []
    named = inspect.signature(owner.__init__).parameters
    for name, field in owner.model_fields.items():
        default = field.get_default(call_default_factory=True, validated_data={})
        default = Parameter.empty if field.is_required() else default
        meaning = field.description or meanings.get(name, "")
        if get_origin(field.annotation) is Literal:
            meaning += f" One of: {', '.join(map(str, get_args(field.annotation)))}."
        kind = named[name].kind if name in named else Parameter.KEYWORD_ONLY
        fields.append((Parameter(name, kind, default=default), meaning.strip()))
    return fields
