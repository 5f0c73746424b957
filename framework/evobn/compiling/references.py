"""Lets a kernel give its subroutines the address of a named tuple, from which they read its fields.

Numba would pass each number in the tuple, seven or more for an array, and compile code for each.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import impl_ret_borrowed
from numba.core.typing.templates import AttributeTemplate
from numba.extending import (
    infer_getattr,
    lower_builtin,
    lower_getattr_generic,
    models,
    register_model,
    type_callable,
)


class _Reference(types.Type):
    def __init__(self, named: Any) -> None:
        super().__init__(f"&{named}")
        self.named = named


@register_model(_Reference)
class _Pointer(models.PrimitiveModel):
    def __init__(self, manager: Any, reference: _Reference) -> None:
        super().__init__(manager, reference, manager[reference.named].get_value_type().as_pointer())


@infer_getattr
class _Fields(AttributeTemplate):
    key = _Reference

    def resolve(self, reference: _Reference, name: str) -> Any:
        kind = reference.named[reference.named.fields.index(name)]
        return _Reference(kind) if isinstance(kind, types.BaseNamedTuple) else kind


@lower_getattr_generic(_Reference)
def _field(context: Any, builder: Any, reference: _Reference, pointer: Any, name: str) -> Any:
    place = reference.named.fields.index(name)
    address, kind = cgutils.gep_inbounds(builder, pointer, 0, place), reference.named[place]
    if isinstance(kind, types.BaseNamedTuple):
        return address
    return impl_ret_borrowed(context, builder, kind, builder.load(address))


def _address(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
    return cgutils.alloca_once_value(builder, values[0])


def register_referrer(function: Callable[..., Any]) -> None:
    """In kernels, let a function give the address of its argument."""
    type_callable(function)(lambda _context: lambda named: _Reference(named))
    lower_builtin(function, types.BaseNamedTuple)(_address)
