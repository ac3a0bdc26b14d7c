"""Turning a game's Python states into numbers, by the shape that they have in random games."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from enum import Enum
from numbers import Integral, Real
from operator import itemgetter, methodcaller
from typing import Any, NamedTuple

import numpy as np

from evallearn.games.game import Part

_MOST_VALUES = 64  # of a part that is no number
_LARGEST_COUNT = 1000  # a larger whole number is taken for a set of bits
_LARGEST_NUMBER = 1 << 30


class Reader(NamedTuple):
    """`read(value)` gives a number for each of the parts."""

    parts: list[Part]
    read: Callable[[Any], Iterable[int]]


def _is_scalar(value: Any) -> bool:
    is_word = isinstance(value, str) and (len(value) < 2 or (value.isalpha() and len(value) < 7))
    return is_word or value is None or isinstance(value, Real | Enum | np.generic)


def _attributes(value: Any) -> dict[str, Any]:
    """The fields of a named tuple, a dataclass or any other object."""
    if dataclasses.is_dataclass(value):
        return {each.name: getattr(value, each.name) for each in dataclasses.fields(value)}
    names = getattr(value, "_fields", None) or getattr(value, "__slots__", ())
    return {name: getattr(value, name, None) for name in names} or getattr(value, "__dict__", {})


def canonical(value: Any) -> Any:
    """The value as lists and tuples, whose text is the same for equal values in any process."""
    if isinstance(value, str | bytes | Real | Enum | None):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Sequence):
        return tuple(map(canonical, value))
    members = (
        value.items() if isinstance(value, Mapping) else value if isinstance(value, Set) else ()
    )
    unordered = [*members, *_attributes(value).items()]
    return sorted(repr(canonical(x)) for x in unordered) if unordered else repr(value)


def reader_for(name: str, seen: Sequence[Any]) -> Reader:
    """The reader of a state, or of some part of one, given the values that it was seen to take."""
    first = seen[0]
    if all(map(_is_scalar, seen)):
        return _scalar(name, seen)
    if any(type(each) is not type(first) for each in seen):
        return _category(name, seen)
    if isinstance(first, Mapping):
        return _joined([_mapping(name, seen), _record(name, seen)])
    if _attributes(first):
        return _record(name, seen)
    if isinstance(first, Sequence | np.ndarray) and len(set(map(len, seen))) == 1:
        return _sequence(name, seen)
    is_collection = isinstance(first, Set | Sequence) and not isinstance(first, str)
    return _members(name, seen) if is_collection else _category(name, seen)


def _joined(readers: Sequence[Reader]) -> Reader:
    reads = [each.read for each in readers if each.parts]
    parts = [part for each in readers for part in each.parts]
    return Reader(parts, lambda value: [number for read in reads for number in read(value)])


def _within(reader: Reader, get: Callable[[Any], Any]) -> Reader:
    return Reader(reader.parts, lambda value: reader.read(get(value)))


def _component(name: str, seen: Sequence[Any], get: Callable[[Any], Any]) -> Reader:
    """The reader of what `get` takes out of a value."""
    return _within(reader_for(name, [get(each) for each in seen]), get)


def _numbering(seen: Iterable[Any]) -> tuple[tuple[str, ...], Callable[[Any], int]]:
    """The names of some scalars' values, or none for numbers; and what gives each its number."""
    values = set(seen)
    if all(isinstance(x, Real | np.bool_) for x in values):
        return (), lambda x: int(x) if -_LARGEST_NUMBER < (x or 0) < _LARGEST_NUMBER and x else 0
    ordered = sorted(values, key=repr)[:_MOST_VALUES]
    numbers = {value: number for number, value in enumerate(ordered)}
    return tuple(str(x).strip() or repr(x) for x in ordered), lambda x: numbers.get(x, 0)


def _scalar(name: str, seen: Sequence[Any]) -> Reader:
    if all(isinstance(x, Integral) and int(x) >= 0 for x in seen) and max(seen) > _LARGEST_COUNT:
        bits = range(int(max(seen)).bit_length())
        parts = [Part(f"{name} bit {bit}") for bit in bits]
        return Reader(parts, lambda value: [int(value) >> bit & 1 for bit in bits])
    values, number_of = _numbering(seen)
    return Reader([Part(name, values)], lambda value: (number_of(value),))


def _category(name: str, seen: Sequence[Any]) -> Reader:
    values, number_of = _numbering(repr(canonical(each)) for each in seen)
    return Reader([Part(name, values)], lambda value: (number_of(repr(canonical(value))),))


def _record(name: str, seen: Sequence[Any]) -> Reader:
    def field(key: str) -> Reader:
        return _component(f"{name}.{key}".lstrip("."), seen, lambda x: getattr(x, key, None))

    return _joined([field(key) for key in _attributes(seen[0])])


def _sequence(name: str, seen: Sequence[Any]) -> Reader:
    """Scalars of one kind share their values, and equal rows of them make a grid."""
    length, items = len(seen[0]), [item for each in seen for item in each]
    is_row = [isinstance(x, Sequence | np.ndarray) and not _attributes(x) for x in items]
    if items and all(is_row) and len(set(map(len, items))) == 1 and len(items[0]) > 2 < length:
        if all(_is_scalar(cell) for row in items for cell in row):
            spots = [(row, column) for row in range(length) for column in range(len(items[0]))]
            cells = _cells(name, spots, (cell for row in items for cell in row))
            return _within(cells, lambda rows: [cell for row in rows for cell in row])
    elif length > 3 and all(map(_is_scalar, items)):
        side = math.isqrt(length)
        keys = [divmod(x, side) if side * side == length > 4 else x for x in range(length)]
        if not any(isinstance(x, Integral) and int(x) > _LARGEST_COUNT for x in items):
            return _cells(name, keys, items)
    return _joined([_component(f"{name}[{x}]", seen, itemgetter(x)) for x in range(length)])


def _cells(name: str, keys: Sequence[Any], seen: Iterable[Any]) -> Reader:
    """A reader of as many scalars as there are keys. A key that is two integers is on a grid."""
    values, number_of = _numbering(seen)
    are_spots = all(isinstance(x, tuple) and list(map(type, x)) == [int, int] for x in keys)
    parts = [
        Part(f"{name}[{x!r}]".replace(" ", ""), values, x if are_spots else None) for x in keys
    ]
    return Reader(parts, lambda cells: map(number_of, cells))


def _mapping(name: str, seen: Sequence[Any]) -> Reader:
    keys = sorted({key for each in seen for key in each}, key=lambda key: repr(canonical(key)))
    values = [each.get(key) for each in seen for key in keys]
    if all(map(_is_scalar, values)) and len({type(x) for x in values} - {type(None)}) == 1:
        return _within(_cells(name, keys, values), lambda value: map(value.get, keys))
    return _joined([_component(f"{name}[{x!r}]", seen, methodcaller("get", x)) for x in keys])


def _members(name: str, seen: Sequence[Any]) -> Reader:
    """A set, or a list whose length varies: whether it has each member that was ever seen."""

    def members(value: Any) -> Set[Any]:
        return value if isinstance(value, Set) else {repr(each) for each in value}

    known = sorted({x for each in seen for x in members(each)}, key=lambda x: repr(canonical(x)))
    parts = [Part(f"{name} has {each}") for each in known]
    return Reader(parts, lambda value: map(members(value).__contains__, known))
