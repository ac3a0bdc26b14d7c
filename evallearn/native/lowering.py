"""Teaches Numba the types of `memory`, and the operations of `primitives` and `bits`."""

import functools
import inspect
import operator
from collections.abc import Callable
from types import FunctionType
from typing import Any

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl, lower_constant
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

from evallearn.native import bits, primitives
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
    """A Pointer, or an Array. Indices are checked against `checked_length`, unless it is 0."""

    def __init__(self, element: Any, checked_length: int = 0) -> None:
        self.element, self.checked_length = element, checked_length
        super().__init__(f"Pointer[{getattr(element, '__name__', element)}, {checked_length}]")

    @property
    def key(self) -> Any:
        return str(self.element), self.checked_length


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


for _kind in (StructType, ElementsType, TableType, StructClassType, SquaresType):
    register_model(_kind)(models.OpaqueModel)
typeof_impl.register(Table)(lambda table, _: TableType(table))
typeof_impl.register(StructMeta)(lambda struct, _: StructClassType(struct))
lower_cast(StructType, StructType)(lambda context, builder, source, target, value: value)


def numba_type(shape: Shape, checked: bool) -> Any:
    if shape.is_indexed:
        return ElementsType(shape.element, shape.length if checked else 0)
    if isinstance(shape.element, np.dtype):
        return types.float64 if shape.element.kind == "f" else types.int64
    return StructType(shape.element, checked)


def global_bytes(module: Any, symbol: str) -> Any:
    """The address of a table, which the loader fills in."""
    found = module.globals.get(symbol)
    return ir.GlobalVariable(module, BYTE, symbol) if found is None else found


lower_constant(TableType)(lambda _, builder, kind, __: global_bytes(builder.module, kind.symbol))


# Fields and elements


def _advance(builder: Any, address: Any, byte_count: Any) -> Any:
    return builder.gep(address, [byte_count])


def _load(context: Any, builder: Any, address: Any, dtype: Any) -> Any:
    stored = from_dtype(dtype)
    value = builder.load(builder.bitcast(address, context.get_value_type(stored).as_pointer()))
    return context.cast(builder, value, stored, numba_type(Shape(dtype), False))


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
    field = kind.struct.fields[name]
    address = _advance(builder, struct, WORD(field.offset))
    if field.shape.is_address:
        return builder.load(builder.bitcast(address, BYTE_POINTER.as_pointer()))
    if field.shape.is_indexed:
        return address
    return _load(context, builder, address, field.shape.element)


@lower_setattr_generic(StructType)
def _set_field(context: Any, builder: Any, call: Any, values: Any, name: str) -> None:
    field = call.args[0].struct.fields[name]
    address = _advance(builder, values[0], WORD(field.offset))
    if field.shape.is_address:
        builder.store(values[1], builder.bitcast(address, BYTE_POINTER.as_pointer()))
    else:
        _store(context, builder, address, field.shape.element, values[1], call.args[1])


def _element_address(context: Any, builder: Any, kind: ElementsType, start: Any, index: Any) -> Any:
    if isinstance(kind, TableType):
        index = builder.and_(index, WORD(kind.mask))
    elif kind.checked_length:
        outside = builder.icmp_unsigned(">=", index, WORD(kind.checked_length))
        with builder.if_then(outside, likely=False):
            context.call_conv.return_user_exc(builder, IndexError, ())
    return _advance(builder, start, builder.mul(index, WORD(kind.element.itemsize)))


def declare(function: Any, typer: Callable[..., Any]) -> None:
    """Give `function` a type: `typer` maps the arguments' types to a signature, or to None."""

    class Template(AbstractTemplate):
        key = function

        def generic(self, arguments: Any, keywords: Any) -> Any:
            return None if keywords else typer(*map(types.unliteral, arguments))

    infer_global(function, types.Function(Template))


def _is_integer(kind: Any) -> bool:
    return isinstance(kind, types.Integer | types.Boolean)


def _type_get(elements: Any, index: Any) -> Any:
    if isinstance(elements, ElementsType) and _is_integer(index):
        element = numba_type(Shape(elements.element), elements.checked_length > 0)
        return signature(element, elements, types.int64)
    return None


def _type_set(elements: Any, index: Any, value: Any) -> Any:
    if type(elements) is ElementsType and _is_integer(index):
        return signature(types.none, elements, types.int64, value)
    return None


declare(operator.getitem, _type_get)
declare(operator.setitem, _type_set)


@lower_builtin(operator.getitem, ElementsType, types.Integer)
def _get_element(context: Any, builder: Any, call: Any, values: Any) -> Any:
    kind = call.args[0]
    address = _element_address(context, builder, kind, *values)
    if isinstance(kind.element, np.dtype):
        return _load(context, builder, address, kind.element)
    return address


@lower_builtin(operator.setitem, ElementsType, types.Integer, types.Any)
def _set_element(context: Any, builder: Any, call: Any, values: Any) -> None:
    kind = call.args[0]
    address = _element_address(context, builder, kind, values[0], values[1])
    _store(context, builder, address, kind.element, values[2], call.args[2])


# Primitives

PRIMITIVES: set[Any] = set()


