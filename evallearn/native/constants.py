"""Global lists in users' code, frozen into its machine code as they are when it is compiled."""

import struct
from numbers import Integral, Real
from types import ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import cgutils, ir
from numba.core.imputils import lower_constant
from numba.core.ir_utils import build_definitions, get_definition, guard
from numba.extending import typeof_impl

from evallearn.native.bits import signed
from evallearn.native.lowering import BYTE_POINTER, WORD, Item
from evallearn.native.sequences import ViewType

_LISTS = (list, tuple, range, set, frozenset, np.ndarray)
_LONGEST_TUPLE = 64  # Numba compiles a longer one slowly, and refuses one beyond 1,000


def _item_of(values: list[Any]) -> Item:
    """How to store any one of `values`. Raises TypeError if they have nothing in common."""
    if values and all(isinstance(each, bool | np.bool_) for each in values):
        return Item(types.boolean, 8, np.dtype(np.int64))
    if all(isinstance(each, Integral | np.bool_) for each in values):
        return Item(types.int64, 8, np.dtype(np.int64))
    if all(isinstance(each, Real) for each in values):
        return Item(types.float64, 8, np.dtype(np.float64))
    if not all(isinstance(each, _LISTS) for each in values):
        raise TypeError("the items are not all numbers, or all lists")
    lengths = {len(each) if isinstance(each, tuple) else 0 for each in values}
    if len(lengths) == 1 and 0 < min(lengths) <= _LONGEST_TUPLE:
        members = tuple(_item_of(list(column)) for column in zip(*values, strict=True))
        kind = types.BaseTuple.from_types([each.kind for each in members])
        return Item(kind, sum(each.size for each in members), members)
    return Item(ViewType(_item_of([inner for each in values for inner in each])), 16)


class _FrozenList:
    def __init__(self, values: Any) -> None:
        self.length, self.item = len(values), _item_of(list(values))
        self.memory = bytearray()
        self._append(values, self.item)

    def _append(self, values: Any, item: Item) -> int:
        start = len(self.memory)
        self.memory += bytes(item.size * len(values))
        for index, value in enumerate(values):
            self._store(start + index * item.size, value, item)
        return start

    def _store(self, place: int, value: Any, item: Item) -> None:
        if isinstance(item.stored, tuple):
            for member, each in zip(item.stored, value, strict=True):
                self._store(place, each, member)
                place += member.size
        elif item.stored is None:
            distance = self._append(value, item.kind.item) - place
            struct.pack_into("qq", self.memory, place, distance, len(value))
        elif item.kind == types.float64:
            struct.pack_into("d", self.memory, place, value)
        else:
            struct.pack_into("q", self.memory, place, signed(value))


typeof_impl.register(_FrozenList)(lambda frozen, _: ViewType(frozen.item))


def _emit(context: Any, builder: Any, kind: ViewType, frozen: _FrozenList) -> Any:
    memory = cgutils.global_constant(builder, "list", cgutils.make_bytearray(frozen.memory))
    memory.align, memory.unnamed_addr = 8, True
    start = builder.bitcast(memory, BYTE_POINTER)
    return ViewType.pack(builder, start, WORD(frozen.length), WORD(kind.item.size))


lower_constant(ViewType)(_emit)


def _needs_freezing(value: Any) -> bool:
    """Numba has its own form for arrays, and for short tuples of numbers or of equal tuples."""
    if not isinstance(value, tuple):
        return isinstance(value, _LISTS) and not isinstance(value, np.ndarray)
    lengths = {len(each) for each in value if isinstance(each, tuple)}
    is_ragged = len(lengths) > 1 and not hasattr(value, "_fields")
    return len(value) > _LONGEST_TUPLE or is_ragged or any(map(_needs_freezing, value))


def freeze_lists(function_ir: Any) -> None:
    """Replace each list that a function reads from outside itself. One that cannot be is left."""
    for block in function_ir.blocks.values():
        for step in block.find_insts(ir.Assign):
            value = _outside_value(function_ir, step.value)
            if _needs_freezing(value):
                try:
                    step.value = ir.Global("list", _FrozenList(value), step.loc)
                except TypeError:
                    continue
    function_ir._definitions = build_definitions(function_ir.blocks)


def _outside_value(function_ir: Any, source: Any) -> Any:
    if isinstance(source, ir.Global | ir.FreeVar):
        return source.value
    if isinstance(source, ir.Const) and isinstance(source.value, frozenset):  # `x in {1, 2}`
        return source.value
    if getattr(source, "op", None) == "getattr":
        owner = _outside_value(function_ir, guard(get_definition, function_ir, source.value))
        if isinstance(owner, ModuleType):
            return getattr(owner, source.attr, None)
    return None
