"""Tuples, lists and arrays in C: their lengths and their members."""

from collections.abc import Sequence
from dataclasses import replace

from evallearn.formats.c_code.operators import binary, called
from evallearn.formats.c_code.program import Program
from evallearn.formats.c_code.values import (
    Elements,
    Group,
    Number,
    UntranslatableError,
    Value,
    literal,
    loaded,
)

LONGEST_GROUP = 256


def grouped(program: Program, parts: Sequence[Value], is_list: bool = False) -> Value:
    """A tuple or a list that is written out."""
    known = tuple(each.known for each in parts)
    is_known = all(each is not None for each in known)
    if not all(isinstance(each.kind, Number) for each in parts):
        if not is_known:
            raise UntranslatableError("a local tuple or list may hold only numbers")
        return program.constant("rows", known)
    if not 0 < len(parts) <= LONGEST_GROUP:
        raise UntranslatableError(f"a local list has a fixed length, from 1 to {LONGEST_GROUP}")
    members = [each.number for each in parts]
    group = Group(tuple([max(members)] * len(parts) if is_list else members), is_list)
    text = f"make_{program.group_type(group)}({', '.join(each.text for each in parts)})"
    return Value(text, group, known=known if is_known else None, parts=tuple(parts))


def length_of(value: Value) -> Value:
    if isinstance(value.kind, Group):
        return literal(len(value.kind.members))
    if not isinstance(value.kind, Elements):
        what = "a number" if isinstance(value.kind, Number) else value.text
        raise UntranslatableError(f"{what} is no tuple, list or array of numbers")
    if value.kind.is_ragged and len(value.kind.shape) == 1:
        return Value(f"{value.atom}[0]", Number.INT)
    return literal(value.kind.shape[0])


def members_of(value: Value) -> Sequence[Value]:
    """Each member of a sequence whose length is fixed."""
    length = length_of(value).known
    if length is None:
        raise UntranslatableError("the length of this row is not fixed")
    return value.parts or [member(value, literal(at), False) for at in range(length)]


def member(value: Value, index: Value, is_checked: bool) -> Value:
    """`value[index]`. A checked index may be negative, and is asserted to be in range."""
    kind = value.kind
    place = member_place(value, index, is_checked)
    if isinstance(kind, Group):
        if value.parts and index.known is not None:
            return value.parts[int(index.known)]
        return Value(place, max(kind.members) if index.known is None else kind.members[index.known])
    assert isinstance(kind, Elements)
    if len(kind.shape) > 1:
        return Value(place, replace(kind, shape=kind.shape[1:]))
    return loaded(place, kind.dtype, kind.number)


def member_place(value: Value, index: Value, is_checked: bool) -> str:
    """The C that names `value[index]` as it is stored."""
    kind, length, index = value.kind, length_of(value), index.integer
    if isinstance(kind, Elements) and kind.is_masked:
        return f"{value.atom}[{binary(index, '&', literal(kind.shape[0] - 1)).text}]"
    if index.known is not None and length.known:
        if not -length.known <= index.known < length.known:
            raise UntranslatableError(f"the index {index.known} is out of range")
        index = literal(index.known + length.known) if index.known < 0 else index
    elif is_checked:
        index = called("list_index", [index, length], Number.INT)
    if isinstance(kind, Elements):
        index = binary(index, "+", literal(1)) if length.known is None else index
        return f"{value.atom}[{index.text}]"
    assert isinstance(kind, Group)
    if not kind.is_uniform and index.known is None:
        raise UntranslatableError("a tuple of both integers and floats needs a constant index")
    return f"{value.atom}.at[{index.text}]" if kind.is_uniform else f"{value.atom}.x{index.known:d}"