def primitive(function: Any, result: Any) -> Callable[[Callable[..., Any]], None]:
    """Define `function` by an emitter of (context, builder, argument types, *argument values).

    `result` is a type, or a function of the arguments' types. Integers arrive as 64 bits.
    """

    def typer(*kinds: Any) -> Any:
        if any(isinstance(kind, types.Float) for kind in kinds):
            return None
        widened = [types.int64 if _is_integer(kind) else kind for kind in kinds]
        return signature(result if isinstance(result, types.Type) else result(*kinds), *widened)

    def define(emit: Callable[..., Any]) -> None:
        PRIMITIVES.add(function)
        declare(function, typer)
        lower_builtin(function, types.VarArg(types.Any))(
            lambda context, builder, call, values: emit(context, builder, call.args, *values)
        )

    return define


def _on_words(function: Any, emit: Callable[..., Any]) -> None:
    primitive(function, types.int64)(lambda _, builder, __, *values: emit(builder, *values))


_ZERO_ALLOWED = cgutils.false_bit
_on_words(bits.signed, lambda b, value: value)
_on_words(bits.count, lambda b, value: b.ctpop(value))
_on_words(bits.first, lambda b, value: b.cttz(value, _ZERO_ALLOWED))
_on_words(bits.last, lambda b, value: b.sub(WORD(63), b.ctlz(value, _ZERO_ALLOWED)))
_on_words(bits.shift_left, lambda b, value, by: b.shl(value, b.and_(by, WORD(63))))
_on_words(bits.shift_right, lambda b, value, by: b.lshr(value, b.and_(by, WORD(63))))
_on_words(bits.multiply, lambda b, left, right: b.mul(left, right))
_on_words(bits.divide, lambda b, numerator, denominator: b.sdiv(numerator, denominator))
_on_words(bits.reverse_bytes, lambda b, value: b.bswap(value))
_on_words(bits.reverse_bits, lambda b, value: b.bitreverse(value))
_on_words(primitives.address_of, lambda b, target: b.ptrtoint(target, WORD))


@primitive(bits.squares, SquaresType())
def _start_squares(context: Any, builder: Any, kinds: Any, value: Any) -> Any:
    return builder.bitcast(cgutils.alloca_once_value(builder, value), BYTE_POINTER)


@lower_builtin("iternext", SquaresType)
@iternext_impl(RefType.UNTRACKED)
def _next_square(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    slot = builder.bitcast(values[0], WORD.as_pointer())
    remaining = builder.load(slot)
    result.set_valid(builder.icmp_unsigned("!=", remaining, WORD(0)))
    result.yield_(builder.cttz(remaining, _ZERO_ALLOWED))
    builder.store(builder.and_(remaining, builder.sub(remaining, WORD(1))), slot)


@primitive(primitives.call, types.int64)
def _call(context: Any, builder: Any, kinds: Any, address: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(WORD, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, shape.as_pointer()), arguments)


@primitive(primitives.view, lambda kind, _: StructType(kind.struct, False))
def _view(context: Any, builder: Any, kinds: Any, _: Any, address: Any) -> Any:
    return builder.inttoptr(address, BYTE_POINTER)


@primitive(primitives.local, lambda kind: StructType(kind.struct, False))
def _local(context: Any, builder: Any, kinds: Any, _: Any) -> Any:
    with builder.goto_entry_block():
        memory = builder.alloca(ir.ArrayType(WORD, kinds[0].struct.itemsize // 8))
    return builder.bitcast(memory, BYTE_POINTER)


@primitive(primitives.shifted, lambda target, _: target)
def _shifted(context: Any, builder: Any, kinds: Any, target: Any, byte_count: Any) -> Any:
    return _advance(builder, target, byte_count)


@primitive(primitives.elements_from, lambda elements, _: ElementsType(elements.element))
def _elements_from(context: Any, builder: Any, kinds: Any, start: Any, index: Any) -> Any:
    return _element_address(context, builder, kinds[0], start, index)


@primitive(primitives.word_at, types.int64)
def _word_at(context: Any, builder: Any, kinds: Any, target: Any, offset: Any) -> Any:
    address = builder.bitcast(_advance(builder, target, offset), WORD.as_pointer())
    return builder.load_atomic(address, "monotonic", 8)


@primitive(primitives.copy_bytes, types.none)
def _copy_bytes(context: Any, builder: Any, kinds: Any, to: Any, source: Any, size: Any) -> None:
    cgutils.raw_memcpy(builder, to, source, size, 1)


@primitive(primitives.clear_bytes, types.none)
def _clear_bytes(context: Any, builder: Any, kinds: Any, target: Any, size: Any) -> None:
    cgutils.memset(builder, target, size, 0)


@primitive(primitives.prefetch, types.none)
def _prefetch(context: Any, builder: Any, kinds: Any, target: Any) -> None:
    shape = ir.FunctionType(ir.VoidType(), [BYTE_POINTER, INT32, INT32, INT32])
    function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
    for_reading, keep_close, as_data = INT32(0), INT32(3), INT32(1)
    builder.call(function, [target, for_reading, keep_close, as_data])
