"""Teaches Numba the operations of `primitives` and `bits`."""

# mypy: allow-untyped-decorators

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing import signature
from numba.extending import lower_builtin

from evallearn.native import bits, primitives
from evallearn.native.lowering import (
    BYTE_POINTER,
    INT32,
    WORD,
    ElementsType,
    SquaresType,
    StructType,
    advance,
    declare,
    element_address,
    is_integer,
)

PRIMITIVES: set[Any] = set()


def primitive(function: Any, result: Any) -> Callable[[Callable[..., Any]], Any]:
    """Define `function` by an emitter of (context, builder, argument types, *argument values).

    `result` is a type, or a function of the arguments' types. Integers arrive as 64 bits.
    """

    def typer(*kinds: Any) -> Any:
        if any(isinstance(kind, types.Float) for kind in kinds):
            return None
        widened = [types.int64 if is_integer(kind) else kind for kind in kinds]
        return signature(result if isinstance(result, types.Type) else result(*kinds), *widened)

    def define(emit: Callable[..., Any]) -> Any:
        PRIMITIVES.add(function)
        declare(function, typer)
        lower_builtin(function, types.VarArg(types.Any))(
            lambda context, builder, call, values: emit(context, builder, call.args, *values)
        )
        return emit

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
    state = cgutils.alloca_once_value(builder, cgutils.pack_array(builder, [value, WORD(0)]))
    return builder.bitcast(state, BYTE_POINTER)


@lower_builtin("iternext", SquaresType)
@iternext_impl(RefType.UNTRACKED)
def _next_square(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    """A turn begins by clearing the last one's bit. Clearing ahead would make the loop longer."""
    bits_slot = builder.bitcast(values[0], WORD.as_pointer())
    has_begun_slot = builder.gep(bits_slot, [WORD(1)])
    remaining = builder.load(bits_slot)
    remaining = builder.and_(remaining, builder.sub(remaining, builder.load(has_begun_slot)))
    builder.store(remaining, bits_slot)
    builder.store(WORD(1), has_begun_slot)
    result.set_valid(builder.icmp_unsigned("!=", remaining, WORD(0)))
    result.yield_(builder.cttz(remaining, _ZERO_ALLOWED))


@primitive(primitives.call, types.int64)
def _call(context: Any, builder: Any, kinds: Any, address: Any, *arguments: Any) -> Any:
    shape = ir.FunctionType(WORD, [argument.type for argument in arguments])
    return builder.call(builder.inttoptr(address, shape.as_pointer()), arguments)


@primitive(primitives.view, lambda kind, _: StructType(kind.struct, False))
def _view(context: Any, builder: Any, kinds: Any, _: Any, address: Any) -> Any:
    return builder.inttoptr(address, BYTE_POINTER)


@primitive(primitives.local, lambda kind: StructType(kind.struct, False))
@primitive(primitives.local_like, lambda kind: kind)
def _local(context: Any, builder: Any, kinds: Any, _: Any) -> Any:
    with builder.goto_entry_block():
        memory = builder.alloca(ir.ArrayType(WORD, kinds[0].struct.itemsize // 8))
    return builder.bitcast(memory, BYTE_POINTER)


@primitive(primitives.shifted, lambda target, _: target)
def _shifted(context: Any, builder: Any, kinds: Any, target: Any, byte_count: Any) -> Any:
    return advance(builder, target, byte_count)


@primitive(primitives.elements_from, lambda elements, _: ElementsType(elements.element))
def _elements_from(context: Any, builder: Any, kinds: Any, start: Any, index: Any) -> Any:
    return element_address(context, builder, kinds[0], start, index)


@primitive(primitives.word_at, types.int64)
def _word_at(context: Any, builder: Any, kinds: Any, target: Any, offset: Any) -> Any:
    address = builder.bitcast(advance(builder, target, offset), WORD.as_pointer())
    return builder.load_atomic(address, "monotonic", 8)


@primitive(primitives.copy_word, types.none)
def _copy_word(context: Any, builder: Any, kinds: Any, destination: Any, source: Any) -> None:
    word = builder.load_atomic(builder.bitcast(source, WORD.as_pointer()), "unordered", 8)
    builder.store_atomic(word, builder.bitcast(destination, WORD.as_pointer()), "unordered", 8)


@primitive(primitives.flat_index, types.int64)
def _flat_index(
    context: Any, builder: Any, kinds: Any, index: Any, lengths: Any, axes: Any, checks: Any
) -> Any:
    if not isinstance(kinds[0], types.BaseTuple):
        return index
    flat, fits = WORD(0), builder.icmp_signed("==", axes, WORD(len(kinds[0])))
    words = builder.bitcast(lengths, WORD.as_pointer())
    for axis, kind in enumerate(kinds[0]):
        part = context.cast(builder, builder.extract_value(index, axis), kind, types.int64)
        length = builder.load(builder.gep(words, [WORD(axis)]))
        fits = builder.and_(fits, builder.icmp_unsigned("<", part, length))
        flat = builder.add(builder.mul(flat, length), part)
    is_trusted = builder.icmp_signed("==", checks, WORD(0))
    return builder.select(builder.or_(fits, is_trusted), flat, WORD(-1))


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
