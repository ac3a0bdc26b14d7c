"""Teaches Numba the types of `memory`."""

import functools
import inspect
import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core.imputils import lower_constant
from numba.core.typeconv import Conversion
from numba.core.typing import signature
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
)
from numba.extending import (
    lower_builtin,
    lower_cast,
    lower_getattr_generic,
    lower_setattr_generic,
    models,
    register_model,
    typeof_impl,
)

from evallearn.native.memory import Field, Shape, Struct, StructMeta, Table

BYTE, INT32, WORD = ir.IntType(8), ir.IntType(32), ir.IntType(64)
BYTE_POINTER = BYTE.as_pointer()


class AddressType(types.Type):
    """Anything that compiled code holds as a bare address."""


class StructType(AddressType):
    """`checked` spreads to the struct's arrays, so a user's index is checked inside our helpers."""

    def __init__(self, struct: type[Struct], checked: bool) -> None:
        self.struct, self.checked = struct, checked
        suffix = f"#{id(struct):x}" if checked else ""  # users may define one name twice
        super().__init__(f"{struct.__name__}{suffix}")

    @property
    def key(self) -> Any:
        return self.struct, self.checked

    def can_convert_to(self, context: Any, other: Any) -> Any:
        is_base = isinstance(other, StructType) and issubclass(self.struct, other.struct)
        return Conversion.safe if is_base else None


class ElementsType(AddressType):
    """A Pointer, or an Array whose indices are not checked."""

    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Pointer[{getattr(element, '__name__', element)}]")

    @property
    def key(self) -> Any:
        return str(self.element)

    @property
    def item(self) -> "Item":
        stored = self.element if isinstance(self.element, np.dtype) else None
        return Item(numba_type(Shape(self.element), False), self.element.itemsize, stored)


@dataclass(frozen=True)
class Item:
    """One item of a sequence: its type, its bytes, and how it is stored."""

    kind: Any
    size: int
    stored: Any = None  # a number's dtype, or a tuple's items


class SequenceType(types.IterableType):
    """What can be indexed, sliced and looped over as a list can. See `sequences`."""

    item: Item
    iterator_type: Any = None

    @property
    def dtype(self) -> Any:
        return self.item.kind


class ArrayType(ElementsType, SequenceType):
    """An Array whose indices are checked. With `inner` axes, its items are its rows."""

    def __init__(self, element: Any, length: int, inner: tuple[int, ...]) -> None:
        super().__init__(element)
        self.length, self.inner = length, inner
        self.name = f"Array[{getattr(element, '__name__', element)}, {length}, {inner}]"

    @property
    def key(self) -> Any:
        return str(self.element), self.length, self.inner

    @property
    def item(self) -> Item:  # type: ignore[override]
        if self.inner:
            row = ArrayType(self.element, self.inner[0], self.inner[1:])
            return Item(row, self.element.itemsize * math.prod(self.inner))
        return replace(super().item, kind=numba_type(Shape(self.element), True))

    def parts(self, builder: Any, value: Any) -> Any:
        """Its start, length and stride."""
        return value, WORD(self.length), WORD(self.item.size)


class TableType(ElementsType):
    def __init__(self, table: Table) -> None:
        self.symbol, self.mask = table.symbol, len(table.values) - 1
        super().__init__(table.values.dtype)
        self.name = table.symbol

    @property
    def key(self) -> Any:
        return self.symbol


class StructClassType(types.Dummy):
    def __init__(self, struct: type[Struct]) -> None:
        self.struct = struct
        super().__init__(f"type[{struct.__name__}]")

    @property
    def key(self) -> Any:
        return self.struct


class SquaresType(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("squares", types.int64)


for _kind in (StructType, ElementsType, ArrayType, TableType, StructClassType, SquaresType):
    register_model(_kind)(models.OpaqueModel)
typeof_impl.register(Table)(lambda table, _: TableType(table))
typeof_impl.register(StructMeta)(lambda struct, _: StructClassType(struct))
lower_cast(StructType, StructType)(lambda context, builder, source, target, value: value)


def numba_type(shape: Shape, checked: bool) -> Any:
    if shape.inner or (shape.length and checked):
        return ArrayType(shape.element, shape.length, shape.inner)
    if shape.is_indexed:
        return ElementsType(shape.element)
    if isinstance(shape.element, np.dtype):
        return types.float64 if shape.element.kind == "f" else types.int64
    return StructType(shape.element, checked)


def global_bytes(module: Any, symbol: str) -> Any:
    """The address of a table, which the loader fills in."""
    found = module.globals.get(symbol)
    return ir.GlobalVariable(module, BYTE, symbol) if found is None else found


lower_constant(TableType)(lambda _, builder, kind, __: global_bytes(builder.module, kind.symbol))


# Fields and elements


def advance(builder: Any, address: Any, byte_count: Any) -> Any:
    return builder.gep(address, [byte_count])


def _load(context: Any, builder: Any, address: Any, dtype: Any) -> Any:
    stored = from_dtype(dtype)
    value = builder.load(builder.bitcast(address, context.get_value_type(stored).as_pointer()))
    return context.cast(builder, value, stored, numba_type(Shape(dtype), False))


def load_item(context: Any, builder: Any, address: Any, item: Item) -> Any:
    if isinstance(item.kind, AddressType):
        return address
    if item.stored is None:
        return item.kind.load(context, builder, address)
    if isinstance(item.stored, np.dtype):
        number = _load(context, builder, address, item.stored)
        return context.cast(builder, number, numba_type(Shape(item.stored), False), item.kind)
    members = []
    for member in item.stored:
        members.append(load_item(context, builder, address, member))
        address = advance(builder, address, WORD(member.size))
    return context.make_tuple(builder, item.kind, members)


def _store(context: Any, builder: Any, address: Any, dtype: Any, value: Any, kind: Any) -> None:
    narrowed = context.cast(builder, value, kind, from_dtype(dtype))
    builder.store(narrowed, builder.bitcast(address, narrowed.type.as_pointer()))


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, kind: StructType, name: str) -> Any:
        member = getattr(kind.struct, name, None)
        if isinstance(member, FunctionType):
            return types.BoundFunction(_method_template(member, kind), kind)
        if type(member) is int:
            return types.int64
        return numba_type(member.shape, kind.checked) if isinstance(member, Field) else None


