"""Teaches Numba to treat arrays in structs, and constant lists, as Python's sequences."""

# mypy: allow-subclassing-any, allow-untyped-decorators

import functools
import operator
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.imputils import RefType, iternext_impl
from numba.core.typing import signature
from numba.cpython import slicing
from numba.extending import (
    intrinsic,
    lower_builtin,
    models,
    overload,
    overload_method,
    register_model,
)

from evallearn.native.lowering import (
    WORD,
    ArrayType,
    Item,
    SequenceType,
    declare,
    is_integer,
    load_item,
    require_below,
)


class ViewType(SequenceType):
    """A constant list, or a slice of anything. Its value is a start, a length and a stride."""

    def __init__(self, item: Item) -> None:
        self.item = item
        super().__init__(f"list[{item.kind}, {item.stored}]")

    @property
    def key(self) -> Any:
        return self.item

    def parts(self, builder: Any, value: Any) -> Any:
        return [builder.extract_value(value, index) for index in range(3)]

    def load(self, context: Any, builder: Any, address: Any) -> Any:
        """A list inside a constant list is stored as its distance from here, and its length."""
        words = builder.bitcast(address, WORD.as_pointer())
        distance, length = (builder.load(builder.gep(words, [WORD(x)])) for x in range(2))
        return self.pack(builder, builder.gep(address, [distance]), length, WORD(self.item.size))

    @staticmethod
    def pack(builder: Any, start: Any, length: Any, stride: Any) -> Any:
        return cgutils.make_anonymous_struct(builder, [start, length, stride])


class _CursorType(types.SimpleIteratorType):
    """Its value is the address of a view of the items that are left."""

    def __init__(self, item: Item) -> None:
        self.item = item
        super().__init__(f"iter[{item.kind}, {item.stored}]", item.kind)


@register_model(ViewType)
class _ViewModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("start", types.voidptr), ("length", types.int64), ("stride", types.int64)]
        super().__init__(manager, kind, members)