@functools.cache
def _method_template(method: FunctionType, kind: StructType) -> Any:
    """Types and emits `struct.method(...)` as the plain call `method(struct, ...)`."""

    class Template(AbstractTemplate):
        key = (method, kind)

        def generic(self, arguments: Any, keywords: Any) -> Any:
            function = self.context.resolve_value_type(method)
            arguments = (kind, *map(types.unliteral, arguments))
            call = function.get_call_type(self.context, arguments, keywords)
            return call.replace(pysig=inspect.signature(method)).as_method()

    @lower_builtin(Template.key, types.VarArg(types.Any))
    def emit(context: Any, builder: Any, call: Any, values: Any) -> Any:
        function = context.typing_context.resolve_value_type(method)
        call = function.get_call_type(context.typing_context, call.args, {})
        implementation = context.get_function(function, call)
        context.add_linking_libs(getattr(implementation, "libs", ()))
        return implementation(builder, values)

    return Template


@lower_getattr_generic(StructType)
def _get_field(context: Any, builder: Any, kind: StructType, struct: Any, name: str) -> Any:
    field = getattr(kind.struct, name)
    if isinstance(field, int):  # a constant of the class
        return WORD(field)
    address = advance(builder, struct, WORD(field.offset))
    if field.shape.is_address:
        return builder.load(builder.bitcast(address, BYTE_POINTER.as_pointer()))
    if field.shape.is_indexed:
        return address
    return _load(context, builder, address, field.shape.element)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    field = call.args[0].struct.fields[name]
    address = advance(builder, values[0], WORD(field.offset))
    if field.shape.is_address:
        builder.store(values[1], builder.bitcast(address, BYTE_POINTER.as_pointer()))
    else:
        _store(context, builder, address, field.shape.element, values[1], call.args[1])


def require_below(context: Any, builder: Any, index: Any, length: Any) -> None:
    with builder.if_then(builder.icmp_unsigned(">=", index, length), likely=False):
        context.call_conv.return_user_exc(builder, IndexError, ())


def element_address(context: Any, builder: Any, kind: ElementsType, start: Any, index: Any) -> Any:
    if isinstance(kind, TableType):
        index = builder.and_(index, WORD(kind.mask))
    elif isinstance(kind, ArrayType):
        require_below(context, builder, index, WORD(kind.length))
    return advance(builder, start, builder.mul(index, WORD(kind.item.size)))


def declare(function: Any, typer: Callable[..., Any]) -> None:
    """Give `function` a type: `typer` maps the arguments' types to a signature, or to None."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return None if keywords else typer(*map(types.unliteral, arguments))

    infer_global(function, types.Function(Template))


def is_integer(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)


def _type_get(elements: Any, index: Any) -> Any:
    if isinstance(elements, ElementsType) and is_integer(index):
        return signature(elements.item.kind, elements, types.int64)
    return None


def _type_set(elements: Any, index: Any, value: Any) -> Any:
    is_writable = type(elements) in (ElementsType, ArrayType) and elements.item.stored is not None
    if is_writable and is_integer(index):
        return signature(types.none, elements, types.int64, value)
    return None


declare(operator.getitem, _type_get)
declare(operator.setitem, _type_set)


@lower_builtin(operator.getitem, ElementsType, types.Integer)
def _get_element(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind = call.args[0]
    address = element_address(context, builder, kind, *values)
    return load_item(context, builder, address, kind.item)


@lower_builtin(operator.setitem, ElementsType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, call: Any, values: Any) -> None:
    kind = call.args[0]
    address = element_address(context, builder, kind, values[0], values[1])
    _store(context, builder, address, kind.element, values[2], call.args[2])