@register_model(_CursorType)
class _CursorModel(models.StructModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        members = [("rest", ViewType(kind.item)), ("index", types.EphemeralPointer(types.int64))]
        super().__init__(manager, kind, members)


SequenceType.iterator_type = property(lambda self: _CursorType(self.item))


@lower_builtin("getiter", SequenceType)
def _start(context: Any, builder: Any, call: Any, values: Any) -> Any:
    view = ViewType.pack(builder, *call.args[0].parts(builder, values[0]))
    return cgutils.make_anonymous_struct(
        builder, [view, cgutils.alloca_once_value(builder, WORD(0))]
    )


@lower_builtin("iternext", _CursorType)
@iternext_impl(RefType.UNTRACKED)
def _advance(context: Any, builder: Any, call: Any, values: Any, result: Any) -> None:
    item = call.args[0].item
    start, length, stride = ViewType(item).parts(builder, builder.extract_value(values[0], 0))
    slot = builder.extract_value(values[0], 1)
    index = builder.load(slot)
    is_valid = builder.icmp_signed("<", index, length)
    result.set_valid(is_valid)
    with builder.if_then(is_valid):
        address = builder.gep(start, [builder.mul(index, stride)])
        result.yield_(load_item(context, builder, address, item))
        builder.store(builder.add(index, WORD(1)), slot)


def _type_get(sequence: Any, index: Any) -> Any:
    if isinstance(sequence, SequenceType) and isinstance(index, types.SliceType):
        return signature(ViewType(sequence.item), sequence, index)
    if isinstance(sequence, ViewType) and is_integer(index):
        return signature(sequence.item.kind, sequence, types.int64)
    return None


declare(operator.getitem, _type_get)
declare(len, lambda x: signature(types.int64, x) if isinstance(x, SequenceType) else None)


@lower_builtin(len, SequenceType)
def _length(context: Any, builder: Any, call: Any, values: Any) -> Any:
    return call.args[0].parts(builder, values[0])[1]


@lower_builtin(operator.getitem, ViewType, types.Integer)
def _get_item(context: Any, builder: Any, call: Any, values: Any) -> Any:
    start, length, stride = call.args[0].parts(builder, values[0])
    is_from_end = builder.icmp_signed("<", values[1], WORD(0))
    index = builder.select(is_from_end, builder.add(values[1], length), values[1])
    require_below(context, builder, index, length)
    address = builder.gep(start, [builder.mul(index, stride)])
    return load_item(context, builder, address, call.args[0].item)


@lower_builtin(operator.getitem, ViewType, types.SliceType)
@lower_builtin(operator.getitem, ArrayType, types.SliceType)
def _get_slice(context: Any, builder: Any, call: Any, values: Any) -> Any:
    start, length, stride = call.args[0].parts(builder, values[0])
    span = context.make_helper(builder, call.args[1], values[1])
    slicing.guard_invalid_slice(context, builder, call.args[1], span)
    slicing.fix_slice(builder, span, length)
    first = builder.gep(start, [builder.mul(span.start, stride)])
    count = slicing.get_slice_length(builder, span)
    return ViewType.pack(builder, first, count, builder.mul(stride, span.step))


def _has_two_axes(array: Any, index: Any) -> bool:
    return isinstance(array, ArrayType) and bool(array.inner) and isinstance(index, types.BaseTuple)


_LOOSE = {"strict": False, "jit_options": {"forceinline": True, "no_cpython_wrapper": True}}


@overload(operator.getitem, **_LOOSE)
def _get_by_tuple(array: Any, index: Any) -> Any:
    if not _has_two_axes(array, index) or len(index) < 2:
        return None
    if len(index) == 2:
        return lambda array, index: array[index[0]][index[1]]
    return lambda array, index: array[index[0]][index[1:]]


@overload(operator.setitem, **_LOOSE)
def _set_by_tuple(array: Any, index: Any, value: Any) -> Any:
    def set_in_row(array: Any, index: Any, value: Any) -> None:
        array[index[0]][index[1]] = value

    def set_deeper(array: Any, index: Any, value: Any) -> None:
        array[index[0]][index[1:]] = value

    if not _has_two_axes(array, index) or len(index) < 2:
        return None
    return set_in_row if len(index) == 2 else set_deeper


def _contains(sequence: Any, wanted: Any) -> bool:
    for item in sequence:
        if item == wanted:
            return True
    return False


def _count(sequence: Any, wanted: Any) -> int:
    found = 0
    for item in sequence:
        found += item == wanted
    return found


def _index(sequence: Any, wanted: Any) -> int:
    for index, item in enumerate(sequence):
        if item == wanted:
            return index
    raise ValueError("the item is not in the list")


def _sum(sequence: Any, start: Any = 0) -> Any:
    total = start
    for item in sequence:
        total += item
    return total


def _any(items: Any) -> bool:
    for item in items:
        if item:
            return True
    return False


def _all(items: Any) -> bool:
    for item in items:
        if not item:
            return False
    return True


def _define(decorator: Any, kinds: Any, function: Any) -> None:
    @functools.wraps(function)  # Numba reads the parameters from it
    def choose(first: Any, *_: Any, **__: Any) -> Any:
        return function if isinstance(first, kinds) else None

    decorator(choose)


_define(overload(operator.contains, **_LOOSE), SequenceType, _contains)
_define(overload(bool, **_LOOSE), SequenceType, lambda sequence: len(sequence) > 0)
_define(overload(reversed, **_LOOSE), SequenceType, lambda sequence: sequence[::-1])
_define(overload(sum, **_LOOSE), SequenceType, _sum)
_define(overload(any, **_LOOSE), types.IterableType, _any)
_define(overload(all, **_LOOSE), types.IterableType, _all)
_define(overload_method(SequenceType, "count", **_LOOSE), SequenceType, _count)
_define(overload_method(SequenceType, "index", **_LOOSE), SequenceType, _index)


@intrinsic
def _as_tuple(_: Any, array: Any) -> Any:
    kind = types.UniTuple(array.item.kind, array.length)

    def load_all(context: Any, builder: Any, call: Any, values: Any) -> Any:
        places = (builder.gep(values[0], [WORD(x * array.item.size)]) for x in range(array.length))
        items = [load_item(context, builder, place, array.item) for place in places]
        return context.make_tuple(builder, kind, items)

    return kind(array), load_all


@overload(tuple, **_LOOSE)
def _tuple(array: Any) -> Any:
    is_flat = isinstance(array, ArrayType) and not array.inner
    return (lambda array: _as_tuple(array)) if is_flat else None
